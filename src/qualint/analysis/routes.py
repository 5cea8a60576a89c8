"""Finds the handlers that calls register: `router.post(path, middleware, handler)` and the like."""

from collections.abc import Iterator

from msgspec import Struct

from qualint.analysis.calls import Call
from qualint.analysis.entry_points import Entry, fits, unwrapped
from qualint.analysis.ir import Op
from qualint.analysis.resolver import Resolver
from qualint.analysis.strings import constant
from qualint.analysis.values import External, Ref, is_term

_HANDLER_OPTIONS = ("handler", "view_func", "endpoint", "resolve")
_MAX_CANDIDATES = 500
ANY_ROUTER = "any"


class Mount(Struct, frozen=True):
    """A call of `router.use(path, ...)`."""

    call: Call
    router: str
    path: str
    parts: list[Ref]  # middleware and routers, in order


def registered_entries(call: Call) -> Iterator[Entry]:
    resolver, library = call.resolver, call.resolver.library
    indexes = [index for name in call.names for index in library.registrations.all(name)]
    if not indexes or not call.arguments:
        return
    given = _flattened(resolver, [*_earlier_in_chain(call), *call.arguments])
    named = next(filter(None, map(call.argument, _HANDLER_OPTIONS)), None)
    last = named or given[-1]
    before = [each for each in given if each.key != last.key]
    for candidate in _candidates(resolver, last)[:_MAX_CANDIDATES]:
        for handler, wrappers in unwrapped(resolver, candidate):
            models = (library.entry_points[index] for index in indexes)
            if model := next(
                (each for each in models if fits(resolver, each, handler, registration=call.ref)),
                None,
            ):
                yield Entry(model, handler, (*before, *wrappers), call.ref)


def _earlier_in_chain(call: Call) -> Iterator[Ref]:
    """The `.input(schema)` and `.use(middleware)` steps of a builder."""
    link = call.receiver
    while link and link.term.op == Op.CALL and link.arg().term.op == Op.ATTRIBUTE:
        if link.arg().term.text in (
            "input",
            "schema",
            "inputSchema",
            "validator",
            "inputValidator",
        ):
            yield link
        link = link.arg().arg()


def _flattened(resolver: Resolver, refs: list[Ref], depth: int = 4) -> list[Ref]:
    flat: list[Ref] = []
    for ref in refs:
        value = resolver.resolve(ref.arg() if ref.term.op == Op.SPREAD else ref)
        if depth and isinstance(value, Ref) and value.term.op == Op.LIST and value.args:
            flat += _flattened(resolver, value.args, depth - 1)
        else:
            flat.append(ref)
    return flat


def _candidates(resolver: Resolver, ref: Ref) -> list[Ref]:
    """All that a value can be in a loop over a literal table."""
    ref = ref.unguarded
    if ref.term.op not in (Op.ITEM, Op.ATTRIBUTE, Op.INDEX):
        return [ref]
    holders = [resolver.resolve(each) for each in _candidates(resolver, _table(ref.arg()))]
    tables = [
        each for each in holders if isinstance(each, Ref) and is_term(each, Op.LIST, Op.RECORD)
    ]
    if ref.term.op == Op.ITEM or not ref.term.text:
        return [entry for table in tables for entry in table.args] or [ref]
    parts = [_part(resolver, each, ref.term.text) for each in _candidates(resolver, ref.arg())]
    return list(filter(None, parts)) or [ref]


def _part(resolver: Resolver, holder: Ref, name: str) -> Ref | None:
    if holder.term.op == Op.KEYWORD and name == "1":  # a (key, value) pair
        return holder.arg()
    return resolver.field(resolver.resolve(holder), name)


def _table(ref: Ref) -> Ref:
    """The dict or object in `table.items()` and `Object.entries(table)`."""
    ref = ref.unguarded
    if ref.term.op != Op.CALL or ref.arg().term.text not in ("items", "entries", "values"):
        return ref
    return ref.arg(1) if len(ref.term.args) > 1 else ref.arg().arg()


def mount_of(call: Call) -> Mount | None:
    if call.method != "use" or call.receiver is None or not call.arguments:
        return None
    path = constant(call.resolver, call.arguments[0])
    parts = _flattened(call.resolver, call.arguments[path is not None :])
    return Mount(call, router_of(call.resolver, call.receiver), (path or "").rstrip("/*"), parts)


def router_of(resolver: Resolver, ref: Ref) -> str:
    """Identifies a router by where it is made. Empty if it is no library's object."""
    value = resolver.callable(ref)
    if not isinstance(value, External) or value.made_by is None:
        return ""
    made = value.made_by
    if made.term.op == Op.VARIABLE:
        return made.term.text
    if made.term.op != Op.CALL or (value.is_unresolved and made.arg().term.op == Op.ATTRIBUTE):
        return ANY_ROUTER
    # Not its position, which an edit above it would change.
    calls = [each for each in made.frame.function.calls if str(made.frame.ref(each)) == str(made)]
    return f"{made.frame.file.path}:{made.frame.function.key}:{made}:{calls.index(made.index)}"
