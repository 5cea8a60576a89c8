import pytest

from qualint.score.baselines import DURATION, FILES, TOKENS, Baselines
from qualint.score.checkpoint import take_checkpoint
from qualint.score.pauses import release
from qualint.score.records import Checkpoint, Measurement
from qualint.score.work import Work, WorkOptions, measure_work
from qualint.settings import Settings
from qualint.settings.score import ScoreSettings
from tests.score.samples import AgentDb
from tests.support import Repo


def take(repo, settings=None, **given):
    work = measure_work(
        repo.root, True, Settings(score=settings or ScoreSettings()), WorkOptions(**given)
    )
    return take_checkpoint(repo.root, work)


def learn(repo, times=10, **given):
    for _ in range(times):
        take(repo, **given)


def rated(outcome, name, source="given"):
    ratings = outcome.checkpoint.ratings
    return next(r for r in ratings if (r.measurement.name, r.measurement.source) == (name, source))


def baselines_of(*measurements):
    baselines = Baselines()
    for measured in measurements:
        baselines.learn(Checkpoint(ratings=(baselines.rate(measured),)))
    return baselines


@pytest.mark.parametrize(
    ("tokens", "tier", "level"),
    [
        (0, "2", "ok"),
        (1500, "2", "ok"),
        (1501, "2", "warning"),
        (2000, "2", "warning"),
        (2001, "2", "anomaly"),
        (3000, "2", "anomaly"),
        (3001, "2", "critical"),
        (9000, "3", "learning"),
        (9000, None, "learning"),
    ],
)
def test_both_sides_of_each_threshold(tokens, tier, level):
    baselines = baselines_of(*[Measurement(TOKENS, 1000, tier="2")] * 10)
    assert baselines.rate(Measurement(TOKENS, tokens, tier=tier)).level == level


def test_thresholds_are_exact_for_decimals():
    baselines = baselines_of(*[Measurement(DURATION, 0.1)] * 10)
    levels = [baselines.rate(Measurement(DURATION, s)).level for s in (0.15, 0.2, 0.3)]
    assert levels == ["ok", "warning", "anomaly"]


@pytest.mark.parametrize(
    ("earlier", "points"),
    [
        ([Measurement(FILES, 0)] * 10, 10),
        ([Measurement(FILES, 4, "agentdb")] * 10, 0),
        ([Measurement(FILES, 4, "git", subject="one commit")] * 10, 1),
        ([Measurement(FILES, 4, "git")] + [Measurement(FILES, 0, "git")] * 10, 1),
    ],
)
def test_what_makes_no_baseline(earlier, points):
    rating = baselines_of(*earlier).rate(Measurement(FILES, 50))
    assert (rating.level, rating.points) == ("learning", points)


@pytest.mark.parametrize(
    ("accept", "level", "baseline"), [(False, "anomaly", 5.1), (True, "warning", 62 / 11)]
)
def test_a_flagged_run_joins_the_baseline_only_if_accepted(repo, accept, level, baseline):
    learn(repo, 9, files=4)
    assert take(repo, files=15).checkpoint.level == "learning"
    eleventh = rated(take(repo, files=11), FILES)
    assert (eleventh.level, eleventh.baseline, eleventh.points) == ("anomaly", 5.1, 10)
    release(repo.root, "A rename", accept)
    twelfth = rated(take(repo, files=11), FILES)
    assert (twelfth.level, twelfth.baseline) == (level, baseline)


def test_a_flagged_run_stays_out_of_every_baseline_and_a_warning_goes_in(repo):
    learn(repo, files=4, duration=10)
    take(repo, files=9, duration=12)
    assert rated(take(repo, files=7, duration=10), DURATION).points == 10
    assert rated(take(repo, files=4, duration=10), DURATION).points == 11


def test_an_anomaly_ends_when_its_measure_is_normal_again(repo):
    learn(repo, tokens=1000, files=4)
    assert take(repo, tokens=2500, files=4).pauses
    assert take(repo, files=4).pauses
    assert take(repo, tokens=1000, tier="new", files=4).pauses
    assert not take(repo, tokens=1000, files=4).pauses
    assert not take(repo, files=4).pauses


def test_critical_holds_every_worktree_and_an_anomaly_only_its_own(repo, tmp_path):
    repo.commit()
    repo.git("worktree", "add", "--detach", tmp_path / "other")
    other = Repo(tmp_path / "other", init=False)
    learn(repo, files=4)
    assert take(other, files=9).pauses
    assert not take(repo, files=4).pauses
    assert take(other, files=4).checkpoint.resumes
    take(other, files=13)
    assert take(other, files=4).pauses and take(repo, files=4).pauses
    release(repo.root, "Looked at it", accept=False)
    assert not take(other, files=4).pauses


def state_of(repo):
    files = {p: p.read_bytes() for p in repo.root.iterdir() if p.is_file()}
    return files, (repo.root / ".git/index").read_bytes(), repo.git("branch", "-v")


