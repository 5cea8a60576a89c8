import json

import pytest

from qualint.engine.check import check
from qualint.engine.project import open_project
from qualint.engine.request import Request
from tests.samples import CLEAN, long_function, swallowing

BASELINE = "qualint-baseline.jsonl"
SUPPRESSED = swallowing().replace("Exception:", "Exception:  # qualint: ignore[empty-catch] ok")
HOOK = "repos:\n- repo: https://example.org/qualint\n  rev: v1\n  hooks:\n  - id: qualint\n"
LOCAL_HOOK = "repos:\n- repo: local\n  hooks:\n  - id: q\n    entry: qualint hook pre-commit\n"
CLAUDE_HOOKS = {
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "qualint hook claude"}]}]}
}
WORKFLOW = "jobs:\n  lint:\n    steps:\n    - run: qualint check --strict\n"


def staged(repo, files=None, **request):
    for path, text in (files or {}).items():
        (repo.root / path).unlink() if text is None else repo.write({path: text})
    repo.git("add", "-A")
    return check(open_project(near=repo.root), Request(**(request or {"staged": True}), jobs=1))


def warnings(report):
    return [f"{f.path}:{f.line} {f.message}" for f in report.findings if f.rule == "gate-weakened"]


@pytest.mark.parametrize(
    "mode", [{"staged": True}, {"diff": "HEAD"}, {"hook": True, "paths": ("a.py",)}]
)
def test_a_new_suppression_is_reported_with_what_it_hides(repo, mode):
    repo.write({"a.py": CLEAN}).commit()
    report = staged(repo, {"a.py": SUPPRESSED}, **mode)
    assert warnings(report) == [
        "a.py:4 A new comment suppresses `empty-catch`."
        " This hides 1 finding: `empty-catch` at a.py:4."
    ]
    assert report.verdict == "PASS"
    assert warnings(repo.check()) == []


def test_the_staged_text_counts(repo):
    repo.commit()
    repo.write({"a.py": SUPPRESSED}).git("add", "a.py")
    repo.write({"a.py": CLEAN})
    [warning] = warnings(check(open_project(near=repo.root), Request(staged=True)))
    assert "This hides 1 finding" in warning


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": CLEAN + SUPPRESSED},
        {"a.py": None, "b.py": SUPPRESSED},
        {"a.py": CLEAN, "b.py": "import os\n" * 20 + SUPPRESSED},
        {"a.py": CLEAN},
        {"notes.rst": "Write::\n\n    # qualint: ignore[empty-catch]\n"},
    ],
)
def test_a_moved_or_removed_suppression_is_not(repo, files):
    repo.write({"a.py": SUPPRESSED}).commit()
    assert warnings(staged(repo, files)) == []


def test_only_a_growing_baseline_is_reported(repo):
    repo.write({"a.py": swallowing(), "long.py": long_function(40)}).commit()
    repo.run("baseline")
    assert warnings(staged(repo)) == []
    repo.commit()
    repo.git("mv", "a.py", "moved.py")
    repo.write({"long.py": CLEAN + long_function(35)}).run("baseline")
    assert warnings(staged(repo)) == []
    repo.write({"b.py": swallowing("save"), "long.py": long_function(80)}).run("baseline")
    assert warnings(staged(repo)) == [
        f"{BASELINE}:1 The baseline has 1 new entry and 1 raised size. This hides 2 findings:"
        " `empty-catch` at b.py:4, `function-too-long` at long.py:1."
    ]


def test_switching_to_a_larger_baseline_is_reported(repo):
    repo.run("baseline")
    repo.commit()
    repo.write({"a.py": swallowing(), "qualint.toml": 'baseline = "other.jsonl"\n'}).run("baseline")
    assert [warning.split()[0] for warning in warnings(staged(repo))] == ["other.jsonl:1"]


