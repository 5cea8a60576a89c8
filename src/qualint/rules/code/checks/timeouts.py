"""Network calls that can wait forever."""

from collections.abc import Iterator

from qualint.analysis.calls import Call
from qualint.analysis.heuristics import runs_in_browser
from qualint.analysis.ir import Op
from qualint.analysis.strings import text_of
from qualint.analysis.unit import Conclusion, Fact, Pending, Unit, finding_at
from qualint.analysis.values import External, is_term
from qualint.model import Rule, Severity
from qualint.rules.code.checker import Checker
from qualint.rules.code.examples import python, script
from qualint.settings.models import Timeout

_SOCKET_DEFAULT = "timeout setdefaulttimeout"
_AXIOS_DEFAULT = "timeout defaults.timeout"

NO_TIMEOUT = Rule(
    name="no-timeout",
    check="code.edge-cases",
    severity=Severity.ERROR,
    summary="A Python HTTP call that can wait forever.",
    reason="requests and urlopen have no default limit, so a silent server hangs the caller.",
    help="Pass `timeout=` with a number of seconds.",
    cwe=(1088,),
    exemptions=("Calls with `**options`.", "`urlopen`, if the project calls `setdefaulttimeout`."),
    bad=(python("import requests", "", "def load(url):", "    return requests.get(url)"),),
    good=(
        python("import requests", "", "def load(url):", "    return requests.get(url, timeout=10)"),
    ),
)

MAYBE_NO_TIMEOUT = Rule(
    name="maybe-no-timeout",
    check="code.edge-cases",
    severity=Severity.WARNING,
    summary="A session, socket, mail, fetch or axios call with no time limit, or a limit of 0.",
    reason="Unless a limit is set elsewhere, a silent server keeps the caller waiting.",
    help="Pass `timeout`, or for fetch `signal: AbortSignal.timeout(ms)`.",
    cwe=(1088,),
    exemptions=("Code that runs in a browser.", "Options that are spread or come from a caller."),
    bad=(
        python("import requests", "", "def load(url):", "    return requests.Session().get(url)"),
        script("const load = (url) => fetch(url);"),
    ),
    good=(
        python(
            "import requests",
            "",
            "def load(url):",
            "    return requests.Session().get(url, timeout=10)",
        ),
        script("const load = (url) => fetch(url, { signal: AbortSignal.timeout(10000) });"),
    ),
)


def _check(unit: Unit) -> Iterator[Conclusion]:
    if unit.calls_named("setdefaulttimeout"):
        yield Fact(_SOCKET_DEFAULT)
    stores = (frame.ref(index) for frame in unit.frames for index in frame.function.stores)
    if any(
        each.term.text == "timeout" and each.arg().unguarded.term.text == "defaults"
        for each in stores
    ):
        yield Fact(_AXIOS_DEFAULT)
    for call in unit.calls_in(unit.library.timeouts):
        model = unit.library.timeouts.get(call.name)
        if model and (problem := _problem(call, model)) and not _is_in_browser(unit, call):
            is_certain = model.certain or (unit.is_python and problem != "no timeout")
            rule = NO_TIMEOUT if is_certain else MAYBE_NO_TIMEOUT
            finding = finding_at(rule, call.ref, f"`{call.written}` is called with {problem}.")
            default = {"socket": (_SOCKET_DEFAULT,), "instance": (_AXIOS_DEFAULT,)}
            yield Pending(finding, default.get(model.default, ()))


def _problem(call: Call, model: Timeout) -> str:
    limits = [call.resolver.resolve(each) for each in call.select(model.arguments)]
    written = call.select(model.arguments)
    if any(each.term.op == Op.NULL for each in written) and call.ref.frame.file.summary.is_python:
        return "`timeout=None`, which means no limit"
    if any(is_term(each, Op.CONSTANT) and str(each) == "0" for each in limits):
        return (
            "" if call.ref.frame.file.summary.is_python else "a timeout of 0, which means no limit"
        )
    if limits or model.default == "limited" or _has_hidden_options(call):
        return ""
    return "" if _is_set_on_instance(call, model) else "no timeout"


def _has_hidden_options(call: Call) -> bool:
    if call.ref.frame.file.summary.is_python or not call.arguments:
        return call.has_spread
    options = call.resolver.resolve(call.arguments[-1])
    if is_term(options, Op.RECORD):
        return any(each.term.op == Op.SPREAD for each in getattr(options, "args", ()))
    takes_data = call.method in ("post", "put", "patch")
    return len(call.arguments) > 1 + takes_data or "config" in str(call.arguments[0]).lower()


def _is_set_on_instance(call: Call, model: Timeout) -> bool:
    made_by = call.callee.made_by if isinstance(call.callee, External) else None
    if made_by is None or made_by.term.op != Op.CALL:
        return False
    making = Call(call.resolver, made_by)
    was_configured = call.receiver is not None and call.receiver.term.op in (Op.GUARD, Op.UPDATED)
    is_socket = model.default == "socket" and was_configured
    return is_socket or bool(making.select(model.arguments)) or _has_hidden_options(making)


def _is_in_browser(unit: Unit, call: Call) -> bool:
    if unit.is_python:
        return False
    address = text_of(unit.resolver, call.arguments[0]) if call.arguments else ""
    if address.startswith(("/", ".", "data:", "blob:")):
        return True
    return runs_in_browser(unit.file.path, unit.file.summary, call.ref.frame.function.name)


CHECKER: Checker[None] = Checker(rules=(NO_TIMEOUT, MAYBE_NO_TIMEOUT), check_flow=_check)
