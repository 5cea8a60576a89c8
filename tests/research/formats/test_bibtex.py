import pytest

from qualint.research.formats.tex import plain_text
from tests.research.formats.samples import only, problems, read, titles

BEFORE, AFTER = "@misc{before, title={Before}}\n", "\n@misc{after, title={After}}\n"


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("@misc{k, title={A} year={2011}}", "no comma follows the field `title`"),
        ("@misc{k, title = Two words}", "not enclosed in one pair"),
        ("@misc{a key, title={A}}", "key contains a space"),
        ("@misc{k, the title={A}}", "`the` contains a space"),
        ("@misc{, title={A}}", "no key"),
        ("@misc{title={A}}", "no key"),
        ("@misc{k, title={A \\{ B}}", "closing brace"),
        ("@misc{k, title={A {{B}", "do not balance"),
        ('@misc{k, title="A}', "do not balance"),
        ("@misc{k, title={A},", "closing brace"),
        ("@misc{k, title=, year=1}", "no value"),
        ("@misc{k, title={A},, year=1}", "expected a field name"),
        ("@misc k, title={A}}", "does not start with"),
        ("@misc{k, title=\xa0{A}}", "no-break space"),
        ("@string{a = b c}", "not enclosed in one pair"),
    ],
)
def test_a_broken_entry_is_reported_and_its_neighbours_are_read(entry, cause):
    reading = read("a.bib", BEFORE + entry + AFTER)
    assert titles(reading) == ["Before", "After"]
    assert problems(reading) == [("malformed-entry", 2)]
    assert cause in reading.problems[0].message


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("@misc{k,\n % a note\n title={A}, % more\n}", "A"),
        ("% @misc{k, title={Old}}\n@misc{k, title={A}}", "A"),
        ("@comment{\n@misc{k, title={Old}}\n}\n@misc{k, title={A}}", "A"),
        ("@misc{k, note={x\n@misc{y}}, title={A}}", "A"),
        ("@misc{k, note={ends \\}, title={A}}", "A"),
        ('@string{a="x"}@string{A="y"}@misc{k, title=a # " z" # 1}', "y z1"),
        ("@misc\n{k, title={A}}", "A"),
        ('@anything(k, title="A {"}b{"}")', 'A "b"'),
        ("Write to one@example.org (or call).\n@misc{k, title={90% of A}}", "90% of A"),
        ('@preamble{"x" # "y"}@misc{k, title={{A {[}b]}}, month=jul, note=not-defined}', "A [b]"),
        ('@misc{M{\\"u}ller, TITLE={A}}', "A"),
        ("@misc{k}", None),
    ],
)
def test_what_bibtex_or_biber_accepts_is_not_reported(text, title):
    assert only("a.bib", text).title == title


def test_repeats_are_reported_and_kept():
    reading = read("a.bib", "@misc{k, title={A},\ntitle={B}}\n@misc{k}\n@misc{K}")
    assert titles(reading) == ["A", None, None]
    assert problems(reading) == [("repeated-field", 2), ("repeated-id", 3), ("similar-id", 4)]


def test_a_broken_entry_can_be_saved_for_screening():
    text = "@article{De One2020,\ntitle={A},\nfunding_text 1={x},\nabstract={B\nC},\n}" + AFTER
    saved, _ = read("a.bib", text, keep_broken=True).records
    assert (saved.id, saved.title, saved.abstract) == ("De One2020", "A", "B C")
    assert saved.malformed


def test_fields():
    record = only(
        "a.bib",
        "@misc{k, editor={{Cache and Carry} and One, A. and others}, date={2011-02},\n"
        "eprint={2301.10000v2}, howpublished={At \\url{https://example.org/~a--b}},\n"
        "doi={10.5555/a\\_b}, urldate={2024-01-02}, copyright={CC0}, keywords={a, b}}",
    )
    assert record.author_names == ["Cache and Carry", "One, A."]
    assert (record.year, record.type, record.arxiv) == (2011, "preprint", "2301.10000")
    assert (record.doi, record.line_of("doi")) == ("10.5555/a_b", 3)
    assert record.urls == ("https://example.org/~a--b",)
    assert (record.licences, record.keywords) == (("CC0",), ("a", "b"))
    assert record.provenance == {"urldate": "2024-01-02"}


def test_a_crossref_gives_the_year_but_never_an_identifier():
    text = "@inbook{a, crossref={B}}\n@book{b, title={T}, year=2011, doi={10.5555/b}}"
    child = read("a.bib", text).records[0]
    assert (child.year, child.doi, child.title) == (2011, None, None)


def test_macros_that_multiply_are_refused():
    text = '@string{a="xxxxxxxx"}' + "@string{a=a#a}" * 60
    assert problems(read("a.bib", text)) == [("syntax", 1)]


@pytest.mark.parametrize(
    ("tex", "text"),
    [
        (r"M{\"u}ller, Gar\c{c}on, Mart\'{\i}n, Stra\ss e", "Müller, Garçon, Martín, Straße"),
        (r"\emph{In vivo} {\bf R\&D} at 5% & ~3", "In vivo R&D at 5% & ~3"),
        (r"$\alpha$-helix for $5 or $10", "α-helix for $5 or $10"),
        (r"A.~One on \LaTeX{} and \unknown", "A. One on LaTeX and unknown"),
    ],
)
def test_tex_becomes_text_and_nothing_else_is_lost(tex, text):
    assert plain_text(tex) == text
