"""Input that is run as code."""

from assay.scan.engine import kinds, sinks
from assay.scan.engine.frames import Frame
from assay.scan.engine.hooks import Hooks
from assay.scan.engine.sinks import Sink, Verdict
from assay.scan.engine.sites import Site
from assay.scan.engine.values import ANYTHING, HARMLESS, Value
from assay.scan.rules import conditions
from assay.scan.rules.model import Rule
from assay.scan.syntax import nodes as n

hooks = Hooks[Frame]()


def _whole_name(frame: Frame, site: Site, value: Value) -> Verdict:
    return value.text == ANYTHING and (None if value.deep else HARMLESS)


_data_frame = conditions.receiver_is(r"^pandas\.|[ _]df$| dataframe$")


RULE = Rule(
    "PYTHON-CODE-001",
    "Code injection",
    94,
    "high",
    "Input that is evaluated, or written to a Python file, runs with all the rights of the process. Empty "
    "globals are no sandbox.",
    "Read data with `ast.literal_eval` or `json.loads`, and choose behaviour from a table.",
    unsafe="""limits = eval(request.args["limits"])""",
    safe="""limits = ast.literal_eval(request.args["limits"])""",
    kind=kinds.CODE,
    danger="code that is run",
    unsourced="any",
    sinks=(
        Sink("eval exec execfile runpy.run_path timeit.timeit", 0, "source"),
        Sink("PIL.ImageMath.{eval,unsafe_eval} pandas.eval numexpr.evaluate", 0, "expression expr"),
        Sink("sympy.*.{sympify,parse_expr} code.Interactive{Interpreter,Console}().{runsource,runcode,push}"),
        Sink(
            "js2py.{eval_js,eval_js6,EvalJs().eval,EvalJs().execute} execjs.{eval,exec_,compile} dukpy.evaljs"
        ),
        Sink("lupa.*.LuaRuntime().{eval,execute} {pdb,profile,cProfile}.{run,runctx} pdb.runeval"),
        Sink("*.{query,eval}", 0, "expr", _data_frame),
        Sink("importlib.import_module __import__ runpy.run_module pydoc.locate", 0, "name", _whole_name),
        Sink("*.{write,writelines,write_text,write_bytes}", 0, "", conditions.written_to(r"\.py$")),
    ),
    fix="Replaces `eval` with `ast.literal_eval`, where the result is used as a list or a dictionary.",
)


@hooks.dict_entry
def _mongo_script(frame: Frame, key: Value, value: Value, pair: n.Pair) -> None:
    if key.string == "$where":  # MongoDB runs it as JavaScript.
        sinks.reach(frame, RULE, value, pair, pair.value)
