import json
import os

import pytest

from qualint.parsing.schemas import SchemaChecker, bundled_schema
from qualint.research.quality import rubric
from qualint.research.roles import Roles
from qualint.research.schema_check import SCHEMA
from qualint.research.selection import files_below
from tests.research.sources import FOLDER, page, sources_of

RIS = "TY  - JOUR\nID  - {}\nTI  - {}\nER  - \n"


def test_frontmatter_ranks_above_data_and_data_above_prose():
    data = {
        "ref_id": "ref-1",
        "title": "Data",
        "year": 2001,
        "citations": 0,
        "appraisal": {"coverage": 1, "objectivity": 2},
    }
    (merged,) = sources_of(
        {
            "a/REF-1-notes.md": "# REF-1: Prose\n\n**License**: MIT\n",
            "b/meta.json": json.dumps(data),
            "c/REF-1.md": page(year=None, license=None, appraisal={"coverage": 9})
            + "\n**Year**: 1999\n",
        }
    )
    record = merged.record
    assert (record.title, record.year, record.citations) == (
        "Drift in coastal tide gauges",
        2001,
        0,
    )
    assert (record.licences, record.appraisal) == (("MIT",), {"coverage": "9", "objectivity": "2"})
    assert (merged.path, merged.place_of("licences")) == ("c/REF-1.md", ("a/REF-1-notes.md", 3))


def test_numbers_and_ris_ids_join_nothing():
    csl = '[{"id": 1, "title": "%s", "issued": {"raw": "2001"}}]'
    files = {
        "a.ris": RIS.format("x", "A") + RIS.format("x", "B"),
        "b.ris": RIS.format("x", "C"),
        "one/c.json": csl % "D",
        "two/c.json": csl % "E",
    }
    assert [source.id for source in sources_of(files)] == ["a-1", "a-2", "b", "c", "c~2"]


def test_sources_come_in_the_order_of_their_numbers():
    files = {f"REF-{number}.md": page() for number in (10, 9, 100)}
    assert [source.id for source in sources_of(files)] == ["REF-9", "REF-10", "REF-100"]


@pytest.mark.parametrize(
    ("path", "role"),
    [
        (f"{FOLDER}/deep/refs.bib", "source"),
        (f"{FOLDER}/paper.pdf", None),
        ("lit/a.yaml", "source"),
        ("literal/a.yaml", None),
        ("teams/a/papers/b.md", "source"),
        (".aiwg/research/quality/REF-1-quality-report.md", None),
        ("pkg/CITATION.cff", "own"),
        ("paper/REFS.BIB", "bibliography"),
        ("my-references.json", None),
    ],
)
def test_roles(path, role):
    assert Roles(["./lit/", ".aiwg/research", "teams/*/papers"]).of(path) == role


def test_the_schema_and_the_rubric_have_the_same_words():
    schema = bundled_schema(SCHEMA)
    SchemaChecker(schema).check_schema()

    def words(part):
        return {str(word).lower() for word in part.get("anyOf", [part])[0]["enum"]}

    blocks = {name: schema["properties"][name]["properties"] for name in ("appraisal", "grade")}
    for name, tables in (("appraisal", rubric.APPRAISAL_POINTS), ("grade", rubric.UPGRADE_STEPS)):
        assert {key: words(blocks[name][key]) for key in tables} == {
            k: set(v) for k, v in tables.items()
        }
    assert words(schema["$defs"]["downgrade"]) == set(rubric.DOWNGRADE_STEPS)
    assert set(rubric.DOWNGRADES) < set(blocks["grade"])


def test_a_named_folder_leaves_out_git_and_tells_what_cannot_be_listed(repo, monkeypatch, caplog):
    repo.write({"a.ris": "", "shut/b.ris": "", "sub/c.ris": ""})
    scandir = os.scandir

    def refusing(folder):
        if folder == repo.root / "shut":
            raise PermissionError(13, "Permission denied")
        return scandir(folder)

    monkeypatch.setattr(os, "scandir", refusing)
    assert files_below(repo.root) == [repo.root / "a.ris", repo.root / "sub/c.ris"]
    assert "shut cannot be listed" in caplog.text
