"""One entry point for both languages."""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING

from qualint.analysis.modules.located import Located
from qualint.workspace.repository import Repository

if TYPE_CHECKING:
    from qualint.analysis.modules.javascript import JavaScriptModules
    from qualint.analysis.modules.python import PythonModules

PYTHON_MANIFEST = re.compile(
    r"(?:^|/)(?:pyproject\.toml|setup\.(?:cfg|py)|Pipfile|pixi\.toml|tox\.ini"
    r"|[\w.-]*environment[\w.-]*\.ya?ml|(?:[\w.-]*requirements[\w.-]*|requirements/[\w.-]+)"
    r"\.(?:txt|in|pip))$"
)
PYTHON_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml", "Pipfile.lock", "pixi.lock")
NODE_LOCKS = ("package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock")
_NODE_MANIFEST = re.compile(r"(?:^|/)(?:package\.json|deno\.jsonc?)$|[tj]sconfig.*\.json$")


def is_python(path: str) -> bool:
    return path.endswith((".py", ".pyi", ".ipynb"))


def is_manifest(path: str) -> bool:
    """Whether a change to this file can change what imports resolve to, or what is declared."""
    is_lock = path.endswith(PYTHON_LOCKS + NODE_LOCKS)
    return is_lock or bool(_NODE_MANIFEST.search(path) or PYTHON_MANIFEST.search(path))


class Locator:
    """Resolves imports from the repository's files alone. Results are memoized."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository

    def find(self, importer: str, specifier: str) -> Located:
        """`specifier` is a dotted module name (with leading dots if relative) or a JS string."""
        return (self.python if is_python(importer) else self.javascript).find(importer, specifier)

    def declared_packages(self, path: str) -> frozenset[str]:
        """The packages in the manifests at or above a file's folder, without lock files.

        Python names are distributions, in normalized form: `flask-login`.
        """
        if is_python(path):
            return self.python.projects.declared(path).packages
        return self.javascript.packages.declared(path).packages

    @cached_property
    def python(self) -> PythonModules:
        from qualint.analysis.modules.python import PythonModules

        return PythonModules(self._repository)

    @cached_property
    def javascript(self) -> JavaScriptModules:
        from qualint.analysis.modules.javascript import JavaScriptModules

        return JavaScriptModules(self._repository)
