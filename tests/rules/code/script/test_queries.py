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
