"""UTF-8 for file names and pipes, whatever the locale."""

import io
import locale
import os
import sys


def restart_unless_utf8() -> None:
    """git, links and config use UTF-8 file names, which Python must be set to at startup.

    Windows and macOS always use UTF-8 for names, so they never restart.
    """
    if sys.getfilesystemencoding() == "utf-8" or not sys.executable:
        return
    os.environ.setdefault("PYTHONIOENCODING", locale.getencoding())  # a terminal's
    arguments = [sys.executable, "-X", "utf8", *sys.orig_argv[1:]]
    os.execv(sys.executable, list(map(_in_utf8, arguments)))


def _in_utf8(argument: str) -> bytes:
    """Text that was typed in the locale's encoding is converted. A file's name never is."""
    given = os.fsencode(argument)
    try:
        given.decode("utf-8")
    except UnicodeDecodeError:
        return given if os.path.lexists(given) else argument.encode("utf-8", "surrogateescape")
    return given


def set_up_streams() -> None:
    """Pipes and files carry the same bytes on every system. A terminal keeps its own encoding."""
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            newline = None if stream.isatty() or stream is sys.stdin else "\n"
            stream.reconfigure(encoding=encoding, errors="backslashreplace", newline=newline)
