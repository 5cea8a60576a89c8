from textwrap import indent

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qualint.engine.baseline import parse_baseline
from qualint.engine.baseline_update import record_baseline
from qualint.engine.fingerprints import anchor_at
from qualint.engine.project import open_project
from qualint.engine.request import Request
from qualint.engine.suppressions import UNUSED_SUPPRESSION
from qualint.errors import QualintError
from tests.samples import CLEAN, long_function, swallowing, tally
from tests.support import places

FILE = "qualint-baseline.jsonl"
CALLS = """\
import requests
def pull(url):
    return keep('x', requests.get(url, headers={'a': 'b'}), 3)
"""
CALLS_FORMATTED = """\
import requests


def pull(
    url,
):
    return keep(
        "x",
        requests.get(  # the slow one
            url,
            headers={"a": "b"},
        ),
        3,
    )
"""


def record(repo, files, prune=False):
    repo.write(files)
    return record_baseline(open_project(near=repo.root), repo.root / FILE, Request(), prune)


def test_recorded_findings_pass_and_are_counted(repo):
    repo.write({"a.py": swallowing()})
    assert "1 finding" in repo.run("baseline").stdout
    assert repo.json("check")["hidden"] == {"in the baseline": 1}
    assert repo.run("check").returncode == 0
    assert repo.run("check", "--no-baseline").returncode == 1
    assert repo.run("check", "--isolated").returncode == 1


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (swallowing(), f"import os\n\n\n{CLEAN}\n\n{swallowing()}"),
        (swallowing(), swallowing(call="read(fast=True)")),
        (swallowing(), swallowing().replace("    ", "\t").replace("\n", "\r\n")),
        (CALLS, CALLS_FORMATTED),
        (long_function(40), long_function(35)),
        (long_function(40), long_function(40, name="assemble")),
        (long_function(40), long_function(40).replace("build()", "build(quick)")),
    ],
)
def test_it_survives_ordinary_edits(repo, before, after):
    record(repo, {"a.py": before})
    report = repo.write({"a.py": after}).check()
    assert (places(report), report.hidden) == ([], {"in the baseline": 1})


def test_it_survives_a_renamed_file_but_not_a_copied_one(repo):
    record(repo, {"a.py": swallowing() + long_function(31)})
    (repo.root / "a.py").rename(repo.root / "b.py")
    assert places(repo.check()) == []
    repo.write({"a.py": repo.read("b.py")})
    assert places(repo.check()) == ["empty-catch b.py:4", "function-too-long b.py:6"]


def test_a_twin_fails_at_the_new_place(repo):
    record(repo, {"a.py": swallowing()})
    repo.write({"a.py": swallowing("save") + swallowing()})
    assert places(repo.check()) == ["empty-catch a.py:4"]


def test_fixing_one_does_not_hide_another(repo):
    record(repo, {"a.py": swallowing()})
    repo.write({"a.py": swallowing("save", "write()")})
    assert places(repo.check()) == ["empty-catch a.py:4"]


def test_a_function_that_a_formatter_lengthens_has_not_grown(repo):
    start = 'def build():\n    """Builds."""\n    note = """\nat the margin\n"""\n'
    code = start + "    step(one // 2, two)\n" * 35
    split = code.replace("(one // 2, two)", "(\n        one // 2,  # first\n        two,\n    )")
    record(repo, {"a.py": code + CLEAN})
    assert repo.write({"a.py": split + CLEAN}).check("function-too-long").findings == ()
    repo.write({"a.py": f"{split}    step()\n{CLEAN}"})
    assert places(repo.check("function-too-long")) == ["function-too-long a.py:1"]


def test_the_same_holds_for_a_script(repo):
    code = "function build({ a, b }) {\n" + "  step(a, b);\n" * 35 + "}\n"
    split = code.replace("(a, b);", "(\n    a,\n    b,\n  )").replace(
        "{ a, b }", "{\n  a,\n  b,\n}"
    )
    record(repo, {"a.js": code})
    assert repo.write({"a.js": split + "build()\n"}).check("function-too-long").findings == ()
    repo.write({"a.js": split.removesuffix("}\n") + "  step()\n}\n"})
    assert places(repo.check("function-too-long")) == ["function-too-long a.js:1"]


