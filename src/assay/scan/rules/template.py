"""Input in the text of a template."""

import re

from assay.scan.engine import kinds
from assay.scan.engine.frames import Frame
from assay.scan.engine.sinks import Sink, Verdict
from assay.scan.engine.sites import Site
from assay.scan.engine.values import Value
from assay.scan.libraries.markup import Sandboxed
from assay.scan.rules import conditions
from assay.scan.rules.model import Rule


def _template_engine(frame: Frame, site: Site, value: Value) -> Verdict:
    if site.receiver and isinstance(site.receiver.trait, Sandboxed):
        return False
    written = frame.text(site.node).partition(".from_string")[0]
    if site.name.startswith(("jinja2.", "django.", "flask.", "mako.")) or "engines[" in written:
        return True
    return None if re.search("(?i)jinja|env|engine", f"{conditions.receiver(site)} {written}") else False


_template_file = conditions.written_to(r"templates?/.*\.(html?|j2|jinja2?)$")

RULE = Rule(
    "PYTHON-SSTI-001",
    "Template injection",
    1336,
    "high",
    "A template is a program. Input in its text, rather than in its variables, can reach Python's objects "
    "and through them the operating system.",
    "Keep the template's text constant, and pass input as a variable.",
    unsafe="""page = render_template_string(f"<p>Hello {request.args['name']}</p>")""",
    safe="""page = render_template_string("<p>Hello {{ name }}</p>", name=request.args["name"])""",
    kind=kinds.TEMPLATE,
    danger="the text of a template",
    sinks=(
        Sink("{flask,quart}.*.{render_template_string,stream_template_string}", 0, "source"),
        Sink(
            "{jinja2,mako,tornado,django}.*.Template bottle.SimpleTemplate", 0, "source text template_string"
        ),
        Sink("*.from_string", 0, "source", _template_engine),
        Sink("*.{write,writelines,write_text,write_bytes}", 0, "", _template_file),
    ),
    fix="Turns each value into a variable of the template.",
)
