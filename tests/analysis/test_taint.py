"""How far request data is followed, and what makes it safe."""

import pytest

from tests.analysis.marked import assert_marked

RULES = (
    *("sql-built-from-values", "command-injection", "code-injection", "path-traversal"),
    *("request-forgery", "open-redirect"),
)

SAMPLES = {
    "python: functions, classes, closures and re-exports": """
        --- shop/__init__.py
        from .jobs import *
        --- shop/jobs.py
        import os

        def a(x): return b(x)
        def b(x): return c(text=x)
        def c(*args, **kwargs): return d(*args, **kwargs)
        def d(text): return e(text.strip())
        def e(x): os.system(x)

        class Base:
            def __init__(self, name, mode):
                self.name, self.mode = name, mode

        class Job(Base):
            def __init__(self, name):
                super().__init__(name, "fast")
            def command(self):
                return "run " + self.name

        def countdown(x, n):
            return countdown(x, n - 1) if n else x
        --- app.py
        import os
        import shop
        from flask import request
        from shop import Job, countdown

        def name():
            return request.args["name"]

        def view():
            shop.a(request.args["q"])  # error command-injection
            shop.a("ls")
            job = Job(name())
            os.system(job.command())  # error command-injection
            os.system(job.mode)
            os.system(Job("fixed").command())
            os.system(countdown(name(), 3))  # error command-injection
            value = name()
            def later():
                os.system(value)  # error command-injection
        """,
    "javascript: functions, classes, closures and re-exports": """
        --- shop/index.js
        export { a as start, Job } from "./jobs.js";
        --- shop/jobs.js
        import { exec } from "node:child_process";
        export const a = (x) => b({ text: x, mode: "fast" });
        const b = ({ text }) => c(text);
        function c(...args) { return d(...args); }
        function d(x) { exec(x.trim()); }
        class Base { constructor(name) { this.name = name; this.mode = "fast"; } }
        export class Job extends Base { command() { return `run ${this.name}`; } }
        --- app.js
        import { exec } from "child_process";
        import { promisify } from "util";
        import * as shop from "./shop/index.js";
        const run = promisify(exec);
        app.get("/", async (req, res) => {
          shop.start(req.query.q); // error command-injection
          shop.start("ls");
          const job = new shop.Job(req.query.name);
          await run(job.command()); // error command-injection
          await run(job.mode);
          req.body.names.forEach((name) => exec(`rm ${name}`)); // error command-injection
          await new Promise((done) => exec(req.query.q, done)); // error command-injection
        });
        """,
    "python: sinks": """
        --- app.py
        import os, shutil, subprocess, paramiko, requests
        from pathlib import Path
        from flask import redirect, request, send_file, send_from_directory
        from sqlalchemy import text
        from .models import Book

        def view(db):
            q = request.args["q"]
            db.execute(f"SELECT * FROM books ORDER BY {q}")  # error sql-built-from-values
            Book.query.order_by(text(q))  # error sql-built-from-values
            Book.objects.extra(where=["title = '%s'" % q])  # error sql-built-from-values
            Book.objects.extra(where=["title = %s"], params=[q])
            subprocess.run(f"ls {q}", shell=True)  # error command-injection
            subprocess.run(["ls", q])
            subprocess.run(["sh", "-c", f"ls {q}"])  # error command-injection
            paramiko.SSHClient().exec_command("ls " + q)  # error command-injection
            exec(q)  # error code-injection
            os.listdir(os.path.join("a", q))  # error path-traversal
            shutil.rmtree(f"b/{q}")  # error path-traversal
            (Path("c") / q).write_text("", "utf-8")  # error path-traversal
            send_file(q)  # error path-traversal
            send_from_directory("d", q)
            upload = request.files["f"]
            upload.save(os.path.join("e", upload.filename))  # error path-traversal
            requests.get(q, timeout=1)  # warning request-forgery
            requests.get(f"https://{q}/x", timeout=1)  # warning request-forgery
            requests.get(f"https://example.com/{q}", timeout=1)
            redirect(q)  # warning open-redirect
            redirect(f"/books?q={q}")
        """,
    "javascript: sinks": """
        --- app.js
        const fs = require("fs/promises"), path = require("path"), cp = require("child_process");
        const { sql } = require("drizzle-orm"), { Client } = require("ssh2");
        app.post("/", async (req, res) => {
          const { q } = req.query;
          await knex("books").orderByRaw(q); // error sql-built-from-values
          await db.execute(sql`SELECT 1 ORDER BY ${sql.raw(q)}`); // error sql-built-from-values
          await db.execute(sql`SELECT 1 WHERE a = ${q}`);
          await prisma.$queryRawUnsafe(`SELECT '${q}'`); // error sql-built-from-values
          cp.spawn("ls", [q]);
          cp.spawn("ls", [q], { shell: true }); // error command-injection
          cp.spawn("bash", ["-c", `ls ${q}`]); // error command-injection
          new Client().exec(`ls ${q}`); // error command-injection
          new Function("a", q); // error code-injection
          await fs.readdir(path.join("a", q)); // error path-traversal
          await fs.rename(req.file.path, `b/${req.file.originalname}`); // error path-traversal
          res.sendFile(path.resolve("c", q)); // error path-traversal
          res.sendFile(q, { root: "d" });
          await fetch(q); // warning request-forgery
          res.redirect(q); // warning open-redirect
        });
        """,
    "python: sanitizers and guards": """
        --- app.py
        import logging, os, re, shlex
        from html import unescape
        from pathlib import Path
        from flask import abort, request
        from werkzeug.utils import secure_filename

        ORDERS = {"new": "id DESC"}
        ROOT = Path("files")

        def converted(db):
            q = request.args["q"]
            db.execute(f"SELECT * FROM a LIMIT {int(q)}")
            db.execute(f"SELECT * FROM a ORDER BY {ORDERS[q]}")
            db.execute(f"SELECT * FROM a ORDER BY {ORDERS.get(q, 'id')}")
            db.execute(f"SELECT * FROM a WHERE b = '{unescape(q)}'")  # error sql-built-from-values
            os.system("ls " + shlex.quote(q))
            open(shlex.quote(q), "rb")  # error path-traversal
            open(secure_filename(q), "rb"), open(os.path.basename(q), "rb")
            open(ROOT / Path(q).name, "rb")

        def listed():
            q = request.args["q"]
            if q not in ("a", "b"):
                abort(400)
            os.system(q)

        def replaced():
            q = request.args["q"]
            if q not in ORDERS:
                q = "id"
            os.system(q)

        def only_logged():
            q = request.args["q"]
            if not re.fullmatch(r"\\w+", q):
                logging.warning("odd name")
            os.system(q)  # error command-injection

        def inside(name):
            path = (ROOT / name).resolve()
            if not path.is_relative_to(ROOT):
                raise ValueError(name)
            return path

        def resolved():
            open(inside(request.args["q"]), "rb")
            path = os.path.realpath(os.path.join("files", request.args["q"]))
            if path.startswith("/srv/files/"):
                open(path, "rb")

        def unresolved():
            path = os.path.join("files", request.args["q"])
            if path.startswith("files"):
                open(path, "rb")  # error path-traversal
        """,
    "javascript: sanitizers and guards": """
        --- app.js
        const fs = require("fs"), path = require("path"), { z } = require("zod");
        const Query = z.object({ name: z.string(), order: z.enum(["a", "b"]) });
        const isWord = (text) => /^\\w+$/.test(text);
        app.get("/schema", (req, res) => {
          const { name, order } = Query.parse(req.query);
          db.query(`SELECT * FROM a ORDER BY ${order}`);
          db.query(`SELECT * FROM a WHERE b = '${name}'`); // error sql-built-from-values
          db.query(`SELECT * FROM a WHERE b = ${db.escape(name)} LIMIT ${Number(name)}`);
          db.query(`SELECT * FROM a WHERE b = '${unescape(name)}'`); // error sql-built-from-values
          fs.unlinkSync(path.join("files", path.basename(name)));
        });
        app.get("/tested", (req, res) => {
          if (!isWord(req.query.a) || !["x", "y"].includes(req.query.b)) return res.sendStatus(400);
          eval(req.query.a + req.query.b);
          if (!isWord(req.query.c)) console.warn("odd name");
          eval(req.query.c); // error code-injection
          eval(req.query.d === "asc" ? "asc" : "desc");
          if (["x", "y"].indexOf(req.query.e) === -1) return;
          eval(req.query.e);
        });
        app.get("/stored", async (req, res) => {
          const book = await db.book.findFirst({ where: { id: req.params.id } });
          if (book) fs.rmSync(`covers/${req.params.id}`);
        });
        app.get("/resolved", (req, res) => {
          const file = path.resolve("files", req.query.name);
          if (!file.startsWith(ROOT + path.sep)) throw new Error("outside");
          fs.readFileSync(file);
        });
        """,
    "unknown code on the way makes a warning": """
        --- app.py
        from flask import request
        from somewhere import tidy
        def view():
            eval(tidy(request.args["q"]))  # warning code-injection
        --- app.js
        const { tidy } = require("somewhere");
        app.get("/", (req, res) => eval(tidy(req.query.q))); // warning code-injection
        """,
    "keys, values and computed fields": """
        --- app.py
        import os
        from flask import request

        def view(db):
            row = {"title": request.args["q"]}
            db.execute(f"INSERT INTO books ({', '.join(row.keys())}) VALUES (?)", row.values())
            for key, value in row.items():
                os.system(key)
                os.system(value)  # error command-injection
            os.remove(db.session.get(Book, request.args["id"]).cover)
            settings = {}
            settings[pick()] = request.args["q"]
            os.system(settings["editor"])  # warning command-injection

        def upload():
            name = request.files["f"].filename
            if name.rsplit(".", 1)[1].lower() in {"png"}:
                open(name, "wb")  # error path-traversal
        --- app.js
        app.get("/:a/:b", (req, res) => {
          if (KNOWN.includes(`${req.params.a}/${req.params.b}`)) res.sendFile(req.params.b);
          db.query(`SELECT * FROM books WHERE a = '${req.query.q.replace(/'/g, "''")}'`);
        });
        """,
    "query builders": """
        --- app.py
        from flask import request

        class Query:
            def __init__(self):
                self.parts = ["SELECT * FROM books WHERE 1"]
            def where(self, clause):
                self.parts.append(clause)
                return self
            def run(self, db):
                return db.execute(" AND ".join(self.parts))

        def listed(db):
            clauses = []
            for key, value in request.args.items():
                clauses.append(f"{key} = ?")  # error sql-built-from-values
            db.execute("SELECT * FROM books WHERE " + " AND ".join(clauses))

        def built(db):
            query = Query()
            query.where(f"title = '{request.args['q']}'")  # error sql-built-from-values
            query.run(db)
        --- app.js
        app.get("/", (req, res) => {
          const sets = Object.keys(req.body).map((k) => `${k} = ?`); // error sql-built-from-values
          db.query(`UPDATE books SET ${sets.join(", ")}`, Object.values(req.body));
          const marks = req.body.ids.map(() => "?").join(",");
          db.query(`DELETE FROM books WHERE id IN (${marks})`, req.body.ids);
        });
        """,
}


