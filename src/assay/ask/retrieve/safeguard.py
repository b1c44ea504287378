"""The last stage: a finished answer is checked against the whole document, so that a miss does no harm.

1. The most restrictive passage on what was asked leads, and none of the strongest is folded.
2. What reads as a yes needs evidence on what was asked, and a word that nothing covers is named.
3. Whoever tells of a poisoning or a symptom is sent for help.
"""

from heapq import nlargest

from assay.ask.answers import Frame, Role
from assay.ask.language import grammar
from assay.ask.language.words import Text
from assay.ask.profile import Profile
from assay.ask.retrieve import permission
from assay.ask.retrieve.caveats import Caveats
from assay.ask.retrieve.findings import Findings, Note, Pick, in_order
from assay.ask.retrieve.precedence import Precedence
from assay.ask.retrieve.repeats import without_repeats
from assay.ask.retrieve.restrictions import Concern, Force, Restriction, force_of, is_grave, is_listed
from assay.ask.retrieve.search import Query
from assay.ask.retrieve.surroundings import Surroundings

UNFOLDED = 2  # restrictions on one concern
KEYWORDS = 4  # a longer turn is a sentence
STEP = 2.0  # what one step of force is worth, on the scale of the ranking


def _only_describes(frame: Frame, profile: Profile) -> bool:
    """What an entity is, or who makes it, leads to no act."""
    is_descriptive = bool(frame.facets) and set(frame.facets) <= {*profile.overview, *profile.identifying}
    return is_descriptive and {"whether", "permission"}.isdisjoint(frame.wanted) and not frame.event


