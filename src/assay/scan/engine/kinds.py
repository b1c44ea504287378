"""What input can do harm as, and what is known of it. Both are bits of one mask, of things ruled out."""

from collections.abc import Iterable
from functools import cache, reduce
from itertools import count

_bits = (1 << position for position in count())

KINDS = {
    name: next(_bits)
    for name in (
        *("sql", "command", "argument", "code", "template", "path", "xss", "deserialization", "xxe"),
        *("xpath", "ldap", "redirect", "ssrf", "session", "random"),
        *("nosql", "regex", "xml_bomb", "header", "log", "csv", "mass_assignment", "backtracking"),
    )
}
SQL, COMMAND, ARGUMENT, CODE, TEMPLATE, PATH, XSS, DESERIALIZATION, XXE, *_rest = KINDS.values()
XPATH, LDAP, REDIRECT, SSRF, SESSION, RANDOM, *_rest = _rest
NOSQL, REGEX, XML_BOMB, HEADER, LOG, CSV, MASS_ASSIGNMENT, BACKTRACKING = _rest
# A predictable number is followed as input is, but it stays predictable through a cast or a hash.
INPUT = sum(KINDS.values()) & ~RANDOM
URL = REDIRECT | SSRF
LOCATION = PATH | URL | ARGUMENT  # how these start decides where they lead
RUNS = SQL | COMMAND | CODE | TEMPLATE | DESERIALIZATION

# Text that the value cannot contain.
LACKS = {text: next(_bits) for text in (*"'\"<>/\\;|&$`()*.:{[- \n", "..")}
NOT_ABSOLUTE = next(_bits)
NORMALIZED = next(_bits)  # a path with no `..` left in it
WHOLE = next(_bits)  # a library's caller gave it, and nothing has been put before it
SHELL_QUOTED = next(_bits)
ONE_SLASH = next(_bits)  # starts with a slash
NO_HOST = next(_bits)  # does not start with two
NO_BACKSLASH_HOST = next(_bits)  # nor with a slash and a backslash, which browsers read alike
EMPTY_NETLOC = next(_bits)  # `urlparse` finds no host, which is also so for `///host`
NO_THREE_SLASHES = next(_bits)
NO_LEADING_BACKSLASH = next(_bits)
CONTAINED = next(_bits)  # a path that was shown to be inside a folder
ATTRIBUTE_QUOTED = next(_bits)  # it brings its own quotes to an HTML attribute
STARTS_WORD = next(_bits)  # it stands after a space, and may start with `-`
BACKSLASH_AS_SLASH = next(_bits)  # each was replaced, so a test for `//` also finds `/\`
ONE_SEGMENT = next(_bits)  # of a route, which lets no `/` into it
OWN_CONVERTER = next(_bits)  # of a route, whose converter is the project's own
IN_A_KEY = next(_bits)  # of a dictionary, and not in its values
JSON = next(_bits)
IN_A_SCHEMA = next(_bits)  # of a form or a model, and not yet read as one of its declared fields
STRUCTURED = next(_bits)  # it was parsed from JSON, and may be an object where a string is expected
OPAQUE = next(_bits)  # it came out of unseen code, and may well be no string
INSIDE_OPAQUE = next(_bits)  # an attribute of such a value
# It is known to have passed, or to have failed, a test that was not understood. Where paths join, neither is.
PASSED_TEST, FAILED_TEST = next(_bits), next(_bits)
UPLOAD = next(_bits)  # an uploaded file, and not its name
UNSEEN_CALLER = next(_bits)  # it is input only if the function that takes it is called with some
SHORT_LIVED = next(_bits)  # it counts only near where it came in

_BY_NAME = KINDS | {
    "input": INPUT,
    "shell_quoted": SHELL_QUOTED,
    "upload": UPLOAD,
    "unseen_caller": UNSEEN_CALLER,
    "json": JSON,
    "structured": STRUCTURED,
    "attribute_quoted": ATTRIBUTE_QUOTED,
    "short_lived": SHORT_LIVED,
}


OF_A_URL = URL | EMPTY_NETLOC | NO_THREE_SLASHES | NO_HOST | NO_BACKSLASH_HOST | ONE_SLASH
OF_THE_ORIGIN = RANDOM | WHOLE | UNSEEN_CALLER | SHORT_LIVED
# What is known of a string, and not of a piece of it.
OF_THE_WHOLE = NORMALIZED | NOT_ABSOLUTE | NO_LEADING_BACKSLASH | ATTRIBUTE_QUOTED | JSON | IN_A_KEY


def named(names: Iterable[str]) -> int:
    return reduce(int.__or__, (_BY_NAME[name] for name in names), 0)


def lacking(characters: str) -> int:
    return sum(LACKS.get(character, 0) for character in set(characters))


ALPHANUMERIC = sum(LACKS.values())

_ENOUGH = (
    (lacking("."), LACKS[".."]),
    (lacking("/"), PATH | NOT_ABSOLUTE),
    (CONTAINED, PATH),
    (INPUT, PASSED_TEST | FAILED_TEST),  # Empty input is as good as tested, as in `x and not is_plain(x)`.
    (lacking("\\"), NO_BACKSLASH_HOST | NO_LEADING_BACKSLASH),
    (URL, EMPTY_NETLOC | NO_THREE_SLASHES | NO_BACKSLASH_HOST | ONE_SLASH),  # So these last where paths join.
    (EMPTY_NETLOC | NO_THREE_SLASHES, NO_HOST),
    (LACKS[".."] | NOT_ABSOLUTE, PATH),
    (lacking("'\" (;"), SQL),
    (lacking(";|&$`\n"), COMMAND),
    (lacking("-"), ARGUMENT),
    (lacking("("), CODE),
    (lacking("{"), TEMPLATE),
    (lacking("<"), XSS | XXE | XML_BOMB),
    (lacking("'\"[("), XPATH),
    (lacking("()*"), LDAP),
    (lacking("/.:"), URL),
    (lacking("/:"), REDIRECT),
    (NO_HOST | NO_BACKSLASH_HOST | ONE_SLASH, URL),
    (lacking("'\"<(;"), SESSION),
    (lacking("(*{[|"), REGEX),
    (lacking("\n"), HEADER | LOG),
    (lacking("(|"), CSV),
)


@cache
def settle(mask: int) -> int:
    """Adds what follows: text with no `<` opens no tag."""
    for known, follows in _ENOUGH:
        if mask & known == known:
            mask |= follows
    return mask
