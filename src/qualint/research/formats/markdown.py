"""A Markdown file as one record: its frontmatter, then whatever its prose adds."""

import re

from qualint.parsing.document import ParseError
from qualint.parsing.frontmatter import find_frontmatter, parse_frontmatter
from qualint.research.formats import native
from qualint.research.formats.draft import Draft, collect
from qualint.research.formats.structured import syntax_error, with_repeated_keys
from qualint.research.formats.tree import Part
from qualint.research.record import Format, Reading

_NO_RECORD = (
    "its name does not start with `REF-` and a number, and its frontmatter has no `ref_id`, no "
    "`doi`, and not both a title and authors"
)
_TOP_KEY = re.compile(r"""^["']?(\w++)["']? *+:""", re.MULTILINE)
# Parsing Markdown is slow, so it is done only for a body that may state something.
_PROSE_SIGN = re.compile(
    r"^ {0,3}# ++\*{0,2}REF-|^ {0,3}## +(?:Citation|Document Profile)"
    r"|\*\*(?:Citation|DOI|arXiv|URL|Link|Year|Author|Licen[cs]e)",
    re.M | re.I,
)


def read(path: str, text: str) -> Reading:
    block = find_frontmatter(text, pandoc=True)
    try:
        document = parse_frontmatter(text, pandoc=True)
    except ParseError as error:
        return _broken(path, text[: block.end] if block else text, error)
    body_line = block.body_line if block else 1
    if document and document.data:
        top = Part(document, (), document.data)
        return with_repeated_keys(_read_with_frontmatter(path, top, body_line), document)
    if not native.id_in_name(path):
        return Reading(None, skipped=_NO_RECORD)
    return _with_prose(Draft(path, Format.PROSE), text, body_line)


def _read_with_frontmatter(path: str, top: Part, body_line: int) -> Reading:
    if native.is_template(top):
        return Reading(Format.FRONTMATTER, skipped=native.TEMPLATE)
    if not _is_record(path, set(top.data)):
        return Reading(None, skipped=_NO_RECORD)
    draft = native.draft_of(path, Format.FRONTMATTER, top)
    return _with_prose(draft, top.document.text, body_line)


def _is_record(path: str, keys: set[str]) -> bool:
    described = "title" in keys and not keys.isdisjoint({"authors", "author"})
    return bool(native.id_in_name(path) or keys & {"ref_id", "doi", "DOI"}) or described


def _broken(path: str, frontmatter: str, error: ParseError) -> Reading:
    if native.has_placeholder_id(frontmatter):
        return Reading(Format.FRONTMATTER, skipped=native.TEMPLATE)
    if _is_record(path, set(_TOP_KEY.findall(frontmatter))):
        return syntax_error(Format.FRONTMATTER, "frontmatter", error)
    return Reading(None, skipped=_NO_RECORD)


def _with_prose(draft: Draft, text: str, body_line: int) -> Reading:
    stated = set(draft.lines)
    if not stated:  # frontmatter that holds only stored results, say
        draft.fields["format"] = Format.PROSE
    # The file's name outranks an id in a heading that was copied from another file.
    draft.set("id", native.id_in_name(draft.fields["path"]), 1)
    text = text.replace("\xa0", " ")  # typed by accident after a heading's `#`
    if _PROSE_SIGN.search(text):
        from qualint.research.formats import prose

        prose.add_fields(draft, text, body_line, stated)
    draft.fields["from_prose"] = tuple(sorted(draft.lines.keys() - stated - {"id"}))
    return collect(draft.fields["format"], [draft])
