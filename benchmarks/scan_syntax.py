"""Whether the scanner's syntax tree holds the same calls as Python's own.

    python -m benchmarks.scan_syntax FOLDER...

Files that this Python cannot parse are left out. None of the code is run.
"""

import argparse
import ast
import warnings
from collections import Counter
from pathlib import Path

from assay.scan.project.workers import tuned
from assay.scan.syntax import nodes as n
from assay.scan.syntax.outline import outline
from assay.scan.syntax.parser import parseable
from assay.scan.syntax.source import Source, Unreadable
from assay.scan.syntax.statements import lower


def _pythons(source: Source) -> Counter[tuple[str, int]]:
    with warnings.catch_warnings(action="ignore"):
        calls = [node for node in ast.walk(ast.parse(source.data.decode())) if isinstance(node, ast.Call)]
    return Counter(
        (getattr(c.func, "id", getattr(c.func, "attr", "")), len(c.args) + len(c.keywords)) for c in calls
    )


def _ours(code: list[n.Node]) -> Counter[tuple[str, int]]:
    calls = {node for node in n.walk(*code) if isinstance(node, n.Call)}
    names = {call: "" if isinstance(call.callee, n.Call) else n.last_name(call) for call in calls}
    return Counter((name, len(call.arguments) + len(call.keywords)) for call, name in names.items())


def missing_calls(source: Source) -> set[tuple[str, int]]:
    """The calls, by name and number of arguments, that one tree has more often than the other."""
    wanted = _pythons(source)
    outline(source, lowering=True)
    whole = _ours(lower(parseable(source)))
    # A scan from the cache parses each function by itself.
    alone = _ours([node for span in source.code for node in lower(parseable(source), *span)])
    together = _ours([node for code in source.code.values() for node in code])
    return {*(wanted - whole), *(whole - wanted), *(together - alone), *(alone - together)}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folders", type=Path, nargs="+")
    for folder in parser.parse_args().folders:
        counts = Counter[str]()
        for path in (
            path for path in folder.rglob("*.py") if "site-packages" not in path.relative_to(folder).parts
        ):
            try:
                calls = _pythons(source := Source.decode(path.read_bytes())).total()
            except (SyntaxError, ValueError, Unreadable):
                continue
            try:
                with tuned():
                    difference: object = missing_calls(source)
            except Unreadable as error:
                difference = error
            counts.update(files=1, calls=calls, differ=bool(difference))
            if difference:
                print(f"{path}: {difference}")
        print(f"{folder}: {counts['calls']:,} calls in {counts['files']:,} files; {counts['differ']} differ")


if __name__ == "__main__":
    main()