@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
def test_sample(repo, sample):
    assert_marked(repo, sample, *RULES)


SEARCH = """
    --- store.py
    def find(db, title):
        db.execute(f"SELECT * FROM books WHERE title = '{title}'")  # error sql-built-from-values
    --- app.py
    from flask import Flask, request
    from store import find
    app = Flask(__name__)

    @app.get("/")
    def search():
        title = request.args["title"]
        return find(connect(), title)
    """


def test_a_flow_starts_at_the_request_and_shows_each_step(repo):
    (finding,) = assert_marked(repo, SEARCH, *RULES, "query-without-schema")
    assert finding.message.startswith('`request.args["title"]` comes from the request')
    assert [(step.path, step.line, step.note) for step in finding.flow] == [
        ("app.py", 7, "request data"),
        ("app.py", 8, "passed to `find`"),
        ("store.py", 2, "put into a string"),
        ("store.py", 2, "`db.execute` runs it as part of a query"),
    ]
    assert "placeholder" in finding.help
    assert "app.py" in finding.involves


def test_a_name_gets_other_advice_than_a_value(repo):
    sample = SEARCH.replace("WHERE title = '{title}'", "ORDER BY {title}")
    (finding,) = assert_marked(repo, sample, *RULES)
    assert "fixed list" in finding.help


