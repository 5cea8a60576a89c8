"""Lowers a Python module: its statements, functions and classes."""

import ast
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from qualint.analysis.frontends.python_expressions import Expressions
from qualint.analysis.frontends.types import is_python_type_alias, python_type, typed
from qualint.analysis.ir import (
    EMPTY_BLOCK,
    NOTHING,
    ErrorHandler,
    Function,
    Module,
    Node,
    Op,
    Trait,
    dotted,
    for_each,
)
from qualint.parsing.python.outline import last_name
from qualint.parsing.python.source import PythonSource

_Definition = ast.FunctionDef | ast.AsyncFunctionDef
_RECEIVERS = {"staticmethod": "", "classmethod": "class"}
_PROPERTIES = frozenset({"property", "cached_property", "hybrid_property"})
_ALWAYS = Node(Op.CONSTANT, "true")
_BROAD = frozenset({"Exception", "BaseException"})


def lower_python(source: PythonSource) -> Module:
    lowering = _Statements(source)
    body = lowering.block(source.tree.body).args
    return Module(
        is_python=True,
        body=Function(Op.FUNCTION, "", body, assignments=lowering.scopes.function.assignments),
        star_imports=lowering.star_imports,
        imports=lowering.imports,
        handlers=lowering.handlers,
    )


