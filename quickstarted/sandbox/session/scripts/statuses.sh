# What stands in for bash's ERR trap in a shell that has none. POSIX sh.
# __qs_own lists the functions that the task's texts define.
# __qs_asked names the programs and functions that this text calls as conditions.
: "${__qs_own=}" "${__qs_asked=}"

# __qs_judge STATUS LINE FLAGS: returns that status. The flags say where the command stands.
#   f  in a function    a  "nothing found" is an answer    c  its reader may leave early
__qs_judge() {
    case $1:$3 in 0:* | 129:* | 130:* | 141:* | 143:* | 1:*a*) return "$1" ;; esac
    case $3 in *f*) ! __qs_asks_a_function || return "$1" ;; esac
    case $1:$3 in
    12[67]:*) __qs_fail "$1" "$2" ;;
    *c*) [ -n "$__qs_allow" ] || __qs_say cut "$__qs_job $1 $2" ;;
    *) __qs_fail "$1" "$2" ;;
    esac
    return "$1"
}

# What fails in a function that is called as a condition is no failure.
__qs_asks_a_function() {
    case ${__qs_asked%%:*} in "$__qs_job") ;; *) return 1 ;; esac
    for __qs_name in $__qs_own; do
        case " ${__qs_asked#*:} " in *" $__qs_name "*) return 0 ;; esac
    done
    return 1
}

# __qs_asks STATUS NAMES
__qs_asks() {
    __qs_asked=$__qs_job:$2
    return "$1"
}
