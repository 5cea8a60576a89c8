"""The questions that complete a source's assessment, and where the answers are saved."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from qualint.research.appraisal_file import save_answer
from qualint.research.quality import rubric, writeback
from qualint.research.quality.assessment import Assessment
from qualint.research.record import WorkType
from qualint.research.roles import APPRAISALS_SUFFIX
from qualint.research.source import Source
from qualint.research.source_set import SourceSet

Answer = str | int | bool

_TIERS = ("A*", "A", "B", "C", "Q1", "Q2", "Q3", "Q4", "unranked")
_YES_OR_NO = {"yes": True, "no": False}
_PERCENT = range(101)
_DESIGNS = (
    *("randomized_trial", "cohort", "case_control", "cross_sectional", "case_series"),
    *("case_report", "expert_opinion"),
)
_CONCERNS = ("not_serious", "serious", "very_serious")


@dataclass(frozen=True)
class Question:
    field: str
    text: str
    choices: tuple[str, ...] = ()
    numbers: range | None = None

    @property
    def hint(self) -> str:
        numbers = self.numbers
        figure = "a number" if numbers is not _PERCENT else "a number from 0 to 100"
        return ", ".join([*self.choices, *([figure] if numbers else [])])

    def parse(self, typed: str) -> Answer:
        """A choice can be shortened. Raises `ValueError` for anything else."""
        word = rubric.fold(typed)
        number = rubric.number(typed.replace(",", ""))
        if isinstance(number, int) and number in (self.numbers or ()):
            return number
        exact = [choice for choice in self.choices if rubric.fold(choice) == word]
        matches = exact or [one for one in self.choices if rubric.fold(one).startswith(word)]
        if len(matches) != 1:
            raise ValueError(f"Enter one of: {self.hint}.")
        return _YES_OR_NO.get(matches[0], matches[0])


def _rated(key: str, text: str, numbers: range | None = None) -> Question:
    return Question(f"appraisal.{key}", text, tuple(rubric.APPRAISAL_POINTS.get(key, ())), numbers)


# By the name in `QualityScore.missing_fields`.
_QUESTIONS = {
    "publication_date": Question("year", "In which year was it published?", (), range(1000, 3000)),
    "source_type": Question("source_type", "What kind of work is it?", tuple(map(str, WorkType))),
    "peer_reviewed": Question("peer_reviewed", "Was it peer reviewed?", tuple(_YES_OR_NO)),
    "venue_tier": Question("venue_tier", "How does CORE or SJR rank its venue?", _TIERS),
    "citations": Question("citations", "How often has it been cited?", (), range(10**9)),
    **{
        question.field: question
        for question in (
            _rated("author_reputation", "How established are its authors in this field?"),
            _rated("methodology", "How rigorous is its method?"),
            _rated("data_availability", "Are its data available?"),
            _rated("coverage", "How fully does it cover its subject?", _PERCENT),
            _rated("objectivity", "How objective is it?", _PERCENT),
        )
    },
}
_DESIGN = Question(
    "grade.study_design",
    "For GRADE: what is its study design?",
    (*_DESIGNS, *sorted(rubric.REVIEW_DESIGNS)),
)
_INCLUDED_DESIGN = Question("grade.included_design", "Design of the included studies?", _DESIGNS)


class Appraisal:
    """One source, assessed again after each answer, since an answer can raise new questions."""

    def __init__(self, found: SourceSet, source: Source) -> None:
        self._found, self._source = found, source
        self._asked: set[str] = set()
        (self.assessment,) = found.assess([source], found.assessor())
        self.saved: list[str] = []  # for each answer, the file that holds it

    def next_question(self) -> Question | None:
        for question in _open_questions(self.assessment):
            if question.field not in self._asked:
                self._asked.add(question.field)
                return question
        return None

    def answer(self, question: Question, answer: Answer) -> None:
        self.saved.append(_save(self._found.root, self._source, question, answer))
        self._source, self.assessment = self._found.reassess(self._source)


def _open_questions(assessment: Assessment) -> Iterator[Question]:
    """What is still unknown, starting with what counts most."""
    for name in assessment.quality.missing_fields:
        key = name.removeprefix("appraisal.")
        yield _QUESTIONS.get(name) or _rated(key, f"How do you rate its {key}?", _PERCENT)
    grade = assessment.grade
    if grade.study_design is None:
        yield _DESIGN
    elif grade.rating is None and rubric.fold(grade.study_design) in rubric.REVIEW_DESIGNS:
        yield _INCLUDED_DESIGN
    for factor in grade.not_assessed:
        text = f"For GRADE: is {factor.replace('_', ' ')} a concern?"
        yield Question(f"grade.{factor}", text, _CONCERNS)


def _save(root: Path, source: Source, question: Question, answer: Answer) -> str:
    """Saves into the source's frontmatter, or else beside its file. Returns the path written."""
    as_yaml = str(answer).lower() if isinstance(answer, bool) else str(answer)
    try:
        return writeback.write_back(root, source, {question.field: as_yaml}) or source.path
    except writeback.NoFrontmatterError:
        path = source.path + APPRAISALS_SUFFIX
        save_answer(root / path, source.parts[0], question.field, answer)
        return path
