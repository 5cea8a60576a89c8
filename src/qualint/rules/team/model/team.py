"""A team's files, read once for all items."""

import posixpath
from functools import cached_property

from qualint.errors import UnreadableFileError
from qualint.parsing.document import Document, ParseError
from qualint.parsing.json import parse_json
from qualint.rules.agents.layout import SKILL_FILE
from qualint.rules.agents.locations import is_readme, walk
from qualint.rules.team.model.design_log import DesignLog, find_design_log
from qualint.rules.team.model.page import MAX_PAGE_BYTES, Page
from qualint.rules.team.model.roster import Agent, Roster
from qualint.rules.team.profile import Profile
from qualint.rules.team.words import name_key
from qualint.workspace.repository import Repository
from qualint.workspace.scope import Scope, parents


class Team:
    """Paths are relative to the repository's root."""

    def __init__(
        self,
        repository: Repository,
        root: str,
        profile: Profile,
        design_log: str | None = None,
        deleted: frozenset[str] = frozenset(),
    ) -> None:
        self.repository, self.root, self.profile = repository, root, profile
        self.words, self.sections = profile.words, profile.sections
        self.scope = root or "."
        self.name = posixpath.basename(root) or repository.root.name
        self.claude_md_path = posixpath.join(root, profile.files.charter)
        self.settings_path = self.path("settings.json")
        self.entry_path = self.path("skills", profile.files.entry_skill, SKILL_FILE)
        self._design_log_setting, self._deleted = design_log, deleted
        self._pages: dict[str, Page] = {}

    def path(self, *parts: str) -> str:
        """A path in `.claude/`."""
        return posixpath.join(self.root, ".claude", *parts)

    def page(self, path: str) -> Page:
        if path not in self._pages:
            self._pages[path] = Page(self.repository, path)
        return self._pages[path]

    def is_touched(self, scope: Scope) -> bool:
        if any(map(scope.touches, (self.path(), self.claude_md_path, *self.required_paths))):
            return True
        logs = self._design_log_setting or any(
            self.profile.files.design_logs in p for p in scope.changed
        )
        return bool(logs and self.design_log and scope.touches(self.design_log.folder))

    @property
    def required_paths(self) -> list[str]:
        return [posixpath.join(self.root, name) for name in self.profile.files.also_required]

    def deleted(self, *folder: str, named: str | None = None) -> tuple[str, ...]:
        """The files that the checked change removes from a folder of `.claude/`."""
        gone = (path for path in sorted(self._deleted) if self.path(*folder) in parents(path))
        return tuple(p for p in gone if named is None or name_key(named) in _own_names(p))

    @cached_property
    def tree(self) -> dict[str, list[str]]:
        """The files in `agents`, `rules` and `skills`, at any depth."""
        tops = ("agents", "rules", "skills")
        return {top: sorted(walk(self.repository, self.path(top))) for top in tops}

    def _markdown_in(self, top: str) -> list[str]:
        return [p for p in self.tree[top] if p.endswith(".md") and not is_readme(p)]

    @cached_property
    def claude_md(self) -> Page | None:
        return self._optional(self.claude_md_path)

    @cached_property
    def entry_skill(self) -> Page | None:
        return self._optional(self.entry_path)

    def _optional(self, path: str) -> Page | None:
        is_there = self.repository.is_file(path) or self.repository.is_symlink(path)
        return self.page(path) if is_there else None

    @cached_property
    def agents(self) -> list[Agent]:
        folder = self.path("agents")
        agents = [
            Agent(self.repository, p, folder, self.profile) for p in self._markdown_in("agents")
        ]
        self._pages.update({agent.path: agent for agent in agents})
        return agents

    @cached_property
    def roster(self) -> Roster:
        return Roster(self.agents, self.entry_skill, self.profile)

    @cached_property
    def rules(self) -> list[Page]:
        return [self.page(path) for path in self._markdown_in("rules")]

    @cached_property
    def skills(self) -> list[Page]:
        names = self.repository.list_dir(self.path("skills"))
        pages = (self._optional(self.path("skills", name, SKILL_FILE)) for name in names)
        return [page for page in pages if page]

    def files_of(self, skill: Page) -> list[str]:
        """Relative to the skill's folder."""
        prefix = f"{skill.folder}/"
        return [
            path.removeprefix(prefix) for path in self.tree["skills"] if path.startswith(prefix)
        ]

    def licence_of(self, skill: Page) -> str | None:
        names = self.repository.list_dir(skill.folder)
        return next((f"{skill.folder}/{n}" for n in names if n.upper().startswith("LICENSE")), None)

    @cached_property
    def pages(self) -> list[Page]:
        """CLAUDE.md, agents, rules and skills."""
        return [*filter(None, [self.claude_md]), *self.agents, *self.rules, *self.skills]

    @cached_property
    def all_markdown(self) -> list[Page]:
        """`pages`, with the READMEs and the skills' other Markdown files."""
        others = (path for paths in self.tree.values() for path in paths if path.endswith(".md"))
        return list(dict.fromkeys([*self.pages, *map(self.page, others)]))

    @cached_property
    def unreadable(self) -> dict[str, str]:
        """The files that cannot be read, each with the cause."""
        pages = [*self.all_markdown, *(self.design_log.pages if self.design_log else [])]
        return {
            page.path: page.unreadable
            for page in pages
            if page.unreadable and not self.repository.is_excluded(page.path)
        }

    @cached_property
    def settings_or_error(self) -> Document | ParseError:
        try:
            if not self.repository.is_file(self.settings_path):
                is_ignored = self.repository.ignored([self.settings_path])
                raise ParseError("git ignores the file" if is_ignored else "the file is missing")
            document = parse_json(self.repository.read_text(self.settings_path, MAX_PAGE_BYTES))
        except UnreadableFileError as error:
            return ParseError(error.cause)
        except ParseError as error:
            return error
        return (
            document
            if isinstance(document.data, dict)
            else ParseError("the top level is not a JSON object")
        )

    @property
    def settings(self) -> Document | None:
        found = self.settings_or_error
        return found if isinstance(found, Document) else None

    @cached_property
    def design_log(self) -> DesignLog | None:
        if self._design_log_setting:
            folder = self._design_log_setting.replace("\\", "/").replace("{team}", self.name)
            return DesignLog(self.repository, posixpath.normpath(folder))
        headings = self.claude_md.body.headings[:1] if self.claude_md else []
        names = [self.name, *(heading.title for heading in headings)]
        return find_design_log(self.repository, self.root, self.profile.files.design_logs, names)


def skill_name(skill: Page) -> str:
    return posixpath.basename(skill.folder)


def _own_names(path: str) -> list[str]:
    """A file's stem and its folder's name."""
    return [name_key(part) for part in path.removesuffix(".md").split("/")[-2:]]
