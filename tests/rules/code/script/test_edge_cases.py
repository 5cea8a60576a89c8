import pytest

CHECK = "code.edge-cases"


def test_results_that_are_used_unchecked(expect):
    expect(
        CHECK,
        """
        const YEAR = /(?<year>\\d{4})/;
        async function load(db, text, url, other) {
          const book = await db.findOne<Book>({}).lean();
          if (other) use(book.title); //! maybe-null-used
          const { id } = await db.book.findUnique({}); //! maybe-null-used
          const [, year] = YEAR.exec(text); //! maybe-null-used
          url.searchParams.get("q").trim(); //! maybe-null-used
          const [rows] = await db.query("SELECT a FROM b");
          rows[0].a; //! first-of-maybe-empty
          const { rows: [row] } = await db.query("UPDATE a SET b = 1 RETURNING b");
          row.b; //! first-of-maybe-empty
          const late = (await db.findMany())[0];
          const { due } = late; //! first-of-maybe-empty
        }
        """,
    )


def test_guards(expect):
    expect(
        CHECK,
        """
        async function load(db, list, text, params, shell) {
          const a = list.find((x) => x); assert(a); a.b;
          const b = list.find((x) => x); b && b.c;
          let c = list.find((x) => x); c ??= {}; c.d;
          const d = list.find((x) => x)!; d.e;
          const e = list.filter(Boolean); if (!e.length) return; e[0].f;
          const f = await db.query("SELECT a FROM b"); if (f.rowCount) f.rows[0].a;
          const { rows } = await db.query("INSERT INTO a VALUES (1) RETURNING b"); rows[0].b;
          try { text.match(/a/)[0]; } catch (error) { throw error; }
          if (/b/.test(text)) text.match(/b/)[0];
          if (params.headers.has("a")) params.headers.get("a").trim();
          text.match(/^\\s*/)[0];
          for (let m = /a/g.exec(text); m !== null; m = /a/g.exec(text)) m[1];
          shell.exec("ls").stdout;
          caches.match("/a").then(use);
        }
        """,
    )


def test_look_ups_that_earlier_code_settles(expect):
    expect(
        CHECK,
        """
        var ROOT = /^[a-z]*/;
        if (windows) ROOT = /^[/]*/;
        import { routes } from "./routes";
        async function load(ids, books, tabs, notes, text) {
          const made = await db.create({}), given = await request.json();
          (await db.findUnique({ where: { id: made.id } })).title;
          (await db.findById(made.authorId)).title; //! maybe-null-used
          (await db.findById(given.id)).title; //! maybe-null-used
          routes.home.match(/a/)[0];
          if (books.length !== ids.length || tabs.length < 2 || !notes.length) return;
          books.find((book) => book.id === ids[1]).title;
          notes.find((note) => note.id === ids[1]).title; //! maybe-null-used
          tabs.filter((tab) => tab.id !== text)[0].id;
          tabs.filter((tab) => tab.open)[0].id; //! first-of-maybe-empty
          if (text.find((each) => each?.a)) text.find((each) => each.a).b;
          text.replace(/<(.+)>/, (all, inner) => inner.match(/.+/)[0]);
          if (isDated(notes)) notes.match(/[0-9]+/)[0];
          const marks = text.match(/#[0-9]+/g);
          if (marks) marks.forEach((mark) => mark.match(/[0-9]+/)[0]);
          while (i < 9 && tabs[i].match(/^[0-9]+[.]/)) tabs[i].match(/^[0-9]+/)[0];
          ROOT.exec(text)[0];
        }
        """,
    )


def test_queries_that_always_give_a_row(expect):
    expect(
        CHECK,
        """
        (await db.query("SELECT to_json(t) FROM (SELECT COUNT(*) FROM a) t")).rows[0].a;
        (await db.query("SELECT json_agg(a) FROM b WHERE c = 1")).rows[0].a;
        (await db.query("SELECT * FROM (SELECT a FROM b) t")).rows[0].a; //! first-of-maybe-empty
        """,
    )


@pytest.mark.parametrize(
    "search",
    [
        "TABS.find((tab) => tab.id === given).title",
        "(await load()).match(/a/)[0]",
        "for (const line of given) /a/.exec(line)[0]",
        "(await Settings.findOne()).title",
        "given.filter((book) => book.open)[0].title",
        "(await db.query('SELECT a FROM t WHERE id = $1', [given])).rows[0].a",
    ],
)
def test_a_search_that_may_find_nothing_warns_and_does_not_block(repo, search):
    report = repo.write({"a.js": f"async function f(given) {{ {search}; }}"}).check(CHECK)
    assert ([finding.severity for finding in report.findings], report.verdict) == (
        ["warning"],
        "PASS",
    )


def test_what_is_out_of_sight(expect):
    expect(
        CHECK,
        """
        class Books {
          async findOne(id) { throw new Missing(id); }
          async findById(id) { return this.rows[id]; }
          async load(db, text, shape, bookService) {
            (await this.findOne(1)).title;
            (await this.bookService.findOne(1)).title;
            (await this.findById(1)).title; //! maybe-null-used
            (await bookService.findOne(1)).title; //! maybe-null-used
            const book = await db.findOne({}); announce(book); book.title; //! maybe-null-used
            text.match(shape)[1]; //! maybe-null-used
            (await db.query(text)).rows[0].a; //! first-of-maybe-empty
            (await db.query(COUNT_BOOKS)).rows[0].a;
          }
        }
        """,
    )


def test_warnings(expect):
    expect(
        CHECK,
        """
        import axios from "axios";
        const slow = axios.create({}), timed = axios.create({ timeout: 5 });
        const a = (list) => list[0].name; //! unchecked-index
        const b = (list) => sum(list) / list.length; //! unchecked-index
        const c = (list) => list.length && list.reduce(add) + list[0].name;
        const d = (pair: [A, B]) => pair[0].name;
        const e = (word) => word.trim()[0].length; //! maybe-empty-string
        const g = (word) => word.trim()[0]; //! maybe-empty-string
        const h = (list) => list[0] && list[0].name;
        const helper = (list) => list[0].name;
        export const shared = (list) => list[0].name; //! unchecked-index
        helper(books), shared(books);
        const f = (word) => word && word[0].toUpperCase();
        slow.post("/", {}); //! maybe-no-timeout
        axios("/"); //! maybe-no-timeout
        timed.get("/"); axios.get("/", { signal }); fetch("/", options); fetch("/", { ...options });
        btoa("plain");
        """,
    )


def test_a_request_needs_a_time_limit_only_outside_a_page(expect):
    call, warned = "const load = (url) => fetch(url);", "//! maybe-no-timeout"
    expect(
        CHECK,
        {
            "Shelf.jsx": f"{call} const Shelf = () => <ul />;",
            "Shelf.vue": f"<script>{call}</script>",
            "hook.js": f'import {{ useState }} from "react"; {call}',
            "client.js": f'"use client"; {call}',
            "dom.js": f"{call} document.title = 1;",
            "inline.js": "const load = (dataUrl) => fetch(dataUrl);",
            "job.js": f"{call} const name = (document) => document.title; {warned}",
            "render.jsx": f'import fs from "node:fs"; {call} const A = () => <a />; {warned}',
            "action.jsx": f'"use server"; {call} const A = () => <a />; {warned}',
            "page.jsx": f"async function Page() {{ await fetch(url); return <a />; }} {warned}",
            "route.jsx": f"const loader = () => fetch(url), A = () => <a />; {warned}",
        },
    )
