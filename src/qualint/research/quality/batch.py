"""Assesses sources one by one, and writes their reports."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field

from qualint.research.quality import notices, reports, writeback
from qualint.research.quality.assessment import Assessment
from qualint.research.quality.assessor import Assessor
from qualint.research.source import Source
from qualint.research.source_set import SourceSet

log = logging.getLogger("qualint")


@dataclass
class Batch:
    found: SourceSet
    assessor: Assessor
    write: bool
    force: bool
    done: list[Assessment] = field(default_factory=list)
    written: list[str] = field(default_factory=list)
    without_frontmatter: list[str] = field(default_factory=list)
    write_failed: bool = False

    def run(self) -> Iterator[Assessment]:
        try:
            for source in self.found.sources:
                self.done.append(self._assess(source))
                yield self.done[-1]
        finally:  # an interrupted run keeps what it has done
            self.assessor.save()
        if self.done:
            self.found.save_summary(self.assessor, self.done)

    def _assess(self, source: Source) -> Assessment:
        assessment = self.assessor.assess(source, self.found.lookups.get(source.id), self.force)
        path = reports.report_path(source.id)
        if reports.save_report(
            self.found.root, path, reports.source_report(assessment, self.found.policy.reporting)
        ):
            log.info("Report generated: %s", path)
        if self.write:
            self._write_back(source, assessment)
        return assessment

    def _write_back(self, source: Source, assessment: Assessment) -> None:
        try:
            if path := writeback.write_back(
                self.found.root, source, writeback.results_of(assessment)
            ):
                self.written.append(path)
        except writeback.NoFrontmatterError:
            self.without_frontmatter.append(source.id)
        except writeback.WriteBackError as error:
            self.found.notices.append(notices.not_written(source.id, f"{error}."))
            self.write_failed = True
