import pytest

CHECK = "code.input-validation"
GUARD = "export const guard = (shape) => (req, res, next) => { shape.parse(req.body); next(); };"


@pytest.fixture
def bodies(expect):
    return lambda files, **settings: expect(CHECK, files, only="body", **settings)


def test_what_counts_as_a_schema_in_the_handler(bodies):
    bodies("""
        import Ajv from "ajv";
        import { validate } from "class-validator";
        import { safeParse } from "valibot";
        import { isBook } from "some-package";
        const fits = new Ajv().compile({});
        function validateByHand(data) { return Boolean(data.title); }
        app.post("/1", (req, res) => fits(req.body));
        app.post("/2", (req, res) => safeParse(Book, req.body));
        app.post("/3", (req, res) => validate(plainToInstance(Book, req.body)));
        app.post("/4", ({ body: { title } }, res) => Book.parse({ title }));
        app.post("/5", (req, res) => { const b = new B(); b.a = req.body.a; return validate(b); });
        app.post("/6", (req, res) => req.body.rows.map((row) => Row.parse(row)));
        app.post("/7", (req, res) => validateByHand(req.body)); //! body-without-schema
        app.post("/8", (req, res) => isBook(req.body)); //! body-without-schema
        app.post("/9", (req, res) => Date.parse(req.body.day)); //! body-without-schema
        app.post("/a", (r, res) => save(Page.parse(r.query), r.body)); //! body-without-schema
        app.post("/b", async (r, res) => Out.parse(await save(r.body))); //! body-without-schema
        app.post("/d", (r, res) => Handlebars.compile(page)(r.body)); //! body-without-schema
        app.post("/c", ({ body }, res) => save(body)); //! body-without-schema
    """)


def test_what_is_no_read_of_a_body(bodies):
    bodies("""
        import express from "express";
        app.post("/1", (req, res) => stripe.webhooks.constructEvent(req.body, signature, key));
        app.post("/2", express.raw(), (req, res) => store(req.body));
        app.post("/3", async (c) => store((await c.req.parseBody())["file"]));
        app.post("/4", (ctx) => { ctx.body = {}; log(ctx.body); });
        app.post("/5", (c) => c.json({}));
        app.post("/7", (req, res) => { const raw = req.body.toString(); hmac.update(raw); });
        client.get("/6", (response) => show(response.body));
        export const sign = (request, key) => hash(request.body, key);
    """)


def test_middleware_must_aim_at_the_body(bodies):
    bodies("""
        import { body, param, validationResult } from "express-validator";
        import { celebrate, Segments } from "celebrate";
        import { zValidator } from "@hono/zod-validator";
        import multer from "multer";
        const stop = (req, res, next) => next(validationResult(req).array()[0]);
        const pages = (req, res, next) => { Page.parse(req.query); next(); };
        const any = (shape, part) => (req, res, next) => { shape.parse(req[part]); next(); };
        const rules = () => [body("title").notEmpty()];
        app.post("/1", rules(), stop, (req, res) => save(req.body));
        app.post("/2", celebrate({ [Segments.BODY]: Book }), (req, res) => save(req.body));
        app.post("/3", any(Book, "body"), (req, res) => save(req.body));
        app.post("/4", param("id").isInt(), stop, (r, s) => save(r.body)); //! body-without-schema
        app.post("/5", pages, multer().none(), (r, s) => save(r.body)); //! body-without-schema
        app.post("/6", any(Page, "query"), (r, s) => save(r.body)); //! body-without-schema
        app.post("/7", zValidator("param", Id), (c) => c.req.json()); //! body-without-schema
        app.post("/8", celebrate({ query: Page }), (r, s) => save(r.body)); //! body-without-schema
    """)


def test_use_covers_later_routes_under_its_path(bodies):
    router = "export default Router().post('/', (req, res) => save(req.body));"
    bodies(
        {
            "guard.js": GUARD,
            "books.js": router,
            "loans.js": f"{router} //! body-without-schema",
            "late.js": "module.exports = (app) => { app.put('/x', (req, res) => save(req.body)); }",
            "app.js": """
                import { guard } from "./guard";
                import books from "./books.js";
                import loans from "./loans.js";
                const app = express();
                app.post("/books/a", (req, res) => save(req.body)); //! body-without-schema
                app.use("/books", guard(Book));
                app.post("/books/b", (req, res) => save(req.body));
                app.post("/bookshop", (req, res) => save(req.body)); //! body-without-schema
                app.use("/books", books);
                app.use("/loans", loans);
                app.use(guard(Any));
                require("./late")(app);
            """,
        }
    )


