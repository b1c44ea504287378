import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assay.api.oracles import OracleBook
from assay.api.oracles.fields import MAX_FIELDS
from assay.api.oracles.predicates import parse_predicate
from tests.small_specs import integer, listing, operation, query, record, ref, spec_of, text

NEIGHBOURS = {"start": integer(), "net": integer(), "kind": text(), "items": listing(record(rank=integer()))}


def mine(described, label="GET /things", **components):
    spec = spec_of({label: described}, **components)
    return [o for o in OracleBook(spec).oracles(spec.operations[0]) if o.claim.source != "schema"]


def stated(schema, name="x"):
    oracles = mine(operation(record(**NEIGHBOURS, **{name: schema})))
    return [oracle.constraint for oracle in oracles if oracle.tier == "stated"]


@pytest.mark.parametrize(
    ("schema", "constraint"),
    [
        (text("One of `a` (the default), `b`, or `c`."), 'x is one of "a", "b", "c"'),
        (text("Possible values are: OPEN, SHUT, and LOST."), 'x is one of "OPEN", "SHUT", "LOST"'),
        (text("It can be <code>on</code> or <code>off</code>."), 'x is one of "on", "off"'),
        (text("Valid values:\n\n* `a` - first\n* `b` - second"), 'x is one of "a", "b"'),
        (text("Always has the value `list`."), 'x is "list"'),
        (integer("The month, between 1 and 12."), "x is between 1 and 12"),
        (text("Guests (1-9)"), "x is between 1 and 9"),
        (integer("Must not exceed 1,000."), "x is at most 1000"),
        (integer("Must be greater than zero."), "x is greater than 0"),
        (integer("A non-negative integer."), "x is at least 0"),
        (integer("The number of likes."), "x is at least 0"),
        (text("A label, up to 64 characters long."), "the length of x is at most 64"),
        (listing(text(), "Must have at most 5 items."), "the number of items in x is at most 5"),
        (text("When it began, in ISO 8601 format."), "x is an ISO 8601 date or time"),
        (text("The length as an ISO 8601 duration."), "x is an ISO 8601 duration"),
        (text("Due date (YYYY-MM-DD)"), "x is a date, YYYY-MM-DD"),
        (integer("Measured in seconds since the Unix epoch."), "x is seconds since the Unix epoch"),
        (listing(text(), "Countries, as ISO 3166-1 alpha-2 codes."), "x is a two-letter country code"),
        (text("The owner's email address."), "x is an e-mail address"),
        (text(format="uri"), "x is a URL or an absolute path"),
        (integer("Will always be greater than or equal to `start`."), "x is at least start"),
        (integer("x = net + start"), "x equals net + start"),
        (integer("The HTTP status code of the response."), "x equals the HTTP status"),
        (
            text("Only present when `kind` is `a` or `b`."),
            'x is absent or empty, when kind is not one of "a", "b"',
        ),
        (text("Never null."), "x is present"),
        (listing(text(), "Tags, without duplicates."), "x has no repeated item"),
        (
            listing(record(rank=integer()), "Sorted by rank, highest first."),
            "x is in descending order of rank",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_plain_wording_is_stated(schema, constraint):
    assert stated(schema) == [constraint]


@pytest.mark.parametrize(
    "schema",
    [
        text("The kind, such as `vat` or `sales`."),
        text("For example, one of `a` or `b`."),
        text("One of `a`, `b`, etc."),
        text("Possible values include `a` and `b`."),
        text("Must not be one of `root` or `admin`."),
        text("Can be `a` or `b`. Old records have `c`."),
        text("Either a person or a company."),
        text("One of the owner's teams."),
        text("One of `start` or `net` must be set."),
        text("One of `a` or `b`.", example="c"),
        text("Listed when at least 1 of its tracks is sold."),
        text("Must contain at least one letter."),
        integer("Usually between 1 and 5."),
        integer("Between 1 and 9. 0 means no limit."),
        integer("Must be at least 10 if the account is free."),
        integer("Points for orders with more than 3."),
        integer("A positive value is a credit, and a negative one a debt."),
        integer("The number of retries, or -1 for no end."),
        integer("The number of seconds from UTC."),
        integer("Milliseconds since the Unix epoch."),
        integer("Must be after the sale."),
        integer("x = net + fees"),
        integer("The time-out in minutes. Must be at least 30 seconds."),
        text("The name or email address of the user."),
        text("A text identifier for the URL."),
        text("Tracker URL format."),
        text("The URL of the page, relative to the site."),
        text("Not in ISO 8601 format."),
        text("An ISO 8601 date or the word `never`."),
        text("The content (may be base64 encoded)."),
        text("Only present when `kind` is set."),
        text("Always null for deletions."),
        listing(record(rank=integer()), "By default sorted by rank, descending."),
    ],
    ids=lambda schema: schema["description"],
)
def test_near_misses_state_nothing(schema):
    assert stated(schema, "url" if "URL" in schema["description"] else "x") == []


@pytest.mark.parametrize("bound", ["at least 18", "between 18 and 99", "positive"])
def test_a_bound_is_stated_only_where_the_field_is_its_subject(bound):
    assert stated(integer(f"The room number must be {bound}."), "room_number")
    for lead in ("The guest must be", "The age of guests must be", "For suites, it must be"):
        assert stated(integer(f"{lead} {bound}."), "room_number") == []


def test_a_total_is_not_tied_to_an_unrelated_list():
    total = integer("Total number of available pods.")
    tied = [
        name
        for name in ("conditions", "pods", "items")
        for oracle in mine(operation(record(ready=total, **{name: listing(text())})))
        if oracle.type == "relationship_check"
    ]
    assert tied == ["pods", "items"]


def test_names_and_examples_are_only_inferred():
    schema = record(
        avatar_url=text(),
        has_url=text(),
        like_count=integer(),
        max_count=integer(),
        createdAt=text(format="date-time"),
        updatedAt=text(format="date-time"),
        poster=text(example="https://example.com/a.png"),
        urls=record(raw=text()),
    )
    assert {(oracle.tier, oracle.constraint) for oracle in mine(operation(schema))} == {
        ("inferred", "avatar_url is a URL or an absolute path"),
        ("inferred", "like_count is at least 0"),
        ("inferred", "updatedAt is at least createdAt"),
        ("inferred", "poster is a URL or an absolute path"),
        ("inferred", "urls.raw is a URL or an absolute path"),
    }


def tied(oracles):
    return {(o.field, o.predicate.op, o.predicate.other.target, o.tier) for o in oracles if o.predicate.other}


def test_a_list_is_tied_to_its_request():
    item = record(
        id=integer(),
        shop_id=integer(),
        state=text(enum=["open", "shut"]),
        updated_at=text(),
        private={"type": "boolean"},
    )
    described = operation(
        record(data=listing(item), offset=integer("The requested offset.")),
        query("state", text(enum=["open", "shut", "all"]), "Filter by state."),
        query("since", text(), "Only show items updated after this time."),
        query("limit", integer(), "The maximum number of items to return."),
        query("offset", integer()),
        query("private", {"type": "boolean"}, "Include private items."),
    )
    assert tied(mine(described, "GET /shops/{id}/orders")) == {
        ("data.shop_id", "==", "path.id", "inferred"),
        ("data.state", "==", "query.state", "stated"),
        ("data.updated_at", ">=", "query.since", "stated"),
        ("data", "<=", "query.limit", "stated"),
        ("offset", "==", "query.offset", "stated"),
    }


@pytest.mark.parametrize("body", [record(name=text(), password=text(), updated=text()), {"type": "object"}])
def test_a_write_echoes_its_input_but_not_secrets_or_timestamps(body):
    user = record(name=text(), password=text(), updated=text())
    assert tied(mine(operation(user, body=body), "POST /users")) == {("name", "==", "body.name", "inferred")}


def test_variants_that_disagree_on_a_field_say_nothing_of_it():
    choice = {"oneOf": [record(a=text("Always `x`."), b=text("Always `y`.")), record(a=text("Always `z`."))]}
    assert [oracle.constraint for oracle in mine(operation(choice))] == ['b is "y"']


def test_recursive_and_huge_schemas_are_bounded():
    schemas = {f"S{i}": record(url=text(), **{f"f{j}": ref(f"S{j}") for j in range(30)}) for i in range(30)}
    spec = spec_of({"GET /things": operation(ref("S0"))}, schemas=schemas)
    fields = OracleBook(spec).fields(spec.operations[0])
    assert len(fields) == MAX_FIELDS + 1 and "f0.url" in {field.name for field in fields}


PIECES = (
    "one of|either|between|and|or|at least|at most|max|not|`a`|'b'|1|-5|10.5|ten|(|)|,|.|:|-|"
    "\n* |characters|items|must be|always|URL|ISO 8601|start|net|=|+|only present when|kind|is"
)


@settings(max_examples=200)
@given(st.lists(st.sampled_from(PIECES.split("|")), max_size=10).map(" ".join))
def test_any_wording_gives_valid_predicates_with_real_quotes(description):
    fields = {"x": text(description), "y": integer(description), "z": listing(text(), description)}
    for oracle in mine(operation(record(**NEIGHBOURS, **fields))):
        assert parse_predicate(oracle.predicate.to_data()) == oracle.predicate
        assert oracle.claim.quote in description


def test_a_percentage_bounds_only_a_field_that_is_said_to_hold_one():
    assert stated({"type": "number", "description": "A fraction, no more than 80%."}) == []
    assert stated({"type": "number", "description": "A percentage, no more than 80%."}) == ["x is at most 80"]
