"""The files that a run can write beside its summary."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from assay.errors import ConfigError

if TYPE_CHECKING:
    from assay.api.http.exchange import Exchange
    from assay.api.job import Job
    from assay.api.plan import Plan
    from assay.api.report.model import Report


def _option(name: str, text: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(name, metavar="FILE", help=text, rich_help_panel="Reports")
    return option


Html = Annotated[Path | None, _option("--html", "Write one self-contained page.")]
Junit = Annotated[Path | None, _option("--junit", "Write JUnit XML, a case for each operation.")]
Sarif = Annotated[Path | None, _option("--sarif", "Write SARIF that points at the spec's lines.")]
Har = Annotated[Path | None, _option("--har", "Write every request and response as a HAR.")]
Pytest = Annotated[
    Path | None, _option("--pytest", "Write a pytest suite: a test for each bug and each operation.")
]


class Files:
    """Make it before any request is sent: it refuses destinations that would lose the result or an input."""

    def __init__(
        self,
        html: Path | None = None,
        junit: Path | None = None,
        sarif: Path | None = None,
        har: Path | None = None,
        pytest: Path | None = None,
        inputs: Iterable[Path | str | None] = (),
    ) -> None:
        from assay.api.report.tape import Tape

        given = {"html": html, "junit": junit, "sarif": sarif, "har": har, "pytest": pytest}
        self._paths = {name: path for name, path in given.items() if path}
        self._tape = Tape()
        taken = {_identity(Path(path)): "an input" for path in inputs if path}
        for name, path in self._paths.items():
            _check_writable(f"--{name} {path}", path)
            if other := taken.get(_identity(path)):
                raise ConfigError(f"--{name} {path} would overwrite {other}. Name another file.")
            taken[_identity(path)] = f"the file of --{name}"

    def record(self, exchange: "Exchange") -> None:
        """Call it for every exchange while it is still whole."""
        if "har" in self._paths:
            self._tape.record(exchange)

    def write(self, report: "Report", plan: "Plan", job: "Job | None" = None) -> None:
        """A file that cannot be written does not lose the others."""
        failures = []
        for name, path in self._paths.items():
            try:
                _replace(path, self._content(name, report, plan, job))
            except OSError as error:
                failures.append(f"--{name} {path} could not be written: {error.strerror}.")
            except ConfigError as error:
                failures.append(str(error))
        self._tape.close()
        if failures:
            raise ConfigError(" ".join(filter(None, [report.error, *failures])))

    def _content(self, name: str, report: "Report", plan: "Plan", job: "Job | None") -> Iterable[str]:
        from assay.api.report.har import har
        from assay.api.report.junit import junit
        from assay.api.report.page import page
        from assay.api.report.sarif import sarif_log
        from assay.api.report.suite import suite

        match name:
            case "html":
                return [page(report, plan)]
            case "junit":
                return [junit(report)]
            case "sarif":
                return [sarif_log(report)]
            case "har" if job:
                return har(report, self._tape, job.secrets, job.runner.session.common.headers)
            case "pytest" if job and (report.reached or report.bugs):
                return [suite(report, plan, job.options, job.examples, job.secrets, self._paths[name].parent)]
        # A suite with no tests must not take the place of one that has them.
        raise ConfigError(f"--{name} was not written, since no request to a live server succeeded.")


def _identity(path: Path) -> object:
    """Equal for two names of one file, through links too."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


def _check_writable(what: str, path: Path) -> None:
    try:
        real = Path(os.path.realpath(path))
        if real.exists() and not real.is_file():
            raise ConfigError(f"{what}: that is {'a folder' if real.is_dir() else 'not a regular file'}.")
        if real.exists() and not os.access(real, os.W_OK):
            raise ConfigError(f"{what}: the file is read-only.")
        real.parent.mkdir(parents=True, exist_ok=True)
        trial = _beside(real)
        trial.touch(exist_ok=False)
        trial.unlink()
    except OSError as error:
        raise ConfigError(f"{what} cannot be written: {error.strerror}.") from None


def _beside(path: Path) -> Path:
    return path.with_name(f".assay-{os.urandom(6).hex()}.tmp")


def _replace(path: Path, parts: Iterable[str]) -> None:
    """A reader sees the old file or the new one, never half of it."""
    real = Path(os.path.realpath(path))
    draft = _beside(real)
    try:
        with draft.open("x", encoding="utf-8", newline="\n") as file:
            if real.exists():
                shutil.copymode(real, draft)
            file.writelines(parts)
        draft.replace(real)
    finally:
        draft.unlink(missing_ok=True)
