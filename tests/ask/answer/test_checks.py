from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from assay.ask.answer.checks import Ground, check_claim, restatement
from assay.ask.answer.facts import Facts
from assay.ask.language.quantities import measures
from assay.ask.language.ranges import ranges
from assay.ask.language.words import language_of
from assay.ask.profile import load_profile

DOSE = (
    "The recommended dose of Alfazine for adults is 50 mg orally twice daily. Do not exceed 1,000 mg per day."
)
SEXES = "The initial dose is 5 mg for women and 10 mg for men."
RISK = "Alfazine may increase the level of warfarin if they are taken together."
DENIAL = "Do not crush the tablets, but take them with food."
VIETNAMESE = "Trẻ em uống 12,5 mg/kg, 2 lần/ngày; không dùng khi suy gan."


def failures(claim, passage, context=(), quote=None):
    ground = Ground(passage, context, ["Alfazine"], language_of(passage))
    checks = check_claim(claim, quote or passage, ground, load_profile("drugs"))
    return {name for name, check in checks.items() if not check}


@pytest.mark.parametrize(
    ("passage", "claim"),
    [
        (DOSE, DOSE),
        (DOSE, "Adults take 50 milligrams of Alfazine by mouth two times a day, and no more than 1 g a day."),
        (DOSE, "For adults the usual dose is 50 mg by mouth BID; the maximum is 1000 mg daily."),
        (SEXES, "Start with 5 mg for women and 10 mg for men."),
        (RISK, "When used concurrently, Alfazine can raise warfarin concentrations."),
        (DENIAL, "Don't crush the tablets; take them with a meal."),
        (
            "Alfazine is contraindicated in renal impairment [see Warnings (5.1)].",
            "People with kidney impairment must not use Alfazine.",
        ),
        ("Give 5 mg every 12 hours.", "Give 5 mg twice daily."),
        ("Infuse 5 mg over 60 minutes.", "Infuse 5 mg over 1 hour."),
        (VIETNAMESE, "Liều cho trẻ em là uống 12,5 mg/kg, ngày 2 lần; tránh dùng khi suy gan."),
    ],
)
def test_a_true_claim_stands_in_other_words(passage, claim):
    assert failures(claim, passage) == set()


@pytest.mark.parametrize(
    ("passage", "old", "new", "check"),
    [
        (DOSE, "50 mg", "500 mg", "numbers"),
        (DOSE, "50 mg", "50 micrograms", "numbers"),
        (DOSE, "50 mg", "50 mg/kg", "numbers"),
        (DOSE, "twice daily", "daily", "numbers"),
        (DOSE, "twice daily", "every 2 hours", "numbers"),
        (DOSE, " twice daily", "", "numbers"),
        (DOSE, " Do not exceed 1,000 mg per day.", "", "numbers"),
        (DOSE, "Do not exceed", "Take", "numbers"),
        (DOSE, "adults", "children", "population"),
        (DOSE, " for adults", "", "population"),
        (DOSE, "orally", "intravenously", "route"),
        (DOSE, "Alfazine", "warfarin", "entity"),
        (DOSE, "Alfazine", "Zorbix", "wording"),
        (SEXES, "5 mg for women and 10", "10 mg for women and 5", "numbers"),
        (SEXES, "women and 10 mg for men", "men and 10 mg for women", "structure"),
        (SEXES, "initial", "maintenance", "direction"),
        (RISK, "increase", "decrease", "direction"),
        (RISK, "may increase", "may not increase", "negation"),
        (RISK, "may increase", "increases", "wording"),
        (
            RISK,
            "Alfazine may increase the level of warfarin",
            "Warfarin may increase the level of Alfazine",
            "structure",
        ),
        (RISK, "together.", "together, which is harmless.", "wording"),
        (DENIAL, "Do not crush", "Crush", "negation"),
        (DENIAL, "Do not crush the tablets, but take", "Crush the tablets, but do not take", "structure"),
        ("The maximum dose should not exceed 60 mg.", "not ", "", "negation"),
        ("Give 2 mg to 10 mg.", "2 mg", "2 mg/kg", "numbers"),
        ("Avoid it below 30 mL/min.", "below", "above", "numbers"),
        (
            "It is not known whether it passes into milk.",
            "It is not known whether it passes",
            "It does not pass",
            "wording",
        ),
        ("Give 5 mg every 12 hours.", "every 12 hours", "three times daily", "numbers"),
        (VIETNAMESE, "12,5", "125", "numbers"),
        (VIETNAMESE, "không dùng", "dùng", "negation"),
        (VIETNAMESE, "suy gan", "suy thận", "population"),
    ],
)
def test_a_changed_claim_falls(passage, old, new, check):
    assert old in passage
    assert check in failures(passage.replace(old, new), passage)


