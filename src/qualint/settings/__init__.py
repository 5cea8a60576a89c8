"""Typed settings, and nothing else. `schemas/config.schema.json` is generated from them."""

from typing import Annotated, Any, Literal

from msgspec import Meta, field

from qualint.model import Severity
from qualint.settings.agents import AgentSettings
from qualint.settings.base import Section
from qualint.settings.code import CodeSettings
from qualint.settings.limits import Limits
from qualint.settings.score import ScoreSettings
from qualint.settings.screen import ScreenSettings
from qualint.settings.sources import SourceSettings
from qualint.settings.team import TeamSettings


class Override(Section, frozen=True):
    """Settings for some paths. Where several overrides match a file, the later one wins."""

    paths: Annotated[
        tuple[str, ...],
        Meta(min_length=1, description="The files that it applies to, as .gitignore patterns."),
    ]
    select: Annotated[
        tuple[str, ...], Meta(description="The rules, check ids or id prefixes to run there.")
    ] = ()
    ignore: Annotated[
        tuple[str, ...], Meta(description="More rules, check ids or id prefixes to leave out.")
    ] = ()
    severities: Annotated[
        dict[str, Severity], Meta(description="The severity of a rule, a check or an id prefix.")
    ] = field(default_factory=dict)
    # Plain tables, so that a key which is left out keeps its value from the top level.
    limits: Annotated[dict[str, Any], Meta(extra_json_schema={"$ref": "#/$defs/Limits"})] = field(
        default_factory=dict
    )
    code: Annotated[dict[str, Any], Meta(extra_json_schema={"$ref": "#/$defs/CodeSettings"})] = (
        field(default_factory=dict)
    )


class Settings(Section, frozen=True):
    """`[tool.qualint]` in pyproject.toml, or the whole of qualint.toml."""

    version: Annotated[Literal[1], Meta(description="The version of the config format.")] = 1
    select: Annotated[
        tuple[str, ...], Meta(description="Rules, check ids or id prefixes to run. Default: all.")
    ] = ()
    ignore: Annotated[
        tuple[str, ...], Meta(description="Rules, check ids or id prefixes to leave out.")
    ] = ()
    exclude: Annotated[
        tuple[str, ...], Meta(description="Files never to check, as .gitignore patterns.")
    ] = ()
    per_path_ignores: Annotated[
        dict[str, tuple[str, ...]],
        Meta(description="For each .gitignore pattern, the rules or checks to leave out there."),
    ] = field(default_factory=dict)
    severities: Annotated[
        dict[str, Severity], Meta(description="The severity of a rule, a check or an id prefix.")
    ] = field(default_factory=dict)
    strict: Annotated[bool, Meta(description="Let warnings and MANUAL rows fail the run.")] = False
    profile: Annotated[
        str | None, Meta(description="A team checklist: `a-team`, or the path of a profile file.")
    ] = None
    baseline: Annotated[str, Meta(description="The baseline file.")] = "qualint-baseline.jsonl"
    limits: Limits = field(default_factory=Limits)
    code: CodeSettings = field(default_factory=CodeSettings)
    agents: AgentSettings = field(default_factory=AgentSettings)
    team: TeamSettings = field(default_factory=TeamSettings)
    sources: SourceSettings = field(default_factory=SourceSettings)
    score: ScoreSettings = field(default_factory=ScoreSettings)
    screen: ScreenSettings = field(default_factory=ScreenSettings)
    overrides: Annotated[
        tuple[Override, ...], Meta(description="Limits, severities and selection for some paths.")
    ] = ()
