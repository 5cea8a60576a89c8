"""Samples that say in comments which findings they must give, and give no others."""

import re
from textwrap import dedent

_FILE = re.compile(r"^--- (\S+)\n", re.MULTILINE)
_MARK = re.compile(r"(?:#|//) (error|warning) ([a-z-]+)")


def files_of(sample):
    """A line `--- path` starts each file."""
    _, *parts = _FILE.split(dedent(sample))
    return dict(zip(parts[::2], parts[1::2], strict=True))


def _marks(files):
    return {
        f"{path}:{number} {severity} {rule}"
        for path, text in files.items()
        for number, line in enumerate(text.split("\n"), 1)
        for severity, rule in _MARK.findall(line)
    }


def assert_marked(repo, sample, *rules):
    """Of these rules, the findings are exactly the comments `error RULE` and `warning RULE`."""
    files = files_of(sample)
    # A mark would count as the comment that explains an empty handler.
    report = repo.write({path: _MARK.sub("", text) for path, text in files.items()}).check("code")
    assert not report.crashes, report.crashes
    found = [f for f in report.findings if f.rule in rules or f.check == "code.syntax"]
    given, expected = (
        {f"{f.path}:{f.line} {f.severity.value} {f.rule}" for f in found},
        _marks(files),
    )
    assert given == expected, f"missed {sorted(expected - given)}, wrong {sorted(given - expected)}"
    return found
