"""Parsers whose settings or state matter: XML, YAML and configuration files."""

from dataclasses import dataclass

from assay.scan.engine import containers, storing
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.results import Place
from assay.scan.engine.sites import Site
from assay.scan.engine.values import UNKNOWN, Trait, Value, constant, named, part
from assay.scan.libraries import files

hooks = Hooks[Frame]()

_CONFIGURATION = "configparser.{,Raw,Safe}ConfigParser()"


@dataclass(frozen=True)
class Entities(Trait):
    """Whether an XML parser resolves external entities, or None if that is left to its default."""

    resolved: bool | None
    setting: Place


@hooks.model("lxml.etree.{XMLParser,ETCompatXMLParser} lxml.objectify.makeparser")
def _xml_parser(frame: Frame, site: Site) -> Value:
    stated = site.keywords.get("resolve_entities")
    resolved = stated.const not in (False, "internal") if stated else None
    setting = frame.place(site.nodes.get("resolve_entities", site.node))
    return Value(name="lxml.etree.XMLParser()", trait=Entities(resolved, setting))


@hooks.model("*.setFeature")
def _xml_feature(frame: Frame, site: Site) -> Value | None:
    if not (site.receiver and len(site.arguments) == 2 and "external" in site.first.name + site.first.text):
        return None
    entities = Entities(bool(site.arguments[1].const), frame.place(site.nodes.get(1, site.node)))
    return storing.changed_receiver(frame, site, site.receiver.but(trait=entities))


@hooks.sink_result("yaml.{,unsafe_,full_}load{,_all} yaml.Unsafe().load{,_all}")
@hooks.sink_result("{xml,lxml.etree}.*.{parse,parseString,fromstring,fromstringlist}")
def _document(frame: Frame, site: Site) -> Value | None:
    document = part(site.first.deep, frame.unique(site.node))
    return document.but(name=f"{site.name}()") if document.deep else None


@hooks.model("yaml.YAML")
def _yaml_reader(frame: Frame, site: Site) -> Value:
    return named("yaml.Unsafe()" if (site.get(None, "typ") or UNKNOWN).const == "unsafe" else "yaml.YAML()")


@hooks.model(f"{_CONFIGURATION}.{{read,read_file,read_string}}")
def _configured(frame: Frame, site: Site) -> Value:
    text = files.contents(frame, site.first, site.node) if site.method == "read" else site.first.deep
    return storing.changed_receiver(frame, site, (site.receiver or UNKNOWN).but(taints=text))


@hooks.model(f"{_CONFIGURATION}.{{get,set}}")
def _option(frame: Frame, site: Site) -> Value | None:
    if not site.receiver or len(site.arguments) < 2:
        return None
    key = constant(repr([argument.const for argument in site.arguments[:2]]))
    if site.method == "get":
        return containers.item(site.receiver, key, "")
    return storing.changed_receiver(frame, site, containers.stored(site.receiver, key, site.arguments[-1]))


@hooks.model("google.protobuf.json_format.{Parse,ParseDict}")
def _message_filled(frame: Frame, site: Site) -> Value:
    """It fills the message that it is given."""
    slot = site.find(1, "message")
    message = site.at(slot) if slot is not None else UNKNOWN
    filled = message.with_rest(site.first).but(taints=part(site.first.deep, "(message)").taints)
    if slot in site.nodes and filled.deep:
        storing.write_back(frame, site.nodes[slot], filled)
    return filled
