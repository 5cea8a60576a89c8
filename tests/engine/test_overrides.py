import pytest

from qualint.errors import QualintError
from tests.samples import long_function, swallowing
from tests.support import places

CONFIG = """
ignore = ["function-too-long"]

[[overrides]]
paths = ["scripts/"]
severities = { empty-catch = "warning" }

[[overrides]]
paths = ["core/", "scripts/sized.py"]
select = ["function-too-long"]
"""


def test_overrides_change_selection_and_severity_by_path(repo):
    names = ("a.py", "core/b.py", "scripts/c.py", "scripts/sized.py")
    repo.write(dict.fromkeys(names, swallowing() + long_function(31)) | {"qualint.toml": CONFIG})
    found = repo.json("check", "--ignore", "code.duplication")["findings"]
    assert [(f["path"], f["rule"], f["severity"]) for f in found] == [
        ("a.py", "empty-catch", "error"),
        ("core/b.py", "function-too-long", "error"),
        ("scripts/c.py", "empty-catch", "warning"),
        ("scripts/sized.py", "function-too-long", "error"),
    ]
    assert len(places(repo.json("check", "--select", "empty-catch"))) == 4


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("limits.lines = 3", "lines"),
        ("limits.complexity = 0", "complexity"),
        ('ignore = ["empty-cach"]', "`empty-catch`"),
    ],
)
def test_a_mistake_in_an_override_is_named(repo, table, words):
    with pytest.raises(QualintError, match=words):
        repo.write({"qualint.toml": f'[[overrides]]\npaths = ["x/"]\n{table}'}).check()


def test_a_nested_config_is_reported(repo):
    repo.write({"web/qualint.toml": "", "api/pyproject.toml": "[tool.qualint]\nstrict = true"})
    repo.write({"api/a.py": "", "cli/pyproject.toml": "[project]\ndependencies = ['qualint']"})
    assert "not used: api/pyproject.toml, web/qualint.toml." in repo.check().notes[0]
    assert "not used: api/pyproject.toml." in repo.json("check", "a.py", cwd="api")["notes"][0]
    assert repo.json("check", "cli")["notes"] == []


def test_an_override_changes_only_the_limits_that_it_names(repo):
    config = 'limits.function_lines = 10\n[[overrides]]\npaths = ["{}/"]\nlimits.{} = 50\n'
    second = config.format("b", "complexity").partition("\n")[2]
    repo.write({"qualint.toml": config.format("a", "function_lines") + second})
    repo.write({"a/m.py": long_function(20), "b/m.py": long_function(20)})
    assert places(repo.check()) == ["function-too-long b/m.py:1"]
