"""The language server, through a real LSP client over standard input and output."""

import asyncio
import json

import pytest
import pytest_asyncio
from lsprotocol import types
from pytest_lsp import ClientServerConfig, client_capabilities

from tests.samples import CLEAN, SKILL, SKILL_TREE, swallowing, tally
from tests.support import QUALINT, Repo

pytestmark = pytest.mark.asyncio

VIEW = """\
from flask import request
from store import find

def search():
    return find(request.args["name"])
"""
STORE = """\
import os

def find(name):
    os.system("grep " + name)
"""
GUIDE = ".claude/skills/notes/guide.md"


class Editor:
    def __init__(self, client, root):
        self.client, self.root, self.texts, self.version = client, root, {}, 0

    def uri(self, path):
        return (self.root / path).resolve().as_uri()

    def document(self, path):
        return types.TextDocumentIdentifier(self.uri(path))

    async def type(self, path, text):
        """Opens or edits a file, and returns the rules reported in it."""
        self.version += 1
        if path in self.texts:
            document = types.VersionedTextDocumentIdentifier(self.version, self.uri(path))
            change = types.TextDocumentContentChangeWholeDocument(text)
            params = types.DidChangeTextDocumentParams(document, [change])
            self.client.text_document_did_change(params)
        else:
            item = types.TextDocumentItem(self.uri(path), "text", self.version, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        self.texts[path] = text
        return await self.rules(path)

    async def rules(self, path):
        await self.hover(path, 0)  # it is answered after the pending diagnostics are published
        return [diagnostic.code for diagnostic in self.diagnostics(path)]

    def diagnostics(self, path):
        return self.client.diagnostics[self.uri(path)]

    async def hover(self, path, line):
        params = types.HoverParams(self.document(path), types.Position(line, 0))
        return await asyncio.wait_for(self.client.text_document_hover_async(params), 300)

    async def actions(self, path, only=None):
        everything = types.Range(types.Position(0, 0), types.Position(999, 0))
        context = types.CodeActionContext([], only)
        params = types.CodeActionParams(self.document(path), everything, context)
        return {a.title: a for a in await self.client.text_document_code_action_async(params)}

    def edited(self, path, action):
        lines = [line.encode("utf-16-le") for line in self.texts[path].splitlines(keepends=True)]

        def offset(position):
            return sum(map(len, lines[: position.line])) + 2 * position.character

        data = b"".join(lines)
        for edit in sorted(action.edit.changes[self.uri(path)], key=lambda e: e.range.start)[::-1]:
            start, end = offset(edit.range.start), offset(edit.range.end)
            data = data[:start] + edit.new_text.encode("utf-16-le") + data[end:]
        return data.decode("utf-16-le")


@pytest_asyncio.fixture
async def editor(repo):
    client = await ClientServerConfig([*QUALINT, "lsp", "--stdio"]).start()
    registrations = client.registrations = []
    client.feature(types.CLIENT_REGISTER_CAPABILITY)(lambda params: registrations.append(params))
    capabilities = client_capabilities("visual-studio-code")
    await client.initialize_session(
        types.InitializeParams(capabilities, root_uri=repo.root.as_uri())
    )
    yield Editor(client, repo.root)
    await client.shutdown_session()
    await client.stop()


async def test_unsaved_text_is_checked_with_the_baseline_and_suppressions(repo, editor):
    repo.write({"a.py": swallowing()}).run("baseline")
    assert await editor.type("a.py", swallowing()) == []
    assert await editor.type("a.py", swallowing() + swallowing("save")) == ["empty-catch"]
    [found] = editor.diagnostics("a.py")
    assert (str(found.range), found.severity, found.source) == ("8:4-8:21", 1, "qualint")
    assert await editor.type("a.py", "# qualint: ignore-file[code]\n" + swallowing("save")) == []
    assert await editor.type("a b/né.py", "def (") == ["unparsable"]
    assert repo.read("a.py") == swallowing()
    editor.client.text_document_did_close(
        types.DidCloseTextDocumentParams(editor.document("a b/né.py"))
    )
    assert await editor.rules("a b/né.py") == []


async def test_every_family_and_notebooks_are_checked(repo, editor):
    repo.write(SKILL_TREE)
    assert await editor.type(".claude/skills/notes/SKILL.md", SKILL.replace("guide.md", "no.md"))
    assert await editor.type("CITATION.cff", "cff-version: 1.2.0\n")
    assert await editor.type("a.ts", "try { run(); } catch (error) {}\n") == ["empty-catch"]
    cell = {"cell_type": "code", "source": swallowing().splitlines(keepends=True)}
    notebook = json.dumps({"cells": [cell], "nbformat": 4}, indent=1)
    assert await editor.type("a.ipynb", notebook) == ["empty-catch"]
    assert "except" in notebook.splitlines()[editor.diagnostics("a.ipynb")[0].range.start.line]


async def test_an_edit_updates_the_open_files_that_depend_on_it(repo, editor):
    skill = ".claude/skills/notes/SKILL.md"
    assert await editor.type(skill, SKILL) != []
    await editor.type(GUIDE, "# Guide\n")
    assert await editor.rules(skill) == []
    editor.client.text_document_did_close(types.DidCloseTextDocumentParams(editor.document(GUIDE)))
    assert await editor.rules(skill) != []


async def test_a_flow_across_files_has_its_steps_and_follows_edits_at_either_end(repo, editor):
    files = {"view.py": VIEW, "store.py": STORE}
    repo.write(files)

    def errors():
        return [
            found for path in files for found in editor.diagnostics(path) if found.severity == 1
        ]

    for path, safe in (("store.py", "def find(name):\n    return name\n"), ("view.py", CLEAN)):
        await editor.type("view.py", VIEW)
        await editor.type("store.py", STORE)
        [found] = errors()
        source, *_steps, sink = (step.location for step in found.related_information)
        assert (source.uri, source.range.start.line) == (editor.uri("view.py"), 4)
        assert (sink.uri, sink.range.start.line) == (editor.uri("store.py"), 3)
        await editor.type(path, safe)
        assert errors() == []


async def test_a_first_check_in_worker_processes_shows_its_progress(repo, editor):
    padding = "# " + "padding " * 10 + "\n"
    repo.write({f"m{number}.py": f"x = {number}\n" + padding * 2500 for number in range(16)})
    assert await editor.type("a.py", swallowing()) == ["empty-catch"]
    reports = next(iter(editor.client.progress_reports.values()))
    assert (reports[0].kind, reports[-1].kind) == ("begin", "end")


async def test_a_duplicate_shows_at_every_open_copy(repo, editor):
    repo.write({"a.py": tally(), "b.py": tally()})
    assert await editor.type("a.py", tally()) == []
    assert await editor.type("c.py", tally()) == await editor.rules("a.py") == ["repeated-logic"]


async def test_changes_on_disk_are_picked_up(repo, editor):
    repo.write(SKILL_TREE)
    skill = ".claude/skills/notes/SKILL.md"
    assert await editor.type(skill, SKILL) == []
    assert editor.client.registrations
    (repo.root / GUIDE).unlink()
    deletion = types.FileEvent(editor.uri(GUIDE), types.FileChangeType.Deleted)
    editor.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([deletion]))
    assert await editor.rules(skill)


