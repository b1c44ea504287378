"""MD5 and SHA-1."""

import re

from assay.scan import vocabulary
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.engine.values import UNKNOWN, Value
from assay.scan.rules.model import Rule

hooks = Hooks[Frame]()

NEAR = 6  # lines

_NOT_FOR_SECURITY = vocabulary.pattern("hash_as_a_name")
_FOR_SECURITY = vocabulary.pattern("hash_for_security")


RULE = Rule(
    "PYTHON-HASH-001",
    "Weak hash",
    328,
    "medium",
    "Collisions can be made for MD5 and SHA-1, and both are far too quick for passwords. Unless the code "
    "around it speaks of a password, a signature or the like, the finding has low confidence.",
    "Use SHA-256, or `hashlib.scrypt` for passwords, and migrate the digests that are stored. If nothing "
    "depends on its strength, say `usedforsecurity=False`.",
    unsafe="""digest = hashlib.md5(request.form["password"].encode()).hexdigest()""",
    safe="""salt = os.urandom(16)
digest = hashlib.scrypt(request.form["password"].encode(), salt=salt, n=2**14, r=8, p=1)""",
)


@hooks.call(
    "hashlib.{md5,sha1,new} Crypto{,dome}.Hash.{MD2,MD4,MD5,SHA,SHA1}.new cryptography.*.hashes.{MD5,SHA1}"
)
def _hash(frame: Frame, site: Site) -> None:
    algorithm = (site.get(0, "name") or UNKNOWN).text if site.name.endswith("hashlib.new") else site.name
    found = re.search(r"(?i)\b(md[245]|sha-?1?)\b", algorithm)
    if not found or site.keywords.get("usedforsecurity", Value(const=True)).const is not True:
        return
    frame.report(
        RULE, site.node, f"{found[1].upper()} is too weak for security.", site.node, _confidence(frame, site)
    )


def _confidence(frame: Frame, site: Site) -> str:
    """By how near the words stand that show the digest to protect something. A protocol may prescribe it."""
    source = frame.module.source
    line = f"{frame.definition.name} {source.line_text(source.line(site.node.start))}"
    if _FOR_SECURITY.search(line):
        return "medium"
    first = max(source.line(site.node.start) - 1 - NEAR, 0)
    start, end = source.starts[first], source.starts[min(first + 2 * NEAR + 1, len(source.starts) - 1)]
    if frame.function:
        start, end = max(start, frame.definition.start), min(end, frame.definition.end)
    is_for_security = _FOR_SECURITY.search(re.sub("#.*", "", source.text(start, end)))
    return "medium" if is_for_security and not _NOT_FOR_SECURITY.search(line) else "low"
