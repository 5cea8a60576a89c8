"""`qualint screen review`: a person decides what automation may not."""

from typing import Any

import click

from qualint.cli.options import text_or_json
from qualint.cli.screen.card import show_card
from qualint.cli.screen.dialogue import read_line, say, warn
from qualint.cli.screen.options import project_option
from qualint.cli.screen.summary import show_summary
from qualint.report.terminal import is_interactive, print_json
from qualint.research.screening.layout import Layout
from qualint.research.screening.output.files import write_outputs
from qualint.research.screening.output.summary import summarise
from qualint.research.screening.review.session import QUEUES, Session
from qualint.research.screening.state import Screened, open_screening
from qualint.wording import squeezed

_ACTIONS = ("include", "exclude", "skip", "undo", "note", "quit")
_KEYS = "[i]nclude  [e]xclude  [s]kip  [u]ndo  [n]ote  [q]uit"


@click.command("review")
@project_option
@click.option(
    "--queue",
    type=click.Choice(list(QUEUES)),
    default="waiting",
    help="The papers that wait (default), those excluded or included automatically, a blind "
    "sample of both, or those that a person has decided.",
)
@text_or_json
def command(layout: Layout, queue: str, output_format: str) -> None:
    """Decide papers one by one, likeliest first.

    With --format json, list the queue in that order and ask nothing.
    """
    with open_screening(layout) as screening:
        warn(screening.decisions.warnings)
        if is_interactive():
            click.echo("Ranking the papers...", err=True)
        session = Session(screening, queue)
        if output_format == "json":
            print_json({"version": 1, "queue": [_as_json(item) for item in session.queue]})
            return
        try:
            _walk(session, screening.run.criteria.question, blind=queue == "sample")
        finally:
            screening.decisions.refresh()
            write_outputs(screening)
    show_summary(summarise(screening))


def _as_json(item: Screened) -> dict[str, Any]:
    return {
        "screening_id": item.paper.id,
        "title": item.paper.title,
        "year": item.paper.record.year,
        "doi": item.paper.record.doi,
        "decision": item.verdict.decision,
        "reason": item.verdict.reason,
        "total_score": item.verdict.total,
    }


def _walk(session: Session, question: str, blind: bool) -> None:
    say(f"Question: {question}")
    while (command := _next_command(session, blind))[0] != "quit":
        action, note = command
        if action == "undo":
            say(_undo(session))
        elif action == "skip":
            session.skip()
        else:
            session.decide(action == "include", note)
    say("")


def _undo(session: Session) -> str:
    if not session.undo():
        return "There is nothing to undo."
    stands = session.next and session.next.human is not None
    return "Back one paper. Its decision stands until you give another." if stands else "Undone."


def _next_command(session: Session, blind: bool) -> tuple[str, str]:
    if item := session.next:
        show_card(item, session.left, blind)
        return _ask(_KEYS)
    action, _ = _ask("No paper is left in this queue. [u]ndo  [q]uit")
    return action if action == "undo" else "quit", ""


def _ask(keys: str) -> tuple[str, str]:
    """An action, and the reason to record with it. Anything unknown is asked again."""
    note = ""
    while True:
        click.echo(f"{keys} > ", nl=False)
        word, rest = _read_command()
        action = next((name for name in _ACTIONS if word in (name, name[0])), None)
        click.echo(action or "?")
        if action == "note":
            note = rest or (
                click.prompt("Reason", "", show_default=False) if is_interactive() else ""
            )
        elif action:
            return action, rest or note


def _read_command() -> tuple[str, str]:
    """One key at a terminal. From a pipe, one line: a key or its word, then perhaps a reason."""
    try:
        line = click.getchar() if is_interactive() else read_line()
    except EOFError:
        line = ""
    word, _, rest = squeezed(line or "quit").partition(" ")
    return word.casefold(), rest
