"""Null and empty values, outside text that raises, and timeouts."""

import pytest

from tests.analysis.marked import assert_marked

NULL_RULES = ("maybe-null-used", "first-of-maybe-empty", "unchecked-index", "maybe-empty-string")

NULLS = {
    "python: tests and guards": """
        --- app.py
        import logging, re, sys

        def wrong_branch(name):
            if name is None:
                return name.strip()  # error maybe-null-used

        def wrong_operator(name):
            return name is None and name.strip()  # error maybe-null-used

        def guard_goes_on(text):
            found = re.search(r"\\d", text)
            if not found:
                logging.warning("no digit")
            return found.group()  # error maybe-null-used

        def die(message):
            sys.exit(message)

        def guards_leave(lines):
            for line in lines:
                a, b, c = re.search("a", line), re.search("b", line), re.search("c", line)
                if a is None:
                    continue
                if not b:
                    die("no b")
                assert c
                yield a.group(), b.group(), c.group()

        def fetched(url):
            return re.search("a", download(url)).group()  # warning unchecked-index

        def caught(text):
            try:
                return re.search("a", text).group()
            except AttributeError:
                return ""
        """,
    "javascript: tests and guards": """
        --- app.js
        export function wrongBranch(user) {
          if (!user) return `no ${user.name}`; // error maybe-null-used
          return user.name;
        }
        export function next(index) {
          const node = nodeAt(index);
          return node === true ? null : node.next;
        }
        export const wrongOperator = (user) => user == null && user.name; // error maybe-null-used
        export async function guardGoesOn(id, res) {
          const user = await User.findOne({ id });
          if (!user) res.sendStatus(404);
          return user.name; // error maybe-null-used
        }
        export async function guardsLeave(id) {
          const a = await User.findOne({ id }), b = await User.findOne({ id });
          if (!a) process.exit(1);
          return [a.name, b?.name, b && b.name];
        }
        """,
    "python: results of the project's functions": """
        --- store.py
        def by_title(books, title):
            for book in books:
                if book.title == title:
                    return book
            return None

        def declared(title) -> "Book | None": ...
        def certain(title) -> "Book": ...
        --- app.py
        from store import by_title, certain, declared

        def author(books, title):
            certain(title).author
            declared(title).author  # error maybe-null-used
            return by_title(books, title).author  # error maybe-null-used

        def shout(name: str | None = None):
            return name.upper()  # warning unchecked-index
        """,
    "typescript: results of the project's functions": """
        --- store.ts
        export function declared(title: string): Book | undefined { return cache[title]; }
        --- app.ts
        import { declared } from "./store";
        export const author = (title: string) => declared(title).author; // error maybe-null-used
        export const asserted = (title: string) => declared(title)!.author;
        export const shout = (name?: string) => name.toUpperCase(); // warning maybe-null-used
        """,
    "lists from helpers, loops and storage": """
        --- app.py
        def links(page):
            return page.xpath("//a")

        def top(page, words):
            links(page)[0]  # warning unchecked-index
            long = []
            some = ["a"]
            for word in words:
                if len(word) > 9: long.append(word), some.append(word)
            return long[0], some[0]  # warning unchecked-index
        --- app.js
        JSON.parse(localStorage.getItem("seen")).length; // warning maybe-null-used
        export const current = () => state.tabs.find((tab) => tab.isOpen).title;
        """,
    "python: rows that a client picks": """
        --- app.py
        from flask import Flask, request
        from .models import Book, db
        app = Flask(__name__)

        @app.get("/<int:book_id>")
        def show(book_id):
            db.session.get(Book, book_id).title  # error maybe-null-used
            Book.query.filter_by(isbn=request.args["n"]).first().title  # error maybe-null-used
            db.session.scalar(select(Book).where(Book.id == book_id)).title  # error maybe-null-used
            Book.query.filter_by(id=book_id).all()[0]  # error first-of-maybe-empty
            db.execute("SELECT count(*) FROM books WHERE id = ?", [book_id]).fetchone()[0]
            Book.query.get_or_404(book_id).title
            request.headers.get("Authorization").split()  # warning unchecked-index
            request.args.get("q", "").strip()
        """,
    "javascript: rows that a client picks": """
        --- app.js
        import axios from "axios";
        app.get("/:id", async (req, res) => {
          const book = await prisma.book.findUnique({ where: { id: req.params.id } });
          res.send(book.title); // error maybe-null-used
          res.send(req.headers.authorization.split(" ")); // warning maybe-null-used
          res.send(req.query.q.trim()); // warning maybe-null-used
          res.send(req.params.id.trim() + req.get("Host").trim());
          try {
            await axios.get("https://example.com");
          } catch (error) {
            if (error.status === 404) return res.send(error.response.data);
            log.error("no example", error);
            res.sendStatus(error.response.status); // warning maybe-null-used
          }
        });
        --- pages/api/[name].js
        export default (req, res) => res.send(req.query.name.trim());
        """,
}


