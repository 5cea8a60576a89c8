"""What counts as a use of a value that may be null."""

from tests.analysis.marked import assert_marked


def test_operators_and_spreads_need_a_value(repo):
    sample = """
        --- app.py
        def add(x):
            if x is None:
                return x + 1  # error maybe-null-used

        def compare(x):
            if x is None:
                return 1 < x  # error maybe-null-used

        def spread(x):
            if x is None:
                print(*x)  # error maybe-null-used

        def harmless(x):
            if x is None:
                return x == 1, f"{x}", "%s" % x
        --- app.js
        export function spread(x) {
          if (x === null) return [...x]; // error maybe-null-used
        }
        export function harmless(x) {
          if (x === null) return [x + 1, x < 1, { ...x }];
        }
    """
    assert_marked(repo, sample, "maybe-null-used")


def test_a_function_that_is_declared_not_to_return_ends_the_branch(repo):
    sample = """
        --- app.py
        import re
        from typing import NoReturn

        class Reader:
            def stop(self) -> NoReturn: ...
            def note(self) -> None: ...

            def year(self, text):
                found = re.search("[0-9]+", text)
                if found is None:
                    self.stop()
                return found.group()

            def month(self, text):
                found = re.search("[a-z]+", text)
                if found is None:
                    self.note()
                return found.group()  # error maybe-null-used
    """
    assert_marked(repo, sample, "maybe-null-used")


def test_sorting_shows_nothing_of_the_length(repo):
    sample = """
        --- app.py
        def oldest(loans, name):
            found = [loan for loan in loans if loan.name == name]
            found.sort()
            return found[0]  # error first-of-maybe-empty
    """
    assert_marked(repo, sample, "first-of-maybe-empty")


def test_a_call_that_was_tested_is_present_when_it_is_stored(repo):
    sample = """
        --- app.py
        def find(pairs, name):
            for pair in pairs:
                if pair[0] == name:
                    return pair
            return None

        def tested(pairs, name):
            if find(pairs, name):
                key, value = find(pairs, name)
                return key, value

        def untested(pairs, name):
            key, value = find(pairs, name)  # error maybe-null-used
            return key, value
    """
    assert_marked(repo, sample, "maybe-null-used", "unchecked-index")


def test_jsx_spreads_accept_undefined(repo):
    sample = """
        --- box.tsx
        export function Box(props) {
          if (props === undefined) return <div {...props} />;
        }
    """
    assert_marked(repo, sample, "maybe-null-used")


def test_a_bare_super_call_is_no_call_statement(repo):
    sample = """
        --- app.py
        class Widget:
            def __init__(self):
                super()
    """
    assert_marked(repo, sample)


def test_a_call_that_may_be_plain_or_is_awaited_later_is_no_missing_await(repo):
    sample = """
        --- app.py
        async def slow(x): return await x
        async def slower(x): return await x
        def quick(x): return x

        def mixed(kind, x):
            return {"a": slow, "b": quick}[kind](x).name

        def all_async(kind, x):
            return {"a": slow, "b": slower}[kind](x).name  # error missing-await

        async def needless(x):
            job = slow(x)
            if job:
                await job
    """
    assert_marked(repo, sample, "missing-await")


def test_promises_that_nothing_waits_for(repo):
    sample = """
        --- app.js
        async function save(x) { return await db.put(x); }
        export async function both(x) {
          if (x && save(x)) return 1; // error missing-await
        }
        export async function each(xs) {
          await xs.map(async (x) => await save(x)); // warning floating-promise
          xs.map(async (x) => await save(x)); // warning floating-promise
          await Promise.all(xs.map(async (x) => await save(x)));
          return xs.map(async (x) => await save(x));
        }
    """
    assert_marked(repo, sample, "missing-await", "floating-promise")


def test_a_variable_stays_undefined_if_its_try_fails(repo):
    sample = """
        --- app.js
        export function goesOn(text) {
          let data;
          try { data = JSON.parse(text); } catch (error) { console.error("Bad", error); }
          return data.name; // warning maybe-null-used
        }
        export function leaves(text) {
          let data;
          try { data = JSON.parse(text); } catch (error) { return ""; }
          return data.name;
        }
    """
    assert_marked(repo, sample, "maybe-null-used")


def test_the_name_of_a_nestjs_upload_is_request_data(repo):
    sample = """
        --- files.ts
        import { Controller, Post, UploadedFile } from "@nestjs/common";
        import fs from "fs";
        @Controller()
        export class Files {
          @Post()
          save(@UploadedFile() file: Express.Multer.File) {
            fs.writeFileSync("/data/" + file.originalname, file.buffer); // error path-traversal
            fs.rmSync(file.path);
          }
        }
    """
    assert_marked(repo, sample, "path-traversal", "body-without-schema")


