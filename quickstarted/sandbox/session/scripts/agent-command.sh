# A coding agent's shell reads this in place of the command __qs_number. It waits for the host, runs
# the command in a subshell, and sends its output and marks to the host, which returns the output
# alone. The lines above set __qs_key, __qs_dir and __qs_port.
[ -n "${BASH_VERSION-}" ] || exec bash -c "__qs_number=$__qs_number; . $__qs_dir/run"
__qs_file=$__qs_dir/command-$__qs_number
exec 217<>"/dev/tcp/127.0.0.1/$__qs_port" || return
printf '%s %s\0' "$__qs_number" "$PWD" >&217
read -r -u 217 _ || return
cat <&217 217<&- &
__qs_echo=$!
[ -t 1 ] && command -v script >/dev/null && __qs_tty=1 || __qs_tty=
(
    # If the host goes, as it does from a kept sandbox, a server can still print.
    exec > >(trap '' INT; exec >&217 2>&-; cat; exec cat >/dev/null) 2>&1 217>&-
    if [ -n "$__qs_tty" ]; then
        SHELL=$BASH script -qec ". $__qs_file" /dev/null
    else
        (. "$__qs_file")
    fi
    __qs_status=$?
    printf '\036%s closed %s\037' "$__qs_key" "$__qs_status"
    exit "$__qs_status"
)
__qs_status=$?
wait "$__qs_echo"
exec 217>&-
# An agent that carries the folder over to its next command asks this shell for it.
[ ! -s "$__qs_file.folder" ] || cd -- "$(<"$__qs_file.folder")"
return "$__qs_status"
