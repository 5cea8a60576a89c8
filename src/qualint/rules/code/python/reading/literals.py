"""Which values the program's text fixes, so that no input can choose what they say."""

import re

import libcst as cst

from qualint.rules.code.python.reading.bindings import Binding, How
from qualint.rules.code.python.reading.module import Module, assigned, remembered
from qualint.rules.code.python.reading.nodes import (
    Collection,
    Expression,
    argument,
    called,
    dotted,
    members,
    receiver,
)
from qualint.rules.code.python.vocabulary import words

_NUMBER_CALLS = words("int len float bool round ord range total_seconds timestamp")
_PASSING_CALLS = words(
    "str repr abs min max sum sorted list tuple set frozenset enumerate reversed map"
)
_NUMBER_NODES = cst.BaseNumber | cst.Comparison
_ARITHMETIC = cst.Subtract | cst.Divide | cst.FloorDivide | cst.Power
_CONSTANT_NAME = re.compile(r"(?:^|\.)_*[A-Z][A-Z0-9_]+(?:\.value|\.name)?$|^(?:None|True|False)$")


@remembered(False)
def is_fixed(module: Module, node: Expression) -> bool:
    """A literal, a number, or something made only of those."""
    if isinstance(node, _NUMBER_NODES | cst.SimpleString):
        return True
    if isinstance(node, cst.Name | cst.Attribute):
        return _is_fixed_name(module, node)
    if isinstance(node, cst.Call):
        return _is_fixed_call(module, node)
    if isinstance(node, cst.Subscript):
        return is_fixed(module, node.value)
    if isinstance(node, cst.UnaryOperation):
        return True
    if isinstance(node, cst.BinaryOperation):
        return _is_fixed_operation(module, node)
    is_literal = isinstance(node, Collection | cst.Dict | cst.FormattedString)
    parts = members(node)
    return (is_literal or bool(parts)) and all(is_fixed(module, part) for part in parts)


def is_number_format(spec: str) -> bool:
    """Whether a format such as `%d` or `{:.2f}` accepts only numbers."""
    return spec[-1:] in tuple("dieEfFgGxXo")


def _is_fixed_operation(module: Module, node: cst.BinaryOperation) -> bool:
    sides = [is_fixed(module, node.left), is_fixed(module, node.right)]
    if isinstance(node.operator, cst.Multiply):
        # `"?," * n` repeats a literal; `n * 20` is text only if `n` is, and then no longer a query.
        return any(sides)
    return isinstance(node.operator, _ARITHMETIC) or all(sides)


def _is_fixed_name(module: Module, node: cst.Name | cst.Attribute) -> bool:
    if isinstance(node, cst.Name) and (bindings := module.bindings.visible(node)):
        return all(_is_fixed_binding(module, binding) for binding in bindings)
    if values := assigned(module, module.outer_name(node)):
        # An empty global collection is there to be filled at run time.
        return all(is_fixed(module, value) and not _is_empty(value) for value in values)
    # What is imported or inherited cannot be seen; capitals promise that it is a constant.
    return bool(_CONSTANT_NAME.search(dotted(node))) and not dotted(node).startswith("request.")


def _is_empty(node: Expression) -> bool:
    return isinstance(node, Collection | cst.Dict) and not node.elements


def _is_fixed_binding(module: Module, binding: Binding) -> bool:
    if binding.value is None or not is_fixed(module, binding.value):
        return _is_counter(binding)
    return binding.how is not How.GROWN or is_fixed(module, binding.target)


def _is_counter(binding: Binding) -> bool:
    """`i` in `for i, x in enumerate(xs)`."""
    loop = binding.node
    if not isinstance(loop, cst.For | cst.CompFor) or called(loop.iter) != "enumerate":
        return False
    return members(loop.target)[:1] == [binding.target]


def _is_fixed_call(module: Module, call: cst.Call) -> bool:
    name, owner = called(call), receiver(call)
    given = [each.value for each in call.args]
    conversion = argument(call, "function", 0) if name == "map" else argument(call, "type")
    if name in _NUMBER_CALLS or dotted(conversion) in _NUMBER_CALLS:
        return True
    if owner is None and name not in _PASSING_CALLS:
        return False
    # The key of `get` only picks among the literals.
    used = given[1:] if name in ("get", "map") else given
    return all(is_fixed(module, each) for each in filter(None, (owner, *used)))
