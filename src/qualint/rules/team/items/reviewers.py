"""Items 5.5 and 5.6: the team has a process reviewer and a reviewer of its deliverables."""

from collections.abc import Iterator

from qualint.rules import policy
from qualint.rules.team.item import (
    Evidence,
    ItemResults,
    ManualReview,
    Violation,
    agents_of,
    claude_md_of,
    item,
    unless_translated,
)
from qualint.rules.team.model.page import Page
from qualint.rules.team.model.roster import Agent
from qualint.rules.team.model.team import Team
from qualint.rules.team.stable_keys import stable_key
from qualint.rules.team.words import is_translated
from qualint.wording import counted, listed

_TEAM_OF_TWO = {
    "+agents/lead.md": "# Lead\n",
    "CLAUDE.md": "# Recipe Team\n",
    "+agents/kitchen/cook.md": "# Cook\n",
}


@item(
    "5.5",
    "process-reviewer",
    summary="A team with no process reviewer, or with one in the folder of the agents it reviews.",
    reason="An agent that took no part in the work should review how it was done.",
    help="Add one in its own folder. In a team of up to three agents, the coordinator may do it.",
    bad=_TEAM_OF_TWO,
    good={**_TEAM_OF_TWO, "+agents/review/process-reviewer.md": "# Process Reviewer\n"},
)
def process_reviewer(team: Team) -> ItemResults:
    agents_of(team)
    reviewer = team.roster.process_reviewer
    if reviewer is None:
        yield from _without_process_reviewer(team)
        return
    beside = [maker for maker in team.roster.makers if maker.folder == reviewer.folder]
    if not reviewer.groups:
        message = "The process reviewer is not in a group folder."
        yield Violation(reviewer.path, 1, message, stable_key("ungrouped-reviewer"))
    elif beside:
        message = f"The process reviewer shares its folder with {listed([m.stem for m in beside])}."
        yield Violation(reviewer.path, 1, message, "folder", tuple(maker.path for maker in beside))
    yield Evidence(f"the process reviewer is {reviewer.path}")


def _without_process_reviewer(team: Team) -> ItemResults:
    lead, size, small = team.roster.coordinator, len(team.agents), team.profile.limits.small_team
    duties = [d for d in lead.duties if team.words.process_duty.found_in(d.text)] if lead else []
    if lead is None or size > small:
        has_grown = duties and size == small + 1
        causes = (team.path("agents"),) if has_grown else ()
        message = "The team has no process reviewer."
        yield _role_missing(team, message, stable_key("no-process-reviewer"), causes)
    elif duties:
        yield Evidence(f"a team of {size}, whose coordinator does it: {lead.path}:{duties[0].line}")
        return
    else:
        yield _not_a_duty(team, lead)
    yield Evidence(f"looked for a process reviewer among {counted(size, 'agent')}")


def _not_a_duty(team: Team, lead: Agent) -> Violation | ManualReview:
    """A translated file may hold the duty under a title that is not recognised."""
    hit = next(policy.prose_hits(lead.body, team.words.process_duty.pattern), None)
    titles = "".join(heading.title for heading in lead.body.headings if heading.level == 2)
    if hit and not lead.duties and is_translated(titles):
        message = "This line may make process review one of the coordinator's duties."
        return ManualReview(lead.path, hit.line, message, stable_key("maybe-duty"), hit.block.text)
    message = "The team has no process reviewer, and the coordinator does not have that duty."
    return _role_missing(team, message, stable_key("no-process-duty"))


def _role_missing(
    team: Team, message: str, key: str, causes: tuple[str, ...] = ()
) -> Violation | ManualReview:
    path = (team.roster.coordinator or team.agents[0]).path
    descriptions = "\n".join(worker.description for worker in team.roster.workers)
    return unless_translated(
        Violation(path, 1, message, key, causes + team.deleted("agents")), descriptions
    )


@item(
    "5.6",
    "reviewer-missing",
    summary="A team in which nobody reviews the deliverables.",
    reason="An agent is unlikely to find the mistakes in its own work.",
    help="Add a code reviewer if the team ships code, or else a reviewer for what it does ship.",
    bad=_TEAM_OF_TWO,
    good={**_TEAM_OF_TWO, "+agents/quality/taster.md": "# Taster\n"},
)
def deliverable_reviewer(team: Team) -> ItemResults:
    claude_md, _ = claude_md_of(team), agents_of(team)
    if team.roster.reviewers:
        yield from _check_reviewer_type(team, claude_md)
    else:
        message = "No agent reviews the team's deliverables."
        yield _role_missing(team, message, stable_key("no-reviewer"))
        yield Evidence(f"looked for a reviewer among {counted(len(team.agents), 'agent')}")


def _check_reviewer_type(team: Team, claude_md: Page) -> ItemResults:
    """A team that writes code needs a code reviewer. Any other team needs a different one."""
    reviewers, sign = team.roster.reviewers, next(_signs_of_code(team, claude_md), None)
    reads_code = team.words.code_review.found_in
    fitting = [one for one in reviewers if reads_code(*one.names, one.description) == bool(sign)]
    if not fitting:
        basis = "\n".join(f"{agent.stem}: {agent.description}" for agent in reviewers)
        message = "Every reviewer reviews code, but the team does not appear to write any."
        no_sign = ManualReview(reviewers[0].path, 1, message, stable_key("only-code-reviewed"))
        yield (sign or no_sign)._replace(basis=basis)
    names = listed([agent.path for agent in fitting or reviewers])
    yield Evidence(f"the team writes {'code' if sign else 'no code'}; reviewed by {names}")


def _signs_of_code(team: Team, claude_md: Page) -> Iterator[ManualReview]:
    hits = policy.prose_hits(claude_md.body, team.words.code.pattern)
    signs = [(claude_md.path, hit.line, hit.match[0]) for hit in hits]
    programmers = (m for m in team.roster.makers if team.words.programmer.found_in(*m.names))
    for path, line, word in (*signs, *((agent.path, 1, agent.stem) for agent in programmers)):
        message = f"`{word}` suggests that the team writes code, but it has no code reviewer."
        yield ManualReview(path, line, message, stable_key("code-unreviewed", word))
