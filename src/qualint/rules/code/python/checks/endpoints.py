"""Handlers that read the body or the query. `linking` decides whether a schema covers them."""

import re
from collections import defaultdict
from collections.abc import Iterator

import libcst as cst
from msgspec.structs import replace

from qualint.parsing.python.lowering import code_of
from qualint.rules.code.declared.input_validation import BODY_WITHOUT_SCHEMA, QUERY_WITHOUT_SCHEMA
from qualint.rules.code.python.facts import BODY, QUERY, Flow, Handoff
from qualint.rules.code.python.reading.flows import flow_of, reference
from qualint.rules.code.python.reading.handlers import (
    is_django_style,
    is_fastapi,
    is_global_request,
    is_routed,
    route_decorators,
    route_paths,
)
from qualint.rules.code.python.reading.module import Hit, Module, assigned, remembered
from qualint.rules.code.python.reading.nodes import (
    Expression,
    annotation_of,
    argument,
    called,
    chain,
    index_of,
    key_of,
    last_name,
    parameters,
    shown,
    string_value,
)
from qualint.rules.code.python.reading.origins import (
    is_form,
    may_fetch_body,
    parses,
    reader_behind,
    request_part,
    returned_by,
    returns_parsed_body,
)
from qualint.rules.code.python.reading.uses import is_only_tested, uses_of
from qualint.rules.code.python.vocabulary import WEB_PACKAGES, words

_UNTYPED_BODY = re.compile(
    r"""(?:Annotated\[)?(?:Optional\[|Union\[)?(?:None\|)?(?:[lL]ist\[)?
    (?:[dD]ict(?:\[(?:str|Any),(?:Any|object)\])?|Any)(?:[],|]|$)""",
    re.VERBOSE,
)
_NOT_THE_BODY = re.compile(r"\b(?:Query|Header|Cookie|Path|File|Depends|Security)\(")
_UPLOAD = re.compile(r"(?:^|_)(?:file|upload|image|avatar|photo|attachment)s?$")
_TAKES_BODY = re.compile(r"""[."](?:post|put|patch|delete)\b|methods=\w""")
# Django's `get_page` and a django-filter class check what they are given.
_CONVERSION = re.compile(
    r"^(?:int|float|bool|len|Decimal|UUID|strptime|fromisoformat|get_page)$|parse|^to_"
    r"|Filter(?:Set)?$|^filter(?:set)?_class$"
)
_HTTP_CLIENTS = words("urllib requests httpx botocore scrapy")


def bodies_without_schema(module: Module) -> Iterator[Hit]:
    for function in module.tree.all_of(cst.FunctionDef):
        reads = [each for each in _parts(module, BODY).get(function, ()) if parses(module, each)]
        if untyped := next(_untyped_parameters(module, function), None):
            what = f"`{untyped.name.value}: {annotation_of(untyped) or 'Any'}`"
            yield _suspect(module, function, untyped, BODY, f"takes the body as {what}")
        elif any(_uses_fields(module, read) for read in reads):
            yield _suspect(module, function, reads[0], BODY, "reads the request body")
        elif call := next(_imported_readers(module, function), None):
            hit = _suspect(module, function, call, BODY, "reads the request body")
            yield hit._replace(reader=reference(module, call.func))


def _imported_readers(module: Module, function: cst.FunctionDef) -> Iterator[cst.Call]:
    """A handler's calls such as `read_payload()`, if they go to another file."""
    is_decorated = any(route_decorators(module, function))
    for call in module.tree.inside(function.body, cst.Call) if is_decorated else ():
        if may_fetch_body(module, call) and module.imported(call.func):
            yield call


def queries_without_schema(module: Module) -> Iterator[Hit]:
    for function in module.tree.all_of(cst.FunctionDef):
        reads = (_field(module, each) for each in _parts(module, QUERY).get(function, ()))
        values: list[Expression | cst.Param] = [*_path_values(module, function), *reads]
        if raw := next((each for each in values if _is_used_as_text(module, each)), None):
            what = shown(raw.name if isinstance(raw, cst.Param) else raw)
            yield _suspect(module, function, raw, QUERY, f"uses {what} from the URL")


def _suspect(
    module: Module, function: cst.FunctionDef, node: cst.CSTNode, label: str, deed: str
) -> Hit:
    rule = BODY_WITHOUT_SCHEMA if label == BODY else QUERY_WITHOUT_SCHEMA
    lack = "no schema" if label == BODY else "no schema or conversion"
    is_view = is_django_style(module, function) and _is_django_read(module, node)
    is_handler = is_routed(module, function) or (
        is_view and not returned_by(module, function) & {label}
    )
    message = f"`{function.name.value}` {deed} with {lack}."
    return Hit(rule, node, message, not is_handler, label, _flow(module, function, label))


def _flow(module: Module, function: cst.FunctionDef, label: str) -> Flow:
    """A warning is not worth reading every file that a handler passes the whole request to."""
    flow = flow_of(module, function)
    if label == BODY:
        return flow
    return replace(flow, handoffs=tuple(filter(_may_validate_query, flow.handoffs)))


def _may_validate_query(handoff: Handoff) -> bool:
    is_given = any(slot == "" or QUERY in labels for slot, labels in handoff.arguments)
    return is_given or handoff.named_as_validator


