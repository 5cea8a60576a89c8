"""A profile's schema, and how one is loaded. `a-team.toml` explains the values."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from qualint.errors import QualintError, UnreadableFileError
from qualint.rules.team.checks import TITLES
from qualint.rules.team.words import Words
from qualint.settings import Settings
from qualint.settings.base import Section
from qualint.wording import did_you_mean
from qualint.workspace.files import MEBIBYTE, read_file
from qualint.workspace.repository import Repository
from qualint.workspace.text import decode

BUILT_IN = "a-team"

Name = Annotated[str, Meta(min_length=1)]
NameList = tuple[Name, ...]
Limit = Annotated[int, Meta(ge=0, le=1_000_000)]


class Files(Section, frozen=True):
    charter: Name
    also_required: NameList
    stamp: Name
    entry_skill: Name
    mandatory_rules: NameList
    contract: Name
    clause_prefix: Name
    design_logs: Name


class Limits(Section, frozen=True):
    agent_lines: Limit
    skill_lines: Limit
    rule_lines: Limit
    clauses: Annotated[int, Meta(ge=0, le=1000)]
    small_team: Limit
    trigger_words: Limit
    trigger_characters: Limit


class Fields(Section, frozen=True):
    """Frontmatter keys, and labels in the text."""

    agent: NameList
    agent_advised: NameList
    skill: NameList
    rule: NameList
    entry_skill: NameList
    entry_tools: NameList
    attribution: NameList
    origin: Name
    integration: Name
    applies_to: NameList
    trigger: NameList
    tier_1_justification: NameList


class Sections(Section, frozen=True):
    agent_order: NameList
    agent_required: NameList
    slots: dict[str, NameList]
    tier_1: Name
    tier_1_may_omit: NameList
    tier_1_slots: dict[str, NameList]
    examples: Name
    example_kinds: NameList
    coordinator: NameList
    subordinates: Name
    parallelism: Name
    duties: Name
    collaboration: Name
    upstream: Name
    downstream: Name
    uncertainty: Name
    messages: Name
    agent_teams_required: NameList
    rule_required: NameList
    applicability: Name
    rule_content: Name
    violations: Name
    exceptions: Name
    skill_users: NameList
    attribution: Name
    scope: NameList
    out_of_scope: NameList


class SettingsPolicy(Section, frozen=True):
    objects: NameList
    allowed_tools: NameList
    banned_programs: NameList
    broad_patterns: NameList
    destructive: NameList
    runners: NameList
    runner_verbs: NameList
    agent_teams_flag: Name


class Vocabulary(Section, frozen=True):
    negation: Words
    group: Words
    nobody: Words
    outsider: Words
    filler: NameList
    coordinator: Name
    process_reviewer: Words
    process_duty: Words
    reviewer: Words
    reviewer_folders: NameList
    programmer: Words
    code_review: Words
    batch_size: Words
    batch: Words
    no_exceptions: Words
    stray_tags: NameList
    unfinished: Words
    about_markers: Words
    duty_lead_in: Words
    coordinating: Words
    making: Words
    code: Words
    deployment_title: Words
    main_session: Words
    worklog_title: Words
    worklog: Words
    precedence: Words
    spawn: Words
    condition: Words
    ban: Words
    adopt: Words
    urgent: Words
    grades: Words
    safety: Words
    style: Words
    trigger_start: Words
    vague: Words
    agent_teams: Words
    subagent_mode: Words
    known_limitations: Words
    readiness: Words


class Profile(Section, frozen=True):
    """The names, limits and words of qualint's team checklist. Every key may be left out."""

    version: Literal[1]
    skip: NameList
    files: Files
    limits: Limits
    fields: Fields
    sections: Sections
    settings: SettingsPolicy
    words: Vocabulary

    def __post_init__(self) -> None:
        for number in self.skip:
            if number not in TITLES:
                raise ValueError(f"Unknown checklist item in `skip`: `{number}`.")


def built_in_text() -> str:
    return Path(__file__).with_name(f"{BUILT_IN}.toml").read_text(encoding="utf-8")


def load_profile(settings: Settings, repository: Repository) -> Profile:
    """The built-in profile, overridden by the user's profile file and settings."""
    name = settings.profile or BUILT_IN
    own = {} if name == BUILT_IN else _read(name, repository)
    table = _merged(tomllib.loads(built_in_text()), own)
    if settings.team.entry_skill:
        table = _merged(table, {"files": {"entry_skill": settings.team.entry_skill}})
    try:
        return msgspec.convert(table, Profile, dec_hook=_as_words)
    except msgspec.ValidationError as error:
        from qualint.parsing.schemas import schema_problems

        problems = [problem.message for problem in schema_problems(profile_schema(), own)]
        raise QualintError(f"{name}: {' '.join(problems) or error}") from error


def _merged(base: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """Key by key in each table. A list, or a table within a table, is replaced whole."""
    tables = [k for k in own if isinstance(own[k], dict) and isinstance(base.get(k), dict)]
    return base | own | {key: base[key] | own[key] for key in tables}


def profile_schema() -> dict[str, Any]:
    """What `schemas/team-profile.schema.json` holds."""
    words = {"type": "array", "items": {"type": "string"}}
    schema = msgspec.json.schema(Profile, schema_hook=lambda _type: words)
    for definition in schema["$defs"].values():
        del definition["required"]
    top = schema["$defs"].pop("Profile")
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, **top, "$defs": schema["$defs"]}


def _as_words(_type: type, value: object) -> Words:
    return Words(msgspec.convert(value, tuple[str, ...]))


def _read(name: str, repository: Repository) -> dict[str, Any]:
    try:
        return tomllib.loads(decode(_bytes_of(name, repository)).text)
    except UnreadableFileError as error:
        raise QualintError(f"{name}: {error.cause}") from error
    except (ValueError, RecursionError) as error:
        raise QualintError(f"{name}: not valid TOML: {error}") from error


def _bytes_of(name: str, repository: Repository) -> bytes:
    """From the repository, as it will be committed; else from its folder, or the current one."""
    if not Path(name).anchor and repository.is_file(name):
        return repository.read_bytes(name, MEBIBYTE)
    for file in (repository.root / name, Path(name)):
        if file.exists():
            return read_file(file, MEBIBYTE)
    hint = did_you_mean(name, [BUILT_IN])
    raise QualintError(f"Unknown profile `{name}`: expected `{BUILT_IN}` or a file.{hint}")
