"""Putting fixes together, trying them under the user's tests, and writing them."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from assay.errors import AssayError
from assay.evidence.checks import Check
from assay.scan.findings import Finding
from assay.scan.fixes.checks import parsed
from assay.scan.project.report import Report
from assay.scan.syntax import edits
from assay.scan.syntax.edits import Edit
from assay.scan.syntax.source import Unreadable

MAX_COPY_BYTES = 2 * 2**30
OUTPUT_LINES = 15

_NOT_COPIED = frozenset({".git", ".hg", "__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache"})
_LINKED = frozenset({"node_modules", ".tox", ".nox"})


class Patch:
    """Fixes that can all be made at once. One that overlaps an earlier one waits for the next run."""

    def __init__(self, report: Report, findings: Iterable[Finding]) -> None:
        self.report = report
        self.included: list[Finding] = []
        self.deferred: list[Finding] = []
        self.edits: dict[Path, set[Edit]] = {}
        for finding in findings:
            if finding.fix:
                others = self.edits.get(finding.path, set())
                if any(edit.clashes(other) for edit in finding.fix.edits for other in others):
                    self.deferred.append(finding)
                else:
                    self.included.append(finding)
                    self.edits[finding.path] = others | set(finding.fix.edits)

    def contents(self, path: Path) -> bytes:
        try:
            return parsed(self.report.project.source(path.as_posix()), sorted(self.edits[path])).encode()
        except Unreadable as error:
            raise AssayError(
                f"{path}: its fixes do not go together ({error}). Choose among them with --review."
            ) from None

    def diff(self) -> bytes:
        """For `git apply`, in the folder that the report's paths are relative to."""
        source = self.report.project.source
        return b"".join(
            edits.patch(self.report.relative(path), source(path.as_posix()), listed)
            for path, listed in self.edits.items()
        )

    def write(self) -> None:
        """Nothing is written unless every file is as it was scanned. Each is then replaced in one step."""
        contents = {path: self.contents(path) for path in self.edits}
        staged: dict[Path, Path] = {}
        try:
            _hold_signals(True)
            for path, data in contents.items():
                if not os.access(path, os.W_OK):
                    raise AssayError(f"{path} is read-only. Nothing was written.")
                with tempfile.NamedTemporaryFile(
                    dir=path.parent, prefix=f".{path.name}.", delete=False
                ) as file:
                    staged[path] = Path(file.name)
                    file.write(data)
                    os.fsync(file.fileno())
                shutil.copymode(path, staged[path])
                with suppress(OSError, AttributeError):
                    os.chown(staged[path], path.stat().st_uid, path.stat().st_gid)
            for path in contents:
                if path.read_bytes() != self.report.project.source(path.as_posix()).encode():
                    raise AssayError(f"{path} has changed since it was scanned. Nothing was written.")
            for path, temporary in staged.items():
                temporary.replace(path)
        except OSError as error:
            raise AssayError(f"{path}: {error.strerror}. It is as it was.") from None
        finally:
            for temporary in staged.values():
                temporary.unlink(missing_ok=True)
            _hold_signals(False)


def _hold_signals(hold: bool) -> None:
    """So that an interrupt leaves neither staged copies, nor some files patched and others not."""
    if sys.platform != "win32":
        ending = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
        signal.pthread_sigmask(signal.SIG_BLOCK if hold else signal.SIG_UNBLOCK, ending)


