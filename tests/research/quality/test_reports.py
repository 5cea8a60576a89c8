import pytest
import yaml
from markdown_it import MarkdownIt
from msgspec.structs import replace

from qualint.errors import QualintError
from qualint.research.quality import reports
from qualint.research.quality.policy import Policy, ReportOptions
from tests.research.sources import assessed

WORDY = {
    "doi": None,
    "license": "some words " * 300,
    "quality_waiver": "a long reason " * 300,
    "retracted": True,
    "source_type": "preprint",
    "peer_reviewed": True,
    "venue_tier": "A",
    "access_date": None,
    "grade": {"study_design": "an unusual design " * 100},
}


def test_the_report_has_its_frontmatter_and_sections():
    appraisal = {"authority": 85, "currency": 90, "accuracy": 95, "coverage": 80, "objectivity": 85}
    found = assessed(appraisal=appraisal, grade={"study_design": "rct", "imprecision": "serious"})
    _, head, body = reports.source_report(found, ReportOptions()).split("---\n", 2)
    fields = yaml.safe_load(head)
    assert (fields["quality_score"], fields["grade_rating"], fields["fair_compliant"]) == (
        87,
        "Moderate",
        True,
    )
    assert fields["dimension_scores"] == appraisal
    assert fields["grade_details"]["precision"] == "Serious concern"
    assert fields["recommendation"] == "Approved for integration"
    assert "| Accuracy | 95 | 25% | 23.75 |" in body
    assert "| **Total** | - | 100% | **87.75** |" in body
    assert (
        body.index("## Strengths") < body.index("## Limitations") < body.index("## Recommendations")
    )


@pytest.mark.parametrize("limit", [150, 200, 333, 500])
def test_the_word_limit_holds(limit):
    text = reports.source_report(assessed(**WORDY), ReportOptions(max_report_words=limit))
    assert len(text.split()) <= limit
    assert "**Recommendation:** Retracted" in text


def test_sections_can_be_left_out():
    text = reports.source_report(assessed(), ReportOptions(include_strengths=False))
    assert "## Strengths" not in text
    assert "## Limitations" in text


def test_a_thin_score_is_called_neither_low_nor_approved():
    thin = assessed(year=1990, venue_tier="unranked", citations=3)
    text = reports.source_report(thin, ReportOptions())
    assert "41/100 (needs appraisal; evidence coverage 51%)" in text
    assert "Low Quality" not in text
    assert "Low Quality (<50): 0 sources" in reports.summary_report([thin], Policy(), [])


def test_users_text_stays_text():
    title = "<b>a</b> | [x](http://example.org) *y* _z_ &amp;"
    found = replace(assessed(title=title), id="a: \ud800[b")
    html = (
        MarkdownIt("commonmark")
        .enable("table")
        .render(reports.summary_report([found], Policy(), []))
    )
    assert "<td>&lt;b&gt;a&lt;/b&gt; | [x](http://example.org) *y* _z_ &amp;amp;</td>" in html
    head = reports.source_report(found, ReportOptions()).split("---\n")[1]
    assert yaml.safe_load(head)["ref_id"] == "a:  [b"


def test_any_id_gets_its_own_file_inside_the_folder():
    paths = [reports.report_path(name) for name in ("a/b", "a:b", "a_b", "../../x", "é" * 400)]
    assert len(set(paths)) == len(paths)
    assert all(path.count("/") == 3 and len(path) < 200 for path in paths)


def test_a_report_is_never_written_through_a_link(tmp_path):
    (tmp_path / "kept.txt").write_text("mine", encoding="utf-8")
    (tmp_path / "report.md").symlink_to("kept.txt")
    with pytest.raises(QualintError, match="symlink"):
        reports.save_report(tmp_path, "report.md", "new")
    assert (tmp_path / "kept.txt").read_text(encoding="utf-8") == "mine"
