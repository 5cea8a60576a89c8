"""`qualint explain`."""

import click
from msgspec import to_builtins

from qualint.cli.options import text_or_json
from qualint.engine.catalog import all_rules, check_of
from qualint.model import is_under
from qualint.report.rule_page import rule_page
from qualint.report.terminal import print_json


@click.command("explain")
@click.argument("rule")
@text_or_json
def command(rule: str, output_format: str) -> None:
    """Show what RULE reports, why, and how to fix it. A check id shows all its rules."""
    check_of(rule, "explain")
    rules = [r for r in all_rules().values() if r.name == rule or is_under(r.check, rule)]
    if output_format == "json":
        print_json({"version": 1, "rules": to_builtins(rules)})
    else:
        click.echo("\n".join(map(rule_page, rules)), nl=False)
