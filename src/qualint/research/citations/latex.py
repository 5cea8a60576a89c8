"""Finds citations, bibliographies and included files in LaTeX, without expanding macros."""

import re
from collections.abc import Callable

from qualint.parsing.document import Lines
from qualint.research.citations.facts import UNKNOWN, FileFacts, Mention
from qualint.research.formats.bibtex_syntax import MacroOverflowError, Scanner

# LaTeX, natbib, biblatex, apacite, REVTeX, csquotes and the common thesis classes.
_CITE = re.compile(
    r"[Cc]ite(?:[tp]|al[tp]|[tp]alias|num|author|fullauthor|year|yearpar|title|date|url|A|N|NP"
    r"|ANP|authorNP|yearNP|asnoun|online|field|list)?"
    r"|(?i:paren|foot|text|smart|auto|super|full|[pf]?note|no|short|online|new|side|margin"
    r"|possessive|bstctl){1,3}cite|footcitetext|shortciteA|bibentry"
    r"|(?:text|block)cquote"
)
_MULTICITE = re.compile(r"(?:[Cc]|(?:[Pp]aren|[Ff]oot|[Tt]ext|[Ss]mart|[Aa]uto|super)c)ites")
_VOLUME_CITE = re.compile(r"(?:[PpFfSsTtAa]|ft)?[Vv]olcite")
VERBATIM = re.compile(r"(?:[BL]?[Vv]erbatim|lstlisting|minted|comment|filecontents|luacode)\*?")

_SPACE = r"(?:\s|%[^\n]*+)*+"
_OPTION = r"\[(?:[^\[\]{}]|\{(?:[^{}]|\{[^{}]*+\})*+\}|\[[^\[\]]*+\]){0,2000}+\]"
_TOKEN = re.compile(
    r"\\(?P<command>[A-Za-z@]++)|\\.|%[^\n]*+|[{}]|^<<[^\n]*>>=(?s:.*?)(?:^@|\Z)", re.MULTILINE
)
_ARGUMENT = re.compile(
    rf"\*?(?:{_SPACE}(?:{_OPTION}|<[^<>\n]*+>|\([^()]*+\)))*+{_SPACE}\{{(?P<text>[^{{}}]*+)\}}"
)
_NEXT_ARGUMENT = re.compile(rf"(?:{_OPTION})*+(?:%[^\n]*+\s*+)?\{{(?P<text>[^{{}}]*+)\}}")
_BETWEEN_ARGUMENTS = re.compile(rf"\*?(?:{_SPACE}{_OPTION})*+{_SPACE}")
_ONLY_OPTION = re.compile(r"\s*+\[(?P<text>[^\[\]]*+)\]")
_BARE_FILE = re.compile(r"[ \t]++(?P<text>[\w./-]++)")
_LIST_ITEM = re.compile(r"%[^\n]*+|(?P<text>[^,%\s](?:[^,%]*[^,%\s])?)")
_DELIMITED = re.compile(r"\*?(?:\[[^\]\n]*+\])?(?:\{[^{}\n]*+\}|(\S)[^\n]*?\1)")
_DEFINITION = re.compile(
    r"\*?\s*+\{?\s*+\\(?P<name>[A-Za-z@]++)\s*+\}?\s*+(?P<parameters>(?:\[[^\[\]]*+\]|#[0-9])*+)"
    r"\s*+(?=\{(?P<body>(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+)\})"
)
_ALIAS = re.compile(r"\s*+\\(?P<name>[A-Za-z@]++)\s*+=?\s*+\\(?P<meaning>[A-Za-z@]++)")
_PASSES_KEYS = re.compile(rf"\\([A-Za-z]++)\*?(?:(?:{_OPTION})*+\{{#[12]\}}|\s*+\Z)")
_EMPTY_BODY = re.compile(rf"{_SPACE}(?:\\(?:relax|ignorespaces|unskip){_SPACE})*+")
_NEXT_COMMAND = re.compile(r"\s*+\{?\\([A-Za-z@]++)\}?")
_NUMBER_TEST = re.compile(r"\s*+\\([A-Za-z@]++)\s*+=\s*+([0-9]++)")
_ASSIGNMENT = re.compile(r"=([0-9]++)")
_SWITCH = re.compile(r"(.+)(true|false)")
_PLAIN_TEXT = re.compile(r"[\w./-]+")
_NOT_A_KEY = re.compile(r"[#\\\[\]]")
_DEEPEST = 50  # enclosing groups that are recorded for a mention


def read_latex(text: str) -> FileFacts:
    return _Scanner(text).scan()


def is_citation_command(name: str) -> bool:
    return any(pattern.fullmatch(name) for pattern in (_CITE, _MULTICITE, _VOLUME_CITE))


