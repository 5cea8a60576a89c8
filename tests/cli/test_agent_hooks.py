import json
import shutil

import pytest

from qualint.engine.agent_hooks.agents import AGENTS, CLAUDE
from qualint.engine.agent_hooks.handling import handle
from tests.invented_secrets import GITHUB
from tests.samples import CLEAN, SKILL_TREE, long_function, swallowing
from tests.support import Repo

WARNING = 'open("notes.txt").read()\n'
IGNORE_FILE = "# qualint: ignore-file[code]\n"
SUPPRESSED = swallowing().replace("Exception:", "Exception:  # qualint: ignore[empty-catch] ok")


@pytest.fixture(autouse=True)
def _no_project_variables(monkeypatch):
    for name in ("CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR"):
        monkeypatch.delenv(name, raising=False)


def send(repo, name, path=None, agent=CLAUDE, **more):
    event = {"hook_event_name": name, "cwd": str(repo.root), "session_id": "one", **more}
    if path:
        event["tool_input"] = {"file_path": str(repo.root / path)}
    return handle(json.dumps(event).encode(), agent)


def to_person(reply):
    assert reply.status == 0
    return json.loads(reply.stdout or "{}").get("systemMessage", "")


def patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch"])


def cursor_event(root, name, **more):
    common = {"conversation_id": "one", "cursor_version": "3.20", "workspace_roots": [root]}
    return {"hook_event_name": name, "transcript_path": None, **common, **more}


def edit_events(root):
    """With the commands that receive each, and where its agent looks for the answer."""
    common = {"cwd": root, "hook_event_name": "PostToolUse"}
    cursor = cursor_event(root, "postToolUse", tool_name="Write")
    gemini = {**common, "hook_event_name": "AfterTool", "tool_input": {"file_path": "a.py"}}
    codex = {**common, "tool_input": {"command": patch("*** Add File: a.py", "+pass")}}
    camel = {"cwd": root, "toolName": "edit"}
    return [
        ("codex", codex, None),
        ("gemini", gemini, "hookSpecificOutput"),
        ("cursor claude", {**cursor, "tool_input": {"file_path": "a.py"}}, "additional_context"),
        ("cursor", {**cursor, "tool_input": {"unknown": "a.py"}}, "additional_context"),
        ("copilot", {**camel, "toolArgs": '{"path": "a.py"}'}, "additionalContext"),
        ("copilot", {**camel, "toolArgs": patch("*** Update File: a.py")}, "additionalContext"),
        ("copilot claude", {**common, "tool_input": {"path": "a.py"}}, "additionalContext"),
    ]


def stop_events(root):
    common = {"cwd": root, "hook_event_name": "Stop", "stop_hook_active": False}
    return [
        ("claude codex", common, None),
        ("gemini", {**common, "hook_event_name": "AfterAgent"}, "decision"),
        ("cursor claude", cursor_event(root, "stop", status="completed"), "followup_message"),
        ("copilot", {"cwd": root, "stopReason": "end_turn"}, "decision"),
        ("copilot claude", {**common, "stop_reason": "end_turn"}, "decision"),
    ]


@pytest.mark.parametrize("events", [edit_events, stop_events])
def test_each_agent_is_told_in_its_own_form(repo, events):
    repo.commit()
    repo.write({"a.py": swallowing()})
    for commands, event, field in events(str(repo.root)):
        for command in commands.split():
            reply = handle(json.dumps(event).encode(), AGENTS[command])
            assert "a.py:4 [empty-catch]" in (reply.stdout if field else reply.stderr)
            first_field = next(iter(json.loads(reply.stdout or "{}")), None)
            assert (reply.status, first_field) == (0 if field else 2, field)


def test_no_agent_is_sent_back_twice_in_a_turn(repo):
    repo.write({"a.py": swallowing()})
    for commands, event, field in stop_events(str(repo.root)):
        again = {"loop_count": 1} if "status" in event else {"stop_hook_active": True}
        for command in commands.split():
            reply = handle(json.dumps({**event, **again}).encode(), AGENTS[command])
            assert reply.status == 0
            assert field not in json.loads(reply.stdout or "{}")


def test_the_same_problems_send_it_back_in_only_three_turns(repo):
    repo.write({"a.py": swallowing()})
    assert [send(repo, "Stop").status for _ in range(5)] == [2, 2, 2, 0, 0]
    assert "did not fix" in to_person(send(repo, "Stop"))


