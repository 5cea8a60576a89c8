"""How taint passes through the calls that a model describes."""

from collections.abc import Callable, Iterable
from itertools import product

from msgspec.structs import replace

from qualint.analysis.calls import Call
from qualint.analysis.heuristics import sounds_like_check
from qualint.analysis.ir import Op
from qualint.analysis.library import expanded_all, matches
from qualint.analysis.patterns import body_of, open_groups, removes_all_but_plain_words
from qualint.analysis.resolver import Resolver
from qualint.analysis.strings import HOLE, constant, pattern_of, text_of
from qualint.analysis.summary import Digests
from qualint.analysis.taint import (
    ALL_SINKS,
    KEYS,
    Fields,
    Role,
    Step,
    Taint,
    Taints,
    doubted,
    union,
)
from qualint.analysis.values import UNKNOWN, Ref, generic_frame, is_term
from qualint.settings.models import Propagator, Validator

TraceAll = Callable[[Iterable[Ref], Fields], Taints]

_CHECKED_DATA = ("cleaned_data", "validated_data", "data", "value", "output")
_ITERATORS = ("list", "tuple", "set", "sorted", "iter")
_PATH_ROLES = {"join-path": Role.JOINED, "resolve-path": Role.RESOLVED}
_FILE_NAME = ("name", "stem", "suffix", "base", "ext")  # the fields of a path that have no folder
_REPLACEMENTS = frozenset({"replace", "replaceAll", "sub"})
_FILLS = ("substitute", "format_map")
_ENCODINGS = (("toString", "hex"), ("toString", "base64url"))
_CUTS = {*product(("split", "rsplit"), (".", "/", r"\/", r"[\\/]", r"[/\\]", r"[\\\/]", r"[\/\\]"))}
_SYNTAX = frozenset("'\"/;`$")


def through_library(call: Call, fields: Fields, trace: TraceAll) -> Taints | None:
    """The taints of the call's result. None if no model describes the call."""
    library = call.resolver.library
    if sanitizer := call.model(library.sanitizers):
        found = trace(call.arguments or call.select(["receiver"]), ())
        return made_safe(found, sanitizer.kinds or ALL_SINKS)
    if propagator := call.model(library.propagators):
        return _propagated(call, propagator, fields, trace)
    if call.method in ("then", "Promise"):
        return trace(_resolved_with(call), fields)
    if is_term(call.callee, Op.CLASS):
        return None if call.frame else constructed(call, fields, trace)
    validator = validator_of(call)
    return trace(call.select(validator.arguments), _unwrapped(fields)) if validator else None


def _resolved_with(promise: Call) -> list[Ref]:
    """What the callback of `then` returns, or what that of `new Promise` gives to `resolve`."""
    frame = generic_frame(promise.resolver.resolve(promise.argument(0) or UNKNOWN))
    if frame is None or promise.method == "then":
        return frame.refs(frame.function.returns) if frame else []
    resolve = frame.refs(frame.function.parameters[:1])
    calls = (each for each in frame.own_terms(Op.CALL) if [each.arg().unguarded] == resolve)
    return [value for each in calls for value in each.args[1:2]]


def validator_of(call: Call) -> Validator | None:
    for name in call.names:
        for validator in call.resolver.library.validators.all(name):
            if not any(matches(pattern, name) for pattern in expanded_all(validator.excluding)):
                return validator
    return None


def _unwrapped(fields: Fields) -> Fields:
    return fields[1:] if fields and fields[0] in _CHECKED_DATA else fields


def _propagated(call: Call, model: Propagator, fields: Fields, trace: TraceAll) -> Taints:
    inputs = call.select(model.arguments)
    if model.effect == "field":
        return _field(call, inputs, fields, trace)
    if model.effect == "zip" and (place := "".join(fields[1:2])).isdecimal():
        return trace(call.select(model.arguments[int(place) :][:1]), ("", *fields[2:]))
    found = trace(inputs, _fields_of_input(call, model.effect, fields))
    if model.effect == "match":
        return _captured(call, found)
    if model.effect == "parse":
        return tuple([replace(t, kind="body") if t.kind == "raw" else t for t in found])
    if role := _PATH_ROLES.get(model.effect):
        return made_path(_unless_rooted(call, role, found), Step(call.ref, role), fields)
    return _edited(call, found, fields)


def _captured(call: Call, found: Taints) -> Taints:
    """A group such as `(.+)` takes any text. Beside other groups, it may not be the one read."""
    groups = open_groups((pattern_of(call) or "") if found else "")
    return () if not any(groups) else found if all(groups) else doubted(found)


def _unless_rooted(call: Call, role: str, found: Taints) -> Taints:
    """`..` cannot climb above `/`, so a path from there is safe once it is put into a folder."""
    starts = call.arguments[:1] if found and role == Role.RESOLVED else ()
    is_rooted = any(text_of(call.resolver, each) in ("/", f"/{HOLE}") for each in starts)
    return doubted(found) if is_rooted else found


