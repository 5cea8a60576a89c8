"""One paper, or a pair of possible duplicates, as a reviewer sees it."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from qualint.report.terminal import console, plain, table
from qualint.research.screening.duplicates.session import Pair
from qualint.research.screening.intake.papers import Paper
from qualint.research.screening.protocol.rubric import DIMENSIONS
from qualint.research.screening.scoring.grounding import quote_spans, ungrounded
from qualint.research.screening.state import Screened
from qualint.research.titles import title_key
from qualint.wording import counted, squeezed

if TYPE_CHECKING:
    from rich.text import Text

_WIDEST = 100  # longer lines are hard to read
_WIDEST_PAIR = 140
_ABSTRACT_START = 300  # characters
_MAX_AUTHORS = 3
_QUOTE_STYLE = "bold yellow"


def show_card(item: Screened, left: int, blind: bool, notes: Sequence[tuple[str, str]]) -> None:
    """`blind` hides the model's answer. Each of the `notes` is a line and its style."""
    out, paper = console(), item.paper
    out.width = min(out.width, _WIDEST)
    out.print()
    out.rule(f"{left:,} left", style="dim")
    out.print(_line(paper.title) or "(no title)", style="bold")
    record = paper.record
    facts = (
        _authors(paper),
        record.year,
        record.venue,
        record.doi,
        *record.trial_numbers,
        paper.id,
    )
    out.print(_line(" | ".join(str(fact) for fact in facts if fact)), style="dim")
    out.print()
    quotes = () if blind else item.verdict.quotes
    out.print(_marked(paper.abstract, quotes) if paper.has_abstract else "(no abstract)")
    out.print()
    for text, style in (*(() if blind else _assessment(item)), *notes):
        out.print(_line(text), style=style)


def show_pair(pair: Pair, left: int) -> None:
    """Side by side, with the fields that differ marked."""
    from rich.text import Text

    out = console()
    out.width = min(out.width, _WIDEST_PAIR)
    out.print()
    out.rule(f"{counted(left, 'pair')} left", style="dim")
    sides = table("", pair.first.id, pair.second.id)
    sides.columns[0].no_wrap, sides.expand = True, True
    sides.columns[1].ratio = sides.columns[2].ratio = 1
    ours, theirs = _fields(pair.first), _fields(pair.second)
    for name in (name for name in ours if ours[name] or theirs[name]):
        keys = {title_key(ours[name]), title_key(theirs[name])} - {""}
        differs = len(keys) > 1 and name != "Export"
        cells = (f"{name}{' *' * differs}", _line(ours[name]), _line(theirs[name]))
        sides.add_row(*map(Text, cells), style=_QUOTE_STYLE if differs else "")
    out.print(sides)
    out.print(f"Now {'merged' if pair.merged else 'separate'}: {_line(pair.reason)}.", style="cyan")


def _fields(paper: Paper) -> dict[str, str]:
    record = paper.record
    values = {
        "Title": paper.title,
        "Authors": _authors(paper),
        "Year": record.year,
        "Journal": record.venue,
        "Volume": record.volume,
        "Issue": record.issue,
        "Pages": record.pages,
        "Type": "; ".join(record.publication_types),
        "DOI": record.doi,
        "PMID": record.pmid,
        "Trial": ", ".join(record.trial_numbers),
        "Abstract": paper.abstract[:_ABSTRACT_START]
        + "..." * bool(paper.abstract[_ABSTRACT_START:]),
        "Export": paper.place,
    }
    return {name: str(value or "") for name, value in values.items()}


def _authors(paper: Paper) -> str:
    names = paper.record.author_names
    return "; ".join(names[:_MAX_AUTHORS]) + (" et al." if names[_MAX_AUTHORS:] else "")


def _line(text: str) -> str:
    return plain(squeezed(text))


def _marked(abstract: str, quotes: Sequence[str]) -> "Text":
    """Quotes are shown in «marks» as well as in colour, for terminals without colour."""
    from rich.text import Text

    abstract = squeezed(abstract)
    text, done = Text(), 0
    for start, end in _joined(quote_spans(quotes, abstract)):
        text.append(plain(abstract[done:start]))
        text.append(f"«{plain(abstract[start:end])}»", _QUOTE_STYLE)
        done = end
    return text.append(plain(abstract[done:]))


def _joined(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    joined: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if joined and start < joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined


def _assessment(item: Screened) -> Iterator[tuple[str, str]]:
    verdict = item.verdict
    if verdict.reason != "no-model":
        reason = f" ({verdict.reason})" if verdict.reason else ""
        yield f"{verdict.decision}{reason}: {verdict.reasoning}", "cyan"
    if verdict.reply:
        scores = ", ".join(f"{d.key} {verdict.reply.scores[d.key]}" for d in DIMENSIONS)
        yield f"Total {verdict.total}: {scores}", "cyan"
    for quote in ungrounded(verdict.quotes, item.paper.abstract):
        yield f"Not in the abstract: “{quote}”", "red"
