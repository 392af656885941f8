# The qs_* helpers of a check and of `qs shell`. POSIX sh. The host does their work, so they need
# no curl, jq or Python in the image.
export QS_PORT

__qs_ask() {
    IFS=' ' read -r __qs_reply __qs_rest </proc/self/stat
    __qs_reply=$__qs_dir/reply-$__qs_reply
    [ -p "$__qs_reply" ] || command -p mkfifo "$__qs_reply"
    __qs_say ask "$(printf '%s\035' "$__qs_reply" "$@")"
    { read -r __qs_status && command -p cat >&2; } <"$__qs_reply"
    return "${__qs_status:-1}"
}

qs_fail() {
    printf 'check failed: %s\n' "$*" >&2
    case $- in *i*) return 1 ;; esac
    __qs_say failed "$__qs_job 1 0"
    exit 1
}

# One argument is a shell line; several are a command and its arguments.
qs_serve() {
    (
        set +e
        if [ $# -eq 1 ]; then (eval "$1"); else case $1 in *=*) env "$@" ;; *) "$@" ;; esac fi
        __qs_say served $?
    ) </dev/null &
}

qs_wait_http() { __qs_ask qs_wait_http "$@"; }
qs_expect_output() { __qs_ask qs_expect_output "$@"; }

# Under bash, a check leaves word of the commands it expanded.
__qs_watch() {
    [ -n "${BASH_VERSION-}" ] || return 0
    { eval 'exec {BASH_XTRACEFD}>"$1"'; } 2>/dev/null || return 0
    PS4='+${FUNCNAME:+inner}@${LINENO} '
    set -x
}
