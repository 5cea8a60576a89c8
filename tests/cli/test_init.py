import json
import os
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from qualint.engine.agent_hooks.agents import AGENTS, Moment
from qualint.engine.setup.agent_wiring import wire_agent, wired_hooks
from qualint.engine.setup.commit_hook import GitSource, Manager, add_hook, find_manager
from qualint.engine.setup.editing import ConfigFile, parse_config
from qualint.errors import QualintError
from tests.samples import CLEAN, swallowing
from tests.support import PROJECT_ROOT, posix_only, program

HOOK_CONFIG = ".pre-commit-config.yaml"
PRE_COMMIT = Manager("pre-commit", HOOK_CONFIG)
OTHER = "- repo: https://example.org/fmt  # the formatter\n  rev: v1\n  hooks:\n  - id: fmt\n"
INDENTED = "".join(f"  {line}\n" for line in OTHER.splitlines())


def test_it_sets_up_once_and_keeps_what_is_there(repo):
    pyproject = "# ours\r\n[project]\r\nname = 'app'  # note\r\n\r\n[tool.ruff]\r\nfix = true"
    repo.write({"pyproject.toml": pyproject, "a.py": swallowing(), "tests/fixtures/x.py": "def ("})
    assert "qualint baseline" in repo.run("init").stdout
    written = (repo.root / "pyproject.toml").read_bytes().decode()
    assert written.startswith(pyproject)
    assert "\n" not in written.replace("\r\n", "")
    assert tomllib.loads(written)["tool"]["qualint"]["exclude"] == ["/tests/fixtures/"]
    repo.commit()
    assert repo.run("init").returncode == 0
    assert repo.git("status", "--porcelain") == ""


def test_the_baseline_makes_today_pass_and_is_not_rewritten(repo):
    repo.write({"a.py": swallowing()}).run("init", "--baseline")
    assert tomllib.loads(repo.read("qualint.toml"))["version"] == 1
    assert repo.run("check").returncode == 0
    repo.write({"b.py": swallowing()}).run("init", "--baseline")
    assert repo.run("check").returncode == 1


@pytest.mark.parametrize(("flags", "written"), [("-y", True), ("-y --no-baseline", False)])
def test_yes_does_not_overrule_a_refusal_of_the_baseline(repo, flags, written):
    assert repo.write({"a.py": swallowing()}).run("init", *flags.split()).returncode == 0
    assert (repo.root / "qualint-baseline.jsonl").exists() is written


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# nothing yet",
        "repos:\n",
        "repos: []  # none\nfail_fast: true\n",
        "repos: [{repo: meta, hooks: [{id: identity}]}]\n",
        f"repos:\n{OTHER}",
        f"---\nrepos:\n{INDENTED}\n# for the service\nci:\n  skip: [fmt]\n",
        f"exclude: x\nrepos:\n{INDENTED}".rstrip(),
        f"\ufeffrepos:\n{INDENTED}".replace("\n", "\r\n"),
        "repos:\n-   repo: meta\n    hooks:\n    -   id: a\n        files: |\n            a\n",
    ],
)
def test_the_hook_is_added_last_and_comments_stay(repo, text):
    repo.write({HOOK_CONFIG: text})
    source = GitSource("https://example.org/qualint", "1234")
    assert add_hook(repo.root, PRE_COMMIT, source)
    assert not add_hook(repo.root, PRE_COMMIT, source)
    after = (repo.root / HOOK_CONFIG).read_bytes().decode()
    before = yaml.safe_load(text) or {}
    ours = {"repo": "https://example.org/qualint", "rev": "1234", "hooks": [{"id": "qualint"}]}
    assert yaml.safe_load(after) == {**before, "repos": [*(before.get("repos") or []), ours]}
    assert after.count("#") == text.count("#")
    assert after.count("\r") == (after.count("\n") if "\r" in text else 0)


