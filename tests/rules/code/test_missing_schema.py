"""Request bodies and queries that no schema checks."""

import pytest

from tests.analysis.marked import assert_marked

RULES = ("body-without-schema", "body-route-unknown", "query-without-schema")

PYTHON_SCHEMAS = {
    "pydantic": ("from pydantic import BaseModel\nclass Book(BaseModel): ...", "Book(**body)"),
    "marshmallow": ("import marshmallow\nclass Book(marshmallow.Schema): ...", "Book().load(body)"),
    "jsonschema": ("import jsonschema", "jsonschema.validate(body, SCHEMA)"),
    "voluptuous": ("import voluptuous as vol\nBOOK = vol.Schema({})", "BOOK(body)"),
    "cerberus": ("from cerberus import Validator", "Validator(SCHEMA).validate(body)"),
    "msgspec": ("import msgspec", "msgspec.convert(body, Book)"),
    "openapi-core": ("from openapi_core import OpenAPI", "OpenAPI().unmarshal_request(request)"),
}
JAVASCRIPT_SCHEMAS = {
    "zod": ('import { z } from "zod";', "z.object({}).safeParse(req.body)"),
    "joi": ('import Joi from "joi";', "Joi.object({}).validate(req.body)"),
    "valibot": ('import * as v from "valibot";', "v.parse(Book, req.body)"),
    "ajv": ('import Ajv from "ajv"; const isBook = new Ajv().compile({});', "isBook(req.body)"),
    "arktype": ('import { type } from "arktype"; const Book = type({});', "Book(req.body)"),
    "effect": ('import { Schema } from "effect";', "Schema.decodeUnknownSync(Book)(req.body)"),
    "typebox": ('import { Value } from "@sinclair/typebox/value";', "Value.Check(Book, req.body)"),
    "superstruct": ('import { assert } from "superstruct";', "assert(req.body, Book)"),
    "a struct's method": ('import * as s from "superstruct";', "s.object({}).create(req.body)"),
    "derived arktype": ('import { type } from "arktype";', 'type({}).omit("id")(req.body)'),
    "effect's guard": ('import { Schema } from "@effect/schema";', "Schema.is(Book)(req.body)"),
}


@pytest.mark.parametrize(("setup", "check"), PYTHON_SCHEMAS.values(), ids=PYTHON_SCHEMAS)
def test_python_schema(repo, setup, check):
    sample = f"""--- app.py\n{setup}
from flask import Flask, request
app = Flask(__name__)

@app.post("/checked")
def checked():
    body = request.get_json()
    {check}
    save(body)

@app.post("/unchecked")
def unchecked():
    save(request.get_json())  # error body-without-schema
"""
    assert_marked(repo, sample, *RULES)


@pytest.mark.parametrize(("setup", "check"), JAVASCRIPT_SCHEMAS.values(), ids=JAVASCRIPT_SCHEMAS)
def test_javascript_schema(repo, setup, check):
    sample = f"""
        --- app.js
        {setup}
        app.post("/checked", (req, res) => {{ {check}; save(req.body); }});
        app.post("/plain", (req, res) => save(JSON.parse(req.body))); // error body-without-schema
        """
    assert_marked(repo, sample, *RULES)


