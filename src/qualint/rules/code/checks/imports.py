"""Imports of modules, names and packages that do not exist."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import product
from posixpath import dirname, join

from msgspec import msgpack
from msgspec.structs import replace

from qualint.analysis.modules import RESOLVED, Located, Status, first_of, modules_of
from qualint.analysis.modules.generated import Build, ignored
from qualint.model import Example, Finding, Rule, Severity, Skipped
from qualint.parsing.manifests import is_manifest
from qualint.rules.api import Result
from qualint.rules.code.checker import Checker, Project
from qualint.rules.code.file import CodeFile
from qualint.rules.code.imports import Import, Module, submodule
from qualint.rules.code.imports.graph import Importers, key_of
from qualint.rules.code.samples import Area, area_of
from qualint.rules.encoding import encode
from qualint.workspace.file_kinds import FileKind, role_of
from qualint.workspace.git import commit_id, stored_file
from qualint.workspace.scope import parents

_WATCHED = (".gitignore", ".json", "css", ".less", ".svg", ".png", ".jpg", ".webp", ".mdx", ".pyi")
_BUILT_IN = r"__(?!version__)\w+__|hasOwnProperty|toString|valueOf|__esModule"
_DATES = {"dates.py": "def parse_date(text):\n    return text.split('-')\n"}
_TEXT = {"text.js": "export const slug = (title) => title.toLowerCase();\n"}
_REQUIREMENTS = {"requirements.txt": "PyYAML\n"}
_OPTIONAL = (
    "Under `@ts-ignore`, or in a `try` block, unless it is a long one that catches everything."
)

MISSING_MODULE = Rule(
    name="missing-module",
    check="code.imports",
    severity=Severity.ERROR,
    summary="An import of a first-party module that does not exist.",
    reason="The file fails to load or to build. The module was deleted, renamed or never written.",
    help="Correct the import, or add the module. If it is generated, add it to .gitignore.",
    bad=(
        Example({**_DATES, "app.py": "from .calendar import parse_date\n"}),
        Example({**_TEXT, "app.js": 'import { slug } from "./strings.js";\n'}),
    ),
    good=(Example({**_DATES, "app.py": "from .dates import parse_date\n"}),),
    exemptions=(
        _OPTIONAL,
        "Git-ignored and generated files, output folders, compiled extensions and submodules.",
        "Absolute imports in a file that changes `sys.path`, or in a test whose conftest.py does.",
        "Aliases and virtual modules that only a bundler's config defines.",
        'A call such as `require("../package.json")`, whose path may be meant for the built file.',
        "Test input, templates and examples: files there that no test or source file imports.",
        "Only a warning: a JSON file, or one that a build file names or may create.",
        "Only a warning: an import in a notebook, or under a feature flag.",
        "Only a warning: an example's relative import, or an old one in a file that may not run.",
    ),
)

MISSING_NAME = Rule(
    name="missing-export",
    check="code.imports",
    severity=Severity.ERROR,
    summary="A name that a first-party module does not define or export.",
    reason="The import fails, or the name is undefined where it is used.",
    help="Use a name that the module has, or define and export this one.",
    bad=(
        Example({**_DATES, "app.py": "from dates import parse_datetime\n"}),
        Example({**_TEXT, "app.js": 'import { slugify } from "./text.js";\n'}),
    ),
    good=(Example({**_TEXT, "app.js": 'import { slug } from "./text.js";\n'}),),
    exemptions=(
        _OPTIONAL,
        "Modules that compute their names: `__getattr__`, `globals()`, `module.exports = value`.",
        "Modules with a star re-export of a third-party or generated module.",
        "Components, and modules with a `.d.ts` or `.pyi` file.",
        "A workspace package that is not built, unless the change removes the name.",
    ),
)

UNDECLARED_PACKAGE = Rule(
    name="undeclared-package",
    check="code.imports",
    severity=Severity.WARNING,
    summary="An import of a third-party package that no manifest or lock file declares.",
    reason="A clean install lacks it. If the name was invented, anyone can publish malware as it.",
    help="Check that this is the package you mean before you install it. Then declare it.",
    bad=(Example({**_REQUIREMENTS, "app.py": "import yaml_tools\n"}),),
    good=(Example({**_REQUIREMENTS, "app.py": "import yaml\n"}),),
    cwe=(829,),
    exemptions=(
        "Notebooks, and files with no manifest in their folder or above it.",
        "Optional imports: in a `try` block, under an `if`, or after `pytest.importorskip`.",
        "Names that a bundler's config mentions, and modules that a framework provides.",
    ),
)

# A finding, and the files that would make it wrong if a build creates one of them.
_Pending = tuple[Finding, tuple[str, ...]]


def _collect(file: CodeFile) -> Module:
    if file.script:
        from qualint.rules.code.imports import javascript

        return javascript.collect(file)
    from qualint.rules.code.imports import python

    return python.collect(file)


class _Check:
    def __init__(self, project: Project[Module]) -> None:
        self._run, self._facts = project.run, project.facts
        self._deleted, self._is_python = project.run.scope.deleted, project.language == "python"
        self._modules = modules_of(project.run.repository, project.language)
        self._importers, self._build = Importers(project), Build(project.run.repository)
        self._exports, self._setup = cache(self._read_exports), cache(self._with_conftests)

    def search(self) -> bytes:
        found: dict[tuple[str, str, str], _Pending] = {}
        for path, imports in self._importers.affected():
            self._modules.manifests.declared(dirname(path))  # so that a broken one is reported
            for finding, tried in [each for one in imports for each in self._check(path, one)]:
                evidence = self._importers.evidence(path)
                may_run = evidence or self._importers.area(path) is Area.SOURCE
                if may_run and not self._build.creates(path, tried):
                    involves = finding.involves + self._importers.settings + evidence[1:]
                    pending = replace(finding, involves=involves), tried
                    found.setdefault((path, finding.rule, finding.subject), pending)
        return encode((list(found.values()), self._modules.manifests.errors))

    def _check(self, path: str, imported: Import) -> Iterator[_Pending]:
        located = self._modules.find(path, specifier := imported.specifier)
        # A change to `sys.path` can make a name mean another module, if there is another.
        may_differ = not (located.is_unique or specifier.startswith("."))
        changes_path = may_differ and any(self._facts[f].changes_path for f in self._setup(path))
        if changes_path and self._deleted.isdisjoint(located.tried):
            return
        if located.status is Status.THIRD_PARTY:
            yield from self._check_package(path, imported)
        elif located.status in RESOLVED:
            yield from self._check_names(path, imported, located)
        elif self._is_missing(located) and not self._may_be_added(path, specifier):
            yield self._no_module(path, imported, located.tried + located.depends_on), located.tried

    def _is_missing(self, located: Located) -> bool:
        """That the change deletes one of its candidates shows that an import meant our module."""
        return located.status is Status.MISSING or not self._deleted.isdisjoint(located.tried)

    def _no_module(self, path: str, imported: Import, involves: tuple[str, ...]) -> Finding:
        specifier, advice, severity = imported.specifier, MISSING_MODULE.help, Severity.ERROR
        if other := next(filter(None, map(self._run.repository.in_other_case, involves)), None):
            advice = f"The letter case differs from `{other}`. {advice}"
        elif moved := [new for new, old in self._run.scope.renamed.items() if old in involves]:
            advice = f"It was renamed to `{moved[0]}`. {advice}"
        elif self._deleted.isdisjoint(involves) and not self._is_sure(path, imported, involves):
            severity = Severity.WARNING
        message = f"Cannot find the module `{specifier}`."
        details = {"severity": severity, "help": advice, "subject": specifier, "involves": involves}
        return MISSING_MODULE.finding(path, imported.line, message, cell=imported.cell, **details)

    def _is_sure(self, path: str, imported: Import, tried: tuple[str, ...]) -> bool:
        """Whether the module must be at this path. Some files run from a copy, or by a loader."""
        importers, specifier = self._importers, imported.specifier
        is_relative = specifier.startswith(".")
        if imported.is_unsure or self._build.may_supply(path, specifier, tried):
            return False
        if self._is_python and not is_relative:  # its package was found, and that is ours
            is_elsewhere = self._modules.alternatives(path, specifier)
            return not (is_elsewhere or importers.mentioning([f"={specifier}"]))
        if re.search(r"/.*\.json$", specifier):
            return False  # a tool or a deployment may write it
        if is_relative and importers.area(path) is Area.EXAMPLES:  # the rest may be kept elsewhere
            return False
        return bool(importers.evidence(path)) or not importers.has_old_breaks(dirname(path))

    def _check_package(self, path: str, imported: Import) -> Iterator[_Pending]:
        own, manifests = self._facts[path].own_packages, self._modules.manifests
        if not (missing := self._modules.undeclared(path, imported.specifier, own or frozenset())):
            return
        (name, tried), (_, listed, locks) = missing, manifests.declared(dirname(path))
        places = [f"`{each}`" for each in listed] if own is None else ["its script metadata"]
        if deleted := tuple(self._deleted.intersection(tried)):
            yield self._no_module(path, imported, deleted), deleted
        elif name and places and imported.is_needed and manifests.errors.keys().isdisjoint(listed):
            message = f"The package `{name}` is imported, but not declared in {places[0]}."
            details = {"subject": name, "involves": listed + locks}
            yield UNDECLARED_PACKAGE.finding(path, imported.line, message, **details), tried

    def _check_names(self, path: str, imported: Import, located: Located) -> Iterator[_Pending]:
        if "?" in imported.specifier:  # a bundler's loader decides what it exports
            return
        for wanted, line, _ in imported.names:
            outer, _, name = wanted.rpartition(".")
            if name not in ("", "*") and not self._has(located.files, outer or name):
                use = replace(imported, specifier=submodule(imported.specifier, outer), line=line)
                yield from self._check_name(path, use, name)

    def _check_name(self, path: str, imported: Import, name: str) -> Iterator[_Pending]:
        module = self._modules.find(path, imported.specifier)
        sources = self._sources(module.files)
        inner = first_of(self._submodules(path, imported.specifier, name))
        if inner.status in RESOLVED:
            return
        is_removed = not self._deleted.isdisjoint(inner.tried) or self._removes(sources, name)
        is_absent = is_removed or (module.status, inner.status) == (Status.FOUND, Status.MISSING)
        if is_absent and self._lacks(path, imported.specifier, name):  # which may search all files
            involves = (*sources, *inner.tried, *module.tried, *module.depends_on)
            finding = replace(self._no_name(path, imported, name, module.path), involves=involves)
            if not is_removed and (imported.is_unsure or self._may_be_built(path, module, inner)):
                finding = replace(finding, severity=Severity.WARNING)
            yield replace(finding, cell=imported.cell), inner.tried

    def _submodules(self, path: str, specifier: str, name: str) -> list[Located]:
        """A name that is taken from a Python package may be a submodule instead."""
        find = self._modules.find
        packages = (f for f in self._sources(find(path, specifier).files) if "__init__.py" in f)
        more = [find(each, f".{name}") for each in packages]
        return [find(path, submodule(specifier, name)), *more] if self._is_python else []

    def _may_be_built(self, path: str, module: Located, inner: Located) -> bool:
        is_package = (module.path or "__init__.py").endswith("__init__.py")
        return is_package and self._build.may_supply(path, "", inner.tried)

    def _lacks(self, path: str, specifier: str, name: str) -> bool:
        files = self._modules.find(path, specifier).files
        others = self._modules.alternatives(path, specifier)
        if others == [""] and self._removes(self._sources(files), name):
            others = []  # an alias that we cannot follow led to the file that had the name
        return not (
            self._has([*files, *others], name)
            or re.fullmatch(_BUILT_IN, name)
            or self._importers.mentioning([f"={name}", *(f"={key_of(f)}.*" for f in files)])
        )

    def _removes(self, sources: list[str], name: str) -> bool:
        """Whether the change takes the name out of one of the files, which confirms a guess."""
        repository, scope = self._run.repository, self._run.scope
        has_name = re.compile(rf"(?<![\w$]){re.escape(name)}(?![\w$])".encode()).search
        old = {f: stored_file(repository.root, scope.base, f) for f in scope.changed & {*sources}}
        return any(has_name(old[f]) and not has_name(repository.bytes_or_nothing(f)) for f in old)

    def _no_name(self, path: str, imported: Import, name: str, file: str | None) -> Finding:
        from difflib import get_close_matches

        export = "default export" if name == "default" else f"export `{name}`"
        lacks = f"does not define `{name}`" if self._is_python else f"has no {export}"
        similar = get_close_matches(name, self._exports(file or "") or (), 1, 0.75)
        advice = "".join(f"Did you mean `{each}`? " for each in similar) + MISSING_NAME.help
        module = imported.specifier
        message, subject = f"`{file or module}` {lacks}.", f"{module} {name}"
        return MISSING_NAME.finding(path, imported.line, message, help=advice, subject=subject)

    def _has(self, files: Iterable[str], name: str) -> bool:
        """True when in doubt."""
        return any(names is None or name in names for names in map(self._exports, files))

    def _read_exports(self, path: str) -> set[str] | None:
        names: set[str] = set()
        for source in self._sources([path]):
            if source not in self._facts or (own := self._facts[source].exports) is None:
                return None
            names |= own if source == path or self._is_python else own - {"default"}
        return names

    def _sources(self, files: Iterable[str]) -> list[str]:
        """The files and all that they re-export. `""` is a module that we cannot see."""
        sources = list(files)
        for source in sources:
            for star in self._facts[source].stars if source in self._facts else ():
                target = self._modules.find(source, star)
                found = target.files if target.status is Status.FOUND else ("",)
                sources += [file for file in found if file not in sources]
        return sources

    def _with_conftests(self, path: str) -> list[str]:
        folders = parents(path) if role_of(path) is FileKind.TEST else ()
        files = (path, *(join(folder, "conftest.py") for folder in folders))
        return list(filter(self._facts.__contains__, files))

    def _may_be_added(self, path: str, specifier: str) -> bool:
        """Whether the importer, or a package above the module, can create it at run time."""
        module = specifier.lstrip(".") if self._is_python else ""
        dots = specifier.removesuffix(module)
        outer = (dots + up.replace("/", ".") for up in parents(module.replace(".", "/")))
        files = [file for name in outer if name for file in self._modules.find(path, name).files]
        files += self._setup(path)
        return any(f not in self._facts or self._facts[f].adds_modules for f in files)


def _check_project(project: Project[Module]) -> Iterator[Result]:
    """What git ignores can change with no change to a file, so that part is never cached."""
    run, facts, name = project.run, project.facts, f"{project.language} imports"
    data = run.memoized(
        name,
        lambda: (
            run.repository.content_digest,
            commit_id(run.repository.root, run.scope.base),
            {path: facts.file_digest(path) for path in facts.paths},
        ),
        lambda: _Check(project).search(),
    )
    pending, errors = msgpack.decode(data, type=tuple[list[_Pending], dict[str, str]])
    for path, cause in errors.items():
        if area_of(path, (path,)) is not Area.DATA:
            yield Skipped(path, f"not used to check imports: {cause}")
    hidden = ignored(run.repository, {(each.path, p) for each, tried in pending for p in tried})
    yield from (each for each, tried in pending if hidden.isdisjoint(product([each.path], tried)))


CHECKER = Checker(
    rules=(MISSING_MODULE, MISSING_NAME, UNDECLARED_PACKAGE),
    collect=_collect,
    facts_type=Module,
    check_project=_check_project,
    uses_ignored_files=True,
    watches=lambda path: is_manifest(path) or path.endswith(_WATCHED),
)
