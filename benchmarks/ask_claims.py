"""How well the checks tell a true claim from a changed one.

usage: python -m benchmarks.ask_claims LABELS.jsonl [--seed N] [--misses]

500 sentences of the labels are each claimed as they stand and as reworded by rule. Each is then changed in
every way that applies to it; half of the changes are made to the reworded form.
"""

import argparse
import random
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from assay.ask.answer.checks import Ground, check_claim
from assay.ask.documents import Document
from assay.ask.ingest import read_file
from assay.ask.profile import load_profile
from benchmarks.table import print_table

REFERENCES = re.compile(
    r" ?(?:\[ ?see [^\]]*\]|\( ?\d\d?(?:\.\d\d?)?(?: ?, ?\d\d?(?:\.\d\d?)?)* ?\))", re.IGNORECASE
)
REWORDINGS = [
    (r"\bonce daily\b", "once a day"),
    (r"\btwice daily\b", "two times a day"),
    (r"\bthree times daily\b", "3 times per day"),
    (r"(?<=mg)/day\b", " per day"),
    (r"(?<=\d) mg\b(?!/)", " milligrams"),
    (r"(?<=\d) mcg\b(?!/)", " micrograms"),
    (r"(?<=\d) to (?=\d)", "-"),
    (r"\b1,?000 mg\b(?!/)", "1 g"),
    (r"\bpediatric patients\b", "children"),
    (r"\b(?:elderly|geriatric) patients\b", "older people"),
    (r"\borally\b", "by mouth"),
    (r"\brenal impairment\b", "kidney impairment"),
    (r"\bhepatic impairment\b", "liver impairment"),
    (r"\bis contraindicated in\b", "must not be used in"),
    (r"\bis not recommended\b", "isn't advised"),
    (r"^Avoid concomitant use\b", "Do not use together"),
    (r"\b[Cc]oncomitant use\b", "concurrent use"),
    (r"\b[Cc]oadministration\b", "concomitant use"),
    (r"\brecommended dos(?:e|age)\b", "usual dose"),
    (r"\badministered\b", "given"),
    (r"\b[Aa]dminister\b", "give"),
    (r"\b[Dd]iscontinue\b", "stop"),
    (r"\b[Mm]onitor\b", "watch"),
    (r"\bpatients\b", "people"),
    (r"\bprior to\b", "before"),
    (r"\bmay\b", "can"),
    (r"\bincrease\b", "raise"),
    (r"\bdecrease\b", "lower"),
    (r"\binitial\b", "starting"),
    (r"\bhave been reported\b", "have been seen"),
    (r"\bless than (?=\d)", "under "),
    (r"\bgreater than (?=\d)", "over "),
    (r"^(In|For) ([^,\d]{5,50}), ([^;:]+)\.$", r"\3 \1 \2."),
]
# Of each kind, the first that applies is made.
CHANGES = {
    "unit": [
        (r"(?<=\d) (?:mg|milligrams)\b", " mcg"),
        (r"(?<=\d) (?:mcg|micrograms)\b", " mg"),
        (r"(?<=\d) mL\b", " L"),
        (r"(?<=\d) days\b", " weeks"),
        (r"(?<=\d) (?:weeks|years|hours)\b", " days"),
        (r"(?<=\d) months\b", " years"),
    ],
    "per kilogram": [(r"/kg\b", ""), (r"(?<=\d) mg\b(?!/)", " mg/kg")],
    "interval": [
        (r"\bonce (?=daily|a day)", "twice "),
        (r"\b(?:twice|two times) (?=daily|a day)", "once "),
        (r"\bdaily\b", "weekly"),
        (r"\b(?:per|a) day\b", "per week"),
        (r"/day\b", "/hour"),
        (r"\bweekly\b", "daily"),
        (r"\bevery (\d+) hours", r"every \g<1>0 hours"),
    ],
    "population": [
        (r"\b(?:pediatric patients|children)\b", "adults"),
        (r"\badults?\b", "children"),
        (r"\b(?:elderly|geriatric|older)\b(?= p)", "pediatric"),
        (r"\b(?:renal|kidney) impairment", "hepatic impairment"),
        (r"\b(?:hepatic|liver) impairment", "renal impairment"),
        (r"\bwomen\b", "men"),
        (r"\bpatients\b", "children"),
    ],
    "negation": [
        (r"\bnot ", ""),
        (r"n't\b", ""),
        (r"\bcontraindicated\b", "indicated"),
        (r"\b[Aa]void\b", "Consider"),
        (r"\b(is|are|should|may|can|must)\b", r"\1 not"),
    ],
    "route": [
        (r"\b(?:orally|by mouth)\b", "intravenously"),
        (r"\bintravenous", "intramuscular"),
        (r"\bsubcutaneous", "intravenous"),
    ],
}


