"""An answer in the terminal, laid out as its plan says."""

from itertools import groupby

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from assay.ask.answers import Answer, Claim, Group
from assay.ask.documents import CELL_BREAK
from assay.cli.terminal import console, printable

MAX_WIDTH = 110


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def print_answer(answer: Answer, *, chatting: bool) -> None:
    out, plan = console(), answer.plan
    out.width = min(out.width, MAX_WIDTH)
    out.print(_text(plan.lead))
    for warning in plan.warnings:
        out.print(_text(f"! {warning}", "yellow"))
    for title, run in groupby(plan.groups, lambda group: group.title):
        groups = list(run)
        out.print()
        out.print(_text(title, "bold red" if groups[0].warning else "bold"))
        above: list[str] = []
        for group in groups:
            _print_group(out, group, [answer.claims[index] for index in group.claims], above)
            above = group.context or above
        out.print(_indented(_text(_sources(answer, groups), "dim")))
    if plan.limitation:
        if plan.groups:
            out.print()
        out.print(_text(plan.limitation, "yellow"))
    for number, reply in enumerate(plan.quick_replies, 1):
        out.print(_text(f"  {number}. {reply}" if chatting else f"  - {reply}", "cyan"))
    if plan.quick_replies and not chatting:
        out.print(_text(f"Reply with --conversation {answer.conversation}", "dim"))


def _indented(content: RenderableType) -> Padding:
    return Padding(content, (0, 0, 0, 2), expand=False)


def _print_group(out: Console, group: Group, claims: list[Claim], above: list[str]) -> None:
    context = group.context[:-1] if group.layout == "table" else group.context
    if context and context != above:
        out.print(_indented(_text(" > ".join(context), "italic cyan")))
    if group.layout == "prose":
        text = claims[0].text
        for claim in claims[1:]:
            text += (" " if text[-1] in ".!?" else "\n") + claim.text
        out.print(_indented(_text(text)))
        return
    table = Table(
        box=None, show_header=group.layout == "table", padding=(0, 1, 0, 0), header_style="italic cyan"
    )
    for heading in group.context[-1].split(CELL_BREAK) if group.layout == "table" else ("", ""):
        table.add_column(_text(heading), overflow="fold")
    for claim in claims:
        table.add_row(
            *map(_text, claim.text.split(CELL_BREAK) if group.layout == "table" else ("-", claim.text))
        )
    out.print(_indented(table))


def _sources(answer: Answer, groups: list[Group]) -> str:
    pages: dict[str, dict[str, None]] = {}
    page = "tr." if answer.plan.language == "vi" else "p."
    for citation in (c for group in groups for index in group.claims for c in answer.claims[index].citations):
        printed, physical = citation.printed_page, citation.page
        both = f" (PDF {page} {physical})" if printed and physical and printed != str(physical) else ""
        pages.setdefault(citation.source, {})[
            f"{page} {printed or physical}{both}" if printed or physical else ""
        ] = None
    return "; ".join(", ".join(filter(None, [source, *places])) for source, places in pages.items())
