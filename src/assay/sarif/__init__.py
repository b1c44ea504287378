"""A SARIF 2.1.0 writer that knows no job. Describe the rules and results, then call `dumps`."""

from assay.sarif.model import Fix, Level, Location, Notification, Region, Replacement, Result, Rule
from assay.sarif.writer import document, dumps

__all__ = [
    "Fix",
    "Level",
    "Location",
    "Notification",
    "Region",
    "Replacement",
    "Result",
    "Rule",
    "document",
    "dumps",
]
