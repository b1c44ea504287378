"""What a question takes over from the turn before it."""

from assay.ask.answers import Frame, Mention
from assay.ask.language import grammar
from assay.ask.language.words import Text
from assay.ask.profile import Profile
from assay.ask.query.parse import Reading, Topic
from assay.ask.query.snapshot import Book
from assay.ask.query.subjects import is_added_to, is_in, is_spoken_of

MAX_QUERY = 400
MAX_REMEMBERED = 8  # subjects, and questions
MAX_CARRIED = 4
MAX_TURNS = 16  # the first and the last so many turns describe the person


def _described(frame: Frame) -> list[str]:
    """A frame that an earlier version stored has a patient, and not the words that described them."""
    figures = [
        f"{value:g} {unit}" for value, unit in ((frame.age, "years old"), (frame.weight, "kg")) if value
    ]
    return frame.circumstances or [", ".join([*figures, *frame.population, *frame.route])]


def remember(frame: Frame, said: str, previous: Frame | None, *, continues: bool) -> None:
    """Adds this turn to what the conversation has said."""
    frame.circumstances = [said]
    known = (previous.earlier or previous.mentions) if previous else []
    frame.earlier = list({tuple(each.entities): each for each in (*known, *frame.mentions)}.values())[
        -MAX_REMEMBERED:
    ]
    if previous is None:
        return
    frame.listed = previous.listed if set(frame.entities) <= set(previous.listed) else []
    left = [each for each in previous.mentions if set(frame.entities).isdisjoint(each.entities)]
    frame.previous = left[0] if left else previous.previous
    if continues:
        turns = [*_described(previous), said]
        frame.circumstances = list(reversed(dict.fromkeys(reversed(turns))))
        frame.background = previous.background
    else:
        frame.background = [*previous.background, *_described(previous)]
    for turns in (frame.circumstances, frame.background):
        del turns[MAX_TURNS:-MAX_TURNS]


def ask_about_pairs(frame: Frame, profile: Profile) -> None:
    frame.facets = [name for name in frame.facets if profile.facet(name).pairs][:1] or profile.pairs
    frame.hinted = False


