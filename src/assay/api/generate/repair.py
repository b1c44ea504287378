"""From what the server complains of to a changed template."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from assay.api.generate.rebinding import says_absent
from assay.api.http.error_parser import ErrorMessage
from assay.api.http.exchange import Exchange
from assay.api.plan import Step
from assay.api.plan.fields import is_id
from assay.api.plan.words import singular, split, squash
from assay.api.state.names import reserved
from assay.api.state.progress import Draft
from assay.api.templates import Slot, Template
from assay.deferred import regex

CONTENT_TYPE: Slot = ("header", ("Content-Type",))

_OWN_HEADERS = ("content-type", "content-length", "if-match")
_LOCATIONS = {"body": "body", "query": "query", "querystring": "query", "header": "header", "path": "path"}
_MISSING = regex(
    r"please (?:provide|specify|supply|give)"
    r"|required|missing|mandatory|(?:not|n't|cannot) be (?:null|blank|empty|none)"
    r"|(?:must|needs? to) (?:be (?:provided|specified|supplied|set|present|given)|have an?)"
    r"|is (?:empty|blank|null)|not (?:provided|specified|set|present|supplied)\b"
    r"|must (?:provide|specify|supply)",
    re.IGNORECASE,
)
_UNWANTED = regex(
    r"extra (?:inputs|fields)|unknown (?:field|propert|param|key)|unrecognized"
    r"|unexpected (?:field|key|propert)|read.?only|should not exist"
    r"|(?:cannot|can't|must not) be (?:set|changed|modified|updated)|mutually exclusive",
    re.IGNORECASE,
)
_UNDECLARED = regex(
    r"""(?:missing|required)(?: required)?(?: (?:request|query|body))? """
    r"""(?:field|parameter|property|argument|key|header)s?:? [`'"\[]*([\w.-]+)"""
    r"""|[`'"\[]([\w.-]+)[`'"\]]:? (?:is )?(?:a )?(?:required|missing)"""
    r"""|(?:provide|specify|supply|give) (?:an? |the )?(?:valid )?[`'"]?(\w+)\W*$"""
    r"""|^([\w.-]+) (?:is|field is) (?:required|missing)""",
    re.IGNORECASE,
)
_IDENTIFIER = regex(r"\b[a-z]+(?:(?:[A-Z]|_)[a-z]+)+\b|^[a-z]+(?=: )")
_HUMANISED = regex(r"^([A-Z][a-z]+(?: [a-z]+){0,2}) can(?:'t|not) be blank")
_CHOICES = regex(
    r"(?:one of|choose from|\b(?:valid|allowed|permitted|supported|accepted|possible) \w+(?: are| is)?"
    r"|(?:(?:should|must) be|expected)(?= ['\"`]))(?: the following(?: values)?)?:? *(.+)",
    re.IGNORECASE,
)
_QUOTED = r"""(['"`])([^'"`]{1,60})['"`]"""
_JOINT = r"(?:,? or |,? and |, ?| ?\| ?)"
_QUOTED_LIST = regex(rf"[\[({{]? ?{_QUOTED}(?:{_JOINT}{_QUOTED})*")
_BARE_LIST = regex(rf"[\[({{]? ?([\w./:+*-]+(?:{_JOINT}[\w./:+*-]+)+)")
_SOLE_CHOICE = regex(
    r"(?:(?:supported|allowed|accepted) \w+s(?: are)?:|must (?:be set to|equal)) ([\w./+-]*\w)\.?$",
    re.IGNORECASE,
)
_EXAMPLE = regex(rf"\b(?:e\.g\.|for example|such as|like),?:? {_QUOTED}", re.IGNORECASE)
_ONE_INPUT = regex(r"(?:one of|either)(?: the following)?(?: fields| parameters)?:? *(.+)", re.IGNORECASE)
_HEADER = regex(r"""([A-Z]\w*(?:-\w+)+)[`'"]? header|[Hh]eader:? [`'"]?(\w+(?:-\w+)+)""")
_NUMBER = r" (-?\d{1,15}(?:\.\d+)?)"
_LIMITS = [
    (regex(pattern, re.IGNORECASE), sign, strict)
    for pattern, sign, strict in (
        (
            r"(?:at least|or equal to(?<=greater than or equal to)|>="
            rf"|minimum(?: length)?(?: of| is)?|no less than|between){_NUMBER}",
            1,
            False,
        ),
        (
            r"(?:at most|or equal to(?<=less than or equal to)|<="
            rf"|maximum(?: length)?(?: of| is)?|no more than|exceed|between \S+ and){_NUMBER}",
            -1,
            False,
        ),
        (rf"(?:be|is) (?:greater|more|longer) than{_NUMBER}", 1, True),
        (rf"(?:be|is) (?:less|fewer|shorter) than{_NUMBER}", -1, True),
    )
]
_KINDS = [
    (
        regex(
            rf"(?:valid|invalid|be|not|expected|well-formed)(?: an?| of type| type)? ['\"]?(?:{words})\b",
            re.IGNORECASE,
        ),
        rules,
    )
    for words, rules in (
        ("e-?mail", {"format": "email"}),
        ("ur[li]", {"format": "uri"}),
        ("uuid|guid", {"format": "uuid"}),
        ("datetime|date-time|timestamp", {"format": "date-time"}),
        ("date", {"format": "date"}),
        ("ip(?:v4)?", {"format": "ipv4"}),
        ("colou?r|hex", {"format": "color"}),
        ("cron", {"format": "cron"}),
        ("time ?zone", {"format": "timezone"}),
        ("json", {"format": "json"}),
        ("int|integer|number|numeric", {"type": "integer"}),
        ("bool|boolean", {"type": "boolean"}),
        ("list|array", {"type": "array"}),
        ("dict|dictionary|object|map|mapping", {"type": "object"}),
        ("str|string", {"type": "string"}),
    )
]
_FORMATS = {
    name: regex(cue, re.IGNORECASE)
    for name, cue in {
        "byte": "base64",
        "json": r"json.{0,12}(?:valid|pars|decod)|(?:pars|decod).{0,20}json",
        "integer": "atoi|parse_?int|literal for int|numberformat",
        "fqdn": "not canonical|trailing dot|fully.qualified|fqdn",
        "duration": "(?:invalid|parse|parsing) duration",
    }.items()
}
_MEDIA_TYPE = regex(r"application/[\w.-]+\+json")
_PATTERN = regex(r"""match(?: the)?(?: pattern| regex| regular expression)?:? ['"/](.+)['"/]""")


