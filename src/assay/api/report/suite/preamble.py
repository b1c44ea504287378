"""The parts of a suite that do not depend on its requests: settings, identities and supporting code."""

import ast
import inspect
import re
from collections.abc import Iterator

from assay.api.auth.session import Session
from assay.api.oracles import formats
from assay.api.report.calls import variable
from assay.api.report.hiding import Hider
from assay.api.report.model import Report
from assay.api.report.suite import comparing, support
from assay.api.report.suite.source import docstring, lines

MODULES = (support, comparing, formats)

_ABOUT = """
    ASSAY_URL=http://localhost:8000 pytest THIS_FILE        # add -n 4, with pytest-xdist

Each test makes what it needs, under names of its own, and deletes it afterwards. A test_bug_* test
fails while its bug is there. The code that sends requests is at the end of the file.
"""
_VARIABLES = {
    "ASSAY_URL": "the API's base address",
    "ASSAY_DISPOSABLE": "1 if the server is throwaway: what cannot be undone then runs too",
    "ASSAY_TIMEOUT": "seconds to wait for an answer; 30 unless set",
}

_SETTINGS = '''\
def disposable(reason):
    is_throwaway = os.environ.get("ASSAY_DISPOSABLE", "").lower() in ("1", "true", "yes")
    return pytest.mark.skipif(not is_throwaway, reason=f"Needs ASSAY_DISPOSABLE=1. {reason}")


def from_environment(variables):
    return {name: os.environ[variable] for name, variable in variables.items() if os.environ.get(variable)}


def secret(variable):
    _private.add(value := os.environ.get(variable) or pytest.skip(f"Needs {variable}."))
    return value


def connect():
    url = os.environ.get("ASSAY_URL", "").strip().rstrip("/")
    if not re.fullmatch(r"https?://[^/@?#\\s]+[^?#\\s]*", url) or "@" in urlsplit(url).netloc:
        pytest.fail("Set ASSAY_URL to the API's base address, without credentials.", pytrace=False)
    return Api(url, HEADERS | from_environment(PRIVATE_HEADERS), Ledger())


@pytest.fixture
def anonymous():
    """The server with no credentials. After the test, what any user made in it is deleted."""
    server = connect()
    yield server
    server.ledger.clean_up()'''

_GIVEN = """\
@pytest.fixture(scope="session")
def credentials():
    given = from_environment(CREDENTIALS)
    if CREDENTIALS and not given:
        pytest.fail(f"Set {' and '.join(CREDENTIALS.values())}.", pytrace=False)
    return given"""

_EARNED = '''\
@pytest.fixture(scope="session")
def credentials(request):
    """From the environment, or else those of an account that is made for this session."""
    if given := from_environment(CREDENTIALS):
        return given
    server = connect()
    request.addfinalizer(server.ledger.clean_up)
    return new_account(server).credentials'''

_API = '''\
@pytest.fixture
def api(anonymous, credentials):
    """The server as the user that tests share."""
    anonymous.ledger.owner = anonymous.acting_as(credentials)
    return anonymous.ledger.owner'''

_API_OR_OWN = '''\
@pytest.fixture
def api(request, anonymous, credentials):
    """The server as the user that tests share, unless the test uses `own_account`."""
    user = anonymous.acting_as(credentials)
    anonymous.ledger.owner = new_account(user) if "own_account" in request.fixturenames else user
    return anonymous.ledger.owner


@pytest.fixture
def own_account():
    """For a test that changes its account or ends its session: `api` is then a new user."""'''

_OTHER = '''\
@pytest.fixture
def other(api):
    """The server as a second user."""
    given = from_environment(OTHER_CREDENTIALS)
    return api.acting_as(given) if given else {otherwise}'''

_HAS_FORMAT = """\
def has_format(value, name):
    blank = not isinstance(value, str) or value.lower() in ("", "n/a", "null", "none", "unknown", "-")
    if name == "unix-time" and has_type(value, "number"):
        return abs(value) < 1e11
    return blank or FORMATS[name][1](value)"""


def heading(report: Report, hider: Hider, *, signs_up: bool) -> str:
    title = docstring(
        hider.mask(f"Tests of {report.title or 'an API'}, written by Assay from a run.\n\n."), ""
    )
    meaning = "a credential" + "; if it is not set, the suite signs up by itself" * signs_up
    variables = _VARIABLES | {variable(name): meaning for name in report.credentials}
    width = max(map(len, variables))
    listed = [f"{name:<{width}}  {text}" for name, text in variables.items()]
    return "\n".join([*title[:-3], _ABOUT, *listed, '"""'])


def settings(report: Report, session: Session, hider: Hider, *, has_other: bool) -> str:
    common = session.common.headers
    private = {name: variable(name) for name, value in common.items() if hider.header(name, value) != value}
    tables = {
        "CREDENTIALS": {name: variable(name) for name in report.credentials},
        "OTHER_CREDENTIALS": {name: variable(name, "other") for name in report.credentials},
        "PRIVATE_HEADERS": private,
        "HEADERS": {name: value for name, value in common.items() if name not in private},
    }
    written = ['# The environment variable that holds each header, or "?query_parameter".']
    for name, table in tables.items():
        written += ["# Sent with every request."] if name == "HEADERS" else []
        written += lines(table, str, f"{name} = ", indent="") if has_other or "OTHER" not in name else []
    return "\n".join(written)


def identities(*, signs_up: bool, makes_accounts: bool, has_other: bool) -> Iterator[str]:
    yield _SETTINGS
    yield _EARNED if signs_up else _GIVEN
    yield _API_OR_OWN if makes_accounts else _API
    if has_other:
        skip = "pytest.skip(f\"Needs {' and '.join(OTHER_CREDENTIALS.values())}.\")"
        yield _OTHER.format(otherwise="new_account(api)" if makes_accounts else skip)


def supporting(used: str) -> tuple[str, list[str]]:
    """The imports, and the source of the modules that the tests need."""
    has_format = "has_format(" in used
    compares = has_format or re.search(r"\b(plain|relates|has_type|field_of|each|in_order)\(", used)
    modules = [support, *([comparing] if compares else []), *([formats] if has_format else [])]
    whole: set[str] = set()
    parts: dict[str, set[str]] = {}
    bodies = []
    for module in modules:
        source = inspect.getsource(module)
        imports = [node for node in ast.parse(source).body if isinstance(node, ast.Import | ast.ImportFrom)]
        for node in imports:
            if isinstance(node, ast.Import):
                whole.add(ast.unparse(node))
            else:
                parts.setdefault(str(node.module), set()).update(alias.name for alias in node.names)
        bodies.append("\n".join(source.splitlines()[imports[-1].end_lineno :]).strip())
    listed = [f"from {name} import {', '.join(sorted(names))}" for name, names in sorted(parts.items())]
    return "\n".join([*sorted(whole), *listed, "", "import pytest"]), bodies + [_HAS_FORMAT] * has_format
