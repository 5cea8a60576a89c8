"""The imports and the top-level names of a Python file."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from operator import attrgetter, itemgetter
from sys import stdlib_module_names
from typing import Any

from qualint.parsing.manifests.known import PYTHON_WELL_KNOWN
from qualint.parsing.manifests.python import parse_toml_manifest
from qualint.parsing.python.limits import COMMENT_OR_STRING
from qualint.parsing.python.outline import Region, dotted, last_name
from qualint.parsing.python.source import PythonSource
from qualint.rules.code.file import CodeFile
from qualint.rules.code.imports import LONG_TRY, Import, Module
from qualint.workspace.file_kinds import FileKind, role_of

_ADDS_MODULES = (
    r"sys\.(?:modules(?:[\[,]|\.(?:get|update|setdefault))|meta_path)"
    r"|__path__\b(?![,)])|(?:modules\[|import_module\(|__import__\()__name__[])]"
)
# A call with `__name__` whose result is not used can only be meant to change the module.
_PASSES_ITSELF = r"""\n(?:__import__\([^)]+\))?[\w.]+\((?:['"\w]+, )?__name__[,)]"""
_CHANGES_PATH = r"sys(?:\.path\b| import [^\n]*\bpath\b)|addsitedir"
# A file with none of these needs no closer search of its text.
_HINTS = ("sys.m", "sys.path", "sys import", "__path__", "addsitedir", "globals", "global_enum")
_OWN_NAME = ("[__name__]", "module(__name__", "__(__name__")
_SETATTR = r"""setattr\((?=(\w+))(?:\w+\.)*(\w+), ?(?:["'](\w+))?"""
_PROBED = r"\((?:(?<=attr\()|(?<=\bdir\()|(?<=\.object\())\s*(\w+)"  # `(` first, for speed
_REGISTERS = r"""sys\.modules(?:\[|\.setdefault\()["']([\w.]+)"""
_FLAG = r"environ|getenv|\b(?!TYPE_CHECKING)[A-Z][A-Z_]+\b"
_PROBES = r"(?i)version|\bPY[23]|find_spec|exists"
_EVALUATORS = {"locals", "vars", "exec", "execfile"}
_SCRIPT_METADATA = r"(?m)^# /// script\s*\n((?:#.*\n)+?)# ///\s*$"
_EXPECTED = r"\b(?:Import|ModuleNotFound|Attribute)Error\b"
_HANDLED = rf"{_EXPECTED}|\b(?:Base)?Exception\b"

_Found = list[tuple[Region, Import]]


def collect(file: CodeFile) -> Module:
    assert file.python
    text, top, found = file.python.text, file.outline, list(_imports(file.outline))
    stars = [each.specifier for _, each in found if each.names[0][0] == "*"]
    has_hint = any(map(text.__contains__, (*_HINTS, *_OWN_NAME)))
    code = COMMENT_OR_STRING.sub("''", text) if has_hint else ""
    module = Module(list(_required(file, found)), None, stars, own_packages=_script_packages(text))
    module.changes_path = bool(re.search(_CHANGES_PATH, code))
    module.adds_modules = bool(re.search(_ADDS_MODULES, code) or re.search(_PASSES_ITSELF, text))
    if not (module.adds_modules or _computes_names(top, code)):
        module.exports = _top_level_names(file.path, top, found)
    if not file.python.cells:
        module.assigned = _add_members(top, _aliases(found), text) + _set_on(top, found, text)
    if role_of(file.path) is not FileKind.TEST:  # a test's stub is not the module
        module.assigned += re.findall(_REGISTERS, text)
    return module


def imports(file: CodeFile) -> list[Import]:
    return [each for _, each in _imports(file.outline)]


def _imports(module: Region) -> Iterator[tuple[Region, Import]]:
    """One that is not indented is known to be needed."""
    for region in module.walk():
        for node in region.nodes.get(ast.ImportFrom, ()):
            names = [(each.name, each.lineno, each.asname or each.name) for each in node.names]
            specifier = "." * node.level + (node.module or "")
            yield region, Import(specifier, node.lineno, names, not node.col_offset)
        for node in region.nodes.get(ast.Import, ()):
            for each in node.names:
                names = [("", each.lineno, each.asname or each.name)]
                yield region, Import(each.name, each.lineno, names, not node.col_offset)


def _required(file: CodeFile, found: _Found) -> Iterator[Import]:
    """The imports from outside the standard library that are not expected to fail."""
    assert file.python
    may_skip = "importorskip" in file.python.text
    for region, each in found:
        if not _is_standard(each) and (each.is_needed or not _is_optional(each.line, region)):
            tests = [] if each.is_needed else _tests_around(each.line, region)
            each.is_unsure = bool(re.search(_FLAG, " ".join(tests)))
            is_needed = each.is_needed or not _is_conditional(each, region, tests)
            each.is_needed = is_needed and not may_skip
            yield _in_cell(each, file.python) if file.python.cells else each


def _is_standard(imported: Import) -> bool:
    return imported.specifier.partition(".")[0] in stdlib_module_names


def _in_cell(each: Import, source: PythonSource) -> Import:
    cell, line = source.place(each.line)
    names = [(name, source.place(number)[1], local) for name, number, local in each.names]
    return Import(each.specifier, line, names, False, cell, is_unsure=True)


def _aliases(found: _Found) -> dict[str, tuple[Import, str]]:
    """The local names that may be first-party modules, and are imported only once."""
    bound = [(local, each, name) for _, each in found for name, _, local in each.names]
    counts = Counter(map(itemgetter(0), bound))
    # `import a.b` binds `a` too, which matters if that is the standard library's.
    counts.update(local.partition(".")[0] for local, each, _ in bound if _is_standard(each))
    ours = (entry for entry in bound if counts[entry[0]] == 1 and not _is_standard(entry[1]))
    return {local: (each, name) for local, each, name in ours if not name[:1].isupper()}


def _add_members(module: Region, aliases: dict[str, tuple[Import, str]], text: str) -> list[str]:
    """Records the first use of each attribute of a module. Returns those that are assigned to."""
    uses, seen = _attributes(module, set(aliases)), set()
    probed = re.findall(_PROBED, text) if uses else ()
    for region, local, node in uses:
        if not ((local, node.attr) in seen or local in probed or _is_optional(node.lineno, region)):
            seen.add((local, node.attr))
            imported, name = aliases[local]
            imported.names.append((f"{name}.{node.attr}".lstrip("."), node.lineno, ""))
    return [node.attr for _, _, node in uses if type(node.ctx) is ast.Store]


def _set_on(module: Region, found: _Found, text: str) -> list[str]:
    """The attributes that it sets on anything imported, as in `shop.cart.rate = 1`."""
    roots = {local.partition(".")[0] for _, each in found for _, _, local in each.names}
    stores = (node for node in module.all_inside(ast.Attribute) if type(node.ctx) is ast.Store)
    uses = [(dotted(node).partition(".")[0], "", node.attr) for node in stores]
    uses += re.findall(_SETATTR, text)
    return [name or f"{target}.*" for root, target, name in uses if root in roots]


def _attributes(module: Region, names: set[str]) -> list[tuple[Region, str, ast.Attribute]]:
    """The attributes of those names that are nowhere a variable or a parameter too."""
    regions = [region for region in module.walk() if not names.isdisjoint(region.words)]
    found = [
        (region, last_name(node.value), node)
        for region in regions
        for node in region.all_of(ast.Attribute)
        if getattr(node.value, "id", "") in names
    ]
    if found:
        parameters = map(attrgetter("arg"), module.all_inside(ast.arg))
        names = names.difference(parameters, *map(Region.bound_names, (module, *regions)))
    return [each for each in found if each[1] in names]


def _around(line: int, region: Region, kind: type[ast.stmt]) -> list[Any]:
    return [each for each in region.nodes.get(kind, ()) if each.lineno <= line <= each.end_lineno]


def _is_conditional(imported: Import, region: Region, tests: list[str]) -> bool:
    """A library imports a real optional dependency in the function that needs it."""
    is_lazy = region.name and imported.specifier.partition(".")[0] in PYTHON_WELL_KNOWN
    is_caught = any(node.handlers for node in _around(imported.line, region, ast.Try))
    return bool(is_lazy) or is_caught or any(not test.startswith("__name__") for test in tests)


def _is_optional(line: int, region: Region) -> bool:
    """Whether it is under `try`, `suppress` or `raises`, or after a test that it is there."""
    for node in _around(line, region, ast.Try):
        caught = " ".join(ast.unparse(h.type) if h.type else "Exception" for h in node.handlers)
        if re.search(_EXPECTED if region.name and len(node.body) >= LONG_TRY else _HANDLED, caught):
            return True
    is_probed = re.search(_PROBES, " ".join(_tests_around(line, region)))
    return bool(is_probed) or any(map(_expects_error, _around(line, region, ast.With)))


def _expects_error(node: ast.With) -> bool:
    return any(re.search(_HANDLED, ast.unparse(item.context_expr)) for item in node.items)


def _tests_around(line: int, region: Region) -> list[str]:
    return [ast.unparse(node.test) for node in _around(line, region, ast.If)]


def _top_level_names(path: str, module: Region, found: _Found) -> frozenset[str] | None:
    names = module.bound_names().union(*[node.names for node in module.all_inside(ast.Global)])
    for region, each in found:
        # `from . import x` in `__init__.py` is no proof that `x` exists.
        is_own = _is_own_package(path, each.specifier)
        for name, _, local in each.names if region is module else ():
            if local != name or not is_own:
                names.add(local.partition(".")[0])
    return None if "__getattr__" in names else frozenset(names)


def _is_own_package(path: str, specifier: str) -> bool:
    """A nested package, such as `billing/stripe`, may import the library that it is named after."""
    if "." not in specifier:
        return path.removeprefix("src/") == f"{specifier}/__init__.py"
    ending = f".{specifier}".removesuffix("..") + ".__init__.py"
    return f"/{path}".replace("/", ".").endswith(ending)


def _computes_names(module: Region, code: str) -> bool:
    calls = module.all_of(ast.Call) if _EVALUATORS & module.words else ()
    is_evaluated = any(dotted(call.func) in _EVALUATORS for call in calls)
    return is_evaluated or bool(re.search(r"globals\(\)|__globals__|global_enum", code))


def _script_packages(text: str) -> frozenset[str] | None:
    for block in re.findall(_SCRIPT_METADATA, text)[:1] if "# /// script" in text else ():
        with suppress(ValueError):
            manifest = parse_toml_manifest(re.sub(r"(?m)^# ?", "", block))
            return manifest.packages if manifest else None
    return None
