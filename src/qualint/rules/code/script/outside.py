"""Whether a search depends on data that the code around it does not choose.

A search of the program's own tables and state is mostly built to succeed, so it only warns.
"""

from qualint.parsing.script import Node
from qualint.rules.code.script import nodes
from qualint.rules.code.script.names import Binding, Kind
from qualint.rules.code.script.unit import Unit

_OUTSIDE = frozenset(
    {"process", "location", "document", "window", "navigator", "localStorage", "arguments"}
    | {"req", "request", "readFileSync", "execSync", "searchParams", "params", "query"}
    | {"defineProps", "$props", "props", "useParams", "useSearchParams", "useRoute"}
)
_REQUEST_DATA = frozenset({"params", "query", "body", "searchParams", "args", "input", "dto"})
_PASSES_ON = frozenset(
    {"Number", "String", "parseInt", "parse", "decodeURIComponent", "toLowerCase", "trim"}
    | {"includes", "startsWith", "endsWith", "test", "equals"}
)
_MAX_NODES = 500


def depends_on_input(unit: Unit, call: Node) -> bool:
    name, given = nodes.called_name(call), nodes.argument(call, 0)
    if text := nodes.searched_text(call):
        return _is_input(unit, text)
    if name == "get":
        return True  # a header or a search parameter
    if name not in ("find", "findLast"):
        return _is_chosen_by_caller(unit, nodes.fields(given).get("where", given))
    return not _is_built_to_fit(unit, call) and _is_open_search(unit, nodes.receiver(call), given)


def may_be_emptied_by_input(unit: Unit, call: Node) -> bool:
    """For a `filter` or a query. One keyed only by fields of stored rows finds those rows."""
    if nodes.called_name(call) == "filter":
        return not _is_built_to_fit(unit, call)
    given = nodes.arguments(call)
    is_keyed = any(node.type in nodes.ACCESSES for each in given for node in each.walk())
    return not is_keyed or any(_is_chosen_by_caller(unit, each) for each in given)


def _is_built_to_fit(unit: Unit, search: Node) -> bool:
    """A component gets its list and its key from one parent, unless the key is from the URL.
    A search for each item of another list is a join.
    """
    if unit.path.endswith((".vue", ".svelte")) or unit.script.of(*nodes.MARKUP):
        key = nodes.argument(search, 0)
        return not _is_chosen_by_caller(unit, key, parameters_count=False)
    named = filter(None, map(unit.names.get, search.walk()))
    return any(each.listing and not search.contains(each.node) for each in named)


def _is_open_search(unit: Unit, items: Node, predicate: Node) -> bool:
    """Whether the caller chooses the list, or the key into a list that is no local state."""
    binding = unit.names.get(items)
    is_fetched = nodes.awaited(value := unit.names.value(items)) is not value
    if is_fetched or (binding and _is_given(binding)) or _is_request_data(items):
        return True
    is_state = bool(binding and binding.node.function.type != "program") or _is_deep(items)
    return _is_chosen_by_caller(unit, predicate, parameters_count=not is_state)


def _is_chosen_by_caller(unit: Unit, key: Node, parameters_count: bool = True) -> bool:
    """Whether the key is request data or a parameter. A field of a stored row is neither: a
    foreign key, or the signed-in user's id, misses only in a race.
    """
    pending, seen = [key], set[Node]()
    while pending and len(seen) < _MAX_NODES:
        seen.add(node := pending.pop())
        binding = unit.names.get(node)
        is_parameter = binding and _is_given(binding) and not key.contains(binding.node)
        if _is_request_data(node) or (is_parameter and parameters_count):
            return True
        pending += set(_key_parts(node, binding)) - seen
    return False


def _key_parts(node: Node, binding: Binding | None) -> list[Node]:
    if binding:
        return binding.values if binding.kind is Kind.VARIABLE else []
    if node.type in nodes.CALLS:
        return _passed_through(node)
    return [] if node.type in nodes.ACCESSES else node.children


def _is_request_data(node: Node) -> bool:
    names = set(map(nodes.last_name, nodes.links(node)))
    return not names.isdisjoint(_REQUEST_DATA) and node.type != "call_expression"


def _is_deep(node: Node) -> bool:
    return node.type in nodes.ACCESSES and node["object"].type in nodes.ACCESSES


def _is_input(unit: Unit, value: Node) -> bool:
    """Whether it is made from a parameter, something awaited, or the surroundings."""
    pending, seen = [value], set[Node]()
    while pending and len(seen) < _MAX_NODES:
        node = pending.pop()
        if node not in seen:
            seen.add(node)
            if _is_source(unit, node, value):
                return True
            pending += _made_from(unit, node)
    return False


def _is_source(unit: Unit, node: Node, value: Node) -> bool:
    if binding := unit.names.get(node):
        return _is_given(binding) and binding.scope.contains(value.parent)
    is_global = node is value and node.type == "identifier" and not node.text.isupper()
    is_outside = not _OUTSIDE.isdisjoint(map(nodes.last_name, nodes.links(node)))
    return is_global or is_outside or node.type == "await_expression"


def _is_given(binding: Binding) -> bool:
    """A variable that is never set is a Svelte component's property."""
    if binding.kind is Kind.VARIABLE:
        return not any(binding.values)
    return binding.kind in (Kind.PARAMETER, Kind.CAUGHT) and not binding.listing


def _passed_through(call: Node) -> list[Node]:
    if nodes.searched_text(call):
        return []
    is_open = nodes.called_name(call) in _PASSES_ON
    return [nodes.receiver(call), *(nodes.arguments(call) if is_open else ())]


def _made_from(unit: Unit, node: Node) -> list[Node]:
    """Not what lies deep in a structure, or what a helper or a pattern has had a say in."""
    if binding := unit.names.get(node):
        return binding.values if binding.kind is Kind.VARIABLE else [binding.listing]
    if node.type in nodes.CALLS:
        return _passed_through(node)
    return [] if _is_deep(node) else node.children
