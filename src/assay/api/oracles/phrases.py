"""Claims that a field's description makes of its own value.

Each rule reads one sentence. Plain wording gives a stated claim; wording that has another reading gives
an inferred one, or none.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from assay.api.oracles.evaluation import Call, holds
from assay.api.oracles.fields import Field, element
from assay.api.oracles.oracle import Claim, Tier
from assay.api.oracles.predicates import Operand, Predicate
from assay.api.oracles.wording import (
    BARCODES,
    COMPARISON,
    HEDGE,
    NOUNS,
    NUMBER,
    NUMERAL,
    QUOTED,
    STANDARDS,
    Sentence,
    is_qualified,
    number_in,
    phrase,
    read_sentences,
    relation_in,
    unquoted,
)
from assay.api.plan.words import singular, split, vocabulary

Reading = tuple[Predicate, Tier]

_VALUE = rf"(?:{QUOTED}|(?<!\w)(?!(?:or|and)\b)-?\w(?:[\w./+-]*\w)?)"
_GLOSS = r"(?: ?\([^()]{1,80}\))?"
_JOIN = r"(?:,? (?:or|and) |, ?| ?\| ?)"
_LIST = rf"(?P<list>{_VALUE}{_GLOSS}(?:{_JOIN}{_VALUE}{_GLOSS}){{1,60}})"
_CLOSED = (
    r"\b(?:one of(?: the following(?: values)?| these(?: values)?)?|either"
    r"|(?:possible|valid|allowed|accepted|supported|permitted|recogni[sz]ed) (?:values|options)(?: are)?)"
)
_END = r"[\])}]?(?:[.;]|$)"
_CLOSED_LIST = phrase(rf"{_CLOSED}:? [\[({{]?{_LIST}{_END}")
_MODAL_LIST = phrase(rf"\b(?:can|will|must)(?: only)? be:? {_LIST}{_END}")
_LOOSE_LIST = phrase(rf"\w(?:: | \(){_LIST}{_END}")
_BULLET = re.compile(rf"^\s*[-*] +({QUOTED}|[A-Z][A-Z\d_]+\b)?", re.MULTILINE)
_CONSTANT = phrase(
    r"\b(?:always(?: has the value| set to| be| equal to| equals)?"
    r"|(?:fixed|constant|literal) (?:string|value)"
    rf"|must be|object type:) (?P<value>{QUOTED})(?:\.|$)"
)

_UNIT = r"(?:[ -]?(?P<unit>char(?:acter)?s?|items?|elements?|entries|%|percent|\w*seconds?))?"
_CLOSE = r"(?: long| in length)?(?:,? \(?inclusive)?(?=\s*(?:[.,;)\]\u2014]|- |$|and\b|but\b))"
_SPAN = phrase(
    rf"(?:\b(?:between|rang(?:es?|ing)(?: of| from| is|:)?|from) \[?|\()(?P<low>{NUMBER})"
    rf"(?: and | to | ?- ?| ?\.\. ?)(?P<high>{NUMERAL}){_UNIT}{_CLOSE}"
)
_A_NUMBER = phrase(NUMERAL)
_CONDITION = phrase(r"\b(?:if|unless|when|for (?!each))\b")
_BOUND = phrase(rf"{COMPARISON} ?(?P<bound>{NUMBER}){_UNIT}{_CLOSE}")
_EXACT = phrase(
    rf"(?:\(|\bexactly |^an? )(?P<bound>{NUMBER})[ -](?:char(?:acter)?s?|letters?)\b(?! (?:or|m))"
)
_SPELLING = phrase(
    rf"(?:^|\b(?:always|exactly|must be|consists of) )(?P<count>{NUMBER}) "
    r"(?P<case>(?:upper|lower)[ -]?case |capital )?(?P<unit>letters|digits)\.?$"
)
# A bound is the field's own when the words before it have no other subject.
_OF_PERCENTAGES = phrase(r"percentage|(?<!\d )percent|pct|\bin %")
_OWN_BOUND = phrase(
    r"(?:^|[(,;:]|\b(?:be|is|must|can|will|should|always|value|number|integer|and|but|contains?|has|have))\s*$"
)
_OTHER_SUBJECT = phrase(r"\b(?:whose|which|that|where|who|with|each|per)\b")
_SOME_CASES = phrase(r"^(?:for|in|on|with|during|when|after|before|while)\b")
# The words of a lead that name nothing but the value at hand, and the verbs that bound it.
_OF_ITSELF = vocabulary(
    "the a an it its this field value number integer decimal float string text length size list array "
    "percentage valid allowed possible accepted supported whole positive optional required only always "
    "and but to in of is are be must can should will shall has have need contain hold allow run range vary "
    "varies go goes stay lie set"
)
_SIGN = phrase(
    r"\b(?:be|is|always|an?|^)\s*(?P<sign>non-?negative|positive)(?: (?:integer|number|value)|\.|$)"
)

_OPENING = (
    r"^(?:\(?optional[).:]* )?(?:\S+ (?:is|contains|holds) )?(?:(?:the|an?) )?(?:(?:list|array|set) of )?"
)
_LINKING = r"(?:of|for|to|in|on|at|from|with|by|that|which|where|when|whether|if|or|and|used|associated|as)\b"
_MODIFIERS = rf"(?:(?!{_LINKING})[\w'-]+ ){{0,4}}?"
_AFTER_NOUN = rf"(?=[.,:]|$| \(| (?!or|and){_LINKING}| \w+ing\b| identifier)"
# The noun by itself is much quicker to compile and to find.
_IS_A = {
    name: (phrase(noun), phrase(rf"{_OPENING}{_MODIFIERS}(?:{noun}){_AFTER_NOUN}"))
    for name, noun in NOUNS.items()
}
_OR_A_NAME = phrase(r"\bor (?:an? |the )?(?:\w+ )?(?:path|name|id|\w+name)\b")
_PART_OF_ONE = phrase(r"\b(?:relative|partial|template|pattern|slug|short)\b")
_URL_NAMES = vocabulary("url urls uri href link next previous self")
_COUNT = phrase(rf"{_OPENING}(?:total |current )?(?:number|count) of (?!(?:\w*seconds|minutes|hours|days)\b)")
_MOMENT = phrase(
    rf"{_OPENING}(?:date(?: and time)?|date-?time|timestamp)(?=\.|$| (?:when|at|on|of|the|that)\b)"
)
_SIGNED = {"max", "maximum", "limit", "quota", "delta", "change", "diff", "offset", "remaining", "available"}
_ALTERNATIVE = phrase(
    r"\b(?:or|either|relative|partial|template|pattern|prefix|suffix|(?:comma|space).separated)\b"
)


def from_description(field: Field) -> Iterator[Claim]:
    for node in field.texts:
        found = read_sentences(node.value)
        for index, sentence in enumerate(found):
            rest = " ".join(other.text for other in found if other is not sentence)
            readings = [
                *_listed_values(sentence, field, rest),
                *_ranges(sentence, field, node.value),
                *_length_or_sign(sentence, field, node.value),
                *_standard(sentence, field, rest),
                *(_definition(sentence, field, node.value) if index == 0 else ()),
            ]
            for predicate, tier in readings:
                is_firm = tier == "stated" and not is_qualified(node.value, sentence)
                yield Claim(
                    predicate, "stated" if is_firm else "inferred", "description", node, sentence.quote
                )


def _listed_values(sentence: Sentence, field: Field, rest: str) -> Iterator[Reading]:
    if field.type not in ("string", "integer") or element(field.schema).enum:
        return
    values, firm = _values_in(sentence)
    if not values or any(unquoted(value) in field.siblings for value in values):
        return
    if field.type == "integer" and not all(re.fullmatch(r"-?\d+", unquoted(value)) for value in values):
        return
    if any(re.search(r"[<{*]|^YYYY", value) for value in values) or re.search(r"(?i)separated|combin", rest):
        return
    # Another sentence may allow more: "Can be `a` or `b`. Old records have `c`."
    extra = [value for value in re.findall(QUOTED, rest) if unquoted(value) not in map(unquoted, values)]
    allowed = tuple(dict.fromkeys(map(unquoted, (*values, *extra))))
    yield Predicate("one_of", values=allowed), "stated" if firm and not extra else "inferred"


def _values_in(sentence: Sentence) -> tuple[list[str], bool]:
    """The values that a sentence lists, and whether it says that there are no others."""
    text = sentence.text
    if (match := _CONSTANT.search(text)) and sentence.firm_until(match.start()):
        return [match["value"]], True
    bullets = _BULLET.findall(sentence.quote)
    if len(bullets) > 1:
        lead = _BULLET.split(sentence.quote)[0]
        usable = all(bullets) and not HEDGE.search(lead)
        return bullets if usable else [], bool(re.search(_CLOSED, lead, re.IGNORECASE))
    for pattern in (_CLOSED_LIST, _MODAL_LIST, _LOOSE_LIST):
        match = pattern.search(text)
        if not match or not sentence.firm_until(match.start() + 1):
            continue
        listing = re.sub(r" ?\([^()]*\)", "", match["list"])
        values = re.findall(_VALUE, listing)
        quoted = all(re.fullmatch(QUOTED, value) for value in values)
        if HEDGE.search(re.sub(QUOTED, "", listing)) or re.search(r"\b(?:other|more|so)$", listing):
            break
        if pattern is _CLOSED_LIST:
            # "Either public or private" may describe the values without spelling them.
            return values, quoted or not match[0].lower().startswith("either")
        if quoted or (pattern is _LOOSE_LIST and ", or " in listing):
            return values, quoted and " or " in listing and "(" not in match[0][:3]
    return [], False


def _ranges(sentence: Sentence, field: Field, description: str) -> Iterator[Reading]:
    text = sentence.text
    holds_in_some_cases = _CONDITION.search(text, text.rfind(",") + 1) and "(" not in text
    if holds_in_some_cases or not _A_NUMBER.search(text):
        return
    found: list[tuple[re.Match[str], Predicate]] = []
    for match in _SPAN.finditer(text):
        low, high = number_in(match["low"]), number_in(match["high"])
        if low < high:
            found.append((match, Predicate("between", min=low, max=high)))
    for match in _BOUND.finditer(text):
        op, bound = relation_in(match["comparison"]), number_in(match["bound"])
        if op != "==" and _OWN_BOUND.search(text[: match.start()]):
            found.append((match, bounded(op, bound)))
    for match, predicate in found:
        measure = measure_of(field, match["unit"] or ("char" if "length" in match[0].lower() else ""))
        lead = re.sub(r"(?i)\b(?:must|can|should|will) ?$", "", text[: match.start()])
        if measure and sentence.firm_until(len(lead)) and not re.match(",? or ", text[match.end() :]):
            firm = is_about(field, text[: match.start() + match[0].startswith("(")])
            firm = firm and is_in_its_unit(field, match["unit"], description)
            predicate = replace(predicate, measure=measure)
            if not excepted(predicate, description, sentence):
                yield predicate, "stated" if firm else "inferred"


def is_in_its_unit(field: Field, unit: str | None, description: str) -> bool:
    """ "At most 80%" is 80 in a field of percentages, and 0.8 in one of fractions."""
    return unit not in ("%", "percent") or bool(_OF_PERCENTAGES.search(f"{field.key} {description}"))


def is_about(field: Field, lead: str) -> bool:
    """Whether what follows these words is said of the field. "The guest must be" is not, of a room."""
    if _SOME_CASES.search(lead) or (_OTHER_SUBJECT.search(lead) and not lead.rstrip().endswith("(")):
        return False
    subject = split(re.split(r"[(,;:]", lead)[-1])
    own = {*_OF_ITSELF, *map(singular, split(field.key))}
    return all(word in own or singular(word) in own or word.isdecimal() for word in subject)


def _length_or_sign(sentence: Sentence, field: Field, description: str) -> Iterator[Reading]:
    text = sentence.text
    if (match := _EXACT.search(text)) and field.type == "string" and sentence.firm_until(match.start()):
        length = number_in(match["bound"])
        predicate = Predicate("between", min=length, max=length, measure="length")
        yield predicate, "stated" if "exactly" in match[0].lower() else "inferred"
    spelled = _SPELLING.search(text) if field.type == "string" and not field.is_list else None
    if spelled and sentence.firm_until(spelled.start("count")) and not _ALTERNATIVE.search(description):
        case = (spelled["case"] or "").lower()
        letters = "A-Z" if case.startswith(("upper", "capital")) else "a-z" if case else "A-Za-z"
        alphabet = "0-9" if spelled["unit"].lower().startswith("digit") else letters
        yield Predicate("pattern", f"^[{alphabet}]{{{number_in(spelled['count']):g}}}$"), "stated"
    if (match := _SIGN.search(text)) and field.type in ("integer", "number") and not HEDGE.search(text):
        predicate = bounded(">" if match["sign"].lower() == "positive" else ">=", 0)
        other_signs = re.search(r"(?i)(?<!non-)\bnegative|\bzero", description)
        if (
            sentence.firm_until(match.start())
            and not other_signs
            and not excepted(predicate, description, sentence)
        ):
            yield predicate, "stated" if is_about(field, text[: match.start()]) else "inferred"


def bounded(op: str, bound: float) -> Predicate:
    if op in (">=", "<="):
        return Predicate("between", min=bound if op == ">=" else None, max=bound if op == "<=" else None)
    return Predicate(op, other=Operand("value", bound))


def measure_of(field: Field, unit: str) -> str | None:
    """What a number with this unit measures in this field, if anything."""
    unit = unit.lower()
    if unit.startswith("char"):
        return "length" if field.type == "string" else None
    if unit.startswith(("item", "element", "entries")):
        return "size" if field.is_list else None
    if field.is_list or field.type not in ("integer", "number", "string"):
        return None
    if unit.endswith(("second", "seconds")) and not re.search(rf"(?i)\bin {unit}", field.schema.description):
        return None
    return "value"


def excepted(predicate: Predicate, description: str, sentence: Sentence) -> bool:
    """The description names a value outside the range: "Between 1 and 9. 0 means no limit"."""
    own = _SPAN.sub("", _BOUND.sub("", sentence.text))
    rest = [own, *(other.text for other in read_sentences(description) if other != sentence)]
    named = re.findall(rf"(?<!-){NUMBER}", re.sub(r"(?i)\bone\b", "", " ".join(rest)), re.IGNORECASE)
    return any(holds(predicate, number_in(number), {}, Call()) is False for number in named)


def _standard(sentence: Sentence, field: Field, rest: str) -> Iterator[Reading]:
    text = sentence.text
    for name, pattern in STANDARDS.items():
        match = pattern.search(text)
        if not match:
            continue
        if name == "iso-8601" and re.search(r"(?i)duration|interval|period|recurr", f"{field.key} {text}"):
            return
        fits = field.type == "string" or (name == "unix-time" and field.type in ("integer", "number"))
        if fits and sentence.firm_until(match.start()) and not element(field.schema).enum:
            rival = any(other.search(rest) for key, other in STANDARDS.items() if key != name)
            loose = rival or _ALTERNATIVE.search(text) or re.search(r"(?i)\b(?:if|unless)\b", text)
            yield Predicate("format", name), "inferred" if loose else "stated"
        return


def _formats(text: str, field: Field, description: str) -> Iterator[Reading]:
    is_joined = not field.is_list and re.search(r"(?i)\b(?:list|set) of", text)
    if is_joined or _OR_A_NAME.search(description) or _PART_OF_ONE.search(description):
        return
    for name, (noun, opening) in _IS_A.items():
        if noun.search(text) and opening.match(text):
            # "The base URL" is often a bare host, and "the URL of a page" sometimes its slug.
            is_named = name != "url" or not _URL_NAMES.isdisjoint(split(field.key))
            yield Predicate("format", name), "stated" if is_named and name not in BARCODES else "inferred"


def _definition(sentence: Sentence, field: Field, description: str) -> Iterator[Reading]:
    """The opening words say what the field is: "The URL of ...", "Number of ..."."""
    text = sentence.text
    if field.type == "string" and not element(field.schema).enum:
        yield from _formats(text, field, description)
        if _MOMENT.match(text):
            yield Predicate("format", "iso-8601"), "inferred"
    if field.type in ("integer", "number") and _COUNT.match(text):
        firm = not _SIGNED.intersection(split(field.key)) and not re.search(
            r"(?i)\bto\b|negative", description
        )
        if not re.search(r"(?<![\w)])-\d|negative", description):
            yield Predicate("between", min=0), "stated" if firm else "inferred"
