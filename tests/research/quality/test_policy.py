import msgspec
import pytest

from qualint.engine.project import open_project
from qualint.errors import QualintError
from qualint.research.quality.policy import AGENT_CONFIG, load_policy
from qualint.settings.sources import SourceSettings

AGENT = """quality_agent:
  thresholds: {high_quality: 80, moderate_quality: 40, low_quality: 0}
  dimension_weights: {authority: 0.5, accuracy: 0.5}
  fair: {require_doi: false, require_license: false}
  apis: {citation_source: crossref, cache_ttl_hours: 2}
  reporting: {max_report_words: 300}
  another_tools_key: 1
"""


def policy(repo, agent=AGENT, environment=None, **settings):
    repository = open_project(near=repo.write({AGENT_CONFIG: agent}).root).repository()
    return load_policy(msgspec.convert(settings, SourceSettings), repository, environment or {})


def test_the_agent_file_is_read_even_if_git_ignores_it(repo):
    found = policy(repo.write({".gitignore": ".aiwg\n"}))
    assert (found.threshold, found.require_doi, found.reporting.max_report_words) == (
        80,
        False,
        300,
    )
    assert found.apis.count_order == ["crossref", "semantic-scholar", "opencitations"]


def test_the_config_ranks_above_it_and_the_variables_above_both(repo):
    settings = {
        "require_doi": True,
        "thresholds": {"high_quality": 70},
        "dimension_weights": {"currency": 1},
    }
    found = policy(repo, **settings)
    assert (found.require_doi, found.require_license, found.threshold) == (True, False, 70)
    assert (found.thresholds.moderate_quality, found.weights["authority"]) == (40, 0)
    variables = {"AIWG_QUALITY_THRESHOLD": "55", "AIWG_QUALITY_CACHE_TTL": "0.5"}
    found = policy(repo, environment=variables, **settings)
    assert (found.threshold, found.thresholds.high_quality, found.apis.cache_ttl_hours) == (
        55,
        70,
        0.5,
    )


@pytest.mark.parametrize(
    ("agent", "environment", "said"),
    [
        ("dimension_weights: {authority: 0.5}", {}, "must sum to 1, but they sum to 0.5"),
        ("thresholds: [", {}, "quality-agent.yaml: line 1"),
        ("- a list", {}, "must be a YAML mapping"),
        ("thresholds: {high_quality: 40}", {}, "must not be above"),
        ("grade: {starting_level: {cohort: Great}}", {}, "`cohort` must start at one of"),
        ("grade: {upgrade_factors: [large_efect]}", {}, "Did you mean `large_effect`"),
        ("", {"AIWG_QUALITY_THRESHOLD": "high"}, "AIWG_QUALITY_THRESHOLD is `high`"),
        ("", {"AIWG_QUALITY_CACHE_TTL": "-1"}, "a number of hours"),
    ],
)
def test_a_bad_setting_is_named(repo, agent, environment, said):
    with pytest.raises(QualintError, match=said):
        policy(repo, agent, environment)
