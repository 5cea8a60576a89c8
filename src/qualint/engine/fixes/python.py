"""Fixes for Python. libcst finds the places to edit."""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from functools import cached_property
from typing import TypeVar

import libcst as cst
from libcst.helpers import get_full_name_for_node
from libcst.metadata import MetadataWrapper, PositionProvider

from qualint.engine.fixes.edits import TIMEOUT_SECONDS, Edit, Editable, Fix
from qualint.model import Finding
from qualint.parsing.python.limits import LimitError
from qualint.parsing.python.lowering import RejectedError, parse_module
from qualint.parsing.python.source import SourceError, parse_source

Node = TypeVar("Node", bound=cst.CSTNode)

_HTTP_CALLS = frozenset(
    {"get", "post", "put", "patch", "delete", "head", "options", "request", "urlopen"}
)
# With the number of positional arguments that come before `encoding`.
_TEXT_CALLS = {"open": 2, "read_text": 0, "write_text": 1}
_LOG_CALLS = frozenset({"debug", "info", "warning", "error", "critical"})


class _Module:
    def __init__(self, file: Editable) -> None:
        self.file = file
        self.tree = parse_module(file.text)
        self._ranges = MetadataWrapper(self.tree, unsafe_skip_copy=True).resolve(PositionProvider)

    def span(self, node: cst.CSTNode) -> tuple[int, int]:
        """With the node's own brackets."""
        opening, closing = getattr(node, "lpar", ()), getattr(node, "rpar", ())
        start = self._ranges[opening[0] if opening else node].start
        end = self._ranges[closing[-1] if closing else node].end
        offset = self.file.offset
        return offset(start.line, start.column + 1), offset(end.line, end.column + 1)

    def code(self, node: cst.CSTNode) -> str:
        return self.file.text[slice(*self.span(node))]

    def all(self, kind: type[Node]) -> list[Node]:
        return [node for node in self._ranges if isinstance(node, kind)]

    def around(
        self, finding: Finding, kind: type[Node], fits: Callable[[Node], bool] = bool
    ) -> Node | None:
        """The innermost such node that holds the finding's place."""
        place = self.file.offset(finding.line, finding.column)
        spans = {node: self.span(node) for node in self.all(kind) if fits(node)}
        holding = [node for node, (start, end) in spans.items() if start <= place < end]
        return min(holding, key=lambda node: spans[node][1] - spans[node][0], default=None)

    def call_at(self, finding: Finding, names: Container[str]) -> cst.Call | None:
        """The reported call, and never one that only has it as an argument."""
        call = self.around(finding, cst.Call, lambda call: _called(call) in names)
        place = self.file.offset(finding.line, finding.column)
        return call if call and place < self.span(call.func)[1] else None

    @cached_property
    def standard_loggers(self) -> set[str]:
        """Names that are only ever given a logger of the standard library."""
        if not re.search(r"^import logging\b(?! +as)", self.file.saved.text, re.M):
            return set()
        made, rebound = {"logging"}, {parameter.name.value for parameter in self.all(cst.Param)}
        for assignment in self.all(cst.Assign):
            value = assignment.value
            is_logger = isinstance(value, cst.Call) and self.code(value.func) == "logging.getLogger"
            (made if is_logger else rebound).update(self.code(t.target) for t in assignment.targets)
        return made - rebound


def _called(call: cst.Call) -> str:
    return (get_full_name_for_node(call.func) or "").rpartition(".")[2]


def _with_keyword(module: _Module, call: cst.Call, keyword: str, value: str) -> Edit | None:
    """None if the call has that argument, or may have."""
    if any(arg.star or (arg.keyword and arg.keyword.value == keyword) for arg in call.args):
        return None
    if not call.args:
        end = module.span(call.whitespace_before_args)[0]
        return Edit(end, end, f"{keyword}={value}")
    last = call.args[-1]
    start, end = module.span(last.keyword or last.value)[0], module.span(last.value)[1]
    margin, rest = module.file.before(start), module.file.after(end)
    if margin.isspace() and rest.strip() == ",":  # one argument a line
        return Edit(end, end, f",{module.file.saved.newline}{margin}{keyword}={value}")
    return Edit(end, end, f", {keyword}={value}")


def _add_timeout(module: _Module, finding: Finding) -> Fix | None:
    call = module.call_at(finding, _HTTP_CALLS)
    edit = call and _with_keyword(module, call, "timeout", str(TIMEOUT_SECONDS))
    return Fix(finding, (edit,), is_safe=False) if edit else None


def _add_encoding(module: _Module, finding: Finding) -> Fix | None:
    call = module.call_at(finding, (*_TEXT_CALLS, "encode"))
    if not call or sum(not arg.keyword for arg in call.args) > _TEXT_CALLS.get(_called(call), -1):
        return None
    edit = _with_keyword(module, call, "encoding", '"utf-8"')
    return Fix(finding, (edit,), is_safe=False) if edit else None


