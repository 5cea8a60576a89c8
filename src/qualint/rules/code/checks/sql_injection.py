"""SQL text that is built from run-time values."""

from collections.abc import Iterator

from qualint.analysis.calls import Call
from qualint.analysis.heuristics import is_script, sounds_like_sql_text
from qualint.analysis.ir import Op
from qualint.analysis.requests import Explorer, Trace
from qualint.analysis.sql import Position, begins_like_sql, is_fragment, is_sql, positions
from qualint.analysis.strings import HOLE, text_of
from qualint.analysis.taint import KEYS, PARAMETER, REQUEST_DATA, UNKNOWN_VALUE, Role, Taint
from qualint.analysis.tracer import Tracer
from qualint.analysis.unit import Conclusion, Fact, Pending, Unit, finding_at
from qualint.analysis.values import Ref
from qualint.model import Rule, Severity
from qualint.rules.code.checker import Checker
from qualint.rules.code.examples import python, script
from qualint.rules.code.injection import Injection, injections, sinks_among
from qualint.settings.models import Sink

_ANY_VALUE = frozenset({PARAMETER, UNKNOWN_VALUE})
_BIND = "Put a placeholder in the SQL and pass the value as a parameter."
_PICK = "Pick the name from a fixed list, or quote it with the driver's identifier helper."
_ADVICE = {Position.VALUE: _BIND, Position.NAME: _PICK}
_WHOLE = "Write the SQL in the program, and pass what the client chooses as parameters."

SQL_BUILT_FROM_VALUES = Rule(
    name="sql-built-from-values",
    check="code.input-validation",
    severity=Severity.ERROR,
    summary="A query that is run with a parameter, or with request data, pasted into its text.",
    reason="A quote in the value changes the query. This is how SQL injection happens.",
    help=_BIND,
    cwe=(89,),
    exemptions=(
        "Bound parameters, placeholders and tagged templates.",
        "Constants, numbers, and values that are quoted by the driver or tested against a list.",
    ),
    bad=(
        python("def find(db, isbn):", "    db.execute(f\"SELECT * FROM b WHERE isbn = '{isbn}'\")"),
        script("const find = (db, isbn) => db.query(`SELECT * FROM b WHERE isbn = '${isbn}'`);"),
    ),
    good=(
        python("def find(db, isbn):", '    db.execute("SELECT * FROM b WHERE isbn = ?", [isbn])'),
        script('const find = (db, isbn) => db.query("SELECT * FROM b WHERE isbn = $1", [isbn]);'),
    ),
)

SQL_BUILT_FROM_NAMES = Rule(
    name="sql-built-from-names",
    check="code.input-validation",
    severity=Severity.WARNING,
    summary="SQL text that takes in a table, column or clause, or a value of unknown origin.",
    reason="Names cannot be bound as parameters, so the query is only as safe as its callers.",
    help=_PICK,
    cwe=(89,),
    exemptions=("Constants, placeholders, and names that come from a literal table.",),
    bad=(
        python("def wipe(db, table):", '    db.execute(f"DELETE FROM {table}")'),
        script("const wipe = (db, table) => db.query(`DELETE FROM ${table}`);"),
    ),
    good=(
        python('TABLE = "loans"', "", "def wipe(db):", '    db.execute(f"DELETE FROM {TABLE}")'),
        script('const TABLE = "loans";', "const wipe = (db) => db.query(`DELETE FROM ${TABLE}`);"),
    ),
)


def _check(unit: Unit) -> Iterator[Conclusion]:
    for injection in injections(unit, "sql"):
        if injection.sink.text == "column":
            yield from injection.report(SQL_BUILT_FROM_NAMES, "sorts by any column that it names")
        elif _is_query(injection.call, injection.sink, injection.argument):
            yield from _report_request(injection)
    queries, calls = list(_queries_in(unit)), unit.calls_in(unit.library.sinks)
    if queries or calls:
        yield from _built_from_other_values(unit, queries, calls)


def _report_request(injection: Injection) -> Iterator[Conclusion]:
    if (position := _position(injection)) is not Position.PLACEHOLDER:
        is_part = bool(injection.text_before)
        harm = "runs it as part of a query" if is_part else "runs it as SQL"
        advice, at = _ADVICE[position] if is_part else _WHOLE, injection.site.statement
        yield from injection.report(SQL_BUILT_FROM_VALUES, harm, position=at, help=advice)
        yield from map(Fact, map(_seen, injection.taint.at(Role.BUILT)))


def _is_query(call: Call, sink: Sink, argument: Ref) -> bool:
    """Many things are called `query` or `get`, so for those the text has to be SQL."""
    if sink.text in ("any", "column"):
        return sink.text == "any"
    pieces = text_of(call.resolver, argument).split(HOLE)
    return is_sql(pieces, at_sink=True) or (sink.text == "fragment" and is_fragment(pieces))


