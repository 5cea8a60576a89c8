"""The code rules. Each module here defines `CHECKER`, and is found without being listed."""

import pkgutil
from functools import cache
from importlib import import_module
from typing import Any

from qualint.rules.code.checker import Checker


@cache
def checkers() -> dict[str, Checker[Any]]:
    """By module name."""
    names = sorted(module.name for module in pkgutil.iter_modules(__path__))
    return {name: import_module(f"{__name__}.{name}").CHECKER for name in names}
