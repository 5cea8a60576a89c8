"""Where a function sends the values that it has: into a schema, or on to other functions."""

import re
from collections.abc import Iterator

import libcst as cst

from qualint.rules.code.python.facts import BODY, QUERY, REQUEST, Flow, Handoff
from qualint.rules.code.python.reading.handlers import route_decorators
from qualint.rules.code.python.reading.module import (
    Module,
    assigned,
    parameters_behind,
    values_of,
)
from qualint.rules.code.python.reading.nodes import (
    Expression,
    annotation_of,
    argument,
    called,
    callee,
    chain,
    dotted,
    has_spread,
    last_name,
    members,
    parameters,
    receiver,
    string_value,
)
from qualint.rules.code.python.reading.origins import is_form, loose_origins, returns_parsed_body
from qualint.rules.code.python.vocabulary import CLASS_NAME, VIEW_METHODS, words
from qualint.rules.code.vocabulary import VALIDATOR_NAME, is_configured

_VALIDATING_METHODS = words(
    """load loads parse_obj parse_raw parse_obj_as parse_raw_as iter_errors deserialize structure"""
)
_NOT_VALIDATING = words(
    """dump dumps jsonify model_dump model_dump_json model_construct construct get pop update append
    add extend issubset issuperset intersection difference extend_schema swagger_auto_schema
    ValidationError form_valid"""
)
_CODECS = words(
    """json orjson ujson simplejson rapidjson json5 yaml toml tomllib pickle marshal msgpack np
    numpy torch joblib signing plistlib ast"""
)
_GENERIC_ACTIONS = words("self.create self.update self.partial_update")
_FORM_CHECKS = words("is_valid validate validate_on_submit full_clean")
_VALIDATING_DECORATORS = words("use_args use_kwargs arguments input body accepts expects_json")
_VALIDATES = re.compile(r"(?<!in)valid")
_ABOUT_THE_REQUEST = re.compile(r"request|body|json|payload|form|input|schema", re.IGNORECASE)
_MODEL_PARAMETER = re.compile(r"model|dto|cls|class|klass|type", re.IGNORECASE)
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
    gives_body = returns_parsed_body(module, function)
    return Flow(names, tuple(sorted(validated)), tuple(dict.fromkeys(handoffs)), gives_body)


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
    return bool(VALIDATOR_NAME.search(f"{written} {name}")) or _fills_given_model(module, call)


def _fills_given_model(module: Module, call: cst.Call) -> bool:
    """`model(**data)`, in a helper or decorator that gets the model as a parameter."""
    is_given = any(parameters_behind(module, call.func))
    return is_given and has_spread(call) and bool(_MODEL_PARAMETER.search(called(call)))


def reference(module: Module, node: Expression) -> str:
    """The name under which its definition is sought. A method is sought in its object's class."""
    if isinstance(node, cst.Attribute) and (owner := _class_behind(module, node.value)):
        return module.names.reference(f"{owner}.{node.attr.value}")
    name = module.outer_name(node) or module.outer_name(values_of(module, node)[0])
    return module.names.reference(name) if name else ""


def _class_behind(module: Module, instance: Expression) -> str:
    """By the annotation of a parameter, or by the call that makes it."""
    typed = (annotation_of(each) for each in parameters_behind(module, instance))
    made = (dotted(each.func) for each in values_of(module, instance) if isinstance(each, cst.Call))
    return next((name for name in (*typed, *made) if CLASS_NAME.search(name)), "")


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
    is_named = is_validating_call(module, call)
    target = "" if _is_schema_method(module, call) else reference(module, call.func)
    sees_request = bool(module.names.packages & _GLOBAL_REQUEST_PACKAGES)
    if not arguments and sees_request and _takes_no_data(call):
        arguments = (("", (REQUEST,)),)
    may_validate = (is_named or target) if arguments else (target and sees_request)
    return Handoff(target, arguments, is_named, sees_request) if may_validate else None


def _is_schema_method(module: Module, call: cst.Call) -> bool:
    """For these the method's name is enough, whatever its class does."""
    owner = receiver(call)
    is_listed = called(call) in _VALIDATING_METHODS or called(call) == "validate"
    return is_listed and owner is not None and bool(_class_behind(module, owner))


def _takes_no_data(call: cst.Call) -> bool:
    """Whether it is like `validate_request(Order)`, which must fetch the data itself."""
    name = called(call)
    is_function = name[:1].islower() and _VALIDATES.search(name) and name not in _FORM_CHECKS
    return bool(is_function and (not call.args or _ABOUT_THE_REQUEST.search(name)))


def _arguments(module: Module, call: cst.Call) -> Iterator[tuple[int | str, tuple[str, ...]]]:
    for position, each in enumerate(call.args):
        if labels := loose_origins(module, each.value):
            yield each.star or last_name(each.keyword) or position, tuple(sorted(labels))


def _wrappers(module: Module, function: cst.FunctionDef) -> Iterator[Expression]:
    """The decorators and dependencies that see the request before the function does."""
    yield from (each.decorator for each in function.decorators)
    yield from _middleware_before(module, function)
    headers: list[cst.CSTNode] = [function.params, *function.decorators]
    if isinstance(owner := module.bindings.scope_of(function), cst.ClassDef):
        headers += owner.decorators
        yield from _class_wrappers(module, owner)
    for header in headers:
        for call in module.tree.inside(header, cst.Call):
            if called(call) in ("Depends", "method_decorator") and call.args:
                yield from members(call.args[0].value) or [call.args[0].value]


def _middleware_before(module: Module, function: cst.FunctionDef) -> Iterator[Expression]:
    """Of the same file. A `before_request` function serves the routes of its own blueprint."""
    routers = {dotted(receiver(each)) for each in route_decorators(module, function)}
    for name, decorator in module.names.middleware:
        router, _, kind = decorator.rpartition(".")
        if name != function.name.value and (kind != "before_request" or router in routers):
            yield cst.Name(name)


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