def _log_the_error(module: _Module, finding: Finding) -> Fix | None:
    """Only for the standard library's loggers: others may not take `exc_info`."""
    handler = module.around(finding, cst.ExceptHandler)
    lines = handler.body.body if handler else ()
    statements = [line.body[0] for line in lines if isinstance(line, cst.SimpleStatementLine)]
    for statement in statements:
        match statement:
            case cst.Expr(
                cst.Call(cst.Attribute(logger, method), [cst.Arg(message), *_]) as call
            ) if (
                method.value in _LOG_CALLS
                and module.code(logger) in module.standard_loggers
                and isinstance(message, cst.BaseString)
            ):
                edit = _with_keyword(module, call, "exc_info", "True")
                return Fix(finding, (edit,), is_safe=True) if edit else None
    return None


def _log_in_empty_handler(module: _Module, finding: Finding) -> Fix | None:
    """A comment would also clear the finding, but only a person knows the reason to give."""
    handler = module.around(finding, cst.ExceptHandler)
    logger, import_edits = _logger(module)
    if not handler or not logger or len(handler.body.body) != 1:
        return None
    function = module.around(finding, cst.FunctionDef)
    where = f" in {function.name.value}" if function else ""
    line = f'{logger}.exception("Ignored an error{where}")'
    start, end = module.span(handler.body.body[0])
    code, margin = module.file.text[start:end], module.file.before(start)
    if code == "continue":
        line += f"{module.file.saved.newline}{margin}{code}" if margin.isspace() else f"; {code}"
    elif code not in ("pass", "..."):
        return None
    return Fix(finding, (*import_edits, Edit(start, end, line)), is_safe=False)


def _logger(module: _Module) -> tuple[str, list[Edit]]:
    """Code for a logger, and the import that it needs. No code if the name `logging` is taken."""
    for name in sorted(module.standard_loggers):
        if re.search(rf"^{re.escape(name)} *= *logging\.getLogger", module.file.saved.text, re.M):
            return name, []
    anonymous = "logging.getLogger(__name__)"
    if "logging" in module.standard_loggers:
        return anonymous, []
    if any(name.value == "logging" for name in module.all(cst.Name)):
        return "", []
    # Before the first statement that is neither the docstring nor a `__future__` import.
    statements = module.tree.body[module.tree.get_docstring() is not None :]
    first = next(s for s in statements if not module.code(s).startswith("from __future__"))
    at = module.span((getattr(first, "decorators", None) or [first])[0])[0]
    return anonymous, [Edit(at, at, f"import logging{module.file.saved.newline}")]


def _unfold_ternary(module: _Module, finding: Finding) -> Fix | None:
    """Turns an else-chain that is returned, or assigned to a name, into `if` statements."""
    line = module.around(finding, cst.SimpleStatementLine, lambda line: len(line.body) == 1)
    match line and line.body[0]:
        case cst.Return(cst.IfExp() as chain) as statement:
            lead = "return"
        case cst.Assign([cst.AssignTarget(cst.Name(name))], cst.IfExp() as chain) as statement:
            lead = f"{name} ="
        case _:
            return None
    start, end = module.span(statement)
    margin = module.file.before(start)
    rows = list(_branches(module, chain, lead, "\t" if "\t" in margin else "    "))
    # A comment would be lost, and a part of several lines needs the brackets that held it.
    if len(rows) < 8 or "#" in module.code(statement) or any("\n" in row for row in rows):
        return None
    return Fix(finding, (Edit(start, end, (module.file.saved.newline + margin).join(rows)),), True)


def _branches(module: _Module, chain: cst.BaseExpression, lead: str, indent: str) -> Iterator[str]:
    keyword = "if"
    while isinstance(chain, cst.IfExp):
        yield f"{keyword} {module.code(chain.test)}:"
        yield f"{indent}{lead} {module.code(chain.body)}"
        keyword, chain = "elif", chain.orelse
    yield from ("else:", f"{indent}{lead} {module.code(chain)}")


FIXERS = {
    "empty-catch": _log_in_empty_handler,
    "no-timeout": _add_timeout,
    "maybe-no-timeout": _add_timeout,
    "locale-encoding": _add_encoding,
    "log-without-context": _log_the_error,
    "ternary-too-deep": _unfold_ternary,
}


def fixes(file: Editable, findings: Sequence[Finding]) -> list[Fix]:
    fixable = [finding for finding in findings if finding.rule in FIXERS]
    if not fixable:
        return []
    try:
        module = _Module(file)
    except (RejectedError, LimitError):
        return []
    return list(filter(None, (FIXERS[finding.rule](module, finding) for finding in fixable)))


def parses(text: str) -> bool:
    try:
        parse_source(re.sub(r"\r\n?", "\n", text))
    except (SourceError, LimitError):
        return False
    return True
