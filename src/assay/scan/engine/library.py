"""What well-known library calls do with input."""

import re
from collections.abc import Callable

from assay.scan.engine import calls, containers, contents, declared, guards, members, sinks, strings
from assay.scan.engine.frames import Frame, Site
from assay.scan.engine.values import (
    ANYTHING,
    HARMLESS,
    PATH,
    PLAIN,
    UNKNOWN,
    UNSET,
    Callee,
    Taint,
    Value,
    constant,
    element,
    join,
    join_all,
    listed,
    named,
    part,
    ruling_out,
)
from assay.scan.rules import kinds, sources
from assay.scan.rules.model import Table
from assay.scan.syntax import nodes as n

Model = Callable[[Frame, Site], Value]

_ENTRIES: list[tuple[str, Model]] = []


def models(names: str) -> Callable[[Model], Model]:
    def register(model: Model) -> Model:
        _ENTRIES.append((names, model))
        return model

    return register


def _first(site: Site) -> Value:
    return next(iter(site.values()), UNKNOWN)


def converted(site: Site, mask: int) -> Value:
    given = site.values() if site.name.endswith(("safe_join", "filter_format", "mogrify")) else [_first(site)]
    if site.name == "str" and given[0].string is not None:
        return given[0]
    value = join_all(given)
    if site.name.endswith(".quote") and (safe := site.get(1, "safe")) and safe.const == "":
        mask |= kinds.LACKS["/"] | kinds.URL
    text = PLAIN if mask else ANYTHING if value.kind else value.text
    if mask and value.deep:
        text = ANYTHING
    if site.name.startswith("io."):
        return Value(value.deep, name=f"{site.name}()")
    return Value(value.cleared(mask), text=text, about=value.about if site.name == "str" else None)


def after_sink(frame: Frame, site: Site, last: str) -> Value:
    """A flow is reported once. What a sink gives back is clean, unless it is the input in another form."""
    result, first = named(f"{site.name}()"), _first(site)
    if read := contents.read_by(frame, site, last):
        return read
    if site.name.startswith(("yaml.", "xml.", "lxml.etree.fromstring", "lxml.etree.parse")) and first.deep:
        return part(first.deep, frame.unique(site.node)).but(name=result.name)
    if last in ("make_response", "Response") or last.startswith("HttpResponse"):
        return result.but(about=("response", frame.place(site.node)))
    return result


def spread(site: Site, arguments: Value | None, keywords: Value | None) -> Site:
    """The call that is made later with `args=` and `kwargs=`."""
    later = Site(site.node, list((arguments.items or {}).values()) if arguments else [])
    later.keywords = (
        {key: item for key, item in (keywords.items or {}).items() if isinstance(key, str)}
        if keywords
        else {}
    )
    return later


@models(sources.HARMLESS)
def _harmless(frame: Frame, site: Site) -> Value:
    first = _first(site)
    if site.name == "len" and first.string is not None:
        return constant(len(first.string), first.firm)
    if site.name == "bool":
        return guards.negated(guards.negated(first))
    inputs = join_all([site.receiver or UNKNOWN, *site.values()])
    predictable = tuple(taint.clearing(kinds.INPUT) for taint in inputs.deep if not taint.safe & kinds.RANDOM)
    if site.name.endswith(("url_for", "reverse", "reverse_lazy", "reverse_url")):
        return Value(text="/" + PLAIN)
    is_plain = "." not in site.name or (site.receiver and not site.receiver.name)
    return Value(
        predictable, text=PLAIN if is_plain or "digest" in site.name else ANYTHING, name=f"{site.name}()"
    )


@models(sources.CASTS)
def _cast(frame: Frame, site: Site) -> Value:
    frame.learn(ruling_out(_first(site), kinds.INPUT))
    return Value(tuple(t for t in _first(site).cleared(kinds.INPUT) if not t.safe & kinds.RANDOM), text=PLAIN)


@models("ipaddress.{ip_address,ip_network,ip_interface,IPv4Address,IPv6Address,IPv4Network} socket.inet_aton")
@models("django.*.{validate_ipv4_address,validate_ipv46_address,validate_slug}")
def _address(frame: Frame, site: Site) -> Value:
    first = _first(site)
    frame.learn(ruling_out(first, kinds.INPUT & ~kinds.URL))
    return Value(first.cleared(kinds.INPUT & ~kinds.URL), about=first.about or ("host", first))


