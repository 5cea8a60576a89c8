"""What belongs to one person's machine, and not in a shared file."""

import re
from collections.abc import Iterator

from qualint.model import Finding, Rule, Severity
from qualint.rules.agents.examples import hook, server, tree
from qualint.rules.agents.extract import fields
from qualint.rules.agents.file_types import CONTENT
from qualint.rules.agents.source import AgentSource

LITERAL_TOKEN = Rule(
    name="literal-mcp-token",
    check=CONTENT,
    severity=Severity.WARNING,
    summary="What looks like a token in an MCP server's `env` or `headers`.",
    reason="Everyone who can read the repository can use it.",
    help="Write `${VARIABLE}` instead, and revoke the token if it was ever pushed.",
    bad=tree(server(env={"WIKI_TOKEN": "0a1b2c3d4e5f6a7b8c9d"})),
    good=tree(server(env={"WIKI_TOKEN": "${WIKI_TOKEN}"})),
)

HOME_PATH = Rule(
    name="home-path-in-command",
    check=CONTENT,
    severity=Severity.WARNING,
    summary="A hook, status line or MCP server that names one person's home folder.",
    reason="It fails on every other machine.",
    help="Start the path with `${CLAUDE_PROJECT_DIR}`, `${CLAUDE_PLUGIN_ROOT}` or `${HOME}`.",
    bad=tree(hook("Stop", command="/Users/author/bin/notify")),
    good=tree(hook("Stop", command="$HOME/bin/notify")),
)

RULES = (LITERAL_TOKEN, HOME_PATH)

_SECRET_KEY = re.compile(r"token|secret|passw|api[-_]?key|access[-_]?key|authorization|_pat$", re.I)
_TOKEN = re.compile(r"(?:(?:Bearer|Basic|Token) )?(?=[^\d]*+\d)[\w+=-][\w+=./-]{15,}")
_ISSUED_TOKEN = re.compile(
    r"(?:Bearer )?(?:gh[pousr]_|github_pat_|glpat-|sk-|xox[bp]-|AKIA)[\w-]{12,}"
)
_PLACEHOLDER_WORDS = re.compile(r"your|xxxx|changeme|placeholder|replace|_here|-here|\.json$", re.I)
_HOME = re.compile(r"(?<![\w./}~-])(?:/Users/|/home/|[A-Za-z]:[\\/]+Users[\\/]+)[\w.-]++[\\/]")


def literal_tokens(source: AgentSource) -> Iterator[Finding]:
    for table in fields.server_tables(source):
        for part in (
            each.child(key) for each in fields.servers(table) for key in ("env", "headers")
        ):
            for key in part.fields:
                if _is_token(key, part.text(key)):
                    message = f"`{key}` seems to hold a token."
                    yield source.finding(LITERAL_TOKEN, (*part.at, key), message)


def home_paths(source: AgentSource) -> Iterator[Finding]:
    if source.path.endswith("settings.local.json"):  # it is meant for one machine
        return
    for part in fields.commands(source):
        for at, text in (*part.texts("command"), *part.texts("args")):
            if home := _HOME.search(text):
                yield source.finding(HOME_PATH, at, f"`{home[0]}` exists on one machine only.")


def _is_token(key: str, value: str) -> bool:
    looks_real = _ISSUED_TOKEN.fullmatch(value) or (
        _SECRET_KEY.search(key) and _TOKEN.fullmatch(value)
    )
    return bool(looks_real) and not _PLACEHOLDER_WORDS.search(value)
