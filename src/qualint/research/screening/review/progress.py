"""One reviewer's progress through the papers that need a person, and their decision to stop."""

import msgspec

from qualint.research.screening.answers import InvalidAnswerError
from qualint.research.screening.hashing import now
from qualint.research.screening.review.stopping import (
    Stop,
    StoppingRule,
    StoppingTest,
    run_test,
    stop_log,
)
from qualint.research.screening.state import Screening
from qualint.wording import squeezed


def stopping_test(screening: Screening, reviewer: str | None, rule: StoppingRule) -> StoppingTest:
    """Automatic decisions are not counted, so the recall is that of the papers sent to review."""
    votes = screening.decisions.file_of(reviewer).votes
    pool = screening.reading_list(reviewer)
    read = [vote for name, vote in votes.items() if name in pool]
    # Rows that were typed in have no time. Their includes go last, which delays the stop.
    read.sort(key=lambda vote: (vote.first_read, not vote.first_read and vote.includes))
    return run_test([vote.includes for vote in read], len(pool), rule)


def stop(screening: Screening, reviewer: str | None, rule: StoppingRule, reason: str) -> Stop:
    """A person may stop before the test passes, but must say why."""
    names = screening.decisions.reviewers
    if reviewer is None and names:
        raise InvalidAnswerError(
            f"Each reviewer stops separately. Add --reviewer ({', '.join(names)})."
        )
    test = stopping_test(screening, reviewer, rule)
    if not (test.read and test.unread):
        state = "Every paper has been read" if test.read else "No paper has been read yet"
        raise InvalidAnswerError(f"{state}, so there is nothing to stop.")
    if not test.passed and not squeezed(reason):
        raise InvalidAnswerError(f"{describe(test)} To stop anyway, give a reason.")
    decision = Stop(
        **msgspec.structs.asdict(test),
        reviewer=reviewer or "",
        reason=squeezed(reason),
        decided_at=now(),
        screening_hash=screening.fingerprint,
    )
    cells = {name: str(value) for name, value in msgspec.structs.asdict(decision).items()}
    stop_log(screening.layout, reviewer).append({"action": "stop", **cells})
    screening.reload()
    return decision


def resume(screening: Screening, reviewer: str | None, reason: str) -> None:
    if reviewer not in screening.stops:
        raise InvalidAnswerError(
            f"{reviewer or 'Screening'} has not stopped, so there is nothing to undo."
        )
    row = {"action": "resume", "reviewer": reviewer or "", "reason": reason, "decided_at": now()}
    stop_log(screening.layout, reviewer).append(row)
    screening.reload()


def describe(test: StoppingTest) -> str:
    return (
        f"Stopping test {'passed' if test.passed else 'not passed'}: {p_text(test)} for "
        f"recall below {percent(test.recall_target)} (needs p < {1 - test.confidence:.3g}). "
        f"{test.read:,} read, {test.included:,} included, {test.unread:,} unread."
    )


def p_text(test: StoppingTest) -> str:
    """Three decimals, or more if rounding would hide that the test has passed."""
    level = round(1 - test.confidence, 12)
    enough = (n for n in range(3, 12) if (round(test.p_value, n) < level) == test.passed)
    return f"p = {test.p_value:.{next(enough, 3)}f}"


def percent(share: float) -> str:
    return f"{100 * share:.4g}%"
