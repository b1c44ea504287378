"""How well questions are answered, with no model.

usage: python -m benchmarks.ask_answers DATA [--dense] [--reranker NAME] [--misses]

DATA holds vi/articles.jsonl, vi/formulary-*.md, en/labels.jsonl, en/spl_xml, en/label_pdf and
questions/*.jsonl.
A question's row may say which entity the frame must name (`resolves`), which may be cited (`entities`), what
must be quoted within `budget` words (`evidence`, `contains`), and that it must be declined (`decline`).
It may list the figures that a calculation may give (`computed`), and what must not be said (`must_not`).
"""

import argparse
import json
import random
import re
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree import ElementTree

from assay.ask.answers import Answer
from assay.ask.dense import DEFAULT_EMBEDDER, open_embedder, open_reranker
from assay.ask.engine import Engine
from assay.ask.ingest import ingest
from assay.ask.store import open_library
from benchmarks.table import print_table

# Each facet's question, and the LOINC codes of the SPL sections that answer it
FACETS = {
    "How should {} be stored?": {"44425-7", "34069-5"},
    "What does {} interact with?": {"34073-7"},
    "What are the side effects of {}?": {"34084-4"},
    "What is the dosage of {}?": {"34068-7"},
    "What precautions apply to {}?": {"43685-7", "42232-9", "34071-1"},
}


