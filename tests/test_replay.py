import sys

from tests.samples import CLEAN, swallowing
from tests.support import PROJECT_ROOT


def test_only_the_commit_that_adds_a_problem_is_blocked(repo):
    repo.write({"old.py": swallowing()}).commit("Start")
    repo.write({"a.py": swallowing("save")}).commit("Add a bug")
    repo.write({"a.py": swallowing("save") + CLEAN, "old.py": swallowing() + CLEAN}).commit("Go on")
    out = repo.call(sys.executable, PROJECT_ROOT / "benchmarks/replay.py", repo.root).stdout
    assert "Add a bug\n    a.py:4 [empty-catch]" in out
    assert "| All | 2 | 1 |" in out and "| `empty-catch` | 1 |" in out
    assert repo.git("status", "--porcelain") == ""
