"""Quick tests on the `ast` nodes of one part of a file, for the triggers.

Each may say yes too often, which costs time. It must never say no where its rule would fire.
"""

import ast

from qualint.parsing.python.outline import last_name
from qualint.rules.code.python import vocabulary
from qualint.rules.code.python.parts import Part
from qualint.rules.code.python.vocabulary import BROAD_ERRORS, STRING_CUTS


def uses_optional_result(part: Part) -> bool:
    calls = part.calls_to(vocabulary.OPTIONAL_RESULTS)
    sources = [call for call in calls if last_name(call.func) != "get" or _lacks_default(call)]
    if not sources:
        return False
    users = [node.value for node in part.any_of(ast.Attribute, ast.Subscript)]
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
    indexed = {node.id for node in part.ends_taken_from if isinstance(node, ast.Name)}
    indexed -= vocabulary.NEVER_EMPTY_PARAMETERS
    public = (each for each in part.functions if indexed and vocabulary.is_public(each.name))
    signatures = (ast.walk(function.args) for function in public)
    return any(getattr(node, "arg", None) in indexed for nodes in signatures for node in nodes)


def divides(part: Part) -> bool:
    operations = part.any_of(ast.BinOp, ast.AugAssign)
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
        caught = _caught(part, handler)
        is_driver = part.file.names.packages & vocabulary.DRIVERS
        if handler.name and (_is_broad(caught) or caught & vocabulary.SYSTEM_ERRORS or is_driver):
            return True
    return False


def may_respond(part: Part) -> bool:
    return bool(part.all_of(ast.Return)) or any(map(vocabulary.RESPONSE.search, part.words))


def _caught(part: Part, handler: ast.ExceptHandler) -> set[str]:
    types = getattr(handler.type, "elts", [handler.type]) if handler.type else []
    return set(map(part.file.own_name, types))


def _is_broad(caught: set[str]) -> bool:
    return not caught or not BROAD_ERRORS.isdisjoint(caught)


def _does_nothing(statement: ast.stmt) -> bool:
    is_note = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_note or isinstance(statement, ast.Pass | ast.Continue)


def is_error_handler(part: Part) -> bool:
    if part.file.words.isdisjoint(vocabulary.ERROR_REGISTRARS):
        return False
    return any(function.name in part.file.names.error_handlers for function in part.functions)


def builds_text(part: Part) -> bool:
    operations = part.any_of(ast.BinOp, ast.AugAssign)
    is_joined = any(isinstance(node.op, ast.Add | ast.Mod) for node in operations)
    # An f-string that this interpreter cannot parse has been lowered to a tuple.
    is_formatted = part.all_of(ast.JoinedStr) or part.file.names.is_lowered
    return is_joined or bool(is_formatted or part.words & vocabulary.TEXT_METHODS)


def has_sql(part: Part) -> bool:
    return bool(part.sql_texts) or not part.file.sql_constants.isdisjoint(part.words)


def calls_fragment_sink(part: Part) -> bool:
    return bool(part.calls_to(vocabulary.SQL_FRAGMENT_SINKS))


def reads_request(part: Part) -> bool:
    return part.reads_request


def has_route_decorator(part: Part) -> bool:
    names = (part.file.own_name(getattr(each, "func", each)) for each in part.decorators)
    return not vocabulary.ROUTE_DECORATORS.isdisjoint(names)


def calls_request_reader(part: Part) -> bool:
    return not part.file.request_readers.isdisjoint(part.words)


def takes_mapping(part: Part) -> bool:
    signatures = (ast.dump(function.args) for function in part.functions)
    return any(word in text for text in signatures for word in ("dict", "Dict", "Any"))
