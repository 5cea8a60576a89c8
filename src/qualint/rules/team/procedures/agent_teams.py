"""Items 5.11 and 5.12: what Claude Code's Agent Teams mode needs."""

import re
from collections.abc import Iterator
from typing import Any

from qualint.parsing.document import ParseError
from qualint.parsing.json import parse_json
from qualint.parsing.markdown import Fence, Heading
from qualint.rules.policy import is_blank
from qualint.rules.team.item import Doubt, Fault, needed
from qualint.rules.team.reading.page import Page
from qualint.rules.team.reading.roster import Agent
from qualint.rules.team.reading.team import Team
from qualint.rules.team.reading.text import heads
from qualint.rules.team.words import Words

_ARROW = re.compile(r"[\s*_`]*+(↔|<->|→|->|←|<-)")
_WAYS = {"↔": "→←", "<->": "→←", "->": "→", "<-": "←"}
_OPPOSITE = {"→": "←", "←": "→"}


def deployment_headings(team: Team, charter: Page) -> list[Heading]:
    titled = team.words.deployment_title
    return [h for h in charter.body.headings if h.level > 1 and titled.found_in(h.title)]


def sets_flag(team: Team, settings: Any) -> bool:
    env = settings.get("env") if isinstance(settings, dict) else None
    flag = env.get(team.profile.settings.agent_teams_flag) if isinstance(env, dict) else None
    return str(flag).lower() in ("1", "true")


def unsettled_mode(team: Team) -> Doubt | None:
    """None in Agent Teams mode, a doubt if the charter offers both modes, and else SKIP."""
    if team.settings and sets_flag(team, team.settings.data):
        return None
    offer = needed(_offer(team, team.words.agent_teams), "the team runs in subagent mode")
    if not _offer(team, team.words.subagent_mode):
        return None
    message = "Both modes are offered, and the Agent Teams flag is not set."
    return Doubt(team.charter_path, offer[0], message, offer[1])


def _offer(team: Team, mode: Words) -> tuple[int, str] | None:
    """The first title or sentence of the deployment section that names the mode, unnegated."""
    if team.charter is None:
        return None
    body = team.charter.body
    for heading in deployment_headings(team, team.charter):
        for block in [heading.block, *body.section(heading).blocks]:
            for sentence in block.sentences:
                prose = block.prose[sentence.start : sentence.end]
                if mode.found_in(prose) and not team.words.negation.found_in(prose):
                    return sentence.line, sentence.text
    return None


def is_setup(team: Team, fence: Fence) -> bool:
    try:
        return sets_flag(team, parse_json(fence.text).data)
    except ParseError:
        return False


def unanswered_messages(team: Team) -> Iterator[Fault]:
    """An agent without the section is reported for that alone."""
    name = team.sections.messages
    arrows = {agent: list(_arrows(team, agent)) for agent in team.agents if agent.section(name)}
    for agent, own in arrows.items():
        for way, head in own:
            back = _OPPOSITE[way]
            for other in team.roster.named_by_head(head):
                if other in arrows and not _answers(team, arrows[other], back, agent):
                    message = f"`{agent.stem}` has `{way} {other.stem}`, but `{back} {agent.stem}`"
                    line = other.section_line(name)
                    yield Fault(other.path, line, f"{message} is missing here.", (agent.path,))


def _arrows(team: Team, agent: Agent) -> Iterator[tuple[str, str]]:
    """Each entry's arrow, and the rest of its head."""
    for _, head in heads(agent.section(team.sections.messages)):
        if arrow := _ARROW.match(head):
            yield from ((way, head[arrow.end() :]) for way in _WAYS.get(arrow[1], arrow[1]))


def _answers(team: Team, arrows: list[tuple[str, str]], way: str, agent: Agent) -> bool:
    """An entry for a group answers for each of its members."""
    entries = [head for its_way, head in arrows if its_way == way]
    is_named = any(agent in team.roster.named_by_head(head) for head in entries)
    return is_named or team.words.group.found_in(*entries)


def mode_settings(team: Team) -> Iterator[Fault]:
    data = team.settings.data if team.settings else {}
    path, charter = team.settings_path, (team.charter_path,)
    if not sets_flag(team, data):
        line = team.settings.line(["env"]) if team.settings else 1
        yield Fault(
            path, line, f"`env` does not set `{team.profile.settings.agent_teams_flag}`.", charter
        )
    if is_blank(data.get("teammateMode")):
        yield Fault(path, 1, "`teammateMode` is not set.", charter)


def readiness_claims(team: Team) -> Iterator[Doubt]:
    signs = Words([team.profile.settings.agent_teams_flag, *team.words.readiness.entries])
    for page in filter(None, [team.charter, *(team.design_log.pages if team.design_log else [])]):
        for number, line in enumerate(page.text.split("\n"), 1):
            if sign := signs.pattern.search(line):
                yield Doubt(page.path, number, f"`{sign[0]}` may record a readiness check.", line)
