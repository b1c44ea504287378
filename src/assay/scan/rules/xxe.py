"""XML that is parsed with external entities on."""

from assay.scan.engine import kinds
from assay.scan.engine.frames import Frame
from assay.scan.engine.sinks import Sink, Verdict
from assay.scan.engine.sites import Site
from assay.scan.engine.values import HARMLESS, UNKNOWN, Value
from assay.scan.libraries.parsers import Entities
from assay.scan.rules.model import Rule


def _entities(frame: Frame, site: Site, value: Value) -> Verdict:
    given = (*site.values()[1:], site.receiver or UNKNOWN)
    parser = next((each.trait for each in given if isinstance(each.trait, Entities)), None)
    stated = site.keywords.get("resolve_entities")
    # The hole is where a fix goes, and here that is the parser's setting.
    document = value.mapped(lambda taint: taint._replace(hole=parser.setting)) if parser else value
    if (parser and parser.resolved) or (stated and stated.const is True):
        return document
    may_be_off = stated or (parser.resolved is False if parser else site.get(1, "parser"))
    if may_be_off or not site.name.startswith("lxml"):
        return HARMLESS
    return frame.guessing(
        document, site.node, "is parsed by lxml, which resolves entities by default before 5.0"
    )


RULE = Rule(
    "PYTHON-XXE-001",
    "XML external entities",
    611,
    "high",
    "A parser that resolves external entities puts local files, or the answers of internal servers, into "
    "the document. The standard library's parsers do so only when asked, and lxml's by default before 5.0.",
    "Leave external entities off.",
    unsafe="""parser = lxml.etree.XMLParser(resolve_entities=True)
lxml.etree.fromstring(request.data, parser)""",
    safe="""parser = lxml.etree.XMLParser(resolve_entities=False)
lxml.etree.fromstring(request.data, parser)""",
    kind=kinds.XXE,
    danger="an XML parser that resolves entities",
    sinks=(
        Sink(
            "lxml.{etree,objectify}.{fromstring,XML,parse,iterparse,fromstringlist}",
            0,
            "text source",
            _entities,
        ),
        Sink("xml.dom.{minidom,pulldom}.{parse,parseString}", 0, "file string", _entities),
        Sink("{xml.sax.make_parser,lxml.etree.XMLParser}().{parse,feed}", 0, "source", _entities),
    ),
    fix="Switches external entities off.",
)
