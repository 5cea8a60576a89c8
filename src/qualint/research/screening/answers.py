"""What a reviewer types at a prompt."""

from collections.abc import Sequence

from qualint.errors import QualintError


class InvalidAnswerError(QualintError):
    """Nothing was recorded, and a person at a terminal can be asked again."""


def pick(answer: str, options: Sequence[str], noun: str, *, allow_new: bool) -> str:
    """An option, by its number from 1 or by its text in any letter case."""
    numbered = {str(number): option for number, option in enumerate(options, 1)}
    known = {option.casefold(): option for option in options} | numbered
    if answer.casefold() in known:
        return known[answer.casefold()]
    if answer and allow_new and not answer.isdecimal():
        return answer
    problem = f"Unknown {noun} `{answer}`." if answer else f"No {noun} was given."
    choices = "; ".join(f"{number}. {option}" for number, option in numbered.items())
    raise InvalidAnswerError(f"{problem} Choose from: {choices}." if choices else problem)
