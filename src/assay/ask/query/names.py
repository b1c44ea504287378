"""Which entities a question names: by name, alias, salt, brand or spelling. A near name is not the same."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import dropwhile
from typing import Literal

from rapidfuzz import process
from rapidfuzz.distance import DamerauLevenshtein

from assay.ask.documents import Entry
from assay.ask.language.grammar import is_ordinary
from assay.ask.language.words import Text, is_slip, is_syllable, plain, words_of
from assay.ask.profile import Profile, looks_like_name

How = Literal["name", "alias", "spelling", "brand", "variant"]
IsOwn = Callable[[str, Collection[str]], bool]

MAX_CANDIDATES = 5
_RUN_TOGETHER = re.compile(r"(?<=[A-Z]{4})(?=[A-Z][a-z]{3})")  # "ALFAZINEChildrens"
_INITIALS = re.compile(r"(?<=\b[A-Z])\.(?=[A-Z]\b)")
_PARTS = re.compile(r",| and | và |/|\+", re.IGNORECASE)


@dataclass(frozen=True)
class Found:
    start: int
    end: int
    entities: tuple[str, ...]
    how: How
    sure: bool = True  # or else the entities are only candidates


@dataclass(frozen=True)
class _Name:
    words: tuple[str, ...]
    entity: str
    how: How
    own: bool  # the entity's own name, not an alias

    def shared(self, words: list[str]) -> int:
        """How many of its words these begin with."""
        return next((n for n, word in enumerate(self.words) if words[n : n + 1] != [word]), len(self.words))


def combination(entry: Entry, profile: Profile) -> str | None:
    """The name that lists the product's ingredients, if it has several."""
    if not profile.naming.suffixes:
        return None
    skipped = {*profile.naming.noise, *profile.naming.suffixes}
    for name in (entry.entity, *entry.aliases):
        firsts = [plain(part).split()[0] for part in _PARTS.split(name) if part.strip()]
        if sum(len(w) > 6 and w.isalpha() and w not in skipped and not w.endswith("ed") for w in firsts) > 1:
            return name
    return None


def full_name(entry: Entry, profile: Profile) -> str:
    """With its salt, where an alias has one. "Ibuprofen Stada" is a brand."""
    name = entry.entity.lower() + " "
    rests = {
        alias: plain(alias)[len(name) :].split() for alias in entry.aliases if alias.lower().startswith(name)
    }
    salted = [alias for alias, rest in rests.items() if set(rest) <= set(profile.naming.suffixes)]
    return entry.product or (salted[0].capitalize() if salted else entry.entity)


