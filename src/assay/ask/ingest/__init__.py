"""From files to a library."""

from assay.ask.ingest.pipeline import Reading, files_in, ingest, make_upload, read_file

__all__ = ["Reading", "files_in", "ingest", "make_upload", "read_file"]
