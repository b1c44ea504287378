"""What each operation does, judged from its method and its words."""

from collections.abc import Mapping, Sequence
from enum import Enum
from itertools import pairwise

from assay.api.plan.inputs import Input, is_password
from assay.api.plan.routes import Routes, Shape, literals
from assay.api.plan.words import Words, singular, split, vocabulary
from assay.openapi import Operation


class Role(Enum):
    SIGN_UP = "signs up"
    LOG_IN = "logs in"
    READ = "reads"
    CREATE = "creates"
    CHANGE = "changes"
    DELETE = "deletes"
    WIPE = "destroys data that it does not name"
    END_SESSION = "ends or changes the session"


READING = vocabulary(
    "search filter count counts query list paginate get read find fetch lookup retrieve validate preview "
    "render describe exists autocomplete suggest calculate estimate compare explain view show "
    "history stats statistics"
)
CREATING = vocabulary("new create add save insert upload register")
_SETTING = vocabulary("set configure update write edit modify replace change")
DELETING = vocabulary("delete remove destroy drop erase del")
WIPING = DELETING | vocabulary(
    "reset purge clear flush truncate wipe prune cleanup restore shutdown restart reboot kill"
)
# Verbs after which a resource is of less use to other operations.
DISRUPTING = WIPING | vocabulary(
    "archive ban block cancel close deactivate disable dismiss expire finalize lock merge move pause "
    "reject rename revoke stop suspend terminate transfer trash void leave"
)
ACTING = (
    DISRUPTING
    | CREATING
    | vocabulary(
        "accept activate apply approve assign confirm enable execute generate install invalidate pay "
        "publish rebuild refresh regenerate reindex reload renew resend resume retry rotate send set start "
        "subscribe sync toggle trigger unlock unsubscribe update upsert write mark increment decrement"
    )
)
_DISABLING = vocabulary(
    "seal shutdown restart reboot halt stop kill freeze suspend pause drain quiesce maintenance readonly "
    "stepdown lock lockdown disable"
)
PEOPLE = vocabulary("user account customer member person")
_SELF = vocabulary("me self my myself whoami current")
_SELF_AT_TOP = vocabulary("user account profile customer")
_CREDENTIALS = vocabulary("password passwd credential token session apikey otp totp mfa 2fa")
_LOG_IN = ("login", "signin", "logon", "authenticate", "authentication", "auth", "token", "tokens", "session")
_SIGN_UP = ("register", "signup", "registration", "registrations")
_LOG_OUT = ("logout", "signout", "logoff", "logoutall")


def is_about_self(routes: Routes, operation: Operation) -> bool:
    """/me, /users/current or /user/keys: the path means whoever is logged in."""
    shape = routes.shapes[operation]
    before_key = shape[: shape.index("{}")] if "{}" in shape else shape
    words = literals(before_key)
    if any(len(segment) == 1 and segment[0] in _SELF for segment in words):
        return True
    top = next((end for end in range(1, len(shape) + 1) if literals(shape[:end])), 0)
    return bool(words) and "".join(words[0]) in _SELF_AT_TOP and not routes.has_items(shape[:top])


def may_disable(routes: Routes, operation: Operation, role: Role) -> bool:
    """A write that names no resource, so that what it stops or locks may be the server itself."""
    words = last_words(routes.shapes[operation])
    names_nothing = not routes.keys[operation] and not routes.has_items(routes.shapes[operation])
    stops = not _DISABLING.isdisjoint((*words[:1], "".join(words)))
    return role in (Role.CHANGE, Role.WIPE) and operation.method != "DELETE" and names_nothing and stops


def is_bare_command(routes: Routes, operation: Operation) -> bool:
    """It takes nothing and gives nothing, so all that it can do is act on the server as a whole."""
    return not (routes.keys[operation] or operation.parameters or operation.bodies or operation.result_schema)


def last_words(shape: Shape) -> Words:
    """The words after the last key, if the path does not end in one."""
    return split(shape[-1]) if shape else ()


def stated_verb(operation: Operation) -> str:
    words = (
        split(operation.summary[:40]) or split(operation.operation_id) or split(operation.description[:40])
    )
    return singular(words[0]) if words else ""


def assign_roles(routes: Routes, inputs: Mapping[Operation, Sequence[Input]]) -> dict[Operation, Role]:
    roles = {op: _auth_role(routes, op, inputs[op]) or _role(routes, op, inputs[op]) for op in inputs}
    if Role.LOG_IN in roles.values() and Role.SIGN_UP not in roles.values():
        for operation, role in roles.items():
            words = last_words(routes.shapes[operation])
            open_to_all = role is Role.CREATE and not operation.secured and not routes.keys[operation]
            if open_to_all and words and singular(words[-1]) in PEOPLE and _has_password(inputs[operation]):
                roles[operation] = Role.SIGN_UP
    return roles


def _has_password(inputs: Sequence[Input]) -> bool:
    return any(is_password(item.leaf) and item.schema.type != "boolean" for item in inputs)


