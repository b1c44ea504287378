"""The result of checking a claim. "Could not tell" is a result of its own."""

from dataclasses import dataclass
from typing import Literal, Self


@dataclass(frozen=True)
class Check:
    outcome: Literal["passed", "failed", "undecided"]
    reason: str = ""

    @classmethod
    def passed(cls) -> Self:
        return cls("passed")

    @classmethod
    def failed(cls, reason: str) -> Self:
        return cls("failed", reason)

    @classmethod
    def undecided(cls, reason: str) -> Self:
        return cls("undecided", reason)

    def __bool__(self) -> bool:
        """Only a pass is true, so `if check:` never lets an undecided claim through."""
        return self.outcome == "passed"