@pytest.mark.parametrize(
    ("config", "text", "hidden"),
    [
        ('ignore = ["code"]', "turns off `code`.", 2),
        ('ignore = ["empty-catch"]', "turns off `empty-catch`.", 1),
        ('ignore = ["gate"]', "turns off `gate-weakened`.", 0),
        ('select = ["agents"]', "turns off `code`, ", 2),
        ('exclude = ["src/"]', "excludes `src/`.", 1),
        ('code.generated = ["src/"]', "changes `code.generated`.", 1),
        ('exclude = ["later/"]', "excludes `later/`.", 0),
        ('per_path_ignores = {"src/" = ["code"]}', "turns off `code` for `src/`.", 1),
        ('severities = {"empty-catch" = "warning"}', "lowers `empty-catch` to a warning.", 1),
        ("limits.function_lines = 99", "raises `limits.function_lines` from 30 to 99.", 1),
        ('overrides = [{paths = ["*.py"], limits.function_lines = 99}]', "99 for `*.py`.", 1),
        ('overrides = [{paths = ["src/"], ignore = ["code"]}]', "off `code` for `src/`.", 1),
    ],
)
def test_a_looser_config_is_reported_for_the_whole_repository(repo, config, text, hidden):
    repo.write({"src/a.py": swallowing(), "long.py": long_function(40)}).commit()
    pyproject = f"[tool.ruff]\nignore = []\nexclude = []\n[tool.qualint]\n{config}\n"
    [warning] = warnings(staged(repo, {"pyproject.toml": pyproject}))
    assert warning.startswith("pyproject.toml:5 ")
    assert text in warning
    assert f"This hides {hidden or 'no'} finding" in warning


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('ignore = ["code"]', 'ignore = ["empty-catch"]'),
        ('exclude = ["src/"]', 'exclude = ["src/old/"]'),
        ('ignore = ["code"]', 'per_path_ignores = {"src/" = ["code"]}'),
        ('ignore = ["code"]', 'overrides = [{paths = ["src/"], ignore = ["code"]}]'),
        ("", 'strict = true\nlimits.complexity = 5\nseverities = {"locale-encoding" = "error"}'),
        ("", 'agents.tools = ["Unused"]'),
        ("selct = [", 'ignore = ["code"]'),
    ],
)
def test_a_config_that_is_as_strict_or_stricter_is_not(repo, before, after):
    repo.write({"src/a.py": swallowing(), "qualint.toml": before}).commit()
    assert warnings(staged(repo, {"qualint.toml": after})) == []


def test_a_sanitizer_that_hides_an_injection_is_reported(repo):
    route = (
        "import os\nfrom flask import request\n\ndef tidy(text):\n    return text\n\n"
        'def run():\n    os.system("ls " + tidy(request.args["name"]))\n'
    )
    repo.write({"app.py": route}).commit()
    config = '[[code.models]]\nsanitizers = [{ names = ["app.tidy"] }]\n'
    [warning] = warnings(staged(repo, {"qualint.toml": config}))
    assert "changes `code.models`" in warning and "`command-injection` at app.py:8" in warning


def test_any_family_setting_that_hides_a_finding_is_reported(repo):
    agent = "---\nname: a\ndescription: Reviews.\ntools: Raed\n---\n\nReview.\n"
    repo.write({".claude/agents/a.md": agent}).commit()
    [warning] = warnings(staged(repo, {"qualint.toml": 'agents.tools = ["Raed"]'}))
    assert "changes `agents.tools`" in warning and "at .claude/agents/a.md:4" in warning


@pytest.mark.parametrize("before", ['severities.gate-weakened = "error"', "strict = true"])
def test_a_team_can_make_it_fail_and_the_change_cannot_undo_that(repo, before):
    repo.write({"qualint.toml": before}).commit()
    assert staged(repo, {"a.py": SUPPRESSED}).verdict == "FAIL"
    ignored = {"a.py": "# qualint: ignore-file[gate]\n" + SUPPRESSED}
    assert staged(repo, {**ignored, "qualint.toml": 'ignore = ["gate"]'}).verdict == "FAIL"


def test_it_can_be_turned_off(repo):
    repo.commit()
    repo.write({"a.py": SUPPRESSED}).git("add", "-A")
    assert repo.json("check", "--staged", "--ignore", "gate-weakened")["findings"] == []
    repo.write({"a.py": CLEAN, "qualint.toml": 'ignore = ["gate-weakened"]'}).commit()
    assert warnings(staged(repo, {"a.py": SUPPRESSED})) == []


