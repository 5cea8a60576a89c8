"""Frontmatter, prose, YAML, JSON and the metadata standards."""

import json

import pytest

from qualint.research.formats.values import split_names
from qualint.research.record import Link
from tests.research.formats.samples import DOI, SAMPLES, only, problems, read, titles

CFF = SAMPLES["CITATION.cff"]
NATIVE = """title: 1.10
authors: [{name: Author One, orcid: 0000-0002-1825-0097}]
venue: {name: A Meeting, abbreviation: AM}
source_type: Peer-Reviewed_Conference
identifiers: {arxiv: 2301.10000, doi: TBD}
citations: "17,000+"
license: {name: Our terms, url: "https://spdx.org/licenses/MIT"}
provenance: {from: a library}
related: [REF-002]
peer_reviewed: no
quality_waiver: true
study_design: cohort
appraisal: {author_reputation: none, methodology: none, coverage: 80}
grade:
  imprecision: none
  large_effect: true
"""


def test_native_fields_are_read_as_written():
    record = only("REF-007-a.yaml", NATIVE)
    assert (record.id, record.title, record.type) == ("REF-007", "1.10", "conference")
    assert (record.identifiers, record.stated_doi) == ({"arxiv": "2301.10000"}, None)
    assert (record.citations, record.peer_reviewed, record.waiver) == (17000, False, None)
    assert (record.authors[0].orcid, record.venue_abbreviation) == ("0000-0002-1825-0097", "AM")


def test_native_terms_and_appraisals_are_read():
    record = only("REF-007-a.yaml", NATIVE)
    assert record.licences == ("https://spdx.org/licenses/MIT",)
    assert record.provenance == {"from": "a library"}
    assert record.links == (Link("related", "REF-002"),)
    assert record.appraisal == {"author_reputation": "none", "coverage": "80"}
    assert record.grade == {"study_design": "cohort", "imprecision": "none", "large_effect": "true"}
    assert record.line_of("grade.large_effect") == 16


@pytest.mark.parametrize(
    "line",
    [
        "date: 2023-02-29",
        "date: 2023-13",
        "access_date: 2024-04-31",
        "year: 20233",
        "citations: -1",
    ],
)
def test_impossible_values(line):
    assert problems(read("a.yaml", f"title: A\n{line}\n")) == [("bad-value", 2)]


@pytest.mark.parametrize(
    ("line", "year"),
    [
        ("date: 2024-02-29", 2024),
        ("year: 2019-20", 2019),
        ("year: in press", None),
        ("year:", None),
    ],
)
def test_possible_years(line, year):
    assert only("a.yaml", f"title: A\n{line}\n").year == year


@pytest.mark.parametrize(
    ("fields", "kind"),
    [
        ("type: article\nvenue: CoRR", "preprint"),
        ("type: article\nvenue: Corrosion Science", "journal"),
        ("url: https://arxiv.org/pdf/2301.10000v2.pdf", "preprint"),
        ("arxiv: 2301.10000\nvenue: A Meeting", None),
        ("type: misc", None),
    ],
)
def test_types(fields, kind):
    assert only("a.yaml", f"title: A\n{fields}").type == kind


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("One, Author", 1),
        ("van One, A. B.", 1),
        ("Author One, Author Two", 2),
        ("One, A., Two, B.-C., & Three, D.", 3),
        ("One AB, Two C, Three D.", 3),
        ("One, Author and Two, Author", 2),
        ("One, A. B., et al.", 1),
        ("Author One|Author Two", 2),
    ],
)
def test_people_in_one_string(text, count):
    assert len(split_names(text)) == count


def test_a_repeated_key_is_reported_and_the_last_value_read():
    reading = read("a.json", '[{"title": "A"},\n{"title": "B",\n"title": "C"}]')
    assert (titles(reading), problems(reading)) == (["A", "C"], [("repeated-key", 3)])


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("a.md", "---\nref_id: REF-1\ntitle: a: b\n---\n", 3),
        ("REF-1.md", "---\ntitle: A\n", 1),
        ("a.json", '{"title": "A"\n"year": 1}', 2),
        ("a.json", "[" * 100_000, 1),
        ("a.xml", "<resource>\n<titles>\n</resource>", 3),
        ("a.xml", '\n<!DOCTYPE r [<!ENTITY a "b">]><resource>&a;</resource>', 2),
        ("a.xml", "<resource>" * 10_000, 1),
    ],
    ids=range(7),
)
def test_files_that_do_not_parse(name, text, line):
    reading = read(name, text)
    assert (reading.records, problems(reading)) == ((), [("syntax", line)])


