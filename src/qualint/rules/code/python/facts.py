"""What one file tells the cross-file rules. Functions and classes go by absolute dotted names."""

from msgspec import Struct

from qualint.model import Finding

# Labels say where a value comes from. A parameter's label is its name after `PARAMETER`.
REQUEST = "request"  # the request itself, and so all of its parts
BODY = "body"
QUERY = "query"
OTHER_INPUT = "input"  # headers, cookies, file names
PARAMETER = "$"


class Handoff(Struct, frozen=True, array_like=True):
    """A call or decorator that might validate what it gets."""

    callee: str  # empty if it is not a name that can be looked up
    # Each argument's position or keyword, with its labels. A decorator's is the keyword "".
    arguments: tuple[tuple[int | str, tuple[str, ...]], ...]
    named_as_validator: bool  # the verdict if the callee is not found
    sees_request: bool = False  # it can read Flask's global request without being given it


class Flow(Struct, frozen=True, array_like=True):
    """Where a function, with those nested in it, sends the values that it has."""

    parameters: tuple[str, ...] = ()  # without `self`
    validated: tuple[str, ...] = ()  # the labels that it certainly validates
    handoffs: tuple[Handoff, ...] = ()
    returns_body: bool = False  # parsed, as a helper such as `read_payload()` does


class Suspect(Struct, frozen=True, array_like=True):
    """A finding that other files may confirm or clear."""

    finding: Finding
    function: str
    needs_route: bool  # it stands only if some file routes requests to the function
    label: str = ""  # it falls if `flow` validates the values with this label
    flow: Flow = Flow()
    reader: str = ""  # it stands only if this function, of another file, returns the body
    rests_on_callers: bool = False  # it is only a warning if some file uses the function


class Route(Struct, frozen=True, array_like=True):
    """A function that is given to a router, inside these wrappers."""

    handler: str
    wrappers: tuple[str, ...]


class PythonFacts(Struct, frozen=True, array_like=True):
    routes: tuple[Route, ...] = ()
    suspects: tuple[Suspect, ...] = ()
    used_names: bytes = b""  # see `callers.used_names`


class Definitions(Struct, frozen=True, array_like=True):
    """What a module offers. Worked out only for modules that a suspect's calls lead to."""

    functions: dict[str, Flow] = {}  # methods too, as `Class.method`
    bases: dict[str, tuple[str, ...]] = {}  # of each class
    aliases: dict[str, str] = {}  # what each import stands for, and the class of each instance
    stars: tuple[str, ...] = ()
