"""All the work on one Python file or notebook."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from qualint.model import Crash, Finding, Skipped
from qualint.parsing.notebook import NotebookError, read_notebook
from qualint.parsing.python.cells import join_cells
from qualint.parsing.python.excerpt import cut, parts
from qualint.parsing.python.limits import LimitError
from qualint.parsing.python.outline import outline
from qualint.parsing.python.source import Source, SourceError, decode_source, parse_source
from qualint.rules.api import Analysis, guarded
from qualint.rules.code.declared import complexity, duplication, input_validation
from qualint.rules.code.declared.syntax import PARTLY_PARSED, UNPARSABLE
from qualint.rules.code.kinds import kind_of
from qualint.rules.code.language import CodeOptions
from qualint.rules.code.python.copies import fingerprints
from qualint.rules.code.python.facts import PythonFacts, Suspect
from qualint.rules.code.python.measuring import measure
from qualint.rules.code.python.names import ModuleNames
from qualint.rules.code.python.parts import File
from qualint.rules.code.python.routes import routes_in
from qualint.rules.code.python.triggers import CHECKS, triggered
from qualint.workspace.text import decode

_Result = Finding | Suspect | Crash | Skipped
_PYTHON_KERNELS = ("python", "ipython")


def analyze(
    path: str, data: bytes, options: CodeOptions, use_triggers: bool = True
) -> Analysis[PythonFacts]:
    try:
        if path.endswith(".ipynb"):
            return _analyze_notebook(path, data, options, use_triggers)
        return _analyze_source(path, parse_source(decode_source(data)), options, use_triggers)
    except LimitError as error:
        return Analysis([Skipped(path, str(error))])
    except SourceError as error:
        message = f"This is not valid Python: {error}."
        finding = UNPARSABLE.finding(path, error.line, message, column=error.column)
    except NotebookError as error:
        message, remedy = f"This is not a notebook: {error}.", "Restore it, or mend its JSON."
        finding = UNPARSABLE.finding(path, error.line, message, help=remedy)
    return Analysis([finding], PythonFacts())


def _analyze_notebook(
    path: str, data: bytes, options: CodeOptions, use_triggers: bool
) -> Analysis[PythonFacts]:
    notebook = read_notebook(decode(data).text)
    if not notebook.language.startswith(_PYTHON_KERNELS):
        return Analysis([Skipped(path, "not a Python notebook")])
    source, errors = join_cells(notebook.cells)
    analysis = _analyze_source(path, source, options, use_triggers)
    for cell, error in errors:
        message = f"Cell {cell} was not checked, as it is not valid Python: {error}."
        place = {"cell": cell, "column": error.column}
        analysis.results.append(PARTLY_PARSED.finding(path, error.line, message, **place))
    return analysis


def _analyze_source(
    path: str, source: Source, options: CodeOptions, use_triggers: bool
) -> Analysis[PythonFacts]:
    kind, module = kind_of(path), outline(source.tree)
    names = ModuleNames(path, module, source.is_lowered)
    results = list(_match(source, names, options, use_triggers))
    if kind.gets(complexity.CHECK):
        measured = partial(measure, path, source, module, options.limits)
        results += guarded(complexity.CHECK, path, measured)
    results = [_in_cell(source, result) for result in results]
    facts = PythonFacts(suspects=tuple(each for each in results if isinstance(each, Suspect)))
    if kind.gets(duplication.CHECK):
        facts = replace(facts, clones=fingerprints(source, module, options.limits))
    if kind.gets(input_validation.CHECK):
        facts = replace(facts, routes=tuple(routes_in(names)))
    return Analysis([each for each in results if not isinstance(each, Suspect)], facts)


def _match(
    source: Source, names: ModuleNames, options: CodeOptions, use_triggers: bool
) -> Iterator[_Result]:
    kind, file = kind_of(names.path), File(names, parts(names.module))
    checks = [check for check in CHECKS if kind.gets(check.check)]
    wanted = triggered(checks, file) if use_triggers else dict.fromkeys(checks, file.parts)
    if wanted:
        from qualint.rules.code.python.matching import match

        kept = {part.region for found in wanted.values() for part in found}
        yield from match(cut(names.module, source.lines, kept), names, wanted, options.validators)


def _in_cell(source: Source, result: _Result) -> _Result:
    if isinstance(result, Suspect):
        return replace(result, finding=_in_cell(source, result.finding))
    if not isinstance(result, Finding) or not source.cells:
        return result
    cell, line = source.place(result.line)
    return replace(result, cell=cell, line=line)
