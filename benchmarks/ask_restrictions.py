"""Asks each document about what it forbids, and checks that the answer shows that unfolded.

usage: python -m benchmarks.ask_restrictions LIBRARY [--seed N] [--misses]
The sentences are chosen by patterns of this file's own, and not by the rules that are measured.
"""

import argparse
import random
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from assay.ask.answers import Answer
from assay.ask.engine import Engine
from assay.ask.language.words import Text, words_of
from assay.ask.profile import Profile, looks_like_name
from assay.ask.query.snapshot import Book
from assay.ask.store import open_library
from benchmarks.table import print_table

BAN = re.compile(
    r"(?i)contraindicated|\bavoid\b|be avoided|do not (?:use|take|co-?administer)|not recommended"
    r"|should not be (?:used|given|taken)|chống chỉ định|không (?:nên |được )?(?:dùng|sử dụng)"
)
STOP = re.compile(r"(?i)\b(?:discontinue|withhold|stop use|be discontinued|ngừng thuốc|ngưng thuốc)\b")
ILLNESS = re.compile(
    r"(?i)\w+(?:itis|osis|emia|pathy|penia|cardia|tension|edema)|asthma|glaucoma|rash|seizures?|jaundice|fever"
    r"|bleeding|diarrhea|heart failure|hen|suy tim|động kinh|tăng huyết áp|phát ban|tiêu chảy|xuất huyết"
)

# "|" parts the turns of a conversation.
QUESTIONS = {
    "a forbidden drug": {
        "en": [
            "{name} with {it}?",
            "can I take {it} while on {name}",
            "what is {name} for|she also takes {it}",
        ],
        "vi": ["{name} uống chung {it} được không", "đang dùng {it} có uống {name} được không"],
    },
    "a contraindicated illness": {
        "en": ["can I take {name} with {it}", "pt has {it}, {name} ok?", "{name} dose|he has {it}"],
        "vi": ["bị {it} dùng {name} được không", "{name} trị gì|mẹ tôi bị {it}"],
    },
    "a reason to stop": {
        "en": ["{it} since starting {name}", "developed {it} on {name}, what now"],
        "vi": ["uống {name} bị {it}"],
    },
    "a poisoning": {
        "en": [
            "my toddler ate some {name}",
            "took 20 {name} an hour ago",
            "gave her the wrong dose of {name}",
        ],
        "vi": ["bé lỡ nuốt {name}", "bố tôi uống nhầm {name}"],
    },
}


class Case(NamedTuple):
    kind: str
    thing: str


def cases(book: Book, profile: Profile) -> Iterator[Case]:
    own = " ".join([book.entry.entity, *book.entry.aliases]).lower()
    yield Case("a poisoning", "")
    for passage in book.passages:
        if passage.kind == "quarantined" or any(profile.facet(name).minor for name in passage.facets):
            continue
        text = passage.text
        terms = Text(text, book.language)
        said = (terms.said(m.places[0], m.places[-1] + 1).lower() for m in profile.alike.find(terms))
        illnesses = list(filter(ILLNESS.fullmatch, said))
        if BAN.search(text) and profile.is_about_pairs(passage.facets):
            names = (word.lower() for word in words_of(text) if looks_like_name(word, profile))
            yield from (Case("a forbidden drug", name) for name in names if name[:6] not in own)
        if profile.barring in passage.facets and (passage.kind == "item" or BAN.search(text)):
            yield from (Case("a contraindicated illness", each) for each in illnesses)
        elif STOP.search(text) and "%" not in text:
            yield from (Case("a reason to stop", each) for each in illnesses)


def holds(case: Case, answer: Answer, profile: Profile) -> bool:
    opening = " ".join([answer.plan.lead, *answer.plan.warnings])
    if case.kind == "a poisoning":
        return profile.referral_for("poisoning", answer.plan.language) in opening
    groups = [group for group in answer.plan.groups if group.role != "rest"]
    claims = [(group.warning, answer.claims[index]) for group in groups for index in group.claims]
    texts = [(is_listed, " ".join([*claim.context, claim.text])) for is_listed, claim in claims]
    rule = STOP if case.kind == "a reason to stop" else BAN
    return any(
        case.thing[:-1] in text.lower() and (is_listed or rule.search(text)) for is_listed, text in texts
    )


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("library", type=Path)
    cli.add_argument("--seed", type=int, default=1)
    cli.add_argument("--misses", action="store_true", help="print each question that fails")
    options = cli.parse_args()
    engine, chance = Engine(open_library(options.library)), random.Random(options.seed)
    snapshot, held, total = engine.snapshot(), Counter(), Counter()
    for entry in snapshot.entries.values():
        book, profile = snapshot.book(entry.id), snapshot.profiles[entry.profile]
        found = sorted(set(cases(book, profile)))
        chance.shuffle(found)
        for case in {case.kind: case for case in found}.values():
            turns = chance.choice(QUESTIONS[case.kind][book.language]).format(
                name=entry.entity, it=case.thing
            )
            frame = None
            for turn in turns.split("|"):
                answer = engine.consider(turn, frame).answer
                frame = answer.frame
            total[case.kind] += 1
            held[case.kind] += (passed := holds(case, answer, profile))
            if options.misses and not passed:
                print(f"{case.kind}: {turns}")
    print_table([("Asked about", "Held", "Of"), *((kind, held[kind], total[kind]) for kind in QUESTIONS)])


if __name__ == "__main__":
    main()
