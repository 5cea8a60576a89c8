"""Whether a search depends on data that the code around it does not choose.

A search of the program's own tables and state is mostly built to succeed, so it only warns.
"""

from collections.abc import Iterator

from qualint.parsing.script import FUNCTIONS, Node
from qualint.rules.code.script import nodes
from qualint.rules.code.script.names import Binding, Kind, assigned
from qualint.rules.code.script.unit import Unit

_OUTSIDE = frozenset(
    {"process", "location", "document", "window", "navigator", "localStorage", "arguments"}
    | {"req", "request", "readFileSync", "execSync"}
    | {"defineProps", "$props", "props", "useParams", "useSearchParams", "useRoute"}
)
_MAX_NODES = 500


def depends_on_input(unit: Unit, call: Node) -> bool:
    name, subject, given = nodes.called_name(call), nodes.receiver(call), nodes.argument(call, 0)
    if name in ("match", "exec"):
        return _is_input(unit, subject if name == "match" else given)
    if name not in ("find", "findLast"):
        return True
    keys = [each for each in _bindings(unit, call) if not call.contains(each.node)]
    if any(each.listing for each in keys):
        return False  # a search for each item of another list: the two are built to fit
    return _is_input(unit, given) or _is_input(unit, subject)


def _bindings(unit: Unit, node: Node) -> Iterator[Binding]:
    return filter(None, map(unit.names.get, node.walk()))


def _is_input(unit: Unit, value: Node) -> bool:
    """Whether it is made from a parameter, something awaited, or the surroundings."""
    pending, seen = [value], set[Node]()
    while pending and len(seen) < _MAX_NODES:
        node = pending.pop()
        if node not in seen:
            seen.add(node)
            if _is_source(unit, node, value):
                return True
            pending += _made_from(unit, node, value)
    return False


def _is_source(unit: Unit, node: Node, value: Node) -> bool:
    binding = unit.names.get(node)
    if binding and binding.kind in (Kind.PARAMETER, Kind.CAUGHT):
        return not binding.listing and binding.scope.contains(value.parent)
    if binding:
        return binding.kind is Kind.VARIABLE and not (binding.value or binding.writes)
    is_global = node is value and node.type == "identifier"
    return is_global or node.type == "await_expression" or nodes.last_name(node) in _OUTSIDE


def _made_from(unit: Unit, node: Node, value: Node) -> list[Node]:
    binding = unit.names.get(node)
    if binding is None:
        return node.children if node is value or node.type not in FUNCTIONS else []
    if binding.kind is Kind.VARIABLE:
        return [binding.value, *map(assigned, binding.writes)]
    return [binding.listing]
