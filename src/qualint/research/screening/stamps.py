"""The hashes and times that stored records carry."""

import hashlib
import json
from datetime import UTC, datetime


def digest(*parts: object) -> str:
    """Stored files hold these, so how they are made must never change."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode("utf-8")).hexdigest()


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
