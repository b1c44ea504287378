"""Finding the files to scan. Whatever is left out, other than on purpose, is named."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from assay.errors import ConfigError
from assay.folders import repository_of
from assay.scan.frameworks.surroundings import SPEC_SUFFIXES, TEMPLATE_SUFFIXES
from assay.scan.syntax import notebooks
from assay.scan.syntax.source import Source, Unreadable

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

MAX_BYTES = 2 * 2**20
MAX_NOTEBOOK_BYTES = 100 * 2**20  # Most of one is its outputs.
NOTEBOOK = ".ipynb"
PYTHON_SUFFIXES = (".py", ".pyw", ".wsgi", ".tac", NOTEBOOK)

_SCRIPT_SUFFIXES = (".cgi", ".fcgi")
_SHEBANG = re.compile(rb"(\xef\xbb\xbf)?#![^\n]*\b(python|pypy|uv run)")
_NEVER = frozenset(
    {
        ".git",
        ".hg",
        ".svn",
        ".tox",
        ".nox",
        ".eggs",
        "node_modules",
        "__pycache__",
        "site-packages",
        ".ipynb_checkpoints",
    }
)
_ENVIRONMENT_MARKS = frozenset({"pyvenv.cfg", "conda-meta"})

# Patterns, with the folder that they are relative to.
_Ignores = list[tuple[str, "GitIgnoreSpec"]]


@dataclass
class Listing:
    """Paths are absolute, with forward slashes."""

    python: dict[str, str] = field(default_factory=dict)  # each with its path inside what was given
    templates: list[str] = field(default_factory=list)
    specs: list[str] = field(default_factory=list)
    packages: set[str] = field(default_factory=set)
    skipped: dict[str, str] = field(default_factory=dict)


def read(path: str, limit: int = MAX_BYTES) -> bytes:
    try:
        status = os.stat(path)  # noqa: PTH116  (pathlib would take most of a rescan's time)
        if not stat.S_ISREG(status.st_mode):
            raise Unreadable("it is not a regular file")
        if status.st_size > limit:
            raise Unreadable(f"it is larger than {limit >> 20} MB, and so probably generated")
        with open(path, "rb") as file:  # noqa: PTH123
            return file.read()
    except OSError as error:
        raise Unreadable(f"it cannot be read ({error.strerror})") from None


def load(path: str, raw: bytes | None = None) -> Source:
    """Of the file, unless its bytes are given."""
    is_notebook = path.lower().endswith(NOTEBOOK)
    raw = read(path, MAX_NOTEBOOK_BYTES if is_notebook else MAX_BYTES) if raw is None else raw
    return notebooks.read(raw) if is_notebook and raw else Source.decode(raw)


def discover(paths: Sequence[Path], exclude: Sequence[str] = (), base: Path | None = None) -> Listing:
    """`exclude` has patterns as in .gitignore, relative to `base` for what lies in it."""
    listing = Listing()
    for given in paths:
        if not os.path.lexists(given):
            raise ConfigError(f"{given}: no such file or folder.")
        root = Path(os.path.realpath(given))
        folder = root if root.is_dir() else root.parent
        listing.packages |= {
            p.as_posix() for p in (folder, *folder.parents) if os.access(p / "__init__.py", os.F_OK)
        }
        anchor = base if base and root.is_relative_to(base) else folder
        excluded = [(anchor.as_posix(), _patterns(exclude))] if exclude else []
        if root.is_dir():
            _walk(listing, root.as_posix(), _inherited(root), excluded)
        elif not _is_ignored(excluded, root.as_posix()):
            listing.python[root.as_posix()] = root.name
    listing.python = dict(sorted(listing.python.items()))
    return listing


def _patterns(lines: Sequence[str]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(lines)
    except ValueError:  # git passes over a line that is no pattern.
        return (
            GitIgnoreSpec([])
            if len(lines) == 1
            else GitIgnoreSpec([p for line in lines for p in _patterns([line]).patterns])
        )


def _ignore_file(folder: str) -> _Ignores:
    try:
        return [(folder, _patterns(read(f"{folder}/.gitignore").decode("utf-8-sig", "replace").splitlines()))]
    except Unreadable:
        return []


def _inherited(root: Path) -> _Ignores:
    """What the folders above ignore, unless that includes the very folder that was asked for."""
    top = repository_of(root)
    above = [parent for parent in reversed(root.parents) if top and parent.is_relative_to(top)]
    if any(name in _NEVER for name in root.parts):
        return []
    ignores = [entry for parent in above for entry in _ignore_file(parent.as_posix())]
    return [] if _is_ignored(ignores, f"{root.as_posix()}/") else ignores


def _is_ignored(ignores: _Ignores, path: str) -> bool:
    verdicts = (
        spec.check_file(path[len(folder) :].lstrip("/")).include for folder, spec in reversed(ignores)
    )
    return next((verdict for verdict in verdicts if verdict is not None), False)


def _walk(listing: Listing, root: str, inherited: _Ignores, excluded: _Ignores) -> None:
    pending = [(root, inherited)]
    while pending:
        folder, ignores = pending.pop()
        try:
            entries = {entry.name: entry for entry in os.scandir(folder)}
        except OSError as error:
            listing.skipped[folder] = f"it cannot be read ({error.strerror})"
            continue
        if folder != root and not _ENVIRONMENT_MARKS.isdisjoint(entries):
            continue
        if "__init__.py" in entries:
            listing.packages.add(folder)
        if ".gitignore" in entries:
            ignores = ignores + _ignore_file(folder)
        for path, is_folder in _candidates(folder, entries):
            marked = path + "/" * is_folder
            if (ignores and _is_ignored(ignores, marked)) or (excluded and _is_ignored(excluded, marked)):
                continue
            if entries[path.rpartition("/")[2]].is_symlink():
                _note_link(listing, root, path)
            elif is_folder:
                pending.append((path, ignores))
            elif path.endswith((*TEMPLATE_SUFFIXES, *SPEC_SUFFIXES)):
                (listing.templates if path.endswith(TEMPLATE_SUFFIXES) else listing.specs).append(path)
            elif has_python_suffix(path) or _is_python_script(path):
                listing.python[path] = path[len(root) :].lstrip("/")


def _candidates(folder: str, entries: dict[str, os.DirEntry[str]]) -> Iterator[tuple[str, bool]]:
    for name, entry in entries.items():
        is_folder = entry.is_dir(follow_symlinks=False)
        may_be_code = has_python_suffix(name) or "".join(name.rpartition(".")[1:]) in (
            name,
            *_SCRIPT_SUFFIXES,
        )
        is_read = may_be_code or name.endswith((*TEMPLATE_SUFFIXES, *SPEC_SUFFIXES))
        if name not in _NEVER and (is_folder or entry.is_symlink() or is_read):
            yield f"{folder.rstrip('/')}/{name}", is_folder


def has_python_suffix(path: str) -> bool:
    return path.lower().endswith(PYTHON_SUFFIXES)


def _is_python_script(path: str) -> bool:
    with suppress(OSError):
        if Path(path).is_file():
            with Path(path).open("rb", buffering=0) as file:
                return _SHEBANG.match(file.read(200)) is not None
    return False


def _note_link(listing: Listing, root: str, path: str) -> None:
    """No link is followed. One that leads to something that is scanned anyway needs no mention."""
    target = Path(os.path.realpath(path))
    if target.is_symlink() or Path(path).is_relative_to(target):
        listing.skipped[path] = "it is a symbolic link that loops"
    elif has_python_suffix(path) and not target.exists():
        listing.skipped[path] = "it is a symbolic link to nothing"
    elif not target.is_relative_to(root) and (has_python_suffix(path) or target.is_dir()):
        listing.skipped[path] = "it is a symbolic link that leads outside what was given"
