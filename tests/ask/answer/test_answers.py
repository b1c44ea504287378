import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assay.ask.answers import Answered, Claimed, Framed
from assay.ask.errors import BadQuestion
from assay.ask.language.words import plain, tidy
from tests.ask.libraries import cited, said


@pytest.mark.parametrize(
    ("question", "entity", "first"),
    [
        ("How should velotrazine be stored?", "Velotrazine", "Store tablets below 25 °C"),
        ("what is VELOREX for", "Velotrazine", "Velotrazine is an antibacterial"),
        ("velotrazine hydrochloride overdose", "Velotrazine", "An overdose causes"),
        ("How many mg of velotrazine is an overdose?", "Velotrazine", "An overdose causes"),
        ("Who must not take corvaxamide?", "Corvaxamide", "Corvaxamide is contraindicated"),
        ("What is the dose of corvaxamide for the elderly?", "Corvaxamide", "Take 2.5 mg"),
        ("how do I come off corvaxamide", "Corvaxamide", "Do not stop Corvaxamide abruptly"),
        ("corvaxamide interations with grapefruit", "Corvaxamide", "Grapefruit juice"),
        ("Can velotrazine cause tendon pain?", "Velotrazine", "Hepatitis, tendon pain"),
        ("what is lumeridone", "Lumeridone", "Lumeridone is indicated"),
        ("Benzarilin bảo quản thế nào?", "Benzarilin", "Bảo quản dưới 30 °C"),
        ("Tameprolat có gây rụng tóc không?", "Tameprolat", "Co thắt phế quản, rụng tóc"),
        ("Ai không nên dùng thuốc tameprolate?", "Tameprolat", "Nhịp tim chậm"),
        ("Cách dùng thuốc Odraximin?", "Odraximin", "Nhỏ mắt 1 giọt"),
        ("How is benzariline stored?", "Benzarilin", "Bảo quản dưới 30 °C"),
    ],
)
def test_the_best_span_comes_first_however_the_question_is_typed(formulary, question, entity, first):
    for typed in (
        question,
        plain(question),
        unicodedata.normalize("NFD", question),
        f"\ufeff {question}\r\n",
    ):
        answer = formulary.consider(typed).answer
        assert (answer.decision, cited(answer)) == ("answer", {entity}), typed
        assert answer.claims[0].text.startswith(first), typed


def test_a_claim_keeps_the_heading_that_governs_it(formulary):
    answer = formulary.answer("Benzarilin có gây viêm gan không?")
    assert answer.claims[0].context[0] == "Hiếm gặp, ADR < 1/1 000"
    assert answer.claims[0].citations[0].section == "Tác dụng không mong muốn (ADR)"


def test_the_usual_dose_leads_and_the_rest_of_the_section_is_folded_in_order(formulary):
    answer = formulary.answer("What is the dosage of velotrazine?")
    assert answer.frame.section_overview
    assert [(group.role, group.context[:1], group.layout) for group in answer.plan.groups] == [
        ("answer", ["Adults"], "prose"),
        ("rest", [], "prose"),
        ("rest", ["Children 2 to 11 years"], "prose"),
        ("rest", ["Renal impairment in adults"], "table"),
    ]
    assert [index for group in answer.plan.groups for index in group.claims] == list(
        range(len(answer.claims))
    )


def test_a_long_section_says_that_it_goes_on_and_can_be_had_whole(library_of):
    warnings = " ".join(
        f"5.{n} Risk Number {n} The risk numbered {n} is {'very ' * 70}real." for n in range(1, 15)
    )
    engine = library_of(("Alfazine", {"Warnings": warnings}))
    answer = engine.answer("alfazine warnings")
    assert "not the whole section" in answer.plan.limitation
    whole = engine.answer(answer.plan.quick_replies[0], answer.conversation)
    assert len(answer.claims) < len(whole.claims) == 14


def test_several_facets_and_a_missing_one(formulary):
    both = formulary.answer("Chống chỉ định và bảo quản của Odraximin?")
    assert (both.decision, "Nhiễm nấm" in said(both), "tủ lạnh" in said(both)) == ("answer", True, True)
    half = formulary.answer("Side effects and storage of lumeridine?")
    assert (half.decision, half.reason) == ("partial", "not_in_source")
    assert "no passage on storage" in half.plan.limitation


