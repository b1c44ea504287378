"""A run's scenarios as a pytest suite. `assay.testing` runs it."""

from assay.api.report.suite.writer import suite

__all__ = ["suite"]