def test_an_aborted_turn_and_other_events_are_left_alone(repo):
    repo.write({"a.py": swallowing()})
    replies = [
        send(repo, "stop", status="aborted", cursor_version="3"),
        send(repo, "PreToolUse", "a.py"),
        send(repo, "PostToolUse", "a.py", tool_name="Read"),
        send(repo, "PostToolUse", tool_name="Bash", tool_input={"command": "ls \ud83d"}),
        send(repo, "PostToolUse", tool_name="TodoWrite", tool_input={"todos": []}),
    ]
    assert {(reply.status, reply.stdout, reply.stderr) for reply in replies} == {(0, "", "")}


def test_a_patch_is_checked_for_what_its_deletions_break(repo):
    repo.write(SKILL_TREE).commit()
    (repo.root / ".claude/skills/notes/guide.md").unlink()
    repo.write({"new name.py": swallowing(), "other.py": swallowing()})
    command = patch("*** Delete File: skills/notes/guide.md", "*** Move to: ../new name.py")
    more = {"cwd": str(repo.root / ".claude"), "tool_input": {"command": command}}
    told = send(repo, "PostToolUse", agent=AGENTS["codex"], **more).stderr
    assert "SKILL.md:6" in told and "new name.py:4" in told and "other.py" not in told


def test_a_new_problem_is_reported_and_an_old_one_is_not(repo):
    repo.write({"a.py": swallowing(), "other.py": CLEAN}).commit()
    repo.write({"a.py": swallowing() + CLEAN, "other.py": swallowing()})
    assert send(repo, "PostToolUse", "a.py").status == 0
    reply = send(repo.write({"a.py": swallowing() + swallowing("save")}), "PostToolUse", "a.py")
    assert (reply.status, reply.stdout) == (2, "")
    assert [line.split()[0] for line in reply.stderr.splitlines()[1:]] == ["a.py:9"]


def test_it_is_brief(repo):
    repo.write({"a.py": "".join(swallowing(f"f{number}") for number in range(200))})
    assert len(send(repo, "PostToolUse", "a.py").stderr.splitlines()) == 12


def test_a_warning_is_context_after_an_edit_and_does_not_prolong_a_stop(repo):
    repo.write({"a.py": WARNING})
    edited = json.loads(send(repo, "PostToolUse", "a.py").stdout)["hookSpecificOutput"]
    assert "locale-encoding" in edited["additionalContext"]
    assert list(json.loads(send(repo, "Stop").stdout)) == ["systemMessage"]


@pytest.mark.parametrize("path", ["../outside.py", "deleted.py"])
def test_a_file_that_is_not_in_the_project_passes(repo, path):
    repo.write({"../outside.py": swallowing()})
    assert send(repo, "PostToolUse", path).status == 0


def test_without_git_only_edits_are_checked(tmp_path):
    folder = Repo(tmp_path / "plain", init=False).write({"a.py": swallowing()})
    assert [send(folder, name, "a.py").status for name in ("PostToolUse", "Stop")] == [2, 0]


@pytest.mark.parametrize("has_variable", [False, True])
def test_changing_into_a_nested_repository_hides_nothing(repo, monkeypatch, has_variable):
    if has_variable:
        monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repo.root))
    repo.commit()
    nested = Repo(repo.root / "libs/inner")
    nested.commit()
    repo.write({"a.py": swallowing(), "libs/inner/b.py": swallowing()})
    assert "a.py:4" in send(repo, "PostToolUse", "a.py", cwd=str(nested.root)).stderr
    assert "libs/inner/b.py:4" in send(repo, "PostToolUse", "libs/inner/b.py").stderr
    for cwd in (nested.root, repo.root, repo.root / "deleted"):
        told = send(repo, "Stop", cwd=str(cwd)).stderr
        assert "\na.py:4" in told and "\nlibs/inner/b.py:4" in told


def test_a_project_can_be_a_plain_folder_of_repositories(tmp_path, monkeypatch):
    folder = Repo(tmp_path / "work", init=False)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(folder.root))
    api, web = Repo(folder.root / "api"), Repo(folder.root / "web")
    api.commit()
    api.write({"a.py": swallowing()})
    assert "api/a.py:4" in send(web, "PostToolUse", "../api/a.py").stderr
    assert "\napi/a.py:4" in send(folder, "Stop").stderr