@pytest.mark.parametrize("sample", NULLS.values(), ids=NULLS)
def test_nulls(repo, sample):
    assert_marked(repo, sample, *NULL_RULES)


def test_outside_text_that_raises(repo):
    sample = """
        --- views.py
        import json, requests
        from django.http import Http404
        from .models import Book

        def show(request, pk):
            Book.objects.get(pk=pk)  # warning unhandled-bad-input
            request.body.decode()  # warning unhandled-bad-input
            request.body.decode(errors="replace")
            request.headers["Authorization"].split(" ")[1]  # warning unhandled-bad-input
            try:
                int(request.GET["a"])  # warning unhandled-bad-input
            except KeyError:
                raise Http404
            try:
                int(request.GET["b"]), Book.objects.get(pk=pk)
            except (ValueError, Book.DoesNotExist):
                raise Http404
            if request.GET["c"].isdigit():
                int(request.GET["c"])
            if page := request.GET.get("page"):
                int(page)  # warning unhandled-bad-input

        def cached(request, path):
            {"a": 1}[request.GET["key"]]  # warning unhandled-bad-input
            if {"a": 1}.get(request.GET["other"]):
                json.load(open(path, "rb"))
            try:
                return json.load(open(path, "rb"))  # warning unhandled-bad-input
            except OSError:
                return json.loads(requests.get(URL).text)  # warning unhandled-bad-input

        def share(votes):
            return 1 / votes.count()  # warning division-by-zero
        --- app.js
        app.post("/", (req, res) => {
          new URL(req.query.next); // warning unhandled-bad-input
          try {
            new URL(req.query.back);
            req.on("data", (text) => JSON.parse(text)); // warning throw-in-callback
          } catch (error) { next(error); }
        });
        """
    assert_marked(repo, sample, "unhandled-bad-input", "throw-in-callback", "division-by-zero")


TIMEOUTS = """
    --- app.py
    import http.client, smtplib, socket, requests
    from urllib.request import urlopen

    def load(url, **options):
        requests.get(url)  # error no-timeout
        requests.get(url, timeout=None)  # error no-timeout
        requests.get(url, timeout=5), requests.get(url, **options)

    def connect(host):
        urlopen(host)  # error no-timeout
        http.client.HTTPSConnection(host)  # warning maybe-no-timeout
        smtplib.SMTP(host)  # warning maybe-no-timeout
        socket.create_connection((host, 80))  # warning maybe-no-timeout
        socket.create_connection((host, 80), 5)
        plain = socket.socket()
        plain.setsockopt(1, 2, 3)
        plain.connect((host, 80))  # warning maybe-no-timeout
    --- server.js
    const axios = require("axios"), api = axios.create({ timeout: 5000 });
    exports.load = (url) => [
      api.get(url),
      axios.get(url, { timeout: 0 }), // warning maybe-no-timeout
      fetch(url), // warning maybe-no-timeout
    ];
    --- api/books.js
    export const books = () => fetch(`${apiUrl}/books`);
    --- scripts/download.js
    const download = (url) => fetch(url);
    --- page.jsx
    export const Page = ({ url }) => <button onClick={() => fetch(url)} />;
    """


def test_timeouts(repo):
    assert_marked(repo, TIMEOUTS, "no-timeout", "maybe-no-timeout")


def test_a_default_socket_timeout_covers_all_but_requests(repo):
    repo.write({"main.py": "import socket\nsocket.setdefaulttimeout(10)\n"})
    start, end = TIMEOUTS.index("def connect"), TIMEOUTS.index("--- server.js")
    quiet = TIMEOUTS[start:end].replace("# error", "#").replace("# warning", "#")
    assert_marked(repo, TIMEOUTS[:start] + quiet + TIMEOUTS[end:], "no-timeout", "maybe-no-timeout")


def test_functions_that_return_nothing_after_a_failure(repo):
    sample = """
        --- app.py
        import logging, requests

        def load(url):
            reply = requests.get(url, timeout=5)
            if reply.status_code != 200:
                return None
            return reply.json()

        def read(path):
            try:
                return parse(path)
            except OSError as error:
                logging.error("no file: %s", error)

        def titles(source):
            load(source.url)["title"]  # warning unchecked-index
            read(source.path).title  # warning unchecked-index
            read("defaults.json").title
        --- app.js
        export async function title(source) {
          const book = await load(source.url).catch(() => null);
          const page = await load(source.url).catch((error) => { exitWith(error); });
          return page.title + book.title; // warning maybe-null-used
        }
        export const options = {
          onError: (error) => show(error.response.data), // warning maybe-null-used
        };
        """
    assert_marked(repo, sample, *NULL_RULES)


