"""The decisions, for both languages."""

import re
from collections import defaultdict
from collections.abc import Iterator
from types import ModuleType

from msgspec.structs import replace

from qualint.analysis.modules import Locator
from qualint.model import Finding
from qualint.rules.code.checker import Project
from qualint.rules.code.file import CodeFile
from qualint.rules.code.samples import is_sample
from qualint.rules.code.unfinished import rules
from qualint.rules.code.unfinished.facts import Function, Imported, Stub, Tests

_CODE = (
    r"(?:code|file|implementation|logic|content|body|function|method|class|component|import|route"
    r"|test|handler|endpoint|jsx|definition)(?:e?s)?"
)
_SAME = r"(?:(?:remains?|stays?|is|are) )?(?:unchanged|(?:the )?same(?: as \w+)?|as (?:before|is))"
_OLD = r"(?:(?:all|keep|your|the) )*(?:rest of|existing|previous|original|remaining|unchanged)"
_SKIPPED = rf"(?:{_OLD} (?:[\w-]+ ){{0,3}}?{_CODE}|{_CODE} (?:{_SAME}|omitted)|same as before)"
_END = rf"(?: (?:{_SAME}|(?:goes )?here|omitted|for brevity))*[\s.…)\]]*$"
# Enough where it is all that a body holds. Among other code it needs an ellipsis or "unchanged".
_IN_PLACE_OF_BODY = rf"(?i)[\s.…(\[]*{_SKIPPED}{_END}"
_AMONG_CODE = (
    rf"(?i)(?:\.\.\.|…)[\s(\[]*(?:keep existing code\b|{_SKIPPED}{_END})"
    rf"|[(\[]?(?:the )?rest of (?:[\w-]+ ){{0,3}}?{_CODE} {_SAME}{_END}"
)
_TODO = (
    r"\b(?:TODO|FIXME)\b|^(?i:todo\b|(?:your |add )?(?:code|logic|implementation) (?:goes )?here)"
)
_DOCS = r"(?:^|/)(?:docs?(?:_src)?|examples?|samples?|tutorials?|references?|skills)/"
_TEST_CODE = re.compile(r"(?i)test(?<!latest)|spec\b|e2e|cypress|assert|fixture")
_RUNNER = re.compile(
    r"pytest\b|unittest\b|vitest$|\w+:test$|@playwright/|\w+\.test(?:ing|client)?$"
)
_ASSERTS = (
    r"(?i:assert|expect|should|verif|raises|warns|throws|snapshot|fnmatch|match_lines|waitfor"
    r"|wait_(?:for|until)|deprecated_call|benchmark)|^_*(?:x?fail|skip|[cC]heck(?!out)|ensure|must"
    r"|compare|cy$|(?:get|find)(?:All)?By[A-Z]|to[A-Z]\w*(?:Be|Have|Equal)|satisfies)|_check$"
)
_MUST_NOT_RAISE = (
    r"(?i)smoke|(?:n[o']?t|no|never|without)[\s_]+(?:\w+[\s_]+){0,2}"
    r"(?:rais|throw|crash|error|exception|fail|blow|hang|break|warn)|no[\s_-]?op\b"
    r"|@ts-expect-error|\A.*(?:accept|allow|swallow|idempotent|ignor|tolerat|graceful|infer|\btypes?\b)"
)


def _language(file: CodeFile) -> ModuleType:
    from qualint.rules.code.unfinished import javascript, python

    return javascript if file.script else python


def check_file(file: CodeFile) -> Iterator[Finding]:
    if is_sample(file.path):
        return
    language = _language(file)
    stubs: list[Stub] = list(language.stubs(file))
    for line in () if re.search(_DOCS, file.path) else _elided_lines(file, stubs):
        yield file.finding(rules.ELIDED_CODE, line, "This comment replaces code that was left out.")
    for stub in stubs:
        if not stub.is_abstract and any(re.search(_TODO, text) for _, text in stub.comments):
            yield file.finding(rules.TODO_FUNCTION, stub.line, f"`{stub.name}` holds only a TODO.")
    for line, focus in language.focused_tests(file):
        yield file.finding(rules.FOCUSED_TEST, line, f"`{focus}` keeps other tests from running.")


