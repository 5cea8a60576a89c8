import shlex
import sys

from tests.samples import swallowing
from tests.support import PROJECT_ROOT, QUALINT, Repo

QUIETER = """
import sys
from qualint.cli.main import main
sys.argv += ["--ignore", "empty-catch"]
main()
"""


def test_the_comparison_lists_what_one_version_finds_and_the_other_does_not(tmp_path):
    repo = Repo(tmp_path / "corpus/app").write({"a.py": swallowing()})
    compare = (sys.executable, PROJECT_ROOT / "benchmarks/compare.py")
    old, new = shlex.join(QUALINT), shlex.join([sys.executable, "-c", QUIETER])
    done = repo.call(*compare, old, new, tmp_path / "corpus")
    assert done.stdout == "- error empty-catch app/a.py:4\nempty-catch: 0 new, 1 gone\n"
    assert (done.returncode, repo.call(*compare, old, old, tmp_path / "corpus").returncode) == (
        1,
        0,
    )
