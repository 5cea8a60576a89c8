"""A merged record as the rules see it."""

from dataclasses import dataclass
from typing import Any

from qualint.model import Finding, Rule, Severity
from qualint.research.collection import Source
from qualint.research.quality.policy import Policy
from qualint.research.roles import Role


@dataclass(frozen=True)
class Subject:
    source: Source
    role: Role
    policy: Policy
    involves: tuple[str, ...] = ()  # its other files, and deleted ones that bore on it
    licence_file: str | None = None  # beside an own file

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
        """A finding that a value is missing. Prose may hold it in words that we cannot read."""
        if lenient or self.source.is_prose:
            details["severity"] = Severity.WARNING
        return self.finding(rule, "", message, **details)
