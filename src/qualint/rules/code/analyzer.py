"""All the work on one source file: one parse, then every checker."""

from functools import partial

from msgspec import Raw, msgpack

from qualint.errors import UnreadableFileError
from qualint.model import Crash
from qualint.parsing.notebook import NotebookError, read_notebook
from qualint.parsing.python.cells import join_cells
from qualint.parsing.python.limits import LimitError
from qualint.parsing.python.source import Source, SourceError, decode_source, parse_source
from qualint.parsing.script import Script, parse
from qualint.rules.api import Analysis, crash_from, guarded
from qualint.rules.code.checker import FileFacts
from qualint.rules.code.checks import checkers
from qualint.rules.code.file import CodeFile
from qualint.rules.code.kinds import kind_of
from qualint.rules.code.language import CodeOptions
from qualint.workspace.text import decode


def analyze(path: str, data: bytes, options: CodeOptions) -> Analysis[FileFacts]:
    try:
        file = CodeFile(path, options, _parse(path, data))
    except (LimitError, SourceError, NotebookError, UnreadableFileError):
        return Analysis()
    analysis: Analysis[FileFacts] = Analysis()
    analysis.facts = {}
    for name, checker in checkers().items():
        if not kind_of(path).gets(checker.check):
            continue
        if checker.check_file:
            analysis.results += guarded(checker.check, path, partial(checker.check_file, file))
        if checker.collect:
            try:
                analysis.facts[name] = Raw(msgpack.encode(checker.collect(file)))
            except Exception as error:
                analysis.results.append(crash_from(error, checker.check, path))
    return Analysis(analysis.results) if _crashed(analysis) else analysis


def _crashed(analysis: Analysis[FileFacts]) -> bool:
    return any(isinstance(result, Crash) for result in analysis.results)


def _parse(path: str, data: bytes) -> Source | Script:
    if path.endswith(".ipynb"):
        return join_cells(read_notebook(decode(data).text).cells)[0]
    if path.endswith(".py"):
        return parse_source(decode_source(data))
    return parse(path, decode(data).text)
