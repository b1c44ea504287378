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
