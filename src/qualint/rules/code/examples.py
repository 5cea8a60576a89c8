"""Short ways to write an example that has one file."""

from qualint.model import Example


def python(*lines: str, config: str = "") -> Example:
    return Example({"app.py": text(*lines)}, config)


def script(*lines: str, config: str = "") -> Example:
    return Example({"app.js": text(*lines)}, config)


def text(*lines: str) -> str:
    return "".join(f"{line}\n" for line in lines)
