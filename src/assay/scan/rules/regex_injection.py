"""Input that is read as a regular expression."""

from assay.scan.engine import kinds, sinks
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.rules import conditions
from assay.scan.rules.model import Rule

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
    if (
        (pattern := site.get(0, "pattern"))
        and pattern.taints
        and not conditions.only_guessed(pattern)
        and not sinks.is_as_given(pattern)
    ):
        sinks.reach(frame, RULE, pattern, site.node, site.nodes.get(0, site.node), site.name)
