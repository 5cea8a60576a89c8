import json

import pytest

from tests.research.services import Reply, running, work

TITLE = "Drift in coastal tide gauges"
AUTHORS = [{"family": "Ruiz", "given": "Ana"}, {"family": "Müller", "given": "Jörg"}]
FIELDS = {
    "title": TITLE,
    "author": 'Ruiz, A. and M{\\"u}ller, J.',
    "year": 2012,
    "journal": "J. Mar. Res.",
    "doi": "10.5555/tides",
}


def entry(key="tides", **changes):
    fields = (f"{name} = {{{value}}}" for name, value in (FIELDS | changes).items() if value)
    return f"@article{{{key}, {', '.join(fields)}}}\n"


def registered(doi="10.5555/tides", **changes):
    venue = ["Journal of Marine Research"]
    return work(doi, **{"author": AUTHORS, "container_title": venue, **changes})


@pytest.fixture
def services():
    with running() as started:
        started.register(registered(), registered("10.5555/sleep", title="Sleep in fruit flies"))
        yield started


def run(repo, services, *arguments):
    return repo.run("sources", *arguments, "--no-cache", env=services.environment)


def verified(repo, services, *entries):
    repo.write({"refs.bib": "".join(entries)})
    done = run(repo, services, "verify", "refs.bib", "--format", "json")
    result = json.loads(done.stdout)
    return done.returncode, result["verdict"], {one["ref_id"]: one for one in result["references"]}


def test_each_status_and_which_ones_fail(repo, services):
    services.register(
        registered("10.5555/gone", title="Lost at sea", notices=[("retraction", 2015)])
    )
    services.known["doi"]["10.5555/italian"] = "mEDRA"
    cases = {
        "right": ({}, "verified", None, None),
        "no-doi": ({"doi": None}, "verified", None, "10.5555/tides"),
        "title": ({"doi": "10.5555/sleep"}, "mismatch", "error", "10.5555/tides"),
        "authors": ({"author": "Ruiz, A. and Lind, M."}, "mismatch", "error", None),
        "year": ({"year": 2017}, "mismatch", "warning", None),
        "venue": ({"journal": "Nature"}, "mismatch", "warning", None),
        "doi": ({"doi": "10.5555/typo"}, "doi-does-not-exist", "error", "10.5555/tides"),
        "invented": (
            {"doi": None, "title": "Drift in alpine rain gauges"},
            "not-found",
            "warning",
            None,
        ),
        "others": ({"doi": None, "author": "Lind, M."}, "not-found", "warning", None),
        "retracted": ({"doi": None, "title": "Lost at sea"}, "retracted", "error", "10.5555/gone"),
        "agency": ({"doi": "10.5555/italian"}, "could-not-check", "warning", None),
    }
    status, verdict, found = verified(repo, services, *(entry(k, **v[0]) for k, v in cases.items()))
    results = {k: (v["status"], v["severity"], v["suggested_doi"]) for k, v in found.items()}
    assert (status, verdict, results) == (1, "FAIL", {k: v[1:] for k, v in cases.items()})
    gate = json.loads(
        run(repo, services, "gate", "refs.bib", "--online", "--format", "json").stdout
    )
    errors = {key for key, case in cases.items() if case[2] == "error"}
    assert {one["ref_id"] for one in gate["blocked"]} == errors


def test_a_mismatch_shows_both_sides_and_warnings_fail_only_with_strict(repo, services):
    repo.write({"p.md": "---\nbibliography: refs.bib\n---\n", "refs.bib": entry(year=2017)})
    done = run(repo, services, "verify")
    assert (done.returncode, done.stdout.splitlines()) == (
        0,
        [
            "refs.bib:1: warning[mismatch] tides: Crossref's record of"
            " 10.5555/tides differs in: year.",
            "  year, as cited:   2017",
            "  year, registered: 2012",
            "1 reference: 1 mismatch.",
        ],
    )
    assert run(repo, services, "verify", "--strict").returncode == 1


@pytest.mark.parametrize(
    ("service", "changes"),
    [
        ("crossref", {"title": "Another work"}),
        ("crossref", {"doi": None}),
        ("datacite", {"doi": "10.5555/typo"}),
        ("doi", {"doi": "10.5555/typo"}),
        ("semantic_scholar", {"doi": None, "title": "A paper that Crossref lacks"}),
    ],
)
def test_a_service_that_is_down_neither_passes_nor_blocks(repo, services, service, changes):
    services.known["semantic_scholar"]["DOI:10.5555/tides"] = {"title": TITLE, "citationCount": 1}
    services.broken[service] = Reply(503, "", {"retry-after": "0"})
    status, verdict, found = verified(repo, services, entry(**changes))
    assert (status, verdict, found["tides"]["status"]) == (0, "MANUAL", "could-not-check")
    done = run(repo, services, "gate", "refs.bib", "--online")
    assert (done.returncode, "1 source could not be checked" in done.stdout) == (0, True)


def test_works_outside_crossref(repo, services):
    services.known["semantic_scholar"]["a"] = {
        "title": "Learning tides",
        "authors": [{"name": "Ana Ruiz"}],
    }
    services.known["semantic_scholar"]["PMID:7"] = {"externalIds": {"DOI": "10.5555/TIDES"}}
    services.known["datacite"]["10.48550/arxiv.1001.00001"] = {
        "titles": [{"title": TITLE}],
        "creators": [{"name": "Ruiz, Ana"}, {"name": "Müller, Jörg"}],
        "publicationYear": 2010,
    }
    _, verdict, found = verified(
        repo,
        services,
        entry("conference", doi=None, title="Learning Tides", author="Ruiz, A. and others"),
        entry("pubmed", doi=None, pmid=7),
        entry("preprint", doi=None, eprint="1001.00001"),
    )
    assert (verdict, found["pubmed"]["suggested_doi"]) == ("PASS", "10.5555/tides")
    assert not services.asked("opencitations")


def test_one_key_in_two_files_is_verified_twice_and_answers_are_cached(repo, services):
    repo.write({"a.bib": entry(), "b.bib": entry(doi="10.5555/sleep")})
    for _ in range(2):
        services.seen.clear()
        done = repo.run("sources", "verify", "a.bib", "b.bib", env=services.environment)
        assert done.stdout.endswith("2 references: 1 verified, 1 mismatch.\n")
    assert not services.seen


def test_an_entry_that_cannot_be_read_fails(repo, services):
    assert verified(repo, services, entry(), "@book{a, title = {A} year = 1}")[:2] == (1, "FAIL")
