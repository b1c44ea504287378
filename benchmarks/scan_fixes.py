"""Is the SARIF valid, and does each fix in it work when another program applies it?

    python -m benchmarks.scan_fixes SCHEMA FOLDER...

SCHEMA is OASIS's sarif-schema-2.1.0.json. Each fix is applied to a copy, with no other in its file. The
file must parse, and a new scan must have one finding fewer there and none more. None of the code is run.
"""

import argparse
import ast
import json
import shutil
import subprocess
import tempfile
import warnings
from collections import Counter, defaultdict
from itertools import zip_longest
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import jsonschema_rs
import tree_sitter
import tree_sitter_python

from benchmarks.table import print_table
from benchmarks.tools import ASSAY
from tests.scan import sarif_applier


def scan(folder: Path, validator: jsonschema_rs.Validator, *options: str) -> list[dict[str, Any]]:
    command = [ASSAY, "scan", ".", "--no-cache", "--sarif", "../scan.sarif", *options]
    subprocess.run(command, cwd=folder, capture_output=True)
    log = json.loads((folder.parent / "scan.sarif").read_text())
    validator.validate(log)
    return log["runs"][0]["results"]


def kind(result: dict[str, Any]) -> tuple[str, str]:
    return unquote(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]), result["ruleId"]


def parsers_that_accept(code: bytes) -> set[str]:
    """Some files have syntax newer than the Python that runs this."""
    tree = tree_sitter.Parser(tree_sitter.Language(tree_sitter_python.language())).parse(code)
    accepted = set() if tree.root_node.has_error else {"tree-sitter"}
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(code)
    except SyntaxError:
        return accepted
    return accepted | {"python"}


def measure(original: Path, validator: jsonschema_rs.Validator) -> list[object]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(original, Path(scratch, "copy"), symlinks=True))
        results = scan(folder, validator)
        before, by_file = Counter(map(kind, results)), defaultdict(list)
        for result in (result for result in results if "fixes" in result):
            by_file[kind(result)[0]].append(result)
        parsed = clean = 0
        for turn in zip_longest(*by_file.values()):
            chosen = [result for result in turn if result]
            for result in chosen:
                ((name, replacements),) = sarif_applier.changes(result["fixes"][0])
                old = (original / name).read_bytes()
                (folder / name).write_bytes(new := sarif_applier.applied(old, replacements))
                parsed += parsers_that_accept(new) >= parsers_that_accept(old)
            after = Counter(map(kind, scan(folder, validator, "--no-fixes")))
            for name, rule in map(kind, chosen):
                added = any(file == name for file, _ in after - before)
                clean += after[name, rule] < before[name, rule] and not added
                shutil.copy(original / name, folder / name)
    return [original.name, len(results), sum(map(len, by_file.values())), parsed, clean]


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("schema", type=Path)
    cli.add_argument("folders", nargs="+", type=Path)
    args = cli.parse_args()
    validator = jsonschema_rs.validator_for(json.loads(args.schema.read_text()), validate_formats=True)
    rows = [measure(folder, validator) for folder in args.folders]
    print_table([["Code", "Findings", "Fixes", "Parse", "Rescan clean"], *rows])
    print("\nEvery SARIF file is valid.")


if __name__ == "__main__":
    main()
