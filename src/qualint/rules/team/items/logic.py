"""Items 4.1 to 4.5: duties, handovers and rule loading are consistent."""

import heapq
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, product

from qualint.rules.policy import title_matches
from qualint.rules.team import examples
from qualint.rules.team.decisions import digest
from qualint.rules.team.item import (
    Evidence,
    ItemResults,
    ManualReview,
    Violation,
    agents_of,
    coordinator_of,
    design_phase,
    item,
    rules_of,
)
from qualint.rules.team.model.page import Page
from qualint.rules.team.model.roster import Agent
from qualint.rules.team.model.rule_files import first_glob, has_paths, is_mandatory
from qualint.rules.team.model.team import Team
from qualint.rules.team.model.text import Text, heads, text_of
from qualint.rules.team.stable_keys import stable_key
from qualint.rules.team.words import Words, excerpt, words_of
from qualint.wording import counted

_CLOSEST_PAIRS = 3
_MOST_DUTIES_RANKED = 100  # of one agent; the pairs grow with the square
_NEXT_VERB = re.compile(r"(?:\b(?:and|then)\s+(?:also\s+)?|[,;]\s*)", re.IGNORECASE)
_GLOB_PIECE = re.compile(r"\w[\w-]*")


def _duties(*duties: str) -> str:
    return examples.section("Responsibilities", *duties)


_COOK = {"+agents/kitchen/cook.md": _duties("Write the method.", "List the ingredients.")}


@item(
    "4.1",
    "shared-duties",
    summary="Two reviewers, or two other workers, with largely the same duties.",
    reason="Work that belongs to two agents is done twice or not at all.",
    help="Give each duty to one agent, or merge the two agents.",
    bad={
        **_COOK,
        "+agents/kitchen/baker.md": _duties("Write the method.", "List the ingredients."),
    },
    good={**_COOK, "+agents/kitchen/baker.md": _duties("Work out the oven times.")},
)
def no_overlap(team: Team) -> ItemResults:
    agents_of(team)
    pairs = [*combinations(team.roster.makers, 2), *combinations(team.roster.reviewers, 2)]
    for first, second in pairs:
        theirs = {words_of(duty.text) for duty in first.duties} - {()}
        same = {words_of(d.text): d for d in second.duties if words_of(d.text) in theirs}
        if len(same) >= 2 and 2 * len(same) >= max(len(first.duties), len(second.duties)):
            message = f"{len(same)} of these duties are also listed by `{first.stem}`."
            yield Violation(
                second.path, min(same.values()).line, message, first.stem, (first.path,)
            )
    yield from _closest_duties(team, pairs)
    yield Evidence(f"compared the duties of {counted(len(pairs), 'pair')} of agents")


def _closest_duties(team: Team, pairs: list[tuple[Agent, Agent]]) -> Iterator[ManualReview]:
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
        one, other = excerpt(ours.text, 50), excerpt(theirs.text, 50)
        message = f'"{one}" may overlap with "{other}" at {second.path}:{theirs.line}.'
        key = stable_key("similar-duties", one, other)
        yield ManualReview(first.path, ours.line, message, key, every_duty)
    for agent in compared:
        if not agent.duties:
            message = f"This agent has no list under `{team.sections.duties}` to compare."
            yield ManualReview(agent.path, 1, message, stable_key("no-duties"), text_of(agent.body))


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
    summary="A part of the team's scope that no agent owns, as decided in a manual review.",
    reason="Work that no agent owns is not done. The row is MANUAL until a person decides.",
    help="Give the work to an agent, or take it out of the scope.",
    bad={**_SCOPED, **_COOK, "qualint-decisions.json": _REJECTED},
    good={**_SCOPED, "+agents/kitchen/cook.md": _duties("Suggest a wine for each dish.")},
)
def scope_covered(team: Team) -> ItemResults:
    logs, agents = design_phase(team, 1), agents_of(team)
    owned = [_stems(_duties_text([agent]), 3) for agent in agents]
    every_duty = digest(_duties_text(agents))
    wanted = [(page, entry) for page in logs for entry in _scope_items(team, page)]
    if not wanted:
        message = "The scope is not a list, so it was not compared with the agents' duties."
        basis = logs[0].text + every_duty
        yield ManualReview(logs[0].path, 1, message, stable_key("no-scope-list"), basis)
    for page, (line, text) in wanted:
        stems = _stems(text, 4)
        if not (stems and any(map(stems.issubset, owned))):
            message = f'No agent lists a duty that clearly covers "{excerpt(text)}"'
            key = stable_key("uncovered-scope", excerpt(text))
            yield ManualReview(page.path, line, message, key, text + every_duty)
    yield Evidence(f"{counted(len(wanted), 'item')} of the scope in {logs[0].path}")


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
    "+agents/kitchen/cook.md": examples.section(
        "Collaboration Relationships", "Taster: gets the dish."
    ),
}


@item(
    "4.3",
    "collaboration",
    summary="Two agents with the same name, or a handover that only one of the two agents lists.",
    reason="An agent ignores work that it was not told to expect.",
    help="Keep each agent in one group, and list each handover in both agents' files.",
    bad={
        **_COOK_HANDS_ON,
        "+agents/quality/taster.md": examples.section("Collaboration Relationships", "None."),
    },
    good={
        **_COOK_HANDS_ON,
        "+agents/quality/taster.md": examples.section(
            "Collaboration Relationships", "Cook: brings the dish."
        ),
    },
)
def collaboration(team: Team) -> ItemResults:
    yield from _shared_names(agents_of(team))
    name, workers, links = team.sections.collaboration, team.roster.workers, 0
    for worker in workers:
        if worker.section(name) is None:
            message = f"This agent has no `{name}` section, so its handovers were not checked."
            yield ManualReview(worker.path, 1, message, stable_key("no-partners", name))
        partners = {
            partner: line
            for line, head in reversed(heads(worker.section(name)))
            for partner in team.roster.named_by_head(head)
            if partner in workers and partner is not worker
        }
        links += len(partners)
        for partner, line in partners.items():
            yield from _check_link(team, worker, partner, line)
    yield Evidence(
        f"{counted(len(team.agents), 'agent')}, and {counted(links, 'link')} between workers"
    )


