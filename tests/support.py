"""A real git repository to run qualint in."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace

PROJECT_ROOT = Path(__file__).resolve().parent.parent
QUALINT = [sys.executable, "-m", "qualint"]
ASCII_LOCALE = {
    "LC_ALL": "C",
    "PYTHONUTF8": "0",
    "PYTHONCOERCECLOCALE": "0",
    "PYTHONWARNDEFAULTENCODING": "1",
    # numpy 1.26 runs `lscpu` with the default encoding when it is imported.
    "PYTHONWARNINGS": "error::EncodingWarning,ignore::EncodingWarning:numpy.testing._private.utils",
}

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals, links or file modes")


def program(name, search=None):
    """The path of a program that a test needs. In CI a missing one fails the test."""
    if path := shutil.which(name, path=search):
        return path
    if os.environ.get("CI"):
        pytest.fail(f"{name} is not on the PATH")
    pytest.skip(f"{name} is not on the PATH")


class Repo:
    def __init__(self, root, init=True):
        self.root = Path(root).resolve()
        self.root.mkdir(parents=True, exist_ok=True)
        if init:
            self.git("init", "-q", "-b", "main")

    def write(self, files):
        for path, content in files.items():
            target = self.root / path
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content.encode() if isinstance(content, str) else content)
        return self

    def read(self, path):
        return (self.root / path).read_text(encoding="utf-8")

    def call(self, *command, stdin="", env=None, cwd="."):
        return subprocess.run(
            [str(word) for word in command],
            cwd=self.root / cwd,
            input=stdin or "",
            env={**os.environ, **(env or {})},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=600,
        )

    def git(self, *arguments):
        done = self.call("git", *arguments)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def commit(self, message="Change"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "--no-verify", "-m", message)
        return self.git("rev-parse", "HEAD")

    def run(self, *arguments, **options):
        """The command line, in a process of its own."""
        return self.call(*QUALINT, *arguments, **options)

    def json(self, *arguments, **options):
        done = self.run(*arguments, "--format", "json", **options)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    def check(self, *select, **settings):
        """`qualint check` in this process. `settings` replace those of the config."""
        from qualint.engine.check import check
        from qualint.engine.project import open_project
        from qualint.engine.request import Request
        from qualint.settings import Settings

        project = open_project(near=self.root)
        given = {**settings, **({"select": select} if select else {})}
        merged = {**msgspec.structs.asdict(project.settings), **given}
        project = replace(project, settings=msgspec.convert(msgspec.to_builtins(merged), Settings))
        return check(project, Request(jobs=1, cache=False))


def places(report, rule=None):
    """The findings of a report or its JSON, as `rule path:line`."""
    findings = (
        report["findings"] if isinstance(report, dict) else msgspec.to_builtins(report.findings)
    )
    return [f"{f['rule']} {f['path']}:{f['line']}" for f in findings if rule in (None, f["rule"])]
