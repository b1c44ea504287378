"""Code decides whether the spec supports a model's proposal: it is stated, inferred or refuted."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from assay.api.oracles.evaluation import Body, Call, holds
from assay.api.oracles.fields import MAX_DESCRIPTION, Field, Input, inputs_of, keyword_node
from assay.api.oracles.mining import contradicted
from assay.api.oracles.oracle import Claim, Oracle
from assay.api.oracles.phrases import bounded, excepted, is_about, is_in_its_unit, measure_of
from assay.api.oracles.predicates import (
    Condition,
    Operand,
    Predicate,
    PredicateError,
    parse_predicate,
    show,
)
from assay.api.oracles.prompts import Proposal
from assay.api.oracles.proposals import as_data
from assay.api.oracles.refutation import Evidence, refutation
from assay.api.oracles.saved import unknown_operand
from assay.api.oracles.wording import (
    COMPARISON,
    COMPARISONS,
    FILTER,
    HEDGE,
    NEGATION,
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
from assay.api.plan.words import split
from assay.evidence import Check, find_quote
from assay.model import Refuted
from assay.openapi import Node, Operation

_UNIT = r"(?:[ -]?(?P<unit>%|(?!and\b|but\b|inclusive\b|or\b)[a-z]+))?"
_SPAN = phrase(
    rf"(?:between (?={NUMBER} and)|(?={NUMBER}(?! and)))"
    rf"(?P<low>{NUMBER}) ?(?:and|to|through|-|\.\.) ?(?P<high>{NUMERAL}){_UNIT}"
)
_BOUND = phrase(rf"{COMPARISON} ?(?P<bound>{NUMBER}){_UNIT}")
_OR_BEYOND = phrase(
    rf"(?P<bound>{NUMBER}){_UNIT} or (?:(?P<above>more|greater|higher|above)|less|fewer|lower|below)\b"
)
# What follows otherwise may say what the bound is for: "60 characters are shown".
_ENDS_A_BOUND = phrase(
    r"(?: long| in length| in all| in total)?(?:,? \(?inclusive)?\s*(?:[.,;)\]]|$|(?:and|but)\b)"
)
_EXHAUSTIVE = phrase(r"\b(?:one of|either|only|always|must|values?|is|are|be)\b|:")
_LIST_WORDS = phrase(r"\b(?:one of|either|ever|uses?|takes?|fixed|the following)\b")
_ECHO = phrase(r"\b(?:echo\w*|returned|reflected|repeated|same|equals?|match\w*)\b")
_AT_MOST = phrase(r"\b(?:max\w*|at most|up to|limit\w*|caps?)\b")
_MATCHES = r"(?i:match\w*|pattern|regex\w*|expression):? "
_IS_A = r"(?:^|\b(?:is|be|as|holds|contains|always) )(?:the|an?) (?:valid |full |absolute )?"
_CUES = {
    "present": phrase(
        r"\balways (?:be )?(?:present|set|returned|included|populated|there)|never (?:null|missing|omitted)"
    ),
    "unique": phrase(
        r"no duplicates|without duplicates|\b(?:distinct|unique) \w+s\b|\bare (?:all )?(?:distinct|unique)"
    ),
}


def verify(proposal: Proposal, operation: Operation, fields: Sequence[Field]) -> Oracle | Refuted:
    field = next((each for each in fields if each.name == proposal.field.replace("[]", "").strip(".")), None)
    if field is None:
        return Refuted("the response has no such field")
    try:
        predicate = parse_predicate(as_data(proposal))
    except PredicateError as error:
        return Refuted(str(error))
    if reason := unknown_operand(predicate, field, operation):
        return Refuted(reason)
    name = predicate.other.target if predicate.other and predicate.other.kind == "request" else None
    given = next((each for each in inputs_of(operation) if each.name == name), None)
    if name and given is None:
        return Refuted("the spec does not describe that input")
    own = [*field.texts, *([given.text] if given else [])]
    node, quoted = _locate(proposal.quote, [*own, *_texts_around(field, predicate, operation)])
    if node is None:
        return Refuted("the quote is not in the field's description")
    if contradicted(predicate, field) or _example_breaks(predicate, field, operation):
        return Refuted("an example in the spec breaks it")
    # The whole sentence is judged, so that a quote cannot leave out its "not" or its "for example".
    sentence = Sentence(" ".join(one.quote for one in quoted), " ".join(one.text for one in quoted))
    is_own = any(node is one for one in own)
    is_stated = (
        is_own
        and len(quoted) == 1
        and _is_confirmable(predicate)
        and not is_qualified(node.value, sentence)
        and _literals_quoted(predicate, proposal.quote)
        and _supported(predicate, sentence, field, given, node)
    )
    if not is_stated:
        evidence = Evidence(field, proposal.quote, sentence.text, node.value, bool(given) and node is own[-1])
        if reason := _refutation(predicate, evidence, sentence, is_own=is_own):
            return Refuted(reason)
    if given and not predicate.when:
        predicate = replace(predicate, when=_when_meant(given))
    claim = Claim(predicate, "stated" if is_stated else "inferred", "model", node, _span(node.value, quoted))
    return Oracle(operation.label, field.path, claim)


def _span(description: str, quoted: Sequence[Sentence]) -> str:
    start = description.index(quoted[0].quote)
    return description[start : description.index(quoted[-1].quote, start) + len(quoted[-1].quote)]


def _is_confirmable(predicate: Predicate) -> bool:
    """The forms whose wording the rules below know."""
    other = predicate.other
    compares = other is not None and other.kind in ("value", "field", "request")
    is_known = predicate.op in ("one_of", "format", "pattern", "between", *_CUES)
    return not predicate.when and (is_known or (compares and predicate.op in COMPARISONS))


def _refutation(predicate: Predicate, evidence: Evidence, sentence: Sentence, *, is_own: bool) -> str | None:
    key = evidence.field.key
    if (
        not is_own
        and key
        and not any(find_quote(name, sentence.text) for name in (key, " ".join(split(key))))
    ):
        return "the quote is not in the field's description"
    if (
        predicate.op == "between"
        and predicate.measure == "value"
        and _has_exception(predicate, evidence, sentence)
    ):
        return "the description names a value outside that range"
    return refutation(predicate, evidence)


def _has_exception(predicate: Predicate, evidence: Evidence, sentence: Sentence) -> bool:
    """As in "Is 1 or more. 0 turns retries off"."""
    others = " ".join(
        one.text for one in read_sentences(evidence.description) if one.text not in sentence.text
    )
    return bool(others) and excepted(predicate, others, Sentence("", ""))


def _texts_around(field: Field, predicate: Predicate, operation: Operation) -> list[Node]:
    """Where else it may be stated: with the fields that it names, its object or the operation."""
    named = [field.siblings.get(name) for operand in predicate.operands for name in operand.fields]
    schemas = [schema for schema in (*named, field.holder) if schema and schema.description]
    responses = [r.node["description"] for status, r in operation.responses.items() if status.startswith("2")]
    described = (keyword_node(schema, "description") for schema in schemas)
    return [*described, operation.node["description"], operation.node["summary"], *responses]


def _locate(quote: str, texts: Sequence[Node]) -> tuple[Node | None, list[Sentence]]:
    """The description that has the quote, and the sentence or two that it stands in."""
    for node in texts if len(quote) <= MAX_DESCRIPTION else ():
        found = read_sentences(node.value) if isinstance(node.value, str) else ()
        for group in [[one] for one in found] + [list(pair) for pair in pairwise(found)]:
            if find_quote(quote, " ".join(one.quote for one in group)):
                return node, group
    return None, []


def _literals_quoted(predicate: Predicate, quote: str) -> Check:
    other = predicate.other
    numbers = {
        number_in(text) for text in re.findall(rf"{NUMBER}|(?<=\d-)\d+|(?<=\.\.)\d+", quote, re.IGNORECASE)
    }
    for bound in (predicate.min, predicate.max, other.target if other and other.kind == "value" else None):
        if bound is not None and bound not in numbers:
            return Check.failed(f"{bound} is not in the quote")
    for value in (*predicate.values, *([predicate.argument] if predicate.op == "pattern" else [])):
        if not find_quote(str(value), quote):
            return Check.failed(f"{show(value)} is not in the quote")
    return Check.passed()


def _supported(
    predicate: Predicate, sentence: Sentence, field: Field, given: Input | None, node: Node
) -> Check:
    text, other = sentence.text, predicate.other
    affirmed = re.sub(
        COMPARISON, "", _CUES["present"].sub("", _CUES["unique"].sub("", text)), flags=re.IGNORECASE
    )
    if HEDGE.search(text) or NEGATION.search(affirmed):
        return Check.failed("the sentence is an example, a condition or a denial")
    if given:
        said = _ties_to_request(predicate, text, field, given, about_input=node is given.text)
    elif other and other.kind == "field":
        said = _compares(text, other.target, predicate.op)
    elif predicate.op == "one_of":
        said = _lists_all(predicate, text, node.value, field) and field.type in ("string", "integer")
    elif predicate.op == "format":
        said = _names_format(predicate.argument, text) and (
            field.type == "string" or "unix" in predicate.argument
        )
    elif predicate.op == "pattern":
        said = (
            re.search(
                rf"""{_MATCHES}[`"'/]?{re.escape(predicate.argument)}[`"'/]?\.?$""",
                text,
            )
            is not None
        )
    elif predicate.op in _CUES:
        said = bool(_CUES[predicate.op].search(text)) and (predicate.op == "present" or field.is_list)
    else:
        said = _bounds(predicate, text, field) and not excepted(predicate, node.value, sentence)
    return Check.passed() if said else Check.failed("the quote does not say this")


