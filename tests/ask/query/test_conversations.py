import random

import pytest

from assay.ask.engine import Engine
from assay.ask.errors import UnknownConversation
from assay.ask.store import open_library
from tests.ask.libraries import FORMULARY, cited, engine_of, said, talk


@pytest.mark.parametrize(
    ("questions", "entity", "text"),
    [
        (["How is velotrazine stored?", "And corvaxamide?"], "Corvaxamide", "original blister"),
        (["How is velotrazine stored?", "Who must not take it?"], "Velotrazine", "QT interval"),
        (["corvaxamide dose", "what about the elderly?"], "Corvaxamide", "2.5 mg"),
        (["corvaxamide dose", "thanks!", "side effects?"], "Corvaxamide", "nosebleeds"),
        (["corvaxamide dose", "and with grapefruit?"], "Corvaxamide", "Grapefruit juice"),
        (["velotrazine dose for children", "And lumeridone?"], "Lumeridone", "0.5 mg/kg"),
        (["velotrazine dose for children", "What is the dose of corvaxamide?"], "Corvaxamide", "Take 5 mg"),
        (
            ["what is velotrazine", "Does it interact with corvaxamide?", "How is it stored?"],
            "Velotrazine",
            "25 °C",
        ),
        (["Chỉ định của Tameprolat?", "Thuốc này bảo quản thế nào?"], "Tameprolat", "15 - 25"),
        (["bao quan tameprolat the nao", "con odraximin thi sao"], "Odraximin", "tủ lạnh"),
        (["What is the dose for children?", "velotrazine"], "Velotrazine", "10 mg/kg"),
        (["How is lumeridane stored?", "Lumeridone"], "Lumeridone", "Do not freeze"),
        (["How is corvaxomida stored?", "yes"], "Corvaxamide", "original blister"),
    ],
)
def test_a_follow_up_inherits_what_it_leaves_out(formulary, questions, entity, text):
    answer = talk(formulary, *questions)
    assert (cited(answer), text in said(answer)) == ({entity}, True)


@pytest.mark.parametrize(
    "switch",
    [
        "What about hydralazine?",
        "and zorbix?",
        "What about Zorbix, how is it taken?",
        "zorbix dose",
        "dose for zorbix",
        "Còn tadalafil?",
        "Liều của zorbix?",
        "Thuốc Bảo An thì sao?",
        "Liều của thuốc hạ sốt?",
        "How do I take birth control?",
        "what about des lumeridone",
    ],
)
def test_a_name_that_the_library_lacks_ends_the_old_subject(formulary, switch):
    first = formulary.answer("What is the dose of velotrazine?")
    for question in (switch, "and how is it stored?"):
        answer = formulary.answer(question, first.conversation)
        assert (answer.claims, answer.reason) == ([], "unknown_entity")


def test_the_frame_stands_alone(formulary):
    frame = talk(formulary, "How is velotrazine stored?", "And corvaxamide?").frame
    assert (frame.standalone_query, frame.turn_type, frame.depends_on_previous_turn) == (
        "How is corvaxamide stored?",
        "follow_up",
        True,
    )


def test_a_weight_does_not_pass_to_another_child(formulary):
    assert (
        talk(formulary, "velotrazine for a child of 30 kg", "what about a 3 year old?").frame.weight is None
    )


def test_it_asks_back_at_most_twice(formulary):
    decisions = [
        formulary.answer(question, "vague").decision
        for question in ("What is the dose?", "the usual one", "the dose")
    ]
    assert decisions == ["clarify", "clarify", "abstain"]


def test_conversations_do_not_see_each_other(formulary):
    formulary.answer("What is velotrazine?")
    assert formulary.answer("How is it stored?").decision == "clarify"
    with pytest.raises(UnknownConversation):
        next(formulary.ask("How is it stored?", "never-begun", create=False))


