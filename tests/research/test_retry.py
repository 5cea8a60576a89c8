from datetime import UTC, datetime

import pytest

from qualint.research.retry import backoff, retry_after

NOW = datetime(2026, 3, 1, 12, 0, 0, tzinfo=UTC)


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("7", 7),
        (" 0.5 ", 0.5),
        ("-3", 0),
        ("Sun, 01 Mar 2026 12:00:30 GMT", 30),
        ("Sun Mar  1 12:01:00 2026", 60),
        ("Sun, 01 Mar 2026 11:00:00 GMT", 0),
        ("soon", None),
        ("nan", None),
        ("inf", None),
        ("", None),
        (None, None),
    ],
)
def test_retry_after_reads_seconds_and_dates(header, seconds):
    assert retry_after(header, NOW) == seconds


def test_waits_double_with_jitter_up_to_a_limit():
    for attempt, full in [(0, 2), (1, 4), (2, 8), (3, 10), (5000, 10)]:
        waits = {backoff(attempt, first=2, longest=10) for _ in range(20)}
        assert len(waits) > 1
        assert all(0.75 * full <= wait <= full for wait in waits)
