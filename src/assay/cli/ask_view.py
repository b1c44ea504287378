"""An answer in the terminal, laid out as its plan says."""

from itertools import groupby, takewhile

from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from assay.ask.answers import Answer, Claim, Group, Regimens
from assay.ask.documents import CELL_BREAK
from assay.cli.terminal import console, printable

MAX_WIDTH = 110


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def print_answer(answer: Answer, *, chatting: bool, full: bool = False) -> None:
    """The answer, then its limits. The rest is folded into one line unless it is wanted in `full`."""
    out, plan = console(), answer.plan
    out.width = min(out.width, MAX_WIDTH)
    out.print(_text(plan.lead, "bold" if plan.groups else ""))
    if plan.entities:
        out.print(_text(", ".join(plan.entities), ""))
    for warning in plan.warnings:
        out.print(_text(f"! {warning}", "yellow"))
    tabled = {row.claim for row in plan.regimens.rows} if plan.regimens else set()
    first = min(tabled, default=len(answer.claims))
    groups = [group for group in plan.groups if full or group.role != "rest"]
    _print_groups(out, answer, [_without(group, tabled) for group in groups if group.claims[0] < first])
    if plan.regimens:
        _print_regimens(out, answer, plan.regimens)
        _print_groups(out, answer, [_without(group, tabled) for group in groups if group.claims[0] >= first])
    _print_ending(out, answer, chatting=chatting, folded=len(plan.groups) > len(groups))


def _without(group: Group, tabled: set[int]) -> Group:
    return group.model_copy(update={"claims": [index for index in group.claims if index not in tabled]})


def _print_groups(out: Console, answer: Answer, groups: list[Group]) -> None:
    shown = (group for group in groups if group.claims)
    for (title, _), run in groupby(shown, lambda group: (group.title, group.role == "rest")):
        same = list(run)
        out.print()
        if same[0].warning:
            # An item of a list of warnings means little until its title has been read.
            out.print(_indented(_text(title, "bold red")))
        above: list[str] = []
        for group in same:
            _print_group(out, group, [answer.claims[index] for index in group.claims], above)
            above = group.context or above
        indexes = [index for group in same for index in group.claims]
        sources = _sources(answer, indexes)
        out.print(_indented(_text(sources if same[0].warning else f"{title}: {sources}", "dim")))


def _print_regimens(out: Console, answer: Answer, regimens: Regimens) -> None:
    table = Table(box=None, padding=(0, 1, 0, 0), header_style="italic cyan")
    for heading in ("", *regimens.columns):
        table.add_column(_text(heading), overflow="fold", min_width=2)
    for number, row in enumerate(regimens.rows, 1):
        table.add_row(
            _text(f"{number}.", "cyan"), _text(row.scope, "cyan"), _text(answer.claims[row.claim].text)
        )
    out.print()
    out.print(_indented(table))
    indexes = [row.claim for row in regimens.rows]
    section = answer.claims[indexes[0]].citations[0].section
    out.print(_indented(_text(f"{section}: {_sources(answer, indexes)}", "dim")))


def _print_ending(out: Console, answer: Answer, *, chatting: bool, folded: bool) -> None:
    plan = answer.plan
    if plan.groups and (plan.limitation or folded):
        out.print()
    if plan.limitation:
        out.print(_text(plan.limitation, "yellow"))
    if folded:
        count = sum(len(group.claims) for group in plan.groups if group.role == "rest")
        out.print(_text(f"{plan.more_label} ({count}): {'/more' if chatting else '--full'}", "dim"))
    numbered = chatting and not plan.regimens
    for number, reply in enumerate(plan.quick_replies, 1):
        out.print(_text(f"  {number}. {reply}" if numbered else f"  - {reply}", "cyan"))
    if (plan.quick_replies or plan.regimens) and not chatting:
        out.print(_text(f"Reply with --conversation {answer.conversation}", "dim"))


def _indented(content: RenderableType) -> Padding:
    return Padding(content, (0, 0, 0, 2), expand=False)


def _print_group(out: Console, group: Group, claims: list[Claim], above: list[str]) -> None:
    context = group.context[:-1] if group.layout == "table" else group.context
    if context and context != above:
        # The headings that it shares with the group before it have just been read.
        shared = sum(1 for _ in takewhile(bool, map(str.__eq__, context[:-1], above)))
        out.print(_indented(_text(" > ".join(["…"] * bool(shared) + context[shared:]), "italic cyan")))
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


def _sources(answer: Answer, indexes: list[int]) -> str:
    pages: dict[str, dict[str, None]] = {}
    page = "tr." if answer.plan.language == "vi" else "p."
    for citation in (c for index in indexes for c in answer.claims[index].citations):
        printed, physical = citation.printed_page, citation.page
        both = f" (PDF {page} {physical})" if printed and physical and printed != str(physical) else ""
        pages.setdefault(citation.source, {})[
            f"{page} {printed or physical}{both}" if printed or physical else ""
        ] = None
    return "; ".join(", ".join(filter(None, [source, *places])) for source, places in pages.items())