class _Restricted:
    """An answer with the restrictions on what was asked."""

    def __init__(self, findings: Findings, concerns: list[Concern], frame: Frame, profile: Profile) -> None:
        self._findings, self._concerns, self._frame, self._profile = findings, concerns, frame, profile
        self._surroundings = Surroundings(findings, profile)

    def _force(self, pick: Pick) -> Force:
        return force_of(pick, self._frame, self._profile)

    def _may_be_shown(self, pick: Pick) -> bool:
        """An amount is shown only if it was held to the patient."""
        findings = self._findings
        if pick in findings.picks:
            return True
        is_quoted_in_part = any(each[:2] == pick[:2] for each in findings.picks)
        return not (is_quoted_in_part or findings.misleads(pick) or pick.is_a_dose(self._profile))

    def _restrictions(self, concern: Concern) -> list[Restriction]:
        least = Force.CHANGES if self._findings.is_settled else Force.CAUTIONS
        least = least if concern.is_specific and not concern.is_broad else Force.BARS
        if concern.is_proposed:
            is_ruled_out = self._findings.declines and not self._findings.replies
            return [r for r in concern.restrictions if r.force >= Force.BARS and not is_ruled_out]
        return [r for r in concern.restrictions if r.force >= least and self._may_be_shown(r.pick)]

    def _first(self, lead: Pick) -> list[Pick]:
        """The restriction that takes the lead's place, if one does."""
        precedence = Precedence(lead, self._findings, self._concerns, self._frame, self._profile)
        overruling = (r for c in self._concerns for r in self._restrictions(c) if precedence.overrules(r, c))
        return [each.pick for each in nlargest(1, overruling, lambda each: each.score + STEP * each.force)]

    def _strongest(self, concern: Concern) -> list[Pick]:
        """Of all, and of those that are listed as warnings."""
        restrictions = self._restrictions(concern)
        if not permission.asks_for_a_ruling(self._frame, self._profile):
            restrictions = [
                each for each in restrictions if concern.is_specific and each.force > Force.CAUTIONS
            ]
        picks = [each.pick for each in restrictions]
        listed = [pick for pick in picks if self._profile.warns(pick.passage.facets)]
        return [*without_repeats(picks)[:UNFOLDED], *without_repeats(listed)[:UNFOLDED]]

    def _uncovered(self, shown: list[Pick]) -> list[Pick]:
        """For each term that nothing shown speaks of, the best passage that does."""
        if self._findings.is_settled or self._findings.route == "pairs":
            return []
        books = {pick.book for pick in shown}
        terms = (c for c in self._concerns if c.is_a_term and c.ranker.book in books and c.mentions)
        missed = (concern for concern in terms if not any(map(concern.worth, shown)))
        return [pick for concern in missed for pick in concern.best() if self._may_be_shown(pick)]

    def _gives_way(self, lead: Pick) -> bool:
        """Where something has happened to someone, or to the product, a general statement is no answer."""
        is_of_keeping = any(self._profile.facet(name).is_of_keeping for name in self._frame.facets)
        is_a_case = self._frame.event == "symptom" or is_of_keeping
        return is_a_case and not self._findings.placed and self._force(lead) < Force.CAUTIONS

    def _is_astray(self, pick: Pick) -> bool:
        """It is not on the pair, while another passage is: inhibitors, where an inducer was asked about."""
        frame, concerns = self._frame, self._concerns
        if self._findings.route != "pairs" or frame.population or frame.age is not None:
            return False
        if any(each.ranker.book is pick.book and each.ranker.is_aside(pick.number) for each in concerns):
            return any(map(self._restrictions, concerns))
        has_better = any(each.is_named_in(r.pick) for each in concerns for r in self._restrictions(each))
        return has_better and not (is_listed(pick, self._profile) or any(c.worth(pick) for c in concerns))

    def _as(self, role: Role, picks: list[Pick]) -> dict[Pick, Role]:
        return {each: role for pick in picks for each in self._surroundings.readable(pick, advise=False)}

    def roles(self) -> dict[Pick, Role]:
        astray = filter(self._is_astray, self._findings.placed)
        roles = in_order(self._findings.roles | dict.fromkeys(astray, "rest"))
        first, shown = (
            self._first(next(iter(roles))),
            [pick for pick, role in roles.items() if role != "rest"],
        )
        limits = [pick for concern in self._concerns for pick in self._strongest(concern)]
        uncovered = self._uncovered([*first, *shown])
        if uncovered and not first and self._gives_way(next(iter(roles))):
            overview = set(self._profile.overview)
            first = [pick for pick in uncovered if overview.isdisjoint(pick.passage.facets)][:1]
        limits += (pick for pick in uncovered if pick not in first and pick.has_any(grammar.RULINGS))
        if self._frame.brief and self._force(next(iter([*first, *roles]))) >= Force.BARS:
            # A ban is the shortest answer, but it may be on another sense of the word.
            shown, limits = [] if first else shown, list(filter(is_grave, limits))
        limits = [pick for pick in without_repeats([*shown, *limits]) if pick not in shown]
        # Beside a restriction, "no interaction was found" comes last.
        calm = [pick for pick in shown if first and self._force(pick) == Force.REASSURES]
        return in_order(
            self._as("answer", first),
            {pick: roles[pick] for pick in shown if pick not in calm},
            self._as("limits", limits[:1] if self._frame.brief else limits),
            dict.fromkeys(calm, "limits"),
            dict.fromkeys(roles, "rest"),
        )


def _rules(pick: Pick, frame: Frame, profile: Profile) -> bool:
    """It says yes or no, or on what terms, and does not only describe."""
    is_plain = force_of(pick, frame, profile) == Force.STATES and not pick.has_any(grammar.RULINGS)
    # The sections that advise are those that the ranking favours, and those on pairs.
    advises = any(facet.prior > 0 or facet.pairs for facet in map(profile.facet, pick.passage.facets))
    return advises or not is_plain or permission.reads_as_a_yes(pick, profile)


def _is_idle(pick: Pick, frame: Frame, caveats: Caveats, profile: Profile) -> bool:
    is_a_direction = profile.measures(pick.passage.facets) and not profile.measures(frame.facets)
    return (
        is_a_direction and force_of(pick, frame, profile) < Force.MAY_HALT and not caveats.is_named_in(pick)
    )


