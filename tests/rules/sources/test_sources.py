import json

import pytest

from tests.research.sources import FOLDER, page, pages, whole

REF = f"{FOLDER}/REF-1.md"
CFF = "cff-version: 1.2.0\nmessage: Cite it.\ntitle: tides\nauthors:\n  - name: Example Lab\n"
BROKEN_BIB = "@book{a, title = {A} year = 2001}\n"


def found(repo, files, severity="error", **settings):
    report = repo.write(files).check("sources", sources=settings)
    assert not report.crashes
    return [(f.rule, f.path, f.line) for f in report.findings if f.severity == severity]


def rules(repo, files, severity="error", **settings):
    return [rule for rule, _, _ in found(repo, files, severity, **settings)]


def rows(repo, files):
    return {
        row.id.removeprefix("sources."): row.outcome
        for row in repo.write(files).check("sources").rows
    }


@pytest.mark.parametrize(
    ("changes", "rule"),
    [
        ({"doi": "tides.12"}, "invalid-doi"),
        ({"doi": None}, "source-without-locator"),
        ({"doi": None, "url": "C:\\papers\\a.pdf"}, "local-only-source"),
        ({"title": "n/a"}, "untitled-record"),
        ({"license": "unknown"}, "missing-licence"),
        ({"citations": -4}, "invalid-source-value"),
        ({"appraisal": {"coverage": 101}}, "invalid-source-value"),
        ({"appraisal": {"authority": "high"}}, "invalid-source-value"),
        ({"appraisal": {"methodology": ["rigorous"]}}, "invalid-source-value"),
        ({"grade": {"imprecision": "awful"}}, "invalid-source-value"),
        ({"grade": {"dose_response": "very_large"}}, "invalid-source-value"),
        ({"appraisal": whole(49)}, "low-quality-source"),
    ],
)
def test_one_problem_gives_one_error(repo, changes, rule):
    assert rules(repo, pages(r1=changes)) == [rule]


def test_absent_values_and_other_spellings_are_valid(repo):
    appraisal = {
        "methodology": "TBD",
        "author_reputation": "None",
        "objectivity": "Some Bias",
        "coverage": "72.5",
        "notes": ["a"],
    }
    grade = {
        "study_design": "Cross-Sectional",
        "risk_of_bias": "Not serious",
        "large_effect": "none",
        "dose_response": "No",
    }
    files = pages(r1={"appraisal": appraisal, "grade": grade, "venue_tier": "top"})
    assert repo.write(files).check("sources").findings == ()


def test_a_waiver_needs_a_reason_and_lifts_only_quality_errors(repo):
    waived = {"retracted": True, "license": None, "quality_waiver": "An example of fraud."}
    assert rules(repo, pages(r1=waived)) == ["missing-licence"]
    assert rules(repo, pages(r1={"retracted": True, "quality_waiver": True})) == [
        "retracted-source"
    ]


def test_in_prose_what_is_absent_only_warns_but_what_is_wrong_blocks(repo):
    assert rules(repo, {REF: "Some notes.\n"}) == []
    assert found(repo, {REF: "# REF-1: Tides\n\n**DOI**: 10.12/x\n"}) == [("invalid-doi", REF, 3)]


def test_a_broken_file_hides_neither_its_neighbours_nor_blames_its_sibling(repo):
    files = {
        REF: "---\ntitle: a: b\nlicense: MIT\n---\n",
        f"{FOLDER}/REF-1.json": '{"title": "Tides"}',
        f"{FOLDER}/more.bib": BROKEN_BIB + "@book{b, title = {B}, isbn = {9780000000002}}\n",
    }
    assert sorted(rules(repo, files)) == [
        "malformed-entry",
        "missing-licence",
        "unreadable-metadata",
    ]


def test_a_repeated_key_is_reported_and_the_last_value_is_checked(repo):
    text = page(license="n/a").replace("---\n\n", "license: MIT\n---\n\n")
    assert found(repo, {REF: text}) == [("repeated-metadata-key", REF, 10)]


@pytest.mark.parametrize(
    ("path", "text", "blocks"),
    [
        ("refs.bib", BROKEN_BIB, True),
        ("pkg/tests/data/refs.bib", BROKEN_BIB, False),
        ("CITATION.cff", CFF, True),
        ("template/CITATION.cff", "title: [", False),
        ("template/CITATION.cff", CFF, False),
    ],
)
def test_templates_and_test_data_only_warn(repo, path, text, blocks):
    assert bool(rules(repo, {path: text})) is blocks
    assert blocks or rules(repo, {}, "warning")


@pytest.mark.parametrize(
    "name", ["LICENSE", "licence.md", "COPYING.LESSER", "LICENSES/MIT.txt", "UNLICENSE"]
)
def test_a_licence_file_beside_an_own_file(repo, name):
    assert rules(repo, {"CITATION.cff": CFF, name: "Terms."}) == []


@pytest.mark.parametrize(
    "more",
    [
        "license: MIT\ndoi: soon\n",
        "license: my own\n",
        "license: MIT\nidentifiers:\n  - type: doi\n    value: soon\n",
    ],
)
def test_what_the_cff_schema_rejects_is_reported_once(repo, more):
    assert rules(repo, {"CITATION.cff": CFF + more}) == ["citation-file-schema"]


