"""Stubs and tests in JS/TS."""

import re
from collections.abc import Iterator

from qualint.parsing.javascript import FUNCTIONS, Node, Script
from qualint.rules.code.file import CodeFile
from qualint.rules.code.imports.facts import Statement
from qualint.rules.code.imports.javascript import statements
from qualint.rules.code.unfinished.facts import Function, Stub, constant_assertion

_FOCUS = re.compile(
    r"(?:describe|it|test|context|suite|specify|Deno\.test)(?:\.\w+)*?\.only\b|f(?:it|describe)\b"
)
_TEST = re.compile(r"(?:it|test|specify)(?:\.(?:only|concurrent|serial|each|for))*")
_FILLER = re.compile(
    r"return\s*(?:null|undefined|true|false|0|\[\]|\{\}|\"\"|''|Promise\.resolve\(\))?\s*;?"
    r"|throw new \w*Error\(.*(?i:implement|todo).*"
)
# A shortcut for most tests: `expect(value` in a line that is not a comment.
_REAL_EXPECT = re.compile(rb"""\n\s*+(?:await )?expect\(\s*+(?!true|false|null|[\d"'])""")
_NAMES = ("identifier", "property_identifier", "shorthand_property_identifier")
_BROWSER_FIXTURES = {"page", "context", "browser", "request"}


def _script(file: CodeFile) -> Script:
    assert file.script
    return file.script


def stubs(file: CodeFile) -> Iterator[Stub]:
    script = _script(file)
    for node in script.of(*sorted(FUNCTIONS), "class_declaration"):
        body = node["body"]
        if len(body.children) < 2 and _is_placeholder(body, script.source.data):
            name, line = _name_of(node), script.source.line
            lines, text = range(line(body.start), line(body.end) + 1), body.child(0).text
            is_concrete = bool(name) and body.type != "class_body"
            yield Stub(name, line(node.start), lines, "TODO" * ("TODO" in text), is_concrete)


def _is_placeholder(body: Node, data: bytes) -> bool:
    statement, is_block = body.child(0), body.type in ("statement_block", "class_body")
    has_note = statement.type == "throw_statement" or data.find(b"/", body.start, body.end) >= 0
    return is_block and has_note and bool(not statement or _FILLER.fullmatch(statement.text))


def _name_of(function: Node) -> str:
    """Empty for a callback, unless it is a test."""
    holder = function.parent
    if holder.type == "arguments":
        return holder.child(0).text[1:-1] if _is_test(holder.parent) else ""
    return (function["name"] or holder["name"] or holder["key"] or holder["left"]["property"]).text


def _callee(call: Node) -> str:
    """`it.each` for `it.each(rows)(...)`."""
    callee = call["function"]
    callee = callee["function"] if callee.type == "call_expression" else callee
    return callee.text if callee.end - callee.start < 40 else ""


def _has_title_and_body(call: Node) -> bool:
    arguments = call["arguments"].children
    return len(arguments) > 1 and arguments[0].type in ("string", "template_string")


def _is_test(call: Node) -> bool:
    return _has_title_and_body(call) and bool(_TEST.fullmatch(_callee(call)))


def focused_tests(file: CodeFile) -> Iterator[tuple[int, str]]:
    script = _script(file)
    if not any(word in script.source.data for word in (b".only", b"fit(", b"fdescribe(")):
        return
    for call in script.of("call_expression"):
        if (focus := _FOCUS.match(_callee(call))) and _is_plain_test(call, focus[0]):
            yield script.source.line(call.start), focus[0]


def _is_plain_test(call: Node, focus: str) -> bool:
    """Not a wrapper's call, which passes a title on or focuses on request."""
    has_body = any(each.type in FUNCTIONS for each in call["arguments"].children)
    is_chosen = any(node.type == "if_statement" for node in call.outward())
    is_titled, is_only = _has_title_and_body(call), "." in focus
    is_test = (is_titled or call.function.type == "program") if has_body and is_only else is_titled
    return is_test and (has_body or is_only) and not is_chosen


def imports(file: CodeFile) -> Iterator[Statement]:
    return statements(_script(file))


def functions(file: CodeFile) -> Iterator[Function]:
    script = _script(file)
    for node in script.of(*sorted(FUNCTIONS)):
        if name := _name_of(node):
            first = node.parent.parent if node.parent.type == "arguments" else node
            span = script.source.line(first.start), script.source.line(node.end)
            function = Function(name, *span, is_test=first is not node)
            _scan(function, node, script)
            if function.may_assert or not (function.is_test and _is_skipped(first)):
                yield function


def _is_skipped(call: Node) -> bool:
    while call := call.function.parent.parent:
        if re.search(r"\.(?:skip|todo|fixme)\b|^x", _callee(call)):
            return True
    return False


def _scan(function: Function, node: Node, script: Script) -> None:
    is_plain = _REAL_EXPECT.search(script.source.data, node.start, node.end)
    function.may_assert = bool(is_plain)
    data, skipped_to = script.source.data, 0
    context = _context_of(node) if function.is_test and not is_plain else set()
    for inner in node["body"].walk():
        if function.may_assert:
            return
        if inner.type not in _NAMES or inner.start < skipped_to:
            function.may_assert = _may_fail(inner)
        elif (word := inner.text) not in ("expect", "assert"):
            function.words.add(word)
            function.may_assert = word in context
        elif code := constant_assertion(data[inner.start : node.end].decode("utf-8", "replace")):
            skipped_to = inner.start + len(code.encode())
            function.constant_line = function.constant_line or script.source.line(inner.start)
        else:
            function.may_assert = True


def _may_fail(node: Node) -> bool:
    """A promise that never settles fails the test by its timeout."""
    if node.type == "new_expression":
        return node["constructor"].text == "Promise" and "setTimeout(res" not in node.text
    return node.type == "throw_statement"


def _context_of(test: Node) -> set[str]:
    """Parameters such as `done`, a runner's `t`, or a fixture that may be a page object."""
    parameters = test["parameters"] or test["parameter"]
    names = {node.text for node in parameters.walk() if "identifier" in node.type}
    return set() if _callee(test.parent.parent).endswith("each") else names - _BROWSER_FIXTURES
