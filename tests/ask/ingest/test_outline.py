# ruff: noqa: E501  Each sample document reads best whole.
"""What governs each dose. A path is written with ">" between its nodes, and "?" on one that is not sure."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assay.ask.documents import Document
from assay.ask.ingest import make_upload
from assay.ask.profile import load_profile
from assay.ask.readers.markdown import read_markdown


def passages(dosage, title="Dosage"):
    parts = read_markdown(f"# Alfazine\n\n## {title}\n\n{dosage}".encode())
    return Document.from_json(make_upload("a.md", parts, load_profile("drugs")).records[0].body).passages


def paths(dosage):
    """By the first number of milligrams in each passage."""
    return {
        int(dose[1]): " > ".join(g.text + "?" * (not g.sure) for g in passage.governors if g.role != "note")
        for passage in passages(dosage)
        if passage.kind != "quarantined" and (dose := re.search(r"(\d+) mg", passage.text))
    }


CASES = {
    "a run-in label holds until its sibling": (
        "*By mouth:* Children 2 to 4 years: 1 mg.\n\n*Rectally:* Children 1 to 3 months: 2 mg. Children 3 to 9 years: 3 mg.",
        [
            "By mouth > Children 2 to 4 years",
            "Rectally > Children 1 to 3 months",
            "Rectally > Children 3 to 9 years",
        ],
    ),
    "a run-in label within a paragraph ends a line label": (
        "*Psoriasis*:\n\n- Take 1 mg daily.\n\nA weekly dose is safer. *Arthritis*: Take 2 mg a week.",
        ["Psoriasis", "Arthritis"],
    ),
    "a later sibling shows how far a label held": (
        "*Trẻ em:*\n\n3 tháng - 12 tuổi: Tính theo diện tích.\n\nNhiễm HSV: 1 mg/m2.\n\nTrẻ sơ sinh:\n\nNhiễm HSV: 2 mg/kg.",
        ["Trẻ em > 3 tháng - 12 tuổi > Nhiễm HSV", "Trẻ em? > Trẻ sơ sinh > Nhiễm HSV"],
    ),
    "the last label is in doubt beyond its paragraph": (
        "Adults: 1 mg.\n\nChildren: 2 mg.\n\nDo not give more than 3 mg.",
        ["Adults", "Children", "Children?"],
    ),
    "bands within a sentence": (
        "Trẻ 3 - 6 tháng: 1 mg; 1 - 5 tuổi: 2 mg.\n\n≤ 15 kg: 3 mg 16 - 23 kg: 4 mg",
        ["Trẻ 3 - 6 tháng", "1 - 5 tuổi", "1 - 5 tuổi? > ≤ 15 kg", "1 - 5 tuổi? > 16 - 23 kg"],
    ),
    "lines with no blank line between them": ("Adults: 1 mg\nChildren: 2 mg", ["Adults", "Children"]),
    "kidney disease after the age groups is about both": (
        "Adults: 1 mg.\n\nChildren: 2 mg.\n\nRenal impairment: 3 mg.",
        ["Adults", "Children", "Renal impairment"],
    ),
    "kidney disease between the age groups is about the first": (
        "Adults: 1 mg.\n\nRenal impairment: 2 mg.\n\nChildren: 3 mg.",
        ["Adults", "Adults > Renal impairment", "Children"],
    ),
    "another age group ends a label that is set more strongly": (
        "**Adults**\n\nTake 1 mg.\n\nChildren: 2 mg.",
        ["Adults", "Children"],
    ),
    "another route does too": (
        "*Uống:*\n\nViêm họng: 1 mg.\n\nTiêm truyền tĩnh mạch: 2 mg/kg.",
        ["Uống > Viêm họng", "Tiêm truyền tĩnh mạch"],
    ),
    "age groups within each indication": (
        "**Otitis**\n\n*Adults*\n\n1 mg.\n\n*Children*\n\n2 mg.\n\n**Cystitis**\n\n*Adults*\n\n3 mg.",
        ["Otitis > Adults", "Otitis > Children", "Cystitis > Adults"],
    ),
    "nested lists": (
        "- Adults:\n  - Otitis: 1 mg\n  - Cystitis: 2 mg\n- Children:\n  - Otitis: 3 mg\n- Take no more than 4 mg.",
        ["Adults > Otitis", "Adults > Cystitis", "Children > Otitis", ""],
    ),
    "a list that has lost its indentation": (
        "- Adults:\n- 1 mg by mouth\n- 2 mg by vein\n- Children:\n- 3 mg by mouth",
        ["Adults", "Adults", "Children"],
    ),
    "a lead-in governs its table and nothing after it": (
        "In renal impairment, dose as follows:\n\n|CrCl|Dose|\n|-|-|\n|10 to 30|1 mg|\n\nThe usual dose is 2 mg.",
        ["In renal impairment, dose as follows:", ""],
    ),
    "a plain line": ("Otitis media\n\nTake 1 mg.\n\nCystitis\n\nTake 2 mg.", ["Otitis media", "Cystitis"]),
    "a section's name among the doses is a label": (
        "Adults: 1 mg.\n\nPregnancy: 2 mg.\n\nChildren: 3 mg.",
        ["Adults", "Adults > Pregnancy", "Children"],
    ),
    "an instruction in bold is no label": ("**Do not give to children under 2**\n\nTake 1 mg.", [""]),
    "an indication that a label shares with an age group": (
        "Otitis in adults: 1 mg.\n\nChildren: 2 mg.",
        ["Otitis in adults", "Otitis in adults? > Children"],
    ),
    "otherwise": ("Children: 1 mg. The usual dose is otherwise 2 mg.", ["Children", ""]),
}


@pytest.mark.parametrize(("dosage", "expected"), CASES.values(), ids=CASES)
def test_what_governs_each_dose(dosage, expected):
    assert paths(dosage) == dict(enumerate(expected, 1))


def test_a_frequency_that_is_run_in_without_a_colon():
    text = (
        "*Thường gặp, ADR >1/100*\n\nTiêu hóa: Táo bón.\n\n*Hiếm gặp* Dị ứng: Phản vệ.\n\nThần kinh: Co giật."
    )
    assert passages(text, "Tác dụng không mong muốn")[-1].context == ("Hiếm gặp",)


def test_a_label_that_heads_nothing_is_quoted():
    assert [p.text for p in passages("Take 1 mg.\n\n**For hospital use only**")] == [
        "Take 1 mg.",
        "For hospital use only",
    ]


def test_a_contraindication_on_a_line_of_its_own_is_no_label():
    lines = [
        "Pregnancy",
        "Known hypersensitivity to alfazine, or to any of the other ingredients of the tablets.",
    ]
    assert [(*p.context, p.text) for p in passages("\n\n".join(lines), "Contraindications")] == [
        (line,) for line in lines
    ]


def test_a_maximum_stays_with_its_dose():
    assert [p.text for p in passages("Adults: 1 mg. Maximum: 4 mg.")] == ["Adults: 1 mg. Maximum: 4 mg."]


LEVELS = {
    "en": [["Otitis", "Cystitis"], ["Adults", "Children"], ["By mouth", "Rectally"]],
    "vi": [["Viêm họng", "Sốt rét"], ["Người lớn", "Trẻ em"], ["Uống", "Tiêm bắp"]],
}
STYLES = ["**{}**\n\n", "*{}:*\n\n", "*{}:* ", "{}:\n\n", "{}: "]


@settings(max_examples=80, derandomize=True, deadline=None)
@given(
    st.sampled_from(sorted(LEVELS)),
    st.permutations(range(3)),
    st.lists(st.sampled_from(STYLES), min_size=1, max_size=3),
)
def test_nested_labels_in_any_order_and_style_give_each_dose_its_own_path(language, order, styles):
    expected = {}

    def written(depth, above):
        if depth == len(styles):
            expected[len(expected) + 1] = " > ".join(above)
            return f"{'Dùng' if language == 'vi' else 'Give'} {len(expected)} mg.\n\n"
        labels = LEVELS[language][order[depth]]
        return "".join(styles[depth].format(label) + written(depth + 1, [*above, label]) for label in labels)

    assert {dose: path.replace("?", "") for dose, path in paths(written(0, [])).items()} == expected
