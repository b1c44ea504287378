"""How often, and for how long, a dose is given: in the source's words, with none of them lost."""

import re

from assay.ask.domains.drugs.clauses import Statement
from assay.ask.domains.drugs.figures import Figure
from assay.ask.domains.drugs.reader import without_references
from assay.ask.language.words import plain

_TIME = r"(?:minute|hour|day|week|month|phut|gio|ngay|tuan|thang)s?"
_TIME_WORD = re.compile(rf"\b(?:{_TIME}|daily|weekly|monthly|hourly)\b")
_PHRASE = re.compile(
    r"(?:in (?:[\w-]+ ){0,4}(?:divided|equal|two|three|four|[2-6]) doses|"
    r"divided (?:in|into) (?:\w+ ){1,4}doses|"
    r"(?:as )?a single (?:\w+ )?(?:dose|infusion)"
    r"|(?:administered |given )?\bonce(?: only)?(?= as| over| \(|[.,;]|$)|(?:as|if) needed"
    r"|(?:neu|khi) can(?: thiet)?|(?:mot )?lieu duy nhat|chia (?:lam |thanh )?"
    r"(?:nhieu lieu(?: nho)?|[\d -]+ (?:lan|lieu)(?! ?/))"
    r"|on the first day|\b(?:for|over|trong) (?:at least |it nhat |the first |up to )?[\d.]+(?: ?"
    rf"(?:to|-|–) ?\d+)? {_TIME}\b(?: dau)?)"  # noqa: RUF001
)
_NOISE = re.compile(
    r"(?i)^ ?(?:of )?(?:body weight|thể trọng)?(?: ?/ ?lần)?[ ,]*|\([^()]*\d ?(?:mg|g|mcg|gram|unit)[^()]*\)"
)


def _places(statement: Statement, dose: Figure) -> list[tuple[int, int]]:
    """Those of the phrases of time, outside any limit and any bracket with an amount."""
    text = without_references(statement.text)
    text = _NOISE.sub(lambda match: " " * len(match[0]) if "(" in match[0] else match[0], text)
    spans = [
        (t.start, t.end) for t in statement.tokens if t.kind == "interval" and text[t.start : t.end].strip()
    ]
    spans += [match.span() for match in _PHRASE.finditer(plain(text))]
    others = [each.amount for each in statement.figures if each is not dose]
    return sorted(span for span in spans if not any(0 <= span[0] - amount.end < 2 for amount in others))


def _is_only_the_basis(phrase: str, dose: Figure) -> bool:
    """ "/day" is said with the amount."""
    return dose.basis != "dose" and bool(
        re.fullmatch(rf"(?:/ ?|per |a |moi |hang )(?:24 ?)?(?:{_TIME}|h|hr|min)|daily|weekly", plain(phrase))
    )


def schedule(statement: Statement, dose: Figure) -> str:
    text, spans = statement.text, _places(statement, dose)
    covered = [
        *spans,
        *(
            (t.start, t.end)
            for t in statement.tokens
            if t.kind in ("age", "weeks", "phase", "clearance", "interval")
        ),
    ]
    words = _TIME_WORD.finditer(plain(without_references(text)), dose.amount.end)
    lost = any(not any(start <= word.start() < end for start, end in covered) for word in words)
    phrases = [
        text[start:end].strip()
        for start, end in spans
        if not any(a <= start and end <= b and (a, b) != (start, end) for a, b in spans)
    ]
    phrases = [phrase for phrase in dict.fromkeys(phrases) if not _is_only_the_basis(phrase, dose)]
    intervals = [t.value for t in statement.tokens if t.kind == "interval" and (t.start, t.end) in spans]
    counted = [each for each in intervals if each.times or " " in each.period]
    # "Once weekly, in place of daily insulin"
    bare = {
        each.period
        for each in intervals
        if each not in counted and not _is_only_the_basis(text[each.start : each.end], dose)
    }
    disagree = any(each.period == "week" for each in counted) and "day" in bare
    between = (t for t in statement.tokens if spans and spans[0][1] <= t.start < spans[-1][0])
    if lost or disagree or len(counted) > 1 or any(token.kind == "either" for token in between):
        # Which interval holds when is more than a list of them can say.
        before = [
            text[start:end]
            for start, end in spans
            if end <= dose.amount.start and not _is_only_the_basis(text[start:end], dose)
        ]
        rest = " ".join(_NOISE.sub("", without_references(text)[dose.amount.end :]).split()).strip(" .,")
        return ", ".join([*before, re.sub(rf"^/ ?{_TIME}\b,? ?|^/ ?ngày,? ?", "", rest)])
    return ", ".join(phrases)