def test_a_shortened_function_does_not_excuse_another_of_its_old_size(repo):
    record(repo, {"a.py": long_function(40)})
    repo.write({"a.py": long_function(40, name="other") + long_function(5)})
    assert places(repo.check()) == ["function-too-long a.py:1"]


def test_it_survives_a_file_that_is_moved_and_edited_without_git(repo):
    record(repo, {"a.py": swallowing() + swallowing("save")})
    (repo.root / "a.py").unlink()
    repo.write({"lib/b.py": "import os\n" + swallowing() + CLEAN + swallowing("save", "write()")})
    assert places(repo.check()) == []


def test_a_function_may_move_to_another_file_but_a_fixed_one_hides_no_twin(repo):
    record(repo, {"a.py": swallowing() + CLEAN})
    repo.write({"a.py": "from b import load\n" + CLEAN, "b.py": swallowing()})
    assert places(repo.check()) == []
    repo.write({"a.py": "def load():\n    read()\n"})
    assert places(repo.check()) == ["empty-catch b.py:4"]


BUTTON = """\
export function Return({ book }) {
  return <Button onPress={() => { giveBack(book).catch(() => {}); }} isBusy={book.busy} />;
}
"""
CLICKED = BUTTON.replace("onPress", "onClick").replace("isBusy", "busy")


@pytest.mark.parametrize(
    ("code", "findings"),
    [
        (CLICKED, 0),
        (CLICKED + CLICKED.replace("Return", "Renew"), 1),
        (CLICKED.replace("Return", "Renew"), 1),
        (CLICKED.replace(" busy=", " onPress={wait} busy="), 1),
    ],
)
def test_a_finding_is_known_after_its_handlers_prop_is_renamed(repo, code, findings):
    record(repo, {"a.tsx": BUTTON})
    assert len(places(repo.write({"a.tsx": code}).check("empty-catch"))) == findings


def test_a_copy_of_a_renamed_file_fails_in_a_run_on_the_copy_alone(repo):
    record(repo, {"a.py": swallowing()})
    (repo.root / "a.py").rename(repo.root / "b.py")
    repo.commit()
    assert places(repo.json("check", "b.py")) == []
    repo.write({"c.py": swallowing()}).git("add", "c.py")
    assert places(repo.json("check", "--staged")) == ["empty-catch c.py:4"]


def test_diff_and_baseline_together_excuse_a_finding_only_once(repo):
    record(repo, {"a.py": swallowing()})
    repo.commit()
    repo.write({"a.py": swallowing() + swallowing().partition("\n")[2]})
    assert len(places(repo.json("check", "--diff", "HEAD"), "empty-catch")) == 1


def test_team_findings_are_recorded_by_profile_and_kept_without_it(repo):
    repo.write({"CLAUDE.md": "# Team\n", ".claude/agents/lead.md": "Lead.\n"})
    entries = repo.json("baseline", "--profile", "a-team", "--select", "team")["entries"]
    assert entries > 0
    assert repo.json("baseline", "--prune")["entries"] == entries


def test_methods_of_one_name_in_two_classes_are_told_apart(repo):
    method = indent(swallowing(), "    ")
    record(repo, {"a.py": f"class One:\n{method}"})
    repo.write({"a.py": f"class One:\n    def load(): ...\nclass Two:\n{method}"})
    assert places(repo.check()) == ["empty-catch a.py:7"]


@pytest.mark.parametrize(
    ("recorded", "now", "growth", "severity"),
    [
        (40, 41, 0.2, "warning"),
        (40, 48, 0.2, "warning"),
        (40, 49, 0.2, "error"),
        (40, 45, 0.01, "warning"),
        (40, 46, 0.01, "error"),
        (40, 41, 0, "error"),
    ],
)
def test_a_long_function_may_grow_a_little(repo, recorded, now, growth, severity):
    repo.write({"qualint.toml": f"limits.growth = {growth}"})
    record(repo, {"a.py": long_function(recorded)})
    repo.commit()
    [finding] = repo.write({"a.py": long_function(now)}).check().findings
    assert (finding.severity, f"grown from {recorded}" in finding.message) == (severity, True)
    [finding] = repo.json("check", "--diff", "HEAD", "--no-baseline")["findings"]
    assert finding["severity"] == severity


