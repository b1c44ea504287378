"""What a scan can be asked to do, and the `[scan]` table that can ask it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from assay.errors import ConfigError
from assay.scan.engine import kinds
from assay.scan.rules import GRADES, RULES, Grade
from assay.scan.rules.catalog import Extensions

_CALL = re.compile(r"(\*|[\w{},]+)(\(\))?(\.(\*|[\w{},]+)(\(\))?)*(?<![*)])")


@dataclass(frozen=True)
class Options:
    library_code: bool = False  # the parameters of public functions hold input
    min_confidence: Grade = "medium"
    min_severity: Grade = "low"
    exclude: tuple[str, ...] = ()  # as in .gitignore
    base: Path | None = None  # what `exclude` is relative to: the working folder unless given
    ignore: tuple[str, ...] = ()  # rule ids
    baseline: Path | None = None
    since: str | None = None
    tracked_only: bool = False  # leave out the files that git does not track
    unused_suppressions: bool = False
    fixes: bool = True
    cache: bool = True
    jobs: int | None = None  # processes; unless given, one a core when there is enough work
    extensions: Extensions = field(default_factory=Extensions)

    def __post_init__(self) -> None:
        for name in ("min_confidence", "min_severity"):
            if getattr(self, name) not in GRADES:
                raise ConfigError(f"{name.replace('_', '-')} is one of {', '.join(GRADES)}.")
        if unknown := [rule for rule in self.ignore if rule not in RULES]:
            raise ConfigError(f"There is no rule {unknown[0]}. There are: {', '.join(RULES)}.")


def from_table(table: Mapping[str, Any], file: Path) -> dict[str, Any]:
    """Keyword arguments for Options."""
    where = f"{file}: `scan"
    shapes = {
        "library_code": bool,
        "unused_suppressions": bool,
        "min_confidence": str,
        "min_severity": str,
        "baseline": str,
    }
    lists = ("exclude", "ignore", "sources", "sinks", "sanitizers", "validators")
    for key, value in table.items():
        if key not in shapes and key not in lists:
            raise ConfigError(f"{where}.{key}` is not a setting. There are: {', '.join([*shapes, *lists])}.")
        if not isinstance(value, shapes.get(key, list | str)):
            raise ConfigError(f"{where}.{key}` must be a {shapes.get(key, list).__name__}.")
    listed = {key: [value] if isinstance(value := table.get(key, []), str) else value for key in lists}
    for key in ("exclude", "ignore"):
        if not all(isinstance(entry, str) for entry in listed[key]):
            raise ConfigError(f"{where}.{key}` must be a list of strings.")
    entries = {key: [_entry(entry, f"{where}.{key}`") for entry in listed[key]] for key in lists[2:]}
    if any(mask not in kinds.KINDS.values() for _, mask, _ in entries["sinks"]):
        raise ConfigError(f'{where}.sinks`: each needs one kind, as in {{call = "db.run", kind = "sql"}}.')
    extensions = Extensions(
        tuple(call for call, _, _ in entries["sources"]),
        tuple(entries["sinks"]),
        tuple((call, mask) for call, mask, _ in entries["sanitizers"]),
        tuple((call, mask) for call, mask, _ in entries["validators"]),
    )
    chosen = {key: table[key] for key in shapes if key in table}
    if "baseline" in chosen:
        chosen["baseline"] = file.parent / chosen["baseline"]
    ignore = tuple(rule.upper() for rule in listed["ignore"])
    return chosen | {
        "exclude": tuple(listed["exclude"]),
        "ignore": ignore,
        "extensions": extensions,
        "base": file.parent,
    }


def _entry(entry: Any, where: str) -> tuple[str, int, int | str]:
    entry = {"call": entry} if isinstance(entry, str) else entry
    if not isinstance(entry, dict) or set(entry) - {"call", "kind", "argument"}:
        raise ConfigError(f"{where}: an entry is a dotted name, or a table of `call`, `kind` and `argument`.")
    call, kind, argument = entry.get("call"), entry.get("kind", []), entry.get("argument", 0)
    if not isinstance(call, str) or not _CALL.fullmatch(call) or call.count("*") > 1:
        raise ConfigError(f"{where}: {call!r} is not a dotted name such as `shop.db.run` or `*.run`.")
    names = [str(name).lower() for name in (kind if isinstance(kind, list) else [kind])]
    known = [
        name
        for name, bit in kinds.KINDS.items()
        if any(bit & rule.kind & kinds.INPUT for rule in RULES.values())
    ]
    if unknown := [name for name in names if name not in known]:
        raise ConfigError(f"{where}: there is no kind `{unknown[0]}`. There are: {', '.join(known)}.")
    if not (isinstance(argument, str) or (type(argument) is int and argument >= 0)):
        raise ConfigError(f"{where}: `argument` is a position from 0, or a keyword.")
    return call, sum({kinds.KINDS[name] for name in names}) or kinds.INPUT, argument
