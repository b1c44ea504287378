"""The credentials that a run knows, so that they can be kept out of all that is shown or written."""

import base64
from collections.abc import Iterable, Iterator
from contextlib import suppress

from assay.api.http.client import Credentials
from assay.api.plan.inputs import is_password
from assay.api.plan.words import split, squash, vocabulary
from assay.evidence.secrets import mask

_SECRET_WORDS = vocabulary(
    "authorization auth cookie token secret key apikey jwt session signature credential"
)
_PUBLIC_HEADERS = vocabulary("accept acceptlanguage contenttype useragent host origin referer")


def is_credential(header: str) -> bool:
    return not _SECRET_WORDS.isdisjoint(split(header)) or is_password(header)


class Secrets:
    def __init__(self, known: Iterable[str] = ()) -> None:
        self._known = set(known)

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._known))

    def add(self, secret: str | None) -> None:
        if secret:
            self._known.add(secret)

    def add_credentials(self, credentials: Credentials) -> None:
        self._known.update(credentials.query.values())
        for name, value in credentials.headers.items():
            # A long value in a header that we do not know is more likely a key than not.
            if is_credential(name) or (len(value) >= 12 and squash(name) not in _PUBLIC_HEADERS):
                self._add_header(name, value)

    def _add_header(self, name: str, value: str) -> None:
        if name.lower() == "cookie":
            contents = (pair.partition("=")[2].strip() for pair in value.split(";"))
            self._known.update(content for content in contents if len(content) >= 6)
        scheme, _, rest = value.partition(" ")
        self.add(value)
        self.add(rest.strip())
        if scheme.lower() == "basic":
            with suppress(ValueError):
                user, _, password = base64.b64decode(rest).decode().partition(":")
                self.add(password or user)

    def mask(self, text: str) -> str:
        return mask(text, self._known)
