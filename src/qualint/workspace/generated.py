"""Recognises generated, copied and minified code by its content."""

import re

from qualint.workspace.copies import STATIC_FOLDER
from qualint.workspace.file_kinds import FileKind
from qualint.workspace.text import decode

_JAVASCRIPT = (".js", ".mjs", ".cjs", ".jsx")
_HEADER_BYTES = 16 * 1024
_LONG_LINE = 500
_BYTES_PER_PUNCTUATION = 100  # minified code has one in about ten

_COMMENTS = re.compile(r"(?:\s+|(?:#|//)[^\n]*|/\*.*?\*/|<!--.*?-->)*+", re.DOTALL)
_DOCSTRING = re.compile(r"""r?("{3}|'{3})(.*?)\1""", re.DOTALL)
_COMMENT_MARKS = re.compile(r"^[^\w@\n]+|[^\w.!)\n]+$", re.MULTILINE)
_WRAPPED_LINE = re.compile(r"(?<=[\w,])\n(?=[a-z])")
_SENTENCE_END = re.compile(
    r"\n|[.!;]+(?:\s+|$)|[-–—|,:(]+\s*(?=(?:please )?do not )"
    r"|\b(?:warning|note|notice|attention|important|caution)\b\W+",
    re.IGNORECASE,
)
_FUNCTION_DOC = re.compile(r"/\*\*(?:(?!\*/).)*?@(?:param|returns?)\b.*", re.DOTALL)

_HOW = r"(?:(?:auto|automatically|machine|programmatically|code)[- ]?)?"
_THIS_FILE = r"(?:file|code|source|module|class|script|client|types?|contents?)"
# Each is matched against a whole sentence, so that it is about this file, not about other things.
_IS_GENERATED = re.compile(
    rf"(?:(?:the |this |these )(?:\w+ ){{0,2}}{_THIS_FILE} (?:is|was|are|were|has been) "
    rf"|this is an? |{_THIS_FILE} )?{_HOW}generated(?: {_THIS_FILE}| automatically)*"
    r"(?:(?: (?:by|from|with|using|via|on|at|and|do not)|,|:| -+) .*)?",
    re.IGNORECASE,
)
_DO_NOT_EDIT = re.compile(
    r"(?:please )?(?:do not|don't|never) (?:manually |directly )?(?:edit|modify|change)"
    rf"(?: it| (?:this|the) {_THIS_FILE})?(?: manually| directly| by hand)?",
    re.IGNORECASE,
)
_WILL_BE_REWRITTEN = re.compile(r"generat|overwritten|will be lost", re.IGNORECASE)
# No generator will write these files again, so they are maintained like any other.
_WRITTEN_ONCE = re.compile(
    r"\b(?:by|with|using|via)\b.{0,30}\b(?:claude|chatgpt|gpt|copilot|cursor|codex|gemini|devin"
    r"|aider|windsurf|cline|kiro|lovable|replit|v0(?!\.\d)|llm|ai|assistant|agent|scaffold\w*)\b"
    r"|(?:feel free|safe) to (?:edit|modify)|(?:edit|modify|customi[sz]e) (?:it )?as needed",
    re.IGNORECASE,
)
# The first code in the output of webpack and esbuild. A licence banner may come before it.
_BUNDLE = re.compile(
    r"""(?:"use strict";\s*)?(?:\(function webpackUniversalModuleDefinition"""
    r"""|\(\w+(?:\[["']|\.)webpack(?:Jsonp|Chunk)|[^\n]{0,40}// webpackBootstrap"""
    r"""|var (?:__webpack_(?:require|modules)__ =|__(?:create|defProp) = Object\.))"""
)
_SOURCE_MAP = re.compile(rb"//# sourceMappingURL=\S+\s*")

_LIBRARY_FOLDER = re.compile(rf"{STATIC_FOLDER}|/(?:js|javascripts?|plugins|external)/|\w/libs?/")
_VERSION = re.compile(r"(?<![\w.])(?:v?\d+\.\d+\.\d+|v\d+\.\d+)(?!\.?\d)")
_LICENCE_VERSION = re.compile(r"(?:licen[sc]e|gpl|mpl|apache)\W{0,3}v[\d.]+", re.IGNORECASE)
_LICENCE = re.compile(r"licen[sc]e|copyright|\(c\)|©|\bMIT\b", re.IGNORECASE)


def kind_of_content(path: str, data: bytes) -> FileKind | None:
    """None for a file that looks hand-written."""
    head = decode(data[:_HEADER_BYTES].rpartition(b"\n")[0] or data[:_HEADER_BYTES]).text
    header = head[: found.end()] if (found := _COMMENTS.match(head)) else ""
    docstring = _DOCSTRING.match(head, len(header))
    is_bundle = _BUNDLE.match(head, len(header))
    if is_bundle or _says_generated(header, docstring[2] if docstring else ""):
        return FileKind.GENERATED
    if not path.lower().endswith(_JAVASCRIPT):
        return None
    if _looks_minified(data):
        return FileKind.MINIFIED
    if _SOURCE_MAP.fullmatch(data, data.rfind(b"\n//# ") + 1):  # compilers end their output so
        return FileKind.GENERATED
    return FileKind.VENDORED if _is_library_copy(path, header) else None


def _says_generated(comments: str, docstring: str) -> bool:
    """A docstring must also forbid edits: Django's settings.py says there that it was generated."""
    text = f"{comments}\n{docstring}"
    if not re.search(r"generated|edit|modify|change", text, re.IGNORECASE):
        return False
    if re.search(r"(?<![\w`'\"])@generated\b", comments):
        return True
    in_comments = _sentences(_FUNCTION_DOC.sub("", comments))
    forbids_edits = any(map(_DO_NOT_EDIT.fullmatch, [*in_comments, *_sentences(docstring)]))
    if "DO NOT EDIT" in in_comments or (forbids_edits and _WILL_BE_REWRITTEN.search(text)):
        return True
    return any(map(_IS_GENERATED.fullmatch, in_comments)) and not _WRITTEN_ONCE.search(comments)


def _sentences(comments: str) -> list[str]:
    text = _WRAPPED_LINE.sub(" ", _COMMENT_MARKS.sub("", comments))
    return [" ".join(sentence.split()).rstrip(")") for sentence in _SENTENCE_END.split(text)]


def _is_library_copy(path: str, header: str) -> bool:
    """A release's banner, with its version and licence, in a folder where copies are put."""
    has_version = _VERSION.search(_LICENCE_VERSION.sub("", header))
    return bool(has_version and _LICENCE.search(header) and _LIBRARY_FOLDER.search(f"/{path}"))


def _looks_minified(data: bytes) -> bool:
    """Whether most of the file is in very long lines of code. Prose and base64 are not code."""
    long_lines = (line for line in data.splitlines() if len(line) > _LONG_LINE)
    packed = (len(line) for line in long_lines if _is_dense(line))
    return sum(packed) * 2 > len(data)


def _is_dense(line: bytes) -> bool:
    return sum(map(line.count, b";{}()=")) * _BYTES_PER_PUNCTUATION > len(line)
