"""Quick tests on the `ast` nodes of one part of a file, for the triggers.

Each may say yes too often, which costs time. It must never say no where its rule would fire.
"""

import ast
from collections.abc import Iterable
from functools import cached_property

from qualint.parsing.python.outline import Node, Region, last_name
from qualint.rules.code.python import vocabulary
from qualint.rules.code.python.names import ModuleNames
from qualint.rules.code.python.vocabulary import BROAD_ERRORS, STRING_CUTS
from qualint.rules.code.sql import begins_like_sql


class File:
    def __init__(self, names: ModuleNames, parts: Iterable[list[Region]]) -> None:
        self.names = names
        self.parts = [Part(self, regions) for regions in parts]
        self.renamed = {
            local: original
            for local, full in names.imports.items()
            if (original := full.rpartition(".")[2]) != local
        }

    @cached_property
    def words(self) -> set[str]:
        return set().union(*(part.words for part in self.parts))

    @cached_property
    def sql_constants(self) -> set[str]:
        """The globals and attributes that hold SQL, or are made from one that does."""
        if not any(part.holds_sql for part in self.parts):
            return set()
        found: set[str] = set()
        for name, values in self.names.values.items():
            nodes = (node for value in values if value for node in ast.walk(value))
            if any(_is_sql(node) or last_name(node) in found for node in nodes):
                found.add(name.rpartition(".")[2])
        return found

    @cached_property
    def request_readers(self) -> set[str]:
        """The functions that return something, and may take it from the request."""
        if self.words.isdisjoint(vocabulary.REQUEST_PARTS):
            return set()
        readers = (part for part in self.parts if part.all_of(ast.Return) and reads_request(part))
        return {function.name for part in readers for function in part.functions}


class Part:
    """What `excerpt.parts` keeps or cuts as one."""

    def __init__(self, file: File, regions: list[Region]) -> None:
        self.file = file
        self.regions = regions

    def all_of(self, kind: type[Node]) -> list[Node]:
        return [node for region in self.regions for node in region.all_of(kind)]

    @cached_property
    def functions(self) -> list[ast.FunctionDef | ast.AsyncFunctionDef]:
        nodes = (region.node for region in self.regions)
        return [node for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]

    @cached_property
    def words(self) -> set[str]:
        """Its names, attributes and decorators, also as they were called before `import ... as`."""
        found = {node.id for node in self.all_of(ast.Name)}
        found.update([node.attr for node in self.all_of(ast.Attribute)])
        for decorator in self.decorators:
            found.update(map(last_name, ast.walk(decorator)))
        renamed = self.file.renamed
        return found | {renamed[name] for name in renamed.keys() & found}

    @cached_property
    def decorators(self) -> list[ast.expr]:
        return [each for function in self.functions for each in function.decorator_list]

    @cached_property
    def ends_taken_from(self) -> list[ast.expr]:
        """What `[0]` or `[-1]` is applied to."""
        return [node.value for node in self.all_of(ast.Subscript) if _is_end(node.slice)]

    @cached_property
    def holds_sql(self) -> bool:
        return any(map(_is_sql, self.all_of(ast.Constant)))

    def calls_to(self, names: Iterable[str]) -> list[ast.Call]:
        wanted = {*names, *(local for local, name in self.file.renamed.items() if name in names)}
        return [call for call in self.all_of(ast.Call) if last_name(call.func) in wanted]

    def reaches(self, sources: Iterable[ast.expr], users: Iterable[ast.expr]) -> bool:
        """Whether a source is among the users, or is given a name that one of them has."""
        pending, seen = set(sources), set[ast.AST | str]()
        while pending:
            seen.update(pending)
            names = {name for name, value in self._assignments if value in pending} - seen
            seen.update(names)
            pending = (
                {node for node in self.all_of(ast.Name) if node.id in names} if names else set()
            )
        return any(each in seen for user in users for each in _opened(user))

    @cached_property
    def _assignments(self) -> list[tuple[str, ast.expr]]:
        pairs = [(t, node.value) for node in self.all_of(ast.Assign) for t in node.targets]
        for single in (*self.all_of(ast.AnnAssign), *self.all_of(ast.NamedExpr)):
            pairs += [(single.target, single.value)] if single.value else []
        for item in self.all_of(ast.withitem):
            pairs += [(item.optional_vars, item.context_expr)] if item.optional_vars else []
        return [(n, v) for target, value in pairs for n in _names(target) for v in _opened(value)]


