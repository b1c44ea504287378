"""A profile: all that the engine knows of a field, read from a TOML file."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator
from rapidfuzz import fuzz, process

from assay.ask.answers import Incident, Language
from assay.ask.language.words import LISTS, Phrases, Text, listed, plain, stems, tidy
from assay.errors import ConfigError
from assay.text import read_text

BUILT_IN = ("drugs", "general")
MAX_BYTES = 2**20

_FOLDER = Path(__file__).parent / "domains"
_CLAUSE_START = re.compile(
    r"(?i)(?:^|[,.;?!] ?|\b(?:and|but|so|if|because|when|as|now|that|think|out|since) )$"
)
_ABBREVIATION = re.compile(r"(?<![\w/'-])(?<!\d )[^\W\d_]+(?:/[^\W\d_]?|1/2)?(?![\w/'-])")


Words = Annotated[list[str], BeforeValidator(listed)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Term(_Table):
    """One value of a qualifier, such as the population `child`."""

    label: dict[Language, str] = {}
    words: Words = []  # in a document or a question
    asked: Words = []  # in a question only
    strict: bool = False  # text for others never stands in for it
    default: bool = False  # meant when the question names none
    ages: tuple[float, float] | None = None
    below_weight: float | None = None  # the kilograms under which a patient is of these ages
    ages_of: dict[str, tuple[float, float]] = {}  # the ages that a word such as "adolescent" means
    younger_than: dict[str, float] = {}  # years, by the word that was used
    younger_by_weight: list[tuple[float, float]] = []  # under so many kilograms, so many years

    @model_validator(mode="after")
    def _with_shorthands(self) -> "Term":
        """`younger_than` and `below_weight` are short ways to write the other two keys."""
        for word, years in self.younger_than.items():
            low = self.ages_of.get(word, (0, 0))[0]
            self.ages_of[word] = (low if low < years else 0, years)
        self.asked = [*self.asked, *(w for w in self.younger_than if w not in (*self.words, *self.asked))]
        if self.below_weight and self.ages:
            self.younger_by_weight = [*self.younger_by_weight, (self.below_weight, self.ages[1])]
        return self


class Facet(_Table):
    label: dict[Language, str] = {}
    headings: Words = []
    subheadings: Words = []  # name the facet, but do not end the section that they stand in
    cues: Words = []
    hints: Words = []  # cues that count only when there is no other
    says: Words = []  # text under any heading that has one of these speaks of the facet
    suggests: Words = []  # like `says`, but ranked after it and never enough for a whole answer
    answers: Words = []  # a sentence with one of these is likely to be the answer
    not_about: Words = []  # a sentence with one of these names another entity for another reason
    not_from: Words = []  # facets whose sections are no evidence on it, whatever words they have
    home: Words = []  # facets whose sections usually hold it, where it has none of its own
    outranks: Words = []  # facets whose cues only help to put a question on this one
    includes: Words = []  # facets whose sections are part of it
    borrows: Words = []  # facets whose matching passages may be added
    stands_in: Words = []  # facets to offer, as a partial answer, when nothing speaks of this one
    measured: bool = False  # gives amounts, which must fit the asker and keep their limits
    compared: bool = False  # sources that give different figures disagree
    pairs: bool = False  # is about two entities together
    narrow: bool = False  # a subheading that only mentions it is about it
    unsure: bool = False  # one phrase of `says` makes only a partial answer
    general: bool = False  # gives way to another facet, unless the question joins them with "and"
    warning: bool = False
    whole: bool = False  # one sentence of it can mislead, so the others are not folded
    circumstance: bool = False  # a state of the person, in which any section may forbid the entity
    felt: bool = False  # a report of a symptom may ask for it
    aliases: bool = False  # its text is a list of the entity's other names
    prior: float = 0.0  # added to the score of its passages when it was not asked for
    minor: bool = False  # ranked last unless asked for
    silence: dict[Language, str] = {}  # said when the source does not mention what was asked

    @property
    def is_of_keeping(self) -> bool:
        """Its figures are of the thing, as storage's are, and not of its use."""
        return self.compared and not self.measured


