"""Why a proposal that code cannot confirm is wrong, if code can tell. What survives this only ever warns."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from assay.api.oracles.fields import Field
from assay.api.oracles.phrases import bounded
from assay.api.oracles.predicates import Predicate, Scalar, is_number, show
from assay.api.oracles.wording import (
    COMPARISON,
    NEGATION,
    NUMBER,
    NUMERAL,
    QUOTED,
    STANDARDS,
    number_in,
    phrase,
    relation_in,
    unquoted,
)
from assay.api.plan.words import singular, split
from assay.evidence import find_quote

_UNSAID = "the quote does not say this"

_LOOSE = phrase(
    r"\b(?:e\.?g\b|for (?:example|instance)|such as|usually|typically|generally|normally|often|mostly"
    r"|commonly|sometimes|might|recommended|ideally|preferably|approximately|among others|previously"
    r"|formerly|no longer(?! than))\b"
)
_DENIED = phrase(
    r"(?:\b(?:not|never|cannot|instead of|rather than|other than)|n't)(?: (?:be|necessarily|always))? $"
)
_BOUND = phrase(
    rf"{COMPARISON} ?(?P<bound>{NUMBER})|(?P<low>{NUMBER}) ?(?:and|to|through|-|\.\.) ?(?P<high>{NUMERAL})"
)
_OR_BEYOND = phrase(
    rf"(?P<bound>{NUMBER})(?: \w+)? or (?:(?P<above>more|greater|higher|above|later)|less|fewer|lower|below)"
)
_WITH_A_UNIT = phrase(r"\d ?(?:%|(?!and\b|or\b|to\b)[a-z])")
_EITHER = phrase(r"\b(?:either|one of)\b")
_ANCHORED = re.compile(r"\^\S+\$")
_NOT_NEGATIVE = phrase(r"\b(?:non-?|(?:never|not|cannot)(?: \w+){0,2} )negative|\bunsigned\b")
_POSITIVE = phrase(r"(?<!not )(?<!non-)\bpositive\b(?! or)")
_ABSENT = phrase(
    r"\b(?:never|not)(?: always)? (?:returned|included|shown|present|set)\b|\bonly (?:\w+ )?(?:if|when)\b"
)
_DESCENDS = phrase(r"\bdescending|\breverse|\b(?:newest|latest|most|highest|largest)(?: \w+)? first")
_ASCENDS = phrase(r"\bascending|\b(?:oldest|earliest|least|lowest|smallest|cheapest|nearest)(?: \w+)? first")

_QUANTITY = (
    r"\d|%|\b(?:negative|positive|zero|unsigned|percent\w*|fraction|probability|ratio|share|half|dozen"
    r"|hundred|thousand|million|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|empty|blank|single|pair)\b"
    r"|\ban? (?:minute|hour|day|week|month|year|\w*byte)\b"
)
_RELATION = (
    rf"{COMPARISON}|\b(?:same|match\w*|echo\w*|cop(?:y|ied)|repeat\w*|mirror\w*|differ\w*|exceed\w*"
    r"|preced\w+|follow\w*|within|among|one of|contain\w*|includ\w+|only|always|never|cap\w*|limit\w*"
    r"|filter\w*|restrict\w*|requested|asked|sent|given|sum|total|plus|add\w*|number of|count\w*"
    r"|how many|length|until|since|from)\b"
)
# What a sentence must at least touch on to be evidence for an operator.
_TOPICS = {
    "between": phrase(_QUANTITY),
    "present": phrase(
        r"\b(?:always|never|every|each|required|guarantee\w*|present|set|given|filled|included|when|once)\b"
    ),
    "absent": phrase(
        r"\b(?:only|never|absent|omitted|null|empty|missing|left out|unset|not|no|until|unless|when|once)\b"
    ),
    "unique": phrase(r"\b(?:unique\w*|distinct|duplicat\w+|twice|once|repeat\w*|set of|no two)\b"),
    "pattern": phrase(
        rf"{QUOTED}|\b(?:letters?|digits?|characters?|capitals?|hex\w*|\w*case|prefix\w*|start\w*|begin\w*"
        r"|ends?|ending|followed|form\w*|pattern|match\w*|separat\w+|hyphens?|dash\w*|spaces?|ISO|RFC)\b"
    ),
    "type": phrase(
        r"\b(?:string|text|integer|whole|number|numeric|decimal|boolean|true|false|array|list|object|count)\b"
    ),
    "ascending": phrase(r"\b(?:order\w*|sort\w*|first|last|chronological\w*|alphabetical\w*)\b"),
}
_TOPICS["descending"] = _TOPICS["ascending"]
_TIME = r"date|time|day|moment|instant|UTC|ISO|RFC|YYYY|when"
_FORMAT_TOPICS = {
    **dict.fromkeys(("date", "date-time", "time", "iso-8601", "written-date"), _TIME),
    **dict.fromkeys(("url", "uri-reference"), r"URL|URI|link|address|https?|location"),
    "duration": r"duration|period|ISO",
    "unix-time": r"unix|epoch|1970",
    "email": r"mail",
    "uuid": r"UUID|GUID|4122|universally",
    "ip": r"\bIP",
    "country": r"country|3166",
    "currency": r"currency|4217",
    "language": r"language|locale|BCP|639",
    "media-type": r"MIME|media|content.type",
    "base64": r"base.?64",
    "hex": r"hex|SHA|MD5|digest",
    **dict.fromkeys(("integer", "decimal"), r"integer|whole|number|numeric|decimal|digits"),
}
_KINDS_OF_ISO_8601 = {"date", "date-time", "time", "iso-8601"}


@dataclass(frozen=True)
class Evidence:
    field: Field
    quote: str
    text: str  # the whole of the sentences that the quote touches
    description: str  # that they stand in
    is_of_input: bool = False  # the description is that of the input which the field is compared with


def refutation(predicate: Predicate, evidence: Evidence) -> str | None:
    return next(filter(None, (rule(predicate, evidence) for rule in _RULES)), None)


def _literal(predicate: Predicate) -> float | None:
    other = predicate.other
    return other.target if other and other.kind == "value" and is_number(other.target) else None


def _is_bound(predicate: Predicate) -> bool:
    return predicate.op == "between" or _literal(predicate) is not None


def _is_only_an_example(_: Predicate, evidence: Evidence) -> str | None:
    span = find_quote(evidence.quote, evidence.text)
    lead = evidence.text[: span.end] if span else evidence.text
    before = evidence.text[: span.start] if span else ""
    # "Four digits, such as 0420" states a rule before its example.
    is_loose = _LOOSE.search(before) or _LOOSE.match(evidence.quote) or (not span and _LOOSE.search(lead))
    return (
        "the sentence is an example, a condition or a denial" if is_loose or _DENIED.search(before) else None
    )


def _is_of_another_type(predicate: Predicate, evidence: Evidence) -> str | None:
    field, op = evidence.field, predicate.op
    if field.schema.type is None:
        return None
    if predicate.measure == "size" or op in ("unique", "ascending", "descending"):
        suits = field.is_list
    elif (
        predicate.measure == "length"
        or op == "pattern"
        or (op == "format" and predicate.argument != "unix-time")
    ):
        suits = field.type in ("string", None)
    elif op == "type":
        suits = predicate.argument in (
            field.schema.type,
            "integer" if field.schema.type == "number" else None,
        )
    else:
        suits = not _is_bound(predicate) or field.type in ("integer", "number", "string", None)
    return None if suits else "it does not suit the field's type"


def _is_named(value: Scalar, text: str) -> bool:
    return find_quote(show(value).strip('"') or "empty", text) is not None


def _invents_a_condition(predicate: Predicate, evidence: Evidence) -> str | None:
    values = predicate.when.test.values if predicate.when else ()
    unnamed = [v for v in values if not isinstance(v, bool) and not _is_named(v, evidence.description)]
    return f"{show(unnamed[0])} is not in the quote" if unnamed else None


def _denies_presence(predicate: Predicate, evidence: Evidence) -> str | None:
    return (
        _UNSAID
        if predicate.op == "present" and not predicate.when and _ABSENT.search(evidence.text)
        else None
    )


def _is_off_topic(predicate: Predicate, evidence: Evidence) -> str | None:
    """An invented `price > 0` dies here: "The price in cents" speaks of no bound."""
    if predicate.op in ("one_of", "none_of"):
        unnamed = [value for value in predicate.values if not _is_named(value, evidence.description)]
        return f"{show(unnamed[0])} is not in the quote" if unnamed else None
    if predicate.op == "format":
        is_on_topic = re.search(
            _FORMAT_TOPICS.get(predicate.argument, predicate.argument), evidence.text, re.I
        )
    else:
        topic = _TOPICS.get("between" if _is_bound(predicate) else predicate.op)
        is_on_topic = topic.search(evidence.text) if topic else re.search(_RELATION, evidence.text, re.I)
    return None if is_on_topic else _UNSAID


def _stated_bounds(text: str) -> list[Predicate]:
    found = [bounded(">=" if m["above"] else "<=", number_in(m["bound"])) for m in _OR_BEYOND.finditer(text)]
    for match in _BOUND.finditer(text):
        if match["low"]:
            found += [
                bounded(">=", number_in(match["low"])),
                bounded("<=", number_in(match["high"])),
            ]
        elif (relation := relation_in(match["comparison"])) != "==":
            found.append(bounded(relation, number_in(match["bound"])))
    if _NOT_NEGATIVE.search(text):
        found.append(bounded(">=", 0))
    elif _POSITIVE.search(text):
        found += [bounded(">", 0), bounded(">=", 0)]
    return found


def _side(bound: Predicate) -> tuple[str, float, bool]:
    """Which side it limits, at which number, and whether that number is ruled out."""
    if (literal := _literal(bound)) is not None:
        return bound.op[0], literal, True
    return (">", bound.min, False) if bound.min is not None else ("<", bound.max or 0, False)


def _contradicts_a_bound(predicate: Predicate, evidence: Evidence) -> str | None:
    if not _is_bound(predicate) or predicate.op in ("==", "!="):
        return None
    ends = [bounded(op, end) for op, end in ((">=", predicate.min), ("<=", predicate.max)) if end is not None]
    stated = [_side(bound) for bound in _stated_bounds(evidence.text)]
    for side, number, is_strict in map(_side, ends or [predicate]):
        same_side = [(n, strict) for s, n, strict in stated if s == side]
        # "More than 0" and "at least 1" say the same of whole numbers.
        step = 1 if side == ">" else -1
        if any(number + step * is_strict == n + step * strict for n, strict in same_side):
            continue
        if any(number == n for _, n, _ in stated):
            return _UNSAID
        has_unit = _WITH_A_UNIT.search(evidence.text) is not None
        if same_side and not (has_unit and _may_be_converted(number, [n for n, _ in same_side])):
            return f"{number} is not in the quote"
    return None


def _may_be_converted(number: float, stated: list[float]) -> bool:
    """From hours to seconds, say, or from megabytes to bytes or a percentage to a share."""
    factors = (7, 24, 60, 100, 1000, 1024, 1440, 3600, 86400, 604800, 10**6, 2**20, 10**9, 2**30)
    return any(number in (one * factor, one / factor) for one in stated if one for factor in factors)


def _leaves_a_value_out(predicate: Predicate, evidence: Evidence) -> str | None:
    if predicate.op != "one_of" or predicate.when:
        return None
    names = {singular(name) for name in evidence.field.siblings}
    marked = (
        {unquoted(value).lower() for value in re.findall(QUOTED, evidence.text)}
        - names
        - {*evidence.field.siblings}
    )
    # In "draft, live or retired", a word that follows one of the values in the list is a value too.
    ours = "|".join(re.escape(str(value)) for value in predicate.values)
    marked |= set(re.findall(rf"\b(?:{ours}),? or ([a-z_-]+)[.;]?$", evidence.text.lower()))
    is_partial = marked - {show(value).strip('"').lower() for value in predicate.values}
    spans_more = all(map(is_number, predicate.values)) and len(_stated_bounds(evidence.text)) > 1
    return _UNSAID if is_partial or (spans_more and len(predicate.values) < 3) else None


def _turns_a_list_round(predicate: Predicate, evidence: Evidence) -> str | None:
    spans = filter(None, (find_quote(str(value), evidence.text) for value in predicate.values))
    first = min((span.start for span in spans), default=0)
    is_denied = _DENIED.search(evidence.text[:first].rstrip("`'\"")) is not None
    says_either = not NEGATION.search(evidence.text) and _EITHER.search(evidence.text) is not None
    return _UNSAID if {"one_of": is_denied, "none_of": says_either}.get(predicate.op) else None


def _names_another_pattern(predicate: Predicate, evidence: Evidence) -> str | None:
    stated = _ANCHORED.findall(evidence.text)
    return _UNSAID if predicate.op == "pattern" and stated and predicate.argument not in stated else None


def _names_another_format(predicate: Predicate, evidence: Evidence) -> str | None:
    if predicate.op != "format":
        return None
    named = {name for name, pattern in STANDARDS.items() if pattern.search(evidence.text)}
    is_a_kind_of_it = named & _KINDS_OF_ISO_8601 and predicate.argument in _KINDS_OF_ISO_8601
    has_time = re.search(r"(?i)time|\bhh", evidence.text) is not None
    is_a_kind_of_it = is_a_kind_of_it and predicate.argument != (
        "date" if has_time else "date-time" * ("date" in named)
    )
    is_finer = predicate.argument == "unix-time" and "millisecond" in evidence.text.lower()
    return (
        _UNSAID if (named and predicate.argument not in named and not is_a_kind_of_it) or is_finer else None
    )


def _names_another_case(predicate: Predicate, evidence: Evidence) -> str | None:
    cues = {"a-z": "lower|small", "A-Z": "upper|capital"}
    said = {letters for letters, cue in cues.items() if re.search(cue, evidence.text, re.IGNORECASE)}
    used = {letters for letters in cues if letters in predicate.argument}
    return _UNSAID if predicate.op == "pattern" and said and used and said.isdisjoint(used) else None


def _names_another_order(predicate: Predicate, evidence: Evidence) -> str | None:
    opposite = {"ascending": _DESCENDS, "descending": _ASCENDS}.get(predicate.op)
    return _UNSAID if opposite and opposite.search(evidence.text) else None


def _mentions(text: str, name: str) -> bool:
    words = {singular(word)[:5] for word in split(text)}
    return any(singular(word)[:5] in words for word in split(name) if len(word) > 2 or word == name)


def _contradicts_a_relation(predicate: Predicate, evidence: Evidence) -> str | None:
    other, text, field = predicate.other, evidence.text, evidence.field
    if not other or other.kind not in ("field", "request") or predicate.op.endswith("scending"):
        return None
    if evidence.is_of_input:
        is_of_another = not _mentions(text, field.key) and any(
            find_quote(name, text) for name in field.siblings
        )
    else:
        is_of_another = not _mentions(text, other.target.rpartition(".")[2]) and other.kind == "field"
    said = {relation_in(m["comparison"])[0] for m in re.finditer(rf"{COMPARISON}(?![a-z])", text, re.I)}
    # A denial that the comparison does not take in turns it round.
    is_plain = not re.search(r"(?i)\b(?:not|never|no|cannot)\b", re.sub(COMPARISON, "", text, flags=re.I))
    is_opposite = (
        is_plain and len(said) == 1 and (predicate.op[0], *said) in (("<", ">"), (">", "<"), ("!", "="))
    )
    return _UNSAID if is_of_another or is_opposite else None


_RULES: tuple[Callable[[Predicate, Evidence], str | None], ...] = (
    _is_only_an_example,
    _is_of_another_type,
    _is_off_topic,
    _invents_a_condition,
    _denies_presence,
    _contradicts_a_bound,
    _leaves_a_value_out,
    _turns_a_list_round,
    _names_another_pattern,
    _names_another_format,
    _names_another_case,
    _names_another_order,
    _contradicts_a_relation,
)