PROSE = """# REF-016: A *fine* title

**Citation**: Example Group (2004-2025). Handbook.
**DOI**: Not available (too old)
**arXiv:** [paper](https://arxiv.org/abs/2201.11903v3)
- **Link**: see [the site](https://example.org/a_(b))

```
**Year**: 1900
```

## Document Profile

| Attribute | Value |
| --- | --- |
| **Venue** | A Meeting |
| Type | Journal Article |
| Citations | 1,200+ (2024) |

## Related

**DOI**: 10.5555/other
"""


def test_prose():
    record = only("REF-016-a.md", PROSE)
    assert (record.format, record.id, record.title) == ("prose", "REF-016", "A fine title")
    assert (record.author_names, record.year) == (["Example Group"], 2004)
    assert (record.identifiers, record.stated_doi) == ({"arxiv": "2201.11903"}, None)
    assert (record.venue, record.type, record.citations) == ("A Meeting", None, 1200)
    assert record.urls == ("https://example.org/a_(b)",)


def test_prose_may_give_its_address_under_another_label():
    text = "# REF-1: A\n\n**Paper**: Tides\n\n**Website**: [here](https://example.org/a)\n"
    assert only("REF-1.md", text).urls == ("https://example.org/a",)


def test_frontmatter_outranks_prose():
    record = only("REF-016.md", "---\ntitle: Stated\nyear: 2020\n---\n" + PROSE)
    assert (record.format, record.title, record.year) == ("frontmatter", "Stated", 2020)
    assert record.from_prose == ("arxiv", "authors", "citations", "urls", "venue")


def test_stored_results_do_not_make_prose_structured():
    assert only("REF-016.md", "---\nquality_score: 80\n---\n" + PROSE).format == "prose"


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("doi: ", "doi: https://doi.org/", 10, "a bare DOI"),
        ("2011-02-03", "2011-02-30", 9, "a real date"),
        ("title:", "titel: A\ntitle:", 3, "Did you mean `title`"),
        ("message: Cite this.\n", "", 1, "`message` is missing"),
        ("1.2.0", "1.2", 1, "cff-version"),
    ],
)
def test_a_citation_file_error_is_reported_once(old, new, line, words):
    reading = read("CITATION.cff", CFF.replace(old, new))
    assert problems(reading) == [("cff-schema", line)]
    assert words in reading.problems[0].message
    assert reading.records[0].doi == DOI


def test_another_cff_version_skips_the_schema():
    reading = read("CITATION.cff", CFF.replace("1.2.0", "1.1.0") + "extra: 1\n")
    assert problems(reading) == [("cff-version", 1)]
    assert reading.records[0].provenance == {"version": "1.10"}


def test_csl_ids_and_stray_items():
    items = [{"id": 1, "issued": {"raw": "May 2011"}}, "text", {"id": "1", "type": "article"}]
    reading = read("references.json", "[" + ",\n".join(map(json.dumps, items)) + "]")
    assert [(r.year, r.type) for r in reading.records] == [(2011, None), (None, "preprint")]
    assert problems(reading) == [("malformed-entry", 2), ("repeated-id", 3)]


def test_datacite_access_rights_are_no_licence():
    record = only("a.xml", SAMPLES["a.xml"])
    assert (record.access, record.licences) == ("open", ("https://spdx.org/licenses/MIT",))
    assert (record.line_of("doi"), record.line_of("title")) == (2, 7)


def test_codemeta_is_known_by_name_without_a_context():
    record = only("codemeta.json", '{"name": "A", "identifier": "a", "license": {"@id": "MIT"}}')
    assert (record.format, record.stated_doi, record.licences) == ("codemeta", None, ("MIT",))
