"""Request data is found in the handlers of each framework that has a model."""

import pytest

from tests.analysis.marked import assert_marked

PYTHON = {
    "flask": """
        --- app.py
        from flask import Blueprint, Flask, request
        from flask.views import MethodView
        app, books = Flask(__name__), Blueprint("books", __name__)

        @books.post("/<path:rest>/<int:n>")
        def add(rest, n):
            eval(rest)  # error code-injection
            eval(n)
            eval(request.form["a"])  # error code-injection

        class Shelf(MethodView):
            def get(self, name):
                eval(name)  # error code-injection

        def late(name):
            eval(name)  # error code-injection

        def unrouted(name):
            eval(name)

        for path, view in [("/late/<name>", late)]:
            app.add_url_rule(path, view_func=view)
        """,
    "django": """
        --- views.py
        from django.views import View
        from rest_framework.views import APIView

        def plain(request, slug):
            eval(request.GET["a"])  # error code-injection

        class Page(View):
            def get_context_data(self):
                eval(self.request.POST.get("a"))  # error code-injection

        class Api(APIView):
            def post(self, request):
                eval(request.data["a"])  # error code-injection
        """,
    "fastapi": """
        --- main.py
        from typing import Annotated, Literal
        from fastapi import APIRouter, Depends, Query
        from pydantic import BaseModel
        router = APIRouter()

        class Job(BaseModel):
            code: str
            count: int

        @router.post("/")
        def run(job: Job, q: Annotated[str, Query()], n: int, k: Literal["a"], db=Depends(dict)):
            eval(job.code)  # error code-injection
            eval(job.count)
            eval(q)  # error code-injection
            eval(n), eval(k), eval(db)
        """,
    "litestar": """
        --- main.py
        from litestar import Controller, get, post

        @get("/{name:str}")
        async def show(name: str, page: int, q: str) -> str:
            eval(name)  # error code-injection
            eval(q)  # error code-injection
            eval(page)

        class Jobs(Controller):
            @post()
            async def add(self, data: dict) -> None:
                eval(data["code"])  # error code-injection
        """,
    "aiohttp": """
        --- main.py
        from aiohttp import web

        async def run(req):
            eval((await req.json())["a"])  # error code-injection

        web.Application().add_routes([web.post("/", run)])
        """,
    "tornado": """
        --- base.py
        from tornado.web import RequestHandler
        class Base(RequestHandler): ...
        --- main.py
        import tornado.websocket
        from base import Base

        class Run(Base):
            def get(self, name):
                eval(name)  # error code-injection
                eval(self.get_argument("a"))  # error code-injection

            def helper(self, name):
                eval(name)

        class Live(tornado.websocket.WebSocketHandler):
            def on_message(self, message):
                eval(message)  # error code-injection
        """,
    "cherrypy": """
        --- main.py
        import cherrypy

        class Root:
            @cherrypy.expose
            def run(self, code=None, **kwargs):
                eval(code)  # error code-injection
                eval(kwargs["more"])  # error code-injection

            def hidden(self, code):
                eval(code)
        """,
    "graphql": """
        --- a.py
        import graphene
        class Query(graphene.ObjectType):
            def resolve_sum(self, info, code):
                eval(code)  # error code-injection
        --- b.py
        import strawberry
        @strawberry.type
        class Query:
            @strawberry.field
            def sum(self, code: str, n: int) -> str:
                eval(n)
                return eval(code)  # error code-injection
        --- c.py
        from ariadne import QueryType
        query = QueryType()
        @query.field("sum")
        def total(_, info, code):
            return eval(code)  # error code-injection
        """,
    "sockets": """
        --- a.py
        from flask_socketio import SocketIO
        socketio = SocketIO()
        @socketio.on("run")
        def run(data):
            eval(data["code"])  # error code-injection
        --- b.py
        from channels.generic.websocket import WebsocketConsumer
        class Chat(WebsocketConsumer):
            def receive(self, text_data):
                eval(text_data)  # error code-injection
        --- c.py
        from fastapi import FastAPI, WebSocket
        app = FastAPI()
        @app.websocket("/")
        async def live(socket: WebSocket):
            eval(await socket.receive_text())  # error code-injection
        """,
    "lambda": """
        --- main.py
        import json
        def handler(event, context):
            eval(json.loads(event["body"])["code"])  # error code-injection
            eval(event.get("queryStringParameters", {}).get("a"))  # error code-injection
            eval(event["Records"])
        """,
}

