"""XML whose entities can expand without bound."""

from assay.scan.engine import kinds, sinks
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.engine.values import Value
from assay.scan.rules.model import Rule

hooks = Hooks[Frame]()

RULE = Rule(
    "PYTHON-XML-001",
    "XML entity expansion",
    776,
    "low",
    "Entities that are defined by one another turn a kilobyte into gigabytes. The standard library's parsers "
    "limit that only with Expat 2.4.1 or later, and then still allow a hundredfold. A call that is given a "
    "parser of its own is judged by the rule for external entities alone.",
    "Parse input with `defusedxml`, which refuses entities.",
    unsafe="""order = xml.etree.ElementTree.fromstring(request.data)""",
    safe="""order = defusedxml.ElementTree.fromstring(request.data)""",
    kind=kinds.XML_BOMB,
    danger="an XML parser that expands entities",
    fix="Uses `defusedxml`, where the project already does.",
)


@hooks.intercept(
    "xml.etree.{,c}ElementTree.{fromstring,XML,parse,iterparse} "
    "xml.dom.{minidom,pulldom}.{parse,parseString} "
    "xml.{sax,dom.expatbuilder}.{parse,parseString} xmlrpc.client.loads"
)
def _parsed(frame: Frame, site: Site) -> None:
    document, has_parser = site.first, "parser" in site.keywords or (site.get(1) and ".sax." not in site.name)
    is_a_path = site.last.endswith("parse") and not document.name.startswith("io.")
    taints = tuple(taint for taint in document.deep if not is_a_path or taint.safe & kinds.UPLOAD)
    if taints and not has_parser and not sinks.is_as_given(document):
        sinks.reach(frame, RULE, Value(taints), site.node, site.nodes.get(0, site.node), site.name)
