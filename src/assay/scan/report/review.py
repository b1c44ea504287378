"""The report as the body of GitHub's `POST /repos/{owner}/{repo}/pulls/{number}/reviews`.

GitHub refuses a whole review if one of its comments lies outside the diff, so those go into its body.
"""

import os
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from assay.folders import repository_of
from assay.scan.findings import Finding
from assay.scan.project import git
from assay.scan.project.describing import masked
from assay.scan.project.report import Report
from assay.scan.report.text import new_routes
from assay.scan.syntax import edits
from assay.wording import counted

MAX_BODY = 60_000  # characters; GitHub takes 65,536

Json = dict[str, Any]


def review(report: Report) -> Json:
    top = repository_of(report.root)
    hunks = cache(_hunks(report, top))
    comments, outside = list[Json](), list[str]()
    for finding in report.findings:
        path = os.path.relpath(finding.path, top or report.root).replace(os.sep, "/")
        own = [{"path": path, **comment} for comment in _comments(report, finding)]
        if all(_is_shown(comment, hunks(finding.path)) for comment in own):
            comments += own
        else:
            outside.append(_in_the_body(report, finding, path))
    return {"event": "COMMENT", "body": _body(len(report.findings), outside), "comments": comments}


def _hunks(report: Report, top: Path | None) -> Callable[[Path], list[range]]:
    if top is None:  # With no repository, the files are taken to be new.
        return lambda path: [range(2**31)]
    repository, since = git.Repository(top, "--github-review"), report.project.options.since
    base = repository.base(*[since] if since else (f"origin/{os.environ.get('GITHUB_BASE_REF') or 'HEAD'}",))
    return lambda path: repository.shown_lines(base, path) if base else []


def _is_shown(comment: Json, hunks: list[range]) -> bool:
    return any(
        comment["line"] in hunk and comment.get("start_line", comment["line"]) in hunk for hunk in hunks
    )


def _heading(finding: Finding) -> str:
    message = " ".join(filter(None, [finding.message, new_routes(finding)]))
    return f"**{_plain(finding.title)}** ({_plain(finding.rule)}). {_plain(message)}"


def _comments(report: Report, finding: Finding) -> Iterator[Json]:
    source = report.project.source(finding.hit.place.path)
    changes = list(edits.changes(source, finding.fix.edits)) if finding.fix else []
    if not finding.fix or any(
        masked(line, report.secrets) != line for change in changes for line in change.new
    ):
        yield {"line": finding.line, "side": "RIGHT", "body": f"{_heading(finding)}\n\n{finding.advice}"}
        return
    for number, (line, old, new) in enumerate(changes, 1):
        if not old:  # A suggestion replaces lines, so an insertion takes the next one along.
            old = [source.line_text(line) + "\n"]
            new = new + old
        part = f" (Part {number} of {len(changes)}: apply them all.)" if len(changes) > 1 else ""
        suggestion = _fenced("suggestion", "".join(new))
        body = f"{_heading(finding)}\n\n{_plain(finding.fix.description)}{part}\n\n{suggestion}"
        span = {"start_line": line, "start_side": "RIGHT"} if len(old) > 1 else {}
        yield {**span, "line": line + len(old) - 1, "side": "RIGHT", "body": body}


def _in_the_body(report: Report, finding: Finding, path: str) -> str:
    text = f"{_plain(path).replace('`', '')}, line {finding.line}: {_heading(finding)}\n\n"
    if not finding.fix:
        return text + finding.advice
    diff = "".join(edits.hunks(report.project.source(finding.hit.place.path), finding.fix.edits, context=0))
    return f"{text}{_plain(finding.fix.description)}\n\n{_fenced('diff', masked(diff, report.secrets))}"


def _body(count: int, outside: list[str]) -> str:
    body = f"Assay has {counted(count, 'finding')}."
    body += " These, or part of their fixes, lie outside the diff:" * bool(outside)
    for done, text in enumerate(outside):
        if len(body) + len(text) > MAX_BODY:
            return f"{body}\n\nThere is no room for {len(outside) - done} more. `assay scan` lists them all."
        body += f"\n\n{text}"
    return body


def _fenced(language: str, code: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    lines = code.replace("\r\n", "\n").removesuffix("\n")
    return f"{fence}{language}\n{lines}\n{fence}"


def _plain(text: str) -> str:
    """Code spans stay. Outside them nothing becomes a link, a tag or a mention."""
    spans = re.split("(`[^`\n]+`)", text)
    return "".join(
        span if number % 2 else re.sub(r"([\\`*_\[\]<>#!])", r"\\\1", span).replace("@", "@\u200b")
        for number, span in enumerate(spans)
    )
