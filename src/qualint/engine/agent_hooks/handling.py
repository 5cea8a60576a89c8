"""Answers one event of a coding agent."""

from pathlib import Path

from msgspec.structs import replace

from qualint.engine.agent_hooks import feedback
from qualint.engine.agent_hooks.agents import CURSOR, Agent, Moment
from qualint.engine.agent_hooks.events import Event, read_event
from qualint.engine.agent_hooks.replies import Feedback, Reply, reply_to
from qualint.engine.agent_hooks.review import Review, review_work
from qualint.engine.agent_hooks.roots import edited_paths, session_roots
from qualint.engine.agent_hooks.sessions import (
    Session,
    SessionFile,
    digest,
    repositories_with_session,
)
from qualint.engine.agent_hooks.starting_point import (
    at_head,
    comparison_base,
    with_uncommitted_work,
)
from qualint.errors import QualintError
from qualint.model import Finding

# Within a turn the agent is sent back once. This bounds it across turns, and if that flag is lost.
_MAX_REPEATS = 3


def handle(data: bytes, agent: Agent) -> Reply:
    """Raises `QualintError` if the check could not run and there is nothing else to say."""
    event = read_event(data, agent)
    if event is None:
        return Reply()
    work = _Work(event)
    try:
        return work.answer()
    finally:
        work.save()


def _digest(findings: list[Finding]) -> str:
    return digest(*(finding.fingerprint or finding.message for finding in findings))


class _Work:
    """The agent's work in all the repositories of a session."""

    def __init__(self, event: Event) -> None:
        self._event, self._roots = event, session_roots(event)
        self._project = next(iter(self._roots), event.cwd.resolve())
        if event.moment is Moment.STOP:
            for folder in event.project_folders or (event.cwd,):
                self._roots += set(repositories_with_session(folder, event.session)) - {
                    *self._roots
                }
        self._files: dict[Path, SessionFile] = {}
        self._sessions: dict[Path, Session] = {}

    def answer(self) -> Reply:
        event = self._event
        if event.moment in (Moment.SESSION_START, Moment.PROMPT):
            for root in self._roots if event.session else ():
                self._begin(root)
            return Reply()
        if event.moment is Moment.STOP and not self._roots:
            return Reply()  # without git, old problems cannot be told from new ones
        review = self._review(self._targets())
        said = (
            self._end_turn(review) if event.moment is Moment.STOP else feedback.after_edit(review)
        )
        if review.failures and not (said.blocks or review.loosenings):
            raise QualintError(review.failures[0])
        return reply_to(event, said)

    def save(self) -> None:
        for root, session in self._sessions.items():
            self._files[root].save(session)

    def _recorded(self, root: Path) -> Session | None:
        self._files[root] = SessionFile(root, self._event.session)
        return self._files[root].load()

    def _begin(self, root: Path) -> None:
        """A resumed or compacted session keeps its start. So does one with problems left."""
        is_prompt, session = self._event.moment is Moment.PROMPT, self._recorded(root)
        if session is None or (is_prompt and session.is_settled):
            nested = session.nested if session else []
            session = Session(with_uncommitted_work(root), is_settled=not is_prompt, nested=nested)
        self._sessions[root] = session

    def _session(self, root: Path) -> Session:
        if root not in self._sessions:
            self._sessions[root] = self._recorded(root) or Session(at_head(root))
            self._sessions[root].is_settled = False
        return self._sessions[root]

    def _targets(self) -> dict[Path, list[str]]:
        """The files to check in each repository. No files means all that changed."""
        main = self._session(self._roots[0]) if self._roots else None
        if self._event.files:
            edited = edited_paths(self._event, self._roots)
            if main:
                main.nested = sorted({*main.nested, *map(str, edited.keys() - self._roots[:1])})
            return edited
        nested = [Path(root) for root in (main.nested if main else ())]
        return {root: [] for root in (*self._roots, *nested) if (root / ".git").exists()}

    def _review(self, targets: dict[Path, list[str]]) -> Review:
        total = Review()
        for root, paths in targets.items():
            in_git = bool(self._roots) or (root / ".git").is_dir()
            review = self._review_in_git(root, paths) if in_git else review_work(root, None, paths)
            total.blocking += self._located(review.blocking, root)
            total.warnings += self._located(review.warnings, root)
            total.loosenings += self._located(review.loosenings, root)
            total.failures += review.failures
        return total

    def _review_in_git(self, root: Path, paths: list[str]) -> Review:
        session = self._session(root)
        base = comparison_base(root, session.start)
        review = review_work(root, base, paths, session.failed, session.start.hooks_disabled)
        session.failed = sorted({*session.failed, *(finding.path for finding in review.blocking)})
        return review

    def _located(self, findings: list[Finding], root: Path) -> list[Finding]:
        """With paths from the project's root, also for a nested repository."""
        project = self._project
        prefix = root.relative_to(project) if root.is_relative_to(project) else root
        return [replace(f, path=(prefix / f.path).as_posix()) for f in findings]

    def _end_turn(self, review: Review) -> Feedback:
        for session in self._sessions.values():
            session.is_settled = review.is_clean
        main, retries = self._session(self._roots[0]), self._event.retries
        loosened = _digest(review.loosenings)
        problems = digest(loosened, _digest(review.blocking))
        is_news = bool(review.loosenings) and main.count(loosened) == 1
        if review.blocking and not retries and main.count(problems) <= _MAX_REPEATS:
            return feedback.send_back(review)
        # Cursor shows the person nothing but a follow-up message.
        if self._event.agent is CURSOR and is_news and retries <= 1:
            return feedback.ask_to_tell_the_person(review)
        return feedback.let_go(review)
