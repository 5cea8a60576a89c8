"""The rules of `code.imports`."""

from qualint.model import Example, Rule, Severity

_DATES = {"dates.py": "def parse_date(text):\n    return text.split('-')\n"}
_TEXT = {"text.js": "export const slug = (title) => title.toLowerCase();\n"}
_REQUIREMENTS = {"requirements.txt": "PyYAML\n"}
_OPTIONAL = "An import in a `try` block that handles its failure, or under `@ts-ignore`."

MISSING_MODULE = Rule(
    name="missing-module",
    check="code.imports",
    severity=Severity.ERROR,
    summary="An import of a first-party module that does not exist.",
    reason="The file fails to load or to build. The module was deleted, renamed or never written.",
    help="Correct the import, or add the module. If it is generated, add it to .gitignore.",
    bad=(
        Example({**_DATES, "app.py": "from .calendar import parse_date\n"}),
        Example({**_TEXT, "app.js": 'import { slug } from "./strings.js";\n'}),
    ),
    good=(Example({**_DATES, "app.py": "from .dates import parse_date\n"}),),
    exemptions=(
        _OPTIONAL,
        "Git-ignored and generated files, compiled extensions, and files in submodules.",
        "Absolute imports in a file that changes `sys.path`, or whose conftest.py does.",
        "Aliases and virtual modules that only a bundler's config defines.",
        "Files in fixture and template folders.",
    ),
)

MISSING_NAME = Rule(
    name="missing-export",
    check="code.imports",
    severity=Severity.ERROR,
    summary="A name that a first-party module does not define or export.",
    reason="The import fails, or the name is undefined where it is used.",
    help="Use a name that the module has, or define and export this one.",
    bad=(
        Example({**_DATES, "app.py": "from dates import parse_datetime\n"}),
        Example({**_TEXT, "app.js": 'import { slugify } from "./text.js";\n'}),
    ),
    good=(Example({**_TEXT, "app.js": 'import { slug } from "./text.js";\n'}),),
    exemptions=(
        _OPTIONAL,
        "Modules that compute their names: `__getattr__`, `globals()`, `module.exports = value`.",
        "Modules with a star re-export of a third-party or generated module.",
        "Vue and Svelte components, and modules that have a `.d.ts` or `.pyi` file.",
    ),
)

UNDECLARED_PACKAGE = Rule(
    name="undeclared-package",
    check="code.imports",
    severity=Severity.WARNING,
    summary="An import of a third-party package that no manifest or lock file declares.",
    reason="A clean install lacks it. If the name was invented, anyone can publish malware as it.",
    help="Check that this is the package you mean before you install it. Then declare it.",
    bad=(Example({**_REQUIREMENTS, "app.py": "import yaml_tools\n"}),),
    good=(Example({**_REQUIREMENTS, "app.py": "import yaml\n"}),),
    cwe=(829,),
    exemptions=(
        "Notebooks, and files with no manifest in their folder or above it.",
        "Optional imports: in a `try` block, under an `if`, or after `pytest.importorskip`.",
        "Names that a bundler's config mentions, and modules that a framework provides.",
    ),
)

RULES = (MISSING_MODULE, MISSING_NAME, UNDECLARED_PACKAGE)
