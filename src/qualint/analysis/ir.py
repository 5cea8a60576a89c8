"""The intermediate representation (IR) that the Python and JS/TS front ends both produce."""

from collections.abc import Iterator, Sequence
from typing import Final

from msgspec import Struct

COLUMN_BITS: Final = 16
MAX_COLUMN: Final = (1 << COLUMN_BITS) - 1


class Op:
    """Node kinds, with each one's `text` and `args`. Plain ints, since enum look-ups are slow."""

    # Expressions. Summary terms use these too.
    UNKNOWN: Final = 0  # args: anything that is evaluated inside it
    NAME: Final = 1
    STRING: Final = 2
    CONSTANT: Final = 3  # a number, `true` or `false`
    NULL: Final = 4
    REGEX: Final = 5
    ATTRIBUTE: Final = 6  # text: the name; (object)
    INDEX: Final = 7  # text: the key, if it is a literal; (object, key)
    SLICE: Final = 8  # (object)
    CALL: Final = 9  # text: "new", "tag" or ""; (callee, *arguments)
    KEYWORD: Final = 10  # a named argument or a field. text: the name; (value)
    SPREAD: Final = 11  # text: "*" or "**"; (value)
    CONCAT: Final = 12  # `+`, an f-string or a template literal
    PERCENT: Final = 13  # Python's `%`; (template, values)
    ARITHMETIC: Final = 14  # text: the operator
    COMPARE: Final = 15  # text: "==", "<", "in" or "instanceof"; (left, right)
    NOT: Final = 16
    AND: Final = 17
    OR: Final = 18  # text: "??" for JavaScript's null-coalescing form
    LIST: Final = 19  # text: "filtered" if it may be empty because nothing matched
    RECORD: Final = 20  # a dict or object literal, of KEYWORD and SPREAD
    AWAIT: Final = 21
    ITEM: Final = 22  # any element of (iterable)
    IMPORT: Final = 23  # text: the module specifier
    FUNCTION: Final = 24
    CLASS: Final = 25  # (LIST of bases, LIST of decorators, *KEYWORD members)
    TYPE: Final = 26  # text: a `TypeKind`, with "?" if optional; (class, *metadata or fields)
    PARAMETER: Final = 27  # text: the name, after "*" or "**"; (type, default, *decorators)
    # Expressions that the flow pass removes.
    CHOICE: Final = 28  # (test, then, else)
    ASSIGN: Final = 29  # (target, value, TYPE if the target has one)
    SEQUENCE: Final = 30  # has the value of the last of its args
    PRESENT: Final = 31  # the object before `?.`, or with text "!" a non-null assertion
    COMPREHENSION: Final = 32  # (*assignments and tests, element)
    YIELD: Final = 33  # text: "*" if it yields the items of its (value)
    # Statements.
    BLOCK: Final = 34
    DISCARD: Final = 35  # an expression statement
    IF: Final = 36  # (test, then, else)
    LOOP: Final = 37  # text: the names that it assigns; (test, body, else)
    SWITCH: Final = 38  # a block that `break` leaves
    TRY: Final = 39  # (body, else, finally, *CATCH)
    CATCH: Final = 40  # text: the types, or "" for all; (body, NAME if it has one)
    RETURN: Final = 41
    THROW: Final = 42
    BREAK: Final = 43
    CONTINUE: Final = 44
    # Only in summaries.
    JOIN: Final = 45  # any one of its args
    GUARD: Final = 46  # a narrowed value. text: a `Guard`; (value, evidence)
    UPDATED: Final = 47  # an object with a field set. text: the field; (object, value, key)
    VARIABLE: Final = 48  # a name of an enclosing function, of the module, or a built-in
    CAUGHT: Final = 49  # text: as for CATCH
    RETURNED: Final = 50  # text: why it is null, if it is; (value)
    FIELD: Final = 51  # a value that a method stores in `self`. text: the method's key; (value)


class TypeKind:
    SCALAR: Final = "scalar"  # cannot hold free text: numbers, dates, unions of literals
    TEXT: Final = "text"
    ANY: Final = "any"  # also a dict of anything
    TUPLE: Final = "tuple"
    LIST: Final = "list"
    OBJECT: Final = "object"


class Node(Struct, frozen=True, gc=False):
    op: int
    text: str = ""
    args: Sequence["Node"] = ()
    position: int = 0  # see `position()`
    name_position: int = 0  # of the part after the dot, where findings point there

    def walk(self) -> Iterator["Node"]:
        """This node and all inside it, except the bodies of nested functions."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            if node.op != Op.FUNCTION:
                pending += reversed(node.args)


NOTHING: Final = Node(Op.UNKNOWN)
EMPTY_BLOCK: Final = Node(Op.BLOCK)


class Function(Node, frozen=True, gc=False):
    """`text` is the qualified name, and `args` is the body."""

    parameters: Sequence[Node] = ()
    decorators: Sequence[Node] = ()
    returns: Node = NOTHING  # the declared type
    assignments: dict[str, int] = {}  # its local names, with how often each is assigned
    receiver: str = ""  # "instance" or "class" if the first parameter is `self`, `this` or `cls`
    traits: frozenset[str] = frozenset()  # see `Trait`
    digest: int = 0  # of its source text


class Trait:
    ASYNC: Final = "async"
    PROMISE: Final = "promise"  # it is declared to return one
    GENERATOR: Final = "generator"
    OVERLOADED: Final = "overloaded"
    PROPERTY: Final = "property"
    EMPTY: Final = "empty"  # no statement and no comment
    INLINE: Final = "inline"  # a callback that has run by the time its call returns
    MARKUP: Final = "markup"  # it holds JSX


class ErrorHandler(Struct, kw_only=True):
    """An `except` or `catch` clause, or a callback of a promise's `.catch()`."""

    position: int  # of the keyword
    end_line: int
    attempt: Node  # what was tried
    body: Node
    name: str  # of the error, if it has one
    types: tuple[str, ...] = ()  # empty if it catches everything
    function: str = ""
    is_callback: bool = False
    is_bare: bool = False  # Python's `except:`, which also catches Ctrl-C and `sys.exit`
    has_else: bool = False
    is_cleanup: bool = False  # inside another handler, or a `finally`


class Module(Struct, kw_only=True):
    is_python: bool
    body: Function
    exports: dict[str, Node] = {}  # of an ES module
    star_imports: list[str] = []  # modules whose names it imports or re-exports wholesale
    imports: list[str] = []
    handlers: list[ErrorHandler] = []


def position(line: int, column: int) -> int:
    return line << COLUMN_BITS | min(column, MAX_COLUMN)


def line_and_column(packed: int) -> tuple[int, int]:
    return packed >> COLUMN_BITS, packed & MAX_COLUMN


def for_each(start: Node, item: Node, loop: Node) -> Node:
    """The item also comes before the loop, since no test lies between the items and that use."""
    return Node(Op.BLOCK, "", (start, Node(Op.SEQUENCE, "", (item,)), loop))


def dotted(node: Node) -> str:
    """`a.b.c` for a chain of names and calls, with `?` for a start that has no name."""
    if node.op == Op.ATTRIBUTE:
        return f"{dotted(node.args[0])}.{node.text}"
    if node.op in (Op.CALL, Op.PRESENT, Op.AWAIT):
        return dotted(node.args[0])
    return node.text.partition("#")[0] if node.op == Op.NAME else "?"