def repair(
    step: Step, template: Template, draft: Draft, messages: Sequence[ErrorMessage], *, adding: bool
) -> Template | None:
    """None if nothing that the server said leads to a different request.

    `adding`: the error is about the request's content, so a field that it only mentions is worth adding.
    """
    known = {*((item.location, item.path) for item in step.fields), *draft.sent}
    changed, seen = template, set[Slot]()
    if rivals := _rivals(messages, known):
        return _with_one_of(template, draft, rivals)
    for message in sorted(messages, key=lambda message: not message.where):
        if seen and not message.where and any(c.where for c in messages):
            break  # The summary only repeats the details.
        for slot in _slots(step, draft, message, known):
            relevant = adding or slot in draft.sent or _MISSING.search(message.text)
            if relevant and slot not in seen and (slot[0] != "path" or slot in draft.sent):
                mended = _mend(changed, draft, slot, message.text)
                if mended != changed:
                    changed = mended
                    seen.add(slot)
    return changed if seen else None


def _rivals(messages: Sequence[ErrorMessage], known: set[Slot]) -> list[Slot]:
    """In "give one of weight or volume" the choices are inputs, not values."""
    by_name = {squash(slot[1][-1]): slot for slot in sorted(known, key=lambda s: -len(s[1])) if slot[1]}
    for message in messages:
        offer = _ONE_INPUT.search(message.text)
        slots = [by_name[name] for name in map(squash, _listed(offer[1]) if offer else ()) if name in by_name]
        if len(slots) > 1:
            return sorted(slots, key=lambda slot: is_id(slot[1][-1]))
    return []


def _with_one_of(template: Template, draft: Draft, rivals: Sequence[Slot]) -> Template | None:
    """The first that has not been sent alone."""
    sent = [slot for slot in rivals if slot in draft.sent]
    untried = rivals[rivals.index(sent[0]) + 1 :] if len(sent) == 1 else sent or rivals
    if not untried:
        return None
    for slot in rivals:
        template = template.edited(slot, include=False, demanded=False)
    return template.including(untried[0]).edited(untried[0], demanded=True)


def with_media_type(template: Template, exchange: Exchange) -> Template | None:
    """A 415 may name the flavour of JSON that it wants, where the spec says only JSON."""
    offered = exchange.headers.get("accept-patch", "") + " " + exchange.text[:1000]
    named = _MEDIA_TYPE.search(offered) if exchange.status == 415 else None
    if not named or "json-patch" in named[0] or CONTENT_TYPE in template.edits:
        return None
    return template.with_value(CONTENT_TYPE, named[0])


