import json
import os
import subprocess

import pytest

from tests.research.services import Reply, running, work
from tests.research.sources import FOLDER, page, pages, whole
from tests.support import QUALINT

REPORTS = ".aiwg/research/quality"
COLLECTION = pages(
    r1={"appraisal": whole(90), "title": "Tide gauge drift at scale"},
    r2={"appraisal": whole(95), "title": "Sleep in fruit flies"},
    r3={"appraisal": whole(60)},
    r4={"appraisal": whole(30), "quality_waiver": "The only account."},
    r5={"year": 1990},
    r6={"year": 1990, "citations": 500},
)


def ids(entries):
    return [entry["ref_id"] for entry in entries]


def test_a_batch_shows_progress_then_the_summary_and_writes_reports(repo):
    done = repo.write({**COLLECTION, ".gitignore": ".aiwg\n"}).run("sources", "assess", "--all")
    assert (done.returncode, done.stderr) == (0, "")
    assert "[4/6] REF-4: 30/100 (Low Quality; evidence coverage 100%) WARNING" in done.stdout
    assert (
        "- High Quality (70+): 2 sources (33%)\n- Moderate Quality (50-69): 1 source (17%)"
        in done.stdout
    )
    assert "- Needs appraisal: 2 sources (33%)" in done.stdout
    assert "quality_score: 90" in repo.read(f"{REPORTS}/REF-1-quality-report.md")
    assert "| REF-4 |" in repo.read(f"{REPORTS}/quality-summary.md")
    assert repo.git("status", "--short") == "?? .gitignore"
    assert repo.read(f"{FOLDER}/REF-1.md") == COLLECTION[f"{FOLDER}/REF-1.md"]


def test_one_source_shows_where_each_point_comes_from(repo):
    done = repo.write(COLLECTION).run("sources", "assess", "ref-6", "--as-of", "1991-01-01", "-v")
    assert "citations 30/30 (500 citations)" in done.stdout
    assert "Currency: 100/100" in done.stdout
    assert "INFO Assessing REF-6" in done.stderr
    assert "total_sources: 6" in repo.read(f"{REPORTS}/quality-summary.md")


def test_only_changed_sources_are_assessed_again_and_writing_is_no_change(repo):
    def run(*more):
        result = repo.json("sources", "assess", "--all", "--write", *more)
        return ids(one for one in result["sources"] if one["reassessed"]), len(result["written"])

    repo.write({**pages(r1={}, r2={}), f"{FOLDER}/REF-3.md": "# REF-3: Prose\n"})
    assert run() == (["REF-1", "REF-2", "REF-3"], 2)
    assert "grade_rating: null\nfair_compliant: true\n" in repo.read(f"{FOLDER}/REF-1.md")
    (repo.root / REPORTS / "REF-1-quality-report.md").unlink()
    repo.write(pages(r2={"citations": 5}))
    assert run() == (["REF-2"], 1)
    assert (repo.root / REPORTS / "REF-1-quality-report.md").exists()
    assert run("--as-of", "2013-01-01") == (["REF-1", "REF-2", "REF-3"], 2)


def test_an_export_can_be_named_and_a_broken_entry_is_not_lost(repo):
    ris = "TY  - JOUR\nTI  - Tides\nPY  - 2012\nER  - \n\nTY  - JOUR\nTI  - Cut short\n"
    done = repo.write({"out/included.ris": ris}).run(
        "sources", "assess", "included.ris", "--format", "json", cwd="out"
    )
    result = json.loads(done.stdout)
    assert (done.returncode, ids(result["sources"])) == (1, ["included-1"])
    unread, incomplete = result["errors"][:2]
    assert unread["message"].startswith("out/included.ris:6:")
    assert incomplete["error_code"] == "QUALITY_METADATA_INCOMPLETE"
    assert (incomplete["severity"], incomplete["partial_assessment_available"]) == ("warning", True)
    assert "venue_tier" in incomplete["missing_fields"]


