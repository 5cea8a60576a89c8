"""How severe the use of a missing value is. That depends mostly on who picks the key."""

from functools import partial

from qualint.analysis.branches import tests_around
from qualint.analysis.heuristics import (
    is_script,
    sounds_like_connection,
    sounds_like_login,
    sounds_like_row_id,
)
from qualint.analysis.ir import Op, TypeKind
from qualint.analysis.lookups import ROW_KEYS, inputs_of, keys_of
from qualint.analysis.missing import Cause, Missing
from qualint.analysis.requests import Trace
from qualint.analysis.summary import Use
from qualint.analysis.taint import REQUEST_DATA, Role, Taint
from qualint.analysis.unit import Unit
from qualint.analysis.values import (
    Ref,
    is_injected,
    is_open_parameter,
)
from qualint.model import Severity
from qualint.rules.code.injection import was_looked_up

_NO_SEARCH = (
    *(Cause.TESTED, Cause.ASSIGNED, Cause.UNSET),
    *(Cause.FAILED, Cause.OPTIONAL, Cause.REQUEST),
)
_OFTEN_MISSING = ("uncertain", "filled", "setting", "environment")


def severity_of(
    unit: Unit, trace: Trace | None, missing: Missing, use: Use, access: Ref
) -> Severity | None:
    """A `try` for every error excuses a miss, but not a use that the code's own test rules out."""
    severity = (
        _in_request(unit, trace, missing, use)
        if trace
        else _for_any_caller(unit, missing, use, access)
    )
    is_error = severity is Severity.ERROR
    if (missing.is_tested and is_error) or not access.catches(_errors_of(access)):
        return severity
    is_picked = trace and severity and missing.cause not in _NO_SEARCH
    return Severity.WARNING if is_picked and access.catches(()) else None


def _errors_of(access: Ref) -> tuple[str, ...]:
    of_index = ("IndexError", "LookupError") if is_end(access) else ()
    return ("AttributeError",) if access.op == Op.ATTRIBUTE else ("TypeError", *of_index)


def is_end(access: Ref) -> bool:
    return access.op == Op.INDEX and access.text in ("0", "-1")


def _for_any_caller(unit: Unit, missing: Missing, use: Use, access: Ref) -> Severity | None:
    """A use is not direct if another test, which may well rule the miss out, comes first."""
    is_plain = use.is_direct and missing.is_certain
    if missing.cause in _NO_SEARCH:
        return Severity.WARNING if is_plain and missing.cause != Cause.REQUEST else None
    if is_plain and (missing.is_tested or _caller_picks(missing)):
        return Severity.ERROR
    is_open = not _may_be_harmless(missing, use, access)
    return Severity.WARNING if is_open and _is_worth_a_warning(unit, missing) else None


def _may_be_harmless(missing: Missing, use: Use, access: Ref) -> bool:
    """A person sees a script fail, and a branch may rule out the miss of a library's search."""
    if missing.is_tested or is_script(access.frame):
        return True
    if use.is_direct or missing.steps or missing.cause == Cause.NO_RESPONSE:
        return False
    return any(test.index > use.value for test in tests_around(access))


def _caller_picks(missing: Missing) -> bool:
    """Not in a private function or a command, nor by an id, which callers take from a row."""
    frame, keys = missing.origin.frame, _own_keys(missing.origin)
    is_command = any(each.method == "command" for each in frame.refs(frame.function.decorators))
    # On mature JavaScript, callers have usually settled a `find` or a `match` already.
    if is_command or frame.function.short_name[:1] == "_" or not (missing.steps or frame.is_python):
        return False
    is_id = any(sounds_like_row_id(each.unguarded.text) for each in keys)
    return missing.key == "environment" or (any(map(_is_given, keys)) and not is_id)


def _is_worth_a_warning(unit: Unit, missing: Missing) -> bool:
    """A search by the program's own values has usually been settled by other code."""
    origin = missing.origin
    if missing.key in ("guess", "table"):
        return missing.key == "guess" and _may_lack_key(unit, origin)
    if missing.cause == Cause.RETURNED:  # callers of `current_user()` know the state
        return any(each.op != Op.STRING for each in origin.args[1:])
    is_first_row = (missing.cause, missing.key) == (Cause.NO_ITEM, "query")
    if missing.key in _OFTEN_MISSING or missing.is_declared or is_first_row:
        return True
    is_text = origin.is_python and missing.key == "pattern"
    return any(map(_is_given, inputs_of(origin) if is_text else _own_keys(origin)))