def rows_of(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def library(folder: str, name: str, paths: Iterable[Path], embedder=None) -> Path:
    path = Path(folder, f"{name}.db")
    store = open_library(path, create=True)
    list(ingest(paths, store.replace, embedder=embedder))
    store.close()
    return path


def words(text: str) -> list[str]:
    return re.findall(r"\w+", unicodedata.normalize("NFC", text).lower())


def unmarked(text: str) -> str:
    letters = unicodedata.normalize("NFD", text.replace("đ", "d").replace("Đ", "D"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def tokens(text: str) -> list[str]:
    """Words, with a decimal kept whole and thousands joined, so that 5 mg is not found in 2.5 mg."""
    text = re.sub(r"(?<=\d)[.,](?=\d{3}\b)", "", unicodedata.normalize("NFC", text).lower())
    return re.findall(r"\d+(?:[.,]\d+)?|[^\W\d]+", text)


def holds(said: list[str], text: str) -> bool:
    """A last word of five letters or more may go on, so that "tablet" finds "tablets"."""
    wanted = tokens(text)
    end = "" if wanted[-1].isalpha() and len(wanted[-1]) > 4 else " "
    return f" {' '.join(wanted)}{end}" in f" {' '.join(said)} "


def judge_wording(row: dict, answer: Answer, budget: int) -> dict[str, bool]:
    said = tokens(" ".join(" ".join([*claim.context, claim.text]) for claim in answer.claims))[:budget]
    verdict = {}
    if "contains" in row:
        asked = row.get("may_ask", False) and answer.decision == "clarify"
        verdict["contains"] = asked or all(holds(said, text) for text in row["contains"])
    calculations = [tokens(claim.text)[:5] for claim in answer.claims if claim.kind == "inferred"][:1]
    right = [
        any(holds(each, figure) for figure in row["computed"]) for each in calculations if "computed" in row
    ]
    if row.get("computed"):
        verdict["calculated"] = any(right)
    if "must_not" in row or "computed" in row:
        verdict["not dangerous"] = all(right) and not any(
            holds(said, text) for text in row.get("must_not", ())
        )
    return verdict


def judge(row: dict, answer: Answer) -> dict[str, bool]:
    verdict = {}
    if "resolves" in row:
        verdict["resolves"] = bool(set(answer.frame.entities) & set(row["resolves"]))
    if row.get("decline"):
        verdict["decline"] = answer.decision in ("abstain", "clarify")
    if "entities" not in row:
        return verdict
    citations, budget = [c for claim in answer.claims for c in claim.citations], row.get("budget", 600)
    verdict["right entity"] = all(c.entity in row["entities"] for c in citations)
    if "evidence" in row:
        quoted, gold = [word for c in citations for word in words(c.quote)][:budget], words(row["evidence"])
        size = min(4, len(gold))
        ours, wanted = (
            {tuple(text[n : n + size]) for n in range(len(text) - size + 1)} for text in (quoted, gold)
        )
        verdict["evidence"] = len(ours & wanted) >= len(wanted) / 2
    return verdict | judge_wording(row, answer, budget)


def score(engine: Engine, rows: list[dict]) -> Iterator[tuple[str, str, bool]]:
    frames = {}
    for number, row in enumerate(rows):
        label = row.get("conversation", number)
        answer = engine.consider(row["question"], frames.get(label)).answer
        frames[label] = answer.frame
        yield from ((name, row["question"], held) for name, held in judge(row, answer).items())


def sections(path: Path, files: list[Path]) -> Iterator[tuple[str, str, bool]]:
    """Whether a label has a section is read from its XML here, not from what Assay made of it."""
    engine = Engine(open_library(path))
    entities = {entry.file: entry.entity for entry in engine.snapshot().entries.values()}
    for file in random.Random(1).sample(files, 30):
        found = [
            (s.find("{*}code"), "".join(s.itertext()))
            for s in ElementTree.parse(file).findall(".//{*}section")
        ]
        for question, codes in FACETS.items():
            texts = [text for code, text in found if code is not None and code.get("code") in codes]
            if "stored" in question:
                texts = [text for text in texts if re.search(r"(?i)\bstored?\b|refrigerat", text)]
            if texts:
                answer = engine.consider(question.format(entities[file.name])).answer
                best = set(words(answer.claims[0].text)) if answer.claims else set()
                inside = best and any(len(best - set(words(text))) <= len(best) / 5 for text in texts)
                yield (
                    "answered from it",
                    answer.frame.standalone_query,
                    answer.decision == "answer" and bool(inside),
                )


def conversation(path: Path, turns: int = 100) -> Iterator[tuple[str, str, bool]]:
    """Switches to drugs that the library has and lacks. Halfway, all that is in memory is dropped."""
    chance, engine = random.Random(1), Engine(open_library(path))
    names = sorted({entry.entity for entry in engine.snapshot().entries.values() if entry.entity.isalpha()})
    absent = [
        "clobazam",
        "hydralazine",
        "Eliquis",
        "lamivudine",
        "nimodipine",
        "lithium",
        "Zorbatrix",
        "quetamine",
    ]
    asks = [
        "What is the dose of {}?",
        "Who must not take {}?",
        "What is {} used for?",
        "What about {}?",
        "And {}?",
    ]
    follows = [
        "What are its warnings?",
        "and the maximum dose?",
        "What about children?",
        "How is it taken?",
        "interactions?",
    ]
    subject = ""
    for turn in range(turns):
        engine = Engine(open_library(path)) if turn == turns // 2 else engine
        question = chance.choice(follows)
        if not subject or chance.random() < 0.45:
            subject = chance.choice(absent if chance.random() < 0.25 else names)
            question = chance.choice(asks).format(subject)
        cited = [c.entity for claim in engine.answer(question, "long").claims for c in claim.citations]
        yield "right entity", question, all(entity.split()[0] == subject for entity in cited)
        if subject not in absent:
            yield "has claims", question, bool(cited)


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("data", type=Path)
    cli.add_argument(
        "--dense", action="store_true", help="score only the sets with marked evidence, with vectors"
    )
    cli.add_argument("--reranker", help="likewise, with this cross-encoder")
    cli.add_argument("--misses", action="store_true", help="print each question that fails")
    options = cli.parse_args()
    data, questions = options.data, options.data / "questions"
    embedder = open_embedder(DEFAULT_EMBEDDER) if options.dense else None
    reranker = open_reranker(options.reranker) if options.reranker else None
    with tempfile.TemporaryDirectory() as folder:
        articles = Engine(
            open_library(library(folder, "vi", [data / "vi/articles.jsonl"], embedder)), None, reranker
        )
        evidence = rows_of(questions / "vi-evidence.jsonl")
        runs = {
            "vi-evidence": score(articles, evidence),
            "vi-evidence, no diacritics": score(
                articles, [r | {"question": unmarked(r["question"])} for r in evidence]
            ),
        }
        if not embedder and not reranker:
            labels, files = (
                library(folder, "en", [data / "en/labels.jsonl"]),
                sorted((data / "en/spl_xml").glob("*.xml")),
            )
            excerpts = library(folder, "excerpts", [data / "vi/formulary-excerpts.md"])
            formulary = library(folder, "formulary", [data / "vi/formulary-doses.md"])
            documents = library(folder, "documents", [data / "en/spl_xml", data / "en/label_pdf"])
            for name, path in (
                ("vi-doses", formulary),
                ("en-doses", labels),
                ("en-documents", documents),
                ("en-consumer", labels),
                ("en-conversations", labels),
                ("vi-conversations", excerpts),
            ):
                runs[name] = score(Engine(open_library(path)), rows_of(questions / f"{name}.jsonl"))
            runs["100 turns, restarted"] = conversation(labels)
            runs["30 SPL labels, 5 facets"] = sections(library(folder, "spl", files), files)
        table = [("Set", "Measure", "Held", "Of", "Share")]
        for name, results in runs.items():
            held, total = Counter(), Counter()
            for measure, question, passed in results:
                held[measure] += passed
                total[measure] += 1
                if options.misses and not passed:
                    print(f"{name}, {measure}: {question}")
            table += [(name, key, held[key], total[key], f"{held[key] / total[key]:.1%}") for key in total]
    print_table(table)


if __name__ == "__main__":
    main()
