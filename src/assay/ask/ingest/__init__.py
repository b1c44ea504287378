"""From files to a library."""

from assay.ask.ingest.pipeline import Reading, ingest, make_upload, read_file

__all__ = ["Reading", "ingest", "make_upload", "read_file"]
