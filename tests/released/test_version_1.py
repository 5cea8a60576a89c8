"""What users have stored with qualint 0.1.0 keeps its meaning.

Each folder of `v1/` is a small project as that release left it. Never write these files again:
a new format gets a folder of its own. They end in `.sample` so that no tool takes them for ours.
"""

import json
from pathlib import Path

import jsonschema
import msgspec
import pytest

from qualint.engine.project import open_project
from qualint.parsing.frontmatter import parse_frontmatter
from qualint.parsing.schemas import bundled_schema
from qualint.research.formats import read_records
from tests.research.screening.conftest import provider, review  # noqa: F401

STORED = Path(__file__).with_name("v1")
HISTORY = ".git/qualint/history.sqlite3"


def stored(project):
    folder = STORED / project
    return {
        file.relative_to(folder).with_suffix("").as_posix(): file.read_bytes()
        for file in folder.rglob("*.sample")
    }


def assert_still_holds(new, old, place="$"):
    """Fields may be added, but none is lost or changed."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert key in new, f"{place}.{key}"
            assert_still_holds(new[key], value, f"{place}.{key}")
    elif isinstance(old, list):
        for index, pair in enumerate(zip(new, old, strict=True)):
            assert_still_holds(*pair, f"{place}[{index}]")
    else:
        assert new == old, place


def test_the_config_that_init_wrote(repo):
    repo.write(stored("config"))
    assert open_project(near=repo.root).settings.exclude == ("/tests/fixtures/",)


def test_a_config_with_every_key(repo):
    files = stored("config")
    repo.write({"qualint.toml": files["every-key.toml"]})
    written = msgspec.toml.decode(files["every-key.toml"])
    read = open_project(near=repo.root).settings
    assert_still_holds(*(json.loads(msgspec.json.encode(one)) for one in (read, written)))
    assert repo.check().verdict == "FAIL"  # the names of rules in it are still known


def test_the_baseline_holds_back_what_it_did(repo):
    files = stored("baseline")
    _header, *entries = map(json.loads, files["qualint-baseline.jsonl"].splitlines())
    report = repo.write(files).check(*{entry["rule"] for entry in entries})
    assert (report.findings, report.hidden) == ((), {"in the baseline": 6})


def test_the_json_report_is_valid_and_its_findings_keep_their_fingerprints(repo):
    files = stored("baseline")
    old = json.loads(files.pop("report.json"))
    jsonschema.validate(old, bundled_schema("report.schema.json"))
    new = repo.write(files).json("check", "--no-baseline")
    assert old.keys() <= new.keys()
    by_fingerprint = {finding["fingerprint"]: finding for finding in new["findings"]}
    for finding in old["findings"]:
        assert finding.keys() <= by_fingerprint[finding["fingerprint"]].keys()


@pytest.mark.parametrize("name", ["history.sqlite3", "history.json"])
def test_the_history_keeps_its_scores_baselines_and_pause(repo, name):
    files = stored("history")
    if name.endswith(".json"):
        assert repo.write({name: files[name]}).json("trend", "--import", name)["imported"] == 15
    else:
        repo.write({HISTORY: files[name]})
    assert_still_holds(repo.json("trend", "--export", "-"), json.loads(files["history.json"]))
    assert [score["r_factor"] for score in repo.json("trend")["scores"]] == [0.615, 0.775]

    checkpoint = repo.json("checkpoint", "--tokens", "1000", "--tier", "2")
    tokens = checkpoint["measures"][0]
    assert (tokens["baseline"], tokens["points"]) == (1200, 11)  # ten usual runs, one accepted
    assert [pause["measures"][0]["value"] for pause in checkpoint["pauses"]] == [9000]


@pytest.mark.parametrize("profile", ["profile.toml", "a-team"])
def test_team_decisions_have_not_lapsed(repo, profile):
    files = stored("team")
    rows = repo.write(files).json("team", "review", "--profile", profile)["rows"]
    outcomes = {row["id"]: row["decision"]["outcome"] for row in rows if row["status"] == "decided"}
    decisions = json.loads(files["qualint-decisions.json"])["decisions"]
    assert outcomes == {f"team.{one['item']}": one["outcome"] for one in decisions}


def test_source_reports_and_written_results_keep_their_fields(repo):
    files = stored("sources")
    done = repo.write(files).json("sources", "assess", "--all", "--write", "--as-of", "2026-01-25")
    assert (done["sources"][0]["quality_score"], done["written"]) == (89, [])
    for path, content in files.items():
        assert_still_holds(
            *(parse_frontmatter(t).data for t in (repo.read(path), content.decode()))
        )


@pytest.mark.parametrize("command", ["report", "run"])
def test_a_screening_goes_on_with_its_approval_replies_and_decisions(review, provider, command):  # noqa: F811
    files = stored("screening")
    included = read_records("a.ris", files.pop("data/02_screening/relevant_papers.ris")).records
    review.repo.write(files)
    flow = review.json(command)["prisma"]
    assert not provider.seen  # nothing is paid for twice
    counts = ("duplicates_removed", "excluded_by_automation", "sought_for_retrieval", "pending")
    assert [flow[name] for name in counts] == [1, 1, 2, 1]
    again = read_records("a.ris", (review.output / "relevant_papers.ris").read_bytes()).records
    assert [record.id for record in again] == [record.id for record in included]
