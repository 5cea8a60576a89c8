"""One work in every format, and a short way to read a text."""

import json

from qualint.research.formats import read_records

TITLE = "Café caches"
DOI = "10.5555/abc.1"

SAMPLES = {
    "a.bib": """@article{one,
  author = {One, Author and Two, Author},
  title = {Caf{\\'e} caches},
  year = 2011, doi = {10.5555/ABC.1},
}
""",
    "a.ris": f"""TY  - JOUR
TI  - {TITLE}
AU  - One, Author
AU  - Two, Author
PY  - 2011//
DO  - https://doi.org/{DOI}
ER  -
""",
    "a.nbib": f"""PMID- 123
DP  - 2011 Feb
TI  - Café
      caches
LID - S1 [pii]
LID - {DOI} [doi]
FAU - One, Author
FAU - Two, Author
""",
    "a.ciw": f"""FN Example Index
VR 1.0
PT J
AU One, Author
   Two, Author
TI Café
   caches
PY 2011
DI {DOI}
ER

EF
""",
    "a.enw": f"%T {TITLE}\n%0 Journal Article\n%A One, Author\n%A Two, Author\n%D 2011\n%R {DOI}\n",
    "library.xml": f"""<xml><records><record><titles><title>{TITLE}</title></titles>
<contributors><authors><author>One, A.</author><author>Two, A.</author></authors></contributors>
<dates><year>2011</year></dates><electronic-resource-num>{DOI}</electronic-resource-num>
</record></records></xml>
""",
    "a.csv": f'Title,Authors,Year,DOI\n{TITLE},"One, A.; Two, A.",2011,{DOI}\n',
    "a.tsv": f"PT\tAU\tTI\tPY\tDI\nJ\tOne, A; Two, A\t{TITLE}\t2011\t{DOI}\t\n",
    "a.yaml": f"title: {TITLE}\nauthors: [Author One, Author Two]\nyear: 2011\ndoi: {DOI}\n",
    "a.md": f"""---
title: {TITLE}
authors:
  - name: Author One
  - name: Author Two
publication_date: 2011-02-03
identifiers:
  doi: {DOI}
---
Notes.
""",
    "REF-001.md": f"""# REF-001: {TITLE}

## Citation

One, A., & Two, A. (2011). {TITLE}. *A Journal*.

**DOI**: [https://doi.org/{DOI}](https://doi.org/{DOI})
""",
    "CITATION.cff": f"""cff-version: 1.2.0
message: Cite this.
title: {TITLE}
authors:
  - family-names: One
    country: NO
  - name: Example Lab
version: 1.10
date-released: 2011-02-03
doi: {DOI}
""",
    "a.xml": f"""<d:resource xmlns:d="http://datacite.org/schema/kernel-4">
<d:identifier identifierType="DOI">{DOI}</d:identifier>
<d:creators>
<d:creator><d:creatorName>One, Author</d:creatorName></d:creator>
<d:creator><d:creatorName>Two, Author</d:creatorName></d:creator>
</d:creators>
<d:titles><d:title titleType="Subtitle">More</d:title><d:title>{TITLE}</d:title></d:titles>
<d:publicationYear>2011</d:publicationYear>
<d:rightsList><d:rights rightsURI="info:eu-repo/semantics/openAccess">Open</d:rights>
<d:rights rightsURI="https://spdx.org/licenses/MIT">Our usual terms</d:rights></d:rightsList>
</d:resource>
""",
}
_JSON = {
    "a.json": {"title": TITLE, "author": "Author One and Author Two", "year": 2011, "doi": DOI},
    "csl.json": [
        {
            "id": 7,
            "type": "article",
            "title": TITLE,
            "author": [{"family": "One", "given": "Author"}, {"literal": "Example Lab"}],
            "issued": {"date-parts": [["2011", 2]]},
            "DOI": DOI,
        }
    ],
    "codemeta.json": {
        "@context": ["https://w3id.org/codemeta/3.0"],
        "name": TITLE,
        "identifier": ["caches", {"@type": "PropertyValue", "value": DOI}],
        "author": [{"familyName": "One"}, {"type": "Role", "name": "Lead"}, "Example Lab"],
        "datePublished": "2011-02-03",
    },
    "crate.json": {
        "@graph": [
            {"@id": "#one", "name": "Author One"},
            {"@id": "ro-crate-metadata.json", "about": {"@id": "./"}},
            {
                "@id": "./",
                "name": TITLE,
                "identifier": f"https://doi.org/{DOI}",
                "author": [{"@id": "#one"}, {"name": "Example Lab"}],
                "datePublished": "2011",
            },
        ]
    },
    "datacite.json": {
        "data": {
            "attributes": {
                "doi": DOI,
                "titles": [{"title": TITLE}],
                "creators": [{"name": "One, Author"}, {"name": "Example Lab"}],
                "publicationYear": 2011,
            }
        }
    },
    "datapackage.json": {
        "name": "caches",
        "title": TITLE,
        "id": f"https://doi.org/{DOI}",
        "created": "2011-02-03T10:00:00Z",
        "contributors": [{"title": "Author One"}, {"title": "Example Lab"}],
        "resources": [{"path": "a.csv", "title": "Not a record"}],
    },
}
SAMPLES |= {name: json.dumps(data, indent=1, ensure_ascii=False) for name, data in _JSON.items()}


def read(name, text, **options):
    return read_records(name, text.encode(), **options)


def only(name, text):
    reading = read(name, text)
    assert not reading.problems
    (record,) = reading.records
    return record


def problems(reading):
    return [(problem.kind, problem.line) for problem in reading.problems]


def titles(reading):
    return [record.title for record in reading.records]
