"""MD5 and SHA-1."""

import re

from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.engine.values import UNKNOWN, Value
from assay.scan.rules.model import Rule

hooks = Hooks[Frame]()

_NOT_FOR_SECURITY = re.compile(
    r"(?i)cache|etag|checksum|fingerprint|avatar|dedup|colou?r|websocket|content.?md5|file|chunk|name"
)
_FOR_SECURITY = re.compile(r"(?i)passw|pwd|secret|token|sign|auth|salt|credential")


RULE = Rule(
    "PYTHON-HASH-001",
    "Weak hash",
    328,
    "medium",
    "Collisions can be made for MD5 and SHA-1, and both are far too quick for passwords. Where the names "
    "around it speak of a cache, a checksum or the like, the finding has low confidence.",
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
    source = frame.module.source
    line = f"{frame.definition.name} {source.line_text(source.line(site.node.start))}"
    confidence = (
        "high" if _FOR_SECURITY.search(line) else "low" if _NOT_FOR_SECURITY.search(line) else "medium"
    )
    frame.report(RULE, site.node, f"{found[1].upper()} is too weak for security.", site.node, confidence)