JAVASCRIPT = {
    "express": """
        --- handlers.js
        exports.a = (input, output) => eval(input.body.code); // error code-injection
        exports.b = (input) => eval(input.query.code); // error code-injection
        exports.c = (input) => eval(input.query.code); // error code-injection
        exports.unrouted = (input) => eval(input.query.code);
        --- app.js
        const router = require("express").Router(), handlers = require("./handlers");
        router.route("/a").post(wrap(handlers.a));
        for (const { method, path, run } of [{ method: "get", path: "/b", run: handlers.b }]) {
          router[method](path, run);
        }
        Object.entries({ "/c": handlers.c }).forEach(([path, run]) => router.get(path, run));
        """,
    "fastify, koa and hono": """
        --- a.js
        const app = require("fastify")();
        app.route({ url: "/", handler: (r) => eval(r.params.a) }); // error code-injection
        --- b.js
        import Router from "@koa/router";
        new Router().post("/", (ctx) => eval(ctx.request.body.a)); // error code-injection
        --- c.js
        import { Hono } from "hono";
        new Hono().get("/", (c) => eval(c.req.query("a"))); // error code-injection
        """,
    "nestjs": """
        --- a.ts
        import { Controller, Get, Param, ParseIntPipe, Query } from "@nestjs/common";
        @Controller()
        export class Books {
          constructor(private readonly runner: Runner) {}
          @Get(":n")
          find(@Query("q") q: string, @Param("n", ParseIntPipe) n: number) {
            eval(n);
            return this.runner.run(q); // error code-injection
          }
        }
        class Runner { run(code: string) { return eval(code); } }
        """,
    "next": """
        --- app/api/route.ts
        export async function POST(request: Request, { params }) {
          eval((await request.json()).code); // error code-injection
          eval((await params).name); // error code-injection
          eval(new URL(request.url).searchParams.get("q")); // error code-injection
        }
        --- app/actions.ts
        "use server";
        export async function save(form: FormData, note: string) {
          eval(form.get("code")); // error code-injection
          eval(note); // error code-injection
        }
        function local(note: string) { eval(note); }
        --- app/page.tsx
        export default function Page({ searchParams }) {
          async function run(form) {
            "use server";
            eval(form.get("code")); // error code-injection
          }
          return <form action={run}>{eval(searchParams.q)}</form>; // error code-injection
        }
        """,
    "trpc": """
        --- router.ts
        import { z } from "zod";
        import { publicProcedure, router } from "./trpc";
        export const books = router({
          run: publicProcedure
            .input(z.object({ code: z.string(), n: z.number() }))
            .mutation(({ input }) => {
              eval(input.n);
              return eval(input.code); // error code-injection
            }),
        });
        """,
    "sveltekit": """
        --- src/routes/+server.ts
        export const GET = ({ url }) => eval(url.searchParams.get("q")); // error code-injection
        --- src/routes/+page.server.ts
        export const load = ({ params }) => eval(params.name); // error code-injection
        export const actions = {
          save: async ({ request }) => {
            eval((await request.formData()).get("code")); // error code-injection
          },
        } satisfies Actions;
        """,
    "nuxt": """
        --- server/api/run.post.ts
        export default defineEventHandler(async (event) => {
          const { code } = await readBody(event);
          eval(code); // error code-injection
          eval(getQuery(event).q); // error code-injection
        });
        """,
    "remix": """
        --- app/routes/books.tsx
        export async function loader({ params }) { eval(params.name); } // error code-injection
        export const action = async ({ request }) => {
          const { code } = Object.fromEntries(await request.formData());
          eval(code); // error code-injection
        };
        """,
    "astro": """
        --- src/pages/run.ts
        export const POST = ({ params }) => eval(params.name); // error code-injection
        --- src/pages/page.astro
        ---
        const sum = eval(Astro.url.searchParams.get("q")); // error code-injection
        ---
        <p>{sum}</p>
        """,
    "workers, deno and bun": """
        --- worker.js
        export default {
          async fetch(request, env) { eval(await request.text()); }, // error code-injection
        };
        --- deno.ts
        Deno.serve({ port: 80 }, async (r) => eval(await r.text())); // error code-injection
        --- bun.ts
        Bun.serve({ async fetch(r) { eval(await r.text()); } }); // error code-injection
        --- old-worker.js
        addEventListener("fetch", (e) => eval(e.request.url)); // error code-injection
        """,
    "lambda": """
        --- a.js
        exports.handler = async (event) => eval(JSON.parse(event.body).a); // error code-injection
        --- b.ts
        export const handler = async (event: APIGatewayProxyEvent, context) => {
          eval(event.pathParameters.name); // error code-injection
        };
        """,
    "graphql": """
        --- resolvers.js
        export const resolvers = {
          Query: {
            a: (_, args) => eval(args.code), // error code-injection
            b: (_parent, { code }, context) => eval(code), // error code-injection
          },
          Mutation: { c(_, { input }) { eval(input.code); } }, // error code-injection
        };
        export const other = { d: (_, { code }) => eval(code) };
        """,
    "sockets": """
        --- a.js
        const { Server } = require("socket.io");
        new Server().on("connection", (client) => {
          client.on("run", (data) => eval(data.code)); // error code-injection
        });
        --- b.js
        import { WebSocketServer } from "ws";
        const wss = new WebSocketServer({ port: 80 });
        wss.on("connection", (ws) => {
          ws.on("message", (text) => eval(JSON.parse(text).code)); // error code-injection
        });
        """,
    "workspace packages": """
        --- package.json
        {"workspaces": ["packages/*"]}
        --- packages/run/package.json
        {"name": "@shop/run", "exports": {".": "./src/index.ts"}}
        --- packages/run/src/index.ts
        export * from "./run";
        --- packages/run/src/run.ts
        export const run = (code: string) => eval(code);
        --- packages/web/package.json
        {"name": "web", "dependencies": {"@shop/run": "*", "express": "5"}}
        --- packages/web/app.ts
        import express from "express";
        import { run } from "@shop/run";
        express().get("/", (req, res) => run(req.query.q)); // error code-injection
        """,
}


