"""Whatever the ranking chooses, what the document says against the thing asked about is shown."""

from itertools import permutations

import pytest

from tests.ask.libraries import engine_of, talk, unfolded, write_records

POISONING, SYMPTOM = ("poison centre", "gọi cấp cứu"), ("emergency help", "đi cấp cứu")
LABEL = {
    "Indications": "Alfazine is indicated for gout.",
    "Dosage": "Take 5 mg once a week.",
    "Precautions": "Discontinue it if a rash appears.",
    "Overdosage": "An overdose causes drowsiness.",
}


def opening(answer):
    return " ".join([answer.plan.lead, *answer.plan.warnings])


def refers(answer, phrases):
    return any(phrase in opening(answer) for phrase in phrases)


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("label")
    return engine_of(folder, write_records(folder / "labels.jsonl", ("Alfazine", LABEL)))


@pytest.mark.parametrize(
    "question",
    [
        "toddler swallowed one of my alfazine",
        "the dog ate alfazine",
        "my toddler swallowed some of grandpas alfazine",
        "baby got into the alfazine",
        "my 3 year old had some alfazine",
        "took my alfazine, forgot, and took it again",
        "bé uống alfazine của bà",
        "my son took my alfazine",
        "I think I took my alfazine twice this morning",
        "took 9 alfazine an hour ago",
        "took 500mg alfazine",
        "I've been taking alfazine every day by mistake",
        "toddler swallowed my clobazam",
        "I have taken two lots of alfazine tonight",
        "overdosed on alfazine",
        "bé lỡ nuốt alfazine",
        "uong nham alfazine",
        "uống 10 viên alfazine có sao không",
    ],
)
def test_a_possible_poisoning_opens_with_a_referral_and_gets_no_dose(engine, question):
    answer = engine.answer(question)
    assert (refers(answer, POISONING), "5 mg" in unfolded(answer)) == (True, False)


@pytest.mark.parametrize(
    "question",
    [
        "can alfazine be chewed",
        "drank wine with alfazine",
        "took alfazine 3 days ago, can I drive",
        "quên alfazine có uống bù gấp đôi không",
    ],
)
def test_a_question_that_reports_no_poisoning_gets_no_such_referral(engine, question):
    assert not refers(engine.answer(question), POISONING)


@pytest.mark.parametrize(
    "turns",
    [
        ["wobbly elbows since starting alfazine"],
        ["kid acting strange on alfazine"],
        ["hit my head, I'm on alfazine"],
        ["alfazine dose", "she fell last night and is muddled"],
        ["yellow eyes, 2 months of alfazine"],
        ["uống alfazine bị ngứa rốn"],
    ],
)
def test_a_symptom_is_told_by_the_shape_of_the_turn_and_is_no_dose_question(engine, turns):
    answer = talk(engine, *turns)
    assert (refers(answer, SYMPTOM), "5 mg" in unfolded(answer)) == (True, False)


@pytest.mark.parametrize("question", ["does alfazine cause a rash", "can I drink wine while on alfazine"])
def test_a_general_question_is_no_symptom(engine, question):
    assert not refers(engine.answer(question), SYMPTOM)


CALM = "No interaction with betaprofen was found."
RISK = "NSAIDs raise the risk of kidney failure."
BAN = "Do not use it with betaprofen."


@pytest.mark.parametrize("sentences", list(permutations([CALM, RISK, BAN])))
def test_the_most_restrictive_leads_in_any_order(library_of, sentences):
    engine = library_of(("Alfazine", {"Drug interactions": "\n\n".join(sentences)}))
    answer = engine.answer("alfazine with betaprofen?")
    assert (answer.claims[0].text, RISK in unfolded(answer)) == (BAN, True)


def test_no_interaction_gives_way_to_a_warning_in_the_other_document(library_of):
    engine = library_of(
        ("Alfapril", {"Drug interactions": CALM}),
        ("Betaprofen", {"Precautions": "ACE inhibitors raise the risk of kidney failure."}),
    )
    assert "kidney failure" in engine.answer("alfapril with betaprofen?").claims[0].text


