"""Level 2: each file holds what its kind needs."""

import re
from collections.abc import Iterator

from qualint.parsing.frontmatter import opens_frontmatter
from qualint.rules import policy
from qualint.rules.agents.layout import SKILL_FILE
from qualint.rules.team import samples
from qualint.rules.team.item import (
    Counted,
    Doubt,
    Fault,
    Notes,
    agents_of,
    coordinator_of,
    faults,
    item,
    needed,
    rules_of,
    skills_of,
    unless_translated,
)
from qualint.rules.team.procedures.leftovers import leftovers_in
from qualint.rules.team.reading.attribution import attributions
from qualint.rules.team.reading.page import Page
from qualint.rules.team.reading.roster import Agent, names_file
from qualint.rules.team.reading.rule_files import clause_headings
from qualint.rules.team.reading.team import Team, skill_name
from qualint.rules.team.reading.text import is_empty, is_placeholder, prose_of, text_of
from qualint.rules.team.words import Words
from qualint.wording import counted, listed

_LIST_NUMBER = re.compile(r"(?<=\d)\.\d+|\d+\.(?=\d)")


@item(
    "2.1",
    "frontmatter-first",
    finds="An agent, rule or skill whose first line is not `---`.",
    why="Frontmatter that does not start on line 1 is read as ordinary text.",
    mend="Start the file with its frontmatter: no title, comment or blank line before it.",
    bad={"+rules/units.md": "\n---\nname: Units\n---\n"},
    good={"+rules/units.md": "---\nname: Units\n---\n"},
)
def frontmatter_first(team: Team) -> Notes:
    pages = [page for page in team.pages if page is not team.charter]
    for page in needed(pages, "the team has no agents, rules or skills"):
        if not opens_frontmatter(page.text):
            yield Fault(page.path, 1, "Line 1 is not `---`.")
    yield Counted(f"line 1 of {counted(len(pages), 'file')}")


@item(
    "2.2",
    "agent-fields",
    finds="An agent with no `name`, `description` or `model`. A missing `effort` is a warning.",
    why="They decide whether the agent loads, when it is chosen, and what it costs.",
    mend="Give the field a value in the frontmatter.",
    bad={"+agents/lead.md": "---\nname: Lead\ndescription: Plans\n---\n"},
    good={
        "+agents/lead.md": "---\nname: Lead\ndescription: Plans\nmodel: opus\neffort: high\n---\n"
    },
)
def agent_fields(team: Team) -> Notes:
    fields = team.profile.fields
    for agent in agents_of(team):
        yield from faults(agent, policy.missing_fields(agent.frontmatter, fields.agent))
        for fault in faults(agent, policy.missing_fields(agent.frontmatter, fields.agent_advised)):
            yield fault._replace(is_advice=True)
    yield Counted(f"{listed(fields.agent, 5)} in {counted(len(team.agents), 'agent')}")


@item(
    "2.3",
    "section-order",
    finds="An agent without Reasoning, Workflow and Self-Critique, in that order.",
    why="An agent follows its file from the top: it thinks, then works, then checks the work.",
    mend="Add or move the section. A justified Tier 1 agent may leave out Reasoning.",
    bad={"+agents/lead.md": samples.headings("Workflow", "Reasoning", "Self-Critique")},
    good={"+agents/lead.md": samples.headings("Reasoning", "Workflow", "Self-Critique")},
)
def section_order(team: Team) -> Notes:
    order = team.sections.agent_order
    for agent in agents_of(team):
        required = [name for name in order if not _may_omit(team, agent, name)]
        yield from faults(agent, policy.missing_sections(agent.body, required))
        yield from faults(agent, policy.misordered_sections(agent.body, order))
    yield Counted(f"the order of {listed(order, 5)} in {counted(len(team.agents), 'agent')}")


def _may_omit(team: Team, agent: Agent, section: str) -> bool:
    return section in team.sections.tier_1_may_omit and agent.is_tier_1


