"""The `code` table."""

from typing import Annotated

from msgspec import Meta

from qualint.settings.base import Section
from qualint.settings.models import Model


class CodeSettings(Section, frozen=True):
    """What the code checks should know about the project."""

    validators: Annotated[
        tuple[str, ...],
        Meta(description="The project's own functions, decorators or middleware that validate."),
    ] = ()
    models: Annotated[
        tuple[Model, ...],
        Meta(description="The project's own entry points, sources, sinks and sanitizers."),
    ] = ()
    generated: Annotated[
        tuple[str, ...], Meta(description="Generated files to skip, as .gitignore patterns.")
    ] = ()
    vendored: Annotated[
        tuple[str, ...], Meta(description="Copied libraries to skip, as .gitignore patterns.")
    ] = ()
    handwritten: Annotated[
        tuple[str, ...],
        Meta(description="Files to check even if they look generated, vendored or minified."),
    ] = ()
