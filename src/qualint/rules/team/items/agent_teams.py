"""Items 5.11 and 5.12: what Claude Code's Agent Teams mode needs."""

import re
from collections.abc import Iterator
from typing import Any

from qualint.parsing.document import ParseError
from qualint.parsing.json import parse_json
from qualint.parsing.markdown import Fence, Heading
from qualint.rules import policy
from qualint.rules.policy import is_blank
from qualint.rules.team import examples
from qualint.rules.team.item import (
    Evidence,
    ItemResults,
    ManualReview,
    Violation,
    from_policy,
    item,
    require,
    unless_translated,
)
from qualint.rules.team.model.page import Page
from qualint.rules.team.model.roster import Agent
from qualint.rules.team.model.team import Team
from qualint.rules.team.model.text import heads, text_of
from qualint.rules.team.stable_keys import stable_key
from qualint.rules.team.words import Words
from qualint.wording import counted

_ARROW = re.compile(r"[\s*_`]*+(↔|<->|→|->|←|<-)")
_WAYS = {"↔": "→←", "<->": "→←", "->": "→", "<-": "←"}
_OPPOSITE = {"→": "←", "←": "→"}


_FLAG_ON = {"CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "1"}
_MODE = "## Deployment\nThe team runs in Agent Teams mode.\n"


@item(
    "5.11",
    "agent-teams-wiring",
    summary="A team in Agent Teams mode without the settings, sections or paired messages for it.",
    reason="Teammates run in parallel, so each must know its own files and who will message it.",
    help="Add what is missing, or say in CLAUDE.md that the team runs in subagent mode.",
    bad={"+settings.json": examples.settings(env=_FLAG_ON)},
    good={
        "+settings.json": examples.settings(env=_FLAG_ON, teammateMode="in-process"),
        "CLAUDE.md": "Known limitations: a teammate cannot be resumed.\n",
    },
)
def agent_teams_wiring(team: Team) -> ItemResults:
    if review := _ambiguous_mode(team):
        yield review
        return
    yield from _missing_settings(team)
    mode = (team.settings_path, team.claude_md_path)
    for agent in team.agents:
        missing = policy.missing_sections(agent.body, team.sections.agent_teams_required)
        yield from (found._replace(involves=mode) for found in from_policy(agent, missing))
    text = text_of(team.claude_md.body) if team.claude_md else ""
    if not team.words.known_limitations.found_in(text):
        message = f"The {team.words.known_limitations} of Agent Teams mode are not listed."
        key = stable_key("no-limitations", team.words.known_limitations)
        yield unless_translated(Violation(team.claude_md_path, 1, message, key, mode), text)
    yield from _one_sided_messages(team)
    yield Evidence(
        f"settings, limitations and the messages of {counted(len(team.agents), 'agent')}"
    )


@item(
    "5.12",
    "agent-teams-setup",
    summary="A team in Agent Teams mode with no setup JSON, and no sign of a readiness check.",
    reason="The mode is off by default, so the team does not start until the user turns it on.",
    help="Show the settings that turn the mode on, in a fenced JSON block in CLAUDE.md.",
    bad={"CLAUDE.md": _MODE},
    good={"CLAUDE.md": f"{_MODE}```json\n{examples.settings(env=_FLAG_ON)}```\n"},
)
def agent_teams_readiness(team: Team) -> ItemResults:
    if review := _ambiguous_mode(team):
        yield review
        return
    claude_md = team.claude_md
    setup = [f for f in claude_md.body.fences if _is_setup(team, f)] if claude_md else []
    if setup:
        yield Evidence(f"the setup JSON is at {team.claude_md_path}:{setup[0].line}")
        return
    signs = list(_readiness_signs(team))
    message = "There is no setup JSON for Agent Teams, and no sign that readiness was checked."
    violation = Violation(
        team.claude_md_path, 1, message, stable_key("no-setup"), (team.settings_path,)
    )
    yield from signs
    if not signs:
        yield unless_translated(violation, text_of(claude_md.body) if claude_md else "")
    yield Evidence(f"looked for setup JSON in {team.claude_md_path}")


def deployment_headings(team: Team, claude_md: Page) -> list[Heading]:
    titled = team.words.deployment_title
    return [h for h in claude_md.body.headings if h.level > 1 and titled.found_in(h.title)]


def _sets_flag(team: Team, settings: Any) -> bool:
    env = settings.get("env") if isinstance(settings, dict) else None
    flag = env.get(team.profile.settings.agent_teams_flag) if isinstance(env, dict) else None
    return str(flag).lower() in ("1", "true")


def _ambiguous_mode(team: Team) -> ManualReview | None:
    """None in Agent Teams mode, a manual review if CLAUDE.md offers both modes, or else SKIP."""
    if team.settings and _sets_flag(team, team.settings.data):
        return None
    offer = require(_offer(team, team.words.agent_teams), "the team runs in subagent mode")
    if not _offer(team, team.words.subagent_mode):
        return None
    message = "Both Agent Teams and subagent mode are described, and the settings choose neither."
    return ManualReview(team.claude_md_path, offer[0], message, stable_key("both-modes"), offer[1])


def _offer(team: Team, mode: Words) -> tuple[int, str] | None:
    """The first title or sentence of the deployment section that names the mode, unless negated."""
    if team.claude_md is None:
        return None
    body = team.claude_md.body
    for heading in deployment_headings(team, team.claude_md):
        for block in [heading.block, *body.section(heading).blocks]:
            for sentence in block.sentences:
                prose = block.prose[sentence.start : sentence.end]
                if mode.found_in(prose) and not team.words.negation.found_in(prose):
                    return sentence.line, sentence.text
    return None


def _is_setup(team: Team, fence: Fence) -> bool:
    try:
        return _sets_flag(team, parse_json(fence.text).data)
    except ParseError:
        return False


def _one_sided_messages(team: Team) -> Iterator[Violation]:
    """An agent without the section is reported for that alone."""
    name = team.sections.messages
    arrows = {agent: list(_arrows(team, agent)) for agent in team.agents if agent.section(name)}
    for agent, own in arrows.items():
        for way, head in own:
            back = _OPPOSITE[way]
            for other in team.roster.named_by_head(head):
                if other in arrows and not _has_entry(team, arrows[other], back, agent):
                    given, missing = f"{way} {other.stem}", f"{back} {agent.stem}"
                    message = f"`{missing}` is missing here, but `{agent.stem}` lists `{given}`."
                    key = stable_key("one-sided-message", agent.stem, given, missing)
                    line = other.section_line(name)
                    yield Violation(other.path, line, message, key, (agent.path,))


def _arrows(team: Team, agent: Agent) -> Iterator[tuple[str, str]]:
    """Each entry's arrow, and the rest of its head."""
    for _, head in heads(agent.section(team.sections.messages)):
        if arrow := _ARROW.match(head):
            yield from ((way, head[arrow.end() :]) for way in _WAYS.get(arrow[1], arrow[1]))


def _has_entry(team: Team, arrows: list[tuple[str, str]], way: str, agent: Agent) -> bool:
    """An entry for a group covers each of its members."""
    entries = [head for its_way, head in arrows if its_way == way]
    is_named = any(agent in team.roster.named_by_head(head) for head in entries)
    return is_named or team.words.group.found_in(*entries)


def _missing_settings(team: Team) -> Iterator[Violation]:
    data = team.settings.data if team.settings else {}
    path, involves = team.settings_path, (team.claude_md_path,)
    if not _sets_flag(team, data):
        line = team.settings.line(["env"]) if team.settings else 1
        flag = team.profile.settings.agent_teams_flag
        message = f"`env` does not set `{flag}`."
        yield Violation(path, line, message, stable_key("no-flag", flag), involves)
    if is_blank(data.get("teammateMode")):
        yield Violation(path, 1, "`teammateMode` is not set.", stable_key("no-mode"), involves)


def _readiness_signs(team: Team) -> Iterator[ManualReview]:
    signs = Words([team.profile.settings.agent_teams_flag, *team.words.readiness.entries])
    for page in filter(None, [team.claude_md, *(team.design_log.pages if team.design_log else [])]):
        for number, line in enumerate(page.text.split("\n"), 1):
            if sign := signs.pattern.search(line):
                message = f"`{sign[0]}` may show that Agent Teams readiness was checked."
                key = stable_key("maybe-ready", sign[0])
                yield ManualReview(page.path, number, message, key, line)
