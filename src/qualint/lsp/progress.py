"""Shows the progress of a long check, such as the first one of a large project, in the editor."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from uuid import uuid4

from lsprotocol import types
from pygls.lsp.server import LanguageServer


class EditorProgress:
    """A `ProgressBar` for the checking thread. Messages are sent from the event loop."""

    def __init__(self, server: LanguageServer) -> None:
        self._server = server
        self._loop = asyncio.get_running_loop()

    @contextmanager
    def __call__(self, label: str, total: int) -> Iterator[Callable[[int], None]]:
        window = self._server.client_capabilities.window
        if not (window and window.work_done_progress):
            yield lambda _steps: None
            return
        token, progress, done = str(uuid4()), self._server.work_done_progress, 0
        send = self._loop.call_soon_threadsafe

        def advance(steps: int) -> None:
            nonlocal done
            before, done = 100 * done // total, done + steps
            if (percent := 100 * done // total) > before:
                send(progress.report, token, types.WorkDoneProgressReport(percentage=percent))

        send(progress.create, token)
        send(progress.begin, token, types.WorkDoneProgressBegin(label, percentage=0))
        try:
            yield advance
        finally:
            send(progress.end, token, types.WorkDoneProgressEnd())
