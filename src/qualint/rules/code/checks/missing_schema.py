"""Request bodies and query strings that are used with no schema."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, filterfalse, repeat

from qualint.analysis.calls import Call
from qualint.analysis.entry_points import Entry, names_of
from qualint.analysis.heuristics import sounds_like_upload
from qualint.analysis.ir import Op
from qualint.analysis.requests import Trace
from qualint.analysis.routes import ANY_ROUTER, Mount, mount_of, router_of
from qualint.analysis.strings import constant
from qualint.analysis.taint import ALL_SINKS, Role, Taint
from qualint.analysis.unit import Conclusion, Fact, Pending, Unit, facts_against, finding_at, routed
from qualint.analysis.validation import PARTS, Validation
from qualint.analysis.values import Closure, Frame, Ref, is_term, stores_in
from qualint.model import Finding, Rule, Severity
from qualint.rules.code.checker import Checker
from qualint.rules.code.examples import express, flask, script
from qualint.rules.code.injection import harm_named
from qualint.settings.models import EntryPoint
from qualint.workspace.text import words

_GLOBAL_PIPE = "validated by a global Pipe"
_NODE_MIDDLEWARE = EntryPoint(parameters=("node.Request", "node.Response"))
_KOA_MIDDLEWARE = EntryPoint(parameters=("koa.Context",))
_POST = '@app.post("/books")'
# With the value that each shows the type of.
_TYPE_TESTS: dict[str, list[int | str]] = {
    **{name: [0] for name in words("isinstance typeof isArray isInteger isFinite")},
    **{name: ["receiver"] for name in words("strip trim lower upper toLowerCase toUpperCase")},
}
_TESTS = {*_TYPE_TESTS, "test", "includes", "has", "hasOwnProperty", "bool", "Boolean"}
_KEY, _SHOWN, _STORED, _FORWARDED = "key", "shown", "stored", "forwarded"  # what a use does
_USE_BY_SINK = {"response": _SHOWN, "redirect": _SHOWN, "url": _FORWARDED}

BODY_WITHOUT_SCHEMA = Rule(
    name="body-without-schema",
    check="code.input-validation",
    severity=Severity.ERROR,
    summary="A request handler that uses the body with no schema.",
    reason="The client decides which fields arrive and what types they have. Checks written by hand"
    " miss some, and the rest reach the database or crash the handler.",
    help="Pass the body through a schema (pydantic, marshmallow, a form, zod, joi) before use.",
    cwe=(20,),
    exemptions=(
        "A schema in the handler, a helper, a decorator, or middleware on the route.",
        "Fields that are only compared, or tested against a fixed list.",
        "A warning if each field is converted, trimmed as text, or has its type tested by hand.",
        "A warning for form fields that are only looked up, shown or redirected to.",
        "A warning for fields that only filter an ORM query in Python.",
        "A warning for a whole body that is only forwarded in another request.",
        "Uploads, and raw bytes that are not parsed or are checked against a signature.",
    ),
    bad=(
        flask("return save(request.json)", route=_POST),
        express("save(req.body);", method="post"),
    ),
    good=(
        flask("return save(Book.model_validate(request.json))", route=_POST),
        express("save(Book.parse(req.body));", method="post"),
    ),
)

BODY_ROUTE_UNKNOWN = Rule(
    name="body-route-unknown",
    check="code.input-validation",
    severity=Severity.WARNING,
    summary="A handler that uses the body with no schema, on a route that cannot be traced.",
    reason="Middleware that qualint cannot see may validate the body, or nothing may.",
    help="Validate the body in the handler, or name the middleware under `code.validators`.",
    cwe=(20,),
    bad=(script("exports.add = (req, res) => res.json(save(req.body));"),),
    good=(script("exports.add = (req, res) => res.json(save(Book.parse(req.body)));"),),
)

QUERY_WITHOUT_SCHEMA = Rule(
    name="query-without-schema",
    check="code.input-validation",
    severity=Severity.WARNING,
    summary="A query-string or path value that is used with no schema and no conversion.",
    reason="It is whatever text the client chose, and may be missing or repeated.",
    help="Convert the value to the type that you need, or pass the query through a schema.",
    cwe=(20,),
    exemptions=("Values that are only compared.", "Values whose harm another finding names."),
    bad=(flask('return load(request.args["n"])'), express("res.json(load(req.query.n));")),
    good=(
        flask('return load(request.args.get("n", 1, type=int))'),
        express("res.json(load(Number(req.query.n)));"),
    ),
)


def _check(unit: Unit) -> Iterator[Conclusion]:
    yield from _middleware_facts(unit)
    for trace in unit.traces:
        role = trace.entry.model.role if trace.entry else ""
        if role == "handler":
            yield from (Fact(routed(frame)) for frame in _given_the_request(unit, trace))
        if trace.entry and role in ("handler", "unrouted"):
            used = list(_used_values(unit, trace, trace.entry))
            for is_wanted in (_is_body, _is_free_query_text):
                yield from _unchecked(unit, trace, trace.entry, list(filter(is_wanted, used)))


def _given_the_request(unit: Unit, trace: Trace) -> Iterator[Frame]:
    """The handler if its route is known, and the helpers that it passes the request to."""
    yield from () if trace.is_guess else [trace.root]
    for frame in trace.frames:
        given = frame.refs(frame.function.own_parameters[:1] if frame.caller else ())
        is_given = any(taint.kind == "request" for taint in unit.tracer.trace_all(given))
        if is_given and frame.function is not trace.root.function:
            yield frame


def _is_body(taint: Taint) -> bool:
    """A view's `get` has no body, though it may share a helper with `post`."""
    *_, start = taint.source.callers()
    is_get = start.is_python and start.frame.function.name.endswith(".get")
    return taint.kind == "body" and not is_get


