"""When a restriction takes the place of the passage that the ranking, or a domain, put first."""

from functools import cached_property

from assay.ask.answers import Frame
from assay.ask.language import grammar
from assay.ask.profile import Profile
from assay.ask.retrieve import permission
from assay.ask.retrieve.findings import Findings, Pick
from assay.ask.retrieve.qualifiers import asked, of_kind
from assay.ask.retrieve.restrictions import Concern, Force, Restriction, force_of, is_grave, is_listed


class Precedence:
    def __init__(
        self, lead: Pick, findings: Findings, concerns: list[Concern], frame: Frame, profile: Profile
    ) -> None:
        self._lead, self._findings, self._concerns = lead, findings, concerns
        self._frame, self._profile = frame, profile
        self._asks_for_a_ruling = permission.asks_for_a_ruling(frame, profile)

    @cached_property
    def _force(self) -> Force:
        """The lead's. A ban on something else has none."""
        is_on_topic = any(concern.worth(self._lead) for concern in self._concerns)
        return force_of(self._lead, self._frame, self._profile) if is_on_topic else Force.STATES

    def overrules(self, restriction: Restriction, concern: Concern) -> bool:
        if not restriction.is_direct:
            return False
        if self._frame.event == "self_harm":
            return is_listed(restriction.pick, self._profile) and restriction.force >= Force.BARS
        if concern.is_proposed:
            return self._bars_the_proposal(restriction.pick, concern)
        if is_grave(restriction.pick) and concern.is_specific and self._yields_to_a_grave_risk():
            return True
        if self._findings.is_settled or self._lead in self._findings.placed:
            return self._may_displace_a_domain(restriction, concern) and self._is_more_apt(
                restriction, concern
            )
        if restriction.force <= self._force or self._is_for_others(restriction.pick, concern):
            return False
        if self._would_say_yes():
            return restriction.force >= Force.BARS or self._force == Force.REASSURES
        return self._asks_for_a_ruling and concern.is_specific and self._is_stricter(restriction, concern)

    def _yields_to_a_grave_risk(self) -> bool:
        """A reassurance does, a mere caution on a pair, and the directions for use."""
        lead, frame = self._lead, self._frame
        is_a_direction = self._profile.measures(lead.passage.facets) and not self._findings.placed
        is_mild = lead.has_any(grammar.REASSURING) or (is_a_direction and not frame.facets)
        is_mild |= self._findings.route == "pairs" and self._force <= Force.CAUTIONS
        return is_mild and self._asks_for_a_ruling and not (self._findings.is_settled or is_grave(lead))

    def _bars_the_proposal(self, pick: Pick, concern: Concern) -> bool:
        """A limit under another heading may be for another use, unless it has the asker's figure."""
        is_theirs = concern.is_named_in(pick) or not pick.context or pick.number in self._lead.branch
        return is_theirs and not self._findings.calculation and self._force < Force.BARS

    def _is_for_others(self, pick: Pick, concern: Concern) -> bool:
        """ "A for gout" is not answered by a ban on A for gout in children."""
        groups = of_kind(pick.passage.qualifiers, "population")
        people = {name for name in groups if not self._profile.term(name).default}
        is_a_use = concern.is_broad and bool(self._frame.topics)
        return is_a_use and bool(people) and people.isdisjoint(asked(self._frame, "population"))

    def _would_say_yes(self) -> bool:
        wanted = self._frame.wanted
        asks_whether = not {"whether", "permission"}.isdisjoint(wanted) and "time" not in wanted
        return (asks_whether or self._asks_for_a_ruling) and permission.reads_as_a_yes(
            self._lead, self._profile
        )

    def _is_stricter(self, restriction: Restriction, concern: Concern) -> bool:
        """On the same matter, and not only in a word that is related to it."""
        pick, lead = restriction.pick, self._lead
        is_contraindicated, is_sure = is_listed(pick, self._profile), concern.is_surely_in(pick)
        if is_contraindicated and self._frame.event:
            return True
        if concern.is_named_in(lead) and not concern.is_named_in(pick):
            # A change of dose for the thing itself stands before a ban on its class.
            return is_sure and self._force < Force.CHANGES and restriction.force >= Force.BARS
        if is_contraindicated and is_sure:
            return True
        if restriction.force < Force.CHANGES:
            return False
        if is_sure and concern.is_a_term:
            return concern.outscores(restriction, lead, concern.margin)
        is_lead_loose = not any(each.is_surely_in(lead) for each in self._concerns)
        return is_lead_loose and concern.outscores(restriction, lead, concern.margin / 2)

    def _may_displace_a_domain(self, restriction: Restriction, concern: Concern) -> bool:
        """Only a ban may. Before a chosen amount, only one on what is taken alongside."""
        pick, findings = restriction.pick, self._findings
        is_a_ban = bool(grammar.FORBIDS.search(pick.text.lower())) or is_listed(pick, self._profile)
        is_on_a_partner = (
            concern.ranker.query.alongside and concern.is_surely_in(pick) and not pick.has_amount
        )
        is_open = not findings.calculation and (is_on_a_partner or not findings.is_settled)
        return is_a_ban and is_open and concern.is_specific and not concern.is_broad

    def _is_more_apt(self, restriction: Restriction, concern: Concern) -> bool:
        pick, lead = restriction.pick, self._lead
        is_closer = concern.is_named_in(pick) and 0 < concern.worth(lead) < concern.worth(pick)
        bars_the_dose = lead.has_amount and concern.is_surely_in(pick) and not concern.is_named_in(lead)
        return (
            is_closer or bars_the_dose or (self._force < Force.BARS and concern.outscores(restriction, lead))
        )
