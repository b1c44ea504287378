"""Rules and results as a SARIF 2.1.0 log."""

import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from assay.folders import repository_of
from assay.sarif.fingerprints import LineHashes
from assay.sarif.model import FINGERPRINT, Fix, Location, Notification, Region, Result, Rule

SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
BASE = "%SRCROOT%"

Json = dict[str, Any]


def document(
    rules: Sequence[Rule],
    results: Iterable[Result],
    notifications: Iterable[Notification] = (),
    *,
    root: Path | None = None,
    successful: bool = True,
) -> Json:
    """Files are named from the root of the repository that `root`, or else the working folder, is in."""
    writer = _Writer(_source_root((root or Path()).resolve()), rules)
    driver = {"name": "Assay", "version": version("assay"), "rules": [_rule(rule) for rule in rules]}
    invocation = {
        "executionSuccessful": successful,
        "toolExecutionNotifications": [writer.notification(note) for note in notifications],
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "originalUriBaseIds": {BASE: {"uri": writer.root.as_uri().removesuffix("/") + "/"}},
        "columnKind": "utf16CodeUnits",
        "newlineSequences": ["\r\n", "\n"],
        "results": [writer.result(result) for result in results],
    }
    return {"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}


def _source_root(folder: Path) -> Path:
    """GitHub finds a file only by its path from there. A checkout made without git has no `.git`."""
    workspace = Path(os.environ.get("GITHUB_WORKSPACE") or folder).resolve()
    return repository_of(folder) or (workspace if folder.is_relative_to(workspace) else folder)


def dumps(log: Json) -> str:
    """ASCII, so that it is the same in any encoding."""
    return json.dumps(log, indent=2) + "\n"


class _Writer:
    def __init__(self, root: Path, rules: Sequence[Rule]) -> None:
        self.root = root
        self._rules = {rule.id: (index, rule) for index, rule in enumerate(rules)}
        self._hashes = cache(LineHashes)

    def result(self, result: Result) -> Json:
        index, rule = self._rules[result.rule]
        steps = [{"location": self._location(step)} for step in result.flow]
        return _present(
            ruleId=rule.id,
            ruleIndex=index,
            level=result.level or rule.level,
            message=_message(result.message),
            locations=[self._location(result.location)],
            relatedLocations=[
                {"id": n, **self._location(other)} for n, other in enumerate(result.related, 1)
            ],
            codeFlows=steps and [{"threadFlows": [{"locations": steps}]}],
            fixes=[self._fix(fix) for fix in result.fixes],
            partialFingerprints=_present(
                **{
                    "primaryLocationLineHash": self._line_hash(result.location),
                    FINGERPRINT: result.fingerprint,
                }
            ),
            properties=dict(result.properties),
        )

    def _line_hash(self, location: Location) -> str | None:
        with suppress(OSError):
            if isinstance(location.file, Path) and location.region and location.file.is_file():
                return self._hashes(location.file).at(location.region.line)
        return None

    def notification(self, note: Notification) -> Json:
        places = [self._location(note.location)] if note.location else []
        return _present(level=note.level, message=_message(note.message), locations=places)

    def _fix(self, fix: Fix) -> Json:
        by_file: dict[Path, list[Json]] = {}
        for edit in sorted(fix.replacements, key=lambda edit: (edit.region.line, edit.region.column or 1)):
            replacement = {"deletedRegion": _region(edit.region), "insertedContent": {"text": edit.text}}
            by_file.setdefault(edit.file, []).append(replacement)
        changes = [
            {"artifactLocation": self._artifact(file), "replacements": replacements}
            for file, replacements in by_file.items()
        ]
        return _present(
            description=_message(fix.description), artifactChanges=changes, properties=dict(fix.properties)
        )

    def _location(self, location: Location) -> Json:
        physical = _present(
            artifactLocation=self._artifact(location.file),
            region=location.region and _region(location.region),
        )
        return _present(physicalLocation=physical, message=location.message and _message(location.message))

    def _artifact(self, file: Path | str) -> Json:
        if isinstance(file, str):
            return {"uri": quote(file, safe="%/:?&=@+,;[]")}
        absolute = file.parent.resolve() / file.name
        if not absolute.is_relative_to(self.root):  # A relative URI may not climb out of its base.
            return {"uri": absolute.as_uri()}
        return {"uri": quote(os.fsencode(absolute.relative_to(self.root).as_posix())), "uriBaseId": BASE}


def _rule(rule: Rule) -> Json:
    tags = [*rule.tags, *(f"external/cwe/cwe-{cwe:03}" for cwe in rule.cwes)]
    severity = None if rule.security_severity is None else f"{rule.security_severity:.1f}"
    return _present(
        id=rule.id,
        shortDescription=_message(rule.title),
        fullDescription=_message(rule.description or rule.title),
        help=rule.help and _message(rule.help) | {"markdown": _message(rule.help)["text"]},
        defaultConfiguration={"level": rule.level},
        properties=_present(**{"tags": list(dict.fromkeys(tags)), "security-severity": severity}),
    )


def _region(region: Region) -> Json:
    return _present(
        startLine=region.line, startColumn=region.column, endLine=region.end_line, endColumn=region.end_column
    )


def _message(text: str) -> Json:
    """A single brace would start a placeholder, and `[text](target)` would be a link."""
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "\\](")}


def _present(**members: Any) -> Json:
    return {name: value for name, value in members.items() if value or value == 0}
