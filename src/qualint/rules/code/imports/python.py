"""The imports and the top-level names of a Python file."""

import ast
import re
from collections.abc import Iterator, Sequence

from qualint.parsing.python.outline import Region, dotted
from qualint.rules.code.file import CodeFile
from qualint.rules.code.imports.facts import Import, Module

_ADDS_MODULES = re.compile(r"sys\.(?:modules(?:\[|\.(?:get|update|setdefault))|meta_path)")
_CHANGES_PATH = re.compile(r"sys\.path\b|site\.addsitedir|sys import [^\n]*\bpath\b")
_SCRIPT_METADATA = re.compile(r"^# /// script\s*\n((?:#.*\n)+?)# ///\s*$", re.MULTILINE)
_HANDLES = re.compile(r"\b(?:(?:Import|ModuleNotFound|Attribute)Error|(?:Base)?Exception)\b")


def collect(file: CodeFile) -> Module:
    assert file.python
    text, found = "\n".join(file.python.lines), _Imports(file)
    adds_modules = "__path__" in text or bool(_ADDS_MODULES.search(text))
    names = frozenset(_bound_names(file))
    is_computed = adds_modules or "__getattr__" in names or _computes_names(file.outline, text)
    return Module(
        found.imports(may_skip="importorskip" in text),
        None if is_computed else names,
        [
            import_specifier(n)
            for n in file.outline.all_of(ast.ImportFrom)
            if n.names[0].name == "*"
        ],
        found.assigned,
        changes_path=bool(_CHANGES_PATH.search(text)),
        adds_modules=adds_modules,
        own_packages=_script_packages(text) if "# /// script" in text else None,
    )


class _Imports:
    def __init__(self, file: CodeFile) -> None:
        assert file.python
        self._source, self._regions = file.python, list(file.outline.walk())
        self._optional = [node for region in self._regions for node in _optional_blocks(region)]
        self._found: list[Import] = []
        # What each local name refers to. None for a name that is imported twice.
        self._aliases: dict[str, tuple[Import, str] | None] = {}
        for region in self._regions:
            self._add_statements(region)
        uses = self._attribute_uses()
        self.assigned = sorted({node.attr for _, node in uses if node.ctx.__class__ is ast.Store})
        if uses and not self._source.cells:
            self._add_members(uses)

    def imports(self, may_skip: bool) -> list[Import]:
        wanted = [each for each in self._found if not _inside(each.line, self._optional)]
        for each in wanted:
            each.is_conditional |= may_skip
            each.names = [(name, self._source.place(line)[1]) for name, line in each.names]
            each.cell, each.line = self._source.place(each.line)
        return wanted

    def _add_statements(self, region: Region) -> None:
        for node in region.all_of(ast.ImportFrom):
            names = [(alias.name, alias.lineno) for alias in node.names if alias.name != "*"]
            local_names = {alias.asname or alias.name: alias.name for alias in node.names}
            self._add(region, Import(import_specifier(node), node.lineno, names), local_names)
        for alias in (alias for node in region.all_of(ast.Import) for alias in node.names):
            self._add(region, Import(alias.name, alias.lineno), {alias.asname or alias.name: ""})

    def _add(self, region: Region, imported: Import, local_names: dict[str, str]) -> None:
        imported.is_conditional = _inside(imported.line, region.all_of(ast.If))
        imported.is_deferred = bool(region.name)
        self._found.append(imported)
        for local, name in local_names.items():
            self._aliases[local] = None if local in self._aliases else (imported, name)

    def _attribute_uses(self) -> list[tuple[str, ast.Attribute]]:
        return [
            (node.value.id, node)
            for region in self._regions
            for node in region.all_of(ast.Attribute)
            if node.value.__class__ is ast.Name and node.value.id in self._aliases
        ]

    def _add_members(self, uses: list[tuple[str, ast.Attribute]]) -> None:
        """Records the first use of each `module.attribute`."""
        unsure = {name for region in self._regions for name in _unreliable(region)}
        seen = set()
        for local, node in uses:
            target = None if local in unsure or (local, node.attr) in seen else self._aliases[local]
            if target and not _inside(node.lineno, self._optional):
                seen.add((local, node.attr))
                target[0].members.append((target[1], node.attr, node.lineno))


def _inside(line: int, blocks: Sequence[ast.stmt]) -> bool:
    return any(block.lineno <= line <= (block.end_lineno or 0) for block in blocks)


def _optional_blocks(region: Region) -> Iterator[ast.stmt]:
    """Where a failed import is expected: handled by `try`, `suppress` or `raises`."""
    for node in region.all_of(ast.Try):
        caught = (ast.unparse(each.type) if each.type else "Exception" for each in node.handlers)
        if any(map(_HANDLES.search, caught)):
            yield node
    for block in region.all_of(ast.With):
        arguments = (a for item in block.items for a in getattr(item.context_expr, "args", ()))
        if any(map(_HANDLES.search, map(dotted, arguments))):
            yield block


def _unreliable(region: Region) -> Iterator[str]:
    """Names that are rebound, or whose attributes are tested or set through a string."""
    yield from _stored(region)
    yield from (node.arg for node in region.all_of(ast.arg))
    for call in region.all_of(ast.Call):
        if call.args and getattr(call.func, "id", "") in ("hasattr", "setattr"):
            yield dotted(call.args[0])


def _stored(region: Region) -> list[str]:
    """The names that a region binds, other than by importing."""
    names = [node.id for node in region.all_of(ast.Name) if node.ctx.__class__ is ast.Store]
    names += [child.name.rpartition(".")[2] for child in region.children]
    for kind in (ast.ExceptHandler, ast.MatchAs, ast.MatchStar):
        names += [node.name for node in region.nodes.get(kind, ()) if node.name]
    return names


def _bound_names(file: CodeFile) -> Iterator[str]:
    module = file.outline
    yield from _stored(module)
    yield from (name for r in module.walk() for node in r.all_of(ast.Global) for name in node.names)
    for node in module.all_of(ast.Import):
        yield from (alias.asname or alias.name.partition(".")[0] for alias in node.names)
    for statement in module.all_of(ast.ImportFrom):
        yield from _imported_names(file.path, statement)


def _imported_names(path: str, node: ast.ImportFrom) -> list[str]:
    """`from . import x` in `__init__.py` is no proof that `x` exists."""
    package = import_specifier(node)
    own_path = "__init__.py" if package == "." else f"{package.replace('.', '/')}/__init__.py"
    is_own = f"/{path}".endswith(f"/{own_path}") and (package == "." or not node.level)
    return [alias.asname or alias.name for alias in node.names if alias.asname or not is_own]


def _computes_names(module: Region, text: str) -> bool:
    called = {dotted(call.func) for call in module.all_of(ast.Call)}
    is_dynamic = not called.isdisjoint(("locals", "vars", "exec", "execfile"))
    return is_dynamic or "globals()" in text or "global_enum" in text


def _script_packages(text: str) -> frozenset[str] | None:
    from qualint.analysis.modules.python_projects import parse_toml_manifest

    block = _SCRIPT_METADATA.search(text)
    try:
        manifest = parse_toml_manifest(re.sub(r"(?m)^# ?", "", block[1])) if block else None
    except ValueError:
        return None
    return manifest.packages if manifest else None


def import_specifier(node: ast.ImportFrom) -> str:
    return "." * node.level + (node.module or "")
