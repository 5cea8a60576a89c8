import shlex

import pytest

from qualint.score.baselines import FILES
from qualint.score.checkpoint import take_checkpoint
from qualint.score.records import Measurement
from qualint.score.work import Work
from tests.support import QUALINT, Repo


@pytest.fixture
def learned(repo):
    """A repository whose work usually changes two files."""
    repo.write({"README.md": "text"}).commit()
    for _ in range(10):
        take_checkpoint(repo.root, Work([Measurement(FILES, 2)], in_git=True))
    return repo


def install_hook(repo, name="pre-commit"):
    repo.write({f".git/hooks/{name}": f"#!/bin/sh\nexec {shlex.join(QUALINT)} checkpoint\n"})
    (repo.root / ".git/hooks" / name).chmod(0o755)


def test_it_learns_first_even_outside_git(tmp_path):
    folder = Repo(tmp_path / "plain", init=False)
    result = folder.json("checkpoint", "--tokens", "900", "--tier", "2", "--duration", "1.5")
    assert (result["level"], result["paused"]) == ("learning", False)
    assert [(m["tier"], m["value"]) for m in result["measures"]] == [("2", 900), (None, 1.5)]


def test_exit_status_through_a_warning_an_anomaly_and_a_critical_run(learned):
    def status(files):
        return learned.run("checkpoint", "--files", files).returncode

    assert [status(files) for files in (4, 5, 2, 9, 2)] == [0, 1, 0, 1, 1]
    result = learned.json("checkpoint", "--files", "2")
    assert (result["level"], result["paused"]) == ("ok", True)
    assert learned.run("checkpoint", "--release", "--reason", "Read it").returncode == 0
    assert status(2) == 0


def test_the_printed_command_gets_the_work_back(learned):
    done = learned.write({f"{n}.txt": "work" for n in range(5)}).run("checkpoint")
    assert "files 5 is 2.50x the baseline of 2 from 10 points" in done.stdout
    learned.call(*done.stdout.splitlines()[-1].split())
    assert learned.read("../paused-work/4.txt") == "work"


@pytest.mark.parametrize("how", [(), ("-a",), ("--", "src")])
def test_a_released_commit_can_be_made_from_a_linked_worktree(learned, tmp_path, how):
    learned.git("worktree", "add", "-b", "work", tmp_path / "work")
    work = Repo(tmp_path / "work", init=False)
    install_hook(learned)
    work.write({f"src/{n}.txt": "" for n in range(7)} | {"scratch.txt": ""}).git("add", "src")
    before = work.git("status", "--porcelain")
    refused = work.call("git", "commit", "-m", "Large", *how)
    assert refused.returncode == 1 and "files 7 is 3.50x" in refused.stderr
    assert work.git("status", "--porcelain") == before
    work.run("checkpoint", "--release", "--reason", "A generated client")
    work.git("commit", "-m", "Large", *how)


def test_a_merge_is_not_charged_with_the_other_side(learned):
    learned.git("switch", "-c", "other")
    learned.write({f"{n}.txt": "" for n in range(20)}).commit()
    learned.git("switch", "main")
    install_hook(learned), install_hook(learned, "pre-merge-commit")
    learned.git("merge", "--no-ff", "-m", "Merge", "other")
    learned.git("reset", "--hard", "HEAD^")
    learned.git("merge", "--no-ff", "--no-commit", "other")
    learned.git("commit", "-m", "Merge")
    assert learned.git("for-each-ref", "refs/qualint") == ""


@pytest.mark.parametrize(
    "arguments",
    [
        ("--release",),
        ("--release", "--reason", " "),
        ("--release", "--reason", "x", "--files", "0"),
        ("--accept",),
        ("--duration", "inf"),
    ],
)
def test_bad_usage_exits_2_and_records_nothing(repo, arguments):
    assert repo.run("checkpoint", *arguments).returncode == 2
    assert not (repo.root / ".git/qualint").exists()
