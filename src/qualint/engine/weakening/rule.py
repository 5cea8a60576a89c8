"""The `gate-weakened` rule."""

from qualint.model import Example, Rule, Severity

GATE_WEAKENED = Rule(
    name="gate-weakened",
    check="gate",
    severity=Severity.WARNING,
    summary="A change that loosens qualint's own checks.",
    reason="A new suppression, a larger baseline or a looser config makes a finding disappear"
    " without fixing it. That can be the right decision, but a reviewer should see it.",
    help="Undo this change and fix what it hides, or have a reviewer approve it.",
    bad=(Example({"qualint.toml": 'ignore = ["code"]\n'}),),
    good=(Example({"qualint.toml": "[limits]\ncomplexity = 8\n"}),),
    exemptions=(
        "The first baseline of a repository.",
        "The change that first sets up qualint, with its hook and its config.",
        "A suppression comment or baseline entry that only moved with its code.",
        "A .gitignore pattern that hides no bug, or only build output, dependencies or a secret.",
        "A new generated or vendored file that has no bug, or whose place was already declared.",
        "A full audit, which has no earlier state to compare with.",
    ),
)
