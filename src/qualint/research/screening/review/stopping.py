"""When to stop reading: the test of Callaghan and Müller-Hansen (2020), and the log of stops.

The null hypothesis is that recall is below the target. The last n papers read are treated as a
random sample of those that were then left, which is conservative when they come in ranked order.
"""

import math
from collections.abc import Sequence
from fractions import Fraction

import msgspec

from qualint.errors import UnreadableFileError
from qualint.research.extra import require
from qualint.research.screening.csv_files import LogFile
from qualint.research.screening.layout import STOP_LOG, ProjectLayout


class StoppingRule(msgspec.Struct, frozen=True):
    recall_target: float = 0.95
    confidence: float = 0.95


class StoppingTest(StoppingRule, frozen=True, kw_only=True):
    read: int
    included: int
    unread: int
    p_value: float
    passed: bool


class Stop(StoppingTest, frozen=True, kw_only=True):
    """A person's decision to stop, with the state of the test at that time."""

    reviewer: str
    reason: str
    decided_at: str
    screening_hash: str  # of the records and criteria; the stop ends when they change


def run_test(labels: Sequence[bool], total: int, rule: StoppingRule) -> StoppingTest:
    """`labels` are in reading order, and `total` counts the unread papers too."""
    p_value = missed_target_p_value(labels, total, rule.recall_target)
    return StoppingTest(
        recall_target=rule.recall_target,
        confidence=rule.confidence,
        read=len(labels),
        included=sum(labels),
        unread=total - len(labels),
        p_value=p_value,
        passed=p_value < 1 - Fraction(str(rule.confidence)),
    )


def missed_target_p_value(labels: Sequence[bool], total: int, recall_target: float) -> float:
    require("scipy")
    import numpy as np
    from scipy.stats import hypergeom

    found, unread = sum(labels), total - len(labels)
    fewest_missed = math.floor(found / Fraction(str(recall_target))) + 1 - found
    if fewest_missed > unread:
        return 0.0
    # For each number of includes in the sample, the longest sample gives the lowest p.
    sizes = np.append(np.flatnonzero(labels[::-1]), len(labels))
    hits = np.arange(len(sizes))
    return float(hypergeom.cdf(hits, unread + sizes, fewest_missed + hits, sizes).min())


def stop_log(layout: ProjectLayout, reviewer: str | None) -> LogFile:
    return LogFile(layout.folder_of(reviewer) / STOP_LOG, ("action", *Stop.__struct_fields__))


def read_stops(layout: ProjectLayout) -> dict[str | None, Stop]:
    """Each person's latest stop, unless they have resumed since."""
    stops = {}
    for reviewer in (None, *layout.reviewers()):
        log = stop_log(layout, reviewer)
        for line, row in log.read()[-1:]:
            try:
                if row["action"].strip().casefold() != "resume":
                    stops[reviewer] = msgspec.convert(row, Stop, strict=False)
            except (KeyError, msgspec.ValidationError) as error:
                cause = f"line {line} is not a valid stop ({error})"
                raise UnreadableFileError(str(log.path), cause, line) from error
    return stops
