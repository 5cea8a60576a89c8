"""Adding our hook to .pre-commit-config.yaml, around its comments and layout."""

import json
import re
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from textwrap import indent
from typing import Any

from qualint.errors import QualintError
from qualint.parsing.document import Document, ParseError
from qualint.parsing.yaml import parse_yaml
from qualint.workspace.files import read_file, write_atomically
from qualint.workspace.text import decode

HOOK_CONFIG = ".pre-commit-config.yaml"

_FROM_REPOSITORY = """\
- repo: {url}
  rev: {revision}
  hooks:
    - id: qualint
"""
_FROM_PATH = """\
- repo: local
  hooks:
    - id: qualint
      name: qualint
      entry: qualint hook pre-commit
      language: system
      always_run: true
      require_serial: true
      stages: [pre-commit, pre-merge-commit, manual]
"""
_DASH = re.compile(r"^( *)- *(?:#.*)?\s*\Z", re.M)
# Comments at the margin, just above a key, belong to that key.
_MARGIN_LINE = re.compile(r"(?:#.*|\.\.\.)?\s*")


def hook_entry(source: tuple[str, str] | None) -> str:
    """`source` is a git URL and a revision. Without one, the hook runs the qualint on the PATH."""
    if source is None:
        return _FROM_PATH
    return _FROM_REPOSITORY.format(url=json.dumps(source[0]), revision=json.dumps(source[1]))


def installed_from() -> tuple[str, str] | None:
    """The git URL and commit that pip installed this copy from, if it did."""
    try:
        origin = json.loads(distribution("qualint").read_text("direct_url.json") or "{}")
    except PackageNotFoundError:
        return None
    commit = origin.get("vcs_info", {}).get("commit_id")
    return (origin["url"], commit) if commit else None


def add_hook(root: Path, entry: str) -> bool:
    """False if the hook was there already."""
    file = root / HOOK_CONFIG
    saved = decode(read_file(file) if file.exists() else b"")
    try:
        document = parse_yaml(saved.raw)
    except ParseError as error:
        raise QualintError(f"{HOOK_CONFIG}: {error}") from error
    before = document.data or {}
    repos = (before.get("repos") or []) if isinstance(before, dict) else None
    if isinstance(repos, list) and any(map(_has_our_hook, repos)):
        return False
    text = _with_entry(document, entry, saved.newline)
    if not isinstance(repos, list) or _data(text) != {**before, "repos": repos + _data(entry)}:
        raise QualintError(
            f"{HOOK_CONFIG} has a form that qualint cannot add to. Add this under `repos:`\n{entry}"
        )
    write_atomically(file, saved.encode(text))
    return True


def _has_our_hook(repo: Any) -> bool:
    hooks = repo.get("hooks") if isinstance(repo, dict) else None
    return isinstance(hooks, list) and any(
        isinstance(h, dict) and h.get("id") == "qualint" for h in hooks
    )


def _data(text: str) -> Any:
    try:
        return parse_yaml(text).data
    except ParseError:
        return None


def _with_entry(document: Document, entry: str, newline: str) -> str:
    text, value = document.text, document.value_span(["repos"])
    first = document.value_span(["repos", 0])
    if value is None:
        return _inserted(text, len(text), "repos:\n" + indent(entry, "  "), newline)
    if first is None:  # `repos:` or `repos: []`
        text = text[: value.start].rstrip(" ") + text[value.end :]
        return _inserted(text, _end_of_repos(parse_yaml(text)), indent(entry, "  "), newline)
    if text[value.start] == "[":
        head = text[: value.end - 1].rstrip().removesuffix(",")
        return f"{head}, {json.dumps(_data(entry)[0])}{text[value.end - 1 :]}"
    dash = _DASH.search(text, 0, first.start)
    return _inserted(text, _end_of_repos(document), indent(entry, dash[1] if dash else ""), newline)


def _end_of_repos(document: Document) -> int:
    """Ours goes last, so that it sees the code after any formatter."""
    keys = list(document.data)
    following = keys[keys.index("repos") + 1 :]
    next_key = document.key_span(following[:1])
    lines = document.text[: next_key.start if next_key else None].splitlines(keepends=True)
    while lines and _MARGIN_LINE.fullmatch(lines[-1]):
        lines.pop()
    return sum(map(len, lines))


def _inserted(text: str, offset: int, addition: str, newline: str) -> str:
    head = text[:offset]
    gap = "\n" if head and not head.endswith(("\n", "\r")) else ""
    return head + (gap + addition).replace("\n", newline) + text[offset:]