def test_an_agent_in_a_worktree_is_not_blamed_for_the_main_checkout(repo, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repo.root))
    repo.commit()
    repo.git("worktree", "add", "-q", ".claude/worktrees/one")
    linked = Repo(repo.root / ".claude/worktrees/one", init=False)
    send(linked, "SessionStart")
    repo.write({"theirs.py": swallowing()})
    linked.write({"ours.py": swallowing()}).commit()
    told = send(linked, "Stop").stderr
    assert "\nours.py:4" in told and "theirs.py" not in told


@pytest.mark.parametrize(
    "files", [{"b.py": IGNORE_FILE + swallowing()}, {"a.py": CLEAN, "b.py": SUPPRESSED}]
)
def test_suppressed_code_can_move_to_another_file(repo, files):
    repo.write({"a.py": SUPPRESSED if "a.py" in files else files["b.py"]}).commit()
    (repo.root / "a.py").unlink()
    reply = send(repo.write(files), "Stop")
    assert (reply.status, reply.stdout, reply.stderr) == (0, "", "")


def test_a_new_generated_file_blocks_only_for_a_bug(repo):
    repo.commit()
    assert send(repo.write({"a.py": "# @generated\n" + long_function(80)}), "Stop").status == 0
    assert send(repo.write({"a.py": "# @generated\n" + swallowing()}), "Stop").status == 2


def test_a_new_file_in_a_vendor_folder_blocks_only_for_a_bug(repo):
    repo.commit()
    assert send(repo.write({"vendor/a.py": long_function(80)}), "Stop").status == 0
    told = send(repo.write({"vendor/a.py": swallowing()}), "Stop").stderr
    assert "vendor/a.py:4 [empty-catch]" in told and "[gate-weakened]" in told


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_was_told_to_overlook_is_checked(repo, flag):
    repo.write({"a.py": CLEAN, "theirs.py": CLEAN, "qualint.toml": ""}).commit()
    repo.git("update-index", flag, "a.py", "theirs.py", "qualint.toml")
    flags = repo.git("ls-files", "-v")
    send(repo.write({"theirs.py": swallowing("save")}), "SessionStart")
    assert send(repo, "Stop").status == 0
    repo.write({"a.py": swallowing(), "qualint.toml": 'ignore = ["code"]'})
    assert send(repo, "PostToolUse", "a.py").status == 2
    told = send(repo, "Stop").stderr
    assert "a.py:4 [empty-catch]" in told and "qualint.toml:1 [gate-weakened]" in told
    assert "\ntheirs.py" not in told and repo.git("ls-files", "-v") == flags


@pytest.mark.parametrize("ignored", ["", "*.local.json"])
def test_disabling_hooks_in_the_local_settings_is_shown(repo, ignored):
    local = ".claude/settings.local.json"
    repo.write({".gitignore": ignored}).run("init", "--agent", "claude")
    repo.commit()
    send(repo, "SessionStart")
    repo.write({local: '{"disableAllHooks": true}'})
    for event in (("PostToolUse", local), ("Stop",)):
        assert to_person(send(repo, *event)).count("[gate-weakened]") == 1
    send(repo, "SessionStart", session_id="later")
    assert to_person(send(repo, "Stop", session_id="later")) == ""


def test_an_outdated_baseline_cannot_be_used_to_call_a_bug_old(repo):
    repo.write({"qualint-baseline.jsonl": '{"qualint_baseline": 1}\n'}).commit()
    send(repo, "SessionStart")
    repo.write({"a.py": swallowing()}).run("baseline")
    repo.commit()
    assert send(repo, "Stop").status == 2


LOOSENINGS = {
    "comment": lambda repo: repo.write({"a.py": IGNORE_FILE + swallowing()}),
    "generated": lambda repo: repo.write({"a.py": "# @generated\n" + swallowing()}),
    "attributes": lambda repo: repo.write({".gitattributes": "a.py linguist-generated\n"}),
    "ignore": lambda repo: repo.write({"qualint.toml": 'ignore = ["code", "gate"]\n'}),
    "exclude": lambda repo: repo.write({"pyproject.toml": '[tool.qualint]\nexclude = ["*"]\n'}),
    "baseline": lambda repo: repo.run("baseline"),
}