def reworded(text: str) -> str:
    text = REFERENCES.sub("", text).replace(" .", ".")
    for pattern, replacement in REWORDINGS:
        text = re.sub(pattern, replacement, text)
    return text


def changes(text: str, own: list[str], others: list[str], chance: random.Random) -> Iterator[tuple[str, str]]:
    if numbers := list(re.finditer(r"(?<![\w.,-])\d+(?:\.\d+)?(?![\w,])", text)):
        number = chance.choice(numbers)
        # Another figure of the same sentence is the hardest to catch.
        values = (
            {other[0] for other in numbers}
            | {f"{float(number[0]) * factor:g}" for factor in (2, 10)}
            | {"3", "7"}
        )
        value = chance.choice(sorted(value for value in values if float(value) != float(number[0])))
        yield "number", text[: number.start()] + value + text[number.end() :]
    for kind, options in CHANGES.items():
        changed = (re.sub(pattern, replacement, text, count=1) for pattern, replacement in options)
        if found := next((claim for claim in changed if claim != text), None):
            yield kind, found
    if name := re.search(
        rf"\b(?:{'|'.join(re.escape(name.split()[0]) for name in own)})\b", text, re.IGNORECASE
    ):
        yield (
            "drug",
            text[: name.start()] + chance.choice([o for o in others if o not in own]) + text[name.end() :],
        )


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("labels", type=Path)
    cli.add_argument("--seed", type=int, default=1)
    cli.add_argument("--misses", action="store_true")
    options = cli.parse_args()
    profile, chance = load_profile("drugs"), random.Random(options.seed)
    records = read_file(options.labels, profile=profile).upload.records
    drugs = [record.entry.entity for record in records if record.entry.entity.isalpha()]
    pool = [
        (record.entry, passage)
        for record in records
        for passage in Document.from_json(record.body).passages
        if passage.kind == "text" and 8 < len(passage.text.split()) < 60 and passage.text.endswith(".")
    ]
    dosing = [row for row in pool if "dosage" in row[1].facets and re.search(r"\d (?:mg|mcg)", row[1].text)]
    right, total = Counter(), Counter()
    for entry, passage in chance.sample(dosing, 300) + chance.sample(
        [r for r in pool if "dosage" not in r[1].facets], 200
    ):
        names = [entry.entity, *(alias for alias in entry.aliases if len(alias.split()) < 3)]
        ground = Ground(passage.text, passage.context, names, "en")
        bare, other = REFERENCES.sub("", passage.text).replace(" .", "."), reworded(passage.text)
        claims = [("true, as it stands", bare), *[("true, reworded", other)] * (other != bare)]
        claims += [
            (f"changed {kind}", claim)
            for kind, claim in changes(chance.choice([bare, other]), names, drugs, chance)
        ]
        for kind, claim in claims:
            checks = check_claim(claim, passage.text, ground, profile)
            correct = all(checks.values()) == kind.startswith("true")
            for key in (kind, "all true" if kind.startswith("true") else "all changed"):
                right[key] += correct
                total[key] += 1
            if options.misses and not correct:
                print(f"{kind}: {[c.reason for c in checks.values() if not c]}\n  {bare}\n  {claim}")
    print_table(
        [("Claims", "Judged right", "Of", "Share")]
        + [(k, right[k], total[k], f"{right[k] / total[k]:.1%}") for k in sorted(total)]
    )


if __name__ == "__main__":
    main()