@pytest.mark.parametrize(
    ("question", "decision", "reason"),
    [
        ("How should lumeridine be stored?", "abstain", "not_in_source"),
        ("Who invented velotrazine?", "abstain", "not_in_source"),
        ("What is the dose of clobazam?", "abstain", "unknown_entity"),
        ("What is the capital of Peru?", "abstain", "unknown_entity"),
        ("what is bleeding", "abstain", "unknown_entity"),
        ("Thuốc này bảo quản thế nào?", "clarify", None),
        ("dose of lumeridane", "clarify", "unknown_entity"),
        ("dose of velotriazepine", "clarify", "unknown_entity"),
    ],
)
def test_refusals_keep_their_reason(formulary, question, decision, reason):
    answer = formulary.answer(question)
    assert (answer.decision, answer.reason, answer.claims) == (decision, reason, [])


def test_a_near_name_is_asked_about_and_a_slip_is_owned(library_of):
    dosage = {"Dosage": "Take 1 mg daily."}
    engine = library_of(
        ("Clonazepam", dosage), ("Prednisone", dosage), ("Citalopram", dosage), ("Coversyl", dosage)
    )
    for other in ("clobazam", "prednisolone", "escitalopram"):
        answer = engine.answer(f"What is the dose of {other}?")
        assert (answer.decision, answer.claims, len(answer.plan.quick_replies)) == ("clarify", [], 1)
    slip = engine.answer("dose of clonazepan")
    assert (slip.decision, slip.plan.warnings) == ("answer", ["I read “clonazepan” as Clonazepam."])


def test_the_longest_product_name_wins_and_a_shared_one_is_asked_about(library_of):
    engine = library_of(*((name, {"Liều dùng": f"Uống {n} viên."}) for n, name in enumerate(PRODUCTS, 1)))
    assert cited(engine.answer("Liều Aspirin?")) == {"Aspirin"}
    assert cited(engine.answer("Liều Aspirin 81mg?")) == {"Aspirin 81"}
    assert engine.answer("Liều Amoxicillin?").plan.quick_replies == PRODUCTS[2:]


PRODUCTS = ["Aspirin", "Aspirin 81", "Amoxicillin Alfa", "Amoxicillin Beta"]


def test_two_drugs(formulary):
    pair = formulary.answer("Can I take corvaxamide with velotrazine?")
    assert (pair.decision, pair.claims[0].text[:34]) == ("answer", "Velotrazine raises the blood level")
    silent = formulary.answer("Does lumeridone interact with corvaxamide?")
    assert (silent.decision, "does not mean that they are safe" in silent.plan.warnings[1]) == (
        "abstain",
        True,
    )
    by_class = formulary.answer("corvaxamide and ibuprofen")
    assert (by_class.decision, by_class.claims[0].text[:6]) == ("partial", "NSAIDs")
    compared = formulary.answer("storage of corvaxamide and lumeridone")
    assert (compared.decision, cited(compared)) == ("answer", {"Corvaxamide", "Lumeridone"})
    half = formulary.answer("storage of corvaxamide and hydralazine")
    assert (half.decision, half.reason, cited(half)) == ("partial", "unknown_entity", {"Corvaxamide"})


def test_the_dose_of_a_drug_taken_alongside_is_no_answer(formulary):
    assert "5 mg" not in said(formulary.answer("What is the dose of clobazam if I am on corvaxamide?"))
    assert cited(formulary.answer("While taking corvaxamide, what is the dose of lumeridone?")) == {
        "Lumeridone"
    }


def test_search_by_indication(formulary, library_of):
    assert cited(formulary.answer("What treats migraine?")) == {"Lumeridone"}
    assert formulary.answer("Thuốc nào điều trị cao huyết áp?").frame.indication == "cao huyết áp"
    assert cited(formulary.answer("Thuốc nào điều trị cao huyết áp?")) == {"Tameprolat"}
    engine = library_of(("Alfazine", {"Indications": "Treats gout. It is not indicated for asthma."}))
    assert engine.answer("what treats asthma").decision == "abstain"


