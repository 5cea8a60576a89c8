"""Error rules whose doubtful cases are reported under a warning's name.

As a rule is narrowed, findings move to that name. A baseline entry or a suppression that was
written for the error goes on covering them, so that an upgrade fails no strict run.
"""

WARNING_ALIAS = {
    "maybe-null-used": "unchecked-index",
    "first-of-maybe-empty": "unchecked-index",
    "sql-built-from-values": "sql-built-from-names",
}
