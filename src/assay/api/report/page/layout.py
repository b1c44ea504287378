"""The page as a whole. It reads without its script, which adds only the filter, the graph and copying."""

import base64
import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib.resources import files

from assay.api.plan import Plan
from assay.api.report.model import Finding, Report, Result, RootCause
from assay.api.report.page.findings import finding_card
from assay.api.report.page.graph import graph
from assay.api.report.page.markup import Markup, Part, join, operation, tag
from assay.api.report.summary import count

MAX_OPEN = 3  # With more bugs than this, the list of their titles is the better start.

_STATUSES = ("failed", "unreached", "blocked", "withheld", "passed")
_KINDS = {
    "bug": ("Bugs", "The server contradicts its spec or itself. Only these fail a run."),
    "warning": ("Warnings", "These rest on a name or a habit, and not on the spec's word."),
    "gap": ("Gaps in the spec", "The server may well be right, and the spec does not say so."),
}

Section = tuple[str, str, int | None, Part]  # its id, title, count and content


def page(report: Report, plan: Plan) -> str:
    style, script = (
        (files(__package__) / name).read_text(encoding="utf-8") for name in ("page.css", "page.js")
    )
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; img-src data:; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{report.title or report.spec} · Assay"),
        tag("link", rel="icon", href="data:,"),
        tag("style", Markup(style)),
    )
    sections = list(_sections(report))
    links = [tag("a", title, _number(n), href=f"#{name}") for name, title, n, _ in sections]
    blocks = [
        tag("section", tag("h2", title, _number(n)), content, id=name) for name, title, n, content in sections
    ]
    data = json.dumps(graph(report, plan), separators=(",", ":")).replace("<", "\\u003c")
    body = tag(
        "body",
        tag("nav", tag("div", tag("a.brand", "Assay", href="#top"), links), aria_label="Sections"),
        tag("main", _header(report), blocks, id="top"),
        tag("script", Markup(data), type="application/json", id="graph-data"),
        tag("script", Markup(script)),
    )
    return f"<!doctype html>\n{tag('html', head, body, lang='en')}\n"


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _number(number: int | None) -> Part:
    return number is not None and [" ", tag("span.count", f"{number:,}")]


def _header(report: Report) -> Markup:
    new = sum(finding.new for finding in report.bugs)
    known = f", {len(report.bugs) - new} known" * (len(report.bugs) > new)
    found = (
        count(new, "new bug" if report.has_baseline else "bug") if new else f"No {'new ' * bool(known)}bugs"
    )
    verdict = "Not finished" if report.error else found + known
    effort = count(report.requests, "request") + f" in {report.seconds:.1f} s" * bool(report.seconds)
    settings = [f"seed {report.seed}"] * bool(report.token) + ["disposable server"] * report.disposable
    facts = [tag("code", report.url), tag("code", report.spec), effort, *settings]
    counts, start, bars = report.counts, 0, []
    for status in reversed(_STATUSES):
        bars.append(tag(f"rect.{status}", x=start, width=counts[status], height=1))
        start += counts[status]
    legend = [
        tag(f"a.outcome.{status}", f"{counts[status]:,} {status}", href="#operations", data_status=status)
        for status in reversed(_STATUSES)
        if counts[status]
    ]
    return tag(
        "header",
        tag(
            "div.title",
            tag("h1", report.title or "API report"),
            tag(f"p.verdict.exit-{report.exit_code}", verdict),
        ),
        tag("ul.facts", (tag("li", fact) for fact in facts)),
        report.error and tag("p.error", report.error, role="alert"),
        tag(
            "div.reach",
            tag(
                "p",
                "Reached ",
                tag("b", f"{report.reached:,}"),
                f" of {count(len(report.operations), 'operation')}",
            ),
            tag("p.legend", legend),
            tag("svg", bars, viewBox=f"0 0 {start or 1} 1", preserveAspectRatio="none", aria_hidden="true"),
        ),
    )


