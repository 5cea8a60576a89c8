"""A check that is not on the value's own way to the sink makes the finding a warning."""

import pytest

from tests.analysis.marked import assert_marked

SAMPLES = {
    "middleware and route patterns": r"""
        --- app.js
        const { execSync } = require("child_process");
        const app = require("express")();
        const TAKEN = new Map();
        function plain(req, res, next) {
          if (!/^\w+$/.test(req.params.name)) return res.end();
          next();
        }
        function unused(req, res, next) {
          if (TAKEN.has(req.params.name)) return res.end();
          next();
        }
        const word = (key) => (req, res, next) => /^\w+$/.test(req.body[key]) ? next() : res.end();

        app.get("/a/:name", plain, (req, res) => {
          execSync(req.params.name); // warning command-injection
          execSync(req.query.name); // error command-injection
        });
        app.get("/b/:name", unused, (req, res) => {
          execSync(req.params.name); // error command-injection
        });
        app.post("/c", word("name"), (req, res) => {
          execSync(req.body.name); // warning command-injection
          execSync(req.body.other); // error command-injection
        });
        app.get("/d/:id(\\d+)", (req, res) => {
          execSync(req.params.id); // warning command-injection
        });
    """,
    "decorators, dependencies and helpers": """
        --- app.py
        import os
        from fastapi import Depends, FastAPI
        from flask import Flask, abort, request
        app, api = Flask(__name__), FastAPI()

        def loaded(view):
            def wrapper(name): return view(load(name))
            return wrapper

        def timed(view):
            def wrapper(*args, **kwargs): return view(*args, **kwargs)
            return wrapper

        def plain(name: str):
            if not name.isalnum(): abort(400)

        def refuse():
            if not request.args["q"].isalnum(): abort(400)

        def note():
            if not request.args["q"].isalnum(): print("odd")

        @app.get("/a/<name>")
        @loaded
        def a(name): os.system(name)  # warning command-injection

        @app.get("/b/<name>")
        @timed
        def b(name): os.system(name)  # error command-injection

        @api.get("/c/{name}", dependencies=[Depends(plain)])
        def c(name: str): os.system(name)  # warning command-injection

        @app.get("/d")
        def d():
            refuse()
            os.system(request.args["q"])  # warning command-injection

        @app.get("/e")
        def e():
            note()
            os.system(request.args["q"])  # error command-injection
    """,
    "flags and lists of errors": """
        --- app.py
        import os
        from flask import request

        def collected():
            name, mode, errors = request.args["name"], request.args["mode"], []
            if not name.isalnum():
                errors.append("name")
            if not mode:
                errors.append("mode")
            if errors:
                return errors
            os.system(name)  # warning command-injection
            os.system(mode)  # error command-injection

        def never_tested():
            name, is_plain = request.args["name"], True
            if not name.isalnum():
                is_plain = False
            print(is_plain)
            os.system(name)  # error command-injection
    """,
    "keys are not values": """
        --- app.py
        import os
        from flask import request

        def run(**options):
            os.system(" ".join(options))  # error command-injection

        def show(**options):
            os.system(" ".join(options))

        def by_keyword():
            show(name=request.json["name"])
            os.system(" ".join(sorted(dict(name=request.json["name"]))))

        def by_spread():
            run(**request.json)

        def update():
            changes = {}
            if "name" in request.json:
                changes["name"] = request.json["name"]
            os.system(" ".join(f"--{key}" for key in changes))
            os.system(" ".join(changes))
            os.system(" ".join(changes.values()))  # error command-injection
            known = {key: value for key, value in request.json.items() if key in ("a", "b")}
            os.system(" ".join(known))
            converted = {key: convert(key, value) for key, value in request.json.items()}
            os.system(" ".join(converted))  # warning command-injection
            given = {key: 1 for key in request.json}
            os.system(" ".join(given))  # error command-injection
        --- app.js
        const { execSync } = require("child_process");
        require("express")().post("/", (req, res) => {
          for (const key in { name: req.body.name }) execSync(key);
          for (const key in req.body) execSync(key); // error command-injection
        });
    """,
    "several values, and named tests": r"""
        --- app.js
        const { execSync } = require("child_process");
        const app = require("express")();
        const isPlain = (text) => /^\w+$/.test(text);
        const MODES = { fast: 1 };
        app.post("/a", (req, res) => {
          const { a, b, c } = req.body;
          for (const each of [a, b]) if (!isPlain(each)) return res.end();
          execSync(a + b);
          execSync(c); // error command-injection
        });
        app.post("/b", (req, res) => {
          const { ids, mode } = req.body;
          if (ids.every(isPlain) && Object.hasOwn(MODES, mode)) execSync(mode + ids.join(" "));
        });
    """,
}


