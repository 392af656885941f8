"""The default allowlist: the one place that names the registries' public hosts."""

from __future__ import annotations

PYPI = "pypi.org"
PYPI_FILES = "files.pythonhosted.org"
NPM = "registry.npmjs.org"
YARN = "registry.yarnpkg.com"
YARN_RELEASES = "repo.yarnpkg.com"
CRATES = "crates.io"
CRATES_INDEX = "index.crates.io"
CRATES_FILES = "static.crates.io"
GO_PROXY = "proxy.golang.org"
GO_SUMS = "sum.golang.org"
MAVEN = "repo.maven.apache.org"
MAVEN_ORIGIN = "repo1.maven.org"
RUBYGEMS = "rubygems.org"
CONDA = "conda.anaconda.org"
DEBIAN = "deb.debian.org"
DEBIAN_SECURITY = "security.debian.org"
UBUNTU = "archive.ubuntu.com"
UBUNTU_SECURITY = "security.ubuntu.com"
UBUNTU_PORTS = "ports.ubuntu.com"
ALPINE = "dl-cdn.alpinelinux.org"
GITHUB = "github.com"
GITHUB_ARCHIVES = "codeload.github.com"
GITHUB_OBJECTS = "objects.githubusercontent.com"
GITHUB_ASSETS = "release-assets.githubusercontent.com"

REGISTRIES: dict[str, tuple[str, ...]] = {
    "PyPI": (PYPI, PYPI_FILES),
    "npm and Yarn": (NPM, YARN, YARN_RELEASES),
    "Rust crates": (CRATES, CRATES_INDEX, CRATES_FILES),
    "Go modules": (GO_PROXY, GO_SUMS),
    "Maven Central": (MAVEN, MAVEN_ORIGIN),
    "RubyGems": (RUBYGEMS,),
    "conda-forge": (CONDA,),
    "Debian": (DEBIAN, DEBIAN_SECURITY),
    "Ubuntu": (UBUNTU, UBUNTU_SECURITY, UBUNTU_PORTS),
    "Alpine": (ALPINE,),
    "GitHub clones and release assets": (GITHUB, GITHUB_ARCHIVES, GITHUB_OBJECTS, GITHUB_ASSETS),
}
HOSTS = tuple(host for hosts in REGISTRIES.values() for host in hosts)

# A host that also has pages to read is open on these paths only.
ONLY_PATHS = {
    GITHUB: r"/[^/]+/[^/]+/(info/refs|git-upload-pack|git-receive-pack|releases/latest"
    r"|(releases/download|releases/latest/download|archive|tarball|zipball)/.+)",
}

# POSTs that only ask: a clone or fetch, and npm's audit.
READING_POSTS = r".*/git-upload-pack|/-/npm/v1/security/.+"

# Requests that an install makes on the side, and whose failure it shrugs off.
ASIDES = r"/-/npm/v1/security/"

_DEB = r"/.*pool/.+\.deb"
_NPM_TARBALL = r"/.+/-/.+\.tgz"

# Paths whose content never changes once it is published.
IMMUTABLE_PATHS = {
    PYPI_FILES: r"/packages/.+\.(whl|tar\.gz|zip)(\.metadata)?",
    NPM: _NPM_TARBALL,
    YARN: _NPM_TARBALL,
    CRATES_FILES: r"/crates/[^/]+/([^/]+\.crate|[^/]+/download)",
    GO_PROXY: r"/.+/@v/v\d+\.\d+\.\d+[^/]*\.(zip|mod)",
    MAVEN: r"/maven2/.+\.(jar|pom)",
    MAVEN_ORIGIN: r"/maven2/.+\.(jar|pom)",
    RUBYGEMS: r"/gems/[^/]+\.gem",
    CONDA: r"/conda-forge/[^/]+/[^/]+-[^/]+-[^/]+\.(conda|tar\.bz2)",
    DEBIAN: _DEB,
    DEBIAN_SECURITY: _DEB,
    UBUNTU: _DEB,
    UBUNTU_SECURITY: _DEB,
    UBUNTU_PORTS: _DEB,
}
