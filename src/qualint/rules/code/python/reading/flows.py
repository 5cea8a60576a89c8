"""Where a function sends the values that it has: into a schema, or on to other functions."""

import re
from collections.abc import Iterator

import libcst as cst

from qualint.rules.code.python.facts import BODY, QUERY, REQUEST, Flow, Handoff
from qualint.rules.code.python.reading.module import Module, assigned, values_of
from qualint.rules.code.python.reading.nodes import (
    Expression,
    argument,
    called,
    callee,
    chain,
    dotted,
    last_name,
    members,
    parameters,
    receiver,
    string_value,
)
from qualint.rules.code.python.reading.origins import is_form, loose_origins
from qualint.rules.code.python.vocabulary import VALIDATOR_NAME, VIEW_METHODS, is_configured, words

_VALIDATING_METHODS = words(
    """load loads parse_obj parse_raw parse_obj_as parse_raw_as iter_errors deserialize structure"""
)
_NOT_VALIDATING = words(
    """dump dumps jsonify model_dump model_dump_json model_construct construct get pop update append
    extend_schema swagger_auto_schema ValidationError form_valid"""
)
_CODECS = words(
    """json orjson ujson simplejson rapidjson json5 yaml toml tomllib pickle marshal msgpack np
    numpy torch joblib signing plistlib ast"""
)
_GENERIC_ACTIONS = words("self.create self.update self.partial_update")
_FORM_CHECKS = words("is_valid validate validate_on_submit full_clean")
_VALIDATING_DECORATORS = words("use_args use_kwargs arguments input body accepts expects_json")
_ABOUT_THE_REQUEST = re.compile(r"request|body|json|payload|form|input|schema", re.IGNORECASE)
_LOCATIONS = {"query": QUERY, "querystring": QUERY, "view_args": QUERY, "path": QUERY}
_OTHER_LOCATIONS = words("headers cookies files")
_GLOBAL_REQUEST_PACKAGES = words("flask quart bottle")


def flow_of(module: Module, function: cst.FunctionDef) -> Flow:
    calls = module.tree.inside(function.body, cst.Call)
    wrappers = list(_wrappers(module, function))
    validated = {label for call in calls for label in _validated(module, call)}
    if any(is_configured(module.validators, _written(each)) for each in (*calls, *wrappers)):
        validated.add(REQUEST)
    handoffs = [
        *(_wrapping(module, wrapper) for wrapper in wrappers),
        *filter(None, (_handoff(module, call) for call in calls)),
    ]
    names = tuple(each.name.value for each in parameters(function))
    return Flow(names, tuple(sorted(validated)), tuple(dict.fromkeys(handoffs)))


def is_validating_call(module: Module, call: cst.Call) -> bool:
    """Whether its name says that it runs a schema."""
    name, written = module.own_name(call.func), _written(call)
    if name in _NOT_VALIDATING:
        return False
    origin = module.names.qualify(written).split(".")
    if origin[0] == "msgspec":
        return name == "convert" or argument(call, "type") is not None
    if name in _VALIDATING_METHODS:
        return _CODECS.isdisjoint(origin[-2:-1]) and (len(origin) > 1 or name.startswith("parse"))
    return bool(VALIDATOR_NAME.search(f"{written} {name}"))


def reference(module: Module, node: Expression) -> str:
    name = module.outer_name(node)
    return module.names.reference(name) if name else ""


def _written(node: Expression) -> str:
    """The names along what is called: `Schema.load` for `Schema().load(x)`."""
    return ".".join(filter(None, map(last_name, reversed(list(chain(callee(node)))))))


def _validated(module: Module, call: cst.Call) -> frozenset[str]:
    """What a form, a request parser or a generic view checks in this call."""
    name, owner = called(call), receiver(call)
    if owner is None:
        return frozenset()
    if name in ("parse_args", "validate_on_submit"):
        return frozenset({REQUEST})
    if name in _FORM_CHECKS:
        return _bound_to(module, owner)
    is_inherited = called(owner) == "super" and name in VIEW_METHODS
    return frozenset({BODY} if is_inherited or dotted(call.func) in _GENERIC_ACTIONS else ())


def _bound_to(module: Module, form: Expression) -> frozenset[str]:
    """What a form was given, whatever its class is called."""
    made = [each for each in values_of(module, form) if isinstance(each, cst.Call)]
    given = (each.value for call in made for each in call.args if not each.star)
    labels = loose_origins(module, form).union(*(loose_origins(module, each) for each in given))
    # Flask-WTF's forms and a view's `get_form()` find the body by themselves.
    return frozenset({BODY}) if not labels and any(map(is_form, made)) else labels


def _handoff(module: Module, call: cst.Call) -> Handoff | None:
    arguments = tuple(_arguments(module, call))
    target, is_named = reference(module, call.func), is_validating_call(module, call)
    sees_request = bool(module.names.packages & _GLOBAL_REQUEST_PACKAGES)
    if not arguments and is_named and sees_request and _takes_no_data(call):
        arguments = (("", (REQUEST,)),)
    if (arguments and is_named) or (target and (arguments or sees_request)):
        return Handoff(target, arguments, is_named, sees_request)
    return None


def _takes_no_data(call: cst.Call) -> bool:
    """Whether it is like `validate_request(Order)`, which must fetch the data itself."""
    name = called(call)
    is_function = name[:1].islower() and "valid" in name and name not in _FORM_CHECKS
    return is_function and (not call.args or bool(_ABOUT_THE_REQUEST.search(name)))


def _arguments(module: Module, call: cst.Call) -> Iterator[tuple[int | str, tuple[str, ...]]]:
    for position, each in enumerate(call.args):
        if labels := loose_origins(module, each.value):
            yield each.star or last_name(each.keyword) or position, tuple(sorted(labels))


def _wrappers(module: Module, function: cst.FunctionDef) -> Iterator[Expression]:
    """The decorators and dependencies that see the request before the function does."""
    yield from (each.decorator for each in function.decorators)
    headers: list[cst.CSTNode] = [function.params, *function.decorators]
    if isinstance(owner := module.bindings.scope_of(function), cst.ClassDef):
        headers += owner.decorators
        yield from _class_wrappers(module, owner)
    for header in headers:
        for call in module.tree.inside(header, cst.Call):
            if called(call) in ("Depends", "method_decorator") and call.args:
                yield from members(call.args[0].value) or [call.args[0].value]


def _class_wrappers(module: Module, view: cst.ClassDef) -> Iterator[Expression]:
    yield from (each.decorator for each in view.decorators)
    for name in ("decorators", "method_decorators"):
        for listed in assigned(module, f"{module.name_of(view)}.{name}"):
            yield from members(listed)


def _wrapping(module: Module, wrapper: Expression) -> Handoff:
    call = wrapper if isinstance(wrapper, cst.Call) else cst.Call(wrapper)
    location = string_value(argument(call, "location")) or ""
    labels = () if location in _OTHER_LOCATIONS else (_LOCATIONS.get(location, REQUEST),)
    is_named = (
        module.own_name(call.func) in _VALIDATING_DECORATORS
        or last_name(argument(call, "validate")) == "True"
        or is_validating_call(module, call)
    )
    return Handoff(reference(module, call.func), (("", labels),), is_named)