def _elided_lines(file: CodeFile, stubs: list[Stub]) -> list[int]:
    lone, inside = _language(file).lone_comments(file), (c for stub in stubs for c in stub.comments)
    lines = {line for line, text in lone if re.match(_AMONG_CODE, text)}
    return sorted(lines | {line for line, text in inside if re.match(_IN_PLACE_OF_BODY, text)})


def collect(file: CodeFile) -> Tests:
    if not _TEST_CODE.search(file.path) or is_sample(file.path):
        return Tests()
    language = _language(file)
    functions: list[Function] = list(language.functions(file))
    by_name = defaultdict(list)
    for function in functions:
        by_name[function.name].append(function)
    # Other files rarely import from a file that has tests of its own.
    wanted = [function for function in functions if function.is_test] or functions
    quiet = [(f, words) for f in wanted if (words := _reached_words(f, by_name)) is not None]
    return _facts(file, quiet) if quiet else Tests()


def _facts(file: CodeFile, quiet: list[tuple[Function, set[str]]]) -> Tests:
    tests, imported = Tests(), _language(file).imported_names(file)
    for function, words in quiet:
        needs = sorted(map(imported.get, imported.keys() & words))
        if not function.is_test:
            tests.helpers[function.name] = needs
        elif finding := _finding(file, function):
            tests.pending.append((finding, needs))
    return tests


def _reached_words(start: Function, by_name: dict[str, list[Function]]) -> set[str] | None:
    """What a function and the helpers in its file mention. None if any of them may assert."""
    functions = [start] if start.is_test else list(by_name[start.name])
    words: set[str] = set()
    for function in functions:
        new = function.words - words
        if function.may_assert or any(re.search(_ASSERTS, w) for w in new if w not in by_name):
            return None
        words |= new
        functions += [helper for word in new for helper in by_name.get(word, ())]
    return words


def _finding(file: CodeFile, test: Function) -> Finding | None:
    if test.constant_line:
        message = f"The only assertion in `{test.name}` is of a constant, so it cannot fail."
        return file.finding(
            rules.CONSTANT_ASSERTION, test.constant_line, message, subject=test.name
        )
    text = "\n".join(_language(file).lines(file)[test.line - 1 : test.end_line])
    if re.search(_MUST_NOT_RAISE, text) or (not test.words and re.search(r"TODO|FIXME", text)):
        return None
    message = f"The test `{test.name}` asserts nothing."
    return file.finding(rules.NO_ASSERTION, test.line, message, subject=test.name)


def check_tests(project: Project[Tests]) -> Iterator[Finding]:
    facts, scope, locator = project.facts, project.run.scope, Locator(project.run.repository)
    # A helper that lost its assertion affects tests in other files.
    has_helpers = any(path in facts and facts[path].helpers for path in scope.changed)
    for path in facts.paths:
        if (has_helpers or path in scope) and _TEST_CODE.search(path) and path in facts:
            for finding, needs in facts[path].pending:
                if (files := _quiet_helpers(project, locator, path, needs)) is not None:
                    yield replace(finding, involves=tuple(files))


def _quiet_helpers(
    project: Project[Tests], locator: Locator, path: str, needs: list[Imported]
) -> list[str] | None:
    """The files of the test helpers that these imports lead to. None if one of them may assert."""
    pending, files = [(path, *each) for each in needs], []
    for importer, specifier, name in pending:
        target = locator.find(importer, specifier).path
        if target and _TEST_CODE.search(target):
            helpers = project.facts.get(target, Tests()).helpers
            if name not in helpers:
                return None
            files.append(target)
            pending += sorted({(target, *each) for each in helpers[name]}.difference(pending))
        elif not target and _TEST_CODE.search(specifier) and not _RUNNER.match(specifier):
            return None
    return files
