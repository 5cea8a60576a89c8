"""The description of one service."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import msgspec

from qualint.research.lookups.client import Client
from qualint.research.lookups.model import Reference, Work
from qualint.research.lookups.rate_limit import Limits

# For each id that was asked: the record, or None for "not found". No entry means no answer.
Answers = Mapping[str, Work | None]


def one_by_one(ids: Sequence[str]) -> Iterator[Sequence[str]]:
    return in_batches(ids, 1)


def in_batches(ids: Sequence[str], size: int) -> Iterator[Sequence[str]]:
    return (ids[start : start + size] for start in range(0, len(ids), size))


def each(
    ask_one: Callable[[Client, str], Work | None],
) -> Callable[[Client, Sequence[str]], Answers]:
    """For a service that takes one id in a request."""
    return lambda client, ids: {asked: ask_one(client, asked) for asked in ids}


def search_id(reference: Reference) -> str:
    """A search is asked for and cached like an id."""
    return msgspec.json.encode(reference).decode()


def searched_reference(search: str) -> Reference:
    return msgspec.json.decode(search, type=Reference)


@dataclass(frozen=True)
class Service:
    name: str  # as in the config
    title: str
    url: str
    limits: Limits
    ask: Callable[[Client, Sequence[str]], Answers]  # for one batch
    batches: Callable[[Sequence[str]], Iterator[Sequence[str]]] = one_by_one
    polite_limits: Limits | None = None  # if it takes an e-mail address
    key_header: str | None = None
    key_variables: tuple[str, ...] = ()
