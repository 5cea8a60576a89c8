"""One parsed file, as the rules get it."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from qualint.model import Finding, Rule
from qualint.parsing.script import FUNCTIONS, Node, Script
from qualint.rules.code.options import CodeOptions
from qualint.rules.code.script import nodes
from qualint.rules.code.script.names import Names, required


class Unit:
    def __init__(self, script: Script, options: CodeOptions) -> None:
        self.script = script
        self.path = script.path
        self.limits = options.limits
        self.validators = options.validators

    @cached_property
    def names(self) -> Names:
        return Names(self.script)

    @cached_property
    def functions(self) -> list[Node]:
        return sorted(self.script.of(*FUNCTIONS), key=lambda node: node.start)

    @cached_property
    def packages(self) -> frozenset[str]:
        """All that the file imports or requires."""
        sources = (node["source"] for node in self.script.of("import_statement"))
        found = (*map(nodes.string_of, sources), *map(required, self.calls(["require"])))
        return frozenset(filter(None, found))

    def imports(self, *prefixes: str) -> bool:
        return any(package.startswith(prefixes) for package in self.packages)

    def calls(self, names: Iterable[str]) -> list[Node]:
        """The calls of functions, methods and constructors by these names, in source order."""
        found = [call for name in names for call in self.calls_by_name.get(name, ())]
        return sorted(found, key=lambda call: (call.start, call.end))

    @cached_property
    def calls_by_name(self) -> dict[str, list[Node]]:
        calls = defaultdict(list)
        for call in self.script.of(*nodes.CALLS):
            calls[nodes.called_name(call)].append(call)
        return calls

    def has_comment(self, node: Node) -> bool:
        """Whether a comment starts inside the node, or after it on its first line."""
        source = self.script.source
        index = bisect_left(source.comment_spans, (node.start, 0))
        return any(
            start < node.end or source.line(start) == source.line(node.start)
            for start, _ in source.comment_spans[index : index + 1]
        )

    def place(self, node: Node) -> tuple[int, int]:
        return self.script.source.line(node.start), self.script.source.column(node.start)

    def finding(self, rule: Rule, node: Node, message: str, **details: Any) -> Finding:
        line, column = self.place(node)
        subject = nodes.qualified_name(node.function)
        return rule.finding(self.path, line, message, column=column, subject=subject, **details)