def test_a_rows_id_in_sql_is_only_a_warning(repo):
    sample = """
        --- app.py
        def graph(db, user):
            db.execute(f"SELECT * FROM a WHERE b = {user.id}")  # warning sql-built-from-names
            db.execute(f"SELECT * FROM a WHERE b = '{user.name}'")  # error sql-built-from-values
    """
    assert_marked(repo, sample, "sql-built-from-names", "sql-built-from-values")


def test_a_plain_function_may_give_a_promise(repo):
    sample = """
    --- store.js
    const fs = require("fs/promises");
    const read = (name) => fs.readFile(name, "utf8");
    const later = (value) => new Promise((resolve) => setTimeout(resolve, 10, value));
    const cached = (name) => (name in CACHE ? CACHE[name] : read(name));

    export async function sizes(name, done) {
      const first = read(name).length; // error missing-await
      if (later(name)) return first; // error missing-await
      if (fs.stat(name) === null) return 0; // error missing-await
      fs.rename(name, "old", done);
      return cached(name).length;
    }
    --- jobs.py
    import asyncio

    async def run(queue: asyncio.Queue, jobs):
        queue.put(jobs)  # error missing-await
        asyncio.gather(*jobs)
    """
    assert_marked(repo, sample, "missing-await", "floating-promise")


def test_the_values_that_a_statement_binds_are_not_its_row(repo):
    sample = """
    --- app.js
    const fs = require("fs");
    require("express")().delete("/:id", (req, res) => {
      const job = db.prepare("SELECT * FROM jobs WHERE owner = ? AND id = ?").get(1, req.params.id);
      fs.rmSync(`/jobs/${job?.folder}`);
    });
    """
    assert_marked(repo, sample, "path-traversal")


def test_a_flow_shows_where_a_helper_returns_the_value(repo):
    sample = """
    --- app.js
    const fs = require("fs");
    function tidy(name) {
      return name.trim();
    }
    require("express")().get("/", (req, res) => {
      res.send(fs.readFileSync(tidy(req.query.name))); // error path-traversal
    });
    """
    [finding] = assert_marked(repo, sample, "path-traversal")
    assert (3, "returned by `tidy`") in [(step.line, step.note) for step in finding.flow]


def test_sql_from_a_script_or_an_objects_keys_is_only_a_warning(repo):
    sample = """
    --- tools/reset.py
    def reset(db, name):
        db.execute(f"SELECT setval('{name}', 1)")  # warning sql-built-from-names
    --- columns.js
    export function count(db, columns) {
      for (const name of Object.keys(columns)) {
        db.query(`SELECT * FROM facts WHERE kind = '${name}'`); // warning sql-built-from-names
      }
    }
    """
    assert_marked(repo, sample, "sql-built-from-names", "sql-built-from-values")


def test_request_data_in_a_dependency_a_capture_and_a_view_with_no_imports(repo):
    sample = """
    --- api.py
    import os
    from fastapi import Depends, FastAPI, Request
    from pydantic import BaseModel

    app = FastAPI()

    class Order(BaseModel):
        column: str

        def validate_column(cls, value): ...

    def folder(name: str = "."):
        return name

    def order(column: str):
        return Order(column=column)

    @app.get("/list")
    def listing(name: str = Depends(folder), by: Order = Depends(order)):
        os.system("ls " + name)  # error command-injection
        os.system("sort " + by.column)  # warning command-injection

    @app.post("/run")
    async def run(request: Request):
        match await request.json():
            case {"command": command}:
                os.system(command)  # error command-injection
    --- views.py
    import os

    def listing(request):
        os.system("ls " + request.GET["name"])  # error command-injection
    """
    assert_marked(repo, sample, "command-injection")


def test_a_route_parameter_that_app_param_checks_is_only_a_warning(repo):
    sample = """
    --- app.js
    const app = require("express")();
    app.param("name", checkName);
    app.get("/a/:name", (req, res) => res.download(req.params.name)); // warning path-traversal
    app.get("/b/:file", (req, res) => res.download(req.params.file)); // error path-traversal
    """
    assert_marked(repo, sample, "path-traversal")


def test_a_token_may_be_malformed_as_well_as_expired(repo):
    sample = """
    --- app.py
    import jwt
    from flask import Flask, abort, request

    @Flask(__name__).get("/")
    def me():
        try:
            return jwt.decode(request.args["token"], KEY)  # warning unhandled-bad-input
        except jwt.ExpiredSignatureError:
            abort(401)
    """
    assert_marked(repo, sample, "unhandled-bad-input")


