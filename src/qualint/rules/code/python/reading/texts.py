"""The text that an expression builds: its literal parts, and the run-time values between them."""

import re
import string
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, product, starmap
from typing import Any

import libcst as cst

from qualint.rules.code.python.reading.bindings import Binding, How
from qualint.rules.code.python.reading.literals import is_fixed, is_number_format
from qualint.rules.code.python.reading.module import Module, assigned, remembered
from qualint.rules.code.python.reading.nodes import (
    Collection,
    Comprehension,
    Expression,
    argument,
    called,
    members,
    positional,
    receiver,
    string_value,
)
from qualint.rules.code.python.vocabulary import TEXT_METHODS, words

Text = tuple[str | Expression, ...]  # an expression is a hole: a value known only at run time
Texts = tuple[Text, ...]  # one for each way through the branches, the fullest first

_MOST_WAYS = 12
_MOST_PARTS = 400
_MOST_CHARACTERS = 100_000  # of a template
_FIXED: Texts = (("1",),)  # stands for a literal whose text does not matter
_KEEPING_METHODS = words("strip lstrip rstrip lower upper encode bindparams removesuffix")
_KEEPING_CALLS = words("str dedent cleandoc text")
_PERCENT = re.compile(r"%(?:\(([^()]*)\))?[-#0 +]*+\d*+(?:\.\d++)?([a-zA-Z%])")
_ESCAPE = re.compile(r"\\[\nntr'\"]")
_UNESCAPED = {"\\\n": "", "\\n": "\n", "\\t": " ", "\\r": " ", "\\'": "'", '\\"': '"'}


def split(text: Text) -> tuple[list[str], list[Expression]]:
    """The literal pieces, and the hole between each two."""
    pieces: list[list[str]] = [[]]
    holes = []
    for part in text:
        if isinstance(part, str):
            pieces[-1].append(part)
        else:
            holes.append(part)
            pieces.append([])
    return ["".join(piece) for piece in pieces], holes


@remembered(_FIXED)
def texts_of(module: Module, node: Expression) -> Texts:
    found = _built(module, node)
    if any(map(_has_literal, found)) or isinstance(node, cst.FormattedString):
        return found
    return _FIXED if is_fixed(module, node) else ((node,),)


@remembered(_FIXED)
def texts_after(module: Module, binding: Binding) -> Texts:
    if binding.value and binding.how is How.VALUE:
        return texts_of(module, binding.value)
    if isinstance(binding.value, Collection):
        return ()
    if binding.value and isinstance(binding.node, cst.AugAssign):
        before = texts_of(module, binding.target)
        if isinstance(binding.node.operator, cst.ModuloAssign):
            return _either(_percent(module, text, binding.value) for text in before)
        return _joined([before, texts_of(module, binding.value)])
    return ()


def _built(module: Module, node: Expression) -> Texts:
    builder = _BUILDERS.get(type(node))
    return builder(module, node) if builder else ()


def _literal(_module: Module, node: cst.SimpleString) -> Texts:
    return ((string_value(node) or "",),)


def _interpolated(module: Module, node: cst.FormattedString) -> Texts:
    return _joined(_formatted(module, part) for part in node.parts)


def _concatenated(module: Module, node: Expression) -> Texts:
    return _joined(texts_of(module, side) for side in members(node))


def _chosen(module: Module, node: Expression) -> Texts:
    return _either(texts_of(module, each) for each in members(node))


def _has_literal(text: Text) -> bool:
    return any(isinstance(part, str) for part in text)


def _joined(parts: Iterable[Texts]) -> Texts:
    ways: Texts = ((),)
    for part in parts:
        ways = _distinct(starmap(_extended, product(ways, part)))
    return ways


def _extended(before: Text, after: Text) -> Text:
    """A full text stays the same object, which makes it cheap to recognise."""
    if not before or len(before) >= _MOST_PARTS:
        return before or after
    return (before + after)[:_MOST_PARTS]


