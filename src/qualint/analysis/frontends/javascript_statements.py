"""Lowers the control flow of JavaScript and TypeScript."""

from collections.abc import Iterator, Sequence

from qualint.analysis.frontends.javascript_expressions import Expressions, Lowerings, names_in
from qualint.analysis.frontends.types import typed, typescript_type
from qualint.analysis.ir import EMPTY_BLOCK, NOTHING, ErrorHandler, Function, Node, Op, for_each
from qualint.parsing.javascript import Node as Syntax
from qualint.parsing.javascript import Script

HOISTED = ("function_declaration", "generator_function_declaration")
_VARIABLES = ("lexical_declaration", "variable_declaration")
NAMED = (*HOISTED, "class_declaration", "abstract_class_declaration", "enum_declaration")
_KEYS = Node(Op.ATTRIBUTE, "keys", (Node(Op.NAME, "Object"),))
_TRUE = Node(Op.CONSTANT, "true")


class Statements(Expressions):
    def __init__(self, script: Script) -> None:
        super().__init__(script)
        self.handlers: list[ErrorHandler] = []

    def body(self, statements: Sequence[Syntax]) -> list[Node]:
        """Lowers statements in the current scope. Function declarations come first."""
        for statement in statements:
            declaration = statement["declaration"] or statement
            for name in declared_names(declaration):
                self.scopes.declare(name, in_block=declaration.type != "variable_declaration")
        ordered = sorted(statements, key=lambda each: each.type not in HOISTED)
        return self.lower_all(ordered)

    def _block(self, node: Syntax) -> Node:
        self.scopes.enter_block()
        statements = self.body(node.children)
        self.scopes.leave_block()
        return Node(Op.BLOCK, "", statements)

    def _expression(self, node: Syntax) -> Node:
        value = self.lower(node.child(0))
        if value.op == Op.STRING:  # a directive, such as "use server"
            self.scopes.function.traits.add(value.text)
        op = Op.SEQUENCE if value.op in (Op.ASSIGN, Op.SEQUENCE) else Op.DISCARD
        return Node(op, "", (value,), self.at(node))

    def _variables(self, node: Syntax) -> Node:
        steps = [NOTHING]
        for declarator in node.children:
            given = declarator["value"]
            value = self.lower(given) if given else Node(Op.NULL, "implicit")
            step, annotation = self.assign(declarator["name"], value), declarator["type"].text
            steps.append(typed(step, typescript_type(annotation)) if annotation else step)
        return Node(Op.SEQUENCE, "", steps, self.at(node))

    def _return(self, node: Syntax) -> Node:
        value = self.lower(node.child(0)) if node.children else Node(Op.NULL, "", (), self.at(node))
        return Node(Op.RETURN, "", (value,), self.at(node))

    def _throw(self, node: Syntax) -> Node:
        return Node(Op.THROW, "", (self.lower(node.child(0)),), self.at(node))

    def _if(self, node: Syntax) -> Node:
        parts = (node["condition"], node["consequence"], node["alternative"].child(0))
        return Node(Op.IF, "", [self.lower(part) for part in parts], self.at(node))

    def _loop(self, node: Syntax) -> Node:
        self.scopes.enter_block()
        start, mark = self.body([node["initializer"]]), self.scopes.mark()
        condition = node["condition"]
        condition = condition.child(0) if condition.type.endswith("_statement") else condition
        test = self.lower(condition) if condition else _TRUE
        steps = self.lower_all((node["body"], node["increment"]))
        if node.type == "do_statement":
            test, steps = _TRUE, [*steps, Node(Op.IF, "", (test, EMPTY_BLOCK, Node(Op.BREAK)))]
        parts = (test, Node(Op.BLOCK, "", steps), EMPTY_BLOCK)
        loop = Node(Op.LOOP, self.scopes.assigned_since(mark), parts, self.at(node))
        self.scopes.leave_block()
        return Node(Op.BLOCK, "", [*start, loop])

    def _for_each(self, node: Syntax) -> Node:
        items, given = Node(Op.NAME, self.scopes.temporary()), self.lower(node["right"])
        if "in" in node.marks:  # unlike `of`, it gives the keys, and accepts null
            given = Node(Op.CALL, "", (_KEYS, Node(Op.PRESENT, "", (given,))), self.at(node))
        self.scopes.enter_block()
        if not {"const", "let", "var"}.isdisjoint(node.marks):
            for name in names_in(node["left"]):
                self.scopes.declare(name, in_block="var" not in node.marks)
        item = Node(Op.ITEM, "", (items,), self.at(node["right"]))
        step = self.assign(node["left"], item)
        mark = self.scopes.mark()
        parts = (items, Node(Op.BLOCK, "", (step, self.lower(node["body"]))), EMPTY_BLOCK)
        loop = Node(Op.LOOP, self.scopes.assigned_since(mark), parts)
        self.scopes.leave_block()
        return for_each(Node(Op.ASSIGN, "", (items, given), self.at(node)), item, loop)

    def _switch(self, node: Syntax) -> Node:
        """As a chain of `if`. A case that falls through into the next is taken to end there."""
        subject = Node(Op.NAME, self.scopes.temporary())
        start = Node(Op.ASSIGN, "", (subject, self.lower(node["value"])), self.at(node))
        self.scopes.enter_block()
        cases = list(self._cases(node["body"].children, subject))
        self.scopes.leave_block()
        rest = next((body for test, body in cases if test is _TRUE), EMPTY_BLOCK)
        for test, body in reversed(cases):
            rest = rest if test is _TRUE else Node(Op.IF, "", (test, body, rest))
        return Node(Op.SWITCH, "", (start, rest))

    def _cases(self, cases: Sequence[Syntax], subject: Node) -> Iterator[tuple[Node, Node]]:
        tests: list[Node] = []
        for case in cases:
            value = case["value"]
            tests.append(Node(Op.COMPARE, "==", (subject, self.lower(value))) if value else _TRUE)
            if statements := [each for each in case.children if each is not value]:
                test = _TRUE if any(each is _TRUE for each in tests) else Node(Op.OR, "", tests)
                yield test, Node(Op.BLOCK, "", self.body(statements))
                tests = []

    def _try(self, node: Syntax) -> Node:
        attempt = self.lower(node["body"])
        catches = [self._catch(node["handler"], attempt)] if node["handler"] else []
        final = self.lower(node["finalizer"]["body"])
        return Node(Op.TRY, "", (attempt, EMPTY_BLOCK, final, *catches), self.at(node))

    def _catch(self, node: Syntax, attempt: Node) -> Node:
        self.scopes.enter_block()
        error, steps = Node(Op.NAME, self.scopes.temporary()), []
        if pattern := node["parameter"]:
            for name in names_in(pattern):
                self.scopes.declare(name, in_block=True)
            steps.append(self.assign(pattern, error))
        name, body = self.scopes.lookup(pattern.text), self.lower(node["body"])
        self.scopes.leave_block()
        self._note_handler(node, node, attempt, body, name)
        return Node(Op.CATCH, "", (Node(Op.BLOCK, "", [*steps, body]), error), self.at(node))

    def _call(self, node: Syntax) -> Node:
        call, keyword = self.call(node), node.child(0)["property"]
        callback = call.args[1] if keyword.text == "catch" and len(call.args) == 2 else NOTHING
        if isinstance(callback, Function):
            name = callback.parameters[0].text if callback.parameters else ""
            body = Node(Op.BLOCK, "", callback.args)
            self._note_handler(node, keyword, call.args[0].args[0], body, name)
        return call

    def _note_handler(
        self, node: Syntax, keyword: Syntax, attempt: Node, body: Node, name: str
    ) -> None:
        outside = (each.field for each in node.parent.outward())
        handler = ErrorHandler(
            position=self.at(keyword),
            end_line=self.source.line(node.end - 1),
            attempt=attempt,
            body=body,
            name=name,
            function=self.scopes.function.name,
            is_callback=node is not keyword,
            is_cleanup=not {"handler", "finalizer"}.isdisjoint(outside),
        )
        self.handlers.append(handler)


def declared_names(declaration: Syntax) -> Iterator[str]:
    if declaration.type in _VARIABLES:
        for declarator in declaration.children:
            yield from names_in(declarator["name"])
    elif declaration.type in NAMED:
        yield declaration["name"].text


STATEMENTS: Lowerings = {
    **dict.fromkeys(_VARIABLES, Statements._variables),
    **dict.fromkeys(("for_statement", "while_statement", "do_statement"), Statements._loop),
    "statement_block": Statements._block,
    "expression_statement": Statements._expression,
    "return_statement": Statements._return,
    "throw_statement": Statements._throw,
    "if_statement": Statements._if,
    "for_in_statement": Statements._for_each,
    "switch_statement": Statements._switch,
    "try_statement": Statements._try,
    "call_expression": Statements._call,
    "break_statement": lambda _lowering, _node: Node(Op.BREAK),
    "continue_statement": lambda _lowering, _node: Node(Op.CONTINUE),
    "labeled_statement": lambda self, node: Node(Op.SWITCH, "", (self.lower(node["body"]),)),
}
