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
from assay.ask.retrieve.restrictions import Concern, Force, Restriction, force_of, is_listed
from assay.ask.retrieve.search import Query
from assay.ask.retrieve.surroundings import Surroundings

UNFOLDED = 2  # restrictions on one concern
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
        if self._frame.brief and self._force(next(iter([*first, *roles]))) >= Force.BARS:
            shown, limits = [] if first else shown, []  # A ban is the shortest answer.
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
    forbidden = permission.prohibitions(lead[0].book, findings, frame, profile, "limits")
    return findings.with_roles(in_order(shown, forbidden, findings.roles))


def _refer(findings: Findings, frame: Frame, query: Query, profile: Profile) -> None:
    """What is told of a person, and is found nowhere, may be a symptom too."""
    question = Text(frame.questions[-1] if frame.questions else "", frame.language)
    is_told = grammar.TELLING.every(question) and not grammar.WANTED.every(question)
    is_unmatched = is_told and not query.alongside and (findings.declines or not findings.picks)
    event = frame.event or ("symptom" if is_unmatched and any(not t.known for t in query.case) else "")
    is_urged = event == "symptom" and any(pick.has_any(grammar.URGING) for pick in findings.lead[:1])
    if (text := profile.referral_for(event, frame.language)) and not is_urged:
        findings.notes.insert(0, Note("referral", {}, gap=False, text=text))


def _without_directions(findings: Findings, profile: Profile) -> Findings:
    """After too much was taken, the usual amounts would read as what is safe."""
    says = (*profile.facet(profile.poisoning).says, *grammar.FORBIDDING)
    for pick in [p for p in findings.picks if profile.measures(p.passage.facets) and not p.has_any(says)]:
        if profile.poisoning not in pick.passage.facets:
            findings.leave(pick, "it gives directions, and the question is on a poisoning")
            findings.roles.pop(pick, None)
    if findings.picks and not findings.lead:
        findings.roles[findings.picks[0]] = "answer"
    return findings


def safeguard(
    findings: Findings, concerns: list[Concern], frame: Frame, query: Query, profile: Profile
) -> Findings:
    if frame.facets == [profile.poisoning]:
        findings = _without_directions(findings, profile)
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
    _refer(findings, frame, query, profile)
    return findings
