"""Reading the data files of libraries and frameworks. `docs/scan-analysis.md` describes their keys."""

import tomllib
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from assay.scan.engine import kinds
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.engine.values import UNKNOWN, Value, constant, join_all, united
from assay.scan.libraries import behaviours, sources

Document = Mapping[str, Any]


def load(folder: Path) -> list[Document]:
    return [tomllib.loads(path.read_text(encoding="utf-8")) for path in sorted(folder.glob("*.toml"))]


def listed_in(documents: Iterable[Document], key: str) -> frozenset[str]:
    return frozenset(name for document in documents for name in document.get(key, "").split())


def ruled_out(entry: Mapping[str, Any]) -> int:
    """What an entry for a source or a sanitizer says that the value cannot do."""
    mask = kinds.lacking(entry.get("lacks", "")) | kinds.named(entry.get("is", "").split())
    mask |= kinds.named(entry.get("harmless_as", "").split())
    if "harmful_only_as" in entry:
        mask |= kinds.INPUT & ~kinds.named(entry["harmful_only_as"].split())
    return mask


def _sanitized(entry: Mapping[str, Any], mask: int, frame: Frame, site: Site) -> Value:
    if option := entry.get("unless_false"):
        mask = ruled_out(option) if (site.get(*option["argument"]) or UNKNOWN).const is False else mask
    if option := entry.get("keeps"):
        kept = (site.get(*option["argument"]) or constant(option["by_default"])).text
        mask = mask & ~kinds.lacking(kept) | (0 if "/" in kept else kinds.URL)
    if entry.get("fills"):
        return Value(united(site.first.deep, join_all(site.values()[1:]).cleared(mask)))
    return behaviours.converted(mask, frame, site)


def _examined(concerns: int, frame: Frame, site: Site) -> None:
    for value in (site.receiver or UNKNOWN, *site.values()):
        frame.examined(value, site.node, site.last, concerns)


def hooks_for(document: Document) -> Hooks[Frame]:
    hooks = Hooks[Frame]()
    hooks.aliases.update(document.get("aliases", {}))
    hooks.closed_types.update(document.get("closed_types", "").split())
    for name, text in document.get("constants", {}).items():
        hooks.values.add(name, constant(text, False))
    for entry in document.get("sources", ()):
        sources.register(hooks, entry["names"], ruled_out(entry))
    for entry in document.get("sanitizers", ()):
        hooks.override.add(entry["calls"], partial(_sanitized, entry, ruled_out(entry)))
    for name, patterns in document.get("calls", {}).items():
        (hooks.override if name == "converters" else hooks.model).add(patterns, behaviours.BY_NAME[name])
    for entry in document.get("checks", ()):
        concerns = kinds.named(entry.get("concerns", "input").split())
        hooks.intercept.add(entry["calls"], partial(_examined, concerns))
    hooks.trigger_names.extend(document.get("calls", {}).get("predictable", "").split())
    hooks.trigger_words.extend(document.get("trigger_words", "").split())
    return hooks
