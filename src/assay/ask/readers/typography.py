"""What the shape of a line says about it, in any format."""

import re
import tomllib
from importlib.resources import files

from assay.ask.language.quantities import has_dose

_WORDS = tomllib.loads(files("assay.ask.readers").joinpath("words.toml").read_text("utf-8"))


def any_of(name: str) -> str:
    """A pattern for the words of one list in words.toml, in any case."""
    return f"(?i:{'|'.join(_WORDS[name])})"


BULLET = re.compile(r"(?:[-–+*•●○◦▪■‣·∙➢➤▶►▸❖✓\uf000-\uf8ff]|o(?= [A-Z])(?! [CF]\b)|\d{1,2}\))\s+")  # noqa: RUF001
CAPTION = re.compile(rf"{any_of('caption')}(?: \d+(?:[.-]\d+)?\w?)?(?:[.:]| [-–—(]) ?(?!\d)")  # noqa: RUF001
ENDED = re.compile(r"[.!?:][\"”’)\]*†§¶]*$")  # noqa: RUF001
LIMIT = re.compile(rf"\b{any_of('limit')}\b")
RESTRICTS = re.compile(rf"\b{any_of('restricting')}\b")
NOTE_MARK = re.compile(r"[*†‡§¶]+|[⁰¹²³⁴-⁹]+|[ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏ]")
ENUMERATOR = re.compile(r"^(?:[a-z][.)]|\([a-z]\)|[ivx]+[.)]) (?=[A-ZĐ\d<>≤≥])")
FIGURE_FIRST = re.compile(r"[<>≥≤~]? ?\d")

_OPENS_ANEW = re.compile(r"\d{1,2}\. \S|[A-ZĐ][^\W\d]")
_PEOPLE = re.compile(rf"{any_of('people')}\b")
_OPEN_LIMIT = re.compile(rf"{LIMIT.pattern}(?: [^\W\d]+){{0,3}}$")
_OPEN_COMPARISON = re.compile(rf"(?:\b{any_of('comparison')}|[<>≤≥])$")
_BEFORE_AMOUNT = re.compile(rf"(?::|\b{any_of('giving')})$")
_OPEN_SIGNS = (",", "(", "/", "\u2013", "-")
_CONNECTOR = re.compile(rf"(?:\w+/)?{any_of('connector')}")
_OPENS_WITH_LABEL = re.compile(r"(?:[^\W\d]|[<>≥≤] ?\d|\d)(?:[^:;.()]|\([^()]*\)|\.\d){1,70}:(?: |$)")
_RAISED = str.maketrans("0123456789\u2212-+abcdefghijk", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻⁺ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏ")
_UNDERLINED = str.maketrans("<>+", "≤≥±")
_PRIVATE = re.compile("[\uf020-\uf0ff]")
# The Symbol font's codes. Dropped, "50 µg" would read "50 g".
SYMBOLS = str.maketrans("\uf06d\uf0a3\uf0b3\uf0b0\uf0b1\uf0b4\uf061\uf062\uf03c\uf03e\uf02d", "µ≤≥°±×αβ<>-")  # noqa: RUF001


def is_dangling(line: str) -> bool:
    return line.endswith(_OPEN_SIGNS) or bool(_CONNECTOR.fullmatch(line[-12:].rpartition(" ")[2].lstrip("(")))


def is_bare_title(line: str) -> bool:
    """So short that it was not wrapped."""
    return len(line.split()) <= 3 and line[:1].isupper() and not is_dangling(line) and not has_dose(line)


def stands_alone(previous: str, line: str, room: float) -> bool:
    """No paragraph ends on a line without a stop. `room` is the share of its width that the line leaves."""
    opens_anew = bool(_OPENS_ANEW.match(line)) and not is_dangling(line) and not is_dangling(previous)
    has_ended = (
        bool(ENDED.search(previous)) or has_dose(previous[-200:].rpartition(". ")[2]) or line[0].isdigit()
    )
    return opens_anew and has_ended and room > 0.35 and not ENDED.search(line.removesuffix(":"))


def ends_limit(previous: str, line: str) -> bool:
    """Whether the line opens with the amount that "Do not exceed" lacks. Alone, it would read as a dose."""
    if line[:1].isdigit() and _OPEN_COMPARISON.search(previous[-30:]):
        return True
    sentence = previous[-60:].rpartition(". ")[2]
    is_open = bool(_OPEN_LIMIT.search(sentence)) and not has_dose(sentence.rpartition(",")[2][-25:])
    return is_open and line[:1].isdigit() and has_dose(line[:25]) and ": " not in line[:40]


def ends_range(previous: str, line: str, *, is_wrapped: bool = False) -> bool:
    """Whether the dash that opens a line is that of "by 10 - 20 mg", and no bullet as after "Day 1"."""
    low = re.search(r" \d[\d.,]*(?<=\d)$", previous[-40:])
    if not low or not re.match(r"[-\u2013] \d", line):
        return False
    before = previous[: -len(low[0])]
    return is_wrapped or is_dangling(before) or bool(_BEFORE_AMOUNT.search(before[-30:]))


def opens_entry(previous: str, line: str) -> bool:
    """Whether a line such as "Children: 5 mg" stands on its own, though no blank line shows it."""
    is_lettered = ENUMERATOR.match(line) or (re.match(r"\(?[a-z]\) ", line) and has_dose(line))
    if is_lettered or (_PEOPLE.match(line) and has_dose(previous[-40:]) and has_dose(line)):
        return not is_dangling(previous)
    is_note = bool(re.match(r"\[\^\w+\]:|[†‡§¶]|\*+ ?[A-ZĐ]", line))
    return (
        (is_note or bool(_OPENS_WITH_LABEL.match(line)))
        and (not line[0].islower() or (previous.endswith(".") and has_dose(previous) and has_dose(line)))
        and not is_dangling(previous)
    )


def with_symbols(text: str) -> str:
    return _PRIVATE.sub(lambda code: code[0].translate(SYMBOLS), text)


def in_symbol_font(text: str) -> str:
    """There an "m" is a µ."""
    return "".join(chr(0xF000 + ord(c)).translate(SYMBOLS) if c in "mab£³´" else c for c in text)  # noqa: RUF001


def underlined_sign(text: str) -> str:
    """Typists make a ≤ by underlining a <."""
    return text.translate(_UNDERLINED) if len(text.strip()) == 1 else text


def raised(text: str) -> str:
    """Run in with the number before it, a raised 3 would turn 10³ into 103."""
    bare = text.strip()
    if bare in ("o", "0", "º"):
        return "°"
    if re.fullmatch(r"[-+\u2212]?\d+(?:, ?\d+)*", bare):
        return text.translate(_RAISED)
    return f" {text.translate(_RAISED) if len(bare) == 1 else text}"
