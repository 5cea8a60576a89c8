"""What the check needs to know of a file, in terms that fit both languages."""

from msgspec import Struct

from qualint.model import Finding

Imported = tuple[str, str]  # a specifier and a name
Comment = tuple[int, str]  # a line and the text without its comment marks


class Stub(Struct):
    """A function or class with no code, or with only a constant `return` or a `raise`."""

    name: str
    line: int
    comments: list[Comment]
    is_abstract: bool = False


class Function(Struct):
    """A test, or a function that a test may call."""

    name: str
    line: int
    end_line: int
    words: set[str]  # the names and attributes that it mentions, outside constant assertions
    is_test: bool = False
    may_assert: bool = False
    constant_line: int | None = None  # of an assertion that cannot fail


class Tests(Struct, array_like=True):
    """The functions of a file that assert nothing, unless one of these imported names does."""

    pending: list[tuple[Finding, list[Imported]]] = []
    helpers: dict[str, list[Imported]] = {}
