# Read by every shell that runs a task's text. Descriptor 9 leads to the host.
__qs_say() { printf '\036%s %s\037' "$__qs_key" "$*" >&9; }

# __qs_at LINE POLICY STATUS PIPESTATUS: called before each line, with how the last one ended.
__qs_at() {
    case $2 in
    guard) set -- "$1" go 0 0 ;;
    stop) [ "$3" = 0 ] || exit "$3" ;;
    esac
    __qs_say at "$1" "$3" "$4"
    return "$3"
}

command -v source >/dev/null || alias source=.
