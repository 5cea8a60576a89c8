"""`code.secrets`, and the promise that no output or stored file holds a secret."""

import json
import re

import pytest

from tests.invented_secrets import DATABASE_URL, GITHUB, KEY_LINES, PASSWORD, PRIVATE_KEY, STRIPE
from tests.support import places


@pytest.mark.parametrize(
    "path",
    [
        *(
            "app.py",
            "OLD.PY",
            "web/App.vue",
            ".env",
            "api/.env.production",
            "prod.env",
            ".mcp.json",
        ),
        *(".claude/settings.json", ".codex/config.toml", ".cursor/rules/a.mdc", "AGENTS.md"),
    ],
)
def test_files_that_are_scanned(repo, path):
    report = repo.write({path: f"\n# {GITHUB}\n"}).check("code.secrets")
    assert places(report) == [f"hardcoded-secret {path}:2"]
    assert report.findings[0].severity == "error"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_any_encoding_and_line_ending(repo, encoding):
    data = f"NAME=é\r\nTOKEN={GITHUB}\r\n".encode(encoding)
    (finding,) = repo.write({".env": data}).check("code.secrets").findings
    assert (finding.line, finding.excerpt) == (2, "TOKEN=" + "*" * 40)


def test_a_script_with_no_suffix_is_scanned(repo):
    report = repo.write({"sync": f"#!/usr/bin/env node\n// {GITHUB}\n"}).check("code.secrets")
    assert places(report) == ["hardcoded-secret sync:2"]


def test_ignored_and_vendored_files_are_left_out(repo):
    files = {".gitignore": ".env", ".env": GITHUB, "vendor/a.js": f"// {GITHUB}"}
    assert places(repo.write(files).check("code.secrets")) == []


@pytest.mark.parametrize(
    ("code", "severity"),
    [
        (f"client = connect('{GITHUB}')", "error"),
        (f"assert redact('{GITHUB}') == '***'", "warning"),
        (f"KEY = '''{PRIVATE_KEY}'''", "warning"),
        (f"assert is_valid('{GITHUB}')", "warning"),
        (f"connect('{GITHUB}', Mock())", "warning"),
        (f"assert connect('{GITHUB}').token == '{GITHUB}'", "warning"),
    ],
    ids=["used", "redacted", "private key", "offline", "mocked", "compared"],
)
def test_keys_in_tests(repo, code, severity):
    findings = repo.write({"tests/test_a.py": code}).check("code.secrets").findings
    assert {finding.severity for finding in findings} == {severity}


def test_notebook_cells_and_outputs(repo):
    output = {"output_type": "stream", "text": [STRIPE]}
    cells = [{"cell_type": "code", "source": f"\nkey = '{GITHUB}'", "outputs": [output]}]
    notebook = json.dumps({"nbformat": 4, "metadata": {}, "cells": cells})
    report = repo.write({"a.ipynb": notebook}).check("code.secrets")
    assert {(f.cell, f.line) for f in report.findings} == {(1, 2), (None, 1)}
    assert STRIPE not in str(report.findings)


def test_a_secret_zeroes_the_security_input(repo):
    repo.write({"app.py": "x = 1\n"})
    assert repo.json("score")["inputs"]["security_clean_rate"] == 1
    repo.write({".env": GITHUB})
    assert repo.json("score")["inputs"]["security_clean_rate"] == 0
    assert repo.json("check")["score"]["inputs"]["security_clean_rate"] == 0