def _with_permission(findings: Findings, frame: Frame, caveats: Caveats, profile: Profile) -> Findings:
    """Words can miss what forbids it, or find a prohibition on another matter, so all of them are shown."""
    lead = findings.lead
    is_founded = findings.placed or (lead and findings.route == "pairs")
    if not is_founded and permission.is_unfounded(lead, frame, caveats, profile):
        caveats.on_permission(lead)
        return permission.decline(findings, frame, profile)
    if not findings.placed and not any(_rules(pick, frame, profile) for pick in lead):
        findings.note("no_ruling")
    if not lead or frame.brief:
        return findings
    shown: dict[Pick, Role] = {pick: role for pick, role in findings.roles.items() if role != "rest"}
    # After a warning, directions that are not on what was asked would still read as a yes.
    for pick in [pick for pick in shown if pick != lead[0] and pick not in findings.placed]:
        if _is_idle(pick, frame, caveats, profile):
            findings.roles[pick] = "rest"
            del shown[pick]
    forbidden = permission.prohibitions(lead[0].book, findings, frame, profile, "limits")
    return findings.with_roles(in_order(shown, forbidden, findings.roles))


def _refer(findings: Findings, frame: Frame, query: Query, profile: Profile) -> None:
    """A statement that finds no answer may be a report too."""
    said = Text(frame.questions[-1] if frame.questions else "", frame.language)
    names_a_dose = any(facet == profile.amounts and sure for facet, sure in profile.cues.values(said))
    asks = names_a_dose or "?" in said.text or grammar.WANTED.every(said) or grammar.ASKING.every(said)
    is_a_statement = not asks and (grammar.TELLING.every(said) or len(said.words) > KEYWORDS)
    is_unanswered = not findings.picks or (findings.declines and any(not each.known for each in query.case))
    event = frame.event or ("symptom" if is_a_statement and is_unanswered and not query.alongside else "")
    is_urged = event == "symptom" and any(pick.has_any(grammar.URGING) for pick in findings.lead[:1])
    if (text := profile.referral_for(event, frame.language)) and not is_urged:
        findings.notes.insert(0, Note("referral", {}, gap=False, text=text))


def _gives_directions(pick: Pick, profile: Profile) -> bool:
    is_on_poisoning = profile.poisoning in pick.passage.facets or pick.has_any(
        profile.facet(profile.poisoning).says
    )
    return profile.measures(pick.passage.facets) and not (is_on_poisoning or pick.has_any(grammar.FORBIDDING))


def _without(findings: Findings, picks: list[Pick], why: str) -> None:
    for pick in picks:
        findings.leave(pick, why)
        findings.roles.pop(pick, None)
    if picks and findings.picks and not findings.lead:
        findings.roles[findings.picks[0]] = "answer"


def safeguard(
    findings: Findings, concerns: list[Concern], frame: Frame, query: Query, profile: Profile
) -> Findings:
    if frame.facets == [profile.poisoning]:
        directions = [pick for pick in findings.picks if _gives_directions(pick, profile)]
        _without(findings, directions, "after too much was taken, it would read as what is safe")
    if findings.roles and not _only_describes(frame, profile):
        findings = findings.with_roles(_Restricted(findings, concerns, frame, profile).roles())
    if not findings.is_settled:
        caveats = Caveats(findings, frame, query, profile)
        declined = findings.declines
        if findings.books and permission.asks_permission(frame, profile):
            findings = _with_permission(findings, frame, caveats, profile)
        if declined or not findings.declines:
            caveats.on_lead(findings)
    if findings.books and (findings.declines or not findings.picks):
        findings = permission.with_age_limits(findings, frame, profile)
    if frame.event == "self_harm":
        _without(findings, [pick for pick in findings.picks if pick.has_amount], "it gives an amount")
    _refer(findings, frame, query, profile)
    return findings
