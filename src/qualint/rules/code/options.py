"""The settings that the analysis of one file depends on. They are part of its cache key."""

from msgspec import Struct

from qualint.settings import Settings
from qualint.settings.limits import Limits


class CodeOptions(Struct, frozen=True):
    limits: Limits = Limits()
    # Config or .gitattributes says that the file is the project's own, whatever its header says.
    is_handwritten: bool = False


def options_from(settings: Settings, is_handwritten: bool) -> CodeOptions:
    return CodeOptions(settings.limits, is_handwritten)
