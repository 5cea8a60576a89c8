import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest

from qualint.report.terminal import progress
from qualint.research.lookups import semantic_scholar
from qualint.research.lookups.endpoints import connect
from qualint.research.lookups.model import Query
from qualint.research.lookups.options import LookupOptions
from qualint.research.lookups.rate_limit import Limits, RateLimiter
from qualint.research.lookups.resolve import look_up
from qualint.workspace.cache import Cache
from tests.research.services import Reply, running, work
from tests.research.sources import assessed, whole

DOI = "10.5555/tides.12"
TITLE = "Drift in coastal tide gauges"
AT_ONCE = {"retry-after": "0"}


@pytest.fixture
def services(monkeypatch):
    with running() as started:
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.setenv(name, started.environment[name])
        yield started


def ask(services, *wanted, cache=None, **options):
    queries = [Query(one) if isinstance(one, str) else one for one in wanted or [DOI]]
    with closing(Cache(cache)) as store:
        found, outages = look_up(
            queries, LookupOptions(**options), services.environment, store, progress
        )
    return [found[query] for query in queries], outages


def online(services, **fields):
    (lookup,), _ = ask(services)
    return assessed(lookup=lookup, **fields)


def outcome(assessment, name):
    return next(test.outcome for test in assessment.fair.tests if test.id == name)


def count(lookup):
    return lookup.counted and (lookup.counted.service, lookup.counted.citations)


def test_the_first_count_is_taken_and_null_falls_through(services):
    services.known["semantic_scholar"]["DOI:10.5555/b"] = {
        "citationCount": 0,
        "venue": "",
        "publicationVenue": None,
    }
    services.register(work("10.5555/a"), work("10.5555/b"))
    services.known["datacite"] = {
        "10.5281/c": {"citationCount": 3},
        "10.5281/d": {"citationCount": 0},
        "10.5281/e": {"url": None},
    }
    services.known["opencitations"]["doi:10.5281/d"] = 34
    found, outages = ask(services, "10.5555/a", "10.5555/b", "10.5281/c", "10.5281/d", "10.5281/e")
    assert list(map(count, found)) == [
        ("Crossref", 7),
        ("Semantic Scholar", 0),
        ("DataCite", 3),
        ("OpenCitations", 34),
        None,
    ]
    assert not outages
    order = list(dict.fromkeys(seen.service for seen in services.seen))
    assert order == ["semantic_scholar", "crossref", "datacite", "opencitations"]


def test_another_service_can_come_first(services):
    services.register(work(DOI))
    (found,), _ = ask(services, citation_source="crossref")
    assert count(found) == ("Crossref", 7)
    assert not services.asked("semantic_scholar")


def test_many_dois_go_in_few_requests(services):
    dois = [f"10.5555/n{number}" for number in range(620)]
    services.register(*(work(doi, citations=number) for number, doi in enumerate(dois)))
    found, _ = ask(services, *dois)
    assert [lookup.counted.citations for lookup in found] == list(range(620))
    assert sorted(len(seen.body["ids"]) for seen in services.asked("semantic_scholar")) == [
        120,
        500,
    ]
    assert len(services.asked("crossref")) == 13


def test_odd_dois_arrive_whole_or_are_not_sent(services):
    odd = ["10.5555/(sici)1<2::a>3;2-#?x+y%20z", "10.5555/a,b"]
    services.register(*map(work, odd))
    found, _ = ask(services, *odd, "10.5555/../../x", "10/short")
    assert [lookup.registration for lookup in found] == ["found", "found", "not-asked", "not-asked"]


def test_an_arxiv_paper_is_asked_for_by_its_id(services):
    services.known["datacite"]["10.48550/arxiv.2301.10000"] = {"publicationYear": 2023}
    found, _ = ask(services, Query(arxiv="2301.10000"), "10.48550/arxiv.2301.10001v2")
    assert services.asked("semantic_scholar")[0].body == {
        "ids": ["ARXIV:2301.10000", "ARXIV:2301.10001"]
    }
    published = assessed(lookup=found[0], doi=None, arxiv="2301.10000", year=2026)
    assert (outcome(published, "F4"), published.conflicts) == ("PASS", ())


