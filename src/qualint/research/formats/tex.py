"""TeX markup in a BibTeX value, as plain text.

General converters treat `%` and `&` as TeX does and drop what they do not know. Databases export
both signs unescaped, so here all that is not markup stays.
"""

import re
import unicodedata

_ACCENTS = dict(
    zip(
        "`'^\"~=.uvHckrdb",
        "\u0300\u0301\u0302\u0308\u0303\u0304\u0307\u0306\u030c\u030b\u0327\u0328\u030a\u0323\u0331",
        strict=True,
    )
)
_SYMBOLS = dict(
    pair.split("=")
    for pair in re.split(
        r"\s+",
        "ss=ß o=ø O=Ø l=ł L=Ł ae=æ AE=Æ oe=œ OE=Œ aa=å AA=Å i=ı j=ȷ dh=ð DH=Ð th=þ TH=Þ dj=đ "
        "DJ=Đ TeX=TeX LaTeX=LaTeX BibTeX=BibTeX textendash=– textemdash=— textunderscore=_ "
        "textless=< textgreater=> textbar=| textbackslash=\\ textasciitilde=~ textquoteleft=‘ "
        "textquoteright=’ textquotesingle=' textquotedblleft=“ textquotedblright=” "
        "textregistered=® texttrademark=™ copyright=© textcopyright=© textdegree=° ldots=… "
        "dots=… times=× pm=± leq=≤ le=≤ geq=≥ ge=≥ sim=∼ approx=≈ infty=∞ lambda=λ Lambda=Λ",
    )
)
_DECLARATIONS = frozenset(
    {"em", "it", "bf", "sc", "tt", "rm", "sf", "sl", "relax", "protect", "itshape", "bfseries"}
)
_SPACES = frozenset("\\ \n,;:")
_MARKUP = re.compile(
    r"\\(?P<accent>[`'^\"~=.]|[uvHckrdb](?![A-Za-z])) ?\{?(?P<letter>\\[ij]\b ?|[^\W\d_])"
    r"|\\noopsort\{[^{}]*\}"
    r"|\\(?P<word>[A-Za-z]+)(?P<after> ?(?:\{(?!\}))?)"
    r"|\\(?P<sign>.)"
    r"|(?P<tie>(?<=[\w.])~(?=[^\W\d]|[{\\]))"
    r"|[{}]",
    re.DOTALL,
)
# Dollar signs around a formula, not those of two prices.
_MATH = re.compile(r"(?<!\\)\$(?![ 0-9][^$\\^_]*\$)([^$]{1,200})(?<![\\ ])\$")
_WRAPPER = re.compile(r"\\url\b|\\(?=[_%&#~$])|[{}]")


def plain_text(value: str) -> str:
    if "$" in value:
        value = _MATH.sub(r"{\1}", value)
    text = _MARKUP.sub(_replacement, value)
    return text.replace("---", "—").replace("--", "–").replace("``", "“").replace("''", "”")


def verbatim(value: str) -> str:
    """For URLs and identifiers, where `~` and `--` are literal."""
    return _WRAPPER.sub("", value)


def _replacement(markup: re.Match[str]) -> str:
    if markup["accent"]:
        letter = markup["letter"].strip("\\ ")
        return unicodedata.normalize("NFC", letter + _ACCENTS[markup["accent"]])
    if markup["word"]:
        return _command(markup["word"], markup["after"])
    if sign := markup["sign"]:
        return " " if sign in _SPACES else sign.strip("-/@!()")
    return " " if markup["tie"] else ""


def _command(word: str, after: str) -> str:
    if word in _SYMBOLS:
        # TeX swallows the space after a command; writers expect that only of a letter's.
        return _SYMBOLS[word] + ("" if len(word) <= 2 and _SYMBOLS[word].isalpha() else _gap(after))
    if word in _DECLARATIONS or after == "{":
        return ""
    try:
        letter = unicodedata.lookup(
            f"GREEK {'SMALL' if word.islower() else 'CAPITAL'} LETTER {word}"
        )
    except KeyError:
        letter = word
    return letter + _gap(after)


def _gap(after: str) -> str:
    return after.rstrip("{")