def test_a_hundred_turns_with_switches_and_a_restart_never_cite_the_wrong_entity(tmp_path):
    engine, chance = engine_of(tmp_path, *FORMULARY.glob("*.pdf")), random.Random(5)
    known = [
        "Velotrazine",
        "Corvaxamide",
        "Lumeridone",
        "Lumeridine",
        "Benzarilin",
        "Tameprolat",
        "Odraximin",
    ]
    names = [*known, "clobazam", "Lumeridane", "zorbatrix"]
    asks = [
        "What is the dose of {}?",
        "What about {}?",
        "Chống chỉ định của {}?",
        "Còn {} thì sao?",
        "{} side effects",
    ]
    follows = ["Who must not take it?", "Thuốc này dùng để làm gì?", "and the dose?", "tác dụng phụ của nó"]
    subject = None
    for turn in range(100):
        if turn == 50:
            engine.store.close()
            engine = Engine(open_library(tmp_path / "library.db"))
        question = chance.choice(follows)
        if subject is None or (turn != 50 and chance.random() < 0.4):
            question = chance.choice(asks[: 1 if subject is None else None]).format(
                subject := chance.choice(names)
            )
        assert cited(engine.answer(question, "long")) == {subject} & set(known), (turn, question)
    assert len(engine.store.turns("long")) == 100


@pytest.mark.parametrize(
    "questions",
    [
        ["velotrazine dose", "What about B12?"],
        ["velotrazine dose", "calcium dose"],
        ["velotrazine dose", "I'm on lisinopril. What are its side effects?"],
        ["Liều Benzarilin cho người lớn?", "Liều B12?"],
        ["Liều Benzarilin cho người lớn?", "Còn kẽm thì sao?"],
    ],
)
def test_a_word_that_is_not_understood_is_not_answered_from_the_last_drug(formulary, questions):
    answer = talk(formulary, *questions)
    assert (answer.decision, answer.reason, answer.claims) == ("abstain", "unknown_entity", [])


def test_a_strange_word_in_a_long_turn_asks_whether_the_drug_is_the_same(formulary):
    first = formulary.answer("What is velotrazine?")
    asked = formulary.answer("how should my whippersnapper store the stuff", first.conversation)
    assert (asked.decision, asked.plan.quick_replies) == ("clarify", ["Velotrazine"])
    assert "25 °C" in said(formulary.answer("yes", first.conversation))


STORED = "How is velotrazine stored?"


@pytest.mark.parametrize(
    ("questions", "entity"),
    [
        ([STORED, "switch to corvaxamide"], "Corvaxamide"),
        ([STORED, "not velotrazine, corvaxamide"], "Corvaxamide"),
        ([STORED, "sorry, I meant corvaxamide"], "Corvaxamide"),
        ([STORED, "corvaxamide, not velotrazine"], "Corvaxamide"),
        ([STORED, "and corvaxamide?", "go back to velotrazine"], "Velotrazine"),
        ([STORED, "and corvaxamide?", "and lumeridone?", "the previous drug"], "Corvaxamide"),
        ([STORED, "and corvaxamide?", "lumeridone dose", "how is the second one stored?"], "Corvaxamide"),
        ([STORED, "Which drugs do you have?", "and corvaxamide?"], "Corvaxamide"),
        ([STORED, "and corvaxamide?", "go back to that drug"], "Velotrazine"),
        (["storage of velotrazine and corvaxamide", "and the latter?"], "Corvaxamide"),
        (["storage of velotrazine and corvaxamide", "and the latter?", "and the former?"], "Velotrazine"),
        (["Bảo quản tameprolat thế nào?", "còn odraximin", "quay lại thuốc đầu, bảo quản"], "Tameprolat"),
        ([STORED, "where does it say that?"], "Velotrazine"),
        (["Bảo quản tameprolat thế nào?", "à nhầm, odraximin"], "Odraximin"),
        (["Bảo quản tameprolat thế nào?", "không phải tameprolat, odraximin cơ"], "Odraximin"),
    ],
)
def test_a_correction_or_going_back_asks_the_same_question_of_another_drug(formulary, questions, entity):
    answer = talk(formulary, *questions)
    assert (cited(answer), answer.frame.facets, answer.decision) == ({entity}, ["storage"], "answer")


