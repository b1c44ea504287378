import re
import tomllib
from uuid import uuid4

import pytest

from tests.notes import OPERATIONS, Notes
from tests.small_servers import run, serving
from tests.small_specs import listing, operation, record, spec_of, text

ORDER = record(coupon=text("From the\nnewsletter"), gift=text(), wrap={"type": "boolean"})
SPEC = spec_of(
    {
        "POST /redeem": operation(record(), body=ORDER),
        "GET /parcels/{number}": operation(record()),
        "GET /stats": operation(record()),
    }
)


def answer(request):
    if request.path == "/stats":
        return (
            (200, {})
            if request.headers.get("x-region") == "SECRET"
            else (400, {"detail": "Unknown X-Region header"})
        )
    if request.method == "GET":
        return (200, {}) if request.path == "/parcels/SECRET" else (404, {"message": "No such parcel"})
    if request.field("gift") or request.field("wrap") is not None:
        return 400, {"message": "Presents are switched off"}
    if not request.field("coupon"):
        return 400, {"coupon": ["This field is required."]}
    return (200, {}) if request.field("coupon") == "SECRET" else (400, {"coupon": ["Expired."]})


@pytest.mark.parametrize(
    ("label", "reason"),
    [
        ("POST /redeem", "400 coupon: Expired."),
        ("GET /parcels/{number}", "404 No such parcel"),
        ("GET /stats", "400 Unknown X-Region header"),
    ],
)
def test_the_reason_is_the_honest_one_and_its_lines_reach_the_operation(label, reason):
    with serving(answer) as server:
        result = next(r for r in run(SPEC, server, disposable=True).operations if r.operation == label)
        assert result.reason == reason
        values = tomllib.loads(result.supply.replace('""', '"SECRET"'))["values"]
        again = run(SPEC, server, disposable=True, values=values)
    assert [r.operation for r in again.operations if r.reached] == [label]


def test_the_runs_own_name_is_not_asked_for():
    form = record(name=text(), recipe=text()) | {"required": ["name", "recipe"]}
    with serving(lambda _: (400, {})) as server:
        report = run(spec_of({"POST /cakes": operation(record(), body=form)}), server, disposable=True)
    assert tomllib.loads(report.operations[0].supply)["values"] == {"POST /cakes": {"recipe": ""}}


def test_a_pinned_upload_is_a_file_and_a_pin_that_the_spec_omits_is_sent():
    form = record(scan=text("A PDF", format="binary")) | {"required": ["scan"]}
    spec = spec_of({"POST /scans": {"requestBody": {"content": {"multipart/form-data": {"schema": form}}}}})
    with serving(lambda _: (200, {})) as server:
        run(spec, server, disposable=True, values={"POST /scans": {"scan": "%PDF-x", "zone": "UTC"}})
    first = server.seen[0].content
    assert b'.pdf"\r\nContent-Type: application/pdf\r\n\r\n%PDF-x' in first and b'"zone"\r\n\r\nUTC' in first


def test_a_run_that_withheld_its_only_create_says_so():
    with serving(Notes()) as server:
        error = run(spec_of(OPERATIONS), server, include_operation_id=["add"]).error
    assert "POST /notes was withheld" in error


class Payees:
    """No read shows an account number, so none that Assay knows can be shown to be free."""

    def __init__(self):
        self.rows = {"a": {"id": "a", "name": "Ann"}, "b": {"id": "b", "name": "Bo"}}

    def __call__(self, request):
        key = request.path.removeprefix("/payees").strip("/")
        if request.method == "POST":
            if not str(request.field("iban"))[2:4].isdecimal():
                return 400, {"detail": "bad account"}
            key = str(uuid4())
            return 201, self.rows.setdefault(key, {"id": key, "name": request.field("name")})
        if not key:
            return 200, list(self.rows.values())
        if key not in self.rows:
            return 404, {}
        return 200, self.rows.pop(key) if request.method == "DELETE" else self.rows[key]


def test_a_value_that_the_gate_turned_down_is_the_reason_and_its_lines_reach_the_operation():
    payee, form = record(id=text(), name=text()), record(name=text(), iban=text())
    spec = spec_of(
        {
            "POST /payees": operation(payee, body=form | {"required": ["name", "iban"]}),
            "GET /payees": operation(listing(payee)),
            "GET /payees/{id}": operation(payee),
            "DELETE /payees/{id}": operation(payee),
        }
    )
    with serving(Payees()) as server:
        result = next(r for r in run(spec, server).operations if r.operation == "POST /payees")
        assert (result.status, result.reason) == ("withheld", "its key may already be in use: `iban`")
        values = tomllib.loads(result.supply.replace('""', '"NO9386011117947"'))["values"]
        assert run(spec, server, values=values).reached == 4


def test_a_bank_account_is_valid_by_its_check_digits():
    form = record(iban=text(), bic=text()) | {"required": ["iban", "bic"]}
    with serving(lambda _: (200, {})) as server:
        run(spec_of({"POST /mandates": operation(record(), body=form)}), server, disposable=True)
    iban, bic = (server.seen[0].field(name) for name in ("iban", "bic"))
    assert int("".join(str(int(character, 36)) for character in iban[4:] + iban[:4])) % 97 == 1
    assert re.fullmatch("[A-Z]{6}[A-Z0-9]{2}([A-Z0-9]{3})?", bic)
