"""Parsing URLs and addresses, and what tests of their parts prove."""

import re
from dataclasses import dataclass
from functools import reduce

from assay.scan.engine import guards, kinds
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.engine.values import (
    PLAIN,
    UNKNOWN,
    Facts,
    Proof,
    Trait,
    Value,
    both,
    join,
    join_all,
    part,
    ruling_out,
    united,
)
from assay.scan.libraries import behaviours

hooks = Hooks[Frame]()


@dataclass(frozen=True)
class Resolved(Trait):
    """By `urljoin`, against a base."""

    reference: Value


@dataclass(frozen=True)
class Host(Trait):
    url: Value

    def when_false(self) -> Facts:
        return ruling_out(self.url, kinds.EMPTY_NETLOC)

    def when_equal(self, other: Value) -> Facts:
        if other.deep:
            is_own = isinstance(other.trait, Host) and not other.trait.url.danger & kinds.REDIRECT
            return self._is_trusted() if is_own else {}
        return self.when_false() if other.const == "" else self._is_trusted()

    def _is_trusted(self) -> Facts:
        facts = ruling_out(self.url, kinds.URL)
        if isinstance(
            self.url.trait, Resolved
        ):  # `urljoin` takes `////host` for a path, and a browser does not.
            return both(
                facts, ruling_out(self.url.trait.reference, kinds.EMPTY_NETLOC | kinds.ONE_SLASH | kinds.SSRF)
            )
        return facts

    def when_ending(self, suffixes: list[str]) -> Proof:
        are_domains = all(re.match(r"\..*[.\0]", suffix) for suffix in suffixes)
        return ruling_out(self.url, kinds.URL if are_domains else 0), {}

    def attribute(self, found: Value, name: str) -> Value | None:
        public = ruling_out(self.url, kinds.SSRF)
        return {"is_global": guards.test(public), "is_private": guards.test({}, public)}.get(name)


@dataclass(frozen=True)
class Scheme(Trait):
    url: Value

    def when_false(self) -> Facts:
        return ruling_out(self.url, kinds.ONE_SLASH)

    def when_equal(self, other: Value) -> Facts:
        return self.when_false() if other.const == "" else {}


@dataclass(frozen=True)
class Parsed(Trait):
    url: Value

    def joined(self, other: Trait) -> Trait:
        return Parsed(join(self.url, other.url)) if isinstance(other, Parsed) else self

    def attribute(self, found: Value, name: str) -> Value | None:
        if name in ("netloc", "hostname", "host"):
            return found.but(trait=Host(self.url))
        if name == "scheme":
            return Value(found.cleared(kinds.INPUT), trait=Scheme(self.url))
        return Value(found.cleared(kinds.SSRF)) if name in ("path", "query", "fragment") else None

    def item(self, key: Value, found: Value) -> Value:
        return found.but(trait=Host(self.url)) if key.const == 1 else found


@hooks.model(
    "{urllib.parse,urlparse}.{urlparse,urlsplit} werkzeug.urls.url_parse {yarl,httpx}.URL "
    "urllib3.util.parse_url"
)
def _url(frame: Frame, site: Site) -> Value:
    first = site.first
    return Value(first.deep, trait=Parsed(first)) if first.deep else UNKNOWN


@hooks.model("{urllib.parse,urlparse}.urljoin")
def _url_joined(frame: Frame, site: Site) -> Value:
    reference = site.get(1, "url") or UNKNOWN
    joined = part(united(site.first.deep, reference.deep), "(urljoin)")
    return joined.but(trait=Resolved(reference)) if joined.deep else UNKNOWN


@hooks.model(
    "tornado.httputil.url_concat {oauthlib,authlib}.*.add_params_to_uri w3lib.*.add_or_replace_parameter"
)
@hooks.model("rest_framework.*.replace_query_param")
def _with_query(frame: Frame, site: Site) -> Value:
    query = join_all(site.values()[1:]).cleared(kinds.settle(kinds.ALPHANUMERIC))
    return Value(united(site.first.deep, query), text=site.first.text + "?" + PLAIN)


@hooks.model("*.{with_query,update_query,with_fragment,include_query_params,replace_query_params}")
def _own_query(frame: Frame, site: Site) -> Value:
    return site.receiver or UNKNOWN


@hooks.model("urllib.parse.{urlunparse,urlunsplit}")
def _put_together(frame: Frame, site: Site) -> Value:
    return _whole_url(site.first)


def _whole_url(parts: Value) -> Value:
    if not parts.items:
        return Value(parts.deep)
    host = parts.items.get(1) or parts.items.get(".netloc", UNKNOWN)
    after_host = kinds.SSRF if host.const in ("", None) or parts.taints else kinds.URL
    masks = {0: 0, 1: 0, 2: after_host, ".scheme": 0, ".netloc": 0, ".path": after_host}
    placed = (member.cleared(masks.get(slot, kinds.URL)) for slot, member in parts.items.items())
    return Value(reduce(united, placed, parts.taints))


@hooks.model("*.geturl")
def _own_url(frame: Frame, site: Site) -> Value:
    return _whole_url(site.receiver or UNKNOWN)


@hooks.model("ipaddress.{IPv4Address,IPv4Network,IPv4Interface} django.*.validate_ipv4_address")
def _address(frame: Frame, site: Site) -> Value:
    return _checked_address(frame, site, kinds.INPUT & ~kinds.URL)


@hooks.model("ipaddress.{ip_address,ip_network,ip_interface,IPv6Address} socket.inet_aton")
@hooks.model("django.*.validate_ipv{6,46}_address")
def _lax_address(frame: Frame, site: Site) -> Value:
    """An IPv6 address may end in `%` and any text, and `inet_aton` stops reading at a space."""
    return _checked_address(frame, site, kinds.ARGUMENT | kinds.SESSION | kinds.CODE | kinds.NOT_ABSOLUTE)


def _checked_address(frame: Frame, site: Site, mask: int) -> Value:
    frame.learn(ruling_out(site.first, mask))
    return Value(site.first.cleared(mask), trait=site.first.trait or Host(site.first))


@hooks.model("socket.{gethostbyname,getaddrinfo}")
def _resolved_host(frame: Frame, site: Site) -> Value:
    first = site.first
    return Value(first.cleared(kinds.INPUT & ~kinds.URL), trait=first.trait or Host(first))


@hooks.model("{urllib.parse,urlparse,cgi}.{parse_qs,parse_qsl}")
def _query_fields(frame: Frame, site: Site) -> Value:
    """A query cannot choose its URL's host, but one of its fields can be a whole URL."""
    fields = part(behaviours.decoded(frame, Site(site.node, [site.first])).deep, f"({site.name})")
    if not fields.deep:
        return UNKNOWN
    return fields.mapped(lambda taint: taint.forgetting(kinds.OF_A_URL)).but(kind="dict")
