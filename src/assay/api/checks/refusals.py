"""A refused write changes nothing. Each carries fresh words, which must then be nowhere to be read."""

from collections import Counter
from collections.abc import Sequence

from assay.api.checks.context import Context, target_of
from assay.api.checks.viewer import Viewer, own_list
from assay.api.http.exchange import Exchange
from assay.api.oracles.faults import Fault
from assay.api.oracles.record_expectations import Lacks
from assay.api.plan import Step
from assay.api.state.progress import Attempt
from assay.api.state.resources import creates, updates

CHECK = "refusal_changes_nothing"
MAX_READS = 12  # after the refused updates of one operation
MAX_READS_FOR_INPUT = 2


class Refusals:
    """Of one operation."""

    def __init__(self, context: Context, step: Step, causes: Sequence[Exchange] = ()) -> None:
        """`causes`: the requests that gave the server its reason to refuse."""
        self._context, self._step, self._causes = context, step, causes
        self._reads: Counter[object] = Counter()
        self._creates: list[Attempt] = []

    def note(self, attempt: Attempt) -> None:
        exchange, mutated = attempt.exchange, attempt.draft.template.mutated
        if not exchange or not 400 <= exchange.status < 500 or not mutated or not self._words(attempt):
            return
        if creates(self._step):
            self._creates.append(attempt)
        elif (
            updates(self._step)
            and self._reads.total() < MAX_READS
            and self._reads[mutated[0]] < MAX_READS_FOR_INPUT
        ):
            # A value of the wrong type is refused before any of the handler's own code runs.
            if mutated[1] in ("word", "shape", "torn") or not mutated[0][1]:
                return
            self._reads[mutated[0]] += 1
            self.check_update(attempt)

    def check_update(self, refused: Attempt) -> None:
        viewer = Viewer.of_write(self._context, self._step, target_of(refused.draft))
        if self._words(refused) and (view := viewer.look()):
            self._judge([refused], view.exchange)

    def check_creates(self) -> None:
        refused, self._creates = self._creates, []
        lister = own_list(self._context, self._step) if refused else None
        parents = tuple(refused[-1].draft.parents) if refused else ()
        if lister and len(parents) == len(lister.keys) and (answer := self._context.answer(lister, parents)):
            self._judge(refused, answer)

    def _words(self, attempt: Attempt) -> list[str]:
        made_up = (
            one
            for slot, one in attempt.draft.sent.items()
            if slot[0] == "body" and isinstance(one.origin, tuple)
        )
        # An origin that begins with a number is that of a candidate, and so of a name made for this request.
        fresh = (one.value for one in made_up if isinstance(one.origin, tuple) and type(one.origin[0]) is int)
        return [
            value
            for value in fresh
            if isinstance(value, str) and value.isalpha() and self._context.names.marks(value)
        ]

    def _judge(self, refused: list[Attempt], read: Exchange) -> None:
        operation, text = self._step.operation, read.text
        if not read.ok:
            return
        shown = [
            (a.exchange, word)
            for a in refused
            for word in self._words(a)
            if a.exchange and f'"{word}"' in text
        ]
        faults = [
            Fault(
                CHECK,
                "bug",
                operation.label,
                f"{operation.label} refuses a request, and carries it out in part",
                f"It answered {write.status}, but {read.operation.label} then shows its {word!r}.",
                read,
                operation.node,
                earlier=[*self._causes, write],
                expect=Lacks(word, write),
                culprit=operation,
                severity="high",
            )
            for write, word in shown[:1]
        ]
        self._context.verdict(CHECK, self._step, faults)
