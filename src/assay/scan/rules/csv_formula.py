"""Input that a spreadsheet reads as a formula."""

from collections.abc import Iterator

from assay.scan.engine import kinds, sinks
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.engine.values import ANYTHING, Taint, Value
from assay.scan.rules.model import Rule

hooks = Hooks[Frame]()

RULE = Rule(
    "PYTHON-CSV-001",
    "Formula injection in CSV",
    1236,
    "low",
    "A spreadsheet runs a cell that starts with `=`, `+`, `-` or `@`, and a formula can send the other "
    "cells away.",
    "Put `'` before a value that starts with one of those.",
    unsafe="""csv.writer(open("guests.csv", "a")).writerow([request.form["name"]])""",
    safe="""csv.writer(open("guests.csv", "a")).writerow(["'" + request.form["name"]])""",
    kind=kinds.CSV,
    danger="a cell of a CSV file",
)


@hooks.intercept("csv.{writer,DictWriter}().{writerow,writerows}")
def _written(frame: Frame, site: Site) -> None:
    if taints := tuple(_cell_starts(site.first)):
        doubt = "the file may never be opened in a spreadsheet"
        sinks.reach(
            frame, RULE, Value(taints), site.node, site.nodes.get(0, site.node), site.name, doubt=doubt
        )


def _cell_starts(value: Value) -> Iterator[Taint]:
    yield from value.taints if value.text.startswith(ANYTHING) else ()
    for member in value.members():
        yield from _cell_starts(member)