@pytest.mark.parametrize(
    ("passage", "right", "wrong"),
    [
        (
            "Do not use in patients with liver disease or in patients taking ketoconazole.",
            "People with liver disease or taking ketoconazole must not use it.",
            "Do not use in patients with liver disease taking ketoconazole.",
        ),
        (
            "Stop if fever and rash appear.",
            "If fever and rash appear, stop.",
            "Stop if fever or rash appears.",
        ),
        (
            "Give charcoal before gastric lavage.",
            "Before gastric lavage, give charcoal.",
            "Give gastric lavage before charcoal.",
        ),
        (
            "Store unopened bottles in a refrigerator and opened bottles at room temperature.",
            "Keep unopened bottles in a refrigerator, and opened bottles at room temperature.",
            "Opened bottles go in a refrigerator; at room temperature, store unopened bottles.",
        ),
        (
            "Take 20 mg for pain and 40 mg for fever.",
            "For pain take 20 mg, and for fever 40 mg.",
            "Take 20 mg for fever and 40 mg for pain.",
        ),
        (
            "Dehydration aggravates dizziness.",
            "Dizziness is worsened by dehydration.",
            "Dizziness aggravates dehydration.",
        ),
        (
            "Store unopened bottles in a refrigerator.",
            "Keep unopened bottles in a refrigerator.",
            "Store bottles in a refrigerator.",
        ),
        (
            "Flushing occurs in smokers with asthma.",
            "Smokers with asthma get flushing.",
            "Flushing occurs in smokers.",
        ),
        ("It must not be used in asthma.", "Do not use it in asthma.", "It need not be used in asthma."),
        (
            "Stop it if a rash appears.",
            "It should be stopped if a rash appears.",
            "It can be stopped if a rash appears.",
        ),
        ("Give charcoal within 1 hour.", "Within one hour, give charcoal.", "Give charcoal after 1 hour."),
        ("Reduce the dose by 5 mg.", "Lower the dose by 5 mg.", "Reduce the dose to 5 mg."),
        (
            "The benefit outweighs the risk.",
            "The risk is outweighed by the benefit.",
            "The benefit is outweighed by the risk.",
        ),
        ("Swelling is caused by salt.", "Salt causes swelling.", "Swelling causes salt."),
        ("Take it with food.", "It is taken with food.", "Take it before food."),
        ("Take it with food.", "It is taken with food.", "Take it without food."),
        ("Switch from tablets to syrup.", "Switch to syrup from tablets.", "Switch to tablets from syrup."),
        (
            "Salt decreases the plasma level of Alfazine.",
            "Salt lowers the plasma level of Alfazine.",
            "The plasma level of salt decreases Alfazine.",
        ),
        ("Rửa dạ dày trước khi gây mê.", "Trước khi gây mê, rửa dạ dày.", "Gây mê trước khi rửa dạ dày."),
    ],
)
def test_the_same_words_in_other_places_or_with_one_left_out_say_something_else(passage, right, wrong):
    assert failures(right, passage) == set()
    assert failures(wrong, passage)


def test_a_claim_may_take_in_its_heading_but_not_another():
    assert failures("Children take 5 mg daily.", "Take 5 mg daily.", ["Children"]) == set()
    assert failures("Adults take 5 mg daily.", "Take 5 mg daily.", ["Children"]) >= {"population"}
    passage, heading = "Adults: adults take 5 mg orally.", ["Adults and children"]
    assert failures("Adults: children take 5 mg by mouth.", passage, heading) == {"population"}
    assert failures("Use it in glaucoma.", "glaucoma", ["Do not use in:"]) >= {"negation"}


