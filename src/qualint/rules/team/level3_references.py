"""Level 3: what the files say of one another is true."""

import re
from collections.abc import Iterator

from qualint.parsing.markdown import Markdown
from qualint.rules.team import samples
from qualint.rules.team.item import (
    Counted,
    Doubt,
    Fault,
    Notes,
    agents_of,
    coordinator_of,
    design_phase,
    item,
    needed,
)
from qualint.rules.team.level1_structure import KEBAB_CASE
from qualint.rules.team.procedures.paths import dead_references, references
from qualint.rules.team.reading.attribution import Attribution, attributions
from qualint.rules.team.reading.design_log import PlanEntry, patterns_in, urls_in
from qualint.rules.team.reading.page import Page
from qualint.rules.team.reading.roster import Agent
from qualint.rules.team.reading.team import Team, skill_name
from qualint.rules.team.reading.text import Text, heads, is_placeholder, labels, text_of
from qualint.rules.team.words import excerpt, name_key, without_brackets
from qualint.wording import counted, did_you_mean, listed

_ENTRY = re.compile(r"(?:[(（][^()（）]*+[)）]|`[^`]*+`|[^,，、])+")
_CODE = re.compile(r"(?P<listed>(?:^|[(/,&+]|\b(?:and|or|except)) ?\**+)?`(?P<name>[^`]++)`")
_PATH = re.compile(r"(?<![\w./-])[\w./-]*?(?:/|\.md\b)[\w./-]*+", re.ASCII)
_ASCII_WORD = re.compile(r"[a-z0-9]+")


def _paths_exist(team: Team, folder: str) -> Notes:
    total = 0
    for agent in agents_of(team):
        found = list(references(agent.body, folder))
        total += len(found)
        yield from dead_references(team, agent, found)
    yield Counted(
        f"{counted(total, 'path')} into {folder}/ in {counted(len(team.agents), 'agent')}"
    )


@item(
    "3.1",
    "dead-skill-path",
    finds="A `skills/...` path in an agent that does not exist.",
    why="The agent goes looking for the skill, and then works without it.",
    mend="Correct the path, or add the skill.",
    bad={"+agents/lead.md": "Use `skills/scaling/SKILL.md`.\n"},
    good={
        "+agents/lead.md": "Use `skills/scaling/SKILL.md`.\n",
        "+skills/scaling/SKILL.md": "# Scaling\n",
    },
)
def skill_paths(team: Team) -> Notes:
    return _paths_exist(team, "skills")


@item(
    "3.2",
    "dead-rule-path",
    finds="A `rules/...` path in an agent that does not exist.",
    why="The agent is told to obey a rule that it cannot read.",
    mend="Correct the path, or add the rule.",
    bad={"+agents/lead.md": "Obey `rules/units.md`.\n"},
    good={"+agents/lead.md": "Obey `rules/units.md`.\n", "+rules/units.md": "# Units\n"},
)
def rule_paths(team: Team) -> Notes:
    return _paths_exist(team, "rules")


@item(
    "3.3",
    "unknown-user",
    finds="A rule's Applicability, or a skill's Users, that names an agent the team does not have.",
    why="A rule for an agent that was renamed or removed binds nobody.",
    mend="Name an agent of the team, or remove the entry.",
    bad={"+rules/units.md": samples.section("Applicability", "Applies to: `pastry-cook`")},
    good={
        "+rules/units.md": samples.section("Applicability", "Applies to: `pastry-cook`"),
        "+agents/kitchen/pastry-cook.md": "# Pastry Cook\n",
    },
)
def users_exist(team: Team) -> Notes:
    lists = needed(list(_user_lists(team)), "no rule or skill says which agents it is for")
    for page, section, values in lists:
        files = [one for one in references(section, "agents") if one.path.endswith(".md")]
        yield from dead_references(team, page, files)
        for value in values:
            is_group = team.words.group.found_in(value.text)
            for entry in filter(None, map(str.strip, _ENTRY.findall(value.text))):
                yield from _judge_entry(team, page, Text(value.line, entry), is_group)
    total = sum(len(values) for _, _, values in lists)
    yield Counted(f"{counted(total, 'list')} of users in {counted(len(lists), 'file')}")


