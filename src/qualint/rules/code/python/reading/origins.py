"""Which parts of the request, or which parameters, a value comes from."""

import re
from collections.abc import Sequence

import libcst as cst

from qualint.rules.code.python import vocabulary
from qualint.rules.code.python.facts import BODY, OTHER_INPUT, PARAMETER, QUERY, REQUEST
from qualint.rules.code.python.reading.bindings import Binding, How
from qualint.rules.code.python.reading.handlers import (
    is_django_style,
    is_fastapi,
    is_global_request,
    is_injected,
    is_request,
    is_routed,
    route_paths,
)
from qualint.rules.code.python.reading.module import Module, remembered, values_of
from qualint.rules.code.python.reading.nodes import (
    Expression,
    annotation_of,
    called,
    chain,
    dotted,
    members,
    positional,
    receiver,
)
from qualint.rules.code.python.vocabulary import STORE_CALL, words

Labels = frozenset[str]

_NONE: Labels = frozenset()
_PARTS = {
    **dict.fromkeys(vocabulary.PARSED_BODY | vocabulary.RAW_BODY, BODY),
    **dict.fromkeys(vocabulary.QUERY, QUERY),
    **dict.fromkeys(words("headers cookies COOKIES META path files FILES"), OTHER_INPUT),
}
_COPYING_CALLS = words(
    "str dict list tuple set sorted loads load copy deepcopy cast join format unquote parse_qs map"
)
_FORM = re.compile(r"(?:form|formset|serializer)(?:_?class)?$", re.IGNORECASE)
_TEXT_TYPE = re.compile(r"$|(?:Annotated\[)?(?:Optional\[)?str\b")
_JSON_PARSER = re.compile(r"json\w*\.loads?$")
_BODY_GETTER = re.compile(r"json|body|payload|request_data")


@remembered(_NONE)
def origins(module: Module, node: Expression) -> Labels:
    """For the value itself, its fields, and copies of them."""
    if is_request(module, node):
        return frozenset({REQUEST})
    if isinstance(node, cst.Attribute) and is_request(module, node.value):
        return frozenset(filter(None, [_PARTS.get(node.attr.value)]))
    if isinstance(node, cst.Call) and (reader := reader_behind(module, node)):
        return returned_by(module, reader) & {BODY, QUERY}
    own = (_given(module, each) for each in _bindings(module, node))
    return _NONE.union(*own, *(origins(module, each) for each in sources_of(module, node)))


@remembered(_NONE)
def loose_origins(module: Module, node: Expression) -> Labels:
    """Also through calls that may only tidy a value, or wrap it in a form."""
    sources, labels = sources_of(module, node), origins(module, node)
    if isinstance(node, cst.Attribute) and is_request(module, node.value):
        return labels
    if isinstance(node, cst.Call) and not labels:
        if may_fetch_body(module, node):
            return frozenset({BODY})
        sources += _tidied_by(node)
    return labels.union(*(loose_origins(module, each) for each in sources))


def may_fetch_body(module: Module, call: cst.Call) -> bool:
    """As `read_payload()` or `parse_json(request)` from another file would."""
    is_named = bool(_BODY_GETTER.search(called(call))) and not receiver(call)
    return is_named and all(is_request(module, each.value) for each in call.args)


def _tidied_by(call: cst.Call) -> list[Expression]:
    name = called(call)
    makes_other_data = (name[:1].isupper() or STORE_CALL.match(name)) and not is_form(call)
    return [] if makes_other_data else [each.value for each in call.args]


@remembered(_NONE)
def returned_by(module: Module, function: cst.FunctionDef) -> Labels:
    returns = module.tree.inside(function, cst.Return)
    own = (each.value for each in returns if module.function_of(each) is function)
    return _NONE.union(*(origins(module, value) for value in own if value))


def request_part(module: Module, node: cst.Attribute) -> str:
    """`BODY` or `QUERY`, if this is that part of the request. Else empty."""
    part = _PARTS.get(node.attr.value, "")
    return part if part in (BODY, QUERY) and is_request(module, node.value) else ""


