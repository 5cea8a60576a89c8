"""Values of one type in qualint's cache."""

from typing import Generic, TypeVar

import msgspec

from qualint import logs
from qualint.workspace.cache import Cache, Payload

Value = TypeVar("Value")


class TypedCache(Generic[Value]):
    def __init__(self, cache: Cache, name: str, shape: type[Value]) -> None:
        self._cache, self._name = cache, name
        self._decoder = msgspec.json.Decoder(shape)
        self._added: dict[str, bytes] = {}

    def get(self, key: str) -> Value | None:
        key = ascii(key)  # a file name can hold half of a surrogate pair
        entry = self._cache.entries(self._name).get(key)
        self._cache.mark_used(self._name, [key])
        data = self._added.get(key) or (entry and self._cache.facts(entry))
        return self._decoder.decode(data) if data else None

    def put(self, key: str, value: Value) -> None:
        try:
            self._added[ascii(key)] = msgspec.json.encode(value)
        except UnicodeEncodeError:
            logs.info("%a is not cached: its text is not valid Unicode", key)

    def save(self) -> None:
        self._cache.save(self._name, [(k, Payload(facts=data)) for k, data in self._added.items()])
        self._added.clear()
