"""The five scholarly services on one real HTTP server on loopback."""

import json
import time
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass, field
from urllib.parse import parse_qs, unquote, urlsplit

from tests.loopback import NO_PROXY, Handler, serving

NAMES = ("semantic_scholar", "crossref", "datacite", "opencitations", "doi")


@dataclass
class Reply:
    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)
    cut_short: bool = False
    delay: float = 0


@dataclass
class Seen:
    service: str
    path: str
    query: dict
    headers: dict
    body: object
    at: float


def work(doi, title="Drift in coastal tide gauges", year=2012, citations=7, notices=()):
    """A record as Crossref gives it. Each notice is a type and a year."""
    updates = [
        {"DOI": "10.5555/notice", "type": kind, "updated": {"date-parts": [[when, 1, 2]]}}
        for kind, when in notices
    ]
    return {
        "DOI": doi.upper(),
        "title": [title],
        "type": "journal-article",
        "issued": {"date-parts": [[year]]},
        "is-referenced-by-count": citations,
        "reference-count": 999,
        "resource": {"primary": {"URL": "https://example.org/landing"}},
        **({"updated-by": updates} if updates else {}),
    }


class Services:
    def __init__(self):
        self.known = {name: {} for name in NAMES}
        self.scripted = defaultdict(list)  # replies that come before the regular ones
        self.broken = {}  # a reply that is always given
        self.seen = []
        self.environment = {}

    def register(self, *works):
        self.known["crossref"] |= {one["DOI"].lower(): one for one in works}

    def asked(self, service):
        return [seen for seen in self.seen if seen.service == service]

    def answer(self, seen):
        self.seen.append(seen)
        if self.scripted[seen.service]:
            return self.scripted[seen.service].pop(0)
        regular = getattr(self, f"_{seen.service}")
        return self.broken.get(seen.service) or regular(seen, self.known[seen.service])

    def _semantic_scholar(self, seen, known):
        papers = [known.get(name) for name in seen.body["ids"]]
        return (
            Reply(200, papers) if any(papers) else Reply(400, {"error": "No valid paper ids given"})
        )

    def _crossref(self, seen, known):
        if seen.path == "/works":
            dois = [part.removeprefix("doi:") for part in seen.query["filter"].split(",")]
            items = [known[doi] for doi in reversed(dois) if doi in known]
            return Reply(200, {"message": {"items": items[: int(seen.query["rows"])]}})
        found = known.get(seen.path.removeprefix("/works/"))
        return Reply(200, {"message": found}) if found else Reply(404, "Resource not found.")

    def _datacite(self, seen, known):
        found = known.get(seen.path.removeprefix("/dois/"))
        return Reply(200, {"data": {"attributes": found}}) if found else Reply(404, {"errors": []})

    def _opencitations(self, seen, known):
        return Reply(
            200, [{"count": str(known.get(seen.path.removeprefix("/citation-count/"), 0))}]
        )

    def _doi(self, seen, known):
        agency = known.get(seen.path.removeprefix("/ra/"))
        return Reply(200, [{"RA": agency} if agency else {"status": "DOI does not exist"}])


class _Handler(Handler):
    def do_GET(self):  # noqa: N802
        url = urlsplit(self.path)
        _, service, path = url.path.split("/", 2)
        sent = json.loads(self.sent_body() or "0")
        query = {key: values[0] for key, values in parse_qs(url.query).items()}
        seen = Seen(
            service, f"/{unquote(path)}", query, self.sent_headers(), sent, time.monotonic()
        )
        self._send(self.server.service.answer(seen))

    do_POST = do_GET  # noqa: N815

    def _send(self, reply):
        time.sleep(reply.delay)
        body = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        # Generous limits, which the client adopts, keep the tests quick.
        headers = {"x-rate-limit-limit": "1000", "content-length": str(len(body)), **reply.headers}
        self.reply(reply.status, body[: len(body) // 2] if reply.cut_short else body, headers)


@contextmanager
def running():
    """Its `environment` points every base URL here, so that no real service can be asked."""
    services = Services()
    with serving(_Handler, services) as base:
        urls = {f"QUALINT_{name.upper()}_URL": f"{base}/{name}" for name in NAMES}
        services.environment = urls | NO_PROXY
        yield services
