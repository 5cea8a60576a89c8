"""Whether a function, or anything else that is given to a route, applies a schema."""

import re
from collections.abc import Iterable, Sequence
from enum import IntEnum

from qualint.rules.code.script.endpoints.linker import MAX_DEPTH, Linker, Value
from qualint.rules.code.script.endpoints.model import Kind, Part, Pass
from qualint.rules.code.vocabulary import VALIDATOR_NAME, is_configured

_MAX_CALLS = 3
# What each export of express-validator checks. Its other exports only fetch results.
_CHAINS = {
    **dict.fromkeys(("check", "checkSchema", "oneOf", "checkExact"), (Part.BODY, Part.QUERY)),
    **dict.fromkeys(("query", "param"), (Part.QUERY,)),
    "body": (Part.BODY,),
}
_TARGETS = {
    **dict.fromkeys(("body", "json", "form", "payload"), Part.BODY),
    **dict.fromkeys(("query", "querystring", "param", "params"), Part.QUERY),
    **dict.fromkeys(("header", "headers", "cookie", "cookies"), Part.HEADERS),
}
_VALIDATES = ("celebrate", "celebrator")
_DOES_ANOTHER_JOB = re.compile(
    r"auth|jwt|login|session|guard|permi|role|admin|upload|multer|limit|cors|parser|cache|csrf",
    re.IGNORECASE,
)


class Verdict(IntEnum):
    NO = 0
    UNKNOWN = 1
    YES = 2


class Coverage:
    def __init__(self, linker: Linker, validators: tuple[str, ...]) -> None:
        self._linker = linker
        self._validators = validators

    def of_chain(self, chain: Iterable[Value], part: Part) -> Verdict:
        best = Verdict.NO
        for value in chain:
            best = max(best, self._of(value, part, MAX_DEPTH, is_given=True))
            if best is Verdict.YES:
                break
        return best

    def is_configured(self, value: Value) -> bool:
        return bool(self._validators) and any(
            is_configured(self._validators, name) for name in value.names
        )

    def validates(
        self, function: Value, parameter: int, part: Part | None, calls: int = _MAX_CALLS
    ) -> bool:
        """Whether it gives this part of the parameter to a schema. None: any part will do."""
        return any(
            self._reaches_schema(function, each, part if each.part is Part.WHOLE else None, calls)
            for each in function.term.passes
            if each.parameter == parameter and (part is None or each.part in (part, Part.WHOLE))
        )

    def _reaches_schema(self, function: Value, call: Pass, part: Part | None, calls: int) -> bool:
        if not call.callee:
            return True
        callee = self._linker.value(function.path, call.callee)
        if self.is_configured(callee):
            return True
        if inner := list(self._linker.functions(callee)):
            return calls > 0 and any(
                self.validates(f, call.argument, part, calls - 1) for f in inner
            )
        maker = self._maker(callee)
        if maker.package.startswith("express-validator"):
            return _chain_checks(maker, part or Part.BODY)
        names = (*callee.names[-1:], *maker.names[-1:])
        is_ajv = "ajv" in " ".join((maker.package, *maker.names)).lower()
        is_compiled = is_ajv and callee.kind is Kind.CALL
        return is_compiled or _sounds_validating(names)

    def _maker(self, value: Value) -> Value:
        """`f` for `f(a)(b)`."""
        for _ in range(MAX_DEPTH):
            if value.kind is not Kind.CALL:
                break
            value = self._linker.callee(value)
        return value

    def _of(self, value: Value, part: Part, depth: int, is_given: bool = False) -> Verdict:
        """Only what is given to the route itself is judged by its bare name, or can be unknown."""
        if self.is_configured(value):
            return Verdict.YES
        if not depth:
            return Verdict.UNKNOWN
        if value.kind is Kind.FUNCTION:
            return Verdict.YES if self.validates(value, 0, part) else Verdict.NO
        if value.kind is Kind.CALL:
            return self._of_call(value, part, depth, is_given)
        if value.kind is Kind.OBJECT:
            return self._of_options(value, part, depth, is_given)
        if value.kind is Kind.LIST:
            return self._best(self._linker.items(value), part, depth, is_given)
        return _by_name(value, value.names, part) if is_given else Verdict.NO

    def _best(self, values: Iterable[Value], part: Part, depth: int, is_given: bool) -> Verdict:
        return max((self._of(v, part, depth - 1, is_given) for v in values), default=Verdict.NO)

    def _of_call(self, call: Value, part: Part, depth: int, is_given: bool) -> Verdict:
        maker, given = self._maker(call), self._linker.items(call)
        if self.is_configured(maker):
            return Verdict.YES
        if maker.package.startswith("express-validator"):
            return Verdict.YES if _chain_checks(maker, part) else Verdict.NO
        if _aims_elsewhere(given, part):
            return Verdict.NO
        callee = self._linker.callee(call)
        inner = [*self._linker.results(call), *given, *[callee] * (callee.kind is Kind.CALL)]
        verdict = self._best(inner, part, depth, is_given=False)
        if maker.kind in (Kind.FUNCTION, Kind.CLASS):
            return verdict
        names = (*maker.names, *call.names) if is_given else maker.names[-1:]
        named = _by_name(maker, names, part)
        return max(verdict, named if is_given or named is Verdict.YES else Verdict.NO)

    def _of_options(self, options: Value, part: Part, depth: int, is_given: bool) -> Verdict:
        """Fastify's `schema`, and the `validate` of routers that follow hapi."""
        for key in ("schema", "validate") if is_given or "handler" in options.term.fields else ():
            schema = self._linker.field(options, key)
            if schema and (schema.kind is not Kind.OBJECT or self._has_target(schema, part)):
                return Verdict.YES
        return self._best(self._linker.options(options), part, depth, is_given)

    def _has_target(self, schema: Value, part: Part) -> bool:
        keys = (key for key, target in _TARGETS.items() if target is part)
        is_open = any(spread.kind is not Kind.OBJECT for spread in self._linker.items(schema))
        return is_open or any(self._linker.field(schema, key) for key in keys)


def _aims_elsewhere(arguments: list[Value], part: Part) -> bool:
    """`zValidator("query", ..)` and `validate({ params })` leave the body alone."""
    targets = {target for each in arguments for target in _targets(each)}
    return bool(targets) and part not in targets


def _targets(argument: Value) -> list[Part]:
    """The parts that a word names, or an object that has no other keys."""
    term = argument.term
    is_closed = term.kind is Kind.OBJECT and not term.items
    words = [term.name] if term.kind is Kind.TEXT else list(term.fields if is_closed else ())
    return [_TARGETS[word] for word in words] if _TARGETS.keys() >= set(words) else []


def _chain_checks(maker: Value, part: Part) -> bool:
    start = next((name for name in maker.names if name in (*_CHAINS, "header", "cookie")), "")
    return part in _CHAINS.get(start, ())


def _sounds_validating(names: Iterable[str]) -> bool:
    return any(name in _VALIDATES or VALIDATOR_NAME.search(name) for name in names)


def _by_name(value: Value, names: Sequence[str], part: Part) -> Verdict:
    if value.package.startswith("express-validator"):
        return Verdict.YES if _chain_checks(value, part) else Verdict.NO
    if _sounds_validating((*names, value.package)):
        return Verdict.YES
    is_unknown = value.is_injected and not any(map(_DOES_ANOTHER_JOB.search, names))
    return Verdict.UNKNOWN if value.is_lost or is_unknown else Verdict.NO
