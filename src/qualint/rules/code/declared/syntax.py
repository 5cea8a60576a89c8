"""code.syntax: a file that was not read must never pass."""

from qualint.model import Rule, Severity
from qualint.rules.code.examples import python, script

CHECK = "code.syntax"

UNPARSABLE = Rule(
    name="unparsable",
    check=CHECK,
    severity=Severity.ERROR,
    summary="A source file that cannot be read, decoded or parsed.",
    reason="It will not run, and no other check can look inside it.",
    help="Mend the syntax at this position, and save the file as UTF-8.",
    bad=(python("def greet(name)", "    return name"),),
    good=(python("def greet(name):", "    return name"),),
)

CONFLICT_MARKERS = Rule(
    name="conflict-markers",
    check=CHECK,
    severity=Severity.ERROR,
    summary="A JavaScript or TypeScript file that still holds a merge conflict.",
    reason="The markers are not code, so the file will not load.",
    help="Keep the right side of the conflict and delete the marker lines.",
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
