"""`qualint screen duplicates`."""

import click
import msgspec

from qualint.cli.options import text_or_json
from qualint.cli.screen.card import show_pair
from qualint.cli.screen.options import project_option, reviewer_option
from qualint.cli.screen.prompts import ask_key, say, warn
from qualint.cli.screen.summary import finish
from qualint.report.terminal import print_json
from qualint.research.screening.duplicates.session import QUEUES, PairSession
from qualint.research.screening.layout import ProjectLayout
from qualint.research.screening.state import open_screening

_ACTIONS = {"m": "merge", "d": "different", "s": "skip", "u": "undo", "q": "quit"}
_KEYS = "[m]erge  [d]ifferent papers  [s]kip  [u]ndo  [q]uit"


@click.command("duplicates")
@project_option
@click.option(
    "--queue",
    type=click.Choice(list(QUEUES)),
    default="doubtful",
    help="Doubtful pairs (default), similar ones that are clearly different, automatic merges, "
    "or pairs that a person has decided.",
)
@click.option(
    "--pair",
    nargs=2,
    metavar="A B",
    help="Show only these two records. Name each by its screening id or by part of its title.",
)
@reviewer_option
@text_or_json
def command(
    layout: ProjectLayout,
    queue: str,
    pair: tuple[str, str] | None,
    reviewer: str | None,
    output_format: str,
) -> None:
    """Compare possible duplicates, and merge or split them.

    With --format json, list the pairs and ask nothing.
    """
    with open_screening(layout) as screening:
        warn(screening.warnings)
        if pair:
            session = PairSession.of_pair(screening, pair, reviewer)
        else:
            session = PairSession.of_queue(screening, queue, reviewer)
        if output_format == "json":
            print_json({"version": 1, "queue": msgspec.to_builtins(session.queue)})
            return
        if not session.queue:
            say(f"There are no {queue} pairs.")
            return
        with finish(screening, reviewer):
            walk_pairs(session)
            while not session.queue and _wants_undo():
                say("Undone." if session.undo() else "There is nothing to undo.")
                walk_pairs(session)


def walk_pairs(session: PairSession) -> None:
    while pair := session.next:
        show_pair(pair, len(session.queue))
        action, _ = ask_key(_ACTIONS, _KEYS)
        if action == "quit":
            return
        if action == "undo":
            say("Undone." if session.undo() else "There is nothing to undo.")
        elif action == "skip":
            session.skip()
        else:
            session.decide(merge=action == "merge")


def _wants_undo() -> bool:
    return ask_key(_ACTIONS, "No pair is left in this queue. [u]ndo  [q]uit")[0] == "undo"
