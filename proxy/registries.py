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
GITHUB_API = "api.github.com"
GITHUB_RAW = "raw.githubusercontent.com"
GITHUB_GISTS = "gist.githubusercontent.com"
PYPA_BOOTSTRAP = "bootstrap.pypa.io"
UV_INSTALLER = "astral.sh"
UV_RELEASES = "releases.astral.sh"
NODE = "nodejs.org"
JSR = "jsr.io"
JSR_NPM = "npm.jsr.io"
RUSTUP = "sh.rustup.rs"
RUST_RELEASES = "static.rust-lang.org"
GO_STORAGE = "storage.googleapis.com"
GRADLE = "services.gradle.org"
GRADLE_FILES = "downloads.gradle.org"
GRADLE_PLUGINS = "plugins.gradle.org"
GRADLE_PLUGIN_FILES = "plugins-artifacts.gradle.org"
PACKAGIST = "packagist.org"
PACKAGIST_INDEX = "repo.packagist.org"
COMPOSER = "getcomposer.org"
COMPOSER_SIGNATURE = "composer.github.io"
NUGET = "api.nuget.org"
NUGET_FILES = "globalcdn.nuget.org"

REGISTRIES: dict[str, tuple[str, ...]] = {
    "PyPI": (PYPI, PYPI_FILES, PYPA_BOOTSTRAP),
    "uv and its Python builds": (UV_INSTALLER, UV_RELEASES),
    "npm and Yarn": (NPM, YARN, YARN_RELEASES),
    "Node.js releases": (NODE,),
    "JSR": (JSR, JSR_NPM),
    "Rust crates and rustup": (CRATES, CRATES_INDEX, CRATES_FILES, RUSTUP, RUST_RELEASES),
    "Go modules": (GO_PROXY, GO_SUMS, GO_STORAGE),
    "Maven Central": (MAVEN, MAVEN_ORIGIN),
    "Gradle": (GRADLE, GRADLE_FILES, GRADLE_PLUGINS, GRADLE_PLUGIN_FILES),
    "Packagist and Composer": (PACKAGIST, PACKAGIST_INDEX, COMPOSER, COMPOSER_SIGNATURE),
    "NuGet": (NUGET, NUGET_FILES),
    "RubyGems": (RUBYGEMS,),
    "conda-forge": (CONDA,),
    "Debian": (DEBIAN, DEBIAN_SECURITY),
    "Ubuntu": (UBUNTU, UBUNTU_SECURITY, UBUNTU_PORTS),
    "Alpine": (ALPINE,),
    "GitHub clones and release assets": (GITHUB, GITHUB_ARCHIVES, GITHUB_OBJECTS, GITHUB_ASSETS),
    "GitHub templates and scripts": (GITHUB_API, GITHUB_RAW, GITHUB_GISTS),
}
HOSTS = tuple(host for hosts in REGISTRIES.values() for host in hosts)

# Any file but a docs page or its source.
_FILE = r"(?!(?i:(.*/)?readme/*|.*\.(md|mdx|markdown|rst|adoc|html?)/*)\Z).+"

# A host that also serves pages, or other people's files, is open on these paths only. Its
# subdomains are closed. The paths stay open when a task's docs are on that host.
ONLY_PATHS = {
    GITHUB: r"/[^/]+/[^/]+/(info/refs|git-upload-pack|git-receive-pack|releases/latest/?"
    rf"|releases/tag/.+|raw/{_FILE}"
    r"|(releases/download|releases/latest/download|archive|tarball|zipball)/.+)",
    # A renamed repository redirects to its number.
    GITHUB_API: r"/rate_limit|/(repos/[^/]+/[^/]+|repositories/\d+)(/?"
    rf"|/contents(/|/{_FILE})?"
    r"|/(tarball|zipball|releases|tags|branches|commits|git/(refs?|trees))(/.*)?)",
    GITHUB_RAW: rf"/{_FILE}",
    GITHUB_GISTS: rf"/{_FILE}",
    UV_INSTALLER: r"/[^/]+(/[^/]+)?/install\.sh",
    NODE: rf"/(dist|download/release)(/|/(?![^/]+/docs(/|\Z)){_FILE})?",
    JSR: rf"/@[^/]+/[^/]+/(([^/]+_)?meta\.json|\d+\.\d+\.\d+[^/]*/{_FILE})",
    GO_STORAGE: r"/proxy-golang-org-prod/.+",
    GRADLE_PLUGINS: r"/m2/.+",
    PACKAGIST: r"/(packages\.json|p2?/.+|providers/.+\.json|api/security-advisories/?)",
    COMPOSER: r"/(installer|versions|(download/.+/)?composer[^/]*\.phar[^/]*)",
}

# Open for pulls in a task with `docker: true`, with their subdomains.
DOCKER_HUB = "registry-1.docker.io"
QUAY = "quay.io"
GITHUB_IMAGES = "ghcr.io"  # where the release workflow publishes ours
_IMAGE_APIS = (
    GITHUB_IMAGES,
    QUAY,
    "gcr.io",
    "registry.k8s.io",
    "mcr.microsoft.com",
    "public.ecr.aws",
)
IMAGE_REGISTRIES = (
    DOCKER_HUB,
    "index.docker.io",
    "auth.docker.io",
    *_IMAGE_APIS,
    # The hosts to which they redirect for layers.
    "production.cloudflare.docker.com",
    "production.cloudfront.docker.com",
    "docker-images-prod.6aa30f8b08e16409b46e0173d6de2f56.r2.cloudflarestorage.com",
    "pkg-containers.githubusercontent.com",
    "pkg.dev",
    "d2glxqk2uabbnd.cloudfront.net",
    "d5l0dvt14r5h8.cloudfront.net",
)
IMAGE_PATHS = dict.fromkeys(_IMAGE_APIS, r"/(v2|token|artifacts-downloads)(/.*)?")

# POSTs that change nothing: a clone or fetch, and the audits of npm and Composer.
READING_POSTS = r".*/git-upload-pack|/-/npm/v1/security/.+|/api/security-advisories/?"

# Requests that an install makes on the side. It succeeds without them.
NPM_AUDIT = "/-/npm/v1/security/"  # on any mirror too
OPTIONAL_PATHS = {PACKAGIST: r"/downloads/.*|/api/security-advisories/?"}

# A client that cannot reach the first host downloads the same file from the second.
FALLBACKS = {UV_RELEASES: GITHUB}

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
