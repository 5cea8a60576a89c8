"""A team's agents, and their roles."""

import re
from functools import cached_property

from qualint.rules.policy import title_matches
from qualint.rules.team.model.page import Page
from qualint.rules.team.model.text import Text, is_placeholder, labels
from qualint.rules.team.profile import Profile
from qualint.rules.team.words import Names, name_key, without_brackets
from qualint.workspace.repository import Repository


class Agent(Page):
    def __init__(self, repository: Repository, path: str, agents: str, profile: Profile) -> None:
        super().__init__(repository, path)
        self.groups = path.removeprefix(agents).split("/")[1:-1]  # its folders in `agents/`
        self._profile = profile

    @cached_property
    def names(self) -> list[str]:
        """Its file stem, then its `name` if that differs, each as words in lower case."""
        return list(
            dict.fromkeys(filter(None, map(name_key, (self.stem, self.field_text("name")[:200]))))
        )

    @property
    def description(self) -> str:
        return self.field_text("description")

    @cached_property
    def duties(self) -> list[Text]:
        section = self.section(self._profile.sections.duties)
        items = section.items if section else []
        return [Text(i.line, i.block.plain) for i in items if i.depth == 0 and i.block]

    @cached_property
    def is_tier_1(self) -> bool:
        tier = self._profile.sections.tier_1
        titles = (
            heading.title.replace("：", ": ").replace(":  ", ": ") for heading in self.body.headings
        )
        longer = re.compile(re.escape(tier) + r"\d", re.IGNORECASE)
        if not any(title_matches(title, tier) and not longer.search(title) for title in titles):
            return False
        reasons = labels(self.body, self._profile.fields.tier_1_justification)
        return not all(is_placeholder(r.value, self._profile.words.unfinished) for r in reasons)

    def is_named_as_file(self, text: str) -> bool:
        return names_file(text, self.file_name)


def names_file(text: str, file_name: str) -> bool:
    return bool(re.search(rf"(?<![A-Za-z0-9_-]){re.escape(file_name)}(?![A-Za-z0-9])", text))


def _only(agents: list[Agent]) -> Agent | None:
    return agents[0] if len(agents) == 1 else None


def _started_by(entry_skill: Page | None, agents: list[Agent]) -> Agent | None:
    return _only([a for a in agents if entry_skill and a.is_named_as_file(entry_skill.text)])


class Roster:
    def __init__(self, agents: list[Agent], entry_skill: Page | None, profile: Profile) -> None:
        self._words = profile.words
        self.top_level = [agent for agent in agents if not agent.groups]
        self.coordinator = _only(self.top_level) or _started_by(entry_skill, agents)
        self.workers = [agent for agent in agents if agent is not self.coordinator]
        names = [(name, agent) for agent in agents for name in agent.names]
        title = [(self._words.coordinator, self.coordinator)] if self.coordinator else []
        self.names = Names([*names, *title])

    @cached_property
    def process_reviewer(self) -> Agent | None:
        marks = self._words.process_reviewer
        by_name = [agent for agent in self.workers if marks.found_in(*agent.names)]
        described = [agent for agent in self.workers if marks.found_in(agent.description)]
        # A maker's description may only say that it acts on retrospectives.
        described.sort(key=lambda agent: not self._looks_like_reviewer(agent))
        return next(iter(by_name or described), None)

    @cached_property
    def reviewers(self) -> list[Agent]:
        """The agents that review deliverables, which excludes the process reviewer."""
        others = (agent for agent in self.workers if agent is not self.process_reviewer)
        return list(filter(self._looks_like_reviewer, others))

    @cached_property
    def makers(self) -> list[Agent]:
        """The workers that are not reviewers."""
        reviewing = {self.process_reviewer, *self.reviewers}
        return [agent for agent in self.workers if agent not in reviewing]

    def named_by_head(self, head: str) -> list[Agent]:
        """The agents that a list item is about. Names in brackets count only as a fallback."""
        if self._words.nobody.starts(head.lstrip("*_( ")):
            return []
        return self.names.named_in(without_brackets(head)) or self.names.named_in(head)

    def _looks_like_reviewer(self, agent: Agent) -> bool:
        in_folder = any(group in self._words.reviewer_folders for group in agent.groups)
        return in_folder or self._words.reviewer.found_in(*agent.names)