def test_a_long_chain_of_calls_has_no_depth_limit(repo):
    chain = "".join(f"def f{n}(x): return f{n + 1}(x)\n" for n in range(200))
    view = "from flask import request\ndef view():\n    f0(request.args['q'])\n"
    report = repo.write({"app.py": f"{view}{chain}def f200(x): eval(x)\n"}).check("code-injection")
    assert [(finding.line, len(finding.flow)) for finding in report.findings] == [(3, 203)]


def test_a_value_with_a_long_history_is_analyzed(repo):
    """Each `try` doubles the number of paths to the cursor."""
    steps = (
        "    try:\n        db.execute('SELECT 1')\n    except OSError:\n        db = db.cursor()\n"
    )
    use = "    return db.execute('SELECT a FROM b', [key]).fetchone()[0]\n"
    report = repo.write({"app.py": f"def check(db, key):\n{steps * 60}{use}"}).check(
        "code.edge-cases"
    )
    assert [finding.line for finding in report.findings] == [242]


def test_values_are_followed_into_threads_callbacks_and_loops(repo):
    assert_marked(
        repo,
        """
        --- app.py
        import asyncio, os, threading
        from fastapi import BackgroundTasks, FastAPI, UploadFile
        app = FastAPI()

        def ping(host): os.system(host)

        @app.post("/a")
        async def later(host: str, tasks: BackgroundTasks):
            tasks.add_task(ping, host)  # error command-injection
            threading.Thread(target=os.system, args=(host,)).start()  # error command-injection
            threading.Thread(target=ping, args=("localhost",)).start()
            await asyncio.to_thread(os.system, host)  # error command-injection

        @app.post("/b")
        def loops(names: str):
            for number, name in enumerate(names.split()):
                os.system(f"touch {number}")
                os.system(name)  # error command-injection
            for fixed, name in zip(FIXED, names.split()):
                os.system(fixed)
                os.system(name)  # error command-injection

        @app.post("/c")
        def uploads(files: list[UploadFile]):
            for each in files:
                (FOLDER / each.filename).open("wb")  # error path-traversal
        --- app.js
        const { exec } = require("child_process");
        const app = require("express")();
        function run(name) { exec(name); }
        app.post("/a", (req, res) => {
          req.body.names.forEach(run); // error command-injection
          ["a", "b"].forEach(run);
          exec(req.body.names.reduce((all, name) => `${all} ${name}`)); // error command-injection
          exec(template.replace("%f", req.body.name)); // error command-injection
        });
        """,
        *RULES,
    )


