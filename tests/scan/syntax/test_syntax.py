import ast
import contextlib
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from assay.scan.engine.analysis import INTERNAL_ERROR
from assay.scan.syntax import nodes
from assay.scan.syntax.outline import outline
from assay.scan.syntax.source import Source
from assay.scan.syntax.statements import lower
from benchmarks.scan_syntax import missing_calls
from tests.scan.samples import scanned

CASES = Path(__file__).parents[1] / "cases"
SOURCES = [path.read_text() for path in sorted(CASES.glob("[gl]*/*.py"))]


@given(
    st.sampled_from(["", "r", "f", "rf"]),
    st.sampled_from(["'", '"""']),
    st.lists(st.sampled_from([*"aé🍜 ", "{{", "\\\\", "\\n", "\\x41", "\\'", "\\\n", "\\101", "\\u00e9"])),
)
def test_a_literal_has_the_value_that_python_gives_it(prefix, quote, pieces):
    text = f"x = {prefix}{quote}{''.join(pieces)}{quote}\n"
    wanted = "".join(node.value for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Constant))
    assert (
        "".join(node.value for node in nodes.walk(*lower(text.encode())) if isinstance(node, nodes.Constant))
        == wanted
    )


def test_a_function_parsed_alone_is_what_it_is_in_its_file():
    def shape(code):
        return [(type(node), node.start, node.end) for node in nodes.walk(*code)]

    for path in CASES.rglob("*.py"):
        source = Source(path.read_bytes())
        outline(source, lowering=True)
        assert all(shape(lower(source.data, *span)) == shape(code) for span, code in source.code.items()), (
            path
        )


def test_syntax_newer_or_older_than_this_python_is_read(tmp_path):
    head = "import os\nfrom flask import request\n"
    newer = 'def f[T](x: T):\n    type A = int\n    os.system(f"ls {request.args["d"]}")\n'
    older = 'def f():\n    print "hi"\n    x = request.data\n    exec x\n'
    assert [[f.cwe for f in scanned(tmp_path, head + code).findings] for code in (newer, older)] == [
        [78],
        [94],
    ]


@settings(max_examples=60)
@given(st.data())
def test_code_with_pieces_moved_about_never_crashes_the_scanner(tmp_path_factory, data):
    functions = data.draw(st.sampled_from(SOURCES)).split("\n\n\n")
    text = f"{functions[0]}\n{data.draw(st.sampled_from(functions[1:]))}\n"
    spans = [
        (node.start, node.end) for node in nodes.walk(*lower(text.encode())) if node.start > len(functions[0])
    ]
    for (start, end), (first, last) in data.draw(
        st.lists(st.tuples(*[st.sampled_from(spans)] * 2), max_size=8)
    ):
        changed = text[:start] + text[first:last] + text[end:]
        with contextlib.suppress(SyntaxError):
            ast.parse(changed)
            text = changed
    report = scanned(tmp_path_factory.mktemp("mutant"), text, min_confidence="low")
    assert report.files == 1
    assert not [finding for finding in report.findings if INTERNAL_ERROR in finding.message]


def test_the_tree_holds_every_call_that_pythons_does():
    text = """
class A(base(), metaclass=meta()):
    def f(self, a: t() = d(), *b: u()) -> r():
        assert ok(), why()
        del a[key()], b
        "a", g()
        print >> m(), 1
        type(self).count = k()
        f"{h():{width()}}"
        raise error() from cause()
del a[other()]
"""
    assert missing_calls(Source(text.encode())) == set()
    assert all(missing_calls(Source(text.encode())) == set() for text in SOURCES)


@given(st.lists(st.sampled_from(["\n", "\n  ", "  # )'\n ", "\r\n", "\\\n", " "]), min_size=5, max_size=5))
def test_layout_inside_brackets_means_nothing(gaps):
    text = "def f():\n    if (a() and{}b()):\n        c = [d() +{}e(){}, '(', g(k={}h().{}i)]\n    j()\n"
    assert missing_calls(Source(text.format(*gaps).encode())) == set()


def test_type_parameters_may_have_defaults(tmp_path):
    head = "class Box[T = int, *Ts = *tuple[int]]: ...\ntype Pair[T: int = int] = tuple[T, T]\n"
    body = 'def f[T = str](x: T):\n    os.system(request.args["d"])\n    log(t"{x}")\n'
    findings = scanned(tmp_path, f"import os\nfrom flask import request\n{head}{body}").findings
    assert (findings[0].cwe, findings[0].line) == (78, 6)
