"""Whether each sentence about a write is known to speak of its own resource alone.

A sentence must show that: it sets a condition, or has a known verb and no unknown one. Which verbs are
known depends on whether it mentions other rows.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property, lru_cache

from assay.api.plan.words import singular, stem
from assay.api.safety import words
from assay.api.safety.effects import Effect
from assay.api.safety.wording import ADVERB, MAX_TEXT, any_of, body_and_arguments, sentences
from assay.deferred import regex

LOOK_BACK = 80  # characters before a verb, in which its subject and its condition are sought
LONGEST_NAME = 6  # words in another language that are taken for the name of a field
FULL_DESCRIPTION = 4  # sentences
SHORTEST_SENTENCE = 3  # words; fewer are a heading

_HARMLESS = frozenset(map(stem, words.READING_VERBS | words.ADDING_VERBS))
_INERT = _HARMLESS - frozenset(map(stem, words.TWO_EDGED_VERBS))
_SHAPING = frozenset(map(stem, words.SHAPING_VERBS))
_DISPLACING = frozenset(map(stem, words.DISPLACING))
_FAR_REACHING = _DISPLACING | frozenset(
    map(stem, words.ACTING | words.SLOTS | words.IRREVERSIBLE | {"put", "rank"})
)
_REMOVING = frozenset(map(stem, ("delete", "remove", "destroy", "drop", "erase", "cascade", "lost")))
_UPSERTING = frozenset(map(stem, ("update", "replace", "overwrite", "overwritten", "merge", "reuse")))

_ARTICLE = r"(?:the|an?|it|its|them|their|all|any|every|each|this|one|your|itself)\b"
_NEAR = r"(?=((?: [\w'-]+){0,4}))"
_AFTER_A_NOUN = (
    "and|are|can|cannot|for|from|have|in|is|may|must|of|on|or|per|should|since|that|to|which|will|with"
)
_PASSIVE = regex(
    rf"\b(?:is|are|be|gets?) {ADVERB}([\w-]+ed|{any_of(words.PARTICIPLES)})\b(?: and {ADVERB}(\w+ed)\b)?"
)
_ACTIVE = (
    regex(rf"(?<!\bthe )(?<!\bof )\b(\w[\w-]+[^su\W]s)(?= {_ARTICLE}){_NEAR}"),
    regex(rf"\b(?:will|may|and|then|also) {ADVERB}(?!be\b|not\b)(\w+)(?= {_ARTICLE}){_NEAR}"),
    regex(rf"(?:,|\bby|\bwhile|\bthereby) {ADVERB}(\w+ing)(?= {_ARTICLE}){_NEAR}"),
    regex(rf"^(?:also )?{ADVERB}([\w-]{(2,)}[^su\W]s)(?! (?:{_AFTER_A_NOUN}|\w+ed)\b)(?= \w){_NEAR}"),
    regex(rf"\b(become)s?\b(?= [\w-]+){_NEAR}"),
    # "Takes over" and "moves down" are not "takes" and "moves".
    regex(r"\b(\w+ (?:over|away|back|down|off|aside)|\w+s up)\b(?! (?:to|\d))()"),
)
_OPENING = regex(rf"^(?:this (?:\w+ )?(?=\w+s\b|will ))?(?:will |bulk |batch )?{ADVERB}(\w+)")
# What stands in a condition, a denial or a relative clause is not said to happen.
_UNSAID = regex(
    r"(?:\b(?:not|never|cannot|must|should|can|to|you(?: may| will)?|"
    r"that|(?<!, )which|who|no \w+)|n't) (?:only )?$"
    r"|\b(?:if|when|unless|whether|until|once|where)\b(?:(?! is | are )[^,])*$"
)
_CONDITION = regex(
    r"\b(?:must|should|requires?|required|optional|unique|fails?|errors?|cannot|can|may be"
    r"|not allowed|need not|enforced|permissions?"
    r"|scopes?|40\d|42\d|unchanged|untouched|unaffected|deprecated|admins?|idempotent|e\.g|example"
    r"|(?:not|never) (?:be )?(?:affect|chang|touch|modif|delet|remov)\w*)\b"
)
_OF_THE_ANSWER = regex(r"(?:returns?|responds with) (?!.*\b(?:after|before|while|which)\b)")
_ADVICE = regex(r"^(?:[^,]{0,40}, )?(?:note that )?(?:you can|it is possible|it may be)\b[^,]*$")
_THEM_ALL = regex(rf"\bthe {any_of(words.COLLECTIONS)}\b|\b(?:ones|those|duplicates)\b")
_RELEASE_NOTE = regex(r"\(?(?:new|added|available|since)(?: in| since)?(?: version)? v?[\d.]+\)?")
_LIFETIME = regex(r"\b(?:kept|retained|stored|valid) for (?:\w+ ){0,2}\d+ (?:minute|hour|day|month|year)")
_IF_TAKEN = regex(r"\b(?:when|if)\b.*\b(?:already|exists?|same|taken|in use)\b")
_UPSERT = regex(r"\bor (?:replace|update)")
_NUMBER = r"(?:\d+|two|three|four|five|six|seven|eight|nine|ten|twelve|twenty|fifty|n)"
_KEEPS = r"\b(?:kept|keeps?|retain\w*|holds?|held|stores?|stored|remember\w*|preserved|room|limited)\b"
_NO_UNIT = r"\b(?! (?:days?|hours?|minutes?|months?|years?|char\w+|digits|decimal|bytes|[kmg]i?b)\b)"
_CAP = regex(
    rf"^(?=.*{_KEEPS}).*\b(?:latest|last|newest|recent|to|most|of|for|keeps?|holds?) {_NUMBER}{_NO_UNIT}"
    rf"|\b{_NUMBER} (?:most recent|latest|newest)\b"
    rf"|\b{_NUMBER} (?:[\w-]+ ){{0,2}}(?:slots|spots|places)\b(?<!decimal places)"
    r"|\bmak\w+ (?:room|space|way)\b"
    r"|\b(?:ring|circular) buffer\b|\bcapped (?:collection|list|at)\b|\brolling window\b|\b(?:fifo|lru)\b"
)
_ONE_SLOT = regex(
    r"\b(?:only|at most|exactly) (?:one|a single)\b(?! of\b)|\bone (?:\w+ ){0,3}(?:per|at a time)\b"
    rf"|\b(?:becomes?|makes it|made|it as|this as) (?:the |your |\w+'s )*(?:new )?{any_of(words.SLOTS)}\b"
    r"|\b(?:the|on) (?:top|front|head|start|beginning)(?: of the (?:list|queue|order)|$)"
    r"|\b(?:go\w*|comes?|defaults to) first\b|^first (?:if|by default)\b"
)
_REFUSED = regex(r"\b(?:must|fails?|errors?|cannot|rejected|refused|40\d|42\d)\b")
_QUALIFIED = regex(
    rf"(?<!\ba )(?<!\ban )(?<!specific, )\b({any_of(words.OTHER_ROWS)})\b(?=((?: [\w'-]+){{1,3}}))"
)
_DONE_TO = regex(r"\b(\w+ed|taken|drawn|put) (?:from|to|against|off|into|on|onto|out)\b")
_JOINED = regex(r"\b(?:and|then|along with|as well as|including)\b(?=((?: [\w'-]+){1,5}))")
_BELONGS = regex(
    r"\b(?:its|their|associated|related|contained|child|children|attached|belong\w*|nested|dependent"
    r"|cascad\w+|holds|owns|contains|(?:in|to|under|with|of|from|inside) (?:it|this|that))\b"
)
_LEFT_ALONE = regex(
    r"\b(?:no (?:other|more|longer)|(?:that|which|with|by) no|any longer|left|last|empty|only)\b"
)


@dataclass(frozen=True)
class Topic:
    """What a text is about."""

    own: frozenset[str]  # the words for the resource that is written
    fields: frozenset[str] = frozenset()  # and for its fields and parents
    kinds: frozenset[str] = frozenset()  # the other kinds of resource, less those that the run supplies
    effect: Effect = Effect.CREATE
    is_nested: bool = False  # its siblings are the run's own


class _Form(Enum):
    OPENING = auto()  # it may begin with the operation's own verb, which other rules judge
    STATEMENT = auto()
    PHRASE = auto()  # it may have no verb, as "The title of the book"


def effects_of_operation(text: str, topic: Topic) -> list[str]:
    """The sentences of a summary or a description that are not shown to be harmless."""
    body, arguments = body_and_arguments(text)
    forms, found = (_Form.OPENING, _Form.STATEMENT), sentences(body)
    said = (_Sentence(one, topic, forms[bool(place)]) for place, one in enumerate(found))
    # In a long text some verb is always unknown, and its author would name the rows that change.
    is_full = len(found) >= FULL_DESCRIPTION or topic.effect is Effect.UPDATE
    suspect = (one for one in said if one.may_reach_others and (one.has_a_sign or not is_full))
    return [*(one.text for one in suspect), *displacements(arguments, topic)]


@lru_cache(maxsize=8192)
def effects_of_input(description: str, topic: Topic) -> list[str]:
    return [one for one in sentences(description) if _Sentence(one, topic, _Form.PHRASE).may_reach_others]


@lru_cache(maxsize=8192)
def displacements(text: str, topic: Topic) -> list[str]:
    """Of a text about a collection or the whole API: the sentences that say that rows make way."""
    said = (_Sentence(one, topic, _Form.PHRASE) for one in sentences(text))
    return [one.text for one in said if one.has_little_room or (one.singles_out_rows and one.displaces)]


def follows_a_create(sentence: str, topic: Topic, *, is_of_its_kind: bool) -> bool:
    """Of a sentence elsewhere in the spec: it tells what a new row does, or how many are kept."""
    if not (names := _spellings(sentence, topic) | ({"ones?"} if is_of_its_kind else set())):
        return False
    rows = any_of(names)
    one, adding = rf"(?:an?|any|each|every) {rows}", any_of({stem(verb) for verb in words.CAUSING})
    is_triggered = re.search(
        rf"\b(?:new|newer|next) {rows}\b|\b{rows} (?:is|are) {adding}\w{{0,2}}d\b"
        rf"|\b(?:you {adding}e?|{adding}\w?ing) {one}\b|\b(?:with|by|on|after) (?:each|every) {rows}\b",
        sentence,
    )
    is_kept = re.search(rf"\b(?:number of|how many) {rows}\b(?: [\w']+){{0,5}} {_KEEPS}", sentence)
    said = _Sentence(sentence, topic, _Form.OPENING)
    return bool(is_kept or (is_triggered and said.says_more and said.may_reach_others))


def follows_a_delete(sentence: str, topic: Topic) -> bool:
    """Of a sentence about another kind: when one of these goes, so do rows that are not its own."""
    if not (names := _spellings(sentence, topic)):
        return False
    one = rf"(?:an?|any|the(?: last)?) {any_of(names)}"
    trigger = re.search(rf"\b{one} is (?:deleted|removed)|\b(?:delet|remov)(?:e|es|ing) {one}\b", sentence)
    said = _Sentence(sentence.replace(trigger[0], "") if trigger else sentence, topic, _Form.STATEMENT)
    return said.displaces and (said.speaks_of_orphans or bool(trigger and not _BELONGS.search(sentence)))


def _spellings(sentence: str, topic: Topic) -> set[str]:
    return {word for word in re.findall(r"\w+", sentence) if singular(word) in topic.own}


def derives_from_rows(description: str, noun: str) -> bool:
    """Of a field that no input sets: "True for the highest version", or "Days since the last visit"."""
    text = description[:MAX_TEXT].lower()
    them = rf"{re.escape(noun[:-1])}\w+(?:$|[^\w ]| {any_of(words.FUNCTION_WORDS)}\b| \w+ed\b)"
    aggregate = rf"\b{any_of(words.AGGREGATING)} (?:(?!this|the )\w+ |of the ){{0,2}}{them}"
    is_aggregate = noun in nouns_in(text) and re.search(aggregate, text) is not None
    return not says_it_counts(text) and (is_aggregate or not words.RELATIVE.isdisjoint(nouns_in(text)))


def says_it_counts(description: str) -> bool:
    return bool(re.match(r"(?:the )?(?:total )?(?:number|count) of|how many", description, re.IGNORECASE))


def nouns_in(text: str) -> set[str]:
    return set(map(singular, re.findall(r"[^\W_]+", text.lower())))


class _Sentence:
    def __init__(self, text: str, topic: Topic, form: _Form) -> None:
        self.text, self._topic, self._form = text, topic, form
        self._words: list[str] = re.findall(r"[^\W_]+", text)

    @property
    def may_reach_others(self) -> bool:
        if self._is_an_aside:
            return False
        if self._topic.is_nested:
            return self.displaces and self._looks_outside
        if self.has_little_room:
            return True
        if (
            self._is_about_a_taken_key
            or self._is_a_cascade
            or (_LIFETIME.search(self.text) and not self.displaces)
        ):
            return False
        if self._speaks_of_others:
            is_shown = self._has_a_verb or self._only_names_them
            return self.displaces or self._takes_in_a_kind or not (is_shown and self._does_only(_INERT))
        is_taken_off = any(stem(verb) in _DISPLACING - _SHAPING for verb in _DONE_TO.findall(self.text))
        return is_taken_off or not ((self._has_a_verb or self._needs_no_verb) and self._does_only(_HARMLESS))

    @property
    def has_a_sign(self) -> bool:
        """More than a verb that is not known: other rows, or a verb that is known to displace them."""
        speaks_of_many = self._speaks_of_others or _THEM_ALL.search(self.text) is not None
        return speaks_of_many or self.displaces or self.has_little_room or not self._is_english

    # Its verbs

    @property
    def says_more(self) -> bool:
        """Than what its operation is for, as "Get the next run" does not."""
        return not self._start or bool(self._verbs)

    @cached_property
    def _start(self) -> int:
        """Where it goes on after the operation's own verb. 0 if it does not open with that."""
        if self._form is not _Form.OPENING or not (opening := _OPENING.match(self.text)):
            return 0
        first, near = opening[1], self.text[opening.end() :].split()[:8]
        usual = _INERT | (_REMOVING if self._topic.effect is Effect.DELETE else _UPSERTING)
        is_of_its_own = any(noun in "".join(map(singular, near)) for noun in self._topic.own)
        is_a_noun = singular(first) in self._topic.own and not re.match(_ARTICLE, "".join(near[:1]))
        is_verb = not is_a_noun and first not in words.FUNCTION_WORDS | words.OTHER_ROWS
        is_its_name = singular(first) in self._topic.own | self._topic.fields | words.LOCAL_VERBS
        return opening.end() if stem(first) in usual or (is_verb and (is_of_its_own or is_its_name)) else 0

    @cached_property
    def _verbs(self) -> list[tuple[str, str]]:
        """The stem of each that is said to happen, with the words for what it is done to."""
        return [*self._passive_verbs(), *self._active_verbs()]

    def _passive_verbs(self) -> Iterator[tuple[str, str]]:
        for found in _PASSIVE.finditer(self.text):
            if not _UNSAID.search(before := self._before(found.start())):
                subject = " ".join(re.split(r",|\b(?:and|but)\b", before)[-1].split()[-5:])
                yield from ((stem(verb), subject) for verb in found.groups() if verb)

    def _active_verbs(self) -> Iterator[tuple[str, str]]:
        nouns = self._topic.own | self._topic.fields | words.FUNCTION_WORDS
        for found in (found for form in _ACTIVE for found in form.finditer(self.text, self._start)):
            is_verb = singular(found[1]) not in nouns and found[1] not in words.OTHER_ROWS | words.OTHERS
            if is_verb and not _UNSAID.search(self._before(found.start(1))):
                yield stem(found[1]), found[2]

    def _before(self, place: int) -> str:
        return self.text[max(0, place - LOOK_BACK) : place]

    def _does_only(self, known: frozenset[str]) -> bool:
        return all(verb in known or self._shapes_itself(verb, done_to) for verb, done_to in self._verbs)

    def _shapes_itself(self, verb: str, done_to: str) -> bool:
        """It is done to the one resource or a part of it, with no word that would make that another."""
        said, topic = set(done_to.split()), self._topic
        is_part = nouns_in(done_to) & (topic.fields | words.OWN_PARTS) - topic.own - words.POSITIONS
        is_own = not said or said & topic.own or is_part
        is_alone = not (self.singles_out_rows or self._speaks_of_one_there)
        is_alone &= nouns_in(done_to).isdisjoint(topic.kinds | words.HOLDINGS)
        # "And tracks it" is done to the resource, unless the verb gives it a place or sends it out.
        is_to_it = done_to.split()[:1] == ["it"] and self._start > 0 and verb not in _FAR_REACHING
        return (is_to_it or (verb in _SHAPING | _HARMLESS and bool(is_own))) and is_alone

    @property
    def _has_a_verb(self) -> bool:
        """Or it sets a condition, or says how something is."""
        nouns = self._topic.own | self._topic.kinds
        parts = self._topic.fields - nouns | words.OWN_PARTS
        is_of_a_part = not parts.isdisjoint(map(singular, self._words[:2]))
        known = _HARMLESS | _SHAPING if is_of_a_part else _INERT
        has_one = self._is_english and any(
            stem(w) in known and singular(w) not in nouns for w in self._words[is_of_a_part:]
        )
        is_copula = "are" in self._words and not _PASSIVE.search(self.text)
        return bool(self._verbs or _CONDITION.search(self.text)) or (
            (has_one or is_copula) and not self.singles_out_rows
        )

    @property
    def _needs_no_verb(self) -> bool:
        """A first sentence in another language is taken to say what the operation is called."""
        is_plain = self._start or not self._is_english or not self._has_word(words.FUNCTION_WORDS)
        is_name = self._form is _Form.OPENING and bool(is_plain)
        is_phrase = self._form is _Form.PHRASE and (self._is_english or len(self._words) <= LONGEST_NAME)
        return is_name or is_phrase or len(self._words) < SHORTEST_SENTENCE

    @property
    def _is_english(self) -> bool:
        return all(map(str.isascii, self._words)) and not self._has_word(words.FOREIGN_WORDS)

    @property
    def displaces(self) -> bool:
        """It has such a verb in any form, where that is said to happen."""
        own = {verb for verb, done_to in self._verbs if self._shapes_itself(verb, done_to)}
        return any(
            stem(word[0]) in _DISPLACING - own
            and singular(word[0]) not in self._topic.own | self._topic.fields
            and not re.search(r"\b(?:the|an?|a new(?: \w+,)?) $", self._before(word.start()))
            and not _UNSAID.search(re.sub(r"\b(?:is|are|be|been) $", "", self._before(word.start())))
            for word in re.compile(r"\b[a-z]+\b").finditer(self.text, self._start)
        )

    # The rows that it speaks of

    @property
    def _speaks_of_others(self) -> bool:
        return (
            self._speaks_of_one_there
            or self.singles_out_rows
            or self._names_a_kind
            or self._names_its_siblings
        )

    @cached_property
    def singles_out_rows(self) -> bool:
        """As "the running timer", "any open ones" and "the oldest" do."""
        is_qualified = any(self._are_rows(*found.groups()) for found in _QUALIFIED.finditer(self.text))
        return is_qualified or self._has_word(words.OTHERS | words.ORPHANS)

    def _are_rows(self, qualifier: str, phrase: str) -> bool:
        """Not so "the existing note" in an update, "the current user" and "other fields"."""
        topic, head = self._topic, singular(phrase.split()[0])
        is_the_subject = topic.effect is not Effect.CREATE and not topic.own.isdisjoint(phrase.split())
        if head in ("field", "parameter") or singular("".join(phrase.split()[1:2])) == "field":
            return False
        if qualifier in ("existing", "current") and (is_the_subject or head == "user"):
            return False
        is_further = qualifier in words.FURTHER_ROWS and head not in words.OWN_PARTS | words.FUNCTION_WORDS
        return is_further or bool(nouns_in(phrase) & (topic.own | topic.kinds | words.ROWS))

    @property
    def _speaks_of_one_there(self) -> bool:
        return self._topic.effect is Effect.CREATE and _IF_TAKEN.search(self.text) is not None

    @property
    def _names_a_kind(self) -> bool:
        return not (self._topic.kinds | words.HOLDINGS - self._topic.own).isdisjoint(nouns_in(self.text))

    @property
    def _names_its_siblings(self) -> bool:
        older = re.sub(r"\bnew \w+", "", self.text).split()
        plurals = (singular(word) for word in older if singular(word) != word)
        return not (self._topic.own | words.POSITIONS | words.SHARES).isdisjoint(plurals)

    @property
    def _only_names_them(self) -> bool:
        """As "Name of the team" and "Adds a user to a team" do."""
        is_done_to = any(stem(verb) not in _INERT for verb in _DONE_TO.findall(self.text))
        nouns = nouns_in(re.sub(rf"\w+ (?={_ARTICLE})", "", self.text))
        is_used_up = (words.HOLDINGS - self._topic.own - self._topic.fields) & nouns
        return self._needs_no_verb and not (self.singles_out_rows or is_done_to or is_used_up)

    @property
    def _takes_in_a_kind(self) -> bool:
        """Another kind is its subject, or is joined to the object of the operation's own verb."""
        if self._form is _Form.PHRASE or _CONDITION.search(self.text):
            return False
        if self._start:
            joined = " ".join(_JOINED.findall(self.text))
            return not self._verbs and not (self._topic.kinds | words.HOLDINGS).isdisjoint(nouns_in(joined))
        subject = (word for word in self._words[:2] if word not in ("a", "an", "the"))
        return singular(next(subject, "")) in self._topic.kinds and self._topic.own.isdisjoint(
            nouns_in(" ".join(self._words[:4]))
        )

    @property
    def _looks_outside(self) -> bool:
        """Of its parent. One timer may run in all projects."""
        is_running = self.singles_out_rows and self._has_word(words.ONGOING | {"active"})
        return self._names_a_kind or is_running or self._has_word(words.BEYOND)

    # What it says as a whole

    @property
    def _is_an_aside(self) -> bool:
        """It tells what the answer holds, what the reader can do, or where the deleted resource goes."""
        if _RELEASE_NOTE.fullmatch(self.text):
            return True
        if _OF_THE_ANSWER.match(self.text):
            return not self._verbs
        is_of_the_deleted = self._topic.effect is Effect.DELETE and self._words[:1] == ["deleted"]
        is_of_itself = is_of_the_deleted and not self._topic.own.isdisjoint(map(singular, self._words[1:3]))
        is_advice = "it is best" in self.text or (_ADVICE.search(self.text) and not self.displaces)
        return bool(is_advice or (is_of_itself and not self.singles_out_rows)) and not self.has_little_room

    @property
    def has_little_room(self) -> bool:
        is_refused = _REFUSED.search(self.text) and not self.displaces
        return bool(_CAP.search(self.text) or _ONE_SLOT.search(self.text)) and not is_refused

    @property
    def _is_about_a_taken_key(self) -> bool:
        """That does not happen, since the run's keys are free."""
        keys = self._topic.fields - self._topic.own | {"same", "id", "key", "name"}
        is_by_key = _IF_TAKEN.search(self.text) and not keys.isdisjoint(nouns_in(self.text))
        only_updates = all(verb in _HARMLESS | _UPSERTING for verb, _ in self._verbs)
        return "upsert" in self.text or (only_updates and bool(is_by_key or _UPSERT.search(self.text)))

    @property
    def _is_a_cascade(self) -> bool:
        """What belongs to a resource of the run's is the run's."""
        only_removes = all(verb in _INERT | _REMOVING for verb, _ in self._verbs)
        is_a_delete = self._topic.effect is Effect.DELETE and only_removes
        return is_a_delete and _BELONGS.search(self.text) is not None and not self.speaks_of_orphans

    @property
    def speaks_of_orphans(self) -> bool:
        return self._has_word(words.ORPHANS) or _LEFT_ALONE.search(self.text) is not None

    def _has_word(self, listed: frozenset[str]) -> bool:
        return not listed.isdisjoint(self._words)
