"""Checks on the Markdown body."""

from collections.abc import Iterator

from qualint.model import Finding, Rule, Severity
from qualint.parsing.markdown import has_balanced_fences
from qualint.rules.agents.examples import skill, tree
from qualint.rules.agents.file_types import CONFIG_FILES, CONTENT, PROMPTS, SKILLS
from qualint.rules.agents.source import AgentSource

MAX_SKILL_LINES = 500

LONG_SKILL = Rule(
    name="long-skill",
    check=CONTENT,
    severity=Severity.WARNING,
    summary="A SKILL.md of more than 500 lines.",
    reason="All of it is loaded whenever the skill is used, and leaves less context for the task.",
    help="Move detail into files beside it, and link to them.",
    bad=tree(skill(body="Step.\n" * MAX_SKILL_LINES)),
    good=tree(skill()),
)

EMPTY_BODY = Rule(
    name="empty-body",
    check=CONTENT,
    severity=Severity.WARNING,
    summary="A skill, agent or command with nothing below its frontmatter.",
    reason="Without a body, the model gets no instructions.",
    help="Write the instructions, or delete the file.",
    bad=tree(skill(body="")),
    good=tree(skill()),
)

UNCLOSED_FENCE = Rule(
    name="unclosed-fence",
    check=CONTENT,
    severity=Severity.WARNING,
    summary="A code fence that runs to the end of the file.",
    reason="The instructions after it read as code, and their references are not checked.",
    help="Close the fence. To nest fences, give the outer one more backticks.",
    bad=tree(skill(body="```sh\ngit tag v1\n\nThen push.")),
    good=tree(skill(body="```sh\ngit tag v1\n```\n\nThen push.")),
)

MERGE_MARKERS = Rule(
    name="merge-markers-in-prompt",
    check=CONTENT,
    severity=Severity.WARNING,
    summary="A merge conflict left in the body of an agent file.",
    reason="The model gets both versions of the instruction.",
    help="Resolve the conflict and delete the marker lines.",
    bad=tree(skill(body="<<<<<<< HEAD\nTag it.\n=======\nSign it.\n>>>>>>> dev")),
    good=tree(skill(body="Tag it and sign it.")),
)

RULES = (LONG_SKILL, EMPTY_BODY, UNCLOSED_FENCE, MERGE_MARKERS)

_CONFLICT_START = "<<<<<<< "


def body_size(source: AgentSource) -> Iterator[Finding]:
    lines = source.text.removesuffix("\n").count("\n") + 1
    if source.kind in SKILLS and lines > MAX_SKILL_LINES:
        message = f"The skill has {lines:,} lines; the recommended maximum is {MAX_SKILL_LINES}."
        yield LONG_SKILL.finding(source.path, 1, message, measure=lines)
    if source.kind in PROMPTS and not source.body.strip():
        message = f"The {source.kind.general} has no instructions."
        yield EMPTY_BODY.finding(source.path, min(source.body_line, lines), message)


def unclosed_fence(source: AgentSource) -> Iterator[Finding]:
    if source.kind in CONFIG_FILES or has_balanced_fences(source.body):
        return
    markdown = source.markdown
    for fence in markdown.fences[-1:]:
        if not fence.closed and fence.end_line >= markdown.last_line:
            yield UNCLOSED_FENCE.finding(
                source.path, fence.line, "This code fence is never closed."
            )


def merge_markers(source: AgentSource) -> Iterator[Finding]:
    if source.kind in CONFIG_FILES or _CONFLICT_START not in source.body:
        return
    markdown = source.markdown
    fenced = {line for fence in markdown.fences for line in range(fence.line, fence.end_line + 1)}
    for number, line in enumerate(markdown.lines, 1):
        if line.startswith(_CONFLICT_START) and number not in fenced:
            yield MERGE_MARKERS.finding(source.path, number, "A merge conflict starts here.")
