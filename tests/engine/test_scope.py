import pytest

from tests.samples import CLEAN, SKILL_TREE, swallowing, tally
from tests.support import Repo, places


def paths(report):
    return sorted({finding["path"] for finding in report["findings"]})


@pytest.mark.parametrize("in_git", [True, False])
def test_ignored_files_are_left_alone(tmp_path, in_git):
    files = ("a.py", "out/b.py", "sub/c.py", "sub/local.py", "sub/kept.gen2.py", "d.gen2.py")
    repo = Repo(tmp_path, init=in_git).write(dict.fromkeys(files, swallowing()))
    repo.write({".gitignore": "out/\n*.gen2.py\n", "sub/.gitignore": "/local.py\n!kept*\n"})
    assert paths(repo.json("check")) == ["a.py", "sub/c.py", "sub/kept.gen2.py"]


def test_named_paths_are_relative_to_the_current_folder(repo):
    repo.write(dict.fromkeys(("a.py", "sub/b.py", "sub/deep/c.py", "subway.py"), swallowing()))
    assert paths(repo.json("check", "b.py", cwd="sub")) == ["sub/b.py"]
    assert paths(repo.json("check", ".", cwd="sub")) == ["sub/b.py", "sub/deep/c.py"]
    assert paths(repo.json("check", repo.root / "a.py", cwd="..")) == ["a.py"]
    assert repo.run("check", "nothing.py").returncode == 2


def test_excludes_hold_for_named_files(repo):
    repo.write({"old/a.py": swallowing(), "qualint.toml": 'exclude = ["old/"]'})
    assert paths(repo.json("check", "old/a.py")) == []


def test_a_named_file_is_compared_with_the_whole_repository(repo):
    repo.write({"a.py": tally(), "b.py": tally(), "c.py": tally(), "d.py": CLEAN})
    assert places(repo.json("check", "c.py")) == ["repeated-logic c.py:2"]
    assert places(repo.json("check", "d.py")) == []


def test_staged_reads_the_index(repo):
    repo.write({"bad.py": swallowing(), "good.py": CLEAN}).git("add", "-A")
    repo.write({"bad.py": CLEAN, "good.py": swallowing(), "untracked.py": swallowing()})
    report = repo.json("check", "--staged")
    assert places(report) == ["empty-catch bad.py:4"]
    assert "except Exception" in repo.run("check", "--staged").stdout


def test_staged_sees_what_a_deletion_breaks(repo):
    repo.write({**SKILL_TREE, "old.py": swallowing()}).commit()
    repo.git("rm", "-q", "--cached", ".claude/skills/notes/guide.md")
    assert paths(repo.json("check", "--staged")) == [".claude/skills/notes/SKILL.md"]


def test_an_old_finding_in_an_untouched_file_does_not_block(repo):
    skill, guide = SKILL_TREE
    repo.write({skill: SKILL_TREE[skill].replace(".md)", ".md#old) and [more](./guide.md#guide)")})
    repo.write({guide: "# Guide\n"}).commit()
    repo.write({guide: "# Guide\n\nMore.\n"}).git("add", "-A")
    for mode in (["check", "--staged"], ["hook", "pre-commit", guide], ["check", "--diff", "HEAD"]):
        report = repo.json(*mode, "--strict")
        assert (report["verdict"], sum(report["hidden"].values())) == ("PASS", 1)
    repo.write({guide: "# Renamed\n"}).git("add", "-A")
    [finding] = repo.json("check", "--staged")["findings"]
    assert "#guide" in finding["message"]


def test_diff_hides_an_old_data_flow_finding(repo):
    code = "import re\n\nre.match(PATTERN, input()).group()\n"
    assert repo.write({"a.py": code}).check().findings
    repo.commit()
    report = repo.write({"a.py": code + CLEAN}).json("check", "--diff", "HEAD")
    assert (places(report), report["hidden"]) == ([], {"already on HEAD": 1})


