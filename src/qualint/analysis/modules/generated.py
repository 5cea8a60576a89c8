"""Missing modules that a build or a deployment may create."""

import re
from functools import cache, cached_property
from posixpath import basename, commonpath, dirname, splitext

from qualint.workspace.repository import Repository
from qualint.workspace.scope import parents
from qualint.workspace.text import decode

_GENERATED = (
    r"(?:^|/)_*gen(?:erated)?_*/|[._]gen(?:erated)?\.|(?:^|/)(?:_+version_*|\w+_pb2\w*)\.py$"
)
# Where JS tools write. In Python these are ordinary package names.
_OUTPUT = (
    r"(?:^|/)(?:node_modules|dist|build|target|virtual|wailsjs"
    r"|\.[a-z][\w-]*(?<!\.server)(?<!\.client))/|wasm|typechain|\.node\.ts$"
)
_MAY_BE_OUTPUT = r"(.*/|)(pkg|lib|out|esm?|cjs)(?=/)"
_CODE = r"(?:\.d)?\.(?:[cm]?[jt]sx?|pyi?|json|node|vue|svelte)$"
_JS_FOLDER = r"\.[cm]?js/(?:index|package)\."  # which `*.js` matches too
_NATIVE = (".c", ".cc", ".cpp", ".cu", ".rs", ".pyx", ".f90")
_NATIVE_BUILDS = ("setup.py", "pyproject.toml", "Cargo.toml", "CMakeLists.txt", "meson.build")
_BUILD_FILE = (
    r"(?i)(?:package|tsconfig[^/]*)\.json$|(?:docker|make|just)file|\.(?:sh|toml|(?<!lock.)ya?ml)$"
    r"|\.prisma$|config\.json$"
    r"|(?:scripts/|\.config|build|generat|codegen|plugin|setup|gulp|grunt)[^/]*\.(?:[cm]?[jt]s|py)$"
)
_COPIED = r"^COPY (?!--from).*/{0}/?\s*$|\b(?:cp|rsync) -\w+ (?:\S*/)?{0}/? ".format  # a folder
# What a module is compiled from, or copied from by each developer: `user.proto`, `keys_example.py`.
_ORIGIN = (
    r"(?i)(.+)\.(?:proto|thrift|fbs|ui|qrc|g4|res?|fs)$"
    r"|(?:example|sample)[._-](\w+)\.|(.+)[_-](?:example|sample|template)\."
)
_RENAMES = (
    r"mainFiles|DirectoryNamed|moduleSuffixes|extensions\W*\[[^\]]*(?:less|s[ac]ss|\w\.[jt]s)"
)
_SERVED = r"(?:^|/)(?:public|static|www)/"
_USE_OR_COMMENT = r"""\bfrom ["']|\b(?:require|import)[ (]|^\s*(?:#|//|/?\*)"""


class Build:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._text = cache(lambda path: decode(repository.bytes_or_nothing(path)).text)

    def creates(self, importer: str, tried: tuple[str, ...]) -> bool:
        """`tried` are the files that would satisfy the import."""
        shared = commonpath([importer, *tried[:1]])
        is_output = any(self._is_output(path, path.removeprefix(shared)) for path in tried[:2])
        return is_output or any(map(self._is_compiled, tried[:1]))

    def may_supply(self, importer: str, specifier: str, tried: tuple[str, ...]) -> bool:
        """Whether anything hints that a tool, a server or a person provides one of these files."""
        stem, is_file = re.subn(r"/__init__\.py$|\.ts$", "", "".join(tried[:1]))
        folders = [up for up in parents(stem) if not self._repository.exists(up)]
        return bool(is_file) and (
            bool(folders and re.search(_SERVED, importer))  # a URL need not be a path on disk
            or self._is_named(specifier, min([stem, *folders], key=len))
            or self._has_origin(stem)
            or self._may_be_renamed(stem)
        )

    def _is_named(self, specifier: str, missing: str) -> bool:
        """Whether a build file has the end of the missing path, copies it, or maps the import."""
        name = re.escape(basename(missing))
        setting = rf"""\\\./{name}\b|["']{re.escape(specifier)}["']\s*:|{_COPIED(name)}"""
        for file in (file for file in self._build_files if basename(missing) in self._text(file)):
            parts = map(re.escape, missing.removeprefix(f"{dirname(file)}/").split("/")[-2:])
            pattern = re.compile(rf"(?<![\w-]){'[/.]'.join(parts)}(?![\w-]|/\*)|{setting}")
            text = re.sub(r"""["'], *["']""", "/", self._text(file))  # as in `join("src", "api")`
            lines = (line for line in text.split("\n") if "sconfig" not in file or "Dir" in line)
            if any(pattern.search(line) and not re.search(_USE_OR_COMMENT, line) for line in lines):
                return True
        return False

    def _has_origin(self, stem: str) -> bool:
        """Whether a file beside it may be its source."""
        siblings = self._repository.list_dir(dirname(stem))
        return any("".join(m) in basename(stem) for f in siblings for m in re.findall(_ORIGIN, f))

    def _may_be_renamed(self, stem: str) -> bool:
        """Whether a bundler's own settings may pick a folder or another file of this name."""
        list_dir, start = self._repository.list_dir, f"{basename(stem)}."
        is_near = list_dir(stem) or any(each.startswith(start) for each in list_dir(dirname(stem)))
        return bool(is_near) and any(re.search(_RENAMES, self._text(f)) for f in self._build_files)

    def _is_output(self, path: str, below_importer: str) -> bool:
        """A committed `lib` or `pkg` holds source. A missing one beside `src` is built from it."""
        found, exists = re.match(_MAY_BE_OUTPUT, path), self._repository.exists
        is_built = (
            found and not exists(found[0]) and (found[2] == "pkg" or exists(f"{found[1]}src"))
        )
        is_output = not path.endswith(".py") and (is_built or re.search(_OUTPUT, below_importer))
        return bool(is_output or re.search(_GENERATED, below_importer))

    def _is_compiled(self, path: str) -> bool:
        name, paths = basename(dirname(path)), self._repository.paths
        pattern = rf"""["'.(\s]{re.escape(name)}["'\s]"""
        is_named = (re.search(pattern, self._text(p)) for p in paths if p.endswith(_NATIVE_BUILDS))
        may_be = path.endswith("/__init__.py") and any(p.endswith(_NATIVE) for p in paths)
        return may_be and (name.startswith("_") or any(is_named))

    @cached_property
    def _build_files(self) -> list[str]:
        return list(filter(re.compile(_BUILD_FILE).search, self._repository.paths))


def ignored(repository: Repository, missing: set[tuple[str, str]]) -> set[tuple[str, str]]:
    """Of these pairs of an importer and a file that it lacks, those whose file git ignores.

    A rule for a whole type of code, like `*.js` in a TypeScript project, proves nothing. It shows
    in that a file of that type beside the importer would be ignored, unlike the importer.
    """
    twins = {pair: splitext(pair[0])[0] + "".join(re.findall(_CODE, pair[1])) for pair in missing}
    found = repository.ignored(set(twins.values()).union(*missing))
    specific = (pair for pair, twin in twins.items() if twin not in found or pair[0] in found)
    return {pair for pair in specific if pair[1] in found and not re.search(_JS_FOLDER, pair[1])}
