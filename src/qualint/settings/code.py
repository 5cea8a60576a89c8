"""The `limits` and `code` tables."""

from typing import Annotated

from msgspec import Meta

from qualint.settings.base import Section


class Limits(Section, frozen=True):
    """The limits of the code checks, the same in every language."""

    function_lines: Annotated[
        int, Meta(ge=2, description="A function must have fewer code lines than this.")
    ] = 30
    ternary_depth: Annotated[int, Meta(ge=1, description="How deep ternaries may nest.")] = 2
    complexity: Annotated[int, Meta(ge=1, description="The highest cyclomatic complexity.")] = 10
    duplicate_copies: Annotated[
        int, Meta(ge=2, description="In how many places logic must stand to be reported.")
    ] = 3
    duplicate_statements: Annotated[
        int, Meta(ge=2, description="The fewest statements in a duplicate, nested ones included.")
    ] = 5
    duplicate_tokens: Annotated[
        int, Meta(ge=1, description="The fewest tokens in a duplicate.")
    ] = 50


class CodeSettings(Section, frozen=True):
    """What the code checks should know about the project."""

    validators: Annotated[
        tuple[str, ...],
        Meta(description="The project's own functions, decorators or middleware that validate."),
    ] = ()
