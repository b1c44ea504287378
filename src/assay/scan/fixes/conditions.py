"""Holding a model's patch to the preconditions that a template would have had to show."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from assay.evidence.checks import Check
from assay.scan.fixes import pieces as p
from assay.scan.fixes.change import Change, job
from assay.scan.fixes.context import Context
from assay.scan.fixes.facts import FACTS, WORDS
from assay.scan.fixes.origins import Expr
from assay.scan.fixes.same_query import require_same_query
from assay.scan.fixes.scope import NoFix, argument, bound_names, names_in, require
from assay.scan.fixes.templates import command, command_text, html_text, loaders, settings, template
from assay.scan.fixes.templates.command_text import INPUT, Word
from assay.scan.rules import RULES
from assay.scan.syntax import nodes as n

SHORTEST_TOKEN = 16  # bytes
MAX_PATTERN = 200  # characters

_HARMFUL_WORDS = ("-a", "--a", "a b", "a;b", "a|b", "a'b", "$(a)", "../a", "/a")


def met(change: Change) -> Check:
    rule = RULES.get(change.old.hit.rule)
    try:
        require(change.successors, "the operation is lost")
        _require_known_calls(change, rule and rule.cwe)
        _require_working_guards(change)
        if rule and rule.cwe and rule.cwe in _BY_CWE:
            _BY_CWE[rule.cwe](change)
    except NoFix as missing:
        return Check.failed(str(missing))
    return Check.passed()


def _require_known_calls(change: Change, cwe: int | None) -> None:
    """A call that the analysis does not understand can end a finding by hiding its flow."""
    scope, original = change.new.scope, change.original
    remedies = {*FACTS["remedies"].get(str(cwe), "").split(), *WORDS["builders"]}
    for call in change.added_calls:
        name = n.last_name(call)
        is_successor = isinstance(original, n.Call) and call in change.successors
        is_refusal = scope.is_conditional(call) and (name in WORDS["refusals"] or _is_raised(change, call))
        is_test = name in WORDS["tests"] and _only_feeds_guards(change, call)
        require(
            name in remedies or is_successor or is_refusal or is_test,
            f"`{name}` is not known to keep the value as it is",
        )


def _is_raised(change: Change, call: n.Call) -> bool:
    parent = change.new.scope.parents[call]
    return isinstance(parent, n.Exit) and parent.kind == "raise"


def _only_feeds_guards(change: Change, node: n.Node) -> bool:
    scope, statement = change.new.scope, change.new.scope.statement(node)
    if isinstance(statement, n.Expression) or not set(change.guards).isdisjoint(
        (node, *scope.ancestors(node))
    ):
        return True
    uses = [use for name in bound_names(statement) for use in scope.uses(name, [statement])]
    return bool(uses) and all(
        use.start > node.end and _only_feeds_guards(change, use) and not _is_operand(change, use)
        for use in uses
    )


def _is_operand(change: Change, node: n.Node) -> bool:
    return not set(change.successors).isdisjoint(change.new.scope.ancestors(node))


def _require_working_guards(change: Change) -> None:
    for test in change.guards:
        require(
            not isinstance(change.new.scope.parents[test], n.Assert), "`python -O` leaves an `assert` out"
        )
        for node in n.walk(test):
            if (
                isinstance(node, n.Comparison)
                and node.operator in ("in", "not in")
                and not isinstance(node.left, n.Constant)
            ):
                require(
                    not change.new.is_text(change.new.here(node.right)),
                    "`in` on a string admits any part of it",
                )


def _successor(change: Change) -> n.Call:
    call = change.successors[-1]
    if not isinstance(call, n.Call):
        raise NoFix("the finding is not at a call")
    return call


def _is_restricted(change: Change, value: Expr) -> bool:
    """Whether the patch admits only listed values, or those of a pattern that has no room for harm."""
    new = change.new
    if not new.has_input(value) or any(
        n.last_name(o.node) in ("int", "ip_address") for o in new.ingredients(value)
    ):
        return True
    names = names_in(value.node) - {"str", "shlex"}
    for node in (node for test in (*change.guards, *change.added_calls) for node in n.walk(test)):
        if (
            isinstance(node, n.Comparison)
            and node.operator in ("in", "not in")
            and names_in(node.left) & names
        ):
            return True
        if isinstance(node, n.Call) and names_in(node) & names:
            if n.last_name(node) in ("isalnum", "isdigit", "isdecimal", "ip_address"):
                return True
            if n.last_name(node) in ("fullmatch", "match") and _refuses_harm(new, node):
                return True
    return False


def _refuses_harm(context: Context, test: n.Call) -> bool:
    literals = [
        part.node.value
        for part in context.ingredients(context.here(test.callee))
        if isinstance(part.node, n.Constant)
    ]
    literals += context.constants(context.here(test.arguments[0])) or []
    pattern = next((text for text in literals if isinstance(text, str) and len(text) <= MAX_PATTERN), None)
    with suppress(re.error):
        return pattern is not None and not any(
            getattr(re, n.last_name(test))(pattern, word) for word in _HARMFUL_WORDS
        )
    return False


def _spelled(context: Context, node: n.Node, mark: Callable[[Expr], str]) -> str:
    pieces = [
        piece
        for step in p.builders(context.scope, node)
        for piece in p.take_apart(context.scope, step.expression)
    ]
    return "".join(
        mark(context.here(x.node)) if isinstance(x, p.Slot) else p.spelled([x]) for x in pieces
    ).replace("\2", "")


def _command(change: Change) -> None:
    new, call = change.new, _successor(change)
    shell = argument(call, None, "shell")
    has_shell = (
        new.scope.text(shell) != "False"
        if shell
        else any(
            re.fullmatch(command.ALWAYS_A_SHELL, name) for name in new.tracer.names(new.here(call.callee))
        )
    )
    given = new.scope.built(argument(call, 0, "args", "cmd") or call)
    is_spread = n.last_name(call) == "create_subprocess_exec"
    items = call.arguments if is_spread else given.items if isinstance(given, n.Sequence) else None
    require(
        bool(has_shell) == (items is None),
        "a shell is given a list, and runs only its first word"
        if has_shell
        else "without a shell, the whole command is taken for the program's name",
    )

    def read(mark: Callable[[Expr], str]) -> list[Word]:
        if items is None:
            return command_text.words(_spelled(new, given, mark))
        return [Word(_text_of(new, item, mark), at, at) for at, item in enumerate(items)]

    if not isinstance(change.old.scope.built(change.old.operand), n.Sequence):
        before = command_text.words(_spelled(change.old, change.old.operand, lambda _: INPUT))
        require(
            items is None
            or not command_text.needs_a_shell(_spelled(change.old, change.old.operand, lambda _: INPUT)),
            "the command needs a shell, and no longer has one",
        )
        after = [word for word in read(lambda _: INPUT) if word.text not in ("--", "--end-of-options", "-e")]
        require(
            [w.text.removeprefix("./") for w in after]
            == [w.text.removeprefix("./") for w in before if w.text not in ("--", "-e")],
            "the command's words are not those that it had",
        )
    if items is None:
        text = _spelled(
            new, given, lambda value: INPUT if n.last_name(new.scope.built(value.node)) == "quote" else "a"
        )
        require(
            INPUT not in "".join(command_text.QUOTED.findall(text)),
            "`shlex.quote` does not hold inside other quotes",
        )
    refuses_dash = any(
        re.search(r"""startswith\(["']-["']\)""", new.scope.text(test)) for test in change.guards
    )
    words = read(lambda value: "a" if _is_restricted(change, value) else "a" * refuses_dash + INPUT)
    require(not command_text.terminators(words), "the value can still be read as an option")


def _text_of(context: Context, item: n.Node, mark: Callable[[Expr], str]) -> str:
    built = context.scope.built(item)
    is_composed = len(p.take_apart(context.scope, built)) > 1
    return (
        _spelled(context, built, mark)
        if is_composed or isinstance(built, n.Constant)
        else mark(context.here(item))
    )


def _page(change: Change) -> None:
    new = change.new
    escapes = [new.here(call) for call in change.added_calls if n.last_name(call) == "escape"]
    for renderer in change.added_calls:
        if n.last_name(renderer) in ("format_html", "render_template_string") and renderer.arguments:
            _require_inert_fields(new, renderer)
    values = [*escapes, *(new.here(use) for use in _holders(new, escapes))]
    page = html_text.Page(new, values)
    for successor in change.successors:
        body = (
            argument(successor, 0, "content", "response")
            if isinstance(successor, n.Call)
            else getattr(successor, "value", None)
        )
        page.follow(new.here(body.items[0] if isinstance(body, n.Sequence) else body or successor))
    for value, places in page.places.items():
        call = new.scope.built(value.node)
        is_markup = isinstance(call, n.Call) and any(
            re.match("markupsafe|flask", name) for name in new.tracer.names(new.here(call.callee))
        )
        for slot, opened in places:
            html_text.require_inert(opened)
            require(
                not (opened and isinstance(call, n.Call) and argument(call, 1, "quote")),
                "quotes must be escaped in an attribute",
            )
            is_added = isinstance(new.scope.parents[value.node], n.Binary) and slot.is_text
            require(not (is_markup and is_added), "adding `Markup` to a string escapes that string too")
    for escape in escapes:
        assert isinstance(escape.node, n.Call)
        html_text.require_not_markup(new, escape.to(escape.node.arguments[0]))
    require(not escapes or page.places, "where the escaped value stands in the page is not seen")


def _holders(context: Context, values: list[Expr]) -> Iterator[n.Node]:
    """The uses of the variables that values are assigned to."""
    for value in values:
        if isinstance(statement := context.scope.parents[value.node], n.Assign):
            yield from context.scope.uses(n.dotted(statement.targets[0]), [statement])


def _require_inert_fields(context: Context, call: n.Call) -> None:
    text = _spelled(context, call.arguments[0], lambda _: "\0")
    require(not re.search(r"\|\s*safe\b|autoescape", text), "the template switches escaping off")
    is_jinja = n.last_name(call) != "format_html"
    for field in re.finditer(r"\{\{(?!.*?\|\s*tojson).*?\}\}" if is_jinja else r"\{\w*\}", text):
        before = text[: field.start()]
        template.require_shown_as_text(before if is_jinja else re.sub(r"\{\w*\}", "\0", before))
    given = {keyword.name for keyword in call.keywords}
    for name in set(re.findall(r"\{\{\s*(\w+)", text)) - given if is_jinja else ():
        require(
            (
                re.search(rf"\{{[{{%].*\b{name}\b", context.scope.text(call))
                and name in WORDS["reserved_names"]
            )
            or f" {name} in " in text
            or None in given,
            f"the template is not given `{name}`",
        )


def _template(change: Change) -> None:
    call = _successor(change)
    if n.last_name(call) == "render_template_string":
        _require_inert_fields(change.new, call)
    else:
        require(
            "autoescape" in change.new.scope.text(call)
            or "<" not in _spelled(change.new, call.arguments[0], lambda _: ""),
            "the template does not escape its variables",
        )


def _xpath(change: Change) -> None:
    call = _successor(change)
    position = int(n.last_name(call).endswith("select"))
    before = _spelled(change.old, change.old.operand, lambda _: "\0")
    after = _spelled(change.new, argument(call, position, "path") or call, lambda _: "\0")
    for name in re.findall(r"\$(\w+)", after):
        require(
            re.search(rf"\b{name}[\"']?\s*[=:]", change.new.scope.text(change.new.scope.statement(call))),
            f"`${name}` is given no value",
        )
    shapes = (re.sub(r"""'[^'$]*\0[^']*'|"[^"$]*\0[^"]*"|\$\w+|\0""", "\0", text) for text in (before, after))
    require(len(set(shapes)) == 1, "the expression is not the one that it was")


def _path(change: Change) -> None:
    if n.last_name(_successor(change)) not in {
        *WORDS["spare_the_folder"],
        "send_from_directory",
        "remove",
        "unlink",
    }:
        written = " ".join(map(change.new.scope.text, change.guards))
        require(
            (
                re.search(r"\.parents?\b|[!=]=|os\.sep|fullmatch|not in", written)
                and "commonpath" not in written.partition(" or ")[0]
            )
            or " or " in written,
            "the check admits the folder itself",
        )


def _loader(change: Change) -> None:
    if any("yaml" in name for name in change.old.callees):
        loaders.require_standard_tags(change.old)
        return require(
            n.last_name(_successor(change)).endswith("_all") == n.last_name(change.old.call).endswith("_all"),
            "it reads another number of documents",
        )
    writer = change.old.mentioned(r"(pickle|marshal|dill)\.dumps?\(")
    return require(not writer, f"the project still writes this format, with `{writer.rstrip('(')}`")


def _code(change: Change) -> None:
    if job(_successor(change)) == "eval" and n.last_name(_successor(change)) != "eval":
        loaders.require_literal_data(change.old)


def _random(change: Change) -> None:
    settings.require_unseeded(change.old)
    for call in change.added_calls:
        sizes = change.new.constants(change.new.here(call.arguments[0])) if call.arguments else None
        if n.last_name(call).startswith("token_") and sizes:
            require(
                all(isinstance(size, int) and size >= SHORTEST_TOKEN for size in sizes),
                "the token is short enough to guess",
            )


def _verification(change: Change) -> None:
    code = change.new.scope.text(change.new.scope.function(change.successors[-1]) or change.successors[-1])
    require(
        not re.search(r"check_hostname\s*=\s*False|CERT_OPTIONAL", code),
        "the host's name is still not checked",
    )
    if isinstance(call := change.successors[-1], n.Call):
        loads = change.new.mentioned("load_(system_)?host_keys|ca_certs|cafile|load_verify_locations")
        require(
            loads or not re.search(r"wrap_socket\(.*cert_reqs|RejectPolicy", code),
            "no authorities or host keys are loaded",
        )
        verify = argument(call, None, "verify")
        require(
            not verify or isinstance(verify, n.Constant) or change.new.constants(change.new.here(verify)),
            "verification depends on a value that is not seen",
        )


def _hash(change: Change) -> None:
    raise NoFix("the digests that are already stored would no longer match")


_BY_CWE: dict[int, Callable[[Change], None]] = {
    89: require_same_query,
    78: _command,
    88: _command,
    79: _page,
    1336: _template,
    643: _xpath,
    22: _path,
    502: _loader,
    94: _code,
    330: _random,
    295: _verification,
    328: _hash,
}
