import pytest
from hypothesis import given
from hypothesis import strategies as st

from qualint.research.identifiers import is_public_url, orcid_error, read_doi, recognise


@pytest.mark.parametrize(
    ("raw", "doi"),
    [
        ("DOI: 10.5555/ABC", "10.5555/abc"),
        (r"\url{https://dx.doi.org/10.5555/a%2Fb}", "10.5555/a/b"),
        ("https://doi.org/https://doi.org/10.5555/a", "10.5555/a"),
        (r"{10.5555/a\_b{\textunderscore}c\textless 1\textgreater}", "10.5555/a_b_c<1>"),
        ("10.5555/(SICI)4:2<10::AID>3.0.CO;2-#", "10.5555/(sici)4:2<10::aid>3.0.co;2-#"),
        ("10.5555/50%25", "10.5555/50%25"),
        ("10.5555.1/a", "10.5555.1/a"),
        ("10/abc1", "10/abc1"),
    ],
)
def test_good_dois(raw, doi):
    assert read_doi(raw).value == doi


@pytest.mark.parametrize(
    ("raw", "error"),
    [
        ("10.5555/zenodo.XXXXXX", "placeholder"),
        ("10.1145/nnnnnnn.nnnnnnn", "placeholder"),
        ("10.xxxx/a", "placeholder"),
        ("jbs.2011.014", "does not start"),
        ("10.5555/", "no suffix"),
        ("10.55/a", "4 to 9 digits"),
        ("https://example.org/a", "not a doi.org URL"),
    ],
)
def test_bad_dois(raw, error):
    assert error in read_doi(raw).error


@given(st.text())
def test_a_doi_is_valid_or_has_a_problem(text):
    doi = read_doi(f"doi:10.5555/{text}")
    assert (doi.value is None) != (doi.error is None)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("https://arxiv.org/abs/hep-th/9901001v2", ("arxiv", "hep-th/9901001")),
        ("https://pubmed.ncbi.nlm.nih.gov/123/", ("pmid", "123")),
        ("http://hdl.handle.net/20.500.1/2", ("handle", "20.500.1/2")),
        ("https://n2t.net/ark:/12345/x1", ("ark", "ark:/12345/x1")),
        ("urn:isbn:978-3-16-148410-0", ("isbn", "9783161484100")),
        (f"swh:1:dir:{'a' * 40};origin=x", ("swhid", f"swh:1:dir:{'a' * 40}")),
        ("https://example.org/2301.10000", None),
        ("123", None),
    ],
)
def test_identifiers_that_show_their_scheme(text, found):
    assert recognise(text) == found


def test_public_urls():
    assert is_public_url("sftp://example.org/a")
    assert not any(map(is_public_url, ["file:///a", "https:///a", "C:\\a.pdf", "http://[x"]))


def test_orcid_check_digits():
    assert orcid_error("https://orcid.org/0000-0002-1825-0097") is None
    assert orcid_error("0000-0002-1694-233X") is None
    assert "check digit" in orcid_error("0000-0002-1825-0098")
    assert "four groups" in orcid_error("0000-0002")
