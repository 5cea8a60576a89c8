import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qualint.research.citations.discovery import read_facts

PIECES = (
    *("\\cite", "\\autocites", "\\begin{verbatim}", "\\iffalse", "\\fi", "\\input", "\\def\\a"),
    *("@a", "<!--", "-->", "```", "---\n", "bibliography: ", "a", *"{}[]%$`\\@, \n"),
)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_is_read_and_positions_are_inside_it(text):
    for name in ("a.tex", "a.qmd", "_quarto.yml"):
        facts = read_facts(name, text.encode())
        for mention in (*facts.citations, *facts.bibliographies, *facts.includes):
            assert 1 <= mention.line <= text.count("\n") + 1


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.tex", "é\n\\cite{a}\n\\bibliography{b}\n"),
        ("a.Rmd", "---\nbibliography: b.bib\n---\né [@a]\n"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encoding_and_line_ends_make_no_difference(name, text, encoding):
    saved = text.replace("\n", "\r\n").encode(encoding)
    assert read_facts(name, saved) == read_facts(name, text.encode())
