"""What names say, in any language."""

import re

VALIDATOR_NAME = re.compile(r"(?<!in)(?<!\bre)valid|schema", re.IGNORECASE)

_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ENVIRONMENT = re.compile(
    r"debug|(?<![a-z])(?:env|dev|prod)(?![a-z])|environ|getenv|develop|production|testing|verbose"
)


def is_configured(validators: tuple[str, ...], name: str) -> bool:
    """Whether `code.validators` lists it. Either side may be the more fully dotted."""
    return any(f".{name}".endswith(f".{each}") or each.endswith(f".{name}") for each in validators)


def names_environment(code: str) -> bool:
    """Whether a condition asks where the program runs: `DEBUG`, `isDev`, `NODE_ENV`."""
    return bool(_ENVIRONMENT.search(_HUMP.sub(" ", code).lower()))
