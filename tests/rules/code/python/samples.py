"""Small repositories. `#! rule` at the end of a line marks a finding; there must be no others."""

import re

_MARK = re.compile(r" +#! ([\w -]+)$", re.MULTILINE)


def files_of(sample):
    return {path: _MARK.sub("", text) for path, text in sample.items()}


def expected_in(sample):
    return sorted(
        f"{rule} {path}:{number}"
        for path, text in sample.items()
        for number, line in enumerate(text.split("\n"), 1)
        for mark in _MARK.findall(line)
        for rule in mark.split()
    )
