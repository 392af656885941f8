# install.sh python|stock: makes a sandbox of Debian. It is one step, as each costs half a second.
set -eu
. /tmp/apt.sh

packages="python3 python3-venv bzip2 ca-certificates curl file git jq less make nano passwd patch
    procps sudo tree unzip wget xz-utils zip"
[ "$1" = python ] || packages="$packages python3-pip"
apt_get install $packages

echo 'APT::Get::Assume-Yes "true";' >/etc/apt/apt.conf.d/90assume-yes
echo "Defaults !log_allowed, secure_path=\"/opt/tools/python/bin:${PATH#*:}\"" >/etc/sudoers.d/sandbox
git config --system user.name Reader
git config --system user.email reader@sandbox.invalid
install /tmp/apt-get /tmp/on-demand /usr/local/bin
rm /tmp/apt-get /tmp/on-demand /tmp/install.sh
ln -s apt-get /usr/local/bin/apt
on-demand --link
mkdir -p /opt/tools/python
python3 --version | tr P p >/opt/tools/python/.version

if [ "$1" = stock ]; then
    useradd --create-home --shell /bin/bash --groups sudo reader
    echo 'reader ALL=(ALL:ALL) NOPASSWD: ALL' >>/etc/sudoers.d/sandbox
    exit
fi

rm -f /usr/lib/python3*/EXTERNALLY-MANAGED
ln -sf python3 /usr/bin/python
printf '[global]\nbreak-system-packages = true\nroot-user-action = ignore\n' >/etc/pip.conf

# pip comes from Python's own wheel: Debian's package brings libraries that pip cannot upgrade.
# Unpacking it takes a third of the time that pip takes to install itself.
site=$(echo /usr/local/lib/python3*/dist-packages)
unzip -qo /usr/share/python-wheels/pip-*.whl -d "$site"
python3 -m compileall -q -j0 "$site/pip"
cat >/usr/local/bin/pip <<'END'
#!/usr/bin/python3
import sys
from pip._internal.cli.main import main
if __name__ == "__main__":
    sys.exit(main())
END
chmod 755 /usr/local/bin/pip
for name in pip3 "pip$(py3versions -dv)"; do cp /usr/local/bin/pip "/usr/local/bin/$name"; done
