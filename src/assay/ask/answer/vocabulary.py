"""The lists of claim-words.toml, as phrases to look for."""

import tomllib
from pathlib import Path

from assay.ask.language.words import Phrases, listed

_LISTS = tomllib.loads(Path(__file__).with_name("claim-words.toml").read_text("utf-8"))
_LIGHT = ("giving", "happening", "light_verbs")


def _phrases(*names: str) -> Phrases[bool]:
    return Phrases((phrase, True) for name in names for phrase in listed(_LISTS[name]))


def _by_kind(name: str) -> Phrases[str]:
    return Phrases((phrase, kind) for kind, phrases in _LISTS[name].items() for phrase in listed(phrases))


DETERMINERS = _phrases("determiners")
COPULAS = _phrases("copulas")
GIVING = _phrases("giving")
HAPPENING = _phrases("happening")
SUFFERING = _phrases("happening", "suffering")
LIGHT_VERBS = _phrases(*_LIGHT)
VERBS = _phrases("auxiliaries", "copulas", *_LIGHT)
FREE = _phrases("determiners", "auxiliaries", "copulas", *_LIGHT, "itself", "modals", "fillers")
ITSELF = _phrases("itself")
MODALS = _phrases("modals")
MEASURING = _phrases("measuring")
PEOPLE = _phrases("people")
LIST_VERBS = _phrases("list_verbs")
FOCUSING = _phrases("focusing")
OBLIGING = _phrases("obliging")
PREDICTING = _phrases("predicting")
HAVING = _phrases("having")
ALTERNATIVES = _phrases("alternatives")
CONJUNCTIONS = _phrases("conjunctions")
NOT_NEGATIONS = _phrases("not_negations")
STRICT_BANS = _phrases("strict_bans")
LENIENT_BANS = _phrases("lenient_bans")
TOGETHER = _phrases("together")
PERMITTING = _phrases("permitting")
DRINKING = _phrases("drinking")
LOOSE_OPPOSITES = frozenset(listed(_LISTS["loose_opposites"]))
REWORDINGS = Phrases((word, n) for n, words in enumerate(_LISTS["rewordings"]) for word in listed(words))
PREPOSITIONS = _by_kind("prepositions")
BEFORE_AMOUNTS = _by_kind("before_amounts")
CLAUSES = _by_kind("clauses")
MODALITIES = _by_kind("modalities")
