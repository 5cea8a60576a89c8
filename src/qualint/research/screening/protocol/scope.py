"""What an approval covers besides the criteria: which exports are screened, and where they go."""

from collections.abc import Container, Iterator
from urllib.parse import urlsplit

from msgspec import Struct

from qualint.research.screening.hashing import digest
from qualint.research.screening.intake.collection import Collection
from qualint.research.screening.protocol.choices import Choices
from qualint.research.screening.providers.endpoint import Endpoint, without_secrets


class Destination(Struct, frozen=True):
    provider: str
    address: str  # its scheme, host and port; the path may hold a secret
    address_hash: str

    @classmethod
    def of(cls, endpoint: Endpoint) -> "Destination":
        url = without_secrets(endpoint.url).rstrip("/")
        origin = urlsplit(url)._replace(path="").geturl()
        return cls(endpoint.provider, origin, digest(url)[:16])

    def __str__(self) -> str:
        return f"{self.provider} at {self.address}" if self.address else f"`{self.provider}`"


class Scope(Struct, frozen=True):
    """A part is None if the approval does not record it."""

    sources: dict[str, str] | None = None  # each export's digest by its name; empty if unknown
    destination: Destination | None = None

    @classmethod
    def of(cls, collection: Collection, endpoint: Endpoint) -> "Scope":
        return cls(sources_of(collection), Destination.of(endpoint))

    def source_changes(self, now: "Scope", with_new_papers: Container[str]) -> Iterator[str]:
        """An export may be renamed, corrected, cut down or left out: that adds no paper."""
        approved = self.sources or {}
        for file, content in (now.sources or {}).items() if approved else ():
            if content in approved.values():
                continue
            if file not in approved:
                yield f"{file} was added after the sources were approved."
            elif approved[file] and file in with_new_papers:
                yield f"{file} has changed since the sources were approved."

    def destination_changes(self, now: "Scope", flags: Choices) -> Iterator[str]:
        """An address or another provider on the command line is the person's own choice."""
        approved, current = self.destination, now.destination
        if not (approved and current) or approved == current or not current.address:
            return
        if flags.base_url or flags.provider not in (None, approved.provider):
            return
        target = "another path at that address" if str(approved) == str(current) else current
        yield (
            f"The approval is for {approved}, but the papers would go to {target}. Check the "
            "environment, the project's .env file and the settings."
        )


def sources_of(collection: Collection) -> dict[str, str]:
    return {source.file: source.digest for source in collection.sources}
