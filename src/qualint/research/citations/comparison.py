"""A manuscript's citations, compared with the keys that are available to it."""

import posixpath
from collections.abc import Iterator, Mapping
from functools import cached_property

from qualint.research.citations.bibliography import BibliographyKeys
from qualint.research.citations.facts import BARE
from qualint.research.citations.manuscript import Availability, Citation, Manuscript
from qualint.wording import listed


class Comparison:
    def __init__(self, manuscript: Manuscript, keys: Mapping[str, BibliographyKeys]) -> None:
        self.manuscript = manuscript
        self.loaded = {path: keys[path] for path in manuscript.bibliography_paths if path in keys}
        self.citations = list(manuscript.citations())
        if manuscript.is_guessed:
            self.citations = self._in_chapters(self.citations)

    def _in_chapters(self, citations: list[Citation]) -> list[Citation]:
        """A file that cites a known key is a chapter. Beside it, `[@key]` is a citation too."""
        known = set(self.known_keys)
        chapters = {one.path for one in citations if one.mention.text in known}
        folders = set(map(posixpath.dirname, chapters))
        return [
            one
            for one in citations
            if one.path in chapters
            or (posixpath.dirname(one.path) in folders and one.mention.command != BARE)
        ]

    @cached_property
    def known_keys(self) -> list[str]:
        in_files = (entry.key for file in self.loaded.values() for entry in file.entries)
        return [*self.manuscript.inline_keys, *in_files]

    @cached_property
    def unread(self) -> list[str]:
        """Where else keys can come from, besides the files that were read."""
        complete = {path for path, file in self.loaded.items() if file.is_complete}
        names = [
            named.mention.text
            for named in self.manuscript.bibliographies
            if named.availability is not Availability.NO_ENTRIES and named.path not in complete
        ]
        for path, facts in self.manuscript.files.items():
            names.append(path if facts.error else facts.other_key_source)
        return list(dict.fromkeys(filter(None, names)))

    @property
    def has_reference_list(self) -> bool:
        return bool(self.manuscript.bibliographies or self.manuscript.inline_keys)

    @property
    def gap(self) -> str | None:
        """Why its citations cannot all be checked."""
        for path, facts in self.manuscript.files.items():
            if facts.error:
                return facts.error if path == self.manuscript.main else f"{path}: {facts.error}"
        if not self.has_reference_list:
            return "it names no bibliography" if self.manuscript.lacks_bibliography else None
        unread = [*self.unread, *self._missing_chapters]
        return f"cannot read {listed(unread)}" if unread else None

    @property
    def _missing_chapters(self) -> list[str]:
        """Not the targets of `\\input`, which are often figures or come with TeX."""
        missing = self.manuscript.missing_includes.values()
        return [one.text for one in missing if one.command in ("", "include", "subfile")]

    def undefined(self) -> Iterator[Citation]:
        if not self._can_tell:
            return
        defined = set(map(self.manuscript.normalized, self.known_keys))
        # knitr writes an `R-name` entry for each package every time the document is built.
        generated = ("R-",) if self.manuscript.generated_files else ()
        for citation in self.citations:
            key = citation.mention.text
            if self.manuscript.normalized(key) not in defined and not key.startswith(generated):
                yield citation

    @property
    def _can_tell(self) -> bool:
        """A missing bibliography is one error, not one more for each of its keys."""
        named = self.manuscript.bibliographies
        if any(one.availability is Availability.MISSING for one in named):
            return False
        return bool(self.known_keys or (self.loaded and not self.unread))
