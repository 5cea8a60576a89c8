"""The steps of `qualint init` that need no answer from the user. Each yields what it did."""

from collections.abc import Iterable, Iterator

from qualint.engine.agent_hooks.agents import AGENTS
from qualint.engine.project import Project
from qualint.engine.setup.agent_wiring import wire_agent
from qualint.engine.setup.commit_hook import GitSource, Manager, add_hook, installed_from
from qualint.engine.setup.config_file import write_config
from qualint.engine.setup.survey import survey
from qualint.wording import counted


def set_up_config(project: Project) -> Iterator[str]:
    found = survey(project.repository())
    kinds = ", ".join(counted(number, f"{kind} file") for kind, number in found.files.items())
    yield f"Found {kinds or 'nothing to check yet'}."
    if project.config_file:
        yield f"Kept the config in {project.config_file.name}."
        return
    yield f"Wrote the config to {write_config(project.root, found)}."
    if found.samples:
        yield f"It excludes test fixtures: {', '.join(found.samples)}"


def set_up_commit_hook(project: Project, manager: Manager, source: GitSource | None) -> str:
    source = (source or installed_from()) if manager.installs_qualint else None
    if not add_hook(project.root, manager, source):
        return f"Kept the hook in {manager.config}."
    origin = f"installs qualint from {source.url}" if source else "runs the qualint on the PATH"
    return f"Added the hook to {manager.config}. It {origin}."


def set_up_agents(project: Project, names: Iterable[str]) -> Iterator[str]:
    for agent in map(AGENTS.__getitem__, dict.fromkeys(names)):
        if wire_agent(project.root, agent):
            yield f"Added the {agent.title} hooks to {agent.config}. {agent.next_step}".rstrip()
        else:
            yield f"Kept the {agent.title} hooks in {agent.config}."
