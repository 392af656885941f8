"""The project's boundary. A task or config may come from a stranger, so no path leaves it."""

from __future__ import annotations

import os
from pathlib import Path

CONFIG_NAME = "quickstarted.yaml"
NEW_PROJECT = "my-project"  # what a reader calls theirs, where any name will do
_PACKAGE_ENDINGS = (".whl", ".tar.gz", ".tgz", ".zip")


def real(path: Path) -> Path:
    """Like `resolve`, but a loop of links is no exception: it is a path that does not exist."""
    return Path(os.path.realpath(path))


def project_root(file: Path, config_file: Path | None = None) -> Path:
    """The first that holds the file: a git root, the config's folder, the working directory."""
    folders = Path(os.path.normpath(file.absolute())).parents
    git = next((folder for folder in folders if os.path.lexists(folder / ".git")), None)
    candidates = (git, config_file and config_file.parent, Path.cwd())
    return real(next((root for root in candidates if root and root in folders), folders[0]))


def inside(root: Path, base: Path, typed: str | Path) -> Path:
    """Where a typed path really leads; raises ValueError unless that is in the project."""
    if not str(typed).strip():
        raise ValueError("is empty. Give a path")
    if str(typed).startswith(("~", "$")):
        raise ValueError(f"`{typed}`: ~ and variables are not expanded. Give a relative path")
    if "\\" in str(typed):
        raise ValueError(f"`{typed}`: separate folders with /")
    path = real(base / typed)
    if not path.is_relative_to(root):
        raise ValueError(f"`{typed}` leads outside the project, {root}. Move it inside")
    # A CI checkout keeps its token there.
    if ".git" in (part.lower() for part in path.relative_to(root).parts):
        raise ValueError(f"`{typed}` leads into .git, which is closed to tasks")
    return path


def existing(root: Path, base: Path, typed: str | Path) -> Path:
    path = inside(root, base, typed)
    if not (os.path.isfile(path) or os.path.isdir(path)):  # noqa: PTH112, PTH113  (never raise)
        raise ValueError(f"`{typed}` does not exist. Paths are relative to {base}")
    return path


def package_files(root: Path, base: Path, pattern: str) -> list[Path]:
    """The wheels, sdists and npm tarballs that a path or glob names."""
    inside(root, base, pattern)
    try:
        found = sorted(base.glob(os.path.relpath(base / pattern, base)))
    except (OSError, IndexError, RecursionError):
        found = []
    names = [os.path.relpath(path, base) for path in found if path.name.endswith(_PACKAGE_ENDINGS)]
    if not names:
        endings = ", ".join(_PACKAGE_ENDINGS)
        raise ValueError(f"`{pattern}` matches no package ({endings}) from {base}. Build it first")
    return [existing(root, base, name) for name in names]


def folders_above(root: Path, page: str) -> list[Path]:
    """From a local page's own folder up to the project's. An address has none."""
    folders = () if "://" in page else (root / page).parents
    return [folder for folder in folders if folder.is_relative_to(root)]
