"""`assay ask`: one question, a chat, or a file of questions."""

import gc
import json
import re
import sys
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from assay.cli import model_options
from assay.cli.library import LibraryOption, location
from assay.cli.options import AsJson, ConfigFile, read_settings
from assay.cli.terminal import warn
from assay.errors import ConfigError
from assay.text import read_text

if TYPE_CHECKING:
    from assay.ask.answers import Answer, Answered
    from assay.ask.engine import Engine

MAX_BATCH = 256 * 2**20  # bytes


def ask(
    question: Annotated[
        str | None, typer.Argument(metavar="[QUESTION]", help="Leave it out to chat.")
    ] = None,
    where: LibraryOption = None,
    conversation: Annotated[
        str | None, typer.Option(metavar="ID", help="Go on with this conversation, or begin it.")
    ] = None,
    as_json: AsJson = False,
    full: Annotated[bool, typer.Option("--full", help="Also print what is folded under the answer.")] = False,
    batch: Annotated[
        Path | None,
        typer.Option(
            metavar="F.jsonl", help='A {"question", "conversation"?} a line; prints an answer a line.'
        ),
    ] = None,
    reranker: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Reorder evidence with this cross-encoder. Needs the `dense` extra."
        ),
    ] = None,
    config: ConfigFile = None,
    model_name: model_options.ModelName = None,
    model_url: model_options.ModelUrl = None,
    model_calls: model_options.ModelCalls = model_options.DEFAULT_CALLS,
    model_timeout: model_options.ModelTimeout = model_options.DEFAULT_TIMEOUT,
) -> None:
    """Answer from a library, with citations that code has checked."""
    # Nearly all that is made lives until the end, so frequent collections would only cost time.
    gc.set_threshold(200_000)
    from assay.ask.dense import open_reranker
    from assay.ask.engine import Engine
    from assay.ask.store import open_library

    if batch and (question is not None or conversation):
        raise ConfigError("--batch takes its questions and conversations from the file alone.")
    settings = read_settings(config)
    name = model_options.chosen_name(model_name, model_url, settings)
    model = model_options.open_model(name, model_url, calls=model_calls, timeout=model_timeout)
    with closing(open_library(location(where, settings))) as store:
        engine = Engine(store, model, open_reranker(reranker) if reranker else None)
        if batch:
            _batch(engine, batch)
        elif question is not None:
            _print(_turn(engine, question, conversation), as_json, chatting=False, full=full)
        else:
            _chat(engine, conversation, as_json, full=full)


def _turn(engine: "Engine", question: str, conversation: str | None) -> "Answer":
    from assay.ask.answers import Answered

    return _with_outage_told(next(e for e in engine.ask(question, conversation) if isinstance(e, Answered)))


def _with_outage_told(answered: "Answered") -> "Answer":
    """The answer says only that the model failed. Whoever set it up needs the cause."""
    for call in answered.trace.model_calls:
        if call.outcome == "unavailable":
            warn(f"The model gave no answer: {call.detail}")
    return answered.answer


def _as_json(answer: "Answer") -> str:
    return json.dumps(answer.model_dump())


def _print(answer: "Answer", as_json: bool, *, chatting: bool, full: bool) -> None:
    if as_json:
        print(_as_json(answer), flush=True)
    else:
        from assay.cli.ask_view import print_answer

        print_answer(answer, chatting=chatting, full=full)


def _typed() -> Iterator[str]:
    if not sys.stdin.isatty():
        yield from (line.decode("utf-8-sig", "replace") for line in sys.stdin.buffer)
        return
    with suppress(ImportError):
        import readline  # noqa: F401  Gives `input` line editing and history.
    warn("Ask in English or Vietnamese. /more unfolds an answer, /new starts afresh, Ctrl-D leaves.")
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            yield input("\n> ")


def _chat(engine: "Engine", conversation: str | None, as_json: bool, *, full: bool) -> None:
    from assay.ask.errors import BadQuestion

    answer: Answer | None = None
    for line in filter(None, map(str.strip, _typed())):
        if line in ("/quit", "/exit", "quit", "exit"):
            break
        if line == "/new":
            conversation, answer = None, None
        elif line == "/more" and answer:
            _print(answer, as_json, chatting=True, full=True)
        else:
            # The engine knows a table's rows by their numbers.
            replies = answer.plan.quick_replies if answer and not answer.plan.regimens else []
            numbered = {str(number): reply for number, reply in enumerate(replies, 1)}
            try:
                answer = _turn(engine, numbered.get(line, line), conversation)
            except BadQuestion as error:
                warn(str(error))
                continue
            conversation = answer.conversation
            _print(answer, as_json, chatting=True, full=full)
    if conversation and not as_json:
        warn(f"\nGo on later with --conversation {conversation}")


def _batch(engine: "Engine", path: Path) -> None:
    """A bad line gets a line of its own, so that answers stay level with their questions."""
    from assay.ask.answers import Answer, Frame, Plan
    from assay.ask.errors import BadQuestion

    lines = re.split(r"\r\n?|\n", read_text(path, MAX_BATCH, ConfigError))
    frames: dict[str, Frame] = {}
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            question, label = _row(line)
            answer = _with_outage_told(engine.consider(question, frames.get(label)))
        except BadQuestion as error:
            warn(f"{path}, line {number}: {error}")
            refusal = Answer(decision="abstain", frame=Frame(standalone_query=""), plan=Plan(language="en"))
            print(json.dumps(refusal.model_dump() | {"error": f"line {number}: {error}"}))
            continue
        answer.conversation, answer.trace = label, ""
        if label:
            frames[label] = answer.frame
        print(_as_json(answer))


def _row(line: str) -> tuple[str, str]:
    from assay.ask.errors import BadQuestion

    try:
        row = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise BadQuestion(f"It is not JSON ({error}).") from None
    if not isinstance(row, dict) or not isinstance(row.get("question"), str):
        raise BadQuestion("It has no `question`.")
    label = row.get("conversation")
    return row["question"], "" if label is None else str(label)