def _is_free_query_text(taint: Taint) -> bool:
    """A parameter that the framework fills was matched by a route, which we may not see."""
    is_matched = taint.source.op == Op.PARAMETER and "path" in taint.safe_for
    return taint.kind in ("query", "path") and taint.safe_for != ALL_SINKS and not is_matched


def _used_values(unit: Unit, trace: Trace, entry: Entry) -> Iterator[Taint]:
    """Those that are stored, returned, or given to code that does more than pass them on."""
    for ref, use in _uses(trace, entry):
        for taint in unit.tracer.trace(ref):
            if not any(map(sounds_like_upload, taint.field)):
                yield taint.made_safe(ALL_SINKS) if _is_harmless(unit, taint, use) else taint


def _is_harmless(unit: Unit, taint: Taint, use: str) -> bool:
    """Unlike JSON, a form cannot give an object for a key. Python's ORMs refuse one."""
    if use == _STORED or taint.kind != "body":
        return False
    if use == _FORWARDED:
        return not taint.field
    sources = unit.library.sources.all(*names_of(unit.resolver, taint.source))
    is_refused = use == _KEY and taint.source.is_python and bool(taint.field)
    return is_refused or any(source.form for source in sources)


def _uses(trace: Trace, entry: Entry) -> Iterator[tuple[Ref, str]]:
    for call in trace.calls:
        if not (call.frame or call.is_logging or call.method in _TESTS):
            arguments, use = _used_arguments(call)
            yield from zip(arguments, repeat(use))
    yield from ((store.arg(1), _STORED) for store in stores_in(trace.frames))
    yield from ((end, _SHOWN) for end in trace.root.refs(trace.root.function.returns))
    if entry.model.typed:  # declaring a body asks the framework to parse it
        yield from ((each, _STORED) for each in trace.root.refs(trace.root.function.parameters))


def _used_arguments(call: Call) -> tuple[list[Ref], str]:
    library = call.resolver.library
    kinds = (sink.kind for sink in call.sinks if call.select(sink.arguments))
    use = _USE_BY_SINK.get(next(kinds, ""), _STORED)
    if (model := library.propagators.get(call.name)) and model.effect != "parse" and use == _STORED:
        # What it does not pass on is a key, as in `Book.find(body)`. A literal table is a test.
        is_table = call.receiver and is_term(call.resolver.resolve(call.receiver), Op.RECORD)
        passed = call.arguments if is_table else call.select(model.arguments)
        keys = list(filterfalse(passed.__contains__, call.arguments))
        return keys, _STORED if call.has_spread else _KEY
    return [] if library.sanitizers.get(call.name) else call.arguments, use


def _unchecked(unit: Unit, trace: Trace, entry: Entry, used: list[Taint]) -> Iterator[Pending]:
    validation = unit.validation(trace) if used else Validation()
    used = [t for t in used if not validation.covers(t.kind) or validation.needs_global_pipe]
    if used and not _earlier_middleware(unit, entry).covers(used[0].kind):
        used.sort(key=partial(_order_of_reads, trace))
        taint = used[0]
        unless = [*facts_against(trace), _key(_router(unit, entry), taint.kind)]
        unless += [_GLOBAL_PIPE] if validation.needs_global_pipe else []
        unless += [] if taint.kind == "body" else [harm_named(taint.source)]
        read, shown = _first_read(trace, taint), _untested(unit, trace, used)
        yield Pending(_finding(shown, read, entry, validation), tuple(unless))


def _untested(unit: Unit, trace: Trace, used: list[Taint]) -> Taint:
    """The first value that is used whatever its type. If there is none, one that is made safe."""
    tests = (call.select(_TYPE_TESTS.get(call.method, ())) for call in trace.calls)
    tested = {each.field[:1] for each in chain(*map(unit.tracer.trace, chain(*tests)))} - {()}
    untested = (t for t in used if t.safe_for != ALL_SINKS and t.field[:1] not in tested)
    return next(untested, used[0].made_safe(ALL_SINKS))


