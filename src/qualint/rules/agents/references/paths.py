"""Paths in backticks: which of them are references, and how sure a dead one is."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from qualint.model import Rule, Severity
from qualint.rules.agents.examples import NOTES, SKILL_FOLDER, skill, tree
from qualint.rules.agents.facts import Cue, Form, Mention
from qualint.rules.agents.kinds import REFERENCES
from qualint.rules.agents.layout import AgentFile, Layout, join
from qualint.rules.agents.reading import mentions
from qualint.rules.agents.reading.variables import split_variable
from qualint.rules.agents.references.targets import Dead, Target, dead, target_of

DEAD_PATH = Rule(
    name="dead-path",
    check=REFERENCES,
    severity=Severity.ERROR,
    summary="A backticked path to a file of the tree that is not there.",
    reason=(
        "The model is told to read or run it. Examples, outputs and paths of the user's project"
        " are left alone; a path that may be one of those is a warning."
    ),
    help="Correct the path, or add the file. If it is optional or an example, say so beside it.",
    bad=tree(skill(body="See `references/steps.md`.")),
    good=(
        *tree(
            skill(body="See `references/steps.md`."), {f"{SKILL_FOLDER}/references/steps.md": NOTES}
        ),
        *tree(skill(body="Save the list to `references/steps.md`.")),
    ),
)

RULES = (DEAD_PATH,)


def dead_paths(layout: Layout) -> Iterator[Dead]:
    found = list(layout.mentions(Form.CODE))
    outputs = {_in_its_tree(file, path) for file, path in found if path.cue is Cue.WRITE}
    judge = _Judge(layout)
    for file, path in found:
        is_excused = path.cue is Cue.EXAMPLE or _in_its_tree(file, path) in outputs
        if is_excused or not _is_ours(path.target, file):
            continue
        target = target_of(path.target, file)
        if target.is_dead(layout.repository):
            severity = judge.severity(file, path, target)
            yield dead(DEAD_PATH, file.path, path, target, "The file", severity=severity)


def _in_its_tree(file: AgentFile, path: Mention) -> tuple[object, str]:
    return file.plugin or file.project, split_variable(path.target)[1]


def _is_ours(path: str, file: AgentFile) -> bool:
    """Any other path may describe the project in which the file is used."""
    if path.startswith("$"):
        return True
    if path.startswith(mentions.PROJECT_PREFIXES):
        return file.plugin is None
    if path.startswith(mentions.COMPONENT_PREFIXES):
        return path.endswith(".md") and (file.plugin is not None or "/.claude/" in f"/{file.path}")
    return file.skill is not None


class _Judge:
    def __init__(self, layout: Layout) -> None:
        self._repository = layout.repository

    def severity(self, file: AgentFile, path: Mention, target: Target) -> Severity:
        if path.target.startswith("$") or target.in_other_case(self._repository):
            return Severity.ERROR
        folder = join(file.skill or "", path.target.partition("/")[0])
        is_weak = path.target.startswith(mentions.WEAK_PREFIXES) and not self._repository.is_dir(
            folder
        )
        is_doubtful = is_weak or path.cue is Cue.NONE or self._ends_another_path(path.target)
        return Severity.WARNING if is_doubtful else Severity.ERROR

    def _ends_another_path(self, path: str) -> bool:
        """Prose often names a sibling skill, and then a path inside it."""
        namesakes = self._by_name.get(posixpath.basename(path), ())
        return any(other.endswith(f"/{path}") for other in namesakes)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name = defaultdict(list)
        for path in self._repository.paths:
            by_name[path.rpartition("/")[2]].append(path)
        return by_name
