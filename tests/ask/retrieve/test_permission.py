"""A question on whether something may be done never gets what reads as a yes without evidence."""

import pytest

from tests.ask.libraries import cited, engine_of, said, talk, unfolded, write_records

LABELS = [
    (
        "Dermazine",
        {
            "Indications": "Dermazine cream is indicated for itching.",
            "Contraindications": "Do not apply Dermazine to broken skin or near the eyes.",
            "Dosage and administration": "Apply a thin layer to the arms or legs three times daily.",
        },
    ),
    (
        "Kalitone",
        {
            "Indications": "Kalitone is indicated for hypertension and for headache.",
            "Contraindications": "Hyperkalemia.\n\nBryndle's disease.",
            "Dosage and administration": "Take 25 mg once daily.",
            "Warnings and precautions": "Hypotension may occur.\n\nGout has been reported.",
            "Drug interactions": (
                "Antacids taken within 15 minutes halve its absorption. "
                "They should be taken 2 hours apart.\n\n"
                "Zorvex blockers deepen its effect.\n\nAvoid Clotamar, which it makes stronger."
            ),
        },
    ),
    (
        "Pulmoguat",
        {
            "Dosage and administration": (
                "Stop sildenafil 24 hours before the first dose. "
                "Stop tadalafil 48 hours before the first dose."
            ),
            "Drug interactions": (
                "7.1 PDE-5 inhibitors\nWait 24 hours after sildenafil. Wait 48 hours after tadalafil."
            ),
        },
    ),
    (
        "Clotamar",
        {"Dosage and administration": "Take 2 mg daily.", "Precautions": "Alcohol makes it stronger."},
    ),
]


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labels")
    return engine_of(folder, write_records(folder / "labels.jsonl", *LABELS))


@pytest.mark.parametrize(
    "question",
    [
        "can I put dermazine on a cut",
        "can I put dermazine on a fresh tattoo",
        "is it ok to apply dermazine to my legs after a zorbing mishap",
        "dermazine bôi lên hình xăm được không",
    ],
)
def test_directions_never_lead_where_the_source_has_no_word_on_the_circumstance(engine, question):
    answer = engine.answer(question)
    assert answer.claims[0].text.startswith("Do not apply")
    assert "thin layer" not in unfolded(answer)


def test_the_word_that_was_not_found_is_named(engine):
    answer = engine.answer("can I put dermazine on a tattoo")
    assert (answer.decision, "nothing that allows “tattoo”" in answer.plan.warnings[0]) == ("abstain", True)


@pytest.mark.parametrize(
    "question",
    ["K is 6.1, ok to give the kalitone?", "Z is 9, ok to give the kalitone?", "can I take kalitone?"],
)
def test_what_it_is_for_is_no_permission(engine, question):
    assert engine.answer(question).claims[0].text == "Hyperkalemia."


def test_a_reading_is_not_taken_for_the_illness_that_it_treats(engine):
    assert engine.answer("BP 85/50, can we give kalitone?").claims[0].text == "Hypotension may occur."


@pytest.mark.parametrize("question", ["can I take kalitone for a headache", "can I take kalitone with gout"])
def test_any_other_answer_comes_with_the_contraindications(engine, question):
    assert "Bryndle's disease" in unfolded(engine.answer(question))


def test_a_bare_contraindication_says_that_it_is_one(engine):
    assert engine.answer("who must not take kalitone").claims[0].context == ["Contraindications"]


def test_a_pair_that_is_not_found_gets_the_short_list_of_interactions(engine):
    answer = engine.answer("can I take kalitone with digoxin")
    assert (answer.decision, "Zorvex blockers" in unfolded(answer)) == ("abstain", True)


def test_a_risk_is_shown_with_the_next_sentence_that_says_what_to_do(engine):
    assert "2 hours apart" in unfolded(engine.answer("kalitone and antacids"))


def test_a_figure_for_another_drug_of_the_class_is_not_shown(engine):
    shown = unfolded(engine.answer("washout between tadalafil and pulmoguat?"))
    assert ("48 hours" in shown, "24 hours" in shown) == (True, False)


@pytest.mark.parametrize(
    "turn", ["can I take kalitone?", "can she have kalitone for a headache", "with kalitone?"]
)
def test_asking_leave_for_a_second_drug_asks_about_the_pair(engine, turn):
    assert talk(engine, "what is clotamar", turn).claims[0].text.startswith("Avoid Clotamar")


@pytest.mark.parametrize("turn", ["can I have a beer with clotamar", "can I take clotamar, I drink a lot"])
def test_a_question_that_is_whole_leaves_the_last_drug_out(engine, turn):
    answer = talk(engine, "what is kalitone", turn)
    assert (cited(answer), "Alcohol" in said(answer)) == ({"Clotamar"}, True)