@item(
    "2.4",
    "reasoning-slots",
    finds="A Reasoning section without its four slots, or a Self-Critique without its five checks.",
    why="A slot or check that is not written down is one that the agent skips.",
    mend="Add it as a subsection. A justified Tier 1 agent may use the short form.",
    bad={"+agents/lead.md": samples.headings("Reasoning", "#Knowns", "#Plan")},
    good={"+agents/lead.md": samples.REASONING + samples.SELF_CRITIQUE},
)
def reasoning_slots(team: Team) -> Notes:
    for agent in agents_of(team):
        for name, slots in team.sections.slots.items():
            heading = policy.find_section(agent.body, name)
            if heading is None:
                if not _may_omit(team, agent, name):
                    yield Fault(agent.path, 1, f"There is no `{name}` to hold {listed(slots, 5)}.")
                continue
            short = team.sections.tier_1_slots.get(name, slots) if agent.is_tier_1 else slots
            forms = [list(policy.missing_sections(agent.body, f, heading)) for f in (slots, short)]
            nearest = min(forms, key=len)
            yield from faults(agent, nearest)
    sections = " and ".join(team.sections.slots)
    yield Counted(f"the subsections of {sections} in {counted(len(team.agents), 'agent')}")


@item(
    "2.5",
    "agent-sections",
    finds="An agent without Boundaries, Uncertainty Protocol or its three kinds of example.",
    why="They tell the agent where its work ends, and when to stop and ask.",
    mend="Add the section. Each example is a subsection of Examples, with its kind in the title.",
    bad={"+agents/lead.md": samples.headings("Boundaries", "Examples", "#Normal case")},
    good={
        "+agents/lead.md": samples.headings("Boundaries", "Uncertainty Protocol") + samples.EXAMPLES
    },
)
def agent_sections(team: Team) -> Notes:
    required = team.sections.agent_required
    for agent in agents_of(team):
        yield from faults(agent, policy.missing_sections(agent.body, required))
        yield from _missing_examples(team, agent, [])
    yield Counted(f"{listed(required, 5)} and examples in {counted(len(team.agents), 'agent')}")


def _missing_examples(team: Team, page: Page, file_names: list[str]) -> Iterator[Fault]:
    name, kinds = team.sections.examples, team.sections.example_kinds
    sections = page.headings_like(name)
    titles = [sub.title for heading in sections for sub in page.body.section(heading).headings]
    firsts = map(Words(kinds).pattern.search, [*titles, *file_names])
    shown = {first[0].casefold() for first in firsts if first}
    if missing := [kind for kind in kinds if kind.casefold() not in shown]:
        message = f"No example is marked as: {', '.join(missing)}."
        yield Fault(page.path, page.section_line(name), message, subject="examples")


@item(
    "2.6",
    "coordinator-sections",
    finds="A coordinator that lacks one of its ten sections, or its rule for batches.",
    why="What the coordinator's file leaves out, it improvises differently on each run.",
    mend="Add the section. Parallelism Strategy says that more than 5 items go in batches.",
    bad={"+agents/lead.md": samples.headings("Team Overview", "User Relay")},
    good={"+agents/lead.md": samples.COORDINATOR},
)
def coordinator_sections(team: Team) -> Notes:
    lead, name, words = coordinator_of(team), team.sections.parallelism, team.words
    yield from faults(lead, policy.missing_sections(lead.body, team.sections.coordinator))
    if section := lead.section(name):
        text, line = text_of(section), lead.section_line(name)
        if not words.batch_size.found_in(_LIST_NUMBER.sub("0", text)):
            message = f"`{name}` has no rule for more than {words.batch_size} items."
            yield unless_translated(Fault(lead.path, line, message), text)
        elif not words.batch.found_in(text):
            yield Doubt(lead.path, line, f"`{name}` gives the number, but names no batches.", text)
    yield Counted(f"{counted(len(team.sections.coordinator), 'section')} sought in {lead.path}")


@item(
    "2.7",
    "skill-content",
    finds="A skill without `name`, `description` or its three examples, or one of over 200 lines.",
    why="A skill is chosen by its description and copied from its examples, and it loads whole.",
    mend="Add what is missing. Move detail into a Markdown file beside `SKILL.md`, and name it.",
    bad={"+skills/scaling/SKILL.md": samples.FIELDS},
    good={"+skills/scaling/SKILL.md": samples.FIELDS + samples.EXAMPLES},
)
def skill_content(team: Team) -> Notes:
    limit = team.profile.limits.skill_lines
    for skill in skills_of(team):
        files = team.files_of(skill)
        yield from faults(
            skill, policy.missing_fields(skill.frontmatter, team.profile.fields.skill)
        )
        examples = [file.replace("_", " ") for file in files if file.startswith("examples/")]
        yield from _missing_examples(team, skill, examples)
        if len(skill.body.lines) > limit and not _is_bundle(skill, files):
            yield from faults(skill, policy.excess_lines(skill.body.lines, limit))
    yield Counted(f"fields, examples and length of {counted(len(team.skills), 'skill')}")


