"""Summaries of functions, and the analysis of one file from each of its entries."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from assay.scan.engine import dispatch, entries, library, routing, statements
from assay.scan.engine.frames import Frame, Run
from assay.scan.engine.memory import DEPTH, Memo, Memory
from assay.scan.engine.names import Names
from assay.scan.engine.program import Function, Module, Program
from assay.scan.engine.results import Hit, Place, Route, Unit
from assay.scan.engine.values import UNKNOWN, Callee, Value
from assay.scan.rules.catalog import Catalog

# Importing them registers how each kind of node is interpreted.
INTERPRETERS = (dispatch, statements)


class Summary(NamedTuple):
    """What a function does when its caller passes no input."""

    result: Value
    variables: dict[str, Value]  # as it leaves them
    returns: bool
    from_outside: bool  # its parameters were taken for input
    stores: bool  # input into one of its arguments
    hits: list[Hit]  # with those of what it calls, so that a handler is known to lead to them
    routes: list[Route]
    closures: list[Callee]
    cut_short: bool


class Analysis:
    def __init__(self, program: Program, catalog: Catalog, *, library_code: bool) -> None:
        self.program, self.catalog, self.library_code = program, catalog, library_code
        self.input_is_anywhere = library_code or catalog.has_own_sources
        self.memory = Memory()
        self.names = Names(self)

    def knows(self, name: str) -> bool:
        """Whether the rules say anything of this very function."""
        tables = (self.catalog.sinks, self.catalog.sources, self.catalog.sanitizers, self.catalog.validators)
        return any(table.find(name) for table in (*tables, library.MODELS, self.catalog.requests))

    def summary(self, function: Function, *, deeper: bool = True) -> Summary | None:
        return self.memory.recall(function, lambda: self._summarise(Callee(function)), deeper=deeper)

    def unit(self, path: str, only: set[str] | None = None) -> Unit:
        """`only` names the outermost functions to start from, with "" for the code outside them."""
        self.memory.current = memo = Memo(DEPTH)
        module = self.program.module(path)
        hits: dict[tuple[str, Place], Hit] = {}
        routes: list[Route] = []
        problems: list[str] = []
        active: list[str] = []
        for name, work in self._entries(module, only):
            try:
                summaries = [summary] if (summary := work()) else []
                for summary in summaries:
                    summaries += [self._summarise(closure) for closure in summary.closures]
            except RecursionError:
                problems.append(f"{name} is nested too deeply to analyse")
                active.append(name)
                continue
            if any(summary.cut_short for summary in summaries):
                problems.append(f"input was not followed through all that {name} calls: there is too much")
            if any(summary.hits or summary.routes or summary.cut_short for summary in summaries):
                active.append(name)
            for summary in summaries:
                routes += summary.routes
                for hit in summary.hits:
                    hits[hit.identity] = hits[hit.identity].merged(hit) if hit.identity in hits else hit
        # These hold positions, which any edit to the file may move.
        for hit in hits.values():
            for other in {hit.place.path, *(place[0] for place in (*hit.steps, *hit.holes, *hit.entries))}:
                self.memory.read(str(other))
        for route in routes:
            self.memory.read(route.handler.path if route.handler else path)
        return Unit(
            list(hits.values()), list(dict.fromkeys(routes)), problems, sorted(memo.all_reads()), active
        )

    def _entries(
        self, module: Module, only: set[str] | None
    ) -> Iterator[tuple[str, Callable[[], Summary | None]]]:
        for scope, spans in module.outline["statements"].items():
            if only is None or "" in only:
                yield scope or "the module", partial(self._body, module, spans)
        for name, spans in module.outline["decorators"].items():
            yield name, partial(self._decorated, module, name, spans)
        for name, start, end in module.outline["functions"]:
            if only is None or name in only:
                yield name, partial(self.summary, module.function(name, start, end), deeper=False)

    def _body(self, module: Module, spans: list[tuple[int, int]]) -> Summary:
        frame = self._outermost(module)
        for start, end in spans:
            frame.alive = True  # What follows `sys.exit()` in a script is still worth reading.
            frame.execute(module.code(start, end))
        return _summary(frame.run, UNKNOWN, frame)

    def _decorated(self, module: Module, name: str, spans: list[tuple[int, int]]) -> Summary:
        frame = self._outermost(module)
        for start, end in spans:
            routing.decorated_class(frame, module.cls(name), module.code(start, end))
        return _summary(frame.run, UNKNOWN, frame)

    def _outermost(self, module: Module) -> Frame:
        frame = Frame(Run(self), module, None)
        frame.is_entry = True
        frame.run.stack.append(frame)
        return frame

    def _summarise(self, callee: Callee) -> Summary:
        run = Run(self)
        return _summary(run, *entries.enter(run, callee))


def _summary(run: Run, result: Value, frame: Frame) -> Summary:
    closures = list(run.closures.values())
    run.outcomes.clear()
    left = frame.variables | run.shared
    given = [parameter.name for parameter in frame.function.node.parameters] if frame.function else []
    stores = any(member.deep for name in given if name != "self" for member in left[name].members())
    return Summary(
        result,
        left,
        frame.alive,
        run.from_outside,
        stores,
        run.findings(),
        run.routes,
        closures,
        run.cut_short,
    )
