import csv
import datetime
import io
import random
import sys

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qualint.errors import UnreadableFileError
from qualint.research.formats import read_records
from tests.research.formats.samples import only, problems, read, titles


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_the_header_is_found_below_a_banner(delimiter):
    rows = [
        "sep=~",
        "Title~my search~",
        "---",
        "",
        "Short Title~TITLE ~Abstract Note",
        "s~A~B",
        "~~",
    ]
    record = only("a.csv", "\n".join(rows).replace("~", delimiter))
    assert (record.title, record.abstract, record.line) == ("A", "B", 6)
    assert record.columns == (("Short Title", "s"), ("TITLE ", "A"), ("Abstract Note", "B"))


@pytest.mark.parametrize(
    "header",
    [
        "Title Primary\tAuthors, Primary\tPub Year",
        "Document Title\tAuthors\tPublication Year",
        "title\tauthorships.author.display_name\tpublication_year",
    ],
)
def test_column_names_of_other_databases(header):
    record = only("a.txt", f"{header}\nA\tAuthor One\t2011\n")
    assert (record.title, record.author_names, record.year) == ("A", ["Author One"], 2011)


CELLS = st.text('ab ,;"\t\n\u2028é', max_size=8)


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_cells_are_those_that_the_csv_module_wrote(cells, delimiter):
    rows = [(first, second, "x") for first, second in cells]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("title", "abstract", "note"), *rows])
    reading = read("a.csv", text.getvalue())
    assert [tuple(cell for _, cell in record.columns) for record in reading.records] == rows
    assert not reading.problems


@pytest.mark.parametrize(
    ("row", "title"),
    [
        ('A 5" disk,x,2011', 'A 5" disk'),
        ('"Quoted" start,x,2011', '"Quoted" start'),
        ('"Never closed,x,2011', '"Never closed'),
        ('"The "best" one, or not",x,2011', 'The "best" one, or not'),
        ('"The "best" one\nor not",x,2011', 'The "best" one or not'),
    ],
)
def test_a_stray_quote_harms_no_other_row(row, title):
    reading = read("a.csv", f'title,abstract,year\n{row}\nNext,y,2012\n"Last, one",z,2013\n')
    assert (titles(reading), reading.problems) == ([title, "Next", "Last, one"], ())


def test_rows_that_do_not_fit_are_kept_and_reported():
    reading = read("a.csv", 'title,year,abstract\nShort\nA, b,2011,x\n"Cut, sho')
    assert len(reading.records) == 3
    assert problems(reading) == [("malformed-entry", 3), ("malformed-entry", 4)]


def test_web_of_science_has_no_quoting():
    reading = read("a.txt", 'PT\tTI\tAB\nJ\t"A"\t"B\t\nJ\tC"\tD\t\nJ\tCut')
    assert titles(reading) == ['"A"', 'C"', "Cut"]
    assert problems(reading) == [("malformed-entry", 4)]


def test_web_of_science_as_a_spreadsheet_saves_it():
    record = only("a.txt", 'PT\tAU\tTI\nJ\t"One, A; Two, B"\t"Tides, or ""drift"""\n')
    assert (record.author_names, record.title) == (["One, A", "Two, B"], 'Tides, or "drift"')


def test_one_column_keeps_its_commas():
    assert titles(read("a.csv", 'title\nA, b\n"C, d"\n')) == ["A, b", "C, d"]


@pytest.mark.parametrize("nothing", ["[No abstract available]", "NA", "n/a", "NAN", " "])
def test_placeholders_are_no_abstract(nothing):
    assert only("a.csv", f"title,abstract\nA,{nothing}\n").abstract is None


def test_numbers_that_a_spreadsheet_formatted():
    reading = read("a.csv", "title;year;PMID\nA;2.004;1,2345678E+07\nB;2004.0;1,23E+07\n")
    assert [(r.year, r.pmid) for r in reading.records] == [(2004, "12345678"), (2004, None)]


def test_a_header_alone():
    reading = read("a.csv", "title,abstract\n")
    assert (problems(reading), reading.header) == ([("no-records", 1)], ("title", "abstract"))


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


def test_every_worksheet_with_titles_is_read():
    first = [
        ["My search"],
        [],
        ["Title", "Year", "Added"],
        ["A", 2011.0, datetime.date(2024, 1, 2)],
    ]
    reading = read_records("export", workbook(first, [["Notes"]], [["title"], [1984, "aside"]]))
    assert [(r.id, r.title, r.line) for r in reading.records] == [("1", "A", 4), ("2", "1984", 2)]
    assert reading.records[0].columns == (("Title", "A"), ("Year", "2011"), ("Added", "2024-01-02"))
    assert reading.records[1].columns == (("title", "1984"), ("", "aside"))


def test_a_damaged_workbook_is_an_error_or_is_read():
    data, rng = workbook([["title"], ["A"]]), random.Random(1)
    assert problems(read_records("a.xlsx", data[:-30])) == [("syntax", 1)]
    for _ in range(40):
        at = rng.randrange(4, len(data))
        reading = read_records("a.xlsx", data[:at] + rng.randbytes(3) + data[at + 3 :])
        assert reading.problems or reading.skipped or titles(reading) == ["A"]


def test_a_workbook_without_openpyxl(monkeypatch):
    data = workbook([["title"], ["A"]])
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(UnreadableFileError, match=r"a\.xlsx.*extra `screen`"):
        read_records("a.xlsx", data)
