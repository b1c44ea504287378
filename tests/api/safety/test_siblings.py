"""What existing rows show that one more would do to them."""

import random
from datetime import UTC, datetime, timedelta

import pytest

import assay
from assay.api.safety.siblings import Table, Write, objection
from tests.small_specs import integer, listing, operation, record, spec_of, text

DAY = "2026-03-{:02}T{:02}:00:00Z".format
SWITCH, TIME = {"type": "boolean"}, text(format="date-time")
RATES = {"valid_to": [DAY(1, 9), None, DAY(1, 9), None], "land": list("aabb")}
CREW = {"team": list("aabba"), "role": ["captain", "member", "captain", "member", "member"]}
CREW_INPUTS = {"team": text(), "role": text(enum=["captain", "member"])}
SENT, WITHHELD = "sent", "withheld"


def verdict(columns, inputs=None, values=None, *, complete=True, first_id=1):
    """SENT, WITHHELD, or else the inputs to change, each with the value that is offered for it."""
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    rows = [row | {"id": first_id + number} for number, row in enumerate(rows)]
    plan = assay.make_plan(spec_of({"POST /rows": operation(record(), body=record(**inputs or {}))}))
    write = Write(values or {}, {item.leaf: item for item in plan.steps[0].fields}, True, True)
    refusal = objection(Table(rows, complete=complete), write)
    if refusal is None:
        return SENT
    return {slot[1][0]: refusal.instead.get(slot) for slot in refusal.blamed} or WITHHELD


@pytest.mark.parametrize(
    ("columns", "inputs", "values", "expected"),
    [
        ({"rank": [1, 2, 3]}, {"rank": integer()}, {}, {"rank": 4}),
        ({"rank": [1, 2, 3]}, {"rank": integer()}, {"rank": 2}, {"rank": 4}),
        ({"rank": [1, 2, 3]}, {"rank": integer()}, {"rank": 4}, SENT),
        ({"rank": [1, 2, 3]}, {"rank": integer(maximum=3)}, {}, {"rank": None}),
        (
            {"position": [0, 0, 1, 1], "lane": list("abab")},
            {"position": integer(), "lane": text()},
            {"lane": "c"},
            {"position": 2},
        ),
        ({"position": [1, None, 2]}, {"position": integer()}, {}, {"position": 3}),
        ({"position": [1, 2, 3]}, {}, {}, SENT),
        ({"position": [3, 2, 1]}, {}, {}, WITHHELD),
        ({"tree_id": [2, 1, 3]}, {}, {}, WITHHELD),
        ({"rank": [2, 1, 2, 4]}, {}, {}, WITHHELD),
        ({"reihenfolge": [3, 1, 2]}, {}, {}, WITHHELD),
        ({"priority": [1, 1, 3]}, {"priority": integer(maximum=5)}, {"priority": 1}, SENT),
        ({"position": [2, 1, 5, 5, 8]}, {"position": integer()}, {}, {"position": 9}),
        ({"likes": [2, 1, 0], "author": [3, 2, 1]}, {}, {}, SENT),
    ],
)
def test_a_new_row_goes_after_numbered_ones(columns, inputs, values, expected):
    assert verdict(columns, inputs, values) == expected


