"""How each tool is made from a conda-forge package, so that it acts like its usual install."""

from __future__ import annotations

from dataclasses import dataclass

JAVA_TRUST = "/opt/tools/java/lib/jvm/lib/security/cacerts"


@dataclass(frozen=True)
class Toolchain:
    package: str = ""  # if it is not the tool's own name
    without: tuple[str, ...] = ()  # dependencies that Debian or another tool supplies
    finish: str = ""  # shell commands, run in the prefix after the install
    env: str = ""  # as in a Dockerfile, with ~ for the user's home

    def request(self, name: str, version: str) -> dict[str, object]:
        """The argument of images/tools/install.py."""
        return {
            "name": name,
            "package": self.package or name,
            "version": version,
            "constraint": f"{version}.*" if version else "*",
            "without": self.without,
            "finish": self.finish,
        }


_COMPILERS = ("gcc*", "gxx*", "gfortran*", "binutils*", "sysroot_*")

# Global packages go to /usr/local, where they come before our own yarn and pnpm on PATH.
_NODE = """\
export PATH=$PWD/bin:$PATH
if [ ! -e lib/node_modules/corepack ]; then npm install --global --prefix . corepack; fi
ln -sf $PWD/lib/node_modules/corepack/dist/corepack.js ../bin/corepack
../bin/corepack enable --install-directory ../bin
mkdir -p etc
echo prefix=/usr/local > etc/npmrc
"""

TOOLCHAINS = {
    "rust": Toolchain(without=_COMPILERS, env="PATH=~/.cargo/bin:$PATH"),
    "java": Toolchain(
        "openjdk",
        without=("fonts-conda-*",),
        finish="[ -d lib/jvm ] || ln -s .. lib/jvm\n[ -d lib/jvm/lib/security ] || "
        "ln -s ../jre/lib/security lib/security",
        env="JAVA_HOME=/opt/tools/java/lib/jvm",
    ),
    "dotnet": Toolchain(
        "dotnet-sdk",
        finish="ln -sf $PWD/lib/dotnet/dotnet ../bin/dotnet",
        env="DOTNET_ROOT=/opt/tools/dotnet/lib/dotnet DOTNET_CLI_TELEMETRY_OPTOUT=1 "
        "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 PATH=$PATH:~/.dotnet/tools",
    ),
    "go": Toolchain(without=(*_COMPILERS, "libgfortran*"), env="PATH=~/go/bin:$PATH"),
    "node": Toolchain(
        "nodejs",
        finish=_NODE,
        env="npm_package_config_node_gyp_nodedir=/opt/tools/node COREPACK_ENABLE_AUTO_PIN=0 "
        "COREPACK_ENABLE_DOWNLOAD_PROMPT=0 COREPACK_DEFAULT_TO_LATEST=0 "
        "PNPM_HOME=~/.local/share/pnpm PATH=$PATH:~/.local/share/pnpm:~/.local/share/pnpm/bin",
    ),
    "python": Toolchain(
        finish="bin/python -m ensurepip --default-pip", env="PATH=/opt/tools/python/bin:$PATH"
    ),
    "ruby": Toolchain(
        without=_COMPILERS,
        env="PATH=/opt/tools/ruby/bin:/opt/tools/ruby/share/rubygems/bin:$PATH",
    ),
    "php": Toolchain(),
    "gradle": Toolchain(without=("openjdk",)),
    "maven": Toolchain(without=("openjdk",)),
    "bun": Toolchain(finish="ln -sf bun ../bin/bunx", env="PATH=~/.bun/bin:$PATH"),
    "deno": Toolchain(env="DENO_NO_UPDATE_CHECK=1 PATH=~/.deno/bin:$PATH"),
    "pnpm": Toolchain(without=("nodejs",)),
    "yarn": Toolchain(without=("nodejs",)),
    "uv": Toolchain(),
    "poetry": Toolchain(),
    "pdm": Toolchain(),
    "hatch": Toolchain(),
    "pipx": Toolchain(env="PIPX_DEFAULT_PYTHON=python3"),
    "cmake": Toolchain(),
}
