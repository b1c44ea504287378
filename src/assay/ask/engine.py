"""Answering, in stages: frame, evidence, fit, ranking, safeguard, checks, claims, plan."""

import re
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from assay.ask.answer.claims import checked, inferred, verbatim
from assay.ask.answer.plan import Shown, admit_outage, compose, product, without_evidence
from assay.ask.answers import Answer, Answered, Claimed, Event, Evidence, Frame, Framed, Trace, Turn
from assay.ask.dense import Reranker
from assay.ask.domains import domain_of
from assay.ask.errors import BadQuestion, LibraryUnavailable, TurnTaken, UnknownConversation
from assay.ask.language.words import tidy
from assay.ask.profile import Profile
from assay.ask.query.snapshot import Books, Replaced, Snapshot
from assay.ask.query.understanding import understand
from assay.ask.retrieve.findings import Findings
from assay.ask.retrieve.lead import rank
from assay.ask.retrieve.meaning import Meaning
from assay.ask.retrieve.retriever import Retriever
from assay.ask.retrieve.safeguard import safeguard
from assay.ask.retrieve.search import query_of
from assay.ask.store import Store

if TYPE_CHECKING:
    from assay.ask.answer.llm import Consultant
    from assay.model import Model

MAX_QUESTION = 2000  # characters
ATTEMPTS = 25

_EVIDENCE: dict[str, Literal["supported", "partial", "conflicting", "insufficient"]] = {
    "answer": "supported",
    "partial": "partial",
    "conflict": "conflicting",
}
_CONVERSATION = re.compile(r"[^\x00-\x1f\ud800-\udfff]{1,200}")