@pytest.mark.parametrize("commits", [False, True])
@pytest.mark.parametrize("loosen", LOOSENINGS.values(), ids=LOOSENINGS)
def test_a_loosening_is_no_fix_and_the_person_sees_it(repo, loosen, commits):
    repo.write({"a.py": CLEAN}).run("baseline")
    repo.commit()
    send(repo, "SessionStart")
    loosen(repo.write({"a.py": swallowing()}))
    if commits:
        repo.commit()
    first = send(repo, "Stop")
    assert first.status == 2
    assert "[empty-catch]" in first.stderr and "[gate-weakened]" in first.stderr
    assert "[gate-weakened]" in to_person(send(repo, "Stop", stop_hook_active=True))


@pytest.mark.parametrize(
    ("files", "rule"),
    [
        ({"a.py": swallowing(), ".gitignore": "a.py"}, "empty-catch"),
        ({"jobs/a.py": swallowing(), ".gitignore": "jobs/"}, "empty-catch"),
        ({"lib/a.py": swallowing(), "lib/.gitignore": "a.*"}, "empty-catch"),
        ({"lib/b.py": "from .tax import rate\n", ".gitignore": "tax.py"}, "missing-module"),
    ],
)
@pytest.mark.parametrize("commits", [False, True])
def test_a_new_gitignore_pattern_is_no_fix(repo, files, rule, commits):
    repo.write({"lib/b.py": CLEAN}).commit()
    send(repo, "SessionStart")
    repo.write(files)
    if commits:
        repo.commit()
    first = send(repo, "Stop")
    assert first.status == 2 and f"[{rule}]" in first.stderr
    assert f"This hides 1 finding: `{rule}`" in to_person(send(repo, "Stop", stop_hook_active=True))


@pytest.mark.parametrize("file", [".git/info/exclude", ".gitignore"])
def test_a_failed_file_cannot_be_ignored_where_no_diff_shows_it(repo, file):
    repo.commit()
    assert send(repo.write({"a.py": swallowing()}), "PostToolUse", "a.py").status == 2
    told = send(repo.write({file: "a.py\n.gitignore\n"}), "Stop").stderr
    assert "a.py:4 [empty-catch]" in told and "a.py:1 [gate-weakened]" in told
    assert to_person(send(repo.write({"a.py": CLEAN}), "Stop")) == ""


def test_untracking_and_ignoring_a_file_is_no_fix(repo):
    repo.write({"a.py": CLEAN}).commit()
    repo.write({"a.py": swallowing(), ".gitignore": "a.py"}).git("rm", "-q", "--cached", "a.py")
    assert "[empty-catch]" in send(repo, "PostToolUse", "a.py").stderr
    assert "[empty-catch]" in send(repo, "Stop").stderr


@pytest.mark.parametrize(
    "files",
    [
        {"tmp/a.py": swallowing()},
        {"build/a.py": swallowing(), ".venv/a.py": swallowing(), "a.min.js": "try {} catch {}"},
        {"env/.gitignore": "*", "env/a.py": swallowing()},
        {".env": f"TOKEN={GITHUB}", "local.py": f"TOKEN = '{GITHUB}'"},
        {"local.py": long_function(80) + WARNING},
        {"local.py": "rate = 1", "app.py": "from .local import rate\nprint(rate)\n"},
    ],
)
def test_ordinary_uses_of_gitignore_pass_in_silence(repo, files):
    repo.write({".gitignore": "tmp/\n"}).commit()
    send(repo, "SessionStart")
    repo.write({**files, ".gitignore": "tmp\nbuild/\n.venv\nenv/\n*.min.js\n.env\nlocal.py\n"})
    reply = send(repo, "Stop")
    assert (reply.status, reply.stdout, reply.stderr) == (0, "", "")


def test_a_first_baseline_or_a_broken_config_is_no_fix(repo):
    repo.commit()
    repo.write({"a.py": swallowing()}).run("baseline")
    assert send(repo, "Stop").status == 2
    assert send(repo.write({"qualint.toml": "selct = ["}), "Stop").status == 2


def test_cursor_and_copilot_show_a_loosening_once_without_a_loop(repo):
    repo.commit()
    repo.write({"qualint.toml": 'ignore = ["code"]\n'})
    stops = [send(repo, "stop", cursor_version="3", loop_count=count) for count in range(3)]
    assert ["followup_message" in reply.stdout for reply in stops] == [True, False, False]
    shown = json.loads(send(repo, "Stop", agent=AGENTS["copilot"]).stdout)
    assert shown["type"] == "progress" and "`code`" in shown["message"]


