"""All that the libcst rules can learn of a file, beyond the excerpt that they are given."""

import ast
from collections.abc import Callable, Iterable
from typing import Any

from qualint.rules.code.python.names import ModuleNames

Question = tuple[str, str]  # a key of `_ANSWERS`, and the name that is asked about


class Surroundings:
    """It keeps its answers: while they and the excerpt stay the same, so do the rules' results."""

    def __init__(self, names: ModuleNames, questions: Iterable[Question] = ()) -> None:
        """`questions` are answered at once."""
        self._names = names
        self.path, self.name = names.path, names.name
        self.answers: dict[Question, Any] = {}
        self.packages: frozenset[str] = frozenset(self._ask("packages"))
        for question in questions:
            self._ask(*question)

    def is_imported(self, name: str) -> bool:
        """Whether the first part of a dotted name is."""
        return self._ask("import", name.partition(".")[0]) is not None

    def qualify(self, name: str) -> str:
        return self._names.qualify(name) if self.is_imported(name) else name

    def reference(self, name: str) -> str:
        self.is_imported(name)  # all that it depends on
        return self._names.reference(name)

    def code_assigned_to(self, name: str) -> list[str]:
        """The source of each value of a global or a `Class.attribute`. Empty: it cannot be told."""
        return list(self._ask("values", name))

    def mentions(self, attribute: str) -> bool:
        return bool(self._ask("mention", attribute))

    @property
    def error_handlers(self) -> dict[str, str]:
        return dict(self._ask("error handlers"))

    @property
    def middleware(self) -> list[tuple[str, str]]:
        return list(self._ask("middleware"))

    def _ask(self, topic: str, name: str = "") -> Any:
        if (topic, name) not in self.answers:
            self.answers[topic, name] = _ANSWERS[topic](self._names, name)
        return self.answers[topic, name]


def _code(value: ast.expr | None) -> str:
    try:
        return ast.unparse(value) if value else "..."
    except (ValueError, RecursionError):
        return ""


# Answers are compared by their `repr`, so none may be a set.
_ANSWERS: dict[str, Callable[[ModuleNames, str], object]] = {
    "packages": lambda names, _: sorted(names.packages),
    "import": lambda names, name: names.imports.get(name),
    "values": lambda names, name: list(map(_code, names.values.get(name, ()))),
    "mention": ModuleNames.mentions,
    "error handlers": lambda names, _: names.error_handlers,
    "middleware": lambda names, _: names.middleware,
}
