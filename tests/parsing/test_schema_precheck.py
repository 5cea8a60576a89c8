import subprocess
import sys

import pytest
from jsonschema import Draft202012Validator

from qualint.parsing.schema_precheck import is_plainly_valid

VALUES = [None, True, False, 0, 1, 2, 1.5, "", "x", "yy", [], [1], ["x"], {}, {"a": 1}, {"b": "x"}]
SCHEMAS = [
    *({"type": name} for name in ("null", "boolean", "integer", "number", ["array", "string"])),
    *({name: 1} for name in ("minLength", "maxLength", "minItems", "minProperties", "const")),
    *({name: 1} for name in ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")),
    {"maxProperties": 0, "title": "Empty", "x-severity": "warning"},
    {"enum": [False, "x", None]},
    {"pattern": "^x"},
    {"required": ["a"]},
    {"items": {"type": "string"}},
    {"properties": {"a": {"type": "integer"}}, "additionalProperties": False},
    {"if": {"type": "string"}, "then": {"minLength": 2}, "else": {"type": "object"}},
    {"anyOf": [{"type": "null"}, {"allOf": [{"type": "number"}, {"minimum": 2}]}]},
]


@pytest.mark.parametrize("part", SCHEMAS)
@pytest.mark.parametrize("is_negated", [False, True])
def test_it_agrees_with_jsonschema(part, is_negated):
    reference = {"$ref": "#/$defs/part"}
    schema = {"$defs": {"part": part}, **({"not": reference} if is_negated else reference)}
    expected = [Draft202012Validator(schema).is_valid(value) for value in VALUES]
    assert [is_plainly_valid(schema, value, None) for value in VALUES] == expected


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"uniqueItems": True}, [1, 1]),
        ({"not": {"oneOf": [{}]}}, 1),
        ({"not": {"type": "integer"}}, 1.0),
        ({"const": [1]}, [True]),
        ({"$schema": "http://json-schema.org/draft-04/schema#"}, 1),
        *(({"$ref": uri}, 1) for uri in ("#", "#/missing", "#anchor", "other.json")),
    ],
)
def test_what_it_cannot_decide_is_left_to_jsonschema(schema, value):
    assert not is_plainly_valid(schema, value, None)


def test_valid_settings_do_not_import_jsonschema():
    code = """
import sys
from qualint.parsing.schemas import SchemaChecker, bundled_schema
hooks = {"Stop": [{"hooks": [{"type": "command", "command": "make"}]}]}
checker = SchemaChecker({"$ref": "settings.schema.json"}, load=bundled_schema)
print(checker.problems({"hooks": hooks}), "jsonschema" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[] False\n"
