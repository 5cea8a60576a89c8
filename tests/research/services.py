"""The five scholarly services on one real HTTP server on loopback."""

import json
import re
import time
import unicodedata
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from urllib.parse import parse_qs, unquote, urlsplit

from tests.loopback import NO_PROXY, Handler, serving

# The fields that Crossref's list route accepts in `select`, of those that qualint reads.
SELECTABLE = {
    *("DOI", "title", "subtitle", "original-title", "author", "editor", "container-title"),
    *("short-container-title", "event", "issued", "published-print", "published-online", "type"),
    *("ISSN", "is-referenced-by-count", "license", "relation", "resource", "updated-by"),
    "update-to",
}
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


def work(doi, title="Drift in coastal tide gauges", year=2012, citations=7, notices=(), **more):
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
        **{name.replace("_", "-"): value for name, value in more.items()},
    }


class Services:
    def __init__(self):
        self.known = {name: {} for name in NAMES}
        self.aliases = {}  # Crossref: from a DOI to the one that it redirects to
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
        if seen.path == "/paper/search/match":
            best = _ranked(
                seen.query["query"], known.values(), lambda paper: paper.get("title", "")
            )
            missing = Reply(404, {"error": "Title match not found"})
            return Reply(200, {"data": best[:1]}) if best else missing
        papers = [known.get(name) for name in seen.body["ids"]]
        return (
            Reply(200, papers) if any(papers) else Reply(400, {"error": "No valid paper ids given"})
        )

    def _crossref(self, seen, known):
        if seen.path == "/works":
            return self._crossref_list(seen.query, known)
        doi = seen.path.removeprefix("/works/")
        if doi in self.aliases:
            return Reply(301, "", {"location": f"/crossref/works/{self.aliases[doi]}"})
        found = known.get(doi)
        return Reply(200, {"message": found}) if found else Reply(404, "Resource not found.")

    def _crossref_list(self, query, known):
        """A filter leaves out aliases, and a search returns whatever is nearest."""
        selected = set(query["select"].split(","))
        if not selected <= SELECTABLE:
            return Reply(400, {"status": "failed", "message-type": "validation-failure"})
        if "filter" in query:
            dois = [part.removeprefix("doi:") for part in query["filter"].split(",")]
            items = [known[doi] for doi in reversed(dois) if doi in known]
        else:
            items = _ranked(query["query.bibliographic"], known.values(), _searchable)
        page = [
            {k: v for k, v in item.items() if k in selected} for item in items[: int(query["rows"])]
        ]
        return Reply(200, {"message": {"items": page}})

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


def _searchable(item):
    names = (person.get("family", "") for person in item.get("author", ()))
    return " ".join([*item.get("title", ()), *item.get("subtitle", ()), *names])


@cache
def _terms(text):
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return frozenset(re.findall(r"\w+", plain.lower()))


def _ranked(query, items, text_of):
    scored = [(_terms(query), _terms(text_of(item)), item) for item in items]
    shares = [
        (len(ours & theirs) / len(ours | theirs), item)
        for ours, theirs, item in scored
        if ours & theirs
    ]
    return [item for _, item in sorted(shares, key=lambda pair: -pair[0])]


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
