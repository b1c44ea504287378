"""The requests that the run has built and sent, and what has become of each operation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from assay.api.http.exchange import Exchange, Request
from assay.api.plan import Binding, Step
from assay.api.state.addressing import Pick
from assay.api.state.store import Instance
from assay.api.templates import Slot, Template
from assay.openapi import Operation, Schema

Place = tuple[str | int, ...]


@dataclass(frozen=True)
class Sent:
    value: Any
    required: bool
    options: int  # how many candidates there were
    # Equal in two drafts that fill the input alike, fresh names aside. A tuple if the run made the value up.
    origin: object
    schema: Schema
    place: Place


@dataclass
class Draft:
    request: Request
    template: Template
    picks: Sequence[Pick]
    subject: Instance | None
    sent: dict[Slot, Sent] = field(default_factory=dict)
    references: Sequence[Instance] = ()
    lacking: Sequence[Binding] = ()  # wanted a resource, or one more, that does not exist yet
    invented: Sequence[Binding] = ()  # and got a made-up value instead

    @property
    def parents(self) -> list[Instance]:
        return [pick.instance for pick in self.picks if pick.instance]


@dataclass
class Attempt:
    draft: Draft
    exchange: Exchange | None = None
    refusal: str | None = None  # the safety rule that held it back
    blamed: Sequence[Slot] = ()  # the inputs that the rule objects to
    made: Instance | None = None
    instead: Mapping[Slot, Any] = field(default_factory=dict)  # values for them that it would accept

    @property
    def ok(self) -> bool:
        return self.exchange is not None and succeeded(self.exchange)


@dataclass
class Progress:
    """What has become of one operation so far."""

    success: Attempt | None = None
    failure: Exchange | None = None
    honest: Attempt | None = None  # the furthest that the plainest request got, mended as the server asked
    refusal: str | None = None
    withheld: Attempt | None = None  # the first honest request to which the gate objected for its values
    avoided: set[Slot] = field(default_factory=set)  # inputs of which the gate has withheld a value
    unbuildable: str | None = None
    lacks: list[Operation] = field(default_factory=list)  # producers of what it needed and did not have
    sent: int = 0

    def note_honest(self, attempt: Attempt, *, first: bool) -> None:
        """`first`: aimed at the likeliest resources. An answer about the content outranks a 403 or 404."""
        if not self.honest or not _missed(attempt) or (first and _missed(self.honest)):
            self.honest = attempt

    @property
    def last_word(self) -> Exchange | None:
        """Why it was not reached: the answer to its best honest attempt, not to the last experiment."""
        return self.honest.exchange if self.honest else self.failure

    @property
    def template(self) -> Template:
        """The one that has worked, or else the plainest."""
        return self.success.draft.template if self.success else Template()


def _missed(attempt: Attempt) -> bool:
    return bool(attempt.exchange and attempt.exchange.status in (403, 404))


def succeeded(exchange: Exchange) -> bool:
    """A 2xx, or a redirect that the spec documents for this operation."""
    responses = exchange.operation.responses
    documented = str(exchange.status) in responses or "3XX" in responses
    return not exchange.error and (exchange.ok or (300 <= exchange.status < 400 and documented))


Progresses = Mapping[Step, Progress]