def _bounds(predicate: Predicate, text: str, field: Field) -> bool:
    """Each bound is stated on its own side, in the unit that the predicate measures."""
    stated: list[tuple[Predicate, str | None]] = []
    for match in (m for pattern in (_SPAN, _BOUND, _OR_BEYOND) for m in pattern.finditer(text)):
        is_own = is_about(field, re.sub(r"(?i)\bfrom $", "", text[: match.start()]))
        if not is_own or not _ENDS_A_BOUND.match(text, match.end()):
            continue
        if match.re.pattern == _SPAN.pattern:
            sides = [(">=", match["low"]), ("<=", match["high"])]
        elif match.re.pattern == _BOUND.pattern:
            sides = [(relation_in(match["comparison"]), match["bound"])]
        else:
            sides = [(">=" if match["above"] else "<=", match["bound"])]
        stated += [(bounded(op, number_in(number)), match["unit"]) for op, number in sides if op != "=="]
    # "At least 1 of its tracks" and "up to 5 retries", said of a time-out, bound something else.
    own = {"", "%", "percent", *split(field.key)}
    offered = [
        bound
        for bound, unit in stated
        if measure_of(field, unit or "") == predicate.measure
        and is_in_its_unit(field, unit, text)
        and (predicate.measure != "value" or ((unit or "").lower() in own and field.type != "string"))
    ]
    ends = [bounded(op, end) for op, end in ((">=", predicate.min), ("<=", predicate.max)) if end is not None]
    return all(claimed in offered for claimed in ends or [predicate])


