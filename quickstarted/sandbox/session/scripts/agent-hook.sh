# Posts stdin to the host and prints the answer, with bash alone. The lines above set __qs_port.
LC_ALL=C
body=$(cat)
exec 3<>"/dev/tcp/127.0.0.1/$__qs_port" || exit 2
printf 'POST /hook HTTP/1.0\r\nContent-Length: %s\r\n\r\n%s' "${#body}" "$body" >&3
while IFS= read -r line <&3 || exit 2; [ "$line" != $'\r' ]; do :; done
exec cat <&3
