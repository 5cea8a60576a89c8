"""Where a skill came from, according to the skill itself and the design log."""

from typing import NamedTuple

from qualint.rules.team.model.design_log import PlanEntry, patterns_in
from qualint.rules.team.model.page import Page
from qualint.rules.team.model.team import Team, skill_name
from qualint.rules.team.model.text import Label, labels
from qualint.rules.team.words import Names

_INSTALLED = {"A", "B"}  # Pattern C only inspired a new skill


class Attribution(NamedTuple):
    skill: Page
    labels: dict[str, Label]
    plan: PlanEntry | None

    @property
    def is_external(self) -> bool:
        planned = patterns_in(self.plan.text) if self.plan else set()
        return bool(self.labels or (planned and planned <= _INSTALLED))

    @property
    def planned_in(self) -> tuple[str, ...]:
        return (self.plan.path,) if self.plan else ()

    def value(self, label: str) -> str:
        return self.labels[label].value if label in self.labels else ""


def attributions(team: Team) -> list[Attribution]:
    names = Names(
        (name, skill)
        for skill in team.skills
        for name in (skill_name(skill), skill.field_text("name")[:200])
    )
    plans = team.design_log.plan_entries(names) if team.design_log else {}
    return [Attribution(skill, _labels(team, skill), plans.get(skill)) for skill in team.skills]


def _labels(team: Team, skill: Page) -> dict[str, Label]:
    section = skill.section(team.sections.attribution)
    found = {name: labels(section, [name]) for name in team.profile.fields.attribution}
    return {name: matches[0] for name, matches in found.items() if matches}
