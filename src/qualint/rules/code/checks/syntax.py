"""Files and parts of files that could not be parsed, and so were not checked."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from qualint.model import Finding, Rule, Severity
from qualint.rules.code.checker import Checker
from qualint.rules.code.examples import python, script

if TYPE_CHECKING:
    from qualint.parsing.javascript import Script
    from qualint.rules.code.file import CodeFile

CHECK = "code.syntax"

UNPARSABLE = Rule(
    name="unparsable",
    check=CHECK,
    severity=Severity.ERROR,
    summary="A source file that cannot be read, decoded or parsed.",
    reason="It will not run, and no other check can look inside it.",
    help="Fix the syntax at this position, and save the file as UTF-8.",
    bad=(python("def greet(name)", "    return name"),),
    good=(python("def greet(name):", "    return name"),),
)

CONFLICT_MARKERS = Rule(
    name="conflict-markers",
    check=CHECK,
    severity=Severity.ERROR,
    summary="A JavaScript or TypeScript file with an unresolved merge conflict.",
    reason="The markers are not code, so the file will not load.",
    help="Resolve the conflict and delete the marker lines.",
    bad=(script("<<<<<<< HEAD", "const port = 80;", "=======", "const port = 81;", ">>>>>>> dev"),),
    good=(script("const port = 80;"),),
)

PARTLY_PARSED = Rule(
    name="partly-parsed",
    check=CHECK,
    severity=Severity.WARNING,
    summary="A part of a script, or a notebook cell, that the parser did not understand.",
    reason=(
        "The checks ran on the rest of the file only. It is a warning because the parser also"
        " rejects a few valid forms."
    ),
    help="Look for a syntax error here. If the code is valid, suppress this warning.",
    bad=(script("const total = (1 + ;"),),
    good=(script("const total = 1 + 2;"),),
)


def _check(file: "CodeFile") -> Iterator[Finding]:
    if file.script:
        yield from _check_script(file.script)
    for cell, error in file.python.cell_errors if file.python else ():
        message = f"Cell {cell} was not checked, as it is not valid Python: {error}."
        yield PARTLY_PARSED.finding(file.path, error.line, message, cell=cell, column=error.column)


def _check_script(script: "Script") -> Iterator[Finding]:
    from qualint.parsing.javascript.errors import conflict_marker, syntax_errors

    path, source = script.path, script.source
    if (marker := conflict_marker(source)) is not None:
        yield CONFLICT_MARKERS.finding(path, source.line(marker), "Unresolved merge conflict.")
    elif error := next(syntax_errors(source), None):
        line, column = source.place(error.start_byte)
        cause = f"Expected `{error.type}`" if error.is_missing else "This could not be parsed"
        message = f"{cause}; the rest of the file was checked."
        yield PARTLY_PARSED.finding(path, line, message, column=column)


CHECKER: Checker[None] = Checker(
    rules=(UNPARSABLE, CONFLICT_MARKERS, PARTLY_PARSED), check_file=_check
)
