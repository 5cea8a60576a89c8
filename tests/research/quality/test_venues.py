import pytest

from qualint.errors import QualintError
from qualint.research.quality.venues import Rankings
from tests.research.sources import assessed, source

CORE = """1,"Conference on Tides, Waves and Foam",TWF,CORE2023,A*,Yes
2,Workshop on Sand,SAND,CORE2023,C,Yes
3,Symposium on Dunes,SAND,CORE2023,A,Yes
4,Local Meeting,LM,CORE2023,National: Nowhere,No
"""
SJR = """Rank;Sourceid;Title;Type;Issn;SJR;SJR Best Quartile
1;11;"Journal of Examples";journal;"12345679, 0000002X";1,5;Q2
2;12;"Shore Letters";journal;"317";;-
3;13;"Coast Review";journal;"1234560";0,5;Q4
"""


def rankings(*texts):
    loaded = Rankings()
    for number, text in enumerate(texts):
        loaded.add(f"list{number}.csv", text)
    return loaded


@pytest.mark.parametrize(
    ("fields", "tier"),
    [
        ({"venue": "conference on tides, waves and  foam"}, "A*"),
        ({"venue": {"name": "Proceedings", "abbreviation": "twf"}}, "A*"),
        ({"venue": "Workshop on Sand"}, "C"),
        ({"venue": "J. Ex.", "issn": "0000-002X"}, "Q2"),
        ({"venue": "C. Rev.", "issn": "0123-4560"}, "Q4"),
        ({"venue": "SAND"}, None),  # two venues of different tiers
        ({"venue": "TWF 2024"}, None),
        ({"venue": "Local Meeting"}, None),
        ({"venue": "Shore Letters"}, None),
    ],
)
def test_only_exact_matches_count(fields, tier):
    found = rankings(CORE, SJR).tier_of(source(**fields).record)
    assert (found and found.word) == tier


def test_a_declared_tier_wins_and_a_listed_one_names_its_file():
    def tier(**fields):
        return assessed(rankings=rankings(SJR), **fields).quality.dimensions[0].criteria[0]

    assert (tier().points, tier(venue_tier="a").points) == (20, 30)
    assert "list0.csv" in tier().reason


def test_a_file_saved_again_by_a_spreadsheet():
    resaved = "Downloaded today\r\n\r\n" + SJR.replace("1,5", "1.5").replace(";", "\t").upper()
    assert rankings(resaved).tier_of(source().record).word == "Q2"


def test_a_file_of_another_layout_is_refused():
    with pytest.raises(QualintError, match=r"list0\.csv: no ranked venue"):
        rankings("venue,tier\nTWF,A\n")