@pytest.mark.parametrize("text", ["repos: [", "- a list\n", "repos: text\n"])
def test_a_file_it_cannot_add_to_is_left_whole(repo, text):
    with pytest.raises(QualintError, match=HOOK_CONFIG):
        add_hook(repo.write({HOOK_CONFIG: text}).root, PRE_COMMIT, None)
    assert repo.read(HOOK_CONFIG) == text


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, PRE_COMMIT),
        ({".husky/pre-commit": "npx lint-staged\n"}, ("husky", ".husky/pre-commit")),
        ({"package.json": '{"scripts": {"prepare": "husky"}}'}, ("husky", ".husky/pre-commit")),
        ({".config/lefthook.toml": ""}, ("lefthook", ".config/lefthook.toml")),
        ({"prek.toml": "", HOOK_CONFIG: ""}, ("prek", "prek.toml")),
        ({"pyproject.toml": "[[tool.prek.repos]]\n"}, ("prek", "pyproject.toml")),
        ({"pyproject.toml": "[project]\n"}, PRE_COMMIT),
        ({".husky/pre-commit": "pre-commit run\n", HOOK_CONFIG: ""}, PRE_COMMIT),
        (
            {".git/hooks/pre-commit": 'exec "$PREK" hook-impl\n', HOOK_CONFIG: ""},
            ("prek", HOOK_CONFIG),
        ),
        (
            {".git/hooks/pre-commit": "call_lefthook run\n", "lefthook.yml": "", ".husky/x": ""},
            ("lefthook", "lefthook.yml"),
        ),
        (
            {".git/hooks/pre-commit": "ARGS=(hook-impl)\n", "lefthook.yml": "", HOOK_CONFIG: ""},
            PRE_COMMIT,
        ),
    ],
)
def test_the_manager_in_use_is_found(repo, files, expected):
    assert find_manager(repo.write(files).root) == expected


def test_husky_in_a_package_of_a_monorepo_is_found(repo):
    repo.write({"web/.husky/_/pre-commit": ""}).git("config", "core.hooksPath", "web/.husky/_")
    assert find_manager(repo.root) == ("husky", "web/.husky/pre-commit")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("npx lint-staged", "npx lint-staged\n{}\n"),
        (
            "# qualint check is slow\r\nnpm test\r\n",
            "# qualint check is slow\r\nnpm test\r\n{}\r\n",
        ),
        ("exec </dev/tty\nnpm test\nexit 0\n", "exec </dev/tty\nnpm test\n{}\nexit 0\n"),
        ("exec npx lint-staged\n", "{}\nexec npx lint-staged\n"),
    ],
)
def test_the_husky_script_reaches_our_command(repo, before, after):
    husky = find_manager(repo.write({".husky/pre-commit": before}).root)
    assert add_hook(repo.root, husky, None)
    assert not add_hook(repo.root, husky, None)
    written = (repo.root / husky.config).read_bytes().decode()
    assert written == after.format("qualint check --staged --quiet")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("lefthook.yml", "# see the docs\n"),
        ("lefthook.yml", "pre-commit:\n# later\npre-push:\n  jobs: []\n"),
        ("lefthook.yml", "pre-commit:\n    jobs:\n        - run: lint  # js\n\ncolors: false"),
        (
            "lefthook.yml",
            "pre-commit:\n  commands:\n    a:\n      run: a\n  # fast\n  piped: true\n",
        ),
        ("lefthook.yml", "pre-commit: {commands: {a: {run: a}}}\n"),
        ("lefthook.toml", "# ours\n[pre-commit.commands.a]\nrun = 'a'\n\n[pre-push]\npiped = true"),
        ("lefthook.jsonc", '{\n\t"colors": false // plain\n}\n'),
    ],
)
def test_lefthook_gets_a_command_and_keeps_the_rest(repo, name, text):
    lefthook = find_manager(repo.write({name: text}).root)
    assert add_hook(repo.root, lefthook, None)
    assert not add_hook(repo.root, lefthook, None)
    after = repo.read(name)
    commands = parse_config(name, after)["pre-commit"]["commands"]
    assert commands["qualint"] == {"run": "qualint check --staged --quiet"}
    assert is_subsequence(text, after)


def is_subsequence(part, whole):
    rest = iter(whole)
    return all(character in rest for character in part.rstrip())


@pytest.mark.parametrize(
    "text",
    [
        "",
        "repos = []\n",
        "[[repos]]\nrepo = 'builtin'",
        "repos = [{repo = 'builtin', hooks = [{id = 'check-json'}]}]  # inline\n",
        "# hooks\n[[repos]]\nrepo = 'builtin'\nhooks = [\n  { id = 'check-json' },\n]\n",
    ],
)
def test_prek_gets_the_hook_last(repo, text):
    prek = find_manager(repo.write({"prek.toml": text}).root)
    assert add_hook(repo.root, prek, None)
    assert not add_hook(repo.root, prek, None)
    *others, ours = tomllib.loads(repo.read("prek.toml"))["repos"]
    assert (others, ours["hooks"][0]["id"]) == (tomllib.loads(text).get("repos", []), "qualint")


