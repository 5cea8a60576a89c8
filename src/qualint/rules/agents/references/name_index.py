"""The names by which Claude Code knows the agents, skills and commands of each tree."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from msgspec import Struct, field

from qualint.rules.agents.file_types import AGENTS, FileType
from qualint.rules.agents.known_names import folded
from qualint.rules.agents.layout import AgentFile, AgentLayout, Member, Tree, join


class Names(Struct):
    """Those of one tree, without a plugin's prefix."""

    agents: dict[str, str] = field(default_factory=dict)  # folded -> as written
    agent_files: dict[str, str] = field(default_factory=dict)  # folded stem -> the agent's name
    skills: dict[str, str] = field(default_factory=dict)  # name -> path; commands too

    def has(self, name: str, *, is_agent: bool) -> bool:
        return folded(name) in self.agents if is_agent else name in self.skills

    def listing(self, *, is_agent: bool) -> list[str]:
        return list(self.agents.values() if is_agent else self.skills)


class NameIndex:
    def __init__(self, layout: AgentLayout) -> None:
        self._layout = layout
        self._names: dict[Tree, Names] = {}

    def names(self, tree: Tree) -> Names:
        if tree not in self._names:
            self._names[tree] = names = Names()
            for member in tree.members:
                self._add(names, member)
            if tree.is_plugin:
                names.skills = {**dict.fromkeys(self._other_commands(tree), ""), **names.skills}
        return self._names[tree]

    def homes(self, file: AgentFile) -> list[Tree]:
        """The trees whose names a file can use, its own first."""
        paths = (file.path, *file.seen_as)
        projects = (tree for path in paths for tree in self._layout.projects_above(path))
        return list(dict.fromkeys([*filter(None, [file.plugin]), *projects]))

    def plugins_named(self, name: str) -> list[Tree]:
        return self._plugins_by_name.get(folded(name), [])

    def plugin_agents_named(self, name: str) -> list[tuple[Tree, str]]:
        """Each plugin that has such an agent, in any subfolder, with the name to call it by."""
        return self._plugin_agents.get(folded(name), [])

    def misplaced_skill(self, plugins: list[Tree], name: str) -> str | None:
        """The file of this skill, if one of the plugins has it in the wrong place."""
        paths = (stray.path for stray in self._layout.strays if stray.tree in plugins)
        endings = (f"/{name}/skill.md".casefold(), f"/{name}.md".casefold())
        return next((path for path in paths if path.casefold().endswith(endings)), None)

    @cached_property
    def shared_skills(self) -> dict[str, str]:
        """Those that need no prefix wherever they are installed."""
        trees = (*self._layout.plugins.values(), self._layout.portable)
        return {name: path for tree in trees for name, path in self.names(tree).skills.items()}

    @cached_property
    def _plugins_by_name(self) -> dict[str, list[Tree]]:
        by_name = defaultdict(list)
        for plugin in self._layout.plugins.values():
            for name in plugin.names:
                by_name[folded(name)].append(plugin)
        return by_name

    @cached_property
    def _plugin_agents(self) -> dict[str, list[tuple[Tree, str]]]:
        by_name = defaultdict(list)
        for plugin in self._layout.plugins.values():
            for name in self.names(plugin).agents.values():
                full_name = ":".join([*plugin.names[:1], name])
                by_name[folded(name.rpartition(":")[2])].append((plugin, full_name))
        return by_name

    def _add(self, names: Names, member: Member) -> None:
        facts = self._layout.facts_of(member.path)
        if member.kind in AGENTS:
            folders, colon, stem = member.label.rpartition(":")
            prefix = folders + colon if member.kind is FileType.PLUGIN_AGENT else ""
            name = prefix + (facts.name or stem)
            names.agents[folded(name)] = names.agent_files[folded(stem)] = name
            if facts.is_unread:
                names.agents[folded(prefix + stem)] = prefix + stem
        elif member.kind is not FileType.RULE:
            names.skills[member.label] = names.skills[facts.name or member.label] = member.path

    def _other_commands(self, plugin: Tree) -> Iterator[str]:
        """Those that the manifest defines inline, and workflows, which start the same way."""
        workflows = ["workflows"]
        for _, manifest in plugin.manifests:
            yield from manifest.inline_commands
            workflows += [listed.path for listed in manifest.paths if listed.field == "workflows"]
        for path in workflows:
            inside = self._layout.repository.list_dir(join(plugin.root, path))
            yield from (posixpath.basename(name).partition(".")[0] for name in inside)
            if posixpath.splitext(path)[1]:
                yield posixpath.basename(path).partition(".")[0]