def _lists_all(predicate: Predicate, text: str, description: str, field: Field) -> bool:
    """The values stand together as the whole of a list, and no other is named."""
    values = {str(value).lower() for value in predicate.values}
    marked = {unquoted(value).lower() for value in re.findall(QUOTED, description)}
    if marked:
        together = re.search(rf"{QUOTED}(?:(?:,? or |,? and |, ){QUOTED})*\.?$", text)
        if not together or {unquoted(value).lower() for value in re.findall(QUOTED, together[0])} != values:
            return False
        if not is_about(field, _LIST_WORDS.sub("", text[: together.start()]).replace(":", " ")):
            return False
        alone = len(values) == 1 and not re.search(r"(?i)\b(?:always|only ever|must be|fixed)\b", text)
        return marked == values and not alone and bool(_EXHAUSTIVE.search(text) or " or " in text)
    one = "(?:{})".format("|".join(map(re.escape, values)))
    listing = re.search(
        rf"(?i)(?::|\bone of|\beither|\bvalues are) ({one}(?:(?:,? or |,? and |, ){one})+)\.?$", text
    )
    return listing is not None and all(find_quote(value, listing[1]) for value in values)


def _names_format(name: str, text: str) -> bool:
    standard = next((key for key, pattern in STANDARDS.items() if pattern.search(text)), None)
    if re.search(r"(?i)\b(?:or|relative|template|part|separated)\b", text):
        return False
    noun = rf"(?i){_IS_A}(?:{NOUNS.get(name)})(?=[.,]|$| (?:of|for|to|that|at|where)\b)"
    return name == standard or (name in NOUNS and re.search(noun, text) is not None)


