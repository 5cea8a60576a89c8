"""The trend in a terminal: a table, a chart, and the direction in words."""

from collections.abc import Iterator, Sequence

from rich.table import Table

from qualint.cli.trend.chart import ASCII, UNICODE, Marks, chart
from qualint.model import Outcome
from qualint.report.score import ratio_text, short_name
from qualint.report.terminal import console, plain, table
from qualint.score.history import time_of
from qualint.score.records import ScoreRecord
from qualint.score.trend import Comparison, Move, Step, overall, same_inputs
from qualint.wording import counted, listed

# Each column, with the least width of a terminal that has room for it.
_COLUMNS = {
    "Recorded (UTC)": 72,
    "Commit": 0,
    "R": 0,
    "Band": 100,
    "Coverage": 52,
    "Change": 0,
    "What moved": 0,
}


def print_trend(shown: Sequence[Step], recorded: int) -> None:
    out = console()
    scores = [step.score for step in shown]
    out.print(_table(shown, out.width))
    if len(shown) < recorded:
        out.print(f"The newest {len(shown):,} of {recorded:,} scores; --last N shows more.")
    marks = ASCII if out.options.ascii_only else UNICODE
    out.print()
    if len(scores) > 1:
        dots = [(score.r_factor, _dot(score, scores[-1], marks)) for score in scores]
        out.print("\n".join(chart(dots, out.width, marks)), soft_wrap=True)
        if any(dot == marks.other_dot for _, dot in dots):
            out.print(f"{marks.other_dot} marks a score with different inputs (not comparable).")
        out.print()
    for line in _direction(shown, recorded):
        out.print(plain(line))


def _dot(score: ScoreRecord, newest: ScoreRecord, marks: Marks) -> str:
    return marks.dot if same_inputs(score, newest) else marks.other_dot


def _table(shown: Sequence[Step], width: int) -> Table:
    headers = [header for header, least in _COLUMNS.items() if width >= least]
    drawn = table(*headers)
    for column in drawn.columns[:-1]:
        column.no_wrap = True
    for step in shown:
        cells = dict(zip(_COLUMNS, _cells(step), strict=True))
        drawn.add_row(*(plain(cells[header]) for header in headers))
    return drawn


def _cells(step: Step) -> tuple[str, ...]:
    score = step.score
    return (
        _minute(score),
        (score.commit or "-")[:7],
        ratio_text(score.r_factor),
        _band(score),
        f"{score.coverage:.0%}",
        _signed(step.comparison.change) if step.comparison else "-",
        _what_moved(step),
    )


def _band(score: ScoreRecord) -> str:
    band = (score.band or "too thin").replace("not-", "not ")
    return band if score.verdict in (None, Outcome.PASS) else f"{band} (NOT READY)"


def _what_moved(step: Step) -> str:
    moves = step.comparison.moves if step.comparison else []
    moved = listed([f"{short_name(m.name)} {_signed(m.after - m.before)}" for m in moves], 2)
    changes = [f"+{short_name(n)}" for n in step.gained] + [f"-{short_name(n)}" for n in step.lost]
    if not changes:
        return moved
    if step.comparison:
        return f"inputs as at {_name(step.comparison.earlier)}" + (f": {moved}" if moved else "")
    return f"different inputs: {', '.join(changes)}"


def _direction(shown: Sequence[Step], recorded: int) -> Iterator[str]:
    latest = shown[-1].comparison
    if latest is None:
        alone = "this is the only score"
        different = "the earlier scores have different inputs, so they are not comparable"
        yield f"No direction yet: {alone if recorded == 1 else different}."
        return
    yield f"Direction: {_described(latest)}."
    scores = [step.score for step in shown]
    comparable = sum(same_inputs(score, scores[-1]) for score in scores)
    if comparable > 2 and (whole := overall(scores)):
        yield f"Over {counted(comparable, 'comparable score')}: {_described(whole)}."


def _described(comparison: Comparison) -> str:
    size = f" {ratio_text(abs(comparison.change))}" if comparison.change else ""
    summary = f"{comparison.direction}{size} since {_name(comparison.earlier)}"
    moves = listed(list(map(_move, comparison.moves)))
    return f"{summary}. Moved: {moves}" if moves else summary


def _move(move: Move) -> str:
    return f"{move.name} {ratio_text(move.before)} to {ratio_text(move.after)}"


def _signed(change: float) -> str:
    size = ratio_text(round(abs(change), 4))
    return f"{'+' if change > 0 else '-'}{size}" if change else "0"


def _name(score: ScoreRecord) -> str:
    return score.commit[:7] if score.commit else _minute(score)


def _minute(score: ScoreRecord) -> str:
    return time_of(score)[:16].replace("T", " ")
