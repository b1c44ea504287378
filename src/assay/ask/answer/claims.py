"""Evidence as claims, and the last check on those that are the source's own words."""

from assay.ask.answers import Claim, Frame, Verdict
from assay.ask.language import grammar
from assay.ask.language.words import Text
from assay.ask.profile import Profile
from assay.ask.query.names import combination
from assay.ask.retrieve.findings import Calculation, Findings, Pick

BARE_WORDS = 30

_OTHER_PRODUCT = ("brand", "variant", "other_route", "other_form", "several_products")


def _is_a_bare_warning(pick: Pick, profile: Profile) -> bool:
    """ "Asthma." forbids nothing without the title of its section."""
    book = pick.book
    is_listed = profile.warns(book.section_facets[pick.passage.section])
    is_a_name = pick.passage.kind == "item" or not pick.text.endswith(".")
    is_listed |= is_a_name and profile.is_about_pairs(book.section_facets[pick.passage.section])
    says_so = pick.context or (not pick.span and pick.has_any(grammar.FORBIDDING))
    return is_listed and not says_so and pick.words < BARE_WORDS


def context_of(pick: Pick, profile: Profile) -> list[str]:
    """A section's title is context too when it says whom it is for, or forbids. So is a footnote."""
    stated = profile.stated.every(Text(pick.section, pick.book.language))
    context = [pick.section] * (bool(stated) or _is_a_bare_warning(pick, profile)) + list(pick.context)
    # A row's column headings stay last.
    at = len(context) - bool(pick.passage.cells and context)
    return [
        *context[:at],
        *(each.shown for each in pick.passage.governors if each.role == "note"),
        *context[at:],
    ]


def _flaw(pick: Pick, frame: Frame) -> Verdict | None:
    entity, claim = pick.book.entry.entity, pick.text[:120]
    if frame.entities and entity not in frame.entities:
        return Verdict(claim=claim, check="entity", outcome="failed", reason=f"it is about {entity}")
    if pick.passage.kind == "quarantined":
        return Verdict(claim=claim, check="quote", outcome="failed", reason="its text is quarantined")
    return None


def _is_essential(pick: Pick, findings: Findings, profile: Profile) -> bool:
    """The shortest answer still has what forbids or limits it."""
    role = findings.roles.get(pick, "answer")
    warns = profile.warns(pick.passage.facets)
    limits = warns or findings.calculation or pick.has_any((*profile.limits, *grammar.FORBIDDING))
    return role == "answer" or (role == "limits" and bool(limits))


def checked(findings: Findings, frame: Frame, profile: Profile) -> tuple[list[Pick], list[Verdict]]:
    """Their figures and denials are the source's own, so what is left to check is whose they are."""
    picks = list(dict.fromkeys([*(pick for pair in findings.conflicts for pick in pair), *findings.picks]))
    flaws = {pick: flaw for pick in picks if (flaw := _flaw(pick, frame))}
    kept = [
        pick
        for pick in picks
        if pick not in flaws and (not frame.brief or _is_essential(pick, findings, profile))
    ]
    passed = Verdict(claim=f"{len(kept)} verbatim", check="entity, quote", outcome="passed")
    return kept, [*flaws.values(), *[passed] * bool(kept)]


def verbatim(picks: list[Pick], findings: Findings, profile: Profile, product: str) -> list[Claim]:
    """The first names the product, where that may not be the one that was asked about."""
    claims = [pick.claim(context_of(pick, profile)) for pick in picks]
    if picks and (listed := combination(picks[0].book.entry, profile)):
        claims[0].context.insert(0, listed)
    elif picks and any(note.key in _OTHER_PRODUCT for note in findings.notes):
        claims[0].context.insert(0, product)
    return claims


def inferred(calculation: Calculation, profile: Profile) -> Claim:
    text, premises = calculation
    citations = [pick.citation() for pick in dict.fromkeys(premises)]
    return Claim(text=text, context=context_of(premises[0], profile), citations=citations, kind="inferred")