def test_a_truth_test_that_does_not_leave(repo):
    sample = """
        --- app.py
        def greet(user, names, reply):
            if not names:
                log.warning("no names")
            names.append("you")
            if not reply:
                raise ValueError(reply.status_code)
            if not user:
                log.warning("no user")
            return user.name  # warning unchecked-index
        --- app.js
        export function open(menu) {
          if (menu) menu.focus();
          return menu.items;
        }
        export function greet(user) {
          if (!user) console.warn("no user");
          return user.name; // warning maybe-null-used
        }
        """
    assert_marked(repo, sample, *NULL_RULES)


def test_a_try_for_every_error_excuses_only_some_uses(repo):
    sample = """
        --- app.js
        app.get("/", async (req, res) => {
          try {
            const book = await Book.findById(req.params.book);
            const loan = await Loan.findById(req.params.loan);
            res.set("Title", book.title + req.query.q.trim()); // warning maybe-null-used
            if (!loan) res.sendStatus(404);
            res.send(loan.due); // error maybe-null-used
          } catch (error) { next(error); }
        });
        --- api.py
        from fastapi import FastAPI
        app = FastAPI()

        @app.get("/")
        def search(page: int, q: str | None = None):
            if page < 0:
                return []
            return q.split()  # warning unchecked-index

        def stop(job):
            if not job:
                raise LookupError(job.name)  # warning unchecked-index
        """
    assert_marked(repo, sample, *NULL_RULES)


def test_results_that_only_look_optional(repo):
    sample = """
        --- app.py
        def aware(time: datetime | None) -> datetime | None:
            return None if time is None else time.replace(tzinfo=UTC)

        def retried(query):
            for attempt in range(3):
                try:
                    return query()
                except OSError:
                    if attempt == 2:
                        raise

        def clean_email(self, time, query):
            aware(time).year, retried(query).id, self.context.get("request").user
            return self.cleaned_data.get("email").lower()
        --- app.js
        export async function save(name) {
          return (await Config.findOneAndUpdate({ name }, {}, { upsert: true })).data;
        }
        """
    assert_marked(repo, sample, *NULL_RULES)


def test_who_picks_the_key_decides_the_severity(repo):
    sample = """
        --- app.py
        from flask import Flask, request
        app = Flask(__name__)

        def seeded():
            return Role.query.filter_by(name="admin").first().id

        def by_kind(items, kind):
            return next((e for e in items if e.kind == kind), None).name  # error maybe-null-used

        @app.post("/<int:book_id>")
        def edit(book_id):
            book = Book.query.get(book_id)
            request.referrer.split("/")  # warning unchecked-index
            if request.is_json:
                book.title = "new"  # warning unchecked-index

        @app.get("/")
        def show():
            Book.query.filter_by(isbn=request.args["isbn"]).first_or_404()
            return Book.query.filter_by(isbn=request.args["isbn"]).first().title
        --- app.js
        async function add(title) {
          const [id] = await knex("books").insert({ title });
          return await knex("books").where({ id }).first();
        }
        app.post("/", async (req, res) => {
          res.send((await add(req.params.title)).id);
          res.send(shelves.find((e) => e.name === req.params.shelf).size); // error maybe-null-used
        });
        """
    assert_marked(repo, sample, *NULL_RULES)