def _user_lists(team: Team) -> Iterator[tuple[Page, Markdown, list[Text]]]:
    for rule in team.rules:
        if section := rule.section(team.sections.applicability):
            found = labels(section, team.profile.fields.applies_to)
            yield rule, section, [part for label in found for part in label.parts]
    for skill in team.skills:
        for section in filter(None, map(skill.section, team.sections.skill_users)):
            yield skill, section, heads(section, top_only=True)


def _judge_entry(team: Team, page: Page, entry: Text, is_group: bool) -> Iterator[Fault | Doubt]:
    is_clear = is_group or team.roster.names.named_in(without_brackets(entry.text))
    unknown = [code for code in _CODE.finditer(entry.text) if _is_unknown_name(team, code["name"])]
    for code in unknown:
        name = code["name"]
        # One word in a remark may be a tool: "all agents that run `git`".
        if is_clear and "-" not in name and code["listed"] is None:
            yield Doubt(page.path, entry.line, f"`{name}` is no agent, skill or rule.")
        else:
            yield _unknown_user(team, page, entry.line, name)
    if not unknown and not is_clear:
        yield Doubt(page.path, entry.line, f'"{excerpt(entry.text)}" names no agent.')


def _unknown_user(team: Team, page: Page, line: int, name: str) -> Fault:
    hint = did_you_mean(name, [agent.stem for agent in team.agents])
    message = f"`{name}` is no agent, skill or rule of this team.{hint}"
    return Fault(page.path, line, message, team.deleted(named=name), name)


def _is_unknown_name(team: Team, code: str) -> bool:
    if not KEBAB_CASE.fullmatch(code) or name_key(code) in team.roster.names.by_name:
        return False
    files = [*map(skill_name, team.skills), *(rule.stem for rule in team.rules)]
    return code not in files and not any(code in agent.groups for agent in team.agents)


@item(
    "3.4",
    "unlisted-worker",
    finds="A worker that the coordinator's Subordinate Agent List does not name.",
    why="The coordinator gives no work to an agent that it does not know of.",
    mend="Add the agent to the list, or remove its file.",
    bad={
        "+agents/lead.md": samples.section("Subordinate Agent List", "cook"),
        "+agents/kitchen/baker.md": "# Baker\n",
    },
    good={
        "+agents/lead.md": samples.section("Subordinate Agent List", "baker"),
        "+agents/kitchen/baker.md": "# Baker\n",
    },
)
def subordinates_listed(team: Team) -> Notes:
    lead, name = coordinator_of(team), team.sections.subordinates
    section = needed(lead.section(name), f"the coordinator has no {name} (see 2.6)")
    named, line = team.roster.names.named_in(text_of(section)), lead.section_line(name)
    for worker in team.roster.workers:
        if worker not in named:
            yield Fault(lead.path, line, f"`{name}` does not name `{worker.stem}`.", (worker.path,))
    yield Counted(f"{counted(len(team.roster.workers), 'worker')} sought in {lead.path}:{line}")


_PLAN = ".worklog/202503/recipe-team/phase-2-planning/decisions.md"
_PLANNED = {"CLAUDE.md": "# Recipe Team\n", "+skills/scaling/SKILL.md": samples.ATTRIBUTION}


@item(
    "3.5",
    "attribution-unlike-plan",
    finds="A skill whose Origin or Pattern differs from the design log's plan for it.",
    why="The skill that was installed is not the one that was chosen and vetted.",
    mend="Correct the attribution, or record the change of plan in the design log.",
    bad={**_PLANNED, _PLAN: "## scaling\nPattern B, from https://example.org/scaling\n"},
    good={**_PLANNED, _PLAN: "## scaling\nPattern A, from https://example.org/scaling\n"},
)
def attribution_as_planned(team: Team) -> Notes:
    skills = needed(
        [one for one in attributions(team) if one.labels], "no skill has an attribution"
    )
    plans = design_phase(team, 2)
    for one in skills:
        if one.plan is None:
            line, said = one.skill.section_line(team.sections.attribution), _said(one)
            yield Doubt(
                one.skill.path, line, f"The plan has no entry for `{skill_name(one.skill)}`.", said
            )
        else:
            yield from _compare(team, one, one.plan)
    yield Counted(f"{counted(len(skills), 'attribution')} compared with {plans[0].path}")