class FollowUp:
    """Each method completes the frame in place."""

    def __init__(self, frame: Frame, reading: Reading, previous: Frame) -> None:
        self._frame, self._reading, self._previous = frame, reading, previous
        self._profile = reading.profile
        self.continues = False  # it is the last question again, with something added or changed

    @property
    def _content(self) -> list[Topic]:
        """Its topics, without slight words and without the name of its subject."""
        return [t for t in self._reading.topics if t.said in self._frame.topics and not t.incidental]

    def _subjects(self) -> list[str]:
        return [mention.said for mention in self._frame.mentions] + self._frame.unknown

    def _is_a_qualifier(self, topic: str) -> bool:
        return bool(self._profile.asked.values(Text(topic, self._frame.language)))

    def _asks_again_of_another(self) -> bool:
        """ "What about B for gout?" asks for an amount again, but not for the last side effect."""
        reading, previous = self._reading, self._previous
        is_bare = len(reading.text.words) <= sum(len(said.split()) for said in self._subjects()) + 2
        if not self._content:
            return reading.elliptical or is_bare or previous.clarifications > 0
        is_for_someone = bool(self._frame.population) or (bool(reading.qualifiers) and not reading.wanted)
        return reading.elliptical and (self._profile.amounts in previous.facets or is_for_someone)

    def follow_new_name(self) -> None:
        """ "And warfarin?" asks the last question again."""
        reading, frame, previous = self._reading, self._frame, self._previous
        if self._names_a_partner():
            self._add_to_the_pair()
        elif not frame.facets and self._asks_again_of_another():
            self.inherit_question()
        elif reading.elliptical or previous.clarifications:
            self.continues = frame.facets == previous.facets and not frame.topics
            self._inherit_person()
        if "permission" in frame.wanted and not reading.sure:
            # Whoever asked about the last subject may be taking it.
            names = (each.entities[0].split()[0] for each in previous.mentions if each not in frame.mentions)
            frame.carried = [*names, *previous.carried][:MAX_CARRIED]

    def _names_a_partner(self) -> bool:
        """After a pair, "and C?" does. After all of A's interactions, only a bare "C" does."""
        reading, previous = self._reading, self._previous
        if (
            not (self._profile.is_about_pairs(previous.facets) and previous.mentions)
            or reading.sure
            or reading.corrects
        ):
            return False
        if previous.mentions[1:] or previous.unknown or previous.required:
            return reading.elliptical or (len(reading.text.words) < 3 and not reading.facets)
        is_new = previous.mentions[0] not in self._frame.mentions
        if is_new and not reading.facets and self._is_in_the_list():
            return True
        is_new &= not self._frame.candidates
        return (
            is_new
            and not (reading.elliptical or reading.facets or self._content)
            and len(reading.text.words) < 4
        )

    def _is_in_the_list(self) -> bool:
        """The last answer was a section that names it, or its class."""
        previous, profile = self._previous, self._profile
        books = self._reading.snapshot.books(previous.profile, previous.entities)
        names = self._subjects()[:1]
        classes = [label for name in names for label in profile.classes_of(name)]
        names += [*classes, *(each for label in classes for each in profile.synonyms_for(label))]
        return any(is_in(books, name, previous.facets) for name in names)

    def _add_to_the_pair(self) -> None:
        """After "A with B?", "what about C?" may put C in the place of either, so it is tried with both."""
        frame, previous = self._frame, self._previous
        frame.added = self._subjects()[0]
        frame.mentions = [
            *(each for each in previous.mentions[:2] if each not in frame.mentions),
            *frame.mentions,
        ]
        frame.facets, frame.hinted, frame.wanted = previous.facets, False, previous.wanted
        frame.topics, frame.candidates = [], []
        frame.standalone_query = self._spelled_out(", ".join(self._subjects()))
        self._inherit_person()

    def inherit_question(self) -> None:
        frame, previous = self._frame, self._previous
        frame.facets, frame.hinted, frame.exhaustive = (
            list(previous.facets),
            previous.hinted,
            previous.exhaustive,
        )
        frame.wanted = previous.wanted
        if not self._content:
            frame.topics, frame.required = list(previous.topics), list(previous.required)
        self._inherit_person()
        self.continues = True
        if previous.clarifications:
            frame.turn_type, frame.clarifications = "clarification", previous.clarifications
            frame.route, frame.form = frame.route or previous.route, frame.form or previous.form
        subject = ", ".join(self._subjects())
        old = [*(mention.said for mention in previous.mentions), *previous.unknown]
        if len(old) == 1 and old[0] in previous.standalone_query:
            frame.standalone_query = previous.standalone_query.replace(old[0], subject)
        else:
            frame.standalone_query = self._spelled_out(subject)

    def _inherit_person(self) -> None:
        frame, previous, profile = self._frame, self._previous, self._profile
        frame.turn_type, frame.depends_on_previous_turn = "follow_up", True
        # "Is it safe in pregnancy?" says nothing of who the next question is for. An age does.
        goes_on = frame.facets in ([], previous.facets) or profile.measures(previous.facets)
        terms = {name: profile.term(f"population:{name}") for name in previous.population}
        frame.population = frame.population or [
            name for name, term in terms.items() if goes_on or term.ages or term.default
        ]

    def _spelled_out(self, subject: str) -> str:
        frame = self._frame
        facets = [self._profile.label(facet, frame.language) for facet in frame.facets]
        return f"{subject}: {', '.join([*facets, *frame.topics])}"[:MAX_QUERY].rstrip(": ")

    def with_subject(self, subject: str) -> str:
        text = self._reading.text
        for match in grammar.PRONOUNS.find(self._reading.talk):
            start, end = text.spans[match.places[0]][0], text.spans[match.places[-1]][1]
            owns = text.text[start:end].lower() in grammar.POSSESSIVES
            return text.text[:start] + subject + "'s" * owns + text.text[end:]
        return f"{subject}: {text.text}"

    def _asks_about_company(self) -> bool:
        """ "And with grapefruit?", "he is also on B". Where an amount is asked for, B is one more fact."""
        reading, frame, previous = self._reading, self._frame, self._previous
        settles_an_amount = self._profile.amounts in (frame.facets or previous.facets) and (
            reading.tells or reading.sure
        )
        names = any(reading.is_name(t) or (reading.is_a_kind(t) and not reading.sure) for t in self._content)
        # "An adult with gout" has it, and does not take it.
        people = reading.places(self._profile.asked, grammar.THIRD_PERSON, grammar.ANYONE)
        beside = any(
            reading.follows(grammar.WITH, t.start) and reading.word_before(t.start) - 1 not in people
            for t in self._content
            if not self._is_a_qualifier(t.said)
        )
        return (
            bool(self._profile.pairs) and not settles_an_amount and (names or (beside and not frame.facets))
        )

    def _is_a_new_case(self) -> bool:
        """A new fact about the person asks whether they may use it. The last answer would read as a yes.

        An amount is held to the person anyway, and a facet such as overdose is about their case already.
        """
        reading, facets, profile = self._reading, self._previous.facets, self._profile
        if self._frame.event and not self._previous.event:
            return True
        if "permission" in reading.wanted and not set(facets).isdisjoint(profile.overview):
            return True
        allows_for_it = profile.amounts in facets or any(profile.facet(name).whole for name in facets)
        return (reading.sized or reading.tells) and not allows_for_it

    def _asks_the_same(self, books: list[Book]) -> bool:
        """ "And in children?" and "his CrCl is 22" do. "Can it be given IV?" is a question of its own."""
        reading, previous, profile = self._reading, self._previous, self._profile
        is_of_an_amount = profile.amounts in previous.facets
        if self._is_a_new_case():
            return False
        has_a_figure = any(topic.said.isdigit() for topic in reading.topics)
        if reading.sized or (is_of_an_amount and (reading.tells or has_a_figure)):
            return True
        content = [topic for topic in self._content if not self._is_a_qualifier(topic.said)]
        if not content:
            return reading.elliptical or not (reading.qualifiers and "whether" in reading.wanted)
        if "whether" in reading.wanted and not reading.elliptical:
            return False
        if previous.hinted or previous.options:
            return reading.elliptical or len(reading.text.words) < 5
        # "And for gout?" does, if that is something that the last facet speaks of.
        facets = [*previous.facets, *(profile.overview if is_of_an_amount else ())]
        is_a_use = is_of_an_amount and any(reading.follows(grammar.PURPOSE, topic.start) for topic in content)
        return is_a_use or all(is_spoken_of(reading, topic, books, facets) for topic in content)

    def _ask_the_same(self, name: str) -> None:
        reading, frame, previous = self._reading, self._frame, self._previous
        frame.facets, frame.hinted = list(previous.facets), previous.hinted
        frame.wanted, frame.event = frame.wanted or previous.wanted, frame.event or previous.event
        if not self._content and not frame.exhaustive:
            kept = [t for t in previous.topics if not (reading.qualifiers and self._is_a_qualifier(t))]
            frame.topics = [*kept, *frame.topics]
        frame.standalone_query = self._spelled_out(name)

    def _asks_for_the_interval(self) -> bool:
        """After a dose, a bare "how far apart?" has no second entity."""
        is_bare = self._reading.has(grammar.GAP) and not self._content
        return is_bare and self._profile.amounts in self._previous.facets

    def _remedies(self) -> list[str]:
        """After an overdose, "what do we do?" asks how it is treated."""
        profile, facets = self._profile, self._previous.facets
        if "action" not in self._frame.wanted or facets != [profile.poisoning] or self._content:
            return []
        return [name for name, facet in profile.facets.items() if facet.home == facets]

    def _narrowed(self) -> list[str]:
        """After storage, "and once diluted?" does not ask how to dilute it.

        After pregnancy, "how long after stopping?" asks what the two would ask together.
        """
        reading, new, last = self._reading, set(self._frame.facets), self._previous.facets
        if not new or not last or new == set(last):
            return []
        is_a_state = reading.elliptical and reading.has(grammar.ONCE) and not reading.wanted
        outranked = {each for name in last for each in self._profile.facet(name).outranks}
        if new <= outranked and (is_a_state or (reading.has(grammar.ASKING) and len(reading.text.words) < 3)):
            return list(last)
        both = new | set(last)
        facets = self._profile.facets.items()
        return [
            name
            for name, facet in facets
            if facet.circumstance and "time" in reading.wanted and both <= set(facet.outranks)
        ]

    def _points_back(self) -> bool:
        """ "Should I stop it?" and "how often is that checked?" are about what was just said."""
        reading, wanted = self._reading, self._frame.wanted
        return "action" in wanted or "time" in wanted or reading.has(grammar.DEMONSTRATIVES)

    def _brought_up(self, books: list[Book]) -> str:
        """The B of "what about B?", which a later "it" may stand for. One of the subject's uses is none."""
        reading = self._reading
        things = (
            t
            for t in self._content
            if reading.follows(grammar.ELLIPSIS, t.start) and reading.may_be_a_name(t)
        )
        return next(
            (t.said for t in things if not is_spoken_of(reading, t, books, self._profile.overview)), ""
        )

    def _carry_topics(self) -> None:
        """ "When can she restart after?" needs the last topics. Otherwise they only order the evidence."""
        reading, frame, previous = self._reading, self._frame, self._previous
        if reading.has(grammar.DANGLING) and not reading.sure:
            frame.topics += previous.topics
        elif not reading.sure or (not self._content and self._points_back()):
            cases = (name for name in previous.facets if self._profile.facet(name).whole)
            labels = [self._profile.label(name, frame.language) for name in cases if "time" in frame.wanted]
            earlier = [*previous.topics, *labels, *previous.carried]
            frame.carried = [topic for topic in earlier if topic not in frame.topics][:MAX_CARRIED]

    def follow_subject(self, subject: list[Mention], books: list[Book]) -> None:
        reading, frame, previous = self._reading, self._frame, self._previous
        frame.mentions = subject
        if not subject:
            frame.unknown, frame.candidates = previous.unknown, previous.candidates
            frame.clarifications = previous.clarifications
        self._inherit_person()
        frame.route, frame.form = frame.route or previous.route, frame.form or previous.form
        name = ", ".join(self._subjects())
        frame.standalone_query = self.with_subject(name)
        if self._asks_for_the_interval():
            frame.facets, frame.hinted = list(previous.facets), previous.hinted
        elif self._asks_about_company():
            ask_about_pairs(frame, self._profile)
            frame.added = next((t.said for t in self._content if is_added_to(reading, t.start)), "")
        elif (remedies := self._remedies()) and not reading.sure:
            frame.facets, frame.hinted, frame.event = remedies, False, previous.event
        elif narrowed := self._narrowed():
            frame.topics += [reading.text.said(cue.places[0], cue.places[-1] + 1) for cue in reading.cues]
            frame.facets, frame.hinted = narrowed, False
            frame.standalone_query = self._spelled_out(name)
        elif not frame.facets and self._asks_the_same(books):
            self._ask_the_same(name)
        self._carry_topics()
        frame.added = frame.added or self._brought_up(books)
        measured = all(self._profile.facet(facet).measured for facet in (*frame.facets, *previous.facets))
        self.continues = frame.facets == previous.facets or (measured and bool(frame.facets))
        # If one of them is a name after all, only text that mentions it can be an answer.
        doubtful = (
            t
            for t in self._content
            if reading.is_name(t)
            or reading.is_unseen(t)
            or not (t.listed or t.ordinary or reading.refers_back)
        )
        frame.required = [topic.said for topic in doubtful]