_NO_FACET = Facet()


class Naming(_Table):
    noun: dict[Language, str] = {"en": "subject", "vi": "mục"}
    nouns: Words = []  # what askers call an entity, as in "this drug"
    forms: Words = []  # beside another word, these name a kind of entity: "cough syrup"
    groups: Words = []  # kinds of entity, such as "antibiotic". The labels of `classes` are too
    common: bool = False  # names may be everyday words, and questions need not hold one
    descriptive: bool = False  # an alias is matched by its words, in any order
    labels: Words = []  # lines such as "Generic name: X" that follow an entity's heading
    titles: list[re.Pattern[str]] = []  # with the groups `name` and, optionally, `alias`
    pattern: re.Pattern[str] | None = None  # words that look like a name
    codes: re.Pattern[str] | None = None  # short names, such as "B12"
    not_names: re.Pattern[str] | None = None  # terms of the field that name no entity
    kinds: Words = []  # after the first words of a name, these make it another entity
    suffixes: Words = []  # may be left off a name, as salts are
    same_suffixes: list[Words] = []
    prefixes: Words = []  # before a name, these make it another entity
    variants: Words = []  # after a name, these make it another entity
    not_variants: Words = []  # two words that only begin as a variant does, such as "cold sore"
    noise: Words = []  # never part of a name
    spellings: list[tuple[re.Pattern[str], str]] = []  # rewrites under which spellings are the same
    same: list[Words] = []
    brands: dict[str, Words] = {}
    classes: dict[str, Words] = {}  # "a, b" = members; a member that starts with "-" is an ending
    known: Words = []  # names that are never a slip for another


class Measurement(_Table):
    """What the source calls a value that is out of range."""

    words: Words
    below: tuple[float, str] | None = None
    above: tuple[float, str] | None = None

    def term_for(self, value: float) -> str | None:
        if self.below and value < self.below[0]:
            return self.below[1]
        return self.above[1] if self.above and value > self.above[0] else None


class Numbering(_Table):
    signs: Words = []  # headings that show that a document is numbered this way
    sections: dict[str, str] = {}


