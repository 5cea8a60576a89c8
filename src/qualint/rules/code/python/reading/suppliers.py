"""Who chooses a value: someone outside the function, or the program itself."""

import re
from enum import Enum, auto

import libcst as cst

from qualint.rules.code.python.reading.bindings import Binding
from qualint.rules.code.python.reading.literals import is_fixed
from qualint.rules.code.python.reading.module import Module, parameters_behind, remembered
from qualint.rules.code.python.reading.nodes import (
    Expression,
    called,
    dotted,
    last_name,
    members,
    parameters,
    receiver,
)
from qualint.rules.code.python.vocabulary import (
    CLASS_NAME,
    PATTERN_SEARCHES,
    REQUEST_NAMES,
    REQUEST_PARTS,
    ROUTE_DECORATORS,
    STRING_CUTS,
    is_public,
    words,
)


class Supplier(Enum):
    INPUT = auto()  # a client, a server or the user
    CALLER = auto()  # of a public function
    PROGRAM = auto()  # its own state and helpers, of which it may know more than can be seen
    MATCH = auto()  # an earlier search, whose pattern has fixed the form of the text


Suppliers = frozenset[Supplier]  # empty for a constant

_CONSTANT: Suppliers = frozenset()
_INPUT = frozenset({Supplier.INPUT})
_CALLER = frozenset({Supplier.CALLER})
_PROGRAM = frozenset({Supplier.PROGRAM})
_SEARCHES = PATTERN_SEARCHES | words("findall finditer group groups groupdict")
_REQUEST_DATA = REQUEST_PARTS | words("headers cookies COOKIES META files FILES")
_USER_INPUT = words("sys.argv sys.stdin os.environ os.getenv")
_RESPONSE_TEXT = words("text content page_source")
_RECEIVING = re.compile(r"^(?:input|urlopen|recv|parse_args)$|^_*(?:download|fetch)(?:_|$)")
_HTTP_CLIENTS = ("requests.", "httpx.")
_READING_METHODS = STRING_CUTS | words(
    "lower upper casefold replace decode encode get values read readline readlines read_text all"
)
# What these return holds what they were given.
_PASSING_CALLS = words(
    """str int list tuple set dict sorted reversed enumerate zip open Path join format basename
    abspath expanduser unquote loads load reader DictReader BeautifulSoup
    listdir glob"""
)


def is_from_outside(module: Module, node: Expression) -> bool:
    found = suppliers(module, node)
    return found == _CALLER or (Supplier.INPUT in found and Supplier.MATCH not in found)


@remembered(_CONSTANT)
def suppliers(module: Module, node: Expression) -> Suppliers:
    if node not in module.tree.start:
        return _PROGRAM
    if _is_input(module, node):
        return _INPUT
    if isinstance(node, cst.Name):
        return _of_name(module, node)
    if isinstance(node, cst.Attribute):
        return _of_attribute(module, node)
    if isinstance(node, cst.Call):
        return _of_call(module, node)
    if isinstance(node, cst.Subscript):
        return _of_item(module, node)
    return _of_all(module, members(node))


def _of_all(module: Module, nodes: list[Expression]) -> Suppliers:
    return _CONSTANT.union(*(suppliers(module, each) for each in nodes))


def _is_input(module: Module, node: Expression) -> bool:
    if isinstance(node, cst.Call):
        is_fetched = module.qualified(node.func).startswith(_HTTP_CLIENTS)
        return is_fetched or bool(_RECEIVING.search(called(node)))
    if isinstance(node, cst.Attribute) and last_name(node.value) in REQUEST_NAMES:
        return node.attr.value in _REQUEST_DATA
    return module.qualified(node) in _USER_INPUT


def _of_name(module: Module, name: cst.Name) -> Suppliers:
    bindings = module.bindings.visible(name)
    if bindings:
        return _CONSTANT.union(*(_of_binding(module, each) for each in bindings))
    return _CONSTANT if name.value[0].isupper() or is_fixed(module, name) else _PROGRAM


def _of_binding(module: Module, binding: Binding) -> Suppliers:
    if binding.value:
        is_unpacked = isinstance(module.tree.parent.get(binding.target), cst.Element)
        found = suppliers(module, binding.value)
        return _derived(found) if is_unpacked else found
    if not isinstance(binding.node, cst.Param) or binding.target.value in ("self", "cls"):
        return _PROGRAM
    owner = _function_taking(module, binding.node)
    if isinstance(owner, cst.FunctionDef) and _is_handler(owner):
        return _PROGRAM if binding.target.value in REQUEST_NAMES else _INPUT
    return _CALLER if has_unseen_callers(module, binding.node) else _PROGRAM


def _derived(of_whole: Suppliers) -> Suppliers:
    """A caller picks an object, but its class decides what that holds and returns."""
    return of_whole | _PROGRAM if _CALLER & of_whole else of_whole


def _function_taking(module: Module, parameter: cst.Param) -> cst.CSTNode:
    return module.tree.parent[module.tree.parent[parameter]]


def has_unseen_callers(module: Module, parameter: cst.Param) -> bool:
    """The callers of a private or nested helper are at hand, and can be trusted to test."""
    function = _function_taking(module, parameter)
    is_outermost = module.function_of(function) is None
    return isinstance(function, cst.FunctionDef) and is_outermost and is_public(function.name.value)


def _is_handler(function: cst.FunctionDef) -> bool:
    is_routed = any(called(each.decorator) in ROUTE_DECORATORS for each in function.decorators)
    first = (each.name.value for each in parameters(function)[:1])
    return is_routed or ("request" in first and is_public(function.name.value))


def _of_attribute(module: Module, node: cst.Attribute) -> Suppliers:
    name = node.attr.value
    if name[0].isupper() or CLASS_NAME.match(last_name(node.value)):  # or a model's column
        return _CONSTANT
    if name in _RESPONSE_TEXT and dotted(node.value) != "self":
        return _INPUT | suppliers(module, node.value)
    # A foreign key names a row that is there, and middleware fills the rest of a request.
    if name.endswith("_id") or last_name(node.value) in REQUEST_NAMES:
        return _PROGRAM
    found = suppliers(module, node.value)
    # The objects that a method is given are mostly built by its own class or framework.
    is_plain_field = any(parameters_behind(module, node.value)) and not module.class_of(node)
    return found if is_plain_field else _derived(found)


def _of_item(module: Module, node: cst.Subscript) -> Suppliers:
    """`lines[i]` is the line that the function has chosen."""
    found, names = suppliers(module, node.value), module.tree.inside(node.slice[0], cst.Name)
    return _derived(found) if names else found


def _of_call(module: Module, call: cst.Call) -> Suppliers:
    if called(call) in _SEARCHES:
        return frozenset({Supplier.MATCH})
    owner = receiver(call)
    is_method = owner is not None and (_is_input(module, owner) or not module.imported(owner))
    of_owner = suppliers(module, owner) if owner and is_method else _CONSTANT
    if called(call) in _PASSING_CALLS:
        return of_owner | _of_all(module, [each.value for each in call.args])
    return (of_owner if called(call) in _READING_METHODS else _derived(of_owner)) or _PROGRAM
