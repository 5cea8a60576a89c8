import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qualint.engine.fixes.applying import fix
from qualint.engine.project import open_project
from qualint.engine.request import Request
from tests.samples import SKILL, SKILL_TREE
from tests.support import Repo, posix_only

MARK = "qualint: ignore"
LOGGING = "import logging\nlog = logging.getLogger()\ntry:\n    go()\nexcept Exception:\n    "
SIGNAL = "signal: AbortSignal.timeout(30000)"
CHAIN = "def size(n):\n    return 'S' if n < 1 else 'M' if n < 2 else ('L' if n < 3 else 'XL')\n"

SAFE = [
    ("a.py", f"x = 1  # {MARK}[no-timeout] old\n", "x = 1\n"),
    ("a.py", f"if x:\n    # {MARK}[no-timeout] old\n    y = 1\n", "if x:\n    y = 1\n"),
    (
        "a.py",
        f"open(p)  # {MARK}[no-timeout, locale-encoding] ok\n",
        f"open(p)  # {MARK}[locale-encoding] ok\n",
    ),
    ("a.ts", f"let x = 1; /* {MARK}[empty-catch] old */\n", "let x = 1;\n"),
    (
        "a.py",
        f"{LOGGING}log.error('é %s', (n))\n",
        f"{LOGGING}log.error('é %s', (n), exc_info=True)\n",
    ),
    (
        "a.py",
        "v = 1 if a else 2 if b else 3 if c else 4\n",
        "if a:\n    v = 1\nelif b:\n    v = 2\nelif c:\n    v = 3\nelse:\n    v = 4\n",
    ),
    (".claude/skills/notes/SKILL.md", SKILL.replace("guide.md", "GUIDE.md"), SKILL),
]
UNSAFE = [
    (
        "a.py",
        "import requests\nopen(requests.get(\n  url,  # é\n).json().get('p'))\n",
        "import requests\nopen(requests.get(\n  url, timeout=30,  # é\n).json().get('p'), "
        'encoding="utf-8")\n',
    ),
    ("a.py", "text = path.read_text()\n", 'text = path.read_text(encoding="utf-8")\n'),
    ("a.py", "open(\n    p,\n)\n", 'open(\n    p,\n    encoding="utf-8",\n)\n'),
    ("a.js", "fetch(u, {\n  a,\n});\n", f"fetch(u, {{\n  {SIGNAL},\n  a,\n}});\n"),
    ("a.js", "fetch(u, {});\n", f"fetch(u, {{ {SIGNAL} }});\n"),
    ("a.js", "'é'; fetch('https://a');\n", f"'é'; fetch('https://a', {{ {SIGNAL} }});\n"),
    (
        "a.vue",
        "<script>\nimport 'server-only';\nfetch(u, { a });\n</script>\n",
        f"<script>\nimport 'server-only';\nfetch(u, {{ {SIGNAL}, a }});\n</script>\n",
    ),
]
LEFT_ALONE = [
    f"x = 1  # {MARK}[no-timout] a slip\n",
    f"x = 1  # {MARK}[no-timeout] old  # type: ignore\n",
    "import requests\nrequests.get(url, timeout=None)\n",
    "from urllib.request import urlopen as pull\npages.get(url, pull(url))\n",
    "try:\n    go()\nexcept Exception:\n    log.error('not the standard logger')\n",
    "v = (1 if a  # why\n     else 2 if b else 3 if c else 4)\n",
    "if x: v = 1 if a else 2 if b else 3 if c else 4\n",
    "print(1 if a else 2 if b else 3 if c else 4)\n",
]


def fixed(repo, unsafe):
    request = Request(cache=False)
    return fix(open_project(near=repo.root), request, unsafe, write=True)


@pytest.mark.parametrize(("path", "before", "after"), SAFE + UNSAFE)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_a_fix_changes_nothing_else_and_is_made_once(repo, path, before, after, encoding, newline):
    def saved(text):
        return text.replace("\n", newline).encode(encoding)

    repo.write({**SKILL_TREE, path: saved(before)})
    is_safe = (path, before, after) in SAFE
    assert bool(fixed(repo, unsafe=False)[1].changes) == is_safe
    report, _ = fixed(repo, unsafe=True)
    assert (repo.root / path).read_bytes() == saved(after)
    assert [f.rule for f in report.findings if f.rule != "byte-order-mark"] == []
    assert fixed(repo, unsafe=True)[1].changes == []


@pytest.mark.parametrize("text", LEFT_ALONE)
def test_what_is_not_sure_is_left_alone(repo, text):
    report, _ = fixed(repo.write({"a.py": text}), unsafe=True)
    assert report.findings
    assert repo.read("a.py") == text


@posix_only
def test_a_declared_encoding_and_the_mode_are_kept(repo):
    text = "# coding: shift_jis\nopen('表.txt')\n"
    repo.write({"a.py": text.encode("shift_jis")})
    (repo.root / "a.py").chmod(0o750)
    fixed(repo, unsafe=True)
    assert (repo.root / "a.py").read_text("shift_jis") == text.replace(")", ', encoding="utf-8")')
    assert (repo.root / "a.py").stat().st_mode & 0o777 == 0o750


def test_the_preview_writes_nothing_and_the_fix_passes_the_check(repo):
    repo.write({"a.py": CHAIN, "b.py": "open(p)\n"})
    preview = repo.run("check", "--fix", "--preview")
    assert preview.stdout.startswith("--- a/a.py\n+++ b/a.py\n")
    assert (preview.returncode, repo.read("a.py")) == (1, CHAIN)
    assert "--unsafe-fixes would fix 1 more" in preview.stderr
    assert repo.json("check", "--fix")["verdict"] == "PASS"
    assert repo.run("check", "--fix", "--staged").returncode == 2


PARTS = st.sampled_from(
    ["a", "not b", "(c := a + 1)", "a and b", "(lambda: b)()", "[a, b][a]", "(a, b)"]
)


@settings(max_examples=25)
@given(st.lists(PARTS, min_size=7, max_size=7))
def test_an_unfolded_ternary_computes_the_same(tmp_path_factory, parts):
    before = "def pick(a, b):\n    return {} if {} else {} if {} else {} if {} else {}\n".format(
        *parts
    )
    repo = Repo(tmp_path_factory.mktemp("fix"), init=False).write({"a.py": before})
    fixed(repo, unsafe=False)
    assert repo.read("a.py") != before
    old, new = {}, {}
    exec(before, old)
    exec(repo.read("a.py"), new)
    inputs = [(0, 0), (0, 1), (1, 0), (1, 1)]
    assert [new["pick"](*pair) for pair in inputs] == [old["pick"](*pair) for pair in inputs]


def test_a_script_with_no_suffix_is_fixed(repo):
    repo.write({"deploy": "#!/usr/bin/env python3\nimport requests\nrequests.get(url)\n"})
    repo.run("check", "--unsafe-fixes")
    assert "get(url, timeout=30)" in repo.read("deploy")
