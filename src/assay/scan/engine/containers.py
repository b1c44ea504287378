"""Lists and dictionaries, by position and key as far as those are known."""

from functools import reduce

from assay.scan.engine import kinds
from assay.scan.engine.sites import Site
from assay.scan.engine.traits import Each
from assay.scan.engine.values import (
    EVERY_VALUE,
    NONE,
    UNKNOWN,
    UNSET,
    Taint,
    Value,
    element,
    join,
    join_all,
    listed,
    part,
    united,
)

# What a method returns, and the container afterwards if it has changed.
Change = tuple[Value, Value | None]


def is_exact(value: Value) -> bool:
    return value.kind in ("list", "tuple") and value.items is not None and not value.rest and not value.taints


def contents(value: Value) -> Value:
    """Any of its members: for a dictionary, any value."""
    own = _in_values(value)
    return join_all([*([part(own, EVERY_VALUE)] if own else []), *value.members()])


def _in_values(holder: Value) -> tuple[Taint, ...]:
    return holder.taints and tuple([taint for taint in holder.taints if not taint.safe & kinds.IN_A_KEY])


def item(holder: Value, key: Value, suffix: str) -> Value:
    """`suffix` names the member when its key is not a constant."""
    index, items, taints = key.const, holder.items or {}, _in_values(holder)
    if index is UNSET:
        return join_all([*([part(taints, suffix)] if taints else []), *holder.members()])
    if type(index) is int and index < 0 and holder.kind in ("list", "tuple"):
        return items.get(len(items) + index, UNKNOWN) if is_exact(holder) else contents(holder)
    if index in items:
        return join(items[index], holder.rest) if holder.rest and holder.kind == "dict" else items[index]
    own = part(taints, f"[{index!r}]")
    return join(own, holder.rest) if holder.rest and taints else holder.rest or own


def stored(holder: Value, key: Value, value: Value) -> Value:
    is_sequence = holder.kind in ("list", "tuple")
    if key.const is not UNSET and (not is_sequence or key.const in (holder.items or {})):
        return holder.with_item(key.const, value)
    if isinstance(key.trait, Each) and holder.kind == "dict":  # The loop comes to each of them.
        return reduce(lambda changed, option: changed.with_item(option, value), key.trait.options, holder)
    changed = (unordered(holder) if is_sequence else holder).with_rest(value)
    return (
        changed.but(taints=united(holder.taints, key.cleared(kinds.IN_A_KEY)))
        if key.deep and holder.kind == "dict"
        else changed
    )


def unordered(value: Value) -> Value:
    return Value(kind="list", rest=element(value))


def extended(holder: Value, more: Value) -> Value:
    if is_exact(holder) and more.kind in ("list", "tuple") and not more.taints:
        return listed([*holder.members(), *(more.items or {}).values()], holder.kind, more.rest)
    return holder.with_rest(element(more))


def updated(holder: Value, more: Value) -> Value:
    for key, member in (more.items or {}).items():
        holder = holder.with_item(key, member)
    if more.rest:
        holder = holder.with_rest(more.rest)
    return holder.but(taints=united(holder.taints, more.taints)) if more.taints else holder


def method(site: Site, holder: Value, suffix: str) -> Change | None:
    """None if it is no method of containers."""
    first, last = site.get(0, "key name"), site.arguments[-1] if site.arguments else UNKNOWN
    match site.method:
        case "get" | "getlist" | "getall" | "getone" | "get_all" | "getvalue" | "getfirst" if first:
            found, default = item(holder, first, suffix), site.get(1, "default")
            return join(found, default) if default else found, None
        case "get" | "get_nowait" if holder.kind == "list":  # of a queue or a context variable
            return contents(holder), None
        case "append" | "add" | "set" | "put" | "put_nowait" | "appendleft" if len(site.arguments) == 1:
            exact = is_exact(holder) and site.method == "append"
            return NONE, listed([*holder.members(), last]) if exact else holder.with_rest(last)
        case "extend" if first:
            return NONE, extended(holder, first)
        case "insert" if first and len(site.arguments) == 2:
            if is_exact(holder) and type(first.const) is int:
                members = holder.members()
                return NONE, listed([*members[: first.const], last, *members[first.const :]])
            return NONE, unordered(holder).with_rest(last)
        case "pop" | "popleft":
            return _pop(site, holder, suffix)
        case "setdefault" if first:
            value = join(item(holder, first, suffix), last)
            return value, stored(holder, first, value)
        case "update":
            changed = updated(holder, first) if site.arguments and first else holder
            return NONE, updated(changed, Value(items=site.keywords))
        case "sort" | "reverse" | "remove" if holder.kind == "list":
            return NONE, unordered(holder)
        case "clear" if holder.kind:
            return NONE, Value(kind=holder.kind, items={})
        case "copy" | "to_dict" | "dict" | "model_dump" | "_asdict":
            return (holder if site.method == "copy" else holder.but(kind="dict")), None
        case "keys":
            return unordered(holder), None
        case "values":
            return Value(kind="list", rest=contents(holder)), None
        case "items" | "multi_items" | "lists" | "iteritems":
            return Value(kind="list", rest=listed([element(holder), contents(holder)], "tuple")), None
    return None


def _pop(site: Site, holder: Value, suffix: str) -> Change:
    key = site.get(0)
    index = key.const if key else 0 if site.method == "popleft" else -1
    if is_exact(holder) and type(index) is int and -len(members := holder.members()) <= index < len(members):
        return members.pop(index), listed(members)
    if holder.kind == "list":
        return contents(holder), unordered(holder)
    found, default = item(holder, key or UNKNOWN, suffix), site.get(1)
    if holder.items and index in holder.items:
        return found, holder.but(items={other: v for other, v in holder.items.items() if other != index})
    return join(found, default) if default else found, None
