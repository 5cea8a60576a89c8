"""What the rules' examples are built from."""

from qualint.model import Example

SOURCE_PATH = ".aiwg/research/sources/REF-001-tides.md"

_VALID_SOURCE = {
    "ref_id": "REF-001",
    "title": "Drift in coastal tide gauges",
    "authors": "[Author One]",
    "year": "2012",
    "source_type": "journal",
    "venue": "Journal of Examples",
    "doi": "10.5555/tides.12",
    "license": "CC-BY-4.0",
    "access_date": "2025-01-15",
}


def source(**changes: str | None) -> tuple[Example]:
    """A valid source with some fields changed, added or (with None) left out."""
    lines = (f"{key}: {value}\n" for key, value in (_VALID_SOURCE | changes).items() if value)
    return one_file(SOURCE_PATH, f"---\n{''.join(lines)}---\n")


def bibliography(*entries: str) -> tuple[Example]:
    return one_file("refs.bib", "".join(f"{entry}\n" for entry in entries))


def citation_file(version: str = "1.2.0", more: str = "license: MIT\n") -> tuple[Example]:
    text = "message: Please cite it.\ntitle: tides\nauthors:\n  - name: Example Lab\n"
    return one_file("CITATION.cff", f"cff-version: {version}\n{text}{more}")


def one_file(path: str, text: str) -> tuple[Example]:
    return (Example({path: text}),)
