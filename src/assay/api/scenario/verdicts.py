"""Which checks came to a verdict on each operation, and which applied to it and could not."""

from collections import defaultdict
from collections.abc import Iterable

from assay.api.http.exchange import Exchange
from assay.openapi import Operation

REMAINING = "remaining_checks"  # stands for those that a run which was stopped had not come to


class Verdicts:
    def __init__(self) -> None:
        self._ran: dict[Operation, set[str]] = defaultdict(set)
        self._missed: dict[Operation, dict[str, str]] = defaultdict(dict)
        self._answers: set[tuple[Operation, int]] = set()

    def has_answer(self, exchange: Exchange) -> bool:
        return (exchange.operation, exchange.status) in self._answers

    def answered(self, exchange: Exchange, mined: Iterable[str]) -> None:
        """The checks that every answer gets, as far as the spec gives them something to hold it to."""
        operation = exchange.operation
        self._answers.add((operation, exchange.status))
        response = operation.response_for(exchange.status)
        content = response.content if response and exchange.content else ()
        applies = {
            "no_server_error": True,
            "documented_status": bool(operation.responses),
            "documented_content_type": bool(content),
            "body_fits_schema": exchange.ok and exchange.has_json and any(media.schema for media in content),
            **dict.fromkeys(mined, exchange.ok and exchange.has_json),
        }
        self._ran[operation].update(check for check, ran in applies.items() if ran)

    def ran(self, check: str, operation: Operation) -> None:
        self._ran[operation].add(check)

    def not_run(self, check: str, operation: Operation, reason: str) -> None:
        self._missed[operation].setdefault(check, reason)

    def checks(self, operation: Operation) -> list[str]:
        return sorted(self._ran[operation])

    def missed(self, operation: Operation) -> dict[str, str]:
        """The reason for each check that never came to a verdict."""
        return {c: why for c, why in sorted(self._missed[operation].items()) if c not in self._ran[operation]}
