"""Keys that are too short."""

import re

from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.rules.model import Rule

hooks = Hooks[Frame]()

SHORTEST = 2048  # bits, for RSA, DSA and Diffie-Hellman

RULE = Rule(
    "PYTHON-KEY-001",
    "Key that is too short",
    326,
    "medium",
    "RSA, DSA and Diffie-Hellman keys under 2,048 bits, and curves under 224, are within reach of a large "
    "attacker.",
    "Use at least 2,048 bits, or the curve P-256, and replace the keys that were made.",
    unsafe="""key = Crypto.PublicKey.RSA.generate(1024)""",
    safe="""key = Crypto.PublicKey.RSA.generate(3072)""",
)


def _size(frame: Frame, site: Site, position: int) -> None:
    slot = site.find(position, "bits key_size nbits")
    if slot is not None and type(bits := site.at(slot).const) is int and bits < SHORTEST:
        frame.report(RULE, site.node, f"The key has only {bits} bits.", site.nodes.get(slot, site.node))


@hooks.call(
    "Crypto{,dome}.PublicKey.{RSA,DSA,ElGamal}.generate cryptography.*.dsa.generate_{private_key,parameters} "
    "rsa.newkeys paramiko.*.{RSAKey,DSSKey}.generate"
)
def _size_first(frame: Frame, site: Site) -> None:
    _size(frame, site, 0)


@hooks.call(
    "cryptography.*.{rsa.generate_private_key,dh.generate_parameters} OpenSSL.crypto.PKey().generate_key"
)
def _size_second(frame: Frame, site: Site) -> None:
    _size(frame, site, 1)


@hooks.call("cryptography.*.ec.generate_private_key")
def _curve(frame: Frame, site: Site) -> None:
    if curve := re.search(r"SEC[PT]1\d\d[KR]\d", site.first.name):
        frame.report(RULE, site.node, f"The curve {curve[0]} is too small.", site.node)