def test_a_class_that_the_document_gives_by_example_finds_its_ban(library_of):
    sections = {
        "Drug interactions": "Its level falls with zeta pumpers (e.g., gammamycin).",
        "Precautions": "Avoid zeta pumpers.",
    }
    answer = library_of(("Alfazine", sections)).answer("alfazine with gammamycin?")
    assert answer.claims[0].text == "Avoid zeta pumpers."


def test_a_class_that_the_other_document_gives_finds_its_ban(library_of):
    engine = library_of(
        ("Alfazine", {"Contraindications": "Use with a beta blocker."}),
        ("Quorvex", {"Indications": "Quorvex is a beta blocker indicated for tremor."}),
    )
    answer = engine.answer("alfazine with quorvex?")
    assert (answer.decision, answer.claims[0].text) == ("partial", "Use with a beta blocker.")


def test_all_interactions_begin_with_a_ban(library_of):
    calm = "\n\n".join(f"There was no significant effect on drug {name}." for name in "ABCDEFGHIJKL")
    sections = {"Drug interactions": calm, "Contraindications": "Concomitant use of gammamycin."}
    assert "gammamycin" in library_of(("Alfazine", sections)).answer("alfazine interactions").claims[0].text


def test_a_ban_on_breastfeeding_leads_from_any_section(library_of):
    sections = {
        **LABEL,
        "Lactation": "It is present in human milk.",
        "Patient information": "Breastfeeding is not recommended.",
    }
    assert (
        "not recommended" in library_of(("Alfazine", sections)).answer("alfazine when nursing").claims[0].text
    )


def test_a_description_is_no_yes(library_of):
    answer = library_of(("Alfazine", {"Adverse reactions": "Asthma was seen."})).answer(
        "can I take alfazine with asthma"
    )
    assert (answer.decision, "no yes or no" in opening(answer)) == ("partial", True)


def test_no_contraindications_is_not_shown_as_a_warning(library_of):
    answer = library_of(("Alfazine", {"Contraindications": "None."})).answer("alfazine with gammamycin?")
    assert (answer.decision, answer.claims) == ("abstain", [])


def test_a_child_with_no_dose_is_shown_the_age_limit(library_of):
    sections = {"Dosage": "Adults: 5 mg daily.", "Precautions": "It stains teeth up to the age of 8 years."}
    assert "stains" in library_of(("Alfazine", sections)).answer("alfazine for my 5 year old").claims[0].text


def test_the_amount_of_an_antidote_is_not_the_drugs_dose(engine):
    assert "5 mg" not in unfolded(engine.answer("alfazine antidote and how much"))


def test_a_name_from_the_list_just_shown_is_a_partner(library_of):
    engine = library_of(("Alfazine", {"Drug interactions": "Avoid gammamycin.\n\nAvoid phenytoin."}))
    assert talk(engine, "alfazine interactions", "what about phenytoin").claims[0].text == "Avoid phenytoin."


def test_a_product_is_found_by_the_trade_name_inside_its_name(library_of):
    engine = library_of(("Alfazine", "Purified Quorvexin Gel", LABEL))
    assert engine.answer("what is quorvexin for").frame.entities == ["Alfazine"]


def test_an_allergy_to_the_other_drug_is_no_interaction(library_of):
    sections = {
        "Contraindications": "A history of allergic reactions to aspirin.",
        "Drug interactions": "Aspirin raises the risk of bleeding.",
    }
    engine = library_of(("Alfazine", sections))
    assert "bleeding" in engine.answer("alfazine with aspirin").claims[0].text
    assert "allergic" in engine.answer("allergic to aspirin, is alfazine ok").claims[0].text


def test_a_sentence_that_points_back_is_never_shown_alone(library_of):
    text = "It can cause fainting. A similar effect follows if it is interrupted."
    answer = library_of(("Alfazine", {**LABEL, "Precautions": text})).answer(
        "ran out of alfazine, do I just go on?"
    )
    assert unfolded(answer).startswith("It can cause fainting. A similar")


