import pytest
import yaml

from tests.research.screening.support import QUESTION, table

LOG = ".research/decision-log.yaml"
SOURCES, CRITERIA = "SCH_DATABASE_SELECTION", "SCH_SCREENING_CRITERIA"
ASK = ("--question", QUESTION)


@pytest.fixture(autouse=True)
def one_paper(review):
    review.given("keep 1")


def log_of(*checkpoints):
    return yaml.safe_dump({"decisions": [{"checkpoint_id": name} for name in checkpoints]})


@pytest.mark.parametrize(("passed", "missing"), [(SOURCES, CRITERIA), (CRITERIA, SOURCES)])
def test_a_run_needs_both_checkpoints(review, provider, passed, missing):
    review.repo.write({LOG: log_of(passed)})
    done = review.screen("run", *ASK)
    assert (done.exit_code, missing in done.stderr, provider.seen) == (1, True, [])
    assert not review.output.exists()


def test_approvals_of_other_tools_pass(review):
    states = [{"checkpoint_id": CRITERIA, "status": "pending"}]
    review.repo.write({"research/decision-log.yaml": log_of(SOURCES), LOG: "ignored"})
    for status, code in (("pending", 1), ("completed", 0)):
        states[0]["status"] = status
        checkpoints = yaml.safe_dump({"checkpoints": {"active": states}})
        review.repo.write({"research/checkpoints.yaml": checkpoints})
        assert review.screen("run", *ASK).exit_code == code
    review.repo.write({"research/decision-log.yaml": log_of(SOURCES, CRITERIA)})
    assert review.screen("run", "--question", "Any other?").exit_code == 0


def test_criteria_shows_what_is_approved(review):
    shown = review.screen("criteria", *ASK, "--include", "Adults").stdout
    for part in (
        QUESTION,
        "include: Adults",
        "-20 to 45",
        "40 or more",
        "the maximum is 35",
        "cost $0.",
    ):
        assert part in shown
    assert "confidence" not in shown


@pytest.mark.parametrize(("answer", "code"), [("", 0), ("\n", 1), ("no\n", 1), ("yeah no\n", 1)])
def test_only_a_yes_is_logged(review, answer, code):
    assert review.screen("criteria", *ASK, stdin=answer).exit_code == code
    assert not (review.repo.root / LOG).exists()
    review.screen("criteria", *ASK, stdin="Yes\n")
    assert review.screen("run").exit_code == 0


def test_a_yes_piped_from_powershell_approves(review):
    assert review.screen("criteria", *ASK, stdin="\ufeffy\r\n").exit_code == 0
    assert review.screen("run").exit_code == 0


@pytest.mark.parametrize(
    "change",
    [
        "--question=Other?",
        "--auto-exclude=-5",
        "--exclude=Mice",
        "--project-type=knowledge_repository",
    ],
)
def test_a_change_needs_a_new_approval(review, provider, change):
    done = review.approved().screen("run", change)
    assert (done.exit_code, "have changed" in done.stderr, provider.seen) == (1, True, [])
    review.screen("criteria", change, "--approve")
    assert review.screen("run").exit_code == 0


def test_an_edit_to_the_config_needs_a_new_approval(review):
    review.repo.write({"config.yaml": "custom_criteria: {include: [Adults]}\n"})
    review.approved().repo.write({"config.yaml": ""})
    assert review.screen("run").exit_code == 1


@pytest.mark.parametrize(
    "before",
    [
        "# Kept\nowner: lab\n",
        "# Kept\ndecisions: []  # none yet\nowner: lab",
        "# Kept\ndecisions:\nowner: lab\n",
        "# Kept\ndecisions:\n  - decision_id: DEV_001\n    odd: |\n      é\n\n# More\nowner: lab\n",
        "\ufeff# Kept\r\nowner: lab\r\ndecisions:\r\n- {decision_id: DEV_001}\r\n",
        '{"decisions": [{"decision_id": "DEV_001", "at": "2026-01-01"}], "owner": "lab"}',
    ],
)
def test_the_log_keeps_what_it_had(review, before):
    review.repo.write({LOG: before})
    text = review.approved().repo.read(LOG)
    old, new = yaml.safe_load(before).get("decisions") or [], yaml.safe_load(text)
    assert (new["owner"], new["decisions"][:-2]) == ("lab", old)
    assert ("# Kept" in text) == ("# Kept" in before)
    assert [entry["checkpoint_id"] for entry in new["decisions"][-2:]] == [SOURCES, CRITERIA]
    assert new["decisions"][-1]["decision_id"] == f"DEV_00{len(old) + 2}"
    assert isinstance(new["decisions"][-1]["timestamp"], str)


