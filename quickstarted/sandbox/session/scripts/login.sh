# The first process on a pty. It gives the reader's shell what a login would, and outlives it, so
# that background jobs keep their terminal.
# It prints nothing until the host presses Ctrl-D: earlier output may arrive with the engine's HTTP
# headers, and be lost in their buffer.
read -r _
stty cols "$__qs_columns" rows "$__qs_rows"
cd /workspace || { mkdir /workspace && cd /workspace; }
: "${USER:=$(id -un)}"
export USER LOGNAME="${LOGNAME:-$USER}" SHELL="${SHELL:-$__qs_shell}" TERM=xterm-256color
export EDITOR="${EDITOR:-true}" VISUAL="${VISUAL:-true}" BROWSER="${BROWSER:-true}"
for __qs_name in .bashrc .profile; do
    [ -e "$HOME/$__qs_name" ] || true >"$HOME/$__qs_name"
done

# Stand-ins for what a desktop has. /dev/shm cannot hold programs.
if [ ! -d "$__qs_desk" ] && mkdir "$__qs_desk"; then
    for __qs_name in xdg-open open code subl gedit nano vi vim nvim emacs clear; do
        echo '#!/bin/sh' >"$__qs_desk/$__qs_name"
    done
    for __qs_name in less more; do
        printf '#!/bin/sh\nwhile case $1 in [-+]?*) shift ;; *) false ;; esac; do :; done\nexec cat "$@"\n' \
            >"$__qs_desk/$__qs_name"
    done
    chmod 755 "$__qs_desk"/*
fi

printf '\036%s login %s %s\037' "$__qs_key" $$ "$(tty || echo /dev/tty)"
case $__qs_shell in *bash) "$__qs_shell" --noediting -i ;; *) "$__qs_shell" -i ;; esac
printf '\036%s closed %s\037' "$__qs_key" $?
exec sleep 2147483647