LEAKY = {
    "app.py": f'''import requests
from flask import Flask, request
app = Flask(__name__)
KEY = """{PRIVATE_KEY}"""
@app.post("/hook/{GITHUB}")
def hook(db):
    requests.get("https://api.github.com", headers={{"Authorization": "{GITHUB}"}})
    open("{STRIPE}").read()
    db.execute("select * from t where k = '{STRIPE}' and id = " + request.args["id"])
    try:
        db.connect("{DATABASE_URL}")
    except Exception:
        pass
    return 1  # qualint: ignore[too-long] the key is {GITHUB}
''',
    "app.js": f'import a from "./{STRIPE}";\nfetch("https://a.example/?k={GITHUB}");\n'
    f'try {{ f("{DATABASE_URL}"); }} catch {{}}\n',
    "a.test.js": f'it("uses {GITHUB}", () => {{ expect(true).toBe(true); }});\n',
    "broken.py": f'x = ("{GITHUB}"\n',
    "wide.js": f'import a from "./{GITHUB}";\n'.encode("utf-16"),
    ".env": f"DATABASE_URL={DATABASE_URL}\n",
    ".mcp.json": json.dumps({"mcpServers": {"a": {"command": 1, "env": {"TOKEN": GITHUB}}}}),
    ".claude/agents/a.md": f"---\nname: a\nmodel: {STRIPE}\n---\nSee [it](docs/{GITHUB}.md).\n",
}
PIECES = [s[i : i + 10] for s in (GITHUB[4:], STRIPE[8:], PASSWORD, *KEY_LINES) for i in (0, 8)]


def test_no_format_cache_or_baseline_holds_a_secret(repo):
    from qualint.cli.outputs import FORMATS

    repo.write(LEAKY).commit()
    assert len({finding["rule"] for finding in repo.json("check")["findings"]}) > 6
    commands = [("check", "--all", "-vv", "--format", name) for name in FORMATS]
    commands += [
        ("check", "--fix", "--unsafe-fixes", "--preview"),
        ("score", "--record"),
        ("baseline",),
        ("check",),
    ]
    written = {}
    for command in commands:
        done = repo.run(*command)
        assert done.returncode in (0, 1), done.stderr
        written[command] = done.stdout + done.stderr
    written |= stored_files(repo)
    assert any("sqlite" in str(name) for name in written)
    assert [name for name, text in written.items() if re.search("|".join(PIECES), text)] == []


def stored_files(repo):
    paths = repo.git("ls-files", "--others").split("\n")
    return {path: (repo.root / path).read_bytes().decode("latin-1") for path in paths}


@pytest.mark.parametrize(
    "files",
    [
        {".env.testing": f'KEY="{PRIVATE_KEY}"'},
        {"test_project/settings.py": f"KEY = '''{PRIVATE_KEY}'''"},
        {"tls.js": f"const defaults = [`{PRIVATE_KEY}`, '-----BEGIN CERTIFICATE-----'];"},
        {"tls.js": f"const DUMMY_KEY = `{PRIVATE_KEY}`;"},
        {".env": f"URL=postgresql://app:{PASSWORD}@orders.internal/app"},
    ],
)
def test_a_test_key_and_an_internal_host_are_only_warnings(repo, files):
    (finding,) = repo.write(files).check("code.secrets").findings
    assert finding.severity == "warning"


GOOGLE, AWS_ID = "AIza" + GITHUB[4:39], "AKIA" + "Q7RZ2M4KD9TB3XWN"


@pytest.mark.parametrize(
    ("code", "severity"),
    [
        (f"serve({{ key: `{PRIVATE_KEY}` }});", "warning"),
        (f"jwt.sign(claims, `{PRIVATE_KEY}`);", "error"),
        (f"login({{ client_email: email, private_key: `{PRIVATE_KEY}` }});", "error"),
        (f"const picker = new Picker('{GOOGLE}');", "warning"),
        (f"const model = new GoogleGenAI('{GOOGLE}');", "error"),
        (f"const owner = '{AWS_ID}';", "warning"),
        (f"connect({{ id: '{AWS_ID}', secret }});", "error"),
    ],
    ids=range(7),
)
def test_a_key_that_is_often_public_needs_evidence_of_its_use(repo, code, severity):
    (finding,) = repo.write({"app.js": code}).check("code.secrets").findings
    assert finding.severity == severity


@pytest.mark.parametrize(("lead", "severity"), [("Example:", "warning"), ("Log in with:", "error")])
def test_the_words_before_a_code_fence_introduce_its_value(repo, lead, severity):
    repo.write({"AGENTS.md": f"{lead}\n\n```sh\n{GITHUB}\n```\n"})
    assert [each.severity for each in repo.check("code.secrets").findings] == [severity]
