"""What an operation's summary and description say that it does.

A verb is found by its place in a sentence, and must be one that is known to be harmless there.
"""

import re
from collections.abc import Set
from functools import lru_cache

from assay.api.plan.roles import stated_verb
from assay.api.plan.words import singular, stem
from assay.api.safety import words
from assay.deferred import regex
from assay.openapi import Operation

MAX_TEXT = 2000


def any_of(names: Set[str]) -> str:
    return f"(?:{'|'.join(sorted(names))})"


ADVERB = r"(?:(?:\w+ly|also|then|first) )*"
_OBJECT = r"(?= (?:the|an?|it|its|them|their|all|any|every|each|this|one|your)\b)"
_ITSELF = r"(?:it|this|endpoint|call|request|operation|method|reading|fetching)"
# Places where only a verb can stand: "Locks the job", "and locks it", "this call locks the job".
_SURE_VERBS = (
    regex(rf"(?:^|[.!:;\n] ?){ADVERB}(\w+s){_OBJECT}"),
    regex(rf"\band {ADVERB}(\w+s)(?= (?:the|an?|it|its|them|their)\b)"),
    regex(rf"\b{_ITSELF} {ADVERB}(\w+s){_OBJECT}"),
    regex(rf"\b(?:opening|viewing|reading|fetching|retrieving)(?: \w+){{1,4}} {ADVERB}(\w+s){_OBJECT}"),
)
_LIKELY_VERBS = (
    *_SURE_VERBS,
    regex(rf"(?:\b(?:and|or|then|also|which)|,) {ADVERB}(\w+){_OBJECT}"),
    regex(rf"\bwill {ADVERB}(\w+)"),
)
_IMPERATIVE = regex(r"^(\w+)(?= (?:the|an?|one|next)\b)")
_INSTRUCTION = regex(
    r"(?!.*\bwill\b)(?:to \w+|for example\b|\w+[^s\W] (?:the|your)\b)(?!.*, (?:it|this|the) )"
)
_JOINED = regex(r"^\w+ (?:and|or|&) (\w+)")
_PASSIVE = regex(rf"((?:\w+ ){{0,8}})(is|are|be|gets?) {ADVERB}(\w+(?:ed|en)|set|put|cut|lost|made)\b")
_OF_THE_ANSWER = regex(r" (?:from|in) (?:the |this )?(?:response|result|output|list)")
_CONDITION = regex(r"\b(?:that|which|whether|if|who|not|can|may|cannot|should)\b")
# A clause that names a write as the cause, so that the read is not.
_ON_A_WRITE = regex(
    r"[^.\n]*\bwhen(?:ever)? (?:an?|any) (?:\w+ ){1,2}is (?:deleted|created|added|saved)\b[^.\n]*"
)
_SIDE_EFFECT = regex(
    r"(?<!no )(?<!without )side.effect|\bno longer (?:be )?(?:in|on|available|visible)\b"
    r"|\bone.time\b|single.use|\bonly (?:(?:be )?\w+ )?once\b|\bnot be \w+ again\b"
    r"|\bcounts (?:as|against|towards?)\b"
)
_FINAL = regex(r"(?:cannot|can't|can not) be (?:undone|reversed|reverted)|irreversibl|irrevocabl")
_SOFT = regex(r"\bsoft|trash|recycle bin|\barchives\b|\bmarks?\b|\bcan be (?:restored|recovered)")
_UPSERT = regex(
    r"upsert|overwrit|or (?:update|replace|modif)|(?:update|replace)s? or\b"
    r"|(?:is|be|are) (?:replaced|updated)|^(?:save|set|put|store|write)s?\b"
)
_WHOLESALE = regex(
    r"\b(?:replac|overwrit)\w+ (?:the )?(?:all|every|whole|entire|full|complete|current|previous)\b"
)
_EVERYONE = regex(
    r"\b(?:system|server|site|instance|cluster).wide\b|\bglobally\b"
    r"|\b(?:to|for|affects?|of|by) (?:all|every) (?:\w+ )?"
    r"(?:user|request|client|account|visitor|tenant|customer)"
    r"|(?<!visible )(?<!available )(?<!readable )\b(?:to|for|affects?) every(?:one|body)\b"
)
_UNIQUE = regex(r"unique|replac|overwrit|\bone (?:\w+ )?per\b|already (?:has|exists|there)|identif")
_ON_READING = regex(
    r"\b(?:first|until|once|when|after|each|every)\b(?: \w+){0,4} (?:opened|viewed|fetched|read|retrieved)\b"
    r"|\b(?:on|after|each|every) (?:first )?(?:read|view|fetch|download|access|retrieval)\b"
)
_READING = regex(
    r"\b(?:opened|viewed|viewing|fetched|fetching|retriev\w+|accessed|downloaded|collected|seen|unread|self.destructs?)\b"
    r"|\b(?:after|on|upon|once|when|each|every|first|is|was|been|has) (?:\w+ )?"
    r"(?:read(?!.only)|reading|opening|opens|views?|fetch|access|download)\b|\bone.time\b|\bsingle.use\b"
)
_ON_LISTING = regex(r"\b(?:first|until|once|when|after)\b(?: \w+){0,4} (?:listed|polled|in (?:a|the) list)\b")
_HARMLESS_IN_A_READ = frozenset(map(stem, words.READING_VERBS))
_SECTION = regex(
    r"^[ \t]*(?:#+ |\*\*|[:@])?"
    r"(arg(?:ument)?s|param(?:eter)?s?|returns?|raises|yields|throws|examples?|notes?|warning)"
    r"(?:(?::\*\*|\*\*:?|:|\n[ \t]*-{3,})?[ \t]*$"
    r"|(?:(?<=[:@]param)|(?<=[:@]return)|(?<=:returns)|(?<=:raises)):? )",
    re.IGNORECASE | re.MULTILINE,
)
_CODE = regex(r"```.*?(?:```|$)|\]\([^)]*\)|<[^>]*>|https?://\S*[^\s.]|[`*\[\]]", re.DOTALL)


