import json

from qualint.report import gitlab
from qualint.report.terminal import plain
from tests.report import sample

NO_TIMEOUT = "import requests\n\n\ndef fetch(url):\n    requests.get(url)\n    requests.get(url)\n"


def issues_of(report):
    return json.loads(gitlab.render(report))


def test_awkward_text_is_kept_and_made_visible():
    assert issues_of(sample.awkward_report()) == [
        {
            "description": plain(sample.AWKWARD_TEXT),
            "check_name": "empty-handler",
            "fingerprint": "f0",
            "severity": "major",
            "location": {"path": sample.AWKWARD_PATH, "lines": {"begin": 2}},
        }
    ]


def test_a_warning_is_minor_and_a_clean_run_is_an_empty_array():
    issues = issues_of(sample.report_of(*sample.many_findings(2)))
    assert [issue["severity"] for issue in issues] == ["major", "minor"]
    assert issues_of(sample.report_of()) == []


def test_a_name_that_is_not_utf8_leaves_no_lone_surrogate():
    (issue,) = issues_of(sample.report_of(sample.finding(path="caf\udce9.py")))
    assert issue["location"]["path"] == r"caf\udce9.py"


def test_fingerprints_tell_twins_apart_and_outlast_moved_lines(repo):
    def fingerprints(text):
        report = repo.write({"fetch.py": text}).check("no-timeout")
        return [issue["fingerprint"] for issue in issues_of(report)]

    before = fingerprints(NO_TIMEOUT)
    assert len(set(before)) == 2
    assert fingerprints(f"# A new first line.\n{NO_TIMEOUT}") == before
