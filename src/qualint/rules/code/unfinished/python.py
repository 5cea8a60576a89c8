"""Stubs, comments and tests in Python."""

import ast
import re
from collections.abc import Iterator

from qualint.parsing.python.outline import Definition, Node, Region, dotted, last_name
from qualint.rules.code.file import CodeFile
from qualint.rules.code.imports.python import import_specifier
from qualint.rules.code.unfinished.facts import Comment, Function, Imported, Stub

_TEST_FILE = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_test|tests)\.py$")
_MAY_ELIDE = re.compile(r"\s*#[ (\[]*(?:\.\.\.|…|(?:[Tt]he )?[Rr]est of )")
_LITERALS = (ast.Constant, ast.BinOp, ast.operator)
_NOT_RUN = ("fixture", "skip", "xfail", "expectedFailure", "abstractmethod")


def lines(file: CodeFile) -> list[str]:
    assert file.python
    return file.python.lines


def lone_comments(file: CodeFile) -> Iterator[Comment]:
    """Comments that may mark left-out code: on their own line, with no comment next to them."""
    text = ["", *lines(file), ""]
    for number in [number for number, line in enumerate(text) if "#" in line]:
        if _MAY_ELIDE.match(text[number]):
            is_lone = not (_is_comment(text[number - 1]) or _is_comment(text[number + 1]))
            if is_lone and not _in_string(file.outline, number):
                yield number, text[number].strip("# \t")


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#")


def _in_string(region: Region, line: int) -> bool:
    strings = _all_of(region, ast.Constant)
    return any(node.lineno < line <= (node.end_lineno or 0) for node in strings)


def stubs(file: CodeFile) -> Iterator[Stub]:
    for outer in file.outline.walk():
        for region in outer.children:
            node = region.node
            assert not isinstance(node, ast.Module)
            if len(node.body) <= 2 and all(map(_is_filler, node.body)):
                comments = list(_comments(region, node, lines(file)))
                yield Stub(region.name, node.lineno, comments, _is_abstract(node, outer, comments))


def _is_filler(node: ast.stmt) -> bool:
    if isinstance(node, ast.Raise):
        return last_name(getattr(node.exc, "func", node.exc)) == "NotImplementedError"
    if isinstance(node, ast.Expr | ast.Return):
        is_empty = getattr(node.value, "elts", getattr(node.value, "keys", None)) == []
        return is_empty or isinstance(node.value, ast.Constant | None)
    return isinstance(node, ast.Pass)


def _comments(region: Region, node: ast.stmt, text: list[str]) -> Iterator[Comment]:
    """Those in and right below the body, and its docstring or message."""
    last = node.end_lineno or 0
    while last < len(text) and _is_comment(text[last]) and text[last].find("#") > node.col_offset:
        last += 1
    for number in range(node.lineno, last + 1):
        if "#" in text[number - 1] and not _in_string(region, number):
            yield number, text[number - 1].partition("#")[2].strip()
    strings = region.all_of(ast.Constant)
    yield from ((each.lineno, "TODO") for each in strings if str(each.value).startswith("TODO"))


def _is_abstract(node: ast.stmt, outer: Region, comments: list[Comment]) -> bool:
    marks = [*getattr(node, "decorator_list", ()), *getattr(outer.node, "bases", ())]
    is_for_subclasses = any(re.search(r"(?i)subclass|overrid", text) for _, text in comments)
    is_marked = re.search(r"abstract|overload|Protocol", " ".join(map(ast.unparse, marks)))
    return isinstance(node, ast.ClassDef) or is_for_subclasses or bool(is_marked)


def focused_tests(file: CodeFile) -> Iterator[Comment]:
    """The mark of the pytest-only plugin."""
    for region in file.outline.walk() if _TEST_FILE.search(file.path) else ():
        for mark in getattr(region.node, "decorator_list", ()):
            if dotted(mark) == "pytest.mark.only":
                yield mark.lineno, "pytest.mark.only"


def imported_names(file: CodeFile) -> dict[str, Imported]:
    names: dict[str, Imported] = {}
    for region in file.outline.walk():
        for node in region.all_of(ast.ImportFrom):
            specifier = import_specifier(node)
            names |= {alias.asname or alias.name: (specifier, alias.name) for alias in node.names}
        for alias in (alias for node in region.all_of(ast.Import) for alias in node.names):
            names[alias.asname or alias.name.partition(".")[0]] = (alias.name, "")
    return names


