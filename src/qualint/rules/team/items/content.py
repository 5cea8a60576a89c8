"""Items 2.1 to 2.10: each file has the fields and sections that its type needs."""

import re
from collections.abc import Iterator, Sequence

from qualint.parsing.frontmatter import opens_frontmatter
from qualint.rules import policy
from qualint.rules.agents.layout import SKILL_FILE
from qualint.rules.team import examples
from qualint.rules.team.item import (
    Evidence,
    ItemResults,
    ManualReview,
    Violation,
    agents_of,
    coordinator_of,
    from_policy,
    item,
    require,
    rules_of,
    skills_of,
    unless_translated,
)
from qualint.rules.team.model.attribution import Attribution, attributions
from qualint.rules.team.model.page import Page
from qualint.rules.team.model.roster import Agent, names_file
from qualint.rules.team.model.rule_files import clause_headings
from qualint.rules.team.model.team import Team, skill_name
from qualint.rules.team.model.text import is_empty, is_placeholder, prose_of, text_of
from qualint.rules.team.stable_keys import stable_key
from qualint.rules.team.words import Words
from qualint.wording import counted, listed

_LIST_NUMBER = re.compile(r"(?<=\d)\.\d+|\d+\.(?=\d)")


@item(
    "2.1",
    "frontmatter-first",
    summary="An agent, rule or skill whose first line is not `---`.",
    reason="Frontmatter that does not start on line 1 is read as ordinary text.",
    help="Start the file with its frontmatter: no title, comment or blank line before it.",
    bad={"+rules/units.md": "\n---\nname: Units\n---\n"},
    good={"+rules/units.md": "---\nname: Units\n---\n"},
)
def frontmatter_first(team: Team) -> ItemResults:
    pages = [page for page in team.pages if page is not team.claude_md]
    for page in require(pages, "the team has no agents, rules or skills"):
        if not opens_frontmatter(page.text):
            yield Violation(
                page.path, 1, "Missing frontmatter: line 1 is not `---`.", stable_key("line-1")
            )
    yield Evidence(f"line 1 of {counted(len(pages), 'file')}")


@item(
    "2.2",
    "agent-fields",
    summary="An agent with no `name`, `description` or `model`. A missing `effort` is a warning.",
    reason="These fields decide whether the agent loads, when it is chosen, and what it costs.",
    help="Set the field in the frontmatter.",
    bad={"+agents/lead.md": "---\nname: Lead\ndescription: Plans\n---\n"},
    good={
        "+agents/lead.md": "---\nname: Lead\ndescription: Plans\nmodel: opus\neffort: high\n---\n"
    },
)
def agent_fields(team: Team) -> ItemResults:
    fields = team.profile.fields
    for agent in agents_of(team):
        yield from _missing_fields(agent, fields.agent)
        if not agent.frontmatter_error:
            advised = _missing_fields(agent, fields.agent_advised)
            yield from (violation._replace(is_warning=True) for violation in advised)
    yield Evidence(f"{listed(fields.agent, 5)} in {counted(len(team.agents), 'agent')}")


def _missing_fields(page: Page, names: Sequence[str]) -> Iterator[Violation]:
    """Invalid frontmatter is one error, not one for each field."""
    if error := page.frontmatter_error:
        message = f"Invalid frontmatter, so Claude Code loads none of its fields: {error.cause}."
        yield Violation(page.path, error.line, message, stable_key("invalid-frontmatter"))
    else:
        yield from from_policy(page, policy.missing_fields(page.frontmatter, names))


@item(
    "2.3",
    "section-order",
    summary="An agent without Reasoning, Workflow and Self-Critique, in that order.",
    reason="An agent follows its file from the top: it thinks, then works, then checks the work.",
    help="Add or move the section. A Tier 1 agent with a justification may omit Reasoning.",
    bad={"+agents/lead.md": examples.headings("Workflow", "Reasoning", "Self-Critique")},
    good={"+agents/lead.md": examples.headings("Reasoning", "Workflow", "Self-Critique")},
)
def section_order(team: Team) -> ItemResults:
    order = team.sections.agent_order
    for agent in agents_of(team):
        required = [name for name in order if not _may_omit(team, agent, name)]
        yield from from_policy(agent, policy.missing_sections(agent.body, required))
        yield from from_policy(agent, policy.misordered_sections(agent.body, order))
    yield Evidence(f"the order of {listed(order, 5)} in {counted(len(team.agents), 'agent')}")


def _may_omit(team: Team, agent: Agent, section: str) -> bool:
    return section in team.sections.tier_1_may_omit and agent.is_tier_1


