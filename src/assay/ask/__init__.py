"""Answering questions from a reference work, with citations that code has checked.

`assay.ask.ingest.ingest` fills a library, `assay.ask.store.open_library` opens one, and
`assay.ask.engine.Engine` answers from it.
"""
