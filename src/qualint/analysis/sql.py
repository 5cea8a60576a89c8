"""What SQL text says.

The text comes in pieces: the literal parts, with one run-time value (a hole) between each two.
`f"SELECT * FROM {t} WHERE id = {n}"` has the pieces `["SELECT * FROM ", " WHERE id = ", ""]`.
"""

import re
from collections.abc import Iterator, Sequence
from enum import Enum
from itertools import pairwise

from msgspec import Struct, field

from qualint.parsing.patterns import regex

_HOLE = "\0"
_VERBS = "select|insert|update|delete|replace|with|create|alter|drop|truncate"
_START = regex(rf"(?:[\s(]|--[^\n]*+|/\*(?:[^*]|\*(?!/))*+\*/)*+({_VERBS})(?![\w:-])", re.I)
_COMMAND = regex(r"\s*(?:SHOW|GRANT|REVOKE|CALL|COPY|MERGE|EXPLAIN|DESCRIBE|KILL|ATTACH) ")
_TOKEN = regex(
    r"""--[^\n]*+ | /\*(?:[^*]|\*(?!/))*+(?:\*/)?
    | '(?:[^'\\]|\\[^']|\\|'')*+'? | "[^"]*+"? | `[^`]*+`?
    | [\w\0$@#][\w\0$@#.]*+ | :[\w\0]++ | %(?:\(\w++\))?s | [<>=!~]++ | ::|\|\| | \S""",
    re.VERBOSE,
)
_OBJECTS = (
    "table|index|view|database|schema|user|role|trigger|function|procedure|sequence|type"
    "|extension|policy|tablespace|event|domain|keyspace|login"
)
# How each statement goes on, matched against its first tokens in lower case.
_HEAD = regex(
    rf"""select\ \S
    | (?:insert|replace)\ (?:or\ \w+\ |ignore\ )?(?:into\ \S|overwrite\ table)
    | update\ (?:\S+\ ){{1,12}}?set\b
    | delete\ (?:\S+\ )?from\ \S
    | with\ (?:recursive\ )?\S+\ (?:\([^()]*\)\ )?as\ (?:\w+\ ){{0,2}}\(
    | (?:create|alter|drop)\ (?:\S+\ ){{0,3}}?(?:{_OBJECTS})\ [^\s:]
    | truncate\ \S""",
    re.VERBOSE,
)
_KEYWORD_TEXT = """add all alter and any as asc begin between by cascade case column conflict
    constraint create cross default delete desc distinct do drop else end except exists false for
    from full group having identity if ignore ilike in inner insert intersect interval into is join
    key left like limit materialized not nothing null offset on only or order outer over owner
    partition password primary recursive references rename replace restart returning right select
    set temp temporary then to top true truncate union unique update using values when where with"""
_KEYWORDS = frozenset(_KEYWORD_TEXT.split()) | frozenset(_OBJECTS.split("|"))
_BEFORE_A_VALUE = frozenset(
    {"=", "==", "!=", "<>", "<", ">", "<=", ">=", "<=>", "~", "in"}
    | {"like", "ilike", "limit", "offset", "between"}
)
_AGGREGATE = regex(r"count|sum|min|max|avg|exists|\w+_agg|group_concat|bool_(?:and|or)")
_MAY_DROP_THE_ROW = frozenset({"group", "having", "over", "offset", "except", "intersect"})
_ENDS_IN_A_SUBQUERY = regex(r" from \)(?: as)?(?: \w++)?(?: ;)?$")
_PLACEHOLDER = regex(r"[$:@][A-Za-z_]*+\d*+\0[\0\d]*+")


class Position(Enum):
    VALUE = "value"  # a bound parameter could go here
    NAME = "name"  # a table, a column or a clause
    PLACEHOLDER = "placeholder"  # the number or name of a parameter, as in `$1`: harmless


def begins_like_sql(text: str) -> bool:
    """A quick first test on the opening piece. `is_sql` has the last word."""
    return _START.match(text) is not None


def is_sql(pieces: Sequence[str], *, at_sink: bool = False) -> bool:
    """Whether the text is a statement, and not prose that opens with `Select` or `Update`.

    Text that reaches a sink, or whose verb is in capitals, gets the benefit of the doubt.
    """
    if at_sink and pieces and _COMMAND.match(pieces[0]):
        return True
    start = _START.match(pieces[0]) if pieces else None
    if start is None:
        return False
    tokens = list(_tokens(_joined(pieces)[start.start(1) :]))
    if not _HEAD.match(" ".join(token.replace(" ", "_") for token in tokens[:60])):
        return False
    verb = start.group(1)
    if at_sink:
        return verb.isupper() or _longest_phrase(tokens) < 4
    return not _is_prose(verb, tokens)


def is_fragment(pieces: Sequence[str]) -> bool:
    """Whether the text is part of a statement, such as `age > {}`, and not a column's name."""
    tokens = set(_tokens(_joined(pieces)))
    return not tokens.isdisjoint(_BEFORE_A_VALUE | {"asc", "desc", "and", "or", "is"})


