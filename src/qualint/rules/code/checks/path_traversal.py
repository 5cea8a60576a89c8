"""Request data that picks a file."""

from collections.abc import Iterator

from qualint.analysis.unit import Conclusion, Unit
from qualint.model import Rule, Severity
from qualint.rules.code.checker import Checker
from qualint.rules.code.examples import express, flask
from qualint.rules.code.injection import injections

_NODE = 'const fs = require("fs"), path = require("path");'

PATH_TRAVERSAL = Rule(
    name="path-traversal",
    check="code.input-validation",
    severity=Severity.ERROR,
    summary="Request data in the path of a file that is read, written, listed, deleted or sent.",
    reason="With `../` or an absolute path, a client reaches any file that the server can.",
    help="Keep only the file's name (`basename`, `secure_filename`), or resolve the path and test"
    " that it is inside the folder.",
    cwe=(22,),
    exemptions=(
        "Numbers, file names alone, and values that are tested for `..` or against a list.",
        "A Flask or Django path segment, which cannot hold a slash.",
    ),
    bad=(
        flask('return open("covers/" + request.args["name"], "rb")'),
        express('res.send(fs.readFileSync(path.join("covers", req.query.name)));', imports=_NODE),
    ),
    good=(
        flask(
            'return open("covers/" + os.path.basename(request.args["name"]), "rb")',
            imports="import os",
        ),
        express(
            'res.send(fs.readFileSync(path.join("covers", path.basename(req.query.name))));',
            imports=_NODE,
        ),
    ),
)


def _check(unit: Unit) -> Iterator[Conclusion]:
    for injection in injections(unit, "path"):
        yield from injection.report(PATH_TRAVERSAL, "uses it in a file path")


CHECKER: Checker[None] = Checker(rules=(PATH_TRAVERSAL,), check_flow=_check)
