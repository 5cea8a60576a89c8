"""Persistent identifiers, as people and exporters write them."""

import re
from urllib.parse import unquote, urlsplit

from msgspec import Struct

PUBLIC_SCHEMES = frozenset({"http", "https", "ftp", "sftp"})

_TEX_ESCAPES = {"textunderscore": "_", "textless": "<", "textgreater": ">"}
_TEX_WORD = re.compile(r"\\(textunderscore|textless|textgreater) ?")
_TEX_SIGN = re.compile(r"\\{1,2}([_#%&])")
_TEX_WRAPPER = re.compile(r"\\url\b|^\\href\{[^{}]*\}|[{}]|\$(?=[<>])|(?<=[<>])\$")
_MARKDOWN_LINK = re.compile(r"\[[^\[\]]*\]\((\S+)\)")
_DOI_LABEL = re.compile(r"(?:info:doi/|(?:urn:)?doi(?: ?: *| +))", re.I)
# A library's proxy appends its own host to the resolver's.
_DOI_RESOLVER = re.compile(r"(?:https?://)?(?:(?:dx|www)[.-])?doi[.-]org(?:[.:][\w.:-]+)?/+", re.I)
_DOI = re.compile(r"10\.[0-9]{4,9}(?:\.[0-9]+)*/\S+|10/[a-z0-9]+", re.I)
_DOI_IN_ADDRESS = re.compile(r"/(10\.[0-9]{4,9}/[^?#]+)")
_PLACEHOLDER = re.compile(r"x{5}|n{5}|^10\.(?:x{4}|n{4})", re.I)

_ARXIV = re.compile(
    r"(?:arxiv[:\s]\s*|abs/)?"
    r"([0-9]{2}(?:0[1-9]|1[0-2])\.[0-9]{4,5}|[a-z]+(?:-[a-z]+)?(?:\.[a-z]{2})?/[0-9]{7})"
    r"(?:v[0-9]+)?(?![0-9a-z])",
    re.I,
)
_PMID = re.compile(r"(?:pmid:? *)?([1-9][0-9]{0,8})(?:\.0)?", re.I)
_ISBN = re.compile(r"(?<![0-9-])(?:97[89][ -]?)?(?:[0-9][ -]?){9}[0-9X](?![0-9])", re.I)
_ISSN = re.compile(r"(?<![0-9-])([0-9]{4})-?([0-9]{3}[0-9X])(?![0-9-])", re.I)
_HANDLE = re.compile(r"(?:hdl: *)?([0-9][0-9A-Za-z.]*/\S+)", re.I)
_ARK = re.compile(r"(?:^|/)(ark:/?[0-9a-z]{5,}/[^\s?#]+)", re.I)
_SWHID = re.compile(r"swh:1:(?:cnt|dir|rev|rel|snp):[0-9a-f]{40}")
_ORCID = re.compile(
    r"(?:(?:https?://)?(?:\w+\.)?orcid\.org/)?((?:[0-9]{4}[ -]?){3}[0-9]{3}[0-9X])/?"
)
# The part of a resolver's address that comes before the identifier.
_RESOLVERS = {
    "arxiv": re.compile(r"(?:https?://)?(?:\w+\.)?arxiv\.org/(?:abs|pdf|html)/([^?#\s]+)", re.I),
    "pmid": re.compile(
        r"https?://(?:pubmed\.ncbi\.nlm\.nih\.gov|(?:www\.)?ncbi\.nlm\.nih\.gov/pubmed)/([0-9]+)",
        re.I,
    ),
    "handle": re.compile(r"(?:https?://)?hdl\.handle\.net/([^?#\s]+)", re.I),
}
_LABEL = re.compile(r"(?:urn:)?(arxiv|pmid|isbn|hdl):", re.I)


class Doi(Struct, frozen=True, omit_defaults=True):
    """What a DOI field holds. Exactly one of `value` and `error` is set."""

    raw: str
    value: str | None = None  # bare, in lower case
    error: str | None = None  # completes "The DOI `...` "
    trailing: str = ""  # text after a good DOI

    @property
    def error_message(self) -> str:
        return f"The DOI `{self.raw[:80]}` {self.error}."


def read_doi(raw: str) -> Doi:
    """Clean a DOI of TeX, labels and resolver addresses, and say what is wrong with it."""
    word, *rest = _bare_doi(raw).split(None, 1) or [""]
    if _PLACEHOLDER.search(word):
        return Doi(raw, error="is a placeholder")
    if _DOI.fullmatch(word):
        return Doi(raw, word.lower(), trailing="".join(rest).strip())
    return Doi(raw, error=_doi_error(word))


