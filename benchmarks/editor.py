"""Time the language server's diagnostics after an edit, beside the commit hook on the same edit."""

import argparse
import asyncio
import random
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil
from lsprotocol import types
from measuring import Job, in_turns
from pygls.lsp.client import LanguageClient
from speed import QUALINT, Bench

FILES = 21
REPEATS = 5
OPEN_FILES = 5  # the edited file and those before it, as tabs in an editor
EDIT = "def edited_{}():\n    try:\n        work()\n    except Exception:\n        pass\n"


class Editor(LanguageClient):
    def __init__(self) -> None:
        super().__init__("benchmark", "1")
        self._published: asyncio.Queue[types.PublishDiagnosticsParams] = asyncio.Queue()
        self._open: list[str] = []
        self._version = 0

        @self.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def receive(params: types.PublishDiagnosticsParams) -> None:
            self._published.put_nowait(params)

    async def show(self, file: Path, text: str) -> set[object]:
        """Sends the text, and returns the rules in the diagnostics for that version."""
        uri, self._version = file.as_uri(), self._version + 1
        if uri in self._open:
            document = types.VersionedTextDocumentIdentifier(self._version, uri)
            change = types.TextDocumentContentChangeWholeDocument(text)
            self.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        else:
            self._open_file(uri, text)
        while (published := await self._published.get()).version != self._version:
            pass
        return {diagnostic.code for diagnostic in published.diagnostics}

    def _open_file(self, uri: str, text: str) -> None:
        self._open.append(uri)
        if len(self._open) > OPEN_FILES:
            oldest = types.TextDocumentIdentifier(self._open.pop(0))
            self.text_document_did_close(types.DidCloseTextDocumentParams(oldest))
        item = types.TextDocumentItem(uri, "python", self._version, text)
        self.text_document_did_open(types.DidOpenTextDocumentParams(item))


async def edit_times(editor: Editor, root: Path, file: Path, number: int) -> tuple[float, ...]:
    """Wall and CPU seconds of the server, then of the hook."""
    [server] = psutil.Process().children()
    text = file.read_text(encoding="utf-8") + EDIT.format(number)
    cpu, start = sum(server.cpu_times()[:4]), time.perf_counter()
    rules = await editor.show(file, text)
    wall, cpu = time.perf_counter() - start, sum(server.cpu_times()[:4]) - cpu
    if "empty-catch" not in rules:
        raise SystemExit(f"The server missed the new bug in {file}: {rules}")
    file.write_text(text, encoding="utf-8")
    subprocess.run(["git", "add", file], cwd=root, check=True)
    [hook] = in_turns(1, Job([QUALINT, "hook", "pre-commit", file], root))
    return wall, cpu, hook.wall, hook.cpu


async def measure(root: Path, files: list[Path]) -> dict[Path, list[float]]:
    editor, times = Editor(), {}
    await editor.start_io(str(QUALINT), "lsp")
    parameters = types.InitializeParams(types.ClientCapabilities(), root_uri=root.as_uri())
    await editor.initialize_async(parameters)
    for file in files:
        await editor.show(file, file.read_text(encoding="utf-8"))
        runs = [await edit_times(editor, root, file, number) for number in range(REPEATS)]
        times[file] = [median(column) for column in zip(*runs, strict=True)]
    await editor.shutdown_async(None)
    editor.exit(None)
    await editor.stop()
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("django", type=Path, help="a checkout of Django")
    with tempfile.TemporaryDirectory() as scratch:
        package = parser.parse_args().django / "django"
        root = Bench(Path(scratch).resolve(), REPEATS).repository("python", [(package, "django")])
        subprocess.run([QUALINT, "check"], cwd=root, capture_output=True)  # fills the cache
        modules = sorted(
            p for p in root.rglob("*.py") if {"locale", "migrations"}.isdisjoint(p.parts)
        )
        sample = random.Random(1).sample([m for m in modules if m.stat().st_size], FILES)
        times = asyncio.run(measure(root, sample))
    ranked = sorted(times, key=lambda file: times[file][0] / times[file][2])
    print("| File | Server wall s | Server CPU s | Hook wall s | Hook CPU s | Wall ratio |")
    print("| --- | --- | --- | --- | --- | --- |")
    for label, file in (("median", ranked[FILES // 2]), ("worst", ranked[-1])):
        cells = " | ".join(f"{seconds:.2f}" for seconds in times[file])
        ratio = times[file][0] / times[file][2]
        print(f"| {label}: `{file.relative_to(root).as_posix()}` | {cells} | {ratio:.2f} |")


if __name__ == "__main__":
    main()
