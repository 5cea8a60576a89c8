"""Markdown links, and file names in running text."""

import posixpath
from collections.abc import Callable, Iterator, Mapping, Sequence

from qualint.model import Finding, Rule, Severity
from qualint.rules.agents.examples import NOTES, SKILL_FOLDER, skill, tree
from qualint.rules.agents.extract.path_mentions import anchor_key
from qualint.rules.agents.facts import Intent, Mention, MentionForm
from qualint.rules.agents.file_types import REFERENCES, FileType
from qualint.rules.agents.layout import AgentFile, AgentLayout, join
from qualint.rules.agents.locations import (
    is_explicitly_relative,
    is_sample_text,
    may_mean_user_project,
)
from qualint.rules.agents.references.targets import (
    MissingTarget,
    missing_target,
    moved_file_hint,
    report,
    target_of,
)

DEAD_LINK = Rule(
    name="dead-link",
    check=REFERENCES,
    severity=Severity.ERROR,
    summary="A link, image or link definition whose file is not in the repository.",
    reason=(
        "The model is sent to read something that is not there. In a plugin's agent or command a"
        " plain path may mean the user's project, so it is a warning; so is a link in a template,"
        " a sample, a changelog, a quotation or a description of output."
    ),
    help="Correct the path, in exact letter case, or add the file.",
    bad=tree(skill(body="Follow [the steps](steps.md).")),
    good=tree(skill(body="Follow [the steps](steps.md)."), {f"{SKILL_FOLDER}/steps.md": NOTES}),
)

DEAD_ANCHOR = Rule(
    name="dead-anchor",
    check=REFERENCES,
    severity=Severity.WARNING,
    summary="A link to a heading that its file does not have.",
    reason="The section was renamed or removed, so the model has to guess what was meant.",
    help="Point the link at a heading that exists.",
    bad=tree(skill(body="Follow [the steps](#steps).\n\n## Stages")),
    good=tree(skill(body="Follow [the steps](#steps).\n\n## Steps")),
)

NAME_CASE = Rule(
    name="file-name-case",
    check=REFERENCES,
    severity=Severity.WARNING,
    summary="A SKILL.md that names a file beside it in another letter case.",
    reason="The model finds the file on macOS and Windows, but not on Linux.",
    help="Write the name as the file has it.",
    bad=tree(skill(body="See STEPS.md."), {f"{SKILL_FOLDER}/steps.md": NOTES}),
    good=tree(skill(body="See steps.md."), {f"{SKILL_FOLDER}/steps.md": NOTES}),
)

RULES = (DEAD_LINK, DEAD_ANCHOR, NAME_CASE)

AnchorReader = Callable[[Sequence[str]], Mapping[str, tuple[str, ...]]]


def dead_links(layout: AgentLayout) -> Iterator[MissingTarget]:
    links = list(layout.mentions(MentionForm.LINK))
    output_folders = {_folder(file, link) for file, link in links if link.intent is Intent.WRITE}
    for file, link in links:
        target = target_of(link.target, file)
        if link.target and link.intent is not Intent.WRITE and target.is_dead(layout.repository):
            may_be_output = _folder(file, link) in output_folders
            details = {"severity": Severity.WARNING if may_be_output else _severity(file, link)}
            advice = moved_file_hint(layout, file, target)
            yield missing_target(
                DEAD_LINK, file.path, link, target, "The linked file", **details, **advice
            )


def _folder(file: AgentFile, link: Mention) -> tuple[str, str]:
    return file.path, posixpath.dirname(join("", link.target))


def _severity(file: AgentFile, link: Mention) -> Severity:
    target = link.target
    is_plain = not (is_explicitly_relative(target) or target.startswith("$"))
    is_plugin_prompt = file.plugin and file.kind in (FileType.PLUGIN_AGENT, FileType.COMMAND)
    is_users = (is_plain and is_plugin_prompt) or may_mean_user_project(target, file)
    is_shown = link.intent is Intent.EXAMPLE or is_sample_text(file)
    return Severity.WARNING if is_users or is_shown else Severity.ERROR


def dead_anchors(layout: AgentLayout, read_anchors: AnchorReader) -> Iterator[Finding]:
    links = [
        (file, link, page)
        for file, link in layout.mentions(MentionForm.LINK)
        if _names_a_heading(link.anchor) and (page := _page(layout, file, link))
    ]
    anchors = _anchors(layout, {page for _, _, page in links}, read_anchors)
    for file, link, page in links:
        if page in anchors and anchor_key(link.anchor) not in anchors[page]:
            where = f"`{link.target}`" if link.target else "This file"
            details = {"involves": (page,), "subject": f"{link.target}#{link.anchor}"}
            message = f"{where} has no heading for `#{link.anchor}`."
            yield report(DEAD_ANCHOR, file.path, link, message, **details)


def _anchors(layout: AgentLayout, pages: set[str], read: AnchorReader) -> dict[str, frozenset[str]]:
    known = {page: own for page in pages if (own := layout.facts_of(page).anchors) is not None}
    found = {**known, **read(sorted(pages - known.keys()))}
    return {page: frozenset(anchors) for page, anchors in found.items()}


def names_in_other_case(layout: AgentLayout) -> Iterator[Finding]:
    for file, name in layout.mentions(MentionForm.BARE):
        beside = join(file.folder, name.target)
        other = layout.repository.in_other_case(beside)
        if other and other != file.path:
            message = f"`{name.target}` is named `{other.rpartition('/')[2]}` in the repository."
            details = {"involves": (beside, other), "subject": name.target}
            yield report(NAME_CASE, file.path, name, message, **details)


def _names_a_heading(anchor: str) -> bool:
    is_line_number = anchor[:1] == "L" and anchor[1:2].isdigit()
    return bool(anchor_key(anchor)) and anchor != "top" and not is_line_number


def _page(layout: AgentLayout, file: AgentFile, link: Mention) -> str | None:
    """The Markdown file that a live link leads to."""
    found = target_of(link.target, file).find(layout.repository) if link.target else file.path
    is_page = found and found.endswith((".md", ".mdc")) and layout.repository.is_file(found)
    return layout.repository.resolve(found) if found and is_page else None
