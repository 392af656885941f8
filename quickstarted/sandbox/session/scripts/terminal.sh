# Read by each shell that takes over a reader's terminal. It saves its state after each command, so
# that the next terminal can carry on when this one exits, is stopped, or is left to a server.
__qs_shell_pid=$$ __qs_status=0 __qs_offset=1
alias less=$__qs_desk/less more=$__qs_desk/more nano=$__qs_desk/nano
unset HISTFILE PROMPT_COMMAND
set -o ignoreeof
if [ -n "${BASH_VERSION-}" ]; then
    exec 9>&-
    set +o emacs +o vi +o history
    __qs_state() {
        shopt -p
        declare -p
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

# The prompt reports the end of a command that the shell gave up on, as it does on Ctrl-C.
__qs_prompt=$(printf '\036%s prompt $?\037' "$__qs_key")

# __qs_begin JOB FILE FUNCTIONS
__qs_begin() {
    __qs_job=$1 __qs_file=$2 __qs_allow= __qs_own="${__qs_own-}${3:+ $3}" PS1=$__qs_prompt
    [ -z "${BASH_VERSION-}" ] || __qs_watch_errors
    __qs_say begin "$1 $$"
    return "$__qs_status"
}

__qs_done() {
    __qs_status=$1 PS1=$__qs_prompt
    __qs_reap
    __qs_save
    set -- "$1" /proc/[0-9]*
    __qs_say prompt "$*"
}

trap '{ __qs_save; } 2>/dev/null' EXIT

# A login shell resets PATH. The folder of stand-ins goes last, so that real programs win.
__qs_rest=$__qs_path:
while [ -n "$__qs_rest" ]; do
    case :$PATH: in *:"${__qs_rest%%:*}":*) ;; *) PATH=$PATH:${__qs_rest%%:*} ;; esac
    __qs_rest=${__qs_rest#*:}
done