def _bare_doi(raw: str) -> str:
    text = _TEX_WORD.sub(lambda word: _TEX_ESCAPES[word[1]], raw.strip())
    text = _TEX_WRAPPER.sub("", _TEX_SIGN.sub(r"\1", text)).strip()
    if link := _MARKDOWN_LINK.fullmatch(text):
        text = link[1]
    if text.startswith("<") and text.endswith(">"):
        text = text[1:-1]
    in_address = False
    for _ in range(3):  # exporters double them: `https://doi.org/https://doi.org/10.1/x`
        if label := _DOI_LABEL.match(text):
            text = text[label.end() :]
        if resolver := _DOI_RESOLVER.match(text):
            text, in_address = text[resolver.end() :], True
    return unquote(text) if in_address else text


def is_placeholder_doi(text: str) -> bool:
    """For a field that can hold any identifier, where only a placeholder is certainly a bad DOI."""
    bare = _bare_doi(text)
    return bare.startswith("10.") and _PLACEHOLDER.search(bare) is not None


def _doi_error(word: str) -> str:
    if not word.startswith("10.") and (inside := _DOI_IN_ADDRESS.search(word)):
        return f"does not start with `10.`; the DOI in it seems to be `{inside[1][:80]}`"
    if "://" in word:
        return "is a URL, but not a doi.org URL"
    if not word.startswith("10."):
        return "does not start with `10.` and a registrant code"
    if not word.partition("/")[2]:
        return "has no suffix after a `/`"
    return "needs a registrant code of 4 to 9 digits after `10.`"


def doi_key(doi: str) -> str:
    """The form in which DOIs are compared: lower case, without trailing punctuation."""
    return doi.lower().rstrip(".,;")


def arxiv_id(text: str) -> str | None:
    """`2301.10000` or `hep-th/9901001`, without its version."""
    found = _ARXIV.match(_unresolved("arxiv", text))
    return found[1] if found else None


def pmid(text: str) -> str | None:
    found = _PMID.fullmatch(_unresolved("pmid", text))
    return found[1] if found else None


def isbn(text: str) -> str | None:
    """The first ISBN in the text, without separators."""
    found = _ISBN.search(text)
    return re.sub("[ -]", "", found[0]).upper() if found else None


def issns(text: str) -> list[str]:
    return [f"{head}-{tail.upper()}" for head, tail in _ISSN.findall(text)]


def handle(text: str) -> str | None:
    found = _HANDLE.fullmatch(_unresolved("handle", text))
    return found[1] if found else None


def ark(text: str) -> str | None:
    found = _ARK.search(text.strip())
    return found[1] if found else None


def swhid(text: str) -> str | None:
    found = _SWHID.search(text)
    return found[0] if found else None


def _unresolved(scheme: str, text: str) -> str:
    address = _RESOLVERS[scheme].match(text.strip())
    return unquote(address[1]) if address else text.strip()


PARSERS = {
    "arxiv": arxiv_id,
    "pmid": pmid,
    "isbn": isbn,
    "handle": handle,
    "ark": ark,
    "swhid": swhid,
}


def recognise(text: str) -> tuple[str, str] | None:
    """The scheme and value, if the text is recognizable as a persistent identifier.

    That is a resolver's URL, a labelled identifier, or a bare DOI, ARK or SWHID.
    """
    text = text.strip()
    if "10" in text and (doi := read_doi(text).value):
        return "doi", doi
    if label := _LABEL.match(text):
        schemes = [label[1].lower().replace("hdl", "handle")]
        text = text[label.end() :]
    else:
        schemes = [name for name, resolver in _RESOLVERS.items() if resolver.match(text)]
    for scheme in [*schemes, "ark", "swhid"]:
        if value := PARSERS[scheme](text):
            return scheme, value
    return None


def is_public_url(text: str) -> bool:
    """An `http`, `https`, `ftp` or `sftp` URL with a host."""
    try:
        parts = urlsplit(text.strip())
    except ValueError:
        return False
    return parts.scheme in PUBLIC_SCHEMES and bool(parts.hostname)


def orcid_error(text: str) -> str | None:
    """What is wrong with the ORCID, to follow "The ORCID `...` ". None if it is valid."""
    found = _ORCID.fullmatch(text.strip().replace("x", "X"))
    if not found:
        return "is not four groups of four digits"
    number = re.sub("[ -]", "", found[1])
    digits, stated = number[:-1], number[-1]
    total = 0
    for digit in digits:  # ISO 7064 mod 11-2
        total = (total + int(digit)) * 2
    return None if stated == "0123456789X"[(12 - total % 11) % 11] else "has a wrong check digit"
