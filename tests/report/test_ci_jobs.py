"""action.yml and hooks/gitlab-ci.yml: they are valid, and their shell steps do their job."""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread
from xml.etree import ElementTree

import pytest
import yaml

from tests.report import sample
from tests.samples import swallowing
from tests.score.samples import pull_request_checkout
from tests.support import PROJECT_ROOT, Repo, posix_only, program

ACTION_TEXT = (PROJECT_ROOT / "action.yml").read_text(encoding="utf-8")
ACTION = yaml.safe_load(ACTION_TEXT)
STEPS = {step.get("id"): step for step in ACTION["runs"]["steps"]}
BUG = sample.FILES["app/reminders.py"].replace("import requests\n", "").replace("requests.", "")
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
          changed-only: true
          category: backend
      - run: echo "$VERDICT"
        env:
          VERDICT: ${{ steps.qualint.outputs.verdict }}
"""


def actionlint(repo, workflow):
    repo.write({"action.yml": ACTION_TEXT, ".github/workflows/test.yml": workflow})
    return repo.call(program("actionlint"))


def run_step(repo, name, job=None, **env):
    """Run a step as the runner would. Returns the process and the step's outputs."""
    temporary = repo.root.parent / "runner temp"
    temporary.mkdir(exist_ok=True)
    outputs = temporary / "outputs"
    outputs.write_bytes(b"")
    assert env.keys() == STEPS[name]["env"].keys()
    env |= {
        **(job or {}),
        "RUNNER_TEMP": str(temporary),
        "GITHUB_OUTPUT": str(outputs),
        "GITHUB_STEP_SUMMARY": str(temporary / "summary.md"),
    }
    done = repo.call(program("bash"), "-eo", "pipefail", "-c", STEPS[name]["run"], env=env)
    return done, dict(line.split("=", 1) for line in outputs.read_text("utf-8").splitlines())


def run_check(repo, args="", job=None, **inputs):
    python = {"PYTHON": sys.executable, "LD_LIBRARY_PATH": os.environ.get("LD_LIBRARY_PATH", "")}
    defaults = {"CHANGED_ONLY": "false", "CATEGORY": "qualint", "TOKEN": ""}
    return run_step(repo, "check", job, ARGS=args, **python, **defaults | inputs)


def shallow_clone(repo, branch):
    """As actions/checkout makes it by default."""
    repo.git("config", "uploadpack.allowAnySHA1InWant", "true")
    repo.git("clone", "-q", "--depth=1", f"--branch={branch}", repo.root.as_uri(), "../clone")
    return Repo(repo.root.parent / "clone", init=False)


def event_of(repo, **event):
    file = repo.root.parent / "event.json"
    file.write_text(json.dumps(event), encoding="utf-8")
    return {"GITHUB_EVENT_PATH": str(file)}


def reported_paths(outputs):
    return {f["path"] for f in json.loads(Path(outputs["json-file"]).read_bytes())["findings"]}


