"""What a module offers to the handlers that call into it. Importing this module loads libcst."""

import ast
from collections.abc import Iterator

import libcst as cst

from qualint.parsing.python.limits import LimitError
from qualint.parsing.python.lowering import RejectedError, parse_module
from qualint.parsing.python.outline import dotted, outline
from qualint.parsing.python.source import SourceError, decode_source, parse_source
from qualint.parsing.python.tree import Tree
from qualint.rules.code.python.facts import Definitions
from qualint.rules.code.python.names import ModuleNames
from qualint.rules.code.python.reading.flows import flow_of, reference
from qualint.rules.code.python.reading.module import Module
from qualint.rules.code.python.reading.nodes import callee, last_name
from qualint.rules.code.python.surroundings import Surroundings
from qualint.rules.code.python.vocabulary import CLASS_NAME


def definitions_in(path: str, data: bytes, validators: tuple[str, ...]) -> Definitions:
    """Empty for a file that cannot be parsed; `analysis` reports that."""
    try:
        text = decode_source(data)
        names = ModuleNames(path, outline(parse_source(text).tree))
        return _definitions(
            Module(Tree(parse_module(text)), Surroundings(names), validators), names
        )
    except (SourceError, LimitError, RejectedError, RecursionError):
        return Definitions()


def _definitions(module: Module, names: ModuleNames) -> Definitions:
    functions, classes = module.tree.all_of(cst.FunctionDef), module.tree.all_of(cst.ClassDef)
    return Definitions(
        {module.name_of(each): flow_of(module, each) for each in functions},
        {module.name_of(each): _bases(module, each) for each in classes},
        {**dict(_instances(names)), **names.imports},
        tuple(names.stars),
    )


def _instances(names: ModuleNames) -> Iterator[tuple[str, str]]:
    """The globals such as `orders = OrderService()`, each with its class."""
    for name, (value, *_) in names.values.items():
        if isinstance(value, ast.Call) and CLASS_NAME.match(made := dotted(value.func)):
            yield name, names.reference(made)


def _bases(module: Module, definition: cst.ClassDef) -> tuple[str, ...]:
    """With its decorators, since pydantic has one. A SQLModel table does not validate."""
    options = {last_name(each.keyword): last_name(each.value) for each in definition.keywords}
    if options.get("table") == "True":
        return ()
    bases = [each.value for each in definition.bases]
    plain = [each.value if isinstance(each, cst.Subscript) else each for each in bases]
    decorators = [callee(each.decorator) for each in definition.decorators]
    return tuple(filter(None, (reference(module, each) for each in (*plain, *decorators))))