def test_an_ordinal_picks_one_of_the_names_that_were_offered(formulary):
    asked = formulary.answer("What is lumeridane for?")
    answer = formulary.answer("the second one", asked.conversation)
    assert (cited(answer), answer.frame.facets) == ({asked.plan.quick_replies[1]}, ["indications"])


@pytest.mark.parametrize("request_", ["shorter please", "can you make that shorter?", "ngắn gọn thôi"])
def test_shorter_leaves_out_the_rest(formulary, request_):
    first = formulary.answer("velotrazine dose")
    shorter = formulary.answer(request_, first.conversation)
    assert shorter.claims == first.claims[: len(shorter.claims)] != []
    assert len(shorter.claims) < len(first.claims)


@pytest.mark.parametrize("question", ["Which drugs do you have?", "Thư viện có những thuốc nào?"])
def test_the_library_lists_its_entries(formulary, question):
    assert talk(formulary, STORED, question).plan.entities == formulary.answer(question).plan.entities
    plan = formulary.answer(question).plan
    assert (len(plan.entities), plan.entities[:2]) == (7, ["Benzarilin", "Corvaxamide"])


@pytest.mark.parametrize("question", ["bao quan tameprolat the nao", "lieu benzarilin", "ccđ tameprolat"])
def test_vietnamese_without_diacritics_or_in_shorthand_is_vietnamese(formulary, question):
    answer = formulary.answer(question)
    assert (answer.plan.language, answer.decision) == ("vi", "answer")


def test_a_patient_goes_on_to_the_next_drug_until_another_is_described(formulary):
    child = "velotrazine dose for my 6 year old, 20 kg"
    assert "0.5 mg/kg" in said(talk(formulary, child, "What is the dose of lumeridone?"))
    assert "mg/kg" not in said(talk(formulary, child, "lumeridone dose for an adult"))
    assert talk(formulary, child, "new patient: lumeridone dose").frame.weight is None


@pytest.mark.parametrize(
    "change", ["actually it's for her father", "sorry, it's for my husband", "and for her mum?"]
)
def test_another_person_does_not_get_the_last_patients_dose(formulary, change):
    asked = "velotrazine dose for a 5 year old 18 kg"
    assert "180 mg" in said(talk(formulary, asked))
    assert "250 mg twice daily" in talk(formulary, asked, change).claims[0].text


def test_an_adults_daughter_does_not_get_the_adult_dose(formulary):
    assert "250 mg twice" not in said(
        talk(formulary, "velotrazine dose for an adult", "actually it's for his daughter")
    )


def test_naming_the_same_person_keeps_what_was_said(formulary):
    assert "180 mg" in said(
        talk(formulary, "velotrazine dose for a 5 year old 18 kg", "it's for my daughter")
    )


@pytest.mark.parametrize(
    "turn",
    ["turmeric dose", "antibiotic dose?", "how much cough syrup can I take", "thuốc ho thì uống sao"],
)
def test_a_kind_of_drug_does_not_get_the_last_drugs_dose(formulary, turn):
    answer = talk(formulary, "corvaxamide dose", turn)
    assert (answer.claims, answer.reason) == ([], "unknown_entity")


def test_the_other_one_is_asked_about_when_there_was_no_other(formulary):
    assert talk(formulary, "corvaxamide dose", "what is the dose of the other tablet").decision == "clarify"


@pytest.mark.parametrize(
    ("turn", "first"),
    [
        ("my ears are ringing", "Hepatitis, tendon pain"),
        ("hmm ok. is it tricky in the sunshine or sun", "Skin may burn"),
        ("what about antacids", "Antacids reduce"),
        ("does it interact with other medicines", "Velotrazine raises"),
        ("different patient now, healthy adult, same drug", "The usual dose is 250 mg"),
    ],
)
def test_ordinary_words_keep_the_subject_and_a_new_topic_ends_the_last_facet(formulary, turn, first):
    answer = talk(formulary, "lumeridone dose", "velotrazine dose for a child", turn)
    assert (cited(answer), first in answer.claims[0].text) == ({"Velotrazine"}, True)


