import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay.evidence import Check, find_quote, fold, sentences


@pytest.mark.parametrize(
    ("quote", "source", "found"),
    [
        ("ONE of 'a'", "It is one\n  of `a`.", "one\n  of `a`"),
        ("1-9", "Beds (1\u20139)", "1\u20139"),
        ("strasse", "Die Straße dort", "Straße"),
        ("thuốc", unicodedata.normalize("NFD", "Dùng thuốc."), unicodedata.normalize("NFD", "thuốc")),
    ],
)
def test_a_quote_is_found_as_the_source_spells_it(quote, source, found):
    assert find_quote(quote, source).of(source) == found


@pytest.mark.parametrize(
    ("quote", "source"),
    [("up to 10", "up to 100"), ("up to 10", "up to 10.5"), ("valid", "invalid"), (" ", "a b"), ("ma", "má")],
)
def test_near_misses_are_not_found(quote, source):
    assert find_quote(quote, source) is None


@given(st.text(max_size=40), st.text(max_size=10))
def test_whatever_is_found_holds_the_quote(source, quote):
    span = find_quote(quote, source + " " + quote)
    assert span is None or fold(quote) in fold(span.of(source + " " + quote))


def test_sentences_survive_abbreviations_numbers_and_bullets():
    text = "A code, e.g. 1.5 or 2. One of:\n\n- A\n- B\n\nLast"
    assert [span.of(text) for span in sentences(text)] == [
        "A code, e.g. 1.5 or 2.",
        "One of:\n\n- A\n- B",
        "Last",
    ]


def test_only_a_pass_is_true():
    assert [bool(c) for c in (Check.passed(), Check.failed("no"), Check.undecided("?"))] == [
        True,
        False,
        False,
    ]
