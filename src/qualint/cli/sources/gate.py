"""`qualint sources gate`: fail unless every source is good enough."""

from operator import attrgetter
from typing import Any

import click

from qualint.cli.sources import output
from qualint.cli.sources.options import Request, opened, with_request
from qualint.cli.sources.output import say
from qualint.report.terminal import is_interactive
from qualint.research.quality import notices
from qualint.research.quality.gate import (
    Decision,
    GateResult,
    Suggestion,
    run_gate,
)
from qualint.research.source_set import SourceSet
from qualint.research.verification import Status
from qualint.wording import counted, listed

_PROCEED, _LOWER, _STOP = 1, 2, 3
_SCORE = click.IntRange(0, 100)


@click.command("gate", short_help="Fail unless every source is good enough.")
@with_request
@click.option("--threshold", type=_SCORE, metavar="SCORE", help="The score needed. Default: 70.")
@click.option("--strict", is_flag=True, help="Let only approved sources pass.")
@click.option("--no-input", is_flag=True, help="Never ask, even on a terminal.")
def command(request: Request, threshold: int | None, strict: bool, no_input: bool) -> None:
    """Exit 1 if a source is retracted, scores too low, or (with --online) is a false reference.

    Sources that need appraisal pass with a warning, unless --strict is given. On a terminal, a
    gate that blocks asks what to do. Default: the project's sources, or else the bibliographies
    of its manuscripts.
    """
    with opened(request) as found:
        result = run_gate(found, threshold, strict)
        if request.as_json:
            details = notices.of_assessments(one.assessment for one in result.decisions)
            output.print_document(_as_json(result, strict), [*result.notices, *details])
        elif not output.say_if_empty(found):
            _print(result)
        output.print_notices(result.notices)
        may_ask = is_interactive() and not (no_input or request.as_json)
        if not (result.is_open or (may_ask and _ask(found, result, strict))):
            raise SystemExit(1)


def _print(result: GateResult) -> None:
    total = len(result.passed) + len(result.blocked)
    say(f"Quality gate enabled (minimum score: {result.threshold:g})", "")
    say(f"Checking quality scores for {counted(total, 'source')}...")
    say(f"- Passed: {counted(len(result.passed), 'source')}")
    _print_warnings(result)
    if result.blocked:
        say(f"- Blocked: {counted(len(result.blocked), 'source')}")
    for decision, suggestions in result.blocked:
        _print_decision(decision, "BLOCKED")
        for one in filter(attrgetter("shared_terms"), suggestions):
            say(f"      Consider {_named(one)}; shares: {listed(one.shared_terms)}")
    if result.unread:
        say(
            "- Blocked because they could not be read:",
            *(f"  - {place}" for place in result.unread),
        )
    _print_best(result)
    unchecked = result.passed_with(Status.COULD_NOT_CHECK)
    but = f", but {counted(len(unchecked), 'source')} could not be checked" if unchecked else ""
    say("", f"The gate is passed{but}." if result.is_open else "The gate failed.")


def _print_warnings(result: GateResult) -> None:
    unappraised = []
    for decision in result.passed:
        if decision.is_only_unappraised:
            unappraised.append(decision.assessment.id)
        elif decision.reason:
            _print_decision(decision, "WARNING")
    if unappraised:
        amount = counted(len(unappraised), "source")
        say(f"  WARNING: {amount} not appraised yet: {listed(unappraised)}.")
        online = "" if result.is_online else "--online or "
        say(f"      Add evidence with {online}`qualint sources appraise REF`.")
    if unknown := result.passed_with(Status.NOT_FOUND):
        say(f"  WARNING: not found by title and author: {listed(unknown, 10)}.")


def _print_decision(decision: Decision, mark: str) -> None:
    one = decision.assessment
    score = "false reference" if decision.is_false else one.score_text
    say(f"  - {one.id}: {score} {mark}", f"      Why: {decision.reason}")


def _print_best(result: GateResult) -> None:
    suggested = (one for _, suggestions in result.blocked for one in suggestions)
    if best := next((one for one in suggested if not one.shared_terms), None):
        say("", f"No approved source shares the topic. The highest-scoring one is {_named(best)}.")


def _named(suggestion: Suggestion) -> str:
    one = suggestion.assessment
    return f'{one.id} "{one.title}", {one.score_text}'


def _ask(found: SourceSet, result: GateResult, strict: bool) -> bool:
    """Whether the user chose to go on."""
    while not result.is_open:
        passing = counted(len(result.passed), "source")
        say("", "Options:", f"{_PROCEED}. Proceed with the {passing} that passed")
        say(f"{_LOWER}. Lower the threshold for this run (not recommended)")
        say(f"{_STOP}. Stop, and seek alternatives for the blocked sources", "")
        choice = click.prompt("Choice", type=click.IntRange(_PROCEED, _STOP), default=_STOP)
        if choice == _STOP:
            return False
        if choice == _PROCEED:
            names = [decision.assessment.id for decision, _ in result.blocked]
            say(
                f"Proceeding with {passing}. Leave out: {listed(names, 20) or 'what was not read'}."
            )
            return bool(result.passed)
        threshold = click.prompt("Minimum score", type=_SCORE)
        result = run_gate(found, threshold, strict)
        _print(result)
    return True


def _as_json(result: GateResult, strict: bool) -> dict[str, Any]:
    def entry(decision: Decision) -> dict[str, Any]:
        outcome = {"status": decision.status, "reason": decision.reason}
        return output.brief_json(decision.assessment) | outcome

    def alternative(suggestion: Suggestion) -> dict[str, Any]:
        return output.brief_json(suggestion.assessment) | {"shared_terms": suggestion.shared_terms}

    return {
        "verdict": "PASS" if result.is_open else "FAIL",
        "threshold": result.threshold,
        "strict": strict,
        "passed": list(map(entry, result.passed)),
        "blocked": [
            entry(decision) | {"alternatives": list(map(alternative, suggestions))}
            for decision, suggestions in result.blocked
        ],
    }
