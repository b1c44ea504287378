"""Summaries of functions, and the analysis of one file from each of its entries."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from functools import partial

from assay.scan.engine import dispatch, entries, expressions, relevance, statements
from assay.scan.engine.frames import Context, Frame, Run
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.memory import DEPTH, Memo, Memory
from assay.scan.engine.names import Names
from assay.scan.engine.program import Function, Module, Program
from assay.scan.engine.relevance import Choice, Relevance
from assay.scan.engine.results import Hit, Route, Unit, Write
from assay.scan.engine.summaries import Summary
from assay.scan.engine.values import UNKNOWN, Callee, Value
from assay.scan.syntax import nodes as n

INTERNAL_ERROR = "was not analysed, through a fault in Assay"
_SEMANTICS = {**expressions.SEMANTICS, **statements.SEMANTICS, n.Call: dispatch.call}


class Analysis:
    def __init__(
        self, program: Program, hooks: Hooks[Frame], *, library_code: bool, own_sources: bool = False
    ) -> None:
        """`own_sources`: the user has named sources, which no import gives away."""
        self.program, self.memory = program, Memory()
        names = Names(program, self.memory, hooks, self, library_code=library_code)
        self._relevance = Relevance(names, hooks)
        tables = (hooks.intercept, hooks.sink, hooks.override, hooks.model)
        known = frozenset(last for table in tables for last in table.by_last)
        self._context = Context(names, hooks, _SEMANTICS, library_code or own_sources, known)

    def execute(self, module: Module, code: list[n.Node], variables: dict[str, Value]) -> dict[str, Value]:
        frame = Frame(Run(self._context), module, None)
        frame.variables = variables
        frame.execute(code)
        return frame.variables

    def mentioning(self, path: str, leads: Collection[str]) -> set[str]:
        """The functions of a file that may get input by these leads."""
        self.memory.current = Memo(DEPTH)
        return relevance.mentioning(self.program.module(path), leads, self._context.names)

    def summary(self, function: Function, *, is_entry: bool = False) -> Summary | None:
        """An entry is summarised once for all who ask."""
        work = partial(self._summarise, Callee(function))
        return (is_entry and self.memory.recall_whole(function, work)) or self.memory.recall(
            function, work, deeper=True
        )

    def unit(self, path: str, only: set[str] | None = None, leads: Collection[str] | None = None) -> Unit:
        """`only` names the outermost functions to start from, with "" for the code outside them.

        Given the `leads`, it leaves out those that can come to nothing.
        """
        self.memory.current = memo = Memo(DEPTH)
        module = self.program.module(path)
        chosen = self._chosen(module, only, leads)
        found = set(self._relevance.classes(module) if "" in chosen.with_input else ())
        hits: dict[object, Hit] = {}
        routes: list[Route] = []
        writes: list[Write] = []
        refuted: set[str] = set()
        problems: list[tuple[str, bool]] = []
        active: list[str] = []
        for name, work in self._entries(module, chosen):
            try:
                summaries = [summary] if (summary := work()) else []
                for summary in summaries:
                    summaries += [self._summarise(closure) for closure in summary.closures]
            except Exception as error:  # One function must not cost the findings in all the others.
                is_deep = isinstance(error, RecursionError)
                reason = "is nested too deeply to analyse" if is_deep else f"{INTERNAL_ERROR} ({error!r})"
                problems.append((f"{name} {reason}", True))
                active.append(name)
                continue
            if any(summary.cut_short for summary in summaries):
                problems.append(
                    (f"input was not followed through all that {name} calls: there is too much", False)
                )
            own = {lead for summary in summaries for lead in self._relevance.leads_of(name, module, summary)}
            found |= own
            if own or any(
                summary.hits or summary.routes or summary.writes or summary.refuted or summary.cut_short
                for summary in summaries
            ):
                active.append(name)
            for summary in summaries:
                routes += summary.routes
                writes += summary.writes
                refuted |= summary.refuted
                for hit in summary.hits:
                    hits[hit.key] = hits[hit.key].merged(hit) if hit.key in hits else hit
        # These hold positions, which any edit to the file may move.
        for hit in hits.values():
            for other in {hit.place.path, *(place[0] for place in (*hit.steps, *hit.holes, *hit.entries))}:
                self.memory.read(str(other))
        for other in {step.path for write in writes for step in write.steps}:
            self.memory.read(other)
        for route in routes:
            self.memory.read(route.handler.path if route.handler else path)
        return Unit(
            list(hits.values()),
            list(dict.fromkeys(routes)),
            problems,
            sorted(memo.all_reads()),
            active,
            list(dict.fromkeys(writes)),
            sorted(chosen.with_input),
            sorted(found),
            sorted(refuted),
        )

    def _chosen(self, module: Module, only: set[str] | None, leads: Collection[str] | None) -> Choice:
        if leads is None:
            return Choice(only or set(), set())
        with_input, by_itself = self._relevance.functions(module, leads)
        with_input.add("")
        return Choice(with_input, by_itself) if only is None else Choice(only - by_itself, only & by_itself)

    def _entries(self, module: Module, chosen: Choice) -> Iterator[tuple[str, Callable[[], Summary | None]]]:
        for scope, spans in module.outline["statements"].items():
            if "" in chosen.with_input:
                yield scope or "the module", partial(self._body, module, spans)
        for name, spans in module.outline["decorators"].items():
            yield name, partial(self._decorated, module, name, spans)
        for name, start, end in module.outline["functions"]:
            if name in chosen.with_input:
                yield name, partial(self.summary, module.function(name, start, end), is_entry=True)
            elif name in chosen.by_itself:
                yield name, partial(self._if_it_matters, module.function(name, start, end))

    def _if_it_matters(self, function: Function) -> Summary | None:
        """It is read by itself first. What that finds is confirmed with all that it calls."""
        alone = self._summarise(Callee(function), by_itself=True)
        return self.summary(function, is_entry=True) if alone.hits or alone.closures else alone

    def _body(self, module: Module, spans: list[tuple[int, int]]) -> Summary:
        frame = self._outermost(module)
        for start, end in spans:
            frame.alive = True  # What follows `sys.exit()` in a script is still worth reading.
            frame.execute(module.code(start, end))
        return _summary(frame.run, UNKNOWN, frame)

    def _decorated(self, module: Module, name: str, spans: list[tuple[int, int]]) -> Summary:
        frame = self._outermost(module)
        for start, end in spans:
            for statement in module.code(start, end):
                if isinstance(statement, n.Expression):
                    for observe in frame.hooks.class_decorator:
                        observe(frame, module.cls(name), statement.value)
        return _summary(frame.run, UNKNOWN, frame)

    def _outermost(self, module: Module) -> Frame:
        frame = Frame(Run(self._context), module, None)
        frame.is_entry = True
        frame.run.stack.append(frame)
        return frame

    def _summarise(self, callee: Callee, *, by_itself: bool = False) -> Summary:
        run = Run(self._context)
        run.by_itself = by_itself
        return _summary(run, *entries.enter(run, callee))


def _summary(run: Run, result: Value, frame: Frame) -> Summary:
    closures = list(run.closures.values())
    run.outcomes.clear()
    left = frame.variables | run.shared
    if run.checks:
        result = result.mapped(run.checks.shown_in)
        left |= {
            name: left[name].mapped(run.checks.shown_in) for name in ("self", *run.shared) if name in left
        }
    given = [parameter.name for parameter in frame.function.node.parameters] if frame.function else []
    stores = any(member.deep for name in given if name != "self" for member in left[name].members())
    return Summary(
        result,
        left,
        frame.alive,
        run.from_outside,
        run.from_outside or run.serves,
        stores,
        run.findings(),
        run.routes,
        closures,
        run.cut_short,
        run.writes,
        run.refuted,
        run.checks,
    )