async def test_hover_explains_a_reported_or_suppressed_rule(editor):
    await editor.type("a.py", swallowing() + "# qualint: ignore[no-timeout]\n")
    assert "### empty-catch" in (await editor.hover("a.py", 3)).contents.value
    assert "### no-timeout" in (await editor.hover("a.py", 5)).contents.value
    assert await editor.hover("a.py", 1) is None


async def test_a_fix_lands_in_the_right_place_after_wide_characters(editor):
    await editor.type("a.py", 'x = 1\r\nn = "😀😀" + open("a").read()\r\n')
    assert editor.diagnostics("a.py")[0].range.start == types.Position(1, 13)
    fix = (await editor.actions("a.py"))["qualint: Fix locale-encoding (may change behaviour)"]
    assert (
        editor.edited("a.py", fix) == 'x = 1\r\nn = "😀😀" + open("a", encoding="utf-8").read()\r\n'
    )


async def test_fix_all_makes_only_safe_fixes(editor):
    await editor.type("a.py", 'x = 1  # qualint: ignore[no-timeout]\nopen("a").read()\n')
    [action] = (await editor.actions("a.py", ["source.fixAll"])).values()
    assert editor.edited("a.py", action) == 'x = 1\nopen("a").read()\n'


SUPPRESSIBLE = {
    "a.py": "#!/usr/bin/env python\n" + swallowing(),
    "a.ts": "try { run(); } catch (error) {}\n",
    "a.tsx": "const a = (\n  <p>\n    {a ? 1 : b ? 2 : c ? 3 : d ? 4 : 5}\n  </p>\n);\n",
    ".claude/skills/notes/SKILL.md": SKILL,
    ".claude/agents/a.md": "---\nname: a\ndescription: Reviews.\ntools: Raed\n---\n\nReview.\n",
}


async def test_a_suppression_action_removes_the_finding_in_each_syntax(editor):
    for path, text in SUPPRESSIBLE.items():
        for extent in ("line", "file"):
            [rule] = await editor.type(path, text)
            action = (await editor.actions(path))[f"qualint: Suppress {rule} for this {extent}"]
            edited = editor.edited(path, action)
            assert await editor.type(path, edited) == [], edited
            assert path == "a.ts" or path == "a.tsx" or edited.startswith(text[:4])


async def test_a_broken_config_is_shown_and_recovers_on_save(repo, editor):
    repo.write({"qualint.toml": "selct = []"})
    await editor.type("a.py", swallowing())
    assert "selct" in editor.diagnostics("a.py")[0].message
    repo.write({"qualint.toml": ""})
    editor.client.text_document_did_save(
        types.DidSaveTextDocumentParams(editor.document("qualint.toml"))
    )
    assert await editor.rules("a.py") == ["empty-catch"]


async def test_each_file_is_checked_in_its_own_project(repo, editor, tmp_path):
    repo.write({".gitignore": "local/\n", "local/a.py": CLEAN})
    Repo(tmp_path / "other").write({"qualint.toml": 'ignore = ["empty-catch"]'})
    loose = Repo(tmp_path / "loose", init=False)
    assert await editor.type("local/a.py", swallowing()) == []
    assert await editor.type("../other/a.py", swallowing()) == []
    assert await editor.type("../loose/a.py", swallowing()) == ["empty-catch"]
    assert await editor.actions("../loose/a.py")
    assert list(loose.root.iterdir()) == []
