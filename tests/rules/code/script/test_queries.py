import pytest

CHECK = "code.input-validation"


def test_values_that_reach_a_sink(expect):
    expect(
        CHECK,
        """
        function find(db, name, ids, Book) {
          const parts = ["SELECT * FROM books WHERE lent = 0"];
          if (name) parts.push(`title = '${name}'`); //! sql-built-from-values
          db.query(parts.join(" AND "));
          let text = "DELETE FROM books";
          text = text + " WHERE id IN (" + ids.join(",") + ")"; //! sql-built-from-values
          db.query({ text });
          const like = `%${name}%`;
          db.all(`select * from books where title like '${like}'`); //! sql-built-from-values
          db.run("UPDATE a SET b = ':b'".replace(":b", name)); //! sql-built-from-values
          db.get<Row>(`SELECT 1 FROM a WHERE b = '${clause}'`); //! sql-built-from-values
          db.get(`SELECT 1 FROM a WHERE b IN (${subquery})`); //! sql-built-from-names
          Book.createQueryBuilder().andWhere(`b.id = ${name}`); //! sql-built-from-values
        }
        app.get("/", (req, res) => {
          const { order } = Page.parse(req.query), by = req.headers.by;
          db.query(`SELECT * FROM books ORDER BY ${by}`); //! sql-built-from-values
        });
        """,
        only="sql",
    )


def test_a_variable_that_holds_one_query_after_another(expect):
    safe = "text = 'SELECT 1 FROM a'; text += ' WHERE b = 1'; db.query(text);\n" * 300
    unsafe = "text = 'SELECT 1 FROM a'; text += ` WHERE b = ${b}`; //! sql-built-from-values\n"
    expect(CHECK, f"function find(db, b) {{ let text;\n{safe}{unsafe}db.query(text); }}")


def test_names_and_text_that_is_not_run(expect):
    expect(
        CHECK,
        """
        const drop = (db, table) => db.exec(`DROP TABLE ${table}`); //! sql-built-from-names
        const text = (id) => `SELECT * FROM books WHERE id = ${id}`; //! sql-built-from-names
        app.get("/", (req, res) => {
          const by = req.query.by;
          const { clause } = filtersOf(req.query);
          db.query(`SELECT * FROM books ${clause}`); //! sql-built-from-names
          if (!COLUMNS.includes(by)) return;
          db.query(`SELECT * FROM books ORDER BY ${by}`); //! sql-built-from-names
        });
        """,
        only="sql",
    )


def test_what_cannot_change_the_query(expect):
    expect(
        CHECK,
        """
        import states, { FIELDS } from "./constants";
        const ORDERS = { old: "year", new: "year DESC" };
        function find(db, ids, n, up, key, log, cache) {
          const values = [], marks = ids.map((_, i) => `$${i + 1}`).join();
          const way = up ? "ASC" : "DESC", size = Math.min(Number(n), 50);
          db.query(`SELECT 1 FROM a WHERE b IN (${marks}) ORDER BY c ${way} LIMIT ${size}`);
          db.query(`SELECT 1 FROM a WHERE b = $${values.length} ORDER BY ${ORDERS[key] ?? "id"}`);
          db.query(`INSERT INTO a VALUES (${Array(n).fill("?").join(",")}, ${db.escape(key)})`);
          db.query(`SELECT 1 FROM a WHERE b = '${states.DONE}' AND c IN (${pgp.as.csv(ids)})`);
          db.query(`SELECT ${FIELDS.filter(isOn).map((name) => `a->>'${name}'`).join()} FROM a`);
          db.query(`SELECT 1 FROM a WHERE b IN (${ids.map((_, i) => `$${n + i}`).join()})`);
          const slots = ids.map((_, i) => `$${i + 2}`);
          db.query(`INSERT INTO a VALUES ($1${slots.map((slot) => `, ${slot}`).join("")})`);
          db.query(sql`SELECT 1 FROM a WHERE b = ${key}`);
          sql<Row[]>`SELECT 1 FROM a WHERE b = ${key}`;
          sql<Row>`SELECT 1 FROM a WHERE b = ${key}`;
          log.info(`SELECT 1 FROM a WHERE b = ${key}`);
          cache.get(`Update of ${key}`);
          db.where(`${key}.id`, 1);
        }
        """,
        only="sql",
    )


