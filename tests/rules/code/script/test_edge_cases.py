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
        async function load(db, list, text, params, bookService, shell) {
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
          (await bookService.findOne(1)).title;
          shell.exec("ls").stdout;
          caches.match(text).then(use);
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
        const f = (word) => word && word[0].toUpperCase();
        slow.post("/", {}); //! maybe-no-timeout
        axios("/"); //! maybe-no-timeout
        timed.get("/"); axios.get("/", { signal }); fetch("/", options); fetch("/", { ...options });
        btoa("plain");
        """,
    )
