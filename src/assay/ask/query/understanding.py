"""From a turn to its frames: its language, its profile, and whether it asks the library anything."""

from assay.ask.answers import Frame, Language
from assay.ask.language import grammar
from assay.ask.language.words import ENGLISH, is_syllable, language_of, words_of
from assay.ask.query.follow_ups import MAX_QUERY, MAX_REMEMBERED
from assay.ask.query.frames import Framer
from assay.ask.query.parse import Reading
from assay.ask.query.snapshot import Snapshot
from assay.ask.query.turns import Move, move_of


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


def _about_the_chat(move: Move, reading: Reading, previous: Frame | None) -> Frame:
    """The last question stands, so that the next turn can go on from it."""
    frame = _blank(reading) if move.forgets or not previous else previous.model_copy(deep=True)
    frame.turn_type, frame.questions = move.kind, previous.questions if previous else []
    frame.depends_on_previous_turn |= move.kind in ("clarification", "chat", "source", "language")
    if move.kind == "clarification":
        frame.chosen = move.text
    else:
        frame.language = (
            "vi" if (move.text if move.kind == "language" else reading.text.language) == "vi" else "en"
        )
    if move.kind == "chat" and reading.has(grammar.SHORTER):
        frame.brief, frame.exhaustive = True, False
    elif move.kind == "chat" and reading.has(grammar.LONGER):
        frame.brief, frame.exhaustive = False, not frame.brief
    return frame


def _blank(reading: Reading) -> Frame:
    return Frame(
        standalone_query=reading.text.text, language=reading.text.language, profile=reading.profile.name
    )


def _language(question: str, previous: Frame | None) -> Language:
    """Short words look like either language, so a chat keeps its own while all but the names fit it."""
    if previous is None:
        return language_of(question)
    words = [word for word in words_of(question) if is_syllable(word) or grammar.is_ordinary(word, "en")]
    if previous.language == "vi":
        fits = all(map(is_syllable, words)) and not ENGLISH.issuperset(map(str.lower, words))
    else:
        fits = all(grammar.is_ordinary(word, "en") for word in words)
    return previous.language if fits else language_of(question, previous.language)


def _next_step(reading: Reading, previous: Frame | None) -> Move | None:
    """After a first dose, "and then?" asks for the next, and not for more words."""
    if previous is None or not reading.has(grammar.NEXT):
        return None
    last = previous.standalone_query.lower()
    steps = reading.profile.afterwards.items()
    return next((Move("question", to) for key, to in steps if any(p in last for p in key.split(", "))), None)


def understand(question: str, previous: Frame | None, snapshot: Snapshot) -> list[Frame]:
    """The likeliest frame. If the question names nothing, those of the profiles that can search follow it."""
    language = _language(question, previous)
    if previous and previous.profile not in snapshot.profiles:
        previous = None
    if not snapshot.profiles:
        return [Frame(standalone_query=question, language=language)]
    best, *others = _readings(question, language, previous, snapshot)
    move = _next_step(best, previous) or move_of(best, previous)
    if move.kind not in ("question", "correction"):
        return [_about_the_chat(move, best, previous)]
    if move.text != best.text.text:
        best, *others = _readings(
            move.text, language, previous, snapshot, corrects=move.kind == "correction" or move.forgets
        )
    questions = [*(previous.questions if previous else []), question[:MAX_QUERY]]
    del questions[1 : 1 - MAX_REMEMBERED]
    if previous and move.forgets:
        previous = previous.model_copy(update={"circumstances": [""], "background": [], "population": []})

    def framed(reading: Reading) -> Frame:
        before = previous if previous and previous.profile == reading.profile.name else None
        frame = Framer(reading, before, snapshot).frame(unclear=move.unclear)
        frame.questions = questions
        return frame.model_copy(update={"turn_type": "correction"}) if move.kind == "correction" else frame

    settled = best.found or best.refers_back or best.elliptical or len(best.topics) < 2
    return [framed(best), *(framed(other) for other in others if other.profile.naming.common and not settled)]
