"""A limit on the requests from each address, which the workers of one server share."""

import ipaddress
import mmap
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

BURST = 5  # seconds' worth of requests that may come at once
SLOTS = 2**16
TABLE_BYTES = 8 * SLOTS


class RateLimit:
    """Keeps one number for each address: the time by which its requests so far will be paid for.

    The table has a fixed size, so now and then two addresses share a limit. It has no lock, since
    all that a race can do is to let one more request through.
    """

    def __init__(
        self, rate: float, shared: Path | None = None, clock: Callable[[], float] = time.monotonic
    ) -> None:
        """`shared` is a file of TABLE_BYTES zeros."""
        self._cost, self._clock = 1 / rate, clock
        if shared:
            with shared.open("r+b") as file:
                table = mmap.mmap(file.fileno(), TABLE_BYTES)
        else:
            table = mmap.mmap(-1, TABLE_BYTES)
        self._paid_by = memoryview(table).cast("d")

    def wait(self, address: str) -> float:
        """Zero, and the request is counted; or the seconds until one would be let in."""
        slot, now = zlib.crc32(_caller(address)) % SLOTS, self._clock()
        paid_by = max(self._paid_by[slot], now) + self._cost
        if (early := paid_by - now - max(BURST, self._cost)) > 1e-6:
            return early
        self._paid_by[slot] = paid_by
        return 0.0


def _caller(address: str) -> bytes:
    """One IPv6 subscriber has a whole /64."""
    if ":" in address:
        with suppress(ValueError):
            parsed = ipaddress.IPv6Address(address)
            return str(parsed.ipv4_mapped).encode() if parsed.ipv4_mapped else parsed.packed[:8]
    return address.encode(errors="replace")
