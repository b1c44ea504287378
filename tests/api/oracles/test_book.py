import pytest

from assay.api.oracles import OracleBook
from tests.small_specs import exchange, integer, listing, operation, query, record, ref, spec_of, text

REVIEW = record(
    stars=integer("Between 1 and 5.", maximum=100), photo_url=text(), api_token=text("Always `x`.")
)
SPEC = spec_of(
    {
        "GET /reviews": operation(
            listing(ref("Review")), query("limit", integer(), "Maximum number of items.")
        ),
        "GET /best": operation(record(review=ref("Review"))),
        "POST /drafts": operation(record(), body=ref("Review")),
    },
    schemas={"Review": REVIEW},
)


def judge(label, response, book=None, **options):
    return list((book or OracleBook(SPEC)).judge(exchange(SPEC, label, response, **options)))


def test_stated_is_a_bug_and_inferred_a_warning():
    bug, warning = judge("GET /reviews", [{"stars": 3}, {"stars": 7, "photo_url": "nope"}, {"stars": 8}])
    assert (bug.kind, bug.check, bug.quote) == ("bug", "range_check", "Between 1 and 5.")
    assert bug.title == "Does not hold: Review.stars is between 1 and 5"
    assert bug.detail.startswith("stars is 7.")
    assert bug.node.pointer == "/components/schemas/Review/properties/stars/description"
    assert (warning.kind, warning.quote) == ("warning", None)


def test_one_field_has_one_cause_in_every_operation():
    [listed], [nested] = judge("GET /reviews", [{"stars": 7}]), judge("GET /best", {"review": {"stars": 0}})
    assert (listed.cause, listed.title) == (nested.cause, nested.title)


def test_what_schema_validation_reports_is_not_repeated():
    assert judge("GET /reviews", [{"stars": 101}]) == []


@pytest.mark.parametrize(
    "response", [[{"stars": None, "photo_url": ""}], [{}], [], None, "text", [[1]], {"a": 1}]
)
def test_missing_values_and_other_shapes_are_quiet(response):
    assert judge("GET /reviews", response) == []


def test_errors_are_not_judged():
    assert judge("GET /reviews", [{"stars": 7}], status=404) == []


def test_a_value_that_a_client_wrote_only_warns():
    book, junk = OracleBook(SPEC), {"stars": 7, "photo_url": "nope"}
    judge("POST /drafts", {}, book, body=junk)
    assert [(fault.kind, fault.title[:6]) for fault in judge("GET /reviews", [junk], book)] == [
        ("warning", "Stores")
    ]
    assert [fault.kind for fault in judge("GET /reviews", [junk, {"stars": 9}], book)] == ["bug"]


def test_a_limit_holds_unless_it_means_the_default():
    [fault] = judge("GET /reviews", [{}, {}, {}], limit=2)
    assert fault.detail.startswith("The response has 3 items, and the request's query.limit is 2.")
    assert judge("GET /reviews", [{}, {}, {}], limit=0) == []


def test_a_secret_is_not_shown():
    [fault] = judge("GET /reviews", [{"api_token": "hunter2"}])
    assert "hunter2" not in fault.detail
