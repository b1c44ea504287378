"""Input that chooses the host of a request."""

import re

from assay.scan import vocabulary
from assay.scan.engine import kinds
from assay.scan.engine.frames import Frame
from assay.scan.engine.sinks import Sink, Verdict
from assay.scan.engine.sites import Site
from assay.scan.engine.values import Value, steps
from assay.scan.rules import conditions
from assay.scan.rules.model import Rule

_ADDRESS = vocabulary.pattern("address")
_VERBS = "{get,post,put,patch,delete,head,options}"
_CLIENTS = "{requests{,.Session(),.session()},httpx{,.Client(),.AsyncClient()},aiohttp.ClientSession()}"


def _http_client(frame: Frame, site: Site, value: Value) -> Verdict:
    receiver = conditions.receiver(site).lower()
    is_client = receiver.endswith(("http", "client", "session"))
    is_store = re.search(r"request\.session|flask|redis|cache|db|sql", receiver)
    return None if is_client and not is_store and _is_an_address(frame, site, value) else False


def _is_an_address(frame: Frame, site: Site, value: Value) -> bool:
    """By how it starts, or by what the code calls it here or where it comes in."""
    origins = (steps(taint.trail)[0] for taint in value.deep)
    written = (
        source.line_text(source.line(step.start))
        for step in origins
        for source in [frame.names.program.sources[step.path]]
    )
    return value.text.startswith("http") or any(map(_ADDRESS.search, (frame.text(site.node), *written)))


RULE = Rule(
    "PYTHON-SSRF-001",
    "Server-side request forgery",
    918,
    "high",
    "When input chooses the host of a request, the server can be made to reach what only it can: internal "
    "services, and a cloud's credentials. Input in the path or query of a fixed host is not reported.",
    "Compare the parsed URL's host with a list of those you mean to reach, and follow no redirects.",
    unsafe="""requests.get(request.args["feed"], timeout=5)""",
    safe="""feed = request.args["feed"]
if urllib.parse.urlsplit(feed).hostname in ("news.example.com", "blog.example.com"):
    requests.get(feed, timeout=5, allow_redirects=False)""",
    kind=kinds.SSRF,
    danger="the address of a request",
    sinks=(
        Sink(f"{_CLIENTS}.{_VERBS} aiohttp.ClientSession().ws_connect", 0, "url"),
        Sink(
            f"{_CLIENTS}.{{request,stream,build_request}} aiohttp.request {{requests,httpx}}.Request",
            1,
            "url",
        ),
        Sink("urllib3.request urllib3.PoolManager().{request,urlopen}", 1, "url"),
        Sink("{urllib.request,urllib2,urllib,six.moves.urllib.request}.{urlopen,urlretrieve}", 0, "url"),
        Sink("urllib.request.build_opener().open httplib2.Http().request feedparser.parse", 0, "fullurl uri"),
        Sink("tornado.*.{Async,}HTTPClient().fetch websockets.connect wget.download", 0, "request uri url"),
        Sink(
            "urllib.request.{,Fancy}URLopener().{open,retrieve} xmlrpc.client.ServerProxy", 0, "fullurl uri"
        ),
        Sink("{pdfkit,imgkit}.from_url selenium.*.{Chrome,Firefox,Remote}().get", 0, "url"),
        Sink("httplib.HTTP{,S}Connection telnetlib.Telnet urllib3.HTTP{,S}ConnectionPool", 0, "host"),
        Sink("git.Repo.clone_from pygit2.clone_repository", 0, "url"),
        Sink("http.client.HTTP{,S}Connection socket.create_connection ftplib.FTP", 0, "host address"),
        Sink(f"*.{_VERBS}", 0, "url", _http_client),
    ),
)
