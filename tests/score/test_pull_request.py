"""The inputs that a pull request job supplies, and security compared with a base."""

import json

import pytest

from qualint.errors import UnreadableFileError
from qualint.score.readers.description import scope_entries
from qualint.score.readers.reviews import count_rounds
from tests.score.samples import INJECTION, junit, pull_request_checkout, sarif
from tests.score.test_evidence import origin, score

DESCRIPTION = "Adds it.\r\n\r\n**Scope:** `src/**`\r\n\r\n- [x] one\r\n- [x] two\r\n- [ ] three\r\n"
CHANGE = {"src/a.js": "f();\n", "notes.txt": ""}


def test_github_supplies_acceptance_scope_and_the_base(repo):
    env = pull_request_checkout(repo, {"old.js": INJECTION}, CHANGE, DESCRIPTION)
    result = repo.write({"untracked-report.xml": ""}).json("score", env=env)
    assert result["inputs"] == {
        "acceptance_rate": 2 / 3,
        "scope_accuracy": 0.5,
        "security_clean_rate": 1,
    }
    assert (result["band"], result["verdict"]) == ("good", "FAIL")
    origins = [item["origin"] for item in result["details"]]
    assert all("pull request #7" in text for text in origins[1:4])
    assert repo.json("score", "--acceptance", "1/1", env=env)["inputs"]["acceptance_rate"] == 1


def test_a_checkout_of_the_head_is_compared_with_the_target_branch(repo):
    env = pull_request_checkout(repo, {}, CHANGE, DESCRIPTION)
    repo.git("switch", "work")
    repo.git("merge", "main", "-m", "Update the branch")
    assert repo.json("score", env=env)["inputs"]["scope_accuracy"] == 0.5


def test_a_shallow_checkout_says_what_to_fetch_and_counts_every_error(repo):
    env = pull_request_checkout(repo, {"old.js": INJECTION}, CHANGE, DESCRIPTION)
    repo.git("clone", "-q", "--depth=1", "--branch=merge", repo.root.as_uri(), "../shallow")
    result = repo.json("score", env=env, cwd="../shallow")
    assert result["inputs"] == {"acceptance_rate": 2 / 3, "security_clean_rate": 0}
    assert "fetch-depth" in result["details"][2]["origin"]


@pytest.mark.parametrize(
    ("variables", "inputs"),
    [
        ({}, {"acceptance_rate": 2 / 3, "scope_accuracy": 0.5}),
        ({"DESCRIPTION_IS_TRUNCATED": "true"}, {"scope_accuracy": 0.5}),
        ({"DESCRIPTION": ""}, {}),
    ],
)
def test_gitlab(repo, monkeypatch, variables, inputs):
    base = repo.commit()
    repo.write(CHANGE).commit()
    given = {"IID": "3", "DESCRIPTION": DESCRIPTION, "DIFF_BASE_SHA": base, **variables}
    for name, value in given.items():
        monkeypatch.setenv(f"CI_MERGE_REQUEST_{name}", value)
    assert score(repo).inputs == inputs
    assert "merge request !3" in origin(score(repo), "acceptance_rate")


@pytest.mark.parametrize(
    ("event", "cause"), [('{"ref": "x"}', "no criteria"), ("[", "not a GitHub")]
)
def test_other_events_supply_nothing(repo, monkeypatch, event, cause):
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(repo.write({"event": event}).root / "event"))
    assert cause in origin(score(repo), "acceptance_rate")


@pytest.mark.parametrize(
    ("text", "entries"),
    [
        ("Scope: src/**, tests/** README.md", ["src/**", "tests/**", "README.md"]),
        ("Text\n**Scope**: **/*.py and docs.", ["**/*.py", "docs"]),
        ("- scope: only `my docs/` and `a.py`, please", ["my docs/", "a.py"]),
        ("## Scope: src/\\*\\*", ["src/**"]),
        ("Scope: a small change to a.py", []),
        ("Scope: N/A", []),
        ("Out of scope: src/", []),
        ("<!-- Scope: src/** -->\n```\nScope: lib/\n```\nScope: <!-- paths -->", []),
    ],
)
def test_the_scope_line(tmp_path, text, entries):
    (tmp_path / "docs").mkdir()
    assert scope_entries(text, tmp_path) == entries


def reviews(*pairs):
    return [{"state": state, "commit_id": commit, "body": None} for state, commit in pairs]


def notes(*bodies):
    dated = [
        {"system": True, "body": b, "created_at": f"2026-01-0{n}"} for n, b in enumerate(bodies, 1)
    ]
    return [{"system": False, "body": "requested changes"}, *reversed(dated)]


