"""The LSP handlers. Checks run on one background thread, so the editor is never blocked."""

import asyncio
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NoReturn, TypeVar

from lsprotocol import types
from pygls.exceptions import PyglsError
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path
from pygls.workspace import TextDocument

from qualint import __version__
from qualint.lsp.actions import ACTION_KINDS, code_actions
from qualint.lsp.checking import CheckedFile, Checker
from qualint.lsp.diagnostics import Document
from qualint.lsp.progress import EditorProgress

Value = TypeVar("Value")

_WATCHED = "**/*.{py,js,jsx,mjs,cjs,ts,tsx,mts,cts,vue,svelte,md,json,jsonl,toml,txt,yaml,yml,bib}"
_UNWATCHED_FOLDERS = frozenset({".git", ".qualint_cache", "node_modules"})


class Server(LanguageServer):
    def __init__(self) -> None:
        # pygls applies incremental changes to the wrong line after a form feed or U+2028.
        super().__init__("qualint", __version__, types.TextDocumentSyncKind.Full)
        self.was_shut_down = False
        self._checker = Checker()
        self._worker = ThreadPoolExecutor(1)
        self._documents: dict[str, Document] = {}
        self._is_stale = False
        self._checking: asyncio.Task[None] | None = None

    def check_soon(self) -> None:
        """Changes that arrive during a check are all covered by the next one."""
        self._is_stale = True
        if self._checking is None or self._checking.done():
            self._checking = asyncio.create_task(self._check_while_stale())

    async def checked_document(self, uri: str) -> Document | None:
        """Waits for the check of the current text."""
        while self._checking and not self._checking.done():
            await asyncio.shield(self._checking)
        return self._documents.get(uri)

    async def in_background(self, work: Callable[[], Value]) -> Value:
        return await asyncio.wrap_future(self._worker.submit(work))

    def forget(self, uri: str) -> None:
        self._documents.pop(uri, None)
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))

    async def _check_while_stale(self) -> None:
        while self._is_stale:
            self._is_stale = False
            try:
                await self._check_open_files()
            except Exception as error:
                self.report_server_error(error, PyglsError)

    async def _check_open_files(self) -> None:
        opened = self._open_documents()
        files = {uri: file for uri in opened if (file := _file_of(uri))}
        texts = {file: opened[uri].source for uri, file in files.items()}
        uris = [*self.workspace.folders, self.workspace.root_uri or ""]
        folders = list(filter(None, map(_file_of, uris)))
        progress = EditorProgress(self)
        checked = await self.in_background(lambda: self._checker.check(texts, folders, progress))
        for uri, current in self._open_documents().items():
            # One that was opened or edited in the meantime waits for the next check.
            if uri in files and current.source == checked[files[uri]].text:
                self._publish(current, checked[files[uri]])

    def _open_documents(self) -> dict[str, TextDocument]:
        """By the URI as the editor wrote it. pygls's own keys are unquoted in some versions."""
        return {document.uri: document for document in self.workspace.text_documents.values()}

    def _publish(self, current: TextDocument, checked: CheckedFile) -> None:
        document = Document(current.uri, checked, self.workspace.position_codec)
        self._documents[current.uri] = document
        self.text_document_publish_diagnostics(
            types.PublishDiagnosticsParams(current.uri, document.diagnostics(), current.version)
        )


def _file_of(uri: str) -> Path | None:
    """None for a buffer that has no file."""
    path = to_fs_path(uri) if uri.startswith("file:") else None
    return Path(os.path.realpath(path)) if path else None


server = Server()


@server.feature(types.INITIALIZED)
def _watch_files(_params: types.InitializedParams) -> None:
    workspace = server.client_capabilities.workspace
    watching = workspace.did_change_watched_files if workspace else None
    if watching and watching.dynamic_registration:
        options = types.DidChangeWatchedFilesRegistrationOptions(
            [types.FileSystemWatcher(_WATCHED)]
        )
        method = types.WORKSPACE_DID_CHANGE_WATCHED_FILES
        registration = types.Registration("qualint-files", method, options)
        server.client_register_capability(types.RegistrationParams([registration]))


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
def _opened(_params: types.DidOpenTextDocumentParams) -> None:
    server.check_soon()


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def _changed(_params: types.DidChangeTextDocumentParams) -> None:
    server.check_soon()


@server.feature(types.TEXT_DOCUMENT_DID_SAVE)
def _saved(_params: types.DidSaveTextDocumentParams) -> None:
    server.check_soon()


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def _closed(params: types.DidCloseTextDocumentParams) -> None:
    server.forget(params.text_document.uri)
    server.check_soon()  # its unsaved text no longer affects the other files


@server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def _changed_on_disk(params: types.DidChangeWatchedFilesParams) -> None:
    if any(_UNWATCHED_FOLDERS.isdisjoint(change.uri.split("/")) for change in params.changes):
        server.check_soon()


@server.feature(types.TEXT_DOCUMENT_HOVER)
async def _hover(params: types.HoverParams) -> types.Hover | None:
    document = await server.checked_document(params.text_document.uri)
    return await server.in_background(lambda: document.hover(params.position)) if document else None


@server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions(ACTION_KINDS))
async def _code_actions(params: types.CodeActionParams) -> list[types.CodeAction]:
    document = await server.checked_document(params.text_document.uri)
    return await server.in_background(lambda: code_actions(document, params)) if document else []


@server.feature(types.SHUTDOWN)
def _shut_down(_params: None) -> None:
    server.was_shut_down = True


def serve() -> NoReturn:
    """Speaks LSP on standard input and output until the editor exits."""
    protocol = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a plugin's `print` must not corrupt it
    server.start_io(stdout=protocol)
    os._exit(0 if server.was_shut_down else 1)  # without waiting for a running check
