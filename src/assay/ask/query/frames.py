"""The frame of a question, by rules: what it says, completed from the turn before."""

from itertools import pairwise

from assay.ask.answers import Frame, Mention
from assay.ask.language import grammar
from assay.ask.language.words import Phrases, language_of
from assay.ask.profile import Profile, padded
from assay.ask.query.follow_ups import FollowUp
from assay.ask.query.parse import Reading, Topic
from assay.ask.query.snapshot import Snapshot

MAX_SUBJECTS = 4
MAX_FACETS = 6
MAX_TOPICS = 30


def understand(question: str, previous: Frame | None, snapshot: Snapshot) -> list[Frame]:
    """The likeliest frame. If the question names nothing, those of the profiles that can search follow it."""
    language = language_of(question, previous.language if previous else "en")
    readings = [Reading(question, language, profile, snapshot) for profile in snapshot.profiles.values()]
    if not readings:
        return [Frame(standalone_query=question, language=language)]

    def fit(reading: Reading) -> tuple[bool, bool, int, bool, bool]:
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

    def framed(reading: Reading) -> Frame:
        before = previous if previous and previous.profile == reading.profile.name else None
        return finish(_Framer(reading, before, snapshot).frame(), reading.profile)

    best, *others = sorted(readings, key=fit, reverse=True)
    settled = best.found or best.refers_back or best.has(grammar.ELLIPSIS) or len(best.topics) < 2
    return [framed(best), *(framed(other) for other in others if other.profile.naming.common and not settled)]


def finish(frame: Frame, profile: Profile) -> Frame:
    """Fills in what follows from the rest."""
    frame.mentions, frame.facets = frame.mentions[:MAX_SUBJECTS], frame.facets[:MAX_FACETS]
    frame.topics = list(dict.fromkeys(frame.topics))[:MAX_TOPICS]
    frame.entities = list(dict.fromkeys(entity for mention in frame.mentions for entity in mention.entities))
    frame.section_overview = (
        bool(frame.facets) and not frame.topics and frame.weight is None and frame.age is None
    )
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
            age=reading.age,
            younger_than=reading.younger_than,
            weight=reading.weight,
            exhaustive=reading.has(grammar.EXHAUSTIVE),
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
        elif (
            reading.has(grammar.GREETING)
            and not reading.facets
            and not reading.qualifiers
            and self._only(grammar.GREETING)
        ):
            kept = previous.model_copy(deep=True) if previous else frame
            return kept.model_copy(update={"turn_type": "greeting", "language": frame.language})
        else:
            self._without_names()
        if not frame.facets and frame.weight and frame.mentions:
            frame.facets = [name for name, facet in self._profile.facets.items() if facet.measured][:1]
        return frame

    def _only(self, phrases: Phrases[bool]) -> bool:
        return all(topic.start in self._reading.places(phrases) for topic in self._reading.topics)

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
        frame.mentions = mentions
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
                bare
                and (
                    reading.has(grammar.ELLIPSIS)
                    or (asks_pair and frame.language == "vi" and sure[0].start < 4)
                )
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
        elif strangers := self._strangers(subject):
            frame.unknown = _run_together(strangers)[:MAX_SUBJECTS]
            frame.topics = [topic.said for topic in reading.topics if topic not in strangers]
            frame.candidates = self._snapshot.names[frame.profile].similar(frame.unknown[0])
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
        goes_on = reading.refers_back or (has_subject and (paired or reading.has(grammar.ELLIPSIS)))
        asks = reading.has(self._profile.seeking_words) and bool(frame.topics)
        return asks and not goes_on and not any(map(reading.is_name, reading.topics))

    def _goes_on(self, subject: list[Mention]) -> bool:
        reading = self._reading
        if not self._profile.naming.common or reading.refers_back or reading.has(grammar.ELLIPSIS):
            return True
        books = self._snapshot.books(
            self._profile.name, [entity for mention in subject for entity in mention.entities]
        )
        return any(
            all(t.said[0] == "-" or padded(t.said) in book.text for t in reading.topics) for book in books
        )

    def _strangers(self, subject: list[Mention]) -> list[Topic]:
        """Words that may name something else. In doubt they do: the old subject's answer would be wrong."""
        reading = self._reading
        if self._profile.naming.common:
            opens = [
                t
                for t in reading.topics
                if t.start and reading.text.stems[t.start - 1] in ("doe", "about", "is", "of", "in", "with")
            ]
            return [topic for topic in opens if reading.is_unseen(topic) and not reading.refers_back]
        books = self._snapshot.books(
            self._profile.name, [entity for mention in subject for entity in mention.entities]
        )
        asked_about = {match.places[-1] + 1 for match in grammar.ELLIPSIS.every(reading.text)}
        certain, possible = [], []
        for topic in reading.topics:
            beside = reading.follows(grammar.COMPANY, topic.start) or reading.follows(
                grammar.CIRCUMSTANCE, topic.start
            )
            is_name = reading.is_name(topic)
            beside &= not reading.is_subject(topic)
            if (
                subject
                and beside
                and (
                    reading.refers_back
                    or not is_name
                    or reading.text.stems[topic.start - 1] in ("with", "voi")
                )
            ):
                continue
            if (
                is_name
                or reading.is_capitalised(topic)
                or (reading.is_subject(topic) and not reading.refers_back)
            ):
                certain.append(topic)
            elif not topic.familiar and (
                not reading.refers_back or topic.start in asked_about or topic.start == 0
            ):
                form = padded(topic.said)
                uses = [p for book in books for p in book.parents if form in p.text or form in p.head]
                if (
                    all(set(p.facets) & set(self._pairs) for p in uses)
                    if subject
                    else reading.is_unseen(topic)
                ):
                    possible.append(topic)
        return certain or possible
