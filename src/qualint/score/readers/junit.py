"""Test counts from JUnit XML, as pytest, Node, jest-junit, go-junit-report and gotestsum write it.

Only `testcase` elements count. The totals in attributes disagree with them (pytest adds
subtests), and outside pytest equal names are different tests (Jest and Node allow them).
"""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser, ParseError

from qualint.errors import UnreadableFileError

Result = Literal["passed", "failed", "skipped"]

_SUITES = {"testsuites", "testsuite"}
# Writers copy colour codes from test output into the XML, which no parser accepts.
_FORBIDDEN = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#(?:x0{0,4}1?[0-9a-fA-F]|0{0,4}(?:[12]?\d|3[01]));"
)


def count_tests(text: str, name: str) -> Counter[Result]:
    tally = _Tally()
    parser = DefusedXMLParser(target=tally)
    try:
        parser.feed(_FORBIDDEN.sub("", text).lstrip())
        parser.close()
    except ParseError as error:
        raise UnreadableFileError(name, f"not well-formed XML ({error})") from error
    except DefusedXmlException as error:
        raise UnreadableFileError(name, "declares XML entities, which are not allowed") from error
    if not tally.results and not tally.has_suite:
        raise UnreadableFileError(name, "not JUnit XML: it has no <testsuite> or <testcase>")
    return tally.results


@dataclass
class _Element:
    attributes: Mapping[str, str]
    children: set[str] = field(default_factory=set)  # their tags
    cases: list[tuple[object, Result]] = field(default_factory=list)  # test id and result


class _Tally:
    """Counts while parsing, so that no tree is built."""

    def __init__(self) -> None:
        self.results: Counter[Result] = Counter()
        self.has_suite = False
        self._open = [_Element({})]

    def start(self, _tag: str, attributes: Mapping[str, str]) -> None:
        self._open.append(_Element(attributes))

    def end(self, tag: str) -> None:
        name, element = tag.rpartition("}")[2], self._open.pop()
        parent, attributes = self._open[-1], element.attributes
        is_todo = name == "skipped" and attributes.get("type") == "todo"
        parent.children.add("todo" if is_todo else name)
        self.has_suite |= name in _SUITES
        if name == "testcase":
            test = attributes.get("classname"), attributes.get("name")
            parent.cases.append((test, _result(element.children)))
        if element.cases:
            self.results.update(_final_results(element, parent))

    def close(self) -> None:
        self.results.update(result for _test, result in self._open[0].cases)


def _result(children: set[str]) -> Result:
    if "todo" in children:  # Node runs a `todo` test, but its failure does not fail the run
        return "skipped"
    if children & {"failure", "error"}:
        return "failed"
    return "skipped" if "skipped" in children else "passed"


def _final_results(suite: _Element, parent: _Element) -> list[Result]:
    """pytest-rerunfailures writes each failed attempt as an element that looks like a pass."""
    if not _is_pytest(suite, parent):
        return [result for _test, result in suite.cases]
    last = {test: number for number, (test, _result) in enumerate(suite.cases)}
    return [
        result
        for number, (test, result) in enumerate(suite.cases)
        if result != "passed" or last[test] == number
    ]


def _is_pytest(suite: _Element, parent: _Element) -> bool:
    """`junit_suite_name` renames the suite. Reruns then show as elements that it did not count."""
    if suite.attributes.get("name") == "pytest" or parent.attributes.get("name") == "pytest tests":
        return True
    declared = suite.attributes.get("tests", "")
    has_uncounted = declared.isdecimal() and float(declared) < len(suite.cases)
    return has_uncounted and suite.attributes.keys() >= {"errors", "skipped", "hostname"}
