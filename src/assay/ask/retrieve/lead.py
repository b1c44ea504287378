"""The ranking stage: which sentences or rows answer the question, which limit them, and the rest."""

from dataclasses import replace
from itertools import accumulate
from typing import get_args

from assay.ask.answers import Frame, Role
from assay.ask.language import grammar
from assay.ask.language.quantities import has_dose
from assay.ask.profile import Profile
from assay.ask.query.snapshot import Book
from assay.ask.retrieve.caveats import Caveats
from assay.ask.retrieve.findings import Findings, Pick
from assay.ask.retrieve.lookup import UNSCORED, is_limit_of
from assay.ask.retrieve.search import Query, has_any

LEAD_WORDS = 60
LEAD_MARGIN = 2.5  # how far below the best a passage may score, and still stand beside it
WARNING_WORDS = 150  # a list of warnings this short is not folded
AROUND, AROUND_WORDS = 16, 200  # passages on each side of the lead, and words in all
ANTECEDENT_WORDS = 35
COMPARED = 60  # passages that a later one may repeat
SAME_FACT = 0.8  # the share of its words that a repetition has in common with what it repeats


def _terms(pick: Pick) -> str:
    return pick.book.terms[pick.number]


def _facts(pick: Pick) -> set[str]:
    return set(pick.book.terms[pick.number].split()) - grammar.FUNCTION_STEMS


def _repeats(pick: Pick, words: set[str], other: Pick, theirs: set[str]) -> bool:
    if other.book is not pick.book or len(words & theirs) < SAME_FACT * max(len(words), len(theirs) / 2):
        return False
    if (
        pick.span
        or other.span
        or ((len(words) < 4 or pick.passage.kind == "row") and pick.context != other.context)
    ):
        return False
    # One more word may be "not", or another figure, or another heading's patient.
    denies_alike = has_any(pick.book, pick.number, grammar.DENIALS) == has_any(
        other.book, other.number, grammar.DENIALS
    )
    same_scope = not has_dose(pick.text) or pick.context == other.context
    return denies_alike and same_scope and not any(map(str.isdigit, words - theirs))


def _without_repeats(picks: list[Pick]) -> list[Pick]:
    """A label says much twice: in its highlights, and in full."""
    kept: dict[Pick, set[str]] = {}
    compared: list[tuple[Pick, set[str]]] = []
    for pick in picks:
        words = _facts(pick)
        if pick not in kept and not (words and any(_repeats(pick, words, *each) for each in compared)):
            kept[pick] = words
            compared += [(pick, words)] * (len(compared) < COMPARED)
    return list(kept)


def _is_a_warning(pick: Pick, profile: Profile) -> bool:
    return any(profile.facet(name).warning for name in pick.passage.facets)


def _asks_for_warnings(frame: Frame, profile: Profile) -> bool:
    """For all of them, with nothing to choose by."""
    facets = [each for name in frame.facets for each in (name, *profile.facet(name).includes)]
    return not frame.topics and any(profile.facet(name).warning for name in facets)


def _instructs(pick: Pick) -> bool:
    return has_any(pick.book, pick.number, (*grammar.RULINGS, *grammar.FORBIDDING))


def _goes_on_from_a_stem(pick: Pick) -> bool:
    return pick.passage.kind == "item" or (pick.passage.kind == "text" and pick.text[0].islower())


def _stem_of(item: Pick) -> Pick | None:
    """The unfinished sentence before its list, unless that already stands over it as context."""
    section = item.book.section_runs[item.passage.section]
    before = (Pick(item.book, number) for number in range(item.number - 1, section.start - 1, -1))
    stem = next((pick for pick in before if not _goes_on_from_a_stem(pick)), None)
    if stem is None or stem.passage.kind != "text" or not _goes_on_from_a_stem(item):
        return None
    is_shown = any(
        each.role == "lead" or stem.text.rstrip(": ") in each.text for each in item.passage.governors
    )
    return stem if not is_shown and (stem.text[-1] == ":" or stem.text[-1].isalpha()) else None


