"""What a module's names stand for outside any one function: imports, globals, attributes."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from qualint.parsing.python.outline import Function, Region, dotted, last_name
from qualint.rules.code.python.vocabulary import ERROR_REGISTRARS

_MIDDLEWARE_DECORATORS = ("before_request", "before_app_request", "middleware")
# What a star import brings, as far as the rules care.
_STAR_EXPORTS = {
    "flask": ("request", "jsonify", "abort", "make_response"),
    "glob": ("glob",),
    "os": ("getenv", "environ", "listdir"),
    "re": ("match", "search", "fullmatch", "findall"),
    "requests": ("get", "post", "put", "patch", "delete", "head", "Session"),
    "urllib.request": ("urlopen",),
}


def module_name(path: str) -> str:
    """The dotted name from the repository's root. A package is named by its folder."""
    parts = [part.replace(".", "_") for part in path.rpartition(".")[0].split("/")]
    return ".".join(parts[:-1] if parts[-1] == "__init__" else parts)


class ModuleNames:
    def __init__(self, path: str, module: Region, is_lowered: bool = False) -> None:
        self.is_lowered = is_lowered
        self.path = path
        self.name = module_name(path)
        self.module = module
        self.stars: list[str] = []  # the modules of `from x import *`
        self.imports = dict(self._imports())  # local name -> absolute name, from any depth
        self.packages = {name.partition(".")[0] for name in (*self.imports.values(), *self.stars)}

    def qualify(self, name: str) -> str:
        """A dotted name with its first part replaced by what was imported, if anything was."""
        head, dot, rest = name.partition(".")
        return self.imports.get(head, head) + dot + rest

    def reference(self, name: str) -> str:
        """The absolute name under which other files, or this one, can be searched for it."""
        is_imported = name.partition(".")[0] in self.imports
        return self.qualify(name) if is_imported else f"{self.name}.{name}".lstrip(".")

    @cached_property
    def values(self) -> dict[str, list[ast.expr | None]]:
        """All that is assigned to each global and to each `Class.attribute`. None: unknown."""
        values: dict[str, list[ast.expr | None]] = defaultdict(list)
        for region in self.module.walk():
            for name, value in _assignments(region):
                if owned := _owned_name(region, name):
                    values[owned].append(value)
        return dict(values)

    @cached_property
    def error_handlers(self) -> dict[str, str]:
        """The functions that a call registers for errors, each with the error's name."""
        calls = (call for region in self.module.walk() for call in region.all_of(ast.Call))
        given = (call.args for call in calls if last_name(call.func) in ERROR_REGISTRARS)
        return {last_name(args[1]): dotted(args[0]) or "500" for args in given if len(args) == 2}

    @cached_property
    def middleware(self) -> list[tuple[str, str]]:
        """The functions that run before the file's handlers, each with its decorator."""
        functions = (region.node for region in self.module.children)
        return [
            (function.name, dotted(decorator))
            for function in functions
            if isinstance(function, Function)
            for each in function.decorator_list
            if last_name(decorator := getattr(each, "func", each)) in _MIDDLEWARE_DECORATORS
        ]

    def mentions(self, attribute: str) -> bool:
        """Whether the file uses this attribute or imports this name, anywhere."""
        nodes = (node for region in self.module.walk() for node in region.all_of(ast.Attribute))
        return attribute in self.imports or any(node.attr == attribute for node in nodes)

    def _imports(self) -> Iterator[tuple[str, str]]:
        for region in self.module.walk():
            for plain in region.all_of(ast.Import):
                for alias in plain.names:
                    root = alias.name.partition(".")[0]
                    yield (alias.asname, alias.name) if alias.asname else (root, root)
            for statement in region.all_of(ast.ImportFrom):
                yield from self._imported_from(statement)

    def _imported_from(self, statement: ast.ImportFrom) -> Iterator[tuple[str, str]]:
        folders = self.path.replace(".", "_").split("/")
        package = folders[: -statement.level] if statement.level else []
        origin = ".".join(filter(None, [*package, statement.module]))
        for alias in statement.names:
            if alias.name == "*":
                self.stars.append(origin)
                yield from ((name, f"{origin}.{name}") for name in _STAR_EXPORTS.get(origin, ()))
            else:
                yield alias.asname or alias.name, f"{origin}.{alias.name}".lstrip(".")


def _assignments(region: Region) -> Iterator[tuple[str, ast.expr | None]]:
    for node in region.all_of(ast.Assign):
        yield from ((dotted(target), node.value) for target in node.targets)
    for typed in region.all_of(ast.AnnAssign):
        if typed.value:
            yield dotted(typed.target), typed.value
    for grown in region.all_of(ast.AugAssign):
        yield dotted(grown.target), None


def _owned_name(region: Region, name: str) -> str:
    """The key in `values` for an assignment in this region. Empty for a local."""
    if not isinstance(region.node, Function):
        return f"{region.name}.{name}".lstrip(".") if name else ""
    if name.startswith(("self.", "cls.")) and region.in_class:
        return f"{region.name.rpartition('.')[0]}.{name.partition('.')[2]}"
    return name if any(name in node.names for node in region.all_of(ast.Global)) else ""
