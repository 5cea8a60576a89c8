"""code.edge-cases: null, empty, timeouts and encodings."""

from qualint.model import Rule, Severity
from qualint.rules.code.examples import python, script

CHECK = "code.edge-cases"
_IN_SCRIPTS = " In JavaScript and TypeScript it is a warning."

FIRST_OF_MAYBE_EMPTY = Rule(
    name="first-of-maybe-empty",
    check=CHECK,
    severity=Severity.ERROR,
    summary="The first or last item of a search result, taken with no test that there is one.",
    reason="A query or filter that matches nothing gives an empty list, and the code then crashes."
    + _IN_SCRIPTS,
    help="Test the result before you index it, and decide what an empty one means.",
    bad=(
        python("def due(loans):", "    return [loan for loan in loans if loan.late][0]"),
        script("const due = (loans) => loans.filter((loan) => loan.late)[0].title;"),
    ),
    good=(
        python(
            "def due(loans):",
            "    late = [loan for loan in loans if loan.late]",
            "    return late[0] if late else None",
        ),
        script("const due = (loans) => loans.filter((loan) => loan.late)[0]?.title;"),
    ),
)

MAYBE_NULL_USED = Rule(
    name="maybe-null-used",
    check=CHECK,
    severity=Severity.ERROR,
    summary="The result of a look-up that can find nothing, used with no test.",
    reason="On a miss it is None, null or undefined, and the crash says nothing of the cause."
    + _IN_SCRIPTS,
    help="Test the result before you use it, or give a default.",
    bad=(
        python(
            "import re", "", "def year(title):", '    return re.search(r"\\d{4}", title).group()'
        ),
        script("const title = (books, id) => books.find((book) => book.id === id).title;"),
    ),
    good=(
        python(
            "import re",
            "",
            "def year(title):",
            '    found = re.search(r"\\d{4}", title)',
            "    return found.group() if found else None",
        ),
        script("const title = (books, id) => books.find((book) => book.id === id)?.title;"),
    ),
)

UNCHECKED_INDEX = Rule(
    name="unchecked-index",
    check=CHECK,
    severity=Severity.WARNING,
    summary="Code that takes for granted that a collection has an item or a key.",
    reason="It crashes on the day that a caller passes an empty one.",
    help="Handle the empty or missing case first, or give a default.",
    bad=(
        python("def average(prices):", "    return sum(prices) / len(prices)"),
        script("const total = (prices) => prices.reduce((sum, price) => sum + price);"),
    ),
    good=(
        python("def average(prices):", "    return sum(prices) / len(prices) if prices else 0"),
        script("const total = (prices) => prices.reduce((sum, price) => sum + price, 0);"),
    ),
)

MAYBE_EMPTY_STRING = Rule(
    name="maybe-empty-string",
    check=CHECK,
    severity=Severity.WARNING,
    summary="The first character, word or line of a string that may be blank.",
    reason="A blank string has none, and blank input is common.",
    help="Test the string first, or use a form that allows for it, such as a slice or `charAt(0)`.",
    bad=(
        python("def initial(name):", "    return name.strip()[0]"),
        script("const initial = (name) => name[0].toUpperCase();"),
    ),
    good=(
        python("def initial(name):", "    return name.strip()[:1]"),
        script("const initial = (name) => name.charAt(0).toUpperCase();"),
    ),
)

NO_TIMEOUT = Rule(
    name="no-timeout",
    check=CHECK,
    severity=Severity.ERROR,
    summary="A Python HTTP call that can wait for ever.",
    reason="requests and urlopen have no default limit, so a silent server hangs the caller.",
    help="Pass `timeout=` with a number of seconds.",
    bad=(python("import requests", "", "def load(url):", "    return requests.get(url)"),),
    good=(
        python("import requests", "", "def load(url):", "    return requests.get(url, timeout=10)"),
    ),
)

MAYBE_NO_TIMEOUT = Rule(
    name="maybe-no-timeout",
    check=CHECK,
    severity=Severity.WARNING,
    summary="A session, fetch or axios call with no time limit in sight.",
    reason="Unless a limit is set elsewhere, a silent server keeps the caller waiting.",
    help="Pass `timeout`, or for fetch `signal: AbortSignal.timeout(ms)`.",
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

LOCALE_ENCODING = Rule(
    name="locale-encoding",
    check=CHECK,
    severity=Severity.WARNING,
    summary="Text handling that works only for ASCII, or only in one locale.",
    reason="It passes on the author's machine and fails on the first accent or emoji elsewhere.",
    help="Name the encoding, or use a form that handles all of Unicode.",
    bad=(
        python("def load(path):", "    return path.read_text()"),
        script('const backwards = (word) => word.split("").reverse().join("");'),
    ),
    good=(
        python("def load(path):", '    return path.read_text(encoding="utf-8")'),
        script('const backwards = (word) => [...word].reverse().join("");'),
    ),
)
