"""The manual's commands work and print what it shows, and its links lead somewhere.

On a getting-started page, a code block after a paragraph such as "`app.py`:" is saved as that file.
A `console` block is run. In its output, a line of `...` matches any number of lines.
"""

import os
import re
import shlex
import subprocess
import sysconfig

import click
import pytest

from qualint.cli.main import qualint
from qualint.parsing.markdown import parse_markdown
from tests.support import PROJECT_ROOT, posix_only

PAGES = [PROJECT_ROOT / "README.md", *sorted(PROJECT_ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def read(page):
    return parse_markdown((PROJECT_ROOT / page).read_text(encoding="utf-8"))


def steps(page):
    """Yields (file name, None, content) and (None, command, expected output)."""
    markdown = read(page)
    for fence in markdown.fences:
        if caption := re.fullmatch(r"`([^` ]+)`(?: \(.*\))?:", markdown.lines[fence.line - 3]):
            yield caption[1], None, fence.text
        elif fence.language == "console":
            for part in re.split(r"^\$ ", fence.text, flags=re.MULTILINE)[1:]:
                yield None, *part.split("\n", 1)


def run(repo, command):
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "PRE_COMMIT_HOME": str(repo.root.parent / "home")}
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(["sh", "-c", command], cwd=repo.root, env=environment, **streams)
    return done.stdout.decode()


def assert_prints(repo, command, expected):
    actual = "".join(f"{line.rstrip()}\n" for line in run(repo, command).rstrip().splitlines())
    lines = expected.splitlines()
    pattern = "".join(r"(?:.*\n)*?" if line == "..." else f"{re.escape(line)}\n" for line in lines)
    assert re.fullmatch(pattern, actual), f"$ {command}\n{actual}"


@posix_only
@pytest.mark.parametrize("reader", ["code", "agents", "research"])
def test_a_getting_started_page_shows_real_output(repo, reader):
    found = list(steps(f"docs/start-{reader}.md"))
    assert any(command for _, command, _ in found)
    for file, command, text in found:
        if file:
            repo.write({file: text})
        else:
            assert_prints(repo, command, text)


@posix_only
def test_the_readme_shows_real_output(repo):
    files = {file: text for file, _, text in steps("docs/start-code.md")}
    ((_, command, expected),) = steps("README.md")
    assert_prints(
        repo.write({name: files[name] for name in ("app.py", "db.py")}), command, expected
    )


def commands_in(markdown):
    """The arguments of each qualint command in a shell block or in inline code."""
    shells = (fence for fence in markdown.fences if fence.language in ("sh", "console"))
    lines = [line for fence in shells for line in fence.text.replace("\\\n", " ").splitlines()]
    lines += [span.text for block in markdown.blocks for span in block.code_spans]
    for line in lines:
        for found in re.finditer(r"(?:^|[$|&] )qualint ([^|&>;]+)", line):
            yield shlex.split(found[1], comments=True)


def unknown_words(arguments):
    command = qualint
    for word in arguments:
        context = click.Context(command, help_option_names=["-h", "--help"])
        if word.startswith("--"):
            known = (option.opts + option.secondary_opts for option in command.get_params(context))
            if not any(word.partition("=")[0] in names for names in known):
                yield word
        elif isinstance(command, click.Group) and word.islower() and not word.startswith("-"):
            command = command.get_command(context, word)
            if command is None:
                yield word
                return


@each_page
def test_every_command_and_option_exists(page):
    assert [word for command in commands_in(read(page)) for word in unknown_words(command)] == []


def anchors(page):
    titles = (heading.title.lower() for heading in read(page).headings)
    return {re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles}


@each_page
def test_every_link_has_a_target(page):
    broken = []
    for link in (link for block in read(page).blocks for link in block.links):
        path, _, anchor = link.target.partition("#")
        target = page.parent / path if path else page
        is_dead = not target.exists() or (anchor and anchor not in anchors(target))
        if is_dead and "://" not in path:
            broken.append(link.target)
    assert broken == []


def test_the_readme_lists_every_page():
    linked = {link.target for block in read("README.md").blocks for link in block.links}
    assert {f"docs/{page.name}" for page in PAGES[1:]} - linked == set()
