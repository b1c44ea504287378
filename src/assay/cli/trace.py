"""`assay trace`: why an answer came out as it did."""

import json
from contextlib import closing
from typing import TYPE_CHECKING, Annotated

import typer

from assay.cli.library import LibraryOption, location
from assay.cli.options import AsJson, ConfigFile, read_settings
from assay.cli.terminal import printable, show
from assay.errors import ConfigError

if TYPE_CHECKING:
    from assay.ask.answers import Trace
    from assay.ask.store import Store

SEARCHED = 10_000  # the newest traces, when only some are wanted


def trace(
    wanted: Annotated[
        str | None,
        typer.Argument(metavar="[ID]", help="From an answer or the log, or `last`. Leave it out for a list."),
    ] = None,
    where: LibraryOption = None,
    conversation: Annotated[str | None, typer.Option(metavar="ID", help="Only this conversation's.")] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="WORD", help="Only a decision, such as abstain, or a reason, or `failed`."),
    ] = None,
    limit: Annotated[int, typer.Option(min=1, max=10**6, metavar="N", help="How many to list.")] = 20,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Show every passage and check.")] = False,
    as_json: AsJson = False,
    config: ConfigFile = None,
) -> None:
    """List the traces of recent questions, or show one."""
    from assay.ask.store import open_library
    from assay.cli import trace_view

    with closing(open_library(location(where, read_settings(config)))) as store:
        if wanted is None:
            traces = _newest(store, limit, conversation, only)
            if as_json:
                print(json.dumps({"traces": [trace.model_dump() for trace in traces]}))
            else:
                show(trace_view.listing(traces))
            return
        if wanted == "last":
            found = next(iter(_newest(store, 1, conversation, only)), None)
        else:
            found = store.trace(printable(wanted).strip().lower().removeprefix("trace="))
        if not found:
            raise ConfigError(
                f"The library has no trace `{wanted}`. Old ones go, as do a deleted conversation's."
            )
        if as_json:
            print(json.dumps(found.model_dump()))
        else:
            show(trace_view.details(found, store, verbose=verbose))


def _newest(store: "Store", limit: int, conversation: str | None, only: list[str] | None) -> list["Trace"]:
    from typing import get_args

    from assay.ask.answers import Decision, Reason

    conversation = conversation and printable(conversation)
    if not only:
        return store.traces(limit, conversation)
    known, words = (*get_args(Decision), "failed", *get_args(Reason)), {word.lower() for word in only}
    if unknown := words.difference(known):
        raise ConfigError(f"--only takes {', '.join(known)}; not `{min(unknown)}`.")
    traces = store.traces(max(limit, SEARCHED), conversation)
    return [trace for trace in traces if words & {trace.decision or "failed", trace.reason}][:limit]
