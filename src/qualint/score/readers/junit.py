"""Test counts from JUnit XML, as pytest, jest-junit, go-junit-report and gotestsum write it.

Only `testcase` elements count. The totals in attributes disagree with them (pytest adds
subtests), and equal names are different tests (Jest allows them).
"""

import re
from collections import Counter
from collections.abc import Mapping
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
        raise UnreadableFileError(name, "declares XML entities, which are not read") from error
    if not tally.results and not tally.has_suite:
        raise UnreadableFileError(name, "not JUnit XML: it has no <testsuite> or <testcase>")
    return tally.results


class _Tally:
    """Counts as the parser goes, so that no tree is built."""

    def __init__(self) -> None:
        self.results: Counter[Result] = Counter()
        self.has_suite = False
        self._children: list[set[str]] = [set()]  # the tags seen in each open element

    def start(self, tag: str, _attributes: Mapping[str, str]) -> None:
        self._children.append(set())

    def end(self, tag: str) -> None:
        name = tag.rpartition("}")[2]
        children = self._children.pop()
        self._children[-1].add(name)
        self.has_suite |= name in _SUITES
        if name == "testcase":
            self.results[_result(children)] += 1

    def close(self) -> None:
        """The parser asks for a tree here; there is none."""


def _result(children: set[str]) -> Result:
    if children & {"failure", "error"}:
        return "failed"
    return "skipped" if "skipped" in children else "passed"