@models("socket.{gethostbyname,getaddrinfo}")
def _resolved_host(frame: Frame, site: Site) -> Value:
    first = _first(site)
    return Value(first.cleared(kinds.INPUT & ~kinds.URL), about=first.about or ("host", first))


@models(sources.DECODERS)
def _decoded(frame: Frame, site: Site) -> Value:
    value = join_all(site.arguments)
    if not value.deep:
        return UNKNOWN

    def undone(taint: Taint) -> Taint:
        # What depends on its characters no longer holds. What depends on its origin does.
        escaped = taint.safe & kinds.ALPHANUMERIC and taint.safe & kinds.INPUT != kinds.INPUT
        return taint._replace(key=taint.key + "%", safe=taint.safe & kinds.RANDOM if escaped else taint.safe)

    return Value(tuple(undone(taint) for taint in value.deep))


@models(sources.PARSERS)
def _parsed(frame: Frame, site: Site) -> Value:
    subject = site.arguments[1] if site.name.startswith("re.") and len(site.arguments) > 1 else _first(site)
    if site.name in ("next", "min", "max"):
        return (
            element(subject) if len(site.arguments) == 1 or site.name == "next" else join_all(site.arguments)
        )
    if site.name == "iter" or not subject.deep:
        return subject if site.name == "iter" else UNKNOWN
    value = part(subject.deep, f"({site.name})")
    if site.name == "os.path.dirname":
        return value.but(about=("ancestor", subject))
    if site.name == "os.path.splitext":
        return listed([value, part(subject.cleared(kinds.PATH), "(extension)")], "tuple")
    if site.name == "os.path.split":
        return listed([value, part(subject.cleared(kinds.PATH), "(name)")], "tuple")
    if site.name == "shlex.split":
        return strings.words(subject, value) or listed([], rest=value)
    return value.but(kind="dict") if "json" in site.name or "parse_qs" in site.name else value


@models(sources.RANDOM_SOURCES)
def _random(frame: Frame, site: Site) -> Value:
    options = _first(site)
    if site.name.endswith(("choice", "choices", "sample")) and options.text == ANYTHING:
        written = frame.text(site.nodes.get(0, site.node))
        if not re.search("(?i)string|char|alpha|letter|digit|symbol|pool|word|range", written):
            return element(options)  # One of several things, which is no secret.
    step = frame.step(site.node, f"`{site.name.replace('()', '')}` is predictable")
    drawn = Value(
        (Taint(frame.unique(site.node), kinds.INPUT, (step, None), frame.place(site.node)),), text=PLAIN
    )
    return join(drawn, element(_first(site))) if _first(site).deep else drawn


@models(sources.NEVER_RETURN)
def _never_returns(frame: Frame, site: Site) -> Value:
    frame.alive = False
    return UNKNOWN


@models("os.path.join")
def _joined(frame: Frame, site: Site) -> Value:
    pieces = [(value, site.nodes.get(position)) for position, value in enumerate(site.values())]
    return strings.joined_path(frame, pieces, PATH if site.name.startswith("pathlib") else "")


models("pathlib.Path")(_joined)


@models("os.path.{realpath,abspath,normpath}")
def _normalized(frame: Frame, site: Site) -> Value:
    first = _first(site)
    # From the root there is nowhere to climb to.
    rooted = kinds.LACKS[".."] if first.text == "/" + ANYTHING else 0
    return Value(first.cleared(kinds.NORMALIZED | rooted), text=first.text.rstrip("/") or "/")


@models("os.path.{commonpath,commonprefix,relpath}")
def _compared_paths(frame: Frame, site: Site) -> Value:
    path = Value(_first(site).deep)
    relation = {"commonpath": "ancestor", "commonprefix": "prefix"}.get(site.name[8:], "relative")
    return part(path.taints, f"({relation})").but(about=(relation, path))


@models("os.path.isabs")
def _is_absolute(frame: Frame, site: Site) -> Value:
    return guards.test({}, ruling_out(_first(site), kinds.NOT_ABSOLUTE))


@models(
    "{urllib.parse,urlparse}.{urlparse,urlsplit} werkzeug.urls.url_parse {yarl,httpx}.URL "
    "urllib3.util.parse_url"
)
def _url(frame: Frame, site: Site) -> Value:
    first = _first(site)
    return Value(first.deep, about=("url", first)) if first.deep else UNKNOWN


