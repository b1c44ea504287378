"""Whether patched code still does its job. Deleting the line, or what fed it, also ends a finding."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from assay.evidence.checks import Check
from assay.scan import rules
from assay.scan.engine.program import Program
from assay.scan.engine.results import Place
from assay.scan.fixes import pieces as p
from assay.scan.fixes import shell, sql
from assay.scan.fixes.context import Context, NoFix, bound_names, names_in
from assay.scan.fixes.edits import Edit, moved
from assay.scan.syntax import nodes as n
from assay.scan.syntax import parser

# Calls that do one job, some of them safely.
_ALIKE = (
    "system popen run call check_call check_output Popen getoutput getstatusoutput "
    "create_subprocess_shell create_subprocess_exec",
    "eval literal_eval loads",
    "load safe_load unsafe_load full_load load_all safe_load_all unsafe_load_all",
    "_create_unverified_context create_default_context",
    "AutoAddPolicy WarningPolicy RejectPolicy",
    "send_file send_from_directory",
    "mark_safe format_html",
    "md5 sha1 new sha256 sha384 sha512 blake2b scrypt pbkdf2_hmac",
    "random randint randrange getrandbits randbytes choice choices randbelow randbits token_bytes "
    "token_hex token_urlsafe",
)
_SAME_JOB = {name: names.split()[0] for names in _ALIKE for name in names.split()}
# These only build the text, which a fix may do in another way.
_BUILDERS = frozenset({"format", "join", "str"})
_DANGEROUS = frozenset(
    [
        "system",
        "eval",
        "exec",
        "execute",
        "executescript",
        "open",
        "remove",
        "rmtree",
        "unlink",
        "post",
        "urlopen",
        "exit",
        "__import__",
    ]
)
_LOSSY = frozenset(
    ["len", "bool", "hash", "id", "type", "ord", "hex", "hexdigest", "digest", "count", "find"]
)
_WORD = re.compile(r"[^\W\d]\w*")
_FORMAT_FIELD = re.compile(r"\{[^{}]*\}|%(\(\w+\))?[\d.]*[sdrf]")
_SETTINGS = re.compile(r"(?i)\w*Loader|CERT_NONE|none|md5|sha1|[sdr]")


def kept(old: Context, program: Program, edits: Sequence[Edit]) -> Check:
    hit = old.hit
    start = min(
        (edit.start for edit in edits if edit.start <= hit.place.start < edit.end), default=hit.place.start
    )
    anchor = moved(start, edits)
    new = Context(program, hit._replace(place=Place(hit.place.path, anchor, anchor)))
    reasons = (
        *_lost_code(old, new),
        *_lost_operation(old, new, edits),
        *(f"the comment `{text}` is lost" for text in _lost_comments(old, new, edits)),
    )
    return Check.failed(reasons[0]) if reasons else Check.passed()


def _lost_comments(old: Context, new: Context, edits: Sequence[Edit]) -> set[str]:
    if not any(b"#" in old.source.data[edit.start : edit.end] for edit in edits):
        return set()
    return {text for _, text in parser.comments(old.source)} - {
        text for _, text in parser.comments(new.source)
    }


def _job(call: n.Call) -> str:
    return _SAME_JOB.get(n.last_name(call), n.last_name(call))


def _calls(context: Context) -> Counter[str]:
    return Counter(
        _job(node)
        for node in context.nodes
        if isinstance(node, n.Call) and n.last_name(node) not in _BUILDERS
    )


def _lost_code(old: Context, new: Context) -> Iterator[str]:
    before, after = _calls(old), _calls(new)
    yield from (f"the call of `{name}` is lost" for name in before - after)
    yield from (f"it adds a call of `{name}`" for name in (after - before).keys() & _DANGEROUS)
    yield from (f"`{name}` changes the value" for name in (after - before).keys() & _LOSSY)
    exits = [
        Counter(
            node.kind for node in context.nodes if isinstance(node, n.Exit) and _is_certain(context, node)
        )
        for context in (old, new)
    ]
    if exits[0] - exits[1] or exits[1] - exits[0]:
        yield "it changes where the function returns"
    bound = [{name for node in context.nodes for name in bound_names(node)} for context in (old, new)]
    yield from (f"`{name}` is no longer set" for name in (bound[0] - bound[1]) & names_in(*new.roots))
    old_tests = {old.text(test) for test in _tests(old)}
    for test in (test for test in _tests(new) if new.text(test) not in old_tests):
        if not (names_in(test) and any(isinstance(node, n.Call | n.Comparison) for node in n.walk(test))):
            yield f"the new test `{new.text(test)}` checks nothing of the value"


def _tests(context: Context) -> Iterator[n.Node]:
    for node in context.nodes:
        if isinstance(node, n.If):
            yield from (branch.test for branch in node.branches if branch.test)
        elif isinstance(node, n.Conditional):
            yield node.test


def _is_certain(context: Context, node: n.Node) -> bool:
    """An exit that a new guard takes is under a test."""
    return not any(isinstance(outer, n.Branch) for outer in context.ancestors(node))


def _lost_operation(old: Context, new: Context, edits: Sequence[Edit]) -> Iterator[str]:
    original = old.at(old.hit.place) or next(
        (node for node in old.nodes if node.start == old.hit.place.start), None
    )
    if original is None:
        return
    statement = old.statement(original)
    low = moved(
        min([statement.start, *(e.start for e in edits if e.start < statement.start < e.end)]), edits
    ) - sum(len(e.text.encode()) for e in edits if e.start == e.end == statement.start)
    high = moved(max([statement.end, *(e.end for e in edits if e.start < statement.end < e.end)]), edits)
    nearby = [node for node in new.nodes if low <= node.start and node.end <= high]
    if isinstance(original, n.Call):
        successors: list[n.Node] = [
            node for node in nearby if isinstance(node, n.Call) and _job(node) == _job(original)
        ]
    else:
        original, successors = statement, [node for node in nearby if type(node) is type(statement)]
    if not successors:
        yield "the operation is lost"
        return
    wanted = _ingredients(old, original)
    successor = min(successors, key=lambda node: len(wanted - _ingredients(new, new.statement(node))))
    # A compiled XPath expression is given its values where it is run.
    compiled = set(bound_names(new.statement(successor)))
    runs = [node for node in new.nodes if isinstance(node, n.Call) and n.dotted(node.callee) in compiled]
    if lost := wanted.difference(*(_ingredients(new, node) for node in (new.statement(successor), *runs))):
        yield f"`{min(lost)}` no longer feeds the operation"
    if isinstance(successor, n.Call) and isinstance(original, n.Call):
        keywords = [{keyword.name for keyword in call.keywords} for call in (original, successor)]
        yield from (
            f"the argument `{name}` is lost"
            for name in keywords[0] - keywords[1] - {"shell", "Loader", "verify", "debug"}
        )
        if (
            isinstance(old.parents.get(original), n.Expression)
            != isinstance(new.parents.get(successor), n.Expression)
            and n.last_name(original) != "text"
        ):
            yield "the operation's result is lost"
        if old.hit.rule == rules.sql.RULE.id:
            yield from _bad_query(old, new, successor)
        elif old.hit.rule == rules.command.RULE.id:
            yield from _bad_command(old, new, successor)


def _ingredients(context: Context, root: n.Node) -> set[str]:
    """The variables, members and words that go into an expression, through the variables that it uses."""
    found: set[str] = set()
    pending, seen = [root], {root}
    while pending:
        for node in n.walk(*_inputs(context, pending.pop())):
            if isinstance(node, n.Constant) and isinstance(node.value, str):
                parent = context.parents[node]
                is_key = isinstance(parent, n.Pair) and parent.key is node
                found.update(() if is_key else _WORD.findall(_FORMAT_FIELD.sub(" ", node.value)))
            elif isinstance(node, n.Attribute):
                found.add(node.name)
            elif isinstance(node, n.Name):
                earlier = context.definitions(node.id, node)
                builders = [
                    other for other in earlier if isinstance(other, n.Assign | n.Augment | n.Expression)
                ]
                if not builders and not _is_module(context, node):
                    found.add(node.id)
                pending += [builder for builder in builders if builder not in seen]
                seen.update(builders)
    return {word for word in found - _BUILDERS if not _SETTINGS.fullmatch(word)}


def _inputs(context: Context, node: n.Node) -> list[n.Node]:
    """What a call or a statement works on: not the function's own name, nor a compound statement's body."""
    if isinstance(node, n.Call):
        receiver = node.callee.base if isinstance(node.callee, n.Attribute) else None
        own = [receiver] if receiver and not _is_module(context, receiver) else []
        return [*own, *node.arguments, *node.keywords]
    if isinstance(node, n.If):
        return [branch.test for branch in node.branches if branch.test]
    if isinstance(node, n.Assign):
        return [child for child in n.children(node) if child is node.value or not isinstance(child, n.Name)]
    return [child for child in n.children(node) if context.statement(child) is context.statement(node)]


def _is_module(context: Context, node: n.Node) -> bool:
    """Or anything else imported that is not the request."""
    name = n.dotted(node).partition(".")[0]
    bindings = context.module.outline["names"].get(name, ())
    local = any(isinstance(other, n.Import) and name in bound_names(other) for other in context.nodes)
    return name != "request" and (local or any(binding[0] == "import" for binding in bindings))


def _text(context: Context, node: n.Node) -> str | None:
    """Of a string that is built in one place."""
    try:
        built = p.builders(context, node)
        return p.spelled(p.take_apart(context, built[0][0])).replace("\2", "") if len(built) == 1 else None
    except NoFix:
        return None


def _old_text(old: Context) -> str:
    operand = old.at(old.hit.operand)
    return (operand and _text(old, operand)) or ""


def _bad_query(old: Context, new: Context, call: n.Call) -> Iterator[str]:
    text = _text(new, call.arguments[0]) if call.arguments else None
    if text is None or not text.strip("\0"):
        return
    if "'\0'" in text and {"int", "float"} & (_calls(new) - _calls(old)).keys():
        yield "a string is taken for a number"
    try:
        marker = sql.marker_for(old)
    except NoFix:
        marker = ""
    if re.search(r"""(['"])%?(\?|%s|:\w+)%?\1""", text):
        yield "a placeholder stands in quotes, where it is only text"
    bare = re.sub("'[^']*'|%%", "", text)
    used = {style: list(re.finditer(pattern, bare)) for style, pattern in sql.PLACEHOLDERS.items()}
    if (
        marker
        and not used[marker]
        and (wrong := next((s for s, found in used.items() if found and (marker, s) != ("?", ":")), ""))
    ):
        yield f"this driver's placeholder is not `{wrong}`"
    for match in (match for found in used.values() for match in found):
        if re.search(
            r"(?i)\b(from|join|into|update|table|by|select)\s*$", bare[: match.start()]
        ) and not re.search(r"(?i)select\s+'\0", _old_text(old)):
            yield "a name cannot be bound"
    count = len(used["?"]) + len(used["%s"])
    given = (
        new.built(call.arguments[1])
        if len(call.arguments) > 1 and not n.last_name(call).startswith("read_sql")
        else None
    )
    if isinstance(given, n.Sequence) and len(given.items) != count and not used["$"]:
        yield "the placeholders and the values differ in number"
    elif (
        count
        and not call.keywords
        and not isinstance(given, n.Sequence | n.Dictionary | n.Comprehension)
        and not (given and "param" in new.text(given))
    ):
        yield "the values are not passed as a sequence"


def _bad_command(old: Context, new: Context, call: n.Call) -> Iterator[str]:
    command = new.built(call.arguments[0]) if call.arguments else None
    has_shell = n.last_name(call) in (
        "system",
        "popen",
        "getoutput",
        "getstatusoutput",
        "create_subprocess_shell",
        "exec_command",
    ) or any(keyword.name == "shell" and new.text(keyword.value) != "False" for keyword in call.keywords)
    if isinstance(command, n.Sequence):
        words = [
            item.value
            for item in command.items
            if isinstance(item, n.Constant) and isinstance(item.value, str)
        ]
        if has_shell:
            yield "a shell is given a list, and runs only its first word"
        elif "-c" not in words and shell.SHELL_SYNTAX.search(_old_text(old)):
            yield "the command needs a shell, and no longer has one"
        elif command.items and " " in (_text(new, command.items[0]) or ""):
            yield "the whole command is taken for the program's name"
    elif (
        command
        and not has_shell
        and " " in (_text(new, command) or "")
        and "subprocess" in new.module.packages
    ):
        yield "without a shell, the whole command is taken for the program's name"
