"""Which checks came to a verdict on each operation, and which applied to it and could not."""

from collections import defaultdict
from collections.abc import Iterable

from assay.api.http.exchange import Exchange
from assay.openapi import Operation


class Verdicts:
    def __init__(self) -> None:
        self._ran: dict[Operation, set[str]] = defaultdict(set)
        self._missed: dict[Operation, dict[str, str]] = defaultdict(dict)
        self._unfinished: set[tuple[Operation, str]] = set()
        self._failed: set[tuple[Operation, str]] = set()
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

    def failed(self, check: str, operation: Operation) -> None:
        self.ran(check, operation)
        self._failed.add((operation, check))

    def not_run(self, check: str, operation: Operation, reason: str) -> None:
        """Unless another part of it comes to a verdict."""
        self._missed[operation].setdefault(check, reason)

    def cut_short(self, check: str, operation: Operation, reason: str) -> None:
        """What a check has passed so far does not make it passed."""
        self._missed[operation][check] = reason + ", part of the way through" * (
            check in self._ran[operation]
        )
        self._unfinished.add((operation, check))

    def checks(self, operation: Operation) -> list[str]:
        return sorted(
            check
            for check in self._ran[operation]
            if (operation, check) in self._failed or (operation, check) not in self._unfinished
        )

    def missed(self, operation: Operation) -> dict[str, str]:
        """The reason for each check that never came to a verdict."""
        ran = self.checks(operation)
        return {check: why for check, why in sorted(self._missed[operation].items()) if check not in ran}
