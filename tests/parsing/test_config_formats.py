"""TOML, JSON with comments, and shell commands."""

import pytest

from qualint.parsing.document import ParseError
from qualint.parsing.json import parse_jsonc
from qualint.parsing.shell import parse_commands
from qualint.parsing.toml import parse_toml

TOML = """\
prompt = '''
name = "not a key"
'''
name = "a" # [not.a.table]
[servers."my.wiki"]
env = { A = 1 }
[[hooks]]
when = 2024-01-15
[[hooks]]
run.command = "b"
"""


@pytest.mark.parametrize(
    ("path", "line"),
    [(["name"], 4), (["servers", "my.wiki", "env", "A"], 6), (["hooks", 1, "run", "command"], 10)],
)
def test_toml_positions(path, line):
    assert parse_toml(TOML).line(path) == line


def test_a_toml_date_is_text():
    assert parse_toml(TOML).data["hooks"][0] == {"when": "2024-01-15"}


@pytest.mark.parametrize(
    ("parse", "text"),
    [(parse_toml, 'a = 1\nb = "'), (parse_toml, "a = 1\na = 2\n"), (parse_jsonc, "// a\n{b: 1}")],
)
def test_an_error_has_its_line(parse, text):
    with pytest.raises(ParseError) as raised:
        parse(text)
    assert raised.value.line == 2


@pytest.mark.parametrize(
    "text",
    [
        '{"a": [1, /* b, */ ], // "c\n}',
        '\ufeff// é 🙂\r\n{"a": [1,],\r\n}// end',
        '/** a * b **/{"a"/**/: [1]}',
    ],
)
def test_jsonc_comments_in_any_place(text):
    assert parse_jsonc(text).data == {"a": [1]}


@pytest.mark.parametrize("text", ["{'a': 1}", '{"a": [1,,]}', '{"a": 1} /* open', '{"a": 1 # b\n}'])
def test_jsonc_is_not_json5(text):
    with pytest.raises(ParseError):
        parse_jsonc(text)


def test_an_unclosed_jsonc_comment_is_named():
    with pytest.raises(ParseError, match="closed with"):
        parse_jsonc("{ /* open")


def test_jsonc_keeps_positions_and_strings():
    document = parse_jsonc('{ /* a\n b */ "url": "http://a,]", // c\n "list": [1,],\n}')
    assert document.data == {"url": "http://a,]", "list": [1]}
    assert document.position(["url"]) == (2, 7)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("A=1 env jq . >out # don't", [["jq", "."]]),
        ("if true; then make; fi", [["true"], ["make"], ["fi"]]),
        ("sh -c 'a \"$(b 1)\"' | c", [["sh", "-c"], ["c"], ["b", "1"], ["a", "$…"]]),
    ],
)
def test_shell_commands(line, expected):
    assert [command.argv for command in parse_commands(line)] == expected
