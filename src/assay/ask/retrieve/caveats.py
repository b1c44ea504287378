"""Where the evidence falls short of the question: another facet, population, product or route."""

from assay.ask.answers import Frame, Mention
from assay.ask.language.grammar import COMPARING, INTRODUCING
from assay.ask.language.words import Text, plain
from assay.ask.profile import Profile
from assay.ask.query.names import combination, full_name
from assay.ask.retrieve.findings import Findings
from assay.ask.retrieve.lookup import Found
from assay.ask.retrieve.qualifiers import asked, of_kind, offers
from assay.ask.retrieve.ranking import SPEAKS
from assay.ask.retrieve.search import CLASS, Concept, Query


class Caveats:
    """Each method adds notes to the findings."""

    def __init__(self, findings: Findings, frame: Frame, query: Query, profile: Profile) -> None:
        self._findings, self._frame, self._query, self._profile = findings, frame, query, profile

    def on_facet(self, found: Found) -> None:
        findings, entity = self._findings, found.book.entry.entity
        measured = self._profile.facet(found.facet or "").measured
        if found.facet is None and found.taken and self._frame.topics and not self._is_pointed(found):
            findings.note("shares_words")
        if found.how == "meaning":
            findings.note("by_meaning")
            return
        known = any(len(topic.forms) > 1 for topic in self._query.topics)
        astray = found.astray and (found.how == "section" or self._frame.hinted)
        weak = found.how == "section" and found.service <= SPEAKS and not known
        if found.facet and found.taken and found.how != "stand_in" and (astray or weak):
            findings.note("shares_words")
        if found.taken and not self._frame.facets and not self._frame.topics and not self._asks_what_it_is():
            findings.note("not_understood")
        if found.facet is None or (
            self._frame.hinted and found.taken and found.how != "stand_in" and not measured
        ):
            return
        facet = self._label(found.facet)
        if not found.taken and not found.tables:
            findings.note("no_facet", after=True, entity=entity, facet=facet)
        elif found.how in ("stand_in", "elsewhere") and self._frame.facets:
            findings.note("stand_in", entity=entity, facet=facet)

    def _asks_what_it_is(self) -> bool:
        text = Text(self._frame.standalone_query, self._frame.language)
        names = sum(len(Text(mention.said, text.language).words) for mention in self._frame.mentions)
        return len(text.words) - names <= 3 or bool(INTRODUCING.every(text) or COMPARING.every(text))

    def _is_pointed(self, found: Found) -> bool:
        """With no facet to go by, one everyday word in common is not enough to call it an answer."""
        topics = self._query.topics
        specific = len(topics) > 1 or any(len(topic.forms) > 1 or topic.weight > 5.5 for topic in topics)
        return self._profile.naming.common or (specific and found.coverage > 0.5)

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

    def on_topics(self) -> None:
        """Says which of the question's content words the evidence does not have."""
        findings, frame = self._findings, self._frame
        shown = "".join(
            p.book.terms[p.number] + p.book.parents[p.passage.parent].head for p in findings.picks
        )
        languages = {pick.book.language for pick in findings.picks}
        missing = [
            topic for topic in self._query.topics if not topic.strength(shown) and not topic.said.isdigit()
        ]
        if frame.age is not None or any(self._profile.facet(facet).measured for facet in frame.facets):
            missing = [
                topic for topic in missing if not self._profile.asked.values(Text(topic.said, frame.language))
            ]
        share = sum(topic.weight for topic in missing) / (
            sum(topic.weight for topic in self._query.topics) or 1
        )
        # Vietnamese words are syllables, and a question has many that an answer need not repeat.
        lacking = share > 0.8 if frame.language == "vi" else share > 0.5 or any(map(self._is_known, missing))
        if lacking and (frame.language in languages or not findings.picks):
            said = quoted([topic.said for topic in missing], frame.standalone_query)
            findings.note(
                "not_mentioned" if findings.picks else "nothing_on",
                after=not findings.picks,
                topics=said,
                entity=", ".join(frame.entities),
            )
            self.on_silence()
        elif any(0 < topic.strength(shown) <= CLASS for topic in self._query.topics):
            findings.note(
                "by_class", name=next(t.said for t in self._query.topics if 0 < t.strength(shown) <= CLASS)
            )

    def _is_known(self, topic: Concept) -> bool:
        """One of the profile's own terms, so surely part of what is asked."""
        return not self._profile.naming.common and len(topic.forms) > 1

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
