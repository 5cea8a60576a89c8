"""Matches each file's imports against the repository's modules and manifests."""

from collections.abc import Iterator
from functools import cache

from msgspec.structs import replace

from qualint.analysis.modules import Located, Locator, Status
from qualint.analysis.modules.located import folder_of, join
from qualint.model import Finding, Skipped
from qualint.rules.api import Result
from qualint.rules.code.checker import Project
from qualint.rules.code.imports.affected import Importers
from qualint.rules.code.imports.exports import Exports
from qualint.rules.code.imports.facts import Import, Module, submodule
from qualint.rules.code.imports.rules import MISSING_MODULE, MISSING_NAME, UNDECLARED_PACKAGE
from qualint.rules.code.samples import is_sample
from qualint.workspace.scope import parents

# A finding, and the files that would make it wrong if a build creates one of them.
_Pending = tuple[Finding, tuple[str, ...]]


class ImportCheck:
    def __init__(self, project: Project[Module]) -> None:
        self._run, self._facts = project.run, project.facts
        self._is_python = project.language == "python"
        self._locator = Locator(project.run.repository)
        self._modules = self._locator.python if self._is_python else self._locator.javascript
        self._importers = Importers(project, self._locator)
        self._exports = Exports(project.facts, self._locator)
        self._conftest_changes_path = cache(self._has_path_hack)

    def results(self) -> Iterator[Result]:
        found: dict[tuple[str, str, str], _Pending] = {}
        for path, imports in self._importers.affected():
            for imported in () if is_sample(path) else imports:
                for finding, tried in self._check(path, imported):
                    found.setdefault((path, finding.rule, finding.subject), (finding, tried))
        if found:
            from qualint.analysis.modules.generated import Generated

            generated = Generated(self._run.repository, [tried for _, tried in found.values()])
            for finding, tried in found.values():
                if not generated.has(finding.path, tried):
                    yield replace(finding, involves=finding.involves + self._importers.settings)
        for path, cause in self._modules.reader.errors.items():
            yield Skipped(path, f"not used to check imports: {cause}")

    def _check(self, path: str, imported: Import) -> Iterator[_Pending]:
        specifier = imported.specifier
        located = self._modules.find(path, specifier)
        if located.status in (Status.UNKNOWN, Status.GUESSED):
            return
        if (
            self._is_python
            and not specifier.startswith(".")
            and self._depends_on_path(path, located)
        ):
            return
        if located.status is Status.THIRD_PARTY:
            yield from self._check_package(path, imported)
        elif located.status is Status.FOUND:
            yield from self._check_names(path, imported, located)
        elif not (self._is_python and self._may_be_added(path, specifier)):
            yield self._no_module(path, imported, located.tried + located.depends_on), located.tried

    def _no_module(self, path: str, imported: Import, involves: tuple[str, ...]) -> Finding:
        hint = ""
        if other := next(filter(None, map(self._run.repository.in_other_case, involves)), None):
            hint = f"The letter case differs from `{other}`. "
        elif moved := [new for new, old in self._run.scope.renamed.items() if old in involves]:
            hint = f"It was renamed to `{moved[0]}`. "
        message = f"Cannot find the module `{imported.specifier}`."
        details = {"cell": imported.cell, "subject": imported.specifier, "involves": involves}
        return MISSING_MODULE.finding(
            path, imported.line, message, help=hint + MISSING_MODULE.help, **details
        )

    def _check_package(self, path: str, imported: Import) -> Iterator[_Pending]:
        own = self._facts[path].own_packages
        missing = self._modules.undeclared(path, imported.specifier, own)
        if missing is None:
            return
        # A library imports a real optional dependency in the function that needs it.
        is_optional = imported.is_conditional or (imported.is_deferred and missing.is_well_known)
        if deleted := tuple(self._run.scope.deleted.intersection(missing.tried)):
            yield self._no_module(path, imported, deleted), deleted
        elif missing.is_reportable and not is_optional and imported.cell is None:
            where = "its script metadata" if own is not None else f"`{missing.manifests[0]}`"
            message = f"The package `{missing.name}` is imported, but not declared in {where}."
            details = {"subject": missing.name, "involves": missing.manifests}
            yield UNDECLARED_PACKAGE.finding(path, imported.line, message, **details), missing.tried

    def _check_names(self, path: str, imported: Import, located: Located) -> Iterator[_Pending]:
        if "?" in imported.specifier:  # a bundler's loader decides what it exports
            return
        wanted = [(imported.specifier, located, name, line) for name, line in imported.names]
        for name, member, line in imported.members:
            if not (name and self._exports.has(located, name)):
                specifier = submodule(imported.specifier, name)
                wanted.append((specifier, self._modules.find(path, specifier), member, line))
        for specifier, module, name, line in wanted:
            if module.status is Status.FOUND and not self._exports.has(module, name):
                yield from self._check_name(
                    path, replace(imported, specifier=specifier, line=line), name
                )

    def _check_name(self, path: str, imported: Import, name: str) -> Iterator[_Pending]:
        submodules = self._exports.submodules(path, imported.specifier, name)
        is_missing = all(each.status is Status.MISSING for each in submodules)
        is_builtin = name.startswith("__") and name.endswith("__") and name != "__version__"
        if is_missing and not is_builtin and not self._importers.mentioning([f"={name}"]):
            tried = tuple(file for each in submodules for file in each.tried)
            yield self._no_name(path, imported, name, tried), tried

    def _no_name(self, path: str, imported: Import, name: str, tried: tuple[str, ...]) -> Finding:
        from difflib import get_close_matches

        module = self._modules.find(path, imported.specifier)
        export = "default export" if name == "default" else f"export `{name}`"
        lacks = f"does not define `{name}`" if self._is_python else f"has no {export}"
        known = sorted(self._exports.of(module.path or "") or ())
        hint = "".join(
            f"Did you mean `{each}`? " for each in get_close_matches(name, known, 1, 0.75)
        )
        return MISSING_NAME.finding(
            path,
            imported.line,
            f"`{module.path or imported.specifier}` {lacks}.",
            help=hint + MISSING_NAME.help,
            cell=imported.cell,
            subject=f"{imported.specifier} {name}",
            involves=(*self._exports.sources(module), *tried, *module.tried, *module.depends_on),
        )

    def _depends_on_path(self, path: str, located: Located) -> bool:
        """A change to `sys.path` can make a name mean another module, if there is another."""
        if not (self._facts[path].changes_path or self._conftest_changes_path(folder_of(path))):
            return False
        return not (located.path and self._locator.python.is_unique(located.path))

    def _has_path_hack(self, folder: str) -> bool:
        conftest = join(folder, "conftest.py")
        if conftest in self._facts and self._facts[conftest].changes_path:
            return True
        return bool(folder) and self._conftest_changes_path(folder_of(folder))

    def _may_be_added(self, path: str, specifier: str) -> bool:
        """Whether the importer, or a package above the module, can create it at run time."""
        module = specifier.lstrip(".")
        dots = specifier.removesuffix(module)
        outer = (dots + up.replace("/", ".") for up in parents(module.replace(".", "/")))
        files = [file for name in outer if name for file in self._modules.find(path, name).files]
        return any(f not in self._facts or self._facts[f].adds_modules for f in (path, *files))
