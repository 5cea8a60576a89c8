import pytest
from hypothesis import given
from hypothesis import strategies as st

from qualint.research.quality import rubric
from qualint.research.quality.policy import Policy
from tests.research.sources import AS_OF, assessed, whole

NOW = AS_OF.year
RATED = ("author_reputation", "methodology", "data_availability", "coverage", "objectivity")


def work(kind, age, tier=None, citations=None, rated=""):
    words = (None if word == "?" else word for word in rated.split())
    return {
        "source_type": kind,
        "year": None if age is None else NOW - age,
        "venue_tier": tier,
        "citations": citations,
        "appraisal": dict(zip(RATED, words, strict=False)),
    }


def declared(*points):
    return {"appraisal": dict(zip(rubric.DEFAULT_WEIGHTS, points, strict=True))}


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (declared(85, 90, 95, 80, 85), (87.75, 100, 87, 87, "approved")),
        (
            work("conference", 3, "A*", 75, "established rigorous open 80 85"),
            (89, 100, 89, 89, "approved"),
        ),
        (work("conference", 3, "A*", 42), (43, 51, 84, 92, "approved")),
        (work("journal", 1), (30, 30, None, 100, "needs-appraisal")),
        (work("journal", 31, "unranked", 3), (21, 51, 41, 70, "needs-appraisal")),
        (work("journal", 70, None, 30000), (33, 39, None, 94, "needs-appraisal")),
        (work("preprint", 1, None, 500), (35.5, 51, 69, 84, "needs-appraisal")),
        (work("blog-post", 0), (22.75, 42, None, 80, "needs-appraisal")),
        (work("blog-post", 14, None, 0), (12.25, 51, 24, 61, "low")),
        (
            work("journal", 8, "C", 12, "emerging adequate On-Request focused mostly"),
            (59.75, 100, 59, 59, "below-threshold"),
        ),
        (
            work("journal", 1, "A*", 150, "leading unclear unavailable focused some_bias"),
            (80.25, 100, 80, 80, "review"),
        ),
        (
            work("journal", 21, rated="? unclear unavailable narrow biased"),
            (27.25, 70, 38, 63, "low"),
        ),
        (declared(62, 65, 77, 77, 76), (70, 100, 70, 70, "approved")),  # 69.999… as floats
        (work("dataset", None), (0, 0, None, 100, "needs-appraisal")),
    ],
)
def test_earned_coverage_score_best_and_verdict(fields, expected):
    found = assessed(**fields)
    quality = found.quality
    figures = (quality.earned, quality.evidence_coverage, quality.score, quality.best)
    assert (*figures, found.verdict) == expected


def test_a_dimension_is_scored_on_what_is_known_of_it():
    quality = assessed(**work("conference", 3, "A*", 42)).quality
    assert [one.score for one in quality.dimensions] == [71, 90, 100, None, None]
    assert quality.missing_fields[:3] == (
        "appraisal.coverage",
        "appraisal.objectivity",
        "appraisal.author_reputation",
    )


@pytest.mark.parametrize(
    ("age", "citations", "points"),
    [
        *[(-2, 0, None), (-1, 0, 100), (2, 0, 100), (3, 9, 80), (5, 10, 90), (5, None, 80)],
        *[(6, 99, 60), (10, 100, 80), (11, 99, 40), (11, 100, 70)],
    ],
)
def test_currency_steps(age, citations, points):
    assert assessed(**work("journal", age, None, citations)).quality.of("currency") == points


@pytest.mark.parametrize(
    ("kind", "reviewed", "points"),
    [
        ("thesis", None, 50),
        ("dataset", None, None),
        ("dataset", True, 100),
        ("journal", False, 50),
        ("webpage", False, 12),
    ],
)
def test_peer_review(kind, reviewed, points):
    assert assessed(source_type=kind, peer_reviewed=reviewed).quality.of("accuracy") == points


def test_what_is_not_understood_is_unknown():
    fields = {"venue_tier": "top", "appraisal": {"methodology": "superb", "coverage": 140}}
    assert assessed(**fields).quality.evidence_coverage == assessed().quality.evidence_coverage


def test_stored_results_are_no_input():
    assert assessed(quality_score=3, dimension_scores=whole(3)).quality == assessed().quality


def test_a_custom_dimension_takes_its_figure_from_the_appraisal():
    policy = Policy(as_of=AS_OF, dimension_weights={"currency": 0.6, "relevance": 0.4})
    assert assessed(policy, appraisal={"relevance": 90}).quality.score == 60
    unknown = assessed(policy).quality
    assert (unknown.evidence_coverage, unknown.missing_fields) == (60, ("appraisal.relevance",))


@pytest.mark.parametrize(
    ("fields", "sign"),
    [
        ({"source_type": "preprint", "peer_reviewed": True}, "claims to be peer reviewed"),
        ({"source_type": "blog", "venue_tier": "B"}, "claims the venue tier B"),
        ({"year": NOW + 2}, "in the future"),
        ({"appraisal": whole(70), "grade": {"study_design": "case report"}}, "GRADE is Very Low"),
        ({"appraisal": whole(49), "grade": {"study_design": "rct"}}, "GRADE is High"),
        ({"appraisal": {"authority": 90, "accuracy": 50}}, "far above accuracy"),
        ({"appraisal": {"authority": 89, "accuracy": 50}}, None),
        ({"source_type": "book", "venue_tier": "A*"}, None),  # nobody has rated its method
        ({"source_type": "preprint", "venue_tier": "unranked"}, None),
    ],
)
def test_conflict_signals(fields, sign):
    assert [sign in one for one in assessed(**fields).conflicts] == ([True] if sign else [])


@pytest.mark.parametrize(
    ("fields", "is_retracted"),
    [
        ({"retracted": True}, True),
        ({"status": "Retracted"}, True),
        ({"title": "RETRACTED ARTICLE: Tides"}, True),
        ({"title": "Retracted papers and their citations"}, False),
    ],
)
def test_retraction_comes_before_any_score(fields, is_retracted):
    verdict = assessed(appraisal=whole(99), **fields).verdict
    assert verdict == ("retracted" if is_retracted else "approved")


def maybe(values):
    return st.none() | st.sampled_from(list(values))


@given(
    kind=maybe(["journal", "preprint", "book", "dataset"]),
    age=st.none() | st.integers(0, 40),
    tier=maybe(rubric.TIER_POINTS),
    citations=st.none() | st.integers(0, 200),
    appraisal=st.fixed_dictionaries({k: maybe(v) for k, v in rubric.APPRAISAL_POINTS.items()}),
)
def test_learning_more_never_beats_the_best(kind, age, tier, citations, appraisal):
    thin = assessed(**work(kind, age, tier))
    full = assessed(**work(kind, age, tier, citations) | {"appraisal": appraisal})
    assert full.quality.earned < full.quality.best + 1 <= thin.quality.best + 1
    assert thin.verdict not in ("low", "below-threshold")
