"""Input in an XPath expression."""

from assay.scan.engine import kinds
from assay.scan.engine.sinks import Sink
from assay.scan.rules import conditions
from assay.scan.rules.model import Rule

_xml_tree = conditions.receiver_is(r"^(lxml|xml|defusedxml)\.")

RULE = Rule(
    "PYTHON-XPATH-001",
    "XPath injection",
    643,
    "medium",
    "Input that is pasted into an XPath expression can change its conditions, and select any node.",
    "Pass values as XPath variables.",
    unsafe="""tree = lxml.etree.parse("staff.xml")
tree.xpath(f"//user[@name='{request.args['name']}']")""",
    safe="""tree = lxml.etree.parse("staff.xml")
tree.xpath("//user[@name=$name]", name=request.args["name"])""",
    kind=kinds.XPATH,
    danger="an XPath expression",
    sinks=(
        Sink("*.{xpath,xpathEval} lxml.etree.{XPath,ETXPath} elementpath.Selector", 0, "_path path"),
        Sink("elementpath.{select,iter_select}", 1, "path"),
        Sink("*.{find,findall,findtext,iterfind}", 0, "path", _xml_tree),
    ),
    fix="Passes each value as an XPath variable.",
)