def test_a_refused_batch_is_split(services):
    services.register(work("10.5555/a"), work("10.5555/b"))
    services.scripted["crossref"] = [Reply(400, {"status": "failed"})]
    assert [one.registration for one in ask(services, "10.5555/a", "10.5555/b")[0]] == ["found"] * 2


def test_only_doi_org_can_say_that_a_doi_does_not_exist(services):
    missing = online(services, appraisal=whole(90))
    assert (outcome(missing, "F4"), missing.verdict) == ("FAIL", "review")
    services.known["doi"][DOI] = "mEDRA"
    assert outcome(online(services), "F4") == "MANUAL"
    services.broken["doi"] = Reply(404, "Not here")
    assert outcome(online(services), "F4") == "MANUAL"


def test_gaps_are_filled_and_a_declared_value_wins(services):
    services.register(work(DOI, citations=120))
    assert online(services, citations=1).quality.dimensions[0].criteria[2].reason == "1 citation"
    found = online(services, year=None, source_type=None)
    assert [one.score for one in found.quality.dimensions[:3]] == [71, 70, 100]
    assert "from Crossref on 20" in found.quality.dimensions[0].criteria[2].reason
    assert (outcome(found, "F4"), outcome(found, "A1")) == ("PASS", "PASS")


def test_a_doi_of_another_title_is_flagged_and_lends_nothing(services):
    services.register(work(DOI, title="Sleep in <i>fruit</i> flies", citations=900))
    found = online(services)
    assert found.conflicts == (
        'The record gives the title "Drift in coastal tide gauges", but Crossref has "Sleep in'
        ' fruit flies".',
    )
    assert found.quality == assessed().quality


def test_an_alias_is_followed_although_a_batch_leaves_it_out(services):
    services.register(work("10.5555/a"), work("10.5555/primary", notices=[("retraction", 2015)]))
    services.aliases[DOI] = "10.5555/primary"
    (_, found), _ = ask(services, "10.5555/a", DOI)
    assert assessed(lookup=found).verdict == "retracted"


def test_an_alias_that_cannot_be_asked_for_costs_only_itself(services):
    services.scripted["crossref"] = [Reply(200, {"message": {"items": [work("10.5555/a")]}})]
    services.broken["crossref"] = Reply(403)
    found, outages = ask(services, "10.5555/a", DOI)
    assert ([one.registration for one in found], list(outages)) == (
        ["found", "unavailable"],
        ["Crossref"],
    )


def criteria(assessment):
    return {c.field: c for dimension in assessment.quality.dimensions for c in dimension.criteria}


def test_each_value_that_is_looked_up_names_its_origin(services):
    licences = [
        {"URL": "https://doi.org/10.15223/policy-029", "content-version": "stm-asf"},
        {"URL": "https://creativecommons.org/licenses/by/4.0/", "content-version": "vor"},
    ]
    relation = {"is-supplemented-by": [{"id": "10.5061/dryad.1", "id-type": "doi"}]}
    services.register(work(DOI, license=licences, relation=relation))
    services.known["semantic_scholar"][f"DOI:{DOI}"] = {
        "citationCount": 60,
        "publicationTypes": ["JournalArticle", "CaseReport"],
        "authors": [{"name": "A", "hIndex": 3}, {"name": "B", "hIndex": 22}, {"hIndex": None}],
    }
    found = online(services, license=None)
    reputation, data = (
        criteria(found)[f"appraisal.{k}"] for k in ("author_reputation", "data_availability")
    )
    assert reputation.reason.startswith("established, from an author's h-index of 22 at Semantic")
    assert data.reason.startswith("open, from the link to 10.5061/dryad.1 at Crossref")
    assert (found.grade.starting_level, outcome(found, "I3")) == ("Very Low", "PASS")
    assert found.fair.tests[12].evidence.startswith("Licence: CC-BY-4.0 (from Crossref on")
    declared = online(services, appraisal={"author_reputation": "none"}, study_design="rct")
    assert (criteria(declared)[reputation.field].points, declared.grade.rating) == (5, "High")
    services.register(work(DOI, license=licences[:1]))
    assert "policy-029" not in repr(online(services, license=None).fair)


