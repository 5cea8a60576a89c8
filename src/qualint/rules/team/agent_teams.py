"""Items 5.11 and 5.12: what Claude Code's Agent Teams mode needs."""

import re
from collections.abc import Iterator
from typing import Any

from qualint.parsing.document import ParseError
from qualint.parsing.json import parse_json
from qualint.parsing.markdown import Fence, Heading
from qualint.rules.team.item import Doubt, Fault, needed
from qualint.rules.team.page import Page
from qualint.rules.team.reading import heads
from qualint.rules.team.roster import Agent
from qualint.rules.team.team import Team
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
    name = team.sections.messages
    links = {agent: _links(team, agent) for agent in team.agents if agent.section(name)}
    for agent, own in links.items():
        for way, other in own:
            back = _OPPOSITE[way]
            if (
                other in links
                and other is not agent
                and not {(back, agent), (back, None)} & {*links[other]}
            ):
                assert other is not None
                message = f"`{agent.stem}` has `{way} {other.stem}`, but this has no `{back} {agent.stem}`."
                yield Fault(other.path, other.section_line(name), message, (agent.path,))


def _links(team: Team, agent: Agent) -> list[tuple[str, Agent | None]]:
    """(arrow, partner). None stands for a group, which answers for anyone."""
    links: list[tuple[str, Agent | None]] = []
    for _, head in heads(agent.section(team.sections.messages)):
        if arrow := _ARROW.match(head):
            partners: list[Agent | None] = [*team.roster.named_by_head(head[arrow.end() :])]
            partners += [None] * team.words.group.found_in(head)
            links += [
                (way, partner) for way in _WAYS.get(arrow[1], arrow[1]) for partner in partners
            ]
    return list(dict.fromkeys(links))