def _may_lack_key(unit: Unit, get: Ref) -> bool:
    """The program knows the fields of its own dicts, but not those of a caller or a service."""
    table, key = get.arg().unguarded.arg(), get.arg(-1)
    holder = table.arg() if table.op == Op.ATTRIBUTE else table  # as in `request.data`
    given = (key,) if holder.text.startswith("**") else (holder, key)  # a framework's own keywords
    return any(map(_is_given, given)) or bool(unit.tracer.trace_all((table, key)))


def _own_keys(search: Ref) -> list[Ref]:
    """A session that a helper is given says where to look, and not what for."""
    handles = [each for each in search.args[1:] if sounds_like_connection(each.unguarded.text)]
    return [each for each in keys_of(search) if each not in handles]


def _is_given(key: Ref) -> bool:
    """A caller who passes an object usually holds the row that it came from."""
    is_passed = is_open_parameter(key.unguarded) and key.unguarded.arg().text != TypeKind.OBJECT
    return is_passed or key.method == "input" or str(key).startswith("sys.argv")


def _in_request(unit: Unit, trace: Trace, missing: Missing, use: Use) -> Severity | None:
    if missing.is_tested and not use.is_direct:
        return None
    if missing.cause in _NO_SEARCH:
        return Severity.WARNING if _client_may_omit(unit, trace, missing, use) else None
    is_firm = missing.is_certain or missing.key in (*ROW_KEYS, "failure", "table")
    if is_firm and _client_picks(unit, trace, missing):
        # Middleware that cannot be seen may have refused an unknown key.
        is_plain = all((use.is_direct, missing.is_certain, not unit.validation(trace).unknown))
        return Severity.ERROR if is_plain else Severity.WARNING
    return None


def _client_may_omit(unit: Unit, trace: Trace, missing: Missing, use: Use) -> bool:
    if missing.cause != Cause.REQUEST:
        is_own = missing.origin.frame is trace.root and not (trace.is_guess or missing.is_tested)
        return missing.cause == Cause.OPTIONAL and is_own
    validation = unit.validation(trace)
    kinds = [taint.kind for taint in unit.tracer.trace(missing.origin)]
    is_validated = validation.unknown or any(map(validation.covers, kinds))
    return not is_validated and (use.is_direct or "body" not in kinds)


def _client_picks(unit: Unit, trace: Trace, missing: Missing) -> bool:
    """Not behind a NestJS guard, which often loads the row first and refuses an unknown key."""
    guards = (e for ref in trace.middleware if ref.method == "UseGuards" for e in ref.args[1:])
    if not all(map(sounds_like_login, map(str, guards))):
        return False
    search = missing.search or missing.origin
    taints = unit.tracer.trace_all(keys_of(search))
    keys = filter(partial(_is_free_key, unit, trace, missing), taints)
    if not all(was_looked_up(unit, trace, search, each) for each in keys):
        return True
    return any(map(partial(_is_typed_route_value, trace), keys_of(missing.origin)))


def _is_free_key(unit: Unit, trace: Trace, missing: Missing, key: Taint) -> bool:
    """A schema can limit a key to those of a literal table, but not to those of stored rows."""
    is_sent = key.kind in REQUEST_DATA and not key.at(Role.RETURNED)
    return is_sent and (missing.key != "table" or unit.lets_through(trace, key) is not False)


def _is_typed_route_value(trace: Trace, key: Ref) -> bool:
    """A number from the path is safe for any sink, but a client still picks it."""
    ref = key.unguarded
    if not trace.entry or ref.op != Op.PARAMETER or ref.frame is not trace.root or is_injected(ref):
        return False
    is_converted = any(f":{ref.text}>" in each for each in trace.route_texts)
    return is_converted or ref.arg().text == TypeKind.SCALAR
