"""Merged settings: defaults < quality-agent.yaml < qualint's config < environment < flags."""

import logging
from collections.abc import Mapping
from datetime import date
from fractions import Fraction
from functools import cached_property
from typing import Any

import msgspec
from msgspec import Struct, field

from qualint.errors import QualintError
from qualint.research.lookups.options import LookupOptions
from qualint.research.quality import rubric
from qualint.settings.sources import SourceSettings
from qualint.wording import did_you_mean
from qualint.workspace.repository import Repository

AGENT_CONFIG = ".aiwg/research/config/quality-agent.yaml"
THRESHOLD_VARIABLE = "AIWG_QUALITY_THRESHOLD"
TTL_VARIABLE = "AIWG_QUALITY_CACHE_TTL"

log = logging.getLogger("qualint")

Table = dict[str, Any]


class Bands(Struct, frozen=True):
    high_quality: int = 70
    moderate_quality: int = 50
    approval: float | None = None

    def __post_init__(self) -> None:
        if self.moderate_quality > self.high_quality:
            raise ValueError(
                f"`moderate_quality` ({self.moderate_quality}) must not be above"
                f" `high_quality` ({self.high_quality})"
            )

    def band(self, score: int) -> str:
        if score >= self.high_quality:
            return "High"
        return "Moderate" if score >= self.moderate_quality else "Low"


class GradeOptions(Struct, frozen=True):
    starting_level: dict[str, str] = {}
    downgrade_factors: tuple[str, ...] = rubric.DOWNGRADES
    upgrade_factors: tuple[str, ...] = tuple(rubric.UPGRADE_STEPS)

    def __post_init__(self) -> None:
        for design, level in self.starting_level.items():
            if rubric.level_named(level) is None:
                raise ValueError(f"`{design}` must start at one of {', '.join(rubric.LEVELS)}")
        unknown = set(self.downgrade_factors).difference(rubric.DOWNGRADES)
        unknown |= set(self.upgrade_factors).difference(rubric.UPGRADE_STEPS)
        if unknown:
            hint = did_you_mean(min(unknown), [*rubric.DOWNGRADES, *rubric.UPGRADE_STEPS])
            raise ValueError(f"`{min(unknown)}` is not a GRADE factor.{hint}")


class ReportOptions(Struct, frozen=True):
    max_report_words: int = 500
    include_strengths: bool = True
    include_limitations: bool = True
    include_recommendations: bool = True


class Policy(Struct, frozen=True, dict=True):
    as_of: date | None = None  # None means today
    require_doi: bool = True
    require_license: bool = True
    minimum_metadata_fields: int = 5
    dimension_weights: dict[str, float] = field(default_factory=rubric.DEFAULT_WEIGHTS.copy)
    thresholds: Bands = field(default_factory=Bands)
    grade: GradeOptions = field(default_factory=GradeOptions)
    apis: LookupOptions = field(default_factory=LookupOptions)
    reporting: ReportOptions = field(default_factory=ReportOptions)

    @cached_property
    def assessment_date(self) -> date:
        return self.as_of or date.today()

    @property
    def threshold(self) -> float:
        approval = self.thresholds.approval
        return self.thresholds.high_quality if approval is None else approval

    @cached_property
    def weights(self) -> dict[str, Fraction]:
        """Exact, and summing to exactly 1. The five standard dimensions come first."""
        stated = dict.fromkeys(rubric.DEFAULT_WEIGHTS, Fraction(0))
        for name, weight in self.dimension_weights.items():
            stated[name.lower() if name.lower() in stated else name] = Fraction(str(weight))
        total = sum(stated.values()) or 1
        return {name: weight / total for name, weight in stated.items()}

    def with_threshold(self, threshold: float) -> "Policy":
        bands = msgspec.structs.replace(self.thresholds, approval=threshold)
        return msgspec.structs.replace(self, thresholds=bands)


def load_policy(
    settings: SourceSettings,
    repository: Repository,
    environment: Mapping[str, str],
    isolated: bool = False,
) -> Policy:
    agent = {} if isolated else _agent_config(repository)
    layers = [agent, msgspec.to_builtins(settings), _variables(environment)]
    merged: Table = {}
    for layer in layers:
        _overlay(merged, layer)
    try:
        return msgspec.convert(merged, Policy)
    except msgspec.ValidationError as error:
        place = f" or {AGENT_CONFIG}" if agent else ""
        raise QualintError(f"The `sources` settings{place}: {error}") from error


def _overlay(below: Table, above: Table) -> None:
    for key, value in above.items():
        # Weights that sum to 1 are one value: two sets of them cannot be mixed.
        if isinstance(value, dict) and key != "dimension_weights":
            _overlay(below.setdefault(key, {}), value)
        elif value is not None:
            below[key] = value


def _variables(environment: Mapping[str, str]) -> Table:
    def stated(name: str, most: float, meaning: str) -> float | None:
        text = environment.get(name, "").strip()
        value = rubric.number(text)
        if text and (value is None or not 0 <= value <= most):
            raise QualintError(f"{name} is `{text}`, but must be {meaning}.")
        return value

    return {
        "thresholds": {"approval": stated(THRESHOLD_VARIABLE, 100, "a score from 0 to 100")},
        "apis": {"cache_ttl_hours": stated(TTL_VARIABLE, float("inf"), "a number of hours")},
    }


def _agent_config(repository: Repository) -> Table:
    # The folder is often kept out of git, and the file counts all the same.
    if not (repository.is_file(AGENT_CONFIG) or (repository.root / AGENT_CONFIG).is_file()):
        return {}
    from qualint.parsing.document import ParseError
    from qualint.parsing.yaml import parse_yaml

    try:
        table = _mapping(parse_yaml(repository.read_text(AGENT_CONFIG)).data, "the file")
        table = _mapping(table.get("quality_agent", table), "`quality_agent`")
        table |= _mapping(table.pop("fair", None), "`fair`")
        known = _known_keys(table, msgspec.to_builtins(SourceSettings()))
        checked: Table = msgspec.to_builtins(msgspec.convert(known, SourceSettings, strict=False))
    except (ParseError, msgspec.ValidationError) as error:
        raise QualintError(f"{AGENT_CONFIG}: {error}") from error
    return checked


def _mapping(value: Any, name: str) -> Table:
    if not isinstance(value, dict | None):
        raise QualintError(f"{AGENT_CONFIG}: {name} must be a YAML mapping.")
    return dict(value or {})


def _known_keys(table: Table, defaults: Table) -> Table:
    """Other tools read this file too, so an unknown key is only a warning."""
    known: Table = {}
    for key, value in table.items():
        if key not in defaults or key in ("paths", "venue_rankings"):
            hint = "" if key in defaults else did_you_mean(key, defaults)
            log.warning("%s: `%s` is not read from this file.%s", AGENT_CONFIG, key, hint)
        elif isinstance(value, dict) and isinstance(defaults[key], dict):
            known[key] = _known_keys(value, defaults[key])
        elif value is not None:
            known[key] = value
    return known
