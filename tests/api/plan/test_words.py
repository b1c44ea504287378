import pytest
from hypothesis import given
from hypothesis import strategies as st

from assay.api.plan.words import ABBREVIATIONS, base_name, match, singular, split

PLURALS = (
    "category categories,person people,child children,datum data,criterion criteria,analysis analyses,"
    "index indices,status statuses,address addresses,quiz quizzes,response responses,cache caches,"
    "movie movies,api apis"
)
SHORT = (
    "cat category,org organization,repo repository,auth authentication,config configuration,"
    "env environment,msg message,usr user,acct account,tx transaction"
)


@pytest.mark.parametrize(
    ("pair", "score"),
    [
        ("User user", 1.0),
        *((pair, 0.95) for pair in PLURALS.split(",")),
        *((pair, 0.85) for pair in SHORT.split(",")),
        ("creating created", 0.8),
        ("user userId", 0.7),
        *((pair, None) for pair in ("repo reports", "name rename", "per_page pages")),
    ],
)
def test_the_first_stage_that_matches_gives_the_score(pair, score):
    left, right = map(split, pair.split())
    for found in (match(left, right), match(right, left)):
        assert (found and found.score) == score


def test_words_that_are_singular_already():
    assert [singular(word) for word in ("series", "status", "analysis")] == ["series", "status", "analysis"]
    assert len(ABBREVIATIONS) >= 30


@pytest.mark.parametrize(
    ("name", "base"),
    [
        ("CreateUserRequest", "User"),
        ("UserListResponse", "User"),
        ("get_user_response_dto", "User"),
        ("Address", "Address"),
        ("Event", "Event"),
        ("AddAddressCommand", "Address"),
    ],
)
def test_base_names_lose_whole_words_only(name, base):
    assert base_name(name) == base


@given(st.lists(st.text("abcdefgh", min_size=2, max_size=6), min_size=1, max_size=4))
def test_every_way_of_joining_words_splits_alike(words):
    camel = words[0] + "".join(map(str.capitalize, words[1:]))
    assert split(camel) == split("_".join(words)) == split("-".join(words).upper()) == tuple(words)
