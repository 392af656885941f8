# Read by every shell that runs a task's text. Descriptor 9 leads to the host. Scripts like that
# number for their locks, so bash, which has higher ones, keeps a copy.
__qs_host=9
[ -z "${BASH_VERSION-}" ] || eval 'exec 219>&9; __qs_host=219'
__qs_say() { printf '\036%s %s %s\037' "$__qs_key" "$1" "${2-}" >&"$__qs_host"; }

# __qs_at PLACE POLICY STATUS PIPESTATUS: called before each line, with how the last one ended.
__qs_at() {
    case $2 in
    guard) set -- "$1" go 0 0 ;;
    stop) [ "$3" = 0 ] || { __qs_say doomed "$3"; exit "$3"; } ;;
    esac
    case $1 in *exit) set +e ;; esac # what an EXIT trap fails to clear up is no failure
    __qs_say at "$1 $3 $4"
    return "$3"
}

# bash calls this, even where a pipe or a `;` hides the status.
command_not_found_handle() {
    __qs_say missing "$1"
    printf '%s: command not found\n' "$1" >&2
    return 127
}

command -v source >/dev/null || alias source=.
