import ast

import pytest

from qualint.parsing.python.lowering import parse_newer_syntax
from qualint.parsing.python.source import is_template, parse_source

NEWER = (
    "lazy from os import (path,\n    sep)\nlazy import json",
    "type Pair[\n  É,\n] = tuple[É, É]",
    "class Box[T = int](Base): pass",
    "async def first [T: (int, str), *Ts, **P](a): pass",
    "try: pass\nexcept KeyError, errors.Gone: pass",
    "try: pass\nexcept* KeyError, TypeError: pass",
    "x = [*a for a in b], {**a for a in b}, f(*a for a in b)",
    "match a:\n    case +1 | {+2: _}: pass",
    "type \\\n  Key = int",
    'x = f"{a!r }{b["c"]}"',
    'x = t"a" t"{b}"',
    'x = f"\\N{BULLET} {a["é"]!r:>{f"{w["n"]}"}}"',
    'x = f"""{\n    a  # why\n}"""',
)


@pytest.mark.parametrize("code", NEWER)
def test_newer_syntax_parses_and_moves_nothing(code):
    text = f"{code}; last(1)\n"
    source = parse_source(text)
    calls = [node for node in ast.walk(source.tree) if isinstance(node, ast.Call)]
    assert "last(1)" in [ast.get_source_segment(text, call) for call in calls]


def test_a_newer_f_string_keeps_its_parts_in_place():
    text = """é = 'a\\n' f"{{b}} {row["é"]!r:>{w}}" rf'\\d{\n  g(f"{k["x"]}")}'\n"""
    string = parse_source(text).tree.body[0].value
    texts = [part.value for part in string.values if isinstance(part, ast.Constant)]
    values = [part.value for part in string.values if isinstance(part, ast.FormattedValue)]
    assert (texts, is_template(string)) == (["a\n{b} ", "\\d"], False)
    assert [ast.get_source_segment(text, v) for v in values] == ['row["é"]', 'g(f"{k["x"]}")']
    assert isinstance(values[1].args[0], ast.JoinedStr)


def test_a_t_string_is_marked():
    string = parse_source('t"id = {key}" t" t\'"').tree.body[0].value
    assert is_template(string)
    assert ast.unparse(string) == ast.unparse(ast.parse('f"id = {key} t\'"'))


def test_several_exceptions_become_a_tuple():
    (handler,) = parse_source("try: pass\nexcept A, b.C: pass").tree.body[0].handlers
    assert ast.unparse(handler.type) == "(A, b.C)"


def test_older_syntax_gives_the_tree_of_ast():
    text = 'def f(a):\n    """t\'"""\n    return [], f"{a:{b}}" "c", -1\n'
    expected = ast.dump(ast.parse(text), include_attributes=True)
    assert ast.dump(parse_newer_syntax(text), include_attributes=True) == expected
