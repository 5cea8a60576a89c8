"""A pull request's reviews from GitHub's REST API."""

import httpx
import msgspec

from qualint.errors import QualintError

_PAGE_SIZE = 100
_MOST_PAGES = 50
_TIMEOUT_SECONDS = 30


def fetch_reviews(url: str, token: str) -> list[object]:
    headers = {"Authorization": f"Bearer {token}", "Accept": "application/vnd.github+json"}
    reviews: list[object] = []
    with httpx.Client(headers=headers, timeout=_TIMEOUT_SECONDS) as client:
        for number in range(1, _MOST_PAGES + 1):
            page = _page(client, url, number)
            reviews += page
            if len(page) < _PAGE_SIZE:
                return reviews
    raise QualintError(f"The pull request has more than {len(reviews):,} reviews.")


def _page(client: httpx.Client, url: str, number: int) -> list[object]:
    try:
        response = client.get(url, params={"per_page": _PAGE_SIZE, "page": number})
        if response.is_success:
            return msgspec.json.decode(response.content, type=list[object])
    except (httpx.HTTPError, msgspec.DecodeError) as error:
        raise QualintError(f"The reviews could not be fetched ({error}).") from error
    advice = " Give the job `pull-requests: read`." if response.status_code in (403, 404) else ""
    raise QualintError(f"GitHub answered {response.status_code} for the reviews.{advice}")
