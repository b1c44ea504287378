"""What an operation's summary and description say that it does."""

import re
from functools import lru_cache

from assay.api.plan.roles import stated_verb
from assay.api.plan.words import singular, stem
from assay.api.safety import words
from assay.openapi import Operation

MAX_TEXT = 2000

_ADVERB = r"(?:(?:\w+ly|also|then) )*"
_OBJECT = r"(?= (?:the|an?|it|its|them|their|all|any|every|each|this|that|one|your)\b)"
_VERBS = (
    re.compile(rf"(?:^|[.!:;\n] ?){_ADVERB}(\w+s){_OBJECT}"),
    re.compile(rf"(?:\b(?:and|or|then|also|which)|,) {_ADVERB}(\w+){_OBJECT}"),
    re.compile(
        rf"\b(?:it|this|endpoint|call|request|operation|method|reading|fetching) {_ADVERB}(\w+s){_OBJECT}"
    ),
    re.compile(rf"\bwill {_ADVERB}(\w+)"),
)
_JOINED = re.compile(r"^\w+ (?:and|or|&) (\w+)")
_PASSIVE = re.compile(
    rf"((?:\w+ ){{0,4}})(?:is|are|gets?|be) {_ADVERB}({'|'.join(sorted(words.ACTED_ON))})\b"
    r"(?! (?:from|in) (?:the |this )?(?:response|result|output|list))"
)
_CONDITION = re.compile(r"\b(?:that|which|whether|if|who|not|can|may|cannot|should)\b")
_SIDE_EFFECT = re.compile(
    r"(?<!no )(?<!without )side.effect|\bno longer (?:be )?(?:in|on|available)\b"
    r"|\bone.time\b|single.use|\bonly (?:be \w+ )?once\b"
)
_FINAL = re.compile(r"(?:cannot|can't|can not) be (?:undone|reversed|reverted)|irreversibl|irrevocabl")
_UPSERT = re.compile(
    r"upsert|overwrit|or (?:update|replace|modif)|(?:update|replace)s? or\b"
    r"|(?:is|be|are) (?:replaced|updated)|^(?:save|set|put|store|write)s?\b"
)
_WHOLESALE = re.compile(
    r"\b(?:replac|overwrit)\w+ (?:the )?(?:all|every|whole|entire|full|complete|current|previous)\b"
)
_OTHERS_GO = re.compile(
    r"\b(?:latest|last|newest|most recent) \d+ (?:\w+ )?(?:are|is) kept"
    r"|\b(?:keeps?|retains?) (?:only )?the (?:\w+ ){1,2}\d+"
    r"|\b(?:others?|oldest|previous|rest|not in the \w+|not listed)(?: \w+){0,2} (?:is|are|will be) "
    r"(?:deleted|removed|dropped|evicted|deactivated|disabled|revoked|replaced)"
    r"|\b(?:delet|remov|deactivat|disabl|revok|invalidat|clos|end)\w* "
    r"(?:all |any |the )*(?:other|previous|oldest)"
)
_EVERYONE = re.compile(
    r"\b(?:system|server|site|instance|cluster).wide\b|\bglobally\b"
    r"|\b(?:to|for|affects?|of|by) (?:all|every) (?:\w+ )?"
    r"(?:user|request|client|account|visitor|tenant|customer)"
    r"|\b(?:to|for|affects?) every(?:one|body)\b"
)
_UNIQUE = re.compile(r"unique|replac|overwrit|\bone (?:\w+ )?per\b|already (?:has|exists|there)|identif")
_DISPLACING = frozenset(map(stem, words.DISPLACING)) | {"overwritten"}
_ADOPTED = re.compile(r"\b(?:filed|assigned|attached|added) (?:under|to|into) the new\b|\brotated out\b")
_IS_DONE = re.compile(rf"((?:\w+ ){{1,8}})(is|are|be|gets?) {_ADVERB}(\w+(?:ed|en))\b")
_DOES = re.compile(rf"(?:^|[.!:;\n] ?|\b(?:and|it|this|also|which) ){_ADVERB}(\w+s) (?!in |at |on |after )\w")
_IF_TAKEN = re.compile(r"\b(?:when|if)\b.*(?:upsert|already exist|same name)", re.DOTALL)
_OTHER_ROWS = re.compile(
    r"\b(?:existing|current|running|previous|earlier|earliest|older|oldest|other|any|overlapping)\b"
)
_OWN_PARTS = re.compile(
    r"\b(?:fields?|values?|spaces|characters|whitespace|properties|they|it|can|may|not)\b"
)
_ONLY_ONE = re.compile(r"\b(?:only|at most|exactly) (?:one|a single)\b|\b(?:all|the|any) others?\b")


@lru_cache(maxsize=4096)
def _text(operation: Operation) -> str:
    return f"{operation.summary}\n{operation.description[:MAX_TEXT]}".strip().lower()


def says_input_acts(description: str) -> bool:
    """Of an input of a read: "If true, deletes the message"."""
    text = description[:MAX_TEXT].lower()
    found = [
        *re.findall(r"^(?:whether to )?(\w+)", text),
        *(v for form in _VERBS for v in form.findall(text)),
    ]
    return not (words.ALWAYS_ACTING - {"enable", "disable"} | {"mark"}).isdisjoint(map(singular, found))


@lru_cache(maxsize=4096)
def verbs(operation: Operation) -> frozenset[str]:
    """The words that stand as its verbs, as far as their place in a sentence shows."""
    text = _text(operation)
    opening = re.findall(r"^\W*(\w+)", operation.description.lower())
    found = [*opening, *_JOINED.findall(text), *(verb for form in _VERBS for verb in form.findall(text))]
    return frozenset({stated_verb(operation), *map(singular, found)}) - {""}


def says_it_acts(operation: Operation) -> bool:
    text = _text(operation)
    acted_on = any(not _CONDITION.search(before) for before, _ in _PASSIVE.findall(text))
    return bool(
        verbs(operation) & words.ACTING or acted_on or _SIDE_EFFECT.search(text) or _FINAL.search(text)
    )


def says_it_is_final(operation: Operation) -> bool:
    return bool(_FINAL.search(_text(operation)) or verbs(operation) & words.IRREVERSIBLE)


def says_it_overwrites(operation: Operation) -> bool:
    return bool(_UPSERT.search(_text(operation)))


def says_it_removes_others(operation: Operation) -> bool:
    return bool(_OTHERS_GO.search(_text(operation)))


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


def says_it_displaces(operation: Operation) -> bool:
    """Of a create: "Overlapping shifts are replaced", or "Cancels running builds"."""
    # What happens only when a key is in use does not happen, since the run's keys are free.
    text = ".".join(part for part in _text(operation).split(".") if not _IF_TAKEN.search(part))
    for subject, verb, done in _IS_DONE.findall(text):
        is_of_rows = (verb == "are" or _OTHER_ROWS.search(subject)) and not _OWN_PARTS.search(subject)
        if is_of_rows and stem(done) in _DISPLACING:
            return True
    return bool(_ADOPTED.search(text)) or any(stem(verb) in _DISPLACING for verb in _DOES.findall(text))


@lru_cache(maxsize=4096)
def says_input_displaces(description: str) -> bool:
    """Of an input of a write: "Also move existing tickets", or "Lead to merge into this one"."""
    text = description[:MAX_TEXT].lower()
    said = re.findall(r"\w+", text)
    is_of_others = _OTHER_ROWS.search(text) or re.search(r"\b(?:also|all|every|into this|with this)\b", text)
    return bool(is_of_others) and any(
        stem(word) in _DISPLACING or word in ("apply", "applies") for word in said
    )
