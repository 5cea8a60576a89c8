"""Stubs and tests in Python."""

import ast
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain

from qualint.parsing.python.limits import COMMENT_OR_STRING
from qualint.parsing.python.outline import Region, dotted, last_name
from qualint.rules.code.file import CodeFile
from qualint.rules.code.imports.python import imports as imports
from qualint.rules.code.unfinished import Function, Quiet, Stub, constant_assertion
from qualint.workspace.text import indent_of

_TEST_FILE = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_test|tests)\.py$")
_MARKS = ("TODO", "...", "…")
_LITERALS = (ast.Constant, ast.BinOp)
_RUNNERS = ("pytest", "unittest", "TestCase")
_NOT_RUN = {"fixture", "skip", "xfail", "expectedFailure", "abstractmethod", "property"}


def stubs(file: CodeFile) -> Iterator[Stub]:
    assert file.python
    for outer in file.outline.walk():
        for region in outer.children:
            node = region.node
            is_empty = (
                len(node.body) <= 2 and _is_filler(node.body[-1]) and _is_filler(node.body[0])
            )
            if is_empty and (notes := _notes(node, file.python.lines)):
                marks = map(ast.unparse, (*node.decorator_list, *getattr(outer.node, "bases", ())))
                is_abstract = re.search(r"abstract|overload|Protocol", " ".join(marks))
                is_concrete = not (is_abstract or isinstance(node, ast.ClassDef))
                yield region.name if is_concrete else "", node.lineno, notes


def _notes(node: ast.FunctionDef, lines: list[str]) -> dict[int, str]:
    """With the comments right below the body."""
    last, margin = node.end_lineno or 0, indent_of(lines[node.lineno - 1])
    while last < len(lines) and "#" in lines[last] and indent_of(lines[last]) > margin:
        last += 1
    text, notes = "\n".join(lines[node.lineno - 1 : last]), {}
    for token in COMMENT_OR_STRING.finditer(text) if re.search(r"#|TODO|\.\.\.|…", text) else ():
        line, note = node.lineno + text.count("\n", 0, token.start()), token[0].strip("#\"' \t")
        if token[0][0] == "#" or (line >= node.body[0].lineno and note.startswith(_MARKS)):
            notes[line] = note
    return notes


def _is_filler(node: ast.stmt) -> bool:
    if isinstance(node, ast.Raise):
        return last_name(getattr(node.exc, "func", node.exc)) == "NotImplementedError"
    if isinstance(node, ast.Expr | ast.Return):
        is_empty = getattr(node.value, "elts", getattr(node.value, "keys", None)) == []
        return is_empty or isinstance(node.value, ast.Constant | None)
    return isinstance(node, ast.Pass)


def focused_tests(file: CodeFile) -> Iterator[tuple[int, str]]:
    """The mark of the pytest-only plugin."""
    for region in file.outline.walk() if _TEST_FILE.search(file.path) else ():
        for mark in region.all_of(ast.Attribute) if "only" in region.words else ():
            if dotted(mark) == "pytest.mark.only":
                yield mark.lineno, "pytest.mark.only"


def functions(file: CodeFile) -> Iterator[Function]:
    """Those at the top level and in classes."""
    assert file.python
    regions = [each for each in file.outline.inside if each.in_class or "." not in each.name]
    defined, tests = {region.node.name for region in regions}, set(_tests(file, file.python.text))
    for region in regions:
        if not isinstance(node := region.node, ast.ClassDef):
            lines, scan = range(node.lineno, node.end_lineno + 1), partial(_scan, region, defined)
            yield Function(node.name, lines, region in tests, not region.in_class, scan)


def _tests(file: CodeFile, text: str) -> Iterator[Region]:
    """The functions that pytest or unittest runs. A script that runs itself is no test file."""
    is_script = "if __name__ ==" in text and not any(map(text.__contains__, _RUNNERS))
    if _TEST_FILE.search(file.path) and not is_script:
        for outer in (file.outline, *file.outline.children):
            bases = getattr(outer.node, "bases", ())
            if bases or outer.name[:4] in ("", "Test"):
                yield from (each for each in outer.children if _is_run(outer.node, each.node))


def _is_run(outer: ast.AST, node: ast.FunctionDef) -> bool:
    marks = (*getattr(outer, "decorator_list", ()), *node.decorator_list)
    names = (last_name(getattr(mark, "func", mark)) for mark in marks)
    return node.name.startswith("test") and (not marks or _NOT_RUN.isdisjoint(names))


def _scan(region: Region, defined: set[str]) -> Quiet | None:
    calls = region.all_inside(ast.Call)
    methods = (call for call in calls if getattr(call.func, "attr", "").startswith("assert"))
    constant: dict[ast.AST, int] = {}
    for node in chain[ast.Assert | ast.Call](region.all_inside(ast.Assert), methods):
        if not _is_constant(node):
            return None
        constant[getattr(node, "func", node)] = node.lineno
    parameters, callees = region.parameters(), {call.func for call in calls} - constant.keys()
    if region.all_inside(ast.Raise) or any(_is_unknown(c, parameters, defined) for c in callees):
        return None
    marks = map(last_name, chain.from_iterable(map(ast.walk, region.node.decorator_list)))
    words = (parameters & defined).union(marks, *[each.words for each in region.walk()])
    words -= {"", "self", *map(last_name, constant)}
    runs_code = bool(set(map(dotted, callees)) - {"print"})
    return words, min(constant.values(), default=None), runs_code


def _is_constant(node: ast.Assert | ast.Call) -> bool:
    first = node.test if isinstance(node, ast.Assert) else next(iter(node.args), None)
    last = getattr(first, "comparators", [getattr(first, "operand", first)])[-1]
    may_be = isinstance(last, _LITERALS) and isinstance(getattr(first, "left", last), _LITERALS)
    is_tuple = isinstance(node, ast.Assert) and isinstance(first, ast.Tuple) and bool(first.elts)
    return is_tuple or bool(may_be and constant_assertion(ast.unparse(node).removeprefix("self.")))


def _is_unknown(callee: ast.expr, parameters: set[str], defined: set[str]) -> bool:
    """An inherited method, or a function that a fixture gave."""
    if isinstance(callee, ast.Attribute):
        is_super = last_name(getattr(callee.value, "func", None)) == "super"
        return is_super or (dotted(callee.value) in ("self", "cls") and callee.attr not in defined)
    return dotted(callee) in parameters
