import json

from tests.samples import CLEAN, swallowing

OPENS = "def {0}(path):\n    return open(path).read()\n"


def stage(repo, files):
    repo.write(files).git("add", "-A")
    return repo.run("hook", "pre-commit", *files)


def test_a_passing_hook_shows_only_the_warnings_on_changed_lines(repo):
    repo.write({"a.py": OPENS.format("old"), "b.py": CLEAN}).commit()
    done = stage(repo, {"a.py": OPENS.format("old") + CLEAN, "logo.png": b"\x89PNG"})
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    done = stage(repo, {"a.py": OPENS.format("old") + CLEAN + OPENS.format("new")})
    assert done.returncode == 0
    assert [line[:8] for line in done.stdout.splitlines() if "warning[" in line] == ["a.py:6:1"]
    assert repo.run("check", "--staged", "--quiet").stdout == done.stdout


def test_a_passing_hook_names_the_code_that_it_did_not_read(repo):
    assert stage(repo, {"a.min.js": ""}).stdout == "Skipped a.min.js: minified.\n"


def test_a_failing_hook_says_how_to_go_on_and_has_no_thin_score(repo):
    out = stage(repo, {"a.py": swallowing()}).stdout
    for advice in (
        "qualint explain empty-catch",
        "qualint: ignore[empty-catch]",
        "qualint baseline",
    ):
        assert advice in out
    assert "R-factor" not in out


def test_the_parts_of_a_split_run_share_one_report(repo):
    repo.write({"a.py": swallowing(), "b.py": CLEAN, "c.py": CLEAN}).commit()

    def verdicts(path):
        flags = ("--format", "json:.git/out.json", path)
        status = repo.run("hook", "pre-commit", *flags, env={"PRE_COMMIT": "1"}).returncode
        return status, json.loads(repo.read(".git/out.json"))["verdict"]

    assert verdicts("a.py") == (1, "FAIL")
    assert verdicts("b.py") == (0, "FAIL")
    assert verdicts("b.py") == (0, "PASS")  # a file that comes again starts a new run