class _Leader:
    """Chooses among the passages that no domain has placed."""

    def __init__(self, findings: Findings, frame: Frame, profile: Profile) -> None:
        self._findings, self._frame, self._profile = findings, frame, profile
        self._taken = {pick[:2] for pick in findings.picks}

    def _score(self, pick: Pick) -> float:
        return self._findings.scores.get(pick, UNSCORED)

    def _may_add(self, pick: Pick) -> bool:
        """An amount is added only by whoever knows the patient."""
        findings = self._findings
        if pick[:2] in self._taken:
            return pick in findings.picks and pick not in findings.roles
        is_an_amount = has_dose(pick.text) and any(
            self._profile.facet(f).measured for f in pick.passage.facets
        )
        misleads = pick.book in findings.misleading and findings.misleading[pick.book](pick.text)
        return pick.passage.kind != "quarantined" and not is_an_amount and not misleads

    def _antecedent(self, pick: Pick) -> list[Pick]:
        """What "this" stands for, or the stem that an item completes."""
        before = _stem_of(pick)
        if grammar.refers_to_last_sentence(_terms(pick)) and pick.number - 1 in pick.book.branch(pick.number):
            before = Pick(pick.book, pick.number - 1)
        return [before] if before and before.words <= ANTECEDENT_WORDS and self._may_add(before) else []

    def _items(self, stem: Pick) -> list[Pick]:
        """A lead-in is no answer without what it leads in to."""
        book, run = stem.book, [stem]
        for number in range(stem.number + 1, book.section_runs[stem.passage.section].stop):
            pick = Pick(book, number)
            governed = any(
                g.role == "lead" and g.text.rstrip(": ") in stem.text for g in pick.passage.governors
            )
            if not (governed or run[-1].text.endswith(":")) or not self._may_add(pick):
                break
            run.append(pick)
            if sum(each.words for each in run) > WARNING_WORDS:
                break
        return run[1:]

    def _sequel(self, pick: Pick) -> list[Pick]:
        """A statement of risk is no answer without the next sentence, if that says what to do."""
        book, number = pick.book, pick.number
        if number + 1 not in book.branch(number) or not self._frame.topics or _instructs(pick):
            return []
        after = Pick(book, number + 1)
        is_close = after.passage.parent == pick.passage.parent and after.passage.kind != "row"
        return (
            [after]
            if is_close
            and _instructs(after)
            and pick.words + after.words < 1.5 * LEAD_WORDS
            and self._may_add(after)
            else []
        )

    def _with_setting(self, pick: Pick) -> list[Pick]:
        return (
            [pick]
            if pick.span
            else [*self._antecedent(pick), pick, *(self._items(pick) or self._sequel(pick))]
        )

    def best(self, picks: list[Pick], budget: int) -> list[Pick]:
        ranked, lead = sorted(picks, key=lambda pick: -self._score(pick)), list[Pick]()
        if (
            ranked
            and _asks_for_warnings(self._frame, self._profile)
            and _is_a_warning(ranked[0], self._profile)
        ):
            return self._from_the_top(ranked, budget)
        for pick in ranked:
            is_full = sum(each.words for each in lead) + min(pick.words, 20) > budget
            if lead and (is_full or self._score(pick) < self._score(ranked[0]) - LEAD_MARGIN):
                break
            lead = _without_repeats([*lead, *self._with_setting(pick)])
        return _in_list_order([*lead, *(pick for pick in self._each_part(ranked) if pick not in lead)])

    def _from_the_top(self, ranked: list[Pick], budget: int) -> list[Pick]:
        """No warning outranks another, so those of the best section are read in their order."""
        book, section = ranked[0].book, ranked[0].passage.section
        own = (pick for pick in ranked if pick.book is book and pick.passage.section == section)
        picks = _without_repeats(
            sorted((p for p in own if _is_a_warning(p, self._profile)), key=lambda pick: pick.number)
        )
        starts = accumulate((pick.words for pick in picks), initial=0)
        lead = [pick for pick, start in zip(picks, starts, strict=False) if start < max(budget, 1)]
        return [
            *lead,
            *(
                pick
                for pick in self._each_part(ranked)
                if pick not in lead and (pick.book is not book or self._frame.facets[1:])
            ),
        ]

    def _each_part(self, ranked: list[Pick]) -> list[Pick]:
        """A question on two entities, or on two facets, gets the best of each."""
        frame = self._frame
        facets = frame.facets if len(frame.facets) > 1 and not frame.hinted else []
        firsts: dict[object, Pick] = {}
        for pick in ranked:
            own = next((facet for facet in facets if facet in pick.passage.facets), "")
            if own or not facets:
                firsts.setdefault((pick.book.entry.id, own), pick)
        return list(firsts.values())

    def rest_of_warning(self, pick: Pick) -> list[Pick]:
        """One sentence of a prohibition may be for one case, and the next for another."""
        book, passage = pick.book, pick.passage
        if passage.kind != "text" or not pick.context or not _is_a_warning(pick, self._profile):
            return []
        paragraph = [Pick(book, number) for number in book.branch(pick.number)]
        return (
            list(filter(self._may_add, paragraph))
            if sum(each.words for each in paragraph) < WARNING_WORDS
            else []
        )

    def around(self, pick: Pick) -> list[Pick]:
        """The text that it stands in."""
        book, number = pick.book, pick.number
        section, branch = book.section_runs[pick.passage.section], book.branch(number)
        near = range(max(section.start, number - AROUND), min(section.stop, number + AROUND))
        beside = [Pick(book, n) for n in sorted(near, key=lambda n: (n not in branch, abs(n - number - 0.5)))]
        totals = accumulate(each.words for each in beside)
        within = [each for each, words in zip(beside, totals, strict=True) if words < AROUND_WORDS]
        return sorted(
            filter(self._may_add, within), key=lambda each: (each.number not in branch, each.number)
        )


