from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay.scan.engine.backtracking import is_exponential


@pytest.mark.parametrize(
    "pattern",
    [r"(a+)+$", r"(\w+\s?)*$", r"(a|aa)+b", r"(.*,)+x", r"(\d+\w+)+!", r"^([a-z]+\.?)+@", r'"(\\.|[^"])*"x'],
)
def test_a_loop_with_two_ways_round_is_exponential(pattern):
    assert is_exponential(pattern, whole=False)


@pytest.mark.parametrize(
    "pattern",
    [
        r"(a+)+",
        r"(a+b)+$",
        r"(?:a+)++$",
        r"\w+( \w+)*$",
        r"(\d{3})+$",
        r"(a|ab)+c",
        r'"(\\.|[^"\\])*"',
        r".*.*=",
        "(",
    ],
)
def test_any_other_is_not(pattern):
    assert not is_exponential(pattern, whole=False)


@given(st.lists(st.text("ab", min_size=1, max_size=3), min_size=2, max_size=3, unique=True))
def test_a_repeated_choice_is_exponential_just_if_some_text_splits_in_two_ways(words):
    texts = ["".join(chosen) for count in range(1, 8) for chosen in product(words, repeat=count)]
    assert is_exponential(f"({'|'.join(words)})+", whole=True) == (len(set(texts)) < len(texts))
