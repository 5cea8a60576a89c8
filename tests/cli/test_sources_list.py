import json

from tests.research.formats.samples import DOI, SAMPLES, TITLE


def test_json_lists_duplicates_with_null_for_the_unknown(repo):
    repo.write({"a.ris": SAMPLES["a.ris"], "in/a.bib": SAMPLES["a.bib"], "in/README.md": "Hi"})
    result = repo.run("sources", "list", "a.ris", "in", "--format", "json")
    listing = json.loads(result.stdout)
    assert result.returncode == 0
    assert [(r["id"], r["title"], r["doi"], r["abstract"]) for r in listing["records"]] == [
        ("1", TITLE, DOI, None),
        ("one", TITLE, DOI, None),
    ]
    assert [skip["path"] for skip in listing["skipped"]] == ["in/README.md"]


def test_text_shows_records_and_what_was_lost(repo):
    repo.write({"a.bib": "@misc{k, title={[b]Red\x1b[31m}}\n@misc{bad key, title={B}}\n"})
    result = repo.run("sources", "list", "a.bib")
    assert "[b]Red\\x1b[31m" in result.stdout
    assert "1 record, 0 with an abstract." in result.stdout
    assert result.stderr.startswith("a.bib:2: The entry `bad key` is malformed")
    assert result.returncode == 1


def test_a_named_file_must_exist_and_be_a_record(repo):
    repo.write({"a.csv": "name,year\nA,2011\n"})
    result = repo.run("sources", "list", "a.csv")
    assert (result.returncode, "no title column" in result.stderr) == (1, True)
    assert repo.run("sources", "list", "gone.ris").returncode == 2
