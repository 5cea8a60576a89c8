import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support import Repo

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

_OUTSIDE_INFLUENCES = (
    "GIT_",
    "GITHUB_",
    "PRE_COMMIT",
    "QUALINT_CACHE",
    "AIWG_",
    "AGENTDB_",
    "CI_MERGE_REQUEST_",
    "QUALINT_REVIEWS",
)
for name in list(os.environ):
    if name.startswith(_OUTSIDE_INFLUENCES) or name in ("NO_COLOR", "FORCE_COLOR", "COLUMNS"):
        del os.environ[name]
os.environ.update(
    GIT_CONFIG_GLOBAL=os.devnull,
    GIT_CONFIG_NOSYSTEM="1",
    GIT_AUTHOR_NAME="Tests",
    GIT_AUTHOR_EMAIL="tests@example.invalid",
    GIT_COMMITTER_NAME="Tests",
    GIT_COMMITTER_EMAIL="tests@example.invalid",
)


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo")