def keys_if_dict(resolver: Resolver, iterable: Ref) -> Fields:
    """Python iterates over the keys of a dict."""
    value = resolver.resolve(iterable) if iterable.is_python else None
    while is_term(value, Op.JOIN, Op.GUARD, Op.UPDATED):
        value = value.arg()
    is_keywords = iterable.unguarded.op == Op.PARAMETER and iterable.unguarded.text[:2] == "**"
    return (KEYS,) if is_keywords or is_term(value, Op.RECORD) else ()


def _field(call: Call, holders: list[Ref], fields: Fields, trace: TraceAll) -> Taints:
    """As `get(key, default)` gives."""
    key = constant(call.resolver, call.argument(0)) or ""
    is_row = str(call.argument(0)).rpartition(".")[2][:1].isupper()  # `session.get(Book, id)`
    default = call.select([1] if call.is_python and (key or not is_row) else [])
    return converted(call, union([trace(holders, (key, *fields)), trace(default, fields)]))


def _fields_of_input(call: Call, effect: str, fields: Fields) -> Fields:
    """What a call makes these fields of its result from."""
    if call.name in _ITERATORS and call.arguments:
        return keys_if_dict(call.resolver, call.arguments[0]) or fields
    if effect == "entries":
        return {"0": (KEYS,), "1": ("", *fields[2:])}.get("".join(fields[1:2]), fields)
    wanted = {"copy": fields, "parse": fields, "last": ("-1", *fields), "keys": (KEYS,)}
    return wanted.get(effect, ())


def made_path(found: Taints, step: Step, fields: Fields) -> Taints:
    path = tuple([taint.then(step) for taint in found])
    return made_safe(path, ["path"]) if fields and fields[0] in _FILE_NAME else path


def made_safe(found: Taints, sinks: Iterable[str]) -> Taints:
    return tuple([taint.made_safe(sinks) for taint in found])


def converted(call: Call, found: Taints) -> Taints:
    """As by `request.args.get("page", type=int)`."""
    return made_safe(found, ALL_SINKS) if call.argument("type") else found


def _edited(call: Call, found: Taints, fields: Fields) -> Taints:
    if call.method in _REPLACEMENTS:
        return tuple([_replaced(call, taint) for taint in found])
    if call.method.endswith(_FILLS) and call.argument(0):  # the template picks what it takes
        return doubted(found)
    option = constant(call.resolver, call.argument(0))
    if (call.method, option) in _ENCODINGS:
        return made_safe(found, ALL_SINKS)
    # The last part after a dot or a slash cannot climb out of a folder.
    is_cut = call.method == "splitext" or (call.method, body_of(option or "")) in _CUTS
    return made_safe(found, ["path"]) if is_cut and fields[:1] in (("1",), ("-1",)) else found


def _replaced(call: Call, taint: Taint) -> Taint:
    """One that keeps only plain words is a sanitizer. One of a quote or a slash may be."""
    pattern = constant(call.resolver, call.argument(0))
    if pattern and removes_all_but_plain_words(pattern):
        return taint.made_safe(ALL_SINKS)
    if (pattern, constant(call.resolver, call.argument(1))) in (("'", "''"), ("/'/g", "''")):
        return taint.made_safe(["sql"])
    if taint.at(Role.RESOLVED) and r"\.\." in (pattern or ""):  # only its start can still climb
        return taint.made_safe(["path"])
    return taint.doubted() if _removes_syntax(pattern or "'") else taint


def _removes_syntax(pattern: str) -> bool:
    """Removing `../` does not count: it leaves `../` of `....//`."""
    text = body_of(pattern).replace("\\", "")
    is_partial = text.startswith("^") or text == "../"
    return not is_partial and (".." in text or not _SYNTAX.isdisjoint(text))


def constructed(call: Call, fields: Fields, trace: TraceAll) -> Taints:
    """A dataclass, or a class with a library's base such as a form, keeps its arguments."""
    if not fields or fields[0] in _CHECKED_DATA[:2]:
        return trace(call.arguments, fields[1:])
    if given := call.select([fields[0]]) or call.select(_place_of(call, fields[0])):
        found = trace(given, fields[1:])
        return doubted(found) if found and _checks_field(call, fields[0]) else found
    return trace([each.arg() for each in call.ref.args if each.op == Op.SPREAD], fields)


def _checks_field(call: Call, field: str) -> bool:
    """Whether the class has a method such as `validate_sort`."""
    return any(field in each.text and sounds_like_check(each.text) for each in _members(call))


def _place_of(call: Call, field: str) -> list[int]:
    """Its position among the fields that the class declares, if any."""
    members = _members(call) if call.argument(0) else []
    declared = (each.text for each in members if each.arg().op == Op.PARAMETER)
    return [place for place, name in enumerate(declared) if name == field]


def _members(call: Call) -> list[Ref]:
    if not is_term(cls := call.callee, Op.CLASS):
        return []
    call.resolver.program.dependencies.add((cls.frame.file.path, Digests.WHOLE_FILE))
    return cls.args[2:]
