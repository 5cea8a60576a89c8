import ast

import pytest

from qualint.rules.code.declared import RULES
from qualint.rules.code.options import CodeOptions
from qualint.rules.code.python.analysis import analyze
from tests.rules.code.python import edge_samples, error_samples, input_samples
from tests.rules.code.python.samples import expected_in, files_of
from tests.support import PROJECT_ROOT, places

GROUPS = {
    "code.edge-cases": edge_samples.SAMPLES,
    "code.error-handling": error_samples.SAMPLES,
    "code.input-validation": input_samples.SAMPLES,
}
SAMPLES = {name: (check, files) for check in GROUPS for name, files in GROUPS[check].items()}


@pytest.mark.parametrize("name", SAMPLES)
def test_findings_are_the_marked_ones(repo, name):
    check, sample = SAMPLES[name]
    report = repo.write(files_of(sample)).check(check)
    assert not report.crashes
    assert sorted(places(report)) == expected_in(sample)


def _sources():
    for _, sample in SAMPLES.values():
        yield from files_of(sample).items()
    for example in (each for rule in RULES for each in (*rule.bad, *rule.good)):
        yield from (item for item in example.files.items() if item[0].endswith(".py"))
    for path in sorted((PROJECT_ROOT / "src/qualint/workspace").glob("*.py")):
        yield path.name, path.read_text(encoding="utf-8")


def _one_statement_each(text):
    """So that one statement's trigger cannot stand in for another's."""
    tree = ast.parse(text)
    head = "\n".join(ast.unparse(n) for n in tree.body if not isinstance(n, ast.FunctionDef))
    functions = []
    for function in (node for node in tree.body if isinstance(node, ast.FunctionDef)):
        for statement in list(function.body):
            function.body = [statement]
            functions.append(ast.unparse(function))
    return "\n".join([head, *functions])


def _outcome(path, text, use_triggers):
    analysis = analyze(path, text.encode(), CodeOptions(), use_triggers=use_triggers)
    return sorted(map(repr, [*analysis.results, *analysis.facts.suspects]))


def test_triggers_change_no_finding():
    found = 0
    for path, text in _sources():
        is_valid = "unparsable" not in "".join(_outcome(path, text, True))
        for variant in (text, _one_statement_each(text)) if is_valid else ():
            outcome = _outcome(path, variant, use_triggers=False)
            assert _outcome(path, variant, use_triggers=True) == outcome, path
            found += len(outcome)
    assert found > 150


def test_configured_validators_cover_the_body(repo):
    repo.write({"app.py": '@app.post("/")\n@gate\ndef add():\n    return save(request.json)\n'})
    assert places(repo.check("code")) == ["body-without-schema app.py:4"]
    assert places(repo.check("code", code={"validators": ["gate"]})) == []


@pytest.mark.parametrize("change", ["edit", "delete"])
def test_weakening_a_helper_blocks_the_commit_that_does_it(repo, change):
    view = 'from gate import admit\n@app.post("/")\ndef add():\n    return admit(request.json)\n'
    repo.write({"app.py": view, "gate.py": "def admit(data):\n    return Book().load(data)\n"})
    repo.commit()
    assert places(repo.check("code")) == []
    if change == "edit":
        repo.write({"gate.py": "def admit(data):\n    return data\n"}).git("add", "-A")
    else:
        repo.git("rm", "-q", "gate.py")
    assert places(repo.json("check", "--staged")) == ["body-without-schema app.py:4"]
    repo.commit()
    repo.write({"other.py": "x = 1\n"}).git("add", "-A")
    assert places(repo.json("check", "--staged")) == []


