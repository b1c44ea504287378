"""Input whose HMAC has been compared with a signature comes from whoever holds the key."""

from assay.scan.engine import guards, kinds
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.engine.values import UNKNOWN, Value, ruling_out

hooks = Hooks[Frame]()

_SIGNED = "<signed>"  # Among the variables, it holds on the paths where the digest was made.


@hooks.intercept("hmac.{new,digest,HMAC}")
def _digest(frame: Frame, site: Site) -> None:
    message = site.get(1, "msg") or UNKNOWN
    if message.deep and not site.first.deep:
        frame.variables[_SIGNED] = Value(message.deep)


@hooks.model("{hmac,secrets}.compare_digest django.*.constant_time_compare")
def _compared(frame: Frame, site: Site) -> Value:
    return guards.test(ruling_out(frame.variables.get(_SIGNED, UNKNOWN), kinds.INPUT))