class _Scanner:
    def __init__(self, text: str) -> None:
        self._text = text
        self._lines = Lines(text)
        self._at = 0
        self._facts = FileFacts()
        self._groups: list[str] = []  # for each open brace, the command whose argument it is
        self._environments: list[str] = []
        self._conditionals: list[str] = []
        self._last_command = ("", 0)  # its name, and where it or its last argument ends

    def scan(self) -> FileFacts:
        while token := _TOKEN.search(self._text, self._at):
            self._at = token.end()
            if token["command"]:
                self._last_command = (token["command"], self._at)
                self._command(token["command"])
            elif token[0] == "{":
                name, end = self._last_command
                is_argument = name and _BETWEEN_ARGUMENTS.fullmatch(self._text, end, token.start())
                self._groups.append(name if is_argument else "")
                self._last_command = ("", 0)
            elif token[0] == "}" and self._groups:
                self._last_command = (self._groups.pop(), self._at)
        return self._facts

    def _command(self, name: str) -> None:
        if handler := _HANDLERS.get(name):
            handler(self, name)
        elif name.startswith("if") and name != "iff":
            self._open_conditional(name)
        elif switch := _SWITCH.fullmatch(name):
            self._set_constant(f"if{switch[1]}", switch[2])
        elif number := _ASSIGNMENT.match(self._text, self._at):
            self._set_constant(name, number[1])
        elif "cit" in name.lower() or is_citation_command(name):
            self._citation(name)

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self._text, self._at)
        if found:
            self._at = found.end()
            self._last_command = (self._last_command[0], self._at)
        return found

    def _mentions(self, argument: re.Match[str] | None, command: str) -> list[Mention]:
        """The items of a comma-separated argument."""
        if argument is None or "iffalse" in self._conditionals[-_DEEPEST:]:
            return []
        stacks = (self._groups, self._environments, self._conditionals)
        inside = tuple(dict.fromkeys(name for s in stacks for name in s[-_DEEPEST:] if name))
        items = _LIST_ITEM.finditer(self._text, *argument.span("text"))
        return [
            Mention(item["text"], *self._lines.position(item.start()), command, inside)
            for item in items
            if item["text"]
        ]

    def _citation(self, name: str) -> None:
        """An unknown command is recorded too, since another file may define it as a citation."""
        if not is_citation_command(name):
            arguments = [_ARGUMENT.match(self._text, self._at)]
        elif _VOLUME_CITE.fullmatch(name):
            arguments = [self._take(_ARGUMENT) and self._take(_ARGUMENT)]
        else:
            arguments = [self._take(_ARGUMENT)]
        while _MULTICITE.fullmatch(name) and (more := self._take(_NEXT_ARGUMENT)):
            arguments.append(more)
        for argument in arguments:
            for key in self._mentions(argument, name):
                # `\nocite{*}` cites everything; mciteplus merges an entry marked `*key`.
                if (text := key.text.lstrip("*")) and not _NOT_A_KEY.search(text):
                    self._facts.citations.append(
                        Mention(text, key.line, key.column, name, key.inside)
                    )

    def _open_conditional(self, name: str) -> None:
        # Tests such as `\ifthenelse{...}` take arguments, and have no `\fi`.
        if name == "iffalse" or (name == "if" and self._text.startswith("0", self._at)):
            self._conditionals.append("iffalse")
        elif name == "ifnum" and (test := self._take(_NUMBER_TEST)):
            self._conditionals.append(f"if {test[1]} == {test[2]}")
        elif not self._text.startswith("{", self._at):
            self._conditionals.append(f"if {name} == true")

    def _else_or_fi(self, name: str) -> None:
        if self._conditionals:
            condition = self._conditionals.pop()
            if name == "else":
                self._conditionals.append(
                    "" if condition == "iffalse" else condition.replace("==", "!=")
                )

    def _set_constant(self, name: str, value: str) -> None:
        """A value that is set inside a conditional or a macro is unknown."""
        is_nested = self._conditionals or any(self._groups)
        self._facts.constants[name] = UNKNOWN if is_nested else value

    def _new_switch(self, _name: str) -> None:
        if switch := self._take(_NEXT_COMMAND):
            self._set_constant(switch[1], "false")

    def _begin(self, _name: str) -> None:
        argument = self._take(_ARGUMENT)
        name = argument["text"] if argument else ""
        if VERBATIM.fullmatch(name):
            self._skip_verbatim(name)
            return
        self._environments.append(name)
        self._facts.is_main |= name == "document"
        if name == "refsection":
            self._optional_bibliography(name)

    def _skip_verbatim(self, name: str) -> None:
        file = self._take(_ARGUMENT) if name.startswith("filecontents") else None
        end = self._text.find(f"\\end{{{name}}}", self._at)
        end = len(self._text) if end < 0 else end
        if file and file["text"].endswith(".bib"):
            self._facts.embedded_files.append(file["text"])
            try:
                entries = Scanner(self._text[self._at : end]).entries()
                self._facts.inline_keys += [entry.key for entry in entries]
            except MacroOverflowError:
                self._facts.other_key_source = file["text"]
        self._at = end

    def _end(self, _name: str) -> None:
        argument = self._take(_ARGUMENT)
        if argument and self._environments[-1:] == [argument["text"]]:
            self._environments.pop()
        if argument and argument["text"] == "document":
            self._stop("end")

    def _stop(self, _name: str) -> None:
        if not (self._groups or self._conditionals):
            self._at = len(self._text)

    def _skip_inline_verbatim(self, name: str) -> None:
        if name == "mintinline":
            self._take(_ARGUMENT)
        self._take(_DELIMITED)

    def _bibliography(self, name: str) -> None:
        self._facts.bibliographies += self._mentions(self._take(_ARGUMENT), name)
        self._facts.uses_biblatex |= name.startswith("add")

    def _optional_bibliography(self, name: str) -> None:
        self._facts.bibliographies += self._mentions(self._take(_ONLY_OPTION), name)

    def _inline_entry(self, name: str) -> None:
        if name == "harvarditem":  # authors and year come first
            self._take(_ARGUMENT)
            self._take(_ARGUMENT)
        self._facts.inline_keys += [key.text for key in self._mentions(self._take(_ARGUMENT), name)]

    def _include(self, name: str) -> None:
        argument = self._take(_ARGUMENT) or (self._take(_BARE_FILE) if name == "input" else None)
        found = self._mentions(argument, name)
        self._facts.includes += found
        self._facts.is_main |= name == "documentclass"
        self._facts.uses_biblatex |= any(file.text.startswith("biblatex") for file in found)

    def _import(self, name: str) -> None:
        folder = self._take(_ARGUMENT)
        prefix = f"{folder['text'].rstrip('/')}/" if folder and folder["text"] else ""
        for file in self._mentions(self._take(_ARGUMENT), name):
            self._facts.includes.append(
                Mention(prefix + file.text, file.line, file.column, name, file.inside)
            )

    def _define(self, _name: str) -> None:
        definition = self._take(_DEFINITION)
        if definition is None:
            return
        name, body = definition["name"], definition["body"]
        if definition["parameters"] and _EMPTY_BODY.fullmatch(body):
            self._facts.discarding.append(name)
        elif any(map(is_citation_command, _PASSES_KEYS.findall(body))):
            self._facts.citing_macros.append(name)
        elif _PLAIN_TEXT.fullmatch(body):
            self._set_constant(name, body)

    def _let(self, _name: str) -> None:
        if (alias := self._take(_ALIAS)) and is_citation_command(alias["meaning"]):
            self._facts.citing_macros.append(alias["name"])

    def _skip_next_command(self, _name: str) -> None:
        self._take(_NEXT_COMMAND)

    def _exclude_environment(self, name: str) -> None:
        self._facts.discarding += [one.text for one in self._mentions(self._take(_ARGUMENT), name)]

    def _external_keys(self, name: str) -> None:
        self._facts.other_key_source = f"\\{name}"


