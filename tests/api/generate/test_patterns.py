import pytest

from assay.api.generate.patterns import generate
from assay.openapi.validation import matches

LETTERS = "bcdfghjab"


@pytest.mark.parametrize(
    "pattern",
    [
        r"^[a-z]+(-[a-z]+)*$",
        r"^\d+-[a-z]+$",
        r"^(ab)+[a-z]{3,20}$",
        r"^\p{L}+$",
        r"^(?=.*b)[\u0020-\ud7ff]{8,}$",
    ],
)
def test_a_string_fits_the_pattern_and_spells_the_letters(pattern):
    assert any(matches(pattern, text) and LETTERS in text for text in generate(pattern, LETTERS))


@pytest.mark.parametrize("pattern", ["(a{1000}){1000}", "[", r"(a)|b\2"])
def test_a_pattern_that_is_broken_or_too_long_gives_nothing(pattern):
    assert list(generate(pattern, LETTERS)) == []


@pytest.mark.parametrize("form", ["{}", "^(?:{})$", r"^x-({})-\d$"])
def test_a_long_list_of_choices_gives_its_first_and_its_last(form):
    pattern = form.format("|".join(f"Zone/Place_{number}" for number in range(600)))
    found = list(generate(pattern, LETTERS))
    assert all(matches(pattern, text) for text in found)
    assert ["Place_0" in found[0], "Place_599" in found[-1]] == [True, True]