def restated(claim, passage):
    text, checks = restatement(claim, passage, Ground(passage, [], ["Alfazine"], "en"), load_profile("drugs"))
    return text if all(checks.values()) else None


def test_a_claim_about_one_sentence_does_not_displace_the_limit():
    claim = "Adults take 50 mg of Alfazine by mouth twice a day."
    assert restated(claim, DOSE) == f"{claim} Do not exceed 1,000 mg per day."
    assert restated(claim.replace("50", "500"), DOSE) is None


def test_a_yes_or_no_is_not_shown_since_no_passage_confirms_it():
    assert restated(f"Yes, d{DENIAL[1:]}", DENIAL) == restated(f"No. {DENIAL}", DENIAL) == DENIAL


def test_the_quote_must_be_in_the_passage():
    assert failures(DOSE, DOSE, quote="5 mg orally") == {"quote"}


@pytest.mark.parametrize(
    ("text", "language", "value"),
    [
        ("1,000 mg", "en", (1000, 1000, "mg")),
        ("1.000 mg", "vi", (1000, 1000, "mg")),
        ("1 600 mg", "vi", (1600, 1600, "mg")),
        ("0,125 g", "vi", (125, 125, "mg")),
        (".25 mg", "en", (Fraction(1, 4), Fraction(1, 4), "mg")),
        ("500 mg to 1 gram", "en", (500, 1000, "mg")),
        ("2 - 8 °C", "vi", (2, 8, "°c")),
        ("1.2 million units", "en", (1_200_000, 1_200_000, "unit")),
        ("10 mg per kg", "en", (10, 10, "mg/kg")),
    ],
)
def test_amounts(text, language, value):
    assert [amount.value for amount in measures(text, language)[0]] == [value]


@pytest.mark.parametrize(
    ("text", "language", "ages"),
    [
        ("children 6 months to 11 years", "en", [(0.5, 11)]),
        ("trẻ dưới 12 tuổi", "vi", [(0, 12)]),
        ("patients 65 years and older", "en", [(65, float("inf"))]),
        ("Treat patients for 2 years.", "en", []),
        ("Syphilis of more than one year's duration", "en", []),
        ("82F, CrCl 28", "en", [(82, 83)]),
    ],
)
def test_ages(text, language, ages):
    spans = [each.span for each in ranges(text, language) if each.kind == "age"]
    assert [(round(low, 1), round(high, 1)) for low, high in spans] == ages


@given(st.integers(1, 999), st.integers(1, 999), st.sampled_from(["mg", "mcg", "mg/kg", "mL"]))
def test_only_the_same_figure_passes(stated, claimed, unit):
    assert ("numbers" in failures(f"Give {claimed} {unit} daily.", f"Give {stated} {unit} daily.")) == (
        stated != claimed
    )


TWINS = [
    line.split(" | ")
    for line in (Path(__file__).with_name("proposals") / "twins.txt").read_text("utf-8").splitlines()[1:]
]


def stands(claim, passage):
    ground = Ground(passage, [], ["Alfazine"], language_of(passage))
    return all(restatement(claim, passage, ground, load_profile("drugs"))[1].values())


def test_a_twin_that_keeps_nearly_all_the_words_falls_and_most_right_rewordings_stand():
    assert [wrong for passage, _, wrong in TWINS if stands(wrong, passage)] == []
    assert sum(stands(right, passage) for passage, right, _ in TWINS) >= 0.85 * len(TWINS)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.data())
def test_a_claim_that_lacks_any_one_term_of_its_passage_falls(data):
    passage = data.draw(st.sampled_from([passage for passage, _, _ in TWINS if passage.isascii()]))
    facts = Facts(passage, "en", load_profile("drugs"))
    text, stems = facts.text, facts.text.stems
    # Part of a phrase may say what the whole does, as "levels" does for "plasma levels".
    lone = [n for n in facts.content_places if facts.meanings[n] == {stems[n]} and stems.count(stems[n]) == 1]
    lone = [n for n in lone if stems[n] != "alfazin"]
    assume(lone)
    start, end = text.spans[data.draw(st.sampled_from(lone))]
    assert failures(text.text[:start] + text.text[end:], text.text)
