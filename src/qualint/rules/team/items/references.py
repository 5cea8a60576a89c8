"""Items 3.3 to 3.6: the agents and plans that files refer to exist and agree."""

import re
from collections.abc import Iterator

from qualint.parsing.markdown import Markdown
from qualint.rules.team import examples
from qualint.rules.team.item import (
    Evidence,
    ItemResults,
    ManualReview,
    Violation,
    agents_of,
    coordinator_of,
    design_phase,
    item,
    require,
)
from qualint.rules.team.items.paths import dead_references, references
from qualint.rules.team.items.structure import KEBAB_CASE
from qualint.rules.team.model.attribution import Attribution, attributions
from qualint.rules.team.model.design_log import PlanEntry, patterns_in, urls_in
from qualint.rules.team.model.page import Page
from qualint.rules.team.model.roster import Agent
from qualint.rules.team.model.team import Team, skill_name
from qualint.rules.team.model.text import Text, heads, is_placeholder, labels, text_of
from qualint.rules.team.stable_keys import stable_key
from qualint.rules.team.words import excerpt, name_key, without_brackets
from qualint.wording import counted, did_you_mean, listed

_ENTRY = re.compile(r"(?:[(（][^()（）]*+[)）]|`[^`]*+`|[^,，、])+")
_CODE = re.compile(r"(?P<listed>(?:^|[(/,&+]|\b(?:and|or|except)) ?\**+)?`(?P<name>[^`]++)`")
_PATH = re.compile(r"(?<![\w./-])[\w./-]*?(?:/|\.md\b)[\w./-]*+", re.ASCII)
_ASCII_WORD = re.compile(r"[a-z0-9]+")


@item(
    "3.3",
    "unknown-user",
    summary="An unknown agent in a rule's Applicability or a skill's Users section.",
    reason="A rule for an agent that was renamed or removed applies to nobody.",
    help="Name an agent of the team, or remove the entry.",
    bad={"+rules/units.md": examples.section("Applicability", "Applies to: `pastry-cook`")},
    good={
        "+rules/units.md": examples.section("Applicability", "Applies to: `pastry-cook`"),
        "+agents/kitchen/pastry-cook.md": "# Pastry Cook\n",
    },
)
def users_exist(team: Team) -> ItemResults:
    lists = require(list(_user_lists(team)), "no rule or skill says which agents it is for")
    for page, section, values in lists:
        files = [one for one in references(page, section, "agents") if one.path.endswith(".md")]
        yield from dead_references(team, page, files)
        for value in values:
            is_group = team.words.group.found_in(value.text)
            for entry in filter(None, map(str.strip, _ENTRY.findall(value.text))):
                yield from _check_entry(team, page, Text(value.line, entry), is_group)
    total = sum(len(values) for _, _, values in lists)
    yield Evidence(f"{counted(total, 'list')} of users in {counted(len(lists), 'file')}")


def _user_lists(team: Team) -> Iterator[tuple[Page, Markdown, list[Text]]]:
    for rule in team.rules:
        if section := rule.section(team.sections.applicability):
            found = labels(section, team.profile.fields.applies_to)
            yield rule, section, [part for label in found for part in label.parts]
    for skill in team.skills:
        for section in filter(None, map(skill.section, team.sections.skill_users)):
            yield skill, section, heads(section, top_only=True)


def _check_entry(
    team: Team, page: Page, entry: Text, is_group: bool
) -> Iterator[Violation | ManualReview]:
    is_clear = is_group or team.roster.names.named_in(without_brackets(entry.text))
    unknown = [code for code in _CODE.finditer(entry.text) if _is_unknown_name(team, code["name"])]
    for code in unknown:
        name = code["name"]
        # One word in a remark may be a tool: "all agents that run `git`".
        if is_clear and "-" not in name and code["listed"] is None:
            message = f"`{name}` is not a known agent, skill or rule. It may be a tool."
            yield ManualReview(page.path, entry.line, message, stable_key("maybe-user", name))
        else:
            yield _unknown_user(team, page, entry.line, name)
    if not unknown and not is_clear:
        yield _no_agent_named(page, entry)


def _no_agent_named(page: Page, entry: Text) -> ManualReview:
    quote = excerpt(entry.text)
    message = f'"{quote}" does not match any agent in this team.'
    return ManualReview(page.path, entry.line, message, stable_key("no-agent-named", quote))


def _unknown_user(team: Team, page: Page, line: int, name: str) -> Violation:
    hint = did_you_mean(name, [agent.stem for agent in team.agents])
    message = f"Unknown agent, skill or rule: `{name}`.{hint}"
    return Violation(page.path, line, message, name, team.deleted(named=name))


def _is_unknown_name(team: Team, code: str) -> bool:
    if not KEBAB_CASE.fullmatch(code) or name_key(code) in team.roster.names.by_name:
        return False
    files = [*map(skill_name, team.skills), *(rule.stem for rule in team.rules)]
    return code not in files and not any(code in agent.groups for agent in team.agents)


@item(
    "3.4",
    "unlisted-worker",
    summary="A worker that is missing from the coordinator's Subordinate Agent List.",
    reason="The coordinator never assigns work to an agent that it does not know about.",
    help="Add the agent to the list, or remove its file.",
    bad={
        "+agents/lead.md": examples.section("Subordinate Agent List", "cook"),
        "+agents/kitchen/baker.md": "# Baker\n",
    },
    good={
        "+agents/lead.md": examples.section("Subordinate Agent List", "baker"),
        "+agents/kitchen/baker.md": "# Baker\n",
    },
)
def subordinates_listed(team: Team) -> ItemResults:
    lead, name = coordinator_of(team), team.sections.subordinates
    section = require(lead.section(name), f"the coordinator has no {name} (see 2.6)")
    named, line = team.roster.names.named_in(text_of(section)), lead.section_line(name)
    for worker in team.roster.workers:
        if worker not in named:
            message = f"`{worker.stem}` is missing from `{name}`."
            key = stable_key("unlisted-worker", name, worker.stem)
            yield Violation(lead.path, line, message, key, (worker.path,))
    yield Evidence(
        f"{counted(len(team.roster.workers), 'worker')} compared with {lead.path}:{line}"
    )