def test_values_that_are_proven_to_be_numbers(expect):
    expect(
        CHECK,
        """
        const bounded = (n, most) => Math.min(parseInt(n) || 1, most);
        function paging(query) {
          const size = bounded(query.size, 50);
          return { size, skip: size * query.page, order: query.order };
        }
        app.get("/", (req, res) => {
          let { year, shelf, copies, floor } = req.query;
          const { size, skip } = paging(req.query), day = dayjs(req.query.day).format("YYYY-MM-DD");
          year = year ? parseInt(year) : new Date().getFullYear();
          if (typeof shelf !== "number" || isNaN(req.query.row)) return;
          floor = Number(floor);
          floor += 1;
          db.query(`SELECT 1 FROM a WHERE b = ${year} LIMIT ${size} OFFSET ${skip}`);
          db.query(`SELECT 1 FROM a WHERE b IN (${shelf}, ${req.query.row}, ${floor}, '${day}')`);
          if (copies && Number.isFinite(copies)) db.query(`SELECT 1 FROM a LIMIT ${copies}`);
        });
        class Books {
          one(@Param("id", ParseIntPipe) id) { db.query(`SELECT 1 FROM a WHERE b = ${id}`); }
          some(n) { n = +n; db.query(`SELECT 1 FROM a LIMIT ${n}`); }
        }
        """,
        only="sql",
    )


def test_a_type_that_rules_out_text_only_warns(expect):
    expect(
        CHECK,
        """
        interface Loan { days?: number | null; note: string }
        type Loans = ReadonlyArray<Loan>;
        class Books {
          private most: number;
          find(id: number, ids: number[], loans: Loans, { way }: { way: "in" | "out" }, n = 5) {
            db.query(`SELECT 1 FROM a WHERE b = ${id} LIMIT ${n}`); //! sql-built-from-names
            db.query(`SELECT 1 FROM a WHERE b IN (${ids.join(",")})`); //! sql-built-from-names
            db.query(`SELECT 1 FROM a WHERE b = '${way}'`); //! sql-built-from-names
            db.query(`SELECT 1 FROM a LIMIT ${this.most}`); //! sql-built-from-names
            for (const loan of loans) {
              db.query(`UPDATE a SET b = ${loan.days}`); //! sql-built-from-names
              db.query(`UPDATE a SET b = '${loan.days}${loan.note}'`); //! sql-built-from-values
            }
          }
        }
        """,
        only="sql",
    )


@pytest.mark.parametrize(
    ("parameters", "before"),
    [
        ("id: number | string", ""),
        ("id: any = 1", ""),
        ("@Param('id') id: number", ""),
        ("req", "const id: number = req.body.id;"),
        ("id", "if (id > 0) id = Number(id);"),
        ("id", "if (id > 0) { id = Number(id); }"),
        ("id, more", "id = Number(id); id += more;"),
        ("id", "if (typeof id === 'number') log(id);"),
        ("id", "if (typeof id !== 'number') log(id);"),
        ("id, strict", "if (strict && typeof id !== 'number') return;"),
        ("id", "if (isNaN(parseInt(id))) return;"),
        ("id", "if (Number.isNaN(id)) return;"),
        ("id, other", "if (isNaN(id)) return; id = other;"),
        ("given", "const { id = 1 } = given;"),
        ("given", "const { id } = { id: 1, ...given };"),
        ("given", "const page = { id: +given }; Object.assign(page, given); const { id } = page;"),
        ("given", "const ids = [+given]; ids.push(given); const id = ids[1];"),
        ("given", "const pick = (n) => { if (n) return n; return 1; }, id = pick(given);"),
    ],
)
def test_what_only_looks_like_a_number(expect, parameters, before):
    query = "db.query(`SELECT 1 FROM a WHERE b = ${id}`); //! sql-built-from-values"
    expect(CHECK, f"class Books {{ find({parameters}) {{ {before}\n{query}\n}} }}", only="sql")


def test_outside_quotes_an_unseen_type_is_presumed_to_be_a_number(expect):
    expect(
        CHECK,
        """
        import { Reader, Event } from "./types";
        async function find(reader: Reader, event: Event, api) {
          const [given, book] = await Promise.all([api.fetch(), Books.findOne({})]);
          db.query(`SELECT 1 FROM a WHERE b = ${reader.card}`); //! sql-built-from-names
          db.query(`SELECT 1 FROM a WHERE b = ${book.id}`); //! sql-built-from-names
          db.query(`SELECT 1 FROM a WHERE b = '${reader.name}'`); //! sql-built-from-values
          db.query(`SELECT 1 FROM a WHERE b = "${book.title}"`); //! sql-built-from-values
          db.query(`SELECT 1 FROM a WHERE b = ${event.path.id}`); //! sql-built-from-values
          db.query(`SELECT 1 FROM a WHERE b = ${given.id}`); //! sql-built-from-values
          db.query(`SELECT 1 FROM a WHERE b = ${req.user.id}`); //! sql-built-from-names
          db.query(`SELECT 1 FROM a WHERE b = '${req.user.name}'`); //! sql-built-from-values
        }
        """,
        only="sql",
    )