def test_what_limits_a_value_lowers_or_drops_the_finding(repo):
    assert_marked(
        repo,
        """
        --- views.py
        import os, subprocess
        from datetime import date
        import requests
        from django.shortcuts import get_object_or_404

        def call(words, shell=False):
            subprocess.run(words, shell=shell)

        def sort(options):
            os.system("sort -k " + options["key"])

        def commands(request):
            call(["ls", request.GET["a"]])
            call("ls " + request.GET["b"], shell=True)  # error command-injection
            os.system(f"log --since {date.fromisoformat(request.GET['day'])}")
            options = dict(request.POST)
            if options["key"] in ("1", "2"):
                sort(options)

        def cover(request):
            get_object_or_404(Book, slug=request.GET["slug"])
            open("covers/" + request.GET["slug"])
            open("covers/" + request.GET["size"])  # error path-traversal

        def pick_folder(request):
            os.listdir(request.GET["whole"])  # warning path-traversal
            os.listdir(os.path.join("media", request.GET["part"]))  # error path-traversal
            os.remove(request.GET["other"])  # error path-traversal

        @admin_required
        def settings(request):
            open(request.POST["log"], "w")  # warning path-traversal
            requests.get(request.POST["server"], timeout=5)

        def preview(request):
            requests.get(request.POST["link"], timeout=5)  # warning request-forgery
            requests.get(request.POST["server"] + "/api/version", timeout=5)

        def media(request, path):
            open(os.path.join("media", path))  # warning path-traversal
        """,
        *RULES,
    )


def test_one_path_bug_is_one_finding(repo):
    sample = """
        --- app.js
        const fs = require("fs"), path = require("path");
        const folderOf = (shelf) => path.join(ROOT, shelf.owner, shelf.name);
        function save(shelf) {
          const folder = folderOf(shelf);
          fs.mkdirSync(folder);
          fs.writeFileSync(folder, ""); // error path-traversal
        }
        app.post("/", (req, res) => save(req.body.shelf));
        app.put("/", (req, res) => save(req.body.shelf));
        """
    assert_marked(repo, sample, *RULES)


def test_a_query_string_is_no_database_query(repo):
    sample = """
        --- app.py
        from aiohttp import web

        async def covers(request: web.Request):
            return ROOT.joinpath(request.query.get("a")).iterdir()  # error path-traversal
        """
    assert_marked(repo, sample, *RULES)


