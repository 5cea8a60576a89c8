"""The PRISMA 2020 flow diagram, as an SVG that needs no script, font or style sheet."""

import textwrap
import unicodedata
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from qualint.research.screening.output.prisma import Flow, method_note, shown
from qualint.wording import counted

_WIDTH, _TOP = 800, 64
_LEFT, _RIGHT, _BOX_WIDTH = 70, 450, 330
_LINE, _PADDING, _GAP = 19, 12, 34
_BOX_CHARACTERS, _NOTE_CHARACTERS = 40, 110
_INK, _FAINT = "#1a1a1a", "#666666"
_LEGEND = "A dashed box holds a number that has not been recorded."
_WAITING = "Still waiting for a decision"
_INDENT = "\u00a0" * 2  # before a line that is part of the count above it


class _Stage(NamedTuple):
    phase: str
    main: list[str]  # a box's heading, then its details
    aside: list[str]


def draw(flow: Flow, notes: Sequence[str], validation_failed: bool) -> str:
    """`notes` go below the diagram."""
    parts, top = [], _TOP
    phases: dict[str, tuple[int, int]] = {}
    for stage in _stages(flow):
        lines = max(len(_wrapped(stage.main)), len(_wrapped(stage.aside)), 3)
        height = 2 * _PADDING + _LINE * lines
        if top > _TOP:
            parts.append(_arrow(_LEFT + _BOX_WIDTH // 2, top - _GAP, _LEFT + _BOX_WIDTH // 2, top))
        parts += _row(stage, top, height)
        phases[stage.phase] = (phases.get(stage.phase, (top,))[0], top + height)
        top += height + _GAP
    parts += [_band(phase, *extent) for phase, extent in phases.items()]
    legend = [_LEGEND] if None in (flow.identified, flow.studies_included) else []
    footer = _footer([method_note(flow), *notes, *legend], top)
    return _page(_problems(flow, validation_failed), parts + footer, top + len(footer) * _LINE)


def _footer(notes: Sequence[str], top: int) -> list[str]:
    lines = [line for note in notes for line in textwrap.wrap(note, _NOTE_CHARACTERS)]
    return [_text(20, top + i * _LINE, line, 'font-size="12"') for i, line in enumerate(lines)]


def _problems(flow: Flow, validation_failed: bool) -> list[str]:
    waiting = [f"incomplete, {counted(flow.waiting, 'record')} waiting"] if flow.waiting else []
    return waiting + ["validation failed"] * validation_failed


def _stages(flow: Flow) -> list[_Stage]:
    removed = [
        "Records removed before screening",
        _n("Duplicates", flow.duplicates_removed),
        _n("Ineligible by automation tools", flow.removed_by_automation),
        _n("Other reasons", flow.removed_for_other_reasons),
        *_if_any(f"{_INDENT}Unread when screening stopped", flow.unread),
    ]
    screened = [_n("Records screened", flow.screened), *_if_any(_WAITING, flow.pending)]
    excluded = [
        _n("Records excluded", flow.excluded),
        _n("By a human", flow.excluded_by_human),
        _n("By automation", flow.excluded_by_automation),
    ]
    return [
        _Stage("Identification", _identified(flow), removed),
        _Stage("Screening", screened, excluded),
        *_full_text_stages(flow),
    ]


def _identified(flow: Flow) -> list[str]:
    box = [_n("Records identified", flow.identified)]
    groups = {
        "Databases": flow.identified_from_databases,
        "Registers": flow.identified_from_registers,
    }
    for heading, total in groups.items():
        box.append(_n(heading, total))
        box += [
            _n(_INDENT + name, count)
            for name, count in flow.identified_by_source.items()
            if (name in flow.registers) == (heading == "Registers")
        ]
    return box


def _full_text_stages(flow: Flow) -> list[_Stage]:
    sought = [_n("Reports sought for retrieval", flow.sought_for_retrieval)]
    sought += _if_any(_WAITING, flow.full_text_pending)
    assessed = [_n("Reports assessed for eligibility", flow.assessed_for_eligibility)]
    excluded = [_n("Reports excluded", flow.reports_excluded)]
    excluded += [_n(reason, count) for reason, count in flow.reports_excluded_by_reason.items()]
    included = [
        _n("Studies included in review", flow.studies_included),
        _n("Reports of included studies", flow.reports_included),
    ]
    return [
        _Stage("Screening", sought, [_n("Reports not retrieved", flow.not_retrieved)]),
        _Stage("Screening", assessed, excluded),
        _Stage("Included", included, []),
    ]


def _if_any(label: str, count: int | None) -> list[str]:
    return [_n(label, count)] if count else []


def _n(label: str, count: int | None) -> str:
    return f"{label} (n\u00a0=\u00a0{shown(count)})"


def _wrapped(box: Sequence[str]) -> list[tuple[str, bool]]:
    """The lines of a box, each with whether it belongs to the heading."""
    return [
        (line, index == 0)
        for index, text in enumerate(box)
        for line in textwrap.wrap(text, _BOX_CHARACTERS // (2 if _is_wide(text) else 1))
    ]


def _is_wide(text: str) -> bool:
    return any(unicodedata.east_asian_width(character) in ("W", "F") for character in text)


def _row(stage: _Stage, top: int, height: int) -> list[str]:
    parts = _box(_LEFT, top, height, stage.main)
    if stage.aside:
        middle = top + height // 2
        parts += [_arrow(_LEFT + _BOX_WIDTH, middle, _RIGHT, middle)]
        parts += _box(_RIGHT, top, height, stage.aside)
    return parts


def _box(left: int, top: int, height: int, box: Sequence[str]) -> list[str]:
    is_unknown = any(text.endswith("unknown)") for text in box)
    stroke = f'stroke="{_FAINT}" stroke-dasharray="5 4"' if is_unknown else f'stroke="{_INK}"'
    lines = _wrapped(box)
    first = top + (height - _LINE * len(lines)) // 2 + 14
    return [
        f'<rect x="{left}" y="{top}" width="{_BOX_WIDTH}" height="{height}" fill="none" {stroke}/>',
        *(
            _text(left + _PADDING, first + i * _LINE, line, 'font-weight="bold"' if bold else "")
            for i, (line, bold) in enumerate(lines)
        ),
    ]


def _band(phase: str, top: int, bottom: int) -> str:
    middle = (top + bottom) // 2
    turned = f'text-anchor="middle" font-weight="bold" transform="rotate(-90 41 {middle})"'
    shape = f'<rect x="20" y="{top}" width="32" height="{bottom - top}" rx="8" fill="#cfe0f3"/>'
    return shape + _text(41, middle, phase, turned)


def _arrow(x1: int, y1: int, x2: int, y2: int) -> str:
    return f'<path d="M{x1} {y1}L{x2} {y2}" stroke="{_INK}" marker-end="url(#head)"/>'


def _text(x: int, y: int, text: str, style: str) -> str:
    # XML cannot hold control characters at all, even escaped.
    printable = "".join(c if c.isprintable() else " " for c in text.removeprefix(_INDENT))
    x += _PADDING * text.startswith(_INDENT)
    return f'<text x="{x}" y="{y}" {style}>{escape(printable)}</text>'


def _page(problems: Sequence[str], parts: Sequence[str], height: int) -> str:
    title = "PRISMA 2020 flow diagram" + (f": {'; '.join(problems)}" if problems else "")
    colour = "#a31515" if problems else _INK
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}" '
            f'viewBox="0 0 {_WIDTH} {height}" role="img" fill="{_INK}" '
            'font-family="Arial, Helvetica, sans-serif" font-size="14">',
            f"<title>{title}</title>",
            '<marker id="head" markerWidth="10" markerHeight="10" refX="10" refY="5" '
            'orient="auto"><path d="M0 0L10 5L0 10z"/></marker>',
            f'<rect width="{_WIDTH}" height="{height}" fill="white"/>',
            _text(20, 38, title, f'font-size="18" font-weight="bold" fill="{colour}"'),
            *parts,
            "</svg>\n",
        ]
    )
