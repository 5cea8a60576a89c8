"""Which of another tool's results are new since a base, decided from one log and git."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from qualint.score.changes import changed_files
from qualint.score.readers.sarif import Place, Problem
from qualint.workspace.changes import changes_between
from qualint.workspace.files import name_in
from qualint.workspace.git import commit_id, git_fields, git_line, git_text, merge_base

_HUNK = re.compile(r"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
_DIFF = ("diff", "--unified=0", "--find-renames", "--text", "--no-color", "--no-ext-diff")


def new_problems(root: Path, problems: Sequence[Problem], base: str) -> list[Problem]:
    """A problem counts as new unless there is evidence that it is old."""
    comparison = _Comparison(root, merge_base(root, base))
    return [problem for problem in problems if not comparison.is_old(problem)]


class _Comparison:
    def __init__(self, root: Path, start: str) -> None:
        self._root, self._start = root, start
        self._hunks: dict[str, list[range]] = {}

    def is_old(self, problem: Problem) -> bool:
        if problem.baseline_state:
            return problem.baseline_state == "unchanged"
        if commit := problem.commit and commit_id(self._root, problem.commit):
            return git_line(self._root, "merge-base", commit, self._start) == commit
        return bool(problem.places) and all(map(self._is_unchanged, problem.places))

    def _is_unchanged(self, place: Place) -> bool:
        path = self._path_of(place.uri)
        if self._renamed.get(path, path) not in self._old_files:
            return False
        if path not in self._changed:
            return True
        if not place.lines:
            return False
        hunks = self._hunks_of(path)
        return not any(h.start < place.lines.stop and place.lines.start < h.stop for h in hunks)

    def _path_of(self, uri: str) -> str:
        path = urlsplit(uri).path if uri.startswith("file:") else uri
        return name_in(self._root, self._root / url2pathname(path))

    def _hunks_of(self, path: str) -> list[range]:
        """The changed lines. A deletion counts for the lines on both sides of it."""
        if path not in self._hunks:
            sides = (f":(literal){side}" for side in (self._renamed.get(path, path), path))
            diff = git_text(self._root, *_DIFF, "--no-textconv", self._start, "--", *sides)
            spans = ((int(start), int(size or 1)) for start, size in _HUNK.findall(diff))
            self._hunks[path] = [range(start, start + (size or 2)) for start, size in spans]
        return self._hunks[path]

    @cached_property
    def _old_files(self) -> set[str]:
        return set(git_fields(self._root, "ls-tree", "-r", "-z", "--name-only", self._start))

    @cached_property
    def _changed(self) -> set[str]:
        return set(changed_files(self._root, self._start))

    @cached_property
    def _renamed(self) -> dict[str, str]:
        return dict(changes_between(self._root, self._start, "HEAD").renamed)
