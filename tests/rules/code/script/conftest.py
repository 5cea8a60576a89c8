import re
from collections import Counter
from textwrap import dedent

import pytest

from tests.support import places

_MARK = re.compile(r"//! (.+)")


def _marked(files):
    for path, text in files.items():
        for number, line in enumerate(text.split("\n"), 1):
            for rule in line.partition("//! ")[2].split():
                yield f"{rule} {path}:{number}"


@pytest.fixture
def expect(repo):
    """Check files in which each line with findings ends in `//! rule rule`."""

    def check(select, files, only="", **settings):
        files = {"app.ts": files} if isinstance(files, str) else files
        repo.write({path: dedent(_MARK.sub("", text)) for path, text in files.items()})
        report = repo.check(select, **settings)
        assert report.crashes == ()
        found = Counter(place for place in places(report) if place.startswith(only))
        marked = Counter(_marked(files))
        assert found == marked, f"unexpected: {[*found - marked]}, missed: {[*marked - found]}"
        return report

    return check
