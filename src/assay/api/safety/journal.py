"""A record on disk of what a run has made, so that a crash does not leave it behind for good."""

import json
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TextIO

from assay.api.options import Login
from assay.errors import AssayError

FORMAT = "assay-journal"
VERSION = 1


def default_folder() -> Path:
    state = (
        os.environ.get("XDG_STATE_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / ".local" / "state"
    )
    return Path(state) / "assay" / "journals"


@dataclass(frozen=True)
class Entry:
    """The request that deletes one resource, and how to see first that it is still the same resource."""

    made_by: str
    method: str
    target: str
    content_type: str | None = None
    content: str | None = None
    check: str | None = None  # a target to GET; None when the delete names the resource beyond doubt
    expect: list[str] = field(default_factory=list)  # texts that its answer must hold
    login: Login | None = None  # of the account that the run made, if it acted for one


class Journal:
    """JSON Lines. A later line replaces an earlier one with its number; one with no entry closes it."""

    def __init__(self, path: Path, url: str) -> None:
        self.path, self.url = path, url
        self.open: dict[int, Entry] = {}
        self._file: TextIO | None = None

    def prepare(self) -> None:
        """Fails before anything is made, if the journal cannot be written."""
        if self._file:
            return
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._file = open(self.path, "a", encoding="utf-8", opener=lambda p, f: os.open(p, f, 0o600))  # noqa: SIM115
        except OSError as error:
            raise AssayError(
                f"The journal {self.path} cannot be written: {error.strerror}. Set XDG_STATE_HOME."
            ) from None
        if not self._file.tell():
            self._write({"format": FORMAT, "version": VERSION, "url": self.url, "pid": os.getpid()})

    def put(self, number: int, entry: Entry | None) -> None:
        if entry != self.open.get(number):
            self.prepare()
            self._write({"number": number, "entry": entry and asdict(entry)})
            self.open.pop(number) if entry is None else self.open.update({number: entry})

    def _write(self, line: dict[str, Any]) -> None:
        assert self._file
        # The line end comes first too, so that a line torn by a crash spoils no other.
        self._file.write("\n" * bool(self._file.tell()) + json.dumps(line))
        self._file.flush()

    def close(self) -> None:
        if self._file:
            self._file.close()
        if not self.open:
            self.path.unlink(missing_ok=True)


def unfinished(folder: Path, url: str) -> Iterator[Journal]:
    """The journals that ended runs left for this target."""
    for path in sorted(folder.glob("*.jsonl")):
        lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
        head, *rest = [_parsed(line) for line in lines if line.strip()] or [{}]
        if head.get("format") != FORMAT or head.get("url") != url or _is_running(head.get("pid")):
            continue
        if head.get("version") != VERSION:
            raise AssayError(
                f"{path} is a journal of version {head.get('version')}; this Assay reads {VERSION}."
            )
        journal = Journal(path, url)
        for number, line in enumerate(rest, 2):
            try:
                if entry := line.get("entry"):
                    login = Login(**entry["login"]) if entry.get("login") else None
                    journal.open[line["number"]] = Entry(**{**entry, "login": login})
                else:
                    journal.open.pop(line.get("number", -1), None)
            except (TypeError, KeyError, AttributeError):
                raise AssayError(f"{path}:{number}: not a journal entry.") from None
        yield journal


def _parsed(line: str) -> dict[str, Any]:
    try:
        value = json.loads(line)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def _is_running(pid: object) -> bool:
    if type(pid) is not int or pid <= 0 or pid == os.getpid() or os.name != "posix":
        return False
    try:
        os.kill(pid, 0)
    except (ProcessLookupError, OverflowError):
        return False
    except PermissionError:
        pass
    return True
