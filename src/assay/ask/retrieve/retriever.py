"""From a frame to evidence: straight to the section where entity and facet are known, else by search."""

import re
from dataclasses import replace

from assay.ask.answers import Frame, Mention
from assay.ask.language.words import Text, plain
from assay.ask.profile import padded
from assay.ask.query.names import combination
from assay.ask.query.snapshot import Book, Snapshot
from assay.ask.retrieve.caveats import Caveats, quoted
from assay.ask.retrieve.classes import classes_in
from assay.ask.retrieve.conflicts import conflicts, same_product
from assay.ask.retrieve.findings import Findings, Pick
from assay.ask.retrieve.lookup import Found, Lookup, Taken
from assay.ask.retrieve.matching import CLASS, Concept, Form
from assay.ask.retrieve.meaning import Meaning
from assay.ask.retrieve.qualifiers import asked, of_kind
from assay.ask.retrieve.ranking import Ranker
from assay.ask.retrieve.restrictions import Concern, Screen
from assay.ask.retrieve.search import RAREST, Query, concept
from assay.ask.store import Hit
from assay.ask.store.base import tag

# In words
NARROW = 540
OVERVIEW = 600
EXHAUSTIVE = 6000
INTRODUCTION = 220
OTHER_PRODUCT = 120

MAX_HITS = 60
MAX_HEADINGS = 3
MAX_SOUGHT = 8
SEARCH_COVERAGE = 0.66

# On the scale of the ranking
ABOUT = 6.0  # a document opens with what was asked
NEARLY_AS_GOOD = 1.5
OWN_LANGUAGE = 3.0


_NOT_FOR = re.compile(r"\b(?:not|no|khong|limitations? of use)\b")