def test_small_steps_add_up_against_the_recorded_size(repo):
    record(repo, {"a.py": long_function(40)})
    repo.write({"a.py": long_function(47)}).commit()
    assert repo.run("check", "--diff", "HEAD").returncode == 0
    assert repo.write({"a.py": long_function(50)}).run("check", "--diff", "HEAD").returncode == 1


def branching(lines, paths, name="build"):
    tests = " or ".join(f"case_{number}" for number in range(paths))
    return long_function(lines - 1, name) + f"    return {tests}\n"


@pytest.mark.parametrize(
    ("recorded", "now", "rule", "severity"),
    [
        ((40, 19), (40, 22), "too-many-paths", "warning"),
        ((40, 19), (40, 23), "too-many-paths", "error"),
        ((40, 5), (40, 21), "too-many-paths", "error"),
        ((28, 25), (33, 25), "function-too-long", "warning"),
        ((28, 25), (34, 25), "function-too-long", "error"),
    ],
)
def test_a_known_function_may_grow_past_the_other_limit(repo, recorded, now, rule, severity):
    record(repo, {"a.py": branching(*recorded)})
    repo.commit()
    record(repo, {"a.py": branching(*now)}, prune=True)
    for flags in ([], ["--diff", "HEAD"], ["--diff", "HEAD", "--no-baseline"]):
        [finding] = repo.json("check", "--ignore", "gate", *flags)["findings"]
        assert (finding["rule"], finding["severity"]) == (rule, severity)


def test_small_steps_add_up_against_the_other_size_too(repo):
    record(repo, {"a.py": branching(40, 17)})
    record(repo, {"a.py": branching(40, 20)}, prune=True)
    repo.commit()
    repo.write({"a.py": branching(40, 21)})
    assert repo.run("check").returncode == repo.run("check", "--diff", "HEAD").returncode == 1


STEPS = "".join(f"    stock_{n} = shelf.take(order.item_{n})\n" for n in range(40))
METHOD = "class Store:\n" + indent(f"def fill(self, shelf, order):\n{STEPS}", "    ")
FUNCTION = "def fill_order(shelf, order, note):\n    note()\n" + STEPS
WRAPPER = "class Store:\n    def fill(self, order):\n        fill_order(self.shelf, order, print)\n"
SHORTENED = WRAPPER.replace("fill_order", "queue")
REWRITTEN = "def fill_order(shelf, basket):\n" + STEPS.replace("order", "basket")


@pytest.mark.parametrize(
    ("files", "severity"),
    [
        ({"a.py": CLEAN, "b.py": FUNCTION}, "warning"),
        ({"a.py": WRAPPER + FUNCTION}, "warning"),
        ({"a.py": f"from b import fill_order\n{WRAPPER}", "b.py": FUNCTION}, "warning"),
        ({"a.py": CLEAN, "b.py": FUNCTION + "    note()\n" * 10}, "error"),
        ({"a.py": CLEAN, "b.py": long_function(42)}, "error"),
        ({"a.py": SHORTENED, "b.py": FUNCTION}, "error"),
        ({"a.py": METHOD + "# fill_order\n", "b.py": FUNCTION}, "error"),
    ],
)
def test_a_long_function_is_known_by_its_body_but_a_copy_is_not(repo, files, severity):
    record(repo, {"a.py": METHOD})
    repo.commit()
    repo.write(files).git("add", "-A")
    for flags in ([], ["--staged"], ["--diff", "HEAD", "--no-baseline"]):
        [finding] = repo.json("check", "--select", "code.complexity", *flags)["findings"]
        assert finding["severity"] == severity
    if (repo.root / "b.py").exists():
        assert repo.run("check", "b.py").returncode == (severity == "error")


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        (CLEAN, REWRITTEN, 0),
        (WRAPPER, REWRITTEN, 0),
        (WRAPPER, REWRITTEN + "    basket.close()\n", 1),
        (METHOD, REWRITTEN, 1),
        (METHOD + WRAPPER.replace("Store", "Shop"), REWRITTEN, 1),
        (CLEAN, long_function(35), 1),
    ],
)
def test_a_function_that_is_moved_and_rewritten_is_known_if_no_larger(repo, old, new, status):
    record(repo, {"a.py": METHOD})
    repo.commit()
    repo.write({"a.py": old, "b.py": new}).git("add", "-A")
    for flags in ([], ["--staged"], ["--diff", "HEAD", "--no-baseline"]):
        assert repo.run("check", "--select", "code.complexity", *flags).returncode == status


