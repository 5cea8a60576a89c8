"""code.error-handling: errors are logged with their context, and not shown to clients."""

from qualint.model import Example, Rule, Severity
from qualint.rules.code.examples import python, script

CHECK = "code.error-handling"


def _excepting(caught: str, handling: str) -> Example:
    return python("try:", "    sync()", f"except {caught}:", f"    {handling}")


def _catching(handling: str) -> Example:
    return script("try {", "  sync();", "} catch (error) {", f"  {handling}".rstrip(), "}")


def _view(caught: str, *handling: str) -> Example:
    head = ("from flask import Flask", "", "app = Flask(__name__)", "", '@app.get("/books")')
    body = ("def books():", "    try:", "        return load()", f"    except {caught} as error:")
    return python(*head, *body, *(f"        {line}" for line in handling))


def _route(*handling: str) -> Example:
    head = ('app.get("/books", (req, res) => {', "  try {", "    res.json(load());")
    return script(*head, "  } catch (error) {", *(f"    {line}" for line in handling), "  }", "});")


def _middleware(message: str) -> Example:
    return script(
        "app.use((error, req, res, next) => {",
        f"  res.status(500).json({{ message: {message} }});",
        "});",
    )


_LOGGED = (
    _excepting("Exception", 'log.exception("sync failed")'),
    _catching('console.error("sync failed", error);'),
)

EMPTY_CATCH = Rule(
    name="empty-catch",
    check=CHECK,
    severity=Severity.ERROR,
    summary="A handler that catches every error and does nothing.",
    reason="Real faults, typing mistakes among them, vanish without a trace.",
    help="Catch only the error that you expect, log it, or say in a comment why it can be ignored.",
    bad=(_excepting("Exception", "pass"), _catching("")),
    good=_LOGGED,
)

QUIET_CATCH = Rule(
    name="quiet-catch",
    check=CHECK,
    severity=Severity.WARNING,
    summary="A handler that drops an error without logging, raising or using it.",
    reason="When it fails for a cause that nobody expected, there is nothing to debug from.",
    help="Catch only the error that you expect and say why it is harmless, or log it.",
    bad=(_excepting("Exception", "synced = False"), _catching("// The next run tries again.")),
    good=_LOGGED,
)

LOG_WITHOUT_CONTEXT = Rule(
    name="log-without-context",
    check=CHECK,
    severity=Severity.WARNING,
    summary="A handler that logs a message without the error, or the error without a message.",
    reason="Whoever reads the log needs both: what was being done, and what went wrong.",
    help="Log what failed together with the error itself.",
    bad=(_excepting("Exception", 'log.error("failed")'), _catching("console.log(error);")),
    good=_LOGGED,
)

ERROR_SENT_TO_CLIENT = Rule(
    name="error-sent-to-client",
    check=CHECK,
    severity=Severity.ERROR,
    summary="The text of an unexpected error in an HTTP response.",
    reason="It can hold queries, paths and secrets, which help an attacker and not the user.",
    help="Log the error, and respond with a fixed message.",
    bad=(
        _view("Exception", 'return {"error": str(error)}, 500'),
        _route("res.status(500).json({ error: error.message });"),
    ),
    good=(
        _view("Exception", 'log.exception("no books")', 'return {"error": "Try again."}, 500'),
        _route('console.error("no books", error);', 'res.status(500).send("Try again.");'),
    ),
)

ERROR_MAYBE_SENT = Rule(
    name="error-maybe-sent",
    check=CHECK,
    severity=Severity.WARNING,
    summary="The text of a database, system or middleware error in an HTTP response.",
    reason="Such errors are written for developers, and often name tables, hosts and files.",
    help="Log the error, and respond with a message that is written for the user.",
    bad=(_view("OSError", 'return {"error": str(error)}, 500'), _middleware("error.message")),
    good=(_view("OSError", 'return {"error": "Try again."}, 500'), _middleware('"Try again."')),
)