def test_handlers_are_followed_through_every_kind_of_export(bodies):
    reader = "(req, res) => save(req.body)"
    bodies(
        {
            "tsconfig.json": '{"extends": "./config/base", /* none */ }',
            "config/base.json": '{"compilerOptions": {"paths": {"@lib/*": ["../lib/*",]}}}',
            "lib/index.ts": 'export * from "./guard"; export { default as all } from "./all.js";',
            "lib/guard.ts": GUARD,
            "lib/all.ts": f"export default {{a:{reader},\nb:{reader}}} //! body-without-schema",
            "shelf.ts": """
                export class Shelf {
                  add(req, res) { save(req.body); }
                  put = async (req, res) => save(req.body); //! body-without-schema
                  spare(req, res) { save(req.body); } //! body-route-unknown
                  late(req, res) { save(req.body); } //! body-without-schema
                }
            """,
            "made.js": f"module.exports = (db) => ({{ add: {reader} }}); //! body-without-schema",
            "routes.ts": """
                import * as lib from "@lib/index";
                import { Shelf } from "./shelf";
                const { guard, all } = lib, shelf = new Shelf();
                router.route("/a").post(guard(A), all.a).put(wrap(all.b));
                router.post("/c", [guard(A)], shelf.add.bind(shelf)).put("/c", shelf.put);
                router.post("/d", require("./made")(db).add);
                router.post("/e", (req, res) => shelf.late(req, res));
            """,
        }
    )


def test_middleware_out_of_sight_is_a_warning_until_it_is_named(bodies):
    code = """
        import { screen } from "./missing";
        app.post("/1", screen(Book), (req, res) => save(req.body)); //! body-route-unknown
        export default (app, { screen }) =>
          app.post("/2", screen, (req, res) => save(req.body)); //! body-route-unknown
    """
    bodies(code)
    bodies(code.replace("//!", "//"), code={"validators": ["screen"]})


def test_fastify_options(bodies):
    bodies("""
        const options = { schema: { body: Book } };
        const check = async (request) => Book.parse(request.body);
        export default async function (fastify) {
          fastify.post("/1", options, (request) => request.body);
          fastify.post("/2", { ...options, config: {} }, (request) => request.body);
          fastify.post("/3", { preHandler: [check] }, (request) => request.body);
          fastify.route({ method: "PUT", url: "/4", ...options, handler: (r) => r.body });
          fastify.route({ method, url, handler: (r) => r.body }); //! body-without-schema
          fastify.put("/6", { onRequest: fastify.authenticate, async handler(request) {
            return request.body; //! body-without-schema
          } });
        }
    """)


def test_next_routes(bodies):
    bodies(
        {
            "lib.ts": """
                export const read = async (request, shape) => shape.parse(await request.json());
                export const checked = (shape, run) => async (request) => {
                  await read(request.clone(), shape);
                  return run(request);
                };
                export const signedIn = (run) => (request) => run(request);
            """,
            "app/a/route.ts": """
                import { checked, signedIn } from "../../lib";
                export const POST = checked(Book, async (r) => save(await r.json()));
                export const PUT = signedIn((r) => save(r.json())); //! body-without-schema
                export const PATCH = (request) => put("name", request.body);
                const drop = async (r) => JSON.parse(await r.text()); //! body-without-schema
                export { drop as DELETE };
            """,
            "app/b/route.ts": "export const POST = async (r) => (await r.formData()).get('file');",
            "pages/api/c.js": "export default (r, s) => save(r.body); //! body-without-schema",
        }
    )


NEST = {
    "dto.ts": """
        import { IsInt } from "class-validator";
        import { PartialType } from "@nestjs/swagger";
        class Base { @IsInt() id: number; }
        export class Book extends Base {}
        export class Patch extends PartialType(Book) {}
        export class Bare { @ApiProperty() id: number; }
        export interface Shape { id: number }
    """,
    "module.ts": """
        import { APP_PIPE } from "@nestjs/core";
        import { ValidationPipe } from "@nestjs/common";
        @Module({ providers: [{ provide: APP_PIPE, useClass: ValidationPipe }] })
        export class App {}
    """,
    "main.ts": 'import { App } from "./module"; NestFactory.create(App);',
    "books.ts": """
        import { Body, ParseIntPipe } from "@nestjs/common";
        import { Bare, Book, Patch, Shape } from "./dto";
        class ZodPipe { transform(value) { return this.shape.parse(value); } }
        class Books {
          @Post() a(@Body() book: Book) {}
          @Post() b(@Body() book: Patch) {}
          @Post() c(@Body(new ZodPipe(bookSchema)) book: Shape) {}
          @Post() d(@Body("id", ParseIntPipe) id: number) {}
          @Post() e(@Body() book: unknown) { Shape.parse(book); }
          @Post() f(@Body() book: Bare) {} //! body-without-schema
          @Post() g(@Body() book: Shape) {} //! body-without-schema
          @Post() h(@Body() book: any) {} //! body-without-schema
          @Post() i(@Body() book: { id: number }) {} //! body-without-schema
        }
    """,
}


def test_nest(bodies):
    bodies(NEST)