@models("{urllib.parse,urlparse}.urljoin")
def _url_joined(frame: Frame, site: Site) -> Value:
    return Value(join_all(site.arguments).deep)


@models("re.compile")
def _compiled(frame: Frame, site: Site) -> Value:
    return Value(name="re.compile()", about=("pattern", _first(site).string))


@models("{re,re.compile()}.{match,fullmatch,search,sub}")
def _regex(frame: Frame, site: Site) -> Value:
    function, arguments = site.name.rpartition(".")[2], [*site.arguments, UNKNOWN, UNKNOWN, UNKNOWN]
    if site.name.startswith("re.compile"):
        pattern = site.receiver.about[1] if site.receiver and site.receiver.about else None
    else:
        pattern = arguments.pop(0).string
    if function == "sub":
        return strings.substituted(pattern, arguments[0], arguments[1])
    if not arguments[0].deep:
        return UNKNOWN
    groups = guards.matching(f"(?:{pattern})" if pattern else None, "fullmatch", arguments[0])[0]
    found = part(arguments[0].knowing(groups).deep, frame.unique(site.node))
    return found.but(proves=guards.matching(pattern, function, arguments[0]))


@models("isinstance")
def _is_instance(frame: Frame, site: Site) -> Value:
    types = site.arguments[1].members() or [site.arguments[1]] if len(site.arguments) == 2 else [UNKNOWN]
    closed = all(kind.name in ("int", "float", "bool", "uuid.UUID") for kind in types)
    return guards.test(ruling_out(_first(site), kinds.INPUT if closed else 0))


@models("all any")
def _quantified(frame: Frame, site: Site) -> Value:
    match _first(site).about:
        case ("tests", (true, false)):
            return guards.test(true) if site.name == "all" else guards.test({}, false)
    return HARMLESS


@models("list tuple set frozenset sorted reversed collections.deque queue.Queue")
def _collected(frame: Frame, site: Site) -> Value:
    if not site.arguments:
        return listed([])
    first = site.arguments[0]
    keeps_order = site.name in ("list", "tuple") and first.kind in ("list", "tuple")
    return first.but(kind=site.name) if keeps_order else containers.unordered(first)


@models("dict collections.{OrderedDict,defaultdict}")
def _dictionary(frame: Frame, site: Site) -> Value:
    first = site.arguments[0] if site.arguments else UNKNOWN
    given = Value(first.deep) if first.kind in ("list", "tuple") else first
    return containers.updated(
        containers.updated(Value(kind="dict", items=site.keywords), given), site.more_named or UNKNOWN
    )


@models("enumerate zip")
def _paired(frame: Frame, site: Site) -> Value:
    each = [element(argument) for argument in site.arguments]
    return listed([], rest=listed([HARMLESS, *each[:1]] if site.name == "enumerate" else each, "tuple"))


@models("filter")
def _filtered(frame: Frame, site: Site) -> Value:
    mask = kinds.ALPHANUMERIC if _first(site).name in ("str.isalnum", "str.isdigit", "str.isalpha") else 0
    return listed([], rest=element(site.get(1) or UNKNOWN).mapped(lambda taint: taint.clearing(mask)))


@models("map")
def _mapped(frame: Frame, site: Site) -> Value:
    function, inner = _first(site), Site(site.node, [element(value) for value in site.arguments[1:]])
    inner.name = function.name
    if found := frame.analysis.catalog.sanitizers.find(function.name):
        return listed([], rest=converted(inner, found[0]))
    if sinks.called(frame, inner, scanned=bool(function.targets)):
        return listed([], rest=UNKNOWN)
    if function.targets:
        return listed([], rest=calls.call_targets(frame, function, inner))
    return listed([], rest=HARMLESS if function.name in ("int", "float") else calls.guess(frame, inner))


@models("getattr")
def _get_attribute(frame: Frame, site: Site) -> Value:
    holder, name, default = _first(site), site.get(1) or UNKNOWN, site.get(2)
    if name.string is None and re.fullmatch(r"(requests|httpx|aiohttp)(\.\w+\(\))?", holder.name):
        return named(f"{holder.name}.get")  # Whichever method it is, it takes a URL first.
    if name.string is None:
        return part(holder.taints, frame.unique(site.node))
    found = members.attribute(
        frame, holder, name.string, n.Attribute(site.node.start, site.node.end, site.node, "")
    )
    return join(found, default) if default else found


