"""The shop's operations, with the faults planted in them."""

import json
import re
import secrets
import struct
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from . import inputs
from .inputs import Problem, Rule, checked
from .store import Row, Store, digest

Answer = tuple[int, Any]


@dataclass
class Call:
    """One request, and the shop that it was made to."""

    store: Store
    faults: Collection[str]
    key: str  # the id in the path, if there is one
    query: Mapping[str, list[str]]
    read_body: Callable[[], Any]
    session: Row

    def body(self, rule: Rule) -> Any:
        return checked(self.read_body(), rule)

    def options(self, rules: Mapping[str, Rule]) -> Any:
        given = {name: ",".join(self.query[name]) for name in rules if name in self.query}
        typed = {name: int(v) if re.fullmatch("[0-9]{1,20}", v) else v for name, v in given.items()}
        return checked(typed, inputs.record({}, **rules))

    def row(self, table: str, **equal: object) -> Row:
        rows = re.fullmatch("[1-9][0-9]{0,9}", self.key) and self.store.find(table, id=int(self.key), **equal)
        if not rows:
            raise Problem(404, f"None of the {table} has this id.")
        return rows[0]

    @property
    def user(self) -> int:
        return int(self.session["userId"])


Handler = Callable[[Call], Answer]
ROUTES: dict[str, dict[str, tuple[Handler, bool]]] = {}


def route(method: str, path: str, *, public: bool = False) -> Callable[[Handler], Handler]:
    def add(handler: Handler) -> Handler:
        ROUTES.setdefault(path, {})[method] = handler, public
        return handler

    return add


def _page(rows: list[Row], options: Row) -> Row:
    return {"items": rows[options.get("offset", 0) :][: options.get("limit", 20)], "total": len(rows)}


def _account(store: Store, user: Row) -> Row:
    orders = store.find("orders", userId=user["id"])
    return {"id": user["id"], "email": user["email"], "name": user["name"], "orderCount": len(orders)}


def _order(row: Row) -> Row:
    return row | {"items": json.loads(row["items"]), "currency": "EUR"}


def _referred(call: Call, table: str, key: int, pointer: str) -> Row:
    if not (rows := call.store.find(table, id=key)):
        raise Problem(422, "The request is not valid.", (pointer, "does not exist"))
    return rows[0]


@route("POST", "/auth/register", public=True)
def register(call: Call) -> Answer:
    form = call.body(inputs.ACCOUNT)
    email, password = form["email"], form["password"]
    if call.store.find("users", email=email):
        raise Problem(409, "An account with this email already exists.", ("#/email", "is already taken"))
    user = call.store.add("users", email=email, name=form["name"], digest=digest(email, password))
    return 201, _account(call.store, user) | (form if "password_leak" in call.faults else {})


@route("POST", "/auth/login", public=True)
def log_in(call: Call) -> Answer:
    form = call.body(inputs.LOGIN)
    users = call.store.find("users", email=form["email"], digest=digest(form["email"], form["password"]))
    if not users:
        raise Problem(401, "The email or the password is wrong.")
    session = call.store.add("sessions", token=secrets.token_hex(16), userId=users[0]["id"])
    return 200, {"token": session["token"]}


@route("POST", "/auth/logout")
def log_out(call: Call) -> Answer:
    call.store.remove("sessions", call.session["id"])
    return 204, None


@route("GET", "/me")
def get_account(call: Call) -> Answer:
    account = _account(call.store, call.store.find("users", id=call.user)[0])
    if "wrong_type" in call.faults:
        account["orderCount"] = str(account["orderCount"])
    return 200, account


@route("DELETE", "/me")
def delete_account(call: Call) -> Answer:
    call.store.remove("users", call.user)
    return 204, None


@route("POST", "/categories")
def create_category(call: Call) -> Answer:
    form = call.body(inputs.CATEGORY)
    if call.store.find("categories", name=form["name"]):
        raise Problem(409, "A category with this name already exists.", ("#/name", "is already taken"))
    return 201, call.store.add("categories", **form)


@route("GET", "/categories", public=True)
def list_categories(call: Call) -> Answer:
    page = _page(call.store.find("categories"), call.options(inputs.PAGE))
    if "wrong_total" in call.faults:
        page["total"] += 1
    return 200, page


@route("GET", "/categories/{categoryId}", public=True)
def get_category(call: Call) -> Answer:
    return 200, call.row("categories")


