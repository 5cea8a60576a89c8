"""What a validation schema says about one field. The same reading serves every schema library."""

import re
from collections.abc import Iterator
from itertools import islice

from qualint.analysis.ir import Op
from qualint.analysis.resolver import Resolver
from qualint.analysis.values import Ref, first, is_term

_MAX_TERMS = 2000
_MAX_FIELD_TERMS = 60
_CLOSED = re.compile(
    r"(?:is|native)?(?:str|int)?(?:enum|literal|scalar|number|int|integer|float|decimal|bool|boolean|in"
    r"|uuid\d?|cuid2?|ulid|nanoid|date|datetime|regexp?|pattern|matches|valid|oneof|picklist|alphanum"
    r"|alphanumeric|slug|(?:model)?(?:multiple)?choices?|select|radio|primarykeyrelated)(?:field)?\??"
)
_CUSTOM = frozenset(
    {"refine", "superrefine", "transform", "custom", "validate", "validators", "pipe"}
)


def accepts_any_text(resolver: Resolver, schema: Ref, field: str) -> bool | None:
    """None if the field, or what it accepts, cannot be seen."""
    parts = list(_parts(resolver, schema, _MAX_TERMS))
    definition = first(ref for ref in parts if _defines(ref, field)) if field else schema
    if definition is None:
        return None
    words = {ref.text.lower() for ref in _parts(resolver, definition, _MAX_FIELD_TERMS)}
    if any(map(_CLOSED.fullmatch, words - {field.lower()})):
        return False
    return None if words & _CUSTOM or any(_checks(ref, field) for ref in parts) else True


def _checks(ref: Ref, field: str) -> bool:
    """Whether it is a method that checks the field, as with `@field_validator("name")`."""
    if ref.op != Op.FUNCTION:
        return False
    method = ref.frame.file.summary.functions[ref.text]
    named = {each.text for mark in ref.frame.refs(method.decorators) for each in mark.args}
    return field in named or method.short_name in (f"clean_{field}", f"validate_{field}")


def has_checked_fields(resolver: Resolver, cls: Ref) -> bool:
    """Whether a class, or one that it derives from, has a field with a validation decorator."""
    parts = _parts(resolver, cls, _MAX_TERMS)
    return any(ref.op == Op.IMPORT and ref.text in _DECORATOR_PACKAGES for ref in parts)


_DECORATOR_PACKAGES = frozenset({"class-validator", "nestjs-zod", "zod"})


def _defines(ref: Ref, field: str) -> bool:
    return ref.op == Op.KEYWORD and ref.text == field


def _parts(resolver: Resolver, root: Ref, limit: int) -> Iterator[Ref]:
    """The terms that a schema is written with, nearest first, also in other files."""
    pending, seen = [root], set[Ref]()
    for ref in islice(pending, limit):
        if ref not in seen:
            seen.add(ref)
            yield ref
            pending += ref.args
            pending += _definitions(resolver, ref)


def _definitions(resolver: Resolver, ref: Ref) -> list[Ref]:
    if ref.op == Op.CLASS:
        resolver.program.dependencies.add((ref.frame.file.path, "*"))
    if ref.op not in (Op.VARIABLE, Op.ATTRIBUTE, Op.PARAMETER):
        return []
    value = resolver.resolve(ref)
    local = resolver.definition(ref) if ref.op == Op.VARIABLE else None
    found = [local, value, getattr(value, "call", None)]
    return [each for each in found if isinstance(each, Ref) and not is_term(each, Op.UNKNOWN)]
