"""What the `code.imports` check caches about one file's imports and exports."""

from msgspec import Struct

# A `try` with this many statements that catches everything is not there to make an import optional.
LONG_TRY = 5


class Import(Struct, array_like=True, gc=False):
    specifier: str
    line: int
    # Each name that is taken from the module, with its line and the local name. "" is the whole
    # module, and "a.b" is an attribute of the imported name `a`, which may be a submodule.
    names: list[tuple[str, int, str]] = []
    is_needed: bool = True  # else it may be of an optional dependency
    cell: int | None = None
    is_unsure: bool = False  # it is under a feature flag, or in a notebook, which may `%cd`


class Module(Struct, array_like=True):
    imports: list[Import]  # without the optional ones
    exports: frozenset[str] | None  # None if they are computed at run time
    stars: list[str]  # the modules that it re-exports whole
    assigned: list[str] = []  # what it adds: a name, `module.*` for any, or a whole module
    changes_path: bool = False  # it edits `sys.path`
    adds_modules: bool = False  # it edits `sys.modules` or `__path__`
    own_packages: frozenset[str] | None = None  # from inline script metadata


def submodule(specifier: str, name: str) -> str:
    return specifier + name if specifier.endswith(".") or not name else f"{specifier}.{name}"
