"""Short ways to write an example that has one file."""

from qualint.model import Example


def python(*lines: str, config: str = "") -> Example:
    return Example({"app.py": text(*lines)}, config)


def script(*lines: str, config: str = "") -> Example:
    return Example({"app.js": text(*lines)}, config)


def text(*lines: str) -> str:
    return "".join(f"{line}\n" for line in lines)


def flask(*body: str, route: str = '@app.get("/books")', imports: str = "") -> Example:
    """A Flask handler with this body."""
    head = [*filter(None, [imports]), "from flask import Flask, request", ""]
    lines = (f"    {line}" for line in body)
    return python(*head, "app = Flask(__name__)", "", route, "def books():", *lines)


def express(*body: str, method: str = "get", imports: str = "") -> Example:
    """An Express handler with this body."""
    head = [*filter(None, [imports]), 'const app = require("express")();', ""]
    route = f'app.{method}("/books", async (req, res) => {{'
    return script(*head, route, *(f"  {line}" for line in body), "});")