@pytest.mark.parametrize("broken", ["decisions: [", "decisions: 3", "- a"])
def test_a_broken_log_is_left_alone(review, broken):
    review.repo.write({LOG: broken})
    assert "decision-log.yaml" in review.refusal("criteria", *ASK, "--approve")
    assert review.repo.read(LOG) == broken


def test_where_choices_come_from(review, monkeypatch):
    config = {
        "project": {"research_question": "From  config?", "project_type": "knowledge_repository"},
        "ai_prisma_rubric": {"llm": "claude-haiku-4-5", "temperature": 9},
    }
    review.repo.write({"config.yaml": yaml.safe_dump(config), "more.json": '{"setting": "School"}'})
    shown = review.json("criteria", "--criteria", "more.json")
    assert (shown["model"], shown["approved"]) == ("openai/gpt-oss-120b", False)
    assert shown["criteria"] == {
        "question": "From config?",
        "project_type": "knowledge_repository",
        "auto_include": 25,
        "auto_exclude": 0,
        "custom": {"setting": ["School"]},
    }
    monkeypatch.setenv("LLM_PROVIDER", "claude")
    review.repo.write(
        {"config.yaml": yaml.safe_dump(config | {"project_type": "systematic_review"})}
    )
    shown = review.json("criteria")
    assert (shown["model"], shown["criteria"]["auto_include"]) == ("claude-haiku-4-5", 40)


def test_a_configured_address_and_model_serve_only_their_provider(review, provider, monkeypatch):
    settings = f'[screen]\nprovider = "openai"\nmodel = "local"\nbase_url = "{provider.url}/mine"\n'
    monkeypatch.delenv("OPENAI_BASE_URL")
    review.repo.write({"qualint.toml": settings})
    review.approved().screen("run")
    review.screen("run", "--provider", "groq")
    assert [(seen.path, seen.body["model"]) for seen in provider.seen] == [
        ("/mine/chat/completions", "local"),
        ("/openai/v1/chat/completions", "openai/gpt-oss-120b"),
    ]


@pytest.mark.parametrize(
    ("config", "options", "said"),
    [
        ("", (), "no research question"),
        ("", (*ASK, "--auto-include", "46"), "more than 45"),
        ("", (*ASK, "--auto-exclude", "41"), "below the auto-exclude"),
        ("", (*ASK, "--provider", "ollama"), "no default model"),
        ("", (*ASK, "--base-url", "nowhere"), "not an http"),
        ("project_type: survey", ASK, "knowledge_repository or systematic_review"),
        ("ai_prisma_rubric: {score_threshold: {auto_include: x}}", ASK, "auto_include` is wrong"),
    ],
)
def test_bad_choices_are_named(review, config, options, said):
    review.repo.write({"config.yaml": config})
    assert said in review.refusal("criteria", *options)


def test_a_missing_approval_is_reported_before_a_missing_question(review):
    done = review.screen("run")
    assert (done.exit_code, SOURCES in done.stderr) == (1, True)


def test_a_refusal_names_what_has_changed(review):
    done = review.approved().screen("run", "--auto-include", "30")
    assert "auto_include was 40, and is now 30" in done.stderr


def test_the_approved_address_is_used_again_but_its_secrets_are_not_kept(
    review, provider, monkeypatch
):
    monkeypatch.setenv("LLM_PROVIDER", "openai")
    monkeypatch.delenv("OPENAI_BASE_URL")
    address = provider.url.replace("//", "//me:hush@") + "/mine?key=hush"
    review.approved("--model", "small", "--base-url", address).screen("run")
    assert [seen.path for seen in provider.seen] == ["/mine/chat/completions"]
    assert "hush" not in (review.repo.root / LOG).read_text("utf-8")
    monkeypatch.setenv("LLM_PROVIDER", "ollama")
    monkeypatch.delenv("OLLAMA_HOST")
    assert provider.url[7:] not in review.screen("criteria", "--model", "small").stdout


