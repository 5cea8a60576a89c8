"""Reads a model's reply strictly. Nothing is clamped, rounded or guessed."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from qualint.research.screening.protocol.rubric import DIMENSIONS, Dimension

_MAX_FALSE_STARTS = 50  # each may scan the rest of the text


class InvalidReplyError(Exception):
    """The message completes "The reply is invalid: "."""


class Reply(NamedTuple):
    scores: dict[str, int]
    reasoning: str
    quotes: tuple[str, ...]

    @property
    def total(self) -> int:
        return sum(self.scores.values())


def parse_reply(text: str) -> Reply:
    data = _scored_object(text)
    scores, reasoning, quotes = data["scores"], data.get("reasoning"), data.get("evidence_quotes")
    if not isinstance(scores, dict):
        raise InvalidReplyError("`scores` is not an object")
    if not isinstance(reasoning, str):
        raise InvalidReplyError("`reasoning` is missing or is not text")
    if not isinstance(quotes, list) or not all(isinstance(quote, str) for quote in quotes):
        raise InvalidReplyError("`evidence_quotes` is missing or is not a list of texts")
    return Reply({d.key: _score(d, scores) for d in DIMENSIONS}, reasoning, tuple(quotes))


def _scored_object(text: str) -> dict[str, Any]:
    if "</think>" in text and not text.lstrip().startswith("{"):
        text = text.partition("</think>")[2]  # some servers leave the model's drafts in the reply
    objects = list(_objects(text))
    scored = [found for found in objects if "scores" in found]
    if not scored:
        raise InvalidReplyError("it contains no complete JSON object with `scores`")
    if any(other != scored[0] for other in scored[1:]):
        raise InvalidReplyError("it contains several answers")
    return scored[0]


def _objects(text: str) -> Iterator[dict[str, Any]]:
    """The JSON objects in prose or a code fence."""
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=_unambiguous)
    start, false_starts = text.find("{"), 0
    while start >= 0 and false_starts < _MAX_FALSE_STARTS:
        try:
            found, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            end, false_starts = start + 1, false_starts + 1
        else:
            yield found
        start = text.find("{", end)


def _unambiguous(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A second `evidence_quotes` could otherwise hide an invented quote in the first."""
    found = dict(pairs)
    if any(value is not found[key] and value != found[key] for key, value in pairs):
        raise InvalidReplyError("it gives one key two values")
    return found


def _score(dimension: Dimension, scores: dict[str, Any]) -> int:
    if dimension.key not in scores:
        raise InvalidReplyError(f"the score `{dimension.key}` is missing")
    value = scores[dimension.key]
    if type(value) not in (int, float) or value not in dimension.values:
        raise InvalidReplyError(
            f"`{dimension.key}` is {json.dumps(value)[:40]}, not a whole number ({dimension.scale})"
        )
    return int(value)
