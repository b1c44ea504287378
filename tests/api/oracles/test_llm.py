import itertools
import json
import threading
from pathlib import Path

import pytest

from assay.api.oracles import OracleBook
from assay.api.oracles.formats import FORMATS
from assay.api.oracles.llm import consult
from assay.api.oracles.prompts import Proposal
from assay.api.oracles.support import verify
from assay.api.plan import make_plan
from assay.model import Budget
from assay.model.cache import Cache
from assay.openapi import load
from tests.scripted_model import Raw, proposing, scripted
from tests.small_specs import exchange, integer, listing, operation, query, record, spec_of, text

SAYS_NOTHING = {
    "price": integer("The price in cents."),
    "state": text("The state, for example `open` or `paid`."),
    "note": text("This is not a URL."),
    "label": text("A text identifier for the URL."),
    "market": integer("Counts albums with at least 1 track."),
    "retries": integer("Is 1 or more. 0 turns retries off."),
    "bonus": integer("Paid on orders of more than 100."),
    "floor": integer("Opened 1990-2005."),
}
PRODUCT = record(
    **SAYS_NOTHING,
    stars=integer("Stars run 1 through 5."),
    size=integer("Sizes run 1 through 5.", example=8),
    age=integer("The age is 18 or more."),
    sku=text("Codes match `^[A-Z]{3}$`."),
    tone=text("It only uses `warm` and `cold`."),
    login=text("Never root or admin."),
    visits=integer("Capped at 10,000."),
    credit=integer("Cannot go below -5."),
    sold=integer("Stays at most stock."),
    stock=integer("Between 0 and 99."),
)
LABEL = "GET /v1/shops/{id}/products"
SPEC = spec_of(
    {
        "POST /v1/shops": operation(record(id=integer()), body=record(name=text())),
        "GET /v1/health": operation(record(up={"type": "boolean"})),
        LABEL: operation(
            listing(PRODUCT),
            query("cheapest", integer(), "Only products whose price is at least this."),
            query("take", integer(), "Caps how many are returned."),
            operationId="listProducts",
            summary="List products",
        ),
    }
)
STARS = ("stars", "run 1 through 5", "between", ["1", "5"])


def run(*replies, single_call=False, **options):
    book = OracleBook(SPEC)
    with scripted(*replies) as endpoint:
        result = consult(book, endpoint.model(**options), make_plan(SPEC), single_call=single_call)
    return book, result, endpoint


def check(*proposal):
    found = SPEC.by_label[LABEL]
    keys = ("field", "quote", "op", "arguments")
    return verify(Proposal(**dict(zip(keys, proposal, strict=True))), found, OracleBook(SPEC).fields(found))


@pytest.mark.parametrize(("single_call", "calls"), [(False, 2), (True, 1)])
def test_a_supported_oracle_is_added_and_used(single_call, calls):
    known = ("stock", "Between 0 and 99", "between", [0, 99])
    book, result, endpoint = run(proposing(STARS, known), single_call=single_call)
    assert (len(endpoint.requests), result.known) == (calls, 1)
    assert [(o.constraint, o.confidence) for o in result.added] == [("stars is between 1 and 5", "medium")]
    [fault] = book.judge(exchange(SPEC, LABEL, [{"stars": 6}]))
    assert (fault.kind, fault.quote) == ("bug", "Stars run 1 through 5.")


def test_the_prompts_hold_the_operation_its_earlier_steps_and_the_observations():
    observe, confirm = run(proposing())[2].questions
    for part in ("Id: listProducts", "Summary: List products", "query.take (integer): Caps", "200: OK"):
        assert part in observe
    assert "- size (integer, example 8): Sizes run" in observe
    assert "Earlier steps:\n- POST /v1/shops supplies path.id from $response.body#/id\n</spec>" in observe
    assert "Observations:\n- any: has a constraint" in confirm


def test_the_single_call_observes_before_it_confirms():
    [request] = run(proposing(), single_call=True)[2].requests
    assert request["response_format"]["json_schema"]["schema"]["required"] == ["observations", "constraints"]


@pytest.mark.parametrize(
    "proposal",
    [
        ("age", "is 18 or more", ">=", ["18"]),
        ("credit", "Cannot go below -5.", ">=", ["-5"]),
        ("sku", "match `^[A-Z]{3}$`", "pattern", ["^[A-Z]{3}$"]),
        ("tone", "only uses 'warm' and 'cold'", "one_of", ["warm", "cold"]),
        ("sold", "at most stock", "<=", ["stock"]),
        ("price", "price is at least this", ">=", ["query.cheapest"]),
        ("", "Caps how many are returned", "size_at_most", ["query.take"]),
    ],
)
def test_wording_beyond_the_rules_is_accepted(proposal):
    assert check(*proposal).tier == "stated"


