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
        __qs_say end "$1" $?
    ) </dev/null 6>&- 7>&- 8>&- &
}

__qs_processes() {
    for __qs_path in /proc/[0-9]*; do
        IFS= read -r __qs_line <"$__qs_path/stat" && __qs_row "$__qs_line"
    done
}
