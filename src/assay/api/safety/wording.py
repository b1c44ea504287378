"""What an operation's summary and description say that it does.

A verb is found by its place in a sentence, and must be one that is known to be harmless there.
"""

import re
from collections.abc import Iterator, Set
from functools import lru_cache

from assay.api.plan.roles import stated_verb
from assay.api.plan.words import singular, stem
from assay.api.safety import words
from assay.openapi import Operation

MAX_TEXT = 2000


def _any_of(names: Set[str]) -> str:
    return f"(?:{'|'.join(sorted(names))})"


_ADVERB = r"(?:(?:\w+ly|also|then|first) )*"
_OBJECT = r"(?= (?:the|an?|it|its|them|their|all|any|every|each|this|one|your)\b)"
_ITSELF = r"(?:it|this|endpoint|call|request|operation|method|reading|fetching)"
# Places where only a verb can stand: "Locks the job", "and locks it", "this call locks the job".
_SURE_VERBS = (
    re.compile(rf"(?:^|[.!:;\n] ?){_ADVERB}(\w+s){_OBJECT}"),
    re.compile(rf"\band {_ADVERB}(\w+s)(?= (?:the|an?|it|its|them|their)\b)"),
    re.compile(rf"\b{_ITSELF} {_ADVERB}(\w+s){_OBJECT}"),
)
_LIKELY_VERBS = (
    *_SURE_VERBS,
    re.compile(rf"(?:\b(?:and|or|then|also|which)|,) {_ADVERB}(\w+){_OBJECT}"),
    re.compile(rf"\bwill {_ADVERB}(\w+)"),
)
_IMPERATIVE = re.compile(r"^(\w+)(?= (?:the|an?|one|next)\b)")
_JOINED = re.compile(r"^\w+ (?:and|or|&) (\w+)")
_PASSIVE = re.compile(rf"((?:\w+ ){{0,8}})(is|are|be|gets?) {_ADVERB}(\w+(?:ed|en)|set|put|cut|lost|made)\b")
_THIRD_PERSON = re.compile(
    rf"(?:^|\b(?:and|it|this|also|which|one) ){_ADVERB}(\w+s) (?!in |at |on |after )\w"
)
_ACTIVE = re.compile(rf"(?:^|\b(?:and|it|this|also) ){_ADVERB}(\w+s){_OBJECT}(?=((?: \w+){{1,5}}))")
_BEFORE_OTHERS = re.compile(r"(\w+(?:s|ing)) (?:the |any |all |your )*$")
_OF_THE_ANSWER = re.compile(r" (?:from|in) (?:the |this )?(?:response|result|output|list)")
_CONDITION = re.compile(r"\b(?:that|which|whether|if|who|not|can|may|cannot|should)\b")
_SIDE_EFFECT = re.compile(
    r"(?<!no )(?<!without )side.effect|\bno longer (?:be )?(?:in|on|available|visible)\b"
    r"|\bone.time\b|single.use|\bonly (?:be \w+ )?once\b|\bcounts (?:as|against|towards?)\b"
)
_FINAL = re.compile(r"(?:cannot|can't|can not) be (?:undone|reversed|reverted)|irreversibl|irrevocabl")
_UPSERT = re.compile(
    r"upsert|overwrit|or (?:update|replace|modif)|(?:update|replace)s? or\b"
    r"|(?:is|be|are) (?:replaced|updated)|^(?:save|set|put|store|write)s?\b"
)
_WHOLESALE = re.compile(
    r"\b(?:replac|overwrit)\w+ (?:the )?(?:all|every|whole|entire|full|complete|current|previous)\b"
)
_NUMBER = r"(?:\d+|two|three|four|five|six|seven|eight|nine|ten|twelve|twenty|fifty|n)"
_KEEPS = r"\b(?:kept|keeps?|retain\w*|holds?|held|stores?|stored|remember\w*|preserved)\b"
_SO_MANY = rf"\b(?:(?:latest|last|newest|recent|to|most) {_NUMBER}|{_NUMBER} (?:most recent|latest|newest))\b"
_CAP = re.compile(
    rf"^(?=.*{_KEEPS}).*{_SO_MANY}(?! (?:days?|hours?|minutes?|months?|years?|characters|[kmg]i?b)\b)"
    r"|\bring buffer\b|\bcapped (?:collection|list)\b"
)
_EVERYONE = re.compile(
    r"\b(?:system|server|site|instance|cluster).wide\b|\bglobally\b"
    r"|\b(?:to|for|affects?|of|by) (?:all|every) (?:\w+ )?"
    r"(?:user|request|client|account|visitor|tenant|customer)"
    r"|\b(?:to|for|affects?) every(?:one|body)\b"
)
_UNIQUE = re.compile(r"unique|replac|overwrit|\bone (?:\w+ )?per\b|already (?:has|exists|there)|identif")
_ONLY_ONE = re.compile(r"\b(?:only|at most|exactly) (?:one|a single)\b|\b(?:all|the|any) others?\b")
_TAKES_THE_SLOT = re.compile(
    r"\b(?:only|at most) (?:one|a single) (?!of\b)(?:\w+ ){0,3}(?:can|may|is|runs?|at a time)\b"
    rf"|\b(?:becomes?|makes it|made|it as) (?:the |your )(?:new )?{_any_of(words.SLOTS)}\b"
    r"|\b(?:at|to|on) (?:the )?(?:top|front|head) of\b"
)
# What happens only when a key is in use does not happen, since the run's keys are free.
_IF_TAKEN = re.compile(
    r"\b(?:when|if)\b.*(?:upsert|already exist|same (?:name|key|id|slug|e-?mail))|\bor (?:replace|update)"
)
_SPARES = re.compile(
    r"\b(?:must|requires?|required|unique|fails?|errors?|cannot|not?|never|unchanged|untouched"
    r"|unaffected|permissions?|40\d|42\d)\b"
)
_OTHERS = re.compile(
    rf"(?<!\ba )(?<!\ban )\b{_any_of(words.OTHER_ROWS)}\b(?=((?: [\w-]+){{0,3}}))"
    r"|\b(?:others|oldest|earliest|the rest|whatever)\b"
)
_ON_READING = re.compile(
    r"\b(?:first|until|once|when|after|each|every)\b(?: \w+){0,4} (?:opened|viewed|fetched|read|retrieved)\b"
    r"|\b(?:on|after|each|every) (?:first )?(?:read|view|fetch|download)\b"
)
_OVER_ALL_ROWS = re.compile(
    r"\b(?:adds? up|sums?) to\b|\bpercentile\b|\b(?:among|across|relative to) (?:all|the other|other)\b"
    r"|\b(?:rebalanced|renumbered|redistributed)\b"
)
_DENIES = re.compile(r"\b(?:does|do|are|is|will|can) ?not\b|\bnever\b")
_SIBLINGS = re.compile(
    r"\b(?:others?|oldest|previous|running|subsequent|the rest|not listed|not in the|unused|orphan\w*"
    r"|any longer|no longer used|left (?:without|empty|with no))\b(?! (?:fields|values?)\b)"
)
_HARMLESS_IN_A_READ = frozenset(map(stem, words.READING_VERBS))
_HARMLESS_IN_A_WRITE = _HARMLESS_IN_A_READ | frozenset(map(stem, words.ADDING_VERBS))
_DISPLACING = frozenset(map(stem, words.DISPLACING)) | {"overwritten"}
_CODE = re.compile(r"```.*?(?:```|$)|\]\([^)]*\)|<[^>]*>|[`*\[\]]", re.DOTALL)