def test_a_closure_does_not_keep_what_was_known_of_a_field(repo):
    sample = """
    --- app.js
    export function install(page) {
      page.track = page.track || function () { page.track.queue = arguments; };
    }
    """
    assert_marked(repo, sample, "maybe-null-used")


def test_a_path_may_be_resolved_in_either_branch_before_its_test(repo):
    sample = """
    --- app.js
    const fs = require("fs");
    const path = require("path");

    function isInside(file, mustExist) {
      const whole = mustExist ? fs.realpathSync(file) : path.resolve(file);
      if (path.relative(ROOT, whole).startsWith("..")) return false;
      return true;
    }

    require("express")().delete("/", (req, res) => {
      const file = path.join(ROOT, req.query.name);
      if (isInside(file, true)) fs.rmSync(file);
      fs.rmSync(path.join(ROOT, req.query.other)); // error path-traversal
    });
    """
    assert_marked(repo, sample, "path-traversal")


def test_a_missing_timeout_in_a_script_is_only_a_warning(repo):
    sample = """
    --- scripts/refresh.py
    import requests
    requests.get(URL)  # warning no-timeout
    --- app/refresh.py
    import requests
    requests.get(URL)  # error no-timeout
    """
    assert_marked(repo, sample, "no-timeout")


def test_an_argument_is_used_if_the_callee_needs_a_value(repo):
    sample = """
        --- app.py
        import json, os

        def shout(text):
            return text.upper()  # error maybe-null-used

        def show(text):
            return text.upper() if text else ""

        def passes(x):
            if x is None:
                show(x), str(x), sorted([], key=x)
                shout(x)

        def parses(x: str | None):
            return json.loads(x)  # warning unchecked-index

        def joins():
            return os.path.join(os.getenv("BOOKS"), "a")  # error maybe-null-used
    """
    assert_marked(repo, sample, "maybe-null-used", "unchecked-index")


def test_a_variable_is_unset_after_its_assignment_failed(repo):
    sample = """
        --- app.py
        import sys

        def logs(path):
            try:
                file = open(path, "rb")
            except OSError as error:
                print("no file", error)
            return file.read()  # warning unchecked-index

        def exits(path):
            try:
                file = open(path, "rb")
            except OSError:
                sys.exit(1)
            return file.read()
    """
    assert_marked(repo, sample, "unchecked-index")


def test_results_that_are_awaited_together_stay_apart(repo):
    sample = """
        --- app.js
        require("express")().get("/:id", async (req, res) => {
          const [book, all] = await Promise.all([Book.findByPk(req.params.id), Book.count()]);
          res.json([all.total, book.title]); // error maybe-null-used
        });
    """
    found = assert_marked(repo, sample, "maybe-null-used")
    assert "`book`" in found[0].message


def test_a_list_with_none_narrows_and_a_listed_loop_runs(repo):
    sample = """
        --- app.py
        def name(x: str | None):
            if x not in (None, ""):
                return x.upper()

        def first(a, b):
            found = []
            for each in (a, b):
                found.append(each)
            return found[0]
    """
    assert_marked(repo, sample, "maybe-null-used", "unchecked-index")


def test_a_function_that_returns_a_failing_call_ends_the_branch(repo):
    sample = """
        --- app.py
        def stop(text):
            raise SystemExit(text)

        def give_up():
            return stop("no book")

        def title(book):
            if book is None:
                give_up()
            return book.title
    """
    assert_marked(repo, sample, "maybe-null-used", "unchecked-index")


def test_a_flag_excuses_only_the_uses_after_its_test(repo):
    sample = """
        --- app.py
        def notify(name):
            host = Host.objects.filter(name=name).first()
            if not host:
                is_up = False
            else:
                is_up = True
            label = host.label  # error maybe-null-used
            if is_up:
                print(label)
    """
    assert_marked(repo, sample, "maybe-null-used", "unchecked-index")


def test_only_a_list_that_a_branch_fills_may_be_empty(repo):
    sample = """
        --- app.py
        def first_late(loans):
            late = []
            for loan in loans:
                if loan.is_late:
                    late.append(loan)
            return late[0]  # warning unchecked-index

        def first_title(loans, **options):
            titles = []
            for loan in loans:
                titles.append(loan.title)
            return titles[0], options.get("user").name
    """
    assert_marked(repo, sample, "unchecked-index")


