"""A project in which the release merged a meeting abstract with its full paper."""

import pytest

from tests.released.test_version_1 import stored
from tests.research.screening.conftest import provider, review  # noqa: F401


@pytest.fixture
def project(review):  # noqa: F811
    review.repo.write(stored("screening-merged"))
    return review


def test_it_opens_unchanged(project):
    flow = project.json("report")["prisma"]
    assert (flow["duplicates_removed"], flow["excluded_by_human"], flow["pending"]) == (1, 1, 0)
    assert "Run `qualint screen run`" in project.refusal("duplicates", "--queue", "merged")


def test_the_kept_record_keeps_its_decision_and_the_other_waits(project):
    for _ in range(2):
        assert project.screen("run").exit_code == 0
        rows = [
            (row["final_decision"], row["human_reasoning"], row["reason"]) for row in project.rows()
        ]
        assert rows == [("exclude", "only a pilot", "no-model"), ("pending", "", "split")]


def test_its_approval_does_not_cover_another_export(project):
    project.repo.write({"late.csv": "title\nA late paper\n"})
    assert "late.csv was added" in project.screen("run", "export.ris", "late.csv").stderr
