"""Code that was left out, and tests that cannot fail."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from importlib import import_module
from posixpath import dirname
from typing import Any

from msgspec.structs import replace

from qualint.analysis.modules import modules_of
from qualint.model import Example, Finding, Rule, Severity
from qualint.rules.code.checker import Checker, Project
from qualint.rules.code.examples import python, script
from qualint.rules.code.file import CodeFile
from qualint.rules.code.imports import Import
from qualint.rules.code.samples import Area, area_of, is_example, is_named_like_test, is_sample
from qualint.rules.code.unfinished import Function, Imported, Quiet, Stub, Unfinished
from qualint.workspace.git import stored_file
from qualint.workspace.text import indent_of

_CODE = (
    r"(?:code|file|implementation|logic|content|body|function|method|class|component|import|route"
    r"|test|handler|endpoint|jsx|definition)(?:e?s)?"
)
_SAME = r"(?:(?:remains?|stays?|is|are) )?(?:unchanged|(?:the )?same(?: as \w+)?|as (?:before|is))"
_OLD = r"(?:(?:all|keep|your|the) )*(?:rest of|existing|previous|original|remaining|unchanged)"
_SKIPPED = (
    rf"(?:{_OLD} (?:[\w-]+ ){{0,3}}?{_CODE}|(?:{_CODE}|(?:the )?rest) (?:{_SAME}|omitted)"
    rf"|other {_CODE} {_SAME}|same as before|(?<=\()unchanged)"
)
_END = rf"(?: (?:{_SAME}|(?:goes )?here|omitted|for brevity))*[\s.…)\]]*$"
# Enough where it is all that a body holds. Among other code it needs an ellipsis or "unchanged".
_IN_PLACE_OF_BODY = rf"(?i)[\s.…(\[]*{_SKIPPED}{_END}"
_AMONG_CODE = (
    rf"(?i)(?:\.\.\.|…)[\s(\[]*(?:keep existing code\b|{_SKIPPED}{_END})"
    rf"|[(\[]?(?:the )?rest of (?:[\w-]+ ){{0,3}}?{_CODE} {_SAME}{_END}"
)
_MAY_ELIDE = r"[\s/*(\[]*+(?:\.\.\.|…|(?:[Tt]he )?[Rr]est of )"  # after a comment's mark
# At the end of a block, in JSX, or at the end of a file with no word on what was there.
_MAY_BE_LEFTOVER = r"existing|\{/\*|^\S(?!.*(?:unchanged|same|as before|omitted))"
_LEFT_OUT = "This comment is a placeholder for code that was left out."
_TODO = (
    r"\b(?:TODO|FIXME)\b|(?im:^todo\b|^(?:your |add )?(?:code|logic|implementation) (?:goes )?here)"
)
_FOR_SUBCLASSES = r"(?i)subclass|overrid"
_TEST_CODE = re.compile(r"(?i)test(?<!latest)|spec\b|e2e|cypress|assert|fixture")
_TYPE_ASSERTION = re.compile(r"(?:type \w+ = )?(?i:assert|expect)\w*<")  # at the top level
# A test for the type checker, or one that prints advice or a report on purpose.
_FILLER_IS_MEANT = (
    r"@ts-expect-error|\b(?:Assert|Expect)\w*<|\b(?:console|warnings)\.warn\("
    r"|(?i:\A.*(?:compile[- _]time|type[- _]?(?:check|safe)|informational"
    r"|(?:exposed|exported|public|infer\w*)[ _]types"
    r"|(?:audit|summary|print|log)\w*[ _](?:\w+[ _])?report))"
)
_ADMITS_A_GAP = r"(?i)\b(?:TODO|FIXME|placeholder)\b"
# A test that is about the test run, and not about the product.
_ABOUT_TESTING = (
    r"(?i)(?<![a-z])(?:(?:vi|py)?test(?:s|ing)?|jest|mocha|playwright|sanity|smoke|example|sample"
    r"|marker|skip(?:ped|ping)|true|pass)(?![a-z])"
)
_SUM = r"(?:\(|assert )\d+ ?[+*]"  # `1 + 1` checks the test runner
_SENTENCE_WORDS = 4
_TYPE_TESTS = r"\btypes?\.(?:test|spec)\.|\.test-d\."
_RUNNER = r"pytest\b|unittest\b|vitest$|\w+:test$|@playwright/|\w+\.test(?:ing|client)?$"
_TOOLING = rf"{_RUNNER}|(?:assert|chai|time|os|sys)$|node:|@jest/"
_ASSERTS = (
    r"(?i:assert|expect|should|verif|raises|warns|throws|snapshot|fnmatch|match_lines|waitfor"
    r"|wait_(?:for|until)|deprecated_call|benchmark)|^_*(?:x?fail|skip|[cC]heck(?!out)|ensure|must"
    r"|compare|cy$|(?:get|find)(?:All)?By[A-Z]|to[A-Z]\w*(?:Be|Have|Equal)|satisfies)|_check$"
)
_MUST_NOT_RAISE = (
    r"(?i)smoke|(?:n[o']?t|no|never|without)[\s_-]+(?:\w+[\s_]+){0,2}"
    r"(?:rais|throw|crash|error|exception|fail|blow|hang|break|warn)|no[\s_-]?op(?![a-z])"
    r"|@ts-expect-error|\A.*(?:accept|allow|swallow|idempotent|ignor|tolerat|graceful|infer|\btypes?\b)"
)

_SUM_TEST = "def test_sum():\n    {}\n".format
_SPEC = '{}("rounds", () => expect(round(2.5)).toBe(3));\n'.format
_load, _asserts = cache(import_module), cache(lambda word: bool(re.search(_ASSERTS, word)))


ELIDED_CODE = Rule(
    name="elided-code",
    check="code.unfinished",
    severity=Severity.ERROR,
    summary='A comment such as "rest of the code unchanged" in place of code.',
    reason="A shortened answer was saved over the file, and the code that it skipped is gone.",
    help="Restore the code from the file's history, and delete the comment.",
    bad=(script("export function total(cart) {", "  // ... existing code ...", "}"),),
    good=(script("export function total(cart) {", "  return cart.net + cart.tax;", "}"),),
    cwe=(1071,),
    exemptions=(
        "Comments in examples, templates and test input, and in a longer block of comments.",
        "Only a warning: beside other code, unless it says that the rest of a block is left out.",
        "Only a warning: at the end of a file that the change does not make shorter.",
    ),
)

CONSTANT_ASSERTION = Rule(
    name="constant-assertion",
    check="code.unfinished",
    severity=Severity.ERROR,
    summary="A test whose only assertion is of a constant.",
    reason="It passes whatever the code returns, yet it looks like a check.",
    help="Assert something about the result. If not raising is the point, delete the assertion.",
    bad=(Example({"test_app.py": _SUM_TEST("sum([2, 3])\n    assert True")}),),
    good=(Example({"test_app.py": _SUM_TEST("assert sum([2, 3]) == 5")}),),
    cwe=(571,),
    exemptions=(
        "`assert False`, and a filler in a type test or a printed report.",
        "A test of the assertion function itself, and tests in fixtures and templates.",
        "Only a warning: a test that calls nothing, unless it names a behavior or says TODO.",
        "Only a warning: a file that imports none of the project, and may be another test's input.",
    ),
)

FOCUSED_TEST = Rule(
    name="focused-test",
    check="code.unfinished",
    severity=Severity.ERROR,
    summary="A committed `.only`, `fit` or `fdescribe`.",
    reason="The test runner skips the other tests, and the run still passes.",
    help="Remove the focus, so that all tests run.",
    bad=(Example({"app.test.js": _SPEC("it.only")}),),
    good=(Example({"app.test.js": _SPEC("it")}),),
    cwe=(489,),
    exemptions=(
        "Examples, test input, and a runner's own tests in a folder or file named `only`.",
        "A wrapper that passes its title on, or that focuses under an `if`.",
        "Any call directly in a class method, which may be a helper that focuses on request.",
    ),
)

NO_ASSERTION = Rule(
    name="test-without-assertion",
    check="code.unfinished",
    severity=Severity.WARNING,
    summary="A test that asserts nothing, itself or through its helpers.",
    reason="It passes on any wrong result that does not raise.",
    help="Assert something about the result. If not raising is the point, say so in the name.",
    bad=(Example({"test_app.py": _SUM_TEST("print(sum([2, 3]))")}),),
    good=(Example({"test_app.py": _SUM_TEST("assert sum([2, 3]) == 5")}),),
    exemptions=(
        'Skipped tests, type tests, and those that say "does not raise" or "smoke".',
        "Tests that use a helper that we cannot read, such as an inherited method or a fixture.",
    ),
)

TODO_FUNCTION = Rule(
    name="todo-function",
    check="code.unfinished",
    severity=Severity.WARNING,
    summary="A concrete function that holds only a TODO.",
    reason="Its callers get nothing, a made-up value or an exception.",
    help="Implement the function, or remove it.",
    bad=(python("def export(report):", "    # TODO: write the PDF", "    return None"),),
    good=(python("def export(report):", "    # TODO: add a title", "    return report.pdf()"),),
    cwe=(546,),
    exemptions=("Abstract methods, protocol members and overloads.",),
)


def _collect(file: CodeFile) -> Unfinished:
    language = _load(f"qualint.rules.code.unfinished.{'python' if file.python else 'javascript'}")
    source = file.script.source if file.script else file.python
    found = [*_among_code(file, source), *_in_stubs(file, language.stubs(file))]
    for line, focus in () if re.search(r"/only[/.]", file.path) else language.focused_tests(file):
        found.append(file.finding(FOCUSED_TEST, line, f"`{focus}` keeps other tests from running."))
    once = {(each.rule, each.cell, each.line): each for each in found}  # a stub's comes last
    facts = Unfinished([(finding, []) for finding in once.values()])
    if _TEST_CODE.search(file.path) and not re.search(_TYPE_TESTS, file.path):
        _add_tests(facts, file, source, language)
    return facts


def _in_stubs(file: CodeFile, stubs: Iterable[Stub]) -> Iterator[Finding]:
    for name, line, notes in stubs:
        text = "\n".join(notes.values())
        if name and re.search(_TODO, text) and not re.search(_FOR_SUBCLASSES, text):
            yield file.finding(TODO_FUNCTION, line, f"`{name}` holds only a TODO.")
        elided = (number for number in notes if re.match(_IN_PLACE_OF_BODY, notes[number]))
        yield from (file.finding(ELIDED_CODE, number, _LEFT_OUT) for number in elided)


def _among_code(file: CodeFile, source: Any) -> Iterator[Finding]:
    """Outside a stub, only a comment on its own line counts, with no other next to it."""
    may_elide = re.search(("#" if file.python else "/[/*]") + _MAY_ELIDE, source.text)
    comments = source.comments() if may_elide else {}
    whole = {line for line in comments if source.lines[line - 1].lstrip(" \t{")[:1] in "#/"}
    for line in whole:
        if whole.isdisjoint((line - 1, line + 1)) and re.match(_AMONG_CODE, comments[line]):
            yield file.finding(ELIDED_CODE, line, _LEFT_OUT, severity=_severity(source.lines, line))


def _severity(lines: list[str], line: int) -> Severity:
    """Beside other code, most placeholders are leftovers of an edit that lost nothing."""
    own, after = lines[line - 1], next(filter(str.strip, lines[line:]), "")
    before = next(filter(str.strip, reversed(lines[: line - 1])), "")
    is_last = not after or indent_of(after) < min(indent_of(own), indent_of(before) + 1)
    is_all = is_last or "method" in own or after.lstrip().startswith("return")
    is_body = is_all and indent_of(before) < indent_of(own)
    is_cut_short = is_last and not re.search(_MAY_BE_LEFTOVER, own)
    return Severity.ERROR if is_body or is_cut_short else Severity.WARNING


def _add_tests(facts: Unfinished, file: CodeFile, source: Any, language: Any) -> None:
    quiet = list(_quiet_functions(list(language.functions(file))))
    imports = list(language.imports(file)) if quiet else []
    imported = {
        local.partition(".")[0]: (each.specifier, local if name == "default" else name)
        for each in imports
        for name, _, local in each.names
    }
    for function, body, words in quiet:
        needs = sorted(imported[word] for word in imported.keys() & words)
        if not function.is_test:
            facts.helpers[function.name] = needs
        elif finding := _finding(file, source.lines, function, body):
            severity = Severity.WARNING if _may_be_input(file.path, imports) else finding.severity
            facts.pending.append((replace(finding, severity=severity), needs))


def _may_be_input(path: str, imports: list[Import]) -> bool:
    """The tests that a test tool is tested on import none of its code, and are kept apart."""
    is_apart = not is_named_like_test(path) or is_sample(f"{dirname(path)}/") or "/support/" in path
    return is_apart and all(re.match(_TOOLING, each.specifier) for each in imports)


def _quiet_functions(functions: list[Function]) -> Iterator[tuple[Function, Quiet, set[str]]]:
    """The tests that assert nothing. Other files rarely import helpers from a file with tests."""
    by_name, scan = defaultdict(list), cache(lambda function: function.scan())
    for function in functions:
        by_name[function.name].append(function)
    for each in [f for f in functions if f.is_test] or [f for f in functions if f.is_top_level]:
        if (words := _reached(each, by_name, scan)) is not None:
            yield each, scan(each), words


def _reached(
    start: Function, by_name: dict[str, list[Function]], scan: Callable[[Function], Quiet | None]
) -> set[str] | None:
    """What a function and the helpers in its file mention. None if any of them may assert."""
    functions = [start] if start.is_test else list(by_name[start.name])
    words: set[str] = set()
    for body in map(scan, functions):
        if body is None or any(map(_asserts, body[0].difference(by_name))):
            return None
        functions += [helper for word in body[0] - words for helper in by_name.get(word, ())]
        words |= body[0]
    return words


def _finding(file: CodeFile, lines: list[str], test: Function, body: Quiet) -> Finding | None:
    (words, line, runs_code), name = body, test.name
    code = "\n".join(lines[test.lines[0] - 1 : test.lines[-1]])
    if line and not (re.search(_FILLER_IS_MEANT, code) or f"assert.{name}(" in code):
        message = f"The only assertion in `{name}` is of a constant, so it cannot fail."
        is_error = runs_code or _claims_behavior(name, code, lines)
        severity = Severity.ERROR if is_error else Severity.WARNING
        return file.finding(CONSTANT_ASSERTION, line, message, subject=name, severity=severity)
    excuse = _MUST_NOT_RAISE if words else f"{_MUST_NOT_RAISE}|(?-i:TODO|FIXME)"
    if line or re.search(excuse, code):
        return None
    message = f"The test `{name}` asserts nothing."
    return file.finding(NO_ASSERTION, test.lines[0], message, subject=name)


def _claims_behavior(name: str, code: str, lines: list[str]) -> bool:
    """Whether a test that runs no code says that it checks the product, and not its types."""
    title = name.removeprefix("test")
    is_sentence = len(re.findall(r"[A-Z]?[a-z]+", title)) >= _SENTENCE_WORDS
    is_own_check = re.search(_ABOUT_TESTING, title) or re.search(_SUM, code)
    is_claim = (is_sentence or re.search(_ADMITS_A_GAP, code)) and not is_own_check
    return bool(is_claim) and not any(map(_TYPE_ASSERTION.match, lines))


def _check_project(project: Project[Unfinished]) -> Iterator[Finding]:
    facts, scope = project.facts, project.run.scope
    # A helper that lost its assertion affects tests in other files.
    has_helpers = any(path in facts and facts[path].helpers for path in scope.changed)
    for path in facts.paths:
        if (path in scope or (has_helpers and _TEST_CODE.search(path))) and path in facts:
            yield from _confirmed(project, path) if facts[path].pending else ()


def _confirmed(project: Project[Unfinished], path: str) -> Iterator[Finding]:
    modules = modules_of(project.run.repository, project.language)
    manifests = modules.manifests.declared(dirname(path)).manifests
    if not is_example(path) and area_of(path, manifests) is not Area.DATA:
        for finding, needs in project.facts[path].pending:
            if finding.rule == ELIDED_CODE.name and _ends_an_intact_file(project, finding):
                yield replace(finding, severity=Severity.WARNING)
            elif (files := _quiet_helpers(project, path, needs)) is not None:
                yield replace(finding, involves=tuple(files))


def _ends_an_intact_file(project: Project[Unfinished], finding: Finding) -> bool:
    """After the last statement, only a file that became shorter shows that code was lost."""
    repository, base = project.run.repository, project.run.scope.base
    lines = repository.read_text(finding.path).rstrip().split("\n")
    is_at_end = finding.line == len(lines) and not indent_of(lines[-1])
    return is_at_end and stored_file(repository.root, base, finding.path).count(b"\n") <= len(lines)


def _quiet_helpers(
    project: Project[Unfinished], path: str, needs: list[Imported]
) -> list[str] | None:
    """The files of the test helpers that these imports lead to. None if one of them may assert."""
    pending, files = [(path, *each) for each in needs], []
    for importer, specifier, name in pending:
        target = modules_of(project.run.repository, project.language).find(importer, specifier).path
        if target and _TEST_CODE.search(target):
            helpers = project.facts.get(target, Unfinished()).helpers
            if name not in helpers:
                return None
            files.append(target)
            pending += sorted({(target, *each) for each in helpers[name]}.difference(pending))
        elif not target and _TEST_CODE.search(specifier) and not re.match(_RUNNER, specifier):
            return None
    return files


CHECKER = Checker(
    rules=(ELIDED_CODE, CONSTANT_ASSERTION, FOCUSED_TEST, NO_ASSERTION, TODO_FUNCTION),
    collect=_collect,
    facts_type=Unfinished,
    check_project=_check_project,
)
