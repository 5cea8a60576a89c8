"""The rules of the code checks, one module a check. A rule is the same in every language."""

from qualint.model import Rule
from qualint.rules.code.declared import (
    edge_cases,
    error_handling,
    input_validation,
)

_MODULES = (input_validation, edge_cases, error_handling)

RULES = tuple(
    value for module in _MODULES for value in vars(module).values() if isinstance(value, Rule)
)
