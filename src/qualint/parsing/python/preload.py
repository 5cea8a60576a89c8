"""Importing libcst, which is the largest cost of a run on one file."""

import dataclasses
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module


def preload_libcst() -> None:
    """Gives the same library as `import libcst`, in less time. Call it before that import.

    Each of its 160 node classes has its own `__repr__`, `__eq__` and `__hash__`, but does not tell
    `dataclass`, which compiles such methods only to throw them away. Here it is told.
    """
    if "libcst" in sys.modules:
        return
    usual = dataclasses.dataclass
    vars(dataclasses).update(dataclass=partial(_sparing, usual))
    try:
        import_module("libcst")
    finally:
        vars(dataclasses).update(dataclass=usual)


def _sparing(usual: Callable[..., type], cls: type | None = None, /, **options: bool) -> object:
    if cls is None:
        return partial(_sparing, usual, **options)
    has_its_own = vars(cls).keys() >= {"__repr__", "__eq__", "__hash__"}
    return usual(cls, **options | ({"repr": False, "eq": False} if has_its_own else {}))
