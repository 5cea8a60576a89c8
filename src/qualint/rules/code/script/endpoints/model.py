"""What one file tells the others. A term is named by its index in `Module.terms`; 0 is nothing."""

from enum import IntEnum

from msgspec import Struct

WHOLE_EXPORT = "="  # the key of `module.exports = ..` among a module's fields
SCHEMA_PACKAGES = (
    *("zod", "joi", "@hapi/joi", "yup", "valibot", "@valibot/valibot"),
    *("superstruct", "@sinclair/typebox"),
)


class Part(IntEnum):
    """A part of a request."""

    WHOLE = 0
    BODY = 1
    QUERY = 2  # and the path
    HEADERS = 3  # and cookies
    OTHER = 4


class Kind(IntEnum):
    OPAQUE = 0
    IMPORT = 1  # `name` is the module
    MEMBER = 2  # `name` of `of`
    CALL = 3  # of `of`, with `items`; also `new`
    FUNCTION = 4  # `items` are what it returns
    PARAMETER = 5  # of the function `of`
    LIST = 6
    OBJECT = 7  # `items` are spread into it
    CLASS = 8  # `items` are its bases
    MODULE = 9  # `items` are re-exported
    TEXT = 10


class Read(Struct, frozen=True, array_like=True):
    part: Part
    text: str
    line: int
    column: int
    is_call: bool = False  # `request.json()`, not `request.body`
    is_parsed: bool = False  # by `JSON.parse`, so it counts even where the route keeps raw bytes

    @property
    def is_stream(self) -> bool:
        """In the Fetch API, where `request.body` is not the parsed body."""
        return self.part is Part.BODY and not self.is_call


class Pass(Struct, frozen=True, array_like=True):
    """Data from a function's `parameter` is given to `callee` as its `argument`."""

    parameter: int
    part: Part
    callee: int  # 0 for a schema's own method
    argument: int


class Term(Struct, array_like=True, omit_defaults=True):
    kind: Kind = Kind.OPAQUE
    name: str = ""
    of: int = 0
    items: tuple[int, ...] = ()
    fields: dict[str, int] = {}
    alias: str = ""  # the variable that holds it
    # Of a function.
    passes: tuple[Pass, ...] = ()
    reads: tuple[Read, ...] = ()  # the first of each part, from its first parameter
    has_handler_shape: bool = False
    # Of a class: those on its fields.
    decorators: tuple[int, ...] = ()

    def read(self, part: Part) -> Read | None:
        return next((each for each in self.reads if each.part is part), None)


class Route(Struct, frozen=True, array_like=True):
    router: int
    method: str
    path: str  # empty if it is computed
    chain: tuple[int, ...]
    order: int = 0
    is_fetch: bool = False  # its handler gets a Fetch API request, whose `body` is a stream


class Mount(Struct, frozen=True, array_like=True):
    """`router.use(path, ...items)`: middleware for later routes, and other routers."""

    router: int
    path: str
    items: tuple[int, ...]
    order: int


class Input(Struct, frozen=True, array_like=True):
    """A NestJS parameter such as `@Body() dto: Dto`."""

    read: Read
    method: int
    parameter: int
    type: int
    pipes: tuple[int, ...]  # its own, its method's and its controller's


class Module(Struct, array_like=True):
    terms: list[Term]
    exports: int
    routes: list[Route]
    mounts: list[Mount]
    inputs: list[Input]
    global_pipes: list[int]
    applications: list[int]  # the modules given to `NestFactory.create`

    @property
    def serves(self) -> bool:
        has_handler = any(term.has_handler_shape and term.reads for term in self.terms)
        return has_handler or self.wires or bool(self.routes or self.inputs)

    @property
    def wires(self) -> bool:
        return bool(self.mounts or self.global_pipes or self.applications)

    @property
    def imports(self) -> tuple[str, ...]:
        return tuple(term.name for term in self.terms if term.kind is Kind.IMPORT)
