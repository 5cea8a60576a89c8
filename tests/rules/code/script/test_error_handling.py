CHECK = "code.error-handling"


def test_handlers(expect):
    expect(
        CHECK,
        """
        try { a(); } catch { //! empty-catch
        }
        // This comment is about the next line.
        a().catch(function () {}); //! empty-catch
        try { a(); } catch {} /* expected */ //! quiet-catch
        try { a(); } catch { b(); } //! quiet-catch
        try { a(); } catch { logger.error("failed"); } //! log-without-context
        a().catch((e) => console.error(e.message)); //! log-without-context
        try { a(); } catch (e) { logger.error("a failed", e); }
        try { a(); } catch (e) { console.log(e); next(e); }
        try { a(); } catch { throw new Error("no"); } finally {}
        """,
    )


def test_errors_that_reach_a_response(expect):
    expect(
        CHECK,
        """
        import { GoneException } from "@nestjs/common";
        app.get("/1", (a, b) => load().catch((e) => b.send(`${e}`))); //! error-sent-to-client
        app.get("/2", async (ctx) => {
          try { await load(); } catch ({ message }) {
            const answer = {};
            answer.why = message || "unknown";
            ctx.body = answer; //! error-sent-to-client
          }
        });
        app.get("/3", async (request) => {
          try { await load(); } catch (e) { return { why: String(e) }; } //! error-sent-to-client
        });
        app.get("/4", (req, res) => {
          try { JSON.parse(a); } catch (e) { res.send(e.message); } //! error-sent-to-client
        });
        try { a(); } catch (e) { throw new GoneException(e.message); } //! error-sent-to-client
        app.use((err, req, res, next) => res.json({ why: err.message })); //! error-maybe-sent
        """,
        only="error",
    )


def test_failures_that_are_expected(expect):
    expect(
        CHECK,
        """
        const data = await response.json().catch(() => null);
        try { a(); } catch { toast.error("Could not save"); }
        const book = await load().catch(() => null); //! quiet-catch
        """,
    )


def test_errors_that_are_narrowed_or_stay_inside(expect):
    expect(
        CHECK,
        """
        app.get("/", (req, res) => {
          try { a(); } catch (e) { if (!(e instanceof Full)) throw e; res.send(e.message); }
          try { a(); } catch (e) { if (e.name === "Full") res.send(e.message); }
          try { a(); } catch (e) { switch (e.code) { case 1: res.send(e.message); } }
          try { a(); } catch (e) { res.json({ code: e.code, why: isDev && e.stack }); }
          try { a(); } catch (e) { const s = e.status; res.send(s < 500 ? e.message : "no"); }
          try { a(); } catch (e) { let m = e.message; if (isProd) m = "no"; res.send(m); }
          try { Book.parse(req.body); } catch (e) { res.send(e.message); }
        });
        function tell(job, socket) {
          try { a(); } catch (e) { socket.send(e.message); return e.message; }
        }
        """,
        only="error",
    )


def test_errors_that_are_an_answer(expect):
    expect(
        CHECK,
        """
        async function load(text, res) {
          try { return new URL(text).host; } catch { return text; }
          try { await fs.access(text); } catch { /* not made yet */ }
          try { await checkToken(text); } catch { return res.sendStatus(401); }
          try { use(JSON.parse(text)); } catch { log.warn("not JSON"); }
          try { await a(); } catch { setFormError("Could not save"); }
          try { await a(); } catch { addToast("Could not save"); }
          try { await a(); return true; } catch { return false; }
          try { await a(); } catch { return await b(); }
          try { text = shorten(text); } catch { text = ""; }
          try { await a(); } catch { /* a guest has none */ return []; }
          try { await a(); } catch { log.debug("not cached"); }
          try { await a(); } finally { await b().catch(() => null); }
          const isUp = async () => { try { return await a(); } catch { return false; } };

          try { return JSON.parse(await a()); } catch { return []; } //! quiet-catch
          try { save(JSON.stringify(text)); } catch { return; } //! quiet-catch
          try { await a(); } catch { await undo(); } //! quiet-catch
          try { save(text); } catch { return null; } //! quiet-catch
          try { res.json(a()); } catch { res.end(); } //! quiet-catch
          try { JSON.parse(text); } catch { /* odd */ res.sendStatus(500); } //! quiet-catch
          try { JSON.parse(text); } catch {} //! empty-catch
        }
        """,
    )


def test_a_bare_error_that_says_enough(expect):
    expect(
        CHECK,
        {
            "cli.js": """
                main().catch((e) => console.error(e));
                main().catch((e) => console.error(e.message)); //! log-without-context
                jobs.start(1).catch((e) => console.error(e)); //! log-without-context
                const run = () => main().catch((e) => console.error(e)); //! log-without-context
                try { a(); } catch (e) { console.error(e); done(e); }
                try { a(); } catch (e) { if (e) console.error(e); } //! log-without-context
                """,
            "Save.jsx": """
                const Save = () => <a onClick={() => save().catch((e) => console.error(e))} />;
                try { a(); } catch { console.error("failed"); } //! log-without-context
                """,
        },
    )


def test_in_a_test_only_an_empty_handler_counts(expect):
    lines = (
        "try { a(); } catch { b(); }",
        "try { a(); } catch (e) { console.log(e); }",
        "try { a(); } catch {} //! empty-catch",
    )
    expect(CHECK, {"a.test.js": "\n".join(lines)})


def test_a_bad_signature_may_be_told_to_its_sender(expect):
    expect(
        CHECK,
        """
        app.post("/", async (req, res) => {
          try { event = client().webhooks.constructEvent(await buffer(req), sign, key); }
          catch (e) { res.send(e.message); }
          try { event = hooks.constructEvent(req.body, sign, await db.key()); }
          catch (e) { res.send(e.message); } //! error-sent-to-client
          try { event = hooks.constructEvent(req.body, sign, key); book(event); }
          catch (e) { res.send(e.message); } //! error-sent-to-client
        });
        """,
    )


def test_a_promise_that_is_also_waited_for_keeps_its_error(expect):
    expect(
        CHECK,
        """
        async function load() {
          const books = a(), loans = b(), fines = c();
          books.catch(() => {});
          loans.catch(() => {});
          if (fines) fines.catch(() => {}); //! empty-catch
          await books;
          await Promise.all([loans]);
        }
        """,
    )
