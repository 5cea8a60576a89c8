"""The text that an expression builds: its literal pieces, and the run-time values between them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import NamedTuple

from qualint.parsing.script import NOTHING, Node
from qualint.rules.code.script import contents, inert, nodes
from qualint.rules.code.script.names import Binding, Kind, assigned
from qualint.rules.code.script.unit import Unit

_ESCAPES = re.compile(
    r"\w*(?:[eE]scape|[qQ]uote|[pP]laceholder)\w*|parameter(?:ize)?|(?:add|bind)Param\w*"
)
_ESCAPING_NAMESPACE = "as"  # pg-promise escapes with `pgp.as.csv` and the like
_PARAMETERS = re.compile(r"param|bind", re.IGNORECASE)
_KEEPS_TEXT = ("trim", "trimEnd", "slice", "repeat", "toUpperCase", "toLowerCase", "toString")
_FORMAT_SLOT = re.compile(r"%[sd]")
# `:${name}`, and ClickHouse's `{${name}:String}`
_NAMED_PLACEHOLDER = re.compile(r"`(?:[:@]\w*\$\{\w+\}|\{\w*\$\{\w+\}:[A-Z][\w()]*\})`")
_SQL_SYNTAX = re.compile(r"[=<>'$(]|[A-Za-z]\s")
_SAFE = "1"  # stands for a value that cannot change the query
_MAX_STEPS = 2_000
_MAX_DEPTH = 12
_MAX_WRITES = 100
_MAX_BRANCHES = 20

Part = str | Node


class Text(NamedTuple):
    pieces: tuple[str, ...]
    holes: tuple[Node, ...]


def _text(parts: Iterable[Part]) -> Text:
    pieces: list[list[str]] = [[]]
    holes = []
    for part in parts:
        if isinstance(part, str):
            pieces[-1].append(part)
        else:
            holes.append(part)
            pieces.append([])
    return Text(tuple(map("".join, pieces)), tuple(holes))


class TextReader:
    """Where text depends on a branch, the alternatives follow one another."""

    def __init__(self, unit: Unit) -> None:
        self._names = unit.names
        self._steps = 0
        self._open: list[Binding] = []
        self._fresh: dict[Binding, list[int]] = {}
        self._known: dict[Hashable, list[Part]] = {}

    def text(self, node: Node) -> Text:
        self._steps = 0
        return _text(self._parts(node))

    def query(self, call: Node) -> Text:
        """The text that a call is given, by itself or in an options object."""
        given = nodes.argument(call, 0)
        options = nodes.fields(self._names.value(given))
        return self.text(options.get("text") or options.get("sql") or options.get("query") or given)

    def grown(self, binding: Binding) -> Text:
        """All that is ever put in a variable."""
        self._steps = 0
        return _text(self._history(binding, NOTHING))

    def _parts(self, node: Node) -> list[Part]:
        self._steps += 1
        kind = node.type
        if self._steps > _MAX_STEPS or kind in inert.TEXTLESS:
            return [_SAFE]
        if kind in ("string", "template_string"):
            return self._literal(node)
        if kind in ("binary_expression", "ternary_expression"):
            return self._operation(node)
        if kind == "call_expression":
            return self._call(node)
        if kind in nodes.ACCESSES:
            return [_SAFE] if contents.is_fixed_member(self._names, node) else [node]
        return self._variable(node) if kind in nodes.MENTIONS else [node]

    def _all(self, given: Iterable[Node], between: str = "") -> list[Part]:
        return [part for node in given for part in (between, *self._parts(node))][1:]

    def _literal(self, node: Node) -> list[Part]:
        if node.type == "string":
            return [nodes.unescaped(node.text[1:-1])]
        parts: list[Part] = []
        for child in node.children:
            is_value = child.type == "template_substitution"
            parts += self._parts(child.child(0)) if is_value else [nodes.unescaped(child.text)]
        return parts

    def _operation(self, node: Node) -> list[Part]:
        if node.type == "ternary_expression":
            return self._either(node["consequence"], node["alternative"])
        sign = nodes.operator(node)
        if sign in nodes.LOGICAL:
            return self._either(*node.children[sign == "&&" :])
        return self._all(operands(node)) if sign == "+" else [_SAFE]

    def _either(self, *choices: Node) -> list[Part]:
        options = [self._parts(choice) for choice in choices]
        with_values = [parts for parts in options if not _is_constant(parts)]
        return [part for parts in with_values or options[:1] for part in (" ", *parts)][1:]

    def _call(self, call: Node) -> list[Part]:
        name, subject, given = nodes.as_method(call)
        if call["arguments"].type == "template_string":
            return self._parts(call["arguments"]) if name in ("raw", "dedent") else [_SAFE]
        if (
            inert.gives_no_text(call)
            or _ESCAPES.fullmatch(name)
            or _is_safe_namespace(subject, name)
        ):
            return [_SAFE]
        if name in _KEEPS_TEXT or name == "concat":
            return self._all([subject, *given] if name == "concat" else [subject])
        return self._composed(call, name, subject, given)

    def _composed(self, call: Node, name: str, subject: Node, given: list[Node]) -> list[Part]:
        if name == "map":
            return self._list(call, call, ",")  # as a list turns into text
        if name == "join":
            return self._list(call, subject, nodes.string_of(next(iter(given), NOTHING)) or ",")
        if name in ("replace", "replaceAll") and len(given) == 2:
            return self._replaced(subject, *given)
        if name == "format" and subject.text == "util" and given:
            return self._formatted(given[0], given[1:])
        return self._all(given) if name == "String" else [call]

    def _list(self, call: Node, listed: Node, between: str) -> list[Part]:
        if _is_escaped_list(self._names.value(listed)):
            return [_SAFE]
        items = contents.items_of(self._names, listed)
        if items is None:
            return [call]
        if items and all(_NAMED_PLACEHOLDER.fullmatch(item.text) for item in items):
            return [_SAFE]
        return self._once((tuple(items), between), partial(self._all, items, between))

    def _once(self, key: Hashable, read: Callable[[], list[Part]]) -> list[Part]:
        """Text that is run again and again is read once. Inside a variable it may differ."""
        if self._open:
            return read()
        if key not in self._known:
            self._known[key] = read()
        return self._known[key]

    def _replaced(self, subject: Node, old: Node, new: Node) -> list[Part]:
        if "'" in old.text[1:-1]:
            return [_SAFE]  # quotes are escaped by hand
        slot, parts = nodes.string_of(old), self._parts(subject)
        return _filled(parts, re.compile(re.escape(slot)), [self._parts(new)]) if slot else parts

    def _formatted(self, template: Node, values: list[Node]) -> list[Part]:
        return _filled(self._parts(template), _FORMAT_SLOT, list(map(self._parts, values)))

    def _variable(self, node: Node) -> list[Part]:
        binding = self._names.get(node)
        if binding is None or len(self._open) > _MAX_DEPTH:
            return [node]
        if binding in self._open:
            return []  # as in `text = text + more`, where the earlier text is already there
        if binding.kind is not Kind.VARIABLE or binding.path:
            return [_SAFE] if self._is_safe_name(node, binding) else [node]
        parts = self._history(binding, node)
        if _is_constant(parts) or _is_clause(parts):
            return parts
        return [_SAFE] if contents.is_fixed(self._names, node) else [node]

    def _is_safe_name(self, node: Node, binding: Binding) -> bool:
        if binding.listing:
            is_index = binding.kind is Kind.PARAMETER and binding.position == 1
            return is_index or self._is_safe_list(binding)
        if binding.kind is Kind.PARAMETER:
            return False
        is_converted = any(_is_constant(self._parts(assigned(w))) for w in binding.writes[:1])
        return (
            is_converted
            or contents.is_fixed(self._names, node)
            or contents.is_table(self._names, self._names.value(binding.value))
        )

    def _is_safe_list(self, item: Binding) -> bool:
        listed = contents.unfiltered(self._names, item.listing)
        if contents.is_fixed(self._names, listed) or contents.is_table(
            self._names, self._names.value(listed)
        ):
            return True
        self._open.append(item)
        items = contents.items_of(self._names, listed)
        is_safe = bool(items) and _is_constant(self._all(items or ()))
        self._open.pop()
        return is_safe

    def _history(self, binding: Binding, use: Node) -> list[Part]:
        """The text of a variable where it is used; with no `use`, all that it ever holds."""
        key = (binding, *self._span(binding, use))
        return self._once(key, partial(self._replay, *key))

    def _span(self, binding: Binding, use: Node) -> tuple[int, int]:
        """The writes that count, from the last that surely replaces the text; -1 is its value."""
        writes, first = binding.writes, -1
        end = bisect_right(writes, use.start, key=lambda w: w.parent.end) if use else len(writes)
        fresh = self._fresh_writes(binding)
        before = bisect_left(fresh, end) if use else 0
        for index in reversed(fresh[max(before - _MAX_BRANCHES, 0) : before]):
            if nodes.statement_of(writes[index]).parent.contains(use):
                first = index
                break
        return first, min(end, first + _MAX_WRITES)

    def _fresh_writes(self, binding: Binding) -> list[int]:
        if binding not in self._fresh:
            writes = enumerate(binding.writes)
            self._fresh[binding] = [i for i, each in writes if self._is_fresh(binding, each)]
        return self._fresh[binding]

    def _is_fresh(self, binding: Binding, target: Node) -> bool:
        """Whether the write starts new text, unlike `+=` and `text = text + more`."""
        mentioned = map(self._names.get, assigned(target).walk())
        return target.parent.marks == ("=",) and binding not in mentioned

    def _replay(self, binding: Binding, first: int, end: int) -> list[Part]:
        self._open.append(binding)
        parts = [*self._parts(binding.value)] if binding.value and first < 0 else []
        for target in binding.writes[max(first, 0) : end]:
            if parts and self._is_fresh(binding, target):
                parts.append(" ")
            parts += self._parts(assigned(target))
        self._open.pop()
        return parts


def operands(node: Node) -> list[Node]:
    """`a`, `b` and `c` of `a + b + c`."""
    found = []
    while node.type == "binary_expression" and nodes.operator(node) == "+":
        found.append(node["right"])
        node = node["left"]
    return [node, *reversed(found)]


def _is_safe_namespace(subject: Node, method: str) -> bool:
    """`params.add(value)` binds the value, and gives back its placeholder."""
    owner = nodes.last_name(subject)
    return owner == _ESCAPING_NAMESPACE or (method == "add" and bool(_PARAMETERS.search(owner)))


def _is_escaped_list(node: Node) -> bool:
    """`values.map(escape)`"""
    mapper = nodes.last_name(nodes.argument(node, 0))
    return nodes.called_name(node) == "map" and bool(_ESCAPES.fullmatch(mapper))


def _is_constant(parts: list[Part]) -> bool:
    return all(isinstance(part, str) for part in parts)


def _is_clause(parts: list[Part]) -> bool:
    """Whether a variable holds SQL of its own, and not just a value such as `%term%`."""
    return any(isinstance(part, str) and _SQL_SYNTAX.search(part) for part in parts)


def _filled(parts: list[Part], slot: re.Pattern[str], values: list[list[Part]]) -> list[Part]:
    """The text with its first slots replaced by these values."""
    filled: list[Part] = []
    for part in parts:
        while values and isinstance(part, str) and (found := slot.search(part)):
            value = values.pop(0)
            filled += [part[: found.start()], *([_SAFE] if found[0] == "%d" else value)]
            part = part[found.end() :]
        filled.append(part)
    return filled