def _shared_names(agents: list[Agent]) -> Iterator[Violation]:
    first_with: dict[str, Agent] = {}
    for agent in agents:
        twins = [first_with.setdefault(name, agent) for name in agent.names]
        if twin := next((other for other in twins if other is not agent), None):
            message = f"This agent has the same name as {twin.path}."
            key = stable_key("same-name", twin.path)
            yield Violation(agent.path, 1, message, key, (twin.path,))


def _check_link(
    team: Team, worker: Agent, partner: Agent, line: int
) -> Iterator[Violation | ManualReview]:
    name = team.sections.collaboration
    theirs = partner.section(name)
    if theirs is None:
        return
    if worker not in team.roster.names.named_in(text_of(theirs)):
        if not team.words.group.found_in(*(head.text for head in heads(theirs))):
            message = f"`{worker.stem}` lists this agent, but is missing from `{name}` here."
            key = stable_key("one-sided-link", worker.stem, partner.stem)
            yield Violation(partner.path, partner.section_line(name), message, key, (worker.path,))
        return
    ways = _directions(team, worker, partner)
    if (
        len(ways) == 1
        and ways == _directions(team, partner, worker) != {""}
        and worker.path < partner.path
    ):
        message = f"`{worker.stem}` and `{partner.stem}` both list each other as {min(ways)}."
        key = stable_key("same-direction", worker.stem, partner.stem, min(ways))
        yield ManualReview(worker.path, line, message, key)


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
    summary="A coordinator that lists the same duty as a worker.",
    reason="A coordinator that does the work ends up approving its own output.",
    help="Leave the duty to the worker. The coordinator plans, assigns, tracks and approves.",
    bad={**_COOK, "+agents/lead.md": _duties("Plan the menu.", "Write the method.")},
    good={**_COOK, "+agents/lead.md": _duties("Plan the menu.", "Approve the method.")},
)
def only_coordination(team: Team) -> ItemResults:
    lead = coordinator_of(team)
    makers = team.roster.makers
    made_by = {words_of(_bare(team, duty)): maker for maker in makers for duty in maker.duties}
    if not lead.duties:
        message = f"The coordinator has no list under `{team.sections.duties}` to check."
        yield ManualReview(lead.path, 1, message, stable_key("no-lead-duties"), text_of(lead.body))
    for duty in lead.duties:
        text = _bare(team, duty)
        makes = any(map(team.words.making.starts, _NEXT_VERB.split(text)[1:]))
        if team.words.coordinating.starts(text) and not makes:
            continue
        if (maker := made_by.get(words_of(text))) and not team.words.worklog.found_in(text):
            message = f'"{excerpt(text)}" is also a duty of `{maker.stem}`.'
            key = stable_key("worker-duty", excerpt(text), maker.stem)
            yield Violation(lead.path, duty.line, message, key, (maker.path,))
        else:
            message = f'"{excerpt(text)}" may be work for another agent, not coordination.'
            key = stable_key("maybe-worker-duty", excerpt(text))
            yield ManualReview(lead.path, duty.line, message, key, text)
    yield Evidence(f"{counted(len(lead.duties), 'duty', 'duties')} in {lead.path}")


def _bare(team: Team, duty: Text) -> str:
    lead_in = team.words.duty_lead_in.pattern.match(duty.text.lower())
    return duty.text[lead_in.end() :].lstrip() if lead_in else duty.text


@item(
    "4.5",
    "process-rule-scoped",
    summary="A mandatory rule with `paths`.",
    reason="These rules apply to all work. With `paths`, they load only for matching files.",
    help="Remove `paths` from the frontmatter.",
    bad={"+rules/worklog.md": '---\npaths: ["recipes/**"]\n---\nLog each phase.\n'},
    good={"+rules/worklog.md": "---\nname: Worklog\n---\nLog each phase.\n"},
)
def rule_loading(team: Team) -> ItemResults:
    for rule in rules_of(team):
        line = rule.field_line("paths")
        if not has_paths(rule):
            if sign := _file_type_sign(team, rule):
                message = f"This rule has no `paths`, but `{sign.text}` suggests one file type."
                key = stable_key("maybe-needs-paths", sign.text)
                yield ManualReview(rule.path, sign.line, message, key, rule.body.source)
        elif is_mandatory(team, rule):
            message = f"`{rule.stem}` is a mandatory rule, so it must not have `paths`."
            yield Violation(rule.path, line, message, stable_key("mandatory-paths", rule.stem))
        elif not Words(_GLOB_PIECE.findall(str(rule.field("paths")))).found_in(rule.body.source):
            message = "The rule's text mentions no folder or file type from its `paths`."
            yield ManualReview(rule.path, line, message, stable_key("unrelated-paths"), rule.text)
    scoped = sum(map(has_paths, team.rules))
    yield Evidence(f"{counted(len(team.rules), 'rule')}, {scoped} with paths")


def _file_type_sign(team: Team, rule: Page) -> Text | None:
    code = team.words.code.pattern
    signs = [Text(1, found[0]) for found in code.finditer(rule.stem)]
    signs += [Text(f.line, f.language) for f in rule.body.fences if code.fullmatch(f.language)]
    return first_glob(team, rule) or next(iter(signs), None)
