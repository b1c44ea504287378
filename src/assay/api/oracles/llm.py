"""Observation and confirmation: a model lists constraints, then keeps those that it can quote."""

from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from assay.api.oracles import prompts
from assay.api.oracles.book import OracleBook
from assay.api.oracles.oracle import Oracle
from assay.api.oracles.predicates import show
from assay.api.oracles.support import verify
from assay.api.plan import Plan
from assay.model import Answer, BadEntry, Failure, Malformed, Model, Refuted
from assay.openapi import Operation
from assay.wording import counted

CONCURRENT_CALLS = 4
MAX_PROPOSALS = 200


@dataclass
class Consultation:
    """What came of asking. Whatever went wrong, the book still holds everything that the rules found."""

    asked: int = 0  # operations
    proposed: int = 0
    known: int = 0  # supported, and found by the rules already
    added: list[Oracle] = field(default_factory=list)
    failures: list[tuple[str, Failure]] = field(default_factory=list)  # with what each concerns

    @property
    def counts(self) -> dict[str, int]:
        kinds = Counter(failure.kind for _, failure in self.failures)
        totals = {
            "asked": self.asked,
            "proposed": self.proposed,
            "added": len(self.added),
            "known": self.known,
        }
        return totals | {
            kind: kinds[kind] for kind in ("refuted", "malformed", "unavailable", "out_of_budget")
        }

    @property
    def notes(self) -> list[str]:
        """For the user: the totals, then whatever made the result poorer."""
        counts = self.counts
        notes = [
            f"The model proposed {counted(self.proposed, 'oracle')} for {counted(self.asked, 'operation')}: "
            f"{counts['added']} added, {self.known} known already, {counts['refuted']} refuted."
        ]
        for kind, state in (("unavailable", "was unavailable"), ("out_of_budget", "ran out of budget")):
            if counts[kind]:
                reason = next(failure.reason for _, failure in self.failures if failure.kind == kind)
                some = counted(counts[kind], "operation")
                notes.append(f"The model {state} ({reason}), so rules alone were used for {some}.")
        return notes + [f"{about}: {f.reason}." for about, f in self.failures if isinstance(f, Malformed)]


Replies = tuple[list[prompts.Proposal], list[Failure]]


def consult(
    book: OracleBook,
    model: Model,
    plan: Plan,
    operations: Iterable[Operation] | None = None,
    *,
    single_call: bool = False,
) -> Consultation:
    """Add to the book what the model finds and the spec supports. The budget goes in the plan's order."""
    wanted = set(plan.step_of if operations is None else operations)
    blocks = {
        step.operation: prompts.operation_block(step.operation, fields, plan)
        for step in plan.steps
        if step.operation in wanted
        and _has_prose(step.operation, book)
        and (fields := book.fields(step.operation))
    }
    result = Consultation(asked=len(blocks))
    pool = ThreadPoolExecutor(CONCURRENT_CALLS)
    try:
        replies = list(pool.map(lambda block: _ask(model, block, single_call), blocks.values()))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # After Ctrl-C, what is queued must not be sent.
    for operation, (proposals, failures) in zip(blocks, replies, strict=True):
        result.failures += [(operation.label, failure) for failure in failures]
        for proposal in proposals[:MAX_PROPOSALS]:
            result.proposed += 1
            outcome = verify(proposal, operation, book.fields(operation))
            if isinstance(outcome, Refuted):
                result.failures.append((f"{operation.label}: {show(proposal.field)} {proposal.op}", outcome))
            elif book.add(operation, outcome):
                result.added.append(outcome)
            else:
                result.known += 1
    return result


def _has_prose(operation: Operation, book: OracleBook) -> bool:
    """Where there is nothing to quote, nothing could be confirmed."""
    return any(each.texts for each in book.fields(operation)) or any(
        p.description for p in operation.parameters
    )


def _ask(model: Model, block: str, single_call: bool) -> Replies:
    failures: list[Failure] = []
    confirmed: Answer[prompts.Confirmed] | Failure
    if single_call:
        confirmed = model.ask(
            prompts.SYSTEM, f"{block}\n\n{prompts.SINGLE_CALL}", prompts.ObservedAndConfirmed
        )
    else:
        observed = model.ask(prompts.SYSTEM, f"{block}\n\n{prompts.OBSERVE}", prompts.Observed)
        if isinstance(observed, Failure):
            return [], [observed]
        entries = observed.value.observations
        failures += observed.flaws("observation", entries)
        lines = [f"- {e.field}: {e.constraint}" for e in entries if not isinstance(e, BadEntry)]
        if not lines:
            return [], failures
        listed = "\n".join(dict.fromkeys(lines))[: prompts.MAX_SECTION]
        question = f"{block}\n\nObservations:\n{listed}\n\n{prompts.CONFIRM}"
        confirmed = model.ask(prompts.SYSTEM, question, prompts.Confirmed)
    if isinstance(confirmed, Failure):
        return [], [*failures, confirmed]
    proposals = confirmed.value.constraints
    failures += confirmed.flaws("constraint", proposals)
    return [proposal for proposal in proposals if not isinstance(proposal, BadEntry)], failures