def mentioned(step: Step, draft: Draft, messages: Sequence[ErrorMessage]) -> list[Slot]:
    """The inputs that the server's answer is about."""
    known = {*((item.location, item.path) for item in step.fields), *draft.sent}
    if rivals := _rivals(messages, known):
        return [next((slot for slot in rivals if slot in draft.sent), rivals[0])]
    return list(dict.fromkeys(slot for message in messages for slot in _slots(step, draft, message, known)))


def says_missing(messages: Sequence[ErrorMessage]) -> bool:
    return any(_MISSING.search(message.text) for message in messages)


def blames_path(step: Step, messages: Sequence[ErrorMessage]) -> bool:
    """By its place, or by a name as telling as `collection_id` that no other input has."""
    others = {squash(item.leaf) for item in step.fields if item.location != "path"}
    names = {squash(name) for key in step.keys for name in key.names if len(split(name)) > 1} - others
    placed = any(message.where[:1] == ("path",) and len(message.where) > 1 for message in messages)
    return placed or any(name in squash(message.text[:200]) for message in messages for name in names)


def _slots(step: Step, draft: Draft, message: ErrorMessage, known: set[Slot]) -> list[Slot]:
    default = (
        "body" if step.operation.bodies or step.operation.method in ("POST", "PUT", "PATCH") else "query"
    )
    # A field for which values are offered is wanted too, though the spec may omit it.
    where, missing = message.where, bool(_MISSING.search(message.text) or _CHOICES.search(message.text))
    location = (
        _LOCATIONS.get(where[0]) if where and (len(where) > 1 or ("body", where) not in known) else None
    )
    where = where[1:] if location else where
    if where and (slot := _locate(where, location, default, known, missing)):
        if not any(other[0] == slot[0] and other[1][:-1] == slot[1] for other in known):
            return [slot]
        inner = {other for other in known if other[1][: len(slot[1])] == slot[1] and other != slot}
        return _mentioned(message.text, inner, draft) or [slot]
    if (header := _HEADER.search(message.text)) and (
        name := header[1] or header[2]
    ).lower() not in _OWN_HEADERS:
        return [
            next(
                (s for s in known if s[0] == "header" and s[1][0].lower() == name.lower()),
                ("header", (name,)),
            )
        ]
    found = _mentioned(message.text, known, draft)
    if not found and (named := _UNDECLARED.search(message.text)):
        name = next(filter(None, named.groups()))
        kind = (
            "header"
            if "header" in named[0].lower()
            else "query"
            if "parameter" in named[0].lower()
            else default
        )
        return [(kind, tuple(name.split(".")) if kind == "body" else (name,))]
    if not found and missing and (name := _field_in(message.text)):
        return [(default, (name,))]
    return found


def _field_in(text: str) -> str | None:
    """A name that is written as code, or the one that Rails has turned into the words of its message."""
    if identifier := _IDENTIFIER.search(text):
        return identifier[0]
    humanised = _HUMANISED.search(text)
    return humanised[1].lower().replace(" ", "_") if humanised else None


def _locate(
    where: Sequence[str], location: str | None, default: str, known: set[Slot], missing: bool
) -> Slot | None:
    """Follow the server's names through the inputs, passing over any that label a branch of a union."""
    for place in [location] if location else [default, "query", "header", "path"]:
        paths = {tuple(map(squash, path)): path for kind, path in known if kind == place}
        reached: tuple[str, ...] = ()
        for name in where:
            reached = (*reached, squash(name)) if (*reached, squash(name)) in paths else reached
        if reached and missing and reached[-1] != squash(where[-1]):
            return place, (*paths[reached], where[-1])
        endings = sorted(path for names, path in paths.items() if names[-1:] == (squash(where[-1]),))
        if reached or endings:
            return place, paths[reached] if reached else min(endings, key=len)
    return (location or default, tuple(where)) if missing else None