def test_a_pause_keeps_the_work_and_changes_nothing(repo, monkeypatch):
    repo.write({"edited": "1", "deleted": "1", "touched": "1", ".gitignore": "ignored"}).commit()
    learn(repo, files=1)
    repo.write({"edited": "staged"}).git("add", "edited")
    repo.write({"edited": "on disk", "untracked": "new", "ignored": "secret", "touched": "1"})
    (repo.root / "deleted").unlink()
    before = state_of(repo)
    for name in ("AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"):
        monkeypatch.delenv(f"GIT_{name}")
    repo.git("config", "user.useConfigOnly", "true")
    ref = take(repo).checkpoint.snapshot
    assert state_of(repo) == before
    kept = repo.git("ls-tree", "--name-only", ref).split()
    assert kept == [".gitignore", "edited", "touched", "untracked"]
    assert [repo.git("show", f"{r}:edited") for r in (ref, f"{ref}^2")] == ["on disk", "staged"]


def test_a_snapshot_before_the_first_commit(repo):
    learn(repo, files=1)
    ref = take(repo.write({"a": "text"}), files=5).checkpoint.snapshot
    assert repo.git("show", f"{ref}:a") == "text"
    assert not (repo.root / ".git/index").exists()


def test_the_pause_applies_if_no_snapshot_can_be_saved(repo):
    learn(repo, files=1)
    outcome = take(repo.write({".git/refs/qualint": "in the way"}), files=5)
    assert outcome.pauses and outcome.checkpoint.snapshot is None
    assert "No snapshot" in outcome.notes[0]


def test_unusual_paths_and_files_outside_the_contract_only_warn(repo):
    def unusual(*paths):
        return take_checkpoint(
            repo.root, Work([Measurement(FILES, 3)], True, list(paths))
        ).unusual_paths

    assert [unusual("src/app/a.py", "README.md") for _ in range(10)] == [[]] * 10
    paths = ("src/app/deep/b.py", "NEWS.md", ".env", "src/auth/c.py")
    assert unusual(*paths) == [".env", "src/auth/c.py"]
    assert unusual(*paths) == []
    outcome = take(repo.write({"src/a": "", "ci/b": ""}), ScoreSettings(contract=("src/**",)))
    assert (outcome.outside_contract, outcome.pauses) == (["ci/b"], [])


def test_agentdb_baselines_outlive_its_deleted_contracts(repo, tmp_path):
    db = AgentDb(tmp_path / "agent.db")
    settings = ScoreSettings(agentdb=str(db.path))
    for number in range(10):
        db.contract(f"C{number}", tokens=(400, 600), tier=2, files=["a", "b/**"])
        db.event("session:end", 60_000)
    for _ in range(2):
        assert rated(take(repo, settings), TOKENS, "agentdb").points == 9
    db.execute("DELETE FROM context")
    db.contract("large", tokens=(3001,), tier=2, files=["a", "b"])
    db.event("session:end", 91_000)
    outcome = take(repo, settings)
    found = [rated(outcome, name, "agentdb") for name in (TOKENS, FILES, DURATION)]
    assert [(r.level, r.baseline) for r in found] == [
        ("critical", 1000),
        ("ok", 2),
        ("warning", 60),
    ]
    release(repo.root, "Expected", accept=False)
    assert not take(repo, settings).pauses


def test_an_old_outlier_in_agentdb_pauses_nothing_and_is_left_out(repo, tmp_path):
    db = AgentDb(tmp_path / "agent.db")
    for seconds in [10] * 10 + [900, 10]:
        db.event("session:end", seconds * 1000)
    outcome = take(repo, ScoreSettings(agentdb=str(db.path)))
    assert (rated(outcome, DURATION, "agentdb").baseline, outcome.pauses) == (10, [])


ROUTINE = (
    "uv.lock web/package-lock.json pnpm-lock.yaml go.sum vendor/lib/a.js api/user_pb2.py"
    " locale/de/LC_MESSAGES/django.po src/i18n/common.json src/locales/pt-BR.ts messages/fr.json"
    " lang/zh-Hans/auth.php res/values-de/strings.xml tests/__snapshots__/a.snap client/api.ts"
)
ORDINARY = "src/i18n/index.ts src/lang/parser.py src/lock.py messages/send.json package.json"


@pytest.mark.parametrize("staged", [False, True])
def test_generated_vendored_lock_and_translation_files_are_not_counted(repo, staged):
    repo.write({".gitattributes": "client/** linguist-generated\n", "deleted.py": ""}).commit()
    repo.git("rm", "-q", "deleted.py")
    repo.write(dict.fromkeys([*ROUTINE.split(), *ORDINARY.split()], "x\n"))
    repo.write({"schema.go": "// Code generated by sqlc. DO NOT EDIT.\n"}).git("add", "-A")
    outcome = take(repo, staged=staged)
    assert rated(outcome, FILES, "git").measurement.value == len(ORDINARY.split()) + 1
    assert outcome.notes == ["Not counted: 15 generated, vendored, lock or translation files."]