@lru_cache(maxsize=4096)
def _text(operation: Operation) -> str:
    return f"{operation.summary}\n{body_and_arguments(operation.description)[0]}".strip().lower()


def body_and_arguments(text: str) -> tuple[str, str]:
    """A description may be a docstring. What that says of results and errors tells of no effect."""
    body, *sections = _SECTION.split(text[:MAX_TEXT])
    pairs = list(zip(map(str.lower, sections[::2]), sections[1::2], strict=True))
    entries = (one for heading, one in pairs if heading.startswith(("arg", "param")))
    notes = (one for heading, one in pairs if heading.startswith(("note", "warn")))
    return "\n\n".join([body, *notes]), "\n\n".join(entries)


def sentences(text: str) -> list[str]:
    parts = re.split(r"[.!?;](?:\s|$)|\n\n|\n\s*-", _CODE.sub("", text[:MAX_TEXT].lower()))
    return [" ".join(part.split()) for part in parts if part.strip()]


def _said(operation: Operation) -> list[str]:
    return [operation.summary.lower(), *sentences(body_and_arguments(operation.description)[0])]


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
    opening = re.findall(r"^\W*(\w+)", operation.description.lower())
    # Past the first sentence, a command ("Replace the token, then run this") is one to the reader.
    said = _said(operation)
    text = "\n".join([*said[:2], *(one for one in said[2:] if not _INSTRUCTION.match(one))])
    found = [*opening, *_JOINED.findall(text), *(v for form in _LIKELY_VERBS for v in form.findall(text))]
    return frozenset({stated_verb(operation), *map(singular, found)}) - {""}


def says_it_acts(operation: Operation) -> bool:
    """Of a read."""
    text = _ON_A_WRITE.sub("", _text(operation))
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
        or _ON_READING.search(text)
        or _FINAL.search(text)
    )


def says_it_is_final(operation: Operation) -> bool:
    return bool(_FINAL.search(_text(operation)) or verbs(operation) & (words.IRREVERSIBLE - {"book"}))


def says_it_only_hides(operation: Operation) -> bool:
    return bool(_SOFT.search(_text(operation)))


def says_it_overwrites(operation: Operation) -> bool:
    return bool(_UPSERT.search(_text(operation)))


def says_it_replaces_all(operation: Operation) -> bool:
    return bool(_WHOLESALE.search(_text(operation)))


def says_it_affects_everyone(operation: Operation) -> str:
    """The words that do, as a reason."""
    return f'it says "{found[0]}"' if (found := _EVERYONE.search(_text(operation))) else ""


def says_it_is_a_key(description: str) -> bool:
    """Of an input: that no two records share its value."""
    return bool(_UNIQUE.search(description[:MAX_TEXT].lower()))


def speaks_of_reading(description: str) -> bool:
    """Of a field: "New until it is first opened", or "Burn after reading"."""
    return bool(_READING.search(description[:MAX_TEXT].lower()))


def says_listing_changes_it(description: str) -> bool:
    return bool(_ON_LISTING.search(description[:MAX_TEXT].lower()))


def says_input_is_local(description: str, noun: str) -> bool:
    """Of a switch: it speaks of the one resource, as in "Whether the repository starts with a README"."""
    return bool(re.search(rf"\b(?:the|this) (?:new )?{re.escape(noun)}", description[:MAX_TEXT].lower()))
