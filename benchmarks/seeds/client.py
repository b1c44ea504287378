"""What filling and reading any of the servers needs."""

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import httpx2

Snapshot = dict[str, Any]
Entries = Iterator[tuple[str, Any]]
Logins = list[tuple[str, dict[str, str]]]  # a path to GET, and headers to send in place of the usual ones


class Client:
    def __init__(self, http: httpx2.Client, state: Path) -> None:
        self._http, self.state = http, state
        self.refusals: list[str] = []

    def write(self, method: str, path: str, body: object = None) -> Any:
        response = self._http.request(method, path, json=body)
        if not response.is_success:
            raise RuntimeError(f"{method} {path} answered {response.status_code}: {response.text[:300]}")
        return response.json() if response.content else None

    def read(self, path: str, method: str = "GET", body: object = None) -> Any:
        """None for a refusal: after a harmful run, the rest can still be compared."""
        response = self._http.request(method, path, json=body)
        if not response.is_success:
            self.refusals.append(f"{method} {path}: {response.status_code}")
            return None
        return response.json() if response.content else None


def entries(path: str, found: Any, ignored: Collection[str] = ()) -> Entries:
    """A list gives an entry for each item, so that a new item is told from a changed one."""
    if isinstance(found, list):
        for item in found:
            keys = (item[key] for key in ("id", "name", "email", "sha") if key in item)
            yield f"{path} {next(keys, item) if isinstance(item, dict) else item}", _without(item, ignored)
    elif found is not None:
        yield path, _without(found, ignored)


def stored(database: Path, ignored: Collection[str] = ()) -> Entries:
    """Each row of an SQLite file, less the tables that are ignored."""
    with closing(sqlite3.connect(database)) as connection:
        connection.row_factory = sqlite3.Row
        tables = [
            row["name"] for row in connection.execute("select name from sqlite_master where type = 'table'")
        ]
        for table in sorted(set(tables) - {"sqlite_sequence", *ignored}):
            for row in connection.execute(f'select rowid as row, * from "{table}"'):
                yield f"{table} {row[0]}", {name: str(value) for name, value in dict(row).items()}


def _without(value: Any, ignored: Collection[str]) -> Any:
    if isinstance(value, dict):
        return {key: _without(member, ignored) for key, member in value.items() if key not in ignored}
    return [_without(item, ignored) for item in value] if isinstance(value, list) else value
