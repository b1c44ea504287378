"""What input can do harm as, and what is known of it. Both are bits of one mask, of things ruled out."""

from functools import cache
from itertools import count

_bits = (1 << position for position in count())

KINDS = {
    name: next(_bits)
    for name in (
        *("sql", "command", "argument", "code", "template", "path", "xss", "deserialization", "xxe"),
        *("xpath", "ldap", "redirect", "ssrf", "session", "random"),
    )
}
SQL, COMMAND, ARGUMENT, CODE, TEMPLATE, PATH, XSS, DESERIALIZATION, XXE, *_rest = KINDS.values()
XPATH, LDAP, REDIRECT, SSRF, SESSION, RANDOM = _rest
# A predictable number is followed as input is, but it stays predictable through a cast or a hash.
INPUT = sum(KINDS.values()) & ~RANDOM
URL = REDIRECT | SSRF

# Text that the value cannot contain.
LACKS = {text: next(_bits) for text in (*"'\"<>/\\;|&$`()*.:{[- \n", "..")}
NOT_ABSOLUTE = next(_bits)
NORMALIZED = next(_bits)  # a path with no `..` left in it
WHOLE = next(_bits)  # a library's caller gave it, and nothing has been put before it
SHELL_QUOTED = next(_bits)
ONE_SLASH = next(_bits)  # starts with a slash
NO_HOST = next(_bits)  # does not start with two
NO_BACKSLASH_HOST = next(_bits)  # nor with a slash and a backslash, which browsers read alike


def lacking(characters: str) -> int:
    return sum(LACKS.get(character, 0) for character in set(characters))


ALPHANUMERIC = sum(LACKS.values())

_ENOUGH = (
    (lacking("."), LACKS[".."]),
    (lacking("/"), PATH | NOT_ABSOLUTE),
    (lacking("\\"), NO_BACKSLASH_HOST),
    (LACKS[".."] | NOT_ABSOLUTE, PATH),
    (lacking("'\" (;"), SQL),
    (lacking(";|&$`\n"), COMMAND),
    (lacking("-"), ARGUMENT),
    (lacking("("), CODE),
    (lacking("{"), TEMPLATE),
    (lacking("<"), XSS | XXE),
    (lacking("'\"[("), XPATH),
    (lacking("()*"), LDAP),
    (lacking("/.:"), URL),
    (lacking("/:"), REDIRECT),
    (NO_HOST | NO_BACKSLASH_HOST | ONE_SLASH, URL),
    (lacking("'\"<(;"), SESSION),
)


@cache
def settle(mask: int) -> int:
    """Adds what follows: text with no `<` opens no tag."""
    for known, follows in _ENOUGH:
        if mask & known == known:
            mask |= follows
    return mask
