"""`qualint sources verify`: compare references with the registries."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import click

from qualint.cli.options import text_or_json
from qualint.cli.sources import output
from qualint.cli.sources.options import Request, opened, with_options
from qualint.cli.sources.output import say
from qualint.model import Outcome
from qualint.research.source_set import VerifiedReference
from qualint.research.verification import Status, overall_outcome
from qualint.wording import counted

_LABELS = {
    Status.VERIFIED: "verified",
    Status.MISMATCH: "mismatch",
    Status.DOI_DOES_NOT_EXIST: "DOI does not exist",
    Status.NOT_FOUND: "not found",
    Status.RETRACTED: "retracted",
    Status.COULD_NOT_CHECK: "could not check",
}


@click.command("verify", short_help="Catch invented, wrong and retracted references (online).")
@with_options(text_or_json)
@click.option("--strict", is_flag=True, help="Exit 1 unless every reference is verified.")
def command(request: Request, strict: bool) -> None:
    """Compare references with Crossref, DataCite, doi.org and Semantic Scholar.

    Name bibliographies, manuscripts or keys. Default: the project's sources and the bibliographies
    of its manuscripts.

    Exits 1 if a DOI does not exist or has another title or other authors, if a work is retracted,
    or if an entry cannot be read. Other differences, "not found" and "could not check" are only
    warnings.
    """
    with opened(request, with_cited=True) as found:
        references = found.verify()
    outcome = overall_outcome([one.verification for one in references], bool(found.unread), strict)
    if request.as_json:
        counts = Counter(one.verification.status for one in references)
        body = {
            "verdict": outcome,
            "references": list(map(_as_json, references)),
            "summary": {status.value: counts[status] for status in Status},
        }
        output.print_document(body, found.notices)
    elif not output.say_if_empty(found):
        _print(references)
    output.print_notices(found.notices)
    if outcome is Outcome.FAIL:
        raise SystemExit(1)


def _as_json(reference: VerifiedReference) -> dict[str, Any]:
    record = reference.record
    return {
        "ref_id": reference.id,
        "path": record.path,
        "line": record.line,
        "title": record.title,
        "doi": record.doi,
        **output.verification_json(reference.verification),
    }


def _print(references: Sequence[VerifiedReference]) -> None:
    for reference in sorted(references, key=lambda one: (one.record.path, one.record.line)):
        _print_one(reference)
    counts = Counter(one.verification.status for one in references)
    parts = (f"{counts[status]:,} {label}" for status, label in _LABELS.items() if counts[status])
    say(f"{counted(len(references), 'reference')}: {', '.join(parts)}.")


def _print_one(reference: VerifiedReference) -> None:
    name, record, result = reference
    if result.status is Status.VERIFIED and not result.suggested_doi:
        return
    severity = result.severity or "note"
    say(f"{record.path}:{record.line}: {severity}[{result.status}] {name}: {result.message}")
    for one in result.differences:
        say(
            f"  {one.field}, as cited:   {one.cited}",
            f"  {one.field}, registered: {one.registered}",
        )
    if result.suggested_doi:
        say(f"  help: The work with this title and author has the DOI {result.suggested_doi}.")
