"""Review rounds from GitHub's list of reviews, or from GitLab's list of notes."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec import Struct

from qualint.errors import UnreadableFileError

_GITHUB_STATES = {"APPROVED", "CHANGES_REQUESTED", "COMMENTED", "DISMISSED", "PENDING"}
_WRAPPERS = ("reviews", "nodes", "notes")
_GITLAB_PUSH = re.compile(r"added \d+ (?:new )?commits?")
_NOT_SPACE = re.compile(r"\S")


class _Commit(Struct):
    oid: str | None = None


class _Entry(Struct):
    # A GitHub review. `gh pr view --json reviews` has `commit` in place of `commit_id`.
    state: str | None = None
    commit_id: str | None = None
    commit: _Commit | None = None
    # A GitLab note.
    system: bool | None = None
    body: str | None = None
    created_at: str = ""


def count_rounds(text: str, name: str) -> int | None:
    """How many versions of the work were sent back. None if nobody approved or rejected one."""
    try:
        entries = msgspec.convert(list(_flattened(list(_pages(text)))), list[_Entry])
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise UnreadableFileError(name, f"not a JSON list of reviews ({error})") from error
    if all((entry.state or "").upper() in _GITHUB_STATES for entry in entries):
        return _github_rounds(entries)
    if all(entry.system is not None for entry in entries):
        return _gitlab_rounds(entries)
    raise UnreadableFileError(name, "not a list of GitHub reviews or of GitLab notes")


def _pages(text: str) -> Iterator[Any]:
    """`gh api --paginate` and `glab api --paginate` write one JSON value after another."""
    decoder, start = json.JSONDecoder(), _NOT_SPACE.search(text)
    if start is None:
        raise ValueError("the file is empty")
    while start:
        page, end = decoder.raw_decode(text, start.start())
        yield page
        start = _NOT_SPACE.search(text, end)


def _flattened(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        value = next((value[key] for key in _WRAPPERS if key in value), value)
    if isinstance(value, list):
        for item in value:
            yield from _flattened(item)
    else:
        yield value


def _github_rounds(reviews: Sequence[_Entry]) -> int | None:
    """Two requests for changes to the same commit are one round."""
    states = [(review.state or "").upper() for review in reviews]
    rejected = {
        review.commit_id or (review.commit and review.commit.oid) or number
        for number, review in enumerate(reviews)
        if states[number] == "CHANGES_REQUESTED"
    }
    return len(rejected) if rejected or "APPROVED" in states else None


def _gitlab_rounds(notes: Sequence[_Entry]) -> int | None:
    """A note names no commit, so the notes about pushes separate the rounds."""
    events = [note.body or "" for note in sorted(notes, key=lambda n: n.created_at) if note.system]
    version, rejected = 0, set()
    for event in events:
        version += bool(_GITLAB_PUSH.match(event))
        if event.startswith("requested changes"):
            rejected.add(version)
    return len(rejected) if rejected or "approved this merge request" in events else None
