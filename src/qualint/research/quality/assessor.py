"""Assesses a source again only if it, the settings or what the services say have changed."""

import logging
from hashlib import sha256

from msgspec import Struct
from msgspec.structs import replace

from qualint.research.cache import TypedCache
from qualint.research.lookups.model import Lookup
from qualint.research.lookups.options import LookupOptions
from qualint.research.quality.assessment import Assessment, assess
from qualint.research.quality.policy import Policy, ReportOptions
from qualint.research.quality.venues import Rankings
from qualint.research.source import Source
from qualint.workspace.cache import Cache

log = logging.getLogger("qualint")


class _Cached(Struct, frozen=True):
    digest: str
    assessment: Assessment


class Assessor:
    def __init__(self, policy: Policy, rankings: Rankings, cache: Cache) -> None:
        self.fresh: set[str] = set()  # the ids that were not taken from the cache
        self._policy, self._rankings = policy, rankings
        self._cache = TypedCache(cache, "assessments", _Cached)
        # Only the year affects a score, so yesterday's assessment is still valid.
        scoring = replace(policy, apis=LookupOptions(), reporting=ReportOptions())
        self._setup = f"{scoring!a} {policy.assessment_date.year} {rankings.digest}"

    def assess(self, source: Source, lookup: Lookup | None, force: bool = False) -> Assessment:
        digest = self._digest(source)
        cached = None if force else self._cached(source, digest)
        if cached and cached.lookup == lookup:
            log.info("%s is unchanged since %s", source.id, cached.assessed_on)
            return cached
        log.info("Assessing %s", source.id)
        assessment = assess(source, self._policy, self._rankings, lookup)
        for dimension in assessment.quality.dimensions:
            log.debug("%s: %s", source.id, dimension)
        log.debug("%s: GRADE: %s", source.id, " ".join(assessment.grade.reasoning))
        log.info("%s scores %s", source.id, assessment.score_text)
        self._cache.put(source.id, _Cached(digest, assessment))
        self.fresh.add(source.id)
        return assessment

    def latest(self, source: Source) -> Assessment:
        """The last assessment with its look-ups, if it is still valid, or else an offline one."""
        cached = self._cached(source, self._digest(source))
        return cached or assess(source, self._policy, self._rankings)

    def looked_up_retraction(self, source_id: str) -> str | None:
        """A retraction that the last online assessment found."""
        cached = self._cache.get(source_id)
        return cached.assessment.retraction if cached and cached.assessment.lookup else None

    def save(self) -> None:
        self._cache.save()

    def _cached(self, source: Source, digest: str) -> Assessment | None:
        cached = self._cache.get(source.id)
        return cached.assessment if cached and cached.digest == digest else None

    def _digest(self, source: Source) -> str:
        # Lines move when results are written into the file, and change nothing.
        authors = tuple(replace(author, line=None) for author in source.record.authors)
        record = replace(source.record, line=1, lines={}, authors=authors)
        formats = [part.format for part in source.parts]
        return sha256(f"{self._setup} {record!a} {formats}".encode()).hexdigest()
