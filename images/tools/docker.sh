#!/bin/sh
# Stands before `docker` and `docker-compose`, whose engine is rootless and in another container.
real=/usr/bin/${0##*/} shared=/var/qs-docker

# That engine can write only to the files of user 1000. Root, who made these, does not mind.
if [ "$(id -u)" = 0 ]; then
    find /workspace /tmp /root -mindepth 1 \( -path /root/.cache -o -path /root/.ssh \
        -o -path /root/.gnupg \) -prune -o -user 0 -exec chown -h 1000:1000 {} + 2>/dev/null
fi

words=$*
has() { printf '%s\n' "$words" | grep -Eq "(^| )($1)( |\$)"; }
has 'run|up|exec|start|restart' || exec "$real" "$@"
/usr/bin/python3 -IS /usr/local/lib/docker_ports.py $$ $(ls $shared/ports) >/dev/null 2>&1 &
"$real" "$@"
status=$?
kill $! 2>/dev/null
wait 2>/dev/null

# A reader takes a moment to type the next command, and a replay must not outrun the containers.
if [ $status = 0 ] && has '(re)?start|--detach|--wait|-[itP]*d[itPp]*'; then
    curl -s --noproxy '*' --unix-socket $shared/control.sock http://engine/settle
fi
exit $status