def _in_list_order(lead: list[Pick]) -> list[Pick]:
    """The items of one list stay together, as the source orders them."""
    runs: dict[object, list[Pick]] = {}
    for pick in lead:
        runs.setdefault((pick.book, pick.passage.parent) if pick.passage.kind == "item" else pick, []).append(
            pick
        )
    return [pick for run in runs.values() for pick in sorted(run, key=lambda pick: pick.number)]


def _section(book: Book, facets: list[str], profile: Profile) -> list[Pick]:
    """The first section on the first of these facets that it has, or else its subsections on that."""
    name = next((name for name in facets if name in book.facets), None)
    usable = {
        n: its for n, its in book.section_facets.items() if not any(profile.facet(each).minor for each in its)
    }
    sections = [number for number, its in usable.items() if name in its][:1] or usable
    picks = (Pick(book, number) for section in sections for number in book.section_runs[section])
    return _without_repeats(
        [p for p in picks if name in p.passage.facets and p.passage.kind != "quarantined"]
    )


def _prohibitions(findings: Findings, profile: Profile, role: Role) -> dict[Pick, Role]:
    """What each subject's document forbids. If that is long, its end is folded."""
    warnings = [name for name, facet in profile.facets.items() if facet.warning]
    roles: dict[Pick, Role] = {}
    for book in {book.entry.entity: book for book in reversed(findings.books)}.values():
        misleads = findings.misleading.get(book, lambda _: False)
        picks = [pick for pick in _section(book, warnings, profile) if not misleads(pick.text)]
        starts = accumulate((pick.words for pick in picks), initial=0)
        roles |= {
            p: role if start < WARNING_WORDS else "rest" for p, start in zip(picks, starts, strict=False)
        }
    return _in_order(roles)


def _forbids(pick: Pick, profile: Profile) -> bool:
    return _is_a_warning(pick, profile) or has_any(pick.book, pick.number, grammar.FORBIDDING)


def _reads_as_a_yes(lead: list[Pick], profile: Profile) -> bool:
    """Directions do, and so does what the entity is for."""
    facets = lead[0].passage.facets
    is_an_offer = any(name in profile.overview or profile.facet(name).measured for name in facets)
    return is_an_offer and not _forbids(lead[0], profile)


