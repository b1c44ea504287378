"""The English in which specs state constraints: hedges, numbers, comparisons and names of formats."""

import re
from dataclasses import dataclass
from functools import lru_cache

from assay.api.oracles.fields import MAX_DESCRIPTION
from assay.api.plan.words import split
from assay.deferred import regex
from assay.evidence import sentences
from assay.openapi import Operation, Schema


def phrase(pattern: str) -> re.Pattern[str]:
    return regex(pattern, re.IGNORECASE)


_SPELLED = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
NUMERAL = rf"(?:-?\d{{1,18}}(?:,\d{{3}}){{0,5}}(?:\.\d{{1,18}})?|{'|'.join(_SPELLED)})(?!\w|[.,]\d)"
NUMBER = rf"(?<![\w.]){NUMERAL}"
QUOTED = r"""(?:`[^`\n]{1,60}`|"[^"\n]{1,60}"|(?<!\w)'[^'\n]{1,60}'(?!\w))"""

# Longer phrases stand before those that they contain.
_NOT = r"(?:no|not|never|cannot)(?: (?:be|(?:go|get|fall|drop|sink|rise|climb|come)e?s?))?"
COMPARISONS = {
    ">=": rf"(?:greater|more|larger|later) than,? or equal to|equal to or (?:greater|later) than|at least"
    rf"|{_NOT} (?:less than|fewer than|smaller than|lower than|earlier than|below|before)|(?:on|at) or after"
    r"|minimum(?: value| length)?(?: of| is|:)?|min\.?:?|>=",
    "<=": rf"(?:less|smaller|earlier) than,? or equal to|equal to or (?:less|earlier) than|at most|up to"
    rf"|{_NOT} (?:(?:more|greater|larger|longer|higher|later) than|exceeds?|above|after)|(?:on|at) or before"
    r"|maximum(?: value| length)?(?: of| is|:)?|max\.?:?|limited to|capped at|<=",
    ">": r"(?:greater|more|larger|higher|later) than|after|above|>",
    "<": r"(?:less|fewer|smaller|lower|earlier) than|before|below|<",
    "==": r"equals?(?: to)?|(?:the )?same (?:value )?as|identical to",
}
COMPARISON = rf"(?<![a-z])(?P<comparison>{'|'.join(COMPARISONS.values())})"

# Words after which a sentence no longer speaks of every value.
HEDGE = phrase(
    r"\b(?:e\.?g\b|ex:|for (?:example|instance)|examples?|such as|like|etc|usually|typically|generally"
    r"|normally|often|mostly|commonly|sometimes|may|might|could|recommended|ideally|preferably|approximately"
    r"|includes?|including|among others|defaults?|if|unless|except|otherwise|previously|formerly|no longer)\b"
    r"|\bwhen (?:\S+ ){1,4}(?:is|are)\b|\.\.\.|\u2026"
)
NEGATION = phrase(
    r"\b(?:not|no|never|cannot|without|instead of|rather than|other than|apart from|besides|excluding"
    r"|(?:any|all|every)\w*(?: \w+)? but|forbidden|disallowed|invalid|rejected|reserved|removed)\b|n't\b"
)

# Standards that fix a format wherever a sentence names them. The first that matches counts.
STANDARDS = {
    "duration": phrase(r"\bISO[ -]?8601 duration|\bduration\b.{0,30}\bISO[ -]?8601"),
    "iso-8601": phrase(r"\bISO[ -]?8601|\bRFC[ -]?3339|\bISO date|\bYYYY-MM-DD['T ]+hh"),
    "date": phrase(r"\bYYYY-MM-DD\b"),
    "unix-time": phrase(
        r"\bseconds since (?:the )?(?:unix )?epoch|\b(?:unix|epoch) time(?:stamp)?,? \(?in seconds"
    ),
    "country": phrase(r"\b3166(?:-1)?[ -]alpha[ -]?2|\b(?:two|2)[ -]letter (?:ISO )?country code"),
    "currency": phrase(r"\bISO[ -]?4217(?! numeric)|\b(?:three|3)[ -]letter \[?(?:ISO )?currency code"),
    "language": phrase(r"\bBCP[ -]?47|\bRFC[ -]?5646|\bIETF language tag|\bISO[ -]?639"),
    "base64": phrase(r"\bbase[ -]?64(?:url)?[ -]encoded|\bencoded (?:in|as|with|using) base[ -]?64"),
    "hex": phrase(r"\bhex(?:adecimal)?[ -](?:encoded|string|colou?r|digest)"),
}
# Printed in several ways, with or without check digits, so naming one does not fix its spelling.
BARCODES = ("isbn", "issn", "ean", "upc")
# Nouns that fix a format when the description says that the field is one.
NOUNS = {
    "url": r"urls?|uris?|links?(?= to)",
    "email": r"e-?mail address(?:es)?",
    "uuid": r"uuids?|guids?",
    "ip": r"ip(?:v[46])? address(?:es)?",
    "media-type": r"mime[ -]?types?",
    **{name: rf"{name}(?: barcode)?(?: number)?" for name in BARCODES},
}
FILTER = phrase(r"\bfilter|\bonly\b|\blimit(?:s|ed)? (?:\w+ )?(?:by|to)\b|\brestrict|\bwith the given\b")

