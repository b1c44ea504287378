"""What a job says in SARIF. All text is plain: the writer does the escaping."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

FINGERPRINT = "assay/v1"  # the key of a result's own, among its partial fingerprints

Level = Literal["error", "warning", "note"]


@dataclass(frozen=True)
class Region:
    """Lines and columns count from 1, columns in UTF-16 code units. `end_column` is exclusive."""

    line: int
    column: int | None = None
    end_line: int | None = None
    end_column: int | None = None


@dataclass(frozen=True)
class Location:
    """A string is a URL, and is written as it stands."""

    file: Path | str
    region: Region | None = None
    message: str = ""


@dataclass(frozen=True)
class Rule:
    id: str
    title: str
    description: str = ""
    help: str = ""  # Markdown
    level: Level = "warning"
    cwes: Sequence[int] = ()
    tags: Sequence[str] = ()
    security_severity: float | None = None  # from 0 to 10


@dataclass(frozen=True)
class Replacement:
    """The region refers to the file before any replacement is made."""

    file: Path
    region: Region
    text: str


@dataclass(frozen=True)
class Fix:
    description: str
    replacements: Sequence[Replacement]
    properties: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Result:
    rule: str
    message: str
    location: Location
    level: Level | None = None  # the rule's, unless given
    related: Sequence[Location] = ()
    flow: Sequence[Location] = ()
    fixes: Sequence[Fix] = ()
    fingerprint: str | None = None  # should outlast a move to another line
    properties: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Notification:
    """Something that the tool could not do, such as read a file."""

    message: str
    location: Location | None = None
    level: Level = "warning"