def test_the_reviews_own_settings_apply_from_another_folder(review, provider):
    review.repo.write({"mine/qualint.toml": "[screen]\nmax_cost = 0\n"})
    review.approved("--project", "mine", "data/01_identification/deduplicated.csv")
    assert "cost limit" in review.screen("run", "--project", "mine").stderr
    assert provider.seen == []


@pytest.mark.parametrize("gap", ["", "\xa0"], ids=["none", "no-break"])
def test_a_threshold_with_no_space_after_its_colon_is_an_error(review, gap):
    config = f"project: ours\nai_prisma_rubric:\n  score_threshold:\n    auto_include:{gap}30\n"
    review.repo.write({"config.yaml": config})
    assert "`auto_include:` needs a plain space" in review.refusal("criteria", *ASK)


@pytest.mark.parametrize("has_run", [False, True])
def test_an_export_added_after_approval_needs_a_new_one(review, provider, has_run):
    folder = "data/01_identification"
    (review.repo.root / folder / "deduplicated.csv").rename(review.repo.root / folder / "a.csv")
    review.approved()
    assert not has_run or review.screen("run").exit_code == 0
    provider.seen.clear()
    review.repo.write({f"{folder}/late.csv": table("keep late")})
    done = review.screen("run")
    assert (done.exit_code, "late.csv was added" in done.stderr, provider.seen) == (1, True, [])
    assert review.screen("criteria", stdin="y\n").exit_code == review.screen("run").exit_code == 0
    log = yaml.safe_load(review.repo.read(LOG))["decisions"]
    assert [entry["checkpoint_id"] for entry in log] == [SOURCES, CRITERIA] * 2


def test_new_papers_in_an_approved_export_need_a_new_approval(review):
    review.approved().screen("run")
    assert "has changed since" in review.given("keep other").screen("run").stderr
    review.repo.write({"data/01_identification/deduplicated.csv": table("keep 1").encode("utf-16")})
    assert review.screen("run").exit_code == 0


@pytest.mark.parametrize("is_older_approval", [False, True])
def test_the_environment_cannot_redirect_an_approved_run(review, provider, is_older_approval):
    review.approved("--provider", "openai", "--model", "m", "--base-url", f"{provider.url}/a")
    if is_older_approval:
        review.repo.write({LOG: review.repo.read(LOG).partition("  scope:")[0]})
    done = review.screen("run")  # OPENAI_BASE_URL is another address
    assert (done.exit_code, "The approval is for" in done.stderr, provider.seen) == (1, True, [])
    assert review.screen("run", "--provider", "openai").exit_code == 1
    assert review.screen("run", "--base-url", f"{provider.url}/a").exit_code == 0


def test_the_environment_cannot_bring_in_a_provider(review, provider, monkeypatch):
    review.approved("--provider", "none")
    monkeypatch.setenv("LLM_PROVIDER", "groq")
    assert (review.screen("run").exit_code, provider.seen) == (1, [])
    assert review.json("criteria")["approved"] is False


def test_naming_one_export_keeps_the_names_of_the_others(review):
    review.repo.write({"a.csv": table("keep 1"), "b.csv": table("keep 2")})
    review.approved("a.csv", "b.csv", "--database", "a.csv=ERIC", "--database", "b.csv=ICTRP")
    review.screen("criteria", "--register", "b.csv=WHO ICTRP", "--approve")
    flow = review.json("run")["prisma"]
    assert flow["identified_by_source"] == {"ERIC": 1, "WHO ICTRP": 1}
    assert flow["registers"] == ["WHO ICTRP"]


def test_the_rubric_is_shown_only_if_a_model_will_use_it(review):
    assert "Rubric" in review.screen("criteria", *ASK).stdout
    assert "Rubric" not in review.screen("criteria", *ASK, "--provider", "none").stdout