def positions(pieces: Sequence[str]) -> list[Position]:
    """The position of each hole. It works on a fragment too, such as `age > {}`."""
    found: list[Position] = []
    context = _Context()
    for token in _TOKEN.findall(_joined(pieces).lower()):
        if _HOLE in token:
            found += [context.position_of(token)] * token.count(_HOLE)
        if not token.startswith(("--", "/*")):
            context.advance(token)
    return found


def always_gives_row(pieces: Sequence[str]) -> bool:
    """Whether the query cannot come back empty, as with a bare `COUNT` or `INSERT .. RETURNING`."""
    tokens = list(_tokens(_joined(pieces)))
    return _gives_row(tokens) or _gives_row(_only_source(tokens))


def _only_source(tokens: list[str]) -> list[str]:
    """The inner query of `SELECT .. FROM (SELECT ..) name`."""
    outer = " ".join(_outside_brackets(tokens))
    if not _ENDS_IN_A_SUBQUERY.search(outer) or not outer.startswith("select "):
        return []
    end = start = len(tokens) - 1 - tokens[::-1].index(")")
    depth = 1
    while depth and start:
        start -= 1
        depth += (tokens[start] == ")") - (tokens[start] == "(")
    return tokens[start + 1 : end]


def _gives_row(tokens: list[str]) -> bool:
    outer = list(_outside_brackets(tokens))
    verb = next((word for word in outer if word in ("select", "insert", "update", "delete")), "")
    if verb == "insert":
        return "returning" in outer and not {"nothing", "select", "ignore", "where"} & set(outer)
    if verb != "select" or _MAY_DROP_THE_ROW.intersection(outer):
        return False
    return "from" not in outer or _selects_an_aggregate(tokens)


def _joined(pieces: Sequence[str]) -> str:
    return _HOLE.join(piece.replace(_HOLE, " ") for piece in pieces)


def _tokens(text: str) -> Iterator[str]:
    return (token for token in _TOKEN.findall(text.lower()) if not token.startswith(("--", "/*")))


def _is_prose(verb: str, tokens: list[str]) -> bool:
    if not tokens or tokens[-1].endswith((":", "!", ".")):
        return True
    if tokens[0] == "select" and not {"from", "("}.intersection(tokens):
        return True
    if verb.isupper():
        return False
    has_syntax = bool({"=", "*", "(", "table"}.intersection(tokens))
    return not (verb.islower() and has_syntax and _longest_phrase(tokens) < 3)


def _longest_phrase(tokens: list[str]) -> int:
    """The most plain words in a row. A query seldom has more than a name and its alias."""
    longest = run = 0
    for token in tokens:
        run = run + 1 if token.isalpha() and token not in _KEYWORDS else 0
        longest = max(longest, run)
    return longest


def _outside_brackets(tokens: list[str]) -> Iterator[str]:
    depth = 0
    for token in tokens:
        depth += (token == "(") - (token == ")")
        if depth == 0:
            yield token


def _selects_an_aggregate(tokens: list[str]) -> bool:
    """Whether the outer SELECT list calls one, also inside `COALESCE(..)` but not in a subquery."""
    in_subquery = [False]
    for token, following in pairwise(tokens):
        if token == "(":
            in_subquery.append(in_subquery[-1] or following == "select")
        elif token == ")" and len(in_subquery) > 1:
            in_subquery.pop()
        elif (token, len(in_subquery)) == ("from", 1):
            break
        elif following == "(" and _AGGREGATE.fullmatch(token) and not in_subquery[-1]:
            return True
    return False


class _Context(Struct):
    """What the tokens so far say of the next one."""

    recent: tuple[str, str, str] = ("", "", "")
    lists: list[bool] = field(default_factory=lambda: [False])  # by bracket: does it hold values?
    in_rows: bool = False  # after VALUES, where each bracket opens a row

    def position_of(self, token: str) -> Position:
        if token.startswith("'"):
            return Position.VALUE
        if _PLACEHOLDER.fullmatch(token):
            return Position.PLACEHOLDER
        is_whole = token.strip(_HOLE) == "" or (token[0] == '"' and self._is_quoted_value())
        return Position.VALUE if is_whole and self._expects_value() else Position.NAME

    def advance(self, token: str) -> None:
        if token == "(":
            opens_row = self.in_rows and self.recent[-1] in ("values", ",")
            self.lists.append(opens_row or self._expects_value())
        elif token == ")" and len(self.lists) > 1:
            self.lists.pop()
        elif token == "select":
            self.lists[-1] = False
        elif token in ("values", "on", "returning"):
            self.in_rows = token == "values"
        self.recent = (*self.recent[1:], token)

    def _is_quoted_value(self) -> bool:
        """Double quotes hold a value in MySQL and SQLite, but not in `"a"."b" = "c"."d"`."""
        return self.recent[-1] != "." and not self.recent[-2].startswith('"')

    def _expects_value(self) -> bool:
        opener, _, last = self.recent
        second_of_two = (opener, last) in (("between", "and"), ("limit", ","))
        return last in _BEFORE_A_VALUE or second_of_two or self.lists[-1]
