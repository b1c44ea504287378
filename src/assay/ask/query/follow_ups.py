"""What a question takes over from the turn before it."""

from assay.ask.answers import Frame, Mention
from assay.ask.language import grammar
from assay.ask.language.words import Text
from assay.ask.query.parse import Reading

MAX_QUERY = 400
MAX_REMEMBERED = 8  # turns, and subjects


def _described(frame: Frame) -> list[str]:
    """A frame that an earlier version stored has a patient, and not the words that described them."""
    figures = [
        f"{value:g} {unit}" for value, unit in ((frame.age, "years old"), (frame.weight, "kg")) if value
    ]
    return frame.circumstances or [", ".join([*figures, *frame.population, *frame.route])]


def remember(frame: Frame, said: str, previous: Frame | None, *, continues: bool) -> None:
    """Adds this turn to what the conversation has said."""
    frame.circumstances = [said]
    subjects = {
        tuple(each.entities): each
        for each in (*(previous.earlier or previous.mentions if previous else ()), *frame.mentions)
    }
    frame.earlier = list(subjects.values())[-MAX_REMEMBERED:]
    if previous is None:
        return
    changed = (
        previous.mentions
        and previous.mentions[0].entities != frame.entities[: len(previous.mentions[0].entities)]
    )
    frame.previous = previous.mentions[0] if changed else previous.previous
    if continues:
        turns = [*_described(previous), said]
        frame.circumstances = list(reversed(dict.fromkeys(reversed(turns))))
        frame.background = previous.background
    else:
        frame.background = [*previous.background, *_described(previous)]
    # The oldest turn is the likeliest to say who the patient is.
    for turns in (frame.circumstances, frame.background):
        del turns[MAX_REMEMBERED:-MAX_REMEMBERED]


class FollowUp:
    """Each method completes the frame in place."""

    def __init__(self, frame: Frame, reading: Reading, previous: Frame | None) -> None:
        self._frame, self._reading, self._previous = frame, reading, previous
        self._profile = reading.profile
        self.continues = False  # it is the last question again, with something added or changed
        self._pairs = [name for name, facet in self._profile.facets.items() if facet.pairs]

    def follow_new_name(self) -> None:
        """ "And warfarin?" asks the last question again."""
        reading, frame, previous = self._reading, self._frame, self._previous
        if previous is None:
            return
        elliptical = reading.elliptical
        bare = len(reading.text.words) <= sum(len(said.split()) for said in self._subjects()) + 2
        pending = previous.clarifications > 0
        # "What about carvedilol for heart failure?" asks for a dose again, but not for the last side effect.
        dosed = self._profile.amounts in previous.facets
        if not frame.facets and (
            (elliptical and (dosed or bare or reading.qualifiers))
            or (not frame.topics and (elliptical or bare or pending))
        ):
            self.inherit_question(previous)
        elif elliptical or pending:
            self.continues = frame.facets == previous.facets and not frame.topics
            self._inherit_patient(previous)

    def _subjects(self) -> list[str]:
        return [mention.said for mention in self._frame.mentions] + self._frame.unknown

    def inherit_question(self, previous: Frame) -> None:
        frame = self._frame
        frame.facets, frame.hinted, frame.exhaustive = (
            list(previous.facets),
            previous.hinted,
            previous.exhaustive,
        )
        if not frame.topics:
            frame.topics, frame.required = list(previous.topics), list(previous.required)
        self._inherit_patient(previous)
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

    def _inherit_patient(self, previous: Frame) -> None:
        frame = self._frame
        frame.turn_type, frame.depends_on_previous_turn = "follow_up", True

        def by_age(names: list[str]) -> set[str]:
            terms = {name: self._profile.term(f"population:{name}") for name in names}
            return {name for name, term in terms.items() if term.ages or term.default}

        if not frame.population:
            # "Is it safe in pregnancy?" says nothing of who the next question is for.
            dosed = any(self._profile.facet(facet).measured for facet in previous.facets)
            again = not frame.facets or frame.facets == previous.facets
            frame.population = [
                p for p in previous.population if dosed or again or p in by_age(previous.population)
            ]

    def _spelled_out(self, subject: str) -> str:
        frame = self._frame
        facets = [self._profile.label(facet, frame.language) for facet in frame.facets]
        return f"{subject}: {', '.join([*facets, *frame.topics])}"[:MAX_QUERY].rstrip(": ")

    def with_subject(self, subject: str) -> str:
        text = self._reading.text
        for match in grammar.PRONOUNS.find(text):
            start, end = text.spans[match.places[0]][0], text.spans[match.places[-1]][1]
            return (
                text.text[:start] + subject + "'s" * (text.text[start:end].lower() == "its") + text.text[end:]
            )
        return f"{subject}: {text.text}"

    def _asks_the_same(self, previous: Frame) -> bool:
        """ "And in children?" and "his CrCl is 22" do. "Can it be given IV?" is a question of its own."""
        reading = self._reading
        if reading.elliptical or reading.sized:
            return True
        own_question = reading.refers_back and reading.has(grammar.ASKS_WHETHER) and not previous.options
        return not own_question and (
            not self._frame.topics
            or len(reading.text.words) < 5
            or bool(reading.qualifiers or previous.options)
        )

    def follow_subject(self, previous: Frame, subject: list[Mention]) -> None:
        reading, frame = self._reading, self._frame
        frame.mentions = subject
        if not subject:
            frame.unknown, frame.candidates, frame.clarifications = (
                previous.unknown,
                previous.candidates,
                previous.clarifications,
            )
        self._inherit_patient(previous)
        frame.route, frame.form = frame.route or previous.route, frame.form or previous.form
        name = ", ".join(self._subjects())
        frame.standalone_query = self.with_subject(name)
        beside = [
            t
            for t in reading.topics
            if t.start
            and reading.text.stems[t.start - 1] in ("with", "voi")
            and not self._profile.asked.values(Text(t.said, frame.language))
        ]
        if (
            beside
            and self._pairs
            and (not frame.facets or any(map(reading.is_name, beside)))
            and (reading.elliptical or any(map(reading.is_name, beside)))
        ):
            frame.facets, frame.hinted = self._pairs, False
        elif not frame.facets and self._asks_the_same(previous):
            frame.facets, frame.hinted = list(previous.facets), previous.hinted
            if not frame.topics and not frame.exhaustive:
                frame.topics = [
                    t
                    for t in previous.topics
                    if not (reading.qualifiers and self._profile.asked.values(Text(t, frame.language)))
                ]
            frame.standalone_query = self._spelled_out(name)
        measured = all(self._profile.facet(facet).measured for facet in (*frame.facets, *previous.facets))
        self.continues = frame.facets == previous.facets or measured
        if not reading.refers_back:
            # If one of them is a name after all, only text that mentions it can be an answer.
            people = reading.places(self._profile.asked)
            bare = [
                t
                for t in reading.topics
                if not reading.facets and t.start not in people and not t.said.isdigit()
            ]
            frame.required = [
                topic.said
                for topic in reading.topics
                if not topic.listed and (not topic.familiar or topic in bare)
            ]