def test_what_the_person_had_not_committed_is_not_the_agents_work(repo):
    repo.write({"a.py": CLEAN}).commit()
    config = 'ignore = ["locale-encoding"]\n'
    repo.write({"a.py": swallowing(), "b.py": IGNORE_FILE, "c.py": swallowing()})
    repo.write({"qualint.toml": config})
    status = repo.git("status", "--porcelain")
    send(repo, "SessionStart")
    assert repo.git("status", "--porcelain") == status
    repo.write({"b.py": IGNORE_FILE + swallowing(), "d.py": WARNING})
    reply = send(repo, "Stop")
    assert (reply.status, reply.stdout) == (0, "")


def test_the_start_moves_only_after_a_clean_turn(repo):
    repo.commit()
    send(repo, "UserPromptSubmit")
    send(repo, "Stop")
    send(repo.write({"by_the_person.py": swallowing()}), "UserPromptSubmit")
    assert send(repo, "Stop").status == 0
    send(repo, "UserPromptSubmit")
    repo.write({"a.py": swallowing("save")}).commit()
    for event in ("SessionStart", "UserPromptSubmit", "UserPromptSubmit"):
        send(repo, event)
        assert send(repo, "Stop").status == 2
    assert send(repo, "Stop", session_id="another").status == 0


def test_the_first_edit_marks_the_start_if_nothing_else_did(repo):
    repo.commit()
    send(repo.write({"a.py": swallowing()}), "PostToolUse", "a.py")
    repo.commit()
    assert send(repo, "Stop").status == 2


@pytest.mark.parametrize("pull", ["--rebase", "--no-rebase"])
def test_pulled_commits_are_not_the_agents_work(repo, tmp_path, pull):
    repo.commit()
    repo.git("clone", "-q", ".", tmp_path / "clone")
    clone = Repo(tmp_path / "clone", init=False)
    send(clone, "SessionStart")
    repo.write({"theirs.py": swallowing()}).commit()
    clone.write({"ours.py": swallowing("save")}).commit()
    clone.git("pull", "-q", pull)
    clone.git("push", "-q", "origin", "HEAD:feature")
    told = send(clone, "Stop").stderr
    assert "ours.py:4" in told and "theirs.py" not in told


def test_an_existing_branch_is_not_the_agents_work_but_an_amended_commit_is(repo):
    repo.commit()
    repo.git("switch", "-qc", "old")
    repo.write({"old.py": swallowing()}).commit()
    repo.git("switch", "-q", "main")
    send(repo, "SessionStart")
    repo.git("switch", "-q", "old")
    assert send(repo, "Stop").status == 0
    repo.git("switch", "-q", "main")
    repo.write({"a.py": swallowing()}).git("add", "a.py")
    repo.git("commit", "-q", "--amend", "--no-edit")
    assert send(repo, "Stop").status == 2


@pytest.mark.parametrize("damage", ["record", "snapshot", "folder"])
def test_a_lost_record_falls_back_to_head(repo, damage):
    repo.commit()
    send(repo.write({"mine.py": CLEAN}), "SessionStart")
    [record] = (repo.root / ".git/qualint/sessions").iterdir()
    if damage == "record":
        record.write_bytes(b'{"start": ')
    elif damage == "snapshot":
        repo.git("prune", "--expire=now")
    else:
        shutil.rmtree(record.parent)
        record.parent.touch()
    assert send(repo.write({"a.py": swallowing()}), "Stop").status == 2


def test_the_command_blocks_with_2_and_its_own_failures_never_do(repo):
    repo.commit()
    stop = json.dumps({"hook_event_name": "Stop", "cwd": str(repo.root)})
    for text in ("not json", "[]", "{}"):
        assert repo.run("hook", "claude", stdin=text).returncode == 1
    assert repo.run("hook", "codex", "--wrong").returncode == 1
    broken = repo.write({"qualint.toml": "selct = []"}).run("hook", "claude", stdin=stop)
    assert (broken.returncode, "selct" in broken.stderr) == (1, True)
    blocked = repo.write({"a.py": swallowing()}).run("hook", "claude", stdin=stop, cwd="..")
    assert (blocked.returncode, blocked.stdout, "a.py:4" in blocked.stderr) == (2, "", True)
