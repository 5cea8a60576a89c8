"""Whether a test on the way lets only numbers through."""

from qualint.parsing.script import NOTHING, Node
from qualint.rules.code.script import nodes
from qualint.rules.code.script.names import Names

# What each gives for a number.
_CHECKS = {"isInteger": True, "isSafeInteger": True, "isFinite": True, "isNaN": False}
_MAX_READS = 100


def is_checked_number(names: Names, use: Node) -> bool:
    binding = names.get(nodes.root_of(use))
    if binding is None:
        return False
    last_write = max((write.start for write in binding.writes[:_MAX_READS]), default=0)
    reads = (read for read in binding.reads[:_MAX_READS] if last_write < read.start < use.start)
    return any(_lets_through(*_test_of(_spelled_like(read, use)), use) for read in reads)


def _spelled_like(read: Node, use: Node) -> Node:
    """`a.b` for a read of `a`, if that is what is used."""
    while read.field == "object" and read.end - read.start < use.end - use.start:
        read = read.parent
    return read if read.text == use.text else NOTHING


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