@posix_only
@pytest.mark.parametrize(
    ("files", "install"),
    [
        ({"prek.toml": "repos = []\n"}, "prek install"),
        ({"lefthook.yml": "pre-commit:\n  jobs:\n    - run: 'true'\n"}, "lefthook install"),
        ({".husky/pre-commit": "true\n"}, "husky"),
    ],
)
def test_real_commits_through_each_manager(repo, tmp_path, files, install):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = {"PATH": path, "PREK_HOME": str(tmp_path / "prek")}
    program(install.split()[0], path)
    assert install in repo.write(files).run("init").stdout
    assert not (repo.root / HOOK_CONFIG).exists()
    repo.commit()
    assert repo.call(*install.split(), env=env).returncode == 0
    for text, status in ((swallowing(), 1), (CLEAN, 0)):
        repo.write({"a.py": text}).git("add", "a.py")
        done = repo.call("git", "commit", "-m", "Change", env=env)
        assert (done.returncode, "a.py:4" in done.stdout + done.stderr) == (status, bool(status))


def test_each_agent_is_wired_once_and_its_config_passes_our_checks(repo):
    flags = [f"--agent={name}" for name in AGENTS]
    assert "/hooks" in repo.run("init", *flags).stdout
    repo.commit()
    assert repo.run("init", *flags).returncode == 0
    assert repo.git("status", "--porcelain") == ""
    assert repo.check("agents").findings == ()


def test_each_agent_gets_its_own_format(repo):
    for agent in AGENTS.values():
        wire_agent(repo.root, agent)
    claude, codex, cursor, gemini, copilot = (
        json.loads(repo.read(agent.config)) for agent in AGENTS.values()
    )
    assert claude == json.loads((PROJECT_ROOT / "hooks/claude-settings.json").read_bytes())
    assert codex["hooks"]["Stop"][0]["hooks"][0]["command"] == "qualint hook codex"
    assert (cursor["version"], cursor["hooks"]["postToolUse"][0]["matcher"]) == (1, "Write")
    assert gemini["hooks"]["AfterAgent"][0]["hooks"][0]["timeout"] == 120_000
    assert (copilot["version"], copilot["hooks"]["agentStop"][0]["timeoutSec"]) == (1, 120)


@pytest.mark.parametrize(
    "text",
    [
        "{}",
        '{"tools": ["a",], "hooks": {"AfterAgent": [{"hooks": []}, // ours\n],},}',
        '{"hooks": {}, "url": "https://example.org/*x*/"}',
        '\ufeff{\r\n\t// théme\r\n\t"tools": ["a", "b"] /* short */\r\n}\r\n',
        '{"hooks": {"AfterAgent": [{"hooks": [{"type": "command", "command": "make"}]}]}}',
        '{"hooks": {"AfterAgent": [{"hooks": [{"command": "uv run qualint hook gemini"}]}]}}',
    ],
)
def test_an_agent_config_keeps_what_is_there(repo, text):
    gemini = AGENTS["gemini"]
    assert wire_agent(repo.write({gemini.config: text}).root, gemini)
    after = (repo.root / gemini.config).read_bytes().decode()
    assert is_subsequence(text, after)
    assert after.count("qualint hook gemini") == len(Moment)
    assert set(dict(wired_hooks(ConfigFile(repo.root, gemini.config).data))) == set(Moment)


@pytest.mark.parametrize("text", ['{"hooks": ', "[1]", '{"hooks": [1]}', '{"hooks": {"Stop": 1}}'])
def test_an_agent_config_that_cannot_be_extended_is_left_whole(repo, text):
    claude = AGENTS["claude"]
    with pytest.raises(QualintError, match=claude.config):
        wire_agent(repo.write({claude.config: text}).root, claude)
    assert repo.read(claude.config) == text


KEYS = st.sampled_from(["a", "b", "c"])
VALUES = st.recursive(
    st.integers(1, 9) | st.sampled_from(["x", "# y", "two\nlines"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
)
WRITERS = {"x.json": json.dumps, "x.yml": yaml.safe_dump}


@given(st.sampled_from(list(WRITERS)), st.dictionaries(KEYS, VALUES), st.dictionaries(KEYS, VALUES))
def test_a_nested_key_can_be_added_to_any_document(tmp_path, name, outer, inner):
    (tmp_path / name).write_text(WRITERS[name]({**outer, "b": inner}), encoding="utf-8")
    config = ConfigFile(tmp_path, name)
    config.append(["b", "new"], {"run": "x"})
    config.save()
    assert ConfigFile(tmp_path, name).data == {**outer, "b": {**inner, "new": [{"run": "x"}]}}
