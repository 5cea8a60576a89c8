"""From files to sources: the records that share an id become one, field by field."""

import posixpath
import re
from collections import ChainMap, Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from qualint.research.appraisal_file import Appraisals, read_appraisals
from qualint.research.formats import read_records
from qualint.research.formats.native import REF_ID, id_in_name
from qualint.research.record import (
    FIELDS_OF_THE_FILE,
    NATIVE_FORMATS,
    Format,
    Problem,
    ProblemKind,
    Record,
)
from qualint.research.roles import APPRAISALS_SUFFIX
from qualint.research.schema_check import SchemaViolation, schema_violations, with_whole_grade

# Exporters number the items of each file from 1, so such an id means nothing outside its file.
_SERIAL = re.compile(r"(?:item-?)?[0-9]+", re.I)
_HOUSEKEEPING = re.compile(r"^[_.]|\b(?:manifest|index|schema|config)\.", re.I)
_RANKS = {Format.FRONTMATTER: 0, Format.PROSE: 2}  # data files come between
_NEVER_MERGED = FIELDS_OF_THE_FILE | {"lines", "raw", "from_prose"}
_MERGED_FIELDS = sorted(set(Record.__struct_fields__) - _NEVER_MERGED)


class SourceFile(Struct, frozen=True, omit_defaults=True):
    """A file's records and problems. It depends only on the file's path and bytes."""

    format: Format | None = None
    records: tuple[Record, ...] = ()
    problems: tuple[Problem, ...] = ()
    schema_violations: tuple[SchemaViolation, ...] = ()
    skipped: str | None = None

    @property
    def unread(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.costs_a_record]


def read_source_file(path: str, data: bytes) -> SourceFile:
    is_appraisals = path.endswith(APPRAISALS_SUFFIX)
    reading = (read_appraisals if is_appraisals else read_records)(path, data)
    if len(reading.records) == 1 and not is_appraisals and _only_has_a_title(reading.records[0]):
        return SourceFile(reading.format, skipped="it describes the folder, and not a work")
    records = [with_whole_grade(record) for record in reading.records]
    violations = tuple(_new_violations(records, reading.problems))
    kept = tuple(map(_without_raw_data, records))
    return SourceFile(reading.format, kept, reading.problems, violations, reading.skipped)


def _new_violations(
    records: list[Record], problems: Iterable[Problem]
) -> Iterator[SchemaViolation]:
    """The schema violations that the reader has not already reported."""
    reported = {problem.line for problem in problems if problem.kind is ProblemKind.BAD_VALUE}
    for record in records:
        violations = schema_violations(record) if record.format in NATIVE_FORMATS else ()
        yield from (
            violation
            for violation in violations
            if violation.is_bad_value or violation.line not in reported
        )


def _without_raw_data(record: Record) -> Record:
    # FAIR needs only to know whether there was a context.
    return replace(record, raw={"@context": True} if record.raw.get("@context") else {}, columns=())


def _only_has_a_title(record: Record) -> bool:
    """A site's manifest or a JSON Schema has a title too, but nothing else of a work."""
    is_bare = record.id_is_position and record.lines.keys() <= {"title", "type", "stated_type"}
    is_named_so = _HOUSEKEEPING.search(posixpath.basename(record.path)) is not None
    return is_bare and record.type is None and record.format in NATIVE_FORMATS and is_named_so


@dataclass(frozen=True)
class Source:
    id: str  # unique in its collection, whatever the letter case
    parts: tuple[Record, ...]  # frontmatter, data files, prose, then saved appraisals
    invalid_fields: frozenset[str] = frozenset()  # fields whose value is invalid
    has_unread_part: bool = False  # one of its files does not parse, and may hold any field

    @cached_property
    def record(self) -> Record:
        first, *others = self.parts
        if not others:
            return first
        return replace(first, **{name: self._merged(name) for name in _MERGED_FIELDS})

    @property
    def path(self) -> str:
        return self.parts[0].path

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(part.path for part in self.parts))

    @property
    def is_prose(self) -> bool:
        return self.parts[0].format is Format.PROSE

    def place_of(self, field: str) -> tuple[str, int]:
        """The path and line of a field's value, or else of the record."""
        part = next((part for part in self._by_rank(field) if field in part.lines), self.parts[0])
        return part.path, part.line_of(field)

    def _by_rank(self, field: str) -> list[Record]:
        """Values from the Markdown body rank last, even if the file has frontmatter."""
        return sorted(self.parts, key=lambda part: field in part.from_prose)

    def _merged(self, name: str) -> object:
        values = [getattr(part, name) for part in self._by_rank(name.removeprefix("stated_"))]
        if isinstance(values[0], dict):
            return dict(ChainMap(*values))
        if name == "urls":  # a local copy in one file must not hide the address in another
            return tuple(dict.fromkeys(chain.from_iterable(values)))
        return next((value for value in values if value not in (None, ())), values[0])