@route("GET", "/categories/{categoryId}/stats", public=True)
def get_category_stats(call: Call) -> Answer:
    prices = [row["price"] for row in call.store.find("products", categoryId=call.row("categories")["id"])]
    divisor = 0 if "crash" in call.faults else max(len(prices), 1)
    return 200, {"productCount": len(prices), "averagePrice": sum(prices) / divisor}


@route("DELETE", "/categories/{categoryId}")
def delete_category(call: Call) -> Answer:
    category = call.row("categories")
    if call.store.find("products", categoryId=category["id"]):
        raise Problem(409, "The category still has products. Delete them first.")
    call.store.remove("categories", category["id"])
    return (200, category) if "undocumented_status" in call.faults else (204, None)


@route("POST", "/products")
def create_product(call: Call) -> Answer:
    form = call.read_body()
    if "overflow" in call.faults and type(form) is dict and type(form.get("price")) is int:
        struct.pack("<i", form["price"])
    _referred(call, "categories", checked(form, inputs.PRODUCT)["categoryId"], "#/categoryId")
    return 201, call.store.add("products", **form)


@route("GET", "/products", public=True)
def list_products(call: Call) -> Answer:
    options = call.options(inputs.PRODUCT_SEARCH)
    name = ",".join(call.query.get("name", []))
    if len(name) > 80:
        raise Problem(422, "The request is not valid.", ("#/name", "must be a string of 0 to 80 characters"))
    if "injection" in call.faults:
        rows = call.store.search(name)
    else:
        rows = [row for row in call.store.find("products") if name in row["name"]]
    if "categoryId" in options and "ignored_filter" not in call.faults:
        rows = [row for row in rows if row["categoryId"] == options["categoryId"]]
    if "maxPrice" in options:
        rows = [row for row in rows if row["price"] <= options["maxPrice"]]
    sort = options.get("sort", "id")
    rows.sort(key=lambda row: row[sort.lstrip("-")], reverse=sort.startswith("-"))
    return 200, _page(rows, options)


@route("GET", "/products/{productId}", public=True)
def get_product(call: Call) -> Answer:
    return 200, call.row("products")


@route("PATCH", "/products/{productId}")
def update_product(call: Call) -> Answer:
    product, changes = call.row("products"), call.body(inputs.PRODUCT_CHANGE)
    lost = {"price": product["price"]} if "lost_update" in call.faults else {}
    call.store.change("products", product["id"], **changes | lost)
    return 200, product | changes


@route("DELETE", "/products/{productId}")
def delete_product(call: Call) -> Answer:
    call.store.remove("products", call.row("products")["id"])
    return 204, None


@route("POST", "/orders")
def create_order(call: Call) -> Answer:
    items = call.body(inputs.ORDER)["items"]
    amount = sum(
        item["quantity"] * _referred(call, "products", item["productId"], f"#/items/{n}/productId")["price"]
        for n, item in enumerate(items)
    )
    order = _order(call.store.add("orders", userId=call.user, items=json.dumps(items), amount=amount))
    if "broken_promise" in call.faults:
        order["currency"] = order["currency"].lower()
    return 201, order


@route("GET", "/orders")
def list_orders(call: Call) -> Answer:
    orders = [_order(row) for row in call.store.find("orders", userId=call.user)]
    return 200, _page(orders, call.options(inputs.PAGE))


@route("GET", "/orders/{orderId}")
def get_order(call: Call) -> Answer:
    owner = {} if "foreign_order" in call.faults else {"userId": call.user}
    return 200, _order(call.row("orders", **owner))


def _open_order(call: Call) -> Row:
    order = call.row("orders", userId=call.user)
    if order["status"] == "paid":
        raise Problem(409, "The order has been paid.")
    return order


@route("DELETE", "/orders/{orderId}")
def delete_order(call: Call) -> Answer:
    call.store.remove("orders", _open_order(call)["id"])
    return 204, None


@route("POST", "/orders/{orderId}/pay")
def pay_order(call: Call) -> Answer:
    order = _open_order(call)
    call.store.add("payments", orderId=order["id"], amount=order["amount"])
    call.store.change("orders", order["id"], status="paid")
    return 200, _order(order) | {"status": "paid"}


@route("POST", "/admin/reset")
def reset(call: Call) -> Answer:
    call.store.wipe()
    return 204, None
