"""What a repository holds, judged by file names alone."""

from collections import Counter
from dataclasses import dataclass

from qualint.workspace.patterns import matcher
from qualint.workspace.repository import Repository

_KINDS = {
    "Python": ("*.py", "*.ipynb"),
    "JavaScript or TypeScript": ("*.[jt]s", "*.[cm][jt]s", "*.[jt]sx", "*.vue", "*.svelte"),
    "agent or skill": (
        ".claude/",
        ".claude-plugin/",
        "SKILL.md",
        "CLAUDE.md",
        "AGENTS.md",
        "*.mdc",
    ),
    "research": ("*.bib", "*.ris", "*.csl.json", "CITATION.cff", "codemeta.json", "REF-*"),
}
_CODE = _KINDS["Python"] + _KINDS["JavaScript or TypeScript"]
# Code in such folders is input for tests, and is often broken on purpose.
_SAMPLE_FOLDERS = frozenset({"testdata", "test_data", "__fixtures__", "__snapshots__"})
_TEST_FOLDERS = frozenset({"test", "tests", "__tests__"})


@dataclass(frozen=True)
class Survey:
    files: dict[str, int]  # by kind
    samples: list[str]  # folders to exclude, as patterns


def survey(repository: Repository) -> Survey:
    counts = Counter(
        kind
        for kind, patterns in _KINDS.items()
        for _ in filter(matcher(patterns), repository.files)
    )
    samples = {_sample_folder(path) for path in filter(matcher(_CODE), repository.files)}
    return Survey(dict(counts), sorted(filter(None, samples)))


def _sample_folder(path: str) -> str | None:
    folders = path.split("/")[:-1]
    for depth, name in enumerate(folders, 1):
        if name in _SAMPLE_FOLDERS:
            return f"{name}/"
        if name == "fixtures" and _TEST_FOLDERS.intersection(folders[:depth]):
            return "/" + "/".join(folders[:depth]) + "/"
    return None