SAMPLES = {
    "fields that are only compared": """
        --- views.py
        from django.http import HttpResponse

        def toggle(request):
            save(request.POST.get("state") == "on", "force" in request.POST)
            save(bool(request.POST.get("public")))
            if request.POST["mode"] in ("a", "b"):
                save(request.POST["mode"])

        def rename(request):
            save(request.POST["name"])  # error body-without-schema
        --- app.js
        app.post("/", (req, res) => {
          save(req.body.state === "on", Boolean(req.body.public));
          if (["a", "b"].includes(req.body.mode)) save(req.body.mode);
        });
        """,
    "middleware": """
        --- config.js
        const get = (key) => process.env[key];
        const limitOf = (key) => Number(get(key));
        exports.limiter = (key) => require("express-rate-limit")({ max: limitOf(key) });
        exports.check = (schema) => (req, res, next) => { schema.parse(req.body); next(); };
        --- books.js
        module.exports = require("express").Router().post("/", (req, res) => save(req.body));
        --- app.js
        const app = require("express")(), { limiter, check } = require("./config");
        const { hidden } = require("./generated");
        app.post("/a", limiter("A"), (req, res) => save(req.body)); // error body-without-schema
        app.post("/b", [limiter("B"), check(Book)], (req, res) => save(req.body));
        app.post("/c", hidden, (req, res) => save(req.body)); // warning body-route-unknown
        app.post(hidden, (req, res) => save(req.body)); // error body-without-schema
        app.use("/books", check(Book), require("./books"));
        """,
    "a helper that every handler reads the body with": """
        --- http.js
        exports.bodyOf = (req) => (req.is("json") ? req.body : JSON.parse(req.body));
        --- app.js
        const app = require("express")(), parser = require("body-parser");
        const { bodyOf } = require("./http");
        app.use(parser.text());
        app.post("/a", (req, res) => save(bodyOf(req))); // error body-without-schema
        app.post("/b", (req, res) => save(bodyOf(req))); // error body-without-schema
        """,
    "a wrapped handler that a module exports whole": """
        --- wrap.js
        module.exports = (run) => (req, res, next) => run(req, res).catch(next);
        --- add.js
        module.exports = require("./wrap")((req) => save(req.body)); // error body-without-schema
        --- app.js
        require("express")().post("/", require("./add"));
        """,
    "queries": """
        --- app.py
        from flask import Flask, request
        app = Flask(__name__)

        @app.get("/a")
        def plain():
            return load(request.args["q"])  # warning query-without-schema

        @app.get("/b")
        def harmful():
            return eval(request.args["q"])
        """,
    "nestjs": """
        --- books.ts
        import { Body, Post } from "@nestjs/common";
        import { IsString } from "class-validator";
        class Checked { @IsString() title: string; }
        class Plain { title: string; }
        export class Books {
          @Post() a(@Body() book: Checked) { return save(book); }
          @Post() b(@Body() book: Plain) { return save(book); } // error body-without-schema
        }
        --- main.ts
        import { ValidationPipe } from "@nestjs/common";
        app.useGlobalPipes(new ValidationPipe());
        """,
}
SAMPLES["nestjs, with the pipe as a provider"] = SAMPLES["nestjs"].replace(
    "app.useGlobalPipes(new ValidationPipe());",
    "@Module({ providers: [Books, { provide: APP_PIPE, useClass: ValidationPipe }] }) class App {}",
)


@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
def test_sample(repo, sample):
    assert_marked(repo, sample, *RULES)


def test_a_query_that_is_named_like_a_collection_method_uses_the_body(repo):
    sample = """
        --- app.js
        app.post("/a", (req) => { db.insert(t).values(req.body); }); // error body-without-schema
        app.post("/b", (req) => { Book.find({ by: req.body.by }); }); // error body-without-schema
        --- app.py
        from flask import Flask, request
        app = Flask(__name__)
        PLANS = {"free": 0}

        @app.post("/book")
        def book():
            return Book.objects.get(id=request.json["id"])  # warning body-without-schema

        @app.post("/price")
        def price():
            return {"price": PLANS.get(request.form["plan"])}
        """
    assert_marked(repo, sample, *RULES)


def test_an_upload_is_known_by_the_last_word_of_its_field(repo):
    sample = """
        --- app.js
        app.post("/a", (req) => { store(req.body.coverImage); });
        app.post("/b", (req) => { store(req.body.imageTitle); }); // error body-without-schema
        """
    assert_marked(repo, sample, *RULES)


def test_form_text_that_is_never_stored_is_a_warning(repo):
    sample = """
        --- views.py
        import json
        from django.db.models import Q
        from django.shortcuts import get_object_or_404, redirect, render

        def select(request):
            ids = request.POST.getlist("ids")  # warning body-without-schema
            Book.objects.filter(Q(pk__in=ids)).exclude(shelf=request.POST["shelf"]).delete()
            return redirect(request.POST["next"])

        def show(request):
            book = get_object_or_404(Book, pk=request.POST["id"])  # warning body-without-schema
            book.lend(days=int(request.POST["days"]))
            return render(request, "book.html", {"note": request.POST["note"]})

        def rename(request):
            book = get_object_or_404(Book, pk=request.POST["id"])  # error body-without-schema
            book.title = request.POST["title"]

        def nested(request):
            Book.objects.filter(**json.loads(request.POST["by"]))  # error body-without-schema

        def by_json(request):
            Book.objects.filter(pk=json.loads(request.body)["id"])  # warning body-without-schema
        """
    assert_marked(repo, sample, *RULES)


