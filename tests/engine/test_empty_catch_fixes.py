import pytest

from qualint.engine.fixes.applying import fix
from qualint.engine.project import open_project
from qualint.engine.request import Request
from tests.support import places

TRY = "try:\n    go()\nexcept Exception:\n    "
NEW_LOGGER = 'logging.getLogger(__name__).exception("Ignored an error")'
LOGGER = "import logging\nlog = logging.getLogger(__name__)\n"
LOOP = "def run(jobs):\n    for job in jobs:\n        try:\n            job()\n        except:"
FUTURE = '"""Jobs."""\nfrom __future__ import annotations\n\n'
LOG = 'console.error("Ignored an error%s:", %s);'
FIXED = [
    ("a.py", f"{TRY}pass\n" * 2, "import logging\n" + f"{TRY}{NEW_LOGGER}\n" * 2),
    ("a.py", f"{FUTURE}{TRY}...\n", f"{FUTURE}import logging\n{TRY}{NEW_LOGGER}\n"),
    (
        "a.py",
        f"{LOGGER}{LOOP}\n            continue\n",
        f'{LOGGER}{LOOP}\n            log.exception("Ignored an error in run")\n'
        "            continue\n",
    ),
    (
        "a.py",
        f"{LOGGER}{LOOP} continue\n",
        f'{LOGGER}{LOOP} log.exception("Ignored an error in run"); continue\n',
    ),
    (
        "a.ts",
        "function run() {\n\ttry {\n\t\tgo('é');\n\t} catch {}\n}\n",
        "function run() {\n\ttry {\n\t\tgo('é');\n\t} catch (error) {\n\t\t"
        + LOG % (" in run", "error")
        + "\n\t}\n}\n",
    ),
    (
        "a.js",
        "try { é(); } catch (e) {\n}\n",
        f"try {{ é(); }} catch (e) {{\n  {LOG % ('', 'e')}\n}}\n",
    ),
    ("a.js", "go().catch(() => {});\n", f"go().catch((error) => {{ {LOG % ('', 'error')} }});\n"),
]


def fixed(repo, unsafe):
    return fix(open_project(near=repo.root), Request(cache=False), unsafe, write=True)[0]


@pytest.mark.parametrize(("path", "before", "after"), FIXED)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_empty_handler_gets_a_log_line(repo, path, before, after, newline):
    repo.write({path: before.replace("\n", newline)})
    assert places(fixed(repo, unsafe=False), "empty-catch")
    assert places(fixed(repo, unsafe=True)) == []
    assert (repo.root / path).read_bytes().decode() == after.replace("\n", newline)


@pytest.mark.parametrize(
    ("path", "text"),
    [("a.py", f"from . import logging\n{TRY}pass\n"), ("a.js", "try { a(); } catch ({ b }) {}\n")],
)
def test_a_handler_that_cannot_simply_log_is_left_alone(repo, path, text):
    assert places(fixed(repo.write({path: text}), unsafe=True), "empty-catch")
    assert repo.read(path) == text
