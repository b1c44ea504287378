"""The ranking stage: which sentences or rows answer the question, which limit them, and the rest."""

from dataclasses import replace
from itertools import pairwise

from assay.ask.answers import Frame, Role
from assay.ask.language import grammar
from assay.ask.language.words import stems
from assay.ask.profile import Profile
from assay.ask.retrieve.findings import Findings, Pick, in_order
from assay.ask.retrieve.lookup import UNSCORED, is_limit_of
from assay.ask.retrieve.repeats import without_repeats
from assay.ask.retrieve.search import Query
from assay.ask.retrieve.surroundings import LIST, Surroundings, within

LEAD_WORDS = 60
LEAD_MARGIN = 2.5  # how far below the best a passage may score, and still stand beside it
BRIEF = 3  # a shorter answer has one part in so many of the words


def _in_list_order(lead: list[Pick]) -> list[Pick]:
    """The items of one list stay together, as the source orders them."""
    runs: dict[object, list[Pick]] = {}
    for pick in lead:
        run = (pick.book, pick.passage.parent) if pick.passage.kind == "item" else pick
        runs.setdefault(run, []).append(pick)
    return [pick for run in runs.values() for pick in sorted(run, key=lambda pick: pick.number)]


class _Layout:
    """Gives a role to each pick that no domain has placed."""

    def __init__(self, findings: Findings, frame: Frame, query: Query, profile: Profile) -> None:
        self._is_pointed = bool(query.essential)
        self._findings, self._frame, self._profile = findings, frame, profile
        self._surroundings = Surroundings(findings, profile)
        # A long list that has the answer somewhere gives way to a short sentence that is the answer.
        self.placed = sorted(filter(findings.roles.get, findings.picks), key=lambda p: p.words > LEAD_WORDS)
        self._picks = [pick for pick in findings.picks if pick not in findings.roles]
        self._ranked = sorted(self._picks, key=self._score, reverse=True)
        self._ranked.sort(key=self._surroundings.says_nothing)
        self._warnings = [
            pick
            for pick in self._ranked
            if profile.warns(pick.passage.facets) and not self._surroundings.says_nothing(pick)
        ]

    def _score(self, pick: Pick) -> float:
        return self._findings.scores.get(pick, UNSCORED)

    def _asks_for_warnings(self) -> bool:
        """For all of them, with nothing to choose by."""
        frame, profile = self._frame, self._profile
        # "Warnings" asks for the boxed warning first, and "precautions" for its own section.
        labels = (
            profile.label(name, frame.language)
            for pick in self._warnings[:1]
            for name in pick.passage.facets
            if profile.facet(name).warning
        )
        is_named = not set(stems(" ".join(labels))).isdisjoint(stems(frame.standalone_query))
        asks = profile.warns(frame.facets) or (is_named and self._includes_warnings())
        return asks and not frame.topics and bool(self._warnings)

    def _best(self, budget: int) -> list[Pick]:
        lead: list[Pick] = []
        for pick in self._ranked:
            is_full = sum(each.words for each in lead) + min(pick.words, 20) > budget
            if lead and (is_full or self._score(pick) < self._score(self._ranked[0]) - LEAD_MARGIN):
                break
            lead = without_repeats(
                [*lead, *self._surroundings.readable(pick, advise=bool(self._frame.topics))]
            )
        return _in_list_order([*lead, *self._skipped_steps(lead)]) if self._asks_for_a_list() else lead

    def _asks_for_a_list(self) -> bool:
        """For a section as such, and not for one fact in it."""
        facets = map(self._profile.facet, self._frame.facets)
        return not self._is_pointed and all(facet.headings and not facet.narrow for facet in facets)

    def _skipped_steps(self, lead: list[Pick]) -> list[Pick]:
        """Directions are not given with a step left out."""
        steps = [p for p in lead if p.passage.kind == "item" and self._profile.measures(p.passage.facets)]
        if self._frame.brief or len(steps) < 2:
            return []
        branch, book = steps[0].branch, steps[0].book
        others = (p for p in self._picks if p.book is book and p.number in branch and p not in lead)
        return list(within((pick for pick in others if pick.passage.kind == "item"), LIST))

    def _is_narrow(self, pick: Pick) -> bool:
        """Under a subheading such as "Driving", it may forbid nothing."""
        facets = map(self._profile.facet, pick.passage.facets)
        return any(facet.narrow for facet in facets) and not pick.has_any(grammar.FORBIDDING)

    def _from_the_top(self, budget: int) -> list[Pick]:
        """No warning outranks another, so those of the best section are read in their order."""
        best = self._warnings[0]
        beside = (
            p for p in self._warnings if p.book is best.book and p.passage.section == best.passage.section
        )
        warnings = without_repeats(sorted(beside, key=lambda pick: (self._is_narrow(pick), pick.number)))
        # Each is named before any is explained.
        heads_first = sorted(warnings, key=lambda p: p.passage.kind != "item" and p.number != p.branch.start)
        shown = sorted(within(heads_first, max(budget, 1)), key=warnings.index)
        if len(shown) < len(warnings) and not self._frame.brief:
            self._findings.note("more_warnings", after=True, gap=False)
        return shown

    def _with_each_part(self, lead: list[Pick]) -> list[Pick]:
        """A question on two entities, or on two facets, gets the best of each."""
        frame = self._frame
        facets = frame.facets if len(frame.facets) > 1 and not frame.hinted else []
        firsts: dict[object, Pick] = {}
        for pick in (*lead, *self._ranked):
            own = next((facet for facet in facets if facet in pick.passage.facets), "")
            if own or not facets:
                firsts.setdefault((pick.book, own), pick)
        is_one_matter = not frame.mentions[1:] and set(facets) <= set(self._profile.overview)
        if len(firsts) < 2 or is_one_matter or frame.topics or self._findings.route == "pairs":
            return list(dict.fromkeys([*lead, *firsts.values()]))
        # The best of each stands before the second best of any.
        best = (each for pick in firsts.values() for each in self._surroundings.readable(pick, advise=False))
        return list(dict.fromkeys([*best, *lead]))

    def lead(self) -> list[Pick]:
        if not self._ranked:
            return []
        choose, words = (self._from_the_top, LIST) if self._asks_for_warnings() else (self._best, LEAD_WORDS)
        taken = sum(pick.words for pick in self.placed)
        chosen = choose(words // (BRIEF if self._frame.brief else 1) - taken)
        # A lead-in stands over its items anyway. A whole list of warnings keeps its own.
        lead_ins = [stem for stem, item in pairwise(chosen) if stem.text in item.context]
        chosen = [pick for pick in chosen if pick not in lead_ins or self._asks_for_warnings()]
        clashing = [pick for pair in self._findings.conflicts for pick in pair]
        return self._with_each_part([*clashing, *chosen])

    def _is_kept_whole(self, pick: Pick) -> bool:
        """By its section, or where the facet has none, by its words."""
        facets = {name: self._profile.facet(name) for name in self._frame.facets}
        return any(
            name in pick.passage.facets or (name not in pick.book.facets and pick.has_any(facet.says))
            for name, facet in facets.items()
            if facet.whole or facet.is_of_keeping
        )

    def _included(self) -> list[Pick]:
        """A boxed warning is among the precautions, and is never folded."""
        return self._from_the_top(LIST // 2) if self._includes_warnings() else []

    def _includes_warnings(self) -> bool:
        included = (each for name in self._frame.facets for each in self._profile.facet(name).includes)
        return not self._frame.topics and self._profile.warns(included) and bool(self._warnings)

    def _limits(self, lead: list[Pick], rest: list[Pick]) -> list[Pick]:
        frame, amounts = self._frame, [pick for pick in lead if pick.has_amount]
        is_pointed = frame.topics or frame.unknown or frame.mentions[1:]
        acts = frame.event or not {"whether", "permission", "action"}.isdisjoint(frame.wanted)
        warnings = [*self.placed, *lead][:3] if is_pointed else []
        return [
            *(pick for pick in rest if is_limit_of(pick, amounts, self._profile)),
            *within(filter(self._is_kept_whole, rest), LIST),
            *self._included(),
            *(each for pick in lead[:2] if acts for each in self._surroundings.instructions_beside(pick)),
            *(each for pick in warnings for each in self._surroundings.rest_of_warning(pick)),
        ]

    def roles(self, lead: list[Pick]) -> dict[Pick, Role]:
        setting = [each for pick in [*self.placed, *lead][:1] for each in self._surroundings.around(pick)]
        others = [*self._picks, *setting] if self._frame.section_overview else [*setting, *self._picks]
        rest = without_repeats([*lead, *others])
        return in_order(
            {pick: self._findings.roles[pick] for pick in self.placed},
            dict.fromkeys(lead, "answer"),
            dict.fromkeys(self._limits(lead, rest), "limits"),
            dict.fromkeys(rest, "limits" if self._frame.exhaustive else "rest"),
        )


def rank(findings: Findings, frame: Frame, query: Query, profile: Profile) -> Findings:
    """Picks that already have a role keep it."""
    findings.placed = list(findings.roles)
    is_chosen = findings.is_settled or (findings.roles and not findings.scores)  # all of it, by a domain
    if is_chosen or findings.replies or (frame.exhaustive and not frame.topics) or frame.seeks_entities:
        return replace(findings, is_settled=True)
    layout = _Layout(findings, frame, query, profile)
    roles = layout.roles(layout.lead())
    return replace(findings, picks=list(roles), roles=roles)