def _is_django_read(module: Module, read: cst.CSTNode) -> bool:
    """Whether it shows that a function which takes `request` is a Django view."""
    packages = module.names.packages
    names = set(map(last_name, chain(read))) if isinstance(read, Expression) else set()
    if names & {"POST", "GET"} or packages & {"django", "rest_framework"}:
        return True
    in_views = "views" in module.names.name.split(".")
    is_likely = last_name(read) == "body" or (last_name(read) == "data" and in_views)
    return is_likely and not packages & (WEB_PACKAGES | _HTTP_CLIENTS)


@remembered({})
def _parts(module: Module, label: str) -> dict[cst.FunctionDef | None, list[Expression]]:
    """Where each function takes this part of the request, itself or through a helper."""
    tree = module.tree
    reads: list[Expression]
    reads = [each for each in tree.all_of(cst.Attribute) if request_part(module, each) == label]
    for call in tree.all_of(cst.Call) if label == BODY else ():
        if (helper := reader_behind(module, call)) and returns_parsed_body(module, helper):
            reads.append(call)
    by_function = defaultdict(list)
    for read in sorted(reads, key=tree.start.__getitem__):
        by_function[_handler_around(module, read) or module.function_of(read)].append(read)
    return by_function


def _handler_around(module: Module, node: cst.CSTNode) -> cst.FunctionDef | None:
    """A function that is nested in a handler reads for it."""
    function = module.function_of(node)
    while function and not is_routed(module, function):
        function = module.function_of(function)
    return function


def _uses_fields(module: Module, read: Expression) -> bool:
    """False if the body is only tested for being there, or only uploads are taken from it."""
    parent = module.tree.parent[read]
    value = parent if isinstance(parent, cst.Call) else read
    if _only_fills_blank_form(module, read):
        return False
    holds_uploads = last_name(read) in ("form", "post", "data") and not _is_flasks(module, read)
    return not all(
        is_only_tested(module, use) or (holds_uploads and _UPLOAD.search(_key(_field(module, use))))
        for use in uses_of(module, value)
    )


def _only_fills_blank_form(module: Module, read: Expression) -> bool:
    """`Form(request.form)` on a route that takes only GET, where there is no body."""
    parent, function = module.tree.parent[read], module.function_of(read)
    if function is None or not is_form(module.tree.parent[parent]):
        return False
    routes = [key_of(each).lower() for each in route_decorators(module, function)]
    return bool(routes) and not any(map(_TAKES_BODY.search, routes))


def _is_flasks(module: Module, read: Expression) -> bool:
    return isinstance(read, cst.Attribute) and is_global_request(module, read.value)


def _field(module: Module, mapping: Expression) -> Expression:
    """`m[k]` or `m.get(k)` around a mapping, or else the mapping."""
    parent = module.tree.parent[mapping]
    if isinstance(parent, cst.Attribute):
        outer = module.tree.parent[parent]
        return outer if isinstance(outer, cst.Call) else _field(module, parent)
    return parent if isinstance(parent, cst.Subscript) else mapping


def _key(field: Expression) -> str:
    if isinstance(field, cst.Call):
        return string_value(argument(field, "key", 0)) or ""
    return (string_value(index_of(field)) or "") if isinstance(field, cst.Subscript) else ""


def _untyped_parameters(module: Module, function: cst.FunctionDef) -> Iterator[cst.Param]:
    is_decorated = any(route_decorators(module, function))
    if not is_fastapi(module) or not (is_decorated or "fastapi" in module.names.packages):
        return
    for parameter in parameters(function):
        annotation = _declared_type(module, parameter)
        is_elsewhere = _NOT_THE_BODY.search(f"{annotation} {called(parameter.default)}(")
        is_in_path = f"{{{parameter.name.value}}}" in route_paths(module, function)
        if _UNTYPED_BODY.match(annotation) and not (is_elsewhere or is_in_path):
            yield parameter


def _declared_type(module: Module, parameter: cst.Param) -> str:
    """With an alias of this file worked out. A bare `Body()` takes anything."""
    written = annotation_of(parameter) or ("Any" if called(parameter.default) == "Body" else "")
    aliased = (re.sub(r"\s", "", code_of(each))[1:-1] for each in assigned(module, written))
    return re.sub(r"\b(?:typing|t)\.", "", next(aliased, written))


def _path_values(module: Module, function: cst.FunctionDef) -> Iterator[cst.Param]:
    paths = route_paths(module, function)
    for parameter in parameters(function):
        name = parameter.name.value
        if f"<{name}>" in paths or (f"{{{name}}}" in paths and not parameter.annotation):
            yield parameter


def _is_used_as_text(module: Module, value: Expression | cst.Param) -> bool:
    if isinstance(value, cst.Call) and argument(value, "type"):
        return False
    if isinstance(module.tree.parent[value], cst.AssignTarget):
        return False
    for use in uses_of(module, value):
        parent = module.tree.parent[use]
        taker = module.tree.parent[parent] if isinstance(parent, cst.Arg) else None
        if not is_only_tested(module, use) and not _CONVERSION.search(called(taker)):
            return True
    return False
