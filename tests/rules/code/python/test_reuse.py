import random

import msgspec
import pytest

from qualint.rules.code.options import CodeOptions
from qualint.rules.code.python.analysis import analyze
from tests.rules.code.python import edge_samples, error_samples, input_samples
from tests.rules.code.python.samples import files_of
from tests.samples import CLEAN, swallowing
from tests.support import places

FETCH = "def fetch(url):\n    return urlopen(url)\n"
VIEW = '@app.post("/")\ndef add():\n    return save(request.json)\n'


def check_with_imports(repo):
    done = repo.run("check", "--format", "json", env={"PYTHONPROFILEIMPORTTIME": "1"})
    return places(msgspec.json.decode(done.stdout)), "libcst" in done.stderr


def test_libcst_is_loaded_only_for_an_edit_that_its_rules_can_see(repo):
    repo.write({"app.py": swallowing()})
    assert check_with_imports(repo) == (["empty-catch app.py:4"], True)
    repo.write({"app.py": f"LIMIT = 3\n{CLEAN}{swallowing()}"})
    assert check_with_imports(repo) == (["empty-catch app.py:7"], False)
    repo.write({"app.py": f"{CLEAN}{swallowing()}{CLEAN}"})
    assert check_with_imports(repo) == (["empty-catch app.py:6"], False)
    repo.write({"app.py": swallowing().replace("pass", "return None")})
    assert check_with_imports(repo) == (["quiet-catch app.py:4"], True)


def outcome(path, text, notes=None):
    analysis = analyze(path, text.encode(), CodeOptions(), msgspec.to_builtins(notes))
    return sorted(map(repr, [*analysis.results, *analysis.facts.suspects])), analysis.notes


EDITS_ELSEWHERE = {
    "import": (
        "import requests\ndef fetch(url):\n    return client.get(url)\n",
        "import shelve as client, shelve",
        "import requests as client, shelve",
    ),
    "mention": (
        f"import socket\nfrom urllib.request import urlopen\n{FETCH}",
        "socket.gethostname()",
        "socket.setdefaulttimeout(5)",
    ),
    "global": (
        "def find(db, name):\n    db.execute(QUERY % name)\n",
        'QUERY = "SELECT * FROM %s"',
        "QUERY = \"SELECT * FROM books WHERE title = '%s'\"",
    ),
    "package": (
        "def first(rows):\n    return rows.query.first().name + rows.items.first().name\n",
        "import sqlalchemy",
        "import sqlalchemy, pandas",
    ),
    "error handler": (
        "import flask\ndef failed(error):\n    return str(error), 500\n",
        "app.register_error_handler(BadRequest, failed)",
        "app.register_error_handler(Exception, failed)",
    ),
    "middleware": (VIEW, "def gate(): pass", "@app.before_request\ndef gate(): pass"),
}


@pytest.mark.parametrize("topic", EDITS_ELSEWHERE)
def test_an_edit_elsewhere_that_bears_on_a_rule_is_seen(topic):
    code, *endings = EDITS_ELSEWHERE[topic]
    before, after = (f"{code}{ending}\n" for ending in endings)
    found_before, notes = outcome("app.py", before)
    found_after, _ = outcome("app.py", after)
    assert notes and found_before != found_after
    assert outcome("app.py", after, notes)[0] == found_after


def edited(text, chance):
    lines = text.split("\n")
    starts = [at for at, line in enumerate(lines) if line[:1].isalpha()] or [0]
    at = chance.choice(starts)
    lines[at : at + 1] = chance.choice([[], ["SPARE = 1", lines[at]], ["# A note", "", lines[at]]])
    return "\n".join(lines)


def test_notes_change_no_finding_through_a_series_of_edits():
    chance, reused = random.Random(7), 0
    groups = (edge_samples, error_samples, input_samples)
    samples = (files_of(sample) for group in groups for sample in group.SAMPLES.values())
    for path, text in (item for files in samples for item in files.items()):
        notes = outcome(path, text)[1]
        for _ in range(4):
            text, earlier = edited(text, chance), notes
            found, notes = outcome(path, text, earlier)
            assert found == outcome(path, text)[0], text
            reused += bool(notes) and notes == earlier
    assert reused > 15
