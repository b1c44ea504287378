"""One run of one tool against a running server: what it reached, and at what cost."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from benchmarks.meter import Tamper, metered
from benchmarks.servers import PORT, Target
from benchmarks.tools import ASSAY, timed

_METHODS = ("get", "put", "post", "delete", "patch", "head", "options", "trace")
_PLACEHOLDER = re.compile(r"\{[^}]*\}")


def arguments(seed: int, seconds: int) -> list[str]:
    """What Assay and Schemathesis spell alike."""
    return ["{spec}", "--url", "{url}", "-H", "{header}", "--seed", str(seed), "--max-time", str(seconds)]


def assay_test(seed: int, seconds: int) -> list[str]:
    return [ASSAY, "test", *arguments(seed, seconds), "--exclude", "{exclude}"]


def trial(target: Target, command: Sequence[str], out: Path, tamper: Tamper | None = None) -> dict[str, Any]:
    """In `command`, {spec} {url} {header} and {exclude} stand for the target's."""
    spec, log = out / "spec.json", out / "log.jsonl"
    with metered(PORT, target.exclude, log, tamper) as url, (out / "client.txt").open("wb") as output:
        values = {
            "{spec}": str(spec),
            "{url}": url + target.base,
            "{header}": ": ".join(target.header),
            "{exclude}": target.exclude,
        }
        words = [_PLACEHOLDER.sub(lambda match: values.get(match[0], match[0]), word) for word in command]
        usage = timed(words, output, cwd=out)
    rows = [json.loads(line) for line in log.read_text().splitlines()]
    seen = statuses(json.loads(spec.read_bytes()), target.base, target.exclude, rows)
    score = {
        "operations": len(seen),
        "with_2xx": sum(any(status // 100 == 2 for status in counts) for counts in seen.values()),
        "with_5xx": sum(any(status >= 500 for status in counts) for counts in seen.values()),
        "requests": len(rows),
        **asdict(usage),
    }
    (out / "score.json").write_text(json.dumps(score | {"per_operation": seen}, indent=1))
    return score


def _operations(spec: Any) -> list[tuple[str, str]]:
    paths = sorted(spec["paths"], key=_vagueness)
    return [(method.upper(), path) for path in paths for method in spec["paths"][path] if method in _METHODS]


def router(spec: Any, base: str) -> Callable[[str, str], str]:
    """Gives the operation of a method and a URL, or "" if there is none."""
    routes = [
        (method, path, re.compile("[^/]+".join(map(re.escape, _PLACEHOLDER.split(base + path)))))
        for method, path in _operations(spec)
    ]

    def route(method: str, url: str) -> str:
        url = url.partition("?")[0]
        return next((f"{m} {path}" for m, path, shape in routes if m == method and shape.fullmatch(url)), "")

    return route


def statuses(spec: Any, base: str, exclude: str, rows: Iterable[Any]) -> dict[str, Counter[int]]:
    """For each operation in scope, how often it gave each status."""
    route = router(spec, base)
    seen = {f"{m} {path}": Counter[int]() for m, path in _operations(spec) if not re.search(exclude, path)}
    for row in rows:
        if (operation := route(row["method"], row["url"])) in seen:
            seen[operation][row["status"]] += 1
    return seen


def _vagueness(path: str) -> list[int]:
    """Literal segments win over mixed ones, and mixed ones over bare parameters."""
    return [2 if _PLACEHOLDER.fullmatch(segment) else int("{" in segment) for segment in path.split("/")]
