import pytest

from tests.samples import long_function, swallowing
from tests.support import Repo, places


def test_no_config_is_needed(repo):
    repo.write({"app.py": swallowing(), "pyproject.toml": "this is [not toml"})
    assert places(repo.check()) == ["empty-catch app.py:4"]


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("qualint.toml", 'ignore = ["empty-catch"]'),
        ("qualint.toml", '[tool.qualint]\nignore = ["code.error-handling"]'),
        ("pyproject.toml", '[tool.qualint]\nselect = ["code.complexity"]'),
        ("qualint.toml", 'exclude = ["src/"]'),
        ("qualint.toml", 'per_path_ignores = { "src/*.py" = ["code"] }'),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_config_leaves_a_finding_out(repo, file, text, encoding):
    repo.write({"src/app.py": swallowing(), file: text.replace("\n", "\r\n").encode(encoding)})
    assert places(repo.check()) == []


def test_per_path_ignores_hold_only_there(repo):
    repo.write({"old/a.py": swallowing(), "new/a.py": swallowing()})
    report = repo.check(per_path_ignores={"old/": ["empty-catch"]})
    assert places(report) == ["empty-catch new/a.py:4"]


def test_the_more_exact_of_select_and_ignore_wins(repo):
    repo.write({"a.py": swallowing(), "b.py": long_function(30)})
    assert places(repo.check("empty-catch", ignore=["code"])) == ["empty-catch a.py:4"]
    assert places(repo.check("code", ignore=["empty-catch"])) == ["function-too-long b.py:1"]


def test_syntax_runs_with_any_code_check(repo):
    repo.write({"a.py": "def broken(:\n"})
    assert places(repo.check("too-many-paths")) == ["unparsable a.py:1"]
    assert places(repo.check("agents")) == []


def test_limits_and_severities(repo):
    repo.write({"a.py": long_function(10)})
    report = repo.check(limits={"function_lines": 10}, severities={"code.complexity": "warning"})
    assert [(f.rule, f.severity) for f in report.findings] == [("function-too-long", "warning")]
    assert report.verdict == "PASS"


def test_a_warning_can_be_made_an_error_or_fail_under_strict(repo):
    repo.write({"a.py": 'text = open("notes.txt").read()\n'})
    assert repo.check().verdict == "PASS"
    assert repo.check(severities={"locale-encoding": "error"}).verdict == "FAIL"
    assert repo.check(strict=True).verdict == "FAIL"


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ('selct = ["code"]', ["qualint.toml", "selct", "`select`"]),
        ("[limits]\ncomplexty = 3", ["complexty", "`complexity`"]),
        ('ignore = ["empty-cach"]', ["empty-cach", "`empty-catch`"]),
        ('select = ["code.complex"]', ["`code.complexity`"]),
        ('severities = { empty-catch = "warn" }', ["`warning`"]),
        ('[limits]\ncomplexity = "ten"', ["limits.complexity"]),
        ("version = 2", ["version"]),
        ("select = [", ["qualint.toml", "TOML", "line 1"]),
    ],
)
def test_a_config_mistake_is_named(repo, config, words):
    done = repo.write({"qualint.toml": config}).run("check")
    assert (done.returncode, done.stdout) == (2, "")
    assert [word for word in words if word not in done.stderr] == []


def test_isolated_and_config_flags(repo):
    repo.write({"a.py": swallowing(), "qualint.toml": 'ignore = ["code"]', "ci.toml": ""})
    assert repo.run("check").returncode == 0
    assert repo.run("check", "--isolated").returncode == 1
    assert repo.run("check", "--config", "ci.toml").returncode == 1
    assert "missing.toml" in repo.run("check", "--config", "missing.toml").stderr


def test_a_selecting_flag_outranks_the_configs_ignore(repo):
    repo.write({"qualint.toml": 'ignore = ["empty-catch"]', "a.py": swallowing()})
    assert places(repo.json("check", "--select", "empty-catch")) == ["empty-catch a.py:4"]


def test_outside_git_a_pyproject_with_our_table_marks_the_root(tmp_path):
    files = {"pyproject.toml": '[tool.qualint]\nignore = ["empty-catch"]', "sub/a.py": swallowing()}
    assert Repo(tmp_path, init=False).write(files).run("check", cwd="sub").returncode == 0


def test_a_finding_that_its_rule_holds_down_is_raised_only_by_name(repo):
    repo.write({"tests/test_a.py": swallowing()})
    assert repo.check(severities={"code": "error"}).verdict == "PASS"
    assert repo.check(severities={"empty-catch": "error"}).verdict == "FAIL"


def test_a_config_in_toml_1_1_is_read(repo):
    config = 'per_path_ignores = {\n  "old/" = ["code"],\n}\n'
    assert places(repo.write({"old/a.py": swallowing(), "qualint.toml": config}).check()) == []
