"""The evidence that a value may be null or empty."""

from typing import Final

from msgspec import Struct

from qualint.analysis.ir import Op
from qualint.analysis.values import Ref
from qualint.model import Location


class Cause:
    """Why a value may be missing, in the words of a finding. `{}` is the language's null."""

    SHOWN: Final = "is {} in this branch"
    TESTED: Final = "can still be {} after the test above"
    ASSIGNED: Final = "is still {} on some paths"
    UNSET: Final = "is not set if the `try` above fails"
    FAILED: Final = "is {} if the call fails"
    LOOKUP: Final = "is {} when nothing is found"
    RETURNED: Final = "is {} after a miss or a failure"
    DECLARED: Final = "is declared to be possibly {}"
    OPTIONAL: Final = "is optional"
    REQUEST: Final = "is {} when the client leaves it out"
    NO_ITEM: Final = "is {} when the list is empty"
    NO_RESPONSE: Final = "is {} when the server never answered"
    EMPTY: Final = "is empty when nothing is found"
    BLANK: Final = "is empty if the text is blank"


class Missing(Struct, frozen=True):
    cause: str
    origin: Ref  # the call or value in the function that uses it
    key: str = ""  # a `Lookup.key`, a `Guard`, "failure", "filled", "table" or "setting"
    is_tested: bool = False  # the code itself allows for a miss, and goes on
    is_certain: bool = True
    is_declared: bool = False  # a function's result type allows for it
    steps: tuple[Location, ...] = ()  # how it got to `origin`
    search: Ref | None = None  # the library's call, which may be inside `origin`'s function


def is_optional(parameter: Ref) -> bool:
    default = parameter.arg(1)
    if default.op == Op.CALL:  # as in `token: str = Header(None)`
        return any((each.args or [each])[0].op == Op.NULL for each in default.args[1:2])
    return parameter.arg().text.endswith("?") and default.op in (Op.NULL, Op.UNKNOWN)
