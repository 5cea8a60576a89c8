import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qualint.research.lookups.model import Reference, Work
from qualint.research.matching.references import best_match, differences
from qualint.research.matching.venues import is_same_venue

TITLE = "Modelling drift in coastal tide gauges"
AUTHORS = ("García Vega, Ana María", "van der Berg, Jörg", "Tong, Hua", "Cole, Ben", "Lind, Mia")
WORK = Work("Crossref", titles=(TITLE,), authors=AUTHORS, year=2012, other_years=(2015,))


def found(work=WORK, **fields):
    return [(one.field, one.is_error) for one in differences(Reference(**fields), work)]


@pytest.mark.parametrize(
    ("title", "is_same"),
    [
        ("MODELING DRIFT IN COASTAL TIDE-GAUGES.", True),
        (f"{TITLE}: a survey of forty harbours over a century", True),
        (f"{TITLE}. [Review] [45 refs]", True),
        (f"{TITLE}.[Erratum appears in Mar Res. 2013 Note: Cole, Ben [added]]", True),
        (f"{TITLE} (Marine Research (2012) 36 (542-544))", True),
        ("RETRACTED: Modelling the drift of cóastal tide guages", True),
        ("Modelling drift in coastal tide", True),
        ("Modelling drift in tide gauges", True),
        ("Modelling drift (panel session) in coastal tide gauges", True),
        ("Modelling drift in coastal rain gauges", False),
        (f"{TITLE} with deep neural networks", False),
        ("Drift", False),
        ("Wind over coastal dunes", False),
    ],
)
def test_titles(title, is_same):
    assert found(title=title) == ([] if is_same else [("title", True)])


@pytest.mark.parametrize(
    ("number", "is_same"), [("2nd", True), ("second", True), ("II", True), ("3rd", False)]
)
def test_numbers_in_words(number, is_same):
    work = Work("Crossref", titles=("Tide tables, part 2",))
    assert (found(work, title=f"Tide tables, part {number}") == []) is is_same


def test_a_preprint_may_be_retitled_but_not_replaced():
    preprint = Work("DataCite", titles=(TITLE,), authors=AUTHORS, type="Preprint")
    for title, is_error in (("Correcting drift in tide gauges", False), ("Wind over dunes", True)):
        assert found(preprint, title=title, authors=AUTHORS) == [("title", is_error)]


def test_greek_letters_and_translations():
    assert found(Work("Crossref", titles=("TNF-α in mice",)), title="TNF-alpha in mice") == []
    assert found(title="[Errors of sea level meters]", authors=AUTHORS) == [("title", False)]
    assert found(title="Die Drift der Pegel", authors=AUTHORS) == [("title", False)]


@pytest.mark.parametrize(
    ("authors", "expected"),
    [
        (["Garcia-Vega AM", "Vanderberg J", "Tong H"], []),
        (["A. M. García Vega et al."], []),
        (["Ana Garcia Vega, Jorg van der Berg, Hua Tong"], []),
        (["Lind, M.", "Berg, Joerg", "Hua, T.", "The Tide Study Group"], []),
        (["Garc?a, A."], []),
        (["Cole, Ben H., Jr."], []),
        ([*AUTHORS[:4], "Holt, Per"], [False]),
        (["Holt, Per", *AUTHORS[1:]], [True]),
        ([AUTHORS[0], "Holt, Per", "Yang, Wei"], [True]),
    ],
)
def test_authors(authors, expected):
    assert found(authors=tuple(authors)) == [("authors", is_error) for is_error in expected]


def test_a_registry_that_lists_only_the_first_author_is_no_mismatch():
    assert found(Work("Crossref", authors=("García",)), authors=AUTHORS) == []
    assert found(Work("Crossref", authors=AUTHORS[:2]), authors=AUTHORS) == [("authors", False)]
    assert found(Work("Crossref", authors=AUTHORS[4:]), authors=AUTHORS) == [("authors", False)]


@pytest.mark.parametrize(("year", "differs"), [(2011, False), (2016, False), (2009, True)])
def test_online_and_print_years(year, differs):
    assert bool(found(year=year)) is differs


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("Proc. Natl. Acad. Sci. U.S.A.", "Proceedings of the National Academy of Sciences", True),
        ("NeurIPS", "Advances in Neural Information Processing Systems", True),
        ("Proc. CVPR", "2016 IEEE Conference on Computer Vision and Pattern Recognition", True),
        ("Nature", "Journal of Marine Research", False),
        ("Journal of Ecology", "Journal of Finance", False),
    ],
)
def test_venues(one, other, is_same):
    assert is_same_venue(one, other) is is_same


def test_a_search_prefers_the_article_to_its_erratum_and_its_preprint():
    fields = {"titles": (TITLE,), "authors": AUTHORS}
    others = [Work("", is_notice=True, **fields), Work("", type="posted-content", **fields)]
    assert best_match(Reference(TITLE, AUTHORS, 2012), [*others, WORK]) is WORK


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    st.text(max_size=30),
    st.lists(st.text(max_size=12), max_size=3).map(tuple),
    st.text(max_size=20),
)
def test_a_work_never_differs_from_itself(title, authors, venue):
    work = Work("", titles=(title,), authors=authors, venue=venue)
    assert found(work, title=title, authors=authors, venue=venue) == []
