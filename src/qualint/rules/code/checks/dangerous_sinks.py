"""Request data that is run as a shell command or as code, or that picks a file."""

from collections.abc import Iterator

from qualint.analysis.unit import Conclusion, Unit
from qualint.model import Rule, Severity
from qualint.rules.code.checker import Checker
from qualint.rules.code.examples import express, flask
from qualint.rules.code.injection import injections

_SUBPROCESS = "import subprocess"
_CHILD_PROCESS = 'const { execSync, execFileSync } = require("child_process");'
_NODE = 'const fs = require("fs"), path = require("path");'

COMMAND_INJECTION = Rule(
    name="command-injection",
    check="code.input-validation",
    severity=Severity.ERROR,
    summary="Request data in a shell command, also one that is run over SSH.",
    reason="With a `;` or `$(...)` in the value, a client runs any command on the server.",
    help="Pass a list of arguments with no shell, or quote the value for the shell.",
    cwe=(78,),
    exemptions=("Numbers, quoted values, and values that are tested against a list or a pattern.",),
    bad=(
        flask('subprocess.run("grep " + request.args["q"], shell=True)', imports=_SUBPROCESS),
        express("res.send(execSync(`grep ${req.query.q}`));", imports=_CHILD_PROCESS),
    ),
    good=(
        flask('subprocess.run(["grep", "-e", request.args["q"]])', imports=_SUBPROCESS),
        express('res.send(execFileSync("grep", ["-e", req.query.q]));', imports=_CHILD_PROCESS),
    ),
)

CODE_INJECTION = Rule(
    name="code-injection",
    check="code.input-validation",
    severity=Severity.ERROR,
    summary="Request data given to `eval`, `exec`, `new Function` or a template compiler.",
    reason="The client's text runs as code, with all the rights of the server.",
    help="Parse the value as data (JSON, `ast.literal_eval`), or look it up in a fixed table.",
    cwe=(94,),
    exemptions=("Numbers, and values that are tested against a list or a pattern.",),
    bad=(flask('return eval(request.args["sum"])'), express("res.json(eval(req.query.sum));")),
    good=(
        flask('return json.loads(request.args["sum"])', imports="import json"),
        express("res.json(JSON.parse(req.query.sum));"),
    ),
)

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

_SINKS = {
    "shell": (COMMAND_INJECTION, "runs it in a shell"),
    "code": (CODE_INJECTION, "runs it as code"),
    "path": (PATH_TRAVERSAL, "uses it in a file path"),
}


def _check(unit: Unit) -> Iterator[Conclusion]:
    for kind, (rule, harm) in _SINKS.items():
        for injection in injections(unit, kind):
            yield from injection.report(rule, harm)


CHECKER: Checker[None] = Checker(rules=tuple(r for r, _ in _SINKS.values()), check_flow=_check)
