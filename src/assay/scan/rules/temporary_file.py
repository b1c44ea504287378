"""Temporary files whose names another user can take first."""

import re

from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.engine.values import UNKNOWN
from assay.scan.rules.model import Rule

hooks = Hooks[Frame](rb"(?i)te?mp")

RULE = Rule(
    "PYTHON-FILE-001",
    "Insecure temporary file",
    377,
    "medium",
    "Between choosing a name and opening it, another user of the machine can put a link there. A fixed name "
    "in `/tmp` has low confidence, since a container often has no other user.",
    "Use `tempfile.NamedTemporaryFile` or `mkstemp`, which create the file as they name it.",
    unsafe="""name = tempfile.mktemp()""",
    safe="""descriptor, name = tempfile.mkstemp()""",
)


@hooks.call("tempfile.mktemp os.{tempnam,tmpnam}")
def _named_only(frame: Frame, site: Site) -> None:
    confidence = "low" if site.get(2, "dir") else "medium"  # That folder may be the program's own.
    frame.report(
        RULE, site.node, f"`{site.last}` gives a name, and does not create the file.", site.node, confidence
    )


@hooks.call("open io.open")
def _fixed_name(frame: Frame, site: Site) -> None:
    if re.match(r"/(var/)?tmp/[^\0/][^/]*$", site.first.text) and re.search(
        "[wa]", (site.get(1, "mode") or UNKNOWN).text
    ):
        frame.report(RULE, site.node, "The file has a fixed name in a shared folder.", site.node, "low")
