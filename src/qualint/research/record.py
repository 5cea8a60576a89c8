"""One work, whichever file it was read from. What is unknown is None or empty, never 0."""

from enum import StrEnum
from typing import Any

from msgspec import Struct

from qualint.errors import UnreadableFileError
from qualint.research.identifiers import Doi


class Format(StrEnum):
    PROSE = "prose"  # Markdown, read from its heading and citation
    FRONTMATTER = "frontmatter"
    YAML = "yaml"
    JSON = "json"
    BIBTEX = "bibtex"
    RIS = "ris"
    CSL = "csl-json"
    CFF = "cff"
    CODEMETA = "codemeta"
    RO_CRATE = "ro-crate"
    DATACITE = "datacite"
    FRICTIONLESS = "frictionless"
    CSV = "csv"
    TSV = "tsv"
    XLSX = "xlsx"
    NBIB = "nbib"
    WOS_PLAIN = "wos-plain"
    WOS_TAB = "wos-tab"
    ENDNOTE = "endnote"
    ENDNOTE_XML = "endnote-xml"


# Formats whose keys are qualint's own. Only these carry an appraisal or a GRADE block.
NATIVE_FORMATS = frozenset({Format.FRONTMATTER, Format.YAML, Format.JSON})


class WorkType(StrEnum):
    JOURNAL = "journal"
    CONFERENCE = "conference"
    PREPRINT = "preprint"
    BOOK = "book"
    THESIS = "thesis"
    REPORT = "report"
    STANDARD = "standard"
    WEB = "web"
    DATASET = "dataset"
    SOFTWARE = "software"


class Author(Struct, frozen=True, omit_defaults=True):
    name: str
    orcid: str | None = None  # as stated; see `identifiers.orcid_error`
    line: int | None = None  # of the ORCID


class Link(Struct, frozen=True):
    """A typed link to another work."""

    relation: str  # the field or relation type: `references`, `IsCitedBy`
    target: str  # its identifier, else its title; may be empty


class Record(Struct, frozen=True, omit_defaults=True, kw_only=True):
    path: str
    line: int = 1  # the record's first
    format: Format
    malformed: bool = False  # kept from a broken entry, which has its own Problem

    id: str | None = None
    id_is_position: bool = False  # the file gives none, so `id` counts from 1: never merge on it
    aliases: tuple[str, ...] = ()  # other keys that cite it: biblatex's `ids`
    title: str | None = None
    authors: tuple[Author, ...] = ()
    year: int | None = None
    type: WorkType | None = None
    stated_type: str | None = None
    publication_types: tuple[str, ...] = ()  # as indexed: `Randomized Controlled Trial`, `Erratum`
    venue: str | None = None
    venue_abbreviation: str | None = None
    volume: str | None = None
    issue: str | None = None
    pages: str | None = None  # as stated: `288-97`, or an article number such as `e80092`
    issns: tuple[str, ...] = ()  # as `1234-567X`
    abstract: str | None = None
    keywords: tuple[str, ...] = ()

    # Persistent identifiers: well-formed and normalised, from their field or a resolver's URL.
    doi: str | None = None  # lower case
    arxiv: str | None = None  # without a version
    pmid: str | None = None
    isbn: str | None = None
    handle: str | None = None
    ark: str | None = None
    swhid: str | None = None
    trial_numbers: tuple[str, ...] = ()  # of trial registrations: `NCT01234567`
    stated_doi: Doi | None = None  # the DOI field as written, with its error if it is invalid
    urls: tuple[str, ...] = ()  # as stated, so a local path may be among them
    pdf_url: str | None = None  # also in `urls`

    licences: tuple[str, ...] = ()  # as stated; see `licences.read_licence`
    provenance: dict[str, str] = {}  # by the name of the field that states it
    access: str | None = None  # as stated; standard formats map to open, restricted, ...
    links: tuple[Link, ...] = ()
    database: str | None = None  # the one that exported the record, where the file shows it

    # Native formats only, except for `citations` and `venue` in prose. Words are as written.
    citations: int | None = None
    venue_tier: str | None = None
    peer_reviewed: bool | None = None
    retracted: bool | None = None
    status: str | None = None
    waiver: str | None = None
    appraisal: dict[str, str] = {}
    grade: dict[str, str] = {}  # a top-level `study_design` is moved in; booleans are text

    # The line of each value, by this class's field names (`doi` also for a bad one), and by
    # `appraisal.<key>` and `grade.<key>`.
    lines: dict[str, int] = {}
    from_prose: tuple[str, ...] = ()  # Markdown: the keys of `lines` that the body gave
    # YAML and JSON formats: the record's mapping.
    raw: dict[str, Any] = {}
    # Tables: the row's (header, cell) pairs, unchanged and in order.
    columns: tuple[tuple[str, str], ...] = ()

    def line_of(self, field: str) -> int:
        return self.lines.get(field, self.line)

    @property
    def author_names(self) -> list[str]:
        return [author.name for author in self.authors]

    @property
    def identifiers(self) -> dict[str, str]:
        """The persistent identifiers that it has, by scheme."""
        return {scheme: value for scheme in SCHEMES if (value := getattr(self, scheme))}


# The fields that describe a record's place in its file, not the work.
FIELDS_OF_THE_FILE = frozenset({"path", "line", "format", "malformed", "id", "id_is_position"})
SCHEMES = ("doi", "arxiv", "pmid", "isbn", "handle", "ark", "swhid")


class ProblemKind(StrEnum):
    SYNTAX = "syntax"  # the file does not parse, or exceeds a limit: it has no records
    MALFORMED_ENTRY = "malformed-entry"  # one entry or row is broken; its neighbours are read
    REPEATED_KEY = "repeated-key"  # in a YAML or JSON mapping; the last value is read
    REPEATED_ID = "repeated-id"  # a BibTeX key or CSL id; both records are read
    SIMILAR_ID = "similar-id"  # keys that differ only in case
    REPEATED_FIELD = "repeated-field"  # in a BibTeX entry; the first value is read
    CLOSED_EARLY = "closed-early"  # a BibTeX entry, whose later fields are then a comment
    AUTHOR_COMMAS = "author-commas"  # a BibTeX name list joined by commas instead of `and`
    CFF_SCHEMA = "cff-schema"
    CFF_VERSION = "cff-version"  # another version than 1.2.0, so the schema was not applied
    BAD_VALUE = "bad-value"  # an impossible date (its year is still read) or count
    NO_RECORDS = "no-records"  # an export with no record, or a table with no title column


class Problem(Struct, frozen=True, omit_defaults=True):
    """A problem that a reader found in a file. The caller decides its severity."""

    kind: ProblemKind
    line: int
    message: str
    column: int = 1
    field: str = ""  # the affected Record field, so that it is not also reported missing
    record_id: str | None = None

    @classmethod
    def of_unread(cls, error: UnreadableFileError) -> "Problem":
        return cls(ProblemKind.SYNTAX, error.line, f"The file was not read: {error.cause}.")

    @property
    def costs_a_record(self) -> bool:
        return self.kind in (ProblemKind.SYNTAX, ProblemKind.MALFORMED_ENTRY)


class Reading(Struct, frozen=True, omit_defaults=True):
    """The result of reading one file."""

    format: Format | None  # None if the file is in no format that is read
    records: tuple[Record, ...] = ()
    problems: tuple[Problem, ...] = ()
    # Why the file has no records (a README, a template, a PDF). A source folder may contain
    # such files; a command that was given one by name should say so.
    skipped: str | None = None
    header: tuple[str, ...] = ()  # a table's column names, also when it has no rows
