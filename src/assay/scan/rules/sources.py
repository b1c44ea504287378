"""Where input comes from, and what library calls do with it."""

from assay.scan.rules import kinds
from assay.scan.rules.kinds import INPUT, LACKS, URL, lacking

FRAMEWORKS = frozenset(
    [
        "flask",
        "quart",
        "django",
        "rest_framework",
        "ninja",
        "fastapi",
        "starlette",
        "litestar",
        "aiohttp",
        "tornado",
        "sanic",
        "bottle",
        "falcon",
        "pyramid",
        "werkzeug",
        "connexion",
        "cherrypy",
        "webob",
        "flask_restful",
        "flask_restx",
        "twisted",
    ]
)
# A string that one of their handlers returns is sent as HTML.
HTML_FRAMEWORKS = frozenset({"flask", "quart", "bottle", "cherrypy"})
# They fill every parameter of a handler from the request.
TYPED_FRAMEWORKS = frozenset({"fastapi", "ninja", "litestar", "cherrypy", "hug"})
GRAPHQL = frozenset({"graphene", "graphene_django", "strawberry", "ariadne", "graphql"})

VERBS = ("get", "post", "put", "patch", "delete", "head", "options")

REQUEST_OBJECTS = "{flask,quart,bottle,connexion,cherrypy}.*.request tornado.*.RequestHandler().request"
REQUEST_TYPES = ("Request", "HttpRequest", "WebSocket", "WSGIRequest", "ASGIRequest", "HTTPServerRequest")


def _members(names: str, harmless: int = 0) -> dict[str, int]:
    return dict.fromkeys(names.split(), harmless)


# A request's members that hold input, each with what it cannot be used for. These names belong to
# servers alone, so they count on anything that is called `request`.
SERVER_MEMBERS = {
    **_members("GET POST COOKIES META args form values query_params path_params match_info view_args"),
    **_members("get_json get_data query_string matchdict json_body arguments query_arguments body_arguments"),
    **_members("get_param get_param_as_list get_media forms"),
    **_members("FILES", kinds.PATH),  # Django keeps only the last part of an upload's name.
}
# HTTP clients have these too, so they count only where the request is known to be a server's.
REQUEST_MEMBERS = {
    **SERVER_MEMBERS,
    **_members("data json body text content read post multipart stream files cookies headers params query"),
    **_members("media authorization user_agent content_type environ get_header get_cookie bounded_stream"),
    **_members("receive receive_text receive_json receive_bytes iter_text iter_json rel_url"),
    **_members("path full_path path_info path_qs raw_path uri get_full_path get_full_path_info", URL),
    **_members("url base_url build_absolute_uri", URL),
    **_members("referrer referer", kinds.REDIRECT),
}

_TORNADO = "tornado.*.{RequestHandler,WebSocketHandler}()"
_HTTP_SERVER = "{http.server,BaseHTTPServer}.{Base,Simple,CGI}HTTPRequestHandler()"
_FETCHED = "{requests,requests.Session(),httpx,httpx.Client(),httpx.AsyncClient()}.{get,post}()"
_RUNS = kinds.DESERIALIZATION | kinds.CODE | kinds.COMMAND

# Attributes that hold input, and functions that return it.
SOURCES = (
    (f"{_TORNADO}.{{get_argument,get_arguments,get_query_argument,get_query_arguments,get_cookie}}", 0),
    (f"{_TORNADO}.{{get_body_argument,get_body_arguments,path_args,path_kwargs,cookies}}", 0),
    (f"{_HTTP_SERVER}.{{path,headers,rfile,requestline}} socketserver.StreamRequestHandler().rfile", 0),
    ("socketserver.BaseRequestHandler().request.recv cgi.FieldStorage web.{input,data}", 0),
    ("flask_{restful,restx,restplus}.*.RequestParser().parse_args flask_restx.{Api,Namespace}().payload", 0),
    ("webargs.*.parser.parse streamlit.{text_input,text_area,chat_input,query_params}", 0),
    ("socket.socket().{recv,recvfrom} socket.create_connection().recv zmq.*.Context().socket().recv", 0),
    (f"{_FETCHED}.{{content,text,raw,json}} urllib.request.urlopen().read", INPUT & ~_RUNS),
    (f"{_FETCHED}.headers urllib.request.urlopen().{{headers,info}}", INPUT & ~(_RUNS | kinds.PATH)),
    ("aiohttp.*.WebSocketResponse().{__iter__,receive,receive_str,receive_json,receive_bytes}", 0),
    (
        "input raw_input",
        INPUT & ~(_RUNS | kinds.SQL),
    ),  # A person at a terminal is free to name files and hosts.
    (
        "zipfile.ZipFile().{namelist,infolist} tarfile.open().{getnames,getmembers,__iter__}",
        INPUT & ~kinds.PATH,
    ),
)
# Code that imports none of these, and never speaks of a request, has no source of its own.
SOURCE_PACKAGES = (FRAMEWORKS - {"django"}) | {
    *("http", "socket", "socketserver", "cgi", "web", "webargs", "streamlit", "zmq", "httpx", "urllib"),
    *("zipfile", "tarfile", "random", "numpy", "flask_wtf"),
}
RANDOM_SOURCES = (
    "{random,random.Random(),numpy.random}.{random,randint,randrange,choice,choices,sample,getrandbits,"
    "randbytes,uniform,gauss,normalvariate,triangular,rand,bytes}"
)

