"""All the work on one Python file or notebook."""

from functools import partial

from msgspec import Struct, convert
from msgspec.structs import replace

from qualint.model import Finding
from qualint.parsing.notebook import NotebookError, read_notebook
from qualint.parsing.python.excerpt import cut, parts
from qualint.parsing.python.limits import LimitError
from qualint.parsing.python.outline import outline
from qualint.parsing.python.source import Source, SourceError, decode_source, parse_source
from qualint.rules.api import Analysis
from qualint.rules.code.declared import input_validation
from qualint.rules.code.kinds import adjusted_for_kind, applies
from qualint.rules.code.options import CodeOptions
from qualint.rules.code.python.callers import used_names
from qualint.rules.code.python.facts import PythonFacts, Suspect
from qualint.rules.code.python.names import ModuleNames
from qualint.rules.code.python.parts import File
from qualint.rules.code.python.reuse import Matching, Notes, Result, with_finding
from qualint.rules.code.python.routes import routes_in
from qualint.rules.code.python.triggers import CHECKS, triggered
from qualint.workspace.file_kinds import role_of
from qualint.workspace.text import decode


def analyze(
    path: str, data: bytes, options: CodeOptions, notes: object = None, use_triggers: bool = True
) -> Analysis[PythonFacts]:
    """`notes` are those of the file's last analysis, as the cache gives them back."""
    work = _Work(path, options, convert(notes, Notes | None), use_triggers)
    try:
        if path.endswith(".ipynb"):
            return work.on_notebook(data)
        return work.on_source(parse_source(decode_source(data)))
    except (LimitError, SourceError, NotebookError):
        return Analysis([], PythonFacts())


class _Work(Struct, frozen=True):
    path: str
    options: CodeOptions
    earlier: Notes | None
    use_triggers: bool

    def on_notebook(self, data: bytes) -> Analysis[PythonFacts]:
        from qualint.parsing.python.cells import join_cells

        notebook = read_notebook(decode(data).text)
        return self.on_source(join_cells(notebook.cells))

    def on_source(self, source: Source) -> Analysis[PythonFacts]:
        kind, module = role_of(self.path), outline(source.tree)
        names = ModuleNames(self.path, module, source.is_lowered)
        file = File(names, parts(module))
        results, notes = self._match(source, file)
        if source.cells:
            results = [with_finding(each, partial(_in_cell, source)) for each in results]
        facts = PythonFacts(suspects=tuple(each for each in results if isinstance(each, Suspect)))
        if applies(input_validation.CHECK, kind):
            facts = replace(facts, routes=tuple(routes_in(names)), used_names=used_names(file))
        found = (each for each in results if not isinstance(each, Suspect))
        return Analysis(list(adjusted_for_kind(found)), facts, notes)

    def _match(self, source: Source, file: File) -> tuple[list[Result], Notes | None]:
        kind, names = role_of(self.path), file.names
        checks = [check for check in CHECKS if applies(check.check, kind)]
        wanted = triggered(checks, file) if self.use_triggers else dict.fromkeys(checks, file.parts)
        if not wanted:
            return [], None
        kept = {part.region for found in wanted.values() for part in found}
        excerpt = cut(names.module, source.lines, kept)
        return Matching(excerpt, names, wanted, self.options.validators).results(self.earlier)


def _in_cell(source: Source, finding: Finding) -> Finding:
    cell, line = source.place(finding.line)
    return replace(finding, cell=cell, line=line)
