"""A small shop API with planted faults. It needs the standard library alone."""

from pathlib import Path

from .copying import copy
from .faults import FAULTS
from .server import RunningShop, serve
from .store import CUSTOMER

SPEC = Path(__file__).with_name("openapi.yaml")

__all__ = ["CUSTOMER", "FAULTS", "SPEC", "RunningShop", "copy", "serve"]