class Names:
    def __init__(self, entries: Sequence[Entry], profile: Profile) -> None:
        self._profile, naming = profile, profile.naming
        self._spelled = lru_cache(maxsize=100_000)(self._spell)
        self._suffixes = frozenset(map(self._spelled, naming.suffixes))
        self._same_suffixes = [set(map(self._spelled, same)) for same in naming.same_suffixes]
        self._kinds = frozenset(map(self._spelled, naming.kinds))
        self._noise = frozenset(map(self._spelled, naming.noise))
        self._variants = frozenset(map(self._spelled, naming.variants))
        self._not_variants = [list(map(self._spelled, pair.split())) for pair in naming.not_variants]
        self._by_first: dict[str, list[_Name]] = defaultdict(list)
        self._described: dict[str, list[tuple[frozenset[str], str]]] = defaultdict(list)
        self._suffixes_of: dict[str, set[str]] = defaultdict(set)
        for entry in entries:
            for name in (entry.entity, *entry.aliases):
                # "A.T" is typed "AT".
                for spelling in dict.fromkeys((name, _INITIALS.sub("", name))):
                    self._add(spelling, entry.entity, own=name is entry.entity)
        for names in naming.same:
            for name, other in ((a, b) for a in names for b in names if a != b):
                self._borrow(name, other, "name")
        for generic, brands in naming.brands.items():
            for brand in brands:
                self._borrow(brand, generic, "brand")
        self._long = [word for word in self._by_first if len(word) > 4]

    def _spell(self, word: str) -> str:
        word = plain(word)
        if len(word) > 5:
            for pattern, replacement in self._profile.naming.spellings:
                word = pattern.sub(replacement, word)
        return word

    def _words(self, name: str) -> tuple[str, ...]:
        return tuple(map(self._spelled, words_of(name)))

    def _add(self, name: str, entity: str, *, own: bool) -> None:
        name = _RUN_TOGETHER.sub(" ", name)
        words = self._words(name)
        if not words:
            return
        if self._profile.naming.descriptive and len(key := _content(Text(name, "en"))) > 1:
            self._described[min(key)].append((frozenset(key), entity))
        self._suffixes_of[entity] |= self._suffixes.intersection(words[1:])
        forms = [words]
        while (
            len(words) > 1
            and words[0] not in self._suffixes
            and (words[-1] in self._suffixes or words[-1] in self._noise)
        ):
            forms.append(words := words[:-1])
        # "Pristiq Extended-Release", "LUMIFY Redness Reliever"
        if (
            not own
            and len(words) > 1
            and name.split()[0].isupper()
            and not name.isupper()
            and len(words[0]) > 4
        ):
            forms.append(words[:1])
        # "Cao dán Yaguchi" and "Purified Cortrophin Gel" are asked for without their plain words.
        said = words_of(name)
        rest = list(dropwhile(self._is_plain, said))
        if rest and rest != said and self._is_a_trade_name(rest[0]):
            forms += [self._words(" ".join(rest)), self._words(rest[0])][
                : 2 if len(rest) == 1 or self._is_plain(rest[1]) else 1
            ]
        for form in forms:
            found = _Name(form, entity, "name" if own else "alias", own)
            if found not in self._by_first[form[0]]:
                self._by_first[form[0]].append(found)

    def _is_plain(self, word: str) -> bool:
        is_everyday = is_syllable(word) or is_ordinary(word, "en") or self._spelled(word) in self._noise
        return is_everyday and self._spelled(word) not in self._variants

    def _is_a_trade_name(self, word: str) -> bool:
        is_generic = (
            looks_like_name(word, self._profile) or self._spelled(word) in self._suffixes | self._variants
        )
        return len(word) > 4 and word.isalpha() and not is_generic and not self._profile.naming.common

    def _borrow(self, name: str, known_as: str, how: How) -> None:
        target = self._words(known_as)
        if target[0] not in self._by_first:
            return
        words = self._words(name)
        if not any(known.words == words for known in self._by_first.get(words[0], ())):
            for known in list(self._by_first.get(target[0], ())):
                if known.words == target and known.how != "brand":
                    self._by_first[words[0]].append(_Name(words, known.entity, how, own=False))

    def find(self, text: Text, is_word: Callable[[int], bool], is_own: IsOwn) -> list[Found]:
        """`is_word` tells whether the word at an index is in use, and so no slip; `is_own`, whether a word
        is used by these entities alone."""
        words = list(map(self._spelled, text.words))
        found: list[Found] = []
        index = 0
        while index < len(words):
            match = (
                self._prefixed(words, index, text, is_own)
                or self._exact(words, index, text, is_own)
                or self._slip(words, index, text, is_word, is_own)
            )
            if match:
                found.append(self._qualified(match, words))
            index = found[-1].end if match else index + 1
        return self._verbatim(text) or self._by_description(text) or found

    def _verbatim(self, text: Text) -> list[Found]:
        """A name that is written out in full outranks the descriptions that its words also fit."""
        said = text.text.lower()
        names = [name for word in _content(text) for _, name in self._described.get(word, ())]
        name = max((name for name in names if name.lower() in said), key=len, default=None)
        start = said.find(name.lower()) if name else 0
        if not name or re.match(r"[\w/]", said[start + len(name) :]):
            return []
        inside = [n for n, (first, _) in enumerate(text.spans) if start <= first < start + len(name)]
        return [Found(inside[0], inside[-1] + 1, (name,), "name")] if inside else []

    def _exact(self, words: list[str], index: int, text: Text, is_own: IsOwn) -> Found | None:
        """A name that is there in full, unless more words are there of another that is only begun."""
        names, rest = self._by_first.get(words[index], []), words[index:]
        longest = max((name.shared(rest) for name in names), default=0)
        whole = [name for name in names if name.shared(rest) == len(name.words)]
        # The words of a product's name come in any order: "Aspirin 81 mg MKP".
        present = [name for name in names if name.own and set(name.words) <= set(rest[: len(name.words) + 3])]
        size = max((len(name.words) for name in (*whole, *present)), default=0)
        if names and size >= longest:
            in_order = [name for name in whole if len(name.words) == size]
            return self._in_full(
                in_order or [name for name in present if len(name.words) == size], words, index
            )
        shorter = Found(index, index + size, _entities(whole), whole[0].how) if whole else None
        begun = _most_alike([name for name in names if name.own and name.shared(rest) == longest], words)
        if not begun or self._are_mere_words(text.words[index : index + longest], begun, is_own):
            return shorter
        return shorter if shorter and len(_entities(begun)) > 1 else self._begun(begun, words, index, longest)

    def _in_full(self, names: list[_Name], words: list[str], index: int) -> Found:
        rest, first = words[index:], names[0].words
        end = index + (len(first) if names[0].shared(rest) == len(first) else max(map(rest.index, first)) + 1)
        # "Ketorolac tromethamine" may be an alias of tromethamine too.
        namesakes = [name for name in names if self._words(name.entity)[0] == words[index]]
        names, how = namesakes or names, "name" if namesakes else names[0].how
        if any(name.own for name in names):
            names = [name for name in names if name.own or len(name.words) > 1]
        families = {self._words(name.entity)[0] for name in names}
        return Found(index, end, _entities(names), how, sure=len(families) == 1 or how in ("name", "brand"))

    def _are_mere_words(self, said: list[str], begun: list[_Name], is_own: IsOwn) -> bool:
        """Whether the beginning of a name is too common to stand for it."""
        if self._profile.naming.common or (all(map(is_syllable, said)) and len(said) < 3):
            return True
        word = self._spelled(said[0])
        return len(said) == 1 and (
            len(word) < 4 or word in self._suffixes or not is_own(said[0], _entities(begun))
        )

    def _begun(self, names: list[_Name], words: list[str], index: int, length: int) -> Found:
        """ "Interferon alfa" is not "Interferon beta", nor "Aspirin 500" "Aspirin 81"."""
        following = "".join(words[index + length : index + length + 1])
        another_strength = following.isdigit() and len(following) > 1 and names[0].words[length].isdigit()
        another_kind = following in self._kinds
        entities = _entities(names)[:MAX_CANDIDATES]
        how: How = "variant" if another_strength else "name"
        return Found(
            index, index + length + another_kind, entities, how, len(entities) == 1 and not another_kind
        )

    def _prefixed(self, words: list[str], index: int, text: Text, is_own: IsOwn) -> Found | None:
        """ "Methyl prednisolone" is methylprednisolone, and never prednisolone."""
        if plain(text.words[index]) not in self._profile.naming.prefixes or index + 1 == len(words):
            return None
        joined = self._spelled("".join(text.words[index : index + 2]))
        if match := self._exact([*words[: index + 1], joined, *words[index + 2 :]], index + 1, text, is_own):
            return replace(match, start=index)
        match = self._exact(words, index + 1, text, is_own)
        return replace(match, start=index, sure=False) if match else None

    def _slip(
        self,
        words: list[str],
        index: int,
        text: Text,
        is_word: Callable[[int], bool],
        is_own: IsOwn,
    ) -> Found | None:
        """One slip in a long word is forgiven, if one name is that near and the word is no other's."""
        if self._profile.naming.common:
            return None
        for width in (2, 1):
            pieces = text.words[index : index + width]
            word = self._spelled("".join(pieces))
            if len(pieces) < width or len(word) < 6 or not word.isalpha() or min(map(len, pieces)) < 3:
                continue
            if all(is_word(index + n) for n in range(width)) or (
                width == 2 and words[index + 1] in self._by_first
            ):
                continue
            near = [name for name, distance in self._near(word, 1) if distance <= 1]
            if len(near) == 1 and self._is_a_slip_for(pieces, near[0]):
                match = self._exact(
                    [*words[:index], *[near[0]] * width, *words[index + width :]],
                    index + width - 1,
                    text,
                    is_own,
                )
                if match and match.how != "brand":
                    return replace(
                        match, start=index, how="spelling" if match.how in ("name", "alias") else match.how
                    )
        return None

    def _is_a_slip_for(self, pieces: list[str], near: str) -> bool:
        """Nobody writes another name in two pieces, so any one letter of those may be wrong."""
        typed = "".join(pieces)
        word = self._spelled(typed)
        # "Clobetasone" ends as names do, so it is one, and no slip for "clobetasol".
        has_its_own_ending = looks_like_name(typed, self._profile) and near[-1] != word[-1]
        is_safe = len(word) > 7 or self._begins_alike(typed, near)
        return is_safe and not has_its_own_ending and (len(pieces) > 1 or is_slip(word, near))

    def _begins_alike(self, typed: str, near: str) -> bool:
        """As written, since a short word is one slip from many: "sister" is not "zoster"."""
        names = (name.entity for name in self._by_first[near])
        written = {plain(word)[:2] for name in names for word in name.split() if self._spelled(word) == near}
        return plain(typed)[:2] in (written or {near[:2]})

    def _near(self, word: str, distance: int) -> list[tuple[str, int]]:
        near = process.extract(
            word, self._long, scorer=DamerauLevenshtein.distance, score_cutoff=distance, limit=MAX_CANDIDATES
        )
        return [(name, int(score)) for name, score, _ in near]

    def similar(self, name: str) -> list[str]:
        """Entities to ask about, never to answer from."""
        word = self._spelled(name.split()[0])
        near = self._near(word, 3 if len(word) > 7 else 2 if len(word) > 5 else 1)
        # With its beginning and its end in place, more may be wrong between them.
        near = near or [(first, n) for first, n in self._near(word, 3) if _has_same_ends(first, word)]
        near = [
            (first, distance) for first, distance in near if first[0] == word[0] or first[-6:] == word[-6:]
        ]
        # "Vanc"
        near += [(first, 0) for first in self._long if len(word) > 3 and first.startswith(word)]
        names = [known for first, _ in near for known in self._by_first[first] if known.how != "brand"]
        return list(_entities(names)[:3])

    def _qualified(self, found: Found, words: list[str]) -> Found:
        """Another salt makes it another product. A word such as "Plus" makes it another entity."""
        end = found.end
        suffixes = set().union(*(self._suffixes_of[entity] for entity in found.entities))
        while end < len(words) and words[end : end + 2] not in self._not_variants:
            if words[end] == "plus" and self._is_a_name("".join(words[end + 1 : end + 2])):
                break
            if words[end] in self._variants:
                found = replace(found, sure=False)
            elif words[end] not in self._suffixes:
                break
            elif suffixes and not any(self._is_same_suffix(words[end], each) for each in suffixes):
                found = replace(found, how="variant")
            end += 1
        return replace(found, end=end)

    def _is_a_name(self, spelled: str) -> bool:
        spellings = (spelled, spelled + "e", spelled.replace("i", "y"))
        return spelled in self._by_first or any(looks_like_name(each, self._profile) for each in spellings)

    def _is_same_suffix(self, said: str, known: str) -> bool:
        is_shortened = known.startswith(said) or said.endswith(known) or known.endswith(said)
        return is_shortened or any({said, known} <= same for same in self._same_suffixes)

    def _by_description(self, text: Text) -> list[Found]:
        said = _content(text)
        fitting = [
            (key, entity)
            for word in said
            for key, entity in self._described.get(word, ())
            if key <= said.keys()
        ]
        size = max((len(key) for key, _ in fitting), default=0)
        best = [(key, entity) for key, entity in fitting if len(key) == size]
        if not best:
            return []
        places = [said[word] for word in best[0][0]]
        entities = tuple(dict.fromkeys(entity for _, entity in best))
        return [
            Found(min(places), max(places) + 1, entities[:MAX_CANDIDATES], "name", sure=len(entities) == 1)
        ]


def _has_same_ends(name: str, word: str) -> bool:
    return len(word) > 5 and (name[:2], name[-2:]) == (word[:2], word[-2:])


def _most_alike(names: list[_Name], words: list[str]) -> list[_Name]:
    overlap = max((len(set(name.words) & set(words)) for name in names), default=0)
    return [name for name in names if len(set(name.words) & set(words)) == overlap]


def _entities(names: Sequence[_Name]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name.entity for name in names))


def _content(text: Text) -> dict[str, int]:
    small = {"a", "an", "the", "of", "for", "to", "in", "on", "by", "from", "with", "and", "or"}
    return {word: index for index, word in reversed(list(enumerate(text.stems))) if word not in small}