@pytest.mark.parametrize(
    ("columns", "inputs", "values", "expected"),
    [
        ({"ende": [DAY(1, 9), DAY(2, 9), None]}, {}, {}, WITHHELD),
        ({"stop": [DAY(1, 9), None]}, {"stop": TIME}, {}, {"stop": None}),
        ({"stop": [DAY(1, 9), None]}, {"stop": TIME}, {"stop": DAY(5, 9)}, SENT),
        ({"stop": [DAY(1, 9), None]}, {"stop": TIME}, {"stop": ""}, {"stop": None}),
        ({"ships": [False, True, False]}, {"ships": SWITCH}, {"ships": "no"}, {"ships": False}),
        ({"start": [DAY(1, 9)], "end": [None]}, {}, {}, WITHHELD),
        ({"updated_at": [DAY(1, 9), DAY(2, 9), None]}, {}, {}, SENT),
        ({"paid_at": [None, DAY(2, 9), None]}, {}, {}, SENT),
        ({"next_id": [2, 3, None]}, {}, {}, WITHHELD),
        ({"before": [2, 3, None]}, {"before": integer()}, {}, {"before": None}),
        ({"published": [True, True, False]}, {"published": SWITCH}, {"published": False}, SENT),
        ({"zustand": ["alt", "alt", "aktuell"]}, {}, {}, WITHHELD),
        ({"status": ["pending", "shipped", "pending"]}, {}, {}, SENT),
        ({"ships": [False, True, False]}, {"ships": SWITCH}, {"ships": True}, {"ships": False}),
        ({"winning": [False, True, False]}, {}, {}, WITHHELD),
        ({"winning": [True, False, True]}, {}, {}, SENT),
        (CREW, CREW_INPUTS, {"team": "a", "role": "captain"}, {"role": "member"}),
        (CREW, CREW_INPUTS, {"team": "c", "role": "captain"}, SENT),
        (
            {"featured_at": [None, DAY(1, 9), None]},
            {"featured_at": TIME},
            {"featured_at": DAY(9, 9)},
            {"featured_at": None},
        ),
        (
            {"state": ["done", "cut", "due", "done", "due"], "on": list("aaabb")},
            {"on": text()},
            {"on": "a"},
            {"on": None},
        ),
        ({"slug": list("abc"), "next_slug": ["b", "c", None]}, {}, {}, WITHHELD),
        (RATES, {"land": text()}, {"land": "a"}, {"land": None}),
        (RATES, {"land": text()}, {"land": "c"}, SENT),
    ],
)
def test_a_new_row_takes_no_state_that_only_one_row_has(columns, inputs, values, expected):
    assert verdict(columns, inputs, values) == expected


def test_past_the_rows_that_can_be_read_one_may_be_running():
    stopped = {"stop": [DAY(1, 9), DAY(2, 9)]}
    assert verdict(stopped, {"stop": TIME}) == SENT
    assert verdict(stopped, {"stop": TIME}, complete=False) == {"stop": None}


def test_a_new_stretch_of_time_keeps_clear_of_rows_that_never_overlap():
    inputs, long = {"von": TIME, "bis": TIME}, {"von": "2026-02-01T00:00:00Z", "bis": DAY(9, 0)}
    apart = {"von": [DAY(1, 9), DAY(2, 9)], "bis": [DAY(1, 17), DAY(2, 17)]}
    offered = verdict(apart, inputs, long)
    assert offered == {"von": "2026-04-01T09:00:00Z", "bis": "2026-04-02T17:00:00Z"}
    assert verdict(apart, inputs, offered) == SENT
    assert verdict(apart | {"bis": [DAY(3, 17), DAY(4, 17)]}, inputs, long) == SENT


def test_a_round_number_of_rows_that_lacks_only_the_oldest_is_full():
    names = {"name": list("abcde")}
    assert [verdict(names, first_id=first) for first in (1, 101, 14)] == [SENT, SENT, WITHHELD]


def test_ranges_of_numbers_and_hours_are_kept_apart_too():
    inputs, tiers = {"low": integer(), "high": integer()}, {"low": [1, 10, 50], "high": [9, 49, 99]}
    assert verdict(tiers, inputs, {"low": 5, "high": 20}) == {"low": 100, "high": 101}
    assert verdict(tiers | {"high": [60, 70, 99]}, inputs, {"low": 5, "high": 20}) == SENT
    inputs, hours = (
        {"opens": text(), "shuts": text()},
        {"opens": ["09:00", "13:00"], "shuts": ["12:00", "17:00"]},
    )
    assert verdict(hours, inputs, {"opens": "11:00", "shuts": "14:00"}) == {"opens": None, "shuts": None}
    assert verdict(hours, inputs, {"opens": "18:00", "shuts": "19:00"}) == SENT


def test_no_row_joins_those_that_share_a_whole():
    assert verdict({"anteil": [334, 333, 333]}) == WITHHELD
    assert verdict({"percent": [33, 33, 33]}, {"percent": integer()}, {"percent": 1}) == WITHHELD
    assert verdict({"odds": [20, 30, 50]}, {"odds": integer()}, {"odds": 1}) == WITHHELD
    assert verdict({"price": [20, 30, 51]}, {"price": integer()}, {"price": 1}) == SENT
    assert verdict({"owes": [12.5, 12.5, 12.5]}) == WITHHELD


