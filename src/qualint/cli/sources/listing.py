"""`qualint sources list`: show what the readers find in some files."""

from pathlib import Path
from typing import Any

import click

from qualint.cli.options import text_or_json
from qualint.report.terminal import console, plain, print_json, table
from qualint.research.record import Reading, Record
from qualint.research.selection import read_files
from qualint.wording import counted, listed

FORMAT_VERSION = 1
_MOST_ROWS_DRAWN = 500  # rich takes about a millisecond a row, so longer lists are plain lines

Readings = dict[str, Reading]


@click.command("list")
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@text_or_json
def command(files: tuple[Path, ...], output_format: str) -> None:
    """Show the records in FILES, in any format that qualint reads.

    Name a folder to read all files in it. Duplicates are listed too. Exits 1 if a file or an entry
    could not be read.
    """
    readings = read_files(files)
    if output_format == "json":
        print_json(_as_json(readings))
    else:
        _print_records([record for reading in readings.values() for record in reading.records])
    _print_problems(readings)
    named = {path.as_posix() for path in files}
    if any(_failed(reading, path in named) for path, reading in readings.items()):
        raise SystemExit(1)


def _failed(reading: Reading, was_named: bool) -> bool:
    """A folder can contain other files, but a file that is named must have records."""
    lost = any(problem.costs_a_record for problem in reading.problems)
    return lost or (was_named and reading.skipped is not None)


def _as_json(readings: Readings) -> dict[str, Any]:
    return {
        "version": FORMAT_VERSION,
        "records": [_fields(record) for found in readings.values() for record in found.records],
        "problems": [
            {"path": path, "line": problem.line, "kind": problem.kind, "message": problem.message}
            for path, reading in readings.items()
            for problem in reading.problems
        ],
        "skipped": [
            {"path": path, "reason": reading.skipped}
            for path, reading in readings.items()
            if reading.skipped
        ],
    }


def _fields(record: Record) -> dict[str, Any]:
    return {
        "id": record.id,
        "title": record.title,
        "authors": record.author_names or None,
        "year": record.year,
        "type": record.type,
        "venue": record.venue,
        "doi": record.doi,
        "arxiv": record.arxiv,
        "pmid": record.pmid,
        "isbn": record.isbn,
        "handle": record.handle,
        "ark": record.ark,
        "swhid": record.swhid,
        "urls": record.urls or None,
        "abstract": record.abstract,
        "keywords": record.keywords or None,
        "licenses": record.licences or None,
        "citations": record.citations,
        "database": record.database,
        "path": record.path,
        "line": record.line,
        "format": record.format,
    }


def _print_records(records: list[Record]) -> None:
    headers = ("Where", "Id", "Year", "Authors", "Title", "Identifier")
    rows = [[plain(cell) for cell in _cells(record)] for record in records]
    if len(rows) > _MOST_ROWS_DRAWN:
        click.echo("\n".join("\t".join(row) for row in [list(headers), *rows]))
    elif rows:
        drawn = table(*headers)
        for row in rows:
            drawn.add_row(*row)
        console().print(drawn)
    _print_totals(records)


def _print_totals(records: list[Record]) -> None:
    with_abstract = sum(record.abstract is not None for record in records)
    untitled = sum(record.title is None for record in records)
    summary = f"{counted(len(records), 'record')}, {with_abstract:,} with an abstract"
    click.echo(f"{summary}, {untitled:,} without a title." if untitled else f"{summary}.")


def _print_problems(readings: Readings) -> None:
    for path, reading in readings.items():
        for problem in reading.problems:
            click.echo(plain(f"{path}:{problem.line}: {problem.message}"), err=True)
        if reading.skipped:
            click.echo(plain(f"{path}: no records, because {reading.skipped}."), err=True)


def _cells(record: Record) -> tuple[str, ...]:
    identifier = next((f"{name}:{value}" for name, value in record.identifiers.items()), "")
    return (
        f"{record.path}:{record.line}",
        record.id or "",
        str(record.year or ""),
        listed(record.author_names, 1),
        record.title or "(no title)",
        identifier,
    )
