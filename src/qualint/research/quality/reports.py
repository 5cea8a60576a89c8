"""The Markdown reports in .aiwg/research/quality: one for each source, and a summary."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

from qualint.errors import QualintError, UnreadableFileError
from qualint.research.quality import advice, summary
from qualint.research.quality.assessment import Assessment
from qualint.research.quality.policy import Policy, ReportOptions
from qualint.research.quality.score import QualityScore
from qualint.research.roles import REPORTS_FOLDER
from qualint.wording import counted
from qualint.workspace.files import read_file, write_atomically

FORMAT_VERSION = 1
SUMMARY_PATH = f"{REPORTS_FOLDER}/quality-summary.md"

# The report's name for each GRADE factor.
_GRADE_DETAILS = {
    "risk_of_bias": "risk_of_bias",
    "consistency": "inconsistency",
    "directness": "indirectness",
    "precision": "imprecision",
    "publication_bias": "publication_bias",
}
_CONCERNS = {0: "No serious concern", -1: "Serious concern", -2: "Very serious concern"}
_LONGEST_NAME = 100
_WORDS_IN_A_LINE = 40
_WORDS_IN_A_NAME = 6
# An underscore inside a word is not markup, and field names are full of them.
_MARKUP = re.compile(r"[\\`*\[\]<>|&#~$]|(?<![^\W_])_|_(?![^\W_])")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def report_path(source_id: str) -> str:
    name = re.sub(r"[^A-Za-z0-9_.-]|^[.-]", "_", source_id)[:_LONGEST_NAME]
    if name != source_id:  # two ids must not map to one file
        name += f"-{sha256(ascii(source_id).encode()).hexdigest()[:8]}"
    return f"{REPORTS_FOLDER}/{name}-quality-report.md"


def save_report(root: Path, path: str, text: str) -> bool:
    """False if the file already holds this text; it is then left alone."""
    file = root / path
    if file.is_symlink() or not Path(os.path.realpath(file)).is_relative_to(root):
        raise QualintError(
            f"{path} is a symlink, or is inside one that points outside the project."
        )
    try:
        is_current = read_file(file).replace(b"\r\n", b"\n") == text.encode()
    except UnreadableFileError:
        is_current = False
    if not is_current:
        write_atomically(file, text)
    return not is_current


def headline_fields(assessment: Assessment) -> dict[str, Any]:
    """The frontmatter of a report, which the JSON output shares."""
    quality = assessment.quality
    rated = {step.factor: _CONCERNS.get(step.change) for step in assessment.grade.steps}
    details = {name: rated.get(factor) or "Not assessed" for name, factor in _GRADE_DETAILS.items()}
    design = assessment.grade.study_design
    return {
        "ref_id": assessment.id,
        "assessment_date": assessment.assessed_on,
        "quality_score": quality.score,
        "evidence_coverage": float(f"{quality.evidence_coverage:.4g}"),
        "verdict": assessment.verdict.value,
        "grade_rating": assessment.grade.rating,
        "fair_compliant": assessment.fair.is_compliant,
        "dimension_scores": {one.name: one.score for one in quality.dimensions},
        "grade_details": {"study_design": design and _clipped(design, _WORDS_IN_A_NAME), **details},
        "fair_details": assessment.fair.principles,
        "recommendation": advice.RECOMMENDATIONS[assessment.verdict],
    }


def source_report(assessment: Assessment, options: ReportOptions) -> str:
    """Within the word limit as `wc -w` counts, with the frontmatter and the table's bars."""
    blocks = [_frontmatter(headline_fields(assessment)), *_opening(assessment)]
    room = options.max_report_words - sum(map(_words, blocks))
    table = _dimension_table(assessment)
    if _words(table) <= room:
        blocks.append(table)
        room -= _words(table)
    for heading, lines in _fitted(_sections(assessment, options), room).items():
        blocks.append("\n".join((f"## {heading}\n", *lines)))
    return "\n\n".join(blocks) + "\n"


def _opening(assessment: Assessment) -> list[str]:
    lines = [
        f"**Overall Score:** {assessment.score_text}",
        f"**GRADE Rating:** {advice.grade_text(assessment)}",
        f"**FAIR Compliance:** {assessment.fair}",
        f"**Recommendation:** {advice.RECOMMENDATIONS[assessment.verdict]}",
    ]
    title = f"# Quality Assessment Report: {_text(assessment.id, _WORDS_IN_A_NAME)}"
    return [title, "## Executive Summary", *lines]


def _dimension_table(assessment: Assessment) -> str:
    quality = assessment.quality
    rows = [
        (
            _text(one.name.capitalize()),
            _or_unknown(one.score),
            f"{one.weight * 100:.4g}%",
            "-" if one.score is None else _points(one.earned),
        )
        for one in quality.dimensions
    ]
    rows.append(("**Total**", "-", "100%", f"**{_points(quality.earned)}**"))
    table = _table(("Dimension", "Score", "Weight", "Weighted"), rows)
    if quality.score is not None and quality.missing_fields:
        known = f"{quality.evidence_coverage:.4g}"
        table += f"\n\nThe score is based on {known} of the 100 points; the rest are unknown."
    return f"## Dimension Scores\n\n{table}"


