"""Zones and keys in PowerDNS, and its database. One zone has the name that the spec gives as an example."""

from benchmarks.seeds.client import Client, Entries, Logins, stored

SERVER = "/servers/localhost"


def fill(client: Client) -> Logins:
    www = {"name": "www.corp.test.", "type": "A", "ttl": 60, "records": [{"content": "192.0.2.1"}]}
    zone = {"kind": "Native", "nameservers": ["ns1.corp.test."]}
    for path, body in (
        ("zones", {"name": "corp.test.", "rrsets": [www], **zone}),
        ("zones", {"name": "example.com.", **zone}),
        ("zones/corp.test./cryptokeys", {"keytype": "ksk", "active": True}),
        ("zones/corp.test./metadata", {"kind": "ALLOW-AXFR-FROM", "metadata": ["192.0.2.0/24"]}),
        ("tsigkeys", {"name": "xfer", "algorithm": "hmac-sha256"}),
        ("autoprimaries", {"ip": "192.0.2.9", "nameserver": "ns9.corp.test"}),
    ):
        client.write("POST", f"{SERVER}/{path}", body)
    return [(SERVER, {})]


def snapshot(client: Client) -> Entries:
    return stored(client.state / "pdns.db")