@item(
    "2.4",
    "reasoning-slots",
    summary="Reasoning without its four subsections, or Self-Critique without its five checks.",
    reason="The agent skips any step that is not written down.",
    help="Add the subsection. A Tier 1 agent with a justification may use the short form.",
    bad={"+agents/lead.md": examples.headings("Reasoning", "#Knowns", "#Plan")},
    good={"+agents/lead.md": examples.REASONING + examples.SELF_CRITIQUE},
)
def reasoning_slots(team: Team) -> ItemResults:
    for agent in agents_of(team):
        for name, slots in team.sections.slots.items():
            heading = policy.find_section(agent.body, name)
            if heading is None:
                if not _may_omit(team, agent, name):
                    parts = listed(slots, 5)
                    message = f"Missing section `{name}`, with the subsections {parts}."
                    yield Violation(agent.path, 1, message, stable_key("no-slots", name, parts))
                continue
            short = team.sections.tier_1_slots.get(name, slots) if agent.is_tier_1 else slots
            forms = [list(policy.missing_sections(agent.body, f, heading)) for f in (slots, short)]
            nearest = min(forms, key=len)
            yield from from_policy(agent, nearest)
    sections = " and ".join(team.sections.slots)
    yield Evidence(f"the subsections of {sections} in {counted(len(team.agents), 'agent')}")


@item(
    "2.5",
    "agent-sections",
    summary="An agent without Boundaries, Uncertainty Protocol or its three kinds of example.",
    reason="They tell the agent where its work ends, and when to stop and ask.",
    help="Add the section. Each example is a subsection of Examples, with its kind in the title.",
    bad={"+agents/lead.md": examples.headings("Boundaries", "Examples", "#Normal case")},
    good={
        "+agents/lead.md": examples.headings("Boundaries", "Uncertainty Protocol")
        + examples.EXAMPLES
    },
)
def agent_sections(team: Team) -> ItemResults:
    required = team.sections.agent_required
    for agent in agents_of(team):
        yield from from_policy(agent, policy.missing_sections(agent.body, required))
        yield from _missing_examples(team, agent, [])
    yield Evidence(f"{listed(required, 5)} and examples in {counted(len(team.agents), 'agent')}")


def _missing_examples(team: Team, page: Page, file_names: list[str]) -> Iterator[Violation]:
    name, kinds = team.sections.examples, team.sections.example_kinds
    sections = page.headings_like(name)
    titles = [sub.title for heading in sections for sub in page.body.section(heading).headings]
    firsts = map(Words(kinds).pattern.search, [*titles, *file_names])
    shown = {first[0].casefold() for first in firsts if first}
    if missing := [kind for kind in kinds if kind.casefold() not in shown]:
        message = f"Missing examples of these kinds: {', '.join(missing)}."
        yield Violation(page.path, page.section_line(name), message, "examples")


@item(
    "2.6",
    "coordinator-sections",
    summary="A coordinator without one of its ten sections, or without its batching rule.",
    reason="The coordinator improvises whatever its file omits, differently on each run.",
    help="Add the section. In Parallelism Strategy, say that more than 5 items are batched.",
    bad={"+agents/lead.md": examples.headings("Team Overview", "User Relay")},
    good={"+agents/lead.md": examples.COORDINATOR},
)
def coordinator_sections(team: Team) -> ItemResults:
    lead, name, words = coordinator_of(team), team.sections.parallelism, team.words
    yield from from_policy(lead, policy.missing_sections(lead.body, team.sections.coordinator))
    if section := lead.section(name):
        text, line = text_of(section), lead.section_line(name)
        if not words.batch_size.found_in(_LIST_NUMBER.sub("0", text)):
            message = f"`{name}` does not say how to handle more than {words.batch_size} items."
            key = stable_key("no-batch-size", name, words.batch_size)
            yield unless_translated(Violation(lead.path, line, message, key), text)
        elif not words.batch.found_in(text):
            message = f"`{name}` gives the item limit, but does not mention batches."
            yield ManualReview(lead.path, line, message, stable_key("no-batches", name), text)
    yield Evidence(f"checked {counted(len(team.sections.coordinator), 'section')} in {lead.path}")


@item(
    "2.7",
    "skill-content",
    summary="A skill without `name`, `description` or its three examples, or over 200 lines long.",
    reason="The model picks a skill by its description, loads all of it, and follows its examples.",
    help="Add what is missing. Move details to another Markdown file in the skill, and link to it.",
    bad={"+skills/scaling/SKILL.md": examples.FIELDS},
    good={"+skills/scaling/SKILL.md": examples.FIELDS + examples.EXAMPLES},
)
def skill_content(team: Team) -> ItemResults:
    limit = team.profile.limits.skill_lines
    for skill in skills_of(team):
        files = team.files_of(skill)
        yield from _missing_fields(skill, team.profile.fields.skill)
        file_names = [file.replace("_", " ") for file in files if file.startswith("examples/")]
        yield from _missing_examples(team, skill, file_names)
        if len(skill.body.lines) > limit and not _is_bundle(skill, files):
            yield from from_policy(skill, policy.excess_lines(skill.body.lines, limit))
    yield Evidence(f"fields, examples and length of {counted(len(team.skills), 'skill')}")


