"""The files that make up one Claude Code project or plugin."""

import posixpath
from collections.abc import Iterator

from qualint.rules.agents.facts import ListedPath
from qualint.rules.agents.file_types import FileType
from qualint.rules.agents.layout import (
    SKILL_FILE,
    AgentFile,
    AgentLayout,
    Member,
    StrayFile,
    StrayReason,
    Tree,
    join,
)
from qualint.rules.agents.locations import is_in_portable_home, is_readme, walk
from qualint.workspace.folder_names import SKILL_MATERIAL_FOLDERS

_NEVER_READ = (".mcp.json", "mcp.json", "hooks.json")


def claim(
    layout: AgentLayout, path: str, kind: FileType, tree: Tree | None = None
) -> AgentFile | None:
    """Record the real file behind a path, if there is one. The first call sets its type."""
    real = layout.repository.resolve(path)
    if real is None or not layout.repository.is_file(real):
        note_if_dangling(layout, path)
        return None
    if real not in layout.files:
        project = next((above.root for above in layout.projects_above(path)), None)
        layout.files[real] = AgentFile(real, kind, project, layout.plugin_above(real))
    file = layout.files[real]
    if tree and tree.is_plugin:
        file.plugin = file.plugin or tree
    if real != path and path not in file.seen_as:
        file.seen_as.append(path)
    return file


def claim_skill(layout: AgentLayout, path: str, kind: FileType, tree: Tree) -> bool:
    """Whether there is a file behind this path of a SKILL.md."""
    file, folder = claim(layout, path, kind, tree), posixpath.dirname(path)
    if file:
        # A link to `commands/go.md` does not make all of `commands/` the skill's own.
        is_borrowed = posixpath.basename(file.path) != SKILL_FILE
        file.skill = layout.repository.resolve(folder) if is_borrowed else file.folder
        tree.members.append(Member(FileType.SKILL, file.path, posixpath.basename(folder)))
    return file is not None


def note_if_dangling(layout: AgentLayout, path: str) -> None:
    repository = layout.repository
    link = join(repository.resolve(posixpath.dirname(path)) or "", posixpath.basename(path))
    if repository.is_symlink(link) and not repository.exists(link):
        layout.strays.append(StrayFile(StrayReason.DANGLING, link))


def add_project(layout: AgentLayout, tree: Tree) -> None:
    home = join(tree.root, ".claude")
    note_if_dangling(layout, home)
    for name in ("settings.json", "settings.local.json"):
        claim(layout, join(home, name), FileType.SETTINGS)
    for path in (join(home, name) for name in _NEVER_READ):
        if layout.repository.is_file(path):
            layout.strays.append(StrayFile(StrayReason.NEVER_READ, path))
    _add_markdown(layout, tree, join(home, "agents"), FileType.AGENT)
    _add_markdown(layout, tree, join(home, "commands"), FileType.COMMAND)
    _add_markdown(layout, tree, join(home, "rules"), FileType.RULE)
    add_skills(layout, tree, join(home, "skills"))


def add_plugin(layout: AgentLayout, tree: Tree) -> None:
    tree.is_unread |= any(map(_leaves_plugin, _all_listed(tree)))
    for field, kind in (("agents", FileType.PLUGIN_AGENT), ("commands", FileType.COMMAND)):
        if not _replaces_default(tree, field):
            _add_markdown(layout, tree, join(tree.root, field), kind)
        for listed in _listed(tree, field):
            _add_markdown(layout, tree, join(tree.root, listed.path), kind)
    _add_skill(layout, tree, tree.root)
    for folder in dict.fromkeys(_paths(tree, "skills", "skills")):
        if not _add_skill(layout, tree, folder):
            add_skills(layout, tree, folder, strict=folder == join(tree.root, "skills"))
    for path in _paths(tree, "hooks", "hooks/hooks.json"):
        _claim_json(layout, path, FileType.HOOKS, tree)
    for path in _paths(tree, "mcpServers", ".mcp.json"):
        _claim_json(layout, path, FileType.PLUGIN_MCP, tree)


