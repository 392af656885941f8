# Stands in for docker:dind. The cluster has no network, so our images are loaded from a file.
set -eu
rm -f /run/engine/docker.sock
if [ ! -e /var/lib/docker/loaded ]; then
    dockerd --rootless --data-root /var/lib/docker --host unix:///run/loading.sock &
    until docker --host unix:///run/loading.sock version &>/dev/null; do sleep 0.2; done
    docker --host unix:///run/loading.sock load --quiet --input /files/sandbox.tar
    kill $! && wait
    touch /var/lib/docker/loaded
fi
exec "$@" --rootless --data-root /var/lib/docker
