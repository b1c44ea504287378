"""Loading Python that the user names on the command line, and saying where it failed."""

import ast
import importlib
import os
import re
import runpy
import sys
import sysconfig
import traceback
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

from assay.errors import ConfigError
from assay.evidence.redactor import mask

_LIBRARIES = (
    str(Path(__file__).parent) + os.sep,
    *{sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")},
    "<",
)
_TARGET = re.compile(r"([^:]+):([\w.]+)(\(.*\))?")
MAX_FRAMES = 12


def own_frames(error: BaseException) -> list[traceback.FrameSummary]:
    """Those that are in no library."""
    frames = traceback.extract_tb(error.__traceback__)
    return [f for f in frames if not f.filename.startswith(_LIBRARIES) and "-packages" not in f.filename]


def failure_of(error: BaseException, function: Callable[..., object] | None = None) -> str:
    """In one line: the file and line in the user's code, and the cause."""
    frames, code = own_frames(error), getattr(function, "__code__", None)
    said = mask(" ".join(str(error).split()))[:300]
    if isinstance(error, SyntaxError) and error.filename:
        return f"{_short(error.filename)}:{error.lineno}: SyntaxError: {error.msg}"
    if isinstance(error, AssertionError) and frames:
        return f"{_short(frames[-1].filename)}:{frames[-1].lineno}: {said or frames[-1].line}"
    places = [(frame.filename, frame.lineno) for frame in frames[-1:]]
    places += [(code.co_filename, code.co_firstlineno)] if code else []
    place = "".join(f"{_short(name)}:{line}: " for name, line in places[:1])
    return f"{place}{type(error).__name__}{': ' * bool(said)}{said}".rstrip(".")


def traceback_of(error: BaseException) -> str:
    """From the user's first frame on, since those before it are the framework's."""
    while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
        error = error.exceptions[0]
    frames, own = traceback.extract_tb(error.__traceback__), own_frames(error)
    inner = frames[frames.index(own[0]) if own else -3 :]
    shown = [f for f in inner if f in own or f is inner[-1]] if len(inner) > MAX_FRAMES and own else inner
    named = [(_short(f.filename), f.lineno or 0, f.name, f.line) for f in shown[-MAX_FRAMES:]]
    lines = (*traceback.format_list(named), *traceback.format_exception_only(error))
    return "Traceback (most recent call last):\n" + "".join(lines)[:8000].rstrip()


def _short(filename: str) -> str:
    path = Path(filename)
    return str(path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else filename


def import_object(target: str) -> Any:
    """MODULE:NAME, from the working folder. NAME(...) calls a factory."""
    if not (parts := _TARGET.fullmatch(target)):
        raise ConfigError(f"{target!r} is not written MODULE:NAME, such as shop.main:app.")
    module, name, called = parts.groups()
    arguments = _arguments(called) if called else None
    _search_first(Path.cwd())
    try:
        found: Any = importlib.import_module(module.removesuffix(".py").replace(os.sep, "."))
        found = reduce(getattr, name.split("."), found)
        return found(*arguments[0], **arguments[1]) if arguments else found
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        raise ConfigError(f"{target} cannot be loaded: {failure_of(error)}.") from None


def _arguments(text: str) -> tuple[list[Any], dict[str, Any]]:
    try:
        call: Any = ast.parse(f"factory{text}", mode="eval").body
        return [*map(ast.literal_eval, call.args)], {k.arg: ast.literal_eval(k.value) for k in call.keywords}
    except (SyntaxError, ValueError, AttributeError):
        raise ConfigError(f"The arguments of a factory must be literals, which {text} are not.") from None


def run_file(path: Path) -> dict[str, Any]:
    """The names that it defines."""
    if not path.is_file():
        raise ConfigError(f"{path}: no such file.")
    _search_first(Path.cwd())
    _search_first(path.resolve().parent)
    try:
        return runpy.run_path(str(path), run_name=path.stem)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        raise ConfigError(f"{path} cannot be loaded: {failure_of(error)}.") from None


def _search_first(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
