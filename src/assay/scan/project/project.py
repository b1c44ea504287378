"""The scanned files and what was found in each, brought up to date with as little work as is safe."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from assay.scan.engine import confidence
from assay.scan.engine.analysis import Analysis
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.memory import read_key
from assay.scan.engine.program import Program
from assay.scan.engine.results import Hit, Route, Write
from assay.scan.frameworks.surroundings import survey
from assay.scan.options import Options
from assay.scan.project import cache, files
from assay.scan.project.cache import FileEntry, Saved
from assay.scan.project.workers import spread, with_a_roomy_stack
from assay.scan.rules import RULES
from assay.scan.rules.catalog import catalog
from assay.scan.syntax.outline import Outline, outline
from assay.scan.syntax.source import NotPython, Source, Unreadable

MAX_SPEC_BYTES = 32 * 2**20

# Called with the stage, how much of it is done, and how much there is.
Progress = Callable[[str, int, int], None]


class _Work(NamedTuple):
    path: str
    only: set[str] | None = None  # the entries to analyse again, where the others' results stand
    reads: str = ""  # what those others read
    is_led: bool = False  # each of them mentions a new lead


class Project:
    def __init__(
        self, listing: files.Listing, options: Options, instead: Mapping[str, bytes] | None = None
    ) -> None:
        """`instead` gives other contents for some of the files."""
        self.listing, self.options = listing, options
        self.skipped = dict(listing.skipped)
        self.sources: dict[str, Source] = {}
        self.entries: dict[str, FileEntry] = {}
        self.shared: dict[str, str] = {}
        self.leads: set[str] = set()
        self.changed = False
        self._instead = instead or {}
        self._unread: list[str] = []
        for path in listing.python:
            try:
                self.sources[path] = files.load(path, self._instead.get(path))
            except Unreadable as error:
                self.skipped[path] = str(error)
                self._unread += [] if isinstance(error, NotPython) else [path]

    @with_a_roomy_stack
    def update(self, saved: Saved, progress: Progress) -> None:
        """Reuses each saved result that nothing has changed for. `saved` is left as it is."""
        before = saved["files"]
        digests = {
            path: cache.digest(source.data + source.encoding.encode())
            for path, source in self.sources.items()
        }
        fresh = [path for path in self.sources if before.get(path, {}).get("digest") != digests[path]]
        self.entries = {path: before.get(path, FileEntry()).copy() for path in self.sources}
        for done, path in enumerate(fresh, 1):
            self.entries[path] = _outlined(self.sources[path], digests[path])
            progress("Reading", done, len(fresh))
        self.skipped |= {path: entry["problem"] for path, entry in self.entries.items() if "problem" in entry}
        stale = list(self._stale(saved, [*fresh, *(path for path in before if path not in self.entries)]))
        self.leads = set(saved["shared"].get("leads", "").split())
        analysed = spread(_analyse, self, stale, self._size(work.path for work in stale), self.options.jobs)
        for done, (work, unit) in enumerate(zip(stale, analysed, strict=True), 1):
            self.entries[work.path].update(unit)
            progress("Following input", done, len(stale))
        self._follow_leads()
        self.changed = bool(stale or fresh or len(before) != len(self.entries))

    def _follow_leads(self) -> None:
        """Analyses the functions that mention what has turned out to give input."""
        while new := {lead for e in self.entries.values() for lead in e.get("leads", ())} - self.leads:
            self.leads |= new
            works, size = [], 0
            for path, found in self.program.outlines.items():
                entry = self.entries[path]
                if only := self.analysis.mentioning(path, new).difference(entry["entered"]):
                    works.append(_Work(path, only, entry["reads"], is_led=True))
                    size += sum(end - start for name, start, end in found["functions"] if name in only)
            for work, more in zip(works, spread(_analyse, self, works, size, self.options.jobs), strict=True):
                _extend(self.entries[work.path], more)
        self.shared["leads"] = " ".join(sorted(self.leads))

    def _size(self, paths: Iterable[str]) -> int:
        return sum(len(self.sources[path].data) for path in paths)

    def _stale(self, saved: Saved, touched: list[str]) -> Iterator[_Work]:
        program = self.program
        self.shared = {
            "packages": cache.digest(ascii(sorted(program.packages)).encode()),
            "templates": cache.digest(ascii(sorted(program.surroundings.templates.items())).encode()),
            "serves": str(program.serves),
            "operations": cache.digest(ascii(sorted(program.surroundings.operations)).encode()),
        }
        keys = {
            read_key("", name) for name, value in self.shared.items() if value != saved["shared"].get(name)
        }
        for path in touched if saved["files"] else ():
            keys |= _differences(
                path, saved["files"].get(path, {}).get("outline"), program.outlines.get(path)
            )
        changed = set(map(cache.short, keys))
        for path, outline_now in program.outlines.items():
            old = saved["files"].get(path, {})
            if (
                "reads" not in old
                or read_key("", "packages") in keys
                or (changed and changed.intersection(old["reads"].split()) - {cache.short(read_key(path))})
            ):
                yield _Work(path)
            elif read_key(path) in keys:
                # Nothing that its functions rest on has changed. Those that came to nothing still do.
                edited = {name for name, _, _ in outline_now["functions"] if read_key(path, name) in keys}
                yield _Work(path, {"", *old["active"], *edited}, old["reads"])

    @cached_property
    def program(self) -> Program:
        outlines = {path: entry["outline"] for path, entry in self.entries.items() if "outline" in entry}
        uses_spec = any("connexion" in found["packages"] for found in outlines.values())
        specs = self._contents(self.listing.specs if uses_spec else [], MAX_SPEC_BYTES)
        self.templates = self._contents(self.listing.templates, files.MAX_BYTES)
        surroundings = survey(sorted(self.templates.items()), specs.values())
        return Program(
            self.sources, outlines, self.listing.python, frozenset(self.listing.packages), surroundings
        )

    def _contents(self, paths: list[str], limit: int) -> dict[str, bytes]:
        found = {}
        for path in paths:
            try:
                found[path] = self._instead[path] if path in self._instead else files.read(path, limit)
            except Unreadable as error:
                self.skipped[path] = str(error)
        return found

    def source(self, path: str) -> Source:
        return self.sources.get(path) or Source(self.templates.get(path, b""))

    @cached_property
    def hooks(self) -> Hooks[Frame]:
        return catalog(self.options.extensions)

    @cached_property
    def analysis(self) -> Analysis:
        return self.analysis_of(self.program)

    def analysis_of(self, program: Program) -> Analysis:
        return Analysis(
            program,
            self.hooks,
            library_code=self.options.library_code,
            own_sources=bool(self.options.extensions.sources),
        )

    def hits(self) -> list[Hit]:
        entries = self.entries.values()
        hits = (Hit.from_json(row) for entry in entries for row in entry.get("hits", ()))
        writes = (Write.from_json(row) for entry in entries for row in entry.get("writes", ()))
        refuted = (premise for entry in entries for premise in entry.get("refuted", ()))
        return confidence.settled(hits, self.routes(), writes, refuted, lambda rule: RULES[rule].kind)

    def unread(self) -> Iterator[tuple[str, int, str]]:
        """The Python code that was not understood: its file, its first line, and why."""
        yield from ((path, 1, self.skipped[path]) for path in self._unread)
        for path, entry in self.entries.items():
            if "problem" in entry:
                yield path, entry.get("problem_line", 1), entry["problem"]
            yield from ((path, line, reason) for line, reason in self.sources[path].problems)
            yield from ((path, 1, reason) for reason, is_left_out in entry.get("problems", ()) if is_left_out)

    def routes(self) -> list[Route]:
        return [Route.from_json(row) for entry in self.entries.values() for row in entry.get("routes", ())]


def _outlined(source: Source, digest: str) -> FileEntry:
    try:
        return FileEntry(digest=digest, outline=outline(source, lowering=True))
    except Unreadable as error:
        return FileEntry(digest=digest, problem=str(error), problem_line=error.line)
    except RecursionError:
        return FileEntry(digest=digest, problem="it is nested too deeply")


def _analyse(project: Project, work: _Work) -> FileEntry:
    unit = project.analysis.unit(work.path, work.only, None if work.is_led else project.leads)
    reads = " ".join(sorted({*map(cache.short, unit.reads), *work.reads.split()}))
    return FileEntry(
        hits=unit.hits,
        routes=unit.routes,
        problems=unit.problems,
        active=unit.active,
        writes=unit.writes,
        refuted=unit.refuted,
        entered=unit.entered,
        leads=unit.leads,
        reads=reads,
        run=os.urandom(8).hex(),
    )


def _extend(entry: FileEntry, more: FileEntry) -> None:
    for key in ("hits", "routes", "problems", "active", "writes", "refuted", "entered", "leads"):
        entry[key] = [*entry[key], *more[key]]
    entry["reads"], entry["run"] = more["reads"], more["run"]


def _differences(path: str, old: Outline | None, new: Outline | None) -> set[str]:
    """The keys of everything that another file may have read of this one, and that is no longer so."""
    before, after = (found["digests"] if found else {} for found in (old, new))
    names = {name for name in before.keys() | after.keys() if before.get(name) != after.get(name)}
    keys = {read_key(path), *(read_key(path, name) for name in names)}
    methods, takers = (
        [{name for name, _, _ in found["functions"]} if found else set() for found in (old, new)],
        [
            {(cls, *listed) for cls, listed in found["takers"].items()} if found else set()
            for found in (old, new)
        ],
    )
    keys |= {read_key("", f"method {name.rpartition('.')[2]}") for name in methods[0] ^ methods[1]}
    keys |= {read_key("", f"taker {cls}") for cls, *_ in takers[0] ^ takers[1]}
    calls = [Counter([*found["calls"].split(), *found["mentions"]] if found else ()) for found in (old, new)]
    keys |= {read_key("", f"call {name}") for name in (calls[0] - calls[1]) + (calls[1] - calls[0])}
    if not (old and new):
        keys |= {read_key("", f"module {name}") for name in path.removesuffix(".py").split("/")}
    return keys