def _names(target: ast.expr) -> list[str]:
    if isinstance(target, ast.Tuple | ast.List):
        return [name for each in target.elts for name in _names(each)]
    return [target.id] if isinstance(target, ast.Name) else []


def _opened(node: ast.expr) -> list[ast.expr]:
    """The node, and what it stands for as far as emptiness goes."""
    inner: list[ast.expr] = []
    if isinstance(node, ast.Await | ast.NamedExpr):
        inner = [node.value]
    elif isinstance(node, ast.Tuple):
        inner = node.elts
    elif isinstance(node, ast.Call) and last_name(node.func) in vocabulary.REORDERING:
        inner = [getattr(each, "value", each) for each in node.args[:1]] + node.args[:1]
    return [node, *(each for part in inner if isinstance(part, ast.expr) for each in _opened(part))]


def _is_end(index: ast.expr) -> bool:
    if isinstance(index, ast.UnaryOp):
        return isinstance(index.operand, ast.Constant)
    return isinstance(index, ast.Constant) and index.value == 0


def _is_sql(node: ast.AST) -> bool:
    text = node.value if isinstance(node, ast.Constant) else None
    text = text.decode("latin-1") if isinstance(text, bytes) else text
    return isinstance(text, str) and begins_like_sql(text)


def uses_optional_result(part: Part) -> bool:
    calls = part.calls_to(vocabulary.OPTIONAL_RESULTS)
    sources = [call for call in calls if last_name(call.func) != "get" or _lacks_default(call)]
    if not sources:
        return False
    users = [node.value for node in (*part.all_of(ast.Attribute), *part.all_of(ast.Subscript))]
    return part.reaches(sources, users)


def _lacks_default(call: ast.Call) -> bool:
    return len(call.args) < 2 or getattr(call.args[1], "value", "") is None


def takes_end_of_result(part: Part) -> bool:
    if not part.ends_taken_from:
        return False
    calls = part.calls_to(vocabulary.LISTINGS | STRING_CUTS)
    sources: list[ast.expr] = [call for call in calls if not _splits_at_separator(call)]
    return part.reaches([*sources, *part.all_of(ast.ListComp)], part.ends_taken_from)


def _splits_at_separator(call: ast.Call) -> bool:
    separator = getattr(call.args[0], "value", "") if call.args else None
    return last_name(call.func) in ("split", "rsplit") and separator is not None


def indexes_parameter(part: Part) -> bool:
    indexed = {node.id for node in part.ends_taken_from if isinstance(node, ast.Name)} - {"args"}
    signatures = (ast.walk(function.args) for function in part.functions if indexed)
    return any(getattr(node, "arg", None) in indexed for nodes in signatures for node in nodes)


def divides(part: Part) -> bool:
    operations = [*part.all_of(ast.BinOp), *part.all_of(ast.AugAssign)]
    return any(isinstance(node.op, ast.Div | ast.FloorDiv) for node in operations)


def opens_without_encoding(part: Part) -> bool:
    for call in part.calls_to(("open", "read_text", "write_text")):
        given = {each.arg: getattr(each.value, "value", "") for each in call.keywords}
        modes = [getattr(each, "value", None) for each in call.args[1:2]] + [given.get("mode")]
        is_binary = last_name(call.func) == "open" and any(m in ("rb", "wb") for m in modes)
        if given.get("encoding") is None and not is_binary:
            return True
    return False