class _Member(NamedTuple):
    name: str
    record: Record
    invalid_fields: set[str]
    answers: Record | None


def collect(files: Mapping[str, SourceFile]) -> list[Source]:
    """The sources of these files, in the natural order of their ids."""
    groups: dict[str | int, list[_Member]] = {}
    for may_merge, member in _members(files):
        groups.setdefault(_merge_key(member.name) if may_merge else len(groups), []).append(member)
    broken = {id_in_name(path) for path, file in files.items() if file.unread and not file.records}
    names = _unique(members[0].name for members in groups.values())
    sources = [
        _source(name, members, name.upper() in broken)
        for name, members in zip(names, groups.values(), strict=True)
    ]
    return sorted(sources, key=lambda source: _natural(source.id))


def _members(files: Mapping[str, SourceFile]) -> Iterator[tuple[bool, _Member]]:
    for path, file in files.items():
        if path.endswith(APPRAISALS_SUFFIX):
            continue
        invalid_fields = _invalid_fields(file)
        saved = files.get(path + APPRAISALS_SUFFIX)
        appraisals = Appraisals(saved.records) if saved else None
        for name, may_merge, record in _named_records(path, file):
            answers = appraisals.answers_for(record) if appraisals else None
            yield (
                may_merge,
                _Member(name, record, invalid_fields[record.id] | invalid_fields[None], answers),
            )


def _source(name: str, members: list[_Member], has_unread_part: bool) -> Source:
    parts = sorted((member.record for member in members), key=lambda p: _RANKS.get(p.format, 1))
    parts += filter(None, (member.answers for member in members))
    invalid_fields = frozenset(field for member in members for field in member.invalid_fields)
    return Source(name, tuple(parts), invalid_fields, has_unread_part)


def _named_records(path: str, file: SourceFile) -> Iterator[tuple[str, bool, Record]]:
    """Each well-formed record with its name, and whether others of that name are the same work."""
    stem = posixpath.splitext(posixpath.basename(path))[0].removesuffix(".csl")
    uses = Counter(record.id for record in file.records)
    for position, record in enumerate(file.records, 1):
        stated = None if record.id_is_position else record.id
        if record.malformed:
            continue
        if stated and _names_a_work(record, stated, uses[stated]):
            # A repeated key is reported as an error, and its entries are not merged.
            is_key = record.format in NATIVE_FORMATS or uses[stated] == 1
            yield stated, is_key, record
        elif len(file.records) == 1:
            yield id_in_name(path) or stem, id_in_name(path) is not None, record
        else:
            yield f"{stem}-{position}", False, record


def _names_a_work(record: Record, stated: str, uses: int) -> bool:
    if record.format is Format.RIS:  # RIS has no keys, except for a REF id added by hand
        return uses == 1 and REF_ID.match(stated) is not None
    return record.format in NATIVE_FORMATS or not _SERIAL.fullmatch(stated)


def _merge_key(name: str) -> str:
    return name.upper() if REF_ID.match(name) else name


def _invalid_fields(file: SourceFile) -> defaultdict[str | None, set[str]]:
    """By record id. A file with one record uses the key None."""
    invalid_fields: defaultdict[str | None, set[str]] = defaultdict(set)
    for problem in file.problems:
        if problem.field:
            owner = problem.record_id if len(file.records) > 1 else None
            invalid_fields[owner].add(problem.field)
    return invalid_fields


def _unique(names: Iterable[str]) -> Iterator[str]:
    uses: Counter[str] = Counter()
    for name in names:
        free = name
        while uses[free.casefold()]:
            uses[name.casefold()] += 1
            free = f"{name}~{uses[name.casefold()]}"
        uses[free.casefold()] += 1
        yield free


def _natural(name: str) -> str:
    """So that REF-9 sorts before REF-10."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(12), name.casefold())
