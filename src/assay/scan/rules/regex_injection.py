"""Input that is read as a regular expression."""

from assay.scan.engine import kinds, sinks
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.engine.values import UNKNOWN
from assay.scan.rules import conditions
from assay.scan.rules.model import Rule
from assay.scan.syntax import nodes as n

hooks = Hooks[Frame]()

RULE = Rule(
    "PYTHON-REGEX-001",
    "Regular expression injection",
    730,
    "medium",
    "Whoever writes the pattern can make one match take hours, and can change what it matches.",
    "Put the value through `re.escape`. To let users search by pattern, use an engine that takes linear "
    "time.",
    unsafe="""found = re.search(f"^{request.args['name']}:", "ada:1")""",
    safe="""found = re.search(f"^{re.escape(request.args['name'])}:", "ada:1")""",
    kind=kinds.REGEX,
    danger="the pattern of a regular expression",
    fix="Escapes a value that stands among the program's own pattern.",
)


@hooks.intercept("{re,regex}.{compile,match,fullmatch,search,findall,finditer,split,sub,subn}")
def _pattern(frame: Frame, site: Site) -> None:
    pattern = site.get(0, "pattern") or UNKNOWN
    is_input = pattern.taints and not (conditions.only_guessed(pattern) or sinks.is_as_given(pattern))
    if is_input and not _is_only_validated(frame, site) and not _has_time_limit(frame, site):
        sinks.reach(frame, RULE, pattern, site.node, site.nodes.get(0, site.node), site.name)


def _is_only_validated(frame: Frame, site: Site) -> bool:
    nodes = n.walk(frame.function.node) if frame.function and site.last == "compile" else ()
    return any(isinstance(node, n.Expression) and node.value is site.node for node in nodes)


def _has_time_limit(frame: Frame, site: Site) -> bool:
    return site.name.startswith("regex.") and bool(frame.function and b"timeout=" in frame.function.text)
