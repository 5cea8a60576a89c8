"""Screening options from one source: the flags, a config file, or the last approval."""

from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, structs

from qualint.errors import UnreadableFileError
from qualint.parsing.document import Document, ParseError
from qualint.parsing.yaml import parse_yaml
from qualint.research.formats.values import TRUTHS
from qualint.research.screening.protocol.criteria import Custom, custom_criteria
from qualint.settings.screen import ProjectType, Provider
from qualint.workspace.files import MEBIBYTE, read_text

_MAX_YAML_BYTES = 16 * MEBIBYTE


class Choices(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """None where the source does not set the option."""

    files: tuple[str, ...] | None = None
    question: str | None = None
    project_type: ProjectType | None = None
    custom: Custom | None = None
    auto_include: int | None = None
    auto_exclude: int | None = None
    provider: Provider | None = None
    model: str | None = None
    base_url: str | None = None
    databases: dict[str, str] | None = None
    registers: dict[str, str] | None = None

    def over(self, lower: "Choices") -> "Choices":
        """These choices, with the gaps filled from `lower`."""
        if self.provider and lower.provider not in (None, self.provider):
            lower = structs.replace(lower, model=None, base_url=None)  # another provider's
        given = {name: value for name, value in structs.asdict(self).items() if value is not None}
        names = {kind: self._names_over(lower, kind) for kind in ("databases", "registers")}
        return structs.replace(lower, **given | names)

    def _names_over(self, lower: "Choices", kind: str) -> dict[str, str] | None:
        """Naming one export keeps the names of the others."""
        named = {*(self.databases or ()), *(self.registers or ())}
        kept = {k: v for k, v in (getattr(lower, kind) or {}).items() if k not in named}
        return kept | (getattr(self, kind) or {}) or None


class Validation(Struct, frozen=True):
    """How a person checks the automatic decisions."""

    required: bool = False
    sample_size: Annotated[int, Meta(ge=1)] = 50
    kappa_threshold: Annotated[float, Meta(ge=-1, le=1)] = 0.61


class ProjectFile(Struct, frozen=True):
    """The parts of a review's config.yaml that screening uses."""

    choices: Choices = Choices()
    llm: str | None = None  # may belong to another provider than the chosen one
    validation: Validation = Validation()


def load_yaml(path: Path) -> Document:
    try:
        return parse_yaml(read_text(path, _MAX_YAML_BYTES))
    except ParseError as error:
        raise UnreadableFileError(str(path), str(error)) from error


def read_criteria_file(path: Path) -> Custom:
    if custom := custom_criteria(load_yaml(path).data):
        return custom
    raise UnreadableFileError(str(path), "contains no criteria")


def read_project_file(path: Path) -> ProjectFile:
    if not path.exists():
        return ProjectFile()
    config = _Config(path)
    listed = {key: config.get(Any, f"prisma.{key}_criteria") for key in ("inclusion", "exclusion")}
    custom = config.get(Any, "custom_criteria", "ai_prisma_rubric.custom_criteria") or listed
    choices = Choices(
        question=config.get(str, "project.research_question", "research_question"),
        project_type=config.get(ProjectType, "project_type", "project.project_type"),
        custom=custom_criteria(custom) or None,
        auto_include=config.get(int, "ai_prisma_rubric.score_threshold.auto_include"),
        auto_exclude=config.get(int, "ai_prisma_rubric.score_threshold.auto_exclude"),
    )
    validation = config.get(Validation, "ai_prisma_rubric.human_validation")
    return ProjectFile(choices, config.get(str, "ai_prisma_rubric.llm"), validation or Validation())


class _Config:
    """Other stages own most of the file, so only the keys that are asked for are checked."""

    def __init__(self, path: Path) -> None:
        self._path = str(path)
        self._data = load_yaml(path).data
        if not isinstance(self._data, dict | None):
            raise UnreadableFileError(self._path, "must be a mapping of keys to values")

    def get(self, kind: Any, *names: str) -> Any:
        """The value of the first dotted name that has one."""
        for name in names:
            if (value := self._at(name)) not in (None, ""):
                return self._checked(name, value, kind)
        return None

    def _at(self, name: str) -> Any:
        value = self._data
        for key in name.split("."):
            # YAML reads `key:30` as text, and the default would then apply silently.
            if isinstance(value, str) and f" {key}:" in f" {value}":
                raise UnreadableFileError(self._path, f"`{key}:` needs a plain space after it")
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def _checked(self, name: str, value: Any, kind: Any) -> Any:
        if kind is Validation and isinstance(value, dict):
            # The stages that share the file read it as YAML 1.1, where `yes` is a boolean.
            value = {key: TRUTHS.get(str(item).lower(), item) for key, item in value.items()}
        try:
            return msgspec.convert(value, kind, strict=False)
        except msgspec.ValidationError as error:
            choices = " or ".join(getattr(kind, "__args__", ()))
            cause = f"must be {choices}, not `{value}`" if choices else f"is wrong: {error}"
            raise UnreadableFileError(self._path, f"`{name}` {cause}") from error
