import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qualint.parsing.document import LimitError, ParseError
from qualint.parsing.json import parse_json

TEXT = st.text('ab{}[],:"\\é\n')
DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXT,
    lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner),
    max_leaves=12,
)


def paths(value, path=()):
    yield path, value
    if isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from paths(item, (*path, step))


@given(DATA, st.sampled_from([None, 2]))
def test_every_span_holds_its_value(data, indent):
    text = json.dumps(data, indent=indent)
    document = parse_json(text)
    for path, value in paths(data):
        span = document.value_span(path)
        assert json.loads(text[span.start : span.end]) == value


def test_lines_repeats_and_numbers_as_written():
    document = parse_json('\ufeff{\r\n"a": [1.50],\r\n"b": 1,\r\n"b": 2}')
    assert document.data == {"a": [1.5], "b": 2}
    assert (document.written(["a", 0]), document.position(["a", 0])) == ("1.50", (2, 7))
    assert document.repeated_keys == [(("b",), 4, 3)]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ('{\n"a": 1,\n}', 2, "trailing comma"),
        ("{\n// note\n}", 2, "comments"),
        ("{'a': 1}", 1, "double quotes"),
        ('{"a": 1\n"b": 2}', 2, "comma"),
        ('["NaN",\nNaN]', 2, "`NaN`"),
        ('{"a": [\n', 1, "ends before"),
        ("", 1, "empty"),
    ],
)
def test_errors_name_the_line_and_the_cause(text, line, cause):
    with pytest.raises(ParseError) as caught:
        parse_json(text)
    assert (caught.value.line, cause in caught.value.cause) == (line, True)


def test_limits_count_only_brackets_outside_text():
    assert parse_json(json.dumps(["[" * 500])).data == ["[" * 500]
    for text in ("[" * 20_000, "1" * 5000):
        with pytest.raises(LimitError):
            parse_json(text)