def test_a_common_name_counts_only_if_it_is_csl(repo):
    assert set(rows(repo, {"references.json": "{broken"}).values()) == {"SKIP"}
    items = [{"id": "a", "DOI": "10.5555/a"}, {"id": "a", "DOI": "10.5555/b"}]
    assert rules(repo, {"references.json": json.dumps(items)}) == ["repeated-citation-key"]


def test_a_custom_dimension_is_held_to_its_range(repo):
    files, weights = pages(r1={"appraisal": {"topic-fit": 150}}), {"topic-fit": 1}
    assert rules(repo, files) == []
    assert rules(repo, files, dimension_weights=weights) == ["invalid-source-value"]


def test_a_manifest_is_no_source_though_it_has_a_title(repo):
    text = '{"title": "Research", "order": ["REF-1"]}'
    assert rules(repo, {f"{FOLDER}/_manifest.json": text}) == []
    assert "missing-licence" in rules(repo, {f"{FOLDER}/research.json": text})


def test_a_fixture_is_not_asked_for_a_doi(repo):
    assert rules(repo, {"tests/a/CITATION.cff": CFF}, "warning") == ["missing-licence"]


def test_rows(repo):
    assert set(rows(repo, {f"{FOLDER}/README.md": "# Sources\n"}).values()) == {"SKIP"}
    approved = rows(repo, pages(r1={"appraisal": whole(80)}))
    assert (approved.pop("citations"), set(approved.values())) == ("SKIP", {"PASS"})
    assert rows(repo, {f"{FOLDER}/REF-2.yaml": "a: ["})["quality"] == "MANUAL"
    (score,) = repo.check("sources").sources
    assert (score.id, score.score, score.verdict, score.fair_letters) == (
        "REF-1",
        80,
        "approved",
        4,
    )


def test_a_commit_reports_what_it_deletes_and_no_other_source(repo):
    data = f"{FOLDER}/REF-1.json"
    files = pages(r1={"license": None}, r2={"title": None})
    repo.write(
        {
            **files,
            data: '{"ref_id": "REF-1", "license": "MIT"}',
            "CITATION.cff": CFF,
            "LICENSE": "Terms.",
        }
    ).commit()
    repo.git("rm", "-q", data, "LICENSE")
    report = repo.json("check", "--staged", "--select", "sources")
    errors = [(f["rule"], f["path"]) for f in report["findings"] if f["severity"] == "error"]
    assert sorted(errors) == [("missing-licence", REF), ("missing-licence", "CITATION.cff")]


def test_a_cached_file_is_checked_again_when_the_settings_change(repo):
    repo.write(pages(r1={"appraisal": whole(75)}))

    def quality(threshold):
        report = repo.json(
            "check", "--select", "sources.quality", env={"AIWG_QUALITY_THRESHOLD": threshold}
        )
        return [finding["rule"] for finding in report["findings"]]

    assert (quality("70"), quality("80")) == ([], ["source-below-threshold"])


@pytest.mark.parametrize(
    ("doi", "expected"),
    [('elsewhere # "tides.12"', []), ('here # "tides.12"', ["invalid-doi"])],
)
def test_a_doi_made_from_another_files_macro_is_unknown(repo, doi, expected):
    assert rules(repo, {"a.bib": f'@string{{here = "x/"}}\n@book{{a, doi = {doi}}}'}) == expected


def test_a_publishers_address_shows_the_doi_in_it(repo):
    entry = "@book{a, doi = {https://example.org/doi/10.5555/a?download}}"
    (finding,) = repo.write({"a.bib": entry}).check("sources").findings
    assert finding.message.endswith("seems to be `10.5555/a`.")


def test_a_field_that_appears_three_times_is_one_warning(repo):
    entry = "@book{a,\n note = {1},\n note = {2},\n note = {3}}"
    assert found(repo, {"a.bib": entry}, "warning") == [("repeated-bibtex-field", "a.bib", 3)]


@pytest.mark.parametrize("field", ["note", "pdf", "eprint"])
def test_an_address_in_another_bibtex_field_locates_a_source(repo, field):
    entry = f"@book{{a, title = {{A}}, license = {{MIT}}, {field} = {{https://example.org/a}}}}"
    assert rules(repo, {f"{FOLDER}/a.bib": entry}) == []


@pytest.mark.parametrize(
    ("identifier", "expected"),
    [("https://doi.org/10.5281/zenodo.XXXXXXX", ["invalid-doi"]), ("xxxxx-tool", [])],
)
def test_in_codemeta_only_a_placeholder_is_a_bad_doi(repo, identifier, expected):
    own = {"name": "tides", "license": "MIT", "identifier": identifier}
    assert rules(repo, {"codemeta.json": json.dumps(own)}) == expected


def test_a_repeated_author_is_shown_at_the_second_use(repo):
    text = f"{CFF}  - name: Other Lab\n  - name: Example Lab\nlicense: MIT\n"
    assert found(repo, {"CITATION.cff": text}) == [("citation-file-schema", "CITATION.cff", 7)]


def test_fields_after_a_brace_too_many_warn_but_a_comma_between_entries_does_not(repo):
    text = "@book{a,\n title = {A}},\n year = 2001\n}\n@book{b, year = 1},\n@book{c, year = 2}\n"
    assert found(repo, {"a.bib": text}, "warning") == [("entry-closed-early", "a.bib", 2)]


def test_a_doi_may_be_a_tex_link(repo):
    assert (
        rules(repo, {"a.bib": r"@book{a, doi = {\href{https://doi.org/10.5555/a}{10.5555/a}}}"})
        == []
    )