def _sections(report: Report) -> Iterator[Section]:
    if causes := report.root_causes:
        lead = tag("p.lead", "Mend these first: each keeps other operations from being tested.")
        alike: dict[str, list[RootCause]] = defaultdict(list)
        for cause in causes:
            alike[cause.reason].append(cause)
        cards = list(map(_causes, sorted(alike.values(), key=lambda same: -sum(len(c.blocks) for c in same))))
        yield "causes", "Root causes", len(causes), [lead, tag("div.cards", cards)]
    for kind, (title, meaning) in _KINDS.items():
        if shown := sorted((f for f in report.findings if f.kind == kind), key=lambda f: not f.new):
            cards = [
                finding_card(
                    finding,
                    is_open=kind == "bug" and finding.new and len(shown) <= MAX_OPEN,
                    has_baseline=report.has_baseline,
                    has_credentials=bool(report.credentials),
                )
                for finding in shown
            ]
            yield f"{kind}s", title, len(shown), [tag("p.lead", meaning), tag("div.cards", cards)]
    yield "operations", "Operations", len(report.operations), _operations(report)
    yield "dependencies", "Dependencies", None, _dependencies()
    if report.leftovers:
        left = [tag("li", operation(one.made_by), f" {one.name}: {one.why}") for one in report.leftovers]
        yield "leftovers", "Left on the server", len(left), tag("ul.notes", left)
    if report.notes:
        yield "notes", "Notes", len(report.notes), tag("ul.notes", (tag("li", note) for note in report.notes))


def _causes(causes: Sequence[RootCause]) -> Markup:
    """Those that came to the same end, in one card."""
    first, blocked = causes[0], count(sum(len(cause.blocks) for cause in causes), "operation")
    verb = f" and {len(causes) - 1} more block" if causes[1:] else " blocks"
    heading = tag("h3", operation(first.operation), f"{verb} {blocked}")
    why = tag("span.meta", f"{'Each' if causes[1:] else 'It'} {first.reason}")
    lists = [
        tag(
            "div",
            _link(c.operation),
            " blocks",
            tag("ul.blocks", (tag("li", _link(one)) for one in c.blocks)),
        )
        for c in causes
    ]
    return tag("details.finding.cause", tag("summary", heading, why), tag("div.body", lists))


def _link(label: str) -> Markup:
    return tag("a", operation(label), href="#dependencies", data_operation=label)


def _operations(report: Report) -> Markup:
    shown: dict[str, list[Finding]] = defaultdict(list)
    for finding in report.findings:
        for case in finding.cases:
            shown[case.operation].append(finding)
    counts = {"all": len(report.operations), **{s: report.counts[s] for s in _STATUSES if report.counts[s]}}
    buttons = [
        tag(
            "button",
            status,
            _number(n),
            type="button",
            value=status,
            aria_pressed=str(status == "all").lower(),
        )
        for status, n in counts.items()
    ]
    controls = tag(
        "div.controls",
        tag(
            "input",
            type="search",
            id="search",
            placeholder="Search (press /)",
            aria_label="Search operations",
        ),
        tag("div.filters", buttons, role="group", aria_label="Outcome"),
        tag("output", id="shown"),
    )
    results = sorted(
        report.operations, key=lambda r: (_STATUSES.index(r.status), r.operation.split(" ", 1)[::-1])
    )
    titles = [
        tag("th", title, scope="col") for title in ("Outcome", "Operation", "What happened", "Requests")
    ]
    table = tag(
        "table", tag("thead", tag("tr", titles)), tag("tbody", (_row(r, shown[r.operation]) for r in results))
    )
    return join(controls, tag("div.scroll", table, tag("p", "No operation matches.", id="none", hidden=True)))


def _row(result: Result, findings: Sequence[Finding]) -> Markup:
    reason = (
        ["Blocked by ", _link(result.blocked_by), f", which {result.reason}"]
        if result.blocked_by
        else result.reason
    )
    repeats = result.status == "failed" and str(result.reason).startswith("5")  # what its finding says
    links = [tag(f"a.{finding.kind}", finding.title, href=f"#finding-{finding.id}") for finding in findings]
    return tag(
        "tr",
        tag("td", tag(f"span.outcome.{result.status}", result.status)),
        tag("td", _link(result.operation)),
        tag("td.what", not repeats and reason and tag("span", reason), links),
        tag("td", f"{result.requests:,}"),
        data_status=result.status,
    )


def _dependencies() -> Markup:
    picker = tag(
        "input",
        type="search",
        id="pick",
        list="labels",
        placeholder="Go to an operation",
        aria_label="Go to an operation",
    )
    return join(
        tag("p.lead", "Each resource stands under the one it needs, with a mark for each of its operations."),
        tag("noscript", tag("p", "The graph needs JavaScript.")),
        tag(
            "div.graph",
            tag(
                "div.resources",
                picker,
                tag("datalist", id="labels"),
                tag("ul", id="tree", aria_label="Resources"),
            ),
            tag("div", id="focus", role="region", aria_label="The chosen operation", tabindex=-1),
        ),
    )
