"""Which checks came to a verdict on each operation, and which applied to it and could not."""

from collections import defaultdict

from assay.openapi import Operation


class Verdicts:
    def __init__(self) -> None:
        self._ran: dict[Operation, set[str]] = defaultdict(set)
        self._missed: dict[Operation, dict[str, str]] = defaultdict(dict)

    def ran(self, check: str, operation: Operation) -> None:
        self._ran[operation].add(check)

    def not_run(self, check: str, operation: Operation, reason: str) -> None:
        self._missed[operation].setdefault(check, reason)

    def checks(self, operation: Operation) -> list[str]:
        return sorted(self._ran[operation])

    def missed(self, operation: Operation) -> dict[str, str]:
        """The reason for each check that never came to a verdict."""
        return {c: why for c, why in sorted(self._missed[operation].items()) if c not in self._ran[operation]}
