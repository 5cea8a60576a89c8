import json

import pytest

from tests.research.sources import FOLDER, page

BIB = "@article{tides, title = {Tides}, journal = {Sea}, year = 2029, doi = {10.5555/a}}\n"
RIS = "TY  - JOUR\nTI  - Tides\nPY  - 2029\nER  - \n"
SAVED = "refs.bib.appraisals.json"
# Coverage, tier, objectivity, reputation, citations, methodology, data, design, risk of bias.
ANSWERS = "90\na*\nhigh\nest\n1,200\nsuperb\nrigorous\n\nrandom\nserious\n"
AS_OF = ("--as-of", "2030-01-01")


def appraise(repo, ref, typed=ANSWERS):
    return repo.run("sources", "appraise", ref, *AS_OF, stdin=typed)


def assessed(repo, ref):
    return repo.json("sources", "assess", ref, *AS_OF)["sources"][-1]


def test_answers_for_an_entry_are_kept_beside_its_file(repo):
    done = appraise(repo.write({"refs.bib": BIB}), "tides")
    assert (done.returncode, f"Saved 8 answers in {SAVED}." in done.stdout) == (0, True)
    assert "Enter one of: rigorous, adequate, unclear." in done.stdout
    saved = json.loads(repo.read(SAVED))
    assert (saved["version"], saved["records"][0]["citations"]) == (1, 1200)
    found = assessed(repo, "refs.bib")
    assert (found["verdict"], found["grade_rating"]) == ("approved", "Moderate")
    assert (found["missing_fields"], repo.read("refs.bib")) == (
        ["appraisal.data_availability"],
        BIB,
    )
    again = appraise(repo, "tides", "open\n")
    assert ("appraisal.coverage" in again.stdout, assessed(repo, "tides")["missing_fields"]) == (
        False,
        [],
    )


@pytest.mark.parametrize(
    ("name", "before", "after", "applies"),
    [
        ("refs.bib", BIB, BIB.replace("{tides", "{renamed"), True),
        ("refs.bib", BIB, BIB.replace("10.5555/a", "10.5555/b"), False),
        ("a.ris", RIS, RIS.replace("Tides", "Waves") + RIS, True),
    ],
)
def test_an_appraisal_follows_the_work(repo, name, before, after, applies):
    appraise(repo.write({name: before}), name)
    assert (assessed(repo.write({name: after}), name)["verdict"] == "approved") is applies


@pytest.mark.parametrize(
    "block",
    ["", "appraisal:\n", "appraisal: {notes: ok}\n", "appraisal:\n    # Why\n    coverage: TBD\n"],
)
def test_answers_go_into_frontmatter_and_the_rest_is_kept(repo, block):
    path = f"{FOLDER}/REF-1.md"
    before = page(year=2029).replace("---\n", f"---\n# Mine\n{block}", 1).replace("\n", "\r\n")
    appraise(repo.write({path: before}), "REF-1")
    after = (repo.root / path).read_bytes().decode()
    assert (assessed(repo, "REF-1")["quality_score"], after.count("\n")) == (
        96,
        after.count("\r\n"),
    )
    assert all(
        line in after
        for line in before.splitlines()
        if "appraisal" not in line and "TBD" not in line
    )


def test_check_uses_the_appraisals_of_a_source_file(repo):
    repo.write(
        {"refs.bib": BIB, "qualint.toml": "[sources]\npaths = ['refs.bib']\nas_of = 2030-01-01"}
    )
    appraise(repo, "tides", "0\nunranked\n0\nnone\n0\nunclear\nunavailable\n")
    assert [f.rule for f in repo.check("sources.quality").findings] == ["low-quality-source"]


@pytest.mark.parametrize("text", ['{"version": 2, "records": []}', '{"version": 1, "rec', "[]"])
def test_a_file_that_cannot_be_read_is_reported_and_never_overwritten(repo, text):
    done = appraise(repo.write({"refs.bib": BIB, SAVED: text}), "tides")
    assert (done.returncode, SAVED in done.stderr, repo.read(SAVED)) == (2, True, text)
    assert repo.run("sources", "gate", "refs.bib").returncode == 1
