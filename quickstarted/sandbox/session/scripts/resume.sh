# Takes over the state in the file $__qs_earlier. What belongs to that shell alone is renamed.
__qs_rest='_|S?RANDOM|SECONDS|LINENO|FUNCNAME|GROUPS|PIPESTATUS|DIRSTACK|SHELLOPTS|PPID|E?UID'
__qs_rest="__qs_([^o]|of)|BASH|EPOCH(SECONDS|REALTIME)|COMP_|($__qs_rest|HISTCMD|IFS)(=|\$)"
command -p sed -E "s/^declare -([aA]?)[^ ]* ($__qs_rest)/declare -g\\1 __qs_other_\\2/" \
    "$__qs_earlier" >"$__qs_saved"
. "$__qs_saved"
