"""Where requests go, and the key that goes with them."""

import io
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from qualint.errors import QualintError
from qualint.research.extra import require
from qualint.settings.screen import Provider
from qualint.workspace.files import MEBIBYTE, read_text


class _Service(NamedTuple):
    key_variable: str
    url_variable: str
    default_url: str
    needs_key: bool


_SERVICES = {
    "groq": _Service("GROQ_API_KEY", "GROQ_BASE_URL", "https://api.groq.com", True),
    "claude": _Service(
        "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "https://api.anthropic.com", True
    ),
    "ollama": _Service("OLLAMA_API_KEY", "OLLAMA_HOST", "http://127.0.0.1:11434", False),
    # No default: papers meant for a local server must not go to a hosted one by mistake.
    "openai": _Service("OPENAI_API_KEY", "OPENAI_BASE_URL", "", False),
}
_OLLAMA_PORT = 11434
# The server listens on these, and a client on the same machine connects through loopback.
_ALL_INTERFACES = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "[::]": "[::1]"}
_SHORTEST_SECRET = 8  # a local server's key may be a word such as `x`, and that is not hidden


class Environment:
    """The process's variables, then those in the project's .env file."""

    def __init__(self, dotenv: Path) -> None:
        self._saved: dict[str, str | None] = {}
        if dotenv.is_file():
            require("dotenv")
            from dotenv import dotenv_values

            text = read_text(dotenv, MEBIBYTE)
            self._saved = dotenv_values(stream=io.StringIO(text), interpolate=False)

    def value(self, name: str) -> str:
        """Empty if it is not set."""
        return (os.environ.get(name) or self._saved.get(name) or "").strip()


@dataclass(frozen=True)
class Endpoint:
    provider: Provider
    url: str = field(default="", repr=False)
    key: str = field(default="", repr=False)

    @property
    def host(self) -> str:
        """Safe to show: a URL's other parts may hold a password or token."""
        return urlsplit(self.url).netloc.rpartition("@")[2]

    @property
    def key_variable(self) -> str:
        return _SERVICES[self.provider].key_variable

    def check(self) -> None:
        """Raises unless a request can be made."""
        service = _SERVICES[self.provider]
        if not self.url:
            raise QualintError(
                f"The provider `{self.provider}` needs an address, such as "
                f"http://localhost:8000/v1. Give --base-url or set {service.url_variable}."
            )
        if service.needs_key and not self.key:
            raise QualintError(
                f"{service.key_variable} is not set. Put it in the environment or in the "
                "project's .env file, or screen without a model: --provider none."
            )
        if not (self.key.isascii() and self.key.isprintable()):
            raise QualintError(f"{service.key_variable} contains a non-ASCII or control character.")

    def redact(self, text: str) -> str:
        """Servers echo keys in their errors."""
        for secret in (self.key, urlsplit(self.url).password or ""):
            if len(secret) >= _SHORTEST_SECRET:
                text = text.replace(secret, "[key]")
        return text


def find_endpoint(
    provider: Provider, environment: Environment, given_url: str | None, configured_url: str | None
) -> Endpoint:
    if provider == "none":
        return Endpoint(provider)
    service = _SERVICES[provider]
    url = given_url or environment.value(service.url_variable) or configured_url
    url = _complete(provider, url) if url else service.default_url
    return Endpoint(provider, url, environment.value(service.key_variable))


def endpoint_at(provider: Provider, url: str) -> Endpoint:
    return Endpoint(provider, _complete(provider, url))


def without_secrets(url: str) -> str:
    """The address without its user, password and query, which may hold a key."""
    return re.sub(r"^(\w+://)?[^/]*@", r"\1", re.split("[?#]", url)[0])


def _complete(provider: Provider, url: str) -> str:
    problem = f"The address of the provider `{provider}` is not an http:// or https:// URL."
    try:
        parts = urlsplit(_ollama_url(url) if provider == "ollama" else url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError as error:
        raise QualintError(problem) from error
    if not valid:
        raise QualintError(problem)
    return parts.geturl().rstrip("/")


def _ollama_url(value: str) -> str:
    """As Ollama reads OLLAMA_HOST, in which the scheme, host, port and path are all optional."""
    value = value.strip().strip("\"'").strip()
    scheme, has_scheme, rest = value.partition("://")
    if not has_scheme:
        scheme, rest = "https" if value.rstrip("/").lower() == "ollama.com" else "http", value
    address, slash, path = rest.partition("/")
    host, port = _host_and_port(address)
    if not has_scheme and scheme == "http":
        port = port or str(_OLLAMA_PORT)
    return f"{scheme}://{_ALL_INTERFACES.get(host, host)}{':' * bool(port)}{port}{slash}{path}"


def _host_and_port(address: str) -> tuple[str, str]:
    if re.fullmatch(r"[0-9A-Fa-f]*(?::[0-9A-Fa-f.]*){2,}", address):  # IPv6 with no port
        return f"[{address}]", ""
    host, colon, port = address.rpartition(":")
    return (host, port) if colon and not re.search(r"[]@]", port) else (address, "")
