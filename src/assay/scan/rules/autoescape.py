"""Jinja environments that do not escape."""

import re

from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.rules import conditions
from assay.scan.rules.model import Rule

hooks = Hooks[Frame]()

_PAGES = re.compile(rb"""\.html?["']|HTMLResponse|text/html|@\w+\.(route|get|post)\(|[hH]andlers?\b""")

RULE = Rule(
    "PYTHON-XSS-002",
    "Template engine without escaping",
    79,
    "medium",
    "Jinja escapes nothing unless it is told to, so that each variable in a page is an opening. It has low "
    "confidence in a file that has no web handler and names no page.",
    "Pass `autoescape=jinja2.select_autoescape()`, and mark the few variables that hold HTML.",
    unsafe="""pages = jinja2.Environment(loader=jinja2.FileSystemLoader("pages"))""",
    safe="""pages = jinja2.Environment(loader=jinja2.FileSystemLoader("pages"), autoescape=True)""",
)


def _loads_files(site: Site) -> bool:
    return "loader" in site.keywords and "BaseLoader" not in site.keywords["loader"].name


@hooks.call(
    "jinja2.*.{Environment,SandboxedEnvironment} aiohttp_jinja2.setup {fastapi,starlette}.*.Jinja2Templates"
)
def _environment(frame: Frame, site: Site) -> None:
    is_left_out = site.name.startswith("jinja2.") and _loads_files(site) and "autoescape" not in site.keywords
    if conditions.switched(site, "autoescape", False) or (
        is_left_out and not site.more_named and b".autoescape = " not in frame.module.source.data
    ):
        renders_pages = frame.module.is_web and _PAGES.search(frame.module.source.data)
        confidence = "medium" if renders_pages or not site.name.startswith("jinja2.") else "low"
        frame.report(RULE, site.node, "Its templates do not escape their variables.", site.node, confidence)
