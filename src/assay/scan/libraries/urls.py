"""Parsing URLs and addresses, and what tests of their parts prove."""

import re
from dataclasses import dataclass

from assay.scan.engine import guards, kinds
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.engine.values import UNKNOWN, Facts, Proof, Trait, Value, join_all, ruling_out

hooks = Hooks[Frame]()


@dataclass(frozen=True)
class Host(Trait):
    url: Value

    def when_false(self) -> Facts:
        return ruling_out(self.url, kinds.NO_HOST)

    def when_equal(self, other: Value) -> Facts:
        if other.deep:
            is_own = isinstance(other.trait, Host) and not other.trait.url.danger & kinds.REDIRECT
            return ruling_out(self.url, kinds.URL if is_own else 0)
        return ruling_out(self.url, kinds.NO_HOST if other.const == "" else kinds.URL)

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
    return Value(join_all(site.arguments).deep)


@hooks.model(
    "ipaddress.{ip_address,ip_network,ip_interface,IPv4Address,IPv6Address,IPv4Network} socket.inet_aton"
)
@hooks.model("django.*.{validate_ipv4_address,validate_ipv46_address,validate_slug}")
def _address(frame: Frame, site: Site) -> Value:
    first = site.first
    frame.learn(ruling_out(first, kinds.INPUT & ~kinds.URL))
    return Value(first.cleared(kinds.INPUT & ~kinds.URL), trait=first.trait or Host(first))


@hooks.model("socket.{gethostbyname,getaddrinfo}")
def _resolved_host(frame: Frame, site: Site) -> Value:
    first = site.first
    return Value(first.cleared(kinds.INPUT & ~kinds.URL), trait=first.trait or Host(first))
