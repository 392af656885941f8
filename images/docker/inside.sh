#!/bin/bash
# Runs as root of the user namespace, in a network namespace whose only way out is inside.py.
set -eu
export LIBMOUNT_FORCE_MOUNT2=always # the seccomp profile does not allow the newer mount calls
shared=/var/qs-docker here=198.18.0.1

mount -t tmpfs none /run
ln -s $shared/docker.sock /run/docker.sock # for containers that mount the engine's socket
printf 'nameserver %s\noptions timeout:30\n' $here >/run/resolv.conf
mount --bind /run/resolv.conf /etc/resolv.conf
ip link set lo up
ip address add $here/15 dev lo
for chain in PREROUTING OUTPUT; do
    iptables -t nat -A $chain -d 198.18.0.0/15 -p tcp -j DNAT --to $here:1
done

python3 -SP -m engine.inside &
# containerd runs apart, so that containers outlive a restart of dockerd.
printf 'version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri"]\n' >/run/containerd.toml
containerd --config /run/containerd.toml --root /var/lib/engine/containerd --log-level fatal &
until [ -S /run/containerd/containerd.sock ]; do kill -0 $! && sleep 0.02 || exit; done
touch /run/start-again
while rm /run/start-again 2>/dev/null; do
    SSL_CERT_FILE=$shared/trust.pem dockerd --rootless --live-restore --log-level warn \
        --data-root /var/lib/engine/docker --exec-root /run/docker --pidfile /run/docker.pid \
        --host unix://$shared/docker.sock --group 1000 --host-gateway-ip 198.18.0.2 \
        --containerd /run/containerd/containerd.sock --userland-proxy-path "$PWD/publish.sh"
done
