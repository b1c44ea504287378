"""Does a text say what is claimed of it? Plain functions on strings, with no I/O."""

from assay.evidence.checks import Check
from assay.evidence.quotes import Span, find_quote, fold, sentences

__all__ = ["Check", "Span", "find_quote", "fold", "sentences"]
