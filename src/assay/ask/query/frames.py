"""The frame of a question, by rules: what it says, completed from the turn before."""

from dataclasses import replace
from itertools import pairwise

from rapidfuzz.distance import Levenshtein

from assay.ask.answers import Frame, Mention
from assay.ask.language import grammar
from assay.ask.language.words import plain
from assay.ask.profile import Profile, padded
from assay.ask.query.events import event_in
from assay.ask.query.follow_ups import FollowUp, ask_about_pairs, remember
from assay.ask.query.names import Found
from assay.ask.query.parse import Reading, Topic
from assay.ask.query.snapshot import Book, Snapshot
from assay.ask.query.subjects import (
    is_added_to,
    is_spoken_of,
    is_taken_with,
    other_subjects,
    stands_as_a_name,
)

MAX_SUBJECTS = 4
MAX_FACETS = 6
MAX_TOPICS = 30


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


class Framer:
    def __init__(self, reading: Reading, previous: Frame | None, snapshot: Snapshot) -> None:
        self._reading, self._previous, self._snapshot = reading, previous, snapshot
        self._profile = reading.profile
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
            wanted=reading.wanted,
            event=event_in(reading),
            brief=reading.has(grammar.SHORTER),
            exhaustive=reading.has(grammar.EXHAUSTIVE) and "ALL" not in reading.text.words,
        )
        self._follow = FollowUp(self._frame, reading, previous) if previous else None

    def frame(self, *, unclear: bool) -> Frame:
        reading, frame, previous = self._reading, self._frame, self._previous
        if frame.event:
            self._ask_about_the_event()
        offered = previous.candidates if previous else []
        if self._follow and len(offered) == 1 and reading.has(grammar.AGREEING) and not reading.found:
            frame.mentions, frame.topics = [Mention(said=offered[0], entities=offered)], []
            self._follow.inherit_question()
        elif reading.found:
            self._with_names()
        elif previous and (unclear or self._may_be_of_either(previous)):
            self._ask_which(previous)
        else:
            self._without_names()
        if self._asks_for_a_gap():
            ask_about_pairs(frame, self._profile)
        if self._implies_permission():
            frame.wanted = [*frame.wanted, "permission"]
        if self._implies_an_amount():
            frame.facets, frame.hinted = [self._profile.amounts], True
        # "Is it for X?" may be answered by what forbids it in X.
        asks_use = (
            frame.facets == [self._profile.sought_by] and "whether" in frame.wanted and bool(frame.topics)
        )
        frame.hinted |= asks_use and not frame.seeks_entities
        frame = finish(frame, self._profile)
        remember(
            frame, self._without_subject(), previous, continues=bool(self._follow and self._follow.continues)
        )
        return frame

    def _ask_about_the_event(self) -> None:
        """It never asks for an amount. A poisoning keeps a facet of its own: "I chewed it by mistake"."""
        frame, profile = self._frame, self._profile
        if frame.event == "self_harm":
            frame.facets, frame.hinted, frame.topics, frame.wanted = [], True, [profile.self_harm], []
            return
        frame.facets = [
            name
            for name in frame.facets
            if not (frame.hinted or profile.facet(name).measured) or profile.facet(name).felt
        ]
        if frame.event == "poisoning" and self._asks_for_a_remedy():
            frame.wanted = [*frame.wanted, "figure"]
        if frame.event == "poisoning" and (frame.hinted or not frame.facets):
            frame.facets, frame.hinted = [profile.poisoning], False
            said = self._reading.places(
                grammar.MISTAKENLY, grammar.BY_MISTAKE, grammar.AMISS, profile.asked, profile.forms
            )
            told = (t for t in self._reading.topics if not t.ordinary or t.listed)
            frame.topics = [t.said for t in told if t.start not in said and t.said.lower() not in grammar.ATE]
            frame.carried = [word for word in self._reading.text.words if word.lower() in grammar.ATE]

    def _asks_for_a_remedy(self) -> bool:
        """ "Poisoned with A, dose of B?" asks for the amount of something else."""
        reading = self._reading
        ends = [cue.places[-1] for cue in reading.cues if cue.sure and cue.facet == self._profile.amounts]
        things = [topic.start for topic in reading.topics if not topic.ordinary]
        is_next = any(0 < abs(start - end) <= 2 for start in things for end in ends)
        return is_next and grammar.TOOK.isdisjoint(map(str.lower, reading.text.words))

    def _may_be_of_either(self, previous: Frame) -> bool:
        """After "can I take B?", "how much?" may ask for B's amount, though A was the subject."""
        reading = self._reading
        is_unnamed = not any(map(reading.is_name, reading.topics))
        return bool(previous.added) and is_unnamed and self._profile.measures(reading.facets)

    def _ask_which(self, previous: Frame) -> None:
        frame, subjects = self._frame, previous.mentions if previous.added else previous.earlier
        frame.candidates = [mention.entities[0] for mention in subjects]
        frame.topics = [topic.said for topic in self._reading.topics if not topic.ordinary]
        if not frame.facets and self._follow and not frame.topics:
            self._follow.inherit_question()

    def _implies_an_amount(self) -> bool:
        """ "A for a child of 20 kg" and "are 3 A too many?" ask for one."""
        reading, frame = self._reading, self._frame
        is_counted = any(reading.text.words[each.start - 1].isdigit() for each in reading.found if each.start)
        is_open = bool(frame.mentions and self._profile.amounts) and not (frame.facets or frame.event)
        return is_open and (reading.sized or (is_counted and "permission" in frame.wanted))

    def _asks_for_a_gap(self) -> bool:
        """ "How many hours between it and an antacid?" asks for no dose."""
        reading = self._reading
        has_a_partner = (
            any(reading.is_a_kind(t) or reading.is_name(t) for t in reading.topics) or reading.found[1:]
        )
        return (
            bool(has_a_partner and self._profile.pairs)
            and "time" in reading.wanted
            and reading.has(grammar.GAP)
        )

    def _implies_permission(self) -> bool:
        """ "A with B?", "she has asthma" and "BP 85/50, do I give it?" ask whether it may be used."""
        reading, frame = self._reading, self._frame
        is_paired = self._asks_about_pairs() and bool(frame.mentions[1:] or frame.unknown or frame.required)
        has_content = reading.sized or any(not topic.incidental for topic in reading.topics)
        has_a_figure = any(map(str.isdigit, reading.text.words))
        is_in_a_case = any(reading.follows(grammar.CASE, topic.start) for topic in reading.topics)
        asks_of_use = "whether" in frame.wanted and reading.has(grammar.USING)
        describes = reading.tells or has_a_figure or is_in_a_case or asks_of_use
        asks_nothing_else = not frame.facets and set(frame.wanted) <= {"whether"}
        return "permission" not in frame.wanted and (
            is_paired or (has_content and describes and asks_nothing_else)
        )

    def _without_subject(self) -> str:
        said, frame = self._reading.text.text, self._frame
        # One who asks for an amount is read from the whole phrase, as "trying for a baby".
        for word in self._reading.nobodies if self._profile.amounts not in frame.facets else ():
            said = said.replace(word, " ")
        names = [mention.said for mention in frame.mentions] or frame.unknown
        for name in names if len(frame.mentions) < 2 else ():
            said = said.replace(name, " ")
        return " ".join(said.split())

    def _follow_new_name(self) -> None:
        if self._follow:
            self._follow.follow_new_name()

    def _said(self, found: Found) -> str:
        return self._reading.text.said(found.start, found.end)

    def _with_names(self) -> None:
        reading, frame = self._reading, self._frame
        found = [each for each in reading.found if not reading.in_brackets(each.start)] or reading.found
        found = list({each.entities: each for each in reversed(found)}.values())[::-1]
        found = list(map(self._with_its_tail, found))
        sure = [each for each in found if each.sure]
        if not sure:
            frame.unknown, frame.candidates = [self._said(found[0])], list(found[0].entities)
            self._follow_new_name()
            return
        frame.mentions = [Mention(said=self._said(f), entities=list(f.entities), how=f.how) for f in sure]
        spans = [(each.start, each.end) for each in sure]
        strangers = [
            t for t in reading.topics if not reading.in_brackets(t.start) and self._is_stranger(t, spans)
        ]
        # "Cataflam (diclofenac)" names one thing.
        glosses = [t.said for t in reading.topics if reading.in_brackets(t.start) and reading.is_name(t)]
        frame.topics = [topic for topic in frame.topics if topic not in glosses]
        frame.topics += [self._said(each) for each in found if not each.sure]
        if len(sure) + len(strangers) > 1:
            self._with_several(sure, strangers)
        elif self._follow and self._previous and self._joins(self._previous, sure[0]):
            self._join(self._previous, self._follow)
        else:
            self._follow_new_name()

    def _with_its_tail(self, found: Found) -> Found:
        """In "alfazine betalate dose", a word that nothing explains may be part of another name."""
        reading = self._reading
        tail = next((topic for topic in reading.topics if topic.start == found.end), None)
        if not tail or not reading.sure or self._asks_about_pairs() or self._profile.naming.common:
            return found
        is_attached = not reading.text.before(tail.start).strip(" -/")
        books = self._snapshot.books(self._profile.name, found.entities)
        is_cut_short = len(tail.said) > 3 and any(book.has(f" {plain(tail.said)}") for book in books)
        is_unexplained = reading.may_be_a_name(tail) and not (
            is_cut_short or is_spoken_of(reading, tail, books, None)
        )
        # "Is alfazine betalate?" names two.
        is_a_second_name = reading.is_name(tail) and "whether" not in reading.wanted
        if is_attached and (is_unexplained or is_a_second_name) and self._is_alone(tail, books):
            self._frame.topics.remove(tail.said)
            return replace(found, end=tail.end, sure=False)
        return found

    def _is_alone(self, tail: Topic, books: list[Book]) -> bool:
        """Not an ingredient of the product, nor its maker, nor a slip for the rest of its name."""
        own = (
            word
            for book in books
            for word in plain(" ".join([book.entry.entity, *book.entry.aliases])).split()
        )
        facets = [*self._profile.overview, *self._profile.identifying]
        is_its_own = any(Levenshtein.distance(plain(tail.said), word) < 2 for word in own)
        return not is_its_own and not is_spoken_of(self._reading, tail, books, facets)

    def _joins(self, previous: Frame, found: Found) -> bool:
        """Whether the one name goes beside the last subject: "does it interact with B?", "he is on B"."""
        reading = self._reading
        if not previous.mentions or previous.mentions[0].entities == list(found.entities):
            return False
        if (reading.refers_back and reading.has(grammar.COMPARING)) or (
            self._profile.pairs and is_added_to(reading, found.start)
        ):
            return True
        # "What does B interact with?" and "he is on B, how is it stored?" are about B.
        asks_of_its_own = reading.sure and not self._asks_about_pairs()
        is_beside = is_taken_with(reading, found.start) and not (
            asks_of_its_own and not self._points_back_first(found)
        )
        names_its_partner = reading.follows(grammar.WITH, found.start) and any(
            t.start < found.start and not t.incidental and t.start - 1 not in reading.places(grammar.ASKER)
            for t in reading.topics
        )
        return is_beside and (reading.refers_back or not names_its_partner)

    def _points_back_first(self, found: Found) -> bool:
        return any(place < found.start for place in self._reading.places(grammar.PRONOUNS))

    def _join(self, previous: Frame, follow: FollowUp) -> None:
        reading, frame, last = self._reading, self._frame, previous.mentions[0]
        if self._profile.amounts in (frame.facets or (previous.facets if reading.tells else [])):
            # While an amount is being settled, it is one more fact about the person.
            frame.topics += [mention.said for mention in frame.mentions]
            follow.follow_subject([last], self._books([last]))
            return
        frame.added = frame.mentions[0].said if is_added_to(reading, reading.found[0].start) else ""
        frame.mentions = [last, *frame.mentions]
        frame.turn_type, frame.depends_on_previous_turn = "follow_up", True
        frame.standalone_query = follow.with_subject(last.said)
        if not reading.has(grammar.COMPARING) and self._profile.pairs:
            ask_about_pairs(frame, self._profile)

    def _asks_about_pairs(self) -> bool:
        return self._profile.is_about_pairs(self._frame.facets)

    def _with_several(self, sure: list[Found], strangers: list[Topic]) -> None:
        """They are asked about side by side, or as a pair, or one of them is the subject."""
        reading, frame, profile = self._reading, self._frame, self._profile
        spans = [(each.start, each.end) for each in sure] + [(each.start, each.end) for each in strangers]
        listed = reading.joined(spans) and reading.sure and not self._asks_about_pairs()
        side_by_side = listed or reading.has(grammar.COMPARING) or not profile.pairs
        if not side_by_side and self._has_one_subject():
            self._choose_subject(sure, strangers)
            return
        frame.unknown = [topic.said for topic in strangers]
        frame.topics = [topic for topic in frame.topics if topic not in frame.unknown]
        if side_by_side:
            self._follow_new_name()
        else:
            ask_about_pairs(frame, self._profile)

    def _has_one_subject(self) -> bool:
        reading, frame, profile = self._reading, self._frame, self._profile
        if profile.amounts in frame.facets or (reading.sized and not frame.facets):
            return reading.sure or not self._asks_about_pairs()
        if self._asks_about_pairs() or "permission" in frame.wanted:
            return False
        # With no section on pairs to search, the other names may be the first one's ingredients or uses.
        has_pairs = any(not book.facets.isdisjoint(profile.pairs) for book in self._books(frame.mentions))
        says_more = frame.facets or not all(map(reading.is_name, reading.topics))
        return reading.sure or (bool(says_more) and not has_pairs and frame.language == "vi")

    def _choose_subject(self, sure: list[Found], strangers: list[Topic]) -> None:
        """In "the dose of A while taking B", B's dose is no answer."""
        reading, frame = self._reading, self._frame
        pairs = zip(frame.mentions, sure, strict=True)
        subjects = [mention for mention, found in pairs if not reading.follows(grammar.COMPANY, found.start)]
        alone = [topic for topic in strangers if not reading.follows(grammar.COMPANY, topic.start)]
        is_measured = self._profile.measures(frame.facets)
        if alone and (not subjects or (is_measured and alone[0].start < sure[0].start)):
            # The subject is one that the library lacks, so all that can be said is how the two go together.
            frame.unknown, frame.topics = [topic.said for topic in strangers], []
            ask_about_pairs(frame, self._profile)
            return
        subject = (subjects or frame.mentions)[0]
        frame.topics += [mention.said for mention in frame.mentions if mention != subject]
        frame.mentions = [subject]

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

    def _last_subject(self) -> list[Mention]:
        """Of a pair, the first. It may have left the library since."""
        previous = self._previous
        if previous is None or (self._reading.has(grammar.ANOTHER_SUBJECT) and not self._asks_about_pairs()):
            return []
        if not previous.mentions and len(previous.listed) == 1:
            return [Mention(said=previous.listed[0], entities=previous.listed)]
        of_a_pair = self._profile.is_about_pairs(previous.facets)
        mentions = previous.mentions[:1] if of_a_pair else previous.mentions
        return [m for m in mentions if all(self._snapshot.has(previous.profile, each) for each in m.entities)]

    def _without_names(self) -> None:
        reading, frame, previous, subject = self._reading, self._frame, self._previous, self._last_subject()
        if self._seeks(bool(subject)):
            used = reading.places(self._profile.seeking_words)
            frame.seeks_entities = True
            frame.topics = [topic.said for topic in reading.topics if topic.start not in used]
            facets = [facet for facet in frame.facets if not self._profile.facet(facet).measured]
            frame.facets = facets[:1] or [self._profile.sought_by]
        elif others := other_subjects(reading, self._books(subject), previous):
            self._with_unknown(others, subject)
        elif self._follow and previous and (subject or previous.unknown) and self._goes_on(subject):
            self._follow.follow_subject(subject, self._books(subject))
        elif self._follow and previous and previous.clarifications:
            frame.clarifications = previous.clarifications
            if not frame.facets:
                self._follow.inherit_question()

    def _with_unknown(self, others: list[Topic], subject: list[Mention]) -> None:
        reading, frame = self._reading, self._frame
        frame.unknown = _run_together(others)[:MAX_SUBJECTS]
        frame.candidates = self._snapshot.names[frame.profile].similar(frame.unknown[0])
        if subject and not frame.candidates and not any(stands_as_a_name(reading, each) for each in others):
            # It may be no name at all, so the last subject is offered, and not assumed.
            frame.candidates = subject[0].entities[:1]
        else:
            frame.topics = [topic.said for topic in reading.topics if topic not in others]
        self._follow_new_name()

    def _seeks(self, has_subject: bool) -> bool:
        """ "What treats gout?" But "what drugs must I avoid?" is about the subject, if there is one."""
        reading, frame = self._reading, self._frame
        goes_on = reading.refers_back or (
            has_subject and (self._asks_about_pairs() or reading.elliptical or reading.sure)
        )
        asks = reading.has(self._profile.seeking_words) and bool(frame.topics)
        return asks and not goes_on and not any(map(reading.is_name, reading.topics))

    def _goes_on(self, subject: list[Mention]) -> bool:
        reading = self._reading
        if not self._profile.naming.common or reading.refers_back or reading.elliptical:
            return True
        # Where a question need name nothing, one that the last subject has little on is a new search.
        books, topics = self._books(subject), [topic for topic in reading.topics if not topic.incidental]
        found = [t for t in topics if t.said[0] == "-" or any(book.has(padded(t.said)) for book in books)]
        is_understood = all(topic.ordinary or topic.listed or topic in found for topic in topics)
        return len(topics) < 2 or (2 * len(found) >= len(topics) and is_understood)

    def _books(self, mentions: list[Mention]) -> list[Book]:
        return self._snapshot.books(self._profile.name, [name for each in mentions for name in each.entities])