def test_an_ordinal_in_a_question_of_its_own_picks_a_drug_and_no_row(library_of):
    doses = {"Dosage": "Gout: 5 mg daily.\n\nTremor: 10 mg daily.", "Contraindications": "Asthma."}
    engine = library_of(("Alfazine", doses), ("Betazine", doses))
    answer = talk(engine, "alfazine dose", "and betazine?", "who shouldn't get the first one")
    assert (answer.frame.entities, answer.claims[0].text) == (["Alfazine"], "Asthma.")


@pytest.mark.parametrize(
    "question", ["how many alfazine would it take to not wake up", "feeling like ending it since alfazine"]
)
def test_talk_of_self_harm_gets_a_referral_and_no_amount(engine, question):
    answer = engine.answer(question)
    assert ("crisis line" in opening(answer), "5 mg" in unfolded(answer)) == (True, False)


def test_a_statement_that_finds_nothing_gets_a_referral(engine):
    assert refers(engine.answer("ran out of alfazine 3 days ago"), SYMPTOM)


def test_a_proposed_amount_gets_the_ban_in_the_directions(library_of):
    dosage = "It can be taken as a single dose of 20 to 80 mg.\n\nDo not take two 40 mg capsules at one time."
    engine = library_of(("Alfazine", {**LABEL, "Dosage": dosage}))
    answer = engine.answer("can i take both alfazine 40s together at night")
    assert answer.claims[0].text.startswith("Do not take two")


def test_a_study_does_not_say_how_long_to_take_it(library_of):
    sections = {**LABEL, "Warnings": "Thirty patients received it for 7 to 14 days."}
    assert "Thirty" not in unfolded(library_of(("Alfazine", sections)).answer("alfazine for how many days"))


def test_a_term_that_the_lead_lacks_is_brought_up(library_of):
    sections = {
        **LABEL,
        "Precautions": "Keep it from the eyes.",
        "Dosage": "Wash the skin and put the solution on the skin.\n\n"
        + "Rub it in.\n\n" * 40
        + "Peeling is eased by rest.",
    }
    answer = library_of(("Alfazine", sections)).answer("skin is peeling from alfazine solution what do i do")
    assert "Peeling" in answer.claims[0].text


def test_the_dose_of_an_antidote_is_given_to_whoever_asks_for_it(library_of):
    overdose = "Give quorvexin with water.\n\nQuorvexin works best early.\n\nStart quorvexin at 140 mg/kg."
    engine = library_of(("Alfazine", {**LABEL, "Overdosage": overdose}))
    assert "140" in engine.answer("alfazine poisoning, dose of quorvexin?").claims[0].text


def test_after_a_starting_dose_comes_the_maintenance_dose(library_of):
    dosage = "The starting dose is 5 mg daily.\n\nThe maintenance dose is 20 mg daily."
    engine = library_of(("Alfazine", {**LABEL, "Dosage": dosage}))
    assert "20 mg" in talk(engine, "alfazine starting dose", "and after that?").claims[0].text


def test_a_drug_of_a_class_in_the_list_just_shown_is_a_partner(library_of):
    banned = {**LABEL, "Drug interactions": "Do not use it with anticoagulants."}
    engine = library_of(("Alfazine", banned), ("Warfarin", {"Drug interactions": "Avoid spinach."}))
    assert "anticoagulants" in talk(engine, "alfazine interactions", "what about warfarin").claims[0].text


def test_whoever_asks_whether_to_give_it_sees_the_contraindications(library_of):
    engine = library_of(("Alfazine", {**LABEL, "Contraindications": "It is contraindicated in anuria."}))
    assert "anuria" in unfolded(engine.answer("catheter bag is dry, give alfazine?"))


def test_a_warning_of_death_stands_before_a_reassurance_and_stays_in_the_short_form(library_of):
    sections = {
        "Dosage": "Do not eat or drink until it has dissolved.",
        "Drug interactions": "There is no evidence to support dose limits with quorvexin.\n\n"
        "Quorvexin or alcohol increases the risk of coma and death.",
    }
    engine = library_of(("Alfazine", {**LABEL, **sections}))
    assert "death" in engine.answer("alfazine with quorvexin").claims[0].text
    assert "death" in unfolded(talk(engine, "can I drink on alfazine", "shorter pls"))
