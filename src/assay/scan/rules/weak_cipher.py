"""Broken ciphers, and ECB mode."""

from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.engine.values import UNKNOWN
from assay.scan.rules.model import Rule

hooks = Hooks[Frame]()

RULE = Rule(
    "PYTHON-CIPHER-001",
    "Weak cipher or mode",
    327,
    "medium",
    "DES and RC4 are broken, and the 64-bit blocks of Triple DES and Blowfish repeat too soon. ECB gives "
    "equal blocks for equal text, whatever the cipher.",
    "Use AES-GCM or ChaCha20-Poly1305, and encrypt what is stored again.",
    unsafe="""cipher = Crypto.Cipher.AES.new(os.urandom(32), Crypto.Cipher.AES.MODE_ECB)""",
    safe="""cipher = Crypto.Cipher.AES.new(os.urandom(32), Crypto.Cipher.AES.MODE_GCM)""",
)


@hooks.call(
    "Crypto{,dome}.Cipher.{DES,DES3,ARC2,ARC4,Blowfish,CAST,XOR}.new "
    "cryptography.*.algorithms.{TripleDES,ARC4,RC2,Blowfish,CAST5,IDEA}"
)
def _cipher(frame: Frame, site: Site) -> None:
    name = site.name.removesuffix(".new").rpartition(".")[2]
    frame.report(RULE, site.node, f"{name} is too weak for security.", site.node)


@hooks.call("Crypto{,dome}.Cipher.AES.new cryptography.*.modes.ECB")
def _mode(frame: Frame, site: Site) -> None:
    if site.last == "ECB" or (site.get(1, "mode") or UNKNOWN).name.endswith("MODE_ECB"):
        # Other modes are built from it, a block at a time.
        frame.report(RULE, site.node, "ECB mode shows which blocks are equal.", site.node, "medium")
