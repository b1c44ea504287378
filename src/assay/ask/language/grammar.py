"""The small words of English and Vietnamese that show how a question is built."""

import re
import tomllib
from pathlib import Path

from assay.ask.answers import Language, Wanted
from assay.ask.language.words import LISTS, Phrases, listed, plain, stem, stems


def _phrases(name: str) -> Phrases[bool]:
    return Phrases((phrase, True) for phrase in listed(LISTS[name]))


FUNCTION_WORDS = _phrases("function_words")
PRONOUNS = _phrases("pronouns")
EMPTY_PRONOUNS = _phrases("empty_pronouns")
ELLIPSIS = _phrases("ellipsis")
COMPANY = _phrases("company")
CIRCUMSTANCE = _phrases("circumstance")
ALONGSIDE = _phrases("alongside")
JOINING = _phrases("joining")
COMPARING = _phrases("comparing")
EXHAUSTIVE = _phrases("exhaustive")
INTRODUCING = _phrases("introducing")
WITH = _phrases("with")
USING = _phrases("using")
OWNING = _phrases("owning")
PURPOSE = _phrases("purpose")
DETERMINERS = _phrases("determiners")
DEMONSTRATIVES = _phrases("demonstratives")
THIRD_PERSON = _phrases("third_person")
TELLING = _phrases("telling")
BEFORE_A_NAME = _phrases("before_a_name")
THANKING = _phrases("thanking")
FILLERS = _phrases("fillers")
CHAT_WORDS = _phrases("chat_words")
SOURCE = _phrases("source")
GREETING = _phrases("greeting")
AGREEING = _phrases("agreeing")
NEGATIONS = _phrases("negations")
COMMON_WORDS = _phrases("common_words")
CORRECTING = _phrases("correcting")
REJECTING = _phrases("rejecting")
ANOTHER_SUBJECT = _phrases("another_subject")
OWNERS = _phrases("owners")
WITH_IT = _phrases("with_it")
DUE = _phrases("due")
MISTAKENLY = _phrases("mistakenly")
AMISS = _phrases("amiss")
ALREADY = _phrases("already")
ASKER = _phrases("asker")
SOMEONES = _phrases("someones")
FOUND_WITH = _phrases("found_with")
APART = _phrases("apart")
SEVERAL = _phrases("several")
COUNTED = _phrases("counted")
NOT_COUNTED = _phrases("not_counted")
ASKING = _phrases("asking")
PLEADING = _phrases("pleading")
RELIEF = _phrases("relief")
ONCE = _phrases("once")
GAP = _phrases("gap")
WORRYING = _phrases("worrying")
BY_MISTAKE = _phrases("by_mistake")
SELF_HARM = _phrases("self_harm")
TOGETHER = _phrases("together")
SINCE = _phrases("since")
WHILE = _phrases("while")
ONSET = _phrases("onset")
ON = _phrases("on")
DANGLING = _phrases("dangling")
ANYONE = _phrases("anyone")
ARTICLES = _phrases("articles")
PLACEHOLDERS = _phrases("placeholders")
AFTER_A_NOUN = _phrases("after_a_noun")
CASE = _phrases("case")
BEGINNING = _phrases("beginning")
HISTORY = _phrases("history")
SHORTER = _phrases("shorter")
LONGER = _phrases("longer")
NEXT = _phrases("next")
AGAIN = _phrases("again")
CATALOGUE = _phrases("catalogue")
HELPING = _phrases("helping")
STARTING_OVER = _phrases("starting_over")
OPTION_WORDS = _phrases("option_words")
TOOK, TAKING, ATE = (frozenset(listed(LISTS[name])) for name in ("took", "taking", "ate"))
POSSESSIVES = frozenset(listed(LISTS["possessives"]))
NOT_BEFORE_NAME = frozenset(listed(LISTS["not_before_name"]))
AFTER_NAME = frozenset(listed(LISTS["after_name"]))
ORDINALS = Phrases(
    (word, int(number)) for number, words in LISTS["ordinals"].items() for word in listed(words)
)
POINTING = Phrases(
    (phrase, which) for which, phrases in LISTS["pointing"].items() for phrase in listed(phrases)
)
WANTED: Phrases[Wanted] = Phrases(
    (phrase, kind) for kind, phrases in LISTS["wanted"].items() for phrase in listed(phrases)
)
LANGUAGES = Phrases((word, name) for name, words in LISTS["languages"].items() for word in listed(words))

