import pytest
from hypothesis import given
from hypothesis import strategies as st

from qualint.analysis import sql


def pieces(text):
    return text.split("{}")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("SELECT {} FROM {} WHERE a = {} AND b LIKE '%{}%'", "name name value value"),
        ("INSERT INTO t ({}) VALUES ({}, lower({})), ({})", "name value value value"),
        ("SELECT 1 FROM t WHERE a IN (SELECT {} FROM u) AND b IN (1, {})", "name value"),
        ("SELECT 1 FROM t ORDER BY {} LIMIT {} OFFSET {}", "name value value"),
        ("SELECT 1 FROM t JOIN {} ON t.a = {}.a WHERE b = ${}", "name name placeholder"),
        ('UPDATE "{}" SET a = "{}", b = :p{}', "name value placeholder"),
        ("a BETWEEN {} AND {} AND {}", "value value name"),
        ("SELECT 'it''s' -- don't\n FROM {}", "name"),
    ],
)
def test_positions(text, expected):
    assert " ".join(position.value for position in sql.positions(pieces(text))) == expected


@pytest.mark.parametrize(
    "text",
    [
        "\n /* report */ (SELECT a FROM {})",
        "select * from t where a = {}",
        "WITH recent AS (SELECT 1) SELECT * FROM {}",
        "DROP TABLE IF EXISTS {}",
        "insert or replace into t values ({})",
    ],
)
def test_statements(text):
    assert sql.is_sql(pieces(text))


@pytest.mark.parametrize(
    "text",
    [
        "Select a colour from {}",
        "Update of {} failed",
        "DELETE {}",
        "delete from {} was refused by the server",
        "Create user {}",
        "with {} left",
        "SELECT failed for {}",
    ],
)
def test_prose(text):
    assert not sql.is_sql(pieces(text))


def test_a_sink_settles_doubt():
    assert sql.is_sql(pieces("Select name From t Where id = {}"), at_sink=True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("SELECT COALESCE(SUM(a), 0) FROM t WHERE b = {}", True),
        ("SELECT EXISTS (SELECT 1 FROM t GROUP BY a)", True),
        ("SELECT now()", True),
        ("INSERT INTO t VALUES (1) RETURNING id", True),
        ("INSERT INTO t VALUES (1) ON CONFLICT DO NOTHING RETURNING id", False),
        ("SELECT a, COUNT(*) FROM t GROUP BY a", False),
        ("SELECT a, (SELECT MAX(b) FROM u) FROM t", False),
        ("SELECT count FROM t WHERE EXISTS (SELECT 1)", False),
    ],
)
def test_always_gives_row(text, expected):
    assert sql.always_gives_row(pieces(text)) is expected


@given(st.lists(st.text("'\"`\\-/*()$:%s \n\0=a", max_size=12), min_size=1, max_size=6))
def test_every_hole_gets_one_position(parts):
    assert len(sql.positions(parts)) == len(parts) - 1