def test_fields_whose_types_are_all_checked_by_hand_are_a_warning(repo):
    sample = """
        --- app.js
        const isText = (value) => typeof value === "string";
        app.post("/a", (req, res) => {
          const { title, tags, year } = req.body; // warning body-without-schema
          if (!isText(title) || (tags && !Array.isArray(tags))) return res.sendStatus(400);
          save(title, tags, Number(year));
        });
        app.post("/b", (req, res) => {
          const { title, role } = req.body; // error body-without-schema
          if (isText(title) && role) save(title, role);
        });
        app.post("/c", (req, res) => {
          const book = req.body; // error body-without-schema
          if (typeof book === "object" && isText(book.title)) save(book);
        });
        --- app.py
        from flask import Flask, request
        app = Flask(__name__)

        @app.post("/a")
        def add():
            body = request.get_json() or {}  # warning body-without-schema
            if isinstance(body.get("year"), int):
                save(body["year"], (body.get("title") or "").strip())
        """
    assert_marked(repo, sample, *RULES)
    assert "`req.body.role` is used" in repo.run("check").stdout


def test_a_test_of_its_length_does_not_make_a_value_safe(repo):
    sample = """
        --- views.py
        import os
        from django.http import HttpResponse

        def run(request):
            name = request.GET["name"]
            if len(name) and bool(name):
                os.system(name)  # error command-injection
        """
    assert_marked(repo, sample, "command-injection")


def test_a_server_function_reads_a_body_only_if_it_takes_a_form(repo):
    sample = """
        --- actions.ts
        "use server";
        export async function resize(format: string, platform: string) { save(format, platform); }
        export async function add(form) { save(form.get("a")); } // error body-without-schema
        """
    assert_marked(repo, sample, *RULES)


def test_what_a_library_has_validated_needs_no_other_schema(repo):
    sample = """
        --- app.ts
        import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/http.js";
        import { zValidator } from "@hono/zod-validator";
        import { Hono } from "hono";
        new Hono().get("/", zValidator("query", Page), (c) => load(c.req.valid("query")));
        app.post("/mcp", (req, res) => {
          new StreamableHTTPServerTransport({}).handleRequest(req, res, req.body);
        });
        """
    assert_marked(repo, sample, *RULES)


def test_a_form_of_an_unknown_class_checks_the_body_that_it_is_given(repo):
    sample = """
        --- views.py
        from django.views import View

        class Edit(View):
            form = None

            def post(self, request):
                form = self.form(data=request.POST)
                restrict(form, request.user)
                if form.is_valid():
                    form.save()

            def bound(self, request):
                return self.form(request.POST)

            def get(self, request):
                return show(self.bound(request))

            def put(self, request):
                if self.bound(request).is_valid():
                    save(request.POST["title"])

            def patch(self, request):
                if self.form(user=request.user, request=request).is_valid():
                    save(request.POST["title"])  # error body-without-schema
        """
    assert_marked(repo, sample, *RULES)


def test_a_procedure_has_the_schema_of_its_base(repo):
    sample = """
        --- trpc.ts
        import { initTRPC } from "@trpc/server";
        export const plain = initTRPC.create().procedure.use(log);
        const byId = plain.input(Id).use(load);
        export const owned = byId.use(mustOwn);
        --- books.ts
        import { owned, plain } from "./trpc";
        export const a = owned.query(({ input }) => find(input.id));
        export const b = plain.query(({ input }) => find(input.id)); // error body-without-schema
        """
    assert_marked(repo, sample, *RULES)


def test_a_body_that_is_only_forwarded_is_a_warning(repo):
    sample = """
        --- app/relay/route.ts
        export async function POST(request) {
          const data = JSON.parse(await request.text()); // warning body-without-schema
          return new Request(UPSTREAM, { body: JSON.stringify({ ...data, via: "relay" }) });
        }
        export async function PUT(request) {
          const data = await request.json(); // error body-without-schema
          return fetch(UPSTREAM, { body: data.note });
        }
        """
    assert_marked(repo, sample, *RULES)


def test_the_finding_is_in_the_handler_though_middleware_reads_the_body_first(repo):
    sample = """
        --- app.js
        const pick = (req, res, next) => {
          res.locals.shelf = req.body.shelf; // warning body-route-unknown
          next();
        };
        app.post("/", pick, (req, res) => {
          save(res.locals.shelf, req.body.title); // error body-without-schema
        });
        """
    assert_marked(repo, sample, *RULES)
