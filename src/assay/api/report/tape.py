"""Every exchange of a run, whole. Large bodies wait on disk, in a file that has no name."""

import os
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import IO

from assay.api.http.exchange import MAX_KEPT_BYTES, Exchange


class Tape:
    def __init__(self) -> None:
        self.exchanges: list[Exchange] = []
        self._places: dict[Exchange, tuple[int, int]] = {}

    @cached_property
    def _file(self) -> IO[bytes]:
        return tempfile.TemporaryFile()

    def record(self, exchange: Exchange) -> None:
        self.exchanges.append(exchange)
        if len(exchange.content) > MAX_KEPT_BYTES:
            self._places[exchange] = self._file.seek(0, os.SEEK_END), self._file.write(exchange.content)

    def whole(self, exchange: Exchange) -> Exchange:
        """As it was before the run shrank it."""
        if exchange not in self._places:
            return exchange
        start, length = self._places[exchange]
        self._file.seek(start)
        return replace(exchange, content=self._file.read(length))

    def __iter__(self) -> Iterator[Exchange]:
        return map(self.whole, self.exchanges)

    def close(self) -> None:
        if self._places:
            self._file.close()
            self._places = {}
