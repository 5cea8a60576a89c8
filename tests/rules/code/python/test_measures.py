import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qualint.parsing.python.outline import outline
from qualint.rules.code.python.measuring import code_lines, complexity, most_paths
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


def test_code_lines_leave_out_notes_and_inner_functions():
    region = outline(ast.parse(COUNTED)).children[0]
    assert code_lines(region.node, region, COUNTED.split("\n")) == 3 + 4 + 4 + 1 + 1


BRANCHES = (
    "if a and b or c:\n    pass\nelif d:\n    pass",
    "for x in y:\n    pass\nelse:\n    pass",
    "while a:\n    pass\nelse:\n    pass",
    "try:\n    pass\nexcept A:\n    pass\nexcept B:\n    pass\nelse:\n    pass",
    "x = [a for a in b if a if c for d in a]",
    "x = lambda: a if b else c",
    "assert a and b",
    "match a:\n    case 1:\n        pass\n    case b if b or c:\n        pass",
    "def inner(a=b or c):\n    return a or b",
)


@given(st.lists(st.sampled_from(BRANCHES), min_size=1, max_size=5))
def test_the_quick_bound_is_never_under_radons_count(pieces):
    body = "\n".join(pieces).replace("\n", "\n    ")
    region = outline(ast.parse(f"def f():\n    {body}\n")).children[0]
    assert most_paths(region) >= complexity(region.node)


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


COPY = """
def {name}({items}{hint}, limit):
    {note}
    {total}{hint} = 0
    for item in {items}:
        if item.state == {quote}open{quote} and item.size > limit.least:
            {total} += item.size * item.weight - limit.allowance
            limit.note(item.name, {total})
    return round({total}, 2)
"""


def _copy(name, items="items", total="total", hint="", note="", quote='"'):
    return COPY.format(name=name, items=items, total=total, hint=hint, note=note, quote=quote)


def test_copies_match_whatever_their_names_notes_and_annotations(repo):
    third = _copy("c", items="rows", total="sum_", hint=": int", note='"""Adds."""', quote="'")
    repo.write({"a.py": _copy("a"), "b.py": _copy("b", note="# Adds."), "c.py": third})
    assert places(repo.check("code.duplication")) == ["repeated-logic a.py:4"]
    repo.write({"c.py": third.replace("item.weight", "item.height")})
    assert places(repo.check("code.duplication")) == []
    repo.write({"c.py": third.replace("'open'", "'shut'")})
    assert places(repo.check("code.duplication")) == ["similar-logic a.py:4"]
