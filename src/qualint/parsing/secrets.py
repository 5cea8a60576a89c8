"""Finding secrets in text by their format, and masking them. Randomness alone is no evidence."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from qualint.workspace.text import decode

COMPILED_FORMATS = Path(__file__).with_name("secrets.json")  # by scripts/generate.py
_NEAR = 300  # characters on each side, for a format's `unless_near`
_LEAD = 100  # characters before a key that can hold its prefix, or the name that it is given
_BLANK = "_"
# A text's shape has one letter for each class of character. Patterns on it start with a literal,
# which `re` finds ten times as fast as a class.
_CLASSES = {
    **dict.fromkeys(b"0123456789", ord("0")),
    **dict.fromkeys(range(ord("a"), ord("z") + 1), ord("a")),
    **dict.fromkeys(range(ord("A"), ord("Z") + 1), ord("A")),
    **{mark: mark for mark in b"_+/=.-"},
}
_SHAPE = bytes(_CLASSES.get(byte, ord(" ")) for byte in range(256))
_UNUSUAL = (
    re.compile(rb"0[^ ]*+(?<=[^ ]{16})"),
    re.compile(rb"AA(?:a[^ ]*+(?<=[^ ]{20})|A{18}[^ ]*+)"),
)

# These are compiled on first use: most files have no candidate.
_PLACEHOLDER = (
    r"(?i:example|your|xxxx|fake|dummy|test|mock|sample|placeholder|redact|secret|token|changeme"
    r"|abcde|qwert|a1b2c3)|123456|987654|(.)\1{5}|(..)\2{3}|[-_][a-z]{4,}[-_][a-z]{3,}[-_]"
)
_PRIVATE_KEY = (
    r"""PRIVATE KEY(?: BLOCK)?-----(?:[\s"'`+,b#*/]|\\+[nr]|[A-Z][\w-]++: [^\n\\]*+){0,200}"""
    r"(?P<body>[A-Za-z0-9+/]{40}(?:[^-]|-(?!----)){20,16000}+)-----END"
)
_KEY_LINE = r"(?<!\\)[A-Za-z0-9+/=]{12,}"
_LOGIN = r"""://(?P<user>[^\s:@/"'`]{0,100}):(?P<body>[^\s/"'`\\]{4,200})@(?P<host>[\w.-]++)"""
_DATABASE = (
    r"(?:postgres(?:ql)?|mysql|mariadb|mongodb|rediss?|amqps?|mssql|oracle|clickhouse|cockroachdb"
    r"|neo4j|snowflake|redshift)(?:\+\w+)?$"
)
_LOCAL_HOST = (
    r"(?i)^(?:[^.]*|(?:127|0|192\.168|172\.17|1\.2\.3)\.[\d.]+)$|[.-]$|\bhost(?:name)?\b"
    r"|\.(?:local|localhost|localdomain|test|invalid|docker\.internal|svc)$"
    r"|example|your|xxx|abc|\b(?:my|some)-?(?:host|server|cluster|db)|\b(?:domain|foo|acme)\b"
)
_NOT_A_PASSWORD = (
    r"[{}<>\[\]]|^[$%#]|%[s(]|\$[A-Z_(]{3}|\*\*|\.\.\.|^[a-z_-]+$|^[A-Z_]+$"
    r"|(?i:^[a-z_-]*(?:p[a@4][s5]{2}(?:w[o0]r?d)?|pwd|postgres|root|admin)[a-z_-]*\d{0,3}!?$)"
)
_CREDENTIAL_NAME = r"(?i:token|secret|passw|api[-_]?key|access[-_]?key|authorization|_pat\b)"
_CREDENTIAL = r"(?:(?:Bearer|Basic|Token) )?(?P<body>(?=[\w+=./-]{0,99}\d)[\w+=-][\w+=./-]{15,}+)"
_STAND_IN = r"(?i)your|xxxx|changeme|placeholder|replace|[_-]here|\.json$"
_ASSIGNMENT = r"""[\w-]{0,30}+(?:\\?["']?\s*+[:=]\s*+\\?["']|=(?<=[A-Z]=))"""


class Secret(NamedTuple):
    start: int  # of the part to mask, which leaves out a well-known prefix
    end: int
    kind: str  # with its article: "a GitHub token"
    is_minor: bool = False


class _Format(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    prefixes: tuple[str, ...]
    body: str
    gap: str = ""
    unless_near: str = ""
    minor: bool = False
    minor_unless: str = ""


@lru_cache(maxsize=2)
def find_secrets(text: str) -> tuple[Secret, ...]:
    """Provider keys, private keys and the passwords of remote databases, in order."""
    keys = (*_provider_keys(text), *_private_keys(text)) if _unusual_words(text) else ()
    found = {secret.start: secret for secret in (*keys, *_passwords(text))}
    return tuple(sorted(found.values()))


def may_hold_secrets(data: bytes) -> bool:
    """Secrets are ASCII, so only UTF-16 and UTF-32, which have null bytes, need decoding first."""
    return b"\0" in data or bool(find_secrets(data.decode("latin-1")))


def redact(text: str) -> str:
    """The text for display, with `*` for each character of a secret. Positions do not change.

    Also masks a token-like literal that is assigned to a name such as `API_KEY`. Pass whole files:
    a key that is cut short, or one line of a private key, is not recognized.
    """
    as_bytes = text.encode("utf-8", "replace").decode("latin-1")  # a checked file's scan is cached
    if not (find_secrets(as_bytes) or any(_assigned_credentials(as_bytes))):
        return text
    return _masked(text, (*find_secrets(text), *_assigned_credentials(text)), "*")


def blank_secrets(data: bytes) -> bytes:
    """A file's content for analysis: each secret becomes underscores, which keeps it parsable."""
    if not may_hold_secrets(data):
        return data
    decoded = decode(data)
    secrets = find_secrets(decoded.raw)
    return decoded.encode(_masked(decoded.raw, secrets, _BLANK)) if secrets else data


def is_known_secret(value: str) -> bool:
    """Whether a value holds a secret that `find_secrets` reports, or did before it was blanked."""
    return bool(find_secrets(value) or re.search(r"_{16}|:_{4,}@", value))


def is_credential(name: str, value: str) -> bool:
    """Whether a setting holds a known secret, or a token-like value under a name like `API_KEY`."""
    is_token = re.search(_CREDENTIAL_NAME, name) and re.fullmatch(_CREDENTIAL, value, re.ASCII)
    return is_known_secret(value) or bool(is_token and not re.search(_STAND_IN, value))


def compile_formats() -> str:
    """The content of `COMPILED_FORMATS`, which loads many times faster than the TOML file."""
    formats = msgspec.toml.decode(COMPILED_FORMATS.with_suffix(".toml").read_bytes())
    return msgspec.json.encode(formats).decode() + "\n"


@cache
def _formats() -> list[tuple[str, str, _Format]]:
    formats = msgspec.json.decode(COMPILED_FORMATS.read_bytes(), type=dict[str, _Format])
    return [(prefix, kind, each) for kind, each in formats.items() for prefix in each.prefixes]


def _provider_keys(text: str) -> Iterator[Secret]:
    candidates = "\n".join([text[max(a - _LEAD, 0) : b] for a, b in _unusual_words(text)])
    for prefix, kind, key in _formats():
        if prefix not in candidates:
            continue
        pattern = rf"{re.escape(prefix)}{key.gap}(?P<body>{key.body})(?![A-Za-z0-9])"
        for found in re.finditer(pattern, text, re.ASCII):
            if _starts_a_word(found) and not _is_harmless(found, key):
                is_minor = key.minor or not re.search(key.minor_unless, text)
                yield Secret(*found.span("body"), kind, is_minor)


@lru_cache(maxsize=2)
def _unusual_words(text: str) -> list[tuple[int, int]]:
    """The spans of long words that are not plain identifiers. Every key and token has one."""
    shape = text.encode("ascii", "replace").translate(_SHAPE)
    words = (found for pattern in _UNUSUAL for found in pattern.finditer(shape))
    return [(shape.rfind(b" ", 0, word.start()) + 1, word.end()) for word in words]


def _starts_a_word(found: re.Match[str]) -> bool:
    """A prefix can turn up by chance in the middle of base64 data. `\\n` is no part of a word."""
    before = found.string[max(found.start() - 2, 0) : found.start()]
    is_suffix = not found[0][0].isalpha() or found[0].startswith("Access")
    return is_suffix or before[:1] == "\\" or not re.search(r"[A-Za-z0-9+]\Z", before)


def _is_harmless(found: re.Match[str], key: _Format) -> bool:
    around = found.string[max(found.start() - _NEAR, 0) : found.end() + _NEAR]
    is_public = key.unless_near and re.search(key.unless_near, around)
    return bool(is_public or re.search(_PLACEHOLDER, found["body"]))


def _private_keys(text: str) -> Iterator[Secret]:
    for found in re.finditer(_PRIVATE_KEY, text) if "PRIVATE KEY" in text else ():
        if "..." not in found["body"] and len(set(found["body"][:40])) > 10:
            yield Secret(*found.span("body"), "a private key")


def _passwords(text: str) -> Iterator[Secret]:
    for found in re.finditer(_LOGIN, text, re.ASCII) if "://" in text else ():
        is_database = re.search(_DATABASE, text[max(found.start() - 40, 0) : found.start()])
        if is_database and not re.search(_LOCAL_HOST, found["host"]) and _is_password(found):
            is_private = found["host"].endswith(".internal")
            yield Secret(*found.span("body"), "the password of a remote database", is_private)


def _assigned_credentials(text: str) -> Iterator[Secret]:
    for start, end in _unusual_words(text):
        for found in _assignment().finditer(text, max(start - _LEAD, 0), end):
            if not re.search(_STAND_IN, found["body"]):
                yield Secret(*found.span("body"), "a credential")


@cache
def _assignment() -> re.Pattern[str]:
    return re.compile(_CREDENTIAL_NAME + _ASSIGNMENT + _CREDENTIAL, re.ASCII)


def _is_password(login: re.Match[str]) -> bool:
    password = login["body"]
    is_made_up = re.search(_NOT_A_PASSWORD, password) or re.search(_PLACEHOLDER, password)
    return password != login["user"] and not is_made_up


def _masked(text: str, secrets: tuple[Secret, ...], mask: str) -> str:
    parts, done = [], 0
    for start, end, kind, _ in sorted(secrets):
        if end > done:
            start = max(start, done)
            # A private key's quotes, escapes and line breaks belong to the code around it.
            hidden = _KEY_LINE if kind == "a private key" else r".+"
            parts += [text[done:start], re.sub(hidden, lambda m: mask * len(m[0]), text[start:end])]
            done = end
    return "".join((*parts, text[done:]))
