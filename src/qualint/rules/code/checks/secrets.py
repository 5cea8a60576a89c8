"""Secrets in source files, `.env` files and agent configs. The detector is `parsing.secrets`."""

import re
from collections.abc import Iterator

from qualint.model import Example, Finding, Rule, Severity
from qualint.parsing.languages import LANGUAGES
from qualint.parsing.secrets import Secret, find_secrets, may_hold_secrets
from qualint.rules.api import Analysis, Analyzer, Examined, Result, Run
from qualint.rules.code.checker import Checker
from qualint.rules.code.examples import python
from qualint.workspace.file_kinds import FileKind, FileKinds, role_of
from qualint.workspace.text import decode

_CODE = (*LANGUAGES["python"], *LANGUAGES["javascript"])
_CONFIG = (
    r"(?:^|/)(?:\.env(?:rc|[.-][^/]+)?|[^/]+\.env|\.dev\.vars|[^/]*mcp[^/]*\.json|opencode\.jsonc?"
    r"|claude_desktop_config\.json|(?:CLAUDE|AGENTS|GEMINI|SKILL)(?:\.\w+)?\.md|\.cursorrules"
    r"|hooks/hooks\.json|\.github/(?:copilot[^/]*|(?:agents|hooks|instructions|prompts)/.+)"
    r"|\.(?:agents|claude|codex|cursor|gemini|opencode|windsurf)(?:-plugin)?/.+"
    r"\.(?:jsonc?|toml|ya?ml|mdc?|sh))$"
)
# A test has a use for a working key only if it connects to a service, and does not fake it.
_CONNECTS = (
    r"(?i)client|connect|fetch|request|engine|pool|environ|process\.env|api_?key|auth(?!or\b)|login"
)
_OFFLINE = (
    r"(?i)redact|mask|saniti[sz]|scrub|leak|(?:scan|detect)\w*secret|fake|dummy|mock|stub|example"
)
# The name that holds it, or the words that introduce it.
_MADE_UP = r"(?i)(?:(?:dummy|fake|mock|example|sample)\w*\W?\s*[:=]|e\.g\.|例)[^=;,]*$"
_TEST_SETTINGS = r"\.env\.test|/test(?:ing)?\.py$|(?:^|/)test_?(?:project|app|site)/"
# Anyone can make a private key, so its format is no evidence that it protects anything.
_KEY_IN_USE = r"\b(?:sign|decrypt|ssh|jwt)\b|createSign|OPENSSH|client_?[eE]mail|(?m:^\w*KEY\w*=)"
# In two parts, so that this file holds no secret itself.
_URL = "postgresql://orders:" + "k8Vq2ZrT7mWx" + "@db.larkmoor-freight.net/orders"

HARDCODED_SECRET = Rule(
    name="hardcoded-secret",
    check="code.secrets",
    severity=Severity.ERROR,
    summary="A provider's API key, a private key, or the password in a remote database's URL.",
    reason="Anyone who can read the repository or its history can use it.",
    help="Read it from the environment or a secret store. If it was ever pushed, revoke it.",
    bad=(python(f'DATABASE_URL = "{_URL}"'), Example({".env": f"DATABASE_URL={_URL}\n"})),
    good=(python("import os", "", 'DATABASE_URL = os.environ["DATABASE_URL"]'),),
    cwe=(798,),
    exemptions=(
        "Placeholders and documented examples: `xxxx`, `your-key`, `EXAMPLE`, `${PASSWORD}`.",
        "Keys that are meant to be public, such as Stripe's publishable and Firebase's web keys.",
        "Databases on `localhost`, on a host name without a dot, or on an example domain.",
        "Only a warning in a test: a private key, a repeated key, and any key unless the test "
        "connects to a service without mocks.",
        "Only a warning: a value whose name says `dummy`, `fake`, `mock`, `example` or `sample`.",
        "Only a warning: a private key with no sign of use, such as signing or a service account.",
        "Only a warning: a Google API key with no server API in its file, or an AWS key ID alone.",
        "Only a warning: Stripe's test-mode keys, Google's OAuth client secrets, and a database "
        "whose host name ends in `.internal`.",
    ),
)


def scan(path: str, data: bytes, _options: object) -> Analysis[None]:
    """A source file is scanned with the rest of its analysis, so that it is read only once."""
    if not may_hold_secrets(data):
        return Analysis()
    from qualint.parsing.notebook import code_cells

    text, analysis, in_cells = decode(data).text, Analysis[None](), set()
    # After a notebook's code comes the file as saved, for secrets in its outputs.
    for cell, part in (*(code_cells(text) if path.endswith(".ipynb") else ()), (None, text)):
        for secret in find_secrets(part):
            start = part[secret.start : secret.end][:16]
            if cell is not None:
                in_cells.add(start)
            if cell is not None or start not in in_cells:
                analysis.results.append(_finding(path, cell, part, secret))
    return analysis


def _is_made_up(path: str, text: str, secret: Secret) -> bool:
    is_block = secret.kind == "a private key"  # its name is a line further up
    start = text[max(secret.start - 200, 0) : secret.start]
    before = re.sub(r"\s*```\w*\n", " ", start).split("\n")[-1 - is_block :]  # across a code fence
    if is_block and not re.search(_KEY_IN_USE, text):
        return True
    if role_of(path) is FileKind.TEST or re.search(_TEST_SETTINGS, path):
        is_compared = text.count(text[secret.start : secret.end]) > 1
        is_used = ".env" in path or re.search(_CONNECTS, text)
        if is_block or is_compared or re.search(_OFFLINE, text) or not is_used:
            return True
    return bool(re.search(_MADE_UP, "".join(before)))


def _finding(path: str, cell: int | None, text: str, secret: Secret) -> Finding:
    is_minor = secret.is_minor or _is_made_up(path, text, secret)
    return HARDCODED_SECRET.finding(
        path,
        text.count("\n", 0, secret.start) + 1,
        f"Hardcoded secret: {secret.kind}.",
        column=secret.start - text.rfind("\n", 0, secret.start),
        cell=cell,
        severity=Severity.WARNING if is_minor else Severity.ERROR,
    )


_ANALYZER = Analyzer("secrets", "code.secrets", scan, type(None), sees_secrets=True)


def _check(run: Run) -> Iterator[Result]:
    scripts, kinds = run.repository.scripts, FileKinds(run.repository, run.settings.code)
    in_scope = run.scope.among(run.repository.files)
    code = {path for path in in_scope if path.lower().endswith(_CODE) or path in scripts}
    configs = [path for path in sorted(in_scope - code) if re.search(_CONFIG, path)]
    if paths := {path for path in (*code, *configs) if not kinds.of(path).is_skipped}:
        run.analyze(_ANALYZER, list(filter(paths.__contains__, configs)), None)
        yield Examined("code.secrets", sorted(paths))


CHECKER = Checker[None](rules=(HARDCODED_SECRET,), check_repository=_check)