@pytest.mark.parametrize(
    "questions",
    [["velotrazine dose for an adult on rifampin"], ["velotrazine dose", "she is on corvaxamide"]],
)
def test_another_drug_is_a_fact_about_the_patient_where_a_dose_is_asked_for(formulary, questions):
    frame = talk(formulary, *questions).frame
    assert (frame.entities, frame.facets) == (["Velotrazine"], ["dosage"])


@pytest.mark.parametrize(
    "questions",
    [
        ["can I take corvaxamide with lumeridone", "what about velotrazine?"],
        ["can I take lumeridone with corvaxamide", "what about velotrazine?"],
        ["corvaxamide interactions", "velotrazine specifically"],
        ["velotrazine dose", "corvaxamide storage", "can I take both?"],
    ],
)
def test_a_pair_is_made_from_earlier_turns(formulary, questions):
    assert talk(formulary, *questions).claims[0].text.startswith("Velotrazine raises the blood level")


@pytest.mark.parametrize("turn", ["what have I asked so far?", "nãy giờ mình hỏi gì"])
def test_the_questions_are_recalled(formulary, turn):
    plan = talk(formulary, STORED, "thanks", "and corvaxamide?", turn).plan
    assert f"“{STORED}”; “and corvaxamide?”" in plan.lead
    assert plan.entities == ["Velotrazine", "Corvaxamide"]


def test_another_language_is_for_assays_own_words_and_says_so(formulary):
    answer = talk(formulary, STORED, "say that in Vietnamese")
    assert (answer.plan.language, "25 °C" in said(answer)) == ("vi", True)
    assert "nguyên văn" in answer.plan.warnings[0]


@pytest.mark.parametrize(
    ("turn", "words"),
    [
        ("thanks, bye", "welcome"),
        ("cam on nhe", "Không có gì"),
        ("bạn là ai?", "Tôi là Assay"),
        ("where did you get that from?", "formulary-en.md, “Storage”"),
    ],
)
def test_small_talk_is_answered_and_the_question_stands(formulary, turn, words):
    answer = talk(formulary, STORED, turn)
    assert (answer.decision, words in answer.plan.lead) == ("answer", True)
    assert "blister" in said(formulary.answer("and corvaxamide?", answer.conversation))


def test_shorthand_does_not_give_diacritics_to_a_question_that_has_none(formulary):
    assert formulary.answer("tameprolat co gay rung toc ko").decision == "answer"


@pytest.mark.parametrize("word", ["sister", "sastor"])
def test_a_short_word_is_no_slip_for_a_name_that_begins_otherwise(library_of, word):
    dosage = {"Dosage": "Take 1 mg daily."}
    engine = library_of(("Zaster", dosage), ("Zoster", dosage), ("Alfazine", dosage))
    assert cited(talk(engine, "alfazine dose", f"and for my {word}?")) <= {"Alfazine"}


def test_short_english_words_do_not_turn_the_chat_vietnamese(formulary):
    assert talk(formulary, STORED, "say that again").plan.language == "en"


def test_a_name_with_another_ending_is_asked_about(library_of):
    answer = library_of(("Zorbetasol", {"Dosage": "Apply 1 g daily."})).answer("zorbetasone dose")
    assert (answer.decision, answer.plan.quick_replies) == ("clarify", ["Zorbetasol"])


@pytest.mark.parametrize(
    ("turns", "language"),
    [([STORED, "he takes corvaxamide too"], "en"), (["Bảo quản tameprolat?", "the con odraximin"], "vi")],
)
def test_a_chat_keeps_its_language_through_a_short_turn_with_a_name(formulary, turns, language):
    assert talk(formulary, *turns).plan.language == language
