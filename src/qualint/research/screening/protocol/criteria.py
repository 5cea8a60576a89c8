"""What a person approves: the question, the custom criteria and the thresholds."""

from msgspec import Struct

from qualint.errors import QualintError
from qualint.research.screening.hashing import digest
from qualint.research.screening.protocol.rubric import HIGHEST_TOTAL
from qualint.wording import squeezed

Custom = dict[str, tuple[str, ...]]  # criteria by heading: `include`, `exclude`, or any other

_HEADINGS = {
    "inclusion": "include",
    "inclusion_criteria": "include",
    "exclusion_criteria": "exclude",
    "exclusion": "exclude",
}


class Criteria(Struct, frozen=True, kw_only=True):
    question: str
    project_type: str
    auto_include: int
    auto_exclude: int = 0
    custom: Custom = {}

    def __post_init__(self) -> None:
        if self.auto_include > HIGHEST_TOTAL:
            raise QualintError(
                f"The auto-include threshold is {self.auto_include}, but no paper can score more "
                f"than {HIGHEST_TOTAL}. It is a total of points, not a percentage."
            )
        if self.auto_include < self.auto_exclude:
            raise QualintError(
                f"The auto-include threshold ({self.auto_include}) is below the auto-exclude "
                f"threshold ({self.auto_exclude})."
            )

    @property
    def fingerprint(self) -> str:
        return digest(self.question, self.custom, self.auto_include, self.auto_exclude)

    @property
    def query(self) -> str:
        """The text that papers are ranked against."""
        return " ".join((self.question, *self.custom.get("include", ())))


def custom_criteria(data: object) -> Custom:
    """Headings and their lines, from an object of any shape."""
    merged: Custom = {}
    for key, value in data.items() if isinstance(data, dict) else [("criteria", data)]:
        name = key.strip().casefold()
        heading = _HEADINGS.get(name, name)
        if lines := _lines(value):
            merged[heading] = (*merged.get(heading, ()), *lines)
    return merged


def _lines(value: object) -> list[str]:
    if isinstance(value, dict):
        return [f"{key}: {line}" for key, item in value.items() for line in _lines(item)]
    if isinstance(value, list | tuple):
        return [line for item in value for line in _lines(item)]
    text = "" if value is None else squeezed(str(value))
    return [text] if text else []
