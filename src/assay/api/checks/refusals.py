"""A refused write changes nothing. Each carries fresh words, which must then be nowhere to be read."""

from collections import Counter
from collections.abc import Sequence

from assay.api.checks.context import Context, target_of
from assay.api.checks.settings import Setting, applied, leaf_inputs
from assay.api.checks.viewer import Viewer, own_list
from assay.api.generate import samples
from assay.api.generate.values import fits
from assay.api.http.exchange import Exchange
from assay.api.oracles.faults import Fault
from assay.api.oracles.record_expectations import Lacks
from assay.api.plan import Input, Step
from assay.api.plan.fields import is_id
from assay.api.plan.words import squash
from assay.api.state.addressing import Target
from assay.api.state.progress import Attempt
from assay.api.state.resources import creates, updates
from assay.api.templates import Template

CHECK = "refusal_changes_nothing"
MAX_READS = 6  # after the updates that one operation refuses with one status
MAX_READS_FOR_INPUT = 2


class Refusals:
    """Of one operation."""

    def __init__(self, context: Context, step: Step, causes: Sequence[Exchange] = ()) -> None:
        """`causes`: the requests that gave the server its reason to refuse."""
        self._context, self._step, self._causes = context, step, causes
        self._reads: Counter[object] = Counter()
        self._creates: list[Attempt] = []

    def note(self, attempt: Attempt) -> None:
        exchange, template = attempt.exchange, attempt.draft.template
        if not exchange or not 400 <= exchange.status < 500 or not (mutated := template.mutated):
            return
        if creates(self._step):
            self._creates += [attempt] if self._words(attempt) else []
            return
        # A value of the wrong type is refused before any of the handler's own code runs.
        reaches_handler = mutated[1] not in ("word", "shape", "torn") and mutated[0][1]
        status, place = exchange.status, (exchange.status, mutated[0])
        is_due = self._reads[status] < MAX_READS and self._reads[place] < MAX_READS_FOR_INPUT
        if updates(self._step) and reaches_handler and is_due:
            self._reads.update([status, place])
            self.check_update(template, target_of(attempt.draft))

    def check_update(self, template: Template, target: Target) -> None:
        """Sends an update that is likely to be refused, with new words in each text that is not mutated."""
        context, step = self._context, self._step
        viewer, mutated = Viewer.of_write(context, step, target), template.mutated and template.mutated[0]
        in_address = {squash(name) for key in step.keys for name in key.names}
        texts = [
            Setting(item, context.names.fresh(item.schema.number("maxLength")))
            for item in leaf_inputs(context, step)
            if item.location == "body" and (item.location, item.path) != mutated
            if "const" not in template.edit((item.location, item.path)).rules
            if _is_free_text(step, item) and squash(item.leaf) not in in_address
        ]
        texts = [one for one in texts if fits(one.value, one.item.schema)]
        update = context.send(step, target, applied(template, texts)) if texts and viewer.way else None
        if update and update.exchange and 400 <= update.exchange.status < 500 and (view := viewer.look()):
            self._judge([(update.exchange, one.value) for one in texts], view.exchange)

    def check_creates(self) -> None:
        refused, self._creates = self._creates, []
        lister = own_list(self._context, self._step) if refused else None
        parents = tuple(refused[-1].draft.parents) if refused else ()
        if lister and len(parents) == len(lister.keys) and (answer := self._context.answer(lister, parents)):
            self._judge(
                [(a.exchange, word) for a in refused for word in self._words(a) if a.exchange], answer
            )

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

    def _judge(self, refused: list[tuple[Exchange, str]], read: Exchange) -> None:
        operation, text = self._step.operation, read.text
        if not read.ok:
            return
        shown = [(write, word) for write, word in refused if f'"{word}"' in text]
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


def _is_free_text(step: Step, item: Input) -> bool:
    is_plain = item.schema.type == "string" and not (item.schema.enum or item.schema.format)
    refers = (item.location, item.path) in step.bindings or is_id(item.leaf)
    has_form = any(samples.kinds_of(item.leaf, "", item.description))
    return is_plain and not refers and not has_form
