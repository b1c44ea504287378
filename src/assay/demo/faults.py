"""The planted faults. None hides another."""

from collections.abc import Mapping

FAULTS: Mapping[str, str] = {
    "crash": "GET /categories/{categoryId}/stats divides by zero",
    "password_leak": "POST /auth/register sends the password back",
    "wrong_type": "GET /me gives orderCount as a string",
    "undocumented_status": "DELETE /categories/{categoryId} answers 200, where the spec has 204",
    "ignored_filter": "GET /products ignores its categoryId filter",
    "wrong_total": "GET /categories gives a total that is one too high",
    "lost_update": "PATCH /products/{productId} shows the new price but does not save it",
    "foreign_order": "GET /orders/{orderId} shows an order to any customer",
    "overflow": "POST /products crashes on a price that does not fit in 32 bits",
    "broken_promise": "POST /orders gives the currency in lower case",
    "injection": "GET /products pastes its name parameter into SQL",
}