@pytest.mark.parametrize(
    ("path", "old", "new", "blamed"),
    [
        ("guard.js", "shape.parse(req.body);", "", ["add.js:1"]),
        ("app.js", "guard(Book), ", "", ["add.js:1"]),
        ("module.ts", "useClass: ValidationPipe", "useClass: Other", ["books.ts:2"]),
        ("dto.ts", "@IsInt()", "", ["books.ts:2"]),
        ("main.ts", "App);", "App, {});", []),
    ],
)
def test_removing_a_validator_blocks_the_commit(repo, path, old, new, blamed):
    repo.write(
        NEST
        | {
            "guard.js": GUARD,
            "add.js": "exports.add = (req, res) => save(req.body);",
            "app.js": "import { guard } from './guard'; import { add } from './add';\n"
            "app.post('/', guard(Book), add);",
            "books.ts": "import { Body } from '@nestjs/common'; import { Book } from './dto';\n"
            "class Books { @Post() add(@Body() book: Book) {} }",
        }
    ).commit()
    repo.write({path: repo.read(path).replace(old, new)}).git("add", path)
    findings = repo.json("check", "--staged", "--select", CHECK)["findings"]
    assert [f"{each['path']}:{each['line']}" for each in findings] == blamed


def test_less_common_forms(bodies):
    bodies(
        """
        import { parse as read } from "valibot";
        app.post("/1", (req, res) => save(read(Book, req.body)));
        app.post("/2", (req, res) => { const a = {}; Object.assign(a, req.body); B.parse(a); });
        const screen = (req, res, next) => {
          const given = pick(req, keys(req)), { value } = Book.validate(given);
          Object.assign(req, value);
        };
        app.post("/0", screen, (req, res) => save(req.body));
        app.post("/3", raw(), (req, res) => queue.push(req.body));
        app.post("/4", raw(), (req, res) => save(JSON.parse(req.body))); //! body-without-schema
        app.post("/5", (req, res) => { let event = req.body; event = signed(); save(event); });
        app.post("/6", async (c) => { const a = await c.req.formData(); fetch(u, { body: a }); });
        app.on(["PUT"], "/7", async (c) => save(await c.req.json())); //! body-without-schema
        @Controller() class Books {
          @Post() a(@Body(new JoiPipe(shape)) book: any) {}
          @Post() b(@Body() book: any) {} //! body-without-schema
        }
        """
    )


WIRED = {
    "tsconfig.json": '{"compilerOptions": {"paths": {"@shop": ["lib/tools.js"]}}}',
    "lib/tools.js": "export * from './guards';",
    "lib/guards/index.js": GUARD,
    "lib/mounted.js": GUARD,
    "packages/a/package.json": '{"name": "@example/checks", "main": "entry.js"}',
    "packages/a/entry.js": GUARD,
    "app.js": "import { guard } from './lib/mounted'; app.use(guard(B), require('./below'));",
    "below.js": "const r = Router(); r.post('/', (req, res) => f(req.body)); module.exports = r;",
    "alias.js": "import { guard } from '@shop'; app.post('/', guard(B), (q) => f(q.body));",
    "package.js": "import { guard } from '@example/checks';\n"
    "app.post('/', guard(B), (req, res) => f(req.body));",
    "peek.js": "export const peek = (req, res, next) => next(req.body.token);",
    "one.js": "import { peek } from './peek'; app.post('/1', peek, (req, res) => f());",
    "two.js": "import { peek } from './peek'; app.post('/2', peek, (req, res) => f());",
}


@pytest.mark.parametrize(
    ("path", "blamed"),
    [
        ("lib/guards/index.js", ["alias.js"]),
        ("lib/mounted.js", ["below.js"]),
        ("packages/a/entry.js", ["package.js"]),
        ("one.js", []),
    ],
)
def test_a_run_on_one_file_finds_all_that_rests_on_it(repo, path, blamed):
    repo.write(WIRED | {path: WIRED[path].replace("shape.parse(req.body);", "")})
    findings = repo.json("check", path, "--select", CHECK)["findings"]
    assert [each["path"] for each in findings] == blamed


def test_circular_exports_end(bodies):
    bodies(
        {
            "a.js": "export * from './b'; export { x } from './b'; export const f = () => f();",
            "b.js": "export * from './a'; export { x } from './a';",
            "c.js": """
                import { x, y, f } from "./a";
                app.use(app);
                app.post("/", x, y, f(), (req, res) => save(req.body)); //! body-route-unknown
            """,
        }
    )


def test_query_values(expect):
    expect(
        CHECK,
        """
        app.get("/1", (req, res) => load(req.params.id)); //! query-without-schema
        app.get("/2", (c) => load(c.req.query("page"))); //! query-without-schema
        app.get("/3", (req, res) => { const { n } = req.query; load(parseInt(n ?? "1")); });
        app.get("/4", (req, res) => load(req.query.all === "yes"));
        app.get("/5", (req, res) => load(Page.parse(req.query)));
        app.get("/6", { schema: { querystring: Page } }, (request) => load(request.query.n));
        """,
    )


def test_a_body_that_only_goes_to_a_signature_check_as_an_option(expect):
    route = """
        export async function POST(request) {
          const body = await request.json(); %s
          await receiver.%s({ signature, body: JSON.stringify(body) });
        }
        """
    files = {
        "app/signed/route.ts": route % ("", "verify"),
        "app/stored/route.ts": route % ("//! body-without-schema", "store"),
    }
    expect("code.input-validation", files)
