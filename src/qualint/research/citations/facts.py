"""What one file of a manuscript declares. It depends only on the file's path and bytes."""

from msgspec import Struct

# `Mention.command` in Markdown. A citation without brackets looks like a user's handle.
BARE, BRACKETED = "@", "[@"
UNKNOWN = "#"  # the value of a constant that depends on something else


class Mention(Struct, frozen=True, array_like=True):
    """A citation key or a file name, as written."""

    text: str
    line: int
    column: int = 1
    command: str = ""  # `citep`, `addbibresource`
    # The LaTeX commands and environments around it, and conditionals such as `if ifdraft == true`.
    inside: tuple[str, ...] = ()


class FileFacts(Struct, kw_only=True, omit_defaults=True):
    is_main: bool = False  # it is compiled by itself, unless another file includes it
    citations: list[Mention] = []
    bibliographies: list[Mention] = []
    includes: list[Mention] = []
    inline_keys: list[str] = []  # from `\bibitem`, `filecontents` or a `references` list
    embedded_files: list[str] = []  # bibliographies whose text is in this file
    generated_files: list[str] = []  # bibliographies that its code writes
    other_key_source: str = ""  # a filter or package that supplies keys which qualint cannot see
    error: str = ""  # why the file's settings could not be read

    # LaTeX
    uses_biblatex: bool = False
    discarding: list[str] = []  # commands and environments that drop their content
    citing_macros: list[str] = []  # the author's own citation commands
    constants: dict[str, str] = {}  # switches, and macros that expand to plain text

    # Markdown and project files
    labels: list[str] = []  # what cross-references can point to
    label_prefixes: list[str] = []  # of cross-references, beyond the built-in ones
    is_book: bool = False  # all chapters share their bibliographies
    chapters: list[str] = []  # the files or patterns to render; empty means the default ones
    searches_subfolders: bool = False
