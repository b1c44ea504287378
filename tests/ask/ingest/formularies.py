# ruff: noqa: E501  Each list of words reads best whole.
"""Seeded formularies whose tree is known, in layouts made of independent traits, and what was misread of one."""

import random
import re
from dataclasses import dataclass
from itertools import count

from tests.ask.ingest import layouts
from tests.ask.ingest.layouts import Line, Panels, Part, Table
from tests.ask.libraries import documents

NAMES = [
    "Alfazine",
    "Bemtrapril",
    "Corvamycin",
    "Dexuprofen",
    "Elvatidine",
    "Fenorex",
    "Gavorin",
    "Hespuzo",
    "Ivrelk",
]
WORDS = {
    "en": {
        "indication": ["Gout", "Marsh Fever", "Otitis media", "Prevention of migraine", "Endocarditis", "Severe pain"],
        "route": ["By mouth", "Intravenous", "Rectal"],
        "people": ["Adults", "Children 1 to 11 years", "Neonates"],
        "phase": ["Initial dose", "Maintenance"],
        "weight": ["Under 40 kg", "40 kg and over"],
        "special": ["Renal impairment", "Hepatic impairment", "With ciclosporin", "Haemodialysis"],
        "sections": ["Indications", "Dosage", "Contraindications"],
        "doses": ["{} mg twice daily", "Give {} mg every 8 hours", "The dose is {} mg once daily, for as long as the symptoms last and then for two more days"],
        "limits": ["Maximum {} mg daily", "Do not exceed {} mg in 24 hours"],
        "closing": "Never give more than {} mg in one day.",
        "advice": "Review the response after one week.",
        "dose": "Dose",
        "texts": ["Infections and painful conditions that have not responded to rest and to other treatment.", "Known allergy, grade {}."],
    },
    "vi": {
        "indication": ["Viêm phổi", "Sốt rét", "Lậu", "Dự phòng phẫu thuật", "Loét tá tràng"],
        "route": ["Đường uống", "Tiêm tĩnh mạch", "Đặt trực tràng"],
        "people": ["Người lớn", "Trẻ em 1 - 11 tuổi", "Trẻ sơ sinh"],
        "phase": ["Liều khởi đầu", "Liều duy trì"],
        "weight": ["Dưới 40 kg", "Từ 40 kg trở lên"],
        "special": ["Suy thận", "Suy gan", "Lọc máu"],
        "sections": ["Chỉ định", "Liều dùng", "Chống chỉ định"],
        "doses": ["{} mg, ngày 2 lần", "Dùng {} mg mỗi 8 giờ", "{} mg mỗi ngày cho đến khi hết triệu chứng và thêm hai ngày sau đó để tránh tái phát"],
        "limits": ["Tối đa {} mg/ngày", "Không quá {} mg trong 24 giờ"],
        "closing": "Không dùng quá {} mg mỗi ngày.",
        "advice": "Đánh giá lại đáp ứng sau một tuần.",
        "dose": "Liều",
        "texts": ["Nhiễm khuẩn và các chứng đau không đáp ứng với nghỉ ngơi hoặc thuốc khác.", "Mẫn cảm độ {}."],
    },
}  # fmt: skip
DIMENSIONS = ["indication", "route", "people", "phase", "weight"]
LINES = ["heading", "b", "i", "u", "capitals", "plain", "colon", "numbered", "item"]
RUN_INS = ["run-in", "b run-in", "i run-in", "item run-in", "one paragraph"]


@dataclass
class Fact:
    drug: str
    figure: int  # no other has it
    path: tuple[str, ...] = ()
    limits: tuple[int, ...] = ()
    facet: str = "dosage"


