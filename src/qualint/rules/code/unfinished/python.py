"""Stubs and tests in Python."""

import ast
import re
from collections.abc import Container, Iterator
from itertools import chain

from qualint.parsing.python.outline import Region, dotted, last_name
from qualint.rules.code.file import CodeFile
from qualint.rules.code.imports.facts import Statement
from qualint.rules.code.imports.python import statements
from qualint.rules.code.unfinished.facts import Function, Stub, constant_assertion

_TEST_FILE = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_test|tests)\.py$")
_LITERALS = (ast.Constant, ast.BinOp)
_NOT_RUN = ("fixture", "skip", "xfail", "expectedFailure", "abstractmethod", "property")


def stubs(file: CodeFile) -> Iterator[Stub]:
    for outer in file.outline.walk():
        for region in outer.children:
            node = region.node
            assert not isinstance(node, ast.Module)
            if len(node.body) <= 2 and all(map(_is_filler, node.body)):
                marks = map(ast.unparse, (*node.decorator_list, *getattr(outer.node, "bases", ())))
                is_abstract = re.search(r"abstract|overload|Protocol", " ".join(marks))
                is_concrete = not (is_abstract or isinstance(node, ast.ClassDef))
                texts = (n.value for n in region.all_of(ast.Constant) if isinstance(n.value, str))
                body = range(node.lineno, (node.end_lineno or 0) + 1)
                yield Stub(region.name, node.lineno, body, next(texts, ""), is_concrete)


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
        for mark in getattr(region.node, "decorator_list", ()):
            if dotted(mark) == "pytest.mark.only":
                yield mark.lineno, "pytest.mark.only"


def imports(file: CodeFile) -> Iterator[Statement]:
    return (statement for region in file.outline.walk() for statement in statements(region))


def functions(file: CodeFile) -> Iterator[Function]:
    """Those at the top level and in classes."""
    assert file.python
    regions = [each for each in file.outline.walk() if each.in_class or "." not in each.name]
    defined = {region.name.rpartition(".")[2] for region in regions}
    tests = {id(each) for each in _tests(file, "\n".join(file.python.lines))}
    for region in regions:
        if isinstance(node := region.node, ast.FunctionDef | ast.AsyncFunctionDef):
            function = Function(node.name, node.lineno, node.end_lineno or 0, id(region) in tests)
            function.may_assert = True  # until the scan shows otherwise
            _scan(function, region, defined)
            yield function


def _tests(file: CodeFile, text: str) -> Iterator[Region]:
    """The functions that pytest or unittest runs. A script that runs itself is no test file."""
    is_script = "if __name__ ==" in text and not re.search(r"pytest|unittest|TestCase", text)
    if is_script or not _TEST_FILE.search(file.path):
        return
    classes = [each for each in file.outline.children if _is_test_class(each.node)]
    for outer in (file.outline, *classes):
        yield from (each for each in outer.children if _is_run(outer, each))


def _is_test_class(node: ast.AST) -> bool:
    return isinstance(node, ast.ClassDef) and (node.name.startswith("Test") or bool(node.bases))


def _is_run(outer: Region, region: Region) -> bool:
    marks = (mark for each in (outer, region) for mark in getattr(each.node, "decorator_list", ()))
    names = {last_name(getattr(mark, "func", mark)) for mark in marks}
    return region.name.rpartition(".")[2].startswith("test") and names.isdisjoint(_NOT_RUN)


def _scan(function: Function, region: Region, defined: set[str]) -> None:
    calls = region.all_inside(ast.Call)
    methods = (call for call in calls if getattr(call.func, "attr", "").startswith("assert"))
    constant: dict[ast.AST, int] = {}
    for node in chain[ast.Assert | ast.Call](region.all_inside(ast.Assert), methods):
        if not _is_constant(node):
            return
        constant[getattr(node, "func", node)] = node.lineno
    parameters, callees = region.parameters(), {call.func for call in calls} - constant.keys()
    is_unknown = any(_is_unknown(each, parameters, defined) for each in callees)
    function.may_assert = is_unknown or bool(region.all_inside(ast.Raise))
    function.constant_line = min(constant.values(), default=None)
    function.words = _words(region, constant) | (parameters & defined)


def _is_constant(node: ast.Assert | ast.Call) -> bool:
    first = node.test if isinstance(node, ast.Assert) else next(iter(node.args), None)
    may_be = isinstance(getattr(first, "left", getattr(first, "operand", first)), _LITERALS)
    return may_be and bool(constant_assertion(ast.unparse(node).removeprefix("self.")))


def _words(region: Region, left_out: Container[ast.AST]) -> set[str]:
    marks = (each for mark in getattr(region.node, "decorator_list", ()) for each in ast.walk(mark))
    nodes = (*region.all_inside(ast.Name), *region.all_inside(ast.Attribute), *marks)
    return {last_name(each) for each in nodes if each not in left_out} - {""}


def _is_unknown(callee: ast.expr, parameters: set[str], defined: set[str]) -> bool:
    """An inherited method, or a function that a fixture gave."""
    if isinstance(callee, ast.Attribute):
        is_super = last_name(getattr(callee.value, "func", None)) == "super"
        return is_super or (dotted(callee.value) in ("self", "cls") and callee.attr not in defined)
    return dotted(callee) in parameters
