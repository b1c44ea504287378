"""Settings that are passed to `config.update`, which every rule sees as if they were assigned."""

from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.syntax import nodes as n

hooks = Hooks[Frame](rb"config\.(update|from_mapping)")


@hooks.call("*.{update,from_mapping}")
def _updated(frame: Frame, site: Site) -> None:
    if not (
        isinstance(site.node, n.Call) and site.receiver_node and n.last_name(site.receiver_node) == "config"
    ):
        return
    for node in n.walk(*site.node.arguments, *site.node.keywords):
        match node:
            case (
                n.Keyword(name=str(name), value=n.Constant() as written)
                | n.Pair(key=n.Constant(value=str(name)), value=n.Constant() as written)
            ):
                target = n.Attribute(node.start, written.start, site.receiver_node, name)
                for observe in frame.hooks.assignment:
                    observe(frame, target, frame.evaluate(written), written)
