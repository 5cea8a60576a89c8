import tomllib

import pytest
import yaml

from qualint.engine.setup.hook_config import HOOK_CONFIG, add_hook, hook_entry
from qualint.errors import QualintError
from tests.samples import swallowing

OTHER = "- repo: https://example.org/fmt  # the formatter\n  rev: v1\n  hooks:\n  - id: fmt\n"
INDENTED = "".join(f"  {line}\n" for line in OTHER.splitlines())


def test_it_sets_up_once_and_keeps_what_is_there(repo):
    pyproject = "# ours\r\n[project]\r\nname = 'app'  # note\r\n\r\n[tool.ruff]\r\nfix = true"
    repo.write({"pyproject.toml": pyproject, "a.py": swallowing(), "tests/fixtures/x.py": "def ("})
    assert "qualint baseline" in repo.run("init").stdout
    written = (repo.root / "pyproject.toml").read_bytes().decode()
    assert written.startswith(pyproject)
    assert "\n" not in written.replace("\r\n", "")
    assert tomllib.loads(written)["tool"]["qualint"]["exclude"] == ["/tests/fixtures/"]
    repo.commit()
    assert repo.run("init").returncode == 0
    assert repo.git("status", "--porcelain") == ""


def test_the_baseline_makes_today_pass_and_is_not_rewritten(repo):
    repo.write({"a.py": swallowing()}).run("init", "--baseline")
    assert tomllib.loads(repo.read("qualint.toml"))["version"] == 1
    assert repo.run("check").returncode == 0
    repo.write({"b.py": swallowing()}).run("init", "--baseline")
    assert repo.run("check").returncode == 1


@pytest.mark.parametrize(("flags", "written"), [("-y", True), ("-y --no-baseline", False)])
def test_yes_does_not_overrule_a_refusal_of_the_baseline(repo, flags, written):
    assert repo.write({"a.py": swallowing()}).run("init", *flags.split()).returncode == 0
    assert (repo.root / "qualint-baseline.jsonl").exists() is written


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# nothing yet",
        "repos:\n",
        "repos: []  # none\nfail_fast: true\n",
        "repos: [{repo: meta, hooks: [{id: identity}]}]\n",
        f"repos:\n{OTHER}",
        f"---\nrepos:\n{INDENTED}\n# for the service\nci:\n  skip: [fmt]\n",
        f"exclude: x\nrepos:\n{INDENTED}".rstrip(),
        f"\ufeffrepos:\n{INDENTED}".replace("\n", "\r\n"),
        "repos:\n-   repo: meta\n    hooks:\n    -   id: a\n        files: |\n            a\n",
    ],
)
def test_the_hook_is_added_last_and_comments_stay(repo, text):
    repo.write({HOOK_CONFIG: text})
    entry = hook_entry(("https://example.org/qualint", "1234"))
    assert add_hook(repo.root, entry)
    assert not add_hook(repo.root, entry)
    after = (repo.root / HOOK_CONFIG).read_bytes().decode()
    before = yaml.safe_load(text) or {}
    ours = {"repo": "https://example.org/qualint", "rev": "1234", "hooks": [{"id": "qualint"}]}
    assert yaml.safe_load(after) == {**before, "repos": [*(before.get("repos") or []), ours]}
    assert after.count("#") == text.count("#")
    assert after.count("\r") == (after.count("\n") if "\r" in text else 0)


@pytest.mark.parametrize("text", ["repos: [", "- a list\n", "repos: text\n"])
def test_a_file_it_cannot_add_to_is_left_whole(repo, text):
    with pytest.raises(QualintError, match=HOOK_CONFIG):
        add_hook(repo.write({HOOK_CONFIG: text}).root, hook_entry(None))
    assert repo.read(HOOK_CONFIG) == text
