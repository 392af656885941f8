#!/bin/bash
# The first process. It has SETUID and SETGID for one purpose: to give a new user namespace its ids.
# It then drops both, before any of a task's code runs.
set -eu
drop=(setpriv --inh-caps=-all --ambient-caps=-all)
inside='echo && read -r _ && exec setpriv --inh-caps=-all \
    unshare --net --mount --uts --ipc --pid --fork --mount-proc ./inside.sh >&2 </dev/null'
coproc namespace { exec "${drop[@]}" unshare --user --keep-caps bash -c "$inside"; }
read -r _ <&"${namespace[0]}"

# Id 1000 is the reader's on both sides, as on a developer's machine. No id is the real root's.
for map in uid_map gid_map; do
    /bin/echo -e '0 100000 1000\n1000 1000 1\n1001 101001 64535' >"/proc/$namespace_PID/$map"
done
echo >&"${namespace[1]}"
exec "${drop[@]}" python3 -SP -m engine.outside
