"""What git knows of the scanned files."""

import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from assay.errors import ConfigError
from assay.scan.project.files import Listing, has_python_suffix

_HUNK = re.compile(rb"(?m)^@@ -\S+ \+(\d+)(?:,(\d+))? @@")


class Repository:
    def __init__(self, root: Path | None, option: str) -> None:
        """`option` is the one that needs git, for messages."""
        if root is None:
            raise ConfigError(f"{option} needs the scanned files to be in a git repository.")
        self._root, self._option = root, option

    def _git(self, *arguments: str, check: bool = True) -> bytes:
        # A repository's own configuration must not get to run a program.
        command = ["git", "--literal-pathspecs", "-c", "core.fsmonitor=false", *arguments]
        try:
            done = subprocess.run(command, cwd=self._root, capture_output=True)
        except OSError as error:
            raise ConfigError(f"{self._option} needs git: {error.strerror}.") from None
        if done.returncode and check:
            raise ConfigError(f"{self._option}: git says: {done.stderr.decode(errors='replace').strip()}")
        return b"" if done.returncode else done.stdout

    def _absolute(self, name: str) -> str:
        return f"{self._root.as_posix()}/{name}"

    def _tracked(self) -> set[str]:
        return set(map(self._absolute, os.fsdecode(self._git("ls-files", "-z")).split("\0")))

    def _tree(self, revision: str) -> str:
        """Nothing, for the HEAD of a branch that has no commit yet."""
        tree = self._git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{tree}}", check=False)
        if not tree and not (revision == "HEAD" and self._git("symbolic-ref", "HEAD")):
            raise ConfigError(f"{self._option}: git knows no revision `{revision}` in {self._root}.")
        return tree.decode().strip()

    def tracked_part(self, listing: Listing) -> Listing:
        tracked = self._tracked()
        return replace(
            listing,
            python={path: inside for path, inside in listing.python.items() if path in tracked},
            templates=[path for path in listing.templates if path in tracked],
            skipped={path: reason for path, reason in listing.skipped.items() if path in tracked},
        )

    def at(self, revision: str, listing: Listing, given: Sequence[Path]) -> tuple[Listing, dict[str, bytes]]:
        """The files at a revision, and what those held that have changed. A new one was empty."""
        paths = {*listing.python, *listing.templates, *listing.specs}
        if not (tree := self._tree(revision)):
            return listing, dict.fromkeys(paths, b"")
        contents, python = dict.fromkeys(paths - self._tracked(), b""), dict(listing.python)
        fields = os.fsdecode(self._git("diff", "--name-status", "-z", "--no-renames", tree, "--")).split("\0")
        for status, name in zip(fields[::2], fields[1::2], strict=False):
            path = self._absolute(name)
            folder = next((folder for folder in given if Path(path).is_relative_to(folder)), None)
            if status == "D" and folder and has_python_suffix(path) and not os.path.lexists(path):
                python[path] = Path(path).relative_to(folder).as_posix()
            if path in paths or path in python:
                contents[path] = b"" if status == "A" else self._git("cat-file", "blob", f"{tree}:{name}")
        return replace(listing, python=dict(sorted(python.items()))), contents

    def base(self, *revisions: str) -> str:
        """Where the current branch left the first of these that exists, as a pull request's diff starts."""
        found = (self._git("merge-base", "--end-of-options", name, "HEAD", check=False) for name in revisions)
        return next(filter(None, found), b"").decode().strip()

    def shown_lines(self, base: str, path: Path) -> list[range]:
        """Of each hunk of a file's diff, with the three lines of context that GitHub gives."""
        name = path.relative_to(self._root).as_posix()
        fields = self._git("diff", "--name-status", "-z", "-M", base, "--").split(b"\0")
        at = fields.index(os.fsencode(name)) if os.fsencode(name) in fields else 0
        earlier = [os.fsdecode(fields[at - 1])] if at > 1 and re.fullmatch(rb"R\d+", fields[at - 2]) else []
        plain = (
            "--no-ext-diff",
            "--no-textconv",
            "--no-color",
            "--diff-algorithm=myers",
            "--inter-hunk-context=0",
        )
        diff = self._git("diff", *plain, "-U3", "-M", base, "--", name, *earlier)
        return [range(int(start), int(start) + int(count or 1)) for start, count in _HUNK.findall(diff)]
