"""Oracles mined from what a spec says of its responses. See docs/oracles.md."""

from assay.api.oracles.mined.book import OracleBook
from assay.api.oracles.mined.oracle import Oracle

__all__ = ["Oracle", "OracleBook"]
