"""Route handlers with their whole patterns, and functions by name."""

import re
from collections.abc import Iterator

from assay.scan.engine.results import Definition, Route
from assay.scan.findings import Function, Handler
from assay.scan.project.places import function_of
from assay.scan.project.project import Project

MAX_MOUNTS = 10

_VARIABLE = re.compile(
    r"\(\?P<(\w+)>(?:[^()]|\([^()]*\))*\)|<(?:\w+(?:\([^)]*\))?:)?(\w+)>|\{(\w+)(?::(?:[^{}]|\{[^}]*\})*)?\}|\((?!\?)[^()]*\)"
)


def handlers(project: Project) -> list[Handler]:
    routes, mounts = project.routes(), dict[str, list[Route]]()
    for route in routes:
        if route.mounts and route.mounts != route.router:
            mounts.setdefault(route.mounts, []).append(route)
    found = {
        Handler(
            route.methods, _tidy(prefix + _fragment(route.pattern)), function_of(project, route.handler)
        ): None
        for route in routes
        if route.handler
        for prefix in _prefixes(route.router, mounts, ())
    }
    return sorted(found, key=lambda handler: (handler.pattern, handler.methods, handler.function))


def _prefixes(router: str, mounts: dict[str, list[Route]], seen: tuple[str, ...]) -> Iterator[str]:
    """A mount on no router is the router's own prefix."""
    own = "".join(_fragment(mount.pattern) for mount in mounts.get(router, ()) if not mount.router)
    parents = [mount for mount in mounts.get(router, ()) if mount.router and mount.router not in seen]
    if not parents or len(seen) >= MAX_MOUNTS:
        yield own
        return
    for mount in parents:
        for above in _prefixes(mount.router, mounts, (*seen, router)):
            yield above + _fragment(mount.pattern) + ("" if mount.replaces_prefix else own)


def _fragment(pattern: str) -> str:
    """A prefix that is computed out of sight is left out."""
    return re.sub("[\0\1]", "", pattern).removeprefix("^").removesuffix("$")


def _tidy(pattern: str) -> str:
    named = _VARIABLE.sub(lambda match: "{" + (match[1] or match[2] or match[3] or "") + "}", pattern)
    return re.sub("/+", "/", "/" + named.replace("\\", "").replace("/?", "/"))


def functions_named(project: Project, name: str) -> list[Function]:
    definitions = [
        Definition(path, start, end, qualified)
        for path, outline in project.program.outlines.items()
        for qualified, start, end in outline["functions"]
    ]
    definitions += [route.handler for route in project.routes() if route.handler]
    wanted = re.sub("[:/]", ".", name)
    for fold in (str, lambda text: re.sub("[_ -]", "", text).lower()):
        found = {
            definition: None
            for definition in definitions
            if fold(_dotted(definition)).endswith("." + fold(wanted))
        }
        if found:
            return [function_of(project, definition) for definition in found]
    return []


def _dotted(definition: Definition) -> str:
    module = definition.path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    return f"{module}.{definition.name}"
