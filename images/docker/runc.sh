#!/bin/sh
# First on the engine's PATH, so it sees every container, `docker exec` and step of a build.
case " $* " in
*" --bundle "* | *" --process "*) exec python3 -I -S /usr/local/lib/engine/adjust.py "$@" ;;
esac
exec /usr/sbin/runc "$@"