def add_skills(layout: AgentLayout, tree: Tree, folder: str, *, strict: bool = True) -> None:
    """A folder of skills. With `strict`, anything else in it may be a misplaced skill."""
    note_if_dangling(layout, folder)
    for name in layout.repository.list_dir(folder):
        path = join(folder, name)
        if not _add_skill(layout, tree, path) and strict:
            note_if_dangling(layout, path)
            layout.strays += _misplaced_skills(layout, tree, path)


def _add_skill(layout: AgentLayout, tree: Tree, folder: str) -> bool:
    path = join(folder, SKILL_FILE)
    real = layout.repository.resolve(path) or ""
    is_portable = tree is layout.portable or is_in_portable_home(real)
    return claim_skill(
        layout, path, FileType.PORTABLE_SKILL if is_portable else FileType.SKILL, tree
    )


def _misplaced_skills(layout: AgentLayout, tree: Tree, path: str) -> Iterator[StrayFile]:
    repository = layout.repository
    real = repository.resolve(path) or path
    names = [name for name in repository.list_dir(path) if name.casefold() == "skill.md"]
    if repository.is_file(path) and path.endswith(".md") and not is_readme(path):
        yield StrayFile(StrayReason.LOOSE_SKILL, real, tree)
    elif names and SKILL_FILE not in names:
        yield StrayFile(StrayReason.SKILL_IN_OTHER_CASE, join(real, names[0]), tree)
    else:
        yield from (
            StrayFile(StrayReason.DEEP_SKILL, deep, tree) for deep in _deep_skills(layout, real)
        )


def _deep_skills(layout: AgentLayout, group: str) -> Iterator[str]:
    """The outermost skills below a folder that is neither a skill nor a plugin."""
    repository, pending = layout.repository, [group]
    while pending:
        folder = pending.pop()
        name = posixpath.basename(folder)
        if folder in layout.plugins or name in SKILL_MATERIAL_FOLDERS or name.startswith("."):
            continue
        if repository.is_file(join(folder, SKILL_FILE)):
            yield join(folder, SKILL_FILE)
        elif not repository.is_symlink(folder):
            pending += [join(folder, child) for child in repository.list_dir(folder)]


def _add_markdown(layout: AgentLayout, tree: Tree, start: str, kind: FileType) -> None:
    """One file, or all below a folder."""
    is_folder = layout.repository.is_dir(start)
    for path in walk(layout.repository, start) if is_folder else [start]:
        if not path.endswith(".md"):
            note_if_dangling(layout, path)
        elif file := claim(layout, path, kind, tree):
            inner = path[len(start) :].lstrip("/") if is_folder else posixpath.basename(path)
            tree.members.append(Member(kind, file.path, inner[:-3].replace("/", ":")))


def _claim_json(layout: AgentLayout, path: str, kind: FileType, tree: Tree) -> None:
    if path.endswith(".json"):
        claim(layout, path, kind, tree)


def _listed(tree: Tree, field: str) -> Iterator[ListedPath]:
    return (path for path in _all_listed(tree) if path.field == field and not _leaves_plugin(path))


def _all_listed(tree: Tree) -> Iterator[ListedPath]:
    return (path for _, manifest in tree.manifests for path in manifest.paths)


def _leaves_plugin(listed: ListedPath) -> bool:
    """Claude Code rejects a manifest with such a path."""
    return ".." in listed.path.split("/")


def _paths(tree: Tree, field: str, default: str) -> list[str]:
    return [join(tree.root, path) for path in (default, *(p.path for p in _listed(tree, field)))]


def _replaces_default(tree: Tree, field: str) -> bool:
    """If the plugin's own manifest lists them, or each marketplace entry does."""
    listing = [
        (manifest.source is None, any(path.field == field for path in manifest.paths))
        for _, manifest in tree.manifests
    ]
    return (True, True) in listing or (bool(listing) and all(lists for _, lists in listing))
