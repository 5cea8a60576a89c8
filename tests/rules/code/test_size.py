import ast
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from radon.complexity import cc_visit

from qualint.parsing.python.outline import outline
from qualint.rules.code.size.python import complexity, most_paths
from tests.support import places

COUNTED = '''\
@decorated
def outer(
    first,
):
    """The docstring.

    It does not count."""
    # Nor does this.

    text = """
    # inside a string

    """
    joined = (
        "a"  # a comment after code
        # between two strings
        "b"
    )

    @decorated
    def inner():
        return 1
    return text
'''


def measures(repo, path, code, **limits):
    report = repo.write({path: code}).check("code.complexity", limits=limits)
    assert report.crashes == ()
    return {finding.subject: finding.measure for finding in report.findings}


def test_notes_and_inner_functions_are_not_counted(repo):
    assert measures(repo, "a.py", COUNTED, function_lines=3) == {"outer": 5}
    every = measures(repo, "a.py", COUNTED, function_lines=3, count_every_line=True)
    assert every == {"outer": 3 + 4 + 4 + 1 + 1}


BRANCHES = (
    "if a and b or c:\n    pass\nelif d:\n    pass",
    "for x in y:\n    pass\nelse:\n    pass",
    "while a:\n    pass\nelse:\n    pass",
    "try:\n    pass\nexcept A:\n    pass\nexcept B:\n    pass\nelse:\n    pass",
    "x = [a for a in b if a if c for d in a]",
    "x = lambda: a if b else c",
    "assert a and b",
    "x = (a or b).c.d",
    "class A:\n    x = a or b\n    async def g(self):\n        return a or b",
    "match a:\n    case 1:\n        pass\n    case b if b or c:\n        pass",
    "def inner(a=b or c):\n    return a or b",
)


@given(st.lists(st.sampled_from(BRANCHES), min_size=1, max_size=5))
def test_the_quick_bound_is_never_under_radons_count(pieces):
    body = "\n".join(pieces).replace("\n", "\n    ")
    code = f"def f():\n    {body}\n"
    region = outline(ast.parse(code)).children[0]
    assert most_paths(region) >= complexity(region.node) == cc_visit(code)[0].complexity


def test_findings_name_the_function_and_its_size(repo):
    source = "class A:\n    class B:\n        def f(s):\n            return a or b or c or d\n"
    report = repo.write({"app.py": source}).check("code.complexity", limits={"complexity": 3})
    assert [(f.subject, f.measure, f.line, f.column) for f in report.findings] == [
        ("A.B.f", 4, 3, 9)
    ]


@pytest.mark.parametrize(
    ("expression", "fires"),
    [
        ("1 if (2 if (3 if a else b) else c) else d", True),
        ("((1 if a else 2) if b else 3) if c else 4", True),
        ("1 if a else f(2 if b else 3 if c else 4)", False),
        ("(1 if a else 2) if b else (3 if c else 4)", False),
    ],
)
def test_ternaries_nest_only_directly(repo, expression, fires):
    report = repo.write({"app.py": f"é = {expression}\n"}).check("code.complexity")
    assert [(f.rule, f.column) for f in report.findings] == [("ternary-too-deep", 5)] * fires


SHELF = """
    class Shelf {
      @Get({
        path: "/",
      })
      add(
        book,
      ) {
        /* one
           two */
        const text = `
          // counts
        `;

        return list.map((each) => {
          use(each);
          return (
            <p>
              {text}
            </p>
          );
        });
      }
    }
    describe.each([])("suite", () => {
      a();
      b();
    });
"""


def test_script_lines(repo):
    assert measures(repo, "a.tsx", SHELF, function_lines=3) == {
        "Shelf.add": 4,
        "Shelf.add.map()": 4,
    }
    every = measures(repo, "a.tsx", SHELF, function_lines=3, count_every_line=True)
    assert every == {"Shelf.add": 8, "Shelf.add.map()": 6}


PYTHON_CLAUSES = """\
def f(a, b):
    if g(a, b):
        x = [y for y in g(a, b) if y]
    elif a:
        x = {"a": g(1, 2), "b": g(a if b else 2)}
    else:
        if b:
            pass
    try:
        with g(a, b) as c:
            c.run()
    except (A, B):
        pass
    else:
        pass
    finally:
        pass
    match a:
        case 1:
            pass
        case _:
            pass
    for x in g(a, b):
        pass
    else:
        pass
"""
SCRIPT_CLAUSES = """\
function f(a, b) {
  for (let i = 0; i < g(a, b); i++) {
    if (g(a, b)) continue;
    else g(a, b);
  }
  if (a) {
    g({ a: g(1, 2), b: g(a ? 1 : 2) });
  } else if (b) {
    a.map((x) => x);
  } else {
    g(a, b);
  }
  try {
    g(a, b);
  } catch {}
  switch (a) {
    case 1:
    case 2:
      break;
    default:
      g(a, b);
  }
}
"""