@lru_cache(maxsize=4096)
def _text(operation: Operation) -> str:
    return f"{operation.summary}\n{operation.description[:MAX_TEXT]}".strip().lower()


def _sentences(text: str) -> list[str]:
    return [" ".join(part.split()) for part in re.split(r"[.!?;]\s|\n\n|\n\s*-", _CODE.sub("", text))]


def _said(operation: Operation) -> list[str]:
    return [operation.summary.lower(), *_sentences(operation.description[:MAX_TEXT].lower())]


def says_input_acts(description: str) -> bool:
    """Of an input of a read: "If true, deletes the message"."""
    text = description[:MAX_TEXT].lower()
    found = [
        *re.findall(r"^(?:whether to )?(\w+)", text),
        *(v for form in _LIKELY_VERBS for v in form.findall(text)),
    ]
    return not (words.ALWAYS_ACTING - {"enable", "disable"} | {"mark"}).isdisjoint(map(singular, found))


@lru_cache(maxsize=4096)
def verbs(operation: Operation) -> frozenset[str]:
    """The words that may stand as its verbs."""
    text = _text(operation)
    opening = re.findall(r"^\W*(\w+)", operation.description.lower())
    found = [*opening, *_JOINED.findall(text), *(v for form in _LIKELY_VERBS for v in form.findall(text))]
    return frozenset({stated_verb(operation), *map(singular, found)}) - {""}


def says_it_acts(operation: Operation) -> bool:
    """Of a read."""
    text = _text(operation)
    sure = [v for said in _said(operation)[:3] for form in _SURE_VERBS for v in form.findall(said)]
    sure += _IMPERATIVE.findall(text)
    is_acted_on = any(
        found[3] in words.ACTED_ON
        and not _CONDITION.search(" ".join(found[1].split()[-4:]))
        and not _OF_THE_ANSWER.match(text, found.end())
        for found in _PASSIVE.finditer(text)
    )
    return bool(
        verbs(operation) & words.ACTING
        or set(map(stem, sure)) - _HARMLESS_IN_A_READ
        or is_acted_on
        or _SIDE_EFFECT.search(text)
        or _FINAL.search(text)
    )


def says_it_is_final(operation: Operation) -> bool:
    return bool(_FINAL.search(_text(operation)) or verbs(operation) & (words.IRREVERSIBLE - {"book"}))


def says_it_overwrites(operation: Operation) -> bool:
    return bool(_UPSERT.search(_text(operation)))


def says_it_replaces_all(operation: Operation) -> bool:
    return bool(_WHOLESALE.search(_text(operation)))


def says_it_affects_everyone(operation: Operation) -> bool:
    return bool(_EVERYONE.search(_text(operation)))