_MARKUP = lacking("<>\"'")
_ENCODED = lacking("'\"<>\\;|&$`()*{[: \n")

# Calls that hand their input on whole, and what they rule out.
CONVERTERS = (
    (
        "html.escape cgi.escape {markupsafe,flask,jinja2}.*.escape django.*.{escape,conditional_escape}",
        _MARKUP,
    ),
    ("tornado.escape.xhtml_escape xml.sax.saxutils.{escape,quoteattr}", lacking("<>")),
    ("{shlex,pipes}.quote shlex.join", kinds.COMMAND | kinds.SHELL_QUOTED),
    ("urllib.{parse.,}quote requests.utils.quote", _ENCODED),
    ("urllib.{parse.,}{quote_plus,urlencode} django.*.urlencode *.url_escape", _ENCODED | LACKS["/"] | URL),
    ("*.{secure_filename,get_valid_filename,slugify}", INPUT),
    ("base64.{b64encode,urlsafe_b64encode,b32encode}", _ENCODED | LACKS["."]),
    ("json.dumps flask.json.dumps {ujson,orjson,simplejson}.dumps tornado.escape.json_encode", 0),
    ("str bytes bytearray repr ascii format unicode memoryview os.{fspath,fsdecode,fsencode} compile", 0),
    ("subprocess.list2cmdline", 0),  # It quotes for a program, and not for a shell.
    ("io.{BytesIO,TextIOWrapper} django.*.{force_str,force_text,smart_str,force_bytes,iri_to_uri}", 0),
    (
        "textwrap.{dedent,indent,fill,shorten} copy.{copy,deepcopy} os.path.{expanduser,expandvars,normcase}",
        0,
    ),
    ("urllib.request.Request tornado.*.HTTPRequest urllib.parse.{urlunparse,urlunsplit} re.escape", 0),
)
# Calls that bring back what was checked for or escaped.
DECODERS = (
    "urllib.{parse.,}{unquote,unquote_plus,unquote_to_bytes} html.unescape codecs.decode bytes.fromhex "
    "base64.{b64decode,urlsafe_b64decode,b32decode,decodebytes,standard_b64decode} "
    "binascii.{unhexlify,a2b_base64} "
    "{zlib,gzip}.decompress unicodedata.normalize urllib.request.url2pathname"
)
# Calls that take input apart.
PARSERS = (
    "{json,ujson,orjson,simplejson,flask.json,tomllib}.{loads,load} yaml.safe_load ast.literal_eval "
    "shlex.split "
    "urllib.parse.{parse_qs,parse_qsl} tornado.escape.json_decode os.path.{dirname,split,splitext} "
    "csv.{reader,DictReader} "
    "re.{findall,split,finditer} next iter min max vars"
)
# Calls that fail unless their argument is of a harmless form.
CASTS = "int float complex decimal.Decimal uuid.UUID bson.*.ObjectId datetime.{date,datetime}.fromisoformat"
# Calls whose result holds nothing of their input that could do harm.
HARMLESS = (
    "len bool ord hash id abs round sum range hex oct bin type callable hasattr print divmod "
    "*.{hexdigest,digest,hex,hexlify,strptime,strftime,isoformat,timestamp,url_for,reverse_url,uuid5,uuid3} "
    "*.{count,index,find,rfind,rindex,is_valid,validate_on_submit,tell,guess_type,guess_extension} "
    "django.*.{reverse,reverse_lazy,JsonResponse,render_to_response,get_object_or_404,get_list_or_404} "
    "{flask,quart}.*.{jsonify,flash} {fastapi,starlette}.*.{JSONResponse,PlainTextResponse} "
    "{hashlib,hmac}.{new,md5,sha1,sha256,sha512,blake2b} tempfile.{mkdtemp,mkstemp,NamedTemporaryFile} "
    "{jwt,jose.jwt}.{encode,decode} django.core.signing.{loads,dumps}"
)
NEVER_RETURN = "{flask,quart,werkzeug,bottle,flask_restful,flask_restx}.*.abort sys.exit os._exit exit quit"

CONSTANTS = {"os.sep": "/", "os.path.sep": "/", "os.pardir": "..", "os.path.pardir": ".."}
# One name for what has several.
ALIASES = {
    "posixpath": "os.path",
    "requests.sessions": "requests",
    "requests.api": "requests",
    "aiohttp.client": "aiohttp",
    "flask.globals": "flask",
    "tarfile.TarFile": "tarfile.open",
    "tarfile.open.open": "tarfile.open",
    "socket.socket().accept()": "socket.socket()",
    "tornado.websocket.WebSocketHandler": "tornado.web.RequestHandler",
    "tornado.web.StaticFileHandler": "tornado.web.RequestHandler",
    "six.moves.cPickle": "pickle",
    "six.moves.urllib": "urllib",
    "ruamel.yaml": "yaml",
    "httpx2": "httpx",
    **dict.fromkeys(
        [f"pathlib.{name}Path" for name in ("Pure", "Posix", "PurePosix", "Windows")] + ["anyio.Path"],
        "pathlib.Path",
    ),
}
