import ast
import json
from contextlib import suppress

import libcst as cst
from hypothesis import given
from hypothesis import strategies as st
from libcst.metadata import MetadataWrapper, PositionProvider

from qualint.parsing.notebook import code_cells
from qualint.parsing.python.cells import join_cells
from qualint.parsing.python.excerpt import cut, parts
from qualint.parsing.python.outline import outline
from qualint.parsing.python.source import SourceError, decode_source, parse_source
from qualint.parsing.python.tree import Tree

SOURCE = '''\
import os; limit = 1

# A note.
@(
    decorated
)
def first(a, *, b=(1)):
    try:
        return ("é", (a).b[0],
            f"{a.c}")
    # Before the clause.
    except (A, B):
        pass

class Outer(Base):
    size = 1

    def method(self): return """
        text""".strip()

    class Inner: flag = True

if limit:
    def conditional(): pass
'''


def test_positions_agree_with_libcsts_own():
    """They come from its private code generator, which a new version may change."""
    module = cst.parse_module(SOURCE)
    known = MetadataWrapper(module, unsafe_skip_copy=True).resolve(PositionProvider)
    tree = Tree(module)
    kinds = (cst.Call, cst.Attribute, cst.Subscript, cst.Param, cst.ExceptHandler, cst.Return)
    nodes = tree.any_of(*kinds, cst.Assign, cst.Name)
    expected = {node: (known[node].start.line, known[node].start.column + 1) for node in nodes}
    assert tree.positions(nodes) == expected
    assert all(tree.positions([node]) == {node: expected[node]} for node in nodes)


@given(st.data())
def test_any_choice_of_parts_is_valid_python_that_holds_them(data):
    source = parse_source(SOURCE)
    module = outline(source.tree)
    kept = data.draw(st.lists(st.sampled_from([regions[0] for regions in parts(module)])))
    excerpt = cut(module, source.lines, kept)
    names = {region.name for region in outline(ast.parse(excerpt.text)).walk()}
    assert names >= {region.name for region in kept}
    assert ("first" in names) == any(region.name == "first" for region in kept)
    assert excerpt.text.splitlines() == [source.lines[n - 1] for n in excerpt.line_numbers]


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
