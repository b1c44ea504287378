"""`Markup`, which escapes what is put into it, and template engines."""

from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.engine.values import ANYTHING, Trait, Value, join_all
from assay.scan.syntax import nodes as n

hooks = Hooks[Frame]()


class Sandboxed(Trait):
    pass


@hooks.operator
def _added_to_markup(frame: Frame, sign: str, left: Value, right: Value, node: n.Node) -> Value | None:
    if left.name.endswith("Markup()") or right.name.endswith("Markup()"):
        return left if left.name else right
    return None


@hooks.model("*.Markup().{format,format_map,join,replace}")
def _put_into_markup(frame: Frame, site: Site) -> Value | None:
    return site.receiver


@hooks.model("jinja2.*.{,Sandboxed,ImmutableSandboxed}Environment")
def _template_engine(frame: Frame, site: Site) -> Value:
    escapes = site.keywords.get("autoescape")
    name = "jinja2.Environment()" if not escapes or escapes.const is False else "jinja2.Escaping()"
    return Value(name=name, trait=Sandboxed() if "Sandboxed" in site.name else None)


@hooks.model(
    "jinja2.{Template,Environment().get_template,Environment().from_string}().render "
    "string.Template().{,safe_}substitute"
)
def _rendered(frame: Frame, site: Site) -> Value:
    return Value(
        tuple(taint._replace(hole=None) for taint in join_all(site.values()).deep), text="<" + ANYTHING
    )
