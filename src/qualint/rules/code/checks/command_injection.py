"""Request data that is run: as a shell command, or as code."""

from collections.abc import Iterator

from qualint.analysis.unit import Conclusion, Unit
from qualint.model import Rule, Severity
from qualint.rules.code.checker import Checker
from qualint.rules.code.examples import express, flask
from qualint.rules.code.injection import injections

_SUBPROCESS = "import subprocess"
_CHILD_PROCESS = 'const { execSync, execFileSync } = require("child_process");'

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


def _check(unit: Unit) -> Iterator[Conclusion]:
    for injection in injections(unit, "shell"):
        yield from injection.report(COMMAND_INJECTION, "runs it in a shell")
    for injection in injections(unit, "code"):
        yield from injection.report(CODE_INJECTION, "runs it as code")


CHECKER: Checker[None] = Checker(rules=(COMMAND_INJECTION, CODE_INJECTION), check_flow=_check)