def _either(choices: Iterable[Texts]) -> Texts:
    """The fullest way of every choice comes before the second of any."""
    ranked = sorted((pair for each in choices for pair in enumerate(each)), key=lambda p: p[0])
    return _distinct(text for _, text in ranked)


def _distinct(ways: Iterable[Text]) -> Texts:
    """Those that have a part which the ones before them lack, so that branches do not multiply."""
    given = tuple(ways)
    if len(given) < 2 or len(given[0]) >= _MOST_PARTS:
        return given[:1]
    kept: list[Text] = []
    seen: set[int] = set()
    for text in given:
        if not kept or not seen.issuperset(map(id, text)):
            kept.append(text)
            seen.update(map(id, text))
    return tuple(kept[:_MOST_WAYS])


def _formatted(module: Module, part: cst.BaseFormattedStringContent) -> Texts:
    if not isinstance(part, cst.FormattedStringExpression):
        raw = cst.ensure_type(part, cst.FormattedStringText).value
        text = _ESCAPE.sub(lambda found: _UNESCAPED[found.group()], raw)
        return ((text.replace("{{", "{").replace("}}", "}"),),)
    spec = "".join(getattr(each, "value", "") for each in part.format_spec or ())
    return _FIXED if is_number_format(spec) else texts_of(module, part.expression)


def _named(module: Module, node: cst.Name | cst.Attribute) -> Texts:
    if isinstance(node, cst.Name) and (bindings := module.bindings.visible(node)):
        return _either(_held(module, node, binding) for binding in bindings)
    found = _either(texts_of(module, value) for value in assigned(module, module.outer_name(node)))
    return tuple(map(_without_holes, found)) if all(map(_has_literal, found)) else ()


def _held(module: Module, name: cst.Name, binding: Binding) -> Texts:
    """A name that holds a bare value is the hole itself: the value goes in where it is used."""
    unseen: Text = _FIXED[0] if is_fixed(module, name) else (name,)
    ways = texts_after(module, binding) or (unseen,)
    return tuple(text if _has_literal(text) else unseen for text in ways)


def _without_holes(text: Text) -> Text:
    """A value inside a global's text is judged where that text is built."""
    return tuple(part if isinstance(part, str) else "1" for part in text)


def _operated(module: Module, node: cst.BinaryOperation) -> Texts:
    if isinstance(node.operator, cst.Add):
        found = _concatenated(module, node)
        is_sum = all(part == "1" or not isinstance(part, str) for text in found for part in text)
        return () if is_sum else found
    if isinstance(node.operator, cst.Modulo):
        return _either(_percent(module, text, node.right) for text in texts_of(module, node.left))
    return ()


def _called(module: Module, call: cst.Call) -> Texts:
    name, owner, given = called(call), receiver(call), positional(call)
    if name in _KEEPING_CALLS and given:
        return texts_of(module, given[0])
    if owner and name in _KEEPING_METHODS:
        return texts_of(module, owner)
    if owner and name in TEXT_METHODS:
        return _either(_applied(module, text, call) for text in texts_of(module, owner))
    return ()


def _applied(module: Module, text: Text, call: cst.Call) -> Texts:
    """`text.format(..)`, `text.replace(..)` or `text.join(..)`."""
    name, given = called(call), positional(call)
    if name == "replace":
        return _replace(module, text, given[0], given[1]) if len(given) > 1 else ()
    if name == "join":
        items = _items(module, given[0]) if given else ()
        return _joined([part for item in items for part in ((text,), item)][1:] or [(("",),)])
    return _format(module, text, call)


def _percent(module: Module, template: Text, values: Expression) -> Texts:
    given = iter(members(values) if isinstance(values, cst.Tuple) else ())
    parts: list[Texts] = []
    for part in _merged(template):
        pieces = _PERCENT.split(part) if isinstance(part, str) else [part]
        parts.append(((pieces[0],),))
        for key, code, after in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
            if code == "%":
                parts.append((("%",),))
            else:
                value = _entry(values, str(key)) if key else next(given, values)
                parts.append(_FIXED if is_number_format(str(code)) else texts_of(module, value))
            parts.append(((after,),))
    return _joined(parts)


