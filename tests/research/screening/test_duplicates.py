import pytest
from hypothesis import given
from hypothesis import strategies as st

from qualint.research.screening.duplicates.grouping import deduplicate
from qualint.research.screening.intake.papers import papers_from
from tests.research.screening.support import record

LONG = "Chatbots and the speaking skills of adult learners"


def deduplicated(*records):
    return deduplicate(papers_from(records))


@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [
        (record(LONG, doi="10.1000/a"), record("Chatbots and speech", doi="10.1000/a."), "DOI"),
        (record(LONG, doi="10.1000/a"), record(None, doi="10.1000/a"), "DOI"),
        (record("Rats", pmid="12"), record("RATS.", pmid="12"), "PMID"),
        (record(LONG, arxiv="2301.00001"), record(LONG, arxiv="2301.00001"), "arXiv id"),
        (record(LONG, year=2020), record(f"{LONG.upper()}.", doi="10.1000/a"), "title"),
        (record(f"<i>Café</i> &amp; {LONG}"), record(f"Caf{{\\'e}} & {LONG}"), "title"),
        (record("Чат-боты и навыки устной речи"), record("ЧАТ-БОТЫ И НАВЫКИ УСТНОЙ РЕЧИ"), "title"),
    ],
)
def test_one_work_is_merged_and_listed(first, second, reason):
    papers, [match] = deduplicated(first, second)
    assert (len(papers), match.merged, match.reason) == (1, True, f"same {reason}")


@pytest.mark.parametrize(
    ("first", "second", "is_near"),
    [
        (record(LONG, doi="10.1000/book"), record("Rock types", doi="10.1000/book"), True),
        (record(LONG, year=2019), record(LONG, year=2020), True),
        (record(LONG, doi="10.1000/a"), record(LONG, doi="10.1000/b"), True),
        (record(f"{LONG}, part 1 of 4"), record(f"{LONG}, part 2 of 4"), True),
        (record(LONG), record(f"Erratum: {LONG}"), True),
        (record("Editorial", year=2020), record("Editorial", year=2020), True),
        (record(None), record(None), False),
        (record("聊天机器人对口语的影响" * 2), record("岩石的种类以及形成过程" * 2), False),
        (
            record("Growth at pH <a and >b in salty water"),
            record("Growth at pH b in salty water"),
            False,
        ),
    ],
)
def test_different_works_stay_apart(first, second, is_near):
    papers, matches = deduplicated(first, second)
    assert (len(papers), [match.merged for match in matches]) == (2, [False] * is_near)


@pytest.mark.parametrize(
    "records",
    [
        [record(LONG), record(LONG, doi="10.1000/a"), record(LONG, doi="10.1000/b")],
        [record(LONG), record(LONG, year=2019), record(LONG, year=2021)],
        [record(title, doi="10.1000/book") for title in (None, LONG, "Rock types")],
    ],
)
def test_a_record_with_a_blank_field_does_not_join_two_papers(records):
    assert len(deduplicated(*records)[0]) == 2


CITED = {"year": 2014, "venue": "Annals of Throat Care", "volume": "61", "pages": "402-410"}
TEAM = ["Vance, T.", "Imre, K."]


def cited(title=LONG, authors=TEAM, **changes):
    return record(title, authors, **CITED | changes)


@pytest.mark.parametrize(
    "copy",
    [
        cited(f"{LONG}. [Review] [41 refs]"),
        cited(f"[{LONG}]. [German]"),
        cited(f"{LONG}.[Erratum appears in Ann Throat Care. 2014;61:9 Note: Imre K [added]]"),
        cited(f"{LONG}: a randomised trial"),
        cited(LONG.replace("speaking", "speeking")),
        cited(venue="Ann. Throat Care", pages="402-10"),
        cited(venue="ATC", volume=None, pages=None),
        cited(authors=["VANCE T", "IMRE K", "HOLT P"]),
        cited(authors=["Tom Vance"], volume="61 Pt 2"),
        cited(authors=["The Throat Study Group"]),
        cited(year=2013, volume=None, pages="1-9"),
        cited(pages="Apr-10"),
        cited(pages="398-406"),
        cited(f"{LONG}: brief communication", pages="401-410"),
        cited(venue="ACM Annals of Throat Care", volume=None, pages=None),
        cited(pages="104512"),
        cited(pages="e10451-e10451"),
        cited(pages="1-9"),
        cited(pages="2-10"),
        cited("Sprachroboter im Unterricht mit Erwachsenen"),
    ],
)
def test_one_publication_as_other_databases_cite_it(copy):
    assert len(deduplicated(cited(), copy)[0]) == 1


