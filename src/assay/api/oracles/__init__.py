"""Oracles mined from what a spec says of its responses. See docs/oracles.md."""

# Imported for their classes, which saved reports name.
from assay.api.oracles import list_expectations, record_expectations, response_expectations  # noqa: F401
from assay.api.oracles.book import OracleBook
from assay.api.oracles.oracle import Oracle

__all__ = ["Oracle", "OracleBook"]
