"""Regular expressions that take exponential time on some input."""

from assay.scan.engine import backtracking, kinds, sinks
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.engine.values import UNKNOWN
from assay.scan.libraries.patterns import Compiled
from assay.scan.rules.model import Rule

hooks = Hooks[Frame]()

RULE = Rule(
    "PYTHON-REGEX-002",
    "Regular expression with exponential backtracking",
    1333,
    "medium",
    "Where a repeated part can match the same text in two ways, a text that fails at its end is tried in "
    "all of them. Forty characters then hold a worker for hours. It is reported where input is matched.",
    "Rewrite the repeated part so that it matches in one way, or make it possessive, as in `(?:a+)++`.",
    unsafe="""is_name = re.fullmatch(r"(\\w+ ?)+", request.args["name"])""",
    safe="""is_name = re.fullmatch(r"\\w+( \\w+)*", request.args["name"])""",
    kind=kinds.BACKTRACKING,
    danger="a pattern that can take exponential time",
)


@hooks.intercept("{re,re.compile()}.{match,fullmatch,search,findall,finditer,split,sub,subn}")
def _matched(frame: Frame, site: Site) -> None:
    trait = site.receiver.trait if site.receiver else None
    position = site.last.startswith("sub") + (not isinstance(trait, Compiled))
    subject = site.get(position, "string") or UNKNOWN
    pattern = trait.pattern if isinstance(trait, Compiled) else site.first.string
    if subject.taints and pattern and backtracking.is_exponential(pattern, whole=site.last == "fullmatch"):
        sinks.reach(frame, RULE, subject, site.node, site.nodes.get(position, site.node), site.name)