@pytest.mark.parametrize(
    ("path", "code", "lines"), [("a.py", PYTHON_CLAUSES, 26), ("a.js", SCRIPT_CLAUSES, 16)]
)
def test_wrapping_does_not_change_the_count(repo, path, code, lines):
    wrapped = re.sub(r"([(,])", "\\1\n", code)
    for text in (code, wrapped):
        assert measures(repo, path, text, function_lines=5) == {"f": lines}


def test_the_same_logic_differs_by_one_brace_between_the_languages(repo):
    python = "def f():\n" + "    if a:\n        b()\n    else:\n        c()\n" * 10
    script = "function g() {\n" + "if (a) {\nb();\n} else {\nc();\n}\n" * 10 + "}\n"
    assert measures(repo, "a.py", python) == {"f": 41}
    assert measures(repo, "a.js", script) == {"f": 41, "g": 42}
    assert measures(repo, "a.js", script, count_every_line=True) == {"f": 41, "g": 52}


@pytest.mark.parametrize(
    ("case", "lines"),
    [
        ("case 1:\nreturn a;\n", 1),
        ("case 1:\ncase 2:\na();\nbreak;\n", 1),
        ("case 1: {\na();\nb();\nbreak;\n}\n", 2),
        ("case 1:\nif (a) {\nbreak;\n}\nb();\n", 3),
    ],
)
def test_a_case_counts_by_its_statements(repo, case, lines):
    code = "function f() {\nswitch (a) {\n" + case * 5 + "}\n}\n"
    assert measures(repo, "a.js", code, function_lines=2) == {"f": 3 + 5 * lines}


@pytest.mark.parametrize(
    ("statement", "counts"),
    [
        ("const router = useRouter();", False),
        ("const { t } = React.useThing<Text>();", False),
        ("const [a, setA] = useState(0);", True),
        ("const [a, setA] = useState<string>();", True),
        ("const a = useA(), b = load();", True),
        ("const a = user();", True),
        ("useShortcuts();", True),
    ],
)
def test_a_hook_that_only_reads_context_is_part_of_the_signature(repo, statement, counts):
    code = f"function F() {{\n{statement}\nreturn 1;\n}}\n"
    assert measures(repo, "a.tsx", code, function_lines=2) == {"F": 3 + counts}


@pytest.mark.parametrize(
    ("value", "paths"),
    [
        ("{ a: b.a ?? c.a, d: e || 0, f: g || [] }", 3),
        ('<input value={a ?? ""} />', 1),
        ("{ a: b ?? c ?? 0 }", 2),
        ("{ ok: a || b, both: a && 1 }", 2),
        ("<p>{a ?? 0}</p>", 1),
        ("g(a ?? 0)", 1),
    ],
)
def test_a_short_circuit_is_a_path_wherever_it_is(repo, value, paths):
    code = f"function f() {{ if (x) return {value}; }}"
    assert measures(repo, "a.tsx", code, complexity=1) == {"f": 2 + paths}


@pytest.mark.parametrize(
    ("path", "frame", "plain", "logic"),
    [
        ("a.py", "def f():\n    return [\n%s]", "1,\n", "a if b else c,\n"),
        ("a.py", "def f():\n    return g(\n%s)", "x,\n", "[x for x in y],\n"),
        ("a.js", "function f() {\n  return [\n%s];\n}", "1,\n", "a ? b : c,\n"),
        ("a.js", "function f() {\n  return g\n%s}", ".to(1)\n", ".to(() => 1)\n"),
    ],
)
def test_logic_in_a_wrapped_expression_still_counts(repo, path, frame, plain, logic):
    assert measures(repo, path, frame % (plain * 40)) == {}
    assert measures(repo, path, frame % (logic * 40))["f"] > 40


def test_the_count_is_never_above_the_written_lines(repo):
    assert measures(repo, "a.py", "def f():\n" + "    a; b; c\n" * 20) == {}
    assert measures(repo, "a.py", "def f():\n" + "    a; b; c\n" * 40) == {"f": 41}


def test_the_default_complexity_is_twenty(repo):
    code = "def f():\n    return " + " or ".join("a" * 20)
    assert measures(repo, "a.py", code) == {}
    assert measures(repo, "a.py", f"{code} or a") == {"f": 21}


def test_script_paths_and_ternaries(repo):
    code = """
        const pick = (a = 1) => {
          do { a ||= b?.c; a ??= 1; a &&= 2; a += 1 } while (a && b);
          for (const x of a) try { x(() => a || b); } catch { return; }
          return (a ? 1 : 2) ? 3 : f(a ? 4 : 5);
        };
        const deep = a ? (b ? (c ? 1 : 2) : 3) : 4;
    """
    assert measures(repo, "a.ts", code, complexity=2) == {"pick": 11, "": 3}