def test_paths_that_do_less_harm_or_none(repo):
    sample = """
        --- app.py
        import os
        from flask import redirect, request
        from PIL import Image

        def view():
            os.makedirs(os.path.join("a", request.args["a"]))  # warning path-traversal
            open(os.path.join("b", f"cache_{request.args['b']}.json"))
            Image.open(request.files["c"])
            Image.open("d/" + request.args["d"])  # error path-traversal
            if request.args["next"].startswith("/"):
                redirect(request.args["next"])  # warning open-redirect
        """
    assert_marked(repo, sample, *RULES)


def test_any_number_of_wrappers_and_routes_is_followed(repo):
    wrapped = "wrap(" * 20 + "(req, res) => eval(req.query.a)" + ")" * 20
    table = "".join(f"  (req, res) => res.send({n}),\n" for n in range(600))
    sample = f"""--- app.js
const app = require("express")();
app.get("/", {wrapped.replace("req", "a")}); // error code-injection
const routes = [
{table}  (a, b) => eval(a.query.b), // error code-injection
];
for (const route of routes) app.get("/", route);
"""
    assert_marked(repo, sample, *RULES)


def test_cleaners_and_checks_that_are_written_by_hand(repo):
    sample = """
        --- app.js
        const fs = require("fs");
        function lastPart(name) {
          const parts = name.split("/");
          return parts[parts.length - 1];
        }
        app.get("/", (req, res) => {
          fs.rmSync("a/" + req.query.a.replace(/[^a-z0-9\\s-]/g, ""));
          fs.rmSync("a/" + lastPart(req.query.b));
          fs.rmSync("a/" + req.query.c.split("/")[0]); // error path-traversal
        });
        --- app.py
        import os
        from flask import request

        def add(urls, depth="1"):
            os.system(depth)
            os.system(urls)

        def view():
            add(**{"urls": request.args["url"]})  # error command-injection
            path = (ROOT / request.args["name"]).resolve()
            if path.is_relative_to(ROOT):
                os.listdir(path.parent)
        """
    assert_marked(repo, sample, *RULES)


def test_a_method_with_no_parameters(repo):
    sample = """
        --- app.py
        from flask import request

        class Job:
            def __init__(): ...

            def run():
                eval(Job(request.args["name"]).name)
                settings.name = request.args["name"]
                eval(settings.name)  # error code-injection
        """
    assert_marked(repo, sample, *RULES)


def test_request_data_that_middleware_stores_reaches_the_handler(repo):
    sample = """
        --- app.js
        const pick = (req, res, next) => {
          req.formula = `1 + ${req.query.a}`;
          req.count = Number(req.query.b);
          res.locals.text = req.query.c;
          next();
        };
        app.get("/a", pick, (req, res) => {
          eval(req.formula); // error code-injection
          eval(req.count);
          eval(res.locals.text); // error code-injection
        });
        app.get("/b", (req, res) => eval(req.formula));
        """
    assert_marked(repo, sample, "code-injection")


def test_a_group_of_a_pattern_holds_what_it_accepts(repo):
    sample = r"""
        --- app.py
        import re
        from flask import request

        def view():
            eval(re.match(r"sum:(.+)", request.args["a"]).group(1))  # error code-injection
            eval(re.match(r"sum:(\d+)", request.args["b"]).group(1))
            eval(re.search(r"(\d+):(.*)", request.args["c"])[1])  # warning code-injection
        --- app.js
        app.get("/", (req) => {
          eval(/^sum:(.*)$/.exec(req.query.a)[1]); // error code-injection
          eval(req.query.b.match(/^(?:sum):(\w+)$/)[1]);
          eval(db.exec(req.query.c));
        });
        """
    assert_marked(repo, sample, "code-injection")


def test_request_data_in_other_commands_and_in_unknown_drivers(repo):
    sample = """
        --- app.py
        from flask import request

        def view(db):
            name = request.args["name"]
            db.execute(f"SHOW TABLES LIKE '{name}'")  # error sql-built-from-values
            db.execute(f"Show me {name}")
            db.dispatch(f"SELECT id FROM b WHERE a = '{name}'")  # warning sql-built-from-names
            db.dispatch(f"SELECT id FROM b WHERE a = {int(name)}")
        """
    assert_marked(repo, sample, "sql-built-from-values", "sql-built-from-names")
