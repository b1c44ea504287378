"""Oracles mined from what a spec says of its responses. See docs/oracles.md."""

from assay.api.oracles.book import OracleBook
from assay.api.oracles.oracle import Oracle

__all__ = ["Oracle", "OracleBook"]
