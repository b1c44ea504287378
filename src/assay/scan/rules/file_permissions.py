"""Files that every user may write."""

import re
import stat

from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.rules.model import Rule

hooks = Hooks[Frame]()

RULE = Rule(
    "PYTHON-FILE-002",
    "World-writable file",
    732,
    "medium",
    "Any user of the machine can change such a file, or the files in such a folder.",
    "Give the owner, and if need be the group, the right to write: `0o600`, `0o644` or `0o660`.",
    unsafe="""os.chmod("settings.ini", 0o666)""",
    safe="""os.chmod("settings.ini", 0o644)""",
)


@hooks.call("os.{chmod,fchmod,lchmod} pathlib.Path().{chmod,lchmod}")
def _changed(frame: Frame, site: Site) -> None:
    slot = site.find(int(site.name.startswith("os.")), "mode")
    if slot is None:
        return
    mode, written = site.at(slot).const, site.nodes.get(slot, site.node)
    # With a mask, the flag is being taken away or is subject to the umask.
    is_named = re.search("S_IWOTH|S_IRWXO", code := frame.text(written)) and not re.search(
        "[&~^]|S_ISVTX", code
    )
    if is_named or (type(mode) is int and mode & stat.S_IWOTH and not mode & stat.S_ISVTX):
        frame.report(RULE, site.node, "Every user may write to it.", written)
