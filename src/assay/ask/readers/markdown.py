"""Markdown, by way of HTML. Where a sign may be markup or part of a figure, it is part of the figure."""

import re
from collections.abc import Iterator
from html import escape
from textwrap import dedent

from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from assay.ask.documents import FRONT_MATTER, Dropped, Extracted, Part
from assay.ask.readers.files import decode
from assay.ask.readers.html import CLOSES, VOID, page_parts, parse_html
from assay.ask.readers.markup import INLINE, NOT_SHOWN

_FRONT_MATTER = re.compile(r"\A\s*---\n(?:\w+:.*\n|[ \t-].*\n)+---\n")
_TITLE = re.compile(r"(?m)^title: *[\"']?(.+?)[\"']? *$")
_TAGS = "|".join(
    {
        *INLINE,
        *VOID,
        *NOT_SHOWN,
        *CLOSES,
        "thead",
        "tfoot",
        "caption",
        r"h\d",
        "details",
        "summary",
        "pre",
        "blockquote",
    }
)
# "<tuổi>", "<file>" and "<a dose of 5 mg>" are not tags.
_NOT_A_TAG = re.compile(rf"<(?!/?(?:{_TAGS})(?:\s*/?>|\s+(?:[\w:-]+\s*=|hidden|open))|!--)")
# "> 50 kg" opens no quotation, and "[^1]: Weekly." defines no link.
_NOT_MARKUP = re.compile(
    r"^[ \t]*(?:[-+*] +)?(?=>=? ?\d[\d.,]* ?(?!m?g\b(?!/d?[lL]))[^\s.)\d]"
    r"|\[[^\]\n]+\]: *(?! |<?(?:\w+:|[/#.]|\S+\.\w)))",
    re.MULTILINE,
)
# "2*5 mg", "mg*2", "2 *5" and "2*daily"
_TIMES = re.compile(r"(?<=[^\W_]|\))\*+(?=\d)|(?<=\d )\*(?=\d)|(?<=\d)\*(?=[^\W_])")
# The tabs and admonitions of MkDocs
_BLOCK = re.compile(
    r'^(?P<sign>===|!!!|\?\?\?)\+? *(?P<kind>\w+)? *(?:"(?P<title>.+)")? *\n'
    r"(?P<body>\n*(?:(?:    |\t).*\n*)+)",
    re.MULTILINE,
)
_ALERT = re.compile(r"(?<=^> )\[!([A-Z]+)\] *\n>(?= )", re.MULTILINE)  # GitHub's
_CONTAINER = re.compile(r"^:::+ *\w+ *(.*)\n((?:(?!:::).*\n)*):::+ *$", re.MULTILINE)
_DEFINITIONS = re.compile(r"^([^\s:#].*)\n+((?:: +.+\n?)+)", re.MULTILINE)
_NOTE_PARAGRAPHS = re.compile(r"^\[\^[^\]]+\]:.*(?:\n+(?:    |\t).+)+", re.MULTILINE)
_POWER = re.compile(r"(?<=\w)\^(-?\w{1,3})\^")
_FORMULA = re.compile(r"\$(?=[^$\n]*[\\^])([^$\n]{1,120})\$")
_TEX = {"le": "≤", "leq": "≤", "ge": "≥", "geq": "≥", "mu": "µ", "times": "\xd7", "pm": "±", "circ": "°"}
_TEX |= {"%": "%"} | dict.fromkeys(",; ", " ")


def _multiplication(state: StateInline, silent: bool) -> bool:
    stars = _TIMES.match(state.src, state.pos)
    if stars:
        state.pending += "" if silent else stars[0]
        state.pos = stars.end()
    return bool(stars)


def _parser() -> MarkdownIt:
    # A converter's indentation is not code.
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable("code")
    parser.inline.ruler.before("emphasis", "multiplication", _multiplication)
    parser.add_render_rule("softbreak", lambda *_: '<br soft="">')
    return parser


def _count_cells(line: str) -> int:
    return len(escapedSplit(line.strip().removeprefix("|").rstrip("| ")))


def _with_ragged_tables_marked(tokens: list[Token], lines: list[str]) -> Iterator[Token]:
    """A table would lose the cells that a row has beyond its header's."""
    is_inside = False
    for token in tokens:
        rows = lines[token.map[0] : token.map[1]] if token.type == "table_open" and token.map else []
        if rows and max(map(_count_cells, rows)) > _count_cells(rows[1]):
            is_inside = True
            yield Token("html_block", "", 0, content='<table ragged="">')
            yield Token("text", "", 0, content=" ".join([rows[0], *rows[2:]]))
        elif not is_inside or token.type == "table_close":
            is_inside = False
            yield token


def _as_details(block: re.Match[str]) -> str:
    title, body = block["title"] or block["kind"] or "", _BLOCK.sub(_as_details, dedent(block["body"]))
    if block["sign"] == "===" or block["title"]:
        return f"<details><summary>{escape(title)}</summary>\n\n{body}\n\n</details>\n\n"
    return f"\n{body}\n"


def _as_list(term: re.Match[str]) -> str:
    return f"- {term[1]}\n" + re.sub(r"(?m)^: +", "  - ", term[2])


def _as_text(formula: re.Match[str]) -> str:
    """Converters write units and signs in TeX. Any other formula is left as it is."""
    text = re.sub(r"\\(?:mathrm|text|mathbf)\s*\{([^{}]*)\}", r"\1", formula[1])
    text = re.sub(r"\\([a-z]+|[,; %])", lambda name: _TEX.get(name[1], name[0]), text).replace("~", " ")
    text = re.sub(r"\^\{([^{}]*)\}|\^(.)", lambda power: f"<sup>{power[1] or power[2]}</sup>", text)
    text = re.sub(r"(?<=µ) | (?=/)|(?<=/) ", "", text)
    return formula[0] if re.search(r"[\\{}]", text) else text


def read_markdown(content: bytes) -> Iterator[Part]:
    text = decode(content)
    if front := _FRONT_MATTER.match(text):
        text, title = text[front.end() :], _TITLE.search(front[0])
        if title and not re.search(r"(?m)^# ", text):
            text = f"# {title[1]}\n{text}"
        yield from (Extracted(front[0]), Dropped(front[0], FRONT_MATTER))
    text = _CONTAINER.sub(
        r"<details><summary>\1</summary>\n\n\2\n</details>\n", _DEFINITIONS.sub(_as_list, text)
    )
    text = _POWER.sub(r"<sup>\1</sup>", _NOTE_PARAGRAPHS.sub(lambda note: " ".join(note[0].split()), text))
    text = _ALERT.sub(r"\1:", text)
    text = _FORMULA.sub(_as_text, _BLOCK.sub(_as_details, text))
    text, parser = _NOT_MARKUP.sub(r"\g<0>\\", text), _parser()
    tokens = list(_with_ragged_tables_marked(parser.parse(text), text.split("\n")))
    yield from page_parts(
        parse_html(_NOT_A_TAG.sub("&lt;", parser.renderer.render(tokens, parser.options, {})))
    )