ENTRY = "entry"  # stands for any of a profile's nouns in these
WITH_ENTRY = (
    PRONOUNS,
    ANOTHER_SUBJECT,
    PLACEHOLDERS,
    CATALOGUE,
    HISTORY,
    CORRECTING,
    OPTION_WORDS,
    DETERMINERS,
)
NEVER_TOPICS = (COMPARING, EXHAUSTIVE, SHORTER, ELLIPSIS, GREETING, THANKING, FILLERS, PRONOUNS, RELIEF)

_ORDINARY = {
    language: frozenset(words.split())
    for language, words in tomllib.loads(
        Path(__file__).with_name("ordinary-words.toml").read_text("utf-8")
    ).items()
}
_ORDINARY["en"] |= {word for name in ("function_words", "common_words") for word in listed(LISTS[name])}
_UNMARKED = frozenset(map(plain, _ORDINARY["vi"]))
# No name ends so.
_INFLECTED = re.compile(r"[a-z]{3,}(?:ing|ed|ly|tion|ness|ment|ful|less|able|ible|ous|ity|ish)s?")


def is_ordinary(word: str, language: Language) -> bool:
    """Whether it is a word of everyday language, and so no name."""
    word, root = word.lower(), stem(word)
    if language == "vi" and word in (_UNMARKED if word.isascii() else _ORDINARY["vi"]):
        return True
    forms = (word, root, f"{root}e", f"{root[:-1]}y", *map(word.removesuffix, ("s", "er", "y", "est")))
    return word.isascii() and bool(_ORDINARY["en"].intersection(forms) or _INFLECTED.fullmatch(word))


def _as_written(name: str) -> re.Pattern[str]:
    """ "Discontinue" instructs, and "discontinuation" has its stem."""
    phrases = (phrase.replace(" ", "[ -]") for phrase in listed(LISTS[name]))
    return re.compile(rf"\b(?:{'|'.join(phrases)})s?\b")


NARRATES, CONDITIONS = _as_written("narrating"), _as_written("conditions")
HALTS, FORBIDS, CAUTIONS, NO_RULING = map(_as_written, ("halting", "forbidding", "cautioning", "no_ruling"))

# What follows is looked for in a passage's terms.
FUNCTION_STEMS = frozenset(stems(LISTS["function_words"]))
RULINGS, FORBIDDING, DENIALS = (tuple(listed(LISTS[name])) for name in ("rulings", "forbidding", "denials"))
HALTING, REASSURING = (tuple(listed(LISTS[name])) for name in ("halting", "reassuring"))
URGING, SEPARATING = (tuple(listed(LISTS[name])) for name in ("urging", "separating"))
ADJUSTING = tuple(listed(LISTS["adjusting"]))
POINTING_BACK, RELIEVING = (tuple(listed(LISTS[name])) for name in ("pointing_back", "relieving"))
EXCESS = tuple(listed(LISTS["excess"]))
TRANSITIVE = frozenset(listed(LISTS["transitive"]))
BOUNDING = tuple(listed(LISTS["bounding"]))
PERMISSIONS = tuple(listed(LISTS["permissions"]))
_ANAPHORS, _ADVISING = (
    tuple(f" {' '.join(stems(phrase))} " for phrase in listed(LISTS[name]))
    for name in ("anaphors", "advising")
)


def refers_to_last_sentence(terms: str) -> bool:
    return terms.startswith(_ANAPHORS) and not terms.startswith(" it is ")


def advises(terms: str) -> bool:
    return terms.startswith(_ADVISING)
