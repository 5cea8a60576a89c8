import json

import pytest

from qualint.errors import QualintError
from tests.rules.team.recipe_team import BUYER, SCOPE, WRITER, rows, says, swap, team_files

FILE = "qualint-decisions.json"
NO_REASON = """{"version": 1, "decisions": [
  {"team": ".", "item": "4.1", "outcome": "PASS", "reason": " ", "date": "", "evidence": ""}
]}"""


def test_a_decision_outlasts_moved_lines_and_lapses_with_the_evidence(repo):
    repo.write(team_files())
    undecided = repo.run("check", "--select", "team")
    assert undecided.returncode == 0
    assert "1 MANUAL" in undecided.stdout.splitlines()[-1]
    assert repo.check("team", strict=True).verdict == "FAIL"

    assert repo.run("team", "decide", "4.1", "pass", "--reason", "買う人と書く人").returncode == 0
    repo.write(
        team_files(
            swap(WRITER, "## Resp", "\n\n## Resp"), swap(WRITER, "the cooking", "the\n  cooking")
        )
    )
    decided = repo.check("team", strict=True)
    assert decided.verdict == "PASS"
    assert rows(decided)["4.1"].evidence.endswith("買う人と書く人")

    repo.write(
        team_files(swap(BUYER, "- Find substitutes.", "- Find substitutes.\n- Describe it."))
    )
    lapsed = rows(repo.check("team"))["4.1"]
    assert lapsed.outcome == "MANUAL"
    assert "lapsed" in lapsed.evidence
    assert [row["status"] for row in repo.json("team", "review")["rows"]] == ["lapsed"]


def test_a_decision_of_fail_is_an_error_until_it_is_withdrawn(repo):
    repo.write(team_files(swap(SCOPE, "### Out of scope\n", "")))
    repo.run("team", "decide", "team.4.2", "FAIL", "--reason", "Nobody knows wine.")
    (finding,) = repo.check("team").findings
    assert (finding.check, finding.path, finding.line) == ("team.4.2", SCOPE, 4)
    assert repo.run("team", "reopen", "4.2").returncode == 0
    assert rows(repo.check("team"))["4.2"].outcome == "MANUAL"


def test_a_decision_cannot_excuse_an_error(repo):
    repo.write(team_files(says("ALWAYS stir. NEVER use emoji.")))
    assert repo.run("team", "decide", "5.9", "pass", "--reason", "It burns.").returncode == 0
    assert rows(repo.check("team"))["5.9"].outcome == "FAIL"


def test_review_lists_every_candidate(repo):
    repo.write(team_files(says(" ".join(f"ALWAYS stir pot {n}." for n in range(30)))))
    assert repo.run("team", "review", "5.9").stdout.count("ALWAYS stir") == 30


def test_the_audit_page_lists_the_places_to_review_with_their_lines(repo):
    repo.write(team_files(says("ALWAYS stir the <pot>.\n\nNEVER rush.")))
    page = repo.run("check", "--select", "team.5.9", "--format", "html").stdout
    places = page.partition('<ul class="candidates">')[2].partition("</ul>")[0].split("<li>")[1:]
    assert [WRITER in place for place in places] == [True, True]
    assert "<code>ALWAYS stir the &lt;pot&gt;.</code>" in places[0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["1.1", "pass", "--reason", "Fine."], "nothing to decide"),
        (["7.7", "pass", "--reason", "Fine."], "Unknown checklist item"),
        (["4.1", "pass", "--reason", " "], "--reason"),
    ],
)
def test_a_decision_needs_a_manual_row_and_a_reason(repo, arguments, cause):
    done = repo.write(team_files()).run("team", "decide", *arguments)
    assert (done.returncode, cause in done.stderr) == (2, True)
    assert not (repo.root / FILE).exists()


def test_a_decision_belongs_to_one_team(repo):
    repo.write(team_files(under="lunch/") | team_files(under="supper/"))
    decide = ("team", "decide", "4.1", "pass", "--reason", "Distinct.")
    assert "--team" in repo.run(*decide).stderr
    repo.run(*decide, "--team", "supper")
    assert json.loads(repo.read(FILE))["version"] == 1
    report = repo.check("team.4.1")
    assert [row.outcome for row in report.rows] == ["MANUAL", "PASS"]


@pytest.mark.parametrize(
    "text", ["<<<<<<< ours", '{"version": 2}', '{"version": 1, "decisions": [{}]}', NO_REASON]
)
def test_a_damaged_file_of_decisions_is_named_and_kept(repo, text):
    repo.write(team_files() | {FILE: text})
    with pytest.raises(QualintError, match=FILE):
        repo.check("team")
    assert repo.run("team", "decide", "4.1", "pass", "--reason", "Distinct.").returncode == 2
    assert repo.read(FILE) == text


@pytest.mark.parametrize("spelling", ["./docs/decided.json", "docs\\decided.json"])
def test_a_commit_of_decisions_is_checked_however_the_setting_spells_their_path(repo, spelling):
    config = {"qualint.toml": f"[team]\ndecisions = '{spelling}'\n"}
    repo.write(team_files() | config).commit()
    repo.run("team", "decide", "4.1", "fail", "--reason", "Both write.")
    repo.git("add", "docs/decided.json")
    checks = repo.json("check", "--staged", "--select", "team.4.1")["checks"]
    assert "decided FAIL" in checks[0]["evidence"]
