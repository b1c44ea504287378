"""What files other than Python say: where templates do not escape, and which functions a spec names."""

import re
from collections.abc import Iterable

from assay.scan.engine.program import Output, Surroundings, Template
from assay.scan.frameworks.known import FRAMEWORKS, SOURCE_PACKAGES

TEMPLATE_SUFFIXES = (".html", ".htm", ".jinja", ".jinja2", ".j2")
SPEC_SUFFIXES = (".yaml", ".yml", ".json")

_TAG = re.compile(rb"\{#[^#]{0,2000}#\}|\{\{([^{}]{1,500})\}\}|\{%[-+]?\s*([^%]{1,500}?)\s*[-+]?%\}")
_ESCAPES = re.compile(r"\|\s*(e|escape|force_?escape|escapejs|tojson|int|float|length|urlencode|striptags)\b")
# What a macro or a method gives is not what it is called on.
_CALLS = re.compile(r"[\s-]*[\w.]+(?<!\.upper)(?<!\.lower)(?<!\.strip)(?<!\.replace)\(")
_OPERATION = re.compile(rb"""operationId["']?\s*:\s*["']?([\w.]+)""")


def read_template(data: bytes) -> Template:
    template, aliases, unescaped = Template([], []), dict[str, str](), False

    def traced(expression: str) -> str:
        name = re.match(r"[\s(-]*([\w.]*)", expression)
        first, dot, rest = name[1].partition(".") if name else ("", "", "")
        return aliases.get(first, first) + dot + rest

    for tag in _TAG.finditer(data):
        output, statement = ((group or b"").decode(errors="replace") for group in tag.groups())
        if output and not (_ESCAPES.search(output) or _CALLS.match(output)):
            raw = unescaped or re.search(r"\|\s*safe\b", output) is not None
            template.outputs.append(Output(traced(output), tag.start(), tag.end(), raw))
        elif bound := re.match(r"(?:for|set|with) +([\w, ]+?) *(?: in |=)(.+)", statement):
            aliases |= dict.fromkeys(re.findall(r"\w+", bound[1]), traced(bound[2]).partition(".")[0])
        elif other := re.match(r"""(?:include|extends) +["']([^"']+)""", statement):
            template.includes.append(other[1])
        elif "autoescape" in statement:
            unescaped = statement.lower().endswith((" off", " false", " none"))
        elif statement.startswith("raw "):  # Tornado's
            template.outputs.append(Output(traced(statement[4:]), tag.start(), tag.end(), True))
    return template


def survey(templates: Iterable[tuple[str, bytes]], specs: Iterable[bytes]) -> Surroundings:
    found = {}
    for path, data in templates:
        matters = any(word in data for word in (b"safe", b"autoescape", b"include", b"extends", b"% raw "))
        outputs, includes = read_template(data if matters else b"")
        found[path] = Template([output for output in outputs if output.raw], includes)
    operations = frozenset(name.decode() for spec in specs for name in _OPERATION.findall(spec))
    return Surroundings(found, operations, FRAMEWORKS, SOURCE_PACKAGES, {})