def test_optional_fields_defaults_and_rows(repo):
    sample = """
        --- api.py
        import re
        from fastapi import FastAPI, Header
        from pydantic import BaseModel
        app = FastAPI()

        class Note(BaseModel):
            text: str
            title: str | None = None

        def title(note: Note):
            return note.text.strip(), note.title.strip()  # warning unchecked-index

        def guarded(note: Note):
            return note.title and note.title.strip()

        def token(authorization: str = Header(None), host: str = Header(...)):
            return host.lower(), authorization.split()  # warning unchecked-index

        def count(text):
            return len(re.match("a", text))  # error maybe-null-used

        def tied_conditions(name, may_create):
            project = Project.query.filter_by(name=name).first()
            if not project and not may_create:
                raise LookupError(name)
            if not project and may_create:
                project = Project(name)
            return project.id

        @app.get("/users")
        async def user(name: str):
            found = await db.execute(select(User).where(User.name == name))
            return found.scalars().first().id  # error maybe-null-used
        --- app.js
        app.get("/", async (req, res) => {
          const book = await knex("books").where({ id: req.params.id }).first();
          res.send(book.title); // error maybe-null-used
          const loan = db.prepare("SELECT * FROM loans WHERE id = ?").get(req.params.loan);
          res.send(loan.due); // error maybe-null-used
          res.send(db.prepare("SELECT COUNT(*) AS n FROM loans").get().n);
          const [total] = await db.select({ count: count() }).from(loans).where(isLate);
          res.send(total.count + req.headers.host.length);
        });
        app.get("/callbacks", (req, res) => {
          db.get("SELECT * FROM books WHERE id = ?", [req.params.id], (err, book) => {
            res.send(book.title); // error maybe-null-used
          });
          db.get("SELECT * FROM loans WHERE id = ?", [req.params.loan], (err, loan) => {
            if (err || !loan) return res.sendStatus(404);
            res.send(loan.due);
          });
          pool.query("SELECT * FROM books", (err, rows) => {
            if (err) throw err;
            res.send(rows[0].title); // warning first-of-maybe-empty
          });
        });
        function open() {
          let page = new Page();
          page.on("closed", () => { page = null; });
          page.load();
        }
        """
    assert_marked(repo, sample, *NULL_RULES)


def test_more_outside_text_that_raises(repo):
    sample = """
        --- views.py
        from datetime import date
        from django.views import View

        class Loan(View):
            def get(self, request):
                day = date.fromisoformat(request.GET["day"])  # warning unhandled-bad-input
                agent = request.META["HTTP_USER_AGENT"]  # warning unhandled-bad-input
                address, number = request.META["REMOTE_ADDR"], int(self.kwargs["pk"])
                text = request.FILES["list"].read().decode()  # warning unhandled-bad-input
                return Book.objects.get(pk=self.kwargs["pk"])  # warning unhandled-bad-input

        def progress(reply, done):
            return done / int(reply.headers.get("Content-Length", 0))  # warning division-by-zero

        def share(loans):
            days = 0
            for loan in loans:
                days += loan.days
            return 100 / days  # warning division-by-zero
        --- app.js
        const fs = require("fs");
        fs.readFile("a.json", (error, text) => use(JSON.parse(text))); // warning throw-in-callback
        client.on("message", (topic, text) => {
          use(JSON.parse(text.toString())); // warning throw-in-callback
          use(JSON.parse(DEFAULTS));
        });
        texts.map((text) => JSON.parse(text));
        """
    assert_marked(repo, sample, "unhandled-bad-input", "division-by-zero", "throw-in-callback")


def test_what_rules_a_miss_or_a_wait_out(repo):
    sample = """
        --- api.py
        import requests, socket
        from fastapi import Depends, FastAPI
        app = FastAPI()

        def user_of(token: str) -> User | None:
            user = User.query.filter_by(token=token).first()
            if not user:
                raise PermissionError
            return user

        @app.get("/")
        def home(token: str, name: str = Depends(current_name)):
            settings = Settings.query.filter_by(name=name).first()
            return user_of(token).name, settings.theme

        def owner(session: SessionDep, name: Annotated[str, Depends(current_name)]):
            return session.query(User).get(name).theme

        class Limited(requests.Session):
            def request(self, *args, **kwargs):
                return super().request(*args, **kwargs, timeout=5)

        class Plain(requests.Session): ...

        def load(url):
            Limited().get(url)
            Plain().get(url)  # warning maybe-no-timeout
            socket.socket(socket.AF_INET, socket.SOCK_DGRAM).connect(ADDRESS)
        --- app.js
        app.get("/", (req, res) => {
          Book.findById(req.params.id).then((book) => book.title) // warning maybe-null-used
            .catch(next);
          Loan.findById(req.params.no).then((loan) => res.send(loan.due)); // error maybe-null-used
        });
        """
    assert_marked(repo, sample, *NULL_RULES, "maybe-no-timeout")


def test_timeouts_of_the_request_packages(repo):
    sample = """
        --- app.js
        const promised = require("request-promise"), request = require("request");
        const plain = promised.defaults({ json: true });
        const limited = promised.defaults({ timeout: 5 });
        exports.a = (url) => plain.get(url); // warning maybe-no-timeout
        exports.b = (url) => limited.get(url);
        exports.c = (url) => request.get(url, (error, reply) => reply); // warning maybe-no-timeout
        exports.d = (url) => request.get({ url, timeout: 5 }, (error, reply) => reply);
        """
    assert_marked(repo, sample, "maybe-no-timeout")
