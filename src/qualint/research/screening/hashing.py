"""The hashes and timestamps in stored files."""

import hashlib
import json
from datetime import UTC, datetime


def digest(*parts: object) -> str:
    """Stored files contain these hashes, so this function must never change."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode("utf-8")).hexdigest()


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
