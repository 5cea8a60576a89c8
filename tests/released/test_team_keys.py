"""v1/team-keys has six broken teams, with the baseline and decisions that release 0.1.0 wrote."""

import json

import pytest

from qualint.rules.team import stable_keys
from tests.released.test_version_1 import stored
from tests.support import posix_only

pytestmark = posix_only

FILES = stored("team-keys")


@pytest.fixture
def teams(repo):
    claude = repo.write(FILES).root / "brunch/.claude"
    for link, target in [("skills/borrowed", "elsewhere"), ("agents/kitchen/cook.md", "gone.md")]:
        (claude / link).parent.mkdir()
        (claude / link).symlink_to(repo.root.parent / target)
    return repo


def test_the_baseline_still_hides_every_finding(teams):
    _header, *entries = FILES["qualint-baseline.jsonl"].splitlines()
    report = teams.check()
    assert (report.findings, report.hidden) == ((), {"in the baseline": len(entries)})


def test_findings_keep_the_keys_that_the_baseline_stored(teams):
    """Stricter than the test above, since a baseline can also match by the nearby words."""
    _header, *entries = map(json.loads, FILES["qualint-baseline.jsonl"].splitlines())
    (teams.root / "qualint-baseline.jsonl").unlink()
    keys = {(finding.path, finding.subject) for finding in teams.check().findings}
    changed = keys - {(entry["path"], entry["owner"]) for entry in entries}
    assert {key for _, key in changed} == {"invalid settings"}  # it quoted the JSON parser


def test_no_decision_has_lapsed(teams):
    rows = teams.json("team", "review")["rows"]
    decisions = json.loads(FILES["qualint-decisions.json"])["decisions"]
    assert {(row["scope"], row["id"]) for row in rows if row["status"] == "decided"} == {
        (decision["team"], f"team.{decision['item']}") for decision in decisions
    }


def test_the_teams_use_every_key_of_that_release(teams, monkeypatch):
    unused = set(stable_keys.KEYS)

    class Recording(dict):
        def __getitem__(self, name):
            unused.discard(name)
            return super().__getitem__(name)

    monkeypatch.setattr(stable_keys, "KEYS", Recording(stable_keys.KEYS))
    teams.check()
    assert unused == {"invalid-frontmatter"}  # added since
