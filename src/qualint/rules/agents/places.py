"""Questions about where a path lies, which need no file's content."""

import posixpath
import re
from collections.abc import Iterator
from itertools import pairwise

from qualint.rules.agents.kinds import Kind
from qualint.rules.agents.layout import SKILL_FILE, AgentFile, join
from qualint.rules.agents.vocabulary import words
from qualint.workspace.repository import Repository
from qualint.workspace.scope import parents

MEMORY_FILES = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md")
SKILL_MATERIAL = words("assets templates examples")
_SAMPLE_FOLDERS = words("node_modules vendor fixtures testdata test tests")
_COLLECTIONS = ("skills", "plugins")  # in these, `test` is just a name
_ILLUSTRATION_FOLDERS = words("templates samples evals expected expected_outputs expected-outputs")
_ILLUSTRATION_NAME = re.compile(r"CHANGELOG\.|(?:sample|example)[-_]|.*[-_]template\.md")
# `email-template.md` may be a working command, so the word must be set apart.
_BLANK_FORM = re.compile(r"(?:^|/)(?:_[^/]*template[^/]*|[^/]+\.template|TEMPLATE)\.md$")
_PORTABLE_HOME = re.compile(r"(?:^|/)\.(?:agents|codex|github|cursor)/skills/")


def is_sample(root: str) -> bool:
    """Whether a tree with this root is someone else's, or a test's."""
    steps = pairwise(["", *root.split("/")])
    return any(name in _SAMPLE_FOLDERS and above not in _COLLECTIONS for above, name in steps)


def is_skill_material(repository: Repository, path: str) -> bool:
    """Whether it lies in a skill's assets, templates or examples, which may be anything."""
    return any(
        posixpath.basename(folder) in SKILL_MATERIAL
        and repository.is_file(join(posixpath.dirname(folder), SKILL_FILE))
        for folder in parents(path)
    )


def is_illustration(file: AgentFile) -> bool:
    """Whether its place tells of a template, a sample or a history, whose paths need not exist."""
    inner = file.path.removeprefix(f"{file.skill}/")
    if is_blank_form(file.path):
        return True
    if file.kind is Kind.SUPPORTING:
        *folders, name = inner.split("/")
        return bool(_ILLUSTRATION_NAME.match(name) or _ILLUSTRATION_FOLDERS.intersection(folders))
    return file.kind is Kind.COMMAND and is_among_illustrations(inner)


def is_blank_form(path: str) -> bool:
    """Whether its name says that it is there to be copied and filled in."""
    return _BLANK_FORM.search(path) is not None


def is_among_illustrations(path: str) -> bool:
    return posixpath.basename(posixpath.dirname(path)) in _ILLUSTRATION_FOLDERS


def may_be_the_users(path: str, file: AgentFile) -> bool:
    """In a shipped file, `CLAUDE.md` or `.github/x.md` may mean the project that installs it."""
    is_hidden = path.startswith(".") and not is_explicitly_relative(path)
    return file.is_shipped and (is_hidden or path in MEMORY_FILES)


def is_explicitly_relative(path: str) -> bool:
    return path.startswith(("./", "../"))


def is_readme(path: str) -> bool:
    return posixpath.basename(path).casefold() == "readme.md"


def is_offered_as_skill(path: str) -> bool:
    """Whether clients or installers look for a SKILL.md here. Deeper down it may be a program's."""
    return path.count("/") < 2 or path.startswith("skills/") or "/." in f"/{path}"


def is_in_portable_home(path: str) -> bool:
    """Whether clients other than Claude Code load skills from here."""
    return _PORTABLE_HOME.search(path) is not None


def holder(path: str, marker: str) -> str | None:
    """The folder that holds `marker`, such as `.cursor/rules`, if the path is it or lies in it."""
    above, found, _ = f"/{path}/".rpartition(f"/{marker}/")
    return above.removeprefix("/") if found else None


def walk(repository: Repository, folder: str) -> Iterator[str]:
    """All that is not a folder below this one, through symlinks. Each real folder is read once."""
    pending, seen = [folder], set()
    while pending:
        path = pending.pop()
        if not repository.is_dir(path):
            if path != folder:
                yield path
        elif (real := repository.resolve(path)) not in seen and not _leads_up(real, path, folder):
            seen.add(real)
            pending += [join(path, name) for name in reversed(repository.list_dir(path))]


def _leads_up(real: str | None, path: str, start: str) -> bool:
    """A link to a folder above the start would bring in the whole repository."""
    return path != start and real in list(parents(start))