def _is_bundle(skill: Page, files: list[str]) -> bool:
    """Whether it mentions another of its Markdown files. The agent rules check letter case."""
    parts = {file.rpartition("/")[2].lower() for file in files if file != SKILL_FILE}
    return any(names_file(skill.text.lower(), part) for part in parts if part.endswith(".md"))


@item(
    "2.8",
    "rule-content",
    summary="A rule without its fields or its four sections, or over 100 lines long.",
    reason="A rule can be enforced only if it says who must follow it and what violates it.",
    help="Add what is missing, or split the rule.",
    bad={"+rules/units.md": examples.FIELDS + examples.headings("Rule Content")},
    good={"+rules/units.md": examples.RULE},
)
def rule_content(team: Team) -> ItemResults:
    sections, limit = team.sections, team.profile.limits.rule_lines
    for rule in rules_of(team):
        implied = {
            sections.rule_content: bool(clause_headings(team, rule)),
            sections.exceptions: team.words.no_exceptions.found_in(prose_of(rule.body)),
        }
        required = [name for name in sections.rule_required if not implied.get(name)]
        yield from _missing_fields(rule, team.profile.fields.rule)
        yield from from_policy(rule, policy.missing_sections(rule.body, required))
        yield from from_policy(rule, policy.excess_lines(rule.body.lines, limit))
        if (violations := rule.section(sections.violations)) and is_empty(violations):
            line = rule.section_line(sections.violations)
            key = stable_key("empty", sections.violations)
            yield Violation(rule.path, line, f"The section `{sections.violations}` is empty.", key)
    yield Evidence(f"fields, sections and length of {counted(len(team.rules), 'rule')}")


@item(
    "2.9",
    "source-attribution",
    summary="An external skill whose Source Attribution is missing one of its four labels.",
    reason="The labels are needed to credit the skill, check its licence and update it.",
    help="Fill in Origin, Integration, Retrieved and Modifications. `None` is a valid value.",
    bad={"+skills/scaling/SKILL.md": "## Source Attribution\n- Origin: https://example.org/a\n"},
    good={"+skills/scaling/SKILL.md": examples.ATTRIBUTION},
)
def source_attribution(team: Team) -> ItemResults:
    skills_of(team)
    skills = [one for one in attributions(team) if one.is_external or team.licence_of(one.skill)]
    for one in require(skills, "no skill is external or has its own licence"):
        if one.is_external:
            yield from _missing_labels(team, one)
        else:
            name, path = skill_name(one.skill), team.licence_of(one.skill) or one.skill.path
            message = f"`{name}` has its own licence, so it may be a copy that needs attribution."
            yield ManualReview(path, 1, message, stable_key("own-licence", name))
    yield Evidence(f"the attribution of {counted(len(skills), 'skill')}")


def _missing_labels(team: Team, attribution: Attribution) -> Iterator[Violation]:
    skill, section = attribution.skill, team.sections.attribution
    for name in team.profile.fields.attribution:
        if (label := attribution.labels.get(name)) is None:
            message = f"This external skill has no `{name}` in `{section}`."
            line, key = skill.section_line(section), stable_key("no-label", name)
            yield Violation(skill.path, line, message, key, attribution.planned_in)
        elif is_placeholder(label.value, team.words.unfinished):
            message = f"`{name}` is empty or an unfilled placeholder."
            yield Violation(skill.path, label.line, message, stable_key("blank-label", name))


@item(
    "2.10",
    "agent-length",
    summary="An agent file over 300 lines long.",
    reason="The whole file is the agent's prompt, and models follow long prompts less reliably.",
    help="Move procedures into skills, and shared instructions into rules.",
    bad={"+agents/lead.md": "# Lead\n" + "\n" * 299 + "Line 301.\n"},
    good={"+agents/lead.md": "# Lead\n"},
)
def agent_length(team: Team) -> ItemResults:
    limit = team.profile.limits.agent_lines
    for agent in agents_of(team):
        yield from from_policy(agent, policy.excess_lines(agent.body.lines, limit))
    longest = max(len(agent.body.lines) for agent in team.agents)
    yield Evidence(
        f"{counted(len(team.agents), 'agent')}; the longest has {longest} of {limit} lines"
    )
