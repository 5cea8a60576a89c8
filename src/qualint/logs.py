"""The log, for code that the hook runs: most runs log nothing, and need not import `logging`."""

import sys

_NAME = "qualint"


def show(verbosity: int) -> None:
    """Sends the log to standard error: INFO for 1, and DEBUG for more."""
    import logging

    logging.basicConfig(format="%(levelname)s %(message)s")
    logging.getLogger(_NAME).setLevel(logging.INFO if verbosity == 1 else logging.DEBUG)


def warning(message: str, *values: object) -> None:
    import logging

    logging.getLogger(_NAME).warning(message, *values)


def info(message: str, *values: object) -> None:
    if logging := sys.modules.get("logging"):  # otherwise logging was never enabled
        logging.getLogger(_NAME).info(message, *values)


def traceback(message: str, error: BaseException) -> None:
    """At level DEBUG."""
    if logging := sys.modules.get("logging"):
        logging.getLogger(_NAME).debug("%s", message, exc_info=error)
