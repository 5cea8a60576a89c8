"""Where a coroutine or a promise cannot be meant, beside the places where it can."""

from tests.analysis.marked import assert_marked

RULES = ("missing-await", "floating-promise")


def test_python(repo):
    sample = """
    --- jobs.py
    import asyncio, json, threading

    async def is_open(): return True
    async def load(): return []

    async def tests(rooms):
        while not is_open():  # error missing-await
            await asyncio.sleep(1)
        if load() == []:  # error missing-await
            return is_open() and rooms  # error missing-await
        return [room for room in rooms if is_open()]  # error missing-await

    async def sends(rooms):
        [load() for room in rooms]  # error missing-await
        threading.Thread(target=load).start()  # error missing-await
        json.dumps({"books": load()})  # error missing-await
        return {"books": load()}  # error missing-await

    async def waits(rooms, tasks):
        tasks.add_task(load)
        jobs = {"books": load()}
        await asyncio.gather(*jobs.values(), *[load() for room in rooms])
    """
    assert_marked(repo, sample, *RULES)


def test_javascript(repo):
    sample = """
    --- app.ts
    import express from "express";
    async function load() { return await fetch("https://example.com"); }
    function cached(): Promise<string[]> { return store.read(); }
    const app = express();

    app.get("/", async (req, res) => res.json({ books: load() })); // error missing-await
    export const count = () => cached().length; // error missing-await
    export const open = (rooms) => rooms.filter((room) => load()); // warning floating-promise
    export abstract class Job {
      abstract isDone(): Promise<boolean>;
      async run() { while (!this.isDone()) await load(); } // error missing-await
    }
    export function cancellable() {
      const pending = load();
      pending.abort = () => 1;
      return pending;
    }
    export const either = (ready, other) => (ready && load()) || other;
    """
    assert_marked(repo, sample, *RULES)


def test_a_stub_of_an_async_generator_is_no_coroutine(repo):
    sample = """
    --- streams.py
    from typing import AsyncIterator, Protocol

    class Source(Protocol):
        async def lines(self) -> AsyncIterator[str]: ...

    async def opened(source) -> AsyncIterator[str]:
        return source.lines()

    async def show(source: Source):
        async for line in source.lines():
            print(line)
        async for line in opened(source):  # error missing-await
            print(line)
    """
    assert_marked(repo, sample, *RULES)


def test_spreads_timers_and_executors(repo):
    sample = """
    --- jobs.py
    async def remind(name): ...

    def plan(loop):
        loop.call_later(60, remind, "a")  # error missing-await
        loop.call_later(60, lambda: loop.create_task(remind("a")))
    --- jobs.js
    async function defaults() { return await fetch("https://example.com"); }
    export const merged = async (own) => ({ ...own, ...defaults() }); // error missing-await
    export const lost = () =>
      new Promise(async (ok) => ok(await defaults())); // warning floating-promise
    export const kept = () => new Promise(async (ok, fail) => {
      try { ok(await defaults()); } catch (error) { fail(error); }
    });
    """
    assert_marked(repo, sample, *RULES)


def test_await_before_parentheses_covers_the_whole_chain(repo):
    sample = """
    --- jobs.js
    class Probe { async version() { return await fetch("https://example.com"); } }
    async function open() { return new Probe(); }
    export async function show() {
      const first = await (new Probe()).version();
      const second = await (await open()).version();
      const third = (await (open())).version(); // error missing-await
      return [first.text, second.text, third.text];
    }
    """
    assert_marked(repo, sample, *RULES)


def test_a_coroutine_in_a_variable_that_nothing_reads(repo):
    sample = """
    --- jobs.py
    async def load(): return []

    async def forgets():
        books = load()  # error missing-await

    async def keeps(queue):
        first, second = load(), load()
        later = load()
        async def inner():
            await later
        queue.put(await first, second, inner)
    """
    assert_marked(repo, sample, *RULES)


def test_queries_that_run_only_once_awaited(repo):
    sample = """
    --- app.js
    const knex = require("knex")({});
    const Book = require("mongoose").model("Book", {});
    exports.clear = async (id, shelf) => {
      knex("loans").where({ id }).del(); // error missing-await
      Book.deleteMany({ id }); // error missing-await
      Book.deleteMany({ id }, (error) => console.error("not cleared", error));
      await knex("loans").where({ id }).del();
      if (!Book.findOne({ id })) return; // warning missing-await
      if (!shelf.findOne({ id })) return;
      return await Book.findOne({ id }).lean();
    };
    """
    assert_marked(repo, sample, *RULES)


def test_promises_in_operators_chains_and_timers(repo):
    sample = """
    --- app.js
    import fs from "node:fs/promises";
    async function count() { return await fs.readFile("count"); }
    const next = () => count().then(Number);
    export async function run(ids) {
      const isNone = !count(); // error missing-await
      const isMany = next() > 1; // error missing-await
      ids.length && count(); // warning floating-promise
      await Promise.all(ids.map(() => { count(); })); // warning floating-promise
      setInterval(async () => { await count(); }, 9); // warning floating-promise
      setInterval(async () => { try { await count(); } catch (e) { log("no count", e); } }, 9);
      return [isNone, isMany];
    }
    """
    assert_marked(repo, sample, *RULES)


def test_the_own_methods_of_futures_and_deferreds(repo):
    sample = """
    --- stop.py
    import asyncio

    async def stop(tasks):
        group = asyncio.gather(*tasks)
        group.cancel()
        await group
    --- page.js
    const start = () => $.ajax({ url: "/start" }).then((reply) => reply.id);
    export function run() { start().done(show).fail(warn); }
    """
    assert_marked(repo, sample, *RULES)


def test_the_message_names_a_local_function(repo):
    sample = """
    --- rooms.js
    export function serve() {
      async function isAllowed() { return await ask(); }
      return () => (isAllowed() ? 1 : 2); // error missing-await
    }
    """
    (finding,) = assert_marked(repo, sample, *RULES)
    assert finding.message.startswith("`isAllowed` is not awaited")
