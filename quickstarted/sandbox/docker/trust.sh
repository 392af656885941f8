# Makes the clients that read no CA variable trust the gateway: apt, Java, and all under sudo.
for __qs_path in /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt; do
    [ -f "$__qs_path" ] && cat "$__qs_bundle" >>"$__qs_path"
done
printf %s "$__qs_root" >/usr/local/share/ca-certificates/quickstarted.crt # survives a rebuild of those
echo "Acquire::https::CAInfo \"$__qs_bundle\";" >/etc/apt/apt.conf.d/90quickstarted
# A terminal of sudo's own would hide that a command waits for input.
[ -d /etc/sudoers.d ] || mkdir /etc/sudoers.d # a step may install sudo
echo "Defaults !use_pty, env_keep += \"$__qs_variables\"" >/etc/sudoers.d/quickstarted
if [ -n "$__qs_java_store" ]; then
    printf "$__qs_java_store" >"$__qs_java_path"
elif command -v keytool; then
    printf %s "$__qs_root" |
        keytool -importcert -cacerts -storepass changeit -noprompt -alias "$__qs_name"
fi
