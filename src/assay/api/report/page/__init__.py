"""A report as one HTML page that loads nothing."""

from assay.api.report.page.layout import page

__all__ = ["page"]
