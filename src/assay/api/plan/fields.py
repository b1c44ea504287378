"""What the name of a field says that it holds."""

from functools import lru_cache

from assay.api.plan.words import singular, split, squash, vocabulary

IDS = vocabulary("id uuid guid uid pk sid gid")
NAMES = vocabulary("name title slug key username login handle code label tag alias identifier sku nickname")
PROSE = vocabulary("description body content text comment message note summary bio details")

# Values that only the server can have issued.
ISSUED = vocabulary(
    "sha hash checksum etag token cursor digest ref revision rev fingerprint accessor signature"
)
_IDENTITIES = vocabulary("username user login email mail handle identifier identity name account nickname")


@lru_cache(maxsize=65536)
def last_word(name: str) -> str:
    return singular("".join(split(name)[-1:]))


@lru_cache(maxsize=65536)
def is_id(name: str) -> bool:
    return last_word(name) in IDS


@lru_cache(maxsize=65536)
def is_name(name: str) -> bool:
    return last_word(name) in NAMES or squash(name).endswith("name")


def is_identity(name: str) -> bool:
    words = split(name)
    return bool(words) and words[0] in _IDENTITIES and (words[-1] in _IDENTITIES or words[-1] == "address")


def names_a_field(name: str) -> bool:
    """Its value is itself the name of a field, as that of `column_name` is."""
    return split(name)[:1] in (("field",), ("column",), ("attribute",), ("property",))
