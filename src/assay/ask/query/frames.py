"""The frame of a question, by rules: what it says, completed from the turn before."""

from itertools import pairwise

from assay.ask.answers import Frame, Language, Mention
from assay.ask.language import grammar
from assay.ask.language.words import language_of
from assay.ask.profile import Profile, padded
from assay.ask.query.follow_ups import FollowUp, remember
from assay.ask.query.parse import Reading, Topic
from assay.ask.query.snapshot import Book, Snapshot
from assay.ask.query.subjects import other_subjects, stands_as_a_name
from assay.ask.query.turns import Move, move_of

MAX_SUBJECTS = 4
MAX_FACETS = 6
MAX_TOPICS = 30


def _likeness(reading: Reading, previous: Frame | None) -> tuple[bool, bool, int, bool, bool]:
    common = reading.profile.naming.common
    named = sum(found.end - found.start for found in reading.found)
    before = previous is not None and previous.profile == reading.profile.name
    foreign = not common and any(map(reading.is_name, reading.topics))
    return (
        (bool(named) and not common) or (foreign and reading.sure),
        bool(named),
        named,
        before,
        reading.sure or common,
    )


def _readings(
    question: str, language: Language, previous: Frame | None, snapshot: Snapshot, *, corrects: bool = False
) -> list[Reading]:
    """One for each of the library's profiles, the likeliest first."""
    readings = [
        Reading(question, language, profile, snapshot, corrects=corrects)
        for profile in snapshot.profiles.values()
    ]
    return sorted(readings, key=lambda reading: _likeness(reading, previous), reverse=True)


def _about_the_chat(move: Move, blank: Frame, previous: Frame | None) -> Frame:
    """The last question stands, so that the next turn can go on from it."""
    kept = previous.model_copy(deep=True) if previous and not move.forgets else blank
    if move.kind in ("catalogue", "history", "greeting"):
        return kept.model_copy(update={"turn_type": move.kind, "language": blank.language})
    update: dict[str, object] = {"turn_type": "chat", "depends_on_previous_turn": True}
    if move.kind == "choice":
        return kept.model_copy(update=update | {"turn_type": "clarification", "chosen": move.text})
    lengths = {
        "shorter": {"brief": True, "exhaustive": False},
        "longer": {"brief": False, "exhaustive": not kept.brief},
    }
    return kept.model_copy(update=update | {"language": blank.language} | lengths.get(move.kind, {}))


def understand(question: str, previous: Frame | None, snapshot: Snapshot) -> list[Frame]:
    """The likeliest frame. If the question names nothing, those of the profiles that can search follow it."""
    language = language_of(question, previous.language if previous else "en")
    if previous and previous.profile not in snapshot.profiles:
        previous = None
    if not snapshot.profiles:
        return [Frame(standalone_query=question, language=language)]
    best, *others = _readings(question, language, previous, snapshot)
    move = move_of(best, previous)
    names_a_subject = move.kind == "choice" and previous is not None and move.text in previous.candidates
    if move.kind not in ("question", "correction") and not names_a_subject:
        blank = Frame(standalone_query=question, language=language, profile=best.profile.name)
        return [_about_the_chat(move, blank, previous)]
    if move.text != best.text.text:
        best, *others = _readings(move.text, language, previous, snapshot, corrects=move.kind == "correction")
    if previous and move.forgets:
        previous = previous.model_copy(update={"circumstances": [""], "background": [], "population": []})

    def framed(reading: Reading) -> Frame:
        before = previous if previous and previous.profile == reading.profile.name else None
        frame = _Framer(reading, before, snapshot).frame()
        return frame.model_copy(update={"turn_type": "correction"}) if move.kind == "correction" else frame

    settled = best.found or best.refers_back or best.elliptical or len(best.topics) < 2
    return [framed(best), *(framed(other) for other in others if other.profile.naming.common and not settled)]


def finish(frame: Frame, profile: Profile) -> Frame:
    """Fills in what follows from the rest."""
    frame.mentions, frame.facets = frame.mentions[:MAX_SUBJECTS], frame.facets[:MAX_FACETS]
    frame.topics = list(dict.fromkeys(frame.topics))[:MAX_TOPICS]
    frame.entities = list(dict.fromkeys(entity for mention in frame.mentions for entity in mention.entities))
    frame.section_overview = bool(frame.facets) and not frame.topics
    frame.standalone_query = frame.standalone_query[-2000:]
    if frame.seeks_entities and frame.facets == [profile.sought_by]:
        frame.indication = " ".join(frame.topics) or None
    return frame


def _run_together(topics: list[Topic]) -> list[str]:
    """ "Fish oil" is one name."""
    names = [topics[0].said]
    for last, topic in pairwise(topics):
        if topic.start == last.start + 1:
            names[-1] += f" {topic.said}"
        else:
            names.append(topic.said)
    return names


