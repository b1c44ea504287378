"""The word lists of `words.toml`."""

import tomllib
from functools import lru_cache
from importlib.resources import files

from assay.api.plan.roles import ACTING as _PLANNED_ACTING
from assay.api.plan.words import singular, split, vocabulary

_LISTS = tomllib.loads(files(__package__).joinpath("words.toml").read_text(encoding="utf-8"))

ALWAYS_ACTING = vocabulary(_LISTS["always_acting"])
ACTING = ALWAYS_ACTING | vocabulary(_LISTS["often_acting"]) | _PLANNED_ACTING
READING_VERBS = vocabulary(_LISTS["reading_verbs"])
ADDING_VERBS = vocabulary(_LISTS["adding_verbs"])
OTHER_ROWS = vocabulary(_LISTS["other_rows"])
READ_MARKS = vocabulary(_LISTS["read_marks"])
ALLOWANCES = vocabulary(_LISTS["allowances"])
READINGS = vocabulary(_LISTS["readings"])
MINTED = vocabulary(_LISTS["minted"])
PICKING = vocabulary(_LISTS["picking"])
ACTED_ON = vocabulary(_LISTS["acted_on"])
WRECKING = vocabulary(_LISTS["wrecking"])
DISPLACING = vocabulary(_LISTS["displacing"])
HOLDINGS = vocabulary(_LISTS["holdings"])
SPARING = vocabulary(_LISTS["sparing"])
KEEPING = vocabulary(_LISTS["keeping"])
SELECTING_FIELDS = vocabulary(_LISTS["selecting_fields"])
FEEDS = vocabulary(_LISTS["feeds"])
SELECTORS = vocabulary(_LISTS["selectors"])
IRREVERSIBLE = vocabulary(_LISTS["irreversible"])
IRREVERSIBLE_STATES = vocabulary(_LISTS["irreversible_states"])
GOVERNING = vocabulary(_LISTS["governing"])
SWITCHING_ON = vocabulary(_LISTS["switching_on"])
SLOTS = vocabulary(_LISTS["slots"])
ONGOING = vocabulary(_LISTS["ongoing"])
STARTS = vocabulary(_LISTS["starts"])
ENDS = vocabulary(_LISTS["ends"])
TOUCHING = vocabulary(_LISTS["touching"])
SUCCESSORS = vocabulary(_LISTS["successors"])
SHARES = vocabulary(_LISTS["shares"])
RUNNING = vocabulary(_LISTS["running"])
DEFAULTED = vocabulary(_LISTS["defaulted"])
LIMITS = vocabulary(_LISTS["limits"])
READ_STATES = vocabulary(_LISTS["read_states"])
POSITIONS = vocabulary(_LISTS["positions"])
PRIVILEGES = vocabulary(_LISTS["privileges"])
CREDENTIALS = vocabulary(_LISTS["credentials"])
PEOPLE = vocabulary(_LISTS["people"])
LOCAL_VERBS = vocabulary(_LISTS["local_verbs"])
SETTERS = vocabulary(_LISTS["setters"])
PARTS = vocabulary(_LISTS["parts"])
REPLACING = vocabulary(_LISTS["replacing"])
IDENTIFYING = vocabulary(_LISTS["identifying"])
PROJECTIONS = vocabulary(_LISTS["projections"])
HIDING = vocabulary(_LISTS["hiding"])
SELECTING = vocabulary(_LISTS["selecting"])
FOLLOWING = vocabulary(_LISTS["following"])
PAGING = {role: vocabulary(names) for role, names in _LISTS["paging"].items()}


@lru_cache(maxsize=65536)
def words_of(name: str) -> frozenset[str]:
    return frozenset(map(singular, split(name)))