class Tests:
    """The user's own command, run in a copy of the report's root folder. The real files are not touched."""

    def __init__(self, report: Report, command: str, timeout: float) -> None:
        self._report, self._command, self._timeout = report, command, timeout
        self.output = ""  # the end of what the last run printed

    def judge(self, findings: Sequence[Finding]) -> bool:
        """Adds a check to each fix, and withdraws those that fail it. True if the tests passed before."""
        before, fixed = self._passes([]), Patch(self._report, findings).included
        passed = Check("passed", "" if before else "they failed before")
        for finding in (finding for finding in findings if finding.fix and finding not in fixed):
            self._record(finding, Check.undecided("it overlaps another fix, and was not tried"))
        if self._passes(fixed):
            good = fixed
        elif before:
            good = self._good_ones([], fixed)
        else:  # One fix may mend the failing test while another breaks a different one.
            good = next(([one] for one in fixed if len(fixed) > 1 and self._passes([one])), [])
            good = good and good + self._good_ones(good, [one for one in fixed if one not in good])
        for finding in fixed:
            if finding in good:
                self._record(finding, passed)
            else:
                finding.fix = None
                finding.no_fix = (
                    "the tests fail with its fix"
                    if before or good
                    else "the tests fail with its fix, and without"
                )
        return before

    def _record(self, finding: Finding, check: Check) -> None:
        if finding.fix:
            finding.fix = finding.fix._replace(checks=(*finding.fix.checks, ("tests pass", check)))

    def _good_ones(self, accepted: list[Finding], failing: list[Finding]) -> list[Finding]:
        """Those of a set that fails as a whole which pass together with what is accepted."""
        good: list[Finding] = []
        for half in (failing[: len(failing) // 2], failing[len(failing) // 2 :]) if len(failing) > 1 else ():
            good += half if self._passes(accepted + good + half) else self._good_ones(accepted + good, half)
        return good

    def _passes(self, findings: list[Finding]) -> bool:
        patch, root = Patch(self._report, findings), self._report.root
        with _copy_of(root) as copy, tempfile.TemporaryFile() as log:
            for path in patch.edits:
                if not (target := (copy / path.relative_to(root)).resolve()).is_relative_to(copy):
                    raise AssayError(f"{path} is in an environment, which --test-command does not copy.")
                target.unlink(missing_ok=True)
                target.write_bytes(patch.contents(path))
                shutil.copymode(path, target)
            # A path into the real folder would run the code that is not patched.
            command = re.sub(
                rf"(?<![\w./-]){re.escape(str(root))}(?![\w.-])", lambda _: str(copy), self._command
            )
            # An editable install would otherwise import the code that is not patched.
            search = [
                *map(str, _import_roots(self._report, copy)),
                *filter(None, [os.environ.get("PYTHONPATH")]),
            ]
            environment = os.environ | {"PYTHONPATH": os.pathsep.join(search), "PWD": str(copy)}
            process = subprocess.Popen(
                command,
                shell=True,
                cwd=copy,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
            try:
                status: int | None = process.wait(self._timeout)
            except subprocess.TimeoutExpired:
                status = None
            finally:
                _end(process)
            log.seek(max(0, log.seek(0, os.SEEK_END) - 8000))
            lines = log.read().decode(errors="replace").splitlines()[-OUTPUT_LINES:]
        if status in (126, 127):
            raise AssayError(f"--test-command could not be run: {' '.join(lines)}")
        if status != 0:
            self.output = "\n".join(
                [*lines, *([f"(stopped after {self._timeout:g} s)"] if status is None else [])]
            )
        return status == 0


def _end(process: subprocess.Popen[bytes]) -> None:
    """With any server that the command left running."""
    if sys.platform == "win32":
        process.kill()
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _import_roots(report: Report, copy: Path) -> list[Path]:
    packages = {Path(folder) for folder in report.project.program.packages}
    tops = {
        folder.parent
        for folder in packages
        if folder.parent not in packages and folder.parent.is_relative_to(report.root)
    }
    return [
        copy / top.relative_to(report.root) for top in sorted(tops) if top.name == "src" or top == report.root
    ]


def _contents(root: Path) -> Iterator[tuple[Path, Path | None]]:
    """Each folder and file to copy, parents first, with what to link it to instead if it is not copied."""
    size = 0
    for folder, folders, names in os.walk(root):
        for path in [Path(folder, name) for name in (*folders, *names)]:
            is_shared = path.name in _LINKED or os.access(path / "pyvenv.cfg", os.F_OK)
            if path.name in folders and (is_shared or path.name in _NOT_COPIED):
                folders.remove(path.name)
            if is_shared or path.is_symlink():
                yield path, path if is_shared else path.readlink()
            elif (
                path.name not in _NOT_COPIED
                and os.access(path, os.R_OK)
                and (path.is_dir() or path.is_file())
            ):
                if (size := size + path.stat().st_size) > MAX_COPY_BYTES:
                    limit = f"{MAX_COPY_BYTES >> 30} GB"
                    raise AssayError(f"--test-command runs in a copy of {root}, which is over {limit}.")
                yield path, None


@contextmanager
def _copy_of(root: Path) -> Iterator[Path]:
    contents = list(_contents(root))
    with tempfile.TemporaryDirectory(prefix="assay-", ignore_cleanup_errors=True) as scratch:
        copy = Path(scratch).resolve() / (root.name or "root")
        try:
            copy.mkdir()
            for path, link in contents:
                target = copy / path.relative_to(root)
                if link:
                    target.symlink_to(link)
                elif path.is_dir():
                    target.mkdir()
                else:
                    shutil.copy2(path, target)
        except OSError as error:
            raise AssayError(f"--test-command cannot copy {error.filename}: {error.strerror}.") from None
        yield copy
