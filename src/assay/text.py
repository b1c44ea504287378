"""Users' text files: the one place where their bytes become text."""

import json
import re
from pathlib import Path

from assay.errors import AssayError

_SLIPS = {
    r"^ *\t": "Indent with spaces, not tabs",
    r"^\s*```": "Remove the Markdown fence",
    r"^\s*(//|/\*)": "A comment is written with # in YAML and TOML, and JSON has none",
    r"\xa0": "Replace the no-break space with a plain one",
    r"[\u201c\u201d\u2018\u2019]": "Replace the typographic quotation marks with plain ones",
}


def decode(content: bytes, declared: str | None = None) -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a byte order mark. Raises UnicodeDecodeError.

    The encoding that HTML or XML declares comes second, since editors change the bytes and leave the words.
    """
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        if not declared:
            raise
        return content.decode(declared)


def undecodable(error: UnicodeDecodeError, name: object) -> str:
    line = error.object[: error.start].count(b"\n") + 1
    return f"{name}:{line}: not UTF-8 or UTF-16 text. Save it as UTF-8."


def read_text(path: Path, max_bytes: int, refusal: type[AssayError] = AssayError) -> str:
    """Raises `refusal`, with the file and the cause."""
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
        if len(content) > max_bytes:
            raise refusal(f"{path}: larger than {round(max_bytes / 2**20)} MB.")
        return decode(content)
    except OSError as error:
        raise refusal(f"{path}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        raise refusal(undecodable(error, path)) from None


def slip_advice(text: str, line: int) -> str:
    """A parser's words do not name what cannot be seen, and it may notice only on the next line."""
    near = "\n".join(re.split(r"\r\n?|\n", text)[max(line - 2, 0) : line])
    return next((f" {advice}." for slip, advice in _SLIPS.items() if re.search(slip, near, re.MULTILINE)), "")
