#!/bin/sh
# Make sure that a Docker engine answers. Only root on Debian or Ubuntu gets one installed.
set -eu
cd "$(dirname "$0")/.."
PATH=$PATH:/usr/sbin:/sbin
log=/var/log/quickstarted-dockerd.log

answers() { .venv/bin/qs ps >/dev/null 2>&1; }

answers && exit 0
if [ "$(id -u)" != 0 ] || [ -n "${DOCKER_HOST-}" ] || ! grep -qsE '^ID=(debian|ubuntu)$' /etc/os-release; then
    exec .venv/bin/qs ps # it says why not
fi

scripts/need.sh dockerd docker.io iptables
echo "No Docker engine answers: starting the distribution's."
if [ -d /run/systemd/system ]; then
    systemctl start docker
else
    # Containers lose large packets when their MTU is above that of the machine's own interface.
    interface=$(awk '$2 == "00000000" { print $1; exit }' /proc/net/route)
    mtu=$(cat "/sys/class/net/$interface/mtu" 2>/dev/null || echo 1500)
    # After a crash or a reboot, these may hold a number that now belongs to another process.
    grep -qsx dockerd /proc/[0-9]*/comm || rm -f /run/docker.pid
    grep -qsx containerd /proc/[0-9]*/comm || rm -f /run/docker/containerd/containerd.pid
    setsid dockerd --mtu "$mtu" </dev/null >"$log" 2>&1 &
fi
for _ in $(seq 90); do
    answers && exit 0
    sleep 1
done
echo "Docker did not start." >&2
tail -n 30 "$log" >&2
exit 1
