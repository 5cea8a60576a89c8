"""A large stack, for deeply nested input.

Native parsers recurse on the C stack, and overflowing it kills the process. A thread is the
portable way to get a larger one. Its memory is only reserved until it is used.
"""

import sys
import threading
from collections.abc import Callable
from typing import TypeVar

from qualint.workspace.files import MEBIBYTE

Value = TypeVar("Value")

_STACK_BYTES = 255 * MEBIBYTE  # Windows takes less than 256
_RECURSION_LIMIT = 100_000


def on_deep_stack(work: Callable[[], Value]) -> Value:
    values: list[Value] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            values.append(work())
        except BaseException as error:
            errors.append(error)

    usual_limit, usual_size = sys.getrecursionlimit(), threading.stack_size(_STACK_BYTES)
    sys.setrecursionlimit(_RECURSION_LIMIT)
    try:
        thread = threading.Thread(target=run, daemon=True)  # Ctrl-C need not wait for it
        thread.start()
    finally:
        threading.stack_size(usual_size)
    thread.join()
    sys.setrecursionlimit(usual_limit)
    if errors:
        raise errors[0]
    return values[0]
