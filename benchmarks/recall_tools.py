"""Runs qualint and its peers for recall.py, and reads their reports into one form."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

_CHECKS = "code.input-validation,code.edge-cases,code.error-handling"


class Finding(NamedTuple):
    rule: str
    is_error: bool
    places: list[tuple[str, int]]  # path and line: the finding's own, then the steps of its flow


class PeerFinding(NamedTuple):
    file: str
    rule: str
    is_error: bool
    first_line: int


def run_qualint(command: str, folder: Path, path: str, cache: Path) -> list[Finding]:
    """One file is in scope. The checkouts of a repository share a cache."""
    program = Path(shutil.which(command) or command).absolute()
    options = ["--isolated", "--select", _CHECKS, "--jobs", "1", "--format", "json"]
    words = [program, "check", path, *options]
    report = _report(words, folder, QUALINT_CACHE_DIR=str(cache))
    for crash in report.get("crashes", ()):
        print(f"qualint crashed in {folder}: {str(crash)[-400:]}")
    return [
        Finding(
            found["rule"],
            found["severity"] == "error",
            [(place["path"], place["line"]) for place in (found, *found.get("flow", ()))],
        )
        for found in report["findings"]
    ]


def run_peers(
    programs: Path, rules: Path, files: dict[str, tuple[Path, str]], saved: Path
) -> dict[str, dict[str, list[Finding]]]:
    """Each peer's findings by bug. They read one file at a time, so one run covers all the bugs.

    Results are kept in `saved`. Delete it after a change of a peer or of Semgrep's rules.
    """
    peers = {"semgrep": partial(_semgrep, rules.resolve()), "bandit": _bandit, "ruff": _ruff}
    results: dict[str, dict[str, list[Finding]]] = {}
    for peer, run in peers.items():
        (saved / peer).mkdir(parents=True, exist_ok=True)
        stores = {name: saved / peer / f"{name}.json" for name in files}
        new = {str(Path(*files[name])): name for name in files if not stores[name].exists()}
        found = list(run(programs.resolve() / peer, list(new))) if new else []
        for file, name in new.items():
            stores[name].write_text(json.dumps([f[1:] for f in found if f.file == file]), "utf-8")
        results[peer] = {name: _load(stores[name], files[name][1]) for name in files}
    return results


def _load(store: Path, path: str) -> list[Finding]:
    rows = json.loads(store.read_text("utf-8"))
    return [Finding(rule, is_error, [(path, line)]) for rule, is_error, line in rows]


def _semgrep(rules: Path, program: Path, files: list[str]) -> Iterator[PeerFinding]:
    configs = [f"--config={rules / name}" for name in ("python", "javascript", "typescript")]
    offline = ["--oss-only", "--metrics=off", "--disable-version-check"]
    options = ["--json", "--jobs=1", "--timeout=120", "--no-git-ignore", "--disable-nosem"]
    search_path = f"{program.parent}{os.pathsep}{os.environ['PATH']}"
    words = [program, "scan", *configs, *offline, *options, *files]
    report = _report(words, rules, PATH=search_path)
    if unread := set(files) - set(report["paths"]["scanned"]):
        raise SystemExit(f"Semgrep did not scan {sorted(unread)}: {report['errors'][:3]}")
    for found in report["results"]:
        extra = found["extra"]
        weaknesses = extra["metadata"].get("cwe", [])
        weaknesses = [weaknesses] if isinstance(weaknesses, str) else weaknesses
        names = [found["check_id"].rpartition(".")[2], *(w.partition(":")[0] for w in weaknesses)]
        is_error = extra["severity"] == "ERROR"
        yield PeerFinding(found["path"], " ".join(names), is_error, found["start"]["line"])


def _bandit(program: Path, files: list[str]) -> Iterator[PeerFinding]:
    if python := [file for file in files if file.endswith(".py")]:
        report = _report([program, "-q", "-f", "json", "--ignore-nosec", *python], Path.cwd())
        for found in report["results"]:
            rule = f"{found['test_id']} {found['test_name']} CWE-{found['issue_cwe'].get('id')}"
            is_error = found["issue_severity"] == "HIGH"
            yield PeerFinding(found["filename"], rule, is_error, found["line_number"])


def _ruff(program: Path, files: list[str]) -> Iterator[PeerFinding]:
    """With its rules for bugs and security. Ruff has no warnings, so each finding blocks."""
    if python := [file for file in files if file.endswith(".py")]:
        options = ["--isolated", "--no-cache", "--ignore-noqa", "--output-format=json"]
        rules = "--select=F,E722,B,S,BLE,ASYNC,PLE,RUF006"
        for found in _report([program, "check", *options, rules, *python], Path.cwd()):
            rule = f"{found['code']} {(found['url'] or '').rpartition('/')[2]}"
            yield PeerFinding(found["filename"], rule, True, found["location"]["row"])


def _report(command: Sequence[str | Path], folder: Path, **variables: str) -> Any:
    environment = os.environ | variables
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=False)
    try:
        return json.loads(done.stdout)
    except ValueError:
        cause = done.stderr.decode(errors="replace")[-2000:]
        raise SystemExit(f"{command[0]} gave no report in {folder}: {cause}") from None
