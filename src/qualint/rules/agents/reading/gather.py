"""All the facts of one file."""

import posixpath
from collections.abc import Iterator

from qualint.rules.agents.facts import Facts, Form, ListedPath, Manifest, Script
from qualint.rules.agents.kinds import JSON_FILES, PROMPTS, Kind
from qualint.rules.agents.reading import fields
from qualint.rules.agents.reading.fields import Part
from qualint.rules.agents.reading.mentions import find_anchors, find_mentions
from qualint.rules.agents.reading.name_uses import find_name_uses
from qualint.rules.agents.reading.shell import script_of, scripts_of_command
from qualint.rules.agents.source import Source, sequence
from qualint.rules.agents.vocabulary import words

_PATH_FIELDS = (
    *("skills", "commands", "agents", "outputStyles", "workflows"),
    *("hooks", "mcpServers", "lspServers"),
)
_TRUE = words("true yes on 1")


def gather_facts(source: Source) -> Facts:
    if source.kind in (Kind.PLUGIN, Kind.MARKETPLACE):
        return Facts(manifests=tuple(_manifest(source, part) for part in fields.manifests(source)))
    mentions = () if source.kind in JSON_FILES else tuple(find_mentions(source))
    links_to_itself = any(m.form is Form.LINK and not m.target for m in mentions)
    return Facts(
        name=source.text_field("name") if source.kind in PROMPTS else "",
        name_line=source.position(("name",))[0],
        user_only=str(source.fields.get("disable-model-invocation")).lower() in _TRUE,
        mentions=mentions,
        uses=tuple(find_name_uses(source)),
        scripts=tuple(s for part in fields.commands(source) for s in _scripts(source, part)),
        anchors=find_anchors(source.markdown) if links_to_itself else None,
    )


def _scripts(source: Source, part: Part) -> Iterator[Script]:
    command, arguments = part.text("command"), part.fields.get("args")
    is_hook = part.at[-1] == "statusLine" or isinstance(part.at[-1], int)
    if not command or part.text("type") not in ("", "command", "stdio"):
        return
    if is_hook and not isinstance(arguments, list):
        found = list(scripts_of_command(command))
    else:
        found = list(filter(None, [script_of([command, *map(str, sequence(arguments))])]))
    places = {text: at for at, text in part.texts("args")}
    for word, interpreter in found:
        at = places.get(word, (*part.at, "command"))
        yield Script(word, interpreter, is_hook, *source.position(at))


def _manifest(source: Source, part: Part) -> Manifest:
    handlers = (h for table in fields.inline(part, "hooks") for h in fields.handlers(table))
    servers = (s for table in fields.inline(part, "mcpServers") for s in fields.servers(table))
    return Manifest(
        name=part.text("name"),
        source=_local_source(source, part),
        paths=tuple(_listed_paths(source, part)),
        scripts=tuple(s for runner in (*handlers, *servers) for s in _scripts(source, runner)),
        inline_commands=tuple(part.child("commands").fields),
    )


def _local_source(source: Source, entry: Part) -> ListedPath | None:
    folder = entry.text("source")
    if not folder or source.kind is not Kind.MARKETPLACE:
        return None
    plugin_root = fields.top(source).child("metadata").text("pluginRoot")
    if plugin_root and folder != "." and "/" not in folder:
        folder = posixpath.join(".", posixpath.normpath(plugin_root), folder)
    return ListedPath("source", folder, *source.position((*entry.at, "source")))


def _listed_paths(source: Source, part: Part) -> Iterator[ListedPath]:
    for field in _PATH_FIELDS:
        yield from (ListedPath(field, path, *source.position(at)) for at, path in part.texts(field))
    named = part.child("commands")
    for name in named.fields:
        for at, path in named.child(name).texts("source"):
            yield ListedPath("commands", path, *source.position(at))