@pytest.fixture
def github_api():
    """Serves 101 reviews in two pages to the token `secret`."""
    reviews = [{"state": "COMMENTED"}] * 100 + [{"state": "CHANGES_REQUESTED", "commit_id": "a"}]

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            is_allowed = self.headers["Authorization"] == "Bearer secret"
            is_found = self.path.startswith("/repos/o/r/pulls/7/reviews?")
            self.send_response(200 if is_allowed and is_found else 403)
            self.end_headers()
            page = reviews[:100] if self.path.endswith("&page=1") else reviews[100:]
            self.wfile.write(json.dumps(page).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        yield {
            "GITHUB_API_URL": url,
            "GITHUB_REPOSITORY": "o/r",
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }
        server.shutdown()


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


@pytest.mark.parametrize("branch", ["merge", "work"])
def test_changed_only_does_not_blame_a_pull_request_for_other_commits(repo, branch):
    job = pull_request_checkout(repo, {"theirs.py": BUG}, {"ours.py": BUG})
    repo.git("switch", "work")
    repo.git("merge", "main", "-m", "Update the branch")
    done, outputs = run_check(shallow_clone(repo, branch), job=job, CHANGED_ONLY="true")
    assert reported_paths(outputs) == {"ours.py"}, done.stdout
    assert outputs["category"] == "qualint-changed"


@pytest.mark.parametrize(
    ("branch", "before", "paths"),
    [
        ("main", "old", {"a.py", "b.py"}),
        ("main", "0" * 40, {"old.py", "a.py", "b.py"}),
        ("main", "f" * 40, {"old.py", "a.py", "b.py"}),
        ("work", "0" * 40, {"c.py"}),
    ],
)
def test_changed_only_on_a_push(repo, branch, before, paths):
    commits = {name: repo.write({f"{name}.py": BUG}).commit() for name in ("old", "a", "b")}
    repo.git("switch", "-c", "work")
    repo.write({"c.py": BUG}).commit()
    repo.commit()
    push = {"ref": f"refs/heads/{branch}", "before": commits.get(before, before)}
    job = event_of(repo, repository={"default_branch": "main"}, **push)
    done, outputs = run_check(
        shallow_clone(repo, branch), "--select=empty-catch", job, CHANGED_ONLY="true"
    )
    assert reported_paths(outputs) == paths, done.stdout
    assert ("Checking the whole repository" in done.stdout) == ("old.py" in paths)


@pytest.mark.parametrize(
    ("args", "category"), [("", "mine"), ("app", "mine-partial"), ("--select code", "mine-partial")]
)
def test_a_partial_report_has_its_own_category(repo, args, category):
    assert run_check(repo.write(sample.FILES), args, CATEGORY="mine")[1]["category"] == category


def test_a_pull_request_gets_a_band_with_no_configuration(repo, github_api):
    job = (
        pull_request_checkout(repo, {}, {"a.py": "x = 1\n"}, "Scope: a.py\n- [x] Done") | github_api
    )
    clone = shallow_clone(repo, "merge")
    done, outputs = run_check(clone, job=job, TOKEN="secret")
    assert (outputs["band"], outputs["r-factor"][:5]) == ("production-ready", "0.884"), done.stdout
    assert len(json.loads(Path(outputs["reviews-file"]).read_bytes())) == 101
    assert "1 revision round" in Path(outputs["markdown-file"]).read_text("utf-8")
    done, outputs = run_check(clone, job=job, TOKEN="other")
    assert outputs["verdict"] == "PASS" and "pull-requests: read" in done.stdout


@posix_only
def test_python_is_given_its_own_libraries(repo):
    """A stand-in for a Python that starts only if its `lib` folder is on the library path."""
    script = f"""#!/bin/sh
case "$LD_LIBRARY_PATH" in "{repo.root}/tool/lib"*) ;; *) exit 127 ;; esac
[ "$2" != venv ] || {{ mkdir -p "$4/bin" && cp "$0" "$4/bin/python"; }}
"""
    python = repo.write({"tool/bin/python": script}).root / "tool/bin/python"
    python.chmod(0o755)
    done, outputs = run_step(repo, "install", PYTHON=str(python))
    assert done.returncode == 0 and repo.call(python).returncode == 127
    assert STEPS["check"]["env"]["LD_LIBRARY_PATH"] == "${{ steps.install.outputs.library-path }}"
    assert (
        repo.call(outputs["python"], env={"LD_LIBRARY_PATH": outputs["library-path"]}).returncode
        == 0
    )


def test_bad_arguments_are_not_a_verdict(repo):
    assert run_check(repo, "--no-such-flag")[1] == {"verdict": "ERROR"}
    done, _outputs = run_check(repo, "'unclosed")
    assert done.returncode and "Cannot read the `args` input" in done.stderr


@pytest.mark.parametrize(
    ("verdict", "fail", "status"),
    [("PASS", "true", 0), ("FAIL", "true", 1), ("FAIL", "false", 0), ("ERROR", "false", 2)],
)
def test_the_last_step_applies_the_verdict(repo, verdict, fail, status):
    assert run_step(repo, "verdict", VERDICT=verdict, FAIL_ON_FINDINGS=fail)[0].returncode == status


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


@posix_only
def test_the_history_is_fetched_for_a_baseline_of_an_earlier_release(repo, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2090-01-01T00:00:00Z")
    old_baseline = {"qualint-baseline.jsonl": '{"qualint_baseline": 1}\n'}
    repo.write({"old.py": swallowing(), **old_baseline}).commit()
    repo.write({"new.py": swallowing("save")}).commit()
    _done, outputs = run_check(shallow_clone(repo, "main"))
    assert reported_paths(outputs) == {"new.py"}