def _asks_permission(frame: Frame, profile: Profile) -> bool:
    """To use the subject at all, or with something else. "May I crush it?" has a facet of its own."""
    is_open = frame.hinted or not frame.facets or profile.is_about_pairs(frame.facets)
    return is_open and "permission" in frame.wanted


def _decline_permission(findings: Findings, frame: Frame, profile: Profile) -> Findings:
    """ "May I do X?" with no word on X is met with what the source forbids, and never with directions."""
    roles = _prohibitions(findings, profile, "answer")
    # The source may call X by a name that the profile lacks, and a short list can be read through.
    listed = (
        _section(findings.books[0], frame.facets, profile) if profile.is_about_pairs(frame.facets) else []
    )
    if sum(pick.words for pick in listed) < WARNING_WORDS:
        roles = {**dict.fromkeys(listed, "answer"), **roles}
    for pick in [each for each in findings.picks if each not in roles]:
        findings.leave(pick, "it would read as a permission")
    if roles:
        findings.note("warnings_follow")
    return replace(findings, picks=list(roles), roles=roles, declines=True, cut_short=False)


def _budget(frame: Frame, profile: Profile) -> int:
    warns = _asks_for_warnings(frame, profile)
    return (WARNING_WORDS if warns else LEAD_WORDS) // (3 if frame.brief else 1)


def _in_order(roles: dict[Pick, Role]) -> dict[Pick, Role]:
    return dict(sorted(roles.items(), key=lambda item: get_args(Role).index(item[1])))


def rank(findings: Findings, frame: Frame, query: Query, profile: Profile) -> Findings:
    """Picks that already have a role keep it and their place."""
    placed = [pick for pick in findings.picks if pick in findings.roles]
    picks = [pick for pick in findings.picks if pick not in findings.roles]
    is_settled = placed and not findings.scores  # a domain chose all of it
    if is_settled or (frame.exhaustive and not frame.topics) or frame.seeks_entities:
        return findings
    leader, caveats = _Leader(findings, frame, profile), Caveats(findings, frame, query, profile)
    clashing = [pick for pair in findings.conflicts for pick in pair]
    best = leader.best(picks, _budget(frame, profile) - sum(pick.words for pick in placed))
    lead = list(dict.fromkeys([*clashing, *best]))
    asks_permission = bool(findings.books) and not placed and _asks_permission(frame, profile)
    is_an_unfounded_yes = bool(lead) and _reads_as_a_yes(lead, profile) and not caveats.is_on_topic(lead)
    if asks_permission and (not lead or is_an_unfounded_yes or caveats.is_beside_the_point(lead)):
        caveats.on_permission(lead)
        return _decline_permission(findings, frame, profile)
    if not placed and findings.route in ("section", "entity"):
        caveats.on_topics(lead)
    setting = [each for pick in [*placed, *lead][:1] for each in leader.around(pick)]
    in_order = [*picks, *setting] if frame.section_overview else [*setting, *picks]
    rest = [pick for pick in _without_repeats([*lead, *in_order]) if pick not in lead]
    doses = [pick for pick in lead if has_dose(pick.text)]
    # A long list that has the answer somewhere gives way to a short sentence that is the answer.
    placed.sort(key=lambda pick: pick.words > LEAD_WORDS)
    roles: dict[Pick, Role] = {
        **{pick: findings.roles[pick] for pick in placed},
        **dict.fromkeys(lead, "answer"),
    }
    roles |= {pick: "limits" for pick in rest if is_limit_of(pick, doses, profile)}
    if frame.topics or frame.unknown or frame.mentions[1:]:
        paragraphs = (each for pick in [*placed, *lead][:3] for each in leader.rest_of_warning(pick))
        roles |= {pick: "limits" for pick in paragraphs if pick not in roles}
    if asks_permission and not _forbids(lead[0], profile):
        # Words can miss what forbids it, so whoever may read a yes is shown all of that.
        roles |= {p: role for p, role in _prohibitions(findings, profile, "limits").items() if p not in roles}
    roles |= {pick: "limits" if frame.exhaustive else "rest" for pick in rest if pick not in roles}
    roles = _in_order(roles)
    return replace(findings, picks=list(roles), roles=roles)
