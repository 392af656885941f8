# Read by every shell that runs a task's text. POSIX sh. Descriptor 9 leads to the host. Scripts
# like that number for their locks, so bash, which has higher ones, keeps a copy.
#
#   __qs_job     the id of the command that is running, and __qs_file its script
#   __qs_allow   set while failures do not count, as after `set +e`
#   __qs_strict  set if the first failure ends the script
#   __qs_jobs    the background jobs whose end has not been reported
__qs_host=9 __qs_job=0 __qs_file= __qs_allow= __qs_strict= __qs_jobs= __qs_last=
[ -z "${BASH_VERSION-}" ] || eval 'exec 219>&9; __qs_host=219'
__qs_say() { printf '\036%s %s %s\037' "$__qs_key" "$1" "${2-}" >&"$__qs_host"; }

# __qs_fail STATUS [LINE]
__qs_fail() {
    [ -z "$__qs_allow" ] || return 0
    __qs_say failed "$__qs_job $1 ${2-0}"
    [ -n "$__qs_strict" ] || return 0
    [ "${BASH_SUBSHELL-}" = 0 ] || echo "$1" >|"$__qs_dir/failed-$__qs_job"
    exit "$1"
}

# __qs_at PLACE POLICY STATUS PIPESTATUS LAST_WORD: called before each line and after the last.
__qs_at() {
    __qs_last=$5
    case $2 in
    judge) [ "$3" = 0 ] || __qs_fail "$3" ;;
    allow) [ "$1" != :exit ] || set -- "$1" "$2" 0 0 ;;
    esac
    [ -z "$__qs_strict" ] || [ ! -e "$__qs_dir/failed-$__qs_job" ] || exit 1
    case $__qs_strict$1 in 1*exit) set +e && __qs_allow=1 ;; esac # what an EXIT trap does is free
    [ "$2" != allow ] && __qs_say at "$1 $3 $4" || __qs_say at "$1 0"
    return "$3"
}

# __qs_started LINE PID: called after each `&`.
__qs_started() {
    [ -z "$__qs_allow" ] && [ "${BASH_SUBSHELL-0}" = 0 ] || return 0
    __qs_jobs="$__qs_jobs $2"
    __qs_say started "$__qs_job $2 $1"
}

# Reports each background job that has ended or, with an argument, waits for them all.
__qs_reap() {
    eval "set -- '${1-}' $__qs_jobs"
    __qs_all=$1 __qs_jobs=
    shift
    for __qs_pid; do
        if [ -z "$__qs_all" ] && [ -e "/proc/$__qs_pid" ]; then
            __qs_jobs="$__qs_jobs $__qs_pid"
        else
            wait "$__qs_pid" && __qs_say reaped "$__qs_pid 0" || __qs_say reaped "$__qs_pid $?"
        fi
    done
}

# __qs_wait STATUS ARGUMENT... LAST_WORD: called before `wait` and `kill`, which answer for the jobs
# that they name. A bare `wait` would drop all statuses.
__qs_wait() {
    [ $# -gt 2 ] || __qs_reap all
    for __qs_pid; do __qs_say waited "$__qs_pid"; done
    return "$1"
}

# No hangup is ever sent, and a job that the shell had forgotten could fail unseen.
disown() { :; }

# __qs_await LINE STATUS: returns once the background jobs are ready for that line.
__qs_await() {
    [ -p "$__qs_dir/go-$__qs_job" ] || command -p mkfifo "$__qs_dir/go-$__qs_job" || return "$2"
    __qs_say await "$1"
    read -r __qs_pid <"$__qs_dir/go-$__qs_job"
    __qs_reap
    return "$2"
}

# __qs_linger STATUS: ends a fresh shell's command, but stays to report its background jobs.
__qs_linger() {
    __qs_reap
    [ -n "$__qs_jobs" ] && ! trap | grep -q ' EXIT$' || return "$1"
    __qs_say end "$__qs_job $1"
    while [ -n "$__qs_jobs" ]; do
        wait -n || [ -n "${BASH_VERSION-}" ] || sleep 0.2
        __qs_reap
    done
}

# bash calls this, even where a pipe or a `;` hides the status.
command_not_found_handle() {
    { __qs_say missing "$1"; } 2>/dev/null
    printf '%s: command not found\n' "$1" >&2
    return 127
}

command -v source >/dev/null || alias source=.
if [ -n "${BASH_VERSION-}" ]; then . "$__qs_dir/errors"; else . "$__qs_dir/statuses"; fi
