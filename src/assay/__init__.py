"""Assay: a rule or a model proposes, and code checks it against the evidence."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from assay.api.events import Stage
    from assay.api.hooks import Hooks, Inputs, RawRequest, Response, Wanted
    from assay.api.job import Answered, Found, Job, run
    from assay.api.options import Login, OAuth2, Options
    from assay.api.plan import Plan, make_plan
    from assay.api.report.model import Finding, Report
    from assay.errors import AssayError
    from assay.openapi import Spec, load

__all__ = [
    "Answered",
    "AssayError",
    "Finding",
    "Found",
    "Hooks",
    "Inputs",
    "Job",
    "Login",
    "OAuth2",
    "Options",
    "Plan",
    "RawRequest",
    "Report",
    "Response",
    "Spec",
    "Stage",
    "Wanted",
    "load",
    "make_plan",
    "run",
]

_HOMES = ("errors", "api.hooks", "openapi", "api.plan", "api.options", "api.report.model", "api.job")


def __getattr__(name: str) -> object:
    """Imported on first use, so that `assay --help` loads no job."""
    if name not in __all__:
        raise AttributeError(f"module 'assay' has no attribute {name!r}")
    modules = (import_module(f"assay.{home}") for home in _HOMES)
    return next(getattr(module, name) for module in modules if hasattr(module, name))
