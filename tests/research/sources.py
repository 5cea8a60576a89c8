"""Sources for tests, written as users write them and read by the real readers."""

import json
from datetime import date

from qualint.research.quality.assessment import assess
from qualint.research.quality.policy import Policy
from qualint.research.quality.venues import Rankings
from qualint.research.source import collect, read_source_file

FOLDER = ".aiwg/research/sources"
AS_OF = date(2030, 6, 1)
VALID = {
    "title": "Drift in coastal tide gauges",
    "authors": ["Author One"],
    "year": 2012,
    "source_type": "journal",
    "venue": "Journal of Examples",
    "doi": "10.5555/tides.12",
    "license": "CC-BY-4.0",
    "access_date": "2025-01-15",
}


def whole(points):
    """An appraisal that gives this score at any date."""
    return dict.fromkeys(("authority", "currency", "accuracy", "coverage", "objectivity"), points)


def page(**changes):
    """A valid source's Markdown. None leaves a field out."""
    fields = {key: value for key, value in (VALID | changes).items() if value is not None}
    lines = "".join(f"{key}: {json.dumps(value)}\n" for key, value in fields.items())
    return f"---\n{lines}---\n\nNotes.\n"


def pages(**by_number):
    """`r1={...}` becomes the file of REF-1."""
    return {f"{FOLDER}/REF-{name[1:]}.md": page(**fields) for name, fields in by_number.items()}


def sources_of(files):
    return collect({path: read_source_file(path, text.encode()) for path, text in files.items()})


def source(**changes):
    (only,) = sources_of(pages(r1=changes))
    return only


def assessed(policy=None, rankings=None, lookup=None, **changes):
    return assess(source(**changes), policy or Policy(as_of=AS_OF), rankings or Rankings(), lookup)
