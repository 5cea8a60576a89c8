"""A rule file's clauses, globs and `paths`."""

import re

from qualint.parsing.markdown import Heading
from qualint.rules.policy import is_blank
from qualint.rules.team.model.page import Page
from qualint.rules.team.model.team import Team
from qualint.rules.team.model.text import Text

# Not the stars of `**bold**/**bold**` or `**bold**.`
_GLOB = re.compile(r"(?<![^\W_])\*\*/(?!\*\*[^\s/*.`])|(?<!\*)\*\.(?=[A-Za-z{])")
_GLOB_EDGE = re.compile(r"[\s`\"'()]")


def has_paths(rule: Page) -> bool:
    return not is_blank(rule.field("paths"))


def is_mandatory(team: Team, rule: Page) -> bool:
    return rule.stem in team.profile.files.mandatory_rules


def clause_headings(team: Team, rule: Page) -> list[Heading]:
    clause = re.compile(rf"(?<![A-Za-z]){re.escape(team.profile.files.clause_prefix)}\d")
    return [h for h in rule.body.headings if h.level > 1 and clause.search(h.title)]


def first_glob(team: Team, rule: Page) -> Text | None:
    """In Rule Content, or the clauses that replace it. Code is searched too."""
    content = rule.section(team.sections.rule_content)
    for part in [content] if content else map(rule.body.section, clause_headings(team, rule)):
        for number, line in enumerate(part.source.split("\n"), part.first_line):
            if found := _GLOB.search(line):
                before = _GLOB_EDGE.split(line[: found.start()])[-1]
                return Text(number, before[-40:] + _GLOB_EDGE.split(line[found.start() :])[0][:40])
    return None
