"""From a licence as someone stated it to its SPDX id. A version is never guessed."""

import re
from functools import lru_cache

from msgspec import Struct

from qualint.wording import squeezed

_LONGEST = 300  # anything longer is the licence's text, not its name
_CREATIVE_COMMONS = re.compile(
    r"(?:https?://)?(?:www\.)?creativecommons\.org/(?:licenses|publicdomain)/"
    r"([a-z+-]+)(?:/([0-9]\.[0-9]))?(?:/(?!legalcode|deed)([a-z]{2,3})\b)?(?:/\S*)?"
)
_CATALOGUE = re.compile(
    r"(?:https?://)?(?:www\.)?(?:spdx\.org/licenses|opensource\.org/licenses?|"
    r"choosealicense\.com/licenses|opendatacommons\.org/licenses|apache\.org/licenses|"
    r"gnu\.org/licenses(?:/old-licenses)?)/(\S+?)(?:\.en)?(?:\.(?:html|php|json|txt))?/?"
)
# Long names become the words of the SPDX id. Longer phrases come first.
_PHRASES = {
    "creative commons zero": "cc0",
    "creative commons cc0": "cc0",
    "creative commons cc": "cc",
    "creative commons": "cc",
    "cc zero": "cc0",
    "attribution": "by",
    "non commercial": "nc",
    "noncommercial": "nc",
    "share alike": "sa",
    "sharealike": "sa",
    "no derivatives": "nd",
    "noderivatives": "nd",
    "noderivs": "nd",
    "affero general public": "agpl",
    "lesser general public": "lgpl",
    "general public": "gpl",
    "mozilla public": "mpl",
    "eclipse public": "epl",
    "european union public": "eupl",
    "open database": "odbl",
    "apache software": "apache",
    "public domain dedication": "",
}
_FILLER = frozenset(
    {"the", "license", "licence", "version", "v", "gnu", "international", "universal", "unported"}
    | {"generic", "public"}
)
# Names that only one SPDX id has ever had.
_ALIASES = {
    "cc0": "CC0-1.0",
    "2-clause-bsd": "BSD-2-Clause",
    "3-clause-bsd": "BSD-3-Clause",
    "bsd-2": "BSD-2-Clause",
    "bsd-3": "BSD-3-Clause",
    "new-bsd": "BSD-3-Clause",
    "simplified-bsd": "BSD-2-Clause",
}


class Licence(Struct, frozen=True):
    stated: str
    spdx: str | None = None  # a listed id or an expression of them; never a `LicenseRef-`
    creative_commons: bool = False  # a creativecommons.org URL, even one that SPDX does not list

    @property
    def is_standard(self) -> bool:
        return self.spdx is not None or self.creative_commons


@lru_cache(maxsize=1024)
def read_licence(stated: str) -> Licence:
    """Any text is a stated licence; this says whether it is also a standard one."""
    text = squeezed(stated.lower())
    if len(text) > _LONGEST:
        return Licence(stated)
    if deed := _CREATIVE_COMMONS.fullmatch(text):
        terms = "cc0" if deed[1] == "zero" else f"cc-{deed[1]}"
        return Licence(stated, _listed("-".join(filter(None, (terms, deed[2], deed[3])))), True)
    if page := _CATALOGUE.fullmatch(text):
        name = page[1].replace("license-", "apache-") if "apache.org" in text else page[1]
        text = re.sub(r"(?<=[0-9])-(?=[0-9])", ".", name).replace("/", "-")
    return Licence(stated, _listed(text) or _named(text) or _named_twice(text))


def _listed(expression: str) -> str | None:
    from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression

    try:
        canonical = canonicalize_license_expression(expression)
    except InvalidLicenseExpression:
        return None
    return None if "LicenseRef-" in canonical else str(canonical)


def _named(text: str) -> str | None:
    """`Apache License, Version 2.0`, `CC BY 4.0`, `GPLv3`."""
    spaced = re.sub(r"v(?=[0-9])", " ", re.sub(r"[\s,_-]+", " ", text.rstrip(".")))
    for phrase, short in _PHRASES.items():
        spaced = spaced.replace(phrase, short)
    name = "-".join(word for word in spaced.split() if word not in _FILLER)
    # `3` and `3.0` are one version, so this is not a guess.
    with_minor = re.sub(r"(?<=-)([0-9])(?=$|\+|-only|-or-later)", r"\1.0", name)
    return _ALIASES.get(name) or _listed(name) or _listed(with_minor)


def _named_twice(text: str) -> str | None:
    """`Creative Commons Attribution 4.0 (CC BY 4.0)`: the long name, else the short one."""
    long, bracket, short = text.partition("(")
    if not bracket or not short.endswith(")"):
        return None
    return _named(long) or (_named(short[:-1]) if long.strip() else None)