def says_only_one(description: str) -> bool:
    """Of a switch: that turning it on turns another off."""
    return bool(_ONLY_ONE.search(description[:MAX_TEXT].lower()))


def says_it_is_a_key(description: str) -> bool:
    """Of an input: that no two records share its value."""
    return bool(_UNIQUE.search(description[:MAX_TEXT].lower()))


def says_reading_changes_it(description: str) -> bool:
    """Of a field: "New until it is first opened"."""
    return bool(_ON_READING.search(description[:MAX_TEXT].lower()))


def says_it_depends_on_siblings(description: str) -> bool:
    """Of a field that the server works out: "Weights add up to 1000"."""
    return bool(_OVER_ALL_ROWS.search(description[:MAX_TEXT].lower()))


def says_it_has_room_for_few(description: str) -> bool:
    """Of a collection: "The last ten are kept", or "Only one timer can run"."""
    said = _sentences(description[:MAX_TEXT].lower())
    return any(_CAP.search(one) or (_TAKES_THE_SLOT.search(one) and not _SPARES.search(one)) for one in said)


def _unqualified(operation: Operation) -> list[str]:
    """Its sentences, less those that set a condition or say what happens to a key in use."""
    return [one for one in _said(operation) if not _IF_TAKEN.search(one) and not _SPARES.search(one)]


def _nouns_in(text: str) -> set[str]:
    return set(map(singular, re.findall(r"\w+", text)))


def says_it_changes_others(operation: Operation, nouns: Set[str]) -> bool:
    """Of a create: a sentence speaks of other rows, with a verb that is not known to leave them alone."""
    mentions = ((one, list(_mentions_of_others(one, nouns))) for one in _unqualified(operation))
    return any(places and _verbs_of(one, places) - _HARMLESS_IN_A_WRITE for one, places in mentions)


def says_it_changes_its_siblings(operation: Operation) -> bool:
    """Of a write to one resource: "Deactivates all other themes", or "Unused tags are pruned"."""
    said = [one for one in _said(operation) if _SIBLINGS.search(one) and not _DENIES.search(one)]
    return any(_verbs_of(one, [m.start() for m in _SIBLINGS.finditer(one)]) & _DISPLACING for one in said)


def says_it_displaces(operation: Operation, nouns: Set[str]) -> bool:
    """Of a create: it names a kind of resource, and ends, moves or uses up something: "Cancels builds"."""
    return any(nouns & _nouns_in(one) and _verbs_of(one) & _DISPLACING for one in _unqualified(operation))


def says_it_acts_on(operation: Operation, nouns: Set[str]) -> bool:
    """Of a create: it does something that is not known to be harmless to a kind that it is not given."""
    return any(_done_to(one, nouns) - _HARMLESS_IN_A_WRITE for one in _unqualified(operation))


def _done_to(sentence: str, nouns: Set[str]) -> set[str]:
    """The stems of the verbs that have one of these as their object, or as a passive's subject."""
    done = [(verb, " ".join(subject.split()[-3:])) for subject, _, verb in _PASSIVE.findall(sentence)]
    return {stem(verb) for verb, near in (*done, *_ACTIVE.findall(sentence)) if nouns & _nouns_in(near)}


def _mentions_of_others(sentence: str, nouns: Set[str]) -> Iterator[int]:
    """Where it says "the running timer", "any open ones" or "the oldest"."""
    for found in _OTHERS.finditer(sentence):
        if found[1] is None or not (nouns | {"one"}).isdisjoint(map(singular, found[1].split())):
            yield found.start()


def _verbs_of(sentence: str, objects: list[int] | None = None) -> set[str]:
    """Their stems. `objects`: places before which a verb may stand."""
    found = [verb for form in (*_LIKELY_VERBS, _THIRD_PERSON) for verb in form.findall(sentence)]
    found += [done for _, _, done in _PASSIVE.findall(sentence)]
    for place in objects or ():
        found += _BEFORE_OTHERS.findall(sentence[max(0, place - 60) : place])
        found += re.findall(r"\b(become|move|shift|lose|go|expire|end|stop|drop)s?\b", sentence[place:])
    return set(map(stem, found))


@lru_cache(maxsize=4096)
def says_input_displaces(description: str, nouns: frozenset[str]) -> bool:
    """Of an input of a write: "Also move existing tickets", or "The wallet that is debited"."""
    text = description[:MAX_TEXT].lower()
    is_of_others = _OTHERS.search(text) or re.search(r"\b(?:also|into this|with this)\b", text)
    if _done_to(text, nouns) & _DISPLACING and not _SPARES.search(text):
        return True
    return bool(is_of_others) and any(
        stem(word) in _DISPLACING or word in ("apply", "applies") for word in re.findall(r"\w+", text)
    )


def says_input_is_local(description: str, noun: str) -> bool:
    """Of a switch: it speaks of the one resource, as in "Whether the repository starts with a README"."""
    text = description[:MAX_TEXT].lower()
    return bool(re.search(rf"\b(?:the|this) (?:new )?{re.escape(noun)}", text)) and not _OTHERS.search(text)