def _position(injection: Injection) -> Position:
    before = injection.text_before
    if before.endswith(("%(", ":...", "{")) and before.count("'") % 2 == 0:
        return Position.PLACEHOLDER
    return positions((before + HOLE).split(HOLE))[-1]


def _seen(ref: Ref) -> str:
    """The key of the fact that a sink runs the text that this statement builds."""
    function = ref.frame.function
    statement = sum(start <= ref.position for start in function.statements)
    return f"sql {ref.frame.file.path} {function.key} {statement} {function.short_name}"


def _built_from_other_values(
    unit: Unit, queries: list[Ref], calls: list[Call]
) -> Iterator[Conclusion]:
    trace = Trace(unit.frames[0], calls=calls)
    tracer = Tracer(unit.resolver, unit.file, all_values=True)
    explorer = Explorer(tracer, trace, lambda ref: begins_like_sql(text_of(unit.resolver, ref)))
    for frame in dict.fromkeys(query.frame for query in queries):
        explorer.explore(frame)
    for call, sink, argument in sinks_among(trace.calls, "sql"):
        for taint in _unsafe(tracer, argument) if _is_query(call, sink, argument) else ():
            yield from _report(Injection(trace, call, sink, argument, taint, taint.is_certain))
    for query in queries:
        taints = _unsafe(tracer, query, REQUEST_DATA | _ANY_VALUE)
        for taint in [each for each in taints if each.steps[-1].ref is query][:1]:
            message = f"`{taint.source}` is pasted into SQL text that is run somewhere else."
            finding = finding_at(SQL_BUILT_FROM_NAMES, query, message, query.statement, help=_BIND)
            yield Pending(finding, (_seen(query),))


def _queries_in(unit: Unit) -> Iterator[Ref]:
    for frame in unit.frames:
        for ref in map(frame.ref, frame.function.strings):
            first = ref.arg().arg() if ref.op == Op.CALL else ref.args[:1] and ref.arg()
            if first and (first.op == Op.VARIABLE or begins_like_sql(first.text)):
                text = text_of(unit.resolver, ref)
                if HOLE in text and is_sql(text.split(HOLE)):
                    yield ref


def _unsafe(tracer: Tracer, ref: Ref, kinds: frozenset[str] = _ANY_VALUE) -> list[Taint]:
    taints = (taint for taint in tracer.trace(ref) if taint.kind in kinds)
    return [taint for taint in taints if "sql" not in taint.safe_for and taint.at(Role.BUILT)]


def _report(injection: Injection) -> Iterator[Conclusion]:
    taint, site, position = injection.taint, injection.site, _position(injection)
    yield from map(Fact, map(_seen, taint.at(Role.BUILT)))
    if position is not Position.PLACEHOLDER:
        is_quoted = injection.text_before.count("'") % 2 == 1
        is_clause = position is Position.NAME or sounds_like_sql_text(taint.shown)
        is_value = is_quoted or not is_clause
        is_bindable = is_value and (is_quoted or _is_text_in_a_query(injection))
        is_error = is_bindable and _is_a_callers_value(taint)
        rule, sink = SQL_BUILT_FROM_VALUES if is_error else SQL_BUILT_FROM_NAMES, injection.call
        advice = _BIND if is_value else _PICK
        message = f"`{taint.shown}` is pasted into the SQL that `{sink.written}` runs."
        flow = taint.flow(sink.ref, "a run-time value", f"`{sink.written}` runs the query")
        yield finding_at(rule, site, message, site.statement, help=advice, flow=flow)


def _is_a_callers_value(taint: Taint) -> bool:
    """What a helper makes of a parameter is usually SQL that the program itself chose."""
    is_key = taint.field[-1:] in (("id",), ("pk",), (KEYS,))  # of a row, or of an object
    is_own = is_key or taint.at(Role.RETURNED) or is_script(taint.source.frame)
    return taint.kind == PARAMETER and taint.is_certain and not is_own


def _is_text_in_a_query(injection: Injection) -> bool:
    """Outside quotes, a typed object's field is likely a number, and DDL takes no parameters."""
    taint = injection.taint
    is_typed_field = taint.kind == PARAMETER and bool(taint.field and taint.source.arg().index)
    is_definition = injection.text_before.lstrip().lower().startswith(("create", "alter"))
    return not (is_typed_field or is_definition)


CHECKER: Checker[None] = Checker(
    rules=(SQL_BUILT_FROM_VALUES, SQL_BUILT_FROM_NAMES), check_flow=_check
)
