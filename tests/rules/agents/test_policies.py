import msgspec
import pytest

from qualint.errors import QualintError
from qualint.rules.agents.examples import (
    AGENT_FILE,
    NOTES,
    SKILL_FILE,
    agent,
    json_file,
    markdown,
    settings,
    skill,
)
from qualint.rules.policy import phrase_pattern, title_matches
from tests.rules.agents.trees import located


def checked(repo, policy, *parts):
    return located(repo, *parts, agents={"policies": [policy]})


@pytest.mark.parametrize(
    ("title", "name", "matches"),
    [
        ("3. Workflow steps", "Workflow", True),
        ("流程 (Workflow)", "workflow", True),
        ("1. 流程", "流程", True),
        ("Pre-Dispatch Reasoning", "Reasoning", False),
    ],
)
def test_titles(title, name, matches):
    assert title_matches(title, name) is matches


def test_phrases_are_whole_words_in_any_case_unless_in_capitals():
    pattern = phrase_pattern(["TODO", "as needed", "禁止"])
    assert pattern.findall("todo TODOS TODO As\nneeded 是禁止的") == ["TODO", "As\nneeded", "禁止"]


def test_sections_in_fences_do_not_count_and_order_can_be_free(repo):
    body = "## Examples\n\n## Steps\n\n```\n## Limits\n```"
    policy = {"kinds": ["skill"], "sections": ["Steps", "Examples", "Limits"]}
    missing, misplaced = (("policy-sections", f"{SKILL_FILE}:{line}") for line in (1, 6))
    assert checked(repo, policy, skill(body=body)) == [missing, misplaced]
    assert checked(repo, {**policy, "ordered": False}) == [missing]


def test_forbidden_text_is_found_in_frontmatter_and_prose(repo):
    files = skill("description: TODO", body="`TODO`\n\n```\nTODO\n```\n\nAsk in ticket-12.")
    policy = {"kinds": ["skill"], "forbidden_text": ["TODO"], "forbidden_patterns": [r"ticket-\d+"]}
    assert checked(repo, policy, files) == [("policy-text", f"{SKILL_FILE}:{n}") for n in (3, 12)]


def test_files_narrow_kinds_and_a_readme_is_not_an_agent(repo):
    files = {
        **agent(),
        **agent("name: b", path=".claude/agents/qa/b.md"),
        ".claude/agents/qa/README.md": NOTES,
    }
    policy = {
        "kinds": ["agent"],
        "files": ["qa/"],
        "required_fields": ["model"],
        "severity": "warning",
    }
    assert checked(repo, policy, files) == [("policy-fields?", ".claude/agents/qa/b.md:1")]


def test_files_alone_reach_any_markdown(repo):
    policy = {"files": ["docs/*.md"], "required_fields": ["owner"], "max_lines": 5}
    files = {"docs/a.md": markdown("owner: docs", body="One.\nTwo."), "docs/b.md": "---\nowner\n"}
    assert checked(repo, policy, files) == [
        ("policy-lines", "docs/a.md:6"),
        ("policy-fields", "docs/b.md:1"),
    ]


def test_required_files(repo):
    policy = {"kinds": ["skill"], "required_beside": ["examples/"], "required_files": ["CLAUDE.md"]}
    assert checked(repo, policy, skill()) == [
        ("policy-files", f"{SKILL_FILE}:1"),
        ("policy-files", "CLAUDE.md:1"),
    ]


def test_deleting_a_required_file_stops_the_commit(repo):
    config = "[[agents.policies]]\nrequired_files = ['NOTICE']\n"
    repo.write({"qualint.toml": config, "NOTICE": "A notice.\n"}).commit()
    repo.git("rm", "-q", "NOTICE")
    assert repo.run("check", "--staged").returncode == 1


def test_a_schema_may_refer_to_files_of_the_repository(repo):
    own = {
        "$id": "https://example.com/agent.json",
        "properties": {"model": {"$ref": "../m.yaml#/m"}},
    }
    files = {**json_file("rules/agent.json", own), "m.yaml": "m: {enum: [haiku]}\n"}
    policy = {"kinds": ["agent"], "schema": "rules/agent.json"}
    assert checked(repo, policy, files, agent("model: opus")) == [
        ("policy-fields", f"{AGENT_FILE}:4")
    ]
    assert checked(repo, policy, agent("model: haiku")) == []


def test_a_schema_applies_to_a_whole_json_file(repo):
    policy = {"kinds": ["settings"], "schema": {"properties": {"model": {"const": "haiku"}}}}
    assert checked(repo, policy, settings(model="opus")) == [
        ("policy-fields", ".claude/settings.json:2")
    ]


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ("gone.json", "gone.json: cannot be read"),
        ({"type": "text"}, "`type` is `text`"),
        ({"$ref": "http://127.0.0.1:9/a.json"}, "is not loaded"),
        ({"properties": {"default": {"$ref": "http://127.0.0.1:9/a.json"}}}, "is not loaded"),
        ({"properties": {"a": {"$ref": "#/$defs/gone"}}}, "cannot be resolved"),
        ({"$ref": "#"}, "refers only to itself"),
    ],
)
def test_a_bad_schema_is_a_config_error(repo, schema, cause):
    with pytest.raises(QualintError, match=cause):
        checked(repo, {"kinds": ["agent"], "schema": schema}, agent())


@pytest.mark.parametrize(
    "policy",
    [{"max_lines": 5}, {"kinds": ["agent"]}, {"files": ["*"], "forbidden_patterns": ["("]}],
)
def test_a_policy_that_cannot_work_is_refused(repo, policy):
    with pytest.raises(msgspec.ValidationError):
        checked(repo, policy)