class Profile(_Table):
    version: Literal[1] = 1
    name: str
    extends: Words = []
    overview: Words = []  # the facets that say what an entity is
    offered: Words = []  # the facets to offer when nothing is found
    identifying: Words = []  # those that may give more of its name
    routes: str = ""  # the facet that a question asks for by naming only a route
    sought_by: str = ""  # the facet searched by "what treats X?"
    seeking: Words = []
    poisoning: str = ""  # the facet that a report of a dose too many asks for
    self_harm: str = ""  # what the source calls it
    afterwards: dict[str, str] = {}  # what "and then?" asks, after a question with these words
    referral: dict[Incident, dict[Language, str]] = {}  # said to whoever reports one, or a symptom
    everyday: Words = []  # words that neither name an entity nor narrow a question
    shorthand: dict[str, str] = {}  # as it is typed, and in full. One in capitals is matched only in capitals
    limits: Words = []  # words that state a maximum
    synonyms: list[Words] = []  # a word after "~" is found by the others, and does not find them
    related: list[Words] = []  # like `synonyms`, but too loose for anything except searching
    boilerplate: Words = []  # phrases of sentences that every document has, or that only point elsewhere
    reporting: Words = []  # phrases of sentences that report a study, and advise nothing
    same_meaning: list[Words] = []  # synonyms so close that a claim may use one for another
    opposites: list[tuple[Words, Words]] = []
    readings: list[Measurement] = []
    naming: Naming = Naming()
    numbering: Numbering = Numbering()
    facets: dict[str, Facet] = {}
    qualifiers: dict[Literal["population", "route", "form"], dict[str, Term]] = {}
    text: str | None = None  # the file, unless it ships with Assay

    def facet(self, name: str) -> Facet:
        return self.facets.get(name, _NO_FACET)

    def term(self, qualifier: str) -> Term:
        return self.terms.get(qualifier) or Term()

    def label(self, name: str, language: Language) -> str:
        labels = (self.term(name) if ":" in name else self.facet(name)).label
        return labels.get(language) or labels.get("en") or name.rpartition(":")[2].replace("_", " ")

    @cached_property
    def terms(self) -> dict[str, Term]:
        return {f"{kind}:{name}": t for kind, table in self.qualifiers.items() for name, t in table.items()}

    @cached_property
    def amounts(self) -> str:
        """The first facet that gives amounts, or the empty name."""
        return next((name for name, facet in self.facets.items() if facet.measured), "")

    @cached_property
    def barring(self) -> str:
        """The first facet that warns, which lists who must not use an entity."""
        return next((name for name, facet in self.facets.items() if facet.warning), "")

    def referral_for(self, event: Incident, language: Language) -> str:
        return self.referral.get(event, {}).get(language, "")

    @property
    def pairs(self) -> list[str]:
        """The facet that a question on two entities asks for, unless it names another."""
        return [name for name, facet in self.facets.items() if facet.pairs][:1]

    def warns(self, facets: Iterable[str]) -> bool:
        return any(self.facet(name).warning for name in facets)

    def measures(self, facets: Iterable[str]) -> bool:
        return any(self.facet(name).measured for name in facets)

    def is_about_pairs(self, facets: Iterable[str]) -> bool:
        return any(self.facet(name).pairs for name in facets)

    @cached_property
    def nouns(self) -> Phrases[bool]:
        return Phrases((noun, True) for noun in self.naming.nouns)

    @cached_property
    def forms(self) -> Phrases[bool]:
        return Phrases((word, True) for word in (*self.naming.nouns, *self.naming.forms))

    @cached_property
    def groups(self) -> Phrases[bool]:
        labels = (label for labels in self.naming.classes for label in listed(labels))
        return Phrases((word, True) for word in (*self.naming.groups, *labels))

    @cached_property
    def measurements(self) -> Phrases[Measurement]:
        return Phrases((word, reading) for reading in self.readings for word in reading.words)

    @cached_property
    def headings(self) -> Phrases[str]:
        return Phrases((h, name) for name, f in self.facets.items() for h in (*f.headings, *f.subheadings))

    @cached_property
    def cues(self) -> Phrases[tuple[str, bool]]:
        """Each gives a facet, and whether it is sure."""
        return Phrases(
            (phrase, (name, sure))
            for name, facet in self.facets.items()
            for sure, phrases in ((True, facet.cues), (False, facet.hints))
            for phrase in phrases
        )

    @cached_property
    def stated(self) -> Phrases[str]:
        return Phrases((word, name) for name, term in self.terms.items() for word in term.words)

    @cached_property
    def asked(self) -> Phrases[str]:
        return Phrases((word, name) for name, t in self.terms.items() for word in (*t.words, *t.asked))

    @cached_property
    def searched(self) -> list[list[str]]:
        return [*self.synonyms, *self.related]

    @cached_property
    def alike(self) -> Phrases[int]:
        """Each gives the number of a group of `searched`."""
        groups = enumerate(self.searched)
        return Phrases((word, number) for number, words in groups for word in words if word[0] != "~")

    @cached_property
    def equivalents(self) -> Phrases[int]:
        groups = (*self.same_meaning, *self.naming.same)
        return Phrases((word, number) for number, words in enumerate(groups) for word in words)

    @cached_property
    def sides(self) -> Phrases[tuple[int, int]]:
        pairs = enumerate(self.opposites)
        return Phrases(
            (word, (number, side)) for number, pair in pairs for side in (0, 1) for word in pair[side]
        )

    def synonyms_of(self, word: str) -> list[str]:
        return [other for group in self.synonyms if group[0] == word for other in group if other[0] != "~"]

    def synonyms_for(self, said: str) -> list[str]:
        """All that a search for these words also finds."""
        text = Text(said, "vi")
        whole = (m for m in self.alike.find(text) if m.places[-1] - m.places[0] == len(text.words) - 1)
        groups = [self.searched[match.value] for match in whole]
        # A group of `related` goes on from the synonyms that begin with the same word.
        heads = {group[0] for group in groups}
        groups += [group for group in self.searched if group[0] in heads]
        return list(dict.fromkeys(word for group in groups for word in group))

    @cached_property
    def _classes(self) -> dict[str, list[str]]:
        """By member: a whole name, an ending such as "-pril", or a beginning such as "cef-"."""
        classes: dict[str, list[str]] = defaultdict(list)
        for labels, members in self.naming.classes.items():
            for member in (*members, listed(labels)[0]):
                classes[member] += listed(labels)
        return dict(classes)

    def classes_of(self, name: str) -> list[str]:
        word = plain(name).split()[0]
        word = self.generic_of.get(word, word)
        members = (
            member
            for spelling in (word, word + "e")
            for n in range(len(spelling))
            for member in (spelling, f"-{spelling[n:]}", f"{spelling[: n + 1]}-")
        )
        return list(dict.fromkeys(label for member in members for label in self._classes.get(member, ())))

    def other_labels(self, label: str) -> list[str]:
        """The other names of a class."""
        groups = map(listed, self.naming.classes)
        return next((labels for labels in groups if padded(label) in map(padded, labels)), [])

    def spelled_out(self, question: str) -> str:
        def full(match: re.Match[str]) -> str:
            opens_a_clause = bool(_CLAUSE_START.search(question, 0, match.start()))
            keys = [
                match[0],
                match[0].lower(),
                *[f"^{match[0].lower()}"] * (opens_a_clause and not match[0].isupper()),
            ]
            words = next(filter(None, map(self._shorthand.get, keys)), None)
            # A question without diacritics stays so, or its other words would be read as spelled.
            return (plain(words) if question.isascii() else words) if words else match[0]

        return _ABBREVIATION.sub(full, question)

    @cached_property
    def _shorthand(self) -> dict[str, str]:
        return dict(LISTS["shorthand"]) | self.shorthand

    @cached_property
    def limit_words(self) -> Phrases[bool]:
        return Phrases((word, True) for word in self.limits)

    @cached_property
    def everyday_words(self) -> Phrases[bool]:
        return Phrases((word, True) for word in self.everyday)

    @cached_property
    def seeking_words(self) -> Phrases[bool]:
        return Phrases((word, True) for word in self.seeking)

    @cached_property
    def known_names(self) -> frozenset[str]:
        naming = self.naming
        lists = (naming.known, naming.brands, *naming.brands.values(), *naming.same, *naming.classes.values())
        return frozenset(plain(name) for names in lists for name in names if name[0] != "-")

    @cached_property
    def vocabulary(self) -> list[str]:
        """The longer words that questions are understood by."""
        lists = (
            *(f.cues + f.hints for f in self.facets.values()),
            *self.searched,
            self.everyday,
            *(t.words for t in self.terms.values()),
        )
        return sorted(
            {
                word
                for phrases in lists
                for phrase in phrases
                for word in phrase.split()
                if len(word) > 5 and word.isalpha()
            }
        )

    @cached_property
    def generic_of(self) -> dict[str, str]:
        return {plain(brand): name for name, brands in self.naming.brands.items() for brand in brands}

    @cached_property
    def _titles(self) -> dict[str, str]:
        return {plain(heading): name for name, f in self.facets.items() for heading in f.headings}

    def facets_of(self, title: str, language: Language) -> list[str]:
        """The facets that a heading speaks of."""
        exact = self.section_facet(title)
        found = self.headings.values(text := Text(title, language))
        if not found and "?" in title:
            # An article's heading is a question, which is read as an asker's is.
            found = [name for name, sure in self.cues.values(text) if sure and self.facet(name).headings][:1]
        # A misspelt heading may hold a shorter one: "Chống chỉ đinh" is not about indications.
        return found if exact is None or exact in found else [exact]

    def section_facet(self, title: str) -> str | None:
        """The facet of a title that is a known heading and little else, allowing for a slip."""
        bare = (
            re.sub(r"^(?:\d+[.)]?|(?:[ivx]+|[a-z])[.)]) |\(.*?\)|[:.?]", "", plain(title))
            .replace("&", "and")
            .strip()
        )
        if bare in self._titles or not 8 < len(bare) < 90:
            return self._titles.get(bare)
        near = process.extractOne(bare, self._titles.keys(), scorer=fuzz.ratio, score_cutoff=90)
        if not near:
            return None
        # "Đường uống" is a route, and no slip for "Đường dùng".
        own, known = (self.stated.values(Text(text, "vi")) for text in (bare, near[0]))
        return self._titles[near[0]] if set(own) <= set(known) else None