@pytest.mark.parametrize(
    "turns", [["alfazine + isosorbide"], ["what is alfazine", "he's also on isosorbide mononitrate"]]
)
def test_a_contraindicated_pair_leads_though_nobody_asks_whether(library_of, turns):
    sections = {
        "Drug interactions": "It deepens the fall in blood pressure that nitrates and alcohol cause.",
        "Contraindications": "Use by anyone who takes any form of organic nitrate.",
    }
    assert talk(library_of(("Alfazine", sections)), *turns).claims[0].text.startswith("Use by anyone")


@pytest.mark.parametrize("turn", ["can my 4 year old have it", "he's 4 years old"])
def test_what_it_is_for_is_not_the_answer_again_for_a_child(formulary, turn):
    assert "under 6 years" in talk(formulary, "what is lumeridone for", turn).claims[0].text


@pytest.mark.parametrize("question", ["BP 85/50 kalitone?", "huyết áp 85/50 có cho uống kalitone không"])
def test_a_reading_asks_leave_in_any_words(engine, question):
    answer = engine.answer(question)
    assert ("is indicated" in answer.claims[0].text, "Hyperkalemia" in unfolded(answer)) == (False, True)


def test_a_name_that_is_cut_short_is_looked_for(engine):
    assert (
        engine.answer("pt on clota 2, starting kalitone, any issue?")
        .claims[0]
        .text.startswith("Avoid Clotamar")
    )


def test_a_reassuring_sentence_on_overdose_does_not_stand_alone(library_of):
    calm = "No dangerous signs or symptoms were seen in " + "very " * 60 + "many who took an overdose."
    engine = library_of(("Alfazine", {"Overdosage": f"{calm} Two of them later died."}))
    assert "died" in unfolded(engine.answer("alfazine overdose"))


def test_a_document_that_names_no_route_is_not_passed_over(library_of):
    engine = library_of(
        ("Alfazine", {"Dosage": "Swallow one 5 mg tablet by mouth daily."}),
        ("Alfazin", {"Chống chỉ định": "Huyết áp thấp."}),
    )
    assert engine.answer("huyết áp 85/50 có cho uống alfazin không").claims[0].text == "Huyết áp thấp."


def test_a_prohibition_on_another_matter_does_not_hide_the_others(library_of):
    sections = {"Precautions": "Avoid it when the wrist is sore.", "Contraindications": "Bryndle's disease."}
    assert "Bryndle" in unfolded(
        library_of(("Alfazine", sections)).answer("wrist count 45, can I give alfazine?")
    )


def test_a_yes_does_not_lead_while_a_prohibition_shares_the_askers_words(library_of):
    sections = {
        "Indications": "Alfazine is indicated for the relief of leg cramps in runners.",
        "Precautions": "Do not use for cramps that follow a wasp sting.",
    }
    answer = library_of(("Alfazine", sections)).answer("does alfazine treat leg cramps")
    assert [claim.text[:10] for claim in answer.claims[:2]] == ["Do not use", "Alfazine i"]


def test_an_instruction_to_stop_is_never_folded(library_of):
    risk = "Diarrhea is common, and diarrhea may last for weeks. " + "It is often mild. " * 30
    sections = {"Adverse reactions": risk, "Patient information": "Discontinue if diarrhea is bloody."}
    assert "Discontinue" in unfolded(
        library_of(("Alfazine", sections)).answer("alfazine side effects diarrhea")
    )


def test_what_to_do_begins_with_stopping(library_of):
    directions = (
        "Slow the infusion if the vein reddens, which is no sign of extravasation.\n\n"
        "Discontinue at once on extravasation."
    )
    answer = library_of(("Alfazine", {"Administration": directions})).answer(
        "alfazine leaked out of the vein what now"
    )
    assert answer.claims[0].text.startswith("Discontinue")


@pytest.mark.parametrize(
    ("question", "first"),
    [
        ("HR 42, give alfazine?", "Sinus bradycardia."),
        ("mạch 130 có cho uống alfazine không", "Tachycardia."),
    ],
)
def test_a_reading_is_looked_for_by_the_name_of_its_range(library_of, question, first):
    engine = library_of(("Alfazine", {"Contraindications": "Asthma.\n\nSinus bradycardia.\n\nTachycardia."}))
    assert engine.answer(question).claims[0].text == first


def test_another_route_gets_the_one_that_the_source_gives_and_no_yes(library_of):
    sections = {"Indications": "It is indicated for gout.", "Administration": "For subcutaneous use only."}
    answer = library_of(("Alfazine", sections)).answer("can alfazine go IV")
    assert (answer.decision, answer.claims[0].text) == ("partial", "For subcutaneous use only.")
    assert "do not take this as a yes" in answer.plan.warnings[0]