def test_dates_options_and_escaped_items(expect):
    expect(
        CHECK,
        """
        function add(name, day) {
          db.query(`SELECT 1 FROM a WHERE b > '${day.toFormat("yyyy-MM-dd HH:mm")}'`);
          db.query(`SELECT 1 FROM a WHERE b > '${format("%s", name)}'`); //! sql-built-from-values
          db.query(`CREATE DATABASE books OWNER = ${name}`); //! sql-built-from-names
          db.query(`CREATE USER ann PASSWORD '${name}'`); //! sql-built-from-values
        }
        app.get("/", (req, res) => {
          const safe = req.body.tags.map((tag) => `b = ${db.escape(tag)}`);
          const raw = req.body.tags.map((tag) => `b = ${tag}`);
          db.query(`SELECT 1 FROM a WHERE ${safe[0]}`); //! sql-built-from-names
          db.query(`SELECT 1 FROM a WHERE ${raw[0]}`); //! sql-built-from-values
        });
        """,
        only="sql",
    )


def test_digests_respelled_dates_and_callers_in_sight(expect):
    expect(
        CHECK,
        """
        const stamp = (day) => day.toISOString().replace("T", " ").slice(0, 19);
        const a = (t) => db.query(`SELECT 1 FROM a WHERE b = '${t}'`); //! sql-built-from-names
        const b = (t) => db.query(`SELECT 1 FROM a WHERE b = '${t}'`); //! sql-built-from-values
        const c = (t) => db.query(`SELECT 1 FROM a WHERE b = '${t}'`); //! sql-built-from-values
        export const d = (t) => db.query(`DELETE FROM a WHERE b = ${t}`); //! sql-built-from-values
        export function find(text, day) {
          a("loans"), a(2), b("loans"), b(text), c("loans"), use(c), d(1);
          const key = hash.update(text).digest("hex"), odd = stamp(day).replace(" ", text);
          db.query(`SELECT 1 FROM a WHERE b = '${key}' AND c > '${stamp(day)}'`);
          db.query(`SELECT 1 FROM a WHERE c > '${odd}'`); //! sql-built-from-values
        }
        """,
        only="sql",
    )


def test_lists_of_named_placeholders(expect):
    expect(
        CHECK,
        """
        export function find(keys) {
          const typed = _.join(_map(keys, (_, key) => `{${key}:String}`), ",");
          const named = keys.map((key) => `:${key}`).join();
          db.query(`SELECT 1 FROM a WHERE b IN (${typed}) OR c IN (${named})`);
          db.query(`SELECT 1 FROM a WHERE b IN (${keys.map(db.escape).join()})`);
          db.query(`SELECT 1 FROM a WHERE b IN (${ids(quotes).join()})`); //! sql-built-from-values
          db.query(`SELECT 1 FROM a WHERE b IN (${keys.map((key) => db.escape(key))})`);
          const quoted = _.map(keys, (key) => `'${key}'`).join(); //! sql-built-from-values
          db.query(`SELECT 1 FROM a WHERE b IN (${quoted})`);
        }
        """,
        only="sql",
    )


def test_what_a_query_builder_makes(expect):
    expect(
        CHECK,
        """
        export async function find(qb, inner, name, word) {
          const [text] = inner.getQueryAndParameters(), hash = await bcrypt.hash(word, 8);
          qb.where(`a.id IN (:...${name}) AND a.hash = '${hash}'`);
          qb.where(`a.id IN (${inner.getQuery()})`); //! sql-built-from-names
          qb.where(`a.id IN (${text})`); //! sql-built-from-names
          qb.where(`a.id IN (${inner.getIds()})`); //! sql-built-from-values
        }
        """,
        only="sql",
    )


def test_what_the_program_has_prepared_only_warns(expect):
    expect(
        "code.input-validation",
        """
        import { marks, escText } from "./text";
        export async function purge(db, shelf, title, kind) {
          const ids = (await db.all("SELECT id FROM a")).map((row) => row.id);
          const slots = marks(3);
          const place = shelf.place;
          db.run(`DELETE FROM b WHERE id IN (${ids})`); //! sql-built-from-names
          db.run(`DELETE FROM b WHERE id IN (${slots})`); //! sql-built-from-names
          db.run(`DELETE FROM b WHERE due < ${this.cutoff()}`); //! sql-built-from-names
          db.run(`DELETE FROM b WHERE c = '${escText(title)}'`); //! sql-built-from-names
          db.run(`UPDATE b SET c = $1::"${kind}"`); //! sql-built-from-names
          db.run(`DELETE FROM b WHERE c = ${place}`); //! sql-built-from-values
          db.run(`DELETE FROM b WHERE c = '${marks(title)}'`); //! sql-built-from-values
        }
        """,
        only="sql",
    )
