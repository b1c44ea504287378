"""Which input a template outputs without escaping it."""

from collections.abc import Iterator

from assay.scan.engine import containers, members
from assay.scan.engine.frames import Frame
from assay.scan.engine.program import Output
from assay.scan.engine.results import Step, StepKind
from assay.scan.engine.sites import Site
from assay.scan.engine.values import UNKNOWN, Value, element, part, shared_start
from assay.scan.frameworks import surroundings
from assay.scan.frameworks.forms import Bound
from assay.scan.syntax import nodes as n

RENDERERS = "{,*.}{render{,_template,_template_string,_to_string,_to_response},TemplateResponse}"


def unescaped(frame: Frame, site: Site) -> Iterator[tuple[Value, n.Node]]:
    """Each value that a call of a renderer outputs raw, with the argument that gave it."""
    name = next((value.string for value in site.values() if value.string), None)
    if name is None:
        return
    context = Value(items=site.keywords)
    for value in site.values():
        context = containers.updated(context, value) if value.kind == "dict" else context
    if site.last == "render_template_string":
        outputs = [
            ("", output)
            for output in surroundings.read_template(name.encode(errors="replace")).outputs
            if output.raw
        ]
    else:
        frame.names.memory.read("", "templates")
        outputs = list(_raw_outputs(frame, name, set()))
    for path, output in outputs:
        first, *attributes = output.name.split(".")
        value = (context.items or {}).get(first) or part(context.taints, f"[{first!r}]")
        if isinstance(value.trait, Bound) and attributes[-1:] not in (["value"], ["data"]):
            continue  # A form escapes what it renders.
        for member in attributes:
            value = element(value) if value.kind == "list" or value.rest else value
            if value.cls and not value.deep:
                value = members.attribute(frame, value, member, site.node)
                continue
            items = value.items or {}
            value = items.get(member) or items.get(f".{member}") or (UNKNOWN if items else value)
        note = f"`{output.name}` is output without escaping"
        step = (
            Step(path, output.start, output.end, note, "", StepKind.OUTPUT)
            if path
            else frame.step(site.node, StepKind.OUTPUT, note)
        )
        shown = Value(tuple(taint._replace(hole=None).after(step) for taint in value.deep))
        yield shown, site.nodes.get(first, site.node)


def _raw_outputs(frame: Frame, name: str, seen: set[str]) -> Iterator[tuple[str, Output]]:
    templates = frame.names.program.surroundings.templates
    paths = [path for path in templates if path.endswith(f"/{name.lstrip('./')}") and path not in seen]
    if not paths:
        return
    path = max(paths, key=lambda path: (shared_start(path, frame.module.path).count("/"), -len(path)))
    seen.add(path)
    yield from ((path, output) for output in templates[path].outputs)
    for included in templates[path].includes:
        yield from _raw_outputs(frame, included, seen)
