"""A merged source, with what the rules need to report on it."""

from dataclasses import dataclass
from typing import Any

from qualint.model import Finding, Rule, Severity
from qualint.research.quality.policy import Policy
from qualint.research.roles import Role
from qualint.research.source import Source


@dataclass(frozen=True)
class SourceContext:
    source: Source
    role: Role
    policy: Policy
    involves: tuple[str, ...] = ()  # its other files, including deleted ones
    licence_file: str | None = None  # next to the project's own metadata file

    @property
    def name(self) -> str:
        return self.source.id if self.role is Role.SOURCE else self.source.path

    def finding(self, rule: Rule, field: str, message: str, **details: Any) -> Finding:
        """A finding at this field's value, or else at the start of the record."""
        path, line = self.source.place_of(field)
        return rule.finding(
            path, line, message, subject=self.name, involves=self.involves, **details
        )

    def absence(
        self, rule: Rule, message: str, *, lenient: bool = False, **details: Any
    ) -> Finding:
        """A finding that a value is missing. For prose it is a warning: the text may state it."""
        if lenient or self.source.is_prose:
            details["severity"] = Severity.WARNING
        return self.finding(rule, "", message, **details)
