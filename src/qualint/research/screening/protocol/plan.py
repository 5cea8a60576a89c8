"""Combines the flags, environment, config files and last approval into a plan for a run."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import cast, get_args

from msgspec import structs

from qualint.errors import QualintError
from qualint.research.screening.intake.collection import SourceNames
from qualint.research.screening.layout import ProjectLayout
from qualint.research.screening.protocol.choices import Choices, Validation, read_project_file
from qualint.research.screening.protocol.criteria import Criteria, custom_criteria
from qualint.research.screening.protocol.rubric import DEFAULT_THRESHOLDS
from qualint.research.screening.providers.catalogue import Model, belongs_to, choose_model
from qualint.research.screening.providers.endpoint import Endpoint, Environment, find_endpoint
from qualint.settings.screen import Provider, ScreenSettings
from qualint.wording import squeezed


@dataclass(frozen=True)
class Plan:
    layout: ProjectLayout
    files: tuple[Path, ...]  # empty for the project's own
    names: SourceNames
    criteria: Criteria
    model: Model
    endpoint: Endpoint
    validation: Validation
    settings: ScreenSettings


def make_plan(
    layout: ProjectLayout, flags: Choices, approved: Choices, settings: ScreenSettings
) -> Plan:
    """Flags win, then the environment, config.yaml, the settings, and the approval's flags."""
    environment = Environment(layout.root / ".env")
    project = read_project_file(layout.root / "config.yaml")
    provider = flags.provider or _unflagged_provider(environment, settings, approved)
    llm = project.llm if project.llm and belongs_to(provider, project.llm) else None
    chosen = structs.replace(flags, provider=provider)
    for lower in (structs.replace(project.choices, model=llm), _choices_of(settings), approved):
        chosen = chosen.over(lower)
    return Plan(
        layout,
        tuple(Path(os.path.normpath(layout.root / name)) for name in chosen.files or ()),
        SourceNames(chosen.databases or {}, chosen.registers or {}),
        _criteria(chosen),
        choose_model(provider, chosen.model, settings.models),
        find_endpoint(provider, environment, flags.base_url, chosen.base_url),
        project.validation,
        settings,
    )


def _unflagged_provider(
    environment: Environment, settings: ScreenSettings, approved: Choices
) -> Provider:
    name = environment.value("LLM_PROVIDER").lower()
    if name and name not in get_args(Provider):
        known = ", ".join(get_args(Provider))
        raise QualintError(f"LLM_PROVIDER is `{name}`, but it must be one of: {known}.")
    return cast(Provider, name) if name else settings.provider or approved.provider or "groq"


def _choices_of(settings: ScreenSettings) -> Choices:
    return Choices(
        question=settings.question,
        project_type=settings.project_type,
        custom=custom_criteria(settings.criteria) or None,
        auto_include=settings.auto_include,
        auto_exclude=settings.auto_exclude,
        provider=settings.provider,
        model=settings.model,
        base_url=settings.base_url,
        databases=settings.databases or None,
        registers=settings.registers or None,
    )


def _criteria(chosen: Choices) -> Criteria:
    question = squeezed(chosen.question or "")
    if not question:
        raise QualintError(
            "There is no research question. Give --question, or set `project.research_question` "
            "in the project's config.yaml."
        )
    project_type = chosen.project_type or "systematic_review"
    threshold = chosen.auto_include
    return Criteria(
        question=question,
        project_type=project_type,
        auto_include=DEFAULT_THRESHOLDS[project_type] if threshold is None else threshold,
        auto_exclude=chosen.auto_exclude or 0,
        custom=chosen.custom or {},
    )