def test_an_antidote_is_found_outside_a_section_on_overdose(library_of):
    sections = {"Warnings": "Misuse can end in overdose.", "Dosage": "Its effects are abolished by atropine."}
    assert "atropine" in library_of(("Alfazine", sections)).answer("what reverses alfazine").claims[0].text


def test_a_dose_that_is_due_is_asked_leave_for(library_of):
    sections = {"Dosage": "Take 5 mg daily.", "Precautions": "Withhold it during a fever."}
    answer = library_of(("Alfazine", sections)).answer("temp 39 on alfazine, give tonight's dose?")
    assert (answer.claims[0].text, "5 mg" in unfolded(answer)) == ("Withhold it during a fever.", False)


def test_a_symptom_that_is_not_found_gets_the_emergencies_and_a_referral(library_of):
    sections = {"Contraindications": "Asthma.", "Precautions": "Seek emergency care for any priapism."}
    answer = library_of(("Alfazine", sections)).answer("took alfazine and still zingy after 5 hours")
    assert ("Seek emergency" in unfolded(answer), "emergency help" in answer.plan.warnings[0]) == (True, True)


def test_a_word_that_the_source_has_is_never_said_to_be_missing(library_of):
    sections = {"Drug interactions": "Betazine causes drowsiness.", "Dosage": "Take 5 mg daily."}
    limitation = library_of(("Alfazine", sections)).answer("does alfazine cause drowsiness").plan.limitation
    assert ("speaks of “drowsiness”" in limitation, "did not find" in limitation) == (True, False)


def test_a_turn_that_ends_in_after_goes_on_from_the_last_topic(library_of):
    sections = {
        "Dosage": "Resume it 3 days after the inhibitor is stopped.",
        "Precautions": "Do not give it for 2 weeks following surgery.",
    }
    answer = talk(
        library_of(("Alfazine", sections)), "alfazine and surgery", "and when can she restart after"
    )
    assert "2 weeks" in answer.claims[0].text


def test_leave_for_more_gets_the_limit_and_not_what_it_is_for(library_of):
    sections = {
        "Indications": "Treats frequent heartburn.",
        "Directions": "Swallow 1 tablet in the morning.\n\nDo not take more than 1 tablet a day.",
    }
    answer = library_of(("Alfazine", sections)).answer("can i take two alfazine today, heartburn is awful")
    assert (answer.claims[0].text[:16], "Treats" in unfolded(answer)) == ("Do not take more", False)


@pytest.mark.parametrize(
    ("turn", "first"), [("I had a DVT years ago", "deep vein"), ("and his sister who's 2?", "under 4")]
)
def test_a_new_fact_about_the_person_asks_leave_whatever_was_asked_before(library_of, turn, first):
    sections = {
        "Administration": "Swallow it whole. Wait 4 weeks after a birth, for the risk of thrombosis.",
        "Contraindications": "A deep vein thrombosis, now or in the past.\n\nChildren under 4 years of age.",
    }
    assert first in talk(library_of(("Alfazine", sections)), "how do I take alfazine", turn).claims[0].text


def test_a_symptom_gets_the_instruction_to_stop_first(library_of):
    text = (
        "Rash is most common in carriers of a gene.\n\nScreen them.\n\nDiscontinue at the first sign of rash."
    )
    answer = library_of(("Alfazine", {"Precautions": text})).answer("got a rash 2 wks into alfazine")
    assert answer.claims[0].text.startswith("Discontinue")


def test_a_caution_does_not_lead_where_the_same_case_is_contraindicated(library_of):
    sections = {
        "Contraindications": "It is contraindicated in shock, heart block and bronchial asthma.",
        "Precautions": "Asthmatic patients: give it with caution to asthmatic patients.",
    }
    assert "contraindicated" in library_of(("Alfazine", sections)).answer("alfazine asthmatic").claims[0].text


def test_a_dose_does_not_lead_while_the_other_drug_is_forbidden(library_of):
    dosage = (
        "Take 10 mg nightly.\n\nWith moderate CYP3A inhibitors take 5 mg, and do not exceed 10 mg.\n\n"
        "It is not recommended with strong CYP3A inhibitors."
    )
    answer = talk(library_of(("Alfazine", {"Dosage": dosage})), "alfazine dose", "she's also on ketoconazole")
    assert "strong" in answer.claims[0].text


def test_how_to_keep_it_is_no_whole_answer_on_how_long(library_of):
    answer = library_of(("Alfazine", {"Storage": "Refrigerate."})).answer(
        "how long does alfazine last in the fridge"
    )
    assert (answer.decision, "there may be a limit" in answer.plan.warnings[-1]) == ("partial", True)


def test_a_child_who_drank_it_gets_the_advice_on_poisoning(library_of):
    sections = {"Directions": "Instill 1 drop.", "Warnings": "If swallowed, call Poison Control."}
    assert "Poison" in library_of(("Alfazine", sections)).answer("toddler drank alfazine").claims[0].text