@pytest.mark.parametrize(
    ("files", "arguments", "said"),
    [
        ({}, ["REF-11"], "Unknown source `REF-11`."),
        ({"notes.md": "Hello"}, ["notes.md"], "notes.md contains no source"),
        ({"a.csv": "name\nA\n"}, ["./a.csv"], "./a.csv contains no source: it has no title column"),
        ({"in/a.md": "A", "in/b.md": "B"}, ["in"], "in contains no source"),
        ({}, [], "or give --all"),
        ({"qualint.toml": "[sources.dimension_weights]\nauthority = 0.9"}, ["--all"], "sum to 1"),
        ({"qualint.toml": "[sources]\nvenue_rankings = ['core.csv']"}, ["--all"], "core.csv"),
    ],
)
def test_what_cannot_run_exits_2(repo, files, arguments, said):
    done = repo.write({**pages(r1={}), **files}).run("sources", "assess", *arguments)
    assert (done.returncode, said in done.stderr) == (2, True)


def test_the_gate_blocks_explains_and_suggests(repo):
    done = repo.write(COLLECTION).run("sources", "gate", "--format", "json")
    result = json.loads(done.stdout)
    (below,) = result["blocked"]
    assert (done.returncode, below["ref_id"], below["status"]) == (1, "REF-3", "blocked")
    assert ids(below["alternatives"]) == ["REF-1"]
    strict = repo.json("sources", "gate", "--strict")
    assert ids(strict["passed"]) == ["REF-1", "REF-2"]
    assert [one["status"] for one in strict["blocked"]] == ["blocked", "blocked", "held", "held"]
    lowered = repo.run("sources", "gate", env={"AIWG_QUALITY_THRESHOLD": "60"})
    assert (lowered.returncode, "minimum score: 60" in lowered.stdout) == (0, True)


def test_the_gate_does_not_pass_what_it_cannot_read_and_asks_nothing_of_a_pipe(repo):
    repo.write({**pages(r1={"appraisal": whole(90)}), f"{FOLDER}/REF-2.yaml": "a: ["})
    done = repo.run("sources", "gate", stdin="1\n")
    assert (done.returncode, "REF-2.yaml:1" in done.stdout, "Choice" in done.stdout) == (
        1,
        True,
        False,
    )


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("typed", "status"), [("1\n", 0), ("2\n60\n", 0), ("\n", 1)])
def test_on_a_terminal_the_gate_asks(repo, typed, status):
    repo.write(pages(r1={"appraisal": whole(90)}, r2={"appraisal": whole(60)}))
    ours, theirs = os.openpty()
    try:
        os.write(ours, typed.encode())
        command = [*QUALINT, "sources", "gate"]
        done = subprocess.run(command, cwd=repo.root, stdin=theirs, stdout=theirs, timeout=120)
        assert (done.returncode, b"Options:" in os.read(ours, 65536)) == (status, True)
    finally:
        os.close(ours)
        os.close(theirs)


def test_fair_shows_every_test_with_its_remedy(repo):
    done = repo.write(pages(r1={"license": None})).run("sources", "fair", "REF-1")
    assert (done.returncode, done.stdout.count("\n  [")) == (0, 15)
    assert "Remedy: Set `license`" in done.stdout
    assert "3/4 principles met (Partially Compliant" in done.stdout
    assert repo.run("sources", "fair", "--strict").returncode == 1


def test_terminal_codes_in_a_title_are_only_shown(repo):
    repo.write({f"{FOLDER}/REF-1.md": page(title="Tides\x1b[2J")})
    assert "Tides\\x1b[2J" in repo.run("sources", "assess", "REF-1").stdout


def test_a_retraction_is_found_only_online_and_then_not_forgotten(repo):
    repo.write(pages(r1={"appraisal": whole(90)}))
    with running() as services:
        services.register(work("10.5555/tides.12", notices=[("retraction", 2020)]))
        services.broken["semantic_scholar"] = Reply(429, "", {"retry-after": "0"})

        def run(*arguments):
            return repo.run("sources", *arguments, env=services.environment)

        assert (run("gate").returncode, services.seen) == (0, [])
        done = run("gate", "--online")
        assert (done.returncode, "10.5555/notice" in done.stdout) == (1, True)
        assert done.stderr.count("Semantic Scholar is unavailable") == 1
        assert "RETRACTED" in run("assess", "--all", "--online").stdout
        assert len(services.asked("crossref")) == 1
        assert "Retracted: 1 source" in run("report").stdout
        assert "retracted in an earlier look-up" in run("gate").stderr


def test_isolated_ignores_the_agent_file(repo):
    agent = "quality_agent: {thresholds: {high_quality: 99}}"
    repo.write({**COLLECTION, ".aiwg/research/config/quality-agent.yaml": agent})
    assert repo.json("sources", "gate")["threshold"] == 99
    assert repo.json("sources", "gate", "--isolated")["threshold"] == 70
    check = ("check", "--select", "source-below-threshold", f"{FOLDER}/REF-1.md")
    assert [len(repo.json(*check, *more)["findings"]) for more in ([], ["--isolated"])] == [1, 0]


