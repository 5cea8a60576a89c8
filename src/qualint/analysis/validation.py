"""Which parts of a request a schema checks, and what it says about a field, in any library."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec import Struct, field

from qualint.analysis.calls import Call, call_at
from qualint.analysis.entry_points import Entry, names_of
from qualint.analysis.handlers import declared_type, markers
from qualint.analysis.heuristics import sounds_like_validator
from qualint.analysis.ir import Op, TypeKind
from qualint.analysis.library_calls import validator_of
from qualint.analysis.requests import Trace, trace_request
from qualint.analysis.resolver import Resolver
from qualint.analysis.strings import constant
from qualint.analysis.taint import Taint
from qualint.analysis.tracer import Tracer
from qualint.analysis.values import Closure, External, Frame, Instance, Ref, first, is_term
from qualint.settings.models import EntryPoint, Validator

PARTS = ("body", "query", "path")
_PART_NAMES = {
    **dict.fromkeys(("body", "json", "form", "payload", "BODY", "raw", "input"), "body"),
    **dict.fromkeys(("query", "querystring", "QUERY", "url"), "query"),
    **dict.fromkeys(("param", "params", "path", "PARAMS", "view_args"), "path"),
}
_SCHEMA_OPTIONS = ("schema", "validate", "options")
_HOOK_OPTIONS = ("preHandler", "preValidation", "onRequest", "middleware", "dependencies")
_PLAIN_VALUES = (Op.STRING, Op.CONCAT, Op.REGEX, Op.CONSTANT, Op.NULL, Op.CLASS)
_DECORATOR_PACKAGES = ("class-validator", "nestjs-zod", "zod")
_MAX_BUILDERS = 4
_MAX_TERMS = 2000
_MAX_FIELD_TERMS = 60
_CLOSED = re.compile(
    r"(?:is|native)?(?:str|int)?(?:enum|literal|scalar|number|int|integer|float|decimal|bool|boolean|in"
    r"|uuid\d?|cuid2?|ulid|nanoid|date|datetime|regexp?|pattern|matches|valid|oneof|picklist|alphanum"
    r"|alphanumeric|slug|(?:model)?(?:multiple)?choices?|select|radio|primarykeyrelated)(?:field)?\??"
)
_CUSTOM = re.compile(r"(?:super)?refine|transform|custom|validate|\w*validators?|pipe")


class Validation(Struct):
    schemas: dict[str, list[Ref]] = field(default_factory=dict)  # by the part that they check
    unknown: list[Ref] = field(default_factory=list)  # middleware that cannot be seen
    middleware: list[Frame] = field(default_factory=list)  # of that which can be seen
    verdicts: dict[tuple[str, str], bool | None] = field(default_factory=dict)  # by part and field
    needs_global_pipe: bool = False  # NestJS applies the body's class only if the app has a pipe

    def add(self, parts: Iterable[str], schemas: Iterable[Ref]) -> None:
        for part in parts:
            self.schemas.setdefault(part, []).extend(schemas)

    def covers(self, kind: str) -> bool:
        return _PART_NAMES.get(kind) in self.schemas


class Validators:
    def __init__(self, tracer: Tracer) -> None:
        self._tracer, self._resolver = tracer, tracer.resolver

    def of(self, trace: Trace) -> Validation:
        validation = Validation()
        self._in_calls(trace.calls, validation)
        if trace.entry:
            self.in_middleware(trace.entry.model, trace.entry.middleware, validation)
            self._in_base_builder(trace.entry.registration, validation)
        is_typed = trace.entry and trace.entry.model.typed
        for parameter in _filled_parameters(trace.root) if is_typed else ():
            source = self._resolver.library.sources.get(self._resolver.name_of(parameter))
            if source and source.kind in _PART_NAMES and self._is_typed(parameter, validation):
                validation.add([_PART_NAMES[source.kind]], [parameter])
        return validation

    def lets_through(self, validation: Validation, taint: Taint) -> bool | None:
        part = _PART_NAMES.get(taint.kind, "")
        if part not in validation.schemas:
            return None if validation.unknown else True
        name = next((each for each in reversed(taint.field) if each.isidentifier()), "")
        if taint.source in validation.schemas[part]:  # a typed parameter is its own schema
            return _accepts_any_text(self._resolver, taint.source, name)
        if (part, name) not in validation.verdicts:
            found = {_accepts_any_text(self._resolver, e, name) for e in validation.schemas[part]}
            validation.verdicts[part, name] = False if False in found else (True in found or None)
        return validation.verdicts[part, name]

    def _in_calls(self, calls: Iterable[Call], validation: Validation) -> None:
        for call in calls:
            validator = validator_of(call) or _guessed_validator(call)
            if validator and not validator.arguments:
                validation.add(validator.parts or PARTS, [call.ref])
            elif validator:
                kinds = self._kinds_in(call.select(validator.arguments), call.receiver)
                parts = PARTS if "request" in kinds else filter(None, map(_PART_NAMES.get, kinds))
                validation.add(parts, [call.ref])

    def _kinds_in(self, checked: list[Ref], receiver: Ref | None) -> set[str]:
        """A form that checks itself holds the body that it was made with, whatever its class."""
        kinds = {taint.kind for taint in self._tracer.trace_all(checked)}
        if receiver and receiver in checked:
            made = (ref for ref in _origins(self._resolver, receiver) if ref.op == Op.CALL)
            given = self._tracer.trace_all(each for ref in made for each in ref.args[1:])
            kinds |= {taint.kind for taint in given} & {"body"}
        return kinds

    def _in_base_builder(self, route: Ref | None, validation: Validation) -> None:
        """As in `const byId = procedure.input(schema)`, from which routes are built."""
        for _ in range(_MAX_BUILDERS):
            start = list(route.chain())[-1] if route else None
            route = getattr(self._resolver.resolve(start), "call", None) if start else None
            if route is None or route is start or self._by_model(route, validation):
                return

    def in_middleware(self, model: EntryPoint, refs: Iterable[Ref], validation: Validation) -> None:
        """`model` says what a middleware function is given."""
        for ref in refs:
            value = self._resolver.callable(ref)
            if self._by_model(ref, validation) or is_term(value, *_PLAIN_VALUES):
                continue
            if isinstance(value, Closure):
                self._in_function(model, value, validation)
            elif is_term(value, Op.RECORD, Op.UPDATED):
                self._in_options(model, value, validation)
            elif sounds_like_validator(str(ref)):
                validation.add(PARTS, [ref])
            elif isinstance(value, External) and value.is_unresolved:
                validation.unknown.append(ref)

    def _by_model(self, ref: Ref, validation: Validation) -> bool:
        names = [name for each in ref.chain() for name in names_of(self._resolver, each)]
        validator = first(self._resolver.library.validators.all(*names))
        if validator:
            validation.add(self._named_parts(ref) or validator.parts or PARTS, [ref])
        return validator is not None

    def _named_parts(self, ref: Ref) -> list[str]:
        """As in `zValidator("query", schema)`, `celebrate({ body })` and `location="json"`."""
        words: list[str | None] = []
        for argument in ref.args[1:] if ref.op == Op.CALL else ():
            value = self._resolver.resolve(argument)
            words.append(constant(self._resolver, value))
            if is_term(value, Op.RECORD):
                words += [each.text or each.arg(-1).text for each in value.args]
        return [_PART_NAMES[word] for word in words if word in _PART_NAMES]

    def _in_function(self, model: EntryPoint, function: Closure, validation: Validation) -> None:
        """Middleware, or a decorator, whose own inner functions then get the request."""
        outer = self._resolver.frames.of_call(function, None)
        keys = function.function.children if outer.is_python else ()
        inner = (Closure(outer.file.summary.functions[key], outer) for key in keys)
        for each in (function, *inner):
            trace = trace_request(self._tracer, Entry(model, each))
            self._in_calls(trace.calls, validation)
            validation.middleware += trace.frames

    def _in_options(self, model: EntryPoint, options: Ref, validation: Validation) -> None:
        field = self._resolver.field_of
        for schemas in filter(None, (field(options, name) for name in _SCHEMA_OPTIONS)):
            if not is_term(self._resolver.resolve(schemas), Op.RECORD, Op.UPDATED):
                validation.add(PARTS, [schemas])
            for word, part in _PART_NAMES.items():
                if schema := field(schemas, word):
                    validation.add([part], [schema])
        for hooks in filter(None, (field(options, name) for name in _HOOK_OPTIONS)):
            self.in_middleware(model, hooks.args if hooks.op == Op.LIST else [hooks], validation)

    def _is_typed(self, parameter: Ref, validation: Validation) -> bool:
        declared = declared_type(self._resolver, parameter)
        if parameter.is_python:
            return bool(declared.index) and not declared.text.startswith(TypeKind.ANY)
        pipes = [pipe for marker in markers(parameter, declared) for pipe in marker.args[1:]]
        if any(not is_term(self._resolver.resolve(pipe), Op.STRING) for pipe in pipes):
            return True
        parts = _parts(self._resolver, declared)
        is_checked = any(ref.op == Op.IMPORT and ref.text in _DECORATOR_PACKAGES for ref in parts)
        validation.needs_global_pipe |= is_checked and "body" not in validation.schemas
        return is_checked


def _filled_parameters(handler: Frame) -> Iterator[Ref]:
    """Its own, and those of the dependencies that give it request data."""
    yield from handler.refs(handler.function.own_parameters)
    for given in handler.bound.values():
        if is_term(given, Op.RETURNED):
            yield from _filled_parameters(given.frame)


def _guessed_validator(call: Call) -> Validator | None:
    """Code that we cannot see counts if its name says so."""
    is_seen = isinstance(call.callee, Closure | Instance)
    return Validator(()) if sounds_like_validator(call.method) and not is_seen else None


def _accepts_any_text(resolver: Resolver, schema: Ref, name: str) -> bool | None:
    """None if the field of this name, or what it accepts, cannot be seen."""
    parts = list(_parts(resolver, schema))
    named = (ref for ref in parts if (ref.op, ref.text) == (Op.KEYWORD, name))
    if (definition := first(named) if name else schema) is None:
        return None
    words = {ref.text.lower() for ref in _parts(resolver, definition, _MAX_FIELD_TERMS)}
    if any(map(_CLOSED.fullmatch, words - {name.lower()})):
        return False
    is_custom = any(map(_CUSTOM.fullmatch, words)) or any(_checks(ref, name) for ref in parts)
    return None if is_custom else True


def _checks(ref: Ref, name: str) -> bool:
    """Whether it is a method that checks the field, as with `@field_validator("name")`."""
    if ref.op != Op.FUNCTION:
        return False
    method = ref.frame.file.summary.functions[ref.text]
    named = {each.text for mark in ref.frame.refs(method.decorators) for each in mark.args}
    return name in named or method.short_name in (f"clean_{name}", f"validate_{name}")


def _parts(resolver: Resolver, root: Ref, limit: int = _MAX_TERMS) -> Iterator[Ref]:
    """The terms that a schema is written with, nearest first, also in other files."""
    pending, seen = [root], set[Ref]()
    for ref in islice(pending, limit):
        if ref not in seen:
            seen.add(ref)
            yield ref
            pending += (*ref.args, *_definitions(resolver, ref))


def _origins(resolver: Resolver, ref: Ref) -> list[Ref]:
    """The value as it is written, and as a helper returns it."""
    ref = ref.unguarded
    frame = call_at(resolver, ref).frame if ref.op == Op.CALL else None
    returned = frame.refs(frame.function.returns) if frame else []
    return [ref, *(each.unguarded for each in (ref.args if ref.op == Op.JOIN else returned))]


def _definitions(resolver: Resolver, ref: Ref) -> list[Ref]:
    if ref.op == Op.CLASS:
        resolver.program.dependencies.add((ref.frame.file.path, "*"))
    if ref.op not in (Op.VARIABLE, Op.ATTRIBUTE, Op.PARAMETER):
        return []
    value = resolver.resolve(ref)
    local = resolver.definition(ref) if ref.op == Op.VARIABLE else None
    found = [local, value, getattr(value, "call", None)]
    return [each for each in found if isinstance(each, Ref) and not is_term(each, Op.UNKNOWN)]