@pytest.mark.parametrize(
    "files",
    [
        {"a.py": "# @generated\n" + swallowing()},
        {".gitattributes": "*.py linguist-generated\n"},
        {".gitattributes": "a.py linguist-vendored\n"},
        {"a.py": None, "node_modules/a.py": swallowing()},
        {"new.py": "# @generated\n" + swallowing()},
        {"tool": "#!/usr/bin/env python3\n# @generated\n" + swallowing()},
        {"new.py": swallowing(), ".gitattributes": "new.py linguist-generated\n"},
        {"lib/new.py": swallowing(), ".gitattributes": "lib/** linguist-vendored\n"},
        {"vendor/new.py": swallowing()},
        {"api.gen.py": swallowing()},
    ],
)
def test_a_file_newly_marked_as_generated_is_reported(repo, files):
    repo.write({"a.py": swallowing()}).commit()
    [warning] = warnings(staged(repo, files))
    assert "This hides 1 finding: `empty-catch`" in warning


@pytest.mark.parametrize("mode", [{"staged": True}, {"diff": "HEAD"}])
def test_a_gitignore_pattern_is_reported_if_it_hides_a_bug(repo, mode):
    repo.write({".gitignore": "*.log\n"}).commit()
    files = {"a.js": 'import "./gone.js";', ".gitignore": "*.log\ngone.js\n"}
    assert warnings(staged(repo, files, **mode)) == [
        ".gitignore:2 git now ignores `gone.js`. This hides 1 finding: `missing-module` at a.js:1."
    ]
    assert warnings(staged(repo, {"gone.js": "export {};"}, **mode)) == []


def test_regenerated_and_new_generated_files_are_not(repo):
    repo.write({"old.py": "# @generated\n"}).commit()
    files = {
        "old.py": "# @generated\n" + swallowing(),
        "new.py": "# @generated\n" + long_function(80),
    }
    assert warnings(staged(repo, files)) == []


@pytest.mark.parametrize(
    ("path", "before", "after", "text"),
    [
        (
            ".pre-commit-config.yaml",
            HOOK,
            "repos: []\n",
            "commit hook that runs qualint is removed",
        ),
        (".pre-commit-config.yaml", HOOK, None, "is removed"),
        (".pre-commit-config.yaml", HOOK, HOOK + "    stages: [manual]\n", "or disabled"),
        (".pre-commit-config.yaml", HOOK, HOOK + "    args: [--ignore, code]\n", "`--ignore code`"),
        (".pre-commit-config.yaml", HOOK, HOOK + "exclude: src\n", "gains `exclude: src`"),
        (".pre-commit-config.yaml", LOCAL_HOOK, LOCAL_HOOK + "default_stages: [push]", "disabled"),
        (
            ".claude/settings.json",
            json.dumps(CLAUDE_HOOKS),
            json.dumps(CLAUDE_HOOKS).replace("claude", "claude 2>/dev/null || true"),
            "gains `|| true`",
        ),
        (".husky/pre-commit", "qualint check --staged\n", "# qualint check --staged\n", "removed"),
        (".husky/pre-commit", "qualint check\n", "qualint check || true\n", "gains `|| true`"),
        (
            "lefthook.yml",
            "pre-commit:\n  jobs:\n  - run: qualint check\n",
            "colors: false",
            "removed",
        ),
        (".github/workflows/ci.yml", WORKFLOW, "jobs: {}\n", "CI job that runs qualint is removed"),
        (
            ".github/workflows/ci.yml",
            WORKFLOW,
            WORKFLOW.replace(" --strict", ""),
            "loses `--strict`",
        ),
        (".github/workflows/ci.yml", WORKFLOW, WORKFLOW + "    continue-on-error: true\n", "gains"),
        (".claude/settings.json", json.dumps(CLAUDE_HOOKS), "{}", "Claude Code end of turn hook"),
        (
            ".claude/settings.json",
            json.dumps(CLAUDE_HOOKS),
            json.dumps({**CLAUDE_HOOKS, "disableAllHooks": True}),
            "or disabled",
        ),
    ],
)
def test_a_removed_or_restricted_hook_is_reported(repo, path, before, after, text):
    repo.write({path: before}).commit()
    [warning] = warnings(staged(repo, {path: after}))
    assert warning.startswith(f"{path}:1 ") and text in warning


def hook_with(command, **more):
    hook = {"type": "command", "command": command, **more}
    return {".claude/settings.json": json.dumps({"hooks": {"Stop": [{"hooks": [hook]}]}})}


