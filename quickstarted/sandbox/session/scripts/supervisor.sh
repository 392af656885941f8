# The sandbox's first process reads this, and then requests, from its stdin. It never waits for a
# command, so it can always stop one, and it ends, with the container, when its stdin closes.
# POSIX sh. Descriptors 7 and 8 are the container's stdout and stderr.
exec 7>&1 8>&2 >/dev/null 2>&1
[ -n "$BASH_VERSION" ] && set -m # a process group for each command, and SIGINT is not ignored
mkdir -p "$__qs_dir" "$HOME"
[ -w "$HOME" ] && [ "$HOME" != / ] || { export HOME=/tmp/home && mkdir -p "$HOME"; }

__qs_say() { printf '\036%s %s\037' "$__qs_key" "$*"; }
__qs_row() { __qs_say row "$*" >&8; }
__qs_rows() { while IFS= read -r __qs_line; do __qs_row "$__qs_line"; done; }

# __qs_start ID SCRIPT: run it in a fresh shell, on the descriptor that the call is redirected to.
__qs_start() {
    (
        cd /workspace || { mkdir /workspace && cd /workspace; } # a reader may have replaced it
        "$__qs_shell" "$2" 9>&1 2>&1
        __qs_say end "$1" $? /proc/[0-9]*
    ) </dev/null 6>&- 7>&- 8>&- &
}

__qs_pids() {
    set -- /proc/[0-9]*
    __qs_row "$*"
}

__qs_processes() {
    for __qs_path in /proc/[0-9]*; do
        IFS= read -r __qs_line <"$__qs_path/stat" && __qs_row "$__qs_line"
    done
}

# What each thread waits for, each process has open, and the TCP sockets: one row each.
__qs_survey() {
    __qs_row "$(grep -h '' /proc/[0-9]*/stat)"
    __qs_row "$(grep -H '' /proc/[0-9]*/task/*/wchan /proc/[0-9]*/task/*/syscall)"
    __qs_row "$(grep -E '\) [RD] ' /proc/[0-9]*/task/*/stat /dev/null)"
    __qs_row "$(ls -l /proc/[0-9]*/fd /dev/null | grep -E '^/proc|socket:|/pts/|/dev/tty|inotify')"
    __qs_row "$(grep -hE ' 0[12A] ' /proc/net/tcp*)"
}

# __qs_polls DEVICE PID...: gives a row if an epoll of one of them waits for that device.
__qs_polls() {
    __qs_device=$1
    shift
    for __qs_pid; do
        grep -hs '^tfd:' /proc/$__qs_pid/fdinfo/* | while read -r _ __qs_fd _; do
            [ "/proc/$__qs_pid/fd/$__qs_fd" -ef "$__qs_device" ] && __qs_row polls
        done
    done
}
