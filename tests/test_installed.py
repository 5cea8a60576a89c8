"""The package as users get it: a wheel, and a git URL that pre-commit installs."""

import os
import shutil
import sys
import zipfile

import pytest

from tests.samples import CLEAN, SKILL_TREE, swallowing, tally
from tests.support import PROJECT_ROOT, Repo, places

PRE_COMMIT = (sys.executable, "-m", "pre_commit")
SHIPPED = ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml", ".gitignore", "src", "schemas")


@pytest.fixture
def published(tmp_path):
    """The project as it is on disk, in a git repository of its own."""
    origin = Repo(tmp_path / "qualint")
    for name in SHIPPED:
        copy = shutil.copytree if (PROJECT_ROOT / name).is_dir() else shutil.copy
        copy(PROJECT_ROOT / name, origin.root / name)
    origin.commit()
    return origin


def attempt_commit(repo, files, env):
    repo.write(files).git("add", "-A")
    return repo.call("git", "commit", "-m", "Change", env=env)


def test_real_commits_through_pre_commit(repo, published, tmp_path):
    env = {"PRE_COMMIT_HOME": str(tmp_path / "pre-commit-home")}
    repo.write({"old.py": swallowing(), "a.py": tally(), "b.py": tally(), **SKILL_TREE})
    source = ("--repo", published.root.as_uri(), "--rev", published.git("rev-parse", "HEAD"))
    repo.run("init", "--no-baseline", *source)
    repo.commit()
    assert repo.call(*PRE_COMMIT, "install", env=env).returncode == 0

    stopped = attempt_commit(repo, {"new.py": swallowing(), "web.ts": "let a = 1;\n"}, env)
    assert stopped.returncode == 1
    assert "new.py:4:5" in stopped.stderr and "old.py" not in stopped.stderr
    assert stopped.stderr.count("Verdict") == 1

    # Only the staged text counts.
    repo.write({"new.py": CLEAN}).git("add", "new.py")
    assert (
        repo.write({"new.py": swallowing()}).call("git", "commit", "-m", "Fix", env=env).returncode
        == 0
    )
    repo.git("restore", "new.py")
    assert repo.git("status", "--porcelain") == ""

    assert "repeated-logic" in attempt_commit(repo, {"c.py": tally()}, env).stderr
    repo.git("rm", "-qf", "c.py", ".claude/skills/notes/guide.md")
    assert "SKILL.md:6" in attempt_commit(repo, {}, env).stderr
    repo.git("reset", "-q", "--hard")

    audit = repo.call(*PRE_COMMIT, "run", "--all-files", env=env)
    assert audit.returncode == 1 and "old.py:4:5" in audit.stdout


def test_the_wheel_contains_all_that_it_needs(repo, published, tmp_path):
    built = published.call(sys.executable, "-m", "build", "--outdir", tmp_path / "dist")
    assert built.returncode == 0, built.stderr
    [wheel] = (tmp_path / "dist").glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    tracked = published.git("ls-files", "src", "schemas").splitlines()
    expected = [name.removeprefix("src/qualint/") for name in tracked]
    assert [name for name in expected if not (tmp_path / "site/qualint" / name).exists()] == []

    env = {"PYTHONPATH": str(tmp_path / "site")}
    where = repo.call(sys.executable, "-c", "import qualint; print(qualint.__file__)", env=env)
    assert where.stdout.startswith(str(tmp_path / "site"))
    repo.write({"a.py": swallowing(), ".claude/settings.json": '{"permissions": []}'})
    report = repo.json("check", env=env)
    assert [place.split()[1] for place in places(report)] == [".claude/settings.json:1", "a.py:4"]
    assert repo.run("init", "--agent", "cursor", env=env).returncode == 0
    assert "qualint hook cursor" in repo.read(".cursor/hooks.json")


def test_the_plain_git_hook_checks_what_is_staged(repo):
    (repo.root / ".git/hooks").mkdir(exist_ok=True)
    shutil.copy(PROJECT_ROOT / "hooks/pre-commit", repo.root / ".git/hooks")
    env = {"PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]}  # noqa: PTH120
    assert attempt_commit(repo, {"a.py": swallowing()}, env).returncode == 1
    repo.write({"a.py": CLEAN})
    assert repo.call("git", "commit", "-m", "Not staged", env=env).returncode == 1
    assert repo.call("git", "commit", "-am", "Staged by -a", env=env).returncode == 0

    repo.git("worktree", "add", "-q", "../linked")
    linked = Repo(repo.root.parent / "linked", init=False)
    assert "sub/b.py:4" in attempt_commit(linked, {"sub/b.py": swallowing()}, env).stderr
