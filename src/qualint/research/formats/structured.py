"""YAML and JSON files: detects the metadata format, and reports syntax errors."""

from collections.abc import Callable
from pathlib import PurePath

from msgspec.structs import replace

from qualint.parsing.document import Document, ParseError, path_label
from qualint.research.formats import csl, datacite, frictionless, linked_data, native
from qualint.research.formats.draft import collect, unparsed
from qualint.research.formats.tree import Part, encodable
from qualint.research.record import Format, Problem, ProblemKind, Reading

_NO_RECORD = "it has no `ref_id`, title or DOI"
_NAMED = {
    ".cff": Format.CFF,
    "codemeta.json": Format.CODEMETA,
    ".csl.json": Format.CSL,
    "ro-crate-metadata.json": Format.RO_CRATE,
    **{f"datapackage.{suffix}": Format.FRICTIONLESS for suffix in ("json", "yaml", "yml")},
}


def read_json(path: str, text: str) -> Reading:
    from qualint.parsing.json import parse_json

    return _read(path, text, Format.JSON, parse_json)


def read_yaml(path: str, text: str) -> Reading:
    from qualint.parsing.yaml import parse_yaml

    return _read(path, text, Format.YAML, parse_yaml)


def syntax_error(origin: Format, what: str, error: ParseError) -> Reading:
    message = encodable(f"The {what} does not parse: {error.cause}.")
    return unparsed(origin, message, error.line, error.column)


def with_repeated_keys(reading: Reading, document: Document) -> Reading:
    if reading.skipped or not document.repeated_keys:
        return reading
    repeats = (
        Problem(
            ProblemKind.REPEATED_KEY,
            key.line,
            f"The key `{encodable(path_label(key.path))}` is already used on line "
            f"{key.first_line}; only the last value is read.",
        )
        for key in document.repeated_keys
    )
    problems = sorted([*repeats, *reading.problems], key=lambda problem: problem.line)
    return replace(reading, problems=tuple(problems))


def _read(path: str, text: str, syntax: Format, parse: Callable[[str], Document]) -> Reading:
    name = PurePath(path).name.lower()
    named = next((origin for ending, origin in _NAMED.items() if name.endswith(ending)), None)
    try:
        document = parse(text)
    except ParseError as error:
        if native.has_placeholder_id(text):
            return Reading(syntax, skipped=native.TEMPLATE)
        return syntax_error(named or syntax, syntax.upper(), error)
    top = Part(document, (), document.data)
    if named is Format.CFF or top.has("cff-version"):
        from qualint.research.formats import cff

        return with_repeated_keys(cff.read(path, top), document)
    standard = (_read_standard if syntax is Format.JSON else _read_yaml_standard)(path, top, named)
    return with_repeated_keys(standard or _read_native(path, syntax, top), document)


def _read_yaml_standard(path: str, top: Part, named: Format | None) -> Reading | None:
    """Data packages and CSL are the standards that people also write in YAML."""
    if _is_data_package(top, named):
        return frictionless.read(path, top)
    is_wrapped = top.has("references") and not native.is_record(top)  # as Pandoc writes it
    items = top.find("references") if is_wrapped else top.items()
    is_csl = any(item.has("id") and (is_wrapped or item.has("issued")) for item in items)
    if is_csl and not any(item.has("ref_id", "appraisal", "authors") for item in items):
        return csl.read(path, items)
    return None


def _is_data_package(top: Part, named: Format | None) -> bool:
    is_named_so = named is Format.FRICTIONLESS and isinstance(top.data, dict)
    return is_named_so or frictionless.is_package(top)


def _read_standard(path: str, top: Part, named: Format | None) -> Reading | None:
    items = top.items()
    if top.has("@graph"):
        return linked_data.read_crate(path, top)
    if named is Format.CODEMETA or any(item.has("@context") for item in items):
        if works := [item for item in items if isinstance(item.data, dict)]:
            return linked_data.read_codemeta(path, works)
        return unparsed(Format.CODEMETA, "The document is not a JSON object.")
    return _read_other_standard(path, top, named)


def _read_other_standard(path: str, top: Part, named: Format | None) -> Reading | None:
    if works := datacite.works_in(top):
        return datacite.read(path, works)
    if _is_data_package(top, named):
        return frictionless.read(path, top)
    items = top.items()
    if named is Format.CSL or any(map(csl.is_item, items)):
        return None if any(item.has("ref_id") for item in items) else csl.read(path, items)
    return None


def _read_native(path: str, syntax: Format, top: Part) -> Reading:
    works = [item for item in top.items() if native.is_record(item)]
    drafts = [native.draft_of(path, syntax, work) for work in works if not native.is_template(work)]
    if not drafts:
        return Reading(syntax, skipped=native.TEMPLATE if works else _NO_RECORD)
    if len(drafts) == 1:
        drafts[0].set("id", native.id_in_name(path), drafts[0].line)
    return collect(syntax, drafts)