@pytest.mark.parametrize(
    ("proposal", "reason"),
    [
        (("discount", "The price in cents.", ">", [0]), "no such field"),
        (("price", "The price must be positive.", ">", [0]), "quote is not in"),
        (("price", "Stars run 1 through 5.", "between", [1, 5]), "quote is not in"),
        (("price", "", "present", []), "quote is not in"),
        (("price", "The price in cents.", ">", [0]), "does not say this"),
        (("stars", "run 1 through 5", "between", [1, 10]), "10 is not in the quote"),
        (("stars", "run 1 through 5", ">=", [5]), "does not say this"),
        (("stars", "run 1 through 5", "one_of", [1, 5]), "does not say this"),
        (("stars", "run 1 through 5", "length_between", [1, 5]), "does not suit"),
        (("age", "18 or more", "<=", [18]), "does not say this"),
        (("state", "`open` or `paid`", "one_of", ["open", "paid"]), "an example, a condition or a denial"),
        (("note", "a URL", "format", ["url"]), "an example, a condition or a denial"),
        (("tone", "only uses `warm`", "one_of", ["warm"]), "does not say this"),
        (("login", "Never root or admin.", "one_of", ["root", "admin"]), "does not say this"),
        (("sku", "Codes match `^[A-Z]{3}$`.", "pattern", ["^[A-Z]$"]), "does not say this"),
        (("visits", "Capped at 10,000.", "between", ["", 10]), "10 is not in the quote"),
        (("sold", "at most stock", ">=", ["stock"]), "does not say this"),
        (("sold", "at most stock", "<=", ["supply"]), "there is no field"),
        (("price", "price is at least this", "<=", ["query.cheapest"]), "does not say this"),
        (("stock", "price is at least this", ">=", ["query.cheapest"]), "does not say this"),
        (("size", "Sizes run 1 through 5.", "between", [1, 5]), "an example in the spec breaks it"),
    ],
)
def test_inventions_are_refuted(proposal, reason):
    assert reason in check(*proposal).reason


def test_no_predicate_is_stated_on_a_real_quote_that_states_none():
    numbers = ["", 0, 1, 9, 100, 1990, 2005]
    attempts = [("format", [name]) for name in FORMATS] + [("present", []), ("unique", [])]
    attempts += [
        (f"{m}between", list(pair)) for m in ("", "length_") for pair in itertools.product(numbers, repeat=2)
    ]
    attempts += [(op, [x]) for op in ("==", "<", "<=", ">", ">=") for x in (*numbers, "stock", "query.take")]
    attempts += [
        (op, words) for op in ("one_of", "pattern") for words in (["open", "paid"], ["URL"], ["cents"])
    ]
    survivors = [
        (name, attempt)
        for name, schema in SAYS_NOTHING.items()
        for quote in schema["description"].split(". ")
        for attempt in attempts
        if getattr(check(name, quote, *attempt), "tier", None) == "stated"
    ]
    assert survivors == []


def test_an_endpoint_that_invents_adds_nothing():
    invented = [("price", "must be positive", ">", [0]), ("ghost", "x", "present", []), (*STARS[:3], [0, 5])]
    _, result, _ = run(proposing(*invented))
    assert (result.added, result.counts["refuted"]) == ([], 3)


def test_a_malformed_entry_is_named_and_the_rest_kept():
    _, result, _ = run(proposing({"field": "stars"}, STARS))
    assert len(result.added) == 1
    assert result.notes[1] == f"{LABEL}: constraint 1 of the reply is skipped: quote: Field required."


@pytest.mark.parametrize(
    ("reply", "options", "note"),
    [
        (Raw(503), {}, "was unavailable (HTTP 503), so rules alone were used for 1 operation"),
        (proposing(STARS), {"budget": Budget(1)}, "ran out of budget"),
        ("I cannot.", {}, f"{LABEL}: the reply is not JSON"),
    ],
)
def test_a_failure_leaves_what_the_rules_found_and_says_so(reply, options, note):
    book, result, _ = run(reply, **options)
    found = SPEC.by_label[LABEL]
    assert [oracle.id for oracle in book.oracles(found)] == [o.id for o in OracleBook(SPEC).oracles(found)]
    assert note in result.notes[1]


def test_a_second_run_is_answered_from_the_cache(tmp_path):
    with scripted(proposing(STARS)) as endpoint:
        for _ in range(2):
            assert consult(OracleBook(SPEC), endpoint.model(cache=Cache(tmp_path)), make_plan(SPEC)).added
    assert len(endpoint.requests) == 2


