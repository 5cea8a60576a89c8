import pytest

from tests.score.samples import INJECTION, junit, sarif


def test_all_six_inputs_from_a_subfolder(repo):
    repo.write({"sub/report.xml": junit(45, 5, 3), "scan.sarif": sarif()})
    repo.write({"sub/plan.md": "- [x] a\n" * 4 + "- [ ] b\n"}).commit()
    repo.write({f"{'in' if n < 6 else 'out'}/{n}.txt": "" for n in range(8)})
    flags = "--junit report.xml --acceptance plan.md --contract in/** --sarif ../scan.sarif"
    arguments = ["score", *flags.split(), "--budget=100", "--spent=125", "--revisions=1"]
    score = repo.json(*arguments, cwd="sub")
    assert (score["r_factor"], score["coverage"], score["band"]) == (0.79, 1, "good")
    text = repo.run(*arguments, cwd="sub").stdout
    assert "45 passed, 5 failed, 3 skipped in sub/report.xml" in text
    assert "R-factor 0.79: good (100% coverage)." in text


def test_our_own_scan_is_the_security_input_and_fails_nothing(repo):
    assert repo.write({"a.js": "f();\n"}).json("score")["inputs"] == {"security_clean_rate": 1}
    done = repo.write({"app.js": INJECTION}).run("score")
    assert done.returncode == 0
    assert "R-factor 0.00 at only 15% coverage" in done.stdout
    assert "no test results given; use --junit" in done.stdout


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ("--acceptance 17/20 --fail-under 0.85", 0),
        ("--acceptance 17/20 --fail-under 0.8501", 1),
        ("--fail-under 0", 1),
    ],
)
def test_fail_under(repo, flags, status):
    assert repo.run("score", *flags.split()).returncode == status


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--junit gone.xml", "gone.xml: no such file"),
        ("--agentdb gone.db", "gone.db: no such file"),
        ("--acceptance 6/5", "more criteria are met"),
        ("--contract a --base nowhere", "`nowhere` is not a commit"),
        ("--budget nan --spent 1", "not a number"),
        ("--fail-under 85", "range"),
    ],
)
def test_bad_flags_exit_2(repo, flags, cause):
    done = repo.run("score", *flags.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


def test_evidence_in_config_may_be_absent_but_not_for_a_gate(repo):
    repo.write({"qualint.toml": '[score]\njunit = ["ci.xml"]\nrevisions = 1\n'})
    assert repo.json("score")["inputs"] == {"first_try_rate": 0.5}
    assert repo.run("score", "--fail-under", "0.1").returncode == 2
    repo.write({"ci.xml": junit(3, 1)})
    assert repo.check("code").score.inputs == {"test_pass_rate": 0.75, "first_try_rate": 0.5}


def test_a_check_that_cannot_run_does_not_stop_the_score(repo):
    result = repo.write({"qualint-baseline.jsonl": "damaged"}).json("score", "--revisions", "0")
    assert (result["r_factor"], result["verdict"]) == (1, "ERROR")
    assert "qualint-baseline.jsonl" in result["notes"][0]
