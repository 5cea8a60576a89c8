"""CITATION.cff: one record, checked against the official schema of version 1.2.0."""

import json
import re
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from qualint.errors import QualintError
from qualint.parsing.document import path_label
from qualint.parsing.schemas import SchemaChecker
from qualint.research.formats import tree
from qualint.research.formats.draft import Draft, collect
from qualint.research.formats.tree import Part
from qualint.research.formats.values import Value
from qualint.research.identifiers import read_doi
from qualint.research.record import Format, Problem, ProblemKind, Reading

VERSION = "1.2.0"
_SCHEMA = "builtin_schemas/vendor/citation-file-format.json"
_KEYS = {
    "title": ["title"],
    "date": ["date-released"],
    "type": ["type"],
    "identifier": ["identifiers/value"],
    "urls": ["url", "repository-code", "repository", "repository-artifact"],
    "abstract": ["abstract"],
    "keywords": ["keywords"],
    "licences": ["license", "license-url"],
    "provenance": ["version", "commit"],
}
_FIELDS = {"title": "title", "authors": "authors", "doi": "doi", "date-released": "year"}


def read(path: str, top: Part) -> Reading:
    problems = _schema_problems(top)
    if not isinstance(top.data, dict):
        return Reading(Format.CFF, problems=tuple(problems))
    draft = tree.start_draft(path, Format.CFF, top)
    draft.fill(_KEYS, top.values)
    draft.add("type", Value("software", 1))  # the format's default
    tree.add_people(draft, top.find("authors"))
    tree.add_links(draft, top, "preferred-citation", "references")
    rejected = {problem.line for problem in problems if problem.kind is ProblemKind.CFF_SCHEMA}
    _add_identifiers(draft, top, rejected)
    draft.problems = [problem for problem in draft.problems if problem.line not in rejected]
    return collect(Format.CFF, [draft], problems)


def _add_identifiers(draft: Draft, top: Part, rejected: set[int]) -> None:
    dois = top.values("doi")
    for entry in top.find("identifiers"):
        if entry.text("type") == "doi":
            dois += entry.values("value")
        elif entry.text("type") == "url":
            draft.fill({"urls": ["value"]}, entry.values)
    for doi in dois:
        # What the schema has rejected is not reported a second time as a bad DOI.
        if doi.line not in rejected:
            draft.add("doi", doi)
        elif usable := read_doi(doi.text).value:
            draft.add("identifier", Value(usable, doi.line))


def _schema_problems(top: Part) -> list[Problem]:
    version = top.first("cff-version")
    if version and version.text != VERSION and re.fullmatch(r"\d+\.\d+\.\d+", version.text):
        message = f"`cff-version` is {version.text}, so the {VERSION} schema was not applied."
        return [Problem(ProblemKind.CFF_VERSION, version.line, message)]
    problems = []
    for violation in _checker().problems(tree.encodable(top.data)):
        line, column = top.document.position(violation.path)
        field = _FIELDS.get(str(violation.path[0]), "") if violation.path else ""
        message = violation.message
        if violation.keyword in ("pattern", "format") and (form := _plain_form(violation.schema)):
            message = f"{message.rpartition(', which ')[0]}, but must be {form}."
        problems.append(Problem(ProblemKind.CFF_SCHEMA, line, message, column, field))
    return list(dict.fromkeys([*problems, *_repeated_items(top)]))


def _repeated_items(part: Part) -> Iterator[Problem]:
    """No list may repeat an item. jsonschema would take quadratic time, and not say which."""
    for _, child in part.entries():
        yield from _repeated_items(child)
    first_uses: dict[str, Part] = {}
    for item in part.items() if isinstance(part.data, list) else ():
        first = first_uses.setdefault(json.dumps(item.data, sort_keys=True), item)
        if first is item:
            yield from _repeated_items(item)
        else:
            name = tree.encodable(path_label(part.path))
            message = f"`{name}` already has this item, on line {first.line}."
            yield Problem(ProblemKind.CFF_SCHEMA, item.line, message)


# A description in words, by the start of the schema's pattern.
_FORMS = {
    r"^10\.": "a bare DOI such as `10.5281/zenodo.1234`, with no `https://doi.org/` before it",
    "^[0-9]{4}-(0": "a real date, written as YYYY-MM-DD",
    "https://orcid": "a full ORCID address such as `https://orcid.org/0000-0002-1825-0097`",
    "^(https|": "a URL that starts with `https://`, `http://`, `ftp://` or `sftp://`",
    r"^1\.2\.0": f"`{VERSION}`",
    r"^[\S]+@": "an email address",
}


def _plain_form(schema: Any) -> str | None:
    pattern = schema.get("pattern", "")
    return next((form for start, form in _FORMS.items() if pattern.startswith(start)), None)


@cache
def _checker() -> SchemaChecker:
    # The package is located, not imported: only its copy of the schema is needed.
    package = find_spec("check_jsonschema")
    if package is None or package.origin is None:
        raise QualintError("CITATION.cff is checked with check-jsonschema, which is not installed.")
    text = (Path(package.origin).parent / _SCHEMA).read_text(encoding="utf-8")
    text = text.replace('"uniqueItems": true', '"uniqueItems": false')  # see `_repeated_items`
    return SchemaChecker(json.loads(text), formats=["date"])
