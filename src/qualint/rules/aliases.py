"""Error rules whose uncertain cases are reported under the name of a warning rule.

When a rule is narrowed, findings move to that name. A baseline entry or a suppression that was
written for the error still covers them, so that an upgrade does not fail a strict run.
"""

WARNING_ALIAS = {
    "maybe-null-used": "unchecked-index",
    "first-of-maybe-empty": "unchecked-index",
    "sql-built-from-values": "sql-built-from-names",
}
