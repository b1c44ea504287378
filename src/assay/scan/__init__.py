"""Find vulnerabilities in Python source, and suggest fixes that have been checked.

report = scan(["src"], Options(fixes=False))
report.findings[0].entered_from   # the functions that its input passes through
report.handlers                   # each route's methods, pattern and function
report.functions("api.users.get_user")
"""

from assay.scan.findings import Finding, Fix, FlowStep, Function, Handler, Skipped, Span
from assay.scan.job import scan
from assay.scan.options import Options
from assay.scan.project.report import Report

__all__ = [
    "Finding",
    "Fix",
    "FlowStep",
    "Function",
    "Handler",
    "Options",
    "Report",
    "Skipped",
    "Span",
    "scan",
]
