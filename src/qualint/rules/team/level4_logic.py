"""Level 4: the parts fit together. These decide what they can, and leave the rest to a person."""

import heapq
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, product

from qualint.rules.policy import title_matches
from qualint.rules.team import samples
from qualint.rules.team.decisions import digest
from qualint.rules.team.item import (
    Counted,
    Doubt,
    Fault,
    Notes,
    agents_of,
    coordinator_of,
    design_phase,
    item,
    rules_of,
)
from qualint.rules.team.reading.page import Page
from qualint.rules.team.reading.roster import Agent
from qualint.rules.team.reading.rule_files import first_glob, has_paths, is_mandatory
from qualint.rules.team.reading.team import Team
from qualint.rules.team.reading.text import Text, heads, text_of
from qualint.rules.team.words import Words, excerpt, words_of
from qualint.wording import counted

_CLOSEST_PAIRS = 3
_MOST_DUTIES_RANKED = 100  # of one agent; the pairs grow with the square
_NEXT_VERB = re.compile(r"(?:\b(?:and|then)\s+(?:also\s+)?|[,;]\s*)", re.IGNORECASE)
_GLOB_PIECE = re.compile(r"\w[\w-]*")


def _duties(*duties: str) -> str:
    return samples.section("Responsibilities", *duties)


_COOK = {"+agents/kitchen/cook.md": _duties("Write the method.", "List the ingredients.")}


@item(
    "4.1",
    "shared-duties",
    finds="Two makers, or two reviewers, with largely the same duties.",
    why="Work that belongs to two agents is done twice, or left to the other.",
    mend="Give each duty to one agent, or merge the two agents.",
    bad={
        **_COOK,
        "+agents/kitchen/baker.md": _duties("Write the method.", "List the ingredients."),
    },
    good={**_COOK, "+agents/kitchen/baker.md": _duties("Work out the oven times.")},
)
def no_overlap(team: Team) -> Notes:
    agents_of(team)
    pairs = [*combinations(team.roster.makers, 2), *combinations(team.roster.reviewers, 2)]
    for first, second in pairs:
        theirs = {words_of(duty.text) for duty in first.duties} - {()}
        same = {words_of(d.text): d for d in second.duties if words_of(d.text) in theirs}
        if len(same) >= 2 and 2 * len(same) >= max(len(first.duties), len(second.duties)):
            message = f"{len(same)} of these duties are also those of `{first.stem}`."
            yield Fault(second.path, min(same.values()).line, message, (first.path,), first.stem)
    yield from _closest_duties(team, pairs)
    yield Counted(f"{counted(len(pairs), 'pair')} of makers or of reviewers to compare")


def _closest_duties(team: Team, pairs: list[tuple[Agent, Agent]]) -> Iterator[Doubt]:
    compared = list(dict.fromkeys(agent for pair in pairs for agent in pair))
    bags = {agent: _duty_words(team, agent) for agent in compared}
    every_duty = _duties_text(compared)
    scored = (
        (len(our_words & their_words), first, ours, second, theirs)
        for first, second in pairs
        for (ours, our_words), (theirs, their_words) in product(bags[first], bags[second])
    )
    for _, first, ours, second, theirs in heapq.nlargest(
        _CLOSEST_PAIRS, scored, key=lambda s: s[0]
    ):
        message = f'"{excerpt(ours.text, 50)}" against "{excerpt(theirs.text, 50)}" of'
        yield Doubt(first.path, ours.line, message, every_duty, (second.path, theirs.line))
    for agent in compared:
        if not agent.duties:
            yield Doubt(agent.path, 1, "It lists no duties to compare.", text_of(agent.body))


def _duties_text(agents: list[Agent]) -> str:
    return "\n\n".join("\n".join(duty.text for duty in agent.duties) for agent in agents)


def _duty_words(team: Team, agent: Agent) -> list[tuple[Text, set[str]]]:
    duties = agent.duties[:_MOST_DUTIES_RANKED]
    return [(duty, set(words_of(duty.text)).difference(team.words.filler)) for duty in duties]


_SCOPED = {
    "CLAUDE.md": "# Recipe Team\n",
    ".worklog/202503/recipe-team/phase-1-discovery/decisions.md": "## Scope\n- Suggest wines.\n",
}
_REJECTED = """\
{"version": 1, "decisions": [
  {"team": ".", "item": "4.2", "outcome": "FAIL", "reason": "Nobody knows wine.",
   "date": "2025-03-04", "evidence": "ea411dfeae53b66c"}
]}
"""