def test_a_duplicate_is_known_after_the_same_edit_to_each_copy(repo):
    record(repo, dict.fromkeys(("a.py", "b.py", "c.py"), tally()))
    repo.commit()
    edited = tally().replace("for order in orders", "for order in orders.paid")
    repo.write(dict.fromkeys(("a.py", "b.py", "c.py"), edited))
    assert verdicts(repo) == (0, 0)
    assert places(repo.write({"d.py": edited}).check()) == ["repeated-logic a.py:2"]


def test_recording_says_which_sizes_it_raised(repo):
    record(repo, {"a.py": long_function(40)})
    said = repo.write({"a.py": long_function(60)}).run("baseline").stdout
    assert "a.py:1: raised the recorded size for function-too-long from 40 to 60." in said


def verdicts(repo, *flags):
    """Those of the hook, and of a full run after the commit."""
    repo.git("add", "-A")
    staged = repo.run("check", "--staged", "--ignore", "gate", *flags).returncode
    repo.commit()
    return staged, repo.run("check", *flags).returncode


def test_a_renamed_and_edited_file_passes_in_the_hook_and_in_ci(repo):
    record(repo, {"old.py": swallowing() + CLEAN})
    repo.commit()
    repo.git("mv", "old.py", "new.py")
    repo.write({"new.py": swallowing(call="fetch()") + "x = 1\n" + CLEAN})
    assert verdicts(repo) == (0, 0)


@pytest.mark.parametrize("removed", ["a.py", "d.py"])
def test_removing_a_copy_passes_even_if_the_others_share_more(repo, removed):
    longer = tally().replace("    return", "    audit.note(orders, total)\n    return")
    record(repo, dict.fromkeys(("a.py", "b.py", "c.py", "d.py"), longer) | {removed: tally()})
    repo.commit()
    repo.git("rm", "-q", removed)
    assert verdicts(repo) == (0, 0)


@pytest.mark.parametrize(
    ("copies", "removed", "flags"), [("abcd", "a", []), ("abc", "c", ["--strict"])]
)
def test_removing_a_copy_of_a_suppressed_duplicate_fails_in_both(repo, copies, removed, flags):
    suppressed = tally().replace("= 0", "= 0  # qualint: ignore[repeated-logic] agreed")
    repo.write({f"{name}.py": tally() for name in copies} | {"a.py": suppressed}).commit()
    repo.git("rm", "-q", f"{removed}.py")
    assert verdicts(repo, *flags) == (1, 1)


@pytest.mark.parametrize("prune", [True, False])
def test_a_half_typed_copy_keeps_the_entry_of_its_duplicate(repo, prune):
    record(repo, dict.fromkeys(("a.py", "b.py", "c.py"), tally()))
    record(repo, {"c.py": tally() + "half_typed("}, prune)
    record(repo, {}, prune)
    assert places(repo.write({"c.py": tally()}).check()) == []


def test_a_duplicate_is_known_at_any_copy_until_there_is_one_more(repo):
    record(repo, dict.fromkeys(("a.py", "b.py", "c.py"), tally()))
    assert places(repo.json("check", "c.py")) == []
    assert places(repo.write({"d.py": tally()}).json("check", "d.py")) == ["repeated-logic d.py:2"]


def test_pruning_only_removes_and_tightens(repo):
    record(repo, {"a.py": swallowing(), "b.py": long_function(40), "c.py": long_function(40)})
    edits = {
        "a.py": CLEAN,
        "b.py": long_function(35),
        "c.py": long_function(45),
        "d.py": swallowing("save", "write()"),
    }
    assert "--prune" in repo.write(edits).check().notes[0]
    recorded = record(repo, {}, prune=True)
    assert (recorded.added, recorded.removed) == (0, 1)
    kept = parse_baseline(repo.read(FILE).encode(), FILE)
    assert [(entry.path, entry.measure) for entry in kept] == [("b.py", 35), ("c.py", 40)]


