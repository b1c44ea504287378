"""The pieces of source that a suite is made of."""

import ast

from hypothesis import given
from hypothesis import strategies as st

from assay.api.report.suite.source import docstring, lines, slug
from tests.api.report.helpers import ANY_TEXT

VALUES = st.recursive(
    st.one_of(st.none(), st.booleans(), st.integers(), st.floats(allow_nan=False), ANY_TEXT),
    lambda inner: st.one_of(st.lists(inner, max_size=4), st.dictionaries(ANY_TEXT, inner, max_size=4)),
    max_leaves=8,
)


@given(VALUES, ANY_TEXT)
def test_a_value_reads_back_from_its_source(value, padding):
    value = [value, padding + padding[-1:] * 100 + padding]
    source = "\n".join(lines(value, indent=""))
    assert source.isascii()
    assert eval(source, {"__builtins__": {"float": float}}) == value


@given(ANY_TEXT)
def test_a_docstring_is_one_string_with_the_same_words(text):
    source = "\n".join(["def f():", *docstring(text)])
    (function,) = ast.parse(source.encode()).body
    (statement,) = function.body
    assert statement.value.value.split() == text.split()


@given(ANY_TEXT)
def test_any_text_gives_a_name(text):
    assert f"test_{slug(text)}".isidentifier()