@item(
    "4.2",
    "scope-uncovered",
    finds="A part of the team's scope that no agent owns, once a person has decided so.",
    why="Work that no agent owns is not done. Only a person can tell, so until then it is MANUAL.",
    mend="Give the work to an agent, or take it out of the scope.",
    bad={**_SCOPED, **_COOK, "qualint-decisions.json": _REJECTED},
    good={**_SCOPED, "+agents/kitchen/cook.md": _duties("Suggest a wine for each dish.")},
)
def scope_covered(team: Team) -> Notes:
    logs, agents = design_phase(team, 1), agents_of(team)
    owned = [_stems(_duties_text([agent]), 3) for agent in agents]
    every_duty = digest(_duties_text(agents))
    wanted = [(page, entry) for page in logs for entry in _scope_items(team, page)]
    if not wanted:
        yield Doubt(logs[0].path, 1, "The scope is not given as a list.", logs[0].text + every_duty)
    for page, (line, text) in wanted:
        stems = _stems(text, 4)
        if not (stems and any(map(stems.issubset, owned))):
            message = f'No one agent\'s duties hold the words of "{excerpt(text)}"'
            yield Doubt(page.path, line, message, text + every_duty)
    yield Counted(f"{counted(len(wanted), 'item')} of the scope in {logs[0].path}")


def _stems(text: str, shortest: int) -> set[str]:
    """The ASCII words without a final `s`, so that `tags` is found in `tag`."""
    return {word.removesuffix("s") for word in re.findall(f"[a-z]{{{shortest},}}", text.lower())}


def _scope_items(team: Team, page: Page) -> list[Text]:
    section = page.section(*team.sections.scope)
    outside = page.lines_under(*team.sections.out_of_scope)
    inside = (entry for entry in section.items if entry.line not in outside) if section else ()
    return [Text(entry.line, entry.block.plain) for entry in inside if entry.block]


_COOK_HANDS_ON = {
    "+agents/lead.md": "# Lead\n",
    "+agents/kitchen/cook.md": samples.section(
        "Collaboration Relationships", "Taster: gets the dish."
    ),
}


@item(
    "4.3",
    "collaboration",
    finds="Two agents with one name, or a handover that only one side knows of.",
    why="An agent does not wait for, or look at, work that it was not told to expect.",
    mend="Keep each agent in one group, and name each partner on both sides.",
    bad={
        **_COOK_HANDS_ON,
        "+agents/quality/taster.md": samples.section("Collaboration Relationships", "None."),
    },
    good={
        **_COOK_HANDS_ON,
        "+agents/quality/taster.md": samples.section(
            "Collaboration Relationships", "Cook: brings the dish."
        ),
    },
)
def collaboration(team: Team) -> Notes:
    yield from _shared_names(agents_of(team))
    name, workers, links = team.sections.collaboration, team.roster.workers, 0
    for worker in workers:
        if worker.section(name) is None:
            yield Doubt(worker.path, 1, f"It has no `{name}`.")
        partners = {
            partner: line
            for line, head in reversed(heads(worker.section(name)))
            for partner in team.roster.named_by_head(head)
            if partner in workers and partner is not worker
        }
        links += len(partners)
        for partner, line in partners.items():
            yield from _answer(team, worker, partner, line)
    yield Counted(
        f"{counted(len(team.agents), 'agent')}, and {counted(links, 'link')} between workers"
    )


def _shared_names(agents: list[Agent]) -> Iterator[Fault]:
    first_with: dict[str, Agent] = {}
    for agent in agents:
        twins = [first_with.setdefault(name, agent) for name in agent.names]
        if twin := next((other for other in twins if other is not agent), None):
            yield Fault(agent.path, 1, f"{twin.path} has the same name.", (twin.path,))


def _answer(team: Team, worker: Agent, partner: Agent, line: int) -> Iterator[Fault | Doubt]:
    name = team.sections.collaboration
    theirs = partner.section(name)
    if theirs is None:
        return
    if worker not in team.roster.names.named_in(text_of(theirs)):
        if not team.words.group.found_in(*(head.text for head in heads(theirs))):
            message = f"`{worker.stem}` names `{partner.stem}` as a partner, but is not named here."
            yield Fault(partner.path, partner.section_line(name), message, (worker.path,))
        return
    ways = _directions(team, worker, partner)
    if (
        len(ways) == 1
        and ways == _directions(team, partner, worker) != {""}
        and worker.path < partner.path
    ):
        message = f"`{worker.stem}` and `{partner.stem}` each have the other only {min(ways)}."
        yield Doubt(worker.path, line, message)