def test_a_merge_is_blocked_only_by_what_neither_side_had(repo):
    repo.write({"a.py": "X = 1\n"}).commit()
    repo.git("switch", "-qc", "topic")
    repo.write({"a.py": "X = 2\n", "theirs.py": swallowing()}).commit()
    repo.git("switch", "-q", "main")
    repo.write({"a.py": "X = 3\n"}).commit()
    repo.call("git", "merge", "topic")
    repo.write({"a.py": swallowing("save")}).git("add", "a.py")
    assert places(repo.json("check", "--staged")) == ["empty-catch a.py:4"]


def test_diff_reports_only_what_the_branch_brings(repo):
    repo.write({"a.py": swallowing(), "b.py": swallowing(), "c.py": swallowing("old")}).commit()
    repo.git("switch", "-qc", "topic")
    repo.git("mv", "c.py", "moved.py")
    repo.write({"a.py": swallowing("save") + "\n\n" + swallowing()}).commit()
    repo.git("switch", "-q", "main")
    repo.write({"later.py": swallowing()}).commit()
    repo.git("switch", "-q", "topic")
    repo.write({"new.py": swallowing()})
    report = repo.json("check", "--diff", "main")
    assert places(report) == ["empty-catch a.py:4", "empty-catch new.py:4"]
    assert report["hidden"] == {"already on main": 2}


def test_diff_says_what_to_do_in_a_shallow_clone(repo, tmp_path):
    repo.write({"a.py": CLEAN}).commit()
    repo.commit()
    repo.git("clone", "-q", "--depth=1", repo.root.as_uri(), tmp_path / "shallow")
    done = Repo(tmp_path / "shallow", init=False).run("check", "--diff", "HEAD~1")
    assert done.returncode == 2
    assert "git fetch --unshallow" in done.stderr


def test_the_hook_takes_its_deletions_from_a_range(repo):
    start = repo.write(SKILL_TREE).commit()
    repo.git("rm", "-q", ".claude/skills/notes/guide.md")
    pushed = {"PRE_COMMIT_FROM_REF": start, "PRE_COMMIT_TO_REF": repo.commit()}
    assert repo.run("hook", "pre-commit").returncode == 0
    assert repo.run("hook", "pre-commit", env=pushed).returncode == 1


def test_the_hook_takes_a_name_that_looks_like_an_option(repo):
    repo.write({"-v.py": swallowing(), "other.py": CLEAN}).git("add", "-A")
    assert paths(repo.json("hook", "pre-commit", "-v.py")) == ["-v.py"]


def test_links_that_are_not_followed_are_listed_as_skipped(repo):
    repo.write({"real.py": "", "../outside.py": "def (:"})
    for name, target in (("loop", "loop"), ("out", "../outside"), ("dead", "no"), ("fine", "real")):
        (repo.root / f"{name}.py").symlink_to(f"{target}.py")
    report = repo.check()
    assert [file.path for file in report.skipped] == ["dead.py", "loop.py", "out.py"]
    assert places(report) == []


def test_a_file_in_a_subfolder_keeps_its_path_when_a_hook_sets_git_dir(repo):
    repo.write({"sub/a.py": swallowing()})
    report = repo.json("check", "sub/a.py", env={"GIT_DIR": str(repo.root / ".git")})
    assert places(report) == ["empty-catch sub/a.py:4"]


def test_a_checkout_that_git_distrusts_is_checked_from_its_root_with_a_warning(repo):
    repo.write({"sub/a.py": swallowing()})
    done = repo.run("check", cwd="sub", env={"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"})
    assert "safe.directory" in done.stderr
    assert "sub/a.py:4" in done.stdout


def test_the_hook_takes_a_file_that_is_named_like_an_option_with_a_value(repo):
    repo.write({"--select=a.py": swallowing()})
    done = repo.run("hook", "pre-commit", "--ignore=" + "team," * 80, "--select=a.py")
    assert "--select=a.py:4" in done.stdout


def test_the_hook_compares_two_refs_that_share_no_history(repo):
    start = repo.write(SKILL_TREE).commit()
    repo.git("checkout", "-q", "--orphan", "other")
    repo.git("rm", "-qf", ".claude/skills/notes/guide.md")
    refs = {"PRE_COMMIT_FROM_REF": start, "PRE_COMMIT_TO_REF": repo.commit("Other")}
    assert paths(repo.json("hook", "pre-commit", env=refs)) == [".claude/skills/notes/SKILL.md"]