@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES.keys())
def test_sample(repo, sample):
    assert_marked(repo, sample, "command-injection")


def test_a_field_that_one_method_checks_may_be_safe_in_the_next(repo):
    sample = """
    --- app.py
    from flask import Flask, request

    class Export:
        FORMATS = ("csv", "json")

        def __init__(self, kind, name):
            self.kind, self.name = kind, name

        def start(self):
            if self.kind not in self.FORMATS:
                return
            self.write()

        def write(self):
            open("/exports/all." + self.kind, "wb")  # warning path-traversal
            open("/exports/" + self.name, "wb")  # error path-traversal

    @Flask("app").get("/")
    def export():
        Export(request.args["kind"], request.args["name"]).start()
    """
    assert_marked(repo, sample, "path-traversal")


def test_a_page_that_validates_does_not_cover_other_handlers(repo):
    sample = """
    --- app/books/page.js
    export default function Page({ request }) { return Filter.parse(request); }
    --- app/api/books/route.js
    export async function POST(request) {
      return save(await request.json()); // error body-without-schema
    }
    """
    assert_marked(repo, sample, "body-without-schema")


def test_the_typed_parameters_of_a_dependency_are_validated(repo):
    sample = """
    --- api.py
    from fastapi import Depends, FastAPI, Form

    def book_form(title: str = Form()):
        return {"title": title}

    @FastAPI().post("/books")
    def add(book=Depends(book_form)):
        return save(book)
    """
    assert_marked(repo, sample, "body-without-schema")


def test_a_predicate_in_the_handler_may_check_what_it_captures(repo):
    sample = """
    --- app.js
    const fs = require("fs"), path = require("path");
    require("express")().get("/", (req, res) => {
      const file = path.resolve(req.query.file);
      const isUnder = (folder) => {
        const relative = path.relative(folder, file);
        return !relative.startsWith("..") && !path.isAbsolute(relative);
      };
      if (!isUnder("/srv")) return res.end();
      fs.readFileSync(file); // warning path-traversal
      fs.readFileSync(req.query.other); // error path-traversal
    });
    """
    assert_marked(repo, sample, "path-traversal")


def test_earlier_code_that_fails_for_a_bad_value(repo):
    sample = """
        --- app.py
        import enum, uuid
        from flask import request
        SIZES = {"small": 1}

        class Kind(enum.Enum):
            BOOK = "book"

        def view(shelves):
            try:
                key, kind = uuid.UUID(request.args["a"]), Kind(request.args["b"])
                size = SIZES[request.args["c"]]
            except (KeyError, ValueError):
                return "bad", 400
            name = request.args["d"]
            shelf = next((each for each in shelves if each.name == name), None)
            eval(request.args["a"])  # warning code-injection
            eval(request.args["b"])  # warning code-injection
            eval(request.args["c"])  # warning code-injection
            eval(name)  # warning code-injection
            eval(request.args["e"])  # error code-injection
            later = request.args["e"]
            print([each for each in shelves if each.name == later])
            return int(request.args["e"]), key, kind, size, shelf

        def either():
            text = request.args["a"]
            return int(text) if text.isdigit() else eval(text)  # error code-injection
        """
    assert_marked(repo, sample, "code-injection")


def test_tests_and_cuts_that_leave_only_harmless_text(repo):
    sample = r"""
        --- app.js
        const fs = require("fs"), net = require("net");
        app.get("/", (req) => {
          if (net.isIP(req.query.a)) fs.rmSync("up/" + req.query.a);
          fs.rmSync("up/" + req.query.b.split(/[\\/]/).pop());
          fs.rmSync("up/" + req.query.c.split(/,/).pop()); // error path-traversal
        });
        """
    assert_marked(repo, sample, "path-traversal")


def test_a_search_for_the_value_in_the_function_that_holds_the_sink(repo):
    sample = """
        --- app.js
        function run(known, text) {
          const place = known.findIndex((each) => each.text === text);
          if (place === -1) return;
          eval(text);
        }
        app.get("/", (req) => run(KNOWN, req.query.a)); // warning code-injection
        """
    assert_marked(repo, sample, "code-injection")