@models("super")
def _super(frame: Frame, site: Site) -> Value:
    owner = frame.function.owner if frame.function else None
    own = frame.variables.get("self", UNKNOWN)
    return own.but(cls=owner, about=("super", None), name="") if owner else UNKNOWN


@models("functools.partial")
def _partial(frame: Frame, site: Site) -> Value:
    bound = (
        t._replace(given=(*t.given, *site.arguments[1:]))
        for t in _first(site).targets
        if isinstance(t, Callee)
    )
    name = "" if site.arguments[1:] else _first(site).name
    return Value(targets=tuple(bound), name=name, about=("keywords", site.keywords))


@models(
    "asgiref.sync.{sync_to_async,async_to_sync} staticmethod classmethod "
    "functools.{wraps(),cache,lru_cache()}"
)
@models(
    "django.*.{login_required,csrf_exempt,require_POST,require_GET,staff_member_required} "
    "asyncio.{run,wait_for}"
)
def _same(frame: Frame, site: Site) -> Value:
    return _first(site)


@models("typing.cast")
def _type_cast(frame: Frame, site: Site) -> Value:
    return site.get(1) or UNKNOWN


@models("{fastapi,fastapi.params}.{Depends,Security}")
def _dependency(frame: Frame, site: Site) -> Value:
    return Value(about=("dependency", _first(site)))


@models("{fastapi,pydantic,ninja}.{Query,Path,Body,Form,Header,Cookie,Field,constr,StringConstraints}")
def _constrained(frame: Frame, site: Site) -> Value:
    pattern = site.get(None, "pattern regex")
    return Value(about=("constraint", pattern.string)) if pattern and pattern.string else UNKNOWN


@models("io.StringIO")
def _buffer(frame: Frame, site: Site) -> Value:
    first = site.get(0) or constant("")
    return Value(first.deep, text=first.text, name="io.StringIO()")


@models("lxml.etree.{XMLParser,ETCompatXMLParser} lxml.objectify.makeparser")
def _xml_parser(frame: Frame, site: Site) -> Value:
    resolves = site.keywords.get("resolve_entities")
    setting = None if not resolves else frame.place(site.nodes.get("resolve_entities", site.node))
    state = "default" if not resolves else "off" if resolves.const in (False, "internal") else "on"
    return Value(
        name="lxml.etree.XMLParser()", about=(f"entities {state}", setting or frame.place(site.node))
    )


@models("yaml.YAML")
def _yaml_reader(frame: Frame, site: Site) -> Value:
    return named("yaml.Unsafe()" if (site.get(None, "typ") or UNKNOWN).const == "unsafe" else "yaml.YAML()")


@models("shutil.which")
def _program(frame: Frame, site: Site) -> Value:
    return _first(site).but(const=UNSET)


@models("jinja2.*.{,Sandboxed,ImmutableSandboxed}Environment")
def _template_engine(frame: Frame, site: Site) -> Value:
    escapes = site.keywords.get("autoescape")
    name = "jinja2.Environment()" if not escapes or escapes.const is False else "jinja2.Escaping()"
    return Value(name=name, about=("sandbox", None) if "Sandboxed" in site.name else None)


@models(
    "jinja2.{Template,Environment().get_template,Environment().from_string}().render "
    "string.Template().{,safe_}substitute"
)
def _rendered(frame: Frame, site: Site) -> Value:
    return Value(
        tuple(taint._replace(hole=None) for taint in join_all(site.values()).deep), text="<" + ANYTHING
    )


@models("*.{model_validate,model_validate_json,parse_obj,parse_raw}")
def _validated(frame: Frame, site: Site) -> Value:
    return calls.guess(frame, site)


@models("*.{get_serializer,get_form}")
def _filled_in(frame: Frame, site: Site) -> Value:
    view, what = site.receiver.cls if site.receiver else None, site.method.removeprefix("get_")
    if not view or (what == "serializer" and "data" not in site.keywords):
        return UNKNOWN
    stated = frame.analysis.names.in_class(view, f"{what}_class").value
    value = frame.source(site.node, what, f"input comes from the request as a {what}")
    return value.but(cls=declared.of_type(frame, stated or UNKNOWN).cls)


MODELS = Table(_ENTRIES)