REJECTED, APPROVED = "CHANGES_REQUESTED", "APPROVED"


@pytest.mark.parametrize(
    ("pages", "rounds"),
    [
        ([reviews((REJECTED, "a"), (REJECTED, "a"), (REJECTED, "b"), (APPROVED, "c"))], 2),
        ([reviews((REJECTED, "a")), reviews((REJECTED, "b"))], 2),
        ([[reviews((REJECTED, "a")), reviews(("DISMISSED", "b"))]], 1),
        ([{"reviews": [{"state": REJECTED, "commit": {"oid": "a"}}] * 2}], 1),
        ([reviews(("COMMENTED", "a"), (APPROVED, "a"))], 0),
        ([reviews(("COMMENTED", "a"))], None),
        ([[]], None),
        (
            [
                notes(
                    "requested changes", "requested changes", "added 1 commit", "requested changes"
                )
            ],
            2,
        ),
        ([notes("approved this merge request")], 0),
        ([notes("added 2 commits")], None),
    ],
)
def test_review_rounds(pages, rounds):
    assert count_rounds("\n".join(map(json.dumps, pages)), "reviews.json") == rounds


@pytest.mark.parametrize(
    "text", ["", "[1]", '{"message": "Not Found"}', '[{"state": "open"}]', "[" * 9999], ids=range(5)
)
def test_other_json_is_not_reviews(text):
    with pytest.raises(UnreadableFileError, match=r"reviews\.json: not a"):
        count_rounds(text, "reviews.json")


def test_only_new_errors_count_and_the_verdict_is_beside_the_band(repo):
    repo.write({"old.js": INJECTION, "report.xml": junit(2)}).commit()
    repo.write({"old.js": f"// A comment.\n{INJECTION}"})
    flags = ("score", "--junit", "report.xml", "--acceptance", "-", "--base", "HEAD")
    for output in ("text", "markdown"):
        text = repo.run(*flags, "--format", output, stdin="- [x] done\n").stdout
        assert "production ready (55% coverage). Check verdict: NOT READY: 1 error" in text
        assert "1 of 1 boxes ticked in standard input" in text and "1 already in HEAD" in text
    repo.write({"new.js": INJECTION.replace("users", "books")})
    assert repo.json(*flags)["inputs"]["security_clean_rate"] == 0


def test_check_with_a_diff_leaves_out_old_errors_too(repo):
    repo.write({"old.js": INJECTION}).commit()
    repo.write({"old.js": f"// A comment.\n{INJECTION}"})
    assert repo.json("check", "--diff", "HEAD")["score"]["inputs"] == {"security_clean_rate": 1}


def test_a_new_secret_counts(repo):
    repo.write({"a.py": "x = 1\n"}).commit()
    repo.write({"db.py": 'URL = "postgres://app:' + 'x7Qp2LmZ9vRt@db.shop-prod.net/shop"\n'})
    assert repo.json("score", "--base", "HEAD")["inputs"] == {"security_clean_rate": 0}


def result_at(uri, line, **fields):
    place = {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}
    return {"level": "error", "locations": [{"physicalLocation": place}], **fields}


def test_sarif_results_count_if_the_work_touched_their_lines(repo):
    lines = "".join(f"line {n}\n" for n in range(1, 21))
    base = repo.write({"a b.txt": lines, "kept.txt": "x\ny\n"}).commit()
    repo.git("mv", "a b.txt", "c d.txt")
    head = repo.write({"c d.txt": lines.replace("line 9", "changed"), "new.txt": "z\nz\n"}).commit()
    flow = [
        {"threadFlows": [{"locations": [{"location": result_at("new.txt", 2)["locations"][0]}]}]}
    ]
    old = [
        result_at("c%20d.txt", 3),
        result_at((repo.root / "kept.txt").as_uri(), 2),
        result_at("./kept.txt", 1),
        result_at("deleted.txt", 2, partialFingerprints={"commitSha": base}),
        result_at("new.txt", 2, baselineState="unchanged"),
    ]
    new = [
        result_at("c%20d.txt", 9),
        result_at("c%20d.txt", 1),
        result_at("new.txt", 2),
        result_at("/elsewhere/kept.txt", 2),
        result_at("kept.txt", 2, codeFlows=flow),
        result_at("kept.txt", 2, partialFingerprints={"commitSha": head}),
        {"level": "error"},
    ]
    for results, value in [(old, 1), *(([one], 0) for one in new)]:
        repo.write({"scan.sarif": sarif(*results)})
        assert score(repo, sarif=("scan.sarif",), base=base).inputs == {
            "security_clean_rate": value
        }