def test_a_blocked_source_shows_its_conflicts_too(repo):
    repo.write(pages(r1={"appraisal": whole(30), "year": 2999}))
    (blocked,) = repo.json("sources", "gate")["blocked"]
    assert blocked["reason"].startswith("low quality")
    assert "The year 2999 is in the future" in blocked["reason"]


def test_results_go_into_frontmatter_of_other_keys_but_prose_alone_gets_none(repo):
    old, bare = "---\nquality_score: 5\n---\n# REF-1: Tides\n", "# REF-2: Waves\n"
    repo.write({f"{FOLDER}/REF-1.md": old, f"{FOLDER}/REF-2.md": bare})
    done = repo.run("sources", "assess", "--all", "--write")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (
        0,
        "No frontmatter to write into: REF-2.",
    )
    assert "quality_score: null\n" in repo.read(f"{FOLDER}/REF-1.md")
    assert repo.read(f"{FOLDER}/REF-2.md") == bare


def test_another_number_is_no_misspelling(repo):
    errors = repo.write(COLLECTION).json("sources", "fair", "REF-7", "REF-03")["errors"]
    assert [error["message"].partition(". ")[2] for error in errors] == [
        "",
        "Did you mean `REF-3`?",
    ]


def test_frontmatter_may_end_in_dots_as_in_pandoc(repo):
    path, body = f"{FOLDER}/REF-1.md", "...\n\nNotes.\n\n---\n\nMore.\n"
    repo.write({path: page().replace("---\n\nNotes.\n", body)})
    assert repo.json("sources", "assess", "--all", "--write")["written"] == [path]
    assert repo.read(path).endswith(f"\n{body}")
    assert "fair_compliant: true\n" in repo.read(path)


PAPER = {
    "paper/paper.md": "---\nbibliography: paper.bib\n---\n[@old; @blog]\n",
    "paper/paper.bib": "@article{old, title = {Tides}, journal = {Sea}, year = 1953}\n"
    "@online{blog, title = {My thoughts on tides}, year = 2030}\n",
}


@pytest.mark.parametrize("arguments", [[], ["paper/paper.md"], ["old", "blog"]])
def test_a_manuscripts_unappraised_references_pass_with_one_warning(repo, arguments):
    done = repo.write(PAPER).run("sources", "gate", *arguments, "--as-of", "2030-01-01")
    assert (done.returncode, done.stdout.count("WARNING")) == (0, 1)
    assert "2 sources not appraised yet" in done.stdout


def test_too_little_evidence_gives_a_range_and_no_recommendation(repo):
    result = repo.write(PAPER).json("sources", "gate", "--strict", "--as-of", "2030-01-01")
    figures = [
        (s["quality_score"], s["possible_range"], s["alternatives"]) for s in result["blocked"]
    ]
    assert figures == [(None, [22, 80], []), (None, [18, 94], [])]
    assert "possible range 18-94" in repo.run("sources", "assess", "old").stdout


def test_the_gate_says_what_to_name_instead_of_passing_nothing(repo):
    done = repo.write({"paper.bib": PAPER["paper/paper.bib"]}).run("sources", "gate")
    assert (done.returncode, "Name the file to use: paper.bib" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("name", "text", "grade", "verdict"),
    [
        (
            "a.nbib",
            "PT  - Clinical Trial\nPT  - Randomized Controlled Trial",
            "High",
            "needs-appraisal",
        ),
        ("a.nbib", "PT  - Clinical Trial Protocol", None, "needs-appraisal"),
        ("a.nbib", "PT  - Case Reports\nPT  - Retracted Publication", "Very Low", "retracted"),
        ("a.ris", "M3  - Editorial\nER  - ", "Very Low", "needs-appraisal"),
    ],
)
def test_publication_types_count_offline(repo, name, text, grade, verdict):
    start = "PMID- 1" if name.endswith("nbib") else "TY  - JOUR"
    repo.write({name: f"{start}\nTI  - Tides\n{text}\n"})
    (found,) = repo.json("sources", "assess", name)["sources"]
    assert (found["grade_rating"], found["verdict"]) == (grade, verdict)
