import pytest

from assay import demo

BOB = {"email": "bob@example.com", "password": "long-enough"}


def register(client, email):
    return client.post("/auth/register", json=BOB | {"name": "Bob", "email": email})


def read_as_stranger(client):
    register(client, BOB["email"])
    token = client.post("/auth/login", json=BOB).json()["token"]
    return client.get("/orders/1", headers={"Authorization": f"Bearer {token}"}).status_code


def change_price(client):
    answered = client.patch("/products/1", json={"price": 900, "stock": 3}).json()
    saved = client.get("/products/1").json()
    return answered["price"], saved["price"], saved["stock"]


def delete_new_category(client):
    category = client.post("/categories", json={"name": "Pots", "department": "home"}).json()
    return client.delete(f"/categories/{category['id']}").status_code


def order_currency(client):
    return client.post("/orders", json={"items": [{"productId": 1, "quantity": 1}]}).json()["currency"]


# By fault: a probe, what it sees in a sound shop, and what it sees with the fault.
PROBES = {
    "crash": (lambda c: [c.get(f"/categories/{n}/stats").status_code for n in (1, 3)], [200] * 2, [500] * 2),
    "password_leak": (lambda c: register(c, "eve@example.com").json().get("password"), None, "long-enough"),
    "wrong_type": (lambda c: c.get("/me").json()["orderCount"], 1, "1"),
    "undocumented_status": (delete_new_category, 204, 200),
    "ignored_filter": (lambda c: len(c.get("/products?categoryId=2").json()["items"]), 1, 3),
    "wrong_total": (lambda c: c.get("/categories").json()["total"], 3, 4),
    "lost_update": (change_price, (900, 900, 3), (900, 850, 3)),
    "foreign_order": (read_as_stranger, 404, 200),
    "overflow": (
        lambda c: c.post("/products", json={"name": "Urn", "price": 2**31, "categoryId": 1}).status_code,
        422,
        500,
    ),
    "broken_promise": (order_currency, "EUR", "eur"),
    "injection": (lambda c: c.get("/products", params={"name": "O'Neil"}).status_code, 200, 500),
}


@pytest.mark.parametrize("switched_on", [None, *demo.FAULTS])
def test_a_fault_shows_when_it_is_on_and_only_then(visit, switched_on):
    _, client = visit(*filter(None, [switched_on]))
    seen = {name: PROBES[name][0](client) for name in demo.FAULTS}
    assert seen == {name: bad if name == switched_on else good for name, (_, good, bad) in PROBES.items()}


def test_no_fault_hides_another(visit):
    _, client = visit(*demo.FAULTS)
    assert [probe(client) for probe, _, _ in PROBES.values()] == [bad for _, _, bad in PROBES.values()]


def test_a_misspelt_fault_is_refused():
    with pytest.raises(ValueError, match="Unknown faults: crush"), demo.serve(faults=["crush"]):
        pass
