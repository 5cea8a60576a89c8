"""Where each service is asked, and who gets a key or an e-mail address."""

import logging
from collections.abc import Mapping

import httpx

from qualint import __version__
from qualint.errors import QualintError
from qualint.research.lookups.client import Client, Endpoint
from qualint.research.lookups.options import LookupOptions
from qualint.research.lookups.service import Service

_LOOPBACK = frozenset({"localhost", "127.0.0.1", "::1"})

log = logging.getLogger("qualint")


def connect(
    service: Service, http: httpx.Client, options: LookupOptions, environment: Mapping[str, str]
) -> Client:
    setting = f"{service.name.replace('-', '_')}_url"
    variable = f"QUALINT_{setting.upper()}"
    url = environment.get(variable) or getattr(options, setting) or service.url
    host = _host(url, service)
    headers = {"user-agent": f"qualint/{__version__}", "accept": "application/json"}
    key = _key(service, environment)
    # The config comes with the repository, so it must not redirect an API key.
    if key and (environment.get(variable) or url.rstrip("/") == service.url or host in _LOOPBACK):
        headers |= key
    elif key:
        log.warning(
            "The key for %s is not sent to %s. Set %s to send it.", service.title, host, variable
        )
    if options.mailto and service.polite_limits:
        headers["user-agent"] += f" (mailto:{options.mailto})"
        endpoint = Endpoint(url, headers, {"mailto": options.mailto})
        return Client(http, endpoint, service.polite_limits)
    return Client(http, Endpoint(url, headers), service.limits)


def _host(url: str, service: Service) -> str:
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL as error:
        raise QualintError(f"The base URL of {service.title} is not valid: {error}") from error
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise QualintError(f"The base URL of {service.title} must start with http:// or https://.")
    return parsed.host


def _key(service: Service, environment: Mapping[str, str]) -> dict[str, str]:
    for variable in service.key_variables:
        key = environment.get(variable, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise QualintError(f"{variable} contains a character that is not valid in an API key.")
        if key and service.key_header:
            return {service.key_header: key}
    return {}
