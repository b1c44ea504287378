"""Code that was not scanned, because it could not be read."""

from collections.abc import Callable, Iterable, Iterator

from assay.scan.engine.results import Definition, Hit, Place
from assay.scan.rules.model import Rule
from assay.scan.syntax.source import Source

RULE = Rule(
    "PYTHON-SYNTAX-001",
    "Code that could not be read",
    None,
    "low",
    "Nothing is known of a file or a notebook's cell that has a syntax error, has the wrong encoding or is "
    "too large. It is a finding whatever `--min-severity` says, so that no scan passes for lack of looking.",
    "Correct the file, or leave it out with `--exclude`.",
    unsafe="""total = (1 +""",
    safe="""total = 1 + 2""",
)


def hits(unread: Iterable[tuple[str, int, str]], source_of: Callable[[str], Source]) -> Iterator[Hit]:
    for path, line, reason in unread:
        starts = source_of(path).starts
        place = Place(path, *[starts[min(line, len(starts)) - 1]] * 2)
        yield Hit(RULE.id, place, Definition(path, 0, 0, ""), "high", f"It was not scanned: {reason}.", place)
