"""What a file defines, and where. Other files are analysed against this, and the cache keeps it as JSON."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from hashlib import blake2b
from typing import TypedDict

from assay.scan.syntax.expressions import parts
from assay.scan.syntax.parser import Raw, parse_whole, parseable
from assay.scan.syntax.source import Source
from assay.scan.syntax.statements import Lowering

# A kind, a span and a detail. By kind, the detail is:
#   import: the dotted name       function, setter, adder: the function's qualified name
#   class: its bases, with commas   variable: "maybe" if the statement does not always run
# A setter is a function that assigns to the name, through `self` or `global`. An adder
# puts something into the list or dictionary that `self` has by that name.
Binding = tuple[str, int, int, str]


class Outline(TypedDict):
    names: dict[str, list[Binding]]  # `Class.member` for a member, and `*` for star imports
    digests: dict[str, str]  # by name; each changes when what the name stands for may have
    functions: list[tuple[str, int, int]]  # not the nested ones
    statements: dict[str, list[tuple[int, int]]]  # the rest of the module's code, and of each class's
    decorators: dict[str, list[tuple[int, int]]]  # by class
    fields: dict[str, list[str]]  # by class, the annotated ones in order
    packages: list[str]  # imported anywhere in the file
    mentions_input: bool
    # Functions, by their first parameter's type, the signal that they receive or the `g.name` that they set.
    takers: dict[str, list[str]]
    calls: str  # the names that are called; one that is called more than once stands twice
    # How else a function may be reached: `&name` if it is imported or handed on, `:name` if it is in a table,
    # and `prefix_*` if a name is made from that prefix.
    mentions: list[str]


_COMPOUND = (
    "if_statement",
    "try_statement",
    "with_statement",
    "for_statement",
    "while_statement",
    "match_statement",
)
_OTHER_CODE = tuple(
    f"{kind}_statement" for kind in ("print", "exec", "assert", "raise", "delete", "type_alias")
)
_PACKAGE = re.compile(rb"\n[ \t]*(?:from +(\w+)[\w.]* +import|import +(\w[\w., ]*))")
_SET_ON_SELF = re.compile(rb"self\.(\w+)(?=(?:, *[\w.]+){0,9}(?:: *[^=\n]{1,80}| *\+)? *=[^=])")
_ADDED_TO_ON_SELF = re.compile(
    rb"self\.(\w+)(?:\.(?:append|extend|insert|add|update)\(|\[[^\n=]{1,80}\] *=[^=])"
)
_HOLDERS = b"g|state|app|config|extensions|request"
_SET_ON_SHARED = re.compile(rb"""[ \t._](%b)(?:\.|\[["'])(\w+)["'\]]* *=[^=]""" % _HOLDERS)
_SET_BACKWARDS = re.compile(rb"""= *+["'\]]*+\w++(?:\.|["']\[)(?:%b)""" % _HOLDERS[::-1])
_ADDED_TO_GLOBAL = re.compile(
    rb"\n[ \t]+(\w+)(?:\.(?:append|extend|insert|add|put|set)\(|\[[^\n=]{1,80}\] *=[^=])"
)
_ERROR_HANDLER = re.compile(rb"(?:error_?handler|exception_handler)\(")
REGISTERED_ERROR_HANDLER = re.compile(rb"_handler\(\s*([A-Z][\w.]*),\s*(\w+)\s*\)")
_RECEIVES = re.compile(rb"receiver\(\[?(?:\w+\.)*(\w+)|(\w+)\.connect(?:_via)?\b")
_HOOK = re.compile(rb"@[\w.]*(before_\w*request|preprocessor|middleware|on_request|hook)\b|def \w*middleware")
_HOOK_CALL = re.compile(rb"before_request\(([\w.]+)|(?:dependencies|middlewares)=\[([^\]]{1,500})")
_RESPONSE_HOOK = re.compile(rb"after_(?:app_|this_)?request\b")
_ROUTING = (b"urlpatterns", b"add_url_rule(", b"route(", b"Route(", b"router.add_")
_WRAPPED_VIEW = re.compile(rb"""(?:["'],|view_func=|endpoint=) *([\w.]+)(?:\([^()]*\))?\(([\w.]+)[(),]""")
_CONNECTED = re.compile(rb"\b(\w++)\.connect\((\w+)[,)]")
_CALLED_BACKWARDS = re.compile(rb"\((\w++)(?! fed| ssalc)")  # From the bracket, the search is far quicker.
_LISTED_BACKWARDS = re.compile(rb"[,)](\w++)")
_IN_A_TABLE = re.compile(rb": (?:\w++\.)*+([a-z_]\w++)(?=,\n|}|, [\"'])")
_NAME_PREFIX = re.compile(rb"""["']([a-z]+_)(?:\{|%s|["'] *\+)""")
_GLOBAL = re.compile(rb"global +([\w, ]+)")
_FIRST_TYPE = re.compile(rb"""\(\s*\w+ *: *["']?(?:\w+\.)*([A-Z]\w*)""")
_ROOT_NAME = re.compile(rb"(\w+)(?:\.\w+)?[.\[(]")
_NOT_THE_DEFINITION = re.compile(rb"@(?:\w+\.)?(?:overload|setter|deleter)\b")


def outline(source: Source, *, lowering: bool = False) -> Outline:
    """`lowering` also fills `source.code` with the code that will be needed, which spares a second parse."""
    root, reader = parse_whole(source), _Reader(parseable(source))
    reader.read(root, "", always=True)
    for raw in reader.entries if lowering else ():
        with suppress(RecursionError):  # It is named when it is analysed.
            source.code[raw.byte_range] = reader.lowering.statements([raw])
    return reader.finish()


def _calls(data: bytes) -> str:
    counts = Counter(_CALLED_BACKWARDS.findall(data[::-1]))
    once = [*counts, *(name for name, count in counts.items() if count > 1)]
    return b" ".join(once)[::-1].decode()


class _Reader:
    def __init__(self, data: bytes) -> None:
        self.data, self.lowering = data, Lowering(data)
        self.error_handlers = {found.decode() for _, found in REGISTERED_ERROR_HANDLER.findall(data)}
        self.connected: dict[bytes, list[bytes]] = {}  # by receiver, its signals
        for signal, receiver in _CONNECTED.findall(data) if b".connect(" in data else ():
            self.connected.setdefault(receiver, []).append(signal)
        self.shares = _SET_BACKWARDS.search(data[::-1]) is not None
        self.has_variables = False
        self.has_global = b"global " in data
        self.entries: list[Raw] = []
        self.texts: dict[str, list[bytes]] = {}
        self.outline = Outline(
            names={},
            digests={},
            functions=[],
            statements={},
            decorators={},
            fields={},
            packages=[],
            takers={},
            calls=_calls(data),
            mentions=[],
            mentions_input=b"equest" in data or b"input(" in data,
        )

    def finish(self) -> Outline:
        imported = (one or many for one, many in _PACKAGE.findall(b"\n" + self.data))
        packages = {re.split(r"[. ]", p.strip())[0] for names in imported for p in names.decode().split(",")}
        self.outline["packages"] = sorted(packages)
        if any(word in self.data for word in (b"before_request(", b"dependencies=", b"middlewares=")):
            calls = (one or several for one, several in _HOOK_CALL.findall(self.data))
            names = (name.decode() for call in calls for name in re.findall(rb"[\w.]+", call))
            self.outline["takers"]["named hook"] = sorted(set(names))
        if b"after_" in self.data and _RESPONSE_HOOK.search(self.data):
            self.outline["takers"]["response hook"] = [""]  # the file as a whole
        for wrapper, view in (
            _WRAPPED_VIEW.findall(self.data) if any(map(self.data.__contains__, _ROUTING)) else ()
        ):
            name = view.decode().removesuffix(".as_view").rpartition(".")[2]
            self.outline["takers"].setdefault(f"around {name}", []).append(wrapper.decode())
        self.outline["mentions"] = sorted(self.mentions())
        # These change how all of a file is read.
        context = f"{sorted(packages)} {self.outline['mentions_input']}".encode()
        for name, texts in self.texts.items():
            self.outline["digests"][name] = blake2b(b"\0".join([context, *texts]), digest_size=8).hexdigest()
        return self.outline

    def mentions(self) -> set[str]:
        data = self.data
        imported = (b[3] for found in self.outline["names"].values() for b in found if b[0] == "import")
        own = {name.rpartition(".")[2] for name, _, _ in self.outline["functions"]}
        called = set(self.outline["calls"].split())
        listed = b" ".join(set(_LISTED_BACKWARDS.findall(data[::-1])))[::-1].decode() if own - called else ""
        handed_on = (own - called).intersection(listed.split())
        made = _NAME_PREFIX.findall(data) if b"getattr" in data or b"globals()" in data else ()
        return {
            *(f"&{name.rpartition('.')[2]}" for name in (*imported, *handed_on)),
            *(f":{name.decode()}" for name in _IN_A_TABLE.findall(data)),
            *(f"{prefix.decode()}*" for prefix in made),
        }

    def bind(self, name: str, binding: Binding, text: bytes) -> None:
        self.outline["names"].setdefault(name, []).append(binding)
        self.texts.setdefault(name, []).append(f"{binding[0]} {binding[3]} ".encode() + text)

    def read(self, block: Raw, scope: str, *, always: bool) -> None:
        for raw in block.named_children:
            kind = raw.type
            if kind in ("function_definition", "class_definition", "decorated_definition"):
                self.definition(raw, scope)
            elif kind in ("import_statement", "import_from_statement"):
                for name, target in self.lowering.import_statement(raw).names:
                    self.bind(scope + name, ("import", *raw.byte_range, target), b"")
            elif kind == "expression_statement":
                if (
                    raw.named_child_count > 1
                    or self.data[raw.start_byte] not in b"\"'"
                    or raw.named_children[0].type != "string"
                ):
                    self.simple(raw, scope, always)
                    self.code(raw, scope, always)
            elif kind in _COMPOUND or kind == "block" or kind.endswith("_clause"):
                self.read(raw, scope, always=False)
                self.code(raw, scope, always)
            elif kind in _OTHER_CODE:
                self.code(raw, scope, always)

    def code(self, raw: Raw, scope: str, outermost: bool) -> None:
        if outermost:
            self.entries.append(raw)
            self.outline["statements"].setdefault(scope[:-1], []).append(raw.byte_range)

    def simple(self, raw: Raw, scope: str, always: bool) -> None:
        """Binds the names that a statement assigns to, or changes as in `parser.setFeature(...)`."""
        start, end = raw.byte_range
        text, names = self.data[start:end], []
        inner: Raw | None = raw.named_children[0]
        while inner and inner.type in ("assignment", "augmented_assignment"):
            left = inner.named_children[0]
            targets = parts(left) if left.type.endswith(("_list", "_pattern")) else [left]
            names += [self.lowering.word(target) for target in targets if target.type == "identifier"]
            if scope and names and inner.child_by_field_name("type"):
                self.outline["fields"].setdefault(scope[:-1], []).append(names[0])
                self.texts[scope[:-1]].append(names[0].encode())
            inner = inner.child_by_field_name("right")
        if not names and (root := _ROOT_NAME.match(text)):
            earlier = self.outline["names"].get(scope + root[1].decode())
            names = (
                [root[1].decode()] if earlier and earlier[-1][0] == "variable" and len(earlier) < 20 else []
            )
        self.has_variables |= bool(names and not scope)
        for name in names:
            self.bind(scope + name, ("variable", start, end, "" if always else "maybe"), text)

    def definition(self, whole: Raw, scope: str) -> None:
        raw = whole.child_by_field_name("definition") or whole
        name = scope + self.lowering.word(raw.child_by_field_name("name"))
        start, end = whole.byte_range
        if raw.type == "class_definition":
            return self.class_definition(whole, raw, name)
        text = self.data[start:end]
        if self.outline["mentions_input"]:  # It is likely to be needed.
            self.entries.append(whole)
        self.outline["functions"].append((name, start, end))
        if not _NOT_THE_DEFINITION.search(self.data, start, raw.start_byte):
            self.bind(name, ("function", start, end, name), text)
        else:
            self.texts.setdefault(name, []).append(text)
        for kind, target in dict.fromkeys(self.changed_by(text, scope)):
            self.bind(target, (kind, start, end, name), text)
        for key in dict.fromkeys(self.taken_by(whole, raw, name, text)):
            self.outline["takers"].setdefault(key, []).append(name)
        return None

    def changed_by(self, function: bytes, scope: str) -> Iterator[tuple[str, str]]:
        """The fields and globals that it sets, or adds to."""
        if scope:
            yield from [("setter", scope + field.decode()) for field in _SET_ON_SELF.findall(function)]
            yield from [("adder", scope + field.decode()) for field in _ADDED_TO_ON_SELF.findall(function)]
        for names in _GLOBAL.findall(function) if self.has_global else ():
            yield from (("setter", name.strip()) for name in names.decode().split(","))
        for name in _ADDED_TO_GLOBAL.findall(function) if self.has_variables else ():
            if self.outline["names"].get(name.decode(), [("",)])[0][0] == "variable":
                yield "adder", name.decode()

    def taken_by(self, whole: Raw, raw: Raw, name: str, text: bytes) -> Iterator[str]:
        """See `Outline.takers`."""
        for holder, field in _SET_ON_SHARED.findall(text) if self.shares else ():
            yield f"{holder.decode()}.{field.decode()}"
        if name in self.error_handlers or (b"handler(" in text and _ERROR_HANDLER.search(text)):
            yield "error handler"
        decorators = (
            _RECEIVES.findall(self.data, whole.start_byte, raw.start_byte) if whole is not raw else ()
        )
        for signal in (*map(b"".join, decorators), *self.connected.get(name.encode(), ())):
            yield f"signal {signal.decode()}"
        if (b"@" in text or b"middleware" in text) and _HOOK.search(text):
            yield "hook"
        listed = None if "." in name else raw.child_by_field_name("parameters")
        if listed and (first := _FIRST_TYPE.match(self.data, listed.start_byte)):
            yield first[1].decode()

    def class_definition(self, whole: Raw, raw: Raw, name: str) -> None:
        listed, body = raw.child_by_field_name("superclasses"), raw.child_by_field_name("body") or raw
        written = [self.lowering.word(base).partition("[")[0] for base in parts(listed)] if listed else []
        bases = ",".join(base for base in written if re.fullmatch(r"[\w.]+", base))
        self.bind(name, ("class", *whole.byte_range, bases), self.data[whole.start_byte : raw.start_byte])
        if decorators := [parts(part)[0].byte_range for part in parts(whole) if part.type == "decorator"]:
            self.outline["decorators"][name] = decorators
        self.read(body, name + ".", always=True)
