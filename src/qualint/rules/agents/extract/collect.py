"""All the facts of one file."""

import posixpath
from collections.abc import Iterator

from qualint.parsing.shell import Command, parse_commands
from qualint.rules.agents.extract import fields
from qualint.rules.agents.extract.fields import Table
from qualint.rules.agents.extract.name_uses import find_name_uses
from qualint.rules.agents.extract.path_mentions import find_anchors, find_mentions
from qualint.rules.agents.facts import Facts, ListedPath, Manifest, MentionForm, Script
from qualint.rules.agents.file_types import JSON_FILES, PROMPTS, FileType
from qualint.rules.agents.known_names import words
from qualint.rules.agents.source import AgentSource, sequence

_PATH_FIELDS = (
    *("skills", "commands", "agents", "outputStyles", "workflows"),
    *("hooks", "mcpServers", "lspServers"),
)
# With one of these, a script may be optional, be in another folder, or be made executable first.
_GUARDS = words("test [ [[ cd pushd || if << <<- chmod")
_TRUE = words("true yes on 1")


def collect_facts(source: AgentSource) -> Facts:
    if source.kind in (FileType.PLUGIN, FileType.MARKETPLACE):
        return Facts(manifests=tuple(_manifest(source, part) for part in fields.manifests(source)))
    mentions = () if source.kind in JSON_FILES else tuple(find_mentions(source))
    links_to_itself = any(m.form is MentionForm.LINK and not m.target for m in mentions)
    return Facts(
        name=source.text_field("name") if source.kind in PROMPTS else "",
        name_line=source.position(("name",))[0],
        user_only=str(source.fields.get("disable-model-invocation")).lower() in _TRUE,
        mentions=mentions,
        uses=tuple(find_name_uses(source)),
        scripts=tuple(s for part in fields.commands(source) for s in _scripts(source, part)),
        anchors=find_anchors(source.markdown) if links_to_itself else None,
    )


def _scripts(source: AgentSource, part: Table) -> Iterator[Script]:
    command, arguments = part.text("command"), part.fields.get("args")
    is_hook = part.at[-1] == "statusLine" or isinstance(part.at[-1], int)
    if not command or part.text("type") not in ("", "command", "stdio"):
        return
    if is_hook and not isinstance(arguments, list):
        commands = parse_commands(command)
    else:
        commands = parse_commands(command, sequence(arguments))
    found = [] if any(map(_is_guard, commands)) else filter(None, (c.script for c in commands))
    places = {text: at for at, text in part.texts("args")}
    for word, interpreter in found:
        at = places.get(word, (*part.at, "command"))
        yield Script(word, interpreter, is_hook, *source.position(at))


def _is_guard(command: Command) -> bool:
    return not _GUARDS.isdisjoint([*command.words, *command.operators])


def _manifest(source: AgentSource, part: Table) -> Manifest:
    handlers = (h for table in fields.inline(part, "hooks") for h in fields.handlers(table))
    servers = (s for table in fields.inline(part, "mcpServers") for s in fields.servers(table))
    return Manifest(
        name=part.text("name"),
        source=_local_source(source, part),
        paths=tuple(_listed_paths(source, part)),
        scripts=tuple(s for runner in (*handlers, *servers) for s in _scripts(source, runner)),
        inline_commands=tuple(part.child("commands").fields),
    )


def _local_source(source: AgentSource, entry: Table) -> ListedPath | None:
    folder = entry.text("source")
    if not folder or source.kind is not FileType.MARKETPLACE:
        return None
    plugin_root = fields.top(source).child("metadata").text("pluginRoot")
    if plugin_root and folder != "." and "/" not in folder:
        folder = posixpath.join(".", posixpath.normpath(plugin_root), folder)
    return ListedPath("source", folder, *source.position((*entry.at, "source")))


def _listed_paths(source: AgentSource, part: Table) -> Iterator[ListedPath]:
    for field in _PATH_FIELDS:
        yield from (ListedPath(field, path, *source.position(at)) for at, path in part.texts(field))
    named = part.child("commands")
    for name in named.fields:
        for at, path in named.child(name).texts("source"):
            yield ListedPath("commands", path, *source.position(at))
