"""What a regular expression says about the text that it accepts."""

import re

from qualint.parsing.patterns import regex

_CLASS = regex(r"\[(\^?)((?:\\.|[^\]\\])*)\]")
_HARMLESS_CLASS = regex(r"(?:\\[wd_.-]|[\w@:,+=-]|\.)*")
_LITERAL_OR_SYNTAX = regex(r"\\[wdAZz_.-]|\(\?(?:P?<\w+>|:)|\{\d*,?\d*\}|[\w@:,()|?*+^$-]")
_GROUP = regex(r"(?<!\\)\((?:\?P?<\w+>|(?!\?))((?:\.|\\S)[*+])?")
_OPTIONAL_ATOM = regex(r"(?:\\.|\[(?:\\.|[^\]\\])*\]|[^\\()\[\]|])[*?]\??")
_OPTIONAL_GROUP = regex(r"\((?:[^()]*)\)[*?]\??|\((?:\?P?<\w+>|\?:)?\)")


def body_of(pattern: str) -> str:
    """Without the slashes and flags of a JavaScript literal."""
    is_literal = pattern.count("/") > 1 and pattern[0] == "/"
    return pattern[1 : pattern.rindex("/")] if is_literal else pattern


def accepts_only_plain_words(pattern: str, is_anchored: bool) -> bool:
    """Whether all that matches is free of quotes, slashes, spaces and shell syntax."""
    body = body_of(pattern)
    if not (is_anchored or body.rstrip(")").endswith(("$", "\\Z"))):
        return False
    classes = _CLASS.findall(body)
    if any(negated or not _HARMLESS_CLASS.fullmatch(inside) for negated, inside in classes):
        return False
    return not _LITERAL_OR_SYNTAX.sub("", _CLASS.sub("", body))


def removes_all_but_plain_words(pattern: str) -> bool:
    """As `[^a-z0-9_]` does in a replacement."""
    body = body_of(pattern).rstrip("+*")
    found = _CLASS.fullmatch(body)
    is_negated = found and found[1] and _HARMLESS_CLASS.fullmatch(re.sub(r"\\s| ", "", found[2]))
    return bool(is_negated) or body in ("\\W", "\\D")


def open_groups(pattern: str) -> list[bool]:
    """For each capturing group, whether it starts with `.*`, `.+` or `\\S+`."""
    return [bool(start) for start in _GROUP.findall(pattern)]


def always_matches(pattern: str) -> bool:
    """Whether it matches the empty string, and so the start of any."""
    rest, before = _OPTIONAL_ATOM.sub("", body_of(pattern)), ""
    while rest != before:
        rest, before = _OPTIONAL_GROUP.sub("", rest), rest
    return rest.removeprefix("^") == "" or (rest in ("$", "^$") and ".*" in pattern)
