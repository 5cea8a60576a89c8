import ast

import pytest

from qualint.rules.code.declared import RULES
from qualint.rules.code.language import CodeOptions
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
    analysis = analyze(path, text.encode(), CodeOptions(), use_triggers)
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


def test_a_suppression_is_no_excuse_for_an_empty_handler_but_hides_it(repo):
    handler = "except Exception:  # qualint: ignore[empty-catch] it is retried\n    pass\n"
    report = repo.write({"app.py": f"try:\n    sync()\n{handler}"}).check("code")
    assert (places(report), dict(report.hidden)) == ([], {"suppressed": 1})
