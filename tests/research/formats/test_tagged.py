"""RIS, its writer, and the other line-tagged exports."""

from itertools import permutations
from textwrap import indent

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qualint.research.formats.ris_writer import write_ris
from qualint.research.record import Author, Format, Record, WorkType
from tests.research.formats.samples import SAMPLES, only, problems, read, titles


def test_ris_with_banners_and_continued_lines():
    record = only(
        "a.ris",
        "Record #1\nDB  - Banner\n\nAU  - One, A.\nTY  -  JOUR\nSP  -\n\nT1 - Two\nlines\n"
        "KW  - a\nb\nAB  - First\u2028part.\nAB\xa0\xa0-\xa0Second.\nER  -",
    )
    assert (record.line, record.title, record.author_names) == (4, "Two lines", ["One, A."])
    assert (record.keywords, record.abstract) == (("a", "b"), "First part. Second.")
    assert (record.id, record.id_is_position, record.database) == ("1", True, None)


def test_ris_records_without_an_end_are_kept():
    reading = read("a.ris", "TY  - JOUR\nTI  - A\nTY  - JOUR\nTI  - B\nER  -\nTY  - JOUR\nTI  - C")
    assert titles(reading) == ["A", "B", "C"]
    assert [record.malformed for record in reading.records] == [True, False, True]
    assert problems(reading) == [("malformed-entry", 1), ("malformed-entry", 6)]


def test_ris_tags_before_the_type_stay_with_their_record():
    assert titles(read("a.ris", "TI  - A\nTY  - JOUR\n\nTI  - B\nTY  - JOUR\nER  -")) == ["A", "B"]


def test_joined_ris_exports():
    one = "\ufeffTY  - JOUR\nID  - 1\nTI  - A\nER  - "
    reading = read("a.ris", one + one + "\n" + one)
    assert (titles(reading), reading.problems) == (["A"] * 3, ())


def test_ris_without_records():
    assert problems(read("a.ris", "Your session has expired.")) == [("no-records", 1)]


def test_a_doi_that_runs_on_is_still_read():
    record = only("a.ris", "TY  - JOUR\nDO  - 10.5555/a     LK  - https://example.org\nER  -")
    assert (record.doi, record.stated_doi.trailing) == ("10.5555/a", "LK - https://example.org")


def test_nbib_records_need_no_blank_line_or_pmid():
    reading = read("a.nbib", "PMID- 1\nTI  - A\nPMID- 2\nTI  - B\n\nOWN - NLM\nTI  - C\n")
    assert [(r.title, r.pmid) for r in reading.records] == [("A", "1"), ("B", "2"), ("C", None)]


def test_web_of_science_cut_short():
    reading = read("a.txt", SAMPLES["a.ciw"] + "FN Again\nVR 1.0\nPT J\nTI Last")
    assert titles(reading)[1:] == ["Last"]
    assert problems(reading) == [("malformed-entry", 15)]


def test_endnote_abstract_with_paragraphs():
    reading = read("a.txt", "%T A\n%X One.\n\nTwo.\n\n%A One, A.\n%T B\n%T C\n")
    assert titles(reading) == ["A", "B", "C"]
    assert reading.records[0].abstract == "One. Two."


WORDS = st.text().map(lambda text: " ".join(f"x{text}x".replace("\0", "").split()))
WRITTEN = "id title authors year type venue abstract keywords identifiers issns urls database"


@given(
    st.builds(
        Record,
        path=st.just("a"),
        format=st.just(Format.CSV),
        id=WORDS,
        title=WORDS,
        abstract=st.none() | WORDS,
        authors=st.lists(st.builds(Author, WORDS), max_size=2).map(tuple),
        keywords=st.lists(WORDS, max_size=2, unique=True).map(tuple),
        year=st.none() | st.integers(1, 9999),
        type=st.none() | st.sampled_from(WorkType),
        venue=st.just("A Journal"),
        doi=st.sampled_from([None, "10.5555/a<1>;2-#"]),
        arxiv=st.sampled_from([None, "hep-th/9901001"]),
        pmid=st.sampled_from([None, "123"]),
        isbn=st.sampled_from([None, "9783161484100", "316148410X"]),
        handle=st.sampled_from([None, "20.500.1/2"]),
        ark=st.sampled_from([None, "ark:/12345/x1"]),
        issns=st.just(("1234-567X",)),
        urls=st.just(("https://example.org/a;b",)),
        database=st.sampled_from([None, "Scopus"]),
    )
)
def test_written_ris_is_read_back_whole(record):
    back = only("a.ris", write_ris([record]))
    for field in WRITTEN.split():
        assert getattr(back, field) == getattr(record, field)


def test_text_cannot_forge_a_tag():
    record = Record(path="a", format=Format.CSV, title="A\rER  - \nTY  - JOUR")
    assert only("a.ris", write_ris([record])).title == "A ER - TY - JOUR"


def test_ris_tags_in_a_block_before_the_type_are_not_lost():
    record = only("a.ris", "TI  - A\nAB  - Text.\n\nTY  - JOUR\nER  -")
    assert (record.title, record.abstract) == ("A", "Text.")
    bannered = "TI  - A\n\nTY  - JOUR\nTI  - B\nTY  - JOUR\nTI  - C\nER  -"
    assert titles(read("a.ris", bannered)) == ["B", "C"]
    assert titles(read("a.ris", bannered, keep_broken=True)) == ["A", "B", "C"]


def test_indented_ris_records_are_read():
    one = "TY  - JOUR\nTI  - A\n  US - based\nER  -\n"
    reading = read("a.txt", one + indent(one, "  "))
    assert (titles(reading), reading.problems) == (["A US - based"] * 2, ())


def test_a_line_end_converted_twice_is_no_blank_line():
    assert only("a.enw", "%T A\r\r\n%X Text.\r\r\n").abstract == "Text."


EXPORTS = ["TY  - JOUR\nTI  - A\nER  -\n", "PMID- 1\nOWN - NLM\nTI  - A\n", "PT J\nTI A\nER\n"]


@pytest.mark.parametrize("first, second", list(permutations(EXPORTS, 2)))
def test_exports_of_two_formats_in_one_file_are_reported(first, second):
    problems = read("all.txt", first + second).problems
    assert [problem.line for problem in problems if "of its own" in problem.message] == [4]
