"""Whether code runs in a web page, and not on a server or a command line."""

import re
from functools import cached_property

from qualint.parsing.script import Node
from qualint.rules.code.script import nodes
from qualint.rules.code.script.unit import Unit

_UI_PACKAGE = re.compile(
    r"(?:react[\w-]*|redux[\w-]*|preact|vue|svelte|solid-js|lit|jquery|swr|pinia|vuex"
    r"|zustand|mobx|@angular|@reduxjs|@tanstack/\w+-query)(?:/|$)"
)
_SERVER_PACKAGE = re.compile(
    r"node:|(?:fs|http|https|child_process|express|koa|fastify|hono|@nestjs|server-only|ink"
    r"|next/server|next/headers|react-dom/server)(?:/|$)"
)
_PAGE_GLOBALS = ("window", "document", "navigator")
# Frameworks run these on the server, though they stand beside a component.
_LOADERS = ("getServerSideProps", "getStaticProps", "generateMetadata", "loader", "action")


class Browser:
    def __init__(self, unit: Unit) -> None:
        self._unit = unit

    def runs(self, node: Node) -> bool:
        function = nodes.outermost_function(node)
        return self._is_page_file and not (
            function in self._server_components or nodes.qualified_name(function) in _LOADERS
        )

    @cached_property
    def _is_page_file(self) -> bool:
        unit = self._unit
        directive = nodes.string_of(unit.script.root.child(0).child(0))
        if directive == "use server" or any(map(_SERVER_PACKAGE.match, unit.packages)):
            return False
        return (
            directive == "use client"
            or unit.path.endswith((".vue", ".svelte"))
            or any(map(_UI_PACKAGE.match, unit.packages))
            or bool(unit.script.of(*nodes.MARKUP))
            or self._touches_the_page()
        )

    @cached_property
    def _server_components(self) -> set[Node]:
        """Only a server can await a component."""
        functions = (markup.function for markup in self._unit.script.of(*nodes.MARKUP))
        return {function for function in functions if "async" in function.marks}

    def _touches_the_page(self) -> bool:
        owners = (access.child(0) for access in self._unit.script.of("member_expression"))
        return any(
            owner.type == "identifier"
            and owner.text in _PAGE_GLOBALS
            and not self._unit.names.get(owner)
            for owner in owners
        )
