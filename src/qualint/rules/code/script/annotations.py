"""What TypeScript annotations promise of a value, as far as their own file spells them out."""

from functools import cached_property
from typing import TYPE_CHECKING

from qualint.parsing.script import Node
from qualint.rules.code.script import nodes
from qualint.rules.code.script.names import Kind
from qualint.rules.code.script.unit import Unit

if TYPE_CHECKING:
    from tree_sitter import Node as Type

_TEXTLESS = (b"number", b"bigint", b"boolean", b"Number", b"Date")
_WRAPPERS = ("type_annotation", "parenthesized_type", "readonly_type", "union_type")
_LISTS = (b"Array", b"ReadonlyArray", b"Set")
_SAME_SHAPE = (b"Promise", b"Partial", b"Readonly", b"Required")
_MAX_STEPS = 200


class Annotations:
    """The light tree keeps a type as one leaf, so this reads the parser's own tree."""

    def __init__(self, unit: Unit, presumes_imported: bool) -> None:
        """With `presumes_imported`, a type from another file passes, and so does a field of it."""
        self._script = unit.script
        self._names = unit.names
        self._presumes_imported = presumes_imported
        self._steps = 0

    def rules_out_text(self, annotation: Node, path: tuple[str, ...]) -> bool:
        """Whether the part at `path` is a number, a date, a literal, or a list of those."""
        self._steps = 0
        return bool(annotation) and self._is_textless(self._parsed(annotation), path)

    @cached_property
    def _declared(self) -> dict[bytes | None, "Type | None"]:
        declarations = self._script.of("interface_declaration", "type_alias_declaration")
        parsed = filter(None, map(self._parsed, declarations))
        return {_text(each, "name"): _part(each, "body") or _part(each, "value") for each in parsed}

    def _parsed(self, node: Node) -> "Type | None":
        return self._script.source.tree.root_node.descendant_for_byte_range(node.start, node.end)

    def _is_textless(self, kind: "Type | None", path: tuple[str, ...]) -> bool:
        self._steps += 1
        if kind is None or self._steps > _MAX_STEPS:
            return False
        if kind.type == "literal_type" or kind.text in _TEXTLESS:
            return True
        if kind.type == "type_identifier":
            return self._is_textless_name(kind, path)
        if kind.type in ("object_type", "interface_body"):
            return bool(path) and self._is_textless(_property(kind, path[0]), path[1:])
        parts, rest = _parts(kind, path)
        return bool(parts) and all(self._is_textless(part, rest) for part in parts)

    def _is_textless_name(self, name: "Type", path: tuple[str, ...]) -> bool:
        binding = self._names.find((name.text or b"").decode(errors="replace"), self._script.root)
        if binding and binding.kind is Kind.IMPORT:
            # A deeper part may be anything, as in `event.pathParameters.id`.
            return self._presumes_imported and len(path) < 2
        return self._is_textless(self._declared.get(name.text), path)


def _property(kind: "Type", name: str) -> "Type | None":
    named = (each for each in _inside(kind) if _text(each, "name") == name.encode())
    return next((_part(each, "type") for each in named), None)


def _parts(kind: "Type", path: tuple[str, ...]) -> tuple[list["Type"], tuple[str, ...]]:
    """The types that this one is made of, and what is left of the path inside them."""
    generic = _text(kind, "name") if kind.type == "generic_type" else None
    inner = _inside(_part(kind, "type_arguments") or kind)
    if kind.type == "array_type" or generic in _LISTS:
        return inner, nodes.inside_item(path)
    return (inner if kind.type in _WRAPPERS or generic in _SAME_SHAPE else []), path


def _part(kind: "Type", field: str) -> "Type | None":
    return kind.child_by_field_name(field)


def _text(kind: "Type", field: str) -> bytes | None:
    part = _part(kind, field)
    return part.text if part else None


def _inside(kind: "Type") -> list["Type"]:
    return [each for each in kind.named_children if each.type != "comment"]