class _Framer:
    def __init__(self, reading: Reading, previous: Frame | None, snapshot: Snapshot) -> None:
        self._reading, self._previous, self._snapshot = reading, previous, snapshot
        self._profile = reading.profile
        self._pairs = [name for name, facet in self._profile.facets.items() if facet.pairs]
        kinds = {
            kind: [name.partition(":")[2] for name in reading.qualifiers if name.startswith(kind)]
            for kind in ("population", "route", "form")
        }
        self._frame = Frame(
            standalone_query=reading.text.text,
            language=reading.text.language,
            profile=self._profile.name,
            facets=reading.facets,
            hinted=not reading.sure,
            topics=[topic.said for topic in reading.topics],
            population=kinds["population"],
            route=kinds["route"],
            form=kinds["form"],
            brief=reading.has(grammar.SHORTER),
            exhaustive=reading.has(grammar.EXHAUSTIVE) and "ALL" not in reading.text.words,
        )
        self._follow = FollowUp(self._frame, reading, previous)

    def frame(self) -> Frame:
        reading, frame, previous = self._reading, self._frame, self._previous
        if previous and len(previous.candidates) == 1 and reading.has(grammar.AGREEING) and not reading.found:
            frame.mentions = [Mention(said=previous.candidates[0], entities=previous.candidates)]
            frame.topics = []
            self._follow.inherit_question(previous)
        elif reading.found:
            self._with_names()
        else:
            self._without_names()
        if not frame.facets and reading.sized and frame.mentions and self._profile.amounts:
            frame.facets, frame.hinted = [self._profile.amounts], True
        frame = finish(frame, self._profile)
        remember(frame, self._without_subject(), previous, continues=self._follow.continues)
        return frame

    def _without_subject(self) -> str:
        said, frame = self._reading.text.text, self._frame
        names = (
            [mention.said for mention in frame.mentions]
            if len(frame.mentions) == 1
            else []
            if frame.mentions
            else frame.unknown
        )
        for name in names:
            said = said.replace(name, " ")
        return " ".join(said.split())

    def _with_names(self) -> None:
        reading, frame, previous = self._reading, self._frame, self._previous
        found = [f for f in reading.found if not reading.in_brackets(f.start)] or reading.found
        found = list({f.entities: f for f in reversed(found)}.values())[::-1]
        sure = [f for f in found if f.sure]
        if not sure:
            frame.unknown, frame.candidates = (
                [reading.text.said(found[0].start, found[0].end)],
                list(found[0].entities),
            )
            self._follow.follow_new_name()
            return
        mentions = [
            Mention(said=reading.text.said(f.start, f.end), entities=list(f.entities), how=f.how)
            for f in sure
        ]
        spans = [(f.start, f.end) for f in sure]
        strangers = [
            t for t in reading.topics if not reading.in_brackets(t.start) and self._is_stranger(t, spans)
        ]
        frame.topics += [reading.text.said(f.start, f.end) for f in found if not f.sure]
        # "Cataflam (diclofenac)" names one thing.
        glosses = [t.said for t in reading.topics if reading.in_brackets(t.start) and reading.is_name(t)]
        frame.mentions, frame.topics = mentions, [topic for topic in frame.topics if topic not in glosses]
        comparing = reading.has(grammar.COMPARING)
        accompanied = [reading.follows(grammar.COMPANY, f.start) for f in sure]
        about_pairs = any(facet in self._pairs for facet in frame.facets)
        if (
            previous
            and previous.mentions
            and len(sure) == 1
            and not strangers
            and previous.mentions[0].entities != mentions[0].entities
        ):
            # "Does it interact with warfarin?", "And with warfarin?"
            bare = (
                reading.follows(grammar.COMPANY, sure[0].start)
                and not reading.topics
                and reading.text.stems[sure[0].start - 1] in ("with", "voi")
            )
            asks_pair = (
                about_pairs
                and frame.facets
                and not frame.hinted
                and not reading.has(self._profile.seeking_words)
            )
            if (reading.refers_back and (accompanied[0] or comparing)) or (
                bare and (reading.elliptical or (asks_pair and frame.language == "vi" and sure[0].start < 4))
            ):
                frame.mentions = [previous.mentions[0], *mentions]
                frame.turn_type, frame.depends_on_previous_turn = "follow_up", True
                frame.standalone_query = self._follow.with_subject(previous.mentions[0].said)
                frame.facets = frame.facets if comparing else self._pairs
                return
        if len(sure) + len(strangers) == 1:
            self._follow.follow_new_name()
            return
        spans += [(topic.start, topic.start + 1) for topic in strangers]
        names = [topic.said for topic in strangers]
        if comparing or (reading.joined(spans) and reading.sure and not about_pairs) or not self._pairs:
            frame.unknown, frame.topics = names, [topic for topic in frame.topics if topic not in names]
            self._follow.follow_new_name()
        elif about_pairs or (not reading.sure and not self._describes(mentions, strangers)):
            frame.facets, frame.hinted, frame.unknown = self._pairs, False, names
            frame.topics = [topic for topic in frame.topics if topic not in names]
        else:
            self._choose_subject(accompanied, strangers, sure[0].start)

    def _describes(self, mentions: list[Mention], strangers: list[Topic]) -> bool:
        """Whether the other names are the first one's ingredients or uses, and not things taken with it."""
        if not self._reading.facets and not self._reading.topics[len(strangers) :]:
            return False
        books = self._snapshot.books(
            self._profile.name, [entity for mention in mentions for entity in mention.entities]
        )
        return (
            not any(facet in book.facets for book in books for facet in self._pairs)
            and self._frame.language == "vi"
        )

    def _choose_subject(self, accompanied: list[bool], strangers: list[Topic], first: int) -> None:
        """In "the dose of A while taking B", B's dose is no answer."""
        reading, frame = self._reading, self._frame
        subjects = [m for m, beside in zip(frame.mentions, accompanied, strict=True) if not beside]
        measured = any(self._profile.facet(facet).measured for facet in frame.facets)
        leading = [
            t
            for t in strangers
            if not reading.follows(grammar.COMPANY, t.start) and (t.start < first or not subjects or measured)
        ]
        if leading and (not subjects or measured):
            frame.unknown, frame.facets = [topic.said for topic in strangers], self._pairs
            frame.topics = []
            return
        subjects = (subjects or frame.mentions)[:1]
        others = [mention for mention in frame.mentions if mention not in subjects]
        frame.topics += [mention.said for mention in others]
        frame.mentions = subjects

    def _is_stranger(self, topic: Topic, spans: list[tuple[int, int]]) -> bool:
        reading = self._reading
        if self._profile.naming.common:
            return False
        if any(start == topic.start + 1 and reading.in_brackets(start) for start, _ in spans):
            return False  # "moxifloxacin (Avelox)"
        beside = any(reading.joined([span, (topic.start, topic.start + 1)]) for span in spans)
        return reading.is_name(topic) or (
            beside and reading.is_unseen(topic) and reading.is_capitalised(topic)
        )

    def _without_names(self) -> None:
        reading, frame, previous = self._reading, self._frame, self._previous
        subject = previous.mentions if previous else []
        if previous and any(facet in self._pairs for facet in previous.facets):
            subject = subject[:1]
        subject = [
            m for m in subject if all(self._snapshot.has(frame.profile, entity) for entity in m.entities)
        ]
        if self._seeks(bool(subject)):
            used = reading.places(self._profile.seeking_words)
            frame.seeks_entities = True
            frame.topics = [topic.said for topic in reading.topics if topic.start not in used]
            facets = [facet for facet in frame.facets if not self._profile.facet(facet).measured]
            frame.facets = facets[:1] or [self._profile.sought_by]
        elif others := other_subjects(reading, self._books(subject), previous):
            frame.unknown = _run_together(others)[:MAX_SUBJECTS]
            frame.topics = [topic.said for topic in reading.topics if topic not in others]
            frame.candidates = self._snapshot.names[frame.profile].similar(frame.unknown[0])
            if (
                subject
                and not frame.candidates
                and not any(stands_as_a_name(reading, topic) for topic in others)
            ):
                # It may be no name at all, so the last subject is offered, and not assumed.
                frame.candidates, frame.topics = (
                    subject[0].entities[:1],
                    [topic.said for topic in reading.topics],
                )
            self._follow.follow_new_name()
        elif previous and (subject or previous.unknown) and self._goes_on(subject):
            self._follow.follow_subject(previous, subject)
        elif previous and previous.clarifications:
            frame.clarifications = previous.clarifications
            if not frame.facets:
                self._follow.inherit_question(previous)

    def _seeks(self, has_subject: bool) -> bool:
        """ "What treats gout?" But "what drugs must I avoid?" is about the subject, if there is one."""
        reading, frame = self._reading, self._frame
        paired = any(facet in self._pairs for facet in frame.facets)
        goes_on = reading.refers_back or (has_subject and (paired or reading.elliptical))
        asks = reading.has(self._profile.seeking_words) and bool(frame.topics)
        return asks and not goes_on and not any(map(reading.is_name, reading.topics))

    def _goes_on(self, subject: list[Mention]) -> bool:
        reading = self._reading
        if not self._profile.naming.common or reading.refers_back or reading.elliptical:
            return True
        books = self._books(subject)
        return any(
            all(t.said[0] == "-" or padded(t.said) in book.text for t in reading.topics) for book in books
        )

    def _books(self, mentions: list[Mention]) -> list[Book]:
        return self._snapshot.books(self._profile.name, [name for each in mentions for name in each.entities])