def test_pruning_keeps_what_was_not_checked(repo):
    record(repo, {"a.py": swallowing(), "b.py": long_function(40)})
    edits = {"qualint.toml": 'ignore = ["empty-catch"]', "b.py": "def (\n"}
    assert record(repo, edits, prune=True).entries == 2


def test_branches_that_fix_different_files_merge_cleanly(repo):
    record(repo, {f"{name}.py": swallowing() for name in "abc"})
    repo.commit()
    for branch, fixed in (("one", "a.py"), ("two", "c.py")):
        repo.git("switch", "-qc", branch, "main")
        record(repo, {fixed: CLEAN}, prune=True)
        repo.commit()
    repo.git("merge", "-q", "one", "-m", "Merge")
    assert repo.check().hidden == {"in the baseline": 1}


def test_version_1_as_first_released_still_matches(repo):
    entry = '{"path": "a.py", "rule": "empty-catch", "owner": "load", "code": "except Exception"}'
    repo.write({"a.py": swallowing(), FILE: f'\ufeff{{"qualint_baseline": 1}}\r\n{entry}\r\n\r\n'})
    assert repo.check().hidden == {"in the baseline": 1}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("{}", "not a qualint baseline"),
        ('{"qualint_baseline": 2}', "newer qualint"),
        ('{"qualint_baseline": 1}\n<<<<<<< HEAD', ":2: a merge conflict"),
        ('{"qualint_baseline": 1}\n{"path": 3}', ":2: not a baseline entry"),
    ],
)
def test_a_bad_baseline_is_named_and_never_overwritten(repo, text, words):
    with pytest.raises(QualintError, match=words):
        record(repo, {FILE: text})
    assert repo.read(FILE) == text


@given(
    st.lists(st.sampled_from(["", "# a note", "    "]), max_size=6), st.sampled_from(["  ", "\t"])
)
def test_an_anchor_ignores_blank_lines_comments_and_indentation(extra, indent):
    lines = swallowing().splitlines()
    spaced = [*lines[:3], *extra, *lines[3:]]
    spaced = [line.replace("    ", indent) for line in spaced]
    plain = UNUSED_SUPPRESSION.finding("a.py", 4, "", column=5)
    moved = UNUSED_SUPPRESSION.finding("a.py", 4 + len(extra), "", column=len(indent) + 1)
    assert anchor_at(spaced, moved, False) == anchor_at(lines, plain, False)


def test_a_handler_without_a_schema_stays_known_when_its_first_read_changes(repo):
    head = "from flask import Flask, request\n\napp = Flask(__name__)\n"
    view = "\n@app.post('/{0}')\ndef {0}():\n{1}    return save(request.form['name'])\n"
    repo.write({"a.py": head + view.format("add", "")}).run("baseline")
    earlier = "    audit(request.form['reason'], True)\n"
    repo.write({"a.py": head + view.format("add", earlier) + view.format("edit", "")})
    assert places(repo.check("body-without-schema")) == ["body-without-schema a.py:12"]


LONG = long_function(40)
ROUTE = 'app.get("/a", (req) => {\n' + "".join(f"  step{n}();\n" for n in range(38)) + "});\n"


@pytest.mark.parametrize(
    ("path", "before", "after", "verdict"),
    [
        ("a.py", LONG, long_function(42, "make").replace("make()", "make(size)"), "PASS"),
        ("a.py", LONG, "class Shop:\n" + indent(LONG.replace("()", "(self)", 1), "    "), "PASS"),
        ("a.js", ROUTE, ROUTE.replace('"/a"', '"/b", login'), "PASS"),
        ("a.py", LONG, long_function(33, "make").replace("step", "other"), "FAIL"),
        ("a.py", LONG, long_function(5) + long_function(40, "make"), "FAIL"),
        ("a.py", LONG, long_function(40, "make") + LONG, "FAIL"),
    ],
    ids=["renamed", "into a class", "new route", "replaced", "another", "copied"],
)
def test_a_long_function_stays_known_when_it_is_reshaped(repo, path, before, after, verdict):
    repo.write({path: before}).commit()
    repo.run("baseline")
    repo.write({path: after})
    assert repo.json("check", "--select", "code.complexity")["verdict"] == verdict
