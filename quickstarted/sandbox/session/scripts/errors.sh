# The part of the instruments that needs bash: the ERR trap, which sees a failure at any depth.
# __qs_own lists the functions that the task's texts define.
# __qs_offset is the number of our own lines at the top of a script.
: "${__qs_own=}" "${__qs_offset=0}"

__qs_watch_errors() {
    set -E
    trap '{ __qs_error $? $((LINENO - __qs_offset)) "$_"; } 2>/dev/null' ERR
}

# __qs_error STATUS LINE
__qs_error() {
    [[ -z $__qs_allow ]] || return 0
    # What fails inside an activation script or a tool's own function is that tool's business.
    case ${FUNCNAME[1]-main} in
    main | source) [[ ${BASH_SOURCE[1]-} == "$__qs_file" ]] || return 0 ;;
    *) [[ " $__qs_own " == *" ${FUNCNAME[1]} "* ]] || return 0 ;;
    esac
    case $1:$BASH_COMMAND in
    141:* | 1[2-4][0-9]:wait*) return 0 ;; # its reader had seen enough; a job that was stopped
    *:exit | *:exit\ *) return 0 ;;        # in an EXIT trap
    esac
    if ((BASH_SUBSHELL)); then
        case $1 in 129 | 130 | 143) return 0 ;; esac # stopped by a later command
        if [[ -p /dev/stdout ]]; then
            # Into a pipe or a substitution, "nothing found" is an answer.
            [[ $1:$BASH_COMMAND =~ ^1:([efp]?grep|diff|cmp|lsof)\  ]] && return 0
            if (($1 < 126 || $1 > 127)) && __qs_reader_left; then
                __qs_say cut "$__qs_job $1 $2"
                return 0
            fi
        fi
    fi
    __qs_fail "$1" "$2"
}

# A pipe without a reader counts as readable. One that has seen enough gets a moment to leave.
__qs_reader_left() {
    for _ in 1 2 3; do
        read -r -t 0 <&1 && return 0
        command -p sleep 0.1
    done
    read -r -t 0 <&1
}

# __qs_negated STATUS PIPESTATUS LOWEST_ERROR: after `! command`, which the trap never sees.
__qs_negated() {
    local last=${2##*[!0-9]}
    __qs_negation=$1
    return $(($1 == 0 && last >= $3 && last < 128 ? last : $1))
}

__qs_resume() { return "$__qs_negation"; }