class Retriever:
    def __init__(
        self, frame: Frame, query: Query, snapshot: Snapshot, meaning: Meaning | None = None
    ) -> None:
        self._frame, self._snapshot, self._meaning = frame, snapshot, meaning
        self._profile = snapshot.profiles[frame.profile]
        self._query = query
        self._rankers: dict[str, Ranker] = {}
        self._findings = Findings("section")
        self._caveats = Caveats(self._findings, frame, self._query, self._profile)

    def retrieve(self) -> Findings:
        frame, findings = self._frame, self._findings
        paired = self._profile.is_about_pairs(frame.facets)
        if frame.seeks_entities:
            self._seek()
        elif not frame.mentions:
            self._search()
        elif paired and len(frame.mentions) + len(frame.unknown) > 1:
            self._pairs()
        else:
            self._sections()
        if not findings.picks:
            findings.reason = findings.reason or "not_in_source"
        return findings

    def _books(self, mention: Mention) -> list[Book]:
        books = self._snapshot.books(self._frame.profile, mention.entities)
        if mention.how == "alias":
            said = plain(mention.said).split()[0]
            books = [
                book for book in books if any(said in plain(alias) for alias in book.entry.aliases)
            ] or books
        if routes := asked(self._frame, "route"):
            # A document that names no route may be on this one.
            books = [
                b for b in books if not routes.isdisjoint(of_kind(b.entry.qualifiers, "route") or routes)
            ] or books
        if forms := asked(self._frame, "form"):
            books = [book for book in books if forms.intersection(book.entry.qualifiers)] or books
        return [book for book in books if not combination(book.entry, self._profile)] or books

    def _lookup(self, book: Book, query: Query | None = None) -> Lookup:
        if query or book.entry.id not in self._rankers:
            ranker = Ranker(book, query or self._query, self._frame, self._profile, self._meaning)
            self._rankers[book.entry.id] = ranker
        return Lookup(self._rankers[book.entry.id], self._frame, self._profile)

    def concerns(self) -> list[Concern]:
        """What the subjects' documents, once searched, say against the things that were asked about."""
        rankers = (each for each in self._rankers.values() if each.book in self._findings.books)
        return [each for ranker in rankers for each in Screen(ranker, self._frame, self._profile).concerns()]

    def _keep(self, found: Found) -> None:
        findings = self._findings
        have = set(findings.picks)
        for pick, score, why in found.taken:
            if pick not in have:
                findings.picks.append(pick)
                findings.scores[pick] = score
                findings.record(pick, score, True, why)
        for pick, score, why in found.left:
            findings.record(pick, score, False, why)
        for table in found.tables[:2]:
            findings.point_to(table, gap=not found.taken or found.in_table)
            findings.reason = findings.reason or (None if found.taken else "quarantined")
        if found.rest:
            findings.cut_short = True
            headings = [heading for heading in dict.fromkeys(found.rest) if len(heading) < 90]
            findings.note(
                "goes_on",
                after=True,
                gap=self._frame.exhaustive,
                headings="; ".join(headings[:MAX_HEADINGS]) + "; …" * (len(headings) > MAX_HEADINGS),
            )

    def _sections(self) -> None:
        frame, findings = self._frame, self._findings
        # Guesses, and the ways to say what it is, compete in one look-up. Any other facet has its own.
        are_rivals = frame.hinted or set(frame.facets) <= set(self._profile.overview)
        parts = [frame.facets] if are_rivals else [[facet] for facet in frame.facets]
        findings.route = "section" if frame.facets or not frame.topics else "entity"
        budget = EXHAUSTIVE if frame.exhaustive else OVERVIEW if not frame.topics else NARROW
        budget = max(120, budget // (len(frame.mentions) * len(parts)))
        for mention in frame.mentions:
            books = self._books(mention)
            results = [self._for_facets(books, facets, budget) for facets in parts if facets or frame.topics]
            asks_what_it_is = set(frame.facets) <= set(self._profile.overview) and not self._query.essential
            if asks_what_it_is and not any(each[0].taken for each in results):
                results = [self._introduction(books)]
            findings.books += dict.fromkeys([*(found.book for founds in results for found in founds), *books])
            for founds in results:
                for found in founds:
                    self._keep(found)
                self._caveats.on_facet(founds[0])
            self._caveats.on_product(
                mention, [found for founds in results for found in founds if found.taken]
            )
        self._caveats.on_comparison()
        if len(frame.mentions) > 1 and findings.picks and self._profile.measures(frame.facets):
            findings.note("each_alone", gap=False)
        if frame.unknown:
            findings.note("unknown", name=", ".join(frame.unknown))
            findings.reason = "unknown_entity"

    def _introduction(self, books: list[Book]) -> list[Found]:
        """What an entity is. A document with no summary says so in its opening."""
        founds = self._for_facets(
            books, self._profile.overview[:1], EXHAUSTIVE if self._frame.exhaustive else INTRODUCTION
        )
        if founds[0].taken:
            return founds
        found = Found(books[0], founds[0].facet, "stand_in")
        opening = books[0].parents[0]
        is_on_something_else = any(self._profile.facet(name).narrow for name in opening.facets)
        for number in () if is_on_something_else else opening.passages:
            found.take(Pick(books[0], number), 0.0, "opens the document")
        return [found]

    def _for_facets(self, books: list[Book], facets: list[str], budget: int) -> list[Found]:
        """The document that answers best, then any that disagree with it or describe another product."""
        required = tuple(topic for topic in self._query.topics if topic.said in self._frame.required)
        if self._profile.warns(facets) and not self._frame.topics:
            budget *= 2
        facets = [*facets, *(other for name in facets for other in self._profile.facet(name).includes)]
        founds = [self._lookup(book).find(facets, budget, required) for book in books]
        exact = self._frame.mentions[0].said.lower()
        founds.sort(
            key=lambda f: (
                not f.taken,
                f.how != "section",
                -round(self._merit(f) + (f.book.entry.entity.lower() == exact)),
            )
        )
        best, kept = founds[0], founds[:1]
        for other in (each for each in founds[1:] if each.taken and each.how == best.how):
            if same_product(best.book, other.book, self._profile):
                kept.append(self._differences(best, other))
            elif not any(each.taken and same_product(each.book, other.book, self._profile) for each in kept):
                briefly = self._lookup(other.book).find(facets, OTHER_PRODUCT, required)
                kept.append(replace(briefly, rest=[], tables=[]))
                self._findings.note("several_products", gap=False)
        return kept

    def _differences(self, best: Found, other: Found) -> Found:
        """What a second source on the same product denies, or gives for people whom the first leaves out."""
        clashes = list(conflicts(best.picks, other.picks, best.facet, self._profile))
        self._findings.conflicts += clashes
        taken = [Taken(theirs, other.score, "disagrees with another source") for _, theirs in clashes]
        if self._profile.measures([best.facet or ""]) and len(other.taken) < 10:
            groups = [of_kind(pick.passage.qualifiers, "population") for pick in best.picks]
            theirs = ((each, of_kind(each.pick.passage.qualifiers, "population")) for each in other.taken)
            taken += [each for each, people in theirs if people and not any(map(people.issubset, groups))]
        if not taken:
            self._findings.record(other.picks[0], other.score, False, "another source says the same")
        return Found(other.book, best.facet, taken=taken)

    def _pairs(self) -> None:
        """Each entity's documents are searched for the others, and only text that mentions one is taken."""
        frame, findings = self._frame, self._findings
        findings.route = "pairs"
        facet = next(facet for facet in frame.facets if self._profile.facet(facet).pairs)
        names = [*frame.mentions, *(Mention(said=name, entities=[]) for name in frame.unknown)]
        founds: list[tuple[Found, Mention, tuple[Concept, ...]]] = []
        for mention in frame.mentions:
            partners = [o for o in names if o is not mention and frame.added in ("", mention.said, o.said)]
            options = []
            for book in self._books(mention):
                others = tuple(self._as_concept(other, mention, book) for other in partners)
                query = Query((*others, *self._query.topics), self._query.echoes, alongside=True)
                found = self._lookup(book, query).find([facet], NARROW // len(frame.mentions), others)
                options.append((found, mention, others))
            founds.append(max(options, key=lambda option: self._merit(option[0])))
        for found, mention, _ in sorted(founds, key=lambda row: -row[0].score):
            self._keep(found)
            findings.books.append(found.book)
            self._caveats.on_product(mention, [found] * bool(found.taken))
        strengths = {
            other.said: max(
                other.strength(p.book.terms[p.number] + p.book.head(p.number)) for p in found.picks
            )
            for found, _, others in founds
            if found.picks
            for other in others
        }
        said = ", ".join(name.said for name in names)
        if not findings.picks or (
            len(names) > 2 and not frame.added and sum(map(bool, strengths.values())) < len(names) - 1
        ):
            findings.note("no_pair", names=said)
            self._caveats.on_silence()
        elif max(strengths.values()) <= CLASS:
            findings.note("by_class", name=max(strengths, key=lambda name: strengths[name]))
        if frame.unknown:
            findings.note("unknown_partner", after=bool(findings.picks), name=", ".join(frame.unknown))
            findings.reason = findings.reason or ("unknown_entity" if findings.picks else None)

    def _merit(self, found: Found) -> float:
        return found.score + OWN_LANGUAGE * (found.book.language == self._frame.language)

    def _as_concept(self, other: Mention, subject: Mention, book: Book) -> Concept:
        names = [
            other.said,
            *(
                entity.split()[0]
                for entity in other.entities
                if plain(entity).split()[0] not in self._profile.naming.suffixes
            ),
        ]
        question = Text(self._frame.standalone_query, self._frame.language)

        def forms(names: list[str]) -> list[Form]:
            return [
                form for name in names for form in concept(name, self._profile, question, lambda _: 0).forms
            ]

        # A document speaks of its own class throughout, which says nothing of taking two of them.
        own = {form.terms for form in forms(subject.entities)}
        name = Concept(other.said, tuple(forms(names)), RAREST)
        theirs = self._snapshot.books(self._frame.profile, other.entities)
        every = (*name.forms, *classes_in(name, book, theirs, self._profile))
        kept = (form for form in every if form.terms not in own or form.worth > CLASS)
        return Concept(other.said, tuple(dict.fromkeys(kept)), RAREST, known=True)

    def _hits(self, facet: str = "") -> list[tuple[Hit, float]]:
        terms = self._query.terms(self._snapshot.frequencies)
        hits = self._snapshot.store.search(terms, tag(self._frame.profile, facet), MAX_HITS)
        hits += self._meaning.near(tag(self._frame.profile, facet)) if self._meaning else []
        scored = [(hit, self._query.coverage(f" {hit.terms} ")) for hit in dict.fromkeys(hits)]
        return sorted(
            scored, key=lambda row: (-round(row[1], 3), len(row[0].terms), row[0].document, row[0].parent)
        )

    def _seek(self) -> None:
        """ "What treats X?": one passage from each entity whose section on that has X."""
        findings, facet = self._findings, self._frame.facets[0]
        findings.route = "by_" + facet
        seen: set[str] = set()
        for hit, coverage in self._hits(facet):
            entity = (
                self._snapshot.entries[hit.document].entity
                if hit.document in self._snapshot.entries
                else None
            )
            if coverage < 0.8 or entity in seen:
                continue
            book = self._snapshot.book(hit.document)
            for index in book.parents[hit.parent].passages:
                pick = Pick(book, index)
                told = plain(" ".join([*pick.passage.context, pick.passage.text]))
                denied = facet == self._profile.sought_by and _NOT_FOR.search(told)
                if (
                    self._query.coverage(book.terms[index]) >= 0.8
                    and pick.passage.kind != "quarantined"
                    and facet in pick.passage.facets
                ):
                    findings.record(
                        pick, coverage, not denied, "denies it" if denied else "mentions what was asked"
                    )
                    if not denied:
                        findings.picks.append(pick)
                        seen.add(book.entry.entity)
                        break
            if len(seen) == MAX_SOUGHT:
                break
        if findings.picks:
            findings.note(
                "sought_some" if len(seen) == MAX_SOUGHT else "sought",
                after=True,
                gap=len(seen) == MAX_SOUGHT,
            )
        else:
            findings.note(
                "nothing_found", after=True, topics=quoted(self._frame.topics, self._frame.standalone_query)
            )

    def _search(self) -> None:
        """No entity is named. Amounts are never offered this way, since they may be for anything."""
        findings, frame = self._findings, self._frame
        findings.route = "search"
        enough = SEARCH_COVERAGE if self._profile.naming.common else 0.99
        ranked = self._hits()
        hits = lexical = [hit for hit, coverage in ranked if coverage >= enough]
        if not hits and self._meaning and self._profile.naming.common:
            hits = self._meaning.near(tag(frame.profile))[:3]
        books = [
            self._snapshot.book(document)
            for document in list(dict.fromkeys(hit.document for hit in hits))[:10]
        ]
        founds = []
        for book in books:
            # The words of its name are true of every passage in it.
            name = padded(book.entry.entity)
            rest = (
                tuple(topic for topic in self._query.topics if not topic.strength(name)) or self._query.topics
            )
            found = self._lookup(book, Query(rest, self._query.echoes)).find(frame.facets[:1], NARROW // 3)
            # A document opens by saying what it is about.
            found.score += ABOUT * self._query.coverage(name + book.terms[0])
            whole = any(self._query.coverage(book.terms[pick.number]) > 0.99 for pick in found.picks[:1])
            safe = whole and not any(pick.has_amount for pick in found.picks)
            if found.taken and (self._profile.naming.common or safe):
                founds.append(found)
        founds.sort(key=lambda found: -found.score)
        for found in founds[:3]:
            if found.score >= founds[0].score - NEARLY_AS_GOOD:
                self._keep(found)
                if not lexical:
                    findings.note("by_meaning")
        if not findings.picks:
            held = "".join(f" {hit.terms} " for hit, _ in ranked)
            absent = [topic.said for topic in self._query.topics if not topic.strength(held)]
            topics = quoted(absent or frame.topics, frame.standalone_query)
            findings.note("nothing_found" if absent else "not_together", after=True, topics=topics)
        elif not self._profile.naming.common:
            findings.note("no_subject")
