"""The audit page: one HTML file that needs nothing else.

The tables are rendered here and need no JavaScript. Findings and duplicates are embedded as JSON,
and the script draws one page of them at a time.
"""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from qualint import __version__
from qualint.model import Report
from qualint.report import coverage, score, summary
from qualint.report.html.overview import Overview, row_key
from qualint.report.html.payload import payload_of, source_line
from qualint.report.html.trend import Trend
from qualint.report.terminal import plain
from qualint.wording import counted, listed

_SCRIPTS = ("cards.js", "filters.js", "page.js")


def render(report: Report) -> str:
    style, script = _static("page.css", "phone-and-print.css"), _static(*_SCRIPTS)
    template = _environment().get_template("page.html")
    page = template.render(
        report=report,
        overview=Overview(report),
        trend=Trend(report),
        payload=payload_of(report),
        style=style,
        script=script,
        policy=_policy(style, script),
        version=__version__,
    )
    # ASCII with character references is right whatever encoding standard output has.
    return page.encode("ascii", "xmlcharrefreplace").decode("ascii") + "\n"


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__name__),
        autoescape=True,
        finalize=_visible,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.globals.update(
        summary=summary,
        score_words=score,
        coverage_words=coverage,
        row_key=row_key,
        source_line=source_line,
    )
    environment.filters.update(
        counted=counted,
        ratio=score.ratio_text,
        number="{:,}".format,
        percent="{:.0%}".format,
        listed=listed,
        plain=plain,
    )
    return environment


def _visible(value: object) -> object:
    return plain(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _static(*names: str) -> Markup:
    # They must be ASCII: a style or script element does not decode character references.
    folder = files(__name__) / "static"
    return Markup("\n".join((folder / name).read_text(encoding="ascii") for name in names))


def _policy(style: str, script: str) -> Markup:
    """Allows only this style and script, and no requests."""
    style_hash, script_hash = (
        b64encode(sha256(text.encode("utf-8")).digest()).decode("ascii") for text in (style, script)
    )
    return Markup(
        f"default-src 'none'; style-src 'sha256-{style_hash}'; script-src 'sha256-{script_hash}'; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
