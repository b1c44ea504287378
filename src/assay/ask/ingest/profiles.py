"""Which built-in profile a file is read with."""

import re

from assay.ask.documents import Block, Cell, Draft, Flow
from assay.ask.ingest.drugs_named import dosed_drugs
from assay.ask.ingest.section_titles import TitlesApart, opening_facet
from assay.ask.ingest.titles import drug_named
from assay.ask.language.quantities import has_dose
from assay.ask.language.words import Text, language_of
from assay.ask.profile import Profile, load_profile, looks_like_name

SAMPLED = 5000  # blocks
MAX_TITLE = 70  # characters

_TELLING = {"dosage", "contraindications", "adverse_reactions", "interactions", "overdose", "missed_dose"}
_USUAL = {"indications", "storage", "precautions", "pregnancy", "administration", "mechanism"}
_MEDICAL = re.compile(
    r"thuốc|chỉ định|bảo quản|liều|dosage|indications|contraindicat|drug facts|adverse react|side.effects",
    re.IGNORECASE,
)


def pick_profile(parts: list[Draft | Flow]) -> Profile:
    drugs = load_profile("drugs")
    drafts = [part for part in parts if isinstance(part, Draft)]
    flows = [part.blocks[:SAMPLED] for part in parts if isinstance(part, Flow)]
    blocks = [block for flow in flows for block in TitlesApart(flow, drugs).blocks]
    is_on_drugs = _has_drug_headings(drafts, blocks, drugs) or _gives_doses(blocks, drugs)
    return drugs if is_on_drugs else load_profile("general")


def _has_drug_headings(drafts: list[Draft], blocks: list[Block], drugs: Profile) -> bool:
    """Those that only a medicine has, or common ones and a medicine's name."""
    titles = {title for draft in drafts for each in draft.sections for title in (each.title, each.kind)}
    lines = {block.text.partition(":")[0] for block in blocks if block.kind in ("heading", "label", "text")}
    lines = {line for line in lines if len(line) < MAX_TITLE}
    found = {facet for title in titles for facet in drugs.headings.values(Text(title, language_of(title)))}
    found |= {facet for line in lines if (facet := drugs.section_facet(line))}
    found |= {facet for line in lines if line[:1].isdigit() and (facet := opening_facet(line, drugs))}
    telling, usual = len(found & _TELLING), len(found & _USUAL)
    names = [draft.entity for draft in drafts] + [b.text for b in blocks[:3] if len(b.text) < MAX_TITLE]
    is_named = any(looks_like_name(name.split()[0], drugs) for name in names if name)
    is_medical = is_named or any(map(_MEDICAL.search, titles | lines))
    return telling > 1 or (telling > 0 and usual > 1) or (is_medical and telling + usual > 0)


def _gives_doses(blocks: list[Block], drugs: Profile) -> bool:
    """The general profile knows nothing of patients, so it must not get doses under "Dose" or "Adults"."""
    if sum(has_dose(block.text) for block in blocks) <= len(blocks) / 20:
        return False
    texts = {text for block in blocks for cell in block.cells or [Cell("", block.text)] for text in cell}
    if any(dosed_drugs(text, drugs) or drug_named(text, drugs) for text in texts):
        return True
    heads = {head for text in texts if len(head := text.partition(":")[0]) < MAX_TITLE and head[-1:] != "."}
    return any(
        "dosage" in drugs.headings.values(head)
        or any(q.startswith("population") for q in drugs.stated.values(head))
        for head in (Text(head, language_of(head)) for head in heads)
    )
