import pytest

from qualint.research.quality.fair import fair
from qualint.research.quality.policy import Policy
from tests.research.sources import FOLDER, source, sources_of


def outcomes(result):
    return {test.id: test.outcome for test in result.tests}


def test_a_sound_source_meets_all_four_and_claims_no_more_than_was_decided():
    result = fair(source(), Policy())
    undecided = {name: word for name, word in outcomes(result).items() if word != "PASS"}
    assert undecided == {"F4": "SKIP", "A1": "SKIP", "A2": "MANUAL", "I3": "MANUAL", "R1": "MANUAL"}
    assert (result.met, result.decided, result.is_compliant) == (4, 10, True)


@pytest.mark.parametrize(
    ("changes", "failed"),
    [
        ({"doi": None}, ["F1", "F3", "A1.1"]),
        ({"doi": None, "url": "https://example.org/a"}, ["F1"]),
        ({"doi": None, "url": "https://arxiv.org/abs/2301.10000v2"}, []),
        ({"doi": None, "url": "papers/a.pdf"}, ["F1", "A1.1"]),
        ({"venue": None}, ["F2"]),
        ({"authors": [{"name": "Author One", "orcid": "0000-0000-0000-0002"}]}, ["I2"]),
        ({"license": "LicenseRef-mine"}, ["R1.1"]),
        ({"license": "https://creativecommons.org/licenses/by/4.0/legalcode"}, []),
        ({"access_date": None}, ["R1.2"]),
    ],
)
def test_each_failure_has_evidence_and_a_remedy(changes, failed):
    failures = fair(source(**changes), Policy()).failures
    assert [test.id for test in failures] == failed
    assert all(test.evidence and test.remedy for test in failures)


def test_the_settings_relax_f1_and_f2():
    thin = source(doi=None, url="https://example.org/a", venue=None)
    assert fair(thin, Policy(require_doi=False, minimum_metadata_fields=4)).is_compliant


def test_the_frontmatter_offered_for_prose_reads_back_the_same():
    path = f"{FOLDER}/REF-7.md"
    prose = '# REF-7: Tides: a "survey"\n\n**DOI**: 10.5555/tides.12\n\n**Year**: 2012\n'
    (before,) = sources_of({path: prose})
    (test,) = [test for test in fair(before, Policy()).failures if test.id == "I1"]
    (after,) = sources_of({path: test.remedy.partition("\n")[2] + "\n"})
    assert outcomes(fair(after, Policy()))["I1"] == "PASS"
    assert (after.record.title, after.record.year) == ('Tides: a "survey"', 2012)
