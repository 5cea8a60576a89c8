from xml.etree import ElementTree

from hypothesis import given
from hypothesis import strategies as st

from qualint.model import Outcome, Row
from qualint.report import junit
from qualint.report.terminal import plain
from tests.report import sample


def parsed(report):
    return ElementTree.fromstring(junit.render(report).encode("ascii"))


def test_each_row_is_a_case_of_its_kind():
    rows = tuple(Row(f"team.1.{n}", outcome, "why") for n, outcome in enumerate(Outcome))
    root = parsed(sample.report_of(rows=rows))
    children = [case[0] for case in root.iterfind("testsuite/testcase")]
    assert [c.tag for c in children] == ["system-out", "failure", "skipped", "skipped", "error"]
    assert children[3].get("message") == "MANUAL: why"
    assert [root.get(name) for name in ("tests", "failures", "errors", "skipped")] == list("5112")


def test_two_teams_have_different_names_and_their_own_findings():
    rows = tuple(Row("team.1.1", Outcome.FAIL, "why", scope) for scope in ("red", "blue"))
    finding = sample.finding(check="team.1.1", scope="blue")
    cases = parsed(sample.report_of(finding, rows=rows)).iter("testcase")
    assert {case.get("name"): "Wrong." in case[0].text for case in cases} == {
        "team.1.1 in red": False,
        "team.1.1 in blue": True,
    }


def test_awkward_text_parses_and_is_kept():
    (case,) = parsed(sample.awkward_report()).iter("testcase")
    assert case.get("file") == sample.AWKWARD_PATH
    assert plain(sample.AWKWARD_TEXT) in case.find("failure").text


@given(st.text(st.characters(exclude_categories=())))
def test_any_text_parses(text):
    rows = (Row("code.error-handling", Outcome.FAIL, text, text, text),)
    finding = sample.finding(path=text, message=text, scope=text)
    (failure,) = parsed(sample.report_of(finding, rows=rows)).iter("failure")
    assert failure.get("message") == plain(text)


def test_an_error_with_no_row_still_fails():
    assert parsed(sample.report_of(sample.finding(), rows=())).get("failures") == "1"


def test_a_long_list_is_cut_and_says_so():
    (failure,) = parsed(sample.report_of(*sample.many_findings(1200))).iter("failure")
    assert failure.text.count("error[") == 600 and failure.text.endswith("and 200 more")