@pytest.mark.parametrize("h_index", [None, 2, 90])
def test_an_old_well_cited_paper_is_approved_with_no_hand_entry(services, h_index):
    services.register(work(DOI, year=1953, citations=9000))
    if h_index:
        services.known["semantic_scholar"][f"DOI:{DOI}"] = {"authors": [{"hIndex": h_index}]}
    found = online(services, year=1953)
    assert (found.verdict, criteria(found)["venue_tier"].is_estimate) == ("approved", True)
    assert "venue_tier" in found.quality.missing_fields


def test_an_estimated_tier_neither_approves_an_uncited_paper_nor_lowers_an_appraised_one(services):
    services.register(work(DOI, year=2030, citations=0))
    assert online(services, year=2030).verdict == "needs-appraisal"
    appraised = online(services, year=2030, appraisal={"coverage": 90})
    assert criteria(appraised)["venue_tier"].points is None


@pytest.mark.parametrize(
    ("changes", "verdict"),
    [
        ({"notices": [("correction", 2013), ("retraction", 2015)]}, "retracted"),
        ({"notices": [("reinstatement", 2016), ("withdrawal", 2015)]}, "approved"),
        ({"notices": [("reinstatement", 2014), ("removal", 2015)]}, "retracted"),
        ({"notices": [("expression-of-concern", 2015)]}, "review"),
        ({"notices": [("erratum", 2015)]}, "approved"),
        ({"notices": [("erratum", 2015)], "title": f"RETRACTED: {TITLE}"}, "retracted"),
        ({"notices": [("reinstatement", 2015)], "title": f"RETRACTED: {TITLE}"}, "approved"),
        ({"title": f"WITHDRAWN: {TITLE}"}, "retracted"),
        ({"year": 2013}, "approved"),
        ({"year": 2014}, "review"),
        ({"year": None}, "approved"),
    ],
)
def test_what_crossref_says(services, changes, verdict):
    services.register(work(DOI, **changes))
    assert online(services, appraisal=whole(90)).verdict == verdict


def test_a_429_is_retried_after_the_time_it_names(services):
    services.register(work(DOI))
    services.scripted["crossref"] = [
        Reply(429, "<html>", {"retry-after": "0.3"}),
        Reply(503, "", AT_ONCE),
    ]
    (found,), outages = ask(services)
    first, second, _third = services.asked("crossref")
    assert (found.registration, outages) == ("found", {})
    assert second.at - first.at >= 0.3


@pytest.mark.parametrize(
    ("reply", "requests"),
    [
        (Reply(429, {"code": "429"}, AT_ONCE), 5),
        (Reply(429, "", {"retry-after": "86400"}), 1),
        (Reply(403, {"message": "Forbidden"}), 1),
        (Reply(200, {"message": work(DOI)}, cut_short=True), 2),
        (Reply(200, '{"message": {"DOI": "10.5'), 2),
        (Reply(200, "null"), 2),
        (Reply(200, "<html>Sign in</html>"), 2),
    ],
)
def test_a_service_that_is_down_is_a_warning_and_is_not_cached(services, tmp_path, reply, requests):
    services.broken["crossref"] = reply
    (found,), outages = ask(services, cache=tmp_path)
    assert (found.registration, list(outages), found.counted) == ("unavailable", ["Crossref"], None)
    assert len(services.asked("crossref")) == requests
    assert assessed(lookup=found, citations=60).quality == assessed(citations=60).quality
    services.broken.clear()
    services.register(work(DOI))
    assert ask(services, cache=tmp_path)[0][0].registration == "found"


