from flask import Blueprint, request

from storage import Orders

orders = Blueprint("orders", __name__, url_prefix="/orders")
store = Orders()


@orders.route("/<code>", methods=["GET", "DELETE"])
def order(code):
    store.by_number(code)
    return store.by_code(code)


@orders.get("/latest")
def latest():
    store.latest()
    return "ok"