_PLAN = ".worklog/202503/recipe-team/phase-2-planning/decisions.md"
_PLANNED = {"CLAUDE.md": "# Recipe Team\n", "+skills/scaling/SKILL.md": examples.ATTRIBUTION}


@item(
    "3.5",
    "attribution-unlike-plan",
    summary="A skill whose Origin or Pattern differs from the design log's plan for it.",
    reason="The skill that was installed is not the one that was chosen and reviewed.",
    help="Correct the attribution, or record the change of plan in the design log.",
    bad={**_PLANNED, _PLAN: "## scaling\nPattern B, from https://example.org/scaling\n"},
    good={**_PLANNED, _PLAN: "## scaling\nPattern A, from https://example.org/scaling\n"},
)
def attribution_as_planned(team: Team) -> ItemResults:
    skills = require(
        [one for one in attributions(team) if one.labels], "no skill has an attribution"
    )
    plans = design_phase(team, 2)
    for one in skills:
        if one.plan is None:
            line, name = one.skill.section_line(team.sections.attribution), skill_name(one.skill)
            message, key = f"The design log has no plan for `{name}`.", stable_key("no-plan", name)
            yield ManualReview(one.skill.path, line, message, key, _label_text(one))
        else:
            yield from _compare(team, one, one.plan)
    yield Evidence(f"{counted(len(skills), 'attribution')} compared with {plans[0].path}")


def _label_text(one: Attribution) -> str:
    return "\n".join(label.value for label in one.labels.values())


def _compare(team: Team, one: Attribution, plan: PlanEntry) -> Iterator[Violation | ManualReview]:
    fields, path = team.profile.fields, one.skill.path
    planned, stated = patterns_in(plan.text), patterns_in(one.value(fields.integration))
    urls, origin = urls_in(plan.text), one.value(fields.origin)
    if len(planned) == 1 and stated and planned.isdisjoint(stated):
        message = f"The skill says Pattern {min(stated)}, but {plan.path} says {min(planned)}."
        key = stable_key("other-pattern", min(stated), plan.path, min(planned))
        yield Violation(path, one.labels[fields.integration].line, message, key, one.planned_in)
    if urls and _is_elsewhere(origin, urls) and not is_placeholder(origin, team.words.unfinished):
        message = f"`{fields.origin}` does not match the URL in {plan.path}: {listed(sorted(urls))}"
        key = stable_key("other-origin", fields.origin, plan.path, listed(sorted(urls)))
        yield Violation(path, one.labels[fields.origin].line, message, key, one.planned_in)
    elif len(planned) != 1 or not stated or urls.isdisjoint(urls_in(origin)):
        name = skill_name(one.skill)
        message = f"The plan for `{name}` does not confirm both its Pattern and its URL."
        key = stable_key("vague-plan", name)
        yield ManualReview(plan.path, plan.line, message, key, plan.text + _label_text(one))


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
    summary="An agent that other files call by two different names.",
    reason="A model that sees two names assumes that there are two agents.",
    help="Make the file's name and its `name` field agree, and use that one name everywhere.",
    bad={**_COOK, "+rules/units.md": "The chef weighs in grams.\n"},
    good={**_COOK, "+agents/kitchen/cook.md": "---\nname: Cook\n---\n"},
)
def one_name_each(team: Team) -> ItemResults:
    for agent in agents_of(team):
        words = [set(_ASCII_WORD.findall(name)) for name in agent.names]
        if len(words) == 2 and words[0] - words[1] and words[1] - words[0]:
            yield _two_names(team, agent)
        yield from _unknown_partners(team, agent)
    yield Evidence(
        f"the names of {counted(len(team.agents), 'agent')}; other concepts are not compared"
    )


def _two_names(team: Team, agent: Agent) -> Violation | ManualReview:
    users: dict[str, list[str]] = {name: [] for name in agent.names}
    for page in (page for page in team.pages if page is not agent):
        text = _PATH.sub(" ", text_of(page.body))
        for name in {name_key(m[0]) for m, _ in team.roster.names.mentions(text)} & users.keys():
            users[name].append(page.path)
    by_stem, by_name = users.values()
    name, line = agent.field_text("name"), agent.field_line("name")
    if not (by_stem and by_name):
        message = f"The file is named `{agent.stem}`, but its `name` field is `{name}`."
        return ManualReview(agent.path, line, message, stable_key("two-names", agent.stem, name))
    message = f"{by_stem[0]} calls this agent `{agent.stem}`, but {by_name[0]} calls it `{name}`."
    rarer = by_stem if len(by_stem) < len(by_name) else by_name
    return Violation(agent.path, line, message, agent.stem, tuple(rarer))


def _unknown_partners(team: Team, agent: Agent) -> Iterator[ManualReview]:
    words = team.words
    for name in (team.sections.collaboration, team.sections.subordinates):
        for line, head in heads(agent.section(name), top_only=True):
            is_label = name_key(head).title() in (team.sections.upstream, team.sections.downstream)
            is_vague = any(w.found_in(head) for w in (words.group, words.outsider, words.nobody))
            if not (is_label or is_vague or team.roster.names.named_in(head)):
                yield _no_agent_named(agent, Text(line, head))
