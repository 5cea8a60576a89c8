"""Text that is read, written or encoded in a way that holds only in some locales."""

from collections.abc import Iterator

import libcst as cst

from qualint.rules.code.declared.edge_cases import LOCALE_ENCODING
from qualint.rules.code.python.reading.guards import is_caught
from qualint.rules.code.python.reading.literals import is_fixed
from qualint.rules.code.python.reading.module import Hit, Module, parameters_behind, values_of
from qualint.rules.code.python.reading.nodes import (
    Expression,
    annotation_of,
    argument,
    called,
    chain,
    has_spread,
    is_none,
    receiver,
    shown,
    string_value,
)
from qualint.rules.code.python.vocabulary import ASCII_NAMES, words

_OPEN = words("open io.open builtins.open aiofiles.open")
_ENCODING_POSITIONS = {"read_text": 0, "write_text": 1}
_ASCII_CALLS = words(
    """dumps hexdigest hex isoformat quote quote_plus urlencode token_hex token_urlsafe uuid4
    b64encode urlsafe_b64encode"""
)
_ENCODING_ERRORS = words("UnicodeEncodeError UnicodeError ValueError")


def locale_encodings(module: Module) -> Iterator[Hit]:
    for call in module.tree.all_of(cst.Call):
        position = None if has_spread(call) else _encoding_position(module, call)
        encoding = argument(call, "encoding", position)
        if position is not None and (encoding is None or is_none(encoding)):
            message = f"{shown(call.func)} has no `encoding`, so the machine's locale decides."
            yield Hit(LOCALE_ENCODING, call, message)


def ascii_only(module: Module) -> Iterator[Hit]:
    for call in module.tree.all_of(cst.Call):
        text = receiver(call) if called(call) == "encode" else None
        encoding = string_value(argument(call, "encoding", 0)) if text else None
        if text and encoding and encoding.lower() in ASCII_NAMES:
            is_handled = argument(call, "errors", 1) or is_caught(module, call, _ENCODING_ERRORS)
            if not is_handled and not _is_ascii(module, text):
                message = f"Encoding {shown(text)} as ASCII fails on any other character."
                yield Hit(LOCALE_ENCODING, call, message)


def _is_ascii(module: Module, text: Expression) -> bool:
    return is_fixed(module, text) or all(map(_gives_ascii, values_of(module, text)))


def _gives_ascii(value: Expression) -> bool:
    calls = (each for each in chain(value) if isinstance(each, cst.Call))
    return any(called(c) in _ASCII_CALLS and not argument(c, "ensure_ascii") for c in calls)


def _encoding_position(module: Module, call: cst.Call) -> int | None:
    """Where the encoding stands among the arguments, if the call opens a file as text."""
    owner = receiver(call)
    if module.qualified(call.func) in _OPEN:
        return 3 if _is_text_mode(module, argument(call, "mode", 1)) else None
    if owner and called(call) == "open" and _is_path(module, owner):
        return 2 if _is_text_mode(module, argument(call, "mode", 0)) else None
    return _ENCODING_POSITIONS.get(called(call)) if owner else None


def _is_text_mode(module: Module, mode: Expression | None) -> bool:
    modes = map(string_value, values_of(module, mode)) if mode else ["r"]
    return all(each is not None and "b" not in each for each in modes)


def _is_path(module: Module, node: Expression) -> bool:
    names = [module.names.qualify(annotation_of(p)) for p in parameters_behind(module, node)]
    for value in values_of(module, node):
        if isinstance(value, cst.BinaryOperation) and isinstance(value.operator, cst.Divide):
            return True
        if isinstance(value, cst.Call):
            names.append(module.imported(value.func))
    return "pathlib.Path" in names
