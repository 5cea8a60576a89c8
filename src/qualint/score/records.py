"""The records in the history. They are only ever added, so two histories merge by their ids.

A new field needs a default; any other change needs a new `FORMAT_VERSION` and a migration.
"""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated, Literal
from uuid import uuid4

from msgspec import Meta, Struct, field

FORMAT_VERSION = 1

Share = Annotated[float, Meta(ge=0, le=1)]
Amount = Annotated[float, Meta(ge=0)]


class Level(StrEnum):
    """From best to worst."""

    LEARNING = "learning"
    OK = "ok"
    WARNING = "warning"
    ANOMALY = "anomaly"
    CRITICAL = "critical"

    @property
    def is_flagged(self) -> bool:
        return self in (Level.ANOMALY, Level.CRITICAL)


class Measurement(Struct, frozen=True):
    name: str
    value: Amount
    source: Literal["given", "git", "agentdb"] = "given"
    tier: str | None = None
    # What was measured, where one thing can be measured twice (a contract, a retried commit).
    subject: str | None = None
    transcript: str | None = None  # the file that a `given` value was read from


class Rating(Struct, frozen=True):
    """A measurement compared with its baseline."""

    measurement: Measurement
    level: Level
    points: int
    baseline: Amount | None = None  # None while it is learning

    @property
    def ratio(self) -> float | None:
        return self.measurement.value / self.baseline if self.baseline else None


class Record(Struct, frozen=True, kw_only=True, tag_field="kind"):
    id: Annotated[str, Meta(min_length=1)] = field(default_factory=lambda: uuid4().hex)
    recorded_at: Annotated[datetime, Meta(tz=True)] = field(
        default_factory=lambda: datetime.now(UTC)
    )


class ScoreRecord(Record, frozen=True, kw_only=True, tag="score"):
    r_factor: Share
    coverage: Share
    band: str | None
    inputs: dict[str, Share]
    origins: dict[str, str] = field(default_factory=dict)
    commit: str | None = None
    branch: str | None = None
    verdict: str | None = None  # of `qualint check`: PASS, FAIL or ERROR


class Checkpoint(Record, frozen=True, kw_only=True, tag="checkpoint"):
    ratings: tuple[Rating, ...] = field(name="judgements")  # its name in stored histories
    commit: str | None = None
    worktree: str = ""  # git's name for a linked worktree; empty for the main one
    areas: tuple[str, ...] = ()  # the folders of its changed files
    pauses: bool = False
    snapshot: str | None = None  # a git ref
    resumes: tuple[str, ...] = ()  # the ids of the pauses that it ended

    @property
    def level(self) -> Level:
        levels = (rating.level for rating in self.ratings)
        return max(levels, key=list(Level).index, default=Level.LEARNING)

    @property
    def flagged(self) -> list[Rating]:
        return [rating for rating in self.ratings if rating.level.is_flagged]


class Release(Record, frozen=True, kw_only=True, tag="release"):
    reason: str
    by: str | None = None
    releases: tuple[str, ...] = ()  # the ids of the pauses that it ended
    accepts: tuple[str, ...] = ()  # the ids of the checkpoints that it added to the baselines


AnyRecord = ScoreRecord | Checkpoint | Release
