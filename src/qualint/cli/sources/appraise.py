"""`qualint sources appraise`: ask for what a source's score still lacks."""

import click

from qualint.cli.sources import output
from qualint.cli.sources.options import Request, assessment_options, opened, with_options
from qualint.cli.sources.output import say
from qualint.research.quality import advice
from qualint.research.quality.appraisal import Answer, Appraisal, Question
from qualint.wording import counted


@click.command("appraise", short_help="Answer the questions that a source's score still needs.")
@with_options(assessment_options)
def command(request: Request) -> None:
    """Ask for each field that a source's assessment lacks, and save every answer at once.

    Name sources by key, id or DOI, or name a file. Answers go into the source's frontmatter, or
    into FILE.appraisals.json beside any other file. With --online, what can be looked up is not
    asked. Press Enter to skip a question, and Ctrl-C to stop.
    """
    if not request.refs:
        raise click.UsageError("Name a source, such as REF-025 or a BibTeX key.")
    with opened(request) as found:
        output.print_notices(found.notices)
        for source in found.sources:
            if not _appraise(Appraisal(found, source)):
                break
    if found.unread:
        raise SystemExit(1)


def _appraise(appraisal: Appraisal) -> bool:
    """False if the user stopped."""
    one = appraisal.assessment
    say(f'{one.id}: "{one.title or "no title"}"', f"Now: {one.score_text}", "")
    try:
        while question := appraisal.next_question():
            if (answer := _ask(question)) is not None:
                appraisal.answer(question, answer)
    except click.Abort:
        return False
    finally:
        _print_result(appraisal)
    return True


def _ask(question: Question) -> Answer | None:
    say(f"{question.text} ({question.hint})")
    while typed := click.prompt(f"  {question.field}", default="", show_default=False).strip():
        try:
            return question.parse(typed)
        except ValueError as error:
            say(f"  {error}")
    return None


def _print_result(appraisal: Appraisal) -> None:
    one, saved = appraisal.assessment, appraisal.saved
    say("", f"Saved {counted(len(saved), 'answer')} in {saved[-1]}." if saved else "Nothing saved.")
    say(f"{one.id}: {one.score_text}", f"GRADE: {advice.grade_text(one)}")
    say(advice.RECOMMENDATIONS[one.verdict])
