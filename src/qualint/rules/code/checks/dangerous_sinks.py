"""Request data that is run as a shell command or as code, or that picks a file or a host."""

from collections.abc import Iterator

from qualint.analysis.heuristics import sounds_like_sanitizer
from qualint.analysis.strings import HOLE
from qualint.analysis.taint import Role
from qualint.analysis.unit import Conclusion, Unit
from qualint.model import Example, Rule, Severity
from qualint.parsing.patterns import regex
from qualint.rules.code.checker import Checker
from qualint.rules.code.examples import express, flask
from qualint.rules.code.injection import Injection, injections

# The text before a value that can still choose the host: nothing, a scheme, or part of a host.
_HOST_IS_OPEN = regex(rf"(?:[\w{HOLE}]*:?//[^/?#]*)?")
_FIXED_HOST = (
    "A value that comes after the host, in the path or the query.",
    "A URL whose host or prefix is tested.",
)


def _using(python: str, script: str) -> tuple[Example, Example]:
    """Handlers that end with these expressions, in which `q` comes from the query string."""
    imports = (m for m in ("flask", "httpx", "json", "os", "subprocess") if f"{m}." in python)
    requires = (m for m in ("child_process", "fs", "path") if f"{m}." in script)
    head = "\n".join(f"import {each}" for each in imports)
    node_head = "\n".join(f'const {each} = require("{each}");' for each in requires)
    view = flask('q = request.args["q"]', f"return {python}", imports=head)
    return view, express("const { q } = req.query;", f"{script};", imports=node_head)


COMMAND_INJECTION = Rule(
    name="command-injection",
    check="code.input-validation",
    severity=Severity.ERROR,
    summary="Request data in a shell command, also one that is run over SSH.",
    reason="With a `;` or `$(...)` in the value, a client runs any command on the server.",
    help="Pass a list of arguments with no shell, or quote the value for the shell.",
    cwe=(78,),
    exemptions=("Numbers, quoted values, and values that are tested against a list or a pattern.",),
    bad=_using('subprocess.run("grep " + q, shell=True)', "child_process.exec(`grep ${q}`)"),
    good=_using('subprocess.run(["grep", "-e", q])', 'child_process.execFile("grep", ["-e", q])'),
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
    bad=_using("eval(q)", "res.json(eval(q))"),
    good=_using("json.loads(q)", "res.json(JSON.parse(q))"),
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
        "The key of a stored row. A warning if the path is only used to make a folder.",
    ),
    bad=_using('os.remove("up/" + q)', 'fs.rmSync(path.join("up", q))'),
    good=_using('os.remove("up/" + os.path.basename(q))', 'fs.rmSync("up/" + path.basename(q))'),
)

REQUEST_FORGERY = Rule(
    name="request-forgery",
    check="code.input-validation",
    severity=Severity.WARNING,
    summary="Request data that picks the host of an outgoing request (SSRF).",
    reason="A client can make the server call machines that only the server can reach.",
    help="Test the host against a list of those that you allow.",
    cwe=(918,),
    exemptions=(*_FIXED_HOST, "A route for administrators, or a posted base URL of an API."),
    bad=_using("httpx.get(q).text", "await fetch(q)"),
    good=_using('httpx.get(f"https://example.com/{q}")', "await fetch(`https://example.com/${q}`)"),
)

OPEN_REDIRECT = Rule(
    name="open-redirect",
    check="code.input-validation",
    severity=Severity.WARNING,
    summary="Request data that picks the target of a redirect.",
    reason="A link to your site can then lead to any other, which is used for phishing.",
    help="Redirect only to paths of your own site, or to hosts from a fixed list.",
    cwe=(601,),
    exemptions=_FIXED_HOST,
    bad=_using("flask.redirect(q)", "res.redirect(q)"),
    good=_using('flask.redirect("/books?q=" + q)', "res.redirect(`/books?q=${q}`)"),
)

_SINKS = {
    "shell": (COMMAND_INJECTION, "runs it in a shell"),
    "code": (CODE_INJECTION, "runs it as code"),
    "path": (PATH_TRAVERSAL, "uses it in a file path"),
    "url": (REQUEST_FORGERY, "contacts the host that it names"),
    "redirect": (OPEN_REDIRECT, "sends the browser there"),
}


def _check(unit: Unit) -> Iterator[Conclusion]:
    for kind, (rule, harm) in _SINKS.items() if unit.requests else ():
        for injection in injections(unit, kind):
            if kind not in ("url", "redirect") or _picks_host(injection):
                yield from injection.report(rule, harm)


def _picks_host(injection: Injection) -> bool:
    """A check that we cannot read was most likely written to stop just this."""
    taint = injection.taint
    if injection.sink.kind == "redirect":
        is_meant = taint.kind == "header"  # another site cannot set a visitor's headers
    else:  # a posted address that the code adds a path to is that of the user's own server
        is_meant = injection.is_a_setting or (taint.kind == "body" and bool(taint.at(Role.BUILT)))
    is_meant = is_meant or any(sounds_like_sanitizer(step.callee) for step in taint.steps)
    is_free = taint.is_certain and taint.field[-1:] not in (("search",), ("pathname",))
    return is_free and not is_meant and bool(_HOST_IS_OPEN.fullmatch(injection.text_before))


CHECKER: Checker[None] = Checker(rules=tuple(r for r, _ in _SINKS.values()), check_flow=_check)