class _Statements(Expressions):
    def __init__(self, source: PythonSource) -> None:
        super().__init__(source)
        self.star_imports: list[str] = []
        self.imports: list[str] = []
        self.handlers: list[ErrorHandler] = []
        self._overloaded: set[str] = set()
        self._marks: dict[str, list[Node]] = {}  # `index.exposed = True` is like a decorator
        self._prefix = ""  # the qualified name of the enclosing definition, with a dot
        self._cleanup_depth = 0

    def block(self, statements: Sequence[ast.stmt]) -> Node:
        lowered = [_LOWER[type(each)](self, each) for each in statements if type(each) in _LOWER]
        return Node(Op.BLOCK, "", lowered) if lowered else EMPTY_BLOCK

    def _expression(self, node: ast.Expr) -> Node:
        if isinstance(node.value, ast.Constant):  # a docstring, or `...`
            return EMPTY_BLOCK
        return Node(Op.DISCARD, "", (self.expression(node.value),), self.at(node))

    def _value(self, value: ast.expr) -> Node:
        if is_python_type_alias(value):
            return python_type(value, self.expression)
        return self.expression(value)

    def _assign(self, node: ast.Assign) -> Node:
        value = self._value(node.value)
        for target in node.targets:
            value = self.assign(target, value)
        return Node(Op.SEQUENCE, "", (value,), self.at(node))

    def _annotated(self, node: ast.AnnAssign) -> Node:
        if node.value is None:
            return EMPTY_BLOCK
        value = self.assign(node.target, self._value(node.value))
        value = typed(value, python_type(node.annotation, self.expression))
        return Node(Op.SEQUENCE, "", (value,), self.at(node))

    def _augmented(self, node: ast.AugAssign) -> Node:
        operands = self.expressions((node.target, node.value))
        value = self.assign(node.target, self.operation(node.op, operands, self.at(node)))
        return Node(Op.SEQUENCE, "", (value,), self.at(node))

    def _return(self, node: ast.Return) -> Node:
        value = self.expression(node.value) if node.value else Node(Op.NULL, "", (), self.at(node))
        return Node(Op.RETURN, "", (value,), self.at(node))

    def _raise(self, node: ast.Raise) -> Node:
        return Node(Op.THROW, "", (self.optional(node.exc),), self.at(node))

    def _assert(self, node: ast.Assert) -> Node:
        failure = Node(Op.THROW, "assert", (NOTHING,))
        return Node(Op.IF, "", (self.expression(node.test), EMPTY_BLOCK, failure), self.at(node))

    def _if(self, node: ast.If) -> Node:
        parts = (self.expression(node.test), self.block(node.body), self.block(node.orelse))
        return Node(Op.IF, "", parts, self.at(node))

    def _while(self, node: ast.While) -> Node:
        mark = self.scopes.mark()
        test, body = self.expression(node.test), self.block(node.body)
        assigned = self.scopes.assigned_since(mark)
        return Node(Op.LOOP, assigned, (test, body, self.block(node.orelse)), self.at(node))

    def _for(self, node: ast.For | ast.AsyncFor) -> Node:
        items = Node(Op.NAME, self.scopes.temporary())
        start = Node(Op.ASSIGN, "", (items, self.expression(node.iter)), self.at(node))
        step = self.assign(node.target, item := Node(Op.ITEM, "", (items,), self.at(node.iter)))
        mark = self.scopes.mark()
        body = Node(Op.BLOCK, "", (step, self.block(node.body)))
        parts = (items, body, self.block(node.orelse))
        loop = Node(Op.LOOP, self.scopes.assigned_since(mark), parts, self.at(node))
        return for_each(start, item, loop)

    def _with(self, node: ast.With | ast.AsyncWith) -> Node:
        steps, catches = [], []
        for item in node.items:
            value = self.expression(item.context_expr)
            if value.op == Op.CALL and value.args[0].text == "suppress":
                caught = _caught_types(value.args[1:])
                catches.append(Node(Op.CATCH, " ".join(caught), (EMPTY_BLOCK,)))
            steps.append(self.assign(item.optional_vars, value) if item.optional_vars else value)
        body = self.block(node.body)
        if catches:
            body = Node(Op.TRY, "", (body, EMPTY_BLOCK, EMPTY_BLOCK, *catches))
        return Node(Op.BLOCK, "", (Node(Op.SEQUENCE, "", steps, self.at(node)), body))

    def _try(self, node: ast.Try | ast.TryStar) -> Node:
        body, otherwise = self.block(node.body), self.block(node.orelse)
        self._cleanup_depth += 1
        catches = [self._catch(handler, body, bool(node.orelse)) for handler in node.handlers]
        final = self.block(node.finalbody)
        self._cleanup_depth -= 1
        return Node(Op.TRY, "", (body, otherwise, final, *catches), self.at(node))

    def _catch(self, node: ast.ExceptHandler, attempt: Node, has_else: bool) -> Node:
        written = self.optional(node.type)
        types = _caught_types(written.args if written.op == Op.LIST else [written])
        target = [self.bind(node.name, NOTHING).args[0]] if node.name else []
        handler = ErrorHandler(
            position=self.at(node),
            end_line=node.end_lineno or node.lineno,
            attempt=attempt,
            body=self.block(node.body),
            name=node.name or "",
            types=types if node.type else (),
            function=self._prefix[:-1],
            is_bare=node.type is None,
            has_else=has_else,
            is_cleanup=self._cleanup_depth > 1,
        )
        self.handlers.append(handler)
        return Node(Op.CATCH, " ".join(handler.types), (handler.body, *target), handler.position)

    def _match(self, node: ast.Match) -> Node:
        subject = Node(Op.NAME, self.scopes.temporary())
        start = Node(Op.ASSIGN, "", (subject, self.expression(node.subject)), self.at(node))
        rest, part = EMPTY_BLOCK, Node(Op.ITEM, "", (subject,))
        for case in reversed(node.cases):
            whole = getattr(case.pattern, "name", None)
            names = _captures(case.pattern)
            captures = [self.bind(name, subject if name == whole else part) for name in names]
            test = Node(Op.SEQUENCE, "", [*captures, self._pattern(case.pattern, subject)])
            test = Node(Op.AND, "", (test, self.expression(case.guard))) if case.guard else test
            rest = Node(Op.IF, "", (test, self.block(case.body), rest))
        return Node(Op.BLOCK, "", (start, rest))

    def _pattern(self, pattern: ast.pattern, subject: Node) -> Node:
        if isinstance(pattern, ast.MatchValue):
            return Node(Op.COMPARE, "==", (subject, self.expression(pattern.value)))
        if isinstance(pattern, ast.MatchSingleton) and pattern.value is None:
            return Node(Op.COMPARE, "==", (subject, Node(Op.NULL)))
        if isinstance(pattern, ast.MatchClass):
            return Node(Op.COMPARE, "instanceof", (subject, self.expression(pattern.cls)))
        if isinstance(pattern, ast.MatchOr):
            return Node(Op.OR, "", [self._pattern(each, subject) for each in pattern.patterns])
        if isinstance(pattern, ast.MatchAs):
            return self._pattern(pattern.pattern, subject) if pattern.pattern else _ALWAYS
        return Node(Op.COMPARE, "<", (subject, NOTHING))

    def _import(self, node: ast.Import) -> Node:
        steps = []
        for alias in node.names:
            self.imports.append(alias.name)
            top = alias.name.partition(".")[0]
            module = Node(Op.IMPORT, alias.name if alias.asname else top)
            steps.append(self.bind(alias.asname or top, module))
        return Node(Op.SEQUENCE, "", steps)

    def _import_from(self, node: ast.ImportFrom) -> Node:
        module = Node(Op.IMPORT, "." * node.level + (node.module or ""))
        self.imports.append(module.text)
        if node.names[0].name == "*":
            self.star_imports.append(module.text)
            return module
        named = ((a.asname or a.name, Node(Op.ATTRIBUTE, a.name, (module,))) for a in node.names)
        return Node(Op.SEQUENCE, "", [self.bind(name, value) for name, value in named])

    def _nonlocal(self, node: ast.Global | ast.Nonlocal) -> Node:
        if self.scopes.function.name:
            self.scopes.function.nonlocals.update(node.names)
        return EMPTY_BLOCK

    def _definition(self, node: _Definition | ast.ClassDef) -> Node:
        value = self._class(node) if isinstance(node, ast.ClassDef) else self._function(node, "")
        return self.bind(node.name, value, self.at(node))

    def _function(self, node: _Definition, receiver: str) -> Function:
        name, outer = self._prefix + node.name, (self._prefix, self._cleanup_depth)
        decorators = self.expressions(node.decorator_list) + self._marks.get(name, [])
        for decorator in decorators:
            receiver = receiver and _RECEIVERS.get(decorator.text, receiver)
        parameters = list(self._parameters(node.args))
        returns = python_type(node.returns, self.expression)
        self._prefix, self._cleanup_depth = f"{name}.", 0
        with self.scopes.enter_function(name) as scope:
            for parameter in parameters:
                self.scopes.assign(self.scopes.declare(parameter.text.lstrip("*")))
            body = self.block(node.body).args
        self._prefix, self._cleanup_depth = outer
        traits = frozenset((*scope.traits, *self._traits(node, name)))
        details = (parameters, decorators, returns, scope.assignments, receiver, traits)
        return Function(Op.FUNCTION, name, body, self.at(node), 0, *details, self.digest(node))

    def _traits(self, node: _Definition, name: str) -> Iterator[str]:
        decorators = set(map(last_name, node.decorator_list))
        if "overload" in decorators:
            self._overloaded.add(name)
        if name in self._overloaded:
            yield Trait.OVERLOADED
        if isinstance(node, ast.AsyncFunctionDef):
            yield Trait.ASYNC
        if _is_generator_stub(node):
            yield Trait.GENERATOR
        if decorators & _PROPERTIES:
            yield Trait.PROPERTY

    def _parameters(self, arguments: ast.arguments) -> Iterator[Node]:
        positional = [*arguments.posonlyargs, *arguments.args]
        defaults = [*[None] * (len(positional) - len(arguments.defaults)), *arguments.defaults]
        for argument, default in zip(positional, defaults, strict=True):
            yield self._parameter(argument, default)
        if arguments.vararg:
            yield self._parameter(arguments.vararg, None, "*")
        for argument, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True):
            yield self._parameter(argument, default)
        if arguments.kwarg:
            yield self._parameter(arguments.kwarg, None, "**")

    def _parameter(self, argument: ast.arg, default: ast.expr | None, stars: str = "") -> Node:
        declared = NOTHING if stars else python_type(argument.annotation, self.expression)
        parts = (declared, self.optional(default))
        return Node(Op.PARAMETER, stars + argument.arg, parts, self.at(argument))

    def _class(self, node: ast.ClassDef) -> Node:
        bases = (each.value if isinstance(each, ast.Subscript) else each for each in node.bases)
        head = (self.expressions(list(bases)), self.expressions(node.decorator_list))
        name, outer = self._prefix + node.name, self._prefix
        self._prefix = f"{name}."
        for target in (each.targets[0] for each in node.body if isinstance(each, ast.Assign)):
            if isinstance(target, ast.Attribute):
                self._marks[f"{name}.{last_name(target.value)}"] = [Node(Op.NAME, target.attr)]
        members = [member for each in node.body for member in self._members(each)]
        self._prefix = outer
        lists = [Node(Op.LIST, "", each) for each in head]
        return Node(Op.CLASS, name, [*lists, *members], self.at(node))

    def _members(self, node: ast.stmt) -> Iterator[Node]:
        if isinstance(node, _Definition):
            is_setter = {"setter", "deleter"} & set(map(last_name, node.decorator_list))
            method = self._function(node, "instance")
            yield Node(Op.KEYWORD, "" if is_setter else node.name, (method,))
        elif isinstance(node, ast.ClassDef):
            yield Node(Op.KEYWORD, node.name, (self._class(node),))
        elif isinstance(node, ast.Assign):
            yield Node(Op.KEYWORD, last_name(node.targets[0]), (self.expression(node.value),))
        elif isinstance(node, ast.AnnAssign):
            parts = (python_type(node.annotation, self.expression), self.optional(node.value))
            yield Node(Op.KEYWORD, last_name(node.target), (Node(Op.PARAMETER, "", parts),))
        elif not isinstance(node, ast.Expr | ast.Pass):
            yield Node(Op.KEYWORD, "", (self._function(_as_function(node), ""),))

    def _jump(self, node: ast.Break | ast.Continue) -> Node:
        return Node(Op.BREAK if isinstance(node, ast.Break) else Op.CONTINUE, "", (), self.at(node))

    def _delete(self, node: ast.Delete) -> Node:
        return Node(Op.UNKNOWN, "del", self.expressions(node.targets), self.at(node))


