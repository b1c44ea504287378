"""The frame of a question, its answer, and the trace that it leaves. All are stored as JSON."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

Language = Literal["en", "vi"]
Decision = Literal["answer", "partial", "conflict", "clarify", "abstain"]
Role = Literal["answer", "limits", "rest"]  # shown in this order, with the rest folded
# The kind of answer that is wanted. `permission` is "may I?", and `action` "what should I do?".
Wanted = Literal["figure", "time", "whether", "permission", "action"]
# What a turn reports to have happened to someone
Incident = Literal["", "self_harm", "poisoning", "symptom"]
# From `chat` on, a turn asks the library nothing new.
TurnType = Literal[
    "question",
    "follow_up",
    "clarification",
    "correction",
    "chat",
    "source",
    "language",
    "catalogue",
    "history",
    "greeting",
    "thanks",
    "about",
]
Reason = Literal[
    "unknown_entity",
    "not_in_source",
    "quarantined",
    "ungrounded_number",
    "unsupported_claim",
    "incomplete_answer",
    "provider_unavailable",
    "request_budget_exhausted",
    "malformed_output",
]


class Mention(BaseModel):
    """Words of the question, and the entities that they name."""

    said: str
    entities: list[str]
    # `alias` narrows to the documents that carry it; `brand` and `variant` are not the source's product.
    how: Literal["name", "alias", "spelling", "brand", "variant"] = "name"


class Frame(BaseModel):
    """What is asked, complete without the turns before it."""

    standalone_query: str
    turn_type: TurnType = "question"
    language: Language = "en"
    profile: str = ""
    entities: list[str] = []
    mentions: list[Mention] = []
    unknown: list[str] = []  # names that the library lacks
    added: str = ""  # of several names, the one that is asked about with each of the others
    candidates: list[str] = []  # entities that the asker may have meant
    facets: list[str] = []
    hinted: bool = False  # the facets are a guess
    topics: list[str] = []  # the question's other words that matter
    carried: list[str] = []  # words of earlier turns, which only order the evidence
    wanted: list[Wanted] = []
    event: Incident = ""
    required: list[str] = []  # the topics without which a passage is no answer
    population: list[str] = []
    route: list[str] = []
    form: list[str] = []
    age: float | None = None  # years
    weight: float | None = None  # kilograms
    indication: str | None = None
    section_overview: bool = False
    exhaustive: bool = False  # the whole section is wanted, however long
    seeks_entities: bool = False  # "what treats X?"
    depends_on_previous_turn: bool = False
    brief: bool = False  # only the answer and its limits are wanted
    circumstances: list[str] = []  # the turns that make up this question, without the subject's name
    background: list[str] = []  # those of earlier questions, which may describe the same person
    questions: list[str] = []  # the first and the latest, as they were typed
    earlier: list[Mention] = []  # the conversation's subjects, in the order of their first mention
    listed: list[str] = []  # the entities of the last list, which "the second one" counts in
    previous: Mention | None = None  # the subject before this one
    options: list[str] = []  # the replies that were offered
    chosen: str = ""  # the one that this turn picks
    clarifications: int = 0  # how often this question has been met with a question


class Citation(BaseModel):
    entity: str
    section: str
    quote: str
    source: str
    page: int | None
    printed_page: str | None
    document: str  # with `passage`, what `Engine.evidence` takes
    passage: int


class Claim(BaseModel):
    text: str
    context: list[str]
    citations: list[Citation]
    kind: Literal["verbatim", "written", "inferred"] = "verbatim"


class Group(BaseModel):
    """Claims that are shown together, with one link to their evidence."""

    title: str
    context: list[str] = []  # shown under the title; for a table, the last holds its column headings
    layout: Literal["prose", "list", "table"] = "prose"  # a table's cells are parted by " | "
    warning: bool = False
    role: Role = "answer"
    claims: list[int]  # indexes into the answer's claims


class RegimenRow(BaseModel):
    scope: str
    claim: int
    reply: str  # sent as the next question when the row is chosen


class Regimens(BaseModel):
    """Shown in place of the groups that hold its claims."""

    columns: list[str]
    rows: list[RegimenRow]


class Plan(BaseModel):
    """The layout, in the asker's language: lead, warnings, groups, limitation, quick replies."""

    language: Language
    mode: Literal["direct", "synthesis", "inference"] = "direct"
    lead: str = ""
    warnings: list[str] = []
    groups: list[Group] = []
    regimens: Regimens | None = None  # when several may apply
    more_label: str = ""  # what unfolds the rest
    entities: list[str] = []  # the first of the library's, when they are asked for
    limitation: str = ""
    quick_replies: list[str] = []  # each can be sent as the next question
    see: list[Citation] = []  # the tables and pages that could not be read; their quotes are empty
    evidence_label: str = ""


class Answer(BaseModel):
    decision: Decision
    conversation: str = ""
    reason: Reason | None = None
    frame: Frame
    claims: list[Claim] = []
    plan: Plan
    trace: str = ""  # the trace's id


class Choice(BaseModel):
    """Why a passage was taken or left."""

    document: str
    passage: int
    entity: str
    section: str
    score: float
    taken: bool
    why: str


class Verdict(BaseModel):
    claim: str
    check: str
    outcome: Literal["passed", "failed", "undecided"]
    reason: str = ""


class ModelCall(BaseModel):
    purpose: Literal["frame", "write", "judge", "repair"]
    outcome: str  # "answered", or the kind of failure
    seconds: float
    detail: str = ""


class Trace(BaseModel):
    """For operators. It holds the question's words, in the frame."""

    id: str
    created: float  # seconds since the epoch
    conversation: str = ""
    revision: int = 0
    frame: Frame | None = None
    route: str = ""
    evidence: Literal["supported", "partial", "conflicting", "insufficient"] = "insufficient"
    passages: list[Choice] = []
    verdicts: list[Verdict] = []
    seconds: dict[str, float] = {}  # by stage: understand, retrieve, fit, rank, compose, verify, store
    model_calls: list[ModelCall] = []
    decision: Decision | None = None
    reason: Reason | None = None


class Turn(BaseModel):
    number: int  # from 1
    created: float
    question: str
    answer: Answer


class Evidence(BaseModel):
    """A cited passage where it stands."""

    entity: str
    product: str
    section: str
    context: list[str]
    before: str
    text: str
    after: str
    source: str
    source_id: str  # what `Store.file` takes
    page: int | None  # from 1; set only for a PDF
    printed_page: str | None


@dataclass(frozen=True)
class Framed:
    conversation: str
    frame: Frame


@dataclass(frozen=True)
class Claimed:
    """A claim that has passed its checks, and is in the answer at this index."""

    index: int
    claim: Claim


@dataclass(frozen=True)
class Answered:
    answer: Answer
    trace: Trace


Event = Framed | Claimed | Answered
