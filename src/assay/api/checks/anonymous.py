"""A secured operation refuses a request with no credentials."""

from collections.abc import Iterator
from functools import partial

from assay.api.checks.context import Context, NotRun, OutOfBudget, Probe, collection_of
from assay.api.checks.effects import took_effect
from assay.api.checks.populations import Populations
from assay.api.http.exchange import Exchange
from assay.api.oracles.expectations import Status
from assay.api.oracles.faults import Fault, Kind, Severity
from assay.api.plan import Role, Step
from assay.api.plan.words import split, vocabulary
from assay.api.state.store import Account

CHECK = "needs_credentials"
REFUSED = Status(["3XX", "4XX"])
FEW = 0.34  # If more of the secured reads are open, the spec is only loose about which are.
HARDLY_ANY = 0.1
FEWEST_NEIGHBOURS = 2

_ABOUT_THE_SERVER = vocabulary(
    "health healthz heartbeat ping status version info ready live docs openapi swagger api"
)


class Anonymous:
    def __init__(self, context: Context, populations: Populations) -> None:
        self._context, self._populations = context, populations
        self._answers: dict[Step, Exchange] = {}
        self._tried: set[Step] = set()
        self._unjudged: list[Step] = []
        self._is_due = False
        # A spec with no word on security leaves it to the server's other operations to show what is usual.
        self._is_silent = not any(step.operation.security for step in context.steps)

    def _secured(self, *roles: Role) -> Iterator[Step]:
        steps = self._context.reached(*roles) if self._context.session.private else ()
        return (
            s
            for s in steps
            if s.operation.secured or (self._is_silent and s.operation.node.get("security") is None)
        )

    def reads(self) -> Iterator[Probe]:
        return (Probe(CHECK, step, partial(self._read, step)) for step in self._secured(Role.READ))

    def writes(self) -> Iterator[Probe]:
        if self._is_silent and _open_share(list(self._answers.values())) > FEW:
            return
        for step in self._secured(Role.CREATE, Role.CHANGE, Role.DELETE):
            yield Probe(CHECK, step, partial(self._write, step), collection_of(step))

    def _read(self, step: Step) -> None:
        try:
            answer = self._context.answer(step, self._populations.target(step), account=Account({}, ""))
        except OutOfBudget:
            raise
        except NotRun:
            answer = None
        self._tried.add(step)
        if not self._is_due:
            self._is_due = True
            self._context.later(self._conclude)
        if not answer or not 0 < answer.status < 500:
            raise NotRun("the request with no credentials got no usable answer")
        self._answers[step] = answer
        self._unjudged.append(step)

    def _write(self, step: Step) -> None:
        exchange, effect = took_effect(self._context, step, Account({}, ""))
        faults = []
        if exchange.ok and effect is False:
            title = "Writes with no credentials are answered with success, though nothing changes"
            faults = [self._fault(step, exchange, "gap", ("idle writes", title))]
        elif exchange.ok and (effect or not self._is_silent):
            faults = [self._fault(step, exchange, "bug" if effect and not self._is_silent else "warning")]
        self._context.verdict(CHECK, step, faults)

    def _conclude(self) -> None:
        """An open read is judged beside the others, so it waits while any of those is still to be tried."""
        is_complete = self._context.focus is not None or self._tried.issuperset(self._secured(Role.READ))
        share, steps = _open_share(list(self._answers.values())), self._unjudged
        self._unjudged, self._is_due = [], False
        for step in steps:
            answer = self._answers[step]
            if not answer.ok:
                self._context.verdict(CHECK, step)
            elif is_complete or step.about_self:
                self._context.verdict(CHECK, step, self._open_read(step, answer, share))
            else:
                self._unjudged.append(step)
                self._context.not_run(
                    CHECK, step, "it is open, and too few other reads were tried to judge that"
                )

    def _open_read(self, step: Step, answer: Exchange, share: float) -> list[Fault]:
        kind = self._kind(step, answer, share)
        if kind != "gap":
            return [self._fault(step, answer, "warning" if self._is_silent else kind)]
        grouped = ("open reads", "Reads that the spec calls secured are open to anyone")
        return [] if self._is_silent else [self._fault(step, answer, kind, grouped)]

    def _kind(self, step: Step, answer: Exchange, share: float) -> Kind:
        """Many specs call everything secured, so it takes more than the spec to call an open read wrong."""
        if _is_about_the_server(step):
            return "gap"
        is_stated = step.operation.node.get("security") is not None
        holds_data = self._context.names.token in answer.text or step.about_self
        is_rare = share <= FEW or sum(one.ok for one in self._answers.values()) == 1
        if (
            step.about_self
            or is_stated + holds_data + is_rare > 1
            or (holds_data and self._is_inside_closed(step))
        ):
            return "bug" if not self._is_silent or is_rare else "gap"
        return "warning" if share <= HARDLY_ANY or self._stands_out(step) else "gap"

    def _is_inside_closed(self, step: Step) -> bool:
        """The read of a resource is refused, and this one shows a part of that very resource."""
        target = self._answers[step].request.target
        above = (answer for s, answer in self._answers.items() if s.keys and s.shape == step.shape[:-1])
        return any(
            not one.ok and target.startswith(one.request.target.partition("?")[0] + "/") for one in above
        )

    def _closed_twin(self, step: Step) -> Step | None:
        """The read of its items, or of what it is part of, if that is refused."""
        twins = (s for s in self._answers if s.shape in ((*step.shape, "{}"), step.shape[:-1]))
        return next((s for s in twins if not self._answers[s].ok and self._answers[s].status != 404), None)

    def _stands_out(self, step: Step) -> bool:
        """The other reads of its resource are refused, or all its nearest neighbours."""
        others = {
            s: one.ok for s, one in self._answers.items() if s is not step and (one.ok or one.status != 404)
        }
        if self._closed_twin(step):
            return True
        for end in range(len(step.shape), 0, -1):
            near = [is_open for s, is_open in others.items() if s.shape[:end] == step.shape[:end]]
            if len(near) >= FEWEST_NEIGHBOURS:
                return sum(near) <= HARDLY_ANY * len(near)
        return False

    def _fault(
        self, step: Step, exchange: Exchange, kind: Kind, grouped: tuple[str, str] | None = None
    ) -> Fault:
        operation = step.operation
        cause, title = grouped or (operation.label, f"{operation.label} works without credentials")
        schemes = " or ".join(" and ".join(names) for names in operation.security)
        why = f"The spec asks for {schemes}" if schemes else "Other operations ask for credentials"
        severity: Severity = "critical" if kind == "bug" else "high" if kind == "warning" else "low"
        detail = f"{why}, but a request with no credentials got {exchange.status}."
        if step.role is Role.READ and (twin := self._closed_twin(step)):
            detail += f" {twin.operation.label} refuses one."
        quote = f"security: {schemes}" if schemes else None
        return Fault(
            CHECK,
            kind,
            cause,
            title,
            detail,
            exchange,
            operation.node,
            quote,
            expect=REFUSED,
            severity=severity,
        )


def _is_about_the_server(step: Step) -> bool:
    is_named_so = not _ABOUT_THE_SERVER.isdisjoint(split(step.shape[-1] if step.shape else "api"))
    return (is_named_so and not step.keys) or "/.well-known/" in step.operation.path


def _open_share(answers: list[Exchange]) -> float:
    return sum(answer.ok for answer in answers) / len(answers) if answers else 1.0
