"""Input that is given to a loader which can run code."""

import re

from assay.scan.engine import kinds, sinks
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.program import Class
from assay.scan.engine.sinks import Sink, Verdict
from assay.scan.engine.sites import Site
from assay.scan.engine.values import ANYTHING, HARMLESS, UNKNOWN, Callee, Value, named
from assay.scan.libraries import files
from assay.scan.rules.model import Rule

hooks = Hooks[Frame]()
hooks.trigger_words("unpickler$")


def _loaded(frame: Frame, site: Site, value: Value) -> Value:
    if saved := files.written_to(frame, value):
        return Value(saved)
    chosen = files.path_of(value)
    if value.deep or not chosen.deep:
        return value
    return frame.guessing(chosen, site.node, "chooses a file, whose contents it may also choose")


def _pickles(frame: Frame, site: Site, value: Value) -> Verdict:
    if site.name == "numpy.load":
        allowed = site.keywords.get("allow_pickle", UNKNOWN).const is True
    else:
        allowed = site.keywords.get("weights_only", UNKNOWN).const is not True
    return _loaded(frame, site, value) if allowed else HARMLESS


def _yaml_loaders(frame: Frame, site: Site) -> list[str]:
    """The loader's name, and those of its bases."""
    if ".full_load" in site.name:
        return ["yaml.FullLoader"]
    loader = site.get(1, "Loader") or named("yaml.Loader")
    classes = (target for target in loader.targets if isinstance(target, Class))
    return [loader.name, *(base for cls in classes for base in frame.names.lineage(cls).bases)]


def _yaml(frame: Frame, site: Site, value: Value) -> Verdict:
    loaders = _yaml_loaders(frame, site)
    if not any(re.search(r"^yaml\..*\bC?(Unsafe)?Loader$", name) for name in loaders):
        # The full loader ran code before PyYAML 5.4.
        return None if value.deep and any(name.endswith("FullLoader") for name in loaders) else HARMLESS
    if (document := _loaded(frame, site, value)).deep:
        return document
    if ANYTHING in value.text:
        operand = site.nodes.get(0) or site.nodes.get("stream", site.node)
        frame.report(RULE, site.node, "This YAML loader runs what the document names.", operand, "medium")
    return HARMLESS


RULE = Rule(
    "PYTHON-DESER-001",
    "Unsafe deserialisation",
    502,
    "high",
    "pickle and its relatives, and YAML's full loaders, call whatever the data names. Loading is running.",
    "Use JSON or `yaml.safe_load`. A pickle cannot be made safe: change the format, or sign it.",
    unsafe="""settings = yaml.load(request.data, Loader=yaml.Loader)""",
    safe="""settings = yaml.load(request.data, Loader=yaml.SafeLoader)""",
    kind=kinds.DESERIALIZATION,
    danger="a loader that can run code",
    unsourced="any",
    sinks=(
        Sink(
            "{pickle,cPickle,_pickle,dill,cloudpickle,marshal}.{load,loads,Unpickler}",
            0,
            "file data",
            _loaded,
        ),
        Sink(
            "jsonpickle.{decode,loads} joblib.load pandas.read_pickle shelve.open",
            0,
            "string filename",
            _loaded,
        ),
        Sink("torch.load numpy.load", 0, "f file", _pickles),
        Sink("yaml.{,unsafe_,full_}load{,_all} yaml.Unsafe().load{,_all}", 0, "stream", _yaml),
    ),
    sanitizers="{pickle,cPickle,dill,cloudpickle,marshal}.dumps jsonpickle.encode",
    fix="For YAML, uses the safe loader. A pickle gets no patch.",
)


@hooks.construction
def _open_unpickler(frame: Frame, cls: Class, site: Site) -> Value | None:
    """A subclass is safe only if it says which classes may be loaded."""
    if (
        "pickle" in cls.module.packages
        and frame.names.lineage(cls).has("pickle.Unpickler", "pickle._Unpickler")
        and not _chooses_classes(frame, cls)
    ):
        site.name = "pickle.Unpickler"
        sinks.called(frame, site)
        return named("pickle.Unpickler()")
    return None


def _chooses_classes(frame: Frame, cls: Class) -> bool:
    finders = (frame.names.in_class(cls, "find_class").value or UNKNOWN).targets
    hands_on = re.compile(rb"[^\n]*:\s*return super\(\)\.find_class")
    return any(not (isinstance(each, Callee) and hands_on.match(each.function.text)) for each in finders)
