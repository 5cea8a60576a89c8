"""Orders papers by how likely a person is to include them. It never excludes one.

A linear SVM is trained again after each decision. The question counts as one more included
paper, and a few unread papers count as excluded, since most of them will be: both keep the first
guesses reasonable, while there are only a handful of decisions to learn from.
"""

import re
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from qualint.research.screening.intake.papers import Paper

_STEM_LENGTH = 6  # a cheap stemmer that suits any language with suffixes
_TITLE_WEIGHT = 0.5
_TOPICS, _TOPIC_WEIGHT = 100, 0.35  # topics let a paper match words that it does not use
_TOPIC_TERMS = 50_000  # bounds the time and memory that finding topics takes
_PRESUMED_EXCLUDES = 100
_REGULARISATION = 0.1
_DECISIONS_WORTH_THE_MODEL = 5  # after this many, what was learnt weighs as much as the totals

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Japanese and Chinese: each character is a token
_TOKEN = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]{{2,}}")


class Ranker:
    """The order depends only on the papers and the decisions, so an undo restores it."""

    def __init__(
        self, papers: Sequence[Paper], question: str, totals: Sequence[int | None] = ()
    ) -> None:
        """`totals` are a model's scores, which lead until there are decisions to learn from."""
        self._count = len(papers)
        texts = [f"{p.title} {p.abstract}" if p.has_abstract else p.title for p in papers]
        # The question is the last row.
        words = _tf_idf([*texts, question])
        titles = _tf_idf([*(paper.title for paper in papers), question])
        parts = [words, _TITLE_WEIGHT * titles, _TOPIC_WEIGHT * _topics(words)]
        self._features = normalize(sparse.hstack(parts, format="csr"))
        self._prior = _prior(totals)

    def order(self, decided: Mapping[int, bool]) -> list[int]:
        """The positions of all papers, likeliest first. `decided` is True for an include."""
        scores = self._learnt(decided) if decided else self._likeness_to_question()
        if self._prior is not None:
            trust = max(len(decided), 0.001) / (len(decided) + _DECISIONS_WORTH_THE_MODEL)
            scores = trust * _standardised(scores) + (1 - trust) * self._prior
        return list(np.argsort(-scores, kind="stable").tolist())

    def _likeness_to_question(self) -> Any:
        return (self._features[:-1] @ self._features[-1].T).toarray().ravel()

    def _learnt(self, decided: Mapping[int, bool]) -> Any:
        read = np.array(sorted(decided))
        unread = np.setdiff1d(np.arange(self._count), read, assume_unique=True)
        # Sampled again each time, so that no relevant paper is held back for long.
        presumed = np.random.default_rng(len(read)).permutation(unread)[:_PRESUMED_EXCLUDES]
        labels = [*(decided[index] for index in read.tolist()), *[False] * len(presumed), True]
        if all(labels):
            return self._likeness_to_question()
        model = LinearSVC(
            C=_REGULARISATION, class_weight="balanced", dual=True, tol=0.01, random_state=0
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit(self._features[np.r_[read, presumed, self._count]], labels)
        return (self._features @ model.coef_.ravel())[:-1]


def _tokens(text: str) -> list[str]:
    return [word[:_STEM_LENGTH] for word in _TOKEN.findall(text)]


def _tf_idf(texts: Sequence[str]) -> Any:
    vectorizer = TfidfVectorizer(
        tokenizer=_tokens,
        token_pattern=None,
        strip_accents="unicode",
        ngram_range=(1, 2),
        sublinear_tf=True,
        min_df=2,
    )
    try:
        return vectorizer.fit_transform(texts)
    except ValueError:  # no word occurs twice, so there is nothing to compare
        return sparse.csr_matrix((len(texts), 1))


def _topics(words: Any) -> Any:
    if min(words.shape) <= _TOPICS:
        return sparse.csr_matrix((words.shape[0], 1))
    commonest = np.argsort(-words.getnnz(axis=0), kind="stable")[:_TOPIC_TERMS]
    with np.errstate(divide="ignore", invalid="ignore"):  # identical papers have no variance
        reduced = TruncatedSVD(_TOPICS, n_iter=3, random_state=0).fit_transform(words[:, commonest])
    return sparse.csr_matrix(normalize(reduced))


def _prior(totals: Sequence[int | None]) -> Any:
    """An unscored paper gets the mean score."""
    known = [total for total in totals if total is not None]
    if not known:
        return None
    mean = sum(known) / len(known)
    return _standardised(np.array([mean if total is None else total for total in totals]))


def _standardised(values: Any) -> Any:
    return (values - values.mean()) / (values.std() or 1)
