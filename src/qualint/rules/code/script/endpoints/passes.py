"""The calls to which each function hands its parameters, where one of them might validate."""

import re
from collections import defaultdict
from collections.abc import Callable

from qualint.parsing.script import NOTHING, Node
from qualint.rules.code.script import nodes
from qualint.rules.code.script.endpoints.model import SCHEMA_PACKAGES, Part, Pass
from qualint.rules.code.script.endpoints.requests import Requests
from qualint.rules.code.script.names import Kind
from qualint.rules.code.script.unit import Unit
from qualint.rules.code.vocabulary import VALIDATOR_NAME, is_configured

# These have a `parse` that checks no shape.
_PARSERS = re.compile(
    r"json5?|date|path|posix|url|qs|query-?string|cookies?|ya?ml|toml|ini|xml|csv|papa(?:parse)?"
    r"|marked|markdown|md|semver|uuid|dotenv|bytes|ms|moment|dayjs|content-?type|superjson"
    r"|\w*parser|utf8|base64|hex",
    re.IGNORECASE,
)
_SCHEMA_METHODS = frozenset(
    {"parse", "parseAsync", "safeParse", "safeParseAsync", "spa", "attempt", "isValid"}
    | {"validate", "validateAsync", "validateSync", "validateAt", "validateSyncAt"}
    | {"validateOrReject"}
)
_SCHEMA_FUNCTIONS = _SCHEMA_METHODS | {"assert", "create", "is", "Check", "Parse", "Decode"}
_LEGACY_CHECKS = ("checkBody", "assert", "check")  # express-validator 5 put these on the request


def is_schema_call(unit: Unit, call: Node) -> bool:
    name, subject = unit.names.original(nodes.callee(call)), nodes.receiver(call)
    if name not in _SCHEMA_FUNCTIONS:
        return False
    package = unit.names.package(subject or nodes.callee(call))
    if package.startswith(SCHEMA_PACKAGES):
        return True
    owner = nodes.last_name(subject) or nodes.called_name(subject)
    is_parser = name.startswith("parse") and (
        _PARSERS.fullmatch(owner) or _PARSERS.fullmatch(package.removeprefix("node:"))
    )
    return bool(subject) and name in _SCHEMA_METHODS and not is_parser


class Passes:
    def __init__(self, unit: Unit, requests: Requests) -> None:
        self._unit = unit
        self._requests = requests
        # For each function: its parameter, the part of it, the callee, and the argument.
        self._found: dict[Node, dict[tuple[int, Part, Node, int], None]] = defaultdict(dict)
        for call in unit.script.of("call_expression"):
            if call.function.type != "program":
                self._note(call)

    def of(self, function: Node, term: Callable[[Node], int]) -> tuple[Pass, ...]:
        found = self._found.get(function, {})
        passes = (Pass(at, part, term(callee), to) for at, part, callee, to in found)
        kept = (each for each, key in zip(passes, found, strict=True) if each.callee or not key[2])
        return tuple(dict.fromkeys(kept))

    def _note(self, call: Node) -> None:
        if nodes.called_name(call) in _LEGACY_CHECKS:
            request = self._requests.locate(nodes.receiver(call))
            if request and nodes.receiver(call).text in ("req", "request"):
                self._found[request.function][request.parameter, Part.BODY, NOTHING, 0] = None
        is_schema = is_schema_call(self._unit, call)
        if not (is_schema or self._may_validate(call)):
            return
        callee = NOTHING if is_schema else nodes.callee(call)
        for position, given in enumerate(nodes.arguments(call)):
            for origin in self._requests.origins(given):
                self._found[origin.function][origin.parameter, origin.part, callee, position] = None

    def _may_validate(self, call: Node) -> bool:
        """Not a method of a built-in or of the data itself, unless its name says so."""
        root, name = nodes.root_of(call), nodes.called_name(call)
        binding = self._unit.names.get(root)
        if self._is_promising(name) or root.type == "this" or root is nodes.callee(call):
            return True
        return binding is not None and binding.kind is not Kind.PARAMETER

    def _is_promising(self, name: str) -> bool:
        return bool(VALIDATOR_NAME.search(name)) or is_configured(self._unit.validators, name)
