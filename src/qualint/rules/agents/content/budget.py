"""Text that a client cuts off because there is too much of it."""

import posixpath
from collections.abc import Iterator, Sequence

from qualint.model import Finding, Rule, Severity
from qualint.rules.agents.context import ContextReader, LoadedContext, relevant_clients
from qualint.rules.agents.examples import tree
from qualint.rules.agents.file_types import CONTENT, FileType
from qualint.rules.agents.layout import AgentLayout
from qualint.rules.agents.source import AgentSource

_CODEX_CONFIG = {".codex/config.toml": "project_doc_max_bytes = 20\n"}

CONTEXT_LIMIT = Rule(
    name="context-limit",
    check=CONTENT,
    severity=Severity.WARNING,
    summary="Instructions or skill descriptions that are longer than their client's limit.",
    reason="The text is silently cut off, so the model never sees the rest.",
    help="Shorten the text, or move detail into linked files. See `qualint agents context`.",
    bad=tree({"AGENTS.md": "Run the tests.\nThen update the changelog.\n"}, _CODEX_CONFIG),
    good=tree({"AGENTS.md": "Run the tests.\n"}, _CODEX_CONFIG),
    exemptions=("Codex's limit on AGENTS.md, if `agents.clients` is set and leaves Codex out.",),
)

RULES = (CONTEXT_LIMIT,)


def file_limits(source: AgentSource) -> Iterator[Finding]:
    length = len(source.body)
    for form in source.formats:
        if form.max_characters and length > form.max_characters:
            line = source.body_line + source.body.count("\n", 0, form.max_characters)
            message = (
                f"The text has {length:,} characters. {form.client.title} allows"
                f" {form.max_characters:,}, which it reaches on line {line}."
            )
            yield CONTEXT_LIMIT.finding(source.path, 1, message, subject=form.client.id)


def shared_limits(layout: AgentLayout, chosen: Sequence[str]) -> Iterator[Finding]:
    """The limits that several files share."""
    folders = _instruction_folders(layout)
    for client in relevant_clients(layout, chosen):
        if client.context.max_skill_list:
            yield from _skill_list(ContextReader(layout, client, "").read())
        cuts: dict[str, Finding] = {}
        for folder in folders if client.context.max_bytes else ():
            for finding in _cut_file(layout, ContextReader(layout, client, folder).instructions()):
                cuts.setdefault(finding.path, finding)
        yield from cuts.values()


def _instruction_folders(layout: AgentLayout) -> list[str]:
    instructions = (
        file for file in layout.files.values() if file.kind is FileType.MEMORY and not file.skill
    )
    paths = (path for file in instructions for path in (file.path, *file.seen_as))
    return sorted({"", *map(posixpath.dirname, paths)})


def _cut_file(layout: AgentLayout, context: LoadedContext) -> Iterator[Finding]:
    """The file in which the budget runs out. A limit of 0 turns the files off on purpose."""
    left = context.max_bytes or 0
    before: list[str] = []
    for file in context.files if left else ():
        path = layout.repository.resolve(file.path) or file.path
        if file.size > left:
            line = layout.repository.read_bytes(path).count(b"\n", 0, left) + 1
            shared = f" together with `{'`, `'.join(before)}`" if before else ""
            message = (
                f"{context.client.title} reads {context.max_bytes:,} bytes of this file{shared},"
                f" and will drop the last {file.size - left:,} bytes, from line {line} on."
            )
            details = {"subject": context.client.id, "involves": (*before, *context.config_files)}
            yield CONTEXT_LIMIT.finding(path, 1, message, **details)
            return
        left -= file.size
        before.append(path)


def _skill_list(context: LoadedContext) -> Iterator[Finding]:
    size, limit = context.skill_list_size, context.max_skill_list
    if limit and size > limit:
        longest = max(sorted(context.skills), key=context.skills.__getitem__)
        message = (
            f"The descriptions of {len(context.skills):,} skills have {size:,} characters in all,"
            f" and this one is the longest. {context.client.title} has room for about {limit:,}"
            " with its default model, and will shorten them."
        )
        details = {"subject": f"{context.client.id} skills", "involves": tuple(context.skills)}
        yield CONTEXT_LIMIT.finding(longest, 1, message, **details)
