"""The findings about input that no schema covers."""

from collections.abc import Iterable

from qualint.model import Finding
from qualint.rules.code.declared.input_validation import (
    BODY_ROUTE_UNKNOWN,
    BODY_WITHOUT_SCHEMA,
    QUERY_WITHOUT_SCHEMA,
)
from qualint.rules.code.script.endpoints.coverage import Verdict
from qualint.rules.code.script.endpoints.linker import Value
from qualint.rules.code.script.endpoints.model import Part, Read


def uncovered(
    handler: Value, read: Read, verdict: Verdict, cause: str, files: Iterable[str]
) -> Finding:
    """`cause` ends the sentence "`req.body` is read, and ..."."""
    body_rule = BODY_WITHOUT_SCHEMA if verdict is Verdict.NO else BODY_ROUTE_UNKNOWN
    return (body_rule if read.part is Part.BODY else QUERY_WITHOUT_SCHEMA).finding(
        handler.path,
        read.line,
        f"`{read.text}` is read, and {cause}.",
        column=read.column,
        subject=handler.term.name,
        involves=tuple(sorted(set(files) - {handler.path})),
    )