def _said(one: Attribution) -> str:
    return "\n".join(label.value for label in one.labels.values())


def _compare(team: Team, one: Attribution, plan: PlanEntry) -> Iterator[Fault | Doubt]:
    fields, path = team.profile.fields, one.skill.path
    planned, stated = patterns_in(plan.text), patterns_in(one.value(fields.integration))
    urls, origin = urls_in(plan.text), one.value(fields.origin)
    if len(planned) == 1 and stated and planned.isdisjoint(stated):
        message = f"This is Pattern {min(stated)}, but {plan.path} plans Pattern {min(planned)}."
        yield Fault(path, one.labels[fields.integration].line, message, one.planned_in)
    if urls and _is_elsewhere(origin, urls) and not is_placeholder(origin, team.words.unfinished):
        message = f"`{fields.origin}` is not what {plan.path} plans: {listed(sorted(urls))}"
        yield Fault(path, one.labels[fields.origin].line, message, one.planned_in)
    elif len(planned) != 1 or not stated or urls.isdisjoint(urls_in(origin)):
        message = f"The plan for `{skill_name(one.skill)}` does not confirm both Pattern and URL."
        yield Doubt(plan.path, plan.line, message, plan.text + _said(one))


def _is_elsewhere(origin: str, planned: set[str]) -> bool:
    """An origin such as `owner/name` may be short for a planned URL."""
    if given := urls_in(origin):
        return planned.isdisjoint(given)
    return not any(short.strip("./") in url for short in _PATH.findall(origin) for url in planned)


_COOK = {
    "+agents/kitchen/cook.md": "---\nname: Chef\n---\n",
    "CLAUDE.md": "The cook plans meals.\n",
}


@item(
    "3.6",
    "two-names",
    finds="An agent that other files call by two different names.",
    why="A model that meets two names takes them for two agents.",
    mend="Make the file's name and its `name` field agree, and use that one name everywhere.",
    bad={**_COOK, "+rules/units.md": "The chef weighs in grams.\n"},
    good={**_COOK, "+agents/kitchen/cook.md": "---\nname: Cook\n---\n"},
)
def one_name_each(team: Team) -> Notes:
    for agent in agents_of(team):
        words = [set(_ASCII_WORD.findall(name)) for name in agent.names]
        if len(words) == 2 and words[0] - words[1] and words[1] - words[0]:
            yield _two_names(team, agent)
        yield from _strangers(team, agent)
    yield Counted(
        f"the names of {counted(len(team.agents), 'agent')}; other concepts are not compared"
    )


def _two_names(team: Team, agent: Agent) -> Fault | Doubt:
    users: dict[str, list[str]] = {name: [] for name in agent.names}
    for page in (page for page in team.pages if page is not agent):
        text = _PATH.sub(" ", text_of(page.body))
        for name in {name_key(m[0]) for m, _ in team.roster.names.mentions(text)} & users.keys():
            users[name].append(page.path)
    by_stem, by_name = users.values()
    name, line = agent.field_text("name"), agent.field_line("name")
    if not (by_stem and by_name):
        return Doubt(agent.path, line, f"`{agent.stem}` is also named `{name}`.")
    message = f"This agent is `{agent.stem}` in {by_stem[0]}, but `{name}` in {by_name[0]}."
    rarer = by_stem if len(by_stem) < len(by_name) else by_name
    return Fault(agent.path, line, message, tuple(rarer), agent.stem)


def _strangers(team: Team, agent: Agent) -> Iterator[Doubt]:
    words = team.words
    for name in (team.sections.collaboration, team.sections.subordinates):
        for line, head in heads(agent.section(name), top_only=True):
            is_label = name_key(head).title() in (team.sections.upstream, team.sections.downstream)
            is_vague = any(w.found_in(head) for w in (words.group, words.outsider, words.nobody))
            if not (is_label or is_vague or team.roster.names.named_in(head)):
                yield Doubt(agent.path, line, f'"{excerpt(head)}" names no agent.')