@pytest.mark.parametrize(
    ("expression", "severity"),
    [
        ("a ? <A /> : b ? (<B />) : c ? <C /> : <D />", "warning"),
        ("a ? null : b ? <B /> : c ? <></> : null", "warning"),
        ("a ? (b ? <B /> : <A />) : c ? <C /> : d ? <D /> : null", "error"),
        ("a ? 1 : b ? 2 : c ? 3 : 4", "error"),
    ],
)
def test_a_flat_chain_among_jsx_elements_is_a_warning(repo, expression, severity):
    report = repo.write({"a.tsx": f"const view = <p>{{{expression}}}</p>;"}).check(
        "code.complexity"
    )
    assert [finding.severity for finding in report.findings] == [severity]


@pytest.mark.parametrize("path", ["a.js", "a.ts"])
def test_class_fields_and_static_blocks_are_units(repo, path):
    code = """
        function make() {
          return class Theme {
            ink = a || b || c;
            draw = () => a || b;
            static { if (a && b) c(); for (;;) d(); }
          };
        }
    """
    assert measures(repo, path, code, complexity=2) == {"make.Theme.ink": 3, "make.Theme.static": 4}


DEEP = "a ? 1 : b ? 2 : c ? 3 : 4"


@pytest.mark.parametrize(
    ("path", "markup"),
    [
        ("A.vue", "<p>é {{ %s }}</p>"),
        ("A.vue", '<p :class="{ on: %s }" />'),
        ("A.vue", "<p v-if='%s' />"),
        ("A.svelte", "<p>It's {%s}</p>"),
        ("A.svelte", '<p class="big {f("}", %s)}" />'),
        ("A.svelte", "{#if x}{:else if %s}{/if}"),
        ("A.svelte", "{@const size = %s}"),
        ("A.astro", "{list.map((a) => <li>{%s}</li>)}"),
    ],
)
def test_ternaries_in_markup(repo, path, markup):
    line = markup % DEEP
    ignored = f"<!-- {line} --><style>p {{ content: '{line}' }}</style><p>{DEEP}</p>"
    report = repo.write({path: f"{ignored}\n{line}\n"}).check("code.complexity")
    assert [(f.line, f.column, f.measure) for f in report.findings] == [
        (2, line.index(DEEP) + 1, 3)
    ]
    repo.write({path: f"<!-- qualint: ignore[ternary-too-deep] it is a table -->\n{line}\n"})
    assert places(repo.check("code.complexity")) == []


@pytest.mark.parametrize(
    ("path", "frame", "statements", "lines"),
    [
        ("a.py", "def f():\n    %s\n    a()", "import b; global c; d: int; from e import f", 2),
        ("a.py", "def f():\n    %s\n    a()", "d: int = 0", 3),
        ("a.ts", "function f() {\n%s\na();\n}", "let b: B; type C = B; const d = require('d');", 3),
        ("a.ts", "function f() {\n%s\na();\n}", "let b = 0;", 4),
        ("a.ts", "function f() {\n%s\na();\n}", "let b, c = d();", 4),
    ],
)
def test_imports_and_bare_declarations_are_not_counted(repo, path, frame, statements, lines):
    assert measures(repo, path, frame % statements, function_lines=2) == {"f": lines}


@pytest.mark.parametrize(
    ("frame", "is_measured"),
    [
        ("(function () {\n%s})();", False),
        ("const Shop = (() => {\n%s})();", False),
        ("(function () {\n%s}).call(this);", False),
        ("document.addEventListener('DOMContentLoaded', () => {\n%s});", False),
        ("window.onload = function () {\n%s};", False),
        ("$(function () {\n%s});", False),
        ("$(document).ready(function () {\n%s});", False),
        ("document.addEventListener('click', () => {\n%s});", True),
        ("function start() {\n(() => {\n%s})(); }", True),
        ("function onload() {\n%s}", True),
        ("function main() {\n%s}\nmain();", True),
    ],
)
def test_a_wrapper_around_a_script_has_no_length_limit(repo, frame, is_measured):
    steps = "show();\n" * 30
    for helper in ("function show() {}\n", "const show = () => {};\n"):
        code = frame % (helper + steps)
        assert list(measures(repo, "a.js", code).values()) == [33] * is_measured
        assert list(measures(repo, "a.js", code, count_every_line=True).values()) == [33]
    assert list(measures(repo, "a.js", frame % steps).values()) == [32]


def test_a_wrapper_is_still_checked_for_paths_and_long_functions(repo):
    code = "(() => {\nfunction show() {\n" + "a();\n" * 30 + "}\n" + "if (a) b();\n" * 20 + "})();"
    assert measures(repo, "a.js", code) == {"(anonymous)": 21, "show": 32}
