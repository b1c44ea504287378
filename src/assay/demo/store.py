"""The shop's tables, in memory. Table and column names come from the code, never from a request."""

import hashlib
import json
import sqlite3
from typing import Any

Row = dict[str, Any]

CUSTOMER = ("ada@example.com", "analytical-engine")

# AUTOINCREMENT, so that the id of a deleted row is never given to another.
_ID = "id INTEGER PRIMARY KEY AUTOINCREMENT"
_OWNER = "userId INTEGER REFERENCES users ON DELETE CASCADE"
_TABLES = {
    "users": f"{_ID}, email TEXT UNIQUE, name TEXT, digest TEXT",
    "sessions": f"{_ID}, token TEXT UNIQUE, {_OWNER}",
    "categories": f"{_ID}, name TEXT UNIQUE, department TEXT",
    "products": f"{_ID}, name TEXT, price INTEGER, stock INTEGER DEFAULT 0, categoryId INTEGER",
    "orders": f"{_ID}, {_OWNER}, items TEXT, amount INTEGER, status TEXT DEFAULT 'open'",
    "payments": f"{_ID}, orderId INTEGER, amount INTEGER",
}
_COLUMNS = sorted({column.split()[0] for columns in _TABLES.values() for column in columns.split(",")})


def digest(email: str, password: str) -> str:
    """Few rounds: these accounts last only as long as the process."""
    return hashlib.pbkdf2_hmac("sha256", password.encode(), email.encode(), 100).hex()


def _columns(values: Row) -> list[str]:
    if unknown := values.keys() - _COLUMNS:
        raise KeyError(unknown)
    return [column for column in _COLUMNS if column in values]


class Store:
    def __init__(self) -> None:
        self.db = sqlite3.connect(":memory:", check_same_thread=False)
        self.db.row_factory = sqlite3.Row
        self.db.execute("PRAGMA foreign_keys = ON")
        for table, columns in _TABLES.items():
            self.db.execute(f"CREATE TABLE {table} ({columns})")

    def find(self, table: str, **equal: object) -> list[Row]:
        where = " AND ".join(f"{column} = :{column}" for column in _columns(equal)) or "1"
        rows = self.db.execute(f"SELECT * FROM {table} WHERE {where} ORDER BY id", equal)
        return [dict(row) for row in rows]

    def search(self, text: str) -> list[Row]:
        rows = self.db.execute(f"SELECT * FROM products WHERE instr(name, '{text}') ORDER BY id")
        return [dict(row) for row in rows]

    def add(self, table: str, **values: object) -> Row:
        columns = _columns(values)
        marks = ", ".join(f":{column}" for column in columns)
        cursor = self.db.execute(f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks})", values)
        return self.find(table, id=cursor.lastrowid)[0]

    def change(self, table: str, key: int, **values: object) -> None:
        for column in _columns(values):
            self.db.execute(f"UPDATE {table} SET {column} = ? WHERE id = ?", (values[column], key))

    def remove(self, table: str, key: int) -> None:
        self.db.execute(f"DELETE FROM {table} WHERE id = ?", (key,))

    def wipe(self) -> None:
        for table in _TABLES:
            self.db.execute(f"DELETE FROM {table}")

    def snapshot(self) -> dict[str, list[Row]]:
        return {table: self.find(table) for table in _TABLES if table != "sessions"}

    def seed(self) -> None:
        self.add("users", email=CUSTOMER[0], name="Ada", digest=digest(*CUSTOMER))
        for name, department in (("Tea", "food"), ("Crockery", "home"), ("Spices", "food")):
            self.add("categories", name=name, department=department)
        for name, price, category in (("Sencha", 850, 1), ("Assam", 600, 1), ("Teapot", 2400, 2)):
            self.add("products", name=name, price=price, stock=12, categoryId=category)
        self.add("orders", userId=1, items=json.dumps([{"productId": 1, "quantity": 2}]), amount=1700)
        self.db.commit()
