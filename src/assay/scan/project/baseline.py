"""What was already there: in a baseline, or at an earlier revision."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

from assay.errors import ConfigError
from assay.scan.project.files import Listing

MAX_REPORT_BYTES = 256 * 2**20


def read_json(path: Path) -> Any:
    try:
        if path.stat().st_size > MAX_REPORT_BYTES:
            raise ConfigError(f"{path}: larger than {MAX_REPORT_BYTES >> 20} MB.")
        return json.loads(path.read_bytes())
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path}: not valid JSON: {error}.") from None


def baseline(path: Path) -> set[str]:
    """The fingerprints in a report that `--json` or `--sarif` wrote."""
    report = read_json(path)
    try:
        if "runs" in report:
            results = [result for run in report["runs"] for result in run["results"]]
            return {result["partialFingerprints"]["primaryLocationLineHash"] for result in results}
        if report["version"] != 1:
            raise ConfigError(
                f"{path}: this version of Assay cannot read a report of version {report['version']}."
            )
        return {finding["fingerprint"] for finding in report["findings"]}
    except (KeyError, TypeError):
        raise ConfigError(f"{path}: a baseline is what `assay scan --json` or `--sarif` wrote.") from None


def _git(folder: Path, *arguments: str) -> bytes:
    try:
        # A repository's own configuration must not get to run a program.
        done = subprocess.run(
            ["git", "-c", "core.fsmonitor=false", *arguments], cwd=folder, capture_output=True
        )
    except OSError as error:
        raise ConfigError(f"--since needs git: {error.strerror}.") from None
    if done.returncode:
        raise ConfigError(f"--since: git says: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def contents_at(revision: str, repository: Path | None, listing: Listing) -> dict[str, bytes]:
    """What the changed files held at a revision. A new one was empty, and a moved one is followed."""
    if repository is None:
        raise ConfigError("--since needs the scanned files to be in a git repository.")
    paths = {*listing.python, *listing.templates, *listing.specs}
    if revision == "HEAD" and not _git(repository, "rev-list", "--all", "--max-count=1"):
        return dict.fromkeys(paths, b"")  # Nothing has been committed yet.
    try:
        tree = (
            _git(repository, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{tree}}")
            .decode()
            .strip()
        )
    except ConfigError:
        raise ConfigError(f"--since: git knows no revision `{revision}` in {repository}.") from None
    known = {
        f"{repository.as_posix()}/{name}"
        for name in os.fsdecode(_git(repository, "ls-files", "-z")).split("\0")
    }
    earlier = dict.fromkeys(paths - known, b"")
    fields = iter(
        os.fsdecode(_git(repository, "diff", "--name-status", "-z", "-M", tree, "--")).split("\0")[:-1]
    )
    for status in fields:
        old = next(fields)
        path = f"{repository.as_posix()}/{next(fields) if status[0] in 'RC' else old}"
        if path in paths:
            earlier[path] = b"" if status == "A" else _git(repository, "cat-file", "blob", f"{tree}:{old}")
    return earlier
