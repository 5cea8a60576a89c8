"""BibTeX's grammar. An entry is malformed only if both BibTeX and biber reject it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from qualint.parsing.document import Lines
from qualint.research.formats.values import Value

# Only ASCII white space separates tokens: BibTeX treats a no-break space as a letter.
_WORD = re.compile(r"""[^\s"#%'(),={}@][^\s"#%'(),={}]*""", re.ASCII)
_KEY = {
    "}": re.compile(r"(?:[^\s,{}]|\{[^\s,{}]*+\})*+", re.ASCII),
    ")": re.compile(r"(?:[^\s,)]|\)(?=[^\s,]{0,99},))*+", re.ASCII),
}
_FIELD_START = re.compile(r"[\w-]++\s*+=")
_GAP = re.compile(r"(?:\s++|%[^\n]*+)*+", re.ASCII)
_BETWEEN_ENTRIES = re.compile(
    r"%[^\n]*+|(?<![\w.])@\s*+(?P<type>[\w:.+-]*+)\s*+(?P<opener>[{(])"
    # An entry that has lost its opening brace.
    r"|^[ \t]*+@(?P<bare>\w++)[ \t]*+[^\s,{(@]*+,\s*+[\w-]++\s*+=",
    re.MULTILINE,
)
_NEXT_ENTRY = re.compile(r"^[ \t\ufeff]*+@", re.MULTILINE)
_QUOTE_OR_BRACE = re.compile(r'["{}]')
_LOOSE_FIELD = re.compile(r"(?<![\w-])([\w-]++)\s*+=\s*+")
_LOOSE_KEY = re.compile(r"[^{(\n]*+[{(]([^,=\n]*+),")
_STRAY_FIELD = re.compile(r"\s*+,\s*+([\w-]++)\s*+=")
_NO_BREAK_HINT = " (there is a no-break space, which BibTeX treats as a letter)"
_MOST_EXPANSION = 20  # times the file's size, for macros that multiply


class MacroOverflowError(Exception):
    """`@string` macros expand to far more text than any bibliography holds."""


class _GrammarError(Exception):
    def __init__(self, cause: str, position: int) -> None:
        super().__init__(cause)
        self.cause = cause
        self.position = position


@dataclass
class Entry:
    type: str
    line: int
    key: str = ""
    fields: list[tuple[str, Value]] = field(default_factory=list)  # names in lower case
    error: Value | None = None  # the error and its line; `fields` is then a best effort
    stray: Value | None = None  # the first field that follows its closing brace, and that line


class Scanner:
    def __init__(self, text: str) -> None:
        self._text = text
        self._at = 0
        self._last_value = 0
        self._lines = Lines(text)
        self._closers = _match_braces(text)
        self._macros: dict[str, str] = {}
        self._allowance = _MOST_EXPANSION * len(text) + 1_000_000

    def entries(self) -> Iterator[Entry]:
        """Every entry, and every `@string` or `@preamble` that is broken."""
        while found := _BETWEEN_ENTRIES.search(self._text, self._at):
            self._at = self._last_value = found.end()
            if found[0].startswith("%"):
                continue
            entry = Entry((found["type"] or found["bare"] or "").lower(), self._line(found.start()))
            try:
                self._body(entry, found["opener"])
            except _GrammarError as error:
                self._recover(entry, found.start(), error)
            if entry.key or entry.error:
                yield entry

    def _body(self, entry: Entry, opener: str | None) -> None:
        if entry.type == "comment":
            self._at = self._closers.get(self._at - 1, self._at)
            return
        if not opener or not entry.type:
            raise _GrammarError("it does not start with `@type{`", self._at - 1)
        closer = "}" if opener == "{" else ")"
        if entry.type == "preamble":
            self._value("@preamble")
            self._expect(closer, "its value is not enclosed in braces or quotes")
        elif entry.type == "string":
            self._macros.update((name, value.text) for name, value in self._fields(closer))
        else:
            entry.key = self._key(closer)
            entry.fields = self._fields(closer)
            if stray := _STRAY_FIELD.match(self._text, self._at):
                entry.stray = Value(stray[1], self._line(self._at - 1))

    def _key(self, closer: str) -> str:
        self._peek()
        start = self._at
        key = self._take(_KEY[closer])
        if not key or _FIELD_START.match(self._text, start):
            raise _GrammarError("it has no key", self._last_value - 1)
        if self._peek() != closer:
            self._expect(",", "its key contains a space, or no comma follows it", start)
        return key

    def _fields(self, closer: str) -> list[tuple[str, Value]]:
        pieces = []
        while self._peek() != closer:
            start = self._at
            name = self._take(_WORD).strip().lower()
            if not name and self._peek() == closer:
                break
            if not name:
                raise _GrammarError(f"expected a field name, but found `{self._peek()}`", start)
            self._expect(
                "=", f"the field name `{name}` contains a space, or no `=` follows it", start
            )
            pieces.append((name, start, self._value(name)))
            if self._peek() != closer:
                self._expect(",", self._why_no_comma(name), self._last_value)
        self._at += 1
        # Text is copied only now, so that entries which never close cost nothing.
        return [
            (name, Value(self._join(spans), self._line(at)))
            for name, at, spans in pieces
            if name != "doi" or not any(map(self._is_foreign_macro, spans))
        ]

    def _is_foreign_macro(self, span: tuple[int, int]) -> bool:
        """Another file may define it, so the value is unknown, and not wrong."""
        word = self._text[span[0] : span[1]].lower()
        return word[0].isalpha() and "/" not in word and word not in self._macros

    def _why_no_comma(self, name: str) -> str:
        if self._peek() in ("@", ""):
            return "a closing brace is missing"
        if _FIELD_START.match(self._text, self._at):
            return f"no comma follows the field `{name}`"
        return f"the value of `{name}` is not enclosed in one pair of braces or quotes"

    def _value(self, name: str) -> list[tuple[int, int]]:
        spans = []
        while True:
            self._peek()
            self._last_value = self._at
            end = self._piece_end(self._at)
            if end is None:
                raise _GrammarError(self._why_no_value(name), self._at)
            spans.append((self._at, end))
            self._at = end
            if self._peek() != "#":
                return spans
            self._at += 1

    def _why_no_value(self, name: str) -> str:
        if self._peek() in ("{", '"'):
            return f"the braces or quotes of `{name}` do not balance"
        return f"the field `{name}` has no value"

    def _piece_end(self, start: int) -> int | None:
        if self._text.startswith("{", start):
            return self._closers.get(start)
        if not self._text.startswith('"', start):
            word = _WORD.match(self._text, start)
            return word.end() if word else None
        at: int | None = start + 1
        while at and (sign := _QUOTE_OR_BRACE.search(self._text, at)):
            if sign[0] == '"':
                return sign.end()
            at = self._closers.get(sign.start())
        return None

    def _join(self, spans: list[tuple[int, int]]) -> str:
        parts = []
        for start, end in spans:
            piece = self._text[start:end]
            # An undefined macro may be defined in another file; its name is used instead.
            parts.append(
                piece[1:-1] if piece[0] in '{"' else self._macros.get(piece.lower(), piece)
            )
        self._allowance -= sum(map(len, parts))
        if self._allowance < 0:
            raise MacroOverflowError
        return "".join(parts)

    def _recover(self, entry: Entry, start: int, error: _GrammarError) -> None:
        """Go on at the next line that starts with `@`, and save what can be read before it."""
        following = _NEXT_ENTRY.search(self._text, self._last_value)
        self._at = following.start() if following else len(self._text)
        if self._text[error.position : self._at].strip():
            hint = _NO_BREAK_HINT if self._text.startswith("\xa0", error.position) else ""
            entry.error = Value(error.cause + hint, self._line(error.position))
        else:
            entry.error = Value("a closing brace is missing", entry.line)
        if not entry.key and (key := _LOOSE_KEY.match(self._text, start, self._at)):
            entry.key = key[1].strip()
        entry.fields = list(self._loose_fields(start, self._at))

    def _loose_fields(self, at: int, limit: int) -> Iterator[tuple[str, Value]]:
        while name := _LOOSE_FIELD.search(self._text, at, limit):
            end = self._piece_end(name.end())
            if end and end <= limit and self._text[name.end()] in '{"':
                text = self._text[name.end() + 1 : end - 1]
            else:
                end = self._text.find("\n", name.end(), limit) + 1 or limit
                text = self._text[name.end() : end].strip('{}", \t\n')
            yield name[1].lower(), Value(text, self._line(name.start()))
            at = end

    def _peek(self) -> str:
        """The next character that is not white space or a comment; empty at the end."""
        self._take(_GAP)
        return self._text[self._at : self._at + 1]

    def _take(self, token: re.Pattern[str]) -> str:
        found = token.match(self._text, self._at)
        self._at = found.end() if found else self._at
        return found[0] if found else ""

    def _expect(self, sign: str, otherwise: str, blame: int | None = None) -> None:
        if self._peek() != sign:
            raise _GrammarError(otherwise, self._at if blame is None else blame)
        self._at += 1

    def _line(self, position: int) -> int:
        return self._lines.position(position)[0]


def _match_braces(text: str) -> dict[int, int]:
    """From each `{` to just past its `}`. Braces count even after a backslash."""
    closers, opened = {}, []
    for brace in re.finditer("[{}]", text):
        if brace[0] == "{":
            opened.append(brace.start())
        elif opened:
            closers[opened.pop()] = brace.end()
    return closers
