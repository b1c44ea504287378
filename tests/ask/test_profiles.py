from pathlib import Path

import pytest

from assay.ask.answers import Frame
from assay.ask.dense import DEFAULT_EMBEDDER, open_embedder
from assay.ask.documents import Block, Draft, Section
from assay.ask.domains.drugs.dosing import Dosing
from assay.ask.ingest import make_upload
from assay.ask.profile import load_profile, parse_profile
from assay.errors import ConfigError
from tests.ask.libraries import FORMULARY, cited, engine_of, said, talk

MANUAL = """{0}(1)                     User Commands                     {0}(1)

NAME
       {1} - {2}

OPTIONS
{3}
EXIT STATUS
       It is 0 on success and 3 if a shelf is miss\u2010
       ing.

Shelftools 1.0                  May 2020                     {0}(1)
"""
STACK = """       -r, --reverse
              stack the books upside down, as -R does not

       -R     descend into boxes recursively

       -s     sort the books by size
"""

SHOP = """
name = "shop"
extends = "general"
[naming]
descriptive = true
[facets.errors]
headings = "errors"
cues = "fail, go wrong"
"""


@pytest.fixture
def mixed(tmp_path):
    (tmp_path / "stack.1.txt").write_text(MANUAL.format("STACK", "stack", "pile up books", STACK))
    (tmp_path / "sort.txt").write_text(
        MANUAL.format("SORT", "sort", "order cards", "       -n     compare numbers\n")
    )
    return engine_of(tmp_path, *tmp_path.glob("*.txt"), FORMULARY / "formulary-en.md")


@pytest.mark.parametrize(
    ("questions", "entity", "first"),
    [
        (["What does stack -R do?"], "stack", "-R descend into boxes"),
        (["What does stack -R do?", "and -r?"], "stack", "-r, --reverse stack the books"),
        (["How do I sort by size in stack?"], "stack", "-s sort the books"),
        (["What is the exit status of sort?"], "sort", "It is 0 on success and 3 if a shelf is missing."),
        (["what is stack"], "stack", "stack - pile up books"),
        (["velotrazine dose", "how can I descend into boxes"], "stack", "-R descend"),
        (["what is stack", "How is velotrazine stored?"], "Velotrazine", "Store tablets"),
    ],
)
def test_the_general_profile_works_from_a_documents_own_headings_beside_drugs(
    mixed, questions, entity, first
):
    answer = talk(mixed, *questions)
    assert cited(answer) == {entity}
    assert answer.claims[0].text.startswith(first)


@pytest.mark.parametrize(
    "question", ["What does rsync -R do?", "What is the capital of Peru?", "What does sort -R do?"]
)
def test_the_general_profile_declines(mixed, question):
    assert mixed.answer(question).decision == "abstain"


BIKES = {
    "Trailhawk": "## Battery\nCharging takes 4 hours.\n## Warranty\nThe frame is covered for 5 years.",
    "Citylark": "## Battery\nCharging takes 3 hours.\n## Cleaning\nNever use a pressure washer.",
}


def test_the_general_profile_holds_a_conversation(tmp_path):
    for name, text in BIKES.items():
        (tmp_path / f"{name}.md").write_text(f"# {name}\n{text}")
    engine = engine_of(tmp_path, *tmp_path.glob("*.md"))
    turns = [
        ("how long does the Trailhawk take to charge", "Charging takes 4 hours."),
        ("and the Citylark?", "Charging takes 3 hours."),
        ("can I use a pressure washer on it", "Never use a pressure washer."),
        ("warranty?", ""),
        ("back to the first one", "The frame is covered for 5 years."),
        ("what about the Roadrunner?", ""),
    ]
    assert [(turn, said(engine.answer(turn, "bikes"))) for turn, _ in turns] == turns
    assert engine.answer("which bikes do you have?", "bikes").plan.entities == ["Citylark", "Trailhawk"]


def test_ones_own_profile_is_kept_in_the_library_and_may_describe_its_entities(mixed):
    drafts = [
        Draft(name, [Section("Errors", [Block(text)])], [alias])
        for name, alias, text in [
            ("POST /orders", "create an order", "409 if the stock is gone."),
            ("POST /orders/{id}/notes", "create a note on an order", "404 if there is no such order."),
        ]
    ]
    mixed.store.replace([make_upload("shop.yaml", drafts, parse_profile(SHOP))])
    assert said(mixed.answer("How can creating an order fail?")) == "409 if the stock is gone."
    assert cited(mixed.answer("What can go wrong when an order's note is created?")) == {
        "POST /orders/{id}/notes"
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name = ", "not TOML"),
        ('name = "x"\nfacet = 1', "`facet`"),
        ('name = "x"\nversion = 2', "`version`"),
        ('name = "drugs"', "a name other than"),
        ('name = "x"\nextends = "../x"', "can extend"),
        ('name = "x"\n[naming]\npattern = "("', "`naming.pattern`"),
    ],
)
def test_a_bad_profile_is_explained(tmp_path, text, message):
    (tmp_path / "p.toml").write_text(text)
    with pytest.raises(ConfigError, match=message):
        load_profile(tmp_path / "p.toml")


def test_the_drugs_profile_refers_only_to_its_own_facets():
    profile = load_profile("drugs")
    named = {
        name for facet in profile.facets.values() for name in (*facet.borrows, *facet.stands_in, *facet.home)
    }
    assert named | {*profile.overview, profile.sought_by} <= set(profile.facets)


@pytest.mark.external
def test_vectors_find_a_passage_that_lacks_the_questions_words(tmp_path):
    path = tmp_path / "pets.md"
    path.write_text("# Pets\n## Birds\nThey eat seed.\n## Dogs\nThey eat meat.\n## Tanks\nClean them weekly.")
    by_words = engine_of(tmp_path / "words", path)
    by_meaning = engine_of(tmp_path / "vectors", path, embedder=open_embedder(DEFAULT_EMBEDDER))
    for question in ("pets: food for a puppy?", "What food do puppies and canines get?"):
        assert by_words.answer(question).decision == "abstain"
        answer = by_meaning.answer(question)
        assert (answer.decision, answer.claims[0].text) == ("partial", "They eat meat.")
    assert by_meaning.answer("How high is Everest?").decision == "abstain"


def test_the_first_releases_keys_for_ages_and_weights_still_hold():
    path = Path(__file__).parent / "store/version_1/plants.toml"
    keys = "[qualifiers.population.young]\nages = [0, 18]\nbelow_weight = 40\nyounger_than = { sprout = 2 }\n"
    term = parse_profile(f"{path.read_text()}\n{keys}").term("population:young")
    assert (term.ages_of, term.asked, term.younger_by_weight) == ({"sprout": (0, 2)}, ["sprout"], [(40, 18)])


def test_a_word_of_younger_than_rules_out_a_later_ages_dose():
    keys = "[qualifiers.population.child]\nyounger_than = { nipper = 2 }\n"
    profile = parse_profile(f'name = "ours"\nextends = "drugs"\n{keys}')
    frame = Frame(standalone_query="", circumstances=["dose for a nipper"])
    assert Dosing(profile).patient(frame).age.high == 2
