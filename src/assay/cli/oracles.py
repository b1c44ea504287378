"""`assay oracles`: list and save the constraints that a spec puts on its responses."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from assay.cli import model_options
from assay.cli.terminal import console, printable
from assay.errors import ConfigError

if TYPE_CHECKING:
    from assay.api.oracles import Oracle

MAX_QUOTE = 140


class Tier(StrEnum):
    stated = "stated"
    inferred = "inferred"


class Type(StrEnum):
    type_check = "type_check"
    value_check = "value_check"
    presence_check = "presence_check"
    format_check = "format_check"
    range_check = "range_check"
    relationship_check = "relationship_check"


OracleFile = Annotated[
    Path | None,
    typer.Option("--oracles", metavar="FILE", help="An oracle file with your edits and switches."),
]


def oracles(
    spec: Annotated[str, typer.Argument(metavar="SPEC", help="An OpenAPI file or URL.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON. Implies --all.")] = False,
    everything: Annotated[
        bool, typer.Option("--all", help="Also list what schema validation enforces.")
    ] = False,
    include: Annotated[list[str] | None, typer.Option(metavar="RE", help="Only paths that match.")] = None,
    exclude: Annotated[list[str] | None, typer.Option(metavar="RE", help="No paths that match.")] = None,
    field: Annotated[list[str] | None, typer.Option(metavar="RE", help="Only fields that match.")] = None,
    tier: Annotated[Tier | None, typer.Option(help="Only this tier.")] = None,
    types: Annotated[list[Type] | None, typer.Option("--type", help="Only these types.")] = None,
    file: OracleFile = None,
    save: Annotated[Path | None, typer.Option(metavar="FILE", help="Write an oracle file to edit.")] = None,
    ref_root: Annotated[str | None, typer.Option(metavar="DIR", help="How far a $ref may reach.")] = None,
    model_name: model_options.ModelName = None,
    model_url: model_options.ModelUrl = None,
    model_calls: model_options.ModelCalls = model_options.DEFAULT_CALLS,
    model_timeout: model_options.ModelTimeout = model_options.DEFAULT_TIMEOUT,
    single_call: model_options.SingleCall = False,
) -> None:
    """List the constraints that a spec puts on its responses, each with its evidence."""
    from assay.api.oracles import OracleBook, saved, saving
    from assay.openapi import load

    wanted, unwanted = _patterns("--include", include or [""]), _patterns("--exclude", exclude or [])
    fields = _patterns("--field", field or [""])
    model = model_options.open_model(model_name, model_url, calls=model_calls, timeout=model_timeout)
    loaded = load(spec, ref_root=ref_root)
    book = OracleBook(loaded, file)
    if save and save.exists():
        filtered = bool(include or exclude or field or tier or types)
        _check_overwrite(save, file, partial=filtered or bool(book.problems))
    operations = [op for op in loaded.operations if _any(wanted, op.path) and not _any(unwanted, op.path)]
    notes = [*dict.fromkeys(problem.message for problem in loaded.problems), *book.problems]
    counts = None
    if model:
        from assay.api.oracles.llm import consult
        from assay.api.plan import make_plan

        with console(stderr=True).status("Asking the model"):
            consultation = consult(book, model, make_plan(loaded), operations, single_call=single_call)
        notes, counts = notes + consultation.notes, consultation.counts
    found = [
        oracle
        for operation in operations
        for oracle in book.oracles(operation)
        if _any(fields, oracle.field) and tier in (None, oracle.tier) and (not types or oracle.type in types)
    ]
    for note in notes:
        console(stderr=True).print(printable(note), soft_wrap=True)
    if save:
        count = saving.save(save, found)
        console(stderr=True).print(printable(f"Saved {count} oracles to {save}."), soft_wrap=True)
    if as_json:
        _print_json({"version": saved.VERSION, "notes": notes, "model": counts}, found)
    elif not save:
        _print_table(found, everything=everything)


def _patterns(option: str, texts: Sequence[str]) -> list[re.Pattern[str]]:
    try:
        return [re.compile(text) for text in texts]
    except re.error as error:
        raise ConfigError(f"{option} {error.pattern!r} is not a regular expression: {error.msg}.") from None


def _any(patterns: Sequence[re.Pattern[str]], text: str) -> bool:
    return any(pattern.search(text) for pattern in patterns)


def _check_overwrite(target: Path, edits: Path | None, *, partial: bool) -> None:
    if not edits or not target.samefile(edits):
        raise ConfigError(
            f"{target} exists. Add `--oracles {target}` to keep its edits, or choose another name."
        )
    if partial:
        raise ConfigError(
            f"Saving would drop the filtered or malformed entries of {target}. Choose another name."
        )


def _print_json(head: dict[str, object], found: Sequence["Oracle"]) -> None:
    """One oracle a line, since a large spec has hundreds of thousands."""
    print(json.dumps(head).removesuffix("}") + ', "oracles": [')
    for number, oracle in enumerate(found, 1):
        print(json.dumps(oracle.to_data()) + ("," if number < len(found) else ""))
    print("]}")


def _print_table(found: Sequence["Oracle"], *, everything: bool) -> None:
    from rich.table import Table

    out = console()
    shown = [oracle for oracle in found if everything or oracle.claim.source != "schema"]
    # An oracle of a shared schema is listed once: a user's fields would otherwise fill pages.
    uses, listed = Counter(oracle.id for oracle in shown), set()
    for operation, group in groupby(shown, lambda oracle: oracle.operation):
        table = Table(box=None, expand=True, header_style="dim", padding=(0, 0, 0, 2))
        table.add_column("Tier", width=10)
        table.add_column("Constraint", ratio=1, overflow="fold")
        table.add_column("Evidence", ratio=1, overflow="fold", style="dim")
        for oracle in sorted(group, key=lambda oracle: oracle.tier != "stated"):
            if oracle.id not in listed:
                listed.add(oracle.id)
                more = f" (and in {uses[oracle.id] - 1} more)" if uses[oracle.id] > 1 else ""
                cells = oracle.tier if oracle.enabled else "off", oracle.constraint + more, _evidence(oracle)
                table.add_row(*map(printable, cells))
        if table.row_count:
            out.print(printable(operation), style="bold")
            out.print(table, "")
    tiers = Counter(oracle.tier if oracle.enabled else "off" for oracle in shown)
    summary = f"{tiers['stated']} stated (a breach is a bug), {tiers['inferred']} inferred (a breach warns)"
    out.print(summary + (f", {tiers['off']} off." if tiers["off"] else "."))
    if hidden := len(found) - len(shown):
        out.print(f"{hidden} more restate the schema; --all lists them.")


def _evidence(oracle: "Oracle") -> str:
    claim = oracle.claim
    quote = " ".join((claim.quote or "").split())
    quote = quote if len(quote) <= MAX_QUOTE else quote[: MAX_QUOTE - 3] + "..."
    match claim.source:
        case "name":
            return "its name"
        case "example":
            return f"the example {quote}"
        case "schema" | "keyword":
            return quote
        case "model":
            return f'"{quote}" (found by the model)'
    return f'"{quote}"' if quote else "the oracle file"
