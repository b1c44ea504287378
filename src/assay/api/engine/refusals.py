"""Noticing that the server has begun to refuse what it used to do, as it does when a quota is spent."""

from dataclasses import dataclass, field

from assay.api.http.budget import Stop
from assay.api.http.error_parser import summarise
from assay.api.http.exchange import Exchange
from assay.openapi import Operation

REFUSALS = (401, 402, 403, 429)
TO_STOP = 12  # in a row, of operations that had worked
TO_DOUBT = 5  # of writes that had worked, with none accepted since


class Refused(Stop):
    pass


@dataclass
class Refusals:
    _worked: set[tuple[Operation, str]] = field(default_factory=set)  # with the identity that it worked for
    _any: list[Exchange] = field(default_factory=list)
    _writes: list[Exchange] = field(default_factory=list)

    def note(self, exchange: Exchange, *, is_users: bool) -> None:
        """`is_users`: it was sent as the run's user. Strangers are meant to be refused."""
        if not is_users:
            return
        is_write = exchange.request.method not in ("GET", "HEAD")
        if exchange.status not in REFUSALS:
            self._any = []
            # A spent quota still lets the run delete.
            self._writes = [] if is_write and exchange.request.method != "DELETE" else self._writes
            if exchange.ok:
                self._worked.add((exchange.operation, exchange.identity))
        elif (exchange.operation, exchange.identity) in self._worked:
            self._any.append(exchange)
            self._writes += [exchange] if is_write else []

    @property
    def total(self) -> Refused | None:
        """One resource that has become closed to the user is not the server refusing the run."""
        is_general = any(not one.request.sources and not one.is_mutated for one in self._any)
        return _refused("requests", self._any) if len(self._any) >= TO_STOP and is_general else None

    @property
    def lasting(self) -> Refused | None:
        """For the end of the checks: refusals that have not ceased."""
        for what, refused in (("requests", self._any), ("writes", self._writes)):
            # A hostile value may be refused for itself, but not each of so many.
            is_lasting = len(refused) >= TO_STOP or sum(not one.is_mutated for one in refused) >= TO_DOUBT
            if is_lasting and any(not one.request.sources for one in refused):
                return _refused(what, refused)
        return None


def _refused(what: str, refused: list[Exchange]) -> Refused:
    first = refused[0]
    return Refused(
        f"from request {first.number} on, the server refused {what} that it had accepted before: "
        f"{first.operation.label} answered {summarise(first)[:200]}"
    )