def test_calls_run_concurrently():
    spec = spec_of({f"GET /{name}": operation(listing(PRODUCT)) for name in "abc"})
    together = threading.Barrier(3, timeout=30)
    with scripted(lambda _: (together.wait(), proposing(STARS))[1]) as endpoint:
        assert len(consult(OracleBook(spec), endpoint.model(), make_plan(spec)).added) == 3


def test_what_code_can_neither_confirm_nor_refute_only_warns():
    spec = spec_of(
        {
            "GET /hires": operation(
                record(wait=integer("In seconds. A quarter of an hour at the most, so 900."))
            )
        }
    )
    book = OracleBook(spec)
    with scripted(proposing(("wait", "at the most, so 900", "<=", [900]))) as endpoint:
        [oracle] = consult(book, endpoint.model(), make_plan(spec)).added
    assert (oracle.tier, oracle.confidence) == ("inferred", "low")
    assert [fault.kind for fault in book.judge(exchange(spec, "GET /hires", {"wait": 901}))] == ["warning"]


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).with_name("proposals").glob("*.jsonl")), ids=lambda p: p.stem
)
def test_right_proposals_pass_and_no_falsified_twin_is_stated(path):
    """A model wrote each set without sight of the checks. A null is one that the language cannot express."""
    spec, rows = load(path.with_suffix(".yaml")), [json.loads(line) for line in path.read_text().splitlines()]

    def consulted(side):
        book, results = OracleBook(spec), []
        for found in spec.operations:
            mine = [row for row in rows if row["operation"] == found.label and row[side]]
            proposals = [{"field": row["field"], "quote": row["quote"]} | row[side] for row in mine]
            with scripted(proposing(*proposals)) as endpoint:
                results.append(consult(book, endpoint.model(), make_plan(spec), [found]))
        return [oracle for result in results for oracle in result.added], sum(r.known for r in results)

    added, known = consulted("right")
    assert len(added) + known >= 0.85 * len(rows) > 34
    added, _ = consulted("wrong")
    assert [oracle.constraint for oracle in added if oracle.tier == "stated"] == []
    assert len(added) < len(rows) / 2


def test_the_evidence_is_every_sentence_that_was_quoted():
    said = "The fare. Children pay at most 20."
    spec = spec_of({LABEL: operation(record(fare=integer(said)))})
    with scripted(proposing(("fare", said, "<=", [20]))) as endpoint:
        [oracle] = consult(OracleBook(spec), endpoint.model(), make_plan(spec)).added
    assert (oracle.tier, oracle.claim.quote) == ("inferred", said)


@pytest.mark.parametrize(
    ("said", "values"),
    [
        ("Anything but `root` or `system`.", ["root", "system"]),
        ("Either `draft` or `live`; `gone` was dropped.", ["draft", "live", "gone"]),
        ("The parent's is `open` or `shut`.", ["open", "shut"]),
    ],
)
def test_values_are_stated_only_as_one_list_of_the_fields_own(said, values):
    spec = spec_of({LABEL: operation(record(kind=text(said)))})
    with scripted(proposing(("kind", said, "one_of", values))) as endpoint:
        added = consult(OracleBook(spec), endpoint.model(), make_plan(spec)).added
    assert "stated" not in [oracle.tier for oracle in added]


@pytest.mark.parametrize(
    ("second", "tier"),
    [
        ("Given in whole years.", "stated"),
        ("This does not apply to minors with a guardian.", "inferred"),
        ("Students are exempt.", "inferred"),
        ("Older records may still differ.", "inferred"),
        ("Applies only to drivers.", "inferred"),
    ],
)
def test_what_another_sentence_takes_back_is_not_stated_by_a_rule_or_a_model(second, tier):
    spec = spec_of({"GET /a": operation(record(age=integer(f"At least 18. {second}")))})
    (found,) = spec.operations
    book = OracleBook(spec)
    (mined,) = (oracle for oracle in book.oracles(found) if oracle.claim.source == "description")
    proposal = Proposal(field="age", quote="At least 18.", op="between", arguments=[18, ""])
    assert (mined.tier, verify(proposal, found, book.fields(found)).tier) == (tier, tier)


@pytest.mark.parametrize(
    ("description", "op", "arguments"),
    [
        ("Legacy values: `x`, `y`.", "one_of", ["x", "y"]),
        ("Premium accounts: `x` or `y`.", "one_of", ["x", "y"]),
        ("At most 60 characters are shown.", "length_between", ["", 60]),
        ("Up to 60 characters get indexed.", "length_between", ["", 60]),
    ],
)
def test_a_sentence_that_says_more_than_the_constraint_does_not_state_it(description, op, arguments):
    spec = spec_of({"GET /a": operation(record(mode=text(description)))})
    (found,) = spec.operations
    proposal = Proposal(field="mode", quote=description, op=op, arguments=arguments)
    assert verify(proposal, found, OracleBook(spec).fields(found)).tier == "inferred"
