"""What holds for all readers."""

import gzip
import random

import msgspec
import pytest

from qualint.research.formats import read_records
from qualint.research.record import Format, Reading
from tests.research.formats.samples import DOI, SAMPLES, TITLE, problems, read

SAVED_AS = {
    "plain": lambda text: text.encode(),
    "marked, CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
    "unmarked UTF-16": lambda text: text.encode("utf-16-be"),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "no last line end": lambda text: text.rstrip("\n").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}
SPLINTERS = [
    *(bytes([byte]) for byte in b"{}[]()\"'\\@%#,;:=-*&<>|\t\n\r\0\xff "),
    *b'null true [] {} 1e999 -1 \\ud800 --- 2011-13-45 "@list" <!DOCTYPE'.split(),
    b"9" * 20,
    b"\n\n",
    b"\nER  - ",
    b"\nTY  - ",
]
JSON_VALUES = [None, True, -1, 10**30, "", "x", [], [[]], [None, {}], {}, {"@id": 1}, {"@list": 2}]


def essence(reading):
    return [(r.title, len(r.authors), r.year, r.doi) for r in reading.records]


@pytest.mark.parametrize("name", SAMPLES)
def test_a_work_is_the_same_however_it_is_saved(name):
    for way, save in SAVED_AS.items():
        reading = read_records(name, save(SAMPLES[name]))
        assert (essence(reading), reading.problems) == ([(TITLE, 2, 2011, DOI)], ()), way


def test_the_samples_cover_every_text_format():
    seen = {read(name, text).format for name, text in SAMPLES.items()}
    assert set(Format) - seen == {Format.XLSX, Format.TSV}


@pytest.mark.parametrize("name", [name for name in SAMPLES if not name.startswith("REF")])
def test_content_decides_the_format(name):
    assert read("export.txt", SAMPLES[name]).format == read(name, SAMPLES[name]).format


@pytest.mark.parametrize("wrong_name", ["a.ris", "a.csv", "a.bib"])
@pytest.mark.parametrize("name", ["a.nbib", "a.ris", "a.csv", "a.bib", "a.ciw"])
def test_content_outranks_a_wrong_extension(name, wrong_name):
    assert read(wrong_name, SAMPLES[name]).format == read(name, SAMPLES[name]).format


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("README.md", "# Sources\n\n" + SAMPLES["a.bib"]),
        ("post.md", "---\ntitle: a: b\n---\n"),
        ("page.html", "<pre>\n" + SAMPLES["a.bib"]),
        ("notes.txt", "Title\nof my notes\n"),
        ("checksums.csv", "file,sha256\na.pdf,00\n"),
        ("settings.yaml", "cite: |\n  @misc{a, title={A}}\n"),
        ("references.json", '{"projects": ["../core"]}'),
        ("paper.xml", '<?xml version="1.0"?><!DOCTYPE article SYSTEM "a.dtd"><article/>'),
        ("paper", "%PDF-1.7\n%T x"),
        ("TEMPLATE.md", "---\nref_id: REF-XXX\ntitle: Title\n---\n"),
        ("TEMPLATE.md", "---\nref_id: {{id}}\ntitle: {{a}} and {{b}}\n---\n"),
        ("template.yaml", "ref_id: REF-NNN\ntitle: Title\n"),
    ],
)
def test_other_files_are_skipped_with_a_reason(name, text):
    reading = read(name, text)
    assert reading.skipped
    assert not reading.records + reading.problems


@pytest.mark.parametrize(
    "data", [b"\x01\x02\0\x03", gzip.compress(b"TY  - JOUR\n" * 50, mtime=0)[:-9]]
)
def test_an_export_that_is_not_text_is_an_error(data):
    assert problems(read_records("a.ris", data)) == [("syntax", 1)]


def mutated(data, rng):
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(data) + 1)
        end = start + rng.choice([0, 0, 1, 5, 40, len(data)])
        insert = rng.choice([b"", rng.choice(SPLINTERS), data[rng.randrange(start + 1) : end]])
        data = data[:start] + insert + data[end:]
    return data


def assert_sound(name, data):
    reading = read_records(name, data, keep_broken=True)
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(reading), type=Reading) == reading, data
    last_line = data.count(b"\n") + data.count(b"\r") + 1
    assert all(1 <= item.line <= last_line for item in reading.records + reading.problems), data


@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_files_never_raise_and_can_be_cached(name):
    rng = random.Random(name)
    for _ in range(300):
        assert_sound(name, mutated(SAMPLES[name].encode(), rng))


def with_one_value_replaced(data):
    yield from JSON_VALUES
    steps = data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ()
    for step in steps:
        for other in with_one_value_replaced(data[step]):
            changed = data.copy()
            changed[step] = other
            yield changed


@pytest.mark.parametrize("name", [name for name in SAMPLES if name.endswith(".json")])
def test_any_json_value_may_have_any_shape(name):
    for data in with_one_value_replaced(msgspec.json.decode(SAMPLES[name])):
        assert_sound(name, msgspec.json.encode(data))