ABSTRACT = "Adults who practised with a chatbot spoke more fluently than those who did not. " * 3


@pytest.mark.parametrize(
    ("shared", "changes"),
    [
        ({"title": "Scurvy"}, {"issue": "17"}),
        ({"title": "Scurvy"}, {"year": 2013}),
        ({"title": "Scurvy", "pages": "12-19"}, {"issue": "17"}),
        ({"title": "Scurvy", "pages": "402"}, {"issue": "17"}),
        ({"pages": "1-9"}, {"issue": "17"}),
        ({"authors": []}, {"issue": "17"}),
        ({}, {"issue": "17", "pages": "402-411"}),
        ({"abstract": ABSTRACT}, {"issue": "17", "pages": None}),
        ({"pages": "402"}, {"volume": "16"}),
        ({}, {"title": f"{LONG}: a randomised trial", "pages": None}),
    ],
)
def test_one_wrong_field_does_not_keep_two_copies_apart(shared, changes):
    fields = {"issue": "4"} | shared
    assert len(deduplicated(cited(**fields), cited(**fields | changes))[0]) == 1


@pytest.mark.parametrize(
    ("shared", "changes"),
    [
        ({"title": "Book reviews", "pages": "62-64"}, {"issue": "5"}),
        ({"title": "Book reviews", "authors": []}, {"issue": "5"}),
        ({"pages": "1-3"}, {"issue": "5"}),
        ({}, {"issue": "5", "pages": None}),
        ({}, {"pages": "1-4", "issue": None}),
        ({}, {"pages": "2-11", "issue": None}),
        ({"pages": "104512", "issue": None}, {"pages": "104513"}),
        ({"pages": "402-404"}, {"title": "Rock types of the southern hills"}),
        ({"pages": "S402-S410"}, {"title": "Rock types of the southern hills"}),
        ({"pages": "1-9"}, {"title": "Rock types of the southern hills"}),
        ({}, {"title": "Rock types of the southern hills", "issue": "5"}),
        ({}, {"title": f"{LONG}: a protocol", "pages": None, "issue": None}),
    ],
)
def test_columns_letters_and_neighbouring_articles_stay_apart(shared, changes):
    fields = {"issue": "4"} | shared
    assert len(deduplicated(cited(**fields), cited(**fields | changes))[0]) == 2


@pytest.mark.parametrize(
    ("first", "second", "is_doubtful"),
    [
        (cited(), cited(venue="Throat Meeting Abstracts", volume="12", pages="S88"), False),
        (cited(volume=None, pages=None), cited(pages="S88"), False),
        (cited(), cited(pages="88"), True),
        (cited(), cited(pages="411-420"), True),
        (cited(issue="1", pages="7-12"), cited(issue="3", pages="9-14"), True),
        (cited(), cited(f"{LONG}, part 2", pages="410-418"), True),
        (cited(), cited(f"Erratum: {LONG}", pages="999"), False),
        (cited(pages="402"), cited(pages="402", authors=["Other, A."]), True),
        (cited(f"{LONG}, part I", pages="S8"), cited(f"{LONG}, part II", pages="S8"), True),
        (cited(f"{LONG} in Peru", pages="S8"), cited(f"{LONG} in Laos", pages="S8"), True),
        (cited("Editorial", issue="1", pages="1"), cited("Editorial", issue="2", pages="1"), True),
        (cited(issue="1", pages="7-12"), cited(issue="3", pages="7-9"), True),
        (cited(issue="1", doi="10.1000/a"), cited(issue="3", doi="10.1000/b"), True),
        (cited(doi="10.1000/a"), cited(pages="402-405", doi="10.1000/b"), True),
        (cited(issue="1", pages="iii"), cited(issue="2", pages="iii"), True),
        (cited(f"{LONG} in Peru", pages="1-10"), cited(f"{LONG} in Laos", pages="1-10"), True),
        (cited(volume=None, pages=None), cited(volume=None, pages=None, year=2015), True),
        (cited(authors=[], issue="1", pages=None), cited(authors=[], pages=None), True),
        (record(LONG, type="thesis"), cited(type="conference"), False),
        (record(LONG, id="NCT00000001"), record(LONG, id="NCT00000002"), False),
        (record(LONG, id="NCT00000001"), cited(abstract="Registered as NCT00000001."), False),
        (record(LONG, abstract="See ISRCTN00000001"), record(LONG, abstract="NCT00000002"), False),
        (record(f"{LONG} with hypertension"), record(f"{LONG} with hypotension"), True),
        (
            cited(f"{LONG} in Peru", doi="10.1000/supplement", pages="S8"),
            cited(f"{LONG} in Laos", doi="10.1000/supplement", pages="S8"),
            True,
        ),
    ],
)
def test_two_publications_with_similar_titles_are_only_listed(first, second, is_doubtful):
    papers, [match] = deduplicated(first, second)
    assert (len(papers), match.doubtful) == (2, is_doubtful)


