"""Where the evidence falls short of the question: another facet, population, product or route."""

from collections.abc import Sequence

from assay.ask.answers import Frame, Mention
from assay.ask.language.grammar import COMPARING, INTRODUCING
from assay.ask.language.quantities import has_time
from assay.ask.language.words import Text, plain
from assay.ask.profile import Profile, padded
from assay.ask.query.names import combination, full_name
from assay.ask.retrieve.findings import Findings, Pick
from assay.ask.retrieve.lookup import Found
from assay.ask.retrieve.matching import CLASS, SYNONYM, Concept
from assay.ask.retrieve.qualifiers import asked, of_kind, offers
from assay.ask.retrieve.search import Query

MISSING = {"en": 0.5, "vi": 0.8}  # the share of the topics that a whole answer may lack
# What is noted of the product still holds when other passages are chosen.
OF_THE_PRODUCT = ("spelling", "brand", "variant", "combination", "several_products", "unknown", "each_alone")


def _terms_of(picks: Sequence[Pick]) -> str:
    return "".join(p.book.terms[p.number] + padded(" ".join(p.book.path(p.number))) for p in picks)


class Caveats:
    """Each method adds notes to the findings."""

    def __init__(self, findings: Findings, frame: Frame, query: Query, profile: Profile) -> None:
        self._findings, self._frame, self._query, self._profile = findings, frame, query, profile

    def on_facet(self, found: Found) -> None:
        findings, frame = self._findings, self._frame
        if found.how == "meaning":
            findings.note("by_meaning")
        elif frame.facets and found.facet:
            self._on_section(found, found.facet)
        elif found.taken and not frame.topics and not self._asks_what_it_is():
            findings.note("not_understood")

    def _on_section(self, found: Found, facet: str) -> None:
        findings, is_sure = self._findings, not self._frame.hinted
        about = {"entity": found.book.entry.entity, "facet": self._label(facet)}
        is_elsewhere = found.how == "elsewhere" and (is_sure or not self._query.essential)
        if not found.taken and not found.tables:
            if (is_sure and facet not in found.book.facets) or not self._query.essential:
                findings.note("no_facet", after=True, gap=True, **about)
        elif (is_elsewhere and facet in found.book.facets) or self._is_astray(found):
            findings.note("shares_words")
        elif is_elsewhere or found.how == "stand_in":
            # Without an amount, directions are no answer on one.
            findings.declines |= facet == self._profile.amounts and not any(p.has_amount for p in found.picks)
            findings.note("stand_in", after=False, gap=True, **about)

    def _is_astray(self, found: Found) -> bool:
        """Asked whether it is for X, the source has X only under something else."""
        asks_use = found.facet == self._profile.sought_by and found.facet in found.book.facets
        return (
            asks_use
            and all(found.facet not in pick.passage.facets for pick in found.picks[:1])
            and bool(self._query.essential)
        )

    def _asks_what_it_is(self) -> bool:
        text = Text(self._frame.standalone_query, self._frame.language)
        names = sum(len(Text(mention.said, text.language).words) for mention in self._frame.mentions)
        return len(text.words) - names <= 3 or bool(INTRODUCING.every(text) or COMPARING.every(text))

    def on_product(self, mention: Mention, founds: list[Found]) -> None:
        findings = self._findings
        for book in {found.book.entry.id: found.book for found in founds}.values():
            entry = book.entry
            if mention.how in ("spelling", "brand", "variant"):
                findings.note(
                    mention.how,
                    gap=mention.how != "spelling",
                    said=mention.said,
                    entity=full_name(entry, self._profile),
                )
            if listed := combination(entry, self._profile):
                whole = mention.how == "alias" or plain(listed) in plain(self._frame.standalone_query)
                findings.note("combination", gap=not whole, product=listed.lower())
            for kind in ("route", "form"):
                wanted, given = asked(self._frame, kind), sorted(of_kind(entry.qualifiers, "route"))
                shown = {q for found in founds for pick in found.picks for q in pick.passage.qualifiers}
                if (
                    wanted
                    and not wanted & (shown | set(entry.qualifiers))
                    and (given or kind == "form")
                    and not (kind == "form" and offers(book, wanted))
                ):
                    ways = ", ".join(map(self._label, given))
                    findings.note(
                        "other_route" if kind == "route" else "other_form",
                        asked=", ".join(map(self._label, sorted(wanted))),
                        given=ways,
                    )

    def _missing(self, picks: Sequence[Pick]) -> list[Concept]:
        """Not the patient's group, where the dosing rules have dealt with that."""
        frame, profile = self._frame, self._profile
        shown = _terms_of(picks)
        missing = [topic for topic in self._query.essential if not topic.strength(shown)]
        if frame.age is None and not profile.measures(frame.facets):
            return missing
        return [topic for topic in missing if not profile.asked.values(Text(topic.said, frame.language))]

    def is_on_topic(self, picks: Sequence[Pick]) -> bool:
        """Something was asked about, and these passages speak of it."""
        return bool(self._query.essential) and not self._lacks_a_topic(picks)

    def is_named_in(self, pick: Pick) -> bool:
        """It has something that was asked about, and not only a word that is related to it."""
        is_on_a_pair = self._findings.route == "pairs"
        return is_on_a_pair or any(each.strength(_terms_of([pick])) >= SYNONYM for each in self._query.case)

    def is_beside_the_point(self, picks: Sequence[Pick]) -> bool:
        """They have none of what was asked about."""
        return bool(missing := self._missing(picks)) and missing == self._query.essential

    def _lacks_a_topic(self, picks: Sequence[Pick]) -> bool:
        """An answer need not repeat each word, least of all in Vietnamese, where they are syllables."""
        missing = self._missing(picks)
        share = sum(each.weight for each in missing) / (
            sum(each.weight for each in self._query.essential) or 1
        )
        return share > MISSING[self._frame.language] or any(
            topic.known and not self._profile.naming.common for topic in missing
        )

    def _absent(self, topics: Sequence[Concept]) -> list[Concept]:
        """From the whole of each document, in every form that is known."""
        return [topic for topic in topics if not any(any(topic.hits(book)) for book in self._findings.books)]

    def _said(self, topics: Sequence[Concept]) -> str:
        return quoted([topic.said for topic in topics], self._frame.standalone_query)

    def on_lead(self, findings: Findings) -> None:
        """What the finished answer leaves uncovered."""
        if not findings.placed and findings.route in ("section", "entity"):
            self._on_topics(findings.lead)
        unfolded = [pick for pick, role in findings.roles.items() if role != "rest"]
        self._on_amount(unfolded)
        self._on_time(unfolded)

    def _on_topics(self, lead: Sequence[Pick]) -> None:
        """Says which of the question's content words the lead does not have."""
        findings, frame, shown = self._findings, self._frame, _terms_of(lead)
        by_class = [topic for topic in self._query.topics if topic.strength(shown) == CLASS]
        if not lead and findings.tables:
            if tabled := [t for t in self._query.essential if t.strength(_terms_of(findings.tables))]:
                findings.note("in_table", after=True, topics=self._said(tabled))
        elif not lead and (topics := self._query.essential or self._query.topics):
            absent = self._absent(topics)
            key, entity = "nothing_on" if absent else "not_chosen", ", ".join(frame.entities)
            findings.note(key, after=True, topics=self._said(absent or topics), entity=entity)
            self.on_silence()
        elif self._lacks_a_topic(lead):
            findings.note("not_mentioned", topics=self._said(self._missing(lead)))
            self.on_silence()
        elif by_class:
            findings.note("by_class", name=by_class[0].said)
        elif self._query.topics and not self._query.essential and not frame.facets:
            findings.note("shares_words")

    def on_permission(self, lead: Sequence[Pick]) -> None:
        """What was said of the evidence goes with it, but not what was said of the product or the pair."""
        findings, frame = self._findings, self._frame
        if findings.route != "pairs":
            findings.notes = [
                note for note in findings.notes if note.key in (*OF_THE_PRODUCT, "table", "table_on_page")
            ]
            missing, entity = self._missing(lead), ", ".join(frame.entities)
            key = "no_permission" if missing and not findings.tables else "cannot_permit"
            findings.note(key, topics=self._said(missing), entity=entity)

    def _on_time(self, lead: Sequence[Pick]) -> None:
        """How to keep it does not say for how long."""
        frame = self._frame
        is_of_keeping = any(self._profile.facet(name).is_of_keeping for name in frame.facets)
        if (
            "time" in frame.wanted
            and is_of_keeping
            and lead
            and not any(has_time(pick.text) for pick in lead)
        ):
            self._findings.note("no_time")

    def _on_amount(self, shown: Sequence[Pick]) -> None:
        """ "May I take two?" is not answered by passages that have no amount."""
        frame = self._frame
        asks_leave = "permission" in frame.wanted and self._profile.amounts in frame.facets
        if asks_leave and shown and not any(pick.has_amount for pick in shown):
            self._findings.note("no_amount", entity=", ".join(frame.entities))

    def on_comparison(self) -> None:
        frame = self._frame
        compares = COMPARING.every(Text(frame.standalone_query, frame.language))
        if compares and len(frame.mentions) > 1 and not frame.facets and self._findings.picks:
            self._findings.note("not_compared")

    def on_silence(self) -> None:
        for facet in self._frame.facets:
            if silence := self._profile.facet(facet).silence.get(self._frame.language):
                self._findings.note("as_given", text=silence)

    def _label(self, name: str) -> str:
        return self._profile.label(name, self._frame.language)


def quoted(words: list[str], question: str) -> str:
    """Words that stand together in the question are quoted together."""
    phrases: list[str] = []
    for word in words:
        if phrases and f"{phrases[-1]} {word}" in question:
            phrases[-1] += f" {word}"
        else:
            phrases.append(word)
    return ", ".join(f"“{phrase}”" for phrase in phrases[:5])
