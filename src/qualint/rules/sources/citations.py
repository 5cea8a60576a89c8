"""`sources.citations`: manuscripts compared with their bibliographies."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from operator import attrgetter

from qualint.model import Example, Finding, Location, Outcome, Row, Rule, Severity
from qualint.research.citations.bibliography import BibliographyKeys, Entry
from qualint.research.citations.comparison import Comparison
from qualint.research.citations.manuscript import (
    Availability,
    Manuscript,
    NamedBibliography,
)
from qualint.research.roles import is_sample
from qualint.rules.sources.examples import bibliography
from qualint.wording import counted, listed

CHECK = "sources.citations"

Keys = Mapping[str, BibliographyKeys]

_MOST_SUGGESTIONS = 100  # for one manuscript; each is a search of the whole bibliography
_CLOSE_KEY = 0.78
_ENTRY = "@book{tides2012, title = {Tides}}\n"


def _paper(key: str, names: str, **more: str) -> tuple[Example]:
    body = f"\\begin{{document}}\n\\cite{{{key}}}\n\\bibliography{{{names}}}\n\\end{{document}}\n"
    files = {f"{name}.bib": text for name, text in {"refs": _ENTRY, **more}.items()}
    return (Example({"paper.tex": f"\\documentclass{{article}}\n{body}", **files}),)


UNDEFINED_CITATION = Rule(
    name="undefined-citation",
    check=CHECK,
    severity=Severity.ERROR,
    summary="A cited key that is in none of the manuscript's bibliographies.",
    reason="The citation prints as a question mark, and the work is left out of the references.",
    help="Correct the key, or add the entry to the bibliography.",
    bad=_paper("tide2012", "refs"),
    good=_paper("tides2012", "refs"),
    exemptions=(
        "Comments, code, math, e-mail addresses, and cross-references such as `@fig-map`.",
        "`@name` in a Markdown file that has no bibliography. If a script gives Pandoc the"
        " bibliography, only folders where some file cites one of its keys are checked.",
        "A key in another letter case, if the manuscript uses BibTeX rather than biblatex.",
        "Only a warning in a LaTeX conditional that may be off, in a test or template folder, or if"
        " one of the manuscript's bibliographies is not in the repository.",
    ),
)
MISSING_BIBLIOGRAPHY = Rule(
    name="missing-bibliography",
    check=CHECK,
    severity=Severity.ERROR,
    summary="A manuscript that names a bibliography file which does not exist.",
    reason="Pandoc and biber stop with an error, and BibTeX leaves every citation undefined.",
    help="Correct the path, or commit the file. If the build generates it, add it to .gitignore.",
    bad=_paper("tides2012", "references"),
    good=_paper("tides2012", "refs"),
    exemptions=(
        "A file that is git-ignored, outside the repository, or written by the manuscript's code"
        " or a build script.",
        "Only a warning in a LaTeX conditional that may be off, in a test or template folder, or if"
        " another folder has a file of that name.",
    ),
)
DUPLICATE_DOI = Rule(
    name="duplicate-doi",
    check=CHECK,
    severity=Severity.WARNING,
    summary="One DOI under two keys, in one file or in files that are loaded together.",
    reason="The work is listed twice, or one of the entries has the wrong DOI.",
    help="Keep one entry and cite only its key, or correct the DOI.",
    bad=bibliography("@book{one, doi = {10.5555/tides}}", "@book{two, doi = {10.5555/TIDES}}"),
    good=bibliography("@book{one, doi = {10.5555/tides}}", "@book{two, doi = {10.5555/waves}}"),
    exemptions=("Chapters with different titles that share their book's DOI.",),
)
DUPLICATE_KEY_ACROSS_FILES = Rule(
    name="duplicate-key-across-files",
    check=CHECK,
    severity=Severity.WARNING,
    summary="One key in two bibliographies that a manuscript loads together.",
    reason="Only one of the two entries is used, and tools disagree on which.",
    help="Remove one entry, or give it another key.",
    bad=_paper("tides2012", "refs,more", more=_ENTRY),
    good=_paper("tides2012", "refs,more", more="@book{waves2013, title = {Waves}}\n"),
)


def manuscript_findings(comparison: Comparison) -> Iterator[Finding]:
    manuscript = comparison.manuscript
    for named in manuscript.bibliographies:
        yield from _missing_bibliography(manuscript, named)
    yield from _undefined_citations(comparison)
    yield from duplicate_dois(comparison.loaded, manuscript.declaring_files)
    yield from _duplicate_keys(manuscript, comparison.loaded, manuscript.declaring_files)


def _missing_bibliography(manuscript: Manuscript, named: NamedBibliography) -> Iterator[Finding]:
    name, mention = named.mention.text, named.mention
    messages = {
        Availability.MISSING: f"The bibliography `{named.path}` does not exist.",
        Availability.MISPLACED: f"The bibliography `{name}` is not found. Did you mean"
        f" `{named.path}`?",
        Availability.WRONG_CASE: f"The bibliography `{name}` differs in letter case from"
        f" `{named.path}`, so it is not found on Linux.",
    }
    if named.availability in messages:
        is_certain = manuscript.is_certain(named.named_in, mention)
        yield MISSING_BIBLIOGRAPHY.finding(
            named.named_in,
            mention.line,
            messages[named.availability],
            column=mention.column,
            severity=_severity(manuscript, is_certain and not named.may_be_on_search_path),
            subject=name,
            involves=(named.expected_path, named.path, ".gitignore"),
        )


def _severity(manuscript: Manuscript, is_certain: bool) -> Severity:
    return Severity.ERROR if is_certain and not is_sample(manuscript.main) else Severity.WARNING


def _undefined_citations(comparison: Comparison) -> Iterator[Finding]:
    manuscript, unread = comparison.manuscript, comparison.unread
    places = listed(list(map(posixpath.basename, comparison.loaded))) or "the reference list"
    elsewhere = f" It may come from {listed(unread)}, which could not be read." if unread else ""
    involves = (*comparison.loaded, *manuscript.declaring_files)
    for number, (path, key, is_certain) in enumerate(comparison.undefined()):
        hint = _nearest_key(key.text, comparison) if number < _MOST_SUGGESTIONS else ""
        yield UNDEFINED_CITATION.finding(
            path,
            key.line,
            f"The citation key `{key.text}` is not in {places}.{hint}{elsewhere}",
            column=key.column,
            severity=_severity(manuscript, is_certain and not unread),
            subject=key.text,
            involves=involves,
        )


def _nearest_key(key: str, comparison: Comparison) -> str:
    """Keys follow one pattern, so any two look alike. Only a close one is a likely typo."""
    by_folded = {known.casefold(): known for known in comparison.known_keys}
    close = get_close_matches(key[:100].casefold(), by_folded, n=1, cutoff=_CLOSE_KEY)
    return f" Did you mean `{by_folded[close[0]]}`?" if close else ""


def duplicate_dois(loaded: Keys, involves: tuple[str, ...] = ()) -> Iterator[Finding]:
    first_uses: dict[tuple[str, str], tuple[str, Entry]] = {}
    for path, file in loaded.items():
        for entry in file.entries:
            if entry.work is None:
                continue
            other_path, other = first_uses.setdefault(entry.work, (path, entry))
            if other.key != entry.key:
                place = f"line {other.line}" if other_path == path else f"{other_path}:{other.line}"
                yield DUPLICATE_DOI.finding(
                    path,
                    entry.line,
                    f"`{entry.key}` has the same DOI as `{other.key}` ({place}): {entry.work[0]}.",
                    subject=entry.key,
                    related=(Location(other_path, other.line, note="the other entry"),),
                    involves=() if other_path == path else involves,
                )


def _duplicate_keys(
    manuscript: Manuscript, loaded: Keys, involves: tuple[str, ...]
) -> Iterator[Finding]:
    # Chapters that each print their own reference list do not load their files together.
    groups: dict[str, list[str]] = {}
    for named in manuscript.bibliographies:
        if named.path in loaded and manuscript.is_certain(named.named_in, named.mention):
            groups.setdefault(manuscript.reference_list_of(named), []).append(named.path)
    for paths in groups.values():
        first_uses: dict[str, Location] = {}
        for path, entry in ((one, entry) for one in paths for entry in loaded[one].entries):
            here = Location(path, entry.line, note="the other entry")
            other = first_uses.setdefault(manuscript.normalized(entry.key), here)
            if other.path != path:
                message = (
                    f"The key `{entry.key}` is also defined in {other.path}:{other.line}, and"
                    f" {manuscript.main} loads both files."
                )
                yield DUPLICATE_KEY_ACROSS_FILES.finding(
                    path,
                    entry.line,
                    message,
                    subject=entry.key,
                    related=(other,),
                    involves=involves,
                )


def citations_row(comparisons: Sequence[Comparison], bibliographies: int) -> Iterator[Row]:
    """MANUAL if some citations could not be compared with a bibliography."""
    counts, gaps = [], []
    for one in filter(attrgetter("citations"), comparisons):
        if one.gap:
            gaps.append(f"{one.manuscript.main} ({one.gap})")
        elif one.has_reference_list:
            counts.append(len(one.citations))
    checked = f"{counted(sum(counts), 'citation')} in {counted(len(counts), 'manuscript')}"
    if gaps:
        evidence = f"not fully checked: {listed(gaps, 2)}"
        yield Row(CHECK, Outcome.MANUAL, f"{checked}; {evidence}" if counts else evidence)
    elif counts:
        yield Row(CHECK, Outcome.PASS, checked)
    elif bibliographies:
        files = counted(bibliographies, "bibliography", "bibliographies")
        yield Row(CHECK, Outcome.PASS, f"{files}; no LaTeX or Markdown citations found")