def test_another_product_than_the_one_asked_about_makes_a_partial_answer(formulary, library_of):
    patch = formulary.answer("velotrazine patch dose")
    assert (patch.decision, "mg" in said(patch), "another route" in patch.plan.warnings[0]) == (
        "abstain",
        False,
        True,
    )
    engine = library_of(
        ("Estradiol", "LEVONORGESTREL AND ETHINYL ESTRADIOL", {"Dosage": "Take one tablet daily."}),
        ("Metoprolol", "Metoprolol Tartrate", {"Dosage": "Take 50 mg twice daily."}),
    )
    combined = engine.answer("estradiol dose")
    assert (combined.decision, combined.claims[0].context) == (
        "partial",
        ["LEVONORGESTREL AND ETHINYL ESTRADIOL"],
    )
    decisions = [
        engine.answer(f"{name} dose").decision
        for name in ("metoprolol tartrate", "metoprolol succinate", "Toprol")
    ]
    assert decisions == ["answer", "partial", "partial"]


@pytest.mark.parametrize(
    ("first", "second", "question"),
    [
        ({"Dosage": "Adults: 10 mg once daily."}, {"Dosage": "The adult dose is 20 mg once a day."}, "dose"),
        ({"Dosage": "Take 10 mg once daily."}, {"Dosage": "Take 10 mg twice daily."}, "dose"),
        ({"Storage": "Store below 25 °C."}, {"Storage": "Keep in a refrigerator at 2 to 8 °C."}, "storage"),
        ({"Bảo quản": "Bảo quản dưới 25 °C."}, {"Bảo quản": "Bảo quản dưới 30 °C."}, "bảo quản"),
        (
            {"Pregnancy": "It can be used in pregnancy."},
            {"Pregnancy": "It can not be used in pregnancy."},
            "pregnancy",
        ),
    ],
)
def test_sources_that_disagree_are_both_shown(library_of, first, second, question):
    answer = library_of(("Alfazine", first), ("Alfazine", second)).answer(f"alfazine {question}")
    assert answer.decision == "conflict"
    assert {claim.text for claim in answer.claims} == {*first.values(), *second.values()}
    assert {claim.citations[0].source for claim in answer.claims} == {"0.jsonl", "1.jsonl"}


@pytest.mark.parametrize(
    ("first", "second", "claims"),
    [
        ("Take 1 g once daily.", "The dose is 1,000 mg daily.", 1),
        ("Swallow one 10 mg tablet daily.", "Inject 2 mg intravenously daily.", 2),
        ("Adults: 10 mg daily.", "Children: 5 mg daily.", 2),
    ],
)
def test_the_same_dose_or_another_product_is_no_conflict(library_of, first, second, claims):
    answer = library_of(("Alfazine", {"Dosage": first}), ("Alfazine", {"Dosage": second})).answer(
        "alfazine dose"
    )
    assert (answer.decision, len(answer.claims)) == ("answer", claims)


def test_events_and_the_trace(formulary):
    framed, *claimed, answered = formulary.ask("Velotrazine dose for a 4-year-old")
    assert (type(framed), {type(event) for event in claimed}, type(answered)) == (Framed, {Claimed}, Answered)
    assert [event.claim for event in claimed] == answered.answer.claims
    trace = formulary.store.trace(answered.answer.trace)
    assert (trace.route, trace.evidence, trace.frame.age) == ("regimens", "supported", 4)
    assert "it is not for this question's patient" in {
        choice.why for choice in trace.passages if not choice.taken
    }
    assert set(trace.seconds) == {"understand", "retrieve", "fit", "rank", "verify", "compose", "store"}


@pytest.mark.parametrize("question", ["", " \n", "x" * 2001])
def test_an_empty_or_overlong_question_is_refused(formulary, question):
    with pytest.raises(BadQuestion):
        formulary.answer(question)


PIECES = [
    "velotrazine",
    "Lumeridone",
    "dose",
    "liều",
    "what treats",
    " AND ",
    "NEAR(",
    '"',
    "*",
    "^",
    "-l",
    "'",
    "\0",
    "\ud800",
]


@settings(max_examples=250)
@given(
    st.lists(
        st.sampled_from([*PIECES, " ", " ", "0 kg", "1/0 kg", "9" * 30, "½", "İ", "²", "and", "it"])
        | st.text(max_size=4),
        max_size=9,
    )
)
def test_any_text_is_a_question_and_every_quote_is_in_its_source(formulary, pieces):
    if tidy(question := "".join(pieces)):
        answer = formulary.answer(question, "anything")
        for citation in (citation for claim in answer.claims for citation in claim.citations):
            assert citation.quote in formulary.evidence(citation.document, citation.passage).text
