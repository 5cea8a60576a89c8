"""code.input-validation: a schema on every endpoint, and parameters in every query."""

from qualint.model import Rule, Severity
from qualint.rules.code.examples import python, script

CHECK = "code.input-validation"

_FLASK = ("from flask import Flask, request", "", "app = Flask(__name__)", "")
_EXPRESS = ('const express = require("express");', "const app = express();", "")

BODY_WITHOUT_SCHEMA = Rule(
    name="body-without-schema",
    check=CHECK,
    severity=Severity.ERROR,
    summary="A request handler that reads the body with no schema.",
    reason=(
        "The client decides which fields arrive and what types they have. Checks written by hand"
        " miss some, and the rest reach the database or crash the handler."
    ),
    help="Pass the body through a schema (pydantic, marshmallow, a form, zod, joi) before use.",
    bad=(
        python(*_FLASK, '@app.post("/books")', "def add():", "    return save(request.json)"),
        script(*_EXPRESS, 'app.post("/books", (req, res) => res.json(save(req.body)));'),
    ),
    good=(
        python(
            *_FLASK,
            '@app.post("/books")',
            "def add():",
            "    return save(Book.model_validate(request.json))",
        ),
        script(
            *_EXPRESS, 'app.post("/books", (req, res) => res.json(save(Book.parse(req.body))));'
        ),
    ),
)

BODY_ROUTE_UNKNOWN = Rule(
    name="body-route-unknown",
    check=CHECK,
    severity=Severity.WARNING,
    summary="A handler that reads the body with no schema, on a route that cannot be traced.",
    reason="Middleware that is out of sight may validate the body, or nothing may.",
    help="Validate the body in the handler, or name the middleware under `code.validators`.",
    bad=(script("exports.add = (req, res) => res.json(save(req.body));"),),
    good=(script("exports.add = (req, res) => res.json(save(Book.parse(req.body)));"),),
)

QUERY_WITHOUT_SCHEMA = Rule(
    name="query-without-schema",
    check=CHECK,
    severity=Severity.WARNING,
    summary="A query-string or path value that is used with no schema and no conversion.",
    reason="It is whatever text the client chose, and may be missing or repeated.",
    help="Convert the value to the type that you need, or pass the query through a schema.",
    bad=(
        python(*_FLASK, '@app.get("/books")', "def page():", '    return load(request.args["n"])'),
        script(*_EXPRESS, 'app.get("/books", (req, res) => res.json(load(req.query.n)));'),
    ),
    good=(
        python(
            *_FLASK,
            '@app.get("/books")',
            "def page():",
            '    return load(request.args.get("n", 1, type=int))',
        ),
        script(*_EXPRESS, 'app.get("/books", (req, res) => res.json(load(Number(req.query.n))));'),
    ),
)

SQL_BUILT_FROM_VALUES = Rule(
    name="sql-built-from-values",
    check=CHECK,
    severity=Severity.ERROR,
    summary="A query that is run with a value, or with request data, pasted into its text.",
    reason="A quote in the value changes the query. This is how SQL injection happens.",
    help="Put a placeholder in the SQL and pass the value as a parameter.",
    bad=(
        python(
            "def find(db, isbn):", "    db.execute(f\"SELECT * FROM books WHERE isbn = '{isbn}'\")"
        ),
        script(
            "const find = (db, isbn) => db.query(`SELECT * FROM books WHERE isbn = '${isbn}'`);"
        ),
    ),
    good=(
        python(
            "def find(db, isbn):", '    db.execute("SELECT * FROM books WHERE isbn = ?", [isbn])'
        ),
        script(
            'const find = (db, isbn) => db.query("SELECT * FROM books WHERE isbn = $1", [isbn]);'
        ),
    ),
)

SQL_BUILT_FROM_NAMES = Rule(
    name="sql-built-from-names",
    check=CHECK,
    severity=Severity.WARNING,
    summary="SQL text that takes in a table, column or clause at run time, or is run elsewhere.",
    reason="Names cannot be bound as parameters, so the query is only as safe as its callers.",
    help="Pick the name from a fixed list, or quote it with the driver's identifier helper.",
    bad=(
        python("def wipe(db, table):", '    db.execute(f"DELETE FROM {table}")'),
        script("const wipe = (db, table) => db.query(`DELETE FROM ${table}`);"),
    ),
    good=(
        python(
            'TABLES = {"loans": "loans", "holds": "book_holds"}',
            "",
            "def wipe(db, kind):",
            '    db.execute(f"DELETE FROM {TABLES[kind]}")',
        ),
        script('const TABLE = "loans";', "const wipe = (db) => db.query(`DELETE FROM ${TABLE}`);"),
    ),
)
