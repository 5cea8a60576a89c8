"""Items 5.5 and 5.6: someone reviews the process, and someone the deliverables."""

from collections.abc import Iterator

from qualint.rules import policy
from qualint.rules.team.item import Counted, Doubt, Fault, Notes, unless_translated
from qualint.rules.team.reading.page import Page
from qualint.rules.team.reading.roster import Agent
from qualint.rules.team.reading.team import Team
from qualint.rules.team.words import is_translated
from qualint.wording import counted, listed


def without_process_reviewer(team: Team) -> Notes:
    lead, size, small = team.roster.coordinator, len(team.agents), team.profile.limits.small_team
    duties = [d for d in lead.duties if team.words.process_duty.found_in(d.text)] if lead else []
    if lead is None or size > small:
        has_grown = duties and size == small + 1
        causes = (team.path("agents"),) if has_grown else ()
        yield role_missing(team, "No agent reviews the process.", causes)
    elif duties:
        yield Counted(f"a team of {size}, whose coordinator does it: {lead.path}:{duties[0].line}")
        return
    else:
        yield _not_a_duty(team, lead)
    yield Counted(f"a process reviewer sought among {counted(size, 'agent')}")


def _not_a_duty(team: Team, lead: Agent) -> Fault | Doubt:
    """A translated file may hold the duty under a title that is not recognised."""
    hit = next(policy.prose_hits(lead.body, team.words.process_duty.pattern), None)
    titles = "".join(heading.title for heading in lead.body.headings if heading.level == 2)
    if hit and not lead.duties and is_translated(titles):
        return Doubt(lead.path, hit.line, "This may be among the duties.", hit.block.text)
    message = "No agent reviews the process, and it is not among the coordinator's duties."
    return role_missing(team, message)


def role_missing(team: Team, message: str, causes: tuple[str, ...] = ()) -> Fault | Doubt:
    path = (team.roster.coordinator or team.agents[0]).path
    descriptions = "\n".join(worker.description for worker in team.roster.workers)
    return unless_translated(Fault(path, 1, message, causes + team.deleted("agents")), descriptions)


def fit_for_deliverables(team: Team, charter: Page) -> Notes:
    """A team that makes code needs a reviewer of code, and any other team one of something else."""
    reviewers, sign = team.roster.reviewers, next(_signs_of_code(team, charter), None)
    reads_code = team.words.code_review.found_in
    fitting = [one for one in reviewers if reads_code(*one.names, one.description) == bool(sign)]
    if not fitting:
        basis = "\n".join(f"{agent.stem}: {agent.description}" for agent in reviewers)
        no_sign = Doubt(reviewers[0].path, 1, "Only code is reviewed, but none seems to be made.")
        yield (sign or no_sign)._replace(basis=basis)
    names = listed([agent.path for agent in fitting or reviewers])
    yield Counted(f"{'code' if sign else 'no code'} is made; reviewed by {names}")


def _signs_of_code(team: Team, charter: Page) -> Iterator[Doubt]:
    ending = "suggests that the team makes code, but no reviewer is said to read code."
    for hit in policy.prose_hits(charter.body, team.words.code.pattern):
        yield Doubt(charter.path, hit.line, f"`{hit.match[0]}` {ending}")
    for maker in team.roster.makers:
        if team.words.programmer.found_in(*maker.names):
            yield Doubt(maker.path, 1, f"`{maker.stem}` {ending}")
