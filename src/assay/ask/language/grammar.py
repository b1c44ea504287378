"""The small words of English and Vietnamese that show how a question is built."""

from assay.ask.language.words import LISTS, Phrases, listed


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
GREETING = _phrases("greeting")
AGREEING = _phrases("agreeing")
NEGATIONS = _phrases("negations")
NOT_NEGATIONS = _phrases("not_negations")
NEUTRAL_WORDS = _phrases("neutral_words")
COMMON_WORDS = _phrases("common_words")
CORRECTING = _phrases("correcting")
REJECTING = _phrases("rejecting")
EARLIER_SUBJECT = _phrases("earlier_subject")
HISTORY = _phrases("history")
SHORTER = _phrases("shorter")
LONGER = _phrases("longer")
AGAIN = _phrases("again")
CATALOGUE = _phrases("catalogue")
HELPING = _phrases("helping")
STARTING_OVER = _phrases("starting_over")
OPTION_WORDS = _phrases("option_words")
ASKS_TIME = _phrases("asks_time")
ASKS_FIGURE = _phrases("asks_figure")
ASKS_WHETHER = _phrases("asks_whether")
RULINGS = _phrases("rulings")
BOILERPLATE = _phrases("boilerplate")
TOGETHER = _phrases("together")
ALTERNATIVES = _phrases("alternatives")
CONJUNCTIONS = _phrases("conjunctions")
RELATIONS = _phrases("relations")
AGENTS = _phrases("agents")
PREPOSITIONS = _phrases("prepositions")
DRINKING = _phrases("drinking")
LOOSE_OPPOSITES = frozenset(listed(LISTS["loose_opposites"]))
NOT_BEFORE_NAME = frozenset(listed(LISTS["not_before_name"]))
AFTER_NAME = frozenset(listed(LISTS["after_name"]))
ORDINALS = Phrases(
    (word, int(number)) for number, words in LISTS["ordinals"].items() for word in listed(words)
)
# "The second one", "thuốc thứ hai"
NTH_SUBJECT = Phrases(
    (phrase, int(number)) for number, phrases in LISTS["nth_subject"].items() for phrase in listed(phrases)
)
CONDITIONS = Phrases((word, kind) for kind, words in LISTS["conditions"].items() for word in listed(words))
REWORDINGS = Phrases(
    (word, number) for number, words in enumerate(LISTS["rewordings"]) for word in listed(words)
)
