"""Finds the hook manager that a repository uses, and adds qualint to its config."""

import json
import re
from collections.abc import Iterator
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from typing import Any, NamedTuple

from qualint.engine.setup.editing import MAX_CONFIG_BYTES, ConfigFile, lookup
from qualint.workspace.files import name_in, read_file, read_text, write_atomically
from qualint.workspace.git import git_text
from qualint.workspace.text import decode

PRE_COMMIT_CONFIG = ".pre-commit-config.yaml"
# With the keys of the table that holds `repos`, in prek's order of precedence.
PREK_CONFIGS: dict[str, tuple[str, ...]] = {
    "prek.toml": (),
    PRE_COMMIT_CONFIG: (),
    ".pre-commit-config.yml": (),
    "pyproject.toml": ("tool", "prek"),
}
LEFTHOOK_CONFIGS = tuple(
    f"{stem}.{suffix}"
    for suffix in ("yml", "yaml", "json", "jsonc", "toml")
    for stem in ("lefthook", ".lefthook", ".config/lefthook")
)
RUNS_CHECK = re.compile(r"qualint\b[^\n#]*?\b(?:check|hook\W+pre-commit)\b", re.I)

_HUSKY_SCRIPT = ".husky/pre-commit"
_STAGED_CHECK = "qualint check --staged --quiet"
_LOCAL_HOOK = {
    "id": "qualint",
    "name": "qualint",
    "entry": "qualint hook pre-commit",
    "language": "system",
    "always_run": True,
    "require_serial": True,
    "verbose": True,  # else the warnings of a passing run are hidden
    "stages": ["pre-commit", "pre-merge-commit", "manual"],
}
_INSTALL_COMMANDS = {
    "husky": "npx husky",
    "lefthook": "lefthook install",
    "prek": "prek install",
    "pre-commit": "pre-commit install",
}
_CALLED_MANAGER = re.compile(r"(lefthook|prek)\b|pre[-_]commit run|hook-impl", re.I)
_SCRIPT_END = re.compile(r"^(?:exit\b|exec +[^<>\d\s])", re.M)  # nothing after it runs
_SHELL_COMMENT = re.compile(r"^\s*#.*", re.M)


class GitSource(NamedTuple):
    """Where pre-commit or prek installs qualint from."""

    url: str
    revision: str


class Manager(NamedTuple):
    name: str
    config: str

    @property
    def install_command(self) -> str:
        return _INSTALL_COMMANDS[self.name]

    @property
    def installs_qualint(self) -> bool:
        """The others can only run the qualint on the PATH."""
        return self.name in ("pre-commit", "prek")


def installed_from() -> GitSource | None:
    """The git URL and commit that pip installed this copy from, if it did."""
    try:
        origin = json.loads(distribution("qualint").read_text("direct_url.json") or "{}")
    except PackageNotFoundError:
        return None
    commit = origin.get("vcs_info", {}).get("commit_id")
    return GitSource(origin["url"], commit) if commit else None


def find_manager(root: Path) -> Manager:
    """The one that git's hook calls, else the first that has a config, else pre-commit."""
    script = root / git_text(root, "rev-parse", "--git-path", "hooks/pre-commit")
    husky_script = _husky_script(root, script)
    configured = {manager.name: manager for manager in _configured(root, husky_script)}
    # A husky script may only hand over to another manager.
    uses_husky = "husky" in configured and (".husky" in script.parts or not script.is_file())
    called = _CALLED_MANAGER.search(_commands_in(root / husky_script if uses_husky else script))
    name = (called[1] or "pre-commit").lower() if called else None
    if name == "prek":
        return Manager(name, _prek_config(root) or "prek.toml")
    default = next(iter(configured.values()), Manager("pre-commit", PRE_COMMIT_CONFIG))
    return configured.get(name or "", default)


def _configured(root: Path, husky_script: str) -> Iterator[Manager]:
    if (root / husky_script).parent.is_dir() or _prepare_script_runs_husky(root):
        yield Manager("husky", husky_script)
    if lefthook := next((name for name in LEFTHOOK_CONFIGS if (root / name).is_file()), None):
        yield Manager("lefthook", lefthook)
    if (prek := _prek_config(root)) and prek != PRE_COMMIT_CONFIG:
        yield Manager("prek", prek)
    if (root / PRE_COMMIT_CONFIG).is_file():
        yield Manager("pre-commit", PRE_COMMIT_CONFIG)


def _husky_script(root: Path, git_hook: Path) -> str:
    """In a monorepo, husky's folder may be in a package. `core.hooksPath` then points into it."""
    folder = next((up for up in git_hook.parents if up.name == ".husky"), None)
    is_ours = folder is not None and folder.is_relative_to(root)
    return name_in(root, folder / "pre-commit") if folder and is_ours else _HUSKY_SCRIPT


def _prepare_script_runs_husky(root: Path) -> bool:
    return bool(re.search(r'"prepare"\s*:\s*"[^"]*\bhusky\b', _text(root / "package.json")))


def _prek_config(root: Path) -> str | None:
    def is_used(name: str) -> bool:
        return "[tool.prek" in _text(root / name) if PREK_CONFIGS[name] else (root / name).is_file()

    return next(filter(is_used, PREK_CONFIGS), None)


def _text(file: Path) -> str:
    return read_text(file) if file.is_file() else ""


def _commands_in(script: Path) -> str:
    return _SHELL_COMMENT.sub("", _text(script))


def add_hook(root: Path, manager: Manager, source: GitSource | None) -> bool:
    """False if it was there already. Without a source, the hook runs the qualint on the PATH."""
    if manager.name == "husky":
        return _add_to_script(root / manager.config)
    config = ConfigFile(root, manager.config)
    if manager.name == "lefthook":
        if RUNS_CHECK.search(str(lookup(config.data, "pre-commit"))):
            return False
        config.set(["pre-commit", "commands", "qualint"], {"run": _STAGED_CHECK})
    else:
        if any(pre_commit_hooks(config.name, config.data)):
            return False
        # Ours goes last, so that it sees the code after any formatter.
        config.append([*PREK_CONFIGS[config.name], "repos"], _repo_entry(source))
    config.save()
    return True


def pre_commit_hooks(name: str, config: object) -> Iterator[dict[str, Any]]:
    """qualint's entries in a pre-commit or prek config."""
    for repo in _tables(lookup(config, *PREK_CONFIGS[name], "repos")):
        for hook in _tables(repo.get("hooks")):
            entry = hook.get("entry")
            if RUNS_CHECK.search(str(entry)) if entry else hook.get("id") == "qualint":
                yield hook


def _tables(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _repo_entry(source: GitSource | None) -> dict[str, object]:
    if source is None:
        return {"repo": "local", "hooks": [_LOCAL_HOOK]}
    return {"repo": source.url, "rev": source.revision, "hooks": [{"id": "qualint"}]}


def _add_to_script(file: Path) -> bool:
    if RUNS_CHECK.search(_commands_in(file)):
        return False
    is_new = not file.exists()
    saved = decode(b"#!/usr/bin/env sh\n" if is_new else read_file(file, MAX_CONFIG_BYTES))
    text = saved.text.rstrip("\n") + "\n" if saved.text.strip() else ""
    ending = _SCRIPT_END.search(text)
    at = ending.start() if ending else len(text)
    edited = f"{text[:at]}{_STAGED_CHECK}\n{text[at:]}"
    write_atomically(file, saved.encode(edited.replace("\n", saved.newline)))
    if is_new:
        file.chmod(0o755)  # husky 8 and earlier run it directly
    return True
