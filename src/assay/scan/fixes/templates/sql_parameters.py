"""Handing the values of a query to the call that runs it."""

from typing import NamedTuple

from assay.scan.fixes import pieces as p
from assay.scan.fixes.context import Context
from assay.scan.fixes.scope import NoFix, is_pure, require
from assay.scan.fixes.templates.sql_text import Driver
from assay.scan.syntax import nodes as n
from assay.scan.syntax.edits import Edit


class Target(NamedTuple):
    """The call that is given the parameters."""

    driver: Driver
    call: n.Call
    style: str  # positional, spread, params or bindparams
    existing: n.Node | None = None
    may_read_percent: bool = False  # Django's `raw` does on some databases, even with no parameters


class Bound(NamedTuple):
    name: str
    value: str
    slots: list[p.Slot]
    after: int  # how many of the query's own placeholders precede it


def _passing(context: Context, target: Target, parameters: str, keywords: str) -> Edit:
    if target.style == "bindparams":
        return Edit(target.call.end, target.call.end, f".bindparams({keywords})")
    if target.style == "params":
        return context.scope.add_argument(target.call, f"params={parameters}")
    return context.scope.add_positional(target.call, parameters)


def pass_literally(context: Context, target: Target, values: list[Bound], placeholders: int) -> Edit:
    scope, existing, texts = context.scope, target.existing, [value.value for value in values]
    if target.style == "spread":
        return _passing(context, target, ", ".join(texts), "")
    if target.driver.placeholder == ":":
        members = ", ".join(f'"{value.name}": {value.value}' for value in values)
        if not existing:
            return _passing(
                context, target, f"{{{members}}}", ", ".join(f"{v.name}={v.value}" for v in values)
            )
        if not (isinstance(existing, n.Dictionary) and existing.pairs):
            raise NoFix("the parameters that it already has are not written out")
        return Edit(existing.pairs[0].start, existing.pairs[0].start, scope.own_line_ends(f"{members}, "))
    if existing:
        if not isinstance(existing, n.Sequence) or any(isinstance(i, n.Starred) for i in existing.items):
            raise NoFix("the parameters that it already has are not written out in order")
        require(len(existing.items) == placeholders, "its placeholders and its parameters do not match")
        texts = [scope.text(item) for item in existing.items]
        for value in reversed(values):
            texts.insert(value.after, value.value)
    as_list = target.driver.name == "django" or (isinstance(existing, n.Sequence) and existing.kind == "list")
    parameters = f"[{', '.join(texts)}]" if as_list else f"({', '.join(texts)}{',' * (len(texts) == 1)})"
    return scope.replace(existing, parameters) if existing else _passing(context, target, parameters, "")


def listed(context: Context, given: n.Node | None) -> list[n.Node]:
    """Of a sequence that is written out, or filled in the order in which the query is built."""
    steps = context.scope.definitions(given.id, given) if isinstance(given, n.Name) else [given]
    items: list[n.Node] = []
    for step in steps or [None]:
        match step:
            case n.Expression(value=n.Call(callee=n.Attribute(name="append"), arguments=[item])):
                items.append(item)
            case (
                n.Sequence(kind="list" | "tuple", items=more)
                | n.Assign(value=n.Sequence(kind="list" | "tuple", items=more))
                | n.Augment(value=n.Sequence(items=more))
                | n.Expression(value=n.Call(arguments=[n.Sequence(items=more)]))
            ):
                items += more
            case _:
                raise NoFix("the values are not passed as a sequence")
    return items


def add_to_own_list(
    context: Context, target: Target, steps: list[tuple[p.Builder, list[Bound]]], placeholders: list[n.Node]
) -> list[Edit]:
    """The program fills a list in step with its query, so a value goes in where its step is taken."""
    scope, given = context.scope, target.existing
    if not isinstance(given, n.Name) or target.driver.placeholder not in ("?", "%s"):
        raise NoFix("the query is built in steps, and its parameters are not kept in a list")
    items, fillers = listed(context, given), scope.definitions(given.id, given)
    first, *later = fillers
    is_new_list = (
        isinstance(first, n.Assign) and isinstance(first.value, n.Sequence) and first.value.kind == "list"
    )
    is_only_added_to = all(
        isinstance(each, n.Augment)
        or (isinstance(each, n.Expression) and n.last_name(each.value) in ("append", "extend"))
        for each in later
    )
    require(is_new_list and is_only_added_to, "its parameters are not a list that is only added to")
    is_private = scope.function(first) is scope.function(given) and all(
        use is given or scope.statement(use) in later or p.is_logged(scope, use)
        for use in scope.uses(given.id, fillers)
    )
    require(is_private, "its parameters are also used elsewhere")
    is_in_step = list(map(scope.conditions, items)) == list(map(scope.conditions, placeholders)) and [
        scope.conditions(builder.statement) for builder, _ in steps if builder.restarts
    ] == [scope.conditions(first)]
    edits = []
    for (_, statement, _), bound in steps:
        for value in bound:
            is_next = first.end <= statement.start and value.after == sum(
                i.end <= statement.start for i in items
            )
            require(is_in_step and is_next, "its parameters are not added in step with its placeholders")
            _require_pure(context, value)
        if bound:
            values = ", ".join(value.value for value in bound)
            added = f"append({values})" if len(bound) == 1 else f"extend([{values}])"
            edits.append(scope.insert_after(statement, f"{given.id}.{added}"))
    return edits


def _require_pure(context: Context, value: Bound) -> None:
    for slot in value.slots:
        require(is_pure(slot.node), f"`{context.scope.text(slot.node)}` cannot be evaluated in another place")


def pass_collected(
    context: Context, target: Target, steps: list[tuple[p.Builder, list[Bound]]]
) -> list[Edit]:
    """Each statement that adds to the query adds its values to a list, so both take the same paths."""
    require(target.style != "spread", "the query is built in steps, and its placeholders are numbered")
    scope, by_name = context.scope, target.driver.placeholder == ":"
    name, edits = scope.fresh_name("params"), []
    for (_, statement, restarts), bound in steps:
        for value in bound:
            _require_pure(context, value)
        in_loop = any(isinstance(outer, n.Loop) for outer in scope.ancestors(statement))
        require(
            not (by_name and bound and in_loop and not restarts),
            "a named parameter cannot be added in a loop",
        )
        members = ", ".join(f'"{v.name}": {v.value}' if by_name else v.value for v in bound)
        literal = f"{{{members}}}" if by_name else f"[{members}]"
        if restarts:
            edits.append(scope.insert_after(statement, f"{name} = {literal}"))
        elif len(bound) == 1 and not by_name:
            edits.append(scope.insert_after(statement, f"{name}.append({members})"))
        elif bound:
            edits.append(
                scope.insert_after(statement, f"{name}.{'update' if by_name else 'extend'}({literal})")
            )
    return [*edits, _passing(context, target, name, f"**{name}")]
