"""Evidence files for the tests of the score."""

import json
import sqlite3
from contextlib import closing

INJECTION = """\
const app = require("express")();
app.get("/user", (req, res) => {
  res.json(db.query(`SELECT * FROM users WHERE id = ${req.query.id}`));
});
"""
_AGENTDB_SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE context (id TEXT PRIMARY KEY, ts TEXT, type TEXT, contract_id TEXT, content TEXT);
CREATE TABLE execution_traces (ts TEXT, contract_id TEXT, tokens_used INTEGER);
CREATE TABLE events (id INTEGER PRIMARY KEY, ts TEXT, event TEXT, duration_ms INTEGER);
"""


def junit(passed=0, failed=0, skipped=0):
    bodies = [""] * passed + ["<failure/>"] * failed + ["<skipped/>"] * skipped
    cases = "".join(f'<testcase name="t">{body}</testcase>' for body in bodies)
    return f"<testsuites><testsuite>{cases}</testsuite></testsuites>"


def sarif(*results, rules=(), **run):
    tool = {"driver": {"name": "scanner", "rules": list(rules)}}
    return json.dumps({"version": "2.1.0", "runs": [{"tool": tool, "results": results, **run}]})


def pull_request_checkout(repo, others, change, description=None):
    """Check out GitHub's test merge, and return the job's environment.

    `others` reach main after the branch is made, so the event's `base.sha` is out of date.
    """
    start = repo.write({"README.md": "# Library\n"}).commit()
    repo.git("switch", "-c", "work")
    head = repo.write(change).commit()
    repo.git("switch", "main")
    repo.git(
        "update-ref", "refs/remotes/origin/main", repo.write({"theirs.txt": "", **others}).commit()
    )
    repo.git("switch", "-c", "merge")
    repo.git("merge", "--no-ff", "work", "-m", "Merge")
    sides = {"base": {"sha": start, "ref": "main"}, "head": {"sha": head, "ref": "work"}}
    event = repo.root.parent / "event.json"
    event.write_text(
        json.dumps({"pull_request": {"number": 7, "body": description, **sides}}), encoding="utf-8"
    )
    return {"GITHUB_EVENT_PATH": str(event)}


class AgentDb:
    """A database whose rows are a minute apart, in the order in which they are added."""

    def __init__(self, path):
        self.path = path
        self._minutes = 0
        with closing(sqlite3.connect(path)) as database:
            database.executescript(_AGENTDB_SCHEMA)

    def execute(self, statement, *values):
        with closing(sqlite3.connect(self.path)) as database, database:
            database.execute(statement, values)

    def _now(self):
        self._minutes += 1
        return f"2026-01-01T{self._minutes // 60:02}:{self._minutes % 60:02}:00.000Z"

    def context(self, row_id, kind, contract_id, content):
        row = (row_id, self._now(), kind, contract_id, content)
        self.execute("INSERT INTO context VALUES (?, ?, ?, ?, ?)", *row)

    def contract(self, name, tokens=(), **content):
        self.context(name, "contract", name, json.dumps(content))
        for used in tokens:
            self.execute("INSERT INTO execution_traces VALUES (?, ?, ?)", self._now(), name, used)

    def verdicts(self, contract, *results):
        for result in results:
            self.context(f"V{self._minutes}", "verdict", contract, json.dumps({"result": result}))

    def event(self, name, milliseconds):
        self.execute("INSERT INTO events VALUES (NULL, ?, ?, ?)", self._now(), name, milliseconds)
