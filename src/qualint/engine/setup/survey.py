"""What a repository contains, by file name."""

from collections import Counter
from dataclasses import dataclass

from qualint.workspace.folder_names import FIXTURES_FOLDER, TEST_DATA_FOLDERS, TEST_FOLDERS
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
        "GEMINI.md",
        "*.mdc",
        ".codex/",
        ".cursor/",
        ".gemini/",
        ".kiro/",
        ".opencode/",
        ".windsurf/",
        "opencode.json",
        ".github/agents/",
        ".github/prompts/",
    ),
    "research": ("*.bib", "*.ris", "*.csl.json", "CITATION.cff", "codemeta.json", "REF-*"),
}
_CODE = _KINDS["Python"] + _KINDS["JavaScript or TypeScript"]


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
    """Code in such a folder is input for tests, and is often broken on purpose."""
    folders = path.split("/")[:-1]
    for depth, name in enumerate(folders, 1):
        if name in TEST_DATA_FOLDERS:
            return f"{name}/"
        if name == FIXTURES_FOLDER and TEST_FOLDERS.intersection(folders[:depth]):
            return "/" + "/".join(folders[:depth]) + "/"
    return None
