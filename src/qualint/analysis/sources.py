"""Taint sources: the taints that a value has by its own name or kind."""

from qualint.analysis.heuristics import sounds_like_error_text
from qualint.analysis.library import Library
from qualint.analysis.taint import ALL_SINKS, ERROR_TEXT, UNKNOWN_VALUE, Fields, Taint, Taints
from qualint.analysis.values import Ref

_QUERY_FIELDS = frozenset({"searchParams", "search", "query"})
_SYSTEM_ERRORS = ("OSError", "IOError", "DatabaseError", "SQLAlchemyError", "OperationalError")
_DRIVERS = ("sqlite3.", "psycopg", "pymysql.", "pymongo.")


class Sources:
    def __init__(self, library: Library, all_values: bool) -> None:
        self._models, self._all_values = library.sources, all_values

    def unknown(self, ref: Ref, fields: Fields, kind: str = UNKNOWN_VALUE) -> Taints:
        return (Taint(kind, ref, fields),) if self._all_values else ()

    def named(self, name: str, ref: Ref, fields: Fields) -> Taints | None:
        """None if the name is no source."""
        source = self._models.get(name)
        if source is None:
            return None
        if source.kind in ("request", "response"):
            if not any(fields[:1]):
                return (Taint(source.kind, ref, safe_for=ALL_SINKS),)
            inner = self.named(f"{name}.{fields[0]}", ref, fields[1:])
            return self.unknown(ref, fields) if inner is None else inner
        if source.kind in ERROR_TEXT:
            return _error_text(source.kind, ref, fields)
        if source.kind == "url" and _QUERY_FIELDS.isdisjoint(fields):  # it names this server
            return (Taint("url", ref, fields, frozenset({"url", "redirect"})),)
        kind = "query" if source.kind == "url" else source.kind
        return (Taint(kind, ref, fields, frozenset(source.safe_for), source.certain),)

    def caught(self, ref: Ref, fields: Fields) -> Taints:
        types = ref.text.split()
        if types and not any(t.endswith(_SYSTEM_ERRORS) or t.startswith(_DRIVERS) for t in types):
            return self.unknown(ref, fields)
        return _error_text("system-error" if types else "error", ref, fields)


def _error_text(kind: str, ref: Ref, fields: Fields) -> Taints:
    is_text = not fields or sounds_like_error_text(fields[0])
    return (Taint(kind, ref, fields),) if is_text else ()
