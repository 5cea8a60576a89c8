"""The settings of a run of look-ups, with their defaults."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from msgspec import Struct

# Given a label and a total, it yields the function to call with each amount done.
Progress = Callable[[str, int], AbstractContextManager[Callable[[int], None]]]


class LookupOptions(Struct, frozen=True):
    citation_source: str = "semantic-scholar"
    fallback_source: str = "crossref"
    cache_ttl_hours: float = 24
    timeout_seconds: float = 30
    mailto: str | None = None
    semantic_scholar_url: str | None = None
    crossref_url: str | None = None
    datacite_url: str | None = None
    opencitations_url: str | None = None
    doi_url: str | None = None
    needs_counts: bool = True  # False to ask only what verification needs

    @property
    def count_order(self) -> list[str]:
        """The services to take a citation count from, in order. "crossref" includes DataCite."""
        if not self.needs_counts:
            return ["crossref", "semantic-scholar"]
        chosen = (self.citation_source, self.fallback_source)
        return list(dict.fromkeys((*chosen, "semantic-scholar", "crossref", "opencitations")))
