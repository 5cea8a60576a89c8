"""Validates a record in qualint's own format against schemas/source-metadata.schema.json."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from qualint.parsing.document import path_label
from qualint.parsing.schemas import SchemaChecker, bundled_schema
from qualint.research.formats.values import TRUTHS, is_absent, truth
from qualint.research.quality import rubric
from qualint.research.record import Record
from qualint.wording import nearest

SCHEMA = "source-metadata.schema.json"

_BLOCKS = ("appraisal", "grade")


class SchemaViolation(Struct, frozen=True):
    line: int
    message: str
    field: str
    is_bad_value: bool  # False if the field is merely ignored, because of its type or spelling


def with_whole_grade(record: Record) -> Record:
    """The record with AIWG's lists of factors in its GRADE block, and one spelling of true."""
    stated = {
        key: _as_boolean(word)
        for key, word in record.grade.items()
        # `none` is a rating only for a downgrade factor.
        if key in rubric.DOWNGRADES or word.lower() != "none"
    }
    return replace(record, grade=_upstream_grade(record.raw.get("quality_assessment")) | stated)


def schema_violations(record: Record) -> Iterator[SchemaViolation]:
    data = {key: value for key, value in record.raw.items() if not _is_empty(value)}
    for name in _BLOCKS:
        block: Mapping[str, str] = getattr(record, name)
        if isinstance(data.get(name, {}), dict):
            data[name] = _nested(data.get(name, {})) | {k: _typed(v) for k, v in block.items()}
        yield from _misspelt_keys(record, name, block)
    for problem in _checker().problems(data):
        is_in_block = len(problem.path) > 1 and problem.path[0] in _BLOCKS
        name = path_label(problem.path[: 2 if is_in_block else 1])
        yield SchemaViolation(record.line_of(name), problem.message, name, is_in_block)


@cache
def _checker() -> SchemaChecker:
    return SchemaChecker(bundled_schema(SCHEMA))


def _misspelt_keys(
    record: Record, name: str, block: Mapping[str, str]
) -> Iterator[SchemaViolation]:
    """Other keys are allowed, for notes and custom dimensions; but a typo would lose a rating."""
    known = bundled_schema(SCHEMA)["properties"][name]["properties"]
    for key in block:
        meant = None if key in known or key in rubric.DECLARED_RESULTS else nearest(key, known)
        if meant and meant not in block and abs(len(meant) - len(key)) <= 2 and meant[0] == key[0]:
            message = f"`{name}.{key}` is not a known field. Did you mean `{meant}`?"
            yield SchemaViolation(record.line_of(f"{name}.{key}"), message, f"{name}.{key}", False)


def _as_boolean(word: str) -> str:
    """People write `yes`, which YAML 1.1 took for true."""
    value = truth(word)
    return word if value is None else str(value).lower()


def _typed(word: str) -> str | bool | float:
    number = rubric.number(word)
    return TRUTHS.get(word, rubric.fold(word)) if number is None else number


def _nested(block: Mapping[str, Any]) -> dict[str, Any]:
    """The lists and mappings of a block, which a record does not keep."""
    return {key: value for key, value in block.items() if value and isinstance(value, list | dict)}


def _is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, str) and is_absent(value))


def _upstream_grade(assessment: Any) -> dict[str, str]:
    if not isinstance(assessment, dict):
        return {}
    grade = {k: str(assessment[k]) for k in rubric.DECLARED_RESULTS if assessment.get(k)}
    lists = {"downgrade_factors": rubric.DOWNGRADES, "upgrade_factors": tuple(rubric.UPGRADE_STEPS)}
    for key, factors in lists.items():
        stated = assessment.get(key)
        words = stated if isinstance(stated, list) else [stated]
        grade |= {name: "true" for word in words if (name := rubric.fold(str(word))) in factors}
    return grade
