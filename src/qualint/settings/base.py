"""What every table of the config shares."""

from msgspec import Struct


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    """A ValueError from `__post_init__` reaches the user as a config error."""
