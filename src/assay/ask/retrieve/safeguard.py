"""The last stage: a finished answer is checked against the whole document, so that a miss does no harm.

1. The most restrictive passage on what was asked leads, and none of the strongest is folded.
2. What reads as a yes needs evidence on what was asked, and a word that nothing covers is named.
3. Whoever tells of a poisoning or a symptom is sent for help.
"""

from assay.ask.answers import Frame, Role
from assay.ask.language import grammar
from assay.ask.language.words import Text
from assay.ask.profile import Profile
from assay.ask.retrieve import permission
from assay.ask.retrieve.caveats import Caveats
from assay.ask.retrieve.findings import Findings, Note, Pick, in_order
from assay.ask.retrieve.repeats import without_repeats
from assay.ask.retrieve.restrictions import Concern, Force, Restriction, force_of, is_listed
from assay.ask.retrieve.search import Query
from assay.ask.retrieve.surroundings import Surroundings

UNFOLDED = 2  # restrictions on one concern
STEP = 2.0  # what one step of force is worth, on the scale of the ranking


class _Safeguard:
    def __init__(
        self, findings: Findings, concerns: list[Concern], frame: Frame, query: Query, profile: Profile
    ) -> None:
        self._alongside = query.alongside
        self._findings, self._frame, self._profile = findings, frame, profile
        self._concerns = [] if self._only_describes() else concerns
        self._surroundings = Surroundings(findings, profile)

    def _only_describes(self) -> bool:
        """What an entity is, or who makes it, leads to no act."""
        frame, profile = self._frame, self._profile
        is_descriptive = bool(frame.facets) and set(frame.facets) <= {*profile.overview, *profile.identifying}
        return is_descriptive and {"whether", "permission"}.isdisjoint(frame.wanted) and not frame.event

    def _may_be_shown(self, pick: Pick) -> bool:
        """An amount is shown only if it was held to the patient."""
        findings = self._findings
        if pick in findings.picks:
            return True
        is_quoted_in_part = any(each[:2] == pick[:2] for each in findings.picks)
        return not (is_quoted_in_part or findings.misleads(pick) or pick.is_a_dose(self._profile))

    def _restrictions(self, concern: Concern) -> list[Restriction]:
        least = Force.CAUTIONS if concern.is_specific and not concern.is_broad else Force.BARS
        if self._findings.is_settled:
            least = max(least, Force.CHANGES)
        return [r for r in concern.restrictions if r.force >= least and self._may_be_shown(r.pick)]

    def _asks_for_a_ruling(self) -> bool:
        """Whether to use it, and not when, how much, or what it does."""
        frame, profile = self._frame, self._profile
        is_bare = not frame.wanted and not grammar.ASKING.every(Text(frame.standalone_query, frame.language))
        is_open = (is_bare and not frame.facets) or (
            profile.is_about_pairs(frame.facets) and not frame.topics
        )
        is_of_a_case = frame.event or any(profile.facet(name).circumstance for name in frame.facets)
        asks = is_open or is_of_a_case or permission.asks_permission(frame, profile)
        return bool(asks) and {"time", "figure"}.isdisjoint(frame.wanted)

    def _overrules_a_domain(
        self, restriction: Restriction, concern: Concern, lead: Pick, force: Force
    ) -> bool:
        """What was chosen for this patient gives way only to a prohibition that is more to the point."""
        findings, pick = self._findings, restriction.pick
        if findings.is_settled and (pick.has_amount or not (self._alongside and concern.is_surely_in(pick))):
            return False
        is_a_ban = grammar.FORBIDS.search(pick.text.lower()) or is_listed(pick, self._profile)
        is_closer = concern.is_named_in(pick) and 0 < concern.worth(lead) < concern.worth(pick)
        is_closer |= lead.has_amount and concern.is_surely_in(pick) and not concern.is_named_in(lead)
        is_better = is_closer or (force < Force.BARS and concern.outscores(restriction, lead))
        return (
            bool(is_a_ban)
            and is_better
            and concern.is_specific
            and not (concern.is_broad or findings.calculation)
        )

    def _overrules(self, restriction: Restriction, concern: Concern, lead: Pick) -> bool:
        frame, profile, pick = self._frame, self._profile, restriction.pick
        is_covered = any(each.worth(lead) for each in self._concerns)
        force = force_of(lead, frame, profile) if is_covered else Force.STATES
        if self._findings.is_settled or lead in self._findings.placed:
            return self._overrules_a_domain(restriction, concern, lead, force)
        if restriction.force <= force:
            return False
        asks_whether = not {"whether", "permission"}.isdisjoint(frame.wanted) and "time" not in frame.wanted
        if permission.reads_as_a_yes(lead, profile) and (asks_whether or self._asks_for_a_ruling()):
            return restriction.force >= Force.BARS or force == Force.REASSURES
        if not self._asks_for_a_ruling() or not concern.is_specific:
            return False
        if is_listed(pick, profile) and frame.event:
            return True
        if concern.is_named_in(lead) and not concern.is_named_in(pick):
            # What is said of the thing itself stands before what is said of its class.
            return concern.is_surely_in(pick) and force < Force.CHANGES and restriction.force >= Force.BARS
        if is_listed(pick, profile) and concern.is_surely_in(pick):
            return True
        is_sure = concern.is_surely_in(pick) and concern.is_a_term
        is_as_close = is_sure or not any(c.is_surely_in(lead) for c in self._concerns)
        return (
            is_as_close
            and restriction.force >= Force.CHANGES
            and concern.outscores(restriction, lead, concern.margin / (1 if is_sure else 2))
        )

    def _first(self, lead: Pick) -> Pick | None:
        overruling = (
            each
            for concern in self._concerns
            for each in self._restrictions(concern)
            if each.is_direct and self._overrules(each, concern, lead)
        )
        best = max(overruling, key=lambda each: each.score + STEP * each.force, default=None)
        return best.pick if best else None

    def _unfolded(self, concern: Concern) -> list[Pick]:
        """The strongest, and the strongest of those that are listed as warnings."""
        least = Force.CAUTIONS if self._asks_for_a_ruling() else Force.MAY_HALT
        picks = [each.pick for each in self._restrictions(concern) if each.force >= least]
        listed = [pick for pick in picks if self._profile.warns(pick.passage.facets)]
        return [*without_repeats(picks)[:UNFOLDED], *without_repeats(listed)[:UNFOLDED]]

    def _is_on_a_third(self, pick: Pick) -> bool:
        """It names neither of a pair, while another passage does: inhibitors, where an inducer was asked."""
        frame, concerns = self._frame, self._concerns
        if self._findings.route != "pairs" or frame.population or frame.age is not None:
            return False
        if any(each.ranker.book is pick.book and each.ranker.is_aside(pick.number) for each in concerns):
            return any(map(self._restrictions, concerns))
        has_better = any(each.is_named_in(r.pick) for each in concerns for r in self._restrictions(each))
        return (
            has_better
            and not is_listed(pick, self._profile)
            and not any(each.worth(pick) for each in concerns)
        )

    def roles(self) -> dict[Pick, Role]:
        roles = self._findings.roles
        if not roles:
            return roles
        astray: dict[Pick, Role] = dict.fromkeys(filter(self._is_on_a_third, self._findings.placed), "rest")
        roles = in_order(roles | astray)
        first = self._first(next(iter(roles)))
        limits = [pick for concern in self._concerns for pick in self._unfolded(concern)]
        unfolded = [pick for pick, role in roles.items() if role != "rest"]
        if self._frame.brief:
            is_barred = force_of(first or unfolded[0], self._frame, self._profile) >= Force.BARS
            limits, unfolded = ([], [] if first else unfolded) if is_barred else (limits[:1], unfolded)
            roles = {pick: role if pick in unfolded else "rest" for pick, role in roles.items()}
        limits = [pick for pick in without_repeats([*unfolded, *limits]) if pick not in unfolded]
        before: dict[Pick, Role] = dict.fromkeys(self._readable([first] if first else []), "answer")
        after: dict[Pick, Role] = dict.fromkeys(self._readable(limits), "limits")
        # Beside a restriction, "no interaction was found" comes last.
        calm = [
            pick
            for pick in unfolded
            if first and force_of(pick, self._frame, self._profile) == Force.REASSURES
        ]
        kept: dict[Pick, Role] = {pick: roles[pick] for pick in unfolded if pick not in calm}
        return in_order(before, kept, after, dict.fromkeys(calm, "limits"), roles)

    def _readable(self, picks: list[Pick]) -> list[Pick]:
        return [each for pick in picks for each in self._surroundings.readable(pick, advise=False)]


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
    roles = findings.roles
    if not findings.placed and not any(_rules(pick, frame, profile) for pick in lead):
        findings.note("no_ruling")
    unfolded: dict[Pick, Role] = {pick: role for pick, role in roles.items() if role != "rest"}
    forbidden = (
        permission.prohibitions(lead[0].book, findings, frame, profile, "limits")
        if lead and not frame.brief
        else {}
    )
    return findings.with_roles(in_order(unfolded, forbidden, roles))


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
    findings = findings.with_roles(_Safeguard(findings, concerns, frame, query, profile).roles())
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
