"""A model provider on loopback that speaks all four protocols, and a review that uses it."""

import csv
import io
import json
import re
import time
from dataclasses import dataclass, field

from click.testing import CliRunner

from qualint.cli.screen import command
from qualint.errors import QualintError
from qualint.research.record import Author, Format, Record
from qualint.research.screening.intake.papers import papers_from
from tests.loopback import Handler

KEY = "loopback-key-0123456789"
QUESTION = "Do chatbots improve speaking skills?"
QUOTE = "measured in a controlled trial"
SCORES = {
    "keep": (10, 10, 5, 10, 0, 10),
    "maybe": (5, 5, 2, 3, 0, 0),
    "drop": (0, 0, 1, 0, -20, 0),
}
_NAMES = ("domain", "intervention", "method", "outcomes", "exclusion", "title_bonus")


def reply(scores=SCORES["keep"], quotes=(QUOTE,), **more):
    scored = dict(zip(_NAMES, scores, strict=True))
    return json.dumps(
        {"evidence_quotes": list(quotes), "reasoning": "It fits.", "scores": scored, **more}
    )


def paper(title="A title", authors=(), **fields):
    return papers_from([record(title, authors, **fields)])[0]


def record(title, authors=(), **fields):
    names = tuple(map(Author, authors))
    return Record(path="export.ris", format=Format.RIS, title=title, authors=names, **fields)


def table(*titles, **columns):
    """CSV text. The first word of a title tells the provider how to score it."""
    text = io.StringIO()
    writer = csv.writer(text)
    columns = {"abstract": [f"Speech of {t} was {QUOTE}." for t in titles], **columns}
    writer.writerow(["title", *columns])
    writer.writerows(zip(titles, *columns.values(), strict=True))
    return text.getvalue()


@dataclass
class Says:
    """A reply of the model."""

    text: str
    cut_off: bool = False


@dataclass
class Fails:
    status: int
    message: str = "Something went wrong"
    headers: dict = field(default_factory=dict)
    details: dict = field(default_factory=dict)  # more keys of the error object


@dataclass
class Raw:
    """A response with status 200 and this body. None closes the connection instead."""

    body: bytes | None


@dataclass
class Seen:
    title: str
    path: str
    headers: dict
    body: dict
    time: float


class Provider:
    """`script[title]` lists what a paper's first requests get. An item may be a function."""

    def __init__(self):
        self.script = {}
        self.always = None
        self.seen = []
        self.url = ""

    @property
    def titles(self):
        return sorted(seen.title for seen in self.seen)

    def respond(self, seen):
        self.seen.append(seen)
        planned = self.script.get(seen.title)
        step = planned.pop(0) if planned else self.always
        step = step() if callable(step) else step
        return step or Says(reply(SCORES[seen.title.split()[0]]))


class ProviderHandler(Handler):
    def do_POST(self):  # noqa: N802
        body = json.loads(self.sent_body())
        title = re.match(r"<title-\w+>\n(.*)", body["messages"][-1]["content"])[1]
        seen = Seen(title, self.path, self.sent_headers(), body, time.monotonic())
        step = self.server.service.respond(seen)
        if isinstance(step, Says):
            self._send(200, json.dumps(_envelope(self.path, step)).encode(), {})
        elif isinstance(step, Fails):
            is_ollama = self.path == "/api/chat"
            error = step.message if is_ollama else {"message": step.message, **step.details}
            self._send(step.status, json.dumps({"error": error}).encode(), step.headers)
        elif step.body is not None:
            self._send(200, step.body, {})

    def _send(self, status, body, headers):
        self.reply(status, body, {"Content-Type": "application/json", **headers})


def _envelope(path, says):
    message = {"role": "assistant", "content": says.text}
    ending = "length" if says.cut_off else "stop"
    if path == "/api/chat":
        counts = {"prompt_eval_count": 1000, "eval_count": 500}
        return {"message": message, "done": True, "done_reason": ending, **counts}
    if path == "/v1/messages":
        thinking = {"type": "thinking", "thinking": "{", "signature": ""}
        return {
            "type": "message",
            "content": [thinking, {"type": "text", "text": says.text}],
            "stop_reason": "max_tokens" if says.cut_off else "end_turn",
            "usage": {"input_tokens": 900, "cache_read_input_tokens": 100, "output_tokens": 500},
        }
    return {
        "choices": [{"index": 0, "message": message, "finish_reason": ending}],
        "usage": {"prompt_tokens": 1000, "completion_tokens": 500},
    }


class Review:
    """A project folder, which must be the current one. Commands run in this process."""

    def __init__(self, repo):
        self.repo = repo
        self.output = repo.root / "data" / "02_screening"

    def given(self, *titles, **columns):
        self.repo.write({"data/01_identification/deduplicated.csv": table(*titles, **columns)})
        return self

    def approved(self, *options):
        done = self.screen("criteria", "--question", QUESTION, "--approve", *options)
        assert done.exit_code == 0, done.output
        return self

    def screen(self, *arguments, stdin=""):
        return CliRunner().invoke(command, arguments, input=stdin, catch_exceptions=False)

    def refusal(self, *arguments, stdin=""):
        """The message of a command that cannot run."""
        try:
            done = self.screen(*arguments, stdin=stdin)
        except QualintError as error:
            return str(error)
        raise AssertionError(f"It ran: {done.output}")

    def json(self, *arguments):
        return json.loads(self.screen(*arguments, "--format", "json").stdout)

    def rows(self, name="all_screened_papers"):
        with (self.output / f"{name}.csv").open(encoding="utf-8", newline="") as stream:
            return list(csv.DictReader(stream))

    def titles(self, name):
        return [row["title"] for row in self.rows(name)]

    def outcomes(self):
        return {row["title"]: f"{row['decision']} {row['reason']}".strip() for row in self.rows()}
