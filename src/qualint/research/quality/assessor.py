"""Assesses a source again only if it, the settings or what the services say have changed."""

import logging
from hashlib import sha256

from msgspec import Struct
from msgspec.structs import replace

from qualint.research.cache import TypedCache
from qualint.research.collection import Source
from qualint.research.lookups.answers import Lookup
from qualint.research.lookups.options import LookupOptions
from qualint.research.quality.assessment import Assessment, assess
from qualint.research.quality.policy import Policy, ReportOptions
from qualint.research.quality.venues import Rankings
from qualint.workspace.cache import Cache

log = logging.getLogger("qualint")


class _Kept(Struct, frozen=True):
    digest: str
    assessment: Assessment


class Assessor:
    def __init__(self, policy: Policy, rankings: Rankings, cache: Cache) -> None:
        self.fresh: set[str] = set()  # the ids that were assessed anew
        self._policy, self._rankings = policy, rankings
        self._cache = TypedCache(cache, "assessments", _Kept)
        # Of today's date only the year bears on a score, so yesterday's assessment still holds.
        scoring = replace(policy, apis=LookupOptions(), reporting=ReportOptions())
        self._setup = f"{scoring!a} {policy.assessment_date.year} {rankings.digest}"

    def assess(self, source: Source, lookup: Lookup | None, force: bool = False) -> Assessment:
        digest = self._digest(source)
        kept = None if force else self._kept(source, digest)
        if kept and kept.lookup == lookup:
            log.info("%s is unchanged since %s", source.id, kept.assessed_on)
            return kept
        log.info("Assessing %s", source.id)
        assessment = assess(source, self._policy, self._rankings, lookup)
        for dimension in assessment.quality.dimensions:
            log.debug("%s: %s", source.id, dimension)
        log.debug("%s: GRADE: %s", source.id, " ".join(assessment.grade.reasoning))
        log.info("%s scores %s", source.id, assessment.score_text)
        self._cache.put(source.id, _Kept(digest, assessment))
        self.fresh.add(source.id)
        return assessment

    def latest(self, source: Source) -> Assessment:
        """The last assessment with its look-ups, if it still holds; else one made offline."""
        kept = self._kept(source, self._digest(source))
        return kept or assess(source, self._policy, self._rankings)

    def looked_up_retraction(self, source_id: str) -> str | None:
        """What the last assessment learnt from a service, which an offline one cannot see."""
        kept = self._cache.get(source_id)
        return kept.assessment.retraction if kept and kept.assessment.lookup else None

    def save(self) -> None:
        self._cache.save()

    def _kept(self, source: Source, digest: str) -> Assessment | None:
        kept = self._cache.get(source.id)
        return kept.assessment if kept and kept.digest == digest else None

    def _digest(self, source: Source) -> str:
        # Lines move when results are written into the file, and change nothing.
        authors = tuple(replace(author, line=None) for author in source.record.authors)
        record = replace(source.record, line=1, lines={}, authors=authors)
        formats = [part.format for part in source.parts]
        return sha256(f"{self._setup} {record!a} {formats}".encode()).hexdigest()