class Engine:
    """Safe to share among threads. Other processes may change the library while it runs."""

    def __init__(self, store: Store, model: "Model | None" = None, reranker: Reranker | None = None) -> None:
        self.store, self._model, self._reranker = store, model, reranker
        self._books = Books(store, lambda profile: domain_of(profile).has_amount)
        self._snapshot: Snapshot | None = None
        self._lock = threading.Lock()

    def snapshot(self) -> Snapshot:
        """The library as it is now."""
        revision = self.store.revision()
        with self._lock:
            if self._snapshot is None or self._snapshot.revision != revision:
                self._snapshot = Snapshot(self.store, self._books)
            return self._snapshot

    def ask(
        self,
        question: str,
        conversation: str | None = None,
        *,
        create: bool = True,
        reply_to: str | None = None,
    ) -> Iterator[Event]:
        """One turn. It is stored, with its trace, before its first claim is yielded.

        With no id a conversation is begun. An unknown id begins one too, unless `create` is false.
        It goes on from the last answer, or from the earlier one whose trace is `reply_to`.
        If another turn gets in first, this one is answered again in its light, and framed again.
        """
        question = _checked(question)
        if conversation is not None and not _CONVERSATION.fullmatch(conversation):
            raise BadQuestion("A conversation's id is 1 to 200 printable characters.")
        name = conversation or secrets.token_urlsafe(18).replace("-", "x")
        for _ in range(ATTEMPTS):
            last = self.store.turns(name, last=1) if conversation else []
            if conversation and not last and not create:
                raise UnknownConversation("There is no such conversation.")
            previous = self._replied(name, reply_to) if reply_to else last[0].answer.frame if last else None
            for event in self._events(question, previous, name):
                if not isinstance(event, Answered):
                    yield event
                    continue
                turn = Turn(
                    number=last[0].number + 1 if last else 1,
                    created=time.time(),
                    question=question,
                    answer=event.answer,
                )
                try:
                    with _timed(event.trace, "store"):
                        self.store.add_turn(name, turn)
                except TurnTaken:
                    break
                self.store.add_trace(event.trace)
                yield from (Claimed(index, claim) for index, claim in enumerate(event.answer.claims))
                yield event
                return
        raise TurnTaken("Too many questions are being asked in this conversation at once. Ask again.")

    def _replied(self, conversation: str, trace: str) -> Frame:
        for turn in self.store.turns(conversation):
            if turn.answer.trace == trace:
                return turn.answer.frame
        raise UnknownConversation("This conversation has no such answer.")

    def answer(self, question: str, conversation: str | None = None) -> Answer:
        """`ask`, for a caller that wants only the end."""
        return next(event for event in self.ask(question, conversation) if isinstance(event, Answered)).answer

    def consider(self, question: str, previous: Frame | None = None) -> Answered:
        """Answers without storing anything. `previous` is the frame of the answer before."""
        return next(e for e in self._events(_checked(question), previous, "") if isinstance(e, Answered))

    def evidence(self, document: str, passage: int) -> Evidence | None:
        """None once the document has been replaced or removed."""
        try:
            book = self.snapshot().book(document)
        except Replaced:
            return None
        if not 0 <= passage < len(book.passages):
            return None
        cited, entry = book.passages[passage], book.entry
        around = book.parents[cited.parent].passages
        return Evidence(
            entity=entry.entity,
            product=entry.product,
            section=book.sections[cited.section],
            context=list(cited.context),
            before="\n".join(book.passages[index].text for index in around if index < passage),
            text=cited.text,
            after="\n".join(book.passages[index].text for index in around if index > passage),
            source=entry.file,
            source_id=entry.source,
            page=cited.page,
            printed_page=cited.printed_page,
        )

    def _events(
        self, question: str, previous: Frame | None, conversation: str
    ) -> Iterator[Framed | Answered]:
        for _ in range(ATTEMPTS):
            snapshot = self.snapshot()
            trace = Trace(
                id=secrets.token_hex(8),
                created=time.time(),
                conversation=conversation,
                revision=snapshot.revision,
            )
            consultant = self._consultant(trace)
            try:
                with _timed(trace, "understand"):
                    frame, *others = understand(question, previous, snapshot)
                    if profile := snapshot.profiles.get(frame.profile):
                        if consultant and frame.turn_type in ("question", "follow_up", "clarification"):
                            frame = consultant.frame(question, frame, previous, profile)
                        frame = domain_of(profile).describe(frame)
                yield Framed(conversation, frame)
                answer = without_evidence(frame, snapshot) or self._from_evidence(
                    frame, snapshot, consultant, trace
                )
                for other in others:
                    if not answer.claims and not without_evidence(other, snapshot):
                        second = trace.model_copy(deep=True)
                        if (found := self._from_evidence(other, snapshot, None, second)).claims:
                            answer, trace = found, second
                            yield Framed(conversation, other)
            except Replaced:
                continue
            if consultant and consultant.trouble and not answer.claims:
                admit_outage(answer, consultant.trouble)
            answer.conversation, answer.trace = conversation, trace.id
            trace.frame, trace.decision, trace.reason = answer.frame, answer.decision, answer.reason
            yield Answered(answer, trace)
            return
        raise LibraryUnavailable("The library kept changing while the question was answered. Ask again.")

    def _consultant(self, trace: Trace) -> "Consultant | None":
        if self._model is None:
            return None
        from assay.ask.answer.llm import Consultant  # slow to import, with its checks

        return Consultant(self._model, trace)

    def _from_evidence(
        self, frame: Frame, snapshot: Snapshot, consultant: "Consultant | None", trace: Trace
    ) -> Answer:
        profile = snapshot.profiles[frame.profile]
        with _timed(trace, "retrieve"):
            # A whole section is wanted in its own order.
            by_meaning = (snapshot.embedders or self._reranker) and (frame.topics or frame.hinted)
            meaning = Meaning(frame.standalone_query, snapshot, self._reranker) if by_meaning else None
            query = query_of(frame, profile, snapshot)
            retriever = Retriever(frame, query, snapshot, meaning)
            findings = retriever.retrieve()
        with _timed(trace, "fit"):
            findings = domain_of(profile).fit(frame, findings)
        with _timed(trace, "rank"):
            findings = rank(findings, frame, query, profile)
            findings = safeguard(findings, retriever.concerns(), frame, query, profile)
        trace.route, trace.passages = findings.route, findings.choices
        with _timed(trace, "verify"):
            picks, verdicts = checked(findings, frame, profile)
            trace.verdicts += verdicts
        with _timed(trace, "compose"):
            shown = _claims(replace(findings, picks=picks), frame, profile, consultant)
            answer = compose(frame, findings, shown, profile, consultant.trouble if consultant else None)
        trace.evidence = _EVIDENCE.get(answer.decision, "insufficient")
        return answer


def _claims(
    findings: Findings, frame: Frame, profile: Profile, consultant: "Consultant | None"
) -> list[Shown]:
    picks = findings.picks
    if not picks:
        return []
    claims = verbatim(picks, findings, profile, product(picks[0].book.entry, profile, frame))
    shown = [
        Shown(claim, pick, findings.roles.get(pick, "answer"))
        for claim, pick in zip(claims, picks, strict=True)
    ]
    if findings.calculation:
        return [
            Shown(inferred(findings.calculation, profile), findings.calculation.premises[0], "answer"),
            *shown,
        ]
    rewordable = consultant and not findings.conflicts and not findings.declines
    return consultant.claims(frame, shown, profile) if consultant and rewordable else shown


def _checked(question: str) -> str:
    if len(question) > 4 * MAX_QUESTION or len(question := tidy(question)) > MAX_QUESTION:
        raise BadQuestion(f"A question may have at most {MAX_QUESTION:,} characters.")
    if not question:
        raise BadQuestion("The question is empty.")
    return question


@contextmanager
def _timed(trace: Trace, stage: str) -> Iterator[None]:
    start = time.perf_counter()
    try:
        yield
    finally:
        trace.seconds[stage] = trace.seconds.get(stage, 0.0) + time.perf_counter() - start