@pytest.mark.parametrize(
    "changes",
    [
        {"venue": "2014 9TH CONFERENCE ON THROAT CARE (CTC)", "pages": None},
        {"venue": "Conference Proceeding Series", "year": 2015},
    ],
)
def test_a_conference_paper_as_other_databases_cite_it(changes):
    fields = {"venue": "Proceedings - 9th Conference on Throat Care, CTC 2014", "volume": None}
    assert len(deduplicated(cited(**fields), cited(**fields | changes))[0]) == 1


@pytest.mark.parametrize(("pages", "papers"), [("507-507", 1), ("507-515", 2)])
def test_a_meeting_abstract_is_merged_only_with_a_single_page(pages, papers):
    venue = "Annals of Throat Care. Conference: 39th Meeting"
    abstract = cited(venue=venue, volume=None, pages=None)
    assert len(deduplicated(abstract, cited(pages=pages))[0]) == papers


def test_an_article_with_two_dois_is_merged_if_all_else_agrees():
    assert len(deduplicated(cited(doi="10.1000/a"), cited(doi="10.2307/b"))[0]) == 1


def test_identical_records_with_a_short_title_are_merged():
    assert len(deduplicated(cited("Scurvy"), cited("Scurvy"), cited("Scurvy", pages="9"))[0]) == 2


def test_one_trial_in_two_registers_exports_is_merged():
    central = record("Another title", venue="https://clinicaltrials.gov/show/NCT00000001")
    [match] = deduplicated(record(LONG, id="NCT00000001"), central)[1]
    assert (match.merged, match.reason) == (True, "same trial number")


def test_the_first_record_gets_the_longest_abstract_and_its_blanks_filled():
    [merged], _ = deduplicated(
        record(LONG, abstract="[No abstract available]", venue="First"),
        record(LONG.lower(), ["Author One"], abstract="A longer one.", year=2020, venue="FIRST"),
        record(LONG, abstract="Short.", doi="10.1000/a"),
    )
    assert (merged.title, merged.abstract, merged.record.venue) == (LONG, "A longer one.", "First")
    columns = ("abstract", "year", "doi", "authors")
    assert [merged.cells[c] for c in columns] == [
        "A longer one.",
        "2020",
        "10.1000/a",
        "Author One",
    ]


RECORDS = st.builds(
    record,
    st.sampled_from([None, "Editorial", LONG, f"{LONG} II", "Rock types of the southern hills"]),
    doi=st.sampled_from([None, "10.1000/a", "10.1000/b"]),
    pmid=st.sampled_from([None, "1", "2"]),
    year=st.sampled_from([None, 2019, 2020]),
)


@given(st.lists(RECORDS, max_size=9))
def test_every_record_is_kept_or_listed_as_merged(records):
    before = papers_from(records)
    papers, matches = deduplicate(before)
    merged = [match.other_id for match in matches if match.merged]
    assert sorted([paper.id for paper in papers] + merged) == sorted(p.id for p in before)
    assert [p.id for p in papers] == [p.id for p in before if p.id not in merged]
