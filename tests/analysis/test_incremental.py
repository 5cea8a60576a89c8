"""After any edits, the hook, a cached run and a fresh run agree."""

import random

import pytest

from tests.support import Repo

_VIEW = """\
from flask import Flask, request
from {module} import {name}
app = Flask(__name__)

@app.get("/")
def view():
    return {name}(request.args["q"]).title
"""
_ROUTE = """\
import express from "express";
import {{ check }} from "./check.js";
import {{ run }} from "{module}";
const app = express();
app.post("/", {middleware}(req, res) => run(req.body.name));
"""

# The versions of each file. None deletes it.
VERSIONS = {
    "view.py": [
        _VIEW.format(module="service", name="find"),
        _VIEW.format(module="store", name="lookup"),
        "\n\n" + _VIEW.format(module="service", name="find"),
        None,
    ],
    "service.py": [
        "from store import lookup\ndef find(q):\n    return lookup(q)\n",
        "from store import lookup\ndef find(q):\n    return lookup(int(q))\n",
        "from store import lookup as find\n",
        "from store import *\nfind = lookup\n",
        "def find(q):\n    return registry.current.run_query(q)\n",
    ],
    "engines.py": [
        "class A:\n    def run_query(self, q): eval(q)\n",
        "class A:\n    def other(self, q): eval(q)\n",
        "class A:\n    def run_query(self, q): print(q)\n",
        None,
    ],
    "more_engines.py": [
        "".join(f"class {name}:\n    def run_query(self, q): print(q)\n" for name in "BCD"),
        "class B:\n    def run_query(self, q): print(q)\n",
        None,
    ],
    "store.py": [
        "def lookup(q):\n    return eval(q)\n",
        "def other(): ...\ndef lookup(q):\n    return eval(q)\n",
        "def lookup(q):\n    return Book.query.filter_by(title=q).first()\n",
        "def lookup(q):\n    return q\n",
        None,
    ],
    "net.py": ["from urllib.request import urlopen\ndef load(url):\n    return urlopen(url)\n"],
    "setup_net.py": ["import socket\nsocket.setdefaulttimeout(5)\n", "import socket\n", None],
    "app.js": [
        _ROUTE.format(module=module, middleware=middleware)
        for module in ("./a.js", "@run")
        for middleware in ("", "check, ")
    ],
    "check.js": [
        "export const check = (req, res, next) => { Book.parse(req.body); next(); };\n",
        "export const check = (req, res, next) => next();\n",
    ],
    "a.js": ["export const run = (x) => eval(x);\n", 'export { run } from "./b.js";\n'],
    "b.js": ["export const run = (x) => save(x);\n", "export const run = (x) => eval(x);\n", None],
    "tsconfig.json": [
        '{"compilerOptions": {"paths": {"@run": ["./a.js"]}}}',
        '{"compilerOptions": {"paths": {"@run": ["./b.js"]}}}',
        None,
    ],
}
CHECKS = ("--select", "code.input-validation,code.edge-cases")


def edit(repo, choose, paths):
    for path in paths:
        text = choose(VERSIONS[path])
        if text is None:
            (repo.root / path).unlink(missing_ok=True)
        else:
            repo.write({path: text})
    repo.git("add", "-A")


def problems(findings, paths=VERSIONS):
    """Without lines, which an edit above a finding moves."""
    return {(f["rule"], f["severity"], f["path"]) for f in findings if f["path"] in paths}


@pytest.mark.parametrize("seed", range(4))
def test_random_edits(tmp_path, seed):
    chance, repo = random.Random(seed), Repo(tmp_path)
    edit(repo, chance.choice, VERSIONS)
    repo.commit()
    before = repo.json("check", *CHECKS)["findings"]
    for _ in range(6):
        edit(repo, chance.choice, chance.sample(sorted(VERSIONS), 2))
        changed = set(repo.git("diff", "--cached", "--name-only").split())
        staged = repo.json("check", "--staged", *CHECKS)["findings"]
        cached = repo.json("check", *CHECKS)["findings"]
        assert cached == repo.json("check", "--no-cache", *CHECKS)["findings"]
        assert problems(staged) <= problems(cached)
        assert problems(cached) - problems(before) <= problems(staged), "the hook missed one"
        old = problems(before, VERSIONS.keys() - changed)
        assert not {each for each in problems(staged) & old if each[1] == "error"}, "an old one"
        repo.commit()
        before = cached


def test_reordering_the_fields_of_a_dataclass_is_noticed(repo):
    view = "from flask import request\nfrom job import Job\n"
    view += 'def view():\n    eval(Job(request.args["q"], "1").code)\n'
    job = "class Job:\n    {}: str\n    {}: str\n"
    repo.write({"view.py": view, "job.py": job.format("name", "code")})
    assert repo.json("check", "--select", "code-injection")["findings"] == []
    repo.write({"job.py": job.format("code", "name")})
    assert len(repo.json("check", "--select", "code-injection")["findings"]) == 1


def test_results_that_were_kept_from_another_branch_are_brought_up_to_date(tmp_path):
    chance, repo = random.Random(0), Repo(tmp_path)
    for turn in range(5):
        repo.write({f"filler{n}.py": f"def on_{turn % 2}(x):\n    return x\n" for n in range(30)})
        edit(repo, chance.choice, VERSIONS)
        fresh = repo.json("check", "--no-cache", *CHECKS)["findings"]
        assert repo.json("check", *CHECKS)["findings"] == fresh


def test_removing_the_only_caller_that_gave_a_literal_blocks_the_commit(repo):
    helper = 'import re\ndef code(label):\n    return re.match("[A-Z]+", label)[0]\n'
    repo.write({"labels.py": helper, "run.py": 'from labels import code\ncode("AB-1")\n'}).commit()
    assert repo.json("check", *CHECKS)["findings"] == []
    repo.write({"run.py": "print(1)\n"}).git("add", "-A")
    staged = repo.json("check", "--staged", *CHECKS)["findings"]
    assert [(f["rule"], f["path"]) for f in staged] == [("maybe-null-used", "labels.py")]


def test_a_guessed_callee_follows_the_functions_that_come_and_go(repo):
    def found(*options):
        return [f["path"] for f in repo.json("check", *options, *CHECKS)["findings"]]

    view = "from flask import request\ndef view(db):\n    db.run_query(request.args['q'])\n"
    repo.write({"view.py": view}).commit()
    assert found() == []
    steps = [("engines.py", 0, 1), ("more_engines.py", 0, 0), ("more_engines.py", 1, 1)]
    steps += [("engines.py", 2, 0), ("engines.py", 0, 1)]
    for path, version, count in steps:
        repo.write({path: VERSIONS[path][version]}).git("add", "-A")
        assert len(found("--staged")) == len(found()) == len(found("--no-cache")) == count
        repo.commit()