def _auth_role(routes: Routes, operation: Operation, inputs: Sequence[Input]) -> Role | None:
    if routes.keys[operation]:
        return None
    segments = literals(routes.shapes[operation])
    last, password = "".join(segments[-1]) if segments else "", _has_password(inputs)
    if last.endswith(_LOG_OUT):
        return Role.END_SESSION
    if operation.method == "POST" and (last == "signup" or (password and last.endswith(_SIGN_UP))):
        return Role.SIGN_UP
    if _logs_in(operation, segments, last, has_password=password):
        return Role.LOG_IN
    is_read = operation.method in ("GET", "HEAD", "OPTIONS")
    collects = operation.method == "POST" and routes.has_items(routes.shapes[operation])
    if is_read or collects:
        return None
    if _is_about_credentials(segments, last):
        only_checks = not READING.isdisjoint(segments[-1]) or last.endswith("verify")
        return None if only_checks else Role.END_SESSION
    changes_account = is_about_self(routes, operation) and (last in _SELF | _SELF_AT_TOP or password)
    return Role.END_SESSION if changes_account else None


def _logs_in(operation: Operation, segments: Sequence[Words], last: str, *, has_password: bool) -> bool:
    posts = operation.method == "POST"
    if last.endswith(("login", "signin")):
        return posts or has_password
    is_under_auth = not operation.secured and "".join(segments[-2] if segments[1:] else ()) in ("auth", "jwt")
    suggests_login = last.endswith((*_LOG_IN, "sessions")) or "authwith" in last
    return posts and has_password and (suggests_login or (is_under_auth and last in ("local", "create")))


def _is_about_credentials(segments: Sequence[Words], last: str) -> bool:
    words = {singular(word) for segment in segments for word in segment}
    acts = last.endswith(("token", "session")) or not words.isdisjoint(ACTING | {"password"})
    return acts and not words.isdisjoint(_CREDENTIALS)


def _role(routes: Routes, operation: Operation, inputs: Sequence[Input]) -> Role:
    shape, method = routes.shapes[operation], operation.method
    words, verb = last_words(shape), stated_verb(operation)
    edges = {*words[:1], *words[-1:]}
    named = bool(routes.keys[operation])
    if method in ("GET", "HEAD", "OPTIONS", "TRACE", "QUERY"):
        # /items/{id}/archive may be a download and /start a date, so the spec's own verb has the last word.
        acts = verb in ACTING or (
            bool(edges & ACTING - {"new"}) and verb not in READING | {"check", "return"}
        )
        if not acts or method != "GET":
            return Role.READ
        edges.add(verb)
    if method == "DELETE" or not edges.isdisjoint(DELETING):
        # Specs made from protocol buffers require nothing, but a body that is only an id names one resource.
        by_id = method == "POST" and len(inputs) == 1 and _is_id(inputs[0])
        return Role.DELETE if named or by_id or _names_one(inputs, shape) else Role.WIPE
    if not named and not routes.has_items(shape) and (edges & WIPING or verb in WIPING):
        return Role.CHANGE if _names_one(inputs, shape) else Role.WIPE
    if method == "POST" and _reads(routes, operation, edges, verb):
        return Role.READ
    return Role.CREATE if _creates(routes, operation, words, verb) else Role.CHANGE


def _is_id(item: Input) -> bool:
    return (
        item.location == "body"
        and item.schema.type != "array"
        and split(item.leaf)[-1:] in (("id",), ("uuid",))
    )


def _names_one(inputs: Sequence[Input], shape: Shape) -> bool:
    """By a key, or by its noun, as the `channel` of /channels/delete does."""
    keys = ("id", "uuid", "name", "key", "slug", *map(singular, last_words(shape[:-1])[-1:]))
    return any(item.required and singular("".join(split(item.leaf)[-1:])) in keys for item in inputs)


def _reads(routes: Routes, operation: Operation, edges: set[str], verb: str) -> bool:
    shape = routes.shapes[operation]
    summary = split(operation.summary)[:4]
    also = [word for joint, word in pairwise(summary) if joint in ("and", "or")]
    said = {*last_words(shape), verb, *also}
    if "201" in operation.responses or routes.at((*shape, "{}"), "DELETE") or said & (ACTING | _CREDENTIALS):
        return False
    return not edges.isdisjoint(READING) or verb in READING


def _creates(routes: Routes, operation: Operation, words: Words, verb: str) -> bool:
    """Creation under a key that the client chooses is settled later, when it is known what else creates."""
    shape = routes.shapes[operation]
    if operation.method == "PUT" and words:
        adds = verb in CREATING | {"upsert"} or not (routes.at(shape, "POST") or routes.keys[operation])
        return routes.has_items(shape) and adds
    if operation.method != "POST":
        return False
    if shape[-1:] == ("{}",):
        return "201" in operation.responses or verb in CREATING
    if routes.has_items(shape) or (words and words[0] in CREATING):
        return True
    if words and words[0] in ACTING:
        return False
    named = set(split(operation.operation_id))
    if words and named & {"create", "add"} and singular(words[-1]) in named and not routes.keys[operation]:
        return True
    sets = verb in _SETTING or not named.isdisjoint(_SETTING)
    if sets and named.isdisjoint(CREATING) and routes.at(shape, "GET") and "201" not in operation.responses:
        return False  # One value, read and written at one path, however plural its name.
    plural = bool(words) and singular(words[-1]) != words[-1]
    return (
        plural or verb in CREATING or ("201" in operation.responses and operation.result_schema is not None)
    )
