"""A module cut down to some of its parts, so that libcst parses no more than it must.

A *part* is what can be kept or cut alone: a function or method, with all inside it, or the loose
statements of the module or of a class. A kept method keeps the header of its class.
"""

import ast
from collections.abc import Collection, Iterator
from typing import NamedTuple

from qualint.parsing.python.outline import Function, Region, first_line


class Excerpt(NamedTuple):
    text: str
    line_numbers: list[int]  # of each line, in the file


def parts(region: Region) -> Iterator[list[Region]]:
    """The regions of each part. The first stands for the part."""
    if isinstance(region.node, Function):
        yield list(region.walk())
        return
    direct = set(region.node.body)
    loose = [region]
    for child in region.children:
        if child.node in direct:
            yield from parts(child)
        else:
            loose += child.walk()
    yield loose


def cut(module: Region, lines: list[str], kept: Collection[Region]) -> Excerpt:
    dropped: set[int] = set()
    for statement in _unwanted(module, kept):
        dropped.update(range(first_line(statement, lines), _next_code_line(statement, lines)))
    numbers = [number for number in range(1, len(lines) + 1) if number not in dropped]
    return Excerpt("".join(f"{lines[number - 1]}\n" for number in numbers), numbers)


def _unwanted(region: Region, kept: Collection[Region]) -> Iterator[ast.stmt]:
    inner: dict[ast.AST, Region] = {child.node: child for child in region.children}
    for statement in region.node.body:
        child = inner.get(statement)
        if child is None:
            yield from () if region in kept else (statement,)
        elif not any(each in kept for each in child.walk()):
            yield statement
        elif isinstance(statement, ast.ClassDef):
            yield from _unwanted(child, kept)


def _next_code_line(statement: ast.stmt, lines: list[str]) -> int:
    """Comments after a statement go with it, or they would seem to end the block before it."""
    line = statement.end_lineno or statement.lineno
    while line < len(lines) and lines[line].lstrip()[:1] in ("", "#"):
        line += 1
    return line + 1
