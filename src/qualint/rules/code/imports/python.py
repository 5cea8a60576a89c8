"""The imports and the top-level names of a Python file."""

import ast
import re
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain

from qualint.parsing.python.limits import COMMENT_OR_STRING
from qualint.parsing.python.outline import Region, dotted
from qualint.rules.code.file import CodeFile
from qualint.rules.code.imports.facts import LONG_TRY, Import, Module, Statement

_ADDS_MODULES = r"sys\.(?:modules(?:\[|\.(?:get|update|setdefault))|meta_path)|__path__\b(?![,)])"
_CHANGES_PATH = r"sys(?:\.path\b| import [^\n]*\bpath\b)|addsitedir"
_HINTS = ("sys.m", "sys.path", "sys import", "__path__", "addsitedir", "globals()", "global_enum")
_SCRIPT_METADATA = re.compile(r"^# /// script\s*\n((?:#.*\n)+?)# ///\s*$", re.MULTILINE)
_PROBED = re.compile(r"attr\(\s*(\w+)")  # `hasattr` and `setattr`
_EXPECTED = r"\b(?:Import|ModuleNotFound|Attribute)Error\b"
_HANDLED = rf"{_EXPECTED}|\b(?:Base)?Exception\b"


def collect(file: CodeFile) -> Module:
    assert file.python
    text, found = "\n".join(file.python.lines), _Imports(file)
    code = COMMENT_OR_STRING.sub("''", text) if any(map(text.__contains__, _HINTS)) else ""
    adds_modules = bool(re.search(_ADDS_MODULES, code))
    names = frozenset(_top_level_names(file.path, file.outline, text))
    is_computed = adds_modules or "__getattr__" in names or _computes_names(file.outline, text)
    is_computed |= "globals()" in code or "global_enum" in code
    froms = file.outline.all_of(ast.ImportFrom)
    return Module(
        found.imports(text),
        None if is_computed else names,
        [_specifier(node) for node in froms if node.names[0].name == "*"],
        found.assigned,
        changes_path=bool(re.search(_CHANGES_PATH, code)),
        adds_modules=adds_modules,
        own_packages=_script_packages(text) if "# /// script" in text else None,
    )


class _Imports:
    """The imports from outside the standard library, with the attributes that are read on them."""

    def __init__(self, file: CodeFile) -> None:
        assert file.python
        self._source = file.python
        self._found: list[Import] = []
        # The local names that may be modules. None for a name that is imported twice.
        self._aliases: dict[str, tuple[Import, str] | None] = {}
        self._members: dict[tuple[str, str], int] = {}
        self._bound_in = cache(_local_names)
        self.assigned: list[str] = []
        for region in file.outline.walk():
            if ast.Import in region.nodes or ast.ImportFrom in region.nodes:
                self._add_statements(region)
        if self._aliases and not self._source.cells:
            self._add_members(file.outline, [])

    def imports(self, text: str) -> list[Import]:
        may_skip, probed = "importorskip" in text, _PROBED.findall(text)
        for (local, attribute), line in self._members.items():
            if local not in probed and (target := self._aliases[local]):
                target[0].members.append((target[1], attribute, line))
        for each in self._found if may_skip or self._source.cells else ():
            each.is_conditional |= may_skip
            each.names = [(name, self._source.place(line)[1]) for name, line in each.names]
            each.cell, each.line = self._source.place(each.line)
        return self._found

    def _add_statements(self, region: Region) -> None:
        optional, branches = list(_optional_blocks(region)), _branches(region)
        for imported, local_names in statements(region):
            imported.is_conditional = _inside(imported.line, branches)
            imported.is_deferred = bool(region.name)
            is_standard = imported.specifier.partition(".")[0] in sys.stdlib_module_names
            if not (is_standard or _inside(imported.line, optional)):
                self._found.append(imported)
            for local, name in local_names.items():
                if local in self._aliases or not (is_standard or name[:1].isupper()):
                    self._aliases[local] = None if local in self._aliases else (imported, name)

    def _add_members(self, region: Region, outer: list[Region]) -> None:
        aliases, scopes = self._aliases, [*outer, region]
        uses = [
            (node.value.id, node)
            for node in region.all_of(ast.Attribute)
            if node.value.__class__ is ast.Name and node.value.id in aliases
        ]
        if uses:
            self._add_uses(uses, scopes)
        for child in region.children:
            self._add_members(child, scopes)

    def _add_uses(self, uses: list[tuple[str, ast.Attribute]], scopes: list[Region]) -> None:
        self.assigned += [node.attr for _, node in uses if node.ctx.__class__ is ast.Store]
        optional = list(_optional_blocks(scopes[-1]))
        for local, node in uses:
            is_new = (local, node.attr) not in self._members and not _inside(node.lineno, optional)
            if is_new and not any(local in self._bound_in(scope) for scope in scopes):
                self._members[local, node.attr] = node.lineno


