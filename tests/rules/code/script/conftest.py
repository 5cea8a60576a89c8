import re
from textwrap import dedent

import pytest

from tests.support import places

_MARK = re.compile(r"//! (.+)")


@pytest.fixture
def expect(repo):
    """Check files in which each line with findings ends in `//! rule rule`."""

    def check(select, files, only=None, **settings):
        files = {"app.ts": files} if isinstance(files, str) else files
        marked = [
            f"{rule} {path}:{number}"
            for path, text in files.items()
            for number, line in enumerate(text.split("\n"), 1)
            for mark in _MARK.findall(line)
            for rule in mark.split()
        ]
        repo.write({path: dedent(_MARK.sub("", text)) for path, text in files.items()})
        report = repo.check(select, **settings)
        assert report.crashes == ()
        found = [place for place in places(report) if not only or place.startswith(only)]
        assert sorted(found) == sorted(marked)
        return report

    return check
