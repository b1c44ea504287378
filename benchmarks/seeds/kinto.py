"""Buckets, collections, records and groups under the names that a tool would guess, and a second account."""

import base64

from benchmarks.seeds.client import Client, Entries, Logins, entries

CHILDREN = {"": ("accounts", "buckets"), "buckets": ("collections", "groups"), "collections": ("records",)}


def fill(client: Client) -> Logins:
    client.write("PUT", "/accounts/alice", {"data": {"password": "Alice-pass-1"}})
    client.write("PATCH", "/accounts/tester", {"data": {"password": "Tester-pass-1", "theme": "dark"}})
    for name in ("1", "test", "blog"):
        bucket = f"/buckets/{name}"
        client.write("PUT", bucket, {"data": {"title": name}, "permissions": {"read": ["account:alice"]}})
        client.write("PUT", f"{bucket}/groups/{name}", {"data": {"members": ["account:alice"]}})
        client.write("PUT", f"{bucket}/collections/{name}", {"data": {"title": name}})
        for record in ("0", "1", "test"):
            client.write("PUT", f"{bucket}/collections/{name}/records/{record}", {"data": {"text": record}})
    alice = base64.b64encode(b"alice:Alice-pass-1").decode()
    return [("/accounts/tester", {}), ("/accounts/alice", {"Authorization": f"Basic {alice}"})]


def snapshot(client: Client, parent: str = "", kind: str = "") -> Entries:
    for child in CHILDREN.get(kind, ()):
        for item in (client.read(f"{parent}/{child}") or {}).get("data", []):
            path = f"{parent}/{child}/{item['id']}"
            yield from entries(path, client.read(path))  # Only the single object shows its permissions.
            yield from snapshot(client, path, child)
    if kind == "buckets":
        yield from entries(f"{parent}/history", (client.read(f"{parent}/history") or {}).get("data"))
