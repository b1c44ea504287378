"""Secrets, keys, users and policies in Vault, and its raw storage."""

from typing import Any
from urllib.parse import quote

from benchmarks.seeds.client import Client, Entries, Logins


def fill(client: Client) -> Logins:
    client.write("POST", "/secret/data/prod-db", {"data": {"password": "p"}})
    client.write("POST", "/cubbyhole/mine", {"a": "b"})
    client.write("POST", "/transit/keys/payments", {})
    client.write("POST", "/auth/userpass/users/alice", {"password": "Alice-pass-1", "policies": "ops"})
    client.write("POST", "/sys/policies/acl/ops", {"policy": 'path "secret/*" {capabilities=["read"]}'})
    client.write("POST", "/auth/approle/role/ci", {"policies": "ops"})
    entity = client.write("POST", "/identity/entity", {"name": "alice"})
    client.write("POST", "/identity/group", {"name": "ops", "member_entity_ids": [entity["data"]["id"]]})
    client.write("POST", "/sys/config/cors", {"allowed_origins": "https://app.example.com"})
    return [("/auth/token/lookup-self", {})]


def snapshot(client: Client) -> Entries:
    yield "loggers", (client.read("/sys/loggers") or {}).get("data")
    yield from _storage(client, "")


def _storage(client: Client, folder: str) -> Entries:
    for key in _data(client, f"{quote(folder)}?list=true").get("keys", []):
        if key.endswith("/"):
            yield from _storage(client, folder + key)
        elif not (folder + key).startswith("sys/counters/"):
            yield folder + key, _data(client, quote(folder + key)).get("value")


def _data(client: Client, path: str) -> dict[str, Any]:
    """Some parts of the storage are closed even to the root token."""
    refusals = list(client.refusals)
    answer = client.read(f"/sys/raw/{path}") or {}
    client.refusals = refusals
    return dict(answer.get("data", {}))
