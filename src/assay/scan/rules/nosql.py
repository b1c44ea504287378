"""Input that is read as the operators of a MongoDB query."""

from collections.abc import Iterator

from assay.scan import vocabulary
from assay.scan.engine import kinds, sinks
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sites import Site
from assay.scan.engine.values import ANYTHING, UNKNOWN, Taint, Value
from assay.scan.rules.model import Rule

hooks = Hooks[Frame]()

_DRIVERS = vocabulary.WORDS["mongodb_packages"]
_TAKE_A_VALUE = ("$eq", "$ne", "$in", "$nin", "$gt", "$gte", "$lt", "$lte", "$regex", "$text")

RULE = Rule(
    "PYTHON-NOSQL-001",
    "NoSQL injection",
    943,
    "high",
    'A value from a JSON body may be an object. In a MongoDB filter, `{"$ne": null}` then matches every '
    "password. Input in `$where` is reported as code injection.",
    'Check that the value is a string, or compare it with `{"$eq": value}`.',
    unsafe="""users = pymongo.MongoClient().shop.users
users.find_one({"token": request.get_json()["token"]})""",
    safe="""users = pymongo.MongoClient().shop.users
users.find_one({"token": {"$eq": request.get_json()["token"]}})""",
    kind=kinds.NOSQL,
    danger="a MongoDB filter",
)


@hooks.intercept(
    "*.{find,find_one,find_one_or_404,find_one_and_{update,replace,delete},count_documents,aggregate} "
    "*.{update,delete}_{one,many} *.replace_one"
)
def _query(frame: Frame, site: Site) -> None:
    given = site.get(0, "filter pipeline") or UNKNOWN
    if not given.deep or site.callee.targets or not _is_a_collection(frame, site, given):
        return
    operand = site.nodes.get(0, site.node)
    for stage in given.members() if given.kind == "list" else [given]:
        match = (stage.items or {}).get("$match", UNKNOWN) if stage.items and given.kind == "list" else stage
        sinks.reach(frame, RULE, Value(tuple(_operators(match))), site.node, operand, site.name)


def _is_a_collection(frame: Frame, site: Site, given: Value) -> bool:
    """`find` is also a method of strings and of XML trees, which are given no dictionary."""
    is_known = site.name.partition(".")[0] in _DRIVERS or site.method.endswith(
        ("_one", "_many", "_documents")
    )
    return is_known or (bool(given.kind) and not _DRIVERS.isdisjoint(frame.module.packages))


def _operators(value: Value) -> Iterator[Taint]:
    """The input that may be an object, where MongoDB would read its keys."""
    if value.text == ANYTHING:
        yield from (taint for taint in value.taints if taint.safe & kinds.STRUCTURED)
    for key, item in (value.items or {}).items():
        yield from () if key in _TAKE_A_VALUE else _operators(item)
    yield from _operators(value.rest) if value.rest else ()
