"""A policy's JSON Schema, with the files that it refers to. Nothing comes from the network."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from msgspec import Struct

from qualint.errors import QualintError, UnreadableFileError
from qualint.parsing.document import ParseError
from qualint.parsing.json import parse_json
from qualint.parsing.schemas import SchemaChecker, SchemaError
from qualint.rules.agents.layout import join
from qualint.rules.agents.source import mapping, sequence
from qualint.workspace.repository import Repository

_ROOT = "file:///"  # represents the repository's root
_INLINE = "the config"
_DATA_KEYWORDS = ("const", "enum", "default", "examples")
_NAMING_KEYWORDS = ("properties", "patternProperties", "$defs", "definitions")


class SchemaSet(Struct, frozen=True):
    start: str
    by_uri: dict[str, dict[str, Any]]

    def checker(self) -> SchemaChecker:
        return SchemaChecker({"$ref": self.start}, load=self.by_uri.__getitem__)


def load_schemas(schema: str | dict[str, Any], repository: Repository) -> SchemaSet:
    """Raises `QualintError` if a schema is missing or invalid, or refers outside the repository."""
    start = join("", schema) if isinstance(schema, str) else _INLINE
    found, pending = SchemaSet(_ROOT + start, {}), [start]
    while pending:
        path = pending.pop()
        if _ROOT + path in found.by_uri:
            continue
        try:
            document = (
                schema if path == _INLINE and isinstance(schema, dict) else _read(path, repository)
            )
            SchemaChecker(document).check_schema()
            found.by_uri[_ROOT + path] = local = _localized(document, path)
        except (SchemaError, ParseError, UnreadableFileError) as error:
            cause = error.cause if isinstance(error, UnreadableFileError) else error
            raise QualintError(f"The policy's schema in {path}: {cause}") from error
        pending += [urldefrag(holder["$ref"]).url[len(_ROOT) :] for holder in _referring(local)]
    _check_pointers(found)
    return found


def _read(path: str, repository: Repository) -> dict[str, Any]:
    from qualint.parsing.yaml import parse_yaml

    parse = parse_yaml if path.endswith((".yaml", ".yml")) else parse_json
    data = parse(repository.read_text(unquote(path))).data
    if not isinstance(data, dict):
        raise SchemaError("it is not a mapping.")
    return data


def _localized(document: dict[str, Any], path: str) -> dict[str, Any]:
    """A copy whose every `$ref` is relative to the file, regardless of its `$id`."""
    local = deepcopy(document)
    own_id = local.pop("$id", None)
    for holder in _referring(local):
        address, fragment = urldefrag(holder["$ref"])
        if address != own_id and (urlsplit(address).scheme or address.startswith("//")):
            raise SchemaError(f"`$ref` to `{address}` is not loaded. Copy it into the repository.")
        holder["$ref"] = f"{urljoin(_ROOT + path, '' if address == own_id else address)}#{fragment}"
    return local


def _referring(value: Any) -> Iterator[dict[str, Any]]:
    """The parts of a schema that have a `$ref`."""
    if isinstance(mapping(value).get("$ref"), str):
        yield value
    parts = list(sequence(value))
    for key, part in mapping(value).items():
        if key in _NAMING_KEYWORDS:
            parts += mapping(part).values()
        elif key not in _DATA_KEYWORDS:
            parts.append(part)
    for part in parts:
        yield from _referring(part)


def _check_pointers(found: SchemaSet) -> None:
    """Follow each `$ref` once now, so that a wrong one is a config error and not a crash."""
    for uri, document in found.by_uri.items():
        for holder in _referring(document):
            try:
                SchemaSet(holder["$ref"], found.by_uri).checker().problems(None)
            except (SchemaError, RecursionError) as error:
                target = holder["$ref"].removeprefix(uri).removeprefix(_ROOT)
                raise QualintError(
                    f"The policy's schema in {uri.removeprefix(_ROOT)}: `$ref` to `{target}` cannot"
                    " be resolved, or refers only to itself."
                ) from error
