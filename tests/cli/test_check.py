import json
import os
import signal
import subprocess
import sys

import jsonschema
import pytest

from qualint.cli.main import COMMANDS
from qualint.engine.suppressions import UNUSED_SUPPRESSION
from qualint.model import Location, Report
from qualint.parsing.schemas import bundled_schema
from qualint.report import text
from tests.samples import CLEAN, SKILL_TREE, long_function, swallowing, tally
from tests.support import ASCII_LOCALE, QUALINT, posix_only


def test_a_finding_shows_its_place_its_line_and_the_remedy(repo):
    done = repo.write({"app/jobs.py": swallowing()}).run("check")
    lines = done.stdout.splitlines()
    assert lines[0].startswith("app/jobs.py:4:5: error[empty-catch] ")
    assert lines[1] == "  4 | except Exception:"
    assert lines[2].startswith("  help: ")
    assert "code.error-handling FAIL 1 error in 1 file" in " ".join(done.stdout.split())
    assert (lines[-1], done.returncode, done.stderr) == ("NOT READY: 1 error", 1, "")


def test_the_most_harmful_findings_come_first_and_the_counts_last(repo):
    repo.write({f"m{number}.py": long_function(31, f"f{number}") for number in range(60)})
    flags = ("--select", "function-too-long,empty-catch")
    out = repo.write({"z.py": swallowing(), "ok.py": CLEAN}).run("check", *flags).stdout
    assert out.startswith("z.py:4:5: error[empty-catch]")
    end = " ".join(" ".join(out.splitlines()[-16:]).split())
    assert "61 findings in 61 files 1 error empty-catch 60 error function-too-long" in end
    assert "--select empty-catch" in end and "qualint baseline" in end
    assert "1 error in 1 of 62 files" in out
    assert repo.run("check", "--all", *flags).stdout.count("error[function-too-long]") == 60


def test_a_report_says_what_it_covers(repo):
    commit = repo.write({"a.py": CLEAN, "b.py": swallowing()}).commit()
    out = repo.run("check", "a.py", "--select", "code").stdout
    assert f"Partial run: only a.py; only code; commit {commit[:7]} on main." in out
    coverage = repo.write({"c.py": CLEAN}).json("check")["coverage"]
    assert (coverage["partial"], coverage["uncommitted_changes"]) == (False, True)


def test_a_flow_and_advice_of_several_lines_are_laid_out():
    flow = (Location("a.py", 2, note="source"), Location("b.py", 9, note="sink"))
    advice = "Write:\n  if x:\n      y()"
    finding = UNUSED_SUPPRESSION.finding("b.py", 9, "Bad.", flow=flow, help=advice)
    report = Report(name="", verdict="FAIL", rows=(), findings=(finding,))
    assert text.render(report).splitlines()[1:7] == [
        "  flow:",
        "    1. a.py:2: source",
        "    2. b.py:9: sink",
        "  help: Write:",
        "      if x:",
        "          y()",
    ]


def test_it_is_short_when_all_is_well(repo):
    done = repo.write({"a.py": CLEAN}).run("check")
    assert (done.stdout.splitlines()[-1], done.returncode) == ("READY", 0)
    assert len(done.stdout.splitlines()) <= 18
    assert "too thin" in done.stdout


def test_colour_and_width(repo):
    repo.write({"a.py": swallowing()})
    assert "\x1b[" in repo.run("check", env={"FORCE_COLOR": "1"}).stdout
    assert "\x1b[" not in repo.run("check", env={"FORCE_COLOR": "1", "NO_COLOR": "1"}).stdout
    repo.write({"a/rather/long/path/to/b.py": swallowing()})
    narrow = repo.run("check", env={"COLUMNS": "40"}).stdout
    assert max(map(len, narrow.splitlines())) <= 40


def test_checked_text_cannot_steer_the_terminal(repo):
    repo.write({"a.py": "import requests\nrequests.get('\x1b[2J\u202eé')\n"})
    assert "requests.get('\\x1b[2J\\u202eé')" in repo.run("check", env=ASCII_LOCALE).stdout


def test_json_follows_its_schema(repo):
    junit = '<testsuite><testcase name="a"/><testcase name="b"><failure/></testcase></testsuite>'
    repo.write({**dict.fromkeys(("a.py", "b.py", "c.py"), tally()), "x.min.js": "", **SKILL_TREE})
    report = repo.write({"out/junit.xml": junit}).json("check", "--junit", "junit.xml", cwd="out")
    jsonschema.validate(report, bundled_schema("report.schema.json"))
    assert report["skipped"] == [{"path": "x.min.js", "reason": "minified"}]
    assert [place["path"] for place in report["findings"][0]["related"]] == ["b.py", "c.py"]
    assert report["score"]["inputs"] == {"test_pass_rate": 0.5, "security_clean_rate": 1.0}
    assert report["score"]["band"] is None