def _entry(mapping: Expression, key: str) -> Expression:
    entries = mapping.elements if isinstance(mapping, cst.Dict) else ()
    keyed = (each for each in entries if isinstance(each, cst.DictElement))
    return next((each.value for each in keyed if string_value(each.key) == key), mapping)


def _format(module: Module, template: Text, call: cst.Call) -> Texts:
    numbers = count()
    parts: list[Texts] = []
    for part in _merged(template):
        for literal, field, spec in _fields(part):
            parts.append(((literal,),))
            if field is not None:
                value = _field_value(call, re.split(r"[.\[]", field)[0] or str(next(numbers)))
                parts.append(_FIXED if is_number_format(spec) else texts_of(module, value))
    return _joined(parts)


def _fields(part: str | Expression) -> Sequence[tuple[str | Expression, str | None, str]]:
    try:
        parsed = list(string.Formatter().parse(part)) if isinstance(part, str) else []
    except ValueError:
        parsed = []
    return [(text, field, spec or "") for text, field, spec, _ in parsed] or [(part, None, "")]


def _field_value(call: cst.Call, field: str) -> Expression:
    is_position = field.isdecimal() and len(field) < 4
    named = argument(call, field, int(field) if is_position else None)
    return named or (_entry(call.args[-1].value, field) if call.args else cst.Integer("1"))


def _replace(module: Module, template: Text, old: Expression, new: Expression) -> Texts:
    mark = string_value(old)
    parts: list[Texts] = []
    for part in _merged(template):
        first, *rest = part.split(mark) if mark and isinstance(part, str) else [part]
        parts.append(((first,),))
        for piece in rest:
            parts += [texts_of(module, new), ((piece,),)]
    return _joined(parts)


def _merged(text: Text) -> Iterator[str | Expression]:
    """With adjacent literal parts as one, since a format mark may span them."""
    pieces, holes = split(text)
    for piece, hole in zip(pieces, [*holes, None], strict=True):
        yield from filter(None, (piece[:_MOST_CHARACTERS], hole))


@remembered(())
def _items(module: Module, node: Expression) -> tuple[Texts, ...]:
    """The texts in a list that is joined."""
    if isinstance(node, Collection | Comprehension):
        return tuple(texts_of(module, member) for member in members(node))
    if isinstance(node, cst.BinaryOperation) and isinstance(node.operator, cst.Add):
        return (_items(module, node.left) + _items(module, node.right))[:_MOST_PARTS]
    if isinstance(node, cst.Name) and (bindings := module.bindings.visible(node)):
        items = _items_after(module, bindings[0])
        if items is not None:
            return items
    return (_FIXED if is_fixed(module, node) else ((node,),),)


def _items_after(module: Module, binding: Binding) -> tuple[Texts, ...] | None:
    if binding.value is None or binding.how is How.ITEM:
        return None
    if binding.how is How.VALUE:
        return _items(module, binding.value)
    is_one = called(binding.node) in ("append", "insert", "add")
    added = (texts_of(module, binding.value),) if is_one else _items(module, binding.value)
    before = module.bindings.previous(binding)
    return (*((before and _items_after(module, before)) or ()), *added)[:_MOST_PARTS]


_BUILDERS: dict[type, Callable[[Module, Any], Texts]] = {
    cst.SimpleString: _literal,
    cst.FormattedString: _interpolated,
    cst.ConcatenatedString: _concatenated,
    cst.BinaryOperation: _operated,
    cst.Call: _called,
    **dict.fromkeys((cst.Name, cst.Attribute), _named),
    **dict.fromkeys((cst.IfExp, cst.BooleanOperation, cst.NamedExpr), _chosen),
}