def _is_generator_stub(node: _Definition) -> bool:
    """`async def read() -> AsyncIterator[str]: ...` stands for functions that yield."""
    result = last_name(node.returns.value) if isinstance(node.returns, ast.Subscript) else ""
    return result.startswith("Async") and not isinstance(node.body[-1], ast.Return)


def _as_function(statement: ast.stmt) -> ast.FunctionDef:
    """Control flow in a class body is checked as if it were a method."""
    function = ast.parse("def body(): ...").body[0]
    assert isinstance(function, ast.FunctionDef)
    function.body = [statement]
    return ast.copy_location(function, statement)


def _caught_types(written: Sequence[Node]) -> tuple[str, ...]:
    """Empty if any of them catches everything."""
    names = tuple(map(dotted, written))
    return names if _BROAD.isdisjoint(names) else ()


def _captures(pattern: ast.pattern) -> list[str]:
    parts = (each for each in ast.walk(pattern) if isinstance(each, ast.MatchAs | ast.MatchStar))
    return [each.name for each in parts if each.name]


_LOWER: dict[type, Callable[[_Statements, Any], Node]] = {
    ast.Expr: _Statements._expression,
    ast.Assign: _Statements._assign,
    ast.AnnAssign: _Statements._annotated,
    ast.AugAssign: _Statements._augmented,
    ast.Return: _Statements._return,
    ast.Raise: _Statements._raise,
    ast.Assert: _Statements._assert,
    ast.If: _Statements._if,
    ast.While: _Statements._while,
    ast.Match: _Statements._match,
    ast.Import: _Statements._import,
    ast.ImportFrom: _Statements._import_from,
    ast.Delete: _Statements._delete,
    **dict.fromkeys((ast.For, ast.AsyncFor), _Statements._for),
    **dict.fromkeys((ast.With, ast.AsyncWith), _Statements._with),
    **dict.fromkeys((ast.Try, ast.TryStar), _Statements._try),
    **dict.fromkeys((ast.Global, ast.Nonlocal), _Statements._nonlocal),
    **dict.fromkeys((ast.Break, ast.Continue), _Statements._jump),
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef), _Statements._definition),
}