@lru_cache(maxsize=20_000)
def padded(phrase: str) -> str:
    """A phrase as it is looked for in a string of terms."""
    return f" {' '.join(stems(tidy(phrase)))} "


def sought(phrase: str) -> str:
    """The same, where a final hyphen stands for any ending: "hepat-"."""
    return f" {plain(phrase).strip('~-')}" if phrase.endswith("-") else padded(phrase)


def looks_like_name(word: str, profile: Profile) -> bool:
    pattern, bare = profile.naming.pattern, plain(word)
    return bare in profile.known_names or bool(pattern and len(bare) > 5 and pattern.fullmatch(bare))


def load_profile(name_or_file: str | Path) -> Profile:
    if str(name_or_file) in BUILT_IN:
        return _built_in(str(name_or_file))
    path = Path(name_or_file)
    if not path.exists():
        raise ConfigError(f"The profile {name_or_file} is neither drugs, general nor a file.")
    return parse_profile(read_text(path, MAX_BYTES, ConfigError), str(name_or_file))


def parse_profile(text: str, origin: str = "The profile") -> Profile:
    """A profile of one's own, which the library keeps a copy of."""
    try:
        profile = Profile.model_validate(_with_bases(tomllib.loads(text)) | {"text": text})
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{origin} is not TOML: {error}.") from None
    except ValidationError as error:
        first = error.errors()[0]
        raise ConfigError(f"{origin}: `{'.'.join(map(str, first['loc']))}`: {first['msg']}.") from None
    if profile.name in BUILT_IN:
        raise ConfigError(f"{origin}: choose a name other than {profile.name}.")
    if any("name" not in pattern.groupindex for pattern in profile.naming.titles):
        raise ConfigError(f"{origin}: each of `naming.titles` needs a group called `name`.")
    return profile


@cache
def _built_in(name: str) -> Profile:
    return Profile.model_validate(_with_bases({"extends": name}))


def _with_bases(table: dict[str, Any]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    shipped = {path.stem: path for path in _FOLDER.glob("*/*.toml")}
    bases = listed(table.get("extends", []))
    for base in bases if isinstance(bases, list) else [bases]:
        if str(base) not in shipped:
            raise ConfigError(f"A profile can extend drugs or general, not {base}.")
        merged = _merge(merged, _with_bases(tomllib.loads(shipped[base].read_text("utf-8"))))
    return _merge(merged, table)


def _merge(base: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    return base | {
        key: _merge(base[key], value)
        if isinstance(value, dict) and isinstance(base.get(key), dict)
        else value
        for key, value in own.items()
    }