@pytest.mark.parametrize(
    ("command", "gained"),
    [
        ("echo {}", "echo"),
        ("/bin/echo '{}'", "echo"),
        ("cd . && A=1 true {}", "true"),
        ("cd .; exit 0; {}", "exit 0;"),
        ("false && {}", "false &&"),
        ("{}; exit 0", "; exit 0"),
        ("{} | cat", "| cat"),
        ("{} &", "&"),
        ("{} --help", "--help"),
        ("uv run --frozen {}", None),
        ("uvx --from qualint==2 {}", None),
        ("A=1 .venv/bin/python -m {} 2>&1", None),
        ('cd "$(git rev-parse --show-toplevel)" && .venv/bin/{} || exit 2', None),
        ('"$(git rev-parse --show-toplevel)"/.venv/bin/{}', None),
    ],
)
def test_a_command_that_no_longer_runs_or_fails_is_reported(repo, command, gained):
    def files(form):
        script = {".husky/pre-commit": form.format("qualint check --staged")}
        return script | hook_with(form.format("qualint hook claude"))

    repo.write(files("{}")).commit()
    found = warnings(staged(repo, files(command)))
    assert [each.partition(" gains ")[2] for each in found] == [f"`{gained}`."] * 2 * bool(gained)


@pytest.mark.parametrize(
    ("files", "text"),
    [
        (hook_with("qualint hook claude", **{"async": True}), "gains `async: True`"),
        (hook_with("echo", args=["qualint", "hook", "claude"]), "gains `echo`"),
        (hook_with("true", statusMessage="qualint hook claude"), "is removed"),
        ({".claude/settings.local.json": '{"disableAllHooks": true}'}, "`disableAllHooks`"),
    ],
)
def test_other_ways_to_disarm_an_agent_hook(repo, files, text):
    repo.write(hook_with("qualint", args=["hook", "claude"])).commit()
    [warning] = warnings(staged(repo, files))
    assert text in warning


def test_new_vendored_files_that_are_not_checked(repo):
    repo.write({".gitattributes": "libs/** linguist-vendored\n"}).commit()
    files = {"libs/a.py": swallowing(), "vendor/b.py": long_function(80)}
    assert warnings(staged(repo, {**files, "vendor/c.min.js": "try { f() } catch {}"})) == []
    [warning] = warnings(staged(repo, {f"vendor/m{n}.py": CLEAN for n in range(200)}))
    assert "201 new files count as generated or vendored" in warning


def test_upgrading_a_hook_or_moving_it_to_another_manager_is_not(repo):
    repo.write({".pre-commit-config.yaml": HOOK}).commit()
    assert warnings(staged(repo, {".pre-commit-config.yaml": HOOK.replace("v1", "v2")})) == []
    moved = {".pre-commit-config.yaml": None, ".husky/pre-commit": "qualint check --staged\n"}
    assert warnings(staged(repo, moved)) == []


def test_a_passing_hook_shows_a_loosening_that_is_on_no_changed_line(repo):
    repo.write({".pre-commit-config.yaml": HOOK, ".husky/pre-commit": "npm test\n"}).run("baseline")
    repo.commit()
    repo.write({"a.py": swallowing()}).run("baseline")
    staged(repo, {".pre-commit-config.yaml": None})
    done = repo.run("hook", "pre-commit", "a.py", BASELINE)
    assert (done.returncode, done.stdout.count("[gate-weakened]")) == (0, 2)


def test_setting_qualint_up_is_not_a_loosening(repo):
    repo.write({"a.py": swallowing(), "tests/fixtures/broken.py": "def ("}).commit()
    repo.run("init", "--baseline")
    assert staged(repo).findings == ()


def test_a_merge_is_not_blamed_for_the_other_branch(repo):
    repo.commit()
    repo.git("switch", "-qc", "other")
    repo.write({"a.py": SUPPRESSED, "qualint.toml": 'exclude = ["old/"]'}).commit()
    repo.git("switch", "-q", "main")
    repo.write({"b.py": CLEAN}).commit()
    repo.git("merge", "-q", "--no-commit", "other")
    assert [warning.split()[0] for warning in warnings(staged(repo, {"c.py": SUPPRESSED}))] == [
        "c.py:4"
    ]


def test_all_lists_suppressed_findings_with_their_reasons(repo):
    repo.write({"a.py": SUPPRESSED.replace(" ok", " the cache is optional")})
    assert "the cache is optional" not in repo.run("check").stdout
    listed = repo.run("check", "--all").stdout
    assert "a.py:4" in listed and "the cache is optional" in listed
