"""NestJS: a body is covered by a pipe with a schema, or by a decorated class and ValidationPipe."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum

from qualint.model import Finding
from qualint.rules.code.script.endpoints.coverage import Coverage, Verdict
from qualint.rules.code.script.endpoints.linker import MAX_DEPTH, Linker, Value
from qualint.rules.code.script.endpoints.model import (
    SCHEMA_PACKAGES,
    Input,
    Kind,
    Part,
)
from qualint.rules.code.script.endpoints.reach import Files
from qualint.rules.code.script.endpoints.wording import uncovered
from qualint.rules.code.vocabulary import VALIDATOR_NAME

_CONVERTING_PIPE = re.compile(r"Parse\w+Pipe")
_CONSTRAINT = re.compile(r"Is[A-Z]|Validate|(?:Min|Max)(?:Length)?$|Length$|Matches$")
_SCHEMA_CLASS = re.compile(r"zod|joi|schema|typebox|valibot", re.IGNORECASE)


class _Pipe(IntEnum):
    NONE = 0
    UNKNOWN = 1
    NEEDS_A_CLASS = 2
    HAS_A_SCHEMA = 3


def check(linker: Linker, coverage: Coverage, files: Files) -> Iterator[Finding]:
    judge = _Judge(linker, coverage, files.wiring)
    for path in files.to_judge(judge.bootstrap):
        reported = set()
        for given in linker.module(path).inputs:
            key = (given.method, given.read.part)
            if key not in reported and (finding := judge.finding(path, given)):
                reported.add(key)
                yield finding


class _Judge:
    def __init__(self, linker: Linker, coverage: Coverage, wiring: Sequence[str]) -> None:
        self._linker = linker
        self._coverage = coverage
        linker.begin()
        modules = [(path, linker.module(path)) for path in wiring]
        pipes = [linker.value(path, pipe) for path, each in modules for pipe in each.global_pipes]
        self._global = max(map(self._pipe, pipes), default=_Pipe.NONE)
        roots = [linker.value(path, root) for path, each in modules for root in each.applications]
        # Where a global pipe is, or would be, installed.
        self.bootstrap = linker.visited | {root.path for root in roots}

    def finding(self, path: str, given: Input) -> Finding | None:
        linker = self._linker
        linker.begin()
        method = linker.value(path, given.method)
        pipe = max((self._global, *(self._pipe(linker.value(path, p)) for p in given.pipes)))
        if pipe is _Pipe.HAS_A_SCHEMA or self._coverage.validates(method, given.parameter, None):
            return None
        if given.read.part is not Part.BODY:
            return uncovered(method, given.read, Verdict.NO, "no type or pipe converts it", ())
        verdict, cause = self._verdict(pipe, self._constraints(linker.value(path, given.type)))
        files = linker.visited | (self.bootstrap if pipe is _Pipe.NONE else set())
        return (
            None if verdict is Verdict.YES else uncovered(method, given.read, verdict, cause, files)
        )

    def _verdict(self, pipe: _Pipe, constraints: Verdict) -> tuple[Verdict, str]:
        if pipe is _Pipe.UNKNOWN:
            return Verdict.UNKNOWN, "the pipe before it cannot be found"
        if constraints is Verdict.NO:
            return Verdict.NO, "its type is not a class with class-validator decorators"
        if pipe is _Pipe.NONE:
            return Verdict.NO, "no `ValidationPipe` applies the decorators of its class"
        return constraints, "its class cannot be found"

    def _pipe(self, value: Value, depth: int = MAX_DEPTH) -> _Pipe:
        linker = self._linker
        if self._coverage.is_configured(value):
            return _Pipe.HAS_A_SCHEMA
        if not depth:
            return _Pipe.UNKNOWN
        if value.kind is Kind.CALL:
            return self._made_pipe(value, depth - 1)
        if value.kind not in (Kind.CLASS, Kind.FUNCTION, Kind.LIST):
            return _pipe_by_name(value)
        transform = linker.field(value, "transform")
        if transform and self._coverage.validates(transform, 0, None):
            return _Pipe.NEEDS_A_CLASS
        inner = (self._pipe(each, depth - 1) for each in linker.items(value))
        return max(inner, default=_Pipe.NONE)

    def _made_pipe(self, call: Value, depth: int) -> _Pipe:
        """`new ZodPipe(shape)`: a pipe named for a schema library is given nothing else."""
        maker, given = self._linker.callee(call), self._linker.items(call)
        pipe = self._pipe(maker, depth)
        is_named = any(map(_SCHEMA_CLASS.search, maker.names))
        has_schema = any(is_named or self._is_schema(each) for each in given)
        return _Pipe.HAS_A_SCHEMA if pipe and has_schema else pipe

    def _is_schema(self, value: Value) -> bool:
        """And not the options of a `ValidationPipe`."""
        if value.kind is Kind.OBJECT:
            return "body" in value.term.fields
        maker = self._linker.callee(value) if value.kind is Kind.CALL else value
        is_named = any(map(_SCHEMA_CLASS.search, value.names))
        return is_named or maker.package.startswith(SCHEMA_PACKAGES)

    def _constraints(self, value: Value, depth: int = MAX_DEPTH) -> Verdict:
        """Whether a class has decorators that validate; `PartialType(Base)` keeps those of Base."""
        linker = self._linker
        if value.kind not in (Kind.CLASS, Kind.CALL) or not depth:
            is_unseen = any((value.is_lost, value.package, not depth))
            return Verdict.UNKNOWN if is_unseen else Verdict.NO
        decorators = (linker.value(value.path, each) for each in value.term.decorators)
        if any(map(self._is_constraint, decorators)):
            return Verdict.YES
        bases = linker.items(value)
        if value.kind is Kind.CALL:
            if any(map(_SCHEMA_CLASS.search, linker.callee(value).names)):  # `createZodDto(..)`
                return Verdict.YES
            bases += linker.results(value)
        return max((self._constraints(base, depth - 1) for base in bases), default=Verdict.NO)

    def _is_constraint(self, value: Value, depth: int = MAX_DEPTH) -> bool:
        """One of class-validator's, or a project's own that is built from them."""
        names = any(map(_CONSTRAINT.match, value.names))
        if (
            names
            or value.package.startswith("class-validator")
            or self._coverage.is_configured(value)
        ):
            return True
        inner = self._linker.items(value) if depth else []
        if depth and value.kind is Kind.CALL:
            inner.append(self._linker.callee(value))
        return any(self._is_constraint(each, depth - 1) for each in inner)


def _pipe_by_name(value: Value) -> _Pipe:
    if any(map(_CONVERTING_PIPE.fullmatch, value.names)):
        return _Pipe.HAS_A_SCHEMA
    if any(VALIDATOR_NAME.search(name) or _SCHEMA_CLASS.search(name) for name in value.names):
        return _Pipe.NEEDS_A_CLASS
    return _Pipe.UNKNOWN if value.is_lost else _Pipe.NONE