def _directions(team: Team, agent: Agent, other: Agent) -> set[str]:
    """Where the agent lists the other: Upstream, Downstream, or `""` for anywhere else."""
    section = agent.section(team.sections.collaboration)
    way_at: dict[int, str] = defaultdict(str)
    for heading in section.headings if section else []:
        for way in (team.sections.upstream, team.sections.downstream):
            if title_matches(heading.title, way):
                way_at.update(dict.fromkeys(range(heading.line, heading.end_line + 1), way))
    return {
        way_at[line] for line, head in heads(section) if other in team.roster.named_by_head(head)
    }


@item(
    "4.4",
    "coordinator-makes",
    finds="A duty of the coordinator that is also a maker's.",
    why="A coordinator that makes the work ends up approving its own.",
    mend="Leave the duty to the maker. The coordinator plans, assigns, tracks and approves.",
    bad={**_COOK, "+agents/lead.md": _duties("Plan the menu.", "Write the method.")},
    good={**_COOK, "+agents/lead.md": _duties("Plan the menu.", "Approve the method.")},
)
def only_coordination(team: Team) -> Notes:
    lead = coordinator_of(team)
    makers = team.roster.makers
    made_by = {words_of(_bare(team, duty)): maker for maker in makers for duty in maker.duties}
    if not lead.duties:
        yield Doubt(lead.path, 1, "The coordinator lists no duties.", text_of(lead.body))
    for duty in lead.duties:
        text = _bare(team, duty)
        makes = any(map(team.words.making.open, _NEXT_VERB.split(text)[1:]))
        if team.words.coordinating.open(text) and not makes:
            continue
        if (maker := made_by.get(words_of(text))) and not team.words.worklog.found_in(text):
            message = f'"{excerpt(text)}" is also a duty of `{maker.stem}`.'
            yield Fault(lead.path, duty.line, message, (maker.path,))
        else:
            yield Doubt(lead.path, duty.line, f'"{excerpt(text)}" may not be coordination.', text)
    yield Counted(f"{counted(len(lead.duties), 'duty', 'duties')} in {lead.path}")


def _bare(team: Team, duty: Text) -> str:
    lead_in = team.words.duty_lead_in.pattern.match(duty.text.lower())
    return duty.text[lead_in.end() :].lstrip() if lead_in else duty.text


@item(
    "4.5",
    "process-rule-scoped",
    finds="A mandatory rule with `paths`.",
    why="These rules govern how the team works. With `paths` they load only beside certain files.",
    mend="Remove `paths` from the frontmatter.",
    bad={"+rules/worklog.md": '---\npaths: ["recipes/**"]\n---\nLog each phase.\n'},
    good={"+rules/worklog.md": "---\nname: Worklog\n---\nLog each phase.\n"},
)
def rule_loading(team: Team) -> Notes:
    for rule in rules_of(team):
        line = rule.field_line("paths")
        if not has_paths(rule):
            if sign := _file_type_sign(team, rule):
                message = f"It always loads, but `{sign.text}` suggests a rule for one file type."
                yield Doubt(rule.path, sign.line, message, rule.body.source)
        elif is_mandatory(team, rule):
            yield Fault(rule.path, line, f"`{rule.stem}` governs process, so it must always load.")
        elif not Words(_GLOB_PIECE.findall(str(rule.field("paths")))).found_in(rule.body.source):
            yield Doubt(rule.path, line, "Its text names nothing from its `paths`.", rule.text)
    scoped = sum(map(has_paths, team.rules))
    yield Counted(f"{counted(len(team.rules), 'rule')}, {scoped} with paths")


def _file_type_sign(team: Team, rule: Page) -> Text | None:
    code = team.words.code.pattern
    signs = [Text(1, found[0]) for found in code.finditer(rule.stem)]
    signs += [Text(f.line, f.language) for f in rule.body.fences if code.fullmatch(f.language)]
    return first_glob(team, rule) or next(iter(signs), None)
