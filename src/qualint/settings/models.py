"""Library models: what the analysis knows about code that it cannot see.

The built-in files in `analysis/models` and the `code.models` table of a config have this form.
"""

from typing import Annotated, Literal

from msgspec import Meta, field

from qualint.settings.base import Section

Names = Annotated[
    tuple[str, ...],
    Meta(
        description="Qualified names, such as `requests.Session().get`. `*` matches any text"
        " before the last dot, and `{a,b}` matches either word."
    ),
]
Arguments = Annotated[
    tuple[int | str, ...],
    Meta(description="Positions from 0, keyword names, `receiver`, or `all` for every argument."),
]
SinkKind = Literal["sql", "shell", "code", "path", "url", "redirect", "response"]
RequestPart = Literal["body", "query", "path"]
SourceKind = Literal[
    "body",
    "raw",
    "query",
    "path",
    "url",
    "header",
    "input",
    "form-field",
    "outside",
    "file",
    "request",
    "response",
    "error",
    "system-error",
]


class EntryPoint(Section, frozen=True):
    """Functions that a framework calls with a request. Every condition that is given must hold."""

    decorators: Names = ()
    calls: Annotated[Names, Meta(description="Calls that register a handler.")] = ()
    bases: Annotated[Names, Meta(description="Base classes of the handler's class.")] = ()
    owners: Annotated[tuple[str, ...], Meta(description="Names of the object that has it.")] = ()
    functions: Annotated[tuple[str, ...], Meta(description="Function or export names.")] = ()
    files: Annotated[tuple[str, ...], Meta(description="Globs for the exporting file.")] = ()
    directive: Annotated[str, Meta(description="A directive such as `use server`.")] = ""
    imports: Annotated[tuple[str, ...], Meta(description="The file imports one of these.")] = ()
    event: Annotated[str, Meta(description="The first argument of the registering call.")] = ""
    signature: Annotated[
        tuple[str, ...], Meta(description="The first parameters' names, each as `req|request`.")
    ] = ()
    parameters: Annotated[
        tuple[str, ...], Meta(description="The qualified name of each first parameter's value.")
    ] = ()
    other_parameters: Annotated[str, Meta(description="The same, for all the others.")] = ""
    typed: Annotated[bool, Meta(description="Annotations say what each parameter holds.")] = False
    returns_response: bool = True
    role: Annotated[
        Literal["handler", "unrouted", "middleware", "error-handler"],
        Meta(description="`unrouted`: it looks like a handler, and its route is elsewhere."),
    ] = "handler"


class TaintSource(Section, frozen=True):
    """Values, or calls that return values, which come from outside the program."""

    names: Names
    kind: SourceKind = "input"
    optional: Annotated[bool, Meta(description="Its fields are null when absent.")] = False
    form: Annotated[bool, Meta(description="A body whose fields are always text.")] = False
    safe_for: tuple[SinkKind, ...] = ()
    certain: Annotated[bool, Meta(description="If false, its findings are warnings.")] = True


class Sink(Section, frozen=True):
    """Calls that do harm when they are given such a value."""

    names: Names
    kind: SinkKind
    arguments: Arguments = (0,)
    needs: Annotated[str, Meta(description="An option that must be true, such as `shell`.")] = ""
    unless: Annotated[str, Meta(description="An option that makes it safe, such as `root`.")] = ""
    text: Annotated[
        Literal["any", "fragment", "statement", "column"],
        Meta(
            description="The SQL that it takes. A fragment or statement must look like one."
            " A path sink marked `fragment` also takes an open file, so the path must be built."
        ),
    ] = "any"
    certain: Annotated[bool, Meta(description="If false, its findings are warnings.")] = True


class Sanitizer(Section, frozen=True):
    """Calls whose result is safe for some sinks."""

    names: Names
    kinds: Annotated[tuple[SinkKind, ...], Meta(description="Default: all sinks.")] = ()


class Propagator(Section, frozen=True):
    """Calls whose result holds what they are given."""

    names: Names
    arguments: Arguments = ("all",)
    effect: Literal[
        "text",
        "copy",
        "parse",
        "field",
        "last",
        "keys",
        "entries",
        "zip",
        "match",
        "join-path",
        "resolve-path",
    ] = "text"


class Validator(Section, frozen=True):
    """Calls, decorators and middleware that check a value against a schema."""

    names: Names
    arguments: Annotated[Arguments, Meta(description="Empty if it reads the request.")] = ("all",)
    parts: Annotated[
        tuple[RequestPart, ...], Meta(description="What it checks, if its arguments do not say.")
    ] = ()
    excluding: Names = ()


class Lookup(Section, frozen=True):
    """Calls that return null, or an empty list, when they find nothing."""

    names: Names
    result: Literal["null", "empty", "blank"] = "null"
    key: Literal[
        "value", "pattern", "query", "predicate", "environment", "default", "uncertain", "guess"
    ] = "value"
    default: Annotated[Arguments, Meta(description="Arguments that rule out a miss.")] = ()
    awaited: Annotated[bool, Meta(description="It returns a promise of the result.")] = False


class Raises(Section, frozen=True):
    """Calls that raise when outside data is malformed."""

    names: Names
    errors: Annotated[tuple[str, ...], Meta(description="The types that catch it.")] = ()
    arguments: Arguments = (0,)
    needs: Annotated[Arguments, Meta(description="It raises only if given one of these.")] = ()
    unless: Annotated[Arguments, Meta(description="It does not if given one of these.")] = ()


class Timeout(Section, frozen=True):
    """Calls that wait for the network."""

    names: Names
    arguments: Annotated[Arguments, Meta(description="Where the limit is given.")] = ("timeout",)
    default: Annotated[
        Literal["none", "instance", "socket", "limited"],
        Meta(description="Where the limit comes from if the call gives none."),
    ] = "none"
    certain: Annotated[bool, Meta(description="Nothing else can set a limit.")] = False


class Model(Section, frozen=True):
    """What qualint knows about one library, or about a project's own framework."""

    language: Literal["python", "javascript", "both"] = "both"
    packages: Annotated[tuple[str, ...], Meta(description="The packages that it covers.")] = ()
    frameworks: Annotated[
        tuple[str, ...],
        Meta(description="Web frameworks to name in the report if none covers them."),
    ] = ()
    aliases: Annotated[dict[str, Names], Meta(description="Other names for each name.")] = field(
        default_factory=dict
    )
    entry_points: tuple[EntryPoint, ...] = ()
    sources: tuple[TaintSource, ...] = ()
    sinks: tuple[Sink, ...] = ()
    sanitizers: tuple[Sanitizer, ...] = ()
    propagators: tuple[Propagator, ...] = ()
    validators: tuple[Validator, ...] = ()
    lookups: tuple[Lookup, ...] = ()
    raises: tuple[Raises, ...] = ()
    timeouts: tuple[Timeout, ...] = ()
    never_returns: Names = ()
    coroutines: Annotated[Names, Meta(description="Calls that must be awaited.")] = ()
    lazy: Annotated[Names, Meta(description="Queries that run only once awaited.")] = ()
    rejects_null: Annotated[Names, Meta(description="Calls that fail if given null.")] = ()
    wrappers: Annotated[Names, Meta(description="Calls that stand for their first argument.")] = ()
    instances: Annotated[
        Names, Meta(description="Calls that return an object of the class that they name.")
    ] = ()
