import codecs

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from qualint.research.quality.writeback import WriteBackError, with_results

RESULTS = {
    "quality_score": "87",
    "grade_rating": "Very Low",
    "fair_compliant": "true",
    "quality_assessed_date": "2030-06-01",
}
OTHER_LINES = [
    "# a comment: with a colon",
    "",
    "title:   'Café “quoted”'   # spaced",
    "arxiv: 2301.10000",
    "authors:\n- Author One\n-   Author Two",
    "abstract: |+\n  quality_score: 3\n\n  ---x\n",
    "nested:\n  quality_score: 5\n  grade_rating: High",
    'note: "two\n  lines"',
    "country: NO",
]
# The text before a value, the old value, and what follows it.
OLD_VALUES = [
    (" ", "12", ""),
    ("    ", '"old"', "  # kept"),
    (" ", "null", ""),
    (" ", "[1, 2]", " "),
    ("\n  ", "old", ""),
    ("\n  ", "a: 1\n  b: 2", ""),
    (" ", ">\n  folded\n  text", ""),
]
ENCODINGS = [
    (b"", "utf-8"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (b"", "cp1252"),
]


@st.composite
def before_and_after(draw):
    """A file, and the same file as it must come out, built without the code under test."""
    lines = [(line, line) for line in draw(st.lists(st.sampled_from(OTHER_LINES), unique=True))]
    present = draw(st.lists(st.sampled_from(list(RESULTS)), unique=True))
    for key in present:
        lead, old, tail = draw(st.sampled_from(OLD_VALUES))
        lines.append((f"{key}:{lead}{old}{tail}", f"{key}:{lead}{RESULTS[key]}{tail}"))
    lines = [("ref_id: REF-1", "ref_id: REF-1"), *draw(st.permutations(lines))]
    added = [f"{key}: {value}" for key, value in RESULTS.items() if key not in present]
    mark, encoding = draw(st.sampled_from(ENCODINGS))
    body = draw(st.text(st.characters(codec=encoding), max_size=30))
    newline = draw(st.sampled_from(["\n", "\r\n", "\r"]))

    def saved(frontmatter):
        head = "\n".join(["---", *frontmatter, "---", "quality_score: 1", ""])
        return mark + (head.replace("\n", newline) + body).encode(encoding)

    return saved(old for old, _ in lines), saved([*(new for _, new in lines), *added])


@given(before_and_after())
def test_only_the_values_change_and_a_second_time_nothing_does(files):
    before, after = files
    assert with_results(before, RESULTS) == after
    assert with_results(after, RESULTS) == after


@pytest.mark.parametrize(
    "frontmatter",
    [
        "title: T\nquality_score:\ngrade_rating:   # later",
        "title: T\nquality_score:\n- 1\n- 2\ngrade_rating: ~",
        "  title: T\n  quality_score: 1",
        "{title: T, quality_score: 1}",
        "title: T\n...",
        "base: &b {quality_score: 1}\n<<: *b\ntitle: T",
        "'quality_score': !!str 1\ntitle: 😀 T",
    ],
)
def test_other_shapes_of_yaml(frontmatter):
    results = RESULTS | {"grade_rating": None}
    after = with_results(f"---\n{frontmatter}\n---\nBody".encode(), results)
    fields = yaml.safe_load(after.decode().split("---\n")[1])
    assert (fields["quality_score"], fields["grade_rating"], fields["title"][-1]) == (87, None, "T")
    assert with_results(after, results) == after


@pytest.mark.parametrize(
    "data",
    [
        b"---\nquality_score: &s 1\nmine: *s\n---\n",
        codecs.BOM_UTF8 + b"---\ntitle: T\n---\n\xff",
    ],
)
def test_it_refuses_rather_than_change_anything_else(data):
    with pytest.raises(WriteBackError):
        with_results(data, RESULTS)
