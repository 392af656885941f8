# A reader's terminal. It saves its state after each command, so that the next terminal can carry
# on when this one exits, is stopped, or is left to a server.
exec 8>&9
if [ -n "$BASH_VERSION" ]; then
    set -m
    shopt -s expand_aliases
    __qs_state() {
        local IFS=$' \t\n' __qs_name
        shopt -p
        for __qs_name in $(compgen -v); do
            case $__qs_name in
            __qs_* | BASH* | _ | IFS | *RANDOM | SECONDS | LINENO | FUNCNAME | GROUPS) ;;
            EPOCH* | PIPESTATUS | DIRSTACK | SHELLOPTS | PPID | UID | EUID) ;;
            *) declare -p "$__qs_name" ;;
            esac
        done
        declare -f
        alias -p
        umask -p
    }
else
    __qs_state() {
        set | grep -v '^__qs_'
        export -p
    }
fi

__qs_save() {
    { __qs_state && echo 'cd "$PWD"'; } >|"$__qs_saved" || :
}

__qs_done() {
    __qs_save
    __qs_say end "$1 $2" 9>&8
}

trap '{ __qs_save; } 2>/dev/null' EXIT
