"""Taint: a value that came from outside, with the steps that it took."""

from collections.abc import Iterable
from itertools import chain
from operator import attrgetter
from typing import Final, get_args

from msgspec import Struct
from msgspec.structs import replace

from qualint.analysis.ir import Op
from qualint.analysis.values import Ref, first
from qualint.model import Location
from qualint.settings.models import SinkKind

ALL_SINKS: Final = frozenset(get_args(SinkKind))
REQUEST_DATA: Final = frozenset(
    {"body", "raw", "query", "path", "url", "header", "input", "form-field"}
)
ERROR_TEXT: Final = frozenset({"error", "system-error"})
# Only found when every run-time value counts as a source.
PARAMETER: Final = "parameter"
UNKNOWN_VALUE: Final = "unknown"

KEYS: Final = "#keys"  # a field that means the keys of a dict or an object
FROM_REQUEST: Final = "request data"  # the note on the first step of a flow

_MAX_TAINTS = 24  # of one value


class Role:
    """What a step did with the value."""

    PASSED: Final = "passed"
    RETURNED: Final = "returned"
    BUILT: Final = "built"  # put into a string
    JOINED: Final = "joined"  # put into a path
    RESOLVED: Final = "resolved"  # made an absolute path with no `..`


class Step(Struct, frozen=True):
    ref: Ref
    role: str
    part: int = 0  # for BUILT: the index among the parts of the string
    callee: str = ""
    end: Ref | None = None  # for RETURNED: the `return` statement


class Taint(Struct, frozen=True):
    kind: str
    source: Ref
    field: tuple[str, ...] = ()  # the part of the source that is meant
    safe_for: frozenset[str] = frozenset()
    is_certain: bool = True  # False if unknown code on the way may have made it safe
    steps: tuple[Step, ...] = ()
    read: Ref | None = None  # where the field is read, if that is apart from the source
    built: str = ""  # the place where it is first put into a string

    def then(self, step: Step) -> "Taint":
        built = self.built or (step.ref.place if step.role == Role.BUILT else "")
        return replace(self, steps=(*self.steps, step), built=built)

    def made_safe(self, sinks: Iterable[str]) -> "Taint":
        return replace(self, safe_for=self.safe_for.union(sinks))

    def doubted(self) -> "Taint":
        return replace(self, is_certain=False)

    def at(self, *roles: str) -> list[Ref]:
        """The places of its steps of these roles."""
        return [step.ref for step in self.steps if step.role in roles]

    @property
    def name(self) -> str:
        """Of the field that is meant, or else of the source itself."""
        return (self.source.text, *self.field)[-1]

    @property
    def shown(self) -> str:
        """The source as code, with the field that was read from it."""
        source = str(self.source)
        if self.read and str(self.read).startswith(source):
            return str(self.read)
        form = '["{}"]' if self.source.is_python and self.source.op != Op.PARAMETER else ".{}"
        fields = [form.format(name) for name in self.field if is_named(name) and name not in source]
        return "".join([source.removeprefix("..."), *fields[:2]]).lstrip(".") or "a value"

    def flow(self, sink: Ref, origin: str, harm: str) -> tuple[Location, ...]:
        """The places to show: the source, each step, and the sink."""
        reads = (self.read, self.source, *(step.ref for step in self.steps))
        start = first(ref for ref in reads if ref and ref.position) or sink
        places = [start.location(origin)]
        places += filter(None, map(_location, self.steps))
        places.append(sink.location(harm))
        kept = places[:1]
        for place in places[1:-1]:
            kept += [place] if place != kept[-1] else []
        return (*kept, places[-1])


Taints = tuple[Taint, ...]
Fields = tuple[str, ...]  # the part of a value that is wanted: ("b", "c") for `value.b.c`
# The same for two taints that differ only in their steps.
identity = attrgetter(
    "kind",
    "source.frame.file.path",
    "source.term.position",
    "field",
    "safe_for",
    "is_certain",
    "built",
)


def identities(taints: Taints) -> frozenset[object]:
    return frozenset(map(identity, taints))


def union(groups: Iterable[Iterable[Taint]]) -> Taints:
    """Past the limit, a taint is dropped only if one of the same kind and safety is kept."""
    taints = list(chain.from_iterable(groups))
    if len(taints) < 2:
        return tuple(taints)
    distinct: dict[object, Taint] = {}
    for taint in {id(each): each for each in taints}.values():  # branches mostly share theirs
        distinct.setdefault(identity(taint), taint)
    ranked = sorted(distinct.values(), key=lambda each: (len(each.safe_for), not each.is_certain))
    others = {(t.kind, t.safe_for, t.is_certain): t for t in ranked[_MAX_TAINTS:]}
    return (*ranked[:_MAX_TAINTS], *others.values())


def is_named(field: str) -> bool:
    """Unlike a position in a list, or any item."""
    return field[:1].isidentifier()


def doubted(found: Taints) -> Taints:
    return tuple([taint.doubted() for taint in found])


def _location(step: Step) -> Location | None:
    ref = step.end or step.ref
    return ref.location(_note(step)) if ref.position else None


def _note(step: Step) -> str:
    if step.role == Role.PASSED:
        return f"passed to `{step.callee}`"
    if step.role == Role.RETURNED:
        return f"returned by `{step.callee}`"
    return "put into a string" if step.role == Role.BUILT else "made into a path"
