"""Asking a language model for JSON. Each job brings its own prompts, and checks what comes back.

The client is in `assay.model.client`, so that importing this package loads no HTTP library.
"""

from assay.model.budget import Budget
from assay.model.replies import (
    Answer,
    BadEntry,
    Failure,
    Malformed,
    Model,
    OutOfBudget,
    Refuted,
    Unavailable,
    separately,
)

__all__ = [
    "Answer",
    "BadEntry",
    "Budget",
    "Failure",
    "Malformed",
    "Model",
    "OutOfBudget",
    "Refuted",
    "Unavailable",
    "separately",
]
