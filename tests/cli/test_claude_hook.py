import json

import pytest

from tests.samples import CLEAN, swallowing
from tests.support import PROJECT_ROOT


def send(repo, name, path=None, **more):
    event = {"hook_event_name": name, "cwd": str(repo.root), **more}
    if path:
        event["tool_input"] = {"file_path": str(repo.root / path)}
    return repo.run("hook", "claude", stdin=json.dumps(event), cwd="..")


def test_a_new_fault_is_told_and_an_old_one_is_not(repo):
    repo.write({"a.py": swallowing(), "other.py": CLEAN}).commit()
    repo.write({"a.py": swallowing() + CLEAN, "other.py": swallowing()})
    assert send(repo, "PostToolUse", "a.py").returncode == 0
    done = send(repo.write({"a.py": swallowing() + swallowing("save")}), "PostToolUse", "a.py")
    assert (done.returncode, done.stdout) == (2, "")
    assert [line.split()[0] for line in done.stderr.splitlines()[1:]] == ["a.py:9"]


def test_it_is_brief(repo):
    repo.write({"a.py": "".join(swallowing(f"f{number}") for number in range(200))})
    assert len(send(repo, "PostToolUse", "a.py").stderr.splitlines()) == 12


def test_a_warning_is_context_after_an_edit_and_does_not_prolong_a_stop(repo):
    repo.write({"a.py": 'open("notes.txt").read()\n'})
    edited = json.loads(send(repo, "PostToolUse", "a.py").stdout)["hookSpecificOutput"]
    assert "locale-encoding" in edited["additionalContext"]
    assert list(json.loads(send(repo, "Stop").stdout)) == ["systemMessage"]


def test_stop_blocks_once(repo):
    repo.commit()
    repo.write({"made_in_a_shell.py": swallowing()})
    assert send(repo, "Stop").returncode == 2
    assert send(repo, "Stop", stop_hook_active=True).returncode == 0


@pytest.mark.parametrize("path", ["../outside.py", "deleted.py"])
def test_a_file_that_is_not_in_the_project_passes(repo, path):
    repo.write({"../outside.py": swallowing()})
    assert send(repo, "PostToolUse", path).returncode == 0


def test_our_own_failures_never_block(repo):
    assert repo.run("hook", "claude", stdin="not json").returncode == 1
    assert repo.run("hook", "claude", "--wrong").returncode == 1
    assert send(repo.write({"qualint.toml": "selct = []"}), "Stop").returncode == 1


def test_the_shipped_settings_pass_the_agent_checks(repo):
    repo.write(
        {".claude/settings.json": (PROJECT_ROOT / "hooks/claude-settings.json").read_bytes()}
    )
    report = repo.check("agents.structure", "agents.content")
    assert ([row.outcome for row in report.rows], report.findings) == (["PASS", "PASS"], ())
