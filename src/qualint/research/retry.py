"""How long to wait before retrying a request."""

import math
import random
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime


def retry_after(header: str | None, now: datetime | None = None) -> float | None:
    """The seconds that a `Retry-After` header asks for, given as a number or an HTTP date.

    None if it is absent or unreadable. A time that has passed gives 0.
    """
    if not header:
        return None
    try:
        seconds = float(header)
    except ValueError:
        return _seconds_until(header, now or datetime.now(UTC))
    return max(seconds, 0.0) if math.isfinite(seconds) else None


def backoff(attempt: int, first: float = 1.0, longest: float = 60.0) -> float:
    """The seconds to wait after failed try number `attempt`, counted from 0.

    It doubles each time, up to `longest`. Up to a quarter is taken off at random, so that
    workers which failed together do not all come back together.
    """
    return min(first * 2.0 ** min(attempt, 60), longest) * random.uniform(0.75, 1.0)


def _seconds_until(http_date: str, now: datetime) -> float | None:
    try:
        moment = parsedate_to_datetime(http_date)
    except (ValueError, OverflowError):
        return None
    # HTTP dates are always in GMT, but the old asctime form does not say so.
    return max((moment.replace(tzinfo=moment.tzinfo or UTC) - now).total_seconds(), 0.0)
