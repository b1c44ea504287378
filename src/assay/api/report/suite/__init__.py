"""A run as a pytest suite that needs nothing but pytest.

`support` and `comparing` are not called here: their source is copied into the suite.
"""

from assay.api.report.suite.writer import suite

__all__ = ["suite"]