def _finding(taint: Taint, read: Ref, entry: Entry, validation: Validation) -> Finding:
    rule, cause = BODY_WITHOUT_SCHEMA, "no schema checks it"
    if validation.unknown or entry.model.role == "unrouted":
        hidden = f"`{validation.unknown[0]}`" if validation.unknown else "the handler's route"
        rule, cause = BODY_ROUTE_UNKNOWN, f"qualint cannot see whether {hidden} checks it"
    message = f"`{taint.shown}` is used, and {cause}."
    if taint.kind != "body":
        return finding_at(QUERY_WITHOUT_SCHEMA, read, message)
    severity = Severity.WARNING if taint.safe_for == ALL_SINKS else rule.severity
    return finding_at(rule, read, message, severity=severity)


def _first_read(trace: Trace, taint: Taint) -> Ref:
    """In the handler itself, which for a helper's read is the call of that helper."""
    reads = (ref for ref in (*taint.source.callers(), *taint.at(Role.RETURNED)) if ref.position)
    return next(filter(trace.root.holds, reads), taint.source)


def _order_of_reads(trace: Trace, taint: Taint) -> tuple[bool, int]:
    """The handler's come before those of middleware, which many routes share."""
    read = _first_read(trace, taint)
    return not trace.root.holds(read), read.position


def _middleware_facts(unit: Unit) -> Iterator[Fact]:
    mounts = _mounts(unit)
    for mount in mounts:
        earlier = _before(mounts, mount.router, mount.path, mount.call.ref)
        yield from _mount_facts(unit, mount, earlier)
    for trace in unit.traces:
        entry = trace.entry
        if entry and entry.model.role == "middleware" and (router := _router(unit, entry)):
            yield from _facts(router, unit.validation(trace))
    if unit.calls_named("useGlobalPipes") or any(map(_provides_pipe, unit.calls_named("Module"))):
        yield Fact(_GLOBAL_PIPE)


def _mount_facts(unit: Unit, mount: Mount, earlier: list[Ref]) -> Iterator[Fact]:
    for place, part in enumerate(mount.parts):
        if router := router_of(unit.resolver, part):
            validation = _validation(unit, earlier + mount.parts[:place])
            yield from _facts(router, validation, mount.router)
    if not mount.path:
        yield from filter(lambda f: f.holds, _facts(ANY_ROUTER, _validation(unit, mount.parts)))


def _earlier_middleware(unit: Unit, entry: Entry) -> Validation:
    """What the `use` calls before a route check."""
    route, router = entry.registration, _router(unit, entry)
    if route is None or not router:
        return Validation()
    path = constant(unit.resolver, route.arg(1)) if len(route.term.args) > 1 else None
    return _validation(unit, _before(_mounts(unit), router, path or "", route))


def _mounts(unit: Unit) -> list[Mount]:
    return list(filter(None, map(mount_of, unit.calls_named("use"))))


def _before(mounts: list[Mount], router: str, path: str, later: Ref) -> list[Ref]:
    """The middleware that runs for a path before what a later call adds."""
    earlier = (m for m in mounts if m.router == router and m.call.ref.index < later.index)
    return [ref for m in earlier if f"{path}/".startswith(f"{m.path}/") for ref in m.parts]


def _router(unit: Unit, entry: Entry) -> str:
    route = entry.registration
    callee = route.arg() if is_term(route, Op.CALL) else route
    return router_of(unit.resolver, callee.arg()) if is_term(callee, Op.ATTRIBUTE) else ""


def _validation(unit: Unit, middleware: list[Ref]) -> Validation:
    validation = Validation()
    for ref in middleware:
        function = unit.resolver.callable(ref)
        is_koa = isinstance(function, Closure) and len(function.function.parameters) == 2
        model = _KOA_MIDDLEWARE if is_koa else _NODE_MIDDLEWARE
        unit.validators.in_middleware(model, [ref], validation)
    return validation


def _key(router: str, part: str) -> str:
    """Of the fact that a router, which may be in another file, is behind a check of this part."""
    return f"validated {router} {part} use"


def _facts(router: str, validation: Validation, parent: str = "") -> Iterator[Fact]:
    for part in PARTS:
        yield Fact(_key(router, part), validation.covers(part), parent and _key(parent, part))


def _provides_pipe(module: Call) -> bool:
    """NestJS checks a body against its class once the application has a validation pipe."""
    providers = module.argument("providers")
    records = [each for each in (providers.args if providers else ()) if each.op == Op.RECORD]
    listed = ([str(field.arg()) for field in record.args] for record in records)
    return any("APP_PIPE" in values and "Pipe" in "".join(values) for values in listed)


CHECKER: Checker[None] = Checker(
    rules=(BODY_WITHOUT_SCHEMA, BODY_ROUTE_UNKNOWN, QUERY_WITHOUT_SCHEMA), check_flow=_check
)
