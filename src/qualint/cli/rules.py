"""`qualint rules`."""

import click

from qualint.cli.options import text_or_json
from qualint.engine.catalog import all_rules, check_of
from qualint.model import is_under
from qualint.report.terminal import console, plain, print_json, table

_FIELDS = ("name", "check", "severity", "summary", "reason", "help")


@click.command("rules")
@click.argument("prefix", required=False)
@text_or_json
def command(prefix: str | None, output_format: str) -> None:
    """List the rules, or those under a check id or PREFIX."""
    wanted = prefix and check_of(prefix, "rules")
    rules = [rule for rule in all_rules().values() if not wanted or is_under(rule.check, wanted)]
    if output_format == "json":
        print_json(
            {"version": 1, "rules": [{f: getattr(rule, f) for f in _FIELDS} for rule in rules]}
        )
        return
    listing = table("Rule", "Check", "Severity", "Finds")
    for rule in rules:
        listing.add_row(*map(plain, (rule.name, rule.check, rule.severity, rule.summary)))
    console().print(listing)
