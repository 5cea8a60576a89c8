"""Reads a review's exports. An unreadable one stops the run, since its papers would be lost."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from msgspec import Struct

from qualint.errors import QualintError, UnreadableFileError
from qualint.research.formats import read_records
from qualint.research.record import Format, Reading, Record
from qualint.research.screening.duplicates.grouping import Match, deduplicate
from qualint.research.screening.hashing import digest
from qualint.research.screening.intake.papers import Paper, content_digest, papers_from
from qualint.research.screening.layout import ProjectLayout
from qualint.wording import did_you_mean, listed
from qualint.workspace.files import name_in, read_file, read_text

# In a project's folder, a file with such a name must be readable.
_EXPORT_NAME = re.compile(r".*\.(?:csv|tsv|xlsx?|ris|nbib|bib|txt|enw|ciw)(?:\.gz)?", re.I)
# A file with any other name is screened if it is in one of these formats, which a note never is.
_EXPORT_FORMATS = frozenset(
    {Format.RIS, Format.NBIB, Format.WOS_PLAIN, Format.WOS_TAB, Format.ENDNOTE, Format.BIBTEX}
    | {Format.ENDNOTE_XML, Format.CSV, Format.TSV, Format.XLSX, Format.CSL}
)
_HIDDEN = (".", "~")  # `~` starts the lock file of an open workbook
_SEARCH_RESULTS = "_results.csv"
_EMBASE_RECORD = ("https://www.embase.com/", "http://www.embase.com/")
_KNOWN_REGISTERS = ("ClinicalTrials.gov",)


class ExportFile(Struct, frozen=True):
    file: str
    records: int
    with_abstract: int
    database: str
    digest: str = ""  # of its records, however the file was saved


class SourceNames(Struct, frozen=True):
    """What the user calls the database or register behind each export, by file name."""

    databases: dict[str, str] = {}
    registers: dict[str, str] = {}

    def of(self, file: str) -> str | None:
        names = self.databases | self.registers
        return names.get(file) or names.get(Path(file).name)


class Collection(Struct, frozen=True):
    papers: list[Paper]
    sources: list[ExportFile]  # the files that were read for screening
    identified: dict[str, int] | None  # records by database, before de-duplication; if known
    matches: list[Match] = []
    warnings: list[str] = []
    registers: list[str] = []  # the keys of `identified` that are trial registers
    merged_records: list[Paper] = []  # as they were before merging, so that a person can split them
    split_off: list[str] = []  # the ids of papers that were once merged into another
    merged_by_people: dict[str, list[Paper]] = {}  # by paper id, the papers that it was made of

    def records_by_id(self) -> dict[str, Paper]:
        return {paper.id: paper for paper in (*self.papers, *self.merged_records)}

    def in_input_order(self, papers: Sequence[Paper]) -> list[Paper]:
        files = {source.file: index for index, source in enumerate(self.sources)}
        return sorted(papers, key=lambda p: (files.get(p.record.path, 0), p.record.line))

    @property
    def duplicates(self) -> int | None:
        return sum(self.identified.values()) - len(self.papers) if self.identified else None


def collect(layout: ProjectLayout, named: Sequence[Path], names: SourceNames) -> Collection:
    files = list({path.resolve(): path for path in named}.values()) or _project_files(layout)
    readings = _read_all(files, layout.root)
    sources = [_source(name, reading.records, names) for name, reading in readings.items()]
    records = [record for reading in readings.values() for record in reading.records]
    warnings = list(chain.from_iterable(map(_warnings, sources, readings.values())))
    warnings += _left_out(layout, files) + _unused_names(layout, sources, names)
    registers = sorted({*_KNOWN_REGISTERS, *names.registers.values()})
    if [path.resolve() for path in files] == [layout.deduplicated.resolve()]:
        papers = papers_from(records, as_written=bool(records[0].columns))
        identified = _identified_earlier(layout, len(papers), names, warnings)
        return Collection(papers, sources, identified, [], warnings, registers)
    separate = papers_from(records)
    papers, matches = deduplicate(separate)
    merged = _merged_records(separate, matches)
    return Collection(papers, sources, _by_database(sources), matches, warnings, registers, merged)


def _merged_records(records: Sequence[Paper], matches: Sequence[Match]) -> list[Paper]:
    ids = {name for match in matches if match.merged for name in match.ids}
    return [record for record in records if record.id in ids]


def read_export(path: Path, name: str) -> Reading:
    """Raises unless the file gives at least one record."""
    reading = read_records(name, read_file(path, shown_as=name), keep_broken=True)
    if reading.records:
        return reading
    cause = reading.skipped or next((p.message for p in reading.problems), "it contains no records")
    raise UnreadableFileError(name, cause)


def _project_files(layout: ProjectLayout) -> list[Path]:
    if layout.deduplicated.exists():
        return [layout.deduplicated]
    found = [path for path in _candidates(layout) if _is_export(path)]
    if not found:
        raise QualintError(
            f"There are no papers to screen: {layout.deduplicated} does not exist. Pass the "
            "exports as arguments, or put them in that folder."
        )
    return found


def _candidates(layout: ProjectLayout) -> list[Path]:
    paths = sorted(layout.identification.glob("*"))
    return [p for p in paths if not p.name.startswith(_HIDDEN) and not _found_nothing(p)]


def _is_export(path: Path) -> bool:
    if _EXPORT_NAME.fullmatch(path.name):
        return True
    return path.is_file() and read_records(path.name, read_file(path)).format in _EXPORT_FORMATS


def _left_out(layout: ProjectLayout, files: Sequence[Path]) -> list[str]:
    """Other files in the input folder may contain papers that the user expects to be screened."""
    used = {path.resolve() for path in files}
    others = [path for path in _candidates(layout) if path.resolve() not in used]
    if layout.deduplicated.resolve() in used:  # it was made of the search results
        others = [path for path in others if not path.name.endswith(_SEARCH_RESULTS)]
    message = (
        f"Not screened, in {name_in(layout.root, layout.identification)}: "
        f"{listed([path.name for path in others], 10)}. If any has more papers, pass all the "
        "exports as arguments."
    )
    return [message] if others else []


def _read_all(files: Sequence[Path], root: Path) -> dict[str, Reading]:
    readings, errors = {}, []
    for path in files:
        name = name_in(root, path)
        try:
            readings[name] = read_export(path, name)
        except UnreadableFileError as error:
            errors.append(str(error))
    if errors:
        raise QualintError("\n".join(errors))
    return readings


def _unused_names(
    layout: ProjectLayout, sources: Sequence[ExportFile], names: SourceNames
) -> list[str]:
    results = layout.identification.glob(f"*{_SEARCH_RESULTS}")
    files = [*(source.file for source in sources), *(path.name for path in results)]
    known = {*files, *(Path(file).name for file in files)}
    return [
        f"No export is called `{file}`, so its name is not used.{did_you_mean(file, known)}"
        for file in names.databases | names.registers
        if file not in known
    ]


def _source(name: str, records: Sequence[Record], names: SourceNames) -> ExportFile:
    databases = set(map(_database_of, records))
    database = databases.pop() if len(databases) == 1 else None
    with_abstract = sum(Paper((), record, {}).has_abstract for record in records)
    content = digest(sorted(map(content_digest, records)))[:16]
    label = names.of(name) or database or Path(name).name
    return ExportFile(name, len(records), with_abstract, label, content)


def _database_of(record: Record) -> str | None:
    """An Embase search also returns records that name MEDLINE as their database."""
    is_from_embase = any(url.startswith(_EMBASE_RECORD) for url in record.urls)
    return "Embase" if is_from_embase else record.database


def _warnings(source: ExportFile, reading: Reading) -> list[str]:
    found = [
        f"{source.file}:{problem.line}: {problem.message}"
        for problem in reading.problems
        if problem.costs_a_record
    ]
    if not source.with_abstract:
        advice = "Export the records again with their abstracts."
        if "PMID" in reading.header:
            advice = "PubMed's CSV has none: export the PubMed (nbib) format instead."
        found.append(f"{source.file} has no abstracts, so its papers go to a person. {advice}")
    return found


def _by_database(sources: Sequence[ExportFile]) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for source in sources:
        counts[source.database] += source.records
    return dict(counts)


def _identified_earlier(
    layout: ProjectLayout, papers: int, names: SourceNames, warnings: list[str]
) -> dict[str, int] | None:
    """Counts the search results from which deduplicated.csv was made."""
    counts: Counter[str] = Counter()
    for path in sorted(layout.identification.glob(f"*{_SEARCH_RESULTS}")):
        try:
            name = names.of(name_in(layout.root, path)) or path.name.removesuffix(_SEARCH_RESULTS)
            counts[name] += _count_results(path)
        except UnreadableFileError as error:
            warnings.append(f"{error}. The number of records identified is unknown.")
            return None
    if counts and sum(counts.values()) < papers:
        warnings.append(
            f"The *{_SEARCH_RESULTS} files contain fewer records than {layout.deduplicated.name}, "
            "so the number of records identified is unknown."
        )
        return None
    return dict(counts) or None


def _count_results(path: Path) -> int:
    return 0 if _found_nothing(path) else len(read_export(path, path.name).records)


def _found_nothing(path: Path) -> bool:
    """ScholaRAG leaves a file with at most a header for a search with no results."""
    return path.name.endswith(_SEARCH_RESULTS) and "\n" not in read_text(path).strip()
