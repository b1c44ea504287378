"""An answer is from an entity only if each word that could name another is accounted for."""

import pytest

from tests.ask.libraries import cited, engine_of, talk, write_records


def label(use):
    return {
        "Indications": use,
        "Dosage": "Swallow one 5 mg tablet by mouth daily.",
        "Adverse reactions": "Nausea is common.",
        "Storage": "Store below 25 °C.",
    }


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labels")
    records = [
        ("Zorbatrine", label("Zorbatrine is indicated for hypertension and for migraine.")),
        ("Melquidone", label("Melquidone is an antidepressant indicated for depression and for migraine.")),
        ("Tussavel", label("Thuốc được chỉ định điều trị ho.")),
    ]
    return engine_of(folder, write_records(folder / "labels.jsonl", *records))


@pytest.mark.parametrize("typed", ["zorbatirne", "zorbatine", "zorbetrine", "zorbatrrine", "zorvatrine"])
def test_a_slip_of_the_kind_that_typing_makes_is_forgiven(engine, typed):
    assert cited(engine.answer(f"{typed} storage")) == {"Zorbatrine"}


@pytest.mark.parametrize(
    "typed",
    [
        "zormatrine",
        "gorbatrine",
        "zorblatrine",
        "zobrine",
        "Zorbatrine Plus",
        "zorbatrine velanate",
        "zorbatrine-ambrex",
    ],
)
def test_any_other_difference_may_be_another_name_and_is_asked_about(engine, typed):
    answer = engine.answer(f"{typed} storage")
    assert (answer.claims, answer.plan.quick_replies) == ([], ["Zorbatrine"])


@pytest.mark.parametrize(
    ("turn", "entity"),
    [
        ("go back to the first, how is it stored", "Tussavel"),
        ("the one I asked about first", "Tussavel"),
        ("no, the earlier med", "Zorbatrine"),
        ("side effects of the blood pressure one", "Zorbatrine"),
        ("how is the antidepressant stored", "Melquidone"),
        ("thuốc ho bảo quản thế nào", "Tussavel"),
        ("thuốc thứ nhất bảo quản thế nào", "Tussavel"),
        ("side effects of the other antidepressant", "Zorbatrine"),
        ("is nausea common in the first week", "Melquidone"),
    ],
)
def test_an_earlier_subject_is_found_by_its_place_or_its_description(engine, turn, entity):
    assert cited(talk(engine, "tussavel dose", "zorbatrine dose", "melquidone dose", turn)) == {entity}


@pytest.mark.parametrize(
    "turn", ["dose of the migraine one", "and the gout one?", "store the fourth one how"]
)
def test_a_reference_that_fits_several_or_none_is_asked_about(engine, turn):
    answer = talk(engine, "zorbatrine dose", "melquidone dose", turn)
    assert (answer.claims, answer.plan.quick_replies) == ([], ["Zorbatrine", "Melquidone"])


def test_ordinals_go_on_counting_in_a_list_of_entities(engine):
    listed = engine.answer("what do you have for migraine")
    answers = [
        engine.answer(turn, listed.conversation) for turn in ("dose of the first one", "and the second")
    ]
    assert [cited(each) for each in answers] == [{claim.citations[0].entity} for claim in listed.claims]


@pytest.mark.parametrize("other", ["melquidone", "ibuprofen"])
def test_an_amount_after_asking_leave_for_a_second_drug_may_be_of_either(engine, other):
    answer = talk(engine, "what is zorbatrine", f"can I take {other}?", "how much?")
    assert (answer.decision, answer.claims) == ("clarify", [])


def test_a_product_of_another_route_is_not_the_last_subject(engine):
    assert talk(engine, "zorbatrine dose", "side effects of my inhaler").claims == []


def test_a_term_of_medicine_is_no_unknown_name(engine):
    assert talk(engine, "zorbatrine side effects", "and diverticulitis?").frame.entities == ["Zorbatrine"]


def test_going_back_holds_when_the_turn_also_names_a_partner(engine):
    turns = ("zorbatrine dose", "melquidone dose", "back to the first one, can I take it with warfarin")
    frame = talk(engine, *turns).frame
    assert (frame.entities, frame.unknown) == (["Zorbatrine"], ["warfarin"])


def test_it_may_stand_for_a_thing_that_was_just_brought_up(library_of):
    engine = library_of(("Alfazine", {"Dosage": "Take 5 mg weekly.\n\nGive folic acid with it."}))
    answer = talk(engine, "alfazine dose", "what about folic acid", "how much of it")
    assert (answer.decision, answer.claims) == ("clarify", [])