@pytest.mark.parametrize(
    ("computed", "expected"),
    [
        ({"saldo": [7, 12, 9]}, WITHHELD),
        ({"consumption": [None, 40, 55]}, WITHHELD),
        ({"place": [2, 1, 2]}, WITHHELD),
        ({"anteil": [20.0, 50.0, 30.0]}, WITHHELD),
        ({"days_since_last": [4, 1, 9]}, WITHHELD),
        ({"number": [1, 3, 2]}, WITHHELD),
        ({"letter": list("CAB")}, WITHHELD),
        ({"label": ["1 of 3", "2 of 3", "3 of 3"]}, WITHHELD),
        ({"valid_to": ["2026-03-04", None, "2026-03-01"]}, WITHHELD),
        ({"total": [20, 125, 45]}, SENT),
        ({"gross": [11.9, 29.75, 17.85]}, SENT),
        ({"word_count": [9, 2, 40], "likes": [1, 0, 4], "size_mb": [3, 9, 4]}, SENT),
        ({"number": [1001, 1002, 1003], "author_id": [7, 3, 7]}, SENT),
    ],
    ids=str,
)
def test_what_the_server_works_out_must_be_seen_to_depend_on_its_own_row_alone(computed, expected):
    given = {"net": [10, 25, 15], "units": [2, 5, 3], "day": ["2026-03-02", "2026-03-05", "2026-02-01"]}
    inputs = {"net": integer(), "units": integer(), "day": text()}
    assert verdict(given | computed, inputs, {"net": 77, "units": 9, "day": "2001-01-01"}) == expected


def test_a_date_keeps_as_clear_of_the_rows_as_they_do_of_each_other():
    months, inputs = {"month": ["2020-01-01", "2020-02-01", "2020-03-01"]}, {"month": text()}
    assert verdict(months, inputs, {"month": "2020-03-20"}) == {"month": "2019-11-30"}
    assert verdict(months, inputs, {"month": "2019-11-30"}) == SENT


def test_a_key_is_not_left_for_the_server_to_fill_in():
    days = [f"{datetime.now(UTC) - timedelta(back):%Y-%m-%d}" for back in (9, 8, 0)]
    assert verdict({"tag": days}, {"tag": text()}) == {"tag": f"{datetime.now(UTC) - timedelta(13):%Y-%m-%d}"}
    assert verdict({"tag": days}, {"tag": text()}, {"tag": "2001-01-01"}) == SENT
    assert verdict({"tag": days[:2]}, {"tag": text()}) == SENT
    assert verdict({"at": [DAY(1, 6), DAY(2, 7)]}, {"at": TIME}, {"at": DAY(2, 20)}) == {
        "at": "2026-02-25T06:00:00Z"
    }
    assert [verdict({"user_id": users}) for users in ([7, 9, 4, 2], [7, 9, 7, 2])] == [WITHHELD, SENT]


def test_rows_that_changed_just_as_later_ones_were_made_show_that_a_create_changes_them():
    made = [f"2026-03-0{day}T09:14:3{day}Z" for day in (1, 2, 3)]
    assert verdict({"created_at": made, "updated_at": [*made[1:], made[-1]]}) == WITHHELD
    assert verdict({"created_at": made, "updated_at": made}) == SENT


@pytest.mark.parametrize(("wanted", "offered"), [("foot", ["side"]), ("side", None), ("top", None)])
def test_a_member_of_one_rows_list_is_left_to_it(wanted, offered):
    places = record(places=listing(text(enum=["foot", "side", "top"])))
    (step,) = assay.make_plan(spec_of({"POST /rows": operation(record(), body=places)})).steps
    write = Write({}, {"places": step.fields[0]}, True, True, members={"places": [wanted]})
    refusal = objection(Table([{"places": ["foot", "top"]}, {"places": ["top"]}], complete=True), write)
    assert (refusal and refusal.instead["body", ("places",)]) == offered


@pytest.mark.parametrize(
    ("durations", "values", "expected"),
    [
        ([60, 90, -1], {}, {"duration": None}),
        ([60, 90, None], {"duration": ""}, {"duration": None}),
        ([60, None, None], {}, SENT),
        ([60, 60, 60], {}, SENT),
        ([60, 90, -1], {"duration": -5}, {"duration": 60}),
        ([60, -90, -1], {"duration": -5}, SENT),
        ([60, 90, -1], {"duration": 2**63}, SENT),
        ([60, 90, -1], {"duration": -(2**63)}, {"duration": 60}),
    ],
)
def test_a_number_is_left_out_or_negative_only_as_in_several_rows(durations, values, expected):
    assert verdict({"duration": durations}, {"duration": integer()}, values) == expected


