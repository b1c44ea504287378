"""Scenarios as data: storing, shrinking, and making values up anew."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay.api.oracles.expectations import Equals
from assay.api.plan import make_plan
from assay.api.scenario.fresh import FreshValues, MadeUp
from assay.api.scenario.model import Answer, Fresh, Link, Pinned, Scenario, ScenarioStep, Text, Upload
from assay.api.scenario.shrinking import fewest, without_inputs
from assay.api.scenario.stored import scenario_data, scenario_from
from assay.api.state.names import Names
from tests.small_specs import operation, record, spec_of

KEYS = st.sampled_from(["a", "$link", "$literal", "$float", "$", ""])
LEAVES = st.one_of(
    st.none(),
    st.integers(),
    st.floats(allow_nan=False),
    st.text(max_size=3),
    st.sampled_from(
        [
            Link(0, "$resource#/id", {"$link": Fresh("name", 2)}, "string"),
            Text([Fresh("name", length=9, upper=True), "@"]),
            Upload("a.png", "image/png", "\x89"),
            Pinned("key"),
        ]
    ),
)
VALUES = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner), max_leaves=6
)


def two_steps(body=None, value=None):
    expect = Equals(["price"], value)
    return Scenario([ScenarioStep("POST /a", {}), ScenarioStep("PUT /a", {"body": body}, expect=expect)])


@given(VALUES, VALUES)
def test_a_scenario_comes_back_from_strict_json(body, value):
    scenario = two_steps(body, value)
    assert scenario_from(json.loads(json.dumps(scenario_data(scenario), allow_nan=False))) == scenario


@pytest.mark.parametrize(
    "change",
    [
        {"identity": "root"},
        {"inputs": {"body": {"$link": {"step": 7, "expression": "$resource#/id"}}}},
        {"inputs": {"body": {"$shell": {}}}},
        {"inputs": []},
        {"expect": {"test": "Unheard"}},
    ],
)
def test_a_damaged_scenario_is_refused(change):
    data = scenario_data(two_steps())
    data[1] |= change
    with pytest.raises(ValueError, match=r"."):
        scenario_from(data)


def test_dropping_steps_keeps_the_links():
    steps = [ScenarioStep("POST /unused", {}), *two_steps(Link(1, "$resource#/id"), Answer(1)).steps]
    scenario = Scenario(steps)
    assert scenario.only(scenario.needed_by({2})) == two_steps(Link(0, "$resource#/id"), Answer(0))


@given(
    st.integers(0, 30).flatmap(
        lambda n: st.tuples(st.just(n), st.sets(st.integers(0, max(0, n - 1)), max_size=min(n, 4)))
    )
)
def test_shrinking_keeps_just_what_is_needed(case):
    count, needed = case
    assert fewest(range(count), needed.issubset) == sorted(needed)


def test_shrinking_goes_into_nested_inputs_and_keeps_the_mutated_one():
    (step,) = make_plan(spec_of({"POST /a": operation(record(), body=record(filter=record()))})).steps
    body = {"limit": 1, "filter": {"a": 1, "b": {"c": 1, "d": 2}, "e": -1}}
    scenario = Scenario(
        [ScenarioStep("POST /a", {"body": body}, mutated=(("body", ("filter", "e")), "negative"))]
    )
    for depth in (1, 2, 3):
        scenario = without_inputs(scenario, lambda _: step, depth, lambda one: "'d': 2" in str(one))
    assert scenario.steps[0].inputs == {"body": {"filter": {"b": {"d": 2}, "e": -1}}}


@given(
    st.permutations(range(4)), st.sampled_from([None, 11]), st.sampled_from(["", "@example.com", "x" * 30])
)
def test_new_names_are_equal_ordered_and_as_long_as_the_old(order, room, tail):
    old, new = Names(), Names()
    names = [old.fresh(room) for _ in order]
    sent = [names[n] + tail for n in (*order, order[0])]
    made_up = MadeUp(old.token, old.password, old.marks, old.shortened)
    scenario = made_up.in_order(Scenario([ScenarioStep("POST /a", {"body": sent}).mapped(made_up.replace)]))
    fresh = FreshValues(new)

    def fill(value):
        return (
            fresh.get(value)
            if isinstance(value, Fresh)
            else "".join(value.parts)
            if isinstance(value, Text)
            else value
        )

    again = scenario.steps[0].mapped(fill).inputs["body"]
    assert all(new.marks(name) and not old.marks(name) for name in again)
    assert [len(name) for name in again] == [len(name) for name in sent]
    assert [sorted(again).index(name) for name in again] == [sorted(sent).index(name) for name in sent]