def test_a_redirect_is_followed_only_on_the_same_host(services):
    services.register(work("10.5555/primary"))
    services.scripted["crossref"] = [
        Reply(301, "", {"location": "/crossref/works/10.5555/primary"})
    ]
    assert ask(services)[0][0].registration == "found"
    with running() as other:
        elsewhere = other.environment["QUALINT_CROSSREF_URL"] + f"/works/{DOI}"
        services.broken["crossref"] = Reply(302, "", {"location": elsewhere})
        assert list(ask(services)[1]) == ["Crossref"]
        assert not other.seen


def test_a_service_is_dropped_for_the_rest_of_the_run(services):
    services.broken["crossref"] = Reply(403, "")
    _, outages = ask(services, *(f"10.5555/a,{number}" for number in range(20)))
    assert (len(services.asked("crossref")), outages) == (1, {"Crossref": "HTTP 403"})


def test_a_reply_of_the_wrong_length_is_matched_to_nothing(services):
    services.broken["semantic_scholar"] = Reply(200, [{"citationCount": 5}])
    found, outages = ask(services, "10.5555/a", "10.5555/b")
    assert (list(map(count, found)), list(outages)) == ([None, None], ["Semantic Scholar"])


def test_a_slow_service_and_a_closed_port(services):
    services.broken["semantic_scholar"] = Reply(200, [None], delay=3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # bound, so nobody else has it, but not listening
        services.environment["QUALINT_CROSSREF_URL"] = f"http://127.0.0.1:{ours.getsockname()[1]}"
        _, outages = ask(services, timeout_seconds=1)
    assert outages["Semantic Scholar"] == "it timed out"
    assert "Crossref" in outages


def test_answers_are_kept_until_they_expire(services, tmp_path):
    services.register(work(DOI))
    first, _ = ask(services, DOI, "10.5555/gone", cache=tmp_path)
    services.seen.clear()
    assert ask(services, DOI, "10.5555/gone", cache=tmp_path)[0] == first
    assert not services.seen
    ask(services, cache=tmp_path, cache_ttl_hours=0)
    assert len(services.seen) == 2
    next(tmp_path.glob("*.sqlite")).write_text("{damaged", encoding="utf-8")
    assert ask(services, cache=tmp_path)[0] == first[:1]


def test_a_key_and_an_address_go_only_where_they_belong(services, tmp_path, caplog):
    caplog.set_level("DEBUG")
    services.environment |= {"S2_API_KEY": "key-one", "OPENCITATIONS_ACCESS_TOKEN": "key-two"}
    services.known["doi"][DOI] = "JaLC"
    ask(services, cache=tmp_path, mailto="lab@example.org")

    def who_got(text):
        return [seen.service for seen in services.seen if text in repr(seen)]

    assert (who_got("key-one"), who_got("key-two")) == (["semantic_scholar"], ["opencitations"])
    assert who_got("lab@example.org") == ["crossref", "datacite"]
    assert "key-" not in caplog.text + next(tmp_path.glob("*.sqlite")).read_text(encoding="latin-1")


def test_the_config_cannot_send_a_key_to_another_host():
    options = LookupOptions(semantic_scholar_url="https://mirror.invalid")
    with httpx.Client() as http:  # nothing is sent
        client = connect(semantic_scholar.SERVICE, http, options, {"S2_API_KEY": "key-one"})
    assert "x-api-key" not in client.endpoint.headers


def test_the_limiter_allows_as_many_at_once_as_it_may_and_no_more():
    limiter, pair, inside, most = RateLimiter(Limits(100, 1, 2)), threading.Barrier(2), [], []

    def request(number):
        with limiter.turn():
            inside.append(number)
            pair.wait(30)
            most.append(len(inside))
            inside.remove(number)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(request, range(12)))
    assert max(most) == 2


def test_the_limiter_spreads_requests_over_time():
    limiter, start = RateLimiter(Limits(2, 0.1, 5)), time.monotonic()
    for _ in range(5):
        with limiter.turn():
            last = time.monotonic()
    assert last - start >= 0.2
