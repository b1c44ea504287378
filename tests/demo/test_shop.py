import httpx2
import pytest

from assay import demo


def test_an_unseeded_shop_is_empty():
    with demo.serve(seeded=False) as shop:
        assert shop.snapshot() == {
            "users": [],
            "categories": [],
            "products": [],
            "orders": [],
            "payments": [],
        }


def test_stopping_ends_open_connections():
    with httpx2.Client(trust_env=False) as client:
        with demo.serve() as shop:
            assert client.get(f"{shop.url}/products?limit=1").status_code == 200
        with pytest.raises(httpx2.TransportError):
            client.get(f"{shop.url}/products")
    assert shop.requests == [("GET", "/products", 200)]


def test_deleting_what_was_made_restores_the_snapshot(visit):
    shop, client = visit()
    before = shop.snapshot()
    category = client.post("/categories", json={"name": "Pots", "department": "home"}).json()["id"]
    product = client.post("/products", json={"name": "Urn", "price": 5, "categoryId": category}).json()["id"]
    order = client.post("/orders", json={"items": [{"productId": product, "quantity": 3}]}).json()
    assert order["amount"] == 15
    assert shop.snapshot() != before
    assert client.delete(f"/categories/{category}").status_code == 409
    for path in (f"/orders/{order['id']}", f"/products/{product}", f"/categories/{category}"):
        assert client.delete(path).status_code == 204
        assert client.get(path).status_code == 404
    assert shop.snapshot() == before


def test_the_rule_that_the_spec_leaves_out_is_spelt_out_by_the_error(visit):
    _, client = visit()
    response = client.post("/categories", json={"name": "Pots", "department": "attic"})
    assert response.headers["Content-Type"] == "application/problem+json"
    assert response.json()["errors"] == [
        {"pointer": "#/department", "detail": "must be one of: food, home, garden"}
    ]


def test_a_payment_outlives_the_order_and_the_account(visit):
    shop, client = visit()
    assert client.post("/orders/1/pay").json()["status"] == "paid"
    assert client.post("/orders/1/pay").status_code == client.delete("/orders/1").status_code == 409
    assert client.delete("/me").status_code == 204
    assert shop.snapshot()["orders"] == []
    assert shop.snapshot()["payments"] == [{"id": 1, "orderId": 1, "amount": 1700}]


@pytest.mark.parametrize("operation", ["POST /auth/logout", "DELETE /me", "POST /admin/reset"])
def test_what_ends_the_session(visit, operation):
    shop, client = visit()
    assert client.request(*operation.split()).status_code == 204
    assert client.get("/me").status_code == 401
    assert any(shop.snapshot().values()) == ("reset" not in operation)


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ("", [1, 2, 3, 4]),
        ("sort=price", [2, 4, 1, 3]),
        ("sort=-price", [3, 1, 2, 4]),
        ("maxPrice=600", [2, 4]),
        ("name=e", [1, 3, 4]),
    ],
)
def test_pages_neither_repeat_nor_skip(visit, query, ids):
    _, client = visit()
    client.post("/products", json={"name": "Ceylon", "price": 600, "categoryId": 1})
    pages = [client.get(f"/products?{query}&limit=1&offset={n}").json() for n in range(5)]
    assert [item["id"] for page in pages for item in page["items"]] == ids
    assert {page["total"] for page in pages} == {len(ids)}