_QUALIFIES = phrase(
    r"^(?:but|however|except|unless|otherwise|only (?:for|on|in|if|when))\b|\bonly\.?$|"
    r"\b(?:exempt\w*|exceptions?|waived|overrid\w+|legacy)\b"
    r"|(?:\bnot|n't|\bonly|\bno longer)(?: \w+)? (?:appl(?:y|ies|ied)|enforced|holds?|guaranteed|checked)\b"
    r"|\b(?:appl(?:y|ies)|holds?|enforced) only\b|\b(?:can|may|might|could) (?:also|still|exceed|differ|go)\b"
    r"|\b(?:no|without(?: an?y?)?) (?:upper |lower |such )?(?:limit|maximum|minimum|bound)\b"
    r"|\b(?:other|further|more|new|higher|lower|larger|smaller|longer|shorter) (?:values?|ones)\b"
)
_MARKUP = re.compile(
    r"</?(?:p|br|b|i|em|strong|a|ul|li)\b[^<>]{0,300}>|\*\*|\]\([^()\s]{0,300}\)|https?://\S+"
)


@dataclass(frozen=True)
class Sentence:
    quote: str  # as the spec has it
    text: str  # without markup and addresses, on one line

    def firm_until(self, position: int) -> bool:
        """Nothing before this position weakens or denies what stands there."""
        lead = self.text[:position]
        return not HEDGE.search(lead) and not NEGATION.search(lead)


@lru_cache(maxsize=4096)
def read_sentences(description: str) -> tuple[Sentence, ...]:
    text = description[:MAX_DESCRIPTION]
    spans = sentences(text)[: -1 if len(description) > len(text) else None]
    return tuple(Sentence(span.of(text), _plain(span.of(text))) for span in spans)


def _plain(text: str) -> str:
    text = re.sub("</?code>", "`", text).replace("\u2013", "-").replace("\u201c", '"').replace("\u201d", '"')
    return " ".join(_MARKUP.sub("", text).split())


def is_qualified(description: str, sentence: Sentence) -> bool:
    """Another sentence takes back a part of what this one says."""
    others = (one for one in read_sentences(description) if one.text not in sentence.text)
    return any(_QUALIFIES.search(one.text) for one in others)


def number_in(text: str) -> float:
    """The value of a match of NUMBER."""
    if text.lower() in _SPELLED:
        return _SPELLED.index(text.lower())
    return float(text.replace(",", "")) if "." in text else int(text.replace(",", ""))


def relation_in(text: str) -> str:
    """The operator for a match of COMPARISON."""
    return next(op for op, pattern in COMPARISONS.items() if re.fullmatch(pattern, text, re.IGNORECASE))


def unquoted(text: str) -> str:
    return text.strip("`\"'")


def says_of(operation: Operation, name: str, schema: Schema | None, pattern: re.Pattern[str]) -> bool:
    """Whether the field's description has the pattern, or a sentence of the operation's that names it."""
    naming = phrase(rf"\b{'[ _-]?'.join(map(re.escape, split(name)))}\b")
    sentences = (one.text for one in read_sentences(operation.description) if naming.search(one.text))
    return any(pattern.search(text) for text in (schema.description if schema else "", *sentences))
