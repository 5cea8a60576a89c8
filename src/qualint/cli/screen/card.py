"""One paper, as a reviewer sees it."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from qualint.report.terminal import console, plain
from qualint.research.screening.protocol.rubric import DIMENSIONS
from qualint.research.screening.scoring.grounding import quote_spans, ungrounded
from qualint.research.screening.state import Screened
from qualint.wording import squeezed

if TYPE_CHECKING:
    from rich.text import Text

_WIDEST = 100  # longer lines are hard to read
_MOST_AUTHORS = 3
_QUOTE_STYLE = "bold yellow"


def show_card(item: Screened, left: int, blind: bool) -> None:
    """With `blind`, nothing shows what the model made of the paper."""
    out, paper = console(), item.paper
    out.width = min(out.width, _WIDEST)
    out.print()
    out.rule(f"{left:,} left", style="dim")
    out.print(_line(paper.title) or "(no title)", style="bold")
    names = paper.record.author_names
    facts = (
        "; ".join(names[:_MOST_AUTHORS]) + (" et al." if names[_MOST_AUTHORS:] else ""),
        paper.record.year,
        paper.record.venue,
        paper.record.doi,
    )
    if byline := " | ".join(str(fact) for fact in facts if fact):
        out.print(_line(byline), style="dim")
    out.print()
    quotes = () if blind else item.verdict.quotes
    out.print(_marked(paper.abstract, quotes) if paper.has_abstract else "(no abstract)")
    out.print()
    for text, style in () if blind else _assessment(item):
        out.print(_line(text), style=style)


def _line(text: str) -> str:
    return plain(squeezed(text))


def _marked(abstract: str, quotes: Sequence[str]) -> "Text":
    """Quotes stand in «marks» as well as in colour, for terminals that have none."""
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
    if item.human is not None:
        yield f"A person has {'included' if item.human else 'excluded'} this paper.", "bold"
