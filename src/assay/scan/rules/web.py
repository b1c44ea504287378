"""Input that ends up in a page, an address or a session."""

from assay.scan.rules import kinds
from assay.scan.rules.model import Rule, Sink

_VERBS = "{get,post,put,patch,delete,head,options}"
_CLIENTS = "{requests{,.Session(),.session()},httpx{,.Client(),.AsyncClient()},aiohttp.ClientSession()}"

XSS = Rule(
    "PYTHON-XSS-001",
    "Cross-site scripting",
    79,
    "medium",
    "Input that is sent back as HTML can hold a script, which then acts as whoever opened the link. "
    "`|safe`, `mark_safe` and `Markup` switch a template's escaping off.",
    "Render a template that escapes, or put each value through `html.escape`.",
    unsafe="""return f"<h1>Results for {request.args['q']}</h1>\"""",
    safe="""return f"<h1>Results for {html.escape(request.args['q'])}</h1>\"""",
    kind=kinds.XSS,
    danger="an HTML page",
    sinks=(
        Sink(
            "{flask,quart}.*.{make_response,Response} bottle.HTTPResponse",
            0,
            "response body",
            "html_by_default",
        ),
        Sink(
            "django.*.HttpResponse{,BadRequest,NotFound,Forbidden,ServerError}",
            0,
            "content",
            "html_by_default",
        ),
        Sink("pyramid.*.Response webob.Response", 0, "body text", "html_by_default"),
        Sink("{fastapi,starlette}.*.HTMLResponse sanic.*.html", 0, "content body"),
        Sink(
            "{fastapi,starlette,aiohttp,werkzeug}.*.Response",
            0,
            "content text body response",
            "html_if_stated",
        ),
        Sink("{markupsafe,flask,jinja2}.Markup django.*.{mark_safe,SafeString,format_html}", 0, "s"),
        Sink("tornado.*.RequestHandler().{write,finish} *.wfile.write", 0, "chunk", "html_stream"),
        Sink("django.*.HttpResponse().write", 0, "content", "html_stream"),
    ),
    sanitizers="nh3.clean bleach.{clean,linkify} django.*.{escapejs,json_script} "
    "*.{htmlsafe_json_dumps,clean_html}",
    fix="Escapes each value where it joins the page.",
)

REDIRECT = Rule(
    "PYTHON-REDIRECT-001",
    "Open redirect",
    601,
    "medium",
    "A link to your site that forwards to any other lends your name to phishing, and can leak OAuth codes. "
    "Browsers read `//host`, `/\\host` and `///host` as other sites.",
    "Redirect only to a path on this site, or compare the host with a list.",
    unsafe="""return redirect(request.args["next"])""",
    safe="""return redirect(url_for("search", q=request.args["q"]))""",
    kind=kinds.REDIRECT,
    danger="a redirect",
    sinks=(
        Sink("{flask,quart,werkzeug,django,bottle,sanic}.*.redirect", 0, "location to url"),
        Sink(
            "django.*.HttpResponse{,Permanent}Redirect {fastapi,starlette}.*.RedirectResponse",
            0,
            "redirect_to url",
        ),
        Sink(
            "{aiohttp,pyramid,falcon}.*.HTTP{Found,SeeOther,MovedPermanently,TemporaryRedirect}",
            0,
            "location",
        ),
        Sink("tornado.*.RequestHandler().redirect cherrypy.HTTPRedirect", 0, "url"),
        Sink("*.{send_header,set_header,add_header}", 1, "", "location"),
    ),
    validators="django.*.{url_has_allowed_host_and_scheme,is_safe_url} is_safe_url.is_safe_url",
    fix="Falls back to `/` unless the target is a path on this site.",
)

SSRF = Rule(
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
        Sink("git.Repo.clone_from pygit2.clone_repository", 0, "url"),
        Sink("http.client.HTTP{,S}Connection socket.create_connection ftplib.FTP", 0, "host address"),
        Sink(f"*.{_VERBS}", 0, "url", "http_client"),
    ),
)

SESSION = Rule(
    "PYTHON-TRUST-001",
    "Unchecked input stored in the session",
    501,
    "low",
    "Other code trusts what the session holds. Input that is stored there unchecked gains that trust.",
    "Check the value first, or store what you looked up with it.",
    unsafe="""session["role"] = request.form["role"]""",
    safe="""if request.form["role"] in ("buyer", "seller"):
    session["role"] = request.form["role"]""",
    kind=kinds.SESSION,
    danger="the session",
)