def _compares(text: str, name: str, op: str) -> bool:
    spelled = r"[ _-]?".join(map(re.escape, split(name)))
    for match in re.finditer(
        rf"""{COMPARISON} (?:the |its )?[`"']?{spelled}[`"']?(?: value| field)?(?:[.,;)]|$)""",
        text,
        re.IGNORECASE,
    ):
        said = relation_in(match["comparison"])
        if op in (said, f"{said}="):
            return True
    return False


def _ties_to_request(
    predicate: Predicate, text: str, field: Field, given: Input, *, about_input: bool
) -> bool:
    if predicate.measure == "size":
        counts = re.search(r"(?i)\b(?:number of|how many|items|results|entries|records)\b", text)
        return (
            about_input and field.is_list and len(field.path) <= 1 and bool(counts and _AT_MOST.search(text))
        )
    if not about_input:
        mentioned = re.search(r"(?i)\b(?:request|query|parameter)\b", text) and find_quote(
            given.path[-1], text
        )
        return bool(mentioned and predicate.op == "==" and _ECHO.search(text))
    if len(field.path) > 2 or not (
        find_quote(field.key, text) or find_quote(" ".join(split(field.key)), text)
    ):
        return False
    sides = {
        relation_in(m["comparison"]) for m in re.finditer(rf"{COMPARISON}(?![a-z])", text, re.IGNORECASE)
    }
    if predicate.op == "==":
        exact = sides == {"=="} or re.search(r"(?i)\bexact", text)
        return bool(FILTER.search(text) and exact and not field.is_list)
    return bool(FILTER.search(text)) and {side[0] + "=" for side in sides} == {predicate.op}


def _when_meant(given: Input) -> Condition | None:
    """Servers read zero, `false` and "all" as "no filter"."""
    tests = {"integer": Predicate("between", min=1), "boolean": Predicate("one_of", values=(True,))}
    test = tests.get(given.schema.type or "", Predicate("none_of", values=("all", "any", "*")))
    return Condition(Operand("request", given.name), test)


def _example_breaks(predicate: Predicate, field: Field, operation: Operation) -> bool:
    main = operation.result_schema
    media = [m for response in operation.responses.values() for m in response.content if m.schema is main]
    found = [pair for m in media for example in m.examples for pair in Body(example).values(field.path)]
    for example in field.holder.examples if field.holder else ():
        found += Body(example).values(field.path[-1:])
    return any(holds(predicate, value, holder, Call()) is False for value, holder in found)
