"""The packages of the extra `screen`, which are imported only when they are used."""

from importlib.util import find_spec

from qualint.errors import QualintError

_DISTRIBUTIONS = {"sklearn": "scikit-learn", "dotenv": "python-dotenv"}


def how_to_get(module: str) -> str:
    """Completes "This needs ", less the full stop."""
    return (
        f"{_DISTRIBUTIONS.get(module, module)}, which is in the extra `screen`. "
        'Run `pip install ".[screen]"` in a clone of qualint'
    )


def require(module: str) -> None:
    if find_spec(module) is None:
        raise QualintError(f"This needs {how_to_get(module)}.")