def _mentioned(text: str, known: set[Slot], draft: Draft) -> list[Slot]:
    """Inputs that a sentence names, or whose value it quotes."""
    words = [singular(word) for word in split(text)]
    runs = {"".join(words[at : at + size]) for size in range(1, 5) for at in range(len(words))}
    found = []
    for slot in sorted(known, key=lambda slot: (len(slot[1]), slot)):
        name = "".join(map(singular, split(slot[1][-1]))) if slot[1] else ""
        reachable = len(slot[1]) < 2 or (slot[0], slot[1][:-1]) in draft.sent
        value = draft.sent[slot].value if slot in draft.sent else None
        named = name in runs and slot[0] not in ("path", "header")
        if slot[1] and reachable and (named or _quotes(text, value)):
            found.append((name, slot))
    # `branch` is not meant where the text says `new_branch_name`.
    names = {name for name, _ in found}
    longest = [
        slot
        for name, slot in found
        if re.search(rf"[`'\"]{re.escape(slot[1][-1])}[`'\"]", text)
        or not any(name in other for other in names - {name})
    ]
    absent = [slot for slot in longest if slot not in draft.sent]
    if absent and _MISSING.search(text):
        return _one_alternative(text, absent)
    quoted_ones = [slot for slot in longest if slot in draft.sent and _quotes(text, draft.sent[slot].value)]
    return (quoted_ones or longest)[:3]


def _quotes(text: str, value: Any) -> bool:
    if not isinstance(value, str) or value.lower() not in text.lower():
        return False
    return (
        len(value) > 7 or (len(value) > 3 and not value.isalpha()) or f"'{value}'" in text.replace('"', "'")
    )


def _one_alternative(text: str, absent: list[Slot]) -> list[Slot]:
    """Of "`id` or `name` is required" one will do, and not an id that nothing would supply."""
    if len(absent) < 2 or not re.search(r"\bor\b|one of", text):
        return absent[:3]
    return [min(absent, key=lambda slot: (is_id(slot[1][-1]), text.find(slot[1][-1]), len(slot[1][-1])))]


def _mend(template: Template, draft: Draft, slot: Slot, text: str) -> Template:
    edit, sent = template.edit(slot), draft.sent.get(slot)
    if _UNWANTED.search(text):
        return template.edited(slot, include=False) if sent else template
    rules = {**edit.rules, **dict(_rules(text, sent.value if sent else None))}
    if sent is None:
        if edit.include is not None:
            return template
        demanded = {"demanded": True} if _MISSING.search(text) else {}
        return template.including(slot).edited(slot, include=True, rules=rules, **demanded)
    if says_absent(text) and type(sent.value) is int and isinstance(sent.origin, tuple):
        rules["minimum"] = 10**9  # It is an id, so a small number would be somebody's.
    if rules != edit.rules:
        return template.edited(slot, rules=rules, choice=0)
    if sent.value in ({}, []) and "minProperties" not in rules:
        return template.edited(slot, rules={**rules, "minProperties": 1})
    needed = sent.required or edit.include or _MISSING.search(text)
    if edit.choice + 1 < sent.options and (needed or edit.choice == 0):
        return template.edited(slot, choice=edit.choice + 1)
    return template if sent.required or edit.demanded else template.edited(slot, include=False)


def _rules(text: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Schema keywords for what a message demands."""
    choices = _CHOICES.search(text)
    if values := _listed(choices[1] if choices else "") or _SOLE_CHOICE.findall(text):
        numeric = type(value) in (int, float) and all(re.fullmatch(r"-?\d{1,15}", one) for one in values)
        yield "enum", [*map(int, values)] if numeric else reserved(values)
        return
    for pattern, sign, strict in _LIMITS:
        if limit := pattern.search(text):
            number = float(limit[1])
            if isinstance(value, str | list):
                keyword = ("min" if sign > 0 else "max") + ("Length" if isinstance(value, str) else "Items")
                yield keyword, int(number) + sign * strict
            else:
                yield ("exclusiveM" if strict else "m") + ("inimum" if sign > 0 else "aximum"), number
    if example := _EXAMPLE.search(text):
        yield "examples", [example[2]]
    if pattern_given := _PATTERN.search(text):
        yield "pattern", pattern_given[1]
    kind: Mapping[str, str] = next((rules for pattern, rules in _KINDS if pattern.search(text)), {})
    yield from kind.items()
    yield from (("format", name) for name, pattern in _FORMATS.items() if pattern.search(text))


def _listed(text: str) -> list[str]:
    """The values that a text begins with. Whatever follows them is the server's talk."""
    if spaced := re.match(r"\[([\w -]+)\]", text.strip()):
        return spaced[1].split()
    if quoted := _QUOTED_LIST.match(text):
        return [value for _, value in re.findall(_QUOTED, quoted[0])]
    bare = _BARE_LIST.match(text)
    return re.split(_JOINT, bare[1].rstrip(".")) if bare else []
