"""What the data files say of a sanitizer is what the real library does."""

import importlib
import ipaddress
import re
import socket

import django.conf
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from assay.scan import libraries
from assay.scan.engine import kinds
from assay.scan.engine.table import Table
from assay.scan.libraries import data

SANITIZERS = [entry for document in libraries.DATA for entry in document.get("sanitizers", ())]
RISKY = "".join(text for text in kinds.LACKS if len(text) == 1)
ATTACKS = [RISKY, "..", "../../etc", "-rf", "<script>alert(1)</script>", "<img src=x onerror=a()>", "*)(a=*"]
TEXTS = st.lists(st.sampled_from([*RISKY, *ATTACKS, "a", "%", "é"]), max_size=5).map("".join)

ON_TEXT = """html.escape markupsafe.escape django.utils.html.escape django.utils.html.conditional_escape
django.utils.html.escapejs tornado.escape.xhtml_escape tornado.escape.url_escape xml.sax.saxutils.escape
xml.sax.saxutils.quoteattr nh3.clean bleach.clean jinja2.utils.htmlsafe_json_dumps urllib.parse.quote
urllib.parse.quote_plus requests.utils.quote os.path.basename ldap3.utils.conv.escape_filter_chars
pymysql.converters.escape_string"""
OTHERS = {
    "base64.b64encode": lambda encode, text: encode(text.encode()).decode(),
    "base64.urlsafe_b64encode": lambda encode, text: encode(text.encode()).decode(),
    "urllib.parse.urlencode": lambda encode, text: encode({text: text, "a": text}),
}
# What a sanitizer leaves, and is harmless: an escaped character.
HARMLESS_REMAINS = {
    "pymysql.converters.escape_string": r"\\.",
}


def imported(name):
    module, _, function = name.rpartition(".")
    return getattr(importlib.import_module(module), function)


def entry_for(name):
    return Table((entry["calls"], entry) for entry in SANITIZERS).find(name)


@pytest.fixture(scope="module", autouse=True)
def configured():
    if not django.conf.settings.configured:
        django.conf.settings.configure()


@pytest.mark.parametrize("name", [*ON_TEXT.split(), *OTHERS])
@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@example(text=RISKY)
@given(text=TEXTS)
def test_the_result_lacks_what_it_is_said_to(name, text):
    (entry,) = entry_for(name)
    result = str(OTHERS.get(name, lambda call, text: call(text))(imported(name), text))
    if name in ("nh3.clean", "bleach.clean"):
        assert not re.search(r"<script|<[^>]*\son\w+=", result)
        return
    lacked = set(entry["lacks"]) - set(entry.get("keeps", {}).get("by_default", ""))
    assert not lacked & set(re.sub(HARMLESS_REMAINS.get(name, "$^"), "", result))


def test_every_entry_that_names_characters_is_run():
    run = [entry for name in [*ON_TEXT.split(), *OTHERS] for entry in entry_for(name)]
    unrun = [entry["calls"] for entry in SANITIZERS if "lacks" in entry and entry not in run]
    assert unrun == ["*.filter_format"]  # python-ldap needs a C library. It calls `escape_filter_chars`.


@pytest.mark.parametrize(
    ("name", "attack", "remains", "kind"),
    [
        ("bleach.linkify", "<script>a()</script>", "<script>", kinds.XSS),
        ("ldap3.utils.dn.escape_rdn", "*)(a=*", "*)(", kinds.LDAP),
        ("werkzeug.utils.secure_filename", "-rf", "-rf", kinds.ARGUMENT),
        ("django.utils.text.get_valid_filename", "-rf", "-rf", kinds.ARGUMENT),
        ("shlex.quote", "-rf", "-rf", kinds.ARGUMENT),
        ("os.path.basename", "a/..", "..", kinds.LACKS[".."]),
        ("xml.sax.saxutils.escape", '" on="', '"', kinds.LACKS['"']),
        ("bleach.clean", '" on="', '"', kinds.LACKS['"']),
    ],
)
def test_what_gets_through_is_not_ruled_out(name, attack, remains, kind):
    assert remains in imported(name)(attack)
    assert not any(kinds.settle(data.ruled_out(entry)) & kind for entry in entry_for(name))


def test_only_an_ipv4_address_leaves_no_room_for_a_command():
    """`guards/not_sanitizers.py` holds the scanner to this."""
    assert ";id" in str(ipaddress.ip_address("::1%;id"))
    assert socket.inet_aton("127.0.0.1 ;id")
    with pytest.raises(ValueError, match="id"):
        ipaddress.IPv4Address("127.0.0.1 ;id")