def names_ascii(part: Part) -> bool:
    texts = (node.value for node in part.all_of(ast.Constant) if isinstance(node.value, str))
    return any(text.lower() in vocabulary.ASCII_NAMES for text in texts)


def may_drop_error(part: Part) -> bool:
    for handler in part.all_of(ast.ExceptHandler):
        caught = _caught(part, handler)
        is_empty = all(map(_does_nothing, handler.body))
        if is_empty and not (caught and caught <= vocabulary.HARMLESS_ERRORS):
            return True
        if _is_broad(caught) and not isinstance(handler.body[-1], ast.Raise):
            return True
    return False


def holds_unexpected_error(part: Part) -> bool:
    for handler in part.all_of(ast.ExceptHandler):
        caught = _caught(part, handler) if handler.name else {""}
        is_driver = handler.name and part.file.names.packages & vocabulary.DRIVERS
        if _is_broad(caught) or caught & vocabulary.SYSTEM_ERRORS or is_driver:
            return True
    return False


def _caught(part: Part, handler: ast.ExceptHandler) -> set[str]:
    types = getattr(handler.type, "elts", [handler.type]) if handler.type else []
    return {part.file.renamed.get(name, name) for name in map(last_name, types)}


def _is_broad(caught: set[str]) -> bool:
    return not caught or not BROAD_ERRORS.isdisjoint(caught)


def _does_nothing(statement: ast.stmt) -> bool:
    is_note = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_note or isinstance(statement, ast.Pass | ast.Continue)


def is_error_handler(part: Part) -> bool:
    return any(function.name in part.file.names.error_handlers for function in part.functions)


def builds_text(part: Part) -> bool:
    operations = [*part.all_of(ast.BinOp), *part.all_of(ast.AugAssign)]
    is_joined = any(isinstance(node.op, ast.Add | ast.Mod) for node in operations)
    # An f-string that this interpreter cannot parse has been lowered to a tuple.
    is_formatted = part.all_of(ast.JoinedStr) or part.file.names.is_lowered
    return is_joined or bool(is_formatted or part.words & vocabulary.TEXT_METHODS)


def has_sql(part: Part) -> bool:
    return part.holds_sql or not part.file.sql_constants.isdisjoint(part.words)


def calls_fragment_sink(part: Part) -> bool:
    return bool(part.calls_to(vocabulary.SQL_FRAGMENT_SINKS))


def reads_request(part: Part) -> bool:
    """An attribute that is a part of the request, on what could be the request."""
    attributes = (
        node for node in part.all_of(ast.Attribute) if node.attr in vocabulary.REQUEST_PARTS
    )
    owners = {last_name(node.value) for node in attributes}
    renamed = {part.file.renamed.get(name, name) for name in owners}
    return bool(owners) and not renamed.isdisjoint(_request_names(part))


def _request_names(part: Part) -> set[str]:
    names = set(vocabulary.REQUEST_NAMES)
    for function in part.functions:
        signature = function.args
        for each in (*signature.posonlyargs, *signature.args, *signature.kwonlyargs):
            is_typed = each.annotation is not None and "Request" in ast.dump(each.annotation)
            names.update([each.arg] if is_typed else [])
    aliases = (each for each in part.all_of(ast.Assign) if last_name(each.value) == "request")
    return names.union(*(_names(target) for each in aliases for target in each.targets))


def may_be_handler(part: Part) -> bool:
    decorators = {last_name(getattr(each, "func", each)) for each in part.decorators}
    named = {part.file.renamed.get(name, name) for name in decorators}
    is_verb = any(function.name in vocabulary.VIEW_METHODS for function in part.functions)
    return is_verb or not named.isdisjoint(vocabulary.ROUTE_DECORATORS)


def calls_request_reader(part: Part) -> bool:
    return not part.file.request_readers.isdisjoint(part.words)


def takes_mapping(part: Part) -> bool:
    signatures = (ast.dump(function.args) for function in part.functions)
    return any(word in text for text in signatures for word in ("dict", "Dict", "Any"))
