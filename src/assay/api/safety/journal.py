"""A record on disk of what a run makes, so that a crash does not leave it behind for good."""

import base64
import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, Literal

from assay.api.auth.pinned import PinnedSecrets
from assay.api.http.budget import Stop
from assay.api.http.exchange import Request
from assay.api.options import Login, Options
from assay.api.plan import records
from assay.api.plan.inputs import is_password
from assay.api.safety.listing import Listing
from assay.api.safety.proof import ANY_NAME, Claim, Proof
from assay.errors import AssayError

FORMAT = "assay-journal"
VERSION = 2

# sent: its create is on its way. accepted: that got 202. made: it is proven. deleting: its delete was sent.
State = Literal["sent", "accepted", "made", "deleting"]


class JournalUnwritable(Stop):
    pass


def default_folder() -> Path:
    state = (
        os.environ.get("XDG_STATE_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / ".local" / "state"
    )
    return Path(state) / "assay" / "journals"


def user_digest(options: Options, salt: str) -> str:
    """The same for the same user. It covers no password, and is too short to give a token away."""
    headers = sorted((name.lower(), value) for name, value in options.headers.items())
    oauth2, login = options.oauth2, options.login
    who = [
        [(name, "" if value.lower().startswith("basic ") else value) for name, value in headers],
        [_basic_user(value) for _, value in headers],
        options.auth and options.auth[0],
        options.api_key,
        oauth2 and (oauth2.client_id, oauth2.username),
        login and {name: value for name, value in login.body.items() if not is_password(name)},
    ]
    return hashlib.sha256(f"{salt}{who!r}".encode(errors="replace")).hexdigest()[:6]


def _basic_user(header: str) -> bytes:
    with suppress(ValueError):
        if header.lower().startswith("basic "):
            return base64.b64decode(header[6:]).partition(b":")[0]
    return b""


@dataclass(frozen=True)
class Entry:
    """One resource: how to prove that it is the run's, and how to delete it."""

    made_by: str
    name: str
    state: State
    proof: Proof
    removal: Request | None
    # Before its key is known: the texts that stand for its fields in `removal` and in the proof.
    blanks: Mapping[str, records.Path] = field(default_factory=dict)
    parent: int | None = None  # the entry of a resource with which it goes
    login: Login | None = None  # of the account that the run made, if it acted for one
    time: float = field(default=0.0, compare=False)  # of the request that `state` speaks of


class Journal:
    """JSON Lines. A later line replaces an earlier one with its number; one with no entry closes it."""

    def __init__(self, path: Path, url: str, user: str | None, pinned: PinnedSecrets | None = None) -> None:
        self.path, self.url, self.user, self._pinned = path, url, user, pinned
        self.open: dict[int, Entry] = {}
        self.lists: dict[str, Listing] = {}  # in which `clean` looks for what no entry accounts for
        self.failure: JournalUnwritable | None = None  # once set, the journal is kept in memory only
        self._file: BinaryIO | None = None

    def put(self, number: int, entry: Entry | None) -> None:
        if entry == self.open.get(number):
            return
        self.open.pop(number) if entry is None else self.open.update({number: entry})
        self._write({"number": number, "entry": entry and _entry_data(entry)})

    def note_lists(self, lists: Mapping[str, Listing]) -> None:
        self.lists = dict(lists)
        self._write({"lists": {label: _listing_data(listing) for label, listing in lists.items()}})

    def require(self) -> None:
        """Raises unless all that was put is on disk."""
        if not self._file:
            self._write(None)
        if self.failure:
            raise self.failure

    def _write(self, line: dict[str, Any] | None) -> None:
        if self.failure:
            return
        line = self._pinned.hidden(line) if self._pinned and line else line
        try:
            if not self._file:
                self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
                self._file = open(self.path, "ab", opener=lambda path, flags: os.open(path, flags, 0o600))  # noqa: SIM115
            if not self._file.tell():
                head = {"format": FORMAT, "version": VERSION, "url": self.url, "user": self.user}
                self._file.write(json.dumps(head | {"pid": os.getpid()}).encode())
            # The line end comes first, so that a line torn by a crash spoils no other.
            self._file.write(b"\n" + json.dumps(line, default=str).encode() if line else b"")
            self._file.flush()
        except OSError as error:
            advice = "Nothing more was created. Make room there, or set XDG_STATE_HOME"
            self.failure = JournalUnwritable(
                f"the journal {self.path} cannot be written: {error.strerror}. {advice}"
            )

    def close(self) -> None:
        with suppress(OSError):
            if self._file:
                self._file.close()
        if not self.open:
            with suppress(OSError):
                self.path.unlink()


def unfinished(folder: Path, url: str, pinned: PinnedSecrets | None = None) -> Iterator[Journal]:
    """The journals that ended runs left for this target. `pinned` fills their secrets in."""
    for path in sorted(folder.glob("*.jsonl")):
        rest = _lines(path)
        # An editor or a mail may have put a line in front.
        head = next((line for line in rest if line), {})
        if head.get("format") != FORMAT or head.get("url") != url or _is_running(head.get("pid")):
            continue
        if head.get("version") not in (1, VERSION):
            raise AssayError(
                f"{path} is a journal of version {head.get('version')!r}; this Assay reads 1 and 2."
            )
        journal = Journal(path, url, head.get("user"), pinned)
        for number, line in enumerate(rest, 2):
            try:
                if lists := line.get("lists"):
                    lists = pinned.restored(lists) if pinned else lists
                    journal.lists = {label: _listing(data) for label, data in lists.items()}
                elif entry := line.get("entry"):
                    entry = pinned.restored(entry) if pinned else entry
                    journal.open[line["number"]] = (
                        _entry(entry) if "proof" in entry else _version_1(entry, path.stem)
                    )
                else:
                    journal.open.pop(line.get("number", -1), None)
            except (TypeError, KeyError, AttributeError, ValueError):
                raise AssayError(f"{path}:{number}: not a journal entry.") from None
        yield journal


def _lines(path: Path) -> Iterator[dict[str, Any]]:
    """Read one at a time, since only the first is needed of another target's journal."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            yield from (_parsed(line) for line in file if line.strip())
    except OSError as error:
        raise AssayError(f"{path}: {error.strerror}.") from None


def _request_data(request: Request | None) -> dict[str, Any] | None:
    if request is None:
        return None
    headers = {name: value for name, value in request.headers.items() if name in ("Accept", "Content-Type")}
    content = request.content.decode(errors="replace") if request.content else None
    return {"method": request.method, "target": request.target, "headers": headers, "content": content}


def _request(data: Mapping[str, Any]) -> Request:
    content = data["content"].encode(errors="replace") if data["content"] else None
    if not data["target"].startswith("/"):
        raise ValueError(data["target"])
    return Request(str(data["method"]), data["target"], dict(data["headers"]), content)


def _listing_data(listing: Listing) -> dict[str, Any]:
    return vars(listing) | {"request": _request_data(listing.request)}


def _listing(data: Any) -> Listing:
    return Listing(**data | {"request": _request(data["request"]), "noun": tuple(data["noun"])})


def _entry_data(entry: Entry) -> dict[str, Any]:
    proof, listing = entry.proof, entry.proof.listing
    return vars(entry) | {
        "proof": {
            **vars(proof.claim),
            "address": _request_data(proof.address),
            "listing": listing and _listing_data(listing),
            "key": proof.key,
            "lasting": proof.lasting,
        },
        "removal": _request_data(entry.removal),
        "login": entry.login and asdict(entry.login),
    }


def _entry(data: Mapping[str, Any]) -> Entry:
    proof = data["proof"]
    return Entry(
        str(data["made_by"]),
        str(data["name"]),
        data["state"],
        Proof(
            Claim(
                str(proof["token"]),
                tuple(proof["noun"]),
                dict(proof["marks"]),
                dict(proof["held"]),
                dict(proof["rewrites"]),
            ),
            proof["address"] and _request(proof["address"]),
            proof["listing"] and _listing(proof["listing"]),
            proof["key"] and (tuple(proof["key"][0]), proof["key"][1]),
            proof["lasting"] is True,
        ),
        data["removal"] and _request(data["removal"]),
        {blank: tuple(path) for blank, path in data["blanks"].items()},
        data["parent"],
        data["login"] and Login(**data["login"]),
        float(data["time"]),
    )


def _version_1(data: Mapping[str, Any], token: str) -> Entry:
    """It noted a read and a text to find there, but not in which field. The file is named after the token."""
    headers = {"Content-Type": data["content_type"]} if data.get("content_type") else {}
    removal = _request({**data, "headers": headers, "content": data.get("content")})
    login = Login(**data["login"]) if data.get("login") else None
    key = removal.target.rstrip("/").rpartition("/")[2] + (data.get("content") or "")
    is_own_account = login is not None and not data.get("expect") and not re.search(r"\d", key)
    lasting = token in key or records.UUID.search(key) is not None or is_own_account
    marks = {ANY_NAME: token} if token in data.get("expect", ()) else {}
    address = (
        _request({"method": "GET", "target": data["check"], "headers": {}, "content": None})
        if data.get("check")
        else None
    )
    proof = Proof(Claim(token, (), marks), address, lasting=lasting)
    return Entry(str(data["made_by"]), removal.target, "made", proof, removal, login=login)


def _parsed(line: str) -> dict[str, Any]:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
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