def functions(file: CodeFile) -> Iterator[Function]:
    """Those at the top level and in classes."""
    regions = [each for each in file.outline.walk() if each.in_class or "." not in each.name]
    defined = {region.name.rpartition(".")[2] for region in regions}
    tests = {id(each) for each in _tests(file)}
    for region in regions:
        if isinstance(node := region.node, ast.FunctionDef | ast.AsyncFunctionDef):
            function = Function(
                node.name, node.lineno, node.end_lineno or 0, set(), id(region) in tests
            )
            _scan(function, node, region, defined)
            yield function


def _tests(file: CodeFile) -> Iterator[Region]:
    """The functions that pytest or unittest runs. A script that runs itself is no test file."""
    text = "\n".join(lines(file))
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


def _all_of(region: Region, kind: type[Node]) -> list[Node]:
    return [node for each in region.walk() for node in each.all_of(kind)]


def _scan(
    function: Function,
    node: ast.FunctionDef | ast.AsyncFunctionDef,
    region: Region,
    defined: set[str],
) -> None:
    function.may_assert = _asserts_directly(region)
    if function.may_assert:
        return
    asserts, calls = _all_of(region, ast.Assert), _all_of(region, ast.Call)
    constant = {call.func for call in calls if _always_passes(call)}
    marked: list[ast.stmt | ast.expr] = [*asserts, *constant]
    function.constant_line = min((each.lineno for each in marked), default=None)
    parameters = {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
    function.words = _words(node, region, constant) | (parameters & defined)
    callees = {call.func for call in calls} - constant
    function.may_assert = any(_is_unknown(callee, parameters, defined) for callee in callees)


def _asserts_directly(region: Region) -> bool:
    for call in region.all_of(ast.Call):
        if getattr(call.func, "attr", "").startswith("assert") and not _always_passes(call):
            return True
    is_real = not all(_is_true(each.test) for each in region.all_of(ast.Assert))
    return is_real or bool(region.all_of(ast.Raise)) or any(map(_asserts_directly, region.children))


def _words(node: Definition, region: Region, left_out: set[ast.expr]) -> set[str]:
    marks = (each for mark in node.decorator_list for each in ast.walk(mark))
    nodes = (*_all_of(region, ast.Name), *_all_of(region, ast.Attribute), *marks)
    return {last_name(each) for each in nodes if each not in left_out} - {""}


def _is_unknown(callee: ast.expr, parameters: set[str], defined: set[str]) -> bool:
    """An inherited method, or a function that a fixture gave."""
    if isinstance(callee, ast.Attribute):
        is_super = last_name(getattr(callee.value, "func", None)) == "super"
        return is_super or (dotted(callee.value) in ("self", "cls") and callee.attr not in defined)
    return dotted(callee) in parameters


def _is_true(node: ast.expr) -> bool:
    """Whether it is made of literals, and is not plainly false as in `assert 0` or `1 == 2`."""
    if isinstance(node, ast.Constant):
        return bool(node.value)
    if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq | ast.Is):
        return _are_equal(node.left, node.comparators[0])
    operand = node.operand if isinstance(node, ast.UnaryOp) else None
    return isinstance(operand, ast.Constant) and not operand.value


def _are_equal(left: ast.expr, right: ast.expr) -> bool:
    if isinstance(left, ast.Constant) and isinstance(right, ast.Constant):
        return left.value == right.value
    sides = (left, right)
    is_arithmetic = all(isinstance(side, ast.Constant | ast.BinOp) for side in sides)
    return is_arithmetic and all(isinstance(n, _LITERALS) for s in sides for n in ast.walk(s))


def _always_passes(call: ast.Call) -> bool:
    name = last_name(call.func)
    if name in ("assertEqual", "assertIs") and len(call.args) > 1:
        return _are_equal(call.args[0], call.args[1])
    if name == "assertFalse" and call.args:
        return isinstance(call.args[0], ast.Constant) and not call.args[0].value
    return name == "assertTrue" and any(map(_is_true, call.args[:1]))
