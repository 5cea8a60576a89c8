"""action.yml and hooks/gitlab-ci.yml: they are valid, and their shell steps do their job."""

import json
import os
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from tests.report import sample
from tests.report.tools import program
from tests.support import PROJECT_ROOT

ACTION_TEXT = (PROJECT_ROOT / "action.yml").read_text(encoding="utf-8")
ACTION = yaml.safe_load(ACTION_TEXT)
STEPS = {step.get("id"): step for step in ACTION["runs"]["steps"]}
WORKFLOW = """\
on: push
jobs:
  qualint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - id: qualint
        uses: ./
        with:
          args: --strict
          upload-sarif: true
      - run: echo "$VERDICT"
        env:
          VERDICT: ${{ steps.qualint.outputs.verdict }}
"""


def actionlint(repo, workflow):
    repo.write({"action.yml": ACTION_TEXT, ".github/workflows/test.yml": workflow})
    return repo.call(program("actionlint"))


def run_step(repo, name, **env):
    """Run a step as the runner would. Returns the process and the step's outputs."""
    temporary = repo.root.parent / "runner temp"
    temporary.mkdir(exist_ok=True)
    outputs = temporary / "outputs"
    outputs.write_bytes(b"")
    assert env.keys() == STEPS[name]["env"].keys()
    env |= {
        "RUNNER_TEMP": str(temporary),
        "GITHUB_OUTPUT": str(outputs),
        "GITHUB_STEP_SUMMARY": str(temporary / "summary.md"),
    }
    done = repo.call(program("bash"), "-eo", "pipefail", "-c", STEPS[name]["run"], env=env)
    return done, dict(line.split("=", 1) for line in outputs.read_text("utf-8").splitlines())


def run_check(repo, args=""):
    return run_step(repo, "check", PYTHON=sys.executable, ARGS=args)


@pytest.mark.parametrize(
    ("file", "schema"), [("action.yml", "github-actions"), ("hooks/gitlab-ci.yml", "gitlab-ci")]
)
def test_the_file_fits_its_schema(repo, file, schema):
    command = (sys.executable, "-m", "check_jsonschema", "--builtin-schema", f"vendor.{schema}")
    done = repo.call(*command, PROJECT_ROOT / file)
    assert done.returncode == 0, done.stdout


def test_actionlint_accepts_a_workflow_that_uses_the_action(repo):
    done = actionlint(repo, WORKFLOW)
    assert done.returncode == 0, done.stdout
    assert '"arguments"' in actionlint(repo, WORKFLOW.replace("args:", "arguments:")).stdout


def test_actionlint_accepts_the_steps(repo):
    # actionlint does not look inside a composite action, so the steps become a job.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    workflow = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"qualint": job}}
    done = actionlint(repo, yaml.safe_dump(workflow))
    assert done.returncode == 0, done.stdout
    assert not any("${{" in step.get("run", "") for step in job["steps"])


def test_the_check_step_reports_a_failure_and_goes_on(repo):
    done, outputs = run_check(repo.write(sample.FILES))
    assert (done.returncode, outputs["verdict"]) == (0, "FAIL"), done.stderr
    assert "::error file=app/reminders.py,line=8," in done.stdout
    assert json.loads(Path(outputs["sarif-file"]).read_bytes())["runs"][0]["results"]
    assert "NOT READY" in repo.read("../runner temp/summary.md")


def test_arguments_are_split_but_not_expanded_and_no_checked_module_is_run(repo):
    shadows = dict.fromkeys(("shlex.py", "qualint.py", "click.py"), "raise SystemExit(9)\n")
    repo.write({**sample.FILES, **shadows, "my $HOME/é.py": "x = 1\n"})
    done, outputs = run_check(repo, '--select code\n"my $HOME/é.py"')
    assert outputs["verdict"] == "PASS", done.stderr


def test_bad_arguments_are_not_a_verdict(repo):
    assert run_check(repo, "--no-such-flag")[1] == {"verdict": "ERROR"}
    done, _outputs = run_check(repo, "'unclosed")
    assert done.returncode and "args cannot be read" in done.stderr


@pytest.mark.parametrize(
    ("verdict", "fail", "status"),
    [("PASS", "true", 0), ("FAIL", "true", 1), ("FAIL", "false", 0), ("ERROR", "false", 2)],
)
def test_the_last_step_applies_the_verdict(repo, verdict, fail, status):
    assert run_step(repo, "judge", VERDICT=verdict, FAIL_ON_FINDINGS=fail)[0].returncode == status


def test_the_gitlab_job_writes_the_artifacts_that_it_declares(repo):
    job = yaml.safe_load((PROJECT_ROOT / "hooks/gitlab-ci.yml").read_bytes())["qualint"]
    env = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    repo.write(sample.FILES)
    unset = repo.call(program("bash"), "-c", *job["before_script"], env=job["variables"])
    assert "QUALINT_GIT_URL" in unset.stderr
    done = repo.call(program("bash"), "-c", *job["script"], env=env)
    assert done.returncode == 1 and "NOT READY" in done.stdout, done.stderr
    reports = job["artifacts"]["reports"]
    assert json.loads(repo.read(reports["codequality"]))[0]["severity"] == "major"
    assert int(ElementTree.parse(repo.root / reports["junit"]).getroot().get("failures")) > 0
    assert repo.read(*job["artifacts"]["paths"]).startswith("<!doctype html>")
