"""What a file exports, as an ES module or with CommonJS."""

import re

from qualint.parsing.script import TYPES, Node
from qualint.rules.code.script import nodes
from qualint.rules.code.script.endpoints.model import WHOLE_EXPORT, Kind, Term
from qualint.rules.code.script.endpoints.terms import Terms
from qualint.rules.code.script.unit import Unit

_TYPE_NAME = re.compile(r"^(?:interface|type)\s+(\w+)")
_COMMONJS = ("module.exports", "exports")


def exports(unit: Unit, terms: Terms) -> int:
    module = Term(Kind.MODULE)
    for statement in unit.script.of("export_statement"):
        if statement["source"]:
            _re_export(module, terms, statement)
        else:
            module.fields.update(_declared(unit, terms, statement))
    for assignment in unit.script.of("assignment_expression"):
        target = assignment["left"]
        if target.text == "module.exports":
            module.fields[WHOLE_EXPORT] = terms.of(assignment["right"])
        elif target["object"].text in _COMMONJS:
            module.fields[nodes.key_of(target)] = terms.of(assignment["right"])
    terms.table[terms.named("exports", unit.script.root)].fields = module.fields
    return terms.add(module)


def _re_export(module: Term, terms: Terms, statement: Node) -> None:
    source, clause = statement["source"], statement.child(0)
    if clause.type == "namespace_export":
        module.fields[clause.child(0).text] = terms.imported(source)
    elif clause.type == "export_clause":
        for each in clause.children:
            module.fields[_public_name(each)] = terms.imported(
                source, each["name"].text or "default"
            )
    else:
        module.items += (terms.imported(source),)


def _public_name(specifier: Node) -> str:
    return (specifier["alias"] or specifier["name"]).text or "default"


def _declared(unit: Unit, terms: Terms, statement: Node) -> dict[str, int]:
    declaration, first = statement["declaration"], statement.child(0)
    if "default" in statement.marks:
        return {"default": terms.of(declaration or statement["value"])}
    if "=" in statement.marks:
        return {WHOLE_EXPORT: terms.of(first)}
    if first.type == "export_clause":
        return {_public_name(each): terms.of(each["name"]) for each in first.children}
    return {name: terms.named(name, statement.scope) for name in _names(unit, declaration)}


def _names(unit: Unit, declaration: Node) -> list[str]:
    if declaration.type in TYPES:
        return _TYPE_NAME.findall(declaration.text[:200])
    holders = [declaration] if declaration["name"] else declaration.children
    return [node.text for each in holders for node in each["name"].walk() if unit.names.get(node)]