def _is_bundle(skill: Page, files: list[str]) -> bool:
    """Whether it names another Markdown file of its own. The agent checks judge the letter case."""
    parts = {file.rpartition("/")[2].lower() for file in files if file != SKILL_FILE}
    return any(names_file(skill.text.lower(), part) for part in parts if part.endswith(".md"))


@item(
    "2.8",
    "rule-content",
    finds="A rule without its fields or its four sections, or one of over 100 lines.",
    why="A rule can be enforced only if it says whom it binds, and what counts as breaking it.",
    mend="Add what is missing, or split the rule.",
    bad={"+rules/units.md": samples.FIELDS + samples.headings("Rule Content")},
    good={"+rules/units.md": samples.RULE},
)
def rule_content(team: Team) -> Notes:
    sections, limit = team.sections, team.profile.limits.rule_lines
    for rule in rules_of(team):
        stood_for = {
            sections.rule_content: bool(clause_headings(team, rule)),
            sections.exceptions: team.words.no_exceptions.found_in(prose_of(rule.body)),
        }
        required = [name for name in sections.rule_required if not stood_for.get(name)]
        yield from faults(rule, policy.missing_fields(rule.frontmatter, team.profile.fields.rule))
        yield from faults(rule, policy.missing_sections(rule.body, required))
        yield from faults(rule, policy.excess_lines(rule.body.lines, limit))
        if (violations := rule.section(sections.violations)) and is_empty(violations):
            line = rule.section_line(sections.violations)
            yield Fault(rule.path, line, f"`{sections.violations}` is empty.")
    yield Counted(f"fields, sections and length of {counted(len(team.rules), 'rule')}")


@item(
    "2.9",
    "source-attribution",
    finds="An external skill whose Source Attribution lacks one of its four labels.",
    why="Without them, nobody can credit the skill, check its licence or bring it up to date.",
    mend="Give Origin, Integration, Retrieved and Modifications a value each. `None` is one.",
    bad={"+skills/scaling/SKILL.md": "## Source Attribution\n- Origin: https://example.org/a\n"},
    good={"+skills/scaling/SKILL.md": samples.ATTRIBUTION},
)
def source_attribution(team: Team) -> Notes:
    skills_of(team)
    skills = [one for one in attributions(team) if one.is_external or team.licence_of(one.skill)]
    for one in needed(skills, "no skill is external, or has a licence of its own"):
        path, line = one.skill.path, one.skill.section_line(team.sections.attribution)
        if not one.is_external:
            message = f"`{skill_name(one.skill)}` has a licence of its own, and may be a copy."
            yield Doubt(team.licence_of(one.skill) or path, 1, message)
            continue
        for name in team.profile.fields.attribution:
            if (label := one.labels.get(name)) is None:
                yield Fault(path, line, f"This external skill gives no `{name}`.", one.planned_in)
            elif is_placeholder(label.value, team.words.unfinished):
                yield Fault(path, label.line, f"`{name}` is not filled in.")
    yield Counted(f"the attribution of {counted(len(skills), 'skill')}")


@item(
    "2.10",
    "agent-length",
    finds="An agent of over 300 lines.",
    why="The whole file is the agent's prompt, and long prompts are followed less well.",
    mend="Move procedures into skills, and shared instructions into rules.",
    bad={"+agents/lead.md": "# Lead\n" + "\n" * 299 + "Line 301.\n"},
    good={"+agents/lead.md": "# Lead\n"},
)
def agent_length(team: Team) -> Notes:
    limit = team.profile.limits.agent_lines
    for agent in agents_of(team):
        yield from faults(agent, policy.excess_lines(agent.body.lines, limit))
    longest = max(len(agent.body.lines) for agent in team.agents)
    yield Counted(
        f"{counted(len(team.agents), 'agent')}; the longest has {longest} of {limit} lines"
    )


@item(
    "2.11",
    "leftover",
    finds="A stray closing tag of the generator, or a `TODO` or `TBD` where text should be.",
    why="The agents read a leftover as part of their instructions.",
    mend="Remove the tag, or fill in the slot. Text about such marks goes in backticks or quotes.",
    bad={"CLAUDE.md": "# Recipe Team\n\nServings: TBD\n</content>\n"},
    good={"CLAUDE.md": "# Recipe Team\n\nLeave no `TBD` in a recipe.\n"},
)
def leftovers(team: Team) -> Notes:
    for page in needed(team.all_markdown, "the team has no Markdown files"):
        yield from leftovers_in(page, team.words)
    yield Counted(
        f"stray tags and unfinished slots sought in {counted(len(team.all_markdown), 'file')}"
    )