_COMMANDS: dict[Callable[[_Scanner, str], None], str] = {
    _Scanner._begin: "begin",
    _Scanner._end: "end",
    _Scanner._stop: "endinput",
    _Scanner._else_or_fi: "else fi",
    _Scanner._skip_inline_verbatim: "verb Verb lstinline mintinline url href path nolinkurl",
    _Scanner._bibliography: "bibliography nobibliography defaultbibliography addbibresource"
    " addglobalbib addsectionbib",
    _Scanner._optional_bibliography: "putbib newrefsection",
    _Scanner._inline_entry: "bibitem harvarditem bib defbibentryset",
    _Scanner._include: "input include subfile subfileinclude InputIfFileExists includestandalone"
    " documentclass LoadClass usepackage RequirePackage",
    _Scanner._import: "import subimport inputfrom subinputfrom includefrom subincludefrom",
    _Scanner._define: "newcommand renewcommand providecommand DeclareRobustCommand def gdef",
    _Scanner._let: "let",
    _Scanner._new_switch: "newif",
    _Scanner._skip_next_command: "string",
    _Scanner._exclude_environment: "excludecomment excludeversion",
    _Scanner._external_keys: "externalcitedocument",
}
_HANDLERS = {name: handler for handler, names in _COMMANDS.items() for name in names.split()}
