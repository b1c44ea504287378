"""Tar archives that are extracted as they are."""

import re

from assay.scan.engine import kinds
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.engine.values import UNKNOWN, Value
from assay.scan.libraries import files
from assay.scan.rules.model import Rule
from assay.scan.syntax import nodes as n

hooks = Hooks[Frame]()

# A test of where the members go, ahead of the extraction. Merely listing them is none.
_CHECKS_MEMBERS = re.compile(
    rb"(?s)extraction_filter|(\bfor |getmembers|getnames).*"
    rb"(realpath|abspath|resolve\(|commonpath|within|relative_to|[\"']\.\.|safe|valid|check).*extract"
    rb"|(safe|valid|check)\w*\(.*\.extract"
)


RULE = Rule(
    "PYTHON-PATH-002",
    "Tar archive extracted without a filter",
    22,
    "medium",
    "A member named `../x`, or a link, writes outside the target folder. Python filters them by default "
    "only from 3.14.",
    'Pass `filter="data"`.',
    unsafe="""tarfile.open("upload.tar").extractall("unpacked")""",
    safe="""tarfile.open("upload.tar").extractall("unpacked", filter="data")""",
    fix='Adds `filter="data"`, where the archive comes from input.',
)


@hooks.call("tarfile.open().{extract,extractall} shutil.unpack_archive")
def _extraction(frame: Frame, site: Site) -> None:
    code = frame.function.text.partition(b"\n")[2] if frame.function else b""
    screen, chosen = (
        site.get(None, "filter"),
        site.find(1, "members") if site.method == "extractall" else None,
    )
    is_filtered = screen and "fully_trusted" not in screen.text + screen.name
    is_chosen = chosen is not None and n.last_name(site.nodes.get(chosen)) != "getmembers"
    is_zip = site.name.startswith("shutil") and any(
        value.text.endswith(("zip", ".whl")) for value in site.values()
    )
    if not (is_filtered or is_chosen or is_zip or site.more_named or _CHECKS_MEMBERS.search(code)):
        frame.report(
            RULE,
            site.node,
            "The archive's members choose where they are written.",
            site.node,
            "high" if _comes_from_outside(site.receiver or UNKNOWN) else "medium",
        )


def _comes_from_outside(archive: Value) -> bool:
    """A library's caller may well trust the archive that it names."""
    return any(not taint.safe & kinds.WHOLE for taint in (*archive.deep, *files.path_of(archive).deep))
