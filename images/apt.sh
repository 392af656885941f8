# Sourced by a build step. It fetches Debian's package lists, and defines `apt_get`, which is apt-get
# without the work that an image does not need. No list, download or setting outlasts the step.
mkdir -p /tmp/apt/lists/partial /tmp/apt/archives/partial
trap 'rm -r /tmp/apt /tmp/apt.sh' EXIT

# apt parses the lists once and not for each command, and skips the pass that collects questions.
cat >/tmp/apt/apt.conf <<'END'
Dir::State::Lists "/tmp/apt/lists";
Dir::Cache "/tmp/apt";
Dir::Cache::pkgcache "pkgcache.bin";
Dir::Cache::srcpkgcache "srcpkgcache.bin";
Acquire::GzipIndexes "false";
#clear DPkg::Pre-Install-Pkgs;
DPkg::Options:: "--force-unsafe-io";
DPkg::Use-Pty "false";
END

apt_get() {
    DEBIAN_FRONTEND=noninteractive /usr/bin/apt-get -c /tmp/apt/apt.conf -y --no-install-recommends "$@"
}

apt_get update
