"""How many right fixes of a model get through the checks, and how many falsified ones.

    python -m benchmarks.scan_proposals tests/scan/fixes/proposals.toml

Each case is a file before its fix, after a right one, and after a near twin that is wrong. The fixes are
replayed through a scripted endpoint, with the templates off. None of the code is run.
"""

import argparse
import json
import re
import tempfile
import tomllib
from pathlib import Path

from assay.scan import Options, scan
from assay.scan.fixes.llm import consult
from tests.scripted_model import scripted

NOT_FOUND = "the scan does not report it"


def reply(before: str, after: str, code: str) -> str:
    """What a model that means to write `after` answers, when it is asked to rewrite `code`."""
    imports = [
        line
        for line in after.splitlines()
        if re.match("import |from ", line) and line not in before.splitlines()
    ]
    before, after = (re.sub(r"(?m)^(import|from) .*\n", "", text).strip() + "\n" for text in (before, after))
    head, _, tail = before.partition(code + "\n")
    if after.startswith(head) and after.endswith(tail):
        return "\n".join([*imports, after[len(head) : len(after) - len(tail)]])
    # It changes other lines too, so it writes out the whole function, after any constants that it adds.
    kept = set(re.split(r"\n\n+(?=\S)", before.strip()))
    blocks = [block for block in re.split(r"\n\n+(?=\S)", after.strip()) if block not in kept]
    constants = [block for block in blocks if "def " not in block]
    added = [line for block in constants for line in block.splitlines() if line not in before.splitlines()]
    return "\n".join([*imports, *added, *(block for block in blocks if block not in constants)])


def refusal(case: dict[str, str], which: str) -> str:
    """Why a proposal is not offered, or nothing if it is."""

    def answer(request: dict) -> dict:
        code = json.loads(request["messages"][-1]["content"])["code"]
        return {"is_vulnerable": True, "fix": {"code": reply(case["before"], case[which], code)}}

    with tempfile.TemporaryDirectory() as folder, scripted(answer) as endpoint:
        Path(folder, "app.py").write_text(case["before"])
        report = scan([folder], Options(cache=False, fixes=False))
        consult(report, endpoint.model())
    finding = min(report.findings, key=lambda finding: finding.cwe != case["cwe"], default=None)
    return finding.no_fix if finding else NOT_FOUND


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", type=Path)
    cases = tomllib.loads(parser.parse_args().cases.read_text())["case"]
    right, wrong = ({case["name"]: refusal(case, which) for case in cases} for which in ("right", "wrong"))
    for case in cases:
        if right[case["name"]]:
            print(f"Refused, though right: {case['name']}: {right[case['name']]}")
        if not wrong[case["name"]]:
            print(f"Offered, though wrong: {case['name']}: {case['why_wrong'].strip()}")
    offered = [sum(not reason for reason in reasons.values()) for reasons in (right, wrong)]
    print(f"Of {len(cases)}: {offered[0]} right fixes are offered, and {offered[1]} falsified ones.")


if __name__ == "__main__":
    main()