@pytest.mark.parametrize(
    ("before", "now", "blocked"),
    [
        ("return data", "return dict(data)", False),
        ("return Book().load(data)", "return data", True),
    ],
)
@pytest.mark.parametrize("helper", ["admit", "create_book"])
def test_an_edited_helper_answers_only_for_the_fault_that_it_causes(
    repo, helper, before, now, blocked
):
    view = f'import gate\n@app.post("/")\ndef add():\n    return gate.{helper}(request.json)\n'
    repo.write({"app.py": view, "gate.py": f"def {helper}(data):\n    {before}\n"}).commit()
    repo.write({"gate.py": f"def {helper}(data):\n    {now}\n"}).git("add", "-A")
    assert places(repo.json("check", "--staged")) == ["body-without-schema app.py:4"] * blocked


def test_a_route_file_answers_only_for_the_routes_that_it_adds(repo):
    view = "from flask import request\ndef add():\n    return save(request.json)\n"
    route = 'import shop\napp.add_url_rule("/", view_func=shop.add)\n'
    repo.write({"shop.py": view}).commit()
    repo.write({"app.py": route}).git("add", "-A")
    assert places(repo.json("check", "--staged")) == ["body-without-schema shop.py:3"]
    repo.commit()
    repo.write({"app.py": f"{route}app.run()\n"}).git("add", "-A")
    assert places(repo.json("check", "--staged")) == []


def test_a_value_is_found_among_many_optional_clauses(repo):
    clauses = [f'    if by.c{n}: query += " AND c{n} = ?"\n' for n in range(600)]
    clauses[200] = '    if by.title: query += f" AND title = {by.title}"\n'
    head = 'def find(db, by):\n    query = "SELECT * FROM books WHERE true"\n'
    repo.write({"app.py": f"{head}{''.join(clauses)}    db.execute(query)\n"})
    assert places(repo.check("code.input-validation")) == ["sql-built-from-values app.py:203"]


def test_a_suppression_is_no_excuse_for_an_empty_handler_but_hides_it(repo):
    handler = "except Exception:  # qualint: ignore[empty-catch] it is retried\n    pass\n"
    report = repo.write({"app.py": f"try:\n    sync()\n{handler}"}).check("code")
    assert (places(report), dict(report.hidden)) == ([], {"suppressed": 1})


YEAR = 'import re\ndef year(title):\n    return re.search(r"\\d{4}", title).group()\n'
LATE = "def remind():\n    loan = Loan.query.filter_by(late=True).first()\n    send(loan.reader)\n"
SHELF = "class Shelf:\n    def __init__(self, books):\n        [b for b in books if b.late][0]\n"
ASKED = 'import re\ndef year(hint):\n    return re.search(r"\\d{4}", hint + input()).group()\n'


@pytest.mark.parametrize(
    ("code", "others", "severity"),
    [
        (YEAR, {}, "error"),
        (YEAR, {"tests/test_titles.py": "from titles import year\nyear('1984')\n"}, "error"),
        (YEAR, {"app.py": "from titles import year as when\nwhen('1984')\n"}, "warning"),
        (YEAR, {"app.py": "import titles\nprint(*map(titles.year, ['1984']))\n"}, "warning"),
        (f"{YEAR}year('1984')\n", {}, "warning"),
        (YEAR, {"app.py": "def age(book):\n    year = book.year\n    return year\n"}, "error"),
        (LATE, {}, "error"),
        (f"{LATE}remind()\n", {}, "warning"),
        (SHELF, {}, "error"),
        (SHELF, {"app.py": "from titles import Shelf\nShelf(stock())\n"}, "warning"),
        (f"{ASKED}year('In ')\n", {}, "error"),
    ],
)
def test_a_miss_that_rests_on_a_parameter_blocks_only_if_no_caller_can_vouch(
    repo, code, others, severity
):
    report = repo.write({"titles.py": code, **others}).check("code.edge-cases")
    assert [(f.path, f.line, f.severity) for f in report.findings] == [("titles.py", 3, severity)]


def test_the_hook_sees_callers_outside_the_commit(repo):
    repo.write({"app.py": "from titles import year\nyear('1984')\n"}).commit()
    repo.write({"titles.py": YEAR}).git("add", "-A")
    assert repo.json("check", "--staged")["verdict"] == "PASS"
