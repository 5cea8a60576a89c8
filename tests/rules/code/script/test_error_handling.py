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
