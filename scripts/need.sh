#!/bin/sh
# need.sh COMMAND PACKAGE...: where COMMAND is missing, install the distribution's packages.
# That happens only for root on Debian or Ubuntu; anyone else is told what is missing.
set -eu
command=$1
shift
command -v "$command" >/dev/null && exit 0
if [ "$(id -u)" != 0 ] || ! grep -qsE '^ID=(debian|ubuntu)$' /etc/os-release; then
    echo "$command is missing: install $* and try again." >&2
    exit 1
fi
echo "$command is missing: installing $* from the distribution."
apt-get update -qq || echo "Some package lists could not be fetched; trying with the others."
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
