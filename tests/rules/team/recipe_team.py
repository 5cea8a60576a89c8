"""A valid team that turns a dish into a recipe card, and ways to change it."""

import json

from qualint.rules.team import examples
from qualint.rules.team.examples import section

LEAD = ".claude/agents/head-chef.md"
WRITER = ".claude/agents/kitchen/method-writer.md"
BUYER = ".claude/agents/kitchen/pantry-buyer.md"
TASTER = ".claude/agents/quality/taster.md"
AUDITOR = ".claude/agents/review/process-auditor.md"
BOSS = ".claude/skills/boss/SKILL.md"
SKILL = ".claude/skills/scaling/SKILL.md"
RULE = ".claude/rules/units.md"
CONTRACT = ".claude/rules/execution-contract.md"
WORKLOG = ".claude/rules/worklog.md"
SETTINGS = ".claude/settings.json"
CHARTER = "CLAUDE.md"
SCOPE = ".worklog/202503/recipe-team/phase-1-interview/decisions.md"
PLAN = ".worklog/202503/recipe-team/phase-2-skills/decisions.md"
FLAG = {"CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "1"}
SLOT = "Keep to the kitchen."  # a sentence in each agent, for tests to replace


def agent(name, description, duties, upstream="Head Chef", downstream="Head Chef"):
    return (
        f"---\nname: {name}\ndescription: {description}\nmodel: sonnet\neffort: low\n---\n"
        + section("Responsibilities", *duties)
        + examples.REASONING
        + section("Workflow", "Follow `rules/units.md` and `.claude/skills/scaling/SKILL.md`.")
        + examples.SELF_CRITIQUE
        + "## Collaboration Relationships\n"
        + f"### Upstream\n- {upstream}: hands over.\n### Downstream\n- {downstream}: carries on.\n"
        + f"## Boundaries\n{SLOT}\n"
        + section("Uncertainty Protocol", "Trigger: the order gives no number of guests.")
        + examples.EXAMPLES
    )


def hook(command, **more):
    return {"Stop": [{"hooks": [{"type": "command", "command": command, **more}]}]}


ROLL = "## Subordinate Agent List\n- Method Writer\n- Pantry Buyer\n- Taster\n- Process Auditor\n"
LEAD_DUTIES = ["Assign each dish to a cook.", "You must approve the card."]
VALID = {
    CHARTER: examples.CLAUDE_MD,
    LEAD: agent("Head Chef", "Runs the kitchen", LEAD_DUTIES, "User", "All cooks")
    + examples.COORDINATOR.replace("## Subordinate Agent List\n", ROLL),
    BUYER: agent(
        "Pantry Buyer",
        "Shops",
        ["Price the ingredients.", "Find substitutes."],
        downstream="Method Writer",
    ),
    WRITER: agent(
        "Method Writer",
        "Writes",
        ["Write the cooking steps.", "Time each step."],
        "Pantry Buyer",
        "Taster",
    ),
    TASTER: agent("Taster", "Tries each card", ["Cook from the card."], "Method Writer"),
    AUDITOR: agent("Process Auditor", "Reads the logs", ["Grade the handovers."]),
    BOSS: examples.ENTRY_FIELDS.replace("---\n", "---\nname: boss\ndescription: Starts\n", 1)
    + "Open `.claude/agents/head-chef.md`, and adopt it.\n\n"
    + examples.EXAMPLES,
    SKILL: examples.FIELDS
    + section("Users", "`pantry-buyer`: for quantities.")
    + examples.EXAMPLES
    + examples.ATTRIBUTION,
    RULE: examples.RULE,
    WORKLOG: examples.RULE,
    ".claude/rules/context-management.md": examples.RULE,
    ".claude/rules/reasoning-and-self-critique.md": examples.RULE,
    CONTRACT: examples.RULE.replace(
        "- Weigh in grams.\n", "".join(f"- EC-{n} holds.\n" for n in range(1, 6))
    ),
    SETTINGS: examples.settings("Bash(ls *)", hooks=hook('"$CLAUDE_PROJECT_DIR"/tidy.sh')),
    SCOPE: section("Scope", "Price ingredients.", "Write cooking steps.")
    + "### Out of scope\n- Suggest wines.\n",
    PLAN: "## scaling\nPattern A, from <https://example.org/scaling/>.\n",
}


def valid_team():
    return dict(VALID)


def swap(path, old, new):
    def change(files):
        assert old in files[path]
        files[path] = files[path].replace(old, new, 1)

    return change


def put(path, content):
    return lambda files: files.update({path: content})


def drop(prefix):
    return lambda files: [files.pop(path) for path in list(files) if path.startswith(prefix)]


def move(old, new):
    return lambda files: files.update({new: files.pop(old)})


def says(text):
    return swap(WRITER, SLOT, text)


def agent_teams_mode(files):
    files[SETTINGS] = examples.settings(env=FLAG, teammateMode="tmux")
    files[CHARTER] += f"\n## Known limitations\n```json\n{json.dumps({'env': FLAG})}\n```\n"
    arrows = {BUYER: "-> Method Writer: prices", WRITER: "← `pantry-buyer`: prices"}
    for path in (LEAD, BUYER, WRITER, TASTER, AUDITOR):
        files[path] += (
            section("Communication Patterns", arrows.get(path, "None")) + "### File Ownership\n"
        )


def team_files(*changes, under=""):
    files = valid_team()
    for change in changes:
        change(files)
    return {under + path: content for path, content in files.items()}


def rows(report, scope="."):
    assert not report.crashes
    return {row.id.removeprefix("team."): row for row in report.rows if row.scope == scope}
