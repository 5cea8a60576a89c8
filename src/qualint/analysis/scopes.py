"""Name binding for the front ends: which function or block each name belongs to."""

from collections.abc import Iterator
from contextlib import contextmanager


class FunctionScope:
    def __init__(self, name: str) -> None:
        self.name = name
        self.assignments: dict[str, int] = {}
        self.traits: set[str] = set()
        self.nonlocals: set[str] = set()


class Scopes:
    """The IR has no block scopes, so a block's name that shadows another is renamed `name#2`."""

    def __init__(self) -> None:
        self.function = FunctionScope("")
        self._functions = [self.function]
        self._blocks: list[dict[str, str]] = [{}]  # source name -> IR name
        self._function_block = self._blocks[0]
        self._assigned: list[str] = []
        self._renamed = 1

    @contextmanager
    def enter_function(self, name: str) -> Iterator[FunctionScope]:
        outer, outer_block = self.function, self._function_block
        self.function, self._function_block = FunctionScope(name), {}
        self._functions.append(self.function)
        self._blocks.append(self._function_block)
        assigned_before = len(self._assigned)
        yield self.function
        del self._assigned[assigned_before:]
        self._blocks.pop()
        self._functions.pop()
        self.function, self._function_block = outer, outer_block

    def enter_block(self) -> None:
        self._blocks.append({})

    def leave_block(self) -> None:
        self._blocks.pop()

    def declare(self, name: str, in_block: bool = False) -> str:
        """Returns its name in the IR."""
        block = self._blocks[-1] if in_block else self._function_block
        if name not in block:
            shadows = block is not self._function_block and self._is_taken(name)
            self._renamed += shadows
            block[name] = f"{name}#{self._renamed}" if shadows else name
            self.function.assignments.setdefault(block[name], 0)
        return block[name]

    def temporary(self) -> str:
        self._renamed += 1
        return self.assign(self.declare(f"#{self._renamed}"))

    def lookup(self, name: str) -> str:
        for block in reversed(self._blocks):
            if name in block:
                return block[name]
        return name

    def assign(self, name: str) -> str:
        """Count an assignment to an IR name, in the function that declares it."""
        self._assigned.append(name)
        for function in reversed(self._functions):
            if name in function.assignments:
                function.assignments[name] += 1
                break
        return name

    def mark(self) -> int:
        return len(self._assigned)

    def assigned_since(self, mark: int) -> str:
        return " ".join(dict.fromkeys(self._assigned[mark:]))

    def _is_taken(self, name: str) -> bool:
        return any(name in function.assignments for function in self._functions)