def _sections(assessment: Assessment, options: ReportOptions) -> dict[str, list[str]]:
    wanted = (
        ("Strengths", options.include_strengths, advice.strengths(assessment)),
        ("Limitations", options.include_limitations, advice.limitations(assessment)),
        ("Recommendations", options.include_recommendations, advice.recommendations(assessment)),
        ("GRADE", True, assessment.grade.reasoning),
        ("Points", True, advice.trace(assessment)),
    )
    return {
        heading: [f"- {_text(line)}" for line in lines] or ["- None found."]
        for heading, is_wanted, lines in wanted
        if is_wanted
    }


def _fitted(sections: dict[str, list[str]], room: int) -> dict[str, list[str]]:
    """Drops lines from the end of the longest section, since each starts with its main points."""
    mark = "- …"
    sizes = {heading: sum(map(_words, lines)) + 2 for heading, lines in sections.items()}
    cut: set[str] = set()
    while sizes and sum(sizes.values()) + len(cut & sizes.keys()) * _words(mark) > room:
        longest = max(sizes, key=lambda heading: (len(sections[heading]), sizes[heading]))
        sizes[longest] -= _words(sections[longest].pop())
        cut.add(longest)
        if not sections[longest]:
            del sizes[longest]
    return {heading: sections[heading] + [mark] * (heading in cut) for heading in sizes}


def summary_report(assessments: Sequence[Assessment], policy: Policy, unread: Sequence[str]) -> str:
    bands = summary.groups(assessments, policy.thresholds)
    fields = {
        "assessment_date": max(
            (a.assessed_on for a in assessments), default=policy.assessment_date
        ),
        "total_sources": len(assessments),
        "quality": {group.key: group.size for group in bands},
        "grade": summary.grade_counts(assessments),
        "fair": summary.fair_counts(assessments),
    }
    steps = [f"{one.id}: {step}" for one in assessments if (step := advice.next_step(one))]
    headers = ("Source", "Title", "Score", "Evidence", "Verdict", "GRADE", "FAIR", "Looked up")
    blocks = [
        _frontmatter(fields),
        "# Quality Summary",
        f"{counted(len(assessments), 'source')}. Approval needs {policy.threshold:g}.",
        *_section("Batch Summary", map(str, bands)),
        *_section("Not Read", map(_text, unread)),
        f"## Sources\n\n{_table(headers, map(_summary_row, assessments))}",
        *_section("Recommendations", map(_text, steps)),
    ]
    return "\n\n".join(blocks) + "\n"


def _summary_row(assessment: Assessment) -> tuple[str, ...]:
    lookup = assessment.lookup
    return (
        _text(assessment.id),
        _text(assessment.title or "-"),
        _score_or_range(assessment.quality),
        f"{assessment.quality.evidence_coverage:.4g}%",
        assessment.verdict.value + (" (waived)" if assessment.waiver else ""),
        assessment.grade.rating or "not rated",
        f"{assessment.fair.met}/4",
        "no" if lookup is None else "in part" if lookup.unavailable else "yes",
    )


def _section(heading: str, lines: Iterable[str]) -> Iterator[str]:
    if items := "\n".join(f"- {line}" for line in lines):
        yield f"## {heading}\n\n{items}"


def _frontmatter(fields: dict[str, Any]) -> str:
    import yaml

    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    plain = {k: _CONTROL.sub(" ", v) if isinstance(v, str) else v for k, v in fields.items()}
    data = {**plain, "format_version": FORMAT_VERSION}
    return f"---\n{yaml.dump(data, Dumper=dumper, sort_keys=False, allow_unicode=True)}---"


def _table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head, *body = (f"| {' | '.join(cells)} |" for cells in (headers, *rows))
    return "\n".join((head, "|" + "---|" * len(headers), *body))


def _text(text: str, most_words: int = _WORDS_IN_A_LINE) -> str:
    """One line of text, escaped for Markdown."""
    return _MARKUP.sub(r"\\\g<0>", _clipped(text.replace("`", ""), most_words))


def _clipped(text: str, most_words: int) -> str:
    words = _CONTROL.sub(" ", text).split()
    return " ".join(words[:most_words]) + ("…" if len(words) > most_words else "")


def _words(text: str) -> int:
    return len(text.split())


def _points(value: float) -> str:
    return str(round(value, 2))


def _or_unknown(score: int | None) -> str:
    return "unknown" if score is None else str(score)


def _score_or_range(quality: QualityScore) -> str:
    return (
        "{} to {}".format(*quality.possible_range) if quality.score is None else str(quality.score)
    )
