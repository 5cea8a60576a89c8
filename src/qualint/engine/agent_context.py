"""`qualint agents context`: what each coding agent loads when it works in a folder."""

import posixpath
from collections.abc import Sequence
from contextlib import suppress

from qualint.engine.project import Project
from qualint.errors import UnreadableFileError
from qualint.rules.agents.context import ContextReader, LoadedContext, relevant_clients
from qualint.rules.agents.discovery import discover
from qualint.rules.agents.facts import Facts
from qualint.rules.agents.file_checks import analyze_file
from qualint.rules.agents.file_types import FileType, ReadAs
from qualint.rules.agents.layout import join
from qualint.rules.agents.markers import find_markers


def loaded_contexts(project: Project, path: str, chosen: Sequence[str]) -> list[LoadedContext]:
    """`path` is a folder, or a file in it. `chosen` replaces the `clients` setting."""
    repository, settings = project.repository(), project.settings.agents

    def read(read_as: ReadAs, paths: Sequence[str]) -> dict[str, Facts]:
        found = {}
        for each in paths if read_as.kind is not FileType.SUPPORTING else ():
            with suppress(UnreadableFileError):
                analysis = analyze_file(each, repository.read_bytes(each), read_as, settings)
                found[each] = analysis.facts or Facts()
        return found

    markers = find_markers(repository.paths, chosen or settings.clients)
    layout = discover(repository, markers, read)
    folder = join("", path if (project.root / path).is_dir() else posixpath.dirname(path))
    clients = relevant_clients(layout, markers.chosen)
    return [ContextReader(layout, client, folder).read() for client in clients]
