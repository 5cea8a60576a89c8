import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from qualint.errors import QualintError
from qualint.score import history
from qualint.score.evidence import gather_score
from qualint.score.store import store_path
from qualint.settings.score import ScoreSettings
from tests.support import Repo

# Prints the id of each record once it is finished.
WRITER = """
import pathlib, sys
from qualint.score.evidence import ScoreSettings, gather_score
from qualint.score.history import record_score
root = pathlib.Path.cwd()
for rounds in range(int(sys.argv[1])):
    score = gather_score(root, ScoreSettings(revisions=rounds), None)
    print(record_score(root, score).id, flush=True)
"""
# Writes more than SQLite keeps in memory, so that the file itself is half changed, then waits.
STALLED_WRITER = """
import pathlib, sys
from qualint.score.records import Release
from qualint.score.store import transaction
with transaction(pathlib.Path.cwd()) as store:
    store.add(Release(reason="x" * 100_000) for _ in range(50))
    print("writing", flush=True)
    sys.stdin.read()
"""
# As the first release wrote it. Every later one must read it.
FORMAT_1 = {
    "format": "qualint-history",
    "version": 1,
    "records": [
        {
            "kind": "score",
            "id": "first",
            "recorded_at": "2020-01-02T03:04:05+02:00",
            "r_factor": 0.5,
            "coverage": 0.15,
            "band": None,
            "inputs": {"first_try_rate": 0.5},
        }
    ],
}


def start(repo, program, *arguments):
    command = [sys.executable, "-c", program, *arguments]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(command, cwd=repo.root, encoding="utf-8", **pipes)


def record(repo, rounds=0):
    score = gather_score(repo.root, ScoreSettings(revisions=rounds), None)
    return history.record_score(repo.root, score)


def stored_ids(repo):
    return [score.id for score in history.recorded_scores(repo.root)]


def test_concurrent_writers_lose_nothing(repo):
    writers = [start(repo, WRITER, "10") for _ in range(5)]
    finished = [line for writer in writers for line in writer.communicate()[0].split()]
    assert len(finished) == 50
    assert sorted(stored_ids(repo)) == sorted(finished)


def test_killed_writers_lose_no_finished_record(repo):
    writers = [start(repo, WRITER, "100000") for _ in range(4)]
    finished = []
    for number, writer in enumerate(writers, 1):
        finished += [writer.stdout.readline().strip() for _ in range(2 * number)]
        writer.kill()
        writer.communicate()
    finished.append(record(repo).id)
    assert set(finished) <= set(stored_ids(repo))


def test_a_kill_in_mid_write_leaves_the_history_as_it_was(repo):
    kept = record(repo)
    size = store_path(repo.root).stat().st_size
    writer = start(repo, STALLED_WRITER)
    assert writer.stdout.readline() == "writing\n"
    writer.kill()
    writer.communicate()
    assert store_path(repo.root).stat().st_size > size
    assert history.export_history(repo.root)[1] == 1
    later = record(repo)
    assert stored_ids(repo) == [kept.id, later.id]


def test_worktrees_share_it_and_stay_clean(repo, tmp_path):
    commit = repo.commit()
    repo.git("worktree", "add", "-b", "other", tmp_path / "other")
    other = Repo(tmp_path / "other", init=False)
    record(repo), record(other, 1)
    points = history.trend_points(repo.root)
    assert [(point.commit, point.r_factor) for point in points] == [(commit, 1), (commit, 0.5)]
    assert history.trend_points(other.root) == points
    assert [r.git("status", "--porcelain", "--ignored") for r in (repo, other)] == ["", ""]


def test_outside_git_it_ignores_itself(tmp_path):
    folder = Repo(tmp_path / "plain", init=False)
    kept = record(folder)
    assert stored_ids(folder) == [kept.id]
    assert Repo(folder.root).git("status", "--porcelain") == ""


def test_reading_creates_nothing(repo):
    assert history.trend_points(repo.root) == ()
    assert not store_path(repo.root).parent.exists()


def test_imports_merge_in_order_of_time_and_only_once(repo, tmp_path):
    kept = record(repo)
    assert history.import_history(repo.root, json.dumps(FORMAT_1).encode("utf-16"), "old") == 1
    clone, (data, _) = Repo(tmp_path / "clone"), history.export_history(repo.root)
    assert [history.import_history(clone.root, data, "export") for _ in range(2)] == [2, 0]
    assert stored_ids(clone) == ["first", kept.id]
    assert history.trend_points(clone.root)[0].recorded_at == "2020-01-02T01:04:05Z"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, "Upgrade qualint"),
        ({"format": "other"}, "not an export"),
        ({"records": [*FORMAT_1["records"], {"kind": "score"}]}, "not an export"),
        ({"records": [{**FORMAT_1["records"][0], "r_factor": 7}]}, "r_factor"),
        ({"records": [{"kind": "release", "reason": "no id"}]}, "needs an `id`"),
    ],
)
def test_a_bad_export_adds_nothing(repo, change, cause):
    with pytest.raises(QualintError, match=f"export.json: .*{cause}"):
        history.import_history(repo.root, json.dumps(FORMAT_1 | change).encode(), "export.json")
    assert stored_ids(repo) == []


def test_a_newer_or_damaged_store_is_refused_and_left_alone(repo):
    record(repo)
    path = store_path(repo.root)
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 2")
    for content, cause in ((path.read_bytes(), "Upgrade qualint"), (b"junk" * 100, "damaged")):
        path.write_bytes(content)
        with pytest.raises(QualintError, match=cause):
            record(repo)
        assert (path.read_bytes(), history.trend_points(repo.root)) == (content, ())
