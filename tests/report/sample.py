"""A small lending library with bugs of several kinds. docs/audit.png shows its audit."""

from msgspec.structs import replace

from qualint.engine.check import check
from qualint.engine.project import open_project
from qualint.engine.request import Request
from qualint.model import Finding, Location, Outcome, Report, Row, Severity

# Spaces, accents, and what each format reads as its own syntax.
AWKWARD_PATH = "dé jà/50%25, a::b|c#d?[x]&<i>.py"
AWKWARD_TEXT = (
    "naïve 日本 100%0A a::b | </script><img src=x onerror=document.title=1> <!-- ]]> &amp; {0}"
    " [link](https://example.invalid) \x1b[31m\x00\u202e\udcff\r\n::error::second line"
)

FLOW = (
    Location("app/views.py", 3, note="`q` comes from the request"),
    Location("app/views.py", 4, note="passed to `find`"),
    Location("app/a.py", 2, note="run as SQL"),
)

_FEE = """\
def {name}_fee(loans, today):
    fee = 0
    for loan in loans:
        late = (today - loan.start).days - 14
        if late > 0 and not loan.waived:
            fee += min(late * loan.rate, loan.price)
    return round(fee, 2)
"""
FILES = {
    "README.md": "# Lending library\n",
    "app/catalogue.py": """\
from flask import Flask, request

from app.store import connect

app = Flask(__name__)


@app.get("/books")
def search():
    title = request.args["title"]
    rows = connect().execute(f"SELECT * FROM books WHERE title = '{title}'")
    return rows.fetchall()
""",
    "app/reminders.py": """\
import requests


def remind(loans, url):
    for loan in loans:
        try:
            requests.post(url, json={"reader": loan.reader})
        except Exception:
            pass
""",
    **{f"fees/{name}.py": _FEE.format(name=name) for name in ("book", "film", "game")},
}


def detailed_report(repo) -> Report:
    """What the engine hands to the formats that ask for details."""
    return check(open_project(near=repo.root), Request(jobs=1, cache=False, with_details=True))


def finding(**fields) -> Finding:
    plain = Finding(
        "empty-handler",
        "code.error-handling",
        Severity.ERROR,
        "app/a.py",
        2,
        5,
        "Wrong.",
        "Fix it.",
    )
    return replace(plain, **{"fingerprint": "f0", **fields})


def report_of(*findings, **fields) -> Report:
    row = Row("code.error-handling", Outcome.FAIL, "some errors", title="Error handling")
    report = Report(name="library", verdict=Outcome.FAIL, rows=(row,), findings=findings)
    return replace(report, **fields)


def awkward_report() -> Report:
    return report_of(finding(path=AWKWARD_PATH, message=AWKWARD_TEXT, help=AWKWARD_TEXT))


def many_findings(number: int, **fields) -> list[Finding]:
    """Warnings and errors by turns, in ten folders."""
    return [
        finding(
            severity=Severity.ERROR if n % 2 else Severity.WARNING,
            path=f"part{n % 10}/file{n // 10}.py",
            **{"message": f"Problem number {n}.", "fingerprint": f"f{n}", **fields},
        )
        for n in range(number)
    ]
