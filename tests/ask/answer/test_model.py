import json

import pytest

from assay.ask.engine import Engine
from assay.model import Budget
from tests.ask.libraries import cited, said
from tests.scripted_model import Raw, scripted

QUESTION = "What is the adult dose of corvaxamide?"
SOURCE = "Take 5 mg by mouth once daily in the evening, for 12 days."
REWORDED = "Adults take 5 mg orally once a day in the evening for 12 days."
CONTENT = {"unsupported": [], "missing": []}


def frame(**changes):
    return {
        "entities": ["Corvaxamide"],
        "facets": ["dosage"],
        "qualifiers": [],
        "age": None,
        "weight": None,
        "section_overview": False,
        "depends_on_previous_turn": False,
        "standalone_query": "",
    } | changes


def claims(text, evidence="E1", quote="Take 5 mg"):
    return {"claims": [{"evidence": evidence, "quote": quote, "text": text}]}


@pytest.fixture
def ask(formulary):
    def asking(question, *replies, previous=None, **options):
        with scripted(*replies) as endpoint:
            model = endpoint.model(**options)
            answered = Engine(formulary.store, model).consider(question, previous)
        asking.endpoint = endpoint
        return answered.answer, answered.trace

    return asking


def test_a_written_claim_that_passes_is_shown_with_its_passage(ask):
    answer, trace = ask(QUESTION, frame(), claims(REWORDED), CONTENT)
    claim = answer.claims[0]
    assert (claim.text, claim.kind, claim.context, claim.citations[0].quote) == (
        REWORDED,
        "written",
        ["Adults"],
        SOURCE,
    )
    assert (answer.decision, answer.reason) == ("answer", None)
    assert [call.purpose for call in trace.model_calls] == ["frame", "write", "judge"]


@pytest.mark.parametrize(
    ("written", "reason"),
    [
        (claims(REWORDED.replace("5 mg", "5 micrograms")), "ungrounded_number"),
        (claims(REWORDED.replace("Adults", "Children")), "unsupported_claim"),
        (claims(REWORDED, quote="Take 50 mg"), "unsupported_claim"),
        (claims(REWORDED, evidence="E99"), "unsupported_claim"),
        ({"claims": []}, "incomplete_answer"),
        ({"claims": [{"text": REWORDED}]}, "malformed_output"),
        ("Sure! The dose is 50 mg.", "malformed_output"),
    ],
)
def test_what_fails_falls_back_to_the_source_though_the_judge_would_approve(ask, formulary, written, reason):
    answer, _ = ask(QUESTION, frame(), written, CONTENT)
    assert (answer.decision, answer.reason) == ("answer", reason)
    assert answer.claims == formulary.consider(QUESTION).answer.claims


def test_the_judge_may_veto(ask):
    answer, trace = ask(QUESTION, frame(), claims(REWORDED), {"unsupported": [1, 7], "missing": []})
    assert (answer.claims[0].text, answer.reason, trace.verdicts[-1].check) == (
        SOURCE,
        "unsupported_claim",
        "judge",
    )


SUNLIGHT = "Is velotrazine safe in sunlight?"
SKIN = "Skin may burn more easily in sunlight during treatment and for 3 days afterwards."


def answering(wanted):
    def reply(request):
        evidence = json.loads(request["messages"][-1]["content"])["evidence"]
        piece = next(piece for piece in evidence if wanted in piece["text"])
        return claims(piece["text"], piece["id"], wanted)

    return reply


def missing(quote):
    def reply(request):
        evidence = json.loads(request["messages"][-1]["content"])["evidence"]
        key = next(piece["id"] for piece in evidence if "liver" in piece["text"])
        return {"unsupported": [], "missing": [{"evidence": key, "quote": quote}]}

    return reply


def test_an_objection_needs_a_real_quote_and_earns_one_repair(ask):
    start = frame(entities=["Velotrazine"], facets=["precautions"]), answering("Skin may burn")
    answer, trace = ask(SUNLIGHT, *start, missing("may cause blindness"))
    assert (answer.reason, "liver" in said(answer), len(trace.model_calls)) == (None, False, 3)
    answer, trace = ask(SUNLIGHT, *start, missing("Check liver enzymes"), answering("liver"), CONTENT)
    assert (answer.reason, "liver" in said(answer), trace.model_calls[3].purpose) == (None, True, "repair")
    answer, trace = ask(SUNLIGHT, *start, missing("Check liver enzymes"), {"claims": []})
    assert (answer.reason, "liver" in said(answer), len(trace.model_calls)) == ("incomplete_answer", True, 4)
    assert SKIN in said(answer)


@pytest.mark.parametrize(
    ("replies", "options", "reason"),
    [
        ([Raw(503)], {}, "provider_unavailable"),
        ([frame(), claims(REWORDED), Raw(503)], {}, "provider_unavailable"),
        ([frame()], {"budget": Budget(1)}, "request_budget_exhausted"),
    ],
)
def test_without_the_model_the_verbatim_answer_comes_and_says_so(ask, replies, options, reason):
    answer, _ = ask(QUESTION, *replies, **options)
    assert (answer.decision, answer.reason, answer.claims[0].text) == ("answer", reason, SOURCE)
    assert "the source's own wording" in answer.plan.limitation


def test_an_outage_is_not_blamed_on_the_book(ask):
    assert ask("corvaxamide posologie", Raw(503))[0].reason == "provider_unavailable"
    assert ask("How is lumeridine stored?", Raw(503))[0].reason == "not_in_source"


def test_the_model_fills_in_what_the_rules_could_not_tell(ask):
    child = [{"name": "population:child", "said": "wee bairn"}]
    proposal = frame(entities=["Velotrazine"], qualifiers=child, section_overview=True)
    answer, _ = ask("velotrazine for the wee bairn", proposal, Raw(503))
    assert (answer.frame.facets, answer.frame.population) == (["dosage"], ["child"])
    assert "250 mg" not in said(answer)
    assert "10 mg/kg" in said(answer)


@pytest.mark.parametrize(
    "proposal",
    [
        frame(entities=["Lumeridone"]),
        frame(entities=[]),
        frame(facets=["storage"]),
        frame(qualifiers=[{"name": "population:renal", "said": "kidneys"}]),
        frame(qualifiers=[{"name": "route:eye", "said": "What is the"}]),
        frame(weight=70),
    ],
)
def test_the_model_cannot_overrule_the_question(ask, formulary, proposal):
    assert ask(QUESTION, proposal, Raw(503))[0].frame == formulary.consider(QUESTION).answer.frame


def test_the_model_cannot_take_a_near_name_or_the_old_subject_for_an_unknown_one(ask, formulary):
    previous = formulary.consider(QUESTION).answer.frame
    for question in ("What about hydralazine?", "dose of corvaxomida"):
        answer, _ = ask(question, frame(depends_on_previous_turn=True), previous=previous)
        assert (cited(answer), answer.reason) == (set(), "unknown_entity")
