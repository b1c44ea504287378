"""Invented monographs, written as a formulary or a label would be."""

from assay.ask.language.words import language_of
from tests.ask.libraries import engine_of

TITLES = {
    "en": ("Indications", "Contraindications", "Dosage and administration"),
    "vi": ("Chỉ định", "Chống chỉ định", "Liều lượng và cách dùng"),
}


def monograph(dosage, *, uses="", forbids="", more="", language=None, name="Alfazine"):
    language = language or language_of(dosage)
    uses = uses or ("Indicated for the treatment of infection." if language == "en" else "Nhiễm khuẩn.")
    sections = zip(TITLES[language], (uses, forbids, dosage), strict=True)
    return f"# {name}\n\n" + "".join(f"## {title}\n\n{text}\n\n" for title, text in sections if text) + more


def engine_with(folder, *texts):
    for number, text in enumerate(texts):
        (folder / f"{number}.md").write_text(text)
    return engine_of(folder, *(folder / f"{number}.md" for number in range(len(texts))))


def calculated(answer):
    return next((claim.text for claim in answer.claims if claim.kind == "inferred"), None)


def shown(answer):
    """All that is said, with what stands above it."""
    return " ".join(" ".join([*claim.context, claim.text]) for claim in answer.claims)
