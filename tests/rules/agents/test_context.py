"""Context limits, and `qualint agents context`."""

from qualint.rules.agents.examples import markdown
from tests.rules.agents.trees import link, located, skill_at

LINE = "Wipe the shelf.\n"  # 16 bytes


def test_codex_shares_one_limit_along_the_chain(repo):
    files = {"AGENTS.md": LINE * 2000, "a/AGENTS.md": LINE * 48, "b/AGENTS.md": LINE * 50}
    assert located(repo, files) == [("context-limit?", "b/AGENTS.md:1")]
    assert "last 32 bytes, from line 49" in repo.check("agents").findings[0].message
    assert located(repo, agents={"clients": ["claude-code"]}) == []
    assert located(repo, {".codex/config.toml": "project_doc_max_bytes = 65536\n"}) == []


def test_an_override_replaces_agents_md(repo):
    assert located(repo, {"AGENTS.md": LINE * 3000, "AGENTS.override.md": LINE}) == []


def test_skill_descriptions_share_a_limit(repo):
    for number in range(9):
        text = markdown(f"name: s{number}", "description: " + "a" * (900 + number))
        repo.write({f".claude/skills/s{number}/SKILL.md": text})
    assert located(repo) == [("context-limit?", ".claude/skills/s8/SKILL.md:1")]
    assert located(repo, {".claude/settings.json": '{"skillListingBudgetFraction": 0.05}'}) == []


def loaded(repo, *arguments):
    found = repo.json("agents", "context", *arguments)["clients"]
    return {each["client"]: [file["path"] for file in each["files"]] for each in found}


def test_context_lists_what_each_client_always_loads(repo):
    repo.write(
        {
            "AGENTS.md": "@style.md\n",
            "style.md": LINE,
            "web/AGENTS.md": LINE,
            "api/AGENTS.md": LINE,
            ".claude/rules/all.md": LINE,
            ".claude/rules/sql.md": markdown("paths: '*.sql'"),
            ".cursor/rules/all.mdc": markdown("alwaysApply: true"),
            ".cursor/rules/ts.mdc": markdown("globs: *.ts"),
            ".gemini/settings.json": '{"context": {"fileName": "RULES.md"}}',
            "RULES.md": "@./style.md\n",
            "opencode.json": '{"instructions": ["sty*.md"]}',
        }
    )
    link(repo, "CLAUDE.md", "AGENTS.md")
    assert loaded(repo, "web") == {
        "claude-code": ["CLAUDE.md", "web/AGENTS.md", ".claude/rules/all.md", "style.md"],
        "codex": ["AGENTS.md", "web/AGENTS.md"],
        "cursor": ["AGENTS.md", "web/AGENTS.md", ".cursor/rules/all.mdc"],
        "gemini": ["RULES.md", "style.md"],
        "opencode": ["AGENTS.md", "web/AGENTS.md", "style.md"],
    }
    assert loaded(repo, "--client", "kiro") == {"kiro": ["AGENTS.md"]}


def test_context_shows_sizes_and_limits(repo):
    repo.write({"AGENTS.md": LINE * 2050, **skill_at(".agents/skills/a")})
    assert [
        " ".join(line.split()) for line in repo.run("agents", "context").stdout.splitlines()
    ] == [
        "Codex",
        "bytes tokens",
        "32,800 8,200 AGENTS.md",
        "32,800 8,200 all instructions (limit 32,768, 32 over)",
        "11 3 1 skill description (limit 21,760)",
    ]


def test_context_of_a_missing_path_is_a_usage_error(repo):
    assert repo.run("agents", "context", "nowhere").returncode == 2