def statements(region: Region) -> Iterator[Statement]:
    for node in region.all_of(ast.ImportFrom):
        names = [(alias.name, alias.lineno) for alias in node.names if alias.name != "*"]
        local_names = {alias.asname or alias.name: alias.name for alias in node.names}
        yield Import(_specifier(node), node.lineno, names), local_names
    for alias in (alias for node in region.all_of(ast.Import) for alias in node.names):
        yield Import(alias.name, alias.lineno), {alias.asname or alias.name: ""}


def _inside(line: int, blocks: Sequence[ast.stmt]) -> bool:
    return any(block.lineno <= line <= (block.end_lineno or 0) for block in blocks)


def _branches(region: Region) -> list[ast.stmt]:
    ifs = (n for n in region.all_of(ast.If) if dotted(getattr(n.test, "left", n)) != "__name__")
    return [*ifs, *(node for node in region.all_of(ast.Try) if node.handlers)]


def _optional_blocks(region: Region) -> Iterator[ast.stmt]:
    """Where a failed import is expected: handled by `try`, `suppress` or `raises`."""
    for node in region.all_of(ast.Try):
        caught = " ".join(ast.unparse(h.type) if h.type else "Exception" for h in node.handlers)
        if re.search(_EXPECTED if region.name and len(node.body) >= LONG_TRY else _HANDLED, caught):
            yield node
    for block in region.all_of(ast.With):
        arguments = chain.from_iterable(getattr(i.context_expr, "args", ()) for i in block.items)
        if re.search(_HANDLED, " ".join(map(dotted, arguments))):
            yield block


def _local_names(region: Region) -> set[str]:
    lambdas = (each.arg for node in region.all_of(ast.Lambda) for each in node.args.args)
    return region.bound_names().union(region.parameters(), lambdas)


def _top_level_names(path: str, module: Region, text: str) -> Iterator[str]:
    yield from module.bound_names()
    for node in module.all_inside(ast.Global) if "global " in text else ():
        yield from node.names
    for imported, names in statements(module):
        # `from . import x` in `__init__.py` is no proof that `x` exists.
        folder = "" if imported.specifier == "." else f"/{imported.specifier.replace('.', '/')}"
        is_own = f"/{path}".endswith(f"{folder}/__init__.py")
        yield from (
            local.partition(".")[0] for local, n in names.items() if local != n or not is_own
        )


def _computes_names(module: Region, text: str) -> bool:
    return ("locals(" in text or "vars(" in text or "exec" in text) and any(
        dotted(call.func) in ("locals", "vars", "exec", "execfile")
        for call in module.all_of(ast.Call)
    )


def _script_packages(text: str) -> frozenset[str] | None:
    from qualint.parsing.manifests.python import parse_toml_manifest

    block = _SCRIPT_METADATA.search(text)
    try:
        manifest = parse_toml_manifest(re.sub(r"(?m)^# ?", "", block[1])) if block else None
    except ValueError:
        return None
    return manifest.packages if manifest else None


def _specifier(node: ast.ImportFrom) -> str:
    return "." * node.level + (node.module or "")
