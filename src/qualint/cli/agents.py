"""`qualint agents`: reports about agent files that are not checks."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from qualint.cli.options import config_options, text_or_json
from qualint.engine.agent_context import loaded_contexts
from qualint.engine.project import open_project
from qualint.report.terminal import plain, print_json
from qualint.rules.agents.clients import clients
from qualint.rules.agents.context import LoadedContext, estimated_tokens
from qualint.wording import counted


@click.group("agents")
def command() -> None:
    """Inspect the files that coding agents load."""


@command.command("context")
@click.argument("path", type=click.Path(exists=True, path_type=Path), default=".")
@click.option(
    "--client",
    "chosen",
    type=click.Choice(list(clients())),
    multiple=True,
    help="Show this client. By default, those that the repository uses.",
)
@text_or_json
@config_options
def show_context(
    path: Path, chosen: tuple[str, ...], output_format: str, config: Path | None, isolated: bool
) -> None:
    """Show what each client always loads when it works in PATH.

    Tokens are estimated at four bytes each. Files outside the repository are not counted.
    """
    project = open_project(config, isolated, near=path)
    relative = project.relative(path)
    contexts = loaded_contexts(project, relative, chosen)
    if output_format == "json":
        print_json({"version": 1, "path": relative, "clients": list(map(_as_json, contexts))})
    else:
        tables = ("\n".join(map(plain, _as_lines(context))) for context in contexts)
        click.echo("\n\n".join(tables) or "No agent instructions or skills found.")


def _as_lines(context: LoadedContext) -> Iterator[str]:
    yield context.client.title
    yield f"{'bytes':>10}{'tokens':>9}"
    for file in context.files:
        origin = f" (imported by {file.imported_by})" if file.imported_by else ""
        yield _row(file.size, file.path + origin)
    yield _row(context.size, f"all instructions{_limit(context.size, context.max_bytes)}")
    if context.skills:
        size = context.skill_list_size
        label = counted(len(context.skills), "skill description")
        yield _row(size, label + _limit(size, context.max_skill_list))


def _row(size: int, label: str) -> str:
    return f"{size:>10,}{estimated_tokens(size):>9,}  {label}"


def _limit(size: int, limit: int | None) -> str:
    if limit is None:
        return ""
    return f" (limit {limit:,}, {size - limit:,} over)" if size > limit else f" (limit {limit:,})"


def _as_json(context: LoadedContext) -> dict[str, Any]:
    def measured(size: int) -> dict[str, int]:
        return {"bytes": size, "tokens": estimated_tokens(size)}

    files = [
        {"path": file.path, **measured(file.size), "imported_by": file.imported_by}
        for file in context.files
    ]
    skills = {
        "count": len(context.skills),
        "characters": context.skill_list_size,
        "tokens": estimated_tokens(context.skill_list_size),
        "limit": context.max_skill_list,
    }
    client = {"client": context.client.id, "title": context.client.title}
    total = {**measured(context.size), "limit": context.max_bytes}
    return {**client, **total, "files": files, "skills": skills}