def is_form(node: cst.CSTNode) -> bool:
    """Whether the call makes a form or a serializer."""
    return bool(_FORM.search(called(node)))


def reader_behind(module: Module, call: cst.Call) -> cst.FunctionDef | None:
    """The function of this file that a call goes to, if it returns a part of the request."""
    function = _functions(module, None).get(module.outer_name(call.func))
    return function if function and returned_by(module, function) & {BODY, QUERY} else None


@remembered(False)
def returns_parsed_body(module: Module, helper: cst.FunctionDef) -> bool:
    attributes = module.tree.inside(helper, cst.Attribute)
    reads = (each for each in attributes if request_part(module, each) == BODY)
    return any(parses(module, each) for each in reads) and BODY in returned_by(module, helper)


def parses(module: Module, read: Expression) -> bool:
    """Whether the read gives fields, and not bytes that stay bytes."""
    if not isinstance(read, cst.Attribute):
        return True
    name = read.attr.value
    is_parsed_by_drf = name == "data" and not is_global_request(module, read.value)
    return name not in vocabulary.RAW_BODY or is_parsed_by_drf or read in _decoded(module, None)


@remembered(frozenset())
def _decoded(module: Module, _: None) -> frozenset[Expression]:
    """The expressions whose value goes into `json.loads`."""
    calls = (call for call in module.tree.all_of(cst.Call) if call.args)
    named = ((module.names.qualify(dotted(call.func)), call.args[0].value) for call in calls)
    pending = [value for name, value in named if _JSON_PARSER.search(name)]
    found: set[Expression] = set()
    while pending:
        steps = set(chain(pending.pop())) - found
        found |= steps
        pending += [each for step in steps for each in _made_from(module, step)]
    return frozenset(found)


def _made_from(module: Module, node: Expression) -> Sequence[Expression]:
    if isinstance(node, cst.Name):
        return values_of(module, node)
    return positional(node)[:1] if isinstance(node, cst.Call) else members(node)


@remembered({})
def _functions(module: Module, _: None) -> dict[str, cst.FunctionDef]:
    """Those that are not handlers, and read the request themselves."""
    parts = (each for each in module.tree.all_of(cst.Attribute) if request_part(module, each))
    functions = filter(None, map(module.function_of, parts))
    return {module.name_of(each): each for each in functions if not is_routed(module, each)}


def _bindings(module: Module, node: Expression) -> list[Binding]:
    return module.bindings.visible(node) if isinstance(node, cst.Name) else []


def sources_of(module: Module, node: Expression) -> list[Expression]:
    """The expressions whose content this one carries on."""
    if isinstance(node, cst.Attribute | cst.Subscript):
        return [node.value]
    if isinstance(node, cst.Call):
        given = [each.value for each in node.args] if called(node) in _COPYING_CALLS else []
        return [node.func, *given] if receiver(node) else given
    bindings = _bindings(module, node)
    kept: list[Expression] = [each.target for each in bindings if each.how is How.GROWN]
    return [*members(node), *kept, *(each.value for each in bindings if each.value)]


def _given(module: Module, binding: Binding) -> Labels:
    parameter, name = binding.node, binding.target.value
    function = module.function_of(parameter)
    if not isinstance(parameter, cst.Param) or function is None or name in ("self", "cls"):
        return _NONE
    return frozenset(filter(None, (PARAMETER + name, _filled_from(module, function, parameter))))


def _filled_from(module: Module, function: cst.FunctionDef, parameter: cst.Param) -> str:
    """The part of the request that a handler's parameter holds, if any."""
    if not is_routed(module, function):
        is_view = is_django_style(module, function) and "django" in module.names.packages
        return OTHER_INPUT if is_view else ""
    is_filled = is_fastapi(module) or _is_in_url(module, function, parameter.name.value)
    if not is_filled or is_injected(parameter):
        return ""
    return QUERY if _TEXT_TYPE.match(annotation_of(parameter)) else BODY


def _is_in_url(module: Module, function: cst.FunctionDef, name: str) -> bool:
    paths = route_paths(module, function)
    return f"{name}>" in paths or not paths.strip()
