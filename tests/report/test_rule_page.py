from qualint.model import Example, Rule, Severity
from qualint.report.rule_page import rule_page


def test_a_page_has_one_example_of_each_kind_and_lists_the_exemptions():
    rule = Rule(
        name="a-rule",
        check="code.secrets",
        severity=Severity.ERROR,
        summary="Finds it.",
        reason="It hurts.",
        help="Remove it.",
        bad=(Example({"a.py": "first_bad"}), Example({"a.py": "second_bad"})),
        good=(Example({"a.py": "first_good"}), Example({"a.py": "second_good"})),
        cwe=(798,),
        exemptions=("Placeholders.", "Test keys."),
    )
    page = rule_page(rule)
    assert "first_bad" in page and "first_good" in page and "second" not in page
    assert "\n- Placeholders.\n- Test keys.\n" in page and "[CWE-798]" in page
