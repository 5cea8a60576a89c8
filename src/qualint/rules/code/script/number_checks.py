"""Whether a test on the way lets only numbers through."""

from qualint.parsing.script import NOTHING, Node
from qualint.rules.code.script import nodes
from qualint.rules.code.script.names import Binding, Names

# What each gives for a number.
_CHECKS = {"isInteger": True, "isSafeInteger": True, "isFinite": True, "isNaN": False}
_MAX_CHECKS = 50


class NumberChecks:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._checked: dict[Binding, list[Node]] = {}

    def guard(self, use: Node) -> bool:
        binding = self._names.get(nodes.root_of(use))
        if binding is None:
            return False
        if binding not in self._checked:
            self._checked[binding] = _checked_values(binding)
        same = (v for v in self._checked[binding] if v.start < use.start and v.text == use.text)
        return any(_lets_through(*_test_of(value), use) for value in same)


def _checked_values(binding: Binding) -> list[Node]:
    """The name or its properties, where they are tested after the name's last write."""
    last_write = binding.writes[-1].start if binding.writes else 0
    values = (_whole_access(read) for read in binding.reads if read.start > last_write)
    return [value for value in values if _test_of(value)[0]][:_MAX_CHECKS]


def _whole_access(node: Node) -> Node:
    while node.field == "object":
        node = node.parent
    return node


def _test_of(value: Node) -> tuple[Node, bool]:
    """The expression that asks whether this is a number, and its outcome if so."""
    call = nodes.call_given(value)
    # `Number.isNaN` does not convert, so it is false for all text.
    if nodes.called_name(call) in _CHECKS and nodes.callee(call).text != "Number.isNaN":
        return call, _CHECKS[nodes.called_name(call)]
    comparison = value.parent.parent
    if (
        nodes.operator(value.parent) == "typeof"
        and nodes.string_of(comparison["right"]) == "number"
    ):
        return comparison, nodes.operator(comparison).startswith("=")
    return NOTHING, False


def _lets_through(test: Node, outcome: bool, use: Node) -> bool:
    """Whether `use` runs only after the test had this outcome."""
    while (sign := nodes.operator(test.parent)) in ("!", "&&" if outcome else "||"):
        test, outcome = test.parent, outcome != (sign == "!")
    choice = test.parent if test.field == "condition" else NOTHING
    if choice["consequence" if outcome else "alternative"].contains(use):
        return True
    turns_away = not outcome and nodes.exits(choice["consequence"])
    return turns_away and choice.end <= use.start and choice.parent.contains(use)