@pytest.mark.parametrize("sample", PYTHON.values(), ids=PYTHON)
def test_python(repo, sample):
    assert_marked(repo, sample, "code-injection")


@pytest.mark.parametrize("sample", JAVASCRIPT.values(), ids=JAVASCRIPT)
def test_javascript(repo, sample):
    assert_marked(repo, sample, "code-injection")


@pytest.mark.parametrize(
    ("files", "framework"),
    [
        ({"requirements.txt": "Bottle==0.13\n", "app.py": "x = 1\n"}, "bottle"),
        ({"package.json": '{"dependencies": {"elysia": "1"}}', "app.js": "run();\n"}, "elysia"),
    ],
)
def test_the_row_names_a_framework_that_has_no_model(repo, files, framework):
    rows = repo.write(files).json("check")["checks"]
    (evidence,) = [row["evidence"] for row in rows if row["id"] == "code.input-validation"]
    assert f"no full model of {framework}" in evidence


def test_a_module_that_is_handed_a_socket(repo):
    sample = """
        --- handlers.js
        module.exports = (socket) => {
          socket.on("run", (code) => eval(code)); // error code-injection
        };
        """
    assert_marked(repo, sample, "code-injection")


def test_frameworks_whose_request_data_is_followed_only_to_sinks(repo):
    sample = """
        --- with_bottle.py
        from bottle import request, route

        @route("/<name>/<n:int>")
        def page(name, n):
            eval(name)  # error code-injection
            eval(n)
            save(request.json)
            eval(request.query.a)  # error code-injection
        --- with_sanic.py
        from sanic import Sanic
        app = Sanic("books")

        @app.post("/")
        async def page(request):
            save(request.json)
            eval(request.args.get("a"))  # error code-injection
        --- with_pyramid.py
        from pyramid.view import view_config

        @view_config(route_name="page")
        def page(context, request):
            eval(context.name)
            eval(request.params["a"])  # error code-injection
        --- with_falcon.py
        class Page:
            def on_get(self, req, resp):
                eval(req.get_param("a"))  # error code-injection
                eval(req.get_param_as_int("n"))
        --- with_tsoa.ts
        import { Get, Query } from "tsoa";
        export class Pages {
          @Get()
          page(@Query() a: string, @Query() n: number) {
            eval(a); // error code-injection
            eval(n);
          }
        }
        --- with_adonis.ts
        import type { HttpContext } from "@adonisjs/core/http";
        export default class Pages {
          page({ request, auth }: HttpContext) {
            eval(request.input("a")); // error code-injection
            eval(auth.user.id);
          }
        }
        """
    assert_marked(repo, sample, "code-injection", "body-without-schema")


def test_the_text_fields_of_a_wtforms_form(repo):
    sample = """
        --- app.py
        from flask import Flask
        from flask_wtf import FlaskForm
        from wtforms import SelectField, StringField
        app = Flask(__name__)

        class Sum(FlaskForm):
            text = StringField("Text")
            kind = SelectField("Kind")

        @app.post("/")
        def page():
            form = Sum()
            if form.validate_on_submit():
                eval(form.text.data)  # warning code-injection
                eval(form.kind.data)
        """
    assert_marked(repo, sample, "code-injection", "body-without-schema")
