import json
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from qualint.parsing.notebook import code_cells
from qualint.parsing.python.cells import join_cells
from qualint.parsing.python.source import SourceError, decode_source, parse_source

WORDS = (
    ["type A[T] = ", "def f[T](): ", "except A, B: ", "try: ", 'f"{', 't"{', '}"', '"', "\\", "x"],
    ["\n", "\r", "\f", "    ", "(", ")", "%", "!", "#", "\0", "\ud800", "# coding: utf-7\n"],
)
PIECES = st.one_of(map(st.sampled_from, WORDS))


@given(st.lists(PIECES, max_size=10).map("".join))
def test_any_text_is_parsed_or_refused_in_an_orderly_way(text):
    with suppress(SourceError):
        source = parse_source(decode_source(text.encode("utf-8", "surrogatepass")))
        assert all(node.end_lineno <= len(source.lines) for node in source.tree.body)
    source = join_cells(code_cells(json.dumps({"cells": [_cell(text), _cell("x")]})))
    assert len(source.cells) + len(source.cell_errors) == 2


def _cell(text):
    return {"cell_type": "code", "source": text}


def test_code_cells_are_numbered_among_all_cells_in_either_format():
    cells = [{"cell_type": "markdown"}, {"cell_type": "code", "input": ["a\r\n", "b"]}]
    assert code_cells(json.dumps({"worksheets": [{"cells": cells}]})) == [(2, "a\nb")]
    assert code_cells(json.dumps({"cells": cells})) == [(2, "a\nb")]
    assert code_cells("[" * 100_000) == []
