"""Fixes for agent files that name a path or a task which git knows to be renamed."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from qualint.engine.fixes.edits import Edit, Editable, Fix
from qualint.model import Finding
from qualint.workspace.repository import Repository

_PATH_RULES = frozenset(
    {"stale-path", "dead-path", "dead-link", "dead-import", "missing-script", "missing-component"}
)


def fixes(file: Editable, findings: Sequence[Finding], repository: Repository) -> Iterator[Fix]:
    for finding in findings:
        if finding.rule == "stale-command":
            new = _renamed_task(finding, repository)
        else:
            new = _renamed_path(finding, repository) if finding.rule in _PATH_RULES else None
        # A name that needs quotes or escapes would mean something else where it is pasted.
        if new and re.fullmatch(r"[\w./:@+${}-]+", new) and (edit := _edit(file, finding, new)):
            yield Fix(finding, (edit,), is_safe=True)


def _edit(file: Editable, finding: Finding, new: str) -> Edit | None:
    old = re.compile(rf"(?<![\w.-])(?<![\w.]/)(?:\./)?({re.escape(finding.subject)})(?![\w/-])")
    found = old.search(file.lines[finding.line - 1], finding.column - 1)
    start = file.offset(finding.line)
    return found and Edit(start + found.start(1), start + found.end(1), new)


def _renamed_path(finding: Finding, repository: Repository) -> str | None:
    """The new path, written from the same base as the old one."""
    from qualint.rules.agents.extract.variables import split_variable
    from qualint.rules.agents.references.renames import path_from_history

    moves = {old: new for old in finding.involves if (new := path_from_history(repository, old))}
    if len(moves) != 1:
        return None
    (old, new), written = moves.popitem(), split_variable(finding.subject)[1]
    inner = posixpath.normpath(written)
    is_from_base = f"/{old}".endswith(f"/{inner}")
    base = old.removesuffix(inner) if is_from_base else posixpath.dirname(finding.path)
    lead = finding.subject.removesuffix(written) + "./" * written.startswith("./")
    path = posixpath.relpath(f"/{new}", f"/{base}") + "/" * written.endswith("/")
    return None if lead and path.startswith("../") else lead + path


def _renamed_task(finding: Finding, repository: Repository) -> str | None:
    from qualint.rules.agents.references.renames import task_from_history
    from qualint.rules.agents.references.tasks import RUNNERS

    names = {
        task_from_history(runner, repository, path, finding.subject)
        for path in finding.involves
        for runner in RUNNERS.values()
        if runner.file_name.fullmatch(posixpath.basename(path))
    } - {None}
    return names.pop() if len(names) == 1 else None