def test_a_branch_that_the_null_test_alone_leads_into(repo):
    sample = """
        --- a.py
        def late(loan, force):
            if loan is None or loan.days and force:
                return loan.fee  # warning unchecked-index

        def tied(loan, force):
            if loan is None and force:
                return 0
            return loan.fee

        def newest(loans):
            if not loans:
                print("none")
            return loans[0]  # warning unchecked-index
        --- a.js
        const a = (tag) => (tag && tag.on) || tag.fallback; // warning maybe-null-used
        const b = (tag) => tag && (tag.on || tag.fallback);
        """
    assert_marked(repo, sample, "maybe-null-used", "unchecked-index")


def test_a_loop_uses_its_items_whatever_comes_between(repo):
    sample = """
        --- a.py
        import os

        def folders():
            found = os.getenv("FOLDERS")
            count = len("abc")
            for each in found:  # error maybe-null-used
                print(each, count)
        """
    assert_marked(repo, sample, "maybe-null-used", "unchecked-index")


def test_names_after_a_star_count_from_the_end(repo):
    sample = """
        --- a.py
        from flask import request

        def view():
            *folders, name = request.args["a"].split("/")
            key, value, *rest = request.args["b"].split("=")  # warning unhandled-bad-input
        """
    assert_marked(repo, sample, "unhandled-bad-input")


def test_more_ways_to_get_nothing(repo):
    sample = """
        --- a.py
        import mimetypes

        def kind(name):
            kind, _ = mimetypes.guess_type(name)
            return kind.startswith("image")  # warning unchecked-index
        --- a.js
        export const a = () => process.env.HOSTS.split(","); // warning maybe-null-used
        export const b = () => (process.env.HOSTS ?? "").split(",");
        const c = (all) => all.filter((e) => e.late).pop().id; // warning first-of-maybe-empty
        """
    rules = ("maybe-null-used", "unchecked-index", "first-of-maybe-empty")
    assert_marked(repo, sample, *rules)


def test_the_result_of_a_callback_whose_error_is_not_handled(repo):
    sample = """
        --- a.js
        read("a", (err, data) => show(data.title)); // warning maybe-null-used
        read("b", (err, data) => {
          if (err) console.error("not read", err);
          show(data.title); // warning maybe-null-used
        });
        read("c", (err, data) => {
          if (err) return done(err);
          read("d", (err) => show(data.title));
        });
        read("e", (err, data) => { if (err) process.exit(1); show(data.title); });
        read("f", (err, data) => { assert.ifError(err); show(data.title); });
        read("g", (err, data) => { if (err) done(err); else show(data.title); });
        """
    assert_marked(repo, sample, "maybe-null-used")


def test_a_schema_can_limit_a_key_to_those_of_a_table(repo):
    sample = """
        --- a.js
        import { z } from "zod";
        const PLANS = { free: { price: 0 }, paid: { price: 5 } };
        const Order = z.object({ plan: z.enum(["free", "paid"]) });
        app.post("/a", (req, res) => res.json(PLANS[Order.parse(req.body).plan].price));
        app.post("/b", (req, res) => res.json(PLANS[req.body.p].price)); // warning maybe-null-used
        """
    assert_marked(repo, sample, "maybe-null-used")


def test_the_response_of_a_python_request_that_failed(repo):
    sample = """
        --- a.py
        import requests

        def status(url):
            try:
                requests.get(url, timeout=1).raise_for_status()
            except requests.HTTPError as error:
                return error.response.status_code
            except requests.RequestException as error:
                if hasattr(error, "response"):
                    return error.response.status_code  # warning unchecked-index

        def careful(url):
            try:
                requests.get(url, timeout=1)
            except requests.RequestException as error:
                return error.response is not None and error.response.text
        """
    assert_marked(repo, sample, "maybe-null-used", "unchecked-index")


def test_misses_that_are_too_uncertain_to_block(repo):
    sample = """
        --- a.py
        def search(session, title=None):
            query = session.query(Book)
            found = query.filter_by(title=title).first() if title else query.all()
            return found

        def named(session, title):
            return session.query(Book).filter_by(title=title).first()

        def digits(text):
            for each in text:
                if not each.isdigit():
                    return None
            if len(text) > 9:
                return None
            return list(text)

        def count(session, shelf):
            return len(search(session, shelf))  # warning unchecked-index

        def seed(session):
            return named(session, "Emma").id

        def show(session, title):
            return named(session, title).id  # error maybe-null-used

        def padded(text):
            return ["0", *digits(text)]
        --- a.js
        export default {
          show(log) {
            if (!this.panel) this.$nextTick(() => this.panel.show(log));
            if (!this.list) log.forEach((e) => this.list.show(e)); // error maybe-null-used
          },
        };
        """
    assert_marked(repo, sample, "maybe-null-used", "unchecked-index")