@pytest.mark.parametrize(("plan", "expected"), [("a", {"plan": None, "coin": None}), ("c", SENT)])
def test_two_choices_may_make_the_group_in_which_one_row_is_in_force(plan, expected):
    prices = {"plan": list("aabbaabb"), "coin": list("xxxxyyyy"), "archived": [True, False] * 4}
    inputs = {"plan": text(enum=list("abc")), "coin": text(enum=list("xy"))}
    assert verdict(prices, inputs, {"plan": plan, "coin": "x"}) == expected


@pytest.mark.parametrize(
    ("kept", "expected"),
    [
        ({"fresh": [False, False, True, True]}, WITHHELD),
        ({"state": ["failed", "replaced", "replaced", "serving"]}, WITHHELD),
        ({"revoked_at": [DAY(1, 9), DAY(2, 9), None, None]}, WITHHELD),
        ({"qualified": [True, False, True, False]}, WITHHELD),
        ({"outcome": ["lost", "lost", "won", "lost"]}, WITHHELD),
        ({"code": list("3142")}, WITHHELD),
        ({"goes_out": [DAY(5, 9), DAY(2, 9), DAY(3, 9), DAY(4, 9)]}, WITHHELD),
        ({"start_time": [70, 0, 140, 20]}, WITHHELD),
        ({"in_stock": [True, True, True, False]}, SENT),
        ({"agent_seen": [False, False, True, False]}, SENT),
        ({"mime_type": ["pdf", "pdf", "pdf", "png"]}, SENT),
        ({"initials": ["AL", "BI", "CF", "DW"], "reference": ["Q-8", "Q-9", "Q-10", "Q-11"]}, SENT),
    ],
    ids=str,
)
def test_a_state_that_the_server_gives_must_be_seen_to_outlast_a_rival(kept, expected):
    given = {"score": [70, 20, 90, 50], "units": [2, 5, 5, 0]}
    assert verdict(given | kept, dict.fromkeys(given, integer()), {"score": 7, "units": 1}) == expected


@pytest.mark.parametrize("seed", range(30))
def test_whatever_fields_make_the_group_a_create_that_supersedes_a_row_is_not_sent(seed):
    """The rows come from creates like the one that is judged."""
    draw, names = random.Random(seed), ["a", "b", "c"]
    per, kept = draw.sample(names, draw.randint(0, 3)), draw.choice([1, 1, 2])
    live, old = draw.choice([(True, False), (False, True), ("in", "out"), (None, DAY(1, 9))])
    rows = []

    def create(values):
        rivals = [row for row in rows if row["s"] == live and all(row[n] == values[n] for n in per)]
        rows.append(values | {"s": live})
        return [row.update(s=old) for row in rivals[: max(0, len(rivals) + 1 - kept)]]

    for _ in range(draw.randint(3, 4) * kept * 2 ** len(per)):
        create({name: draw.choice("xy") for name in names})
    columns, values = {n: [row[n] for row in rows] for n in rows[0]}, {n: draw.choice("xy") for n in names}
    is_sent = verdict(columns, dict.fromkeys(names, text()), values) == SENT
    assert not (is_sent and create(values))


def test_a_row_that_has_expired_since_the_last_create_may_go_with_the_next():
    made = {"created_at": ["2020-01-01", "2020-02-01", "2020-06-01"]}
    ends = [["2020-07-01", "2020-08-01", "2999-01-01"], ["2020-03-01", "2020-08-01", "2999-01-01"]]
    assert [verdict(made | {"expires_at": one}) for one in ends] == [WITHHELD, SENT]


@pytest.mark.parametrize(
    ("column", "value", "expected"),
    [
        (list("fhffhfhff"), "h", {"at": "f"}),
        (list("fhfhhfhff"), "h", SENT),
        ([True, False, True, False], True, {"at": False}),
        ([True, False, True, True], True, SENT),
        ([True, False] * 6, True, SENT),
    ],
)
def test_what_only_a_few_rows_hold_may_have_room_for_no_more(column, value, expected):
    inputs = {"at": text(enum=["h", "f"]) if value == "h" else SWITCH}
    assert verdict({"at": column}, inputs, {"at": value}) == expected