def test_many_skipped_files_are_counted_and_named_on_request(repo):
    repo.write({f"{name}.min.js": "" for name in "abcdef"})
    assert "Skipped 6 files: 6 minified." in repo.run("check").stdout
    assert "Skipped f.min.js: minified." in repo.run("check", "--all").stdout


def test_several_formats_from_one_run(repo):
    repo.write({"a.py": swallowing()})
    done = repo.run("check", "--format", "text", "--format", "json:out/report.json")
    assert done.stdout.endswith("NOT READY: 1 error\n")
    assert json.loads(repo.read("out/report.json"))["verdict"] == "FAIL"
    done = repo.run("check", "--format", "json", "--output", "other.json")
    assert (done.stdout, repo.read("other.json")) == ("", repo.read("out/report.json"))
    assert repo.run("check", "--format", "json", "--format", "text").returncode == 2
    assert "`json`?" in repo.run("check", "--format", "jsn").stderr


def test_rules_and_explain(repo):
    assert "empty-catch" in repo.run("rules").stdout
    assert {rule["check"] for rule in repo.json("rules", "code.syntax")["rules"]} == {"code.syntax"}
    page = repo.run("explain", "empty-catch").stdout
    assert "except" in page and "catch" in page
    done = repo.run("explain", "empty-cache")
    assert done.returncode == 2 and "`empty-catch`?" in done.stderr


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(repo, name):
    assert repo.run(name, "--help").stdout.startswith(f"Usage: qualint {name}")


def modules_loaded(repo, *arguments):
    log = repo.call(sys.executable, "-X", "importtime", "-m", "qualint", *arguments).stderr
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}


def test_heavy_imports_wait_until_they_are_needed(repo):
    repo.write({"a.py": swallowing(), "b.ts": "let x = 1;", "notes.md": "# Notes"}).git("add", "-A")
    heavy = {"libcst", "radon", "tree_sitter", "jsonschema", "rich", "httpx"}
    assert modules_loaded(repo, "--help") & {*heavy, "msgspec", "yaml", "click"} == {"click"}
    assert modules_loaded(repo, "hook", "pre-commit", "notes.md") & heavy == set()
    assert "tree_sitter" in modules_loaded(repo, "check")


def start(repo, *arguments, **streams):
    return subprocess.Popen(
        [*QUALINT, *arguments], cwd=repo.root, stderr=subprocess.PIPE, **streams
    )


@posix_only
def test_a_closed_pipe_is_quiet(repo):
    process = start(repo.write({"a.py": swallowing()}), "check", stdout=subprocess.PIPE)
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize(("platform", "status"), [("win32", 141), ("linux", 2)])
def test_a_closed_pipe_is_known_by_the_error_that_windows_gives(repo, platform, status):
    script = f"""
import errno, sys
from qualint.cli import main
def write_to_a_closed_pipe(_arguments):
    sys.platform = {platform!r}
    raise OSError(errno.EINVAL, "Invalid argument")
main._invoke = write_to_a_closed_pipe
main.main()
"""
    assert repo.call(sys.executable, "-c", script).returncode == status


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")  # noqa: PTH110
def test_a_full_disk_is_named(repo):
    done = repo.write({"a.py": CLEAN}).run("check", "--output", "/dev/full")
    assert (done.returncode, done.stderr) == (
        2,
        "qualint: /dev/full: cannot be written (No space left on device)\n",
    )
    with open("/dev/full", "wb") as full:  # noqa: PTH123
        process = start(repo, "check", stdout=full)
    assert (process.stderr.read(), process.wait()) == (
        b"qualint: output: No space left on device\n",
        2,
    )


@posix_only
def test_ctrl_c_stops_the_workers_without_a_traceback(repo):
    repo.write({f"m{number}.py": swallowing() * 300 for number in range(300)})
    process = start(
        repo, "check", "-v", "--jobs", "2", stdout=subprocess.PIPE, start_new_session=True
    )
    assert b"workers" in process.stderr.readline()
    os.killpg(process.pid, signal.SIGINT)
    out, err = process.communicate(timeout=60)
    assert (process.returncode, out, err.strip()) == (130, b"", b"qualint: interrupted")
