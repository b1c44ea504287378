"""Input that a template outputs without escaping it."""

from collections.abc import Iterator

from assay.scan.engine import containers, sinks
from assay.scan.engine.frames import Frame, Site
from assay.scan.engine.results import Step
from assay.scan.engine.values import UNKNOWN, Value, element, part, shared_start
from assay.scan.project.surroundings import Output, read_template
from assay.scan.rules import web

RENDERERS = frozenset(
    {
        "render",
        "render_template",
        "render_template_string",
        "render_to_string",
        "render_to_response",
        "TemplateResponse",
    }
)


def rendered(frame: Frame, site: Site, function: str) -> None:
    name = next((value.string for value in site.values() if value.string), None)
    if name is None:
        return
    context = Value(items=site.keywords)
    for value in site.values():
        context = containers.updated(context, value) if value.kind == "dict" else context
    if function == "render_template_string":
        outputs = [
            ("", output) for output in read_template(name.encode(errors="replace")).outputs if output.raw
        ]
    else:
        frame.analysis.memory.read("", "templates")
        outputs = list(_raw_outputs(frame, name, set()))
    for path, output in outputs:
        first, *members = output.name.split(".")
        value = (context.items or {}).get(first) or part(context.taints, f"[{first!r}]")
        for member in members:
            value = element(value) if value.kind == "list" else value
            items = value.items or {}
            value = items.get(member) or items.get(f".{member}") or (UNKNOWN if items else value)
        note = f"`{output.name}` is output without escaping"
        step = Step(path, output.start, output.end, note, "") if path else frame.step(site.node, note)
        shown = Value(tuple(taint._replace(hole=None).after(step) for taint in value.deep))
        sinks.reach(frame, web.XSS, shown, site.node, site.nodes.get(first, site.node), "template")


def _raw_outputs(frame: Frame, name: str, seen: set[str]) -> Iterator[tuple[str, Output]]:
    templates = frame.analysis.program.surroundings.templates
    paths = [path for path in templates if path.endswith(f"/{name.lstrip('./')}") and path not in seen]
    if not paths:
        return
    path = max(paths, key=lambda path: (shared_start(path, frame.module.path).count("/"), -len(path)))
    seen.add(path)
    yield from ((path, output) for output in templates[path].outputs)
    for included in templates[path].includes:
        yield from _raw_outputs(frame, included, seen)
