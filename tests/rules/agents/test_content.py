import pytest

from qualint.rules.agents.examples import agent, hook, markdown, plugin, server, settings, skill
from qualint.rules.agents.known_names import near_miss
from tests.rules.agents.trees import verdicts

SKIPPED, USELESS = ["invalid-permission-rule"], ["invalid-permission-rule?"]
DEAD, DOUBTFUL = ["dead-hook-matcher"], ["dead-hook-matcher?"]


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("web_fetch", "WebFetch"),
        ("WebFecth", "WebFetch"),
        ("WebFetc", "WebFetch"),
        ("WebbFetch", "WebFetch"),
        ("WebFatch", "WebFetch"),
        ("WebFat", None),
        ("read", "Read"),
        ("Reed", None),
    ],
)
def test_near_misses(name, meant):
    assert near_miss(name, ["Read", "WebFetch"]) == meant


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (agent("name: -reviewer"), ["unusable-name"]),
        (plugin(name="My Plugin"), ["unusable-name"]),
        ({".mcp.json": '{"mcpServers": {"workspace": {"command": "a"}}}'}, ["unusable-name"]),
        ({"skills/हिंदी/SKILL.md": markdown("name: हिंदी", "description: Works.")}, []),
        (skill("description: " + "a" * 1025), ["long-description?"]),
        (skill("when_to_use: " + "a" * 1536), ["long-description?"]),
        (skill("description: Fixes C# code."), []),
        (
            agent("effort: High", "memory: everywhere"),
            ["unknown-field-value", "unknown-field-value?"],
        ),
        (agent("color: Red", "model: Sonnet"), ["unknown-field-value?"] * 2),
        (agent("effort: 30", "model: claude-opus-9[1m]"), []),
        (skill("context: forks"), ["unknown-field-value?"]),
        (skill("context: Fork"), ["unknown-field-value"]),
        (server(type="HTTP"), ["unknown-field-value"]),
        (hook("Stop", type="comand"), ["unknown-field-value"]),
        (settings(permissions={"defaultMode": "acceptedits"}), ["unknown-field-value"]),
        (skill("user-invocable: Off", "background: 1"), []),
        (agent("background: yes", "maxTurns: 0"), ["invalid-field-value"] * 2),
        ({".cursor/rules/a.mdc": markdown("globs: *.ts", "alwaysApply: true")}, []),
        (
            {".cursor/rules/a.mdc": markdown("globs: *.ts", "alwaysApply: ever")},
            ["invalid-field-value"],
        ),
        (agent("disallowed-tools: Bash"), ["lost-tool-limit"]),
        (agent("tools: Read", "allowed-tools: Read"), ["ignored-field?"]),
        (agent("max_turns: 3", "owner: docs"), ["ignored-field?"]),
        (skill("alwaysApply: false", "tools: []"), []),
        (skill("alwaysApply: true", "user_invocable: false"), ["ignored-field?"] * 2),
        (agent("user-invocable: false"), ["ignored-field?"]),
        (settings(permission={}), ["ignored-field?"]),
        (agent("tools: WebFetc"), ["unknown-tool"]),
        (agent("tools: Teleport"), ["unknown-tool?"]),
        (agent("tools: mcp__wiki, search"), ["unknown-tool?"]),
        (agent("tools: Bash(git log *) Read"), []),
        (skill("allowed-tools: Bash(git *"), USELESS),
        (hook("Stop", **{"if": "Bash(git *)"}), ["dead-hook-handler"]),
        (hook("PermissionRequest", type="agent", prompt="Safe?"), ["dead-hook-handler?"]),
        (hook("Interrupt", type="agent", prompt="Why?"), []),
        (hook("Stop", "Bash"), DOUBTFUL),
        (hook("SessionStart", "startup|clear"), []),
        (server(headers={"Authorization": "Bearer your-token-here-123"}), []),
        (server(args=["C:\\Users\\author\\wiki.js"]), ["home-path-in-command?"]),
        (skill(body="1. Run:\n   ```\n   make\n2. Done.\n\nEnd."), []),
        (skill(body="```\n<<<<<<< HEAD\n```"), []),
    ],
)
def test_fields(repo, files, expected):
    assert verdicts(repo, files) == expected


@pytest.mark.parametrize(
    ("key", "rule", "expected"),
    [
        ("allow", "Bash(ls) now", SKIPPED),
        ("allow", "Read()", SKIPPED),
        ("allow", "Bash(:*)", SKIPPED),
        ("deny", "bash(rm *)", SKIPPED),
        ("deny", "Read(src:*)", SKIPPED),
        ("deny", "WebFetch(https://example.com)", SKIPPED),
        ("allow", "WebSearch(cats *)", SKIPPED),
        ("deny", "WebFetch(**)", SKIPPED),
        ("deny", "WebSearch(**)", SKIPPED),
        ("allow", "mcp__wiki__read(page)", SKIPPED),
        ("allow", "mcp__*", SKIPPED),
        ("allow", "*", SKIPPED),
        ("allow", "Write(docs/**)", USELESS),
        ("allow", "Bash(git:* push)", USELESS),
        ("allow", "Teleport", ["unknown-tool?"]),
        ("ask", "mcp__wiki__write(page:home)", []),
        ("deny", "WebFetch(prompt:secret)", []),
        ("allow", "WebFetch(*)", []),
        ("deny", "WebFetch(*)", []),
        ("allow", "WebSearch(*)", []),
        ("deny", "*", []),
        ("allow", "mcp__wiki__*", []),
        ("allow", "Bash(npm run test:*)", []),
    ],
)
def test_permission_rules(repo, key, rule, expected):
    assert verdicts(repo, settings(permissions={key: [rule]})) == expected


@pytest.mark.parametrize(
    ("matcher", "expected"),
    [
        ("edit|write", DEAD),
        ("mcp__wiki", DEAD),
        ("*.py", DEAD),
        ("(?P<name>Edit)", DEAD),
        ("Edit(.*\\.py)", DEAD),
        ("Edit|write", DOUBTFUL),
        ("Teleport", DOUBTFUL),
        ("Browser(Open|Close)", DOUBTFUL),
        ("Edit, Write", []),
        ("Notebook(Edit)?", []),
        ("mcp__(wiki|docs)__.*", []),
        ("mcp__my-wiki__read", []),
    ],
)
def test_matchers(repo, matcher, expected):
    assert verdicts(repo, hook("PreToolUse", matcher)) == expected


def test_a_matcher_of_all_servers_gets_a_working_suggestion(repo):
    (finding,) = repo.write(hook("PreToolUse", "mcp__")).check("agents").findings
    assert finding.message.endswith("Did you mean `mcp__.*`?")


def test_config_adds_names(repo):
    fields = ("tools: teleport", "model: big", "effort: highs", "globs: a", "skills: mine")
    repo.write({**agent(*fields), **hook("PreToolUses"), **skill("agent: helper")})
    assert len(verdicts(repo)) == 7
    known = {
        "tools": ["teleport"],
        "models": ["big"],
        "values": {"effort": ["highs"]},
        "fields": ["globs"],
        "hook_events": ["PreToolUses"],
        "skills": ["mine"],
        "agents": ["helper"],
    }
    assert verdicts(repo, agents=known) == []