class Formulary:
    def __init__(self, seed):
        self._rng = rng = random.Random(seed)
        self.write = rng.choice([layouts.pdf, *layouts.FORMATS])
        self._words = WORDS[
            "en" if self.write in (layouts.pdf, layouts.ndjson) else rng.choice(["en", "en", "vi"])
        ]
        self.labels = [label for name in (*DIMENSIONS, "special") for label in self._words[name]]
        self.facts, self._figures = [], count(101)
        self._levels = rng.sample(DIMENSIONS[:3], rng.choice([1, 2, 2, 3]))
        if len(self._levels) < 3 and rng.random() < 0.3:
            self._levels.append(rng.choice(DIMENSIONS[3:]))
        self.styles = self._styles()
        self._is_indented, self._stop = rng.random() < 0.25, rng.choice([".", ".", ""])
        self._has_panels = rng.random() < 0.2
        self._titles = rng.choice(["heading", "heading", "b", "run-in"])
        names = rng.sample(NAMES, 1 if self.write is layouts.xml else rng.choice([1, 2, 3]))
        self._books = list(map(self._monograph, names))

    def _styles(self):
        """Only an item stands under an item, and a heading only under a heading."""
        styles = []
        for level in self._levels:
            possible = LINES[bool(styles) and styles[-1] != "heading" :] + RUN_INS[:3]
            if level == self._levels[-1]:
                possible += [*RUN_INS * 2, "table", "table"]
            if styles[-1:] == ["item"]:
                possible = ["item", *["item run-in"] * 3 * (level == self._levels[-1])]
            styles.append(self._rng.choice(possible))
        return styles

    def _monograph(self, drug):
        rng, words, closing = self._rng, self._words, ()
        # Without a paragraph of its own, a limit on all the doses reads as the last one's.
        if rng.random() < 0.2 and self.write not in (layouts.ndjson, layouts.txt):
            closing = (next(self._figures),)
        doses = self._level(Fact(drug, 0, limits=closing), 0, 0)
        if rng.random() < 0.3 and self.styles[0] != "table":
            doses += self._branch(
                Fact(drug, 0, (rng.choice(words["special"]),), closing), 0, 0, 3, is_leaf=True
            )
        doses += [Line([(words["closing"].format(figure), "")]) for figure in closing]
        self.facts.append(allergy := Fact(drug, next(self._figures), facet="contraindications"))
        uses, warning = ([Line([(text.format(allergy.figure), "")])] for text in words["texts"])
        return [Part([Line([(drug, "")], 1)]), *map(self._section, words["sections"], (uses, doses, warning))]

    def _section(self, title, body):
        if self._titles == "heading" or self.write in (layouts.xml, layouts.jsonl, layouts.ndjson):
            return Part([Line([(title, "")], 2)], body)
        if self._titles == "run-in" and len(body) == 1 and isinstance(body[0], Line):
            return Part([], [Line([(f"{title}:", "b"), (" ", ""), *body[0].runs])])
        return Part([Line([(title + ":" * (self._titles == "run-in"), "b")])], body)

    def _level(self, above, level, depth):
        rng, known, style = self._rng, self._words[self._levels[level]], self.styles[level]
        labels = sorted(rng.sample(known, rng.choice([1, 2, 2, 2]) if level else 2), key=known.index)
        facts = [Fact(above.drug, 0, (*above.path, label), above.limits) for label in labels]
        if style == "table":
            return [Table([["", self._words["dose"]], *([f.path[-1], self._dose(f, 2)] for f in facts)])]
        is_last = level + 1 == len(self._levels)
        sides = [
            self._branch(fact, level, depth, number, is_leaf=is_last or rng.random() < 0.15)
            for number, fact in enumerate(facts, 1)
        ]
        lines = [line for side in sides for line in side]
        if style == "one paragraph":
            return [Line([run for line in lines for run in (*line.runs, (" ", ""))], indent=lines[0].indent)]
        are_panels = self._has_panels and not level and style in LINES[:4] and "table" not in self.styles
        return [Panels(sides)] if are_panels else lines

    def _dose(self, fact, forms=3):
        fact.figure = next(self._figures)
        self.facts.append(fact)
        return self._rng.choice(self._words["doses"][:forms]).format(fact.figure)

    def _leaf(self, fact, depth, indent):
        rng, text = self._rng, self._dose(fact)
        stop = "." if "one paragraph" in self.styles or self.write is layouts.ndjson else self._stop
        if rng.random() < 0.7:
            has_advice = not depth and rng.random() < 0.15
            return [
                Line(
                    [(f"{text}. {self._words['advice']}" if has_advice else text + stop, "")],
                    0,
                    depth,
                    indent,
                )
            ]
        fact.limits += (next(self._figures),)
        limit = rng.choice(self._words["limits"]).format(fact.limits[-1])
        texts = rng.choice([[f"{text}. {limit}"], [f"{text} ({limit.lower()})"], [text, limit]])
        return [Line([(text + stop, "")], 0, depth, indent) for text in texts]

    def _branch(self, fact, level, depth, number, *, is_leaf):
        style, label, indent = self.styles[level], fact.path[-1], level * self._is_indented
        depth += style.startswith("item")
        if is_leaf:
            below = self._leaf(fact, depth + bool(depth), indent + self._is_indented)
        else:
            below = self._level(fact, level + 1, depth)
        first, tag = below[0], style[0] if style[1:2] in ("", " ") else ""
        if style in RUN_INS and (is_leaf or self.styles[level + 1] in RUN_INS[:3]):
            return [Line([(f"{label}:", tag), (" ", ""), *first.runs], 0, depth, indent), *below[1:]]
        counter = f"{'abc'[number - 1]}) " if "numbered" in self.styles[:level] else f"{number}. "
        text = {"capitals": label.upper(), "numbered": counter + label}.get(style, label)
        text += ":" * (style == "colon" or style in RUN_INS)
        return [Line([(text, tag)], (3 + level) * (style == "heading"), depth, indent), *below]

    def saved(self, folder):
        self.write(path := folder / f"formulary.{self.write.__name__}", self._books, self._rng)
        return path

    def verdicts(self, path):
        """For each fact: "right", "doubted", or what is wrong with it and is not marked."""
        stored = [(name, d.sections[p.section], p) for name, d in documents(path).items() for p in d.passages]
        return [self._verdict(fact, stored) for fact in self.facts]

    def _verdict(self, fact, stored):
        found = [each for each in stored if _has(each[2].text, fact.figure)]
        if not found:
            return f"lost: {fact}"
        name, title, passage = found[0]
        if passage.kind == "quarantined":
            return "doubted"
        if name != fact.drug:
            return f"under {name}: {fact}"
        if fact.facet != "dosage":
            return "right" if fact.facet in passage.facets else f"in {title}: {fact}"
        above = [each for each in passage.governors if each.role != "note"]
        said = " | ".join(
            [
                title,
                *(each.text for each in passage.governors),
                *(c.column for c in passage.cells),
                passage.text,
            ]
        )
        sure = " | ".join([title, *(each.text for each in above if each.sure), passage.text]).lower()
        wider = {each.text for each in passage.governors}
        near = [p.text for n, _, p in stored if n == name and _path(p) <= wider | {passage.text}]
        faults = {
            f"in {title}": fact.facet not in passage.facets,
            "wrong condition": any(each.lower() in sure and each not in fact.path for each in self.labels),
            "missing condition": any(label.lower() not in said.lower() for label in fact.path),
            "limit cut off": any(not _has(" ".join([said, *near]), limit) for limit in fact.limits),
        }
        if not passage.doubts and any(faults.values()):
            return f"{next(filter(faults.get, faults))}: {fact}"
        return "right" if not passage.doubts and all(each.sure for each in above) else "doubted"


def _has(text, figure):
    return bool(re.search(rf"\b{figure}\b", text))


def _path(passage):
    return {each.text for each in passage.governors if each.sure and each.role != "note"}
