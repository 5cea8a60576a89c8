"""Calls whose callee is abstract or unknown lead to the project's functions of that name."""

import pytest

from tests.analysis.marked import assert_marked

SAMPLES = {
    "overrides of an abstract Python method": """
        --- base.py
        class Shelf:
            def put(self, name):
                raise NotImplementedError

            def label(self, name):
                return name
        --- disk.py
        from base import Shelf

        class Disk(Shelf):
            def put(self, name):
                eval(name)

            def label(self, name):
                eval(name)

        class Unrelated:
            def put(self, name):
                eval(name)
        --- app.py
        from flask import request
        from base import Shelf

        def view(shelf: Shelf):
            shelf.put(request.args["a"])  # error code-injection
            shelf.label(request.args["a"])
        """,
    "overrides of an abstract TypeScript method": """
        --- base.ts
        export abstract class Shelf {
          abstract put(name: string): void;
        }
        --- disk.ts
        import { Shelf } from "./base";
        export class Disk extends Shelf {
          put(name: string) { eval(name); }
        }
        --- app.ts
        import { Shelf } from "./base";
        export const routes = (shelf: Shelf) =>
          app.get("/", (req) => shelf.put(req.query.a)); // error code-injection
        """,
    "a rare name, or a class that is named like the receiver": """
        --- store.ts
        export class DiskStore implements Store {
          read(name) { eval(name); }
          drop(name) { eval(name); }
          renameAll(name) { eval(name); }
          copyAll(name) { eval(name); }
          checkedRead(name) { eval(Number(name)); }
        }
        --- app.ts
        interface Services { store: Store; other: Store }
        export const routes = ({ store, other }: Services) => {
          app.get("/", (req) => {
            store.read(req.query.a); // warning code-injection
            other.drop(req.query.b);
            other.renameAll(req.query.c); // warning code-injection
            other.copyAll(req.query.d, "one argument too many");
            store.checkedRead(req.query.e);
          });
        };
        """,
    "an automatic import": """
        --- server/utils/notes.ts
        export const runNote = (text) => eval(text);
        --- server/api/note.get.ts
        export default defineEventHandler((event) => {
          runNote(getQuery(event).text); // warning code-injection
        });
        """,
    "a library's method is no guess": """
        --- app.py
        import shelve
        from flask import request

        class Own:
            def store_all(self, text):
                eval(text)

        def view():
            shelve.open("books").store_all(request.args["a"])
        """,
    "a miss inside a guessed callee is only a warning": """
        --- books.py
        class Books:
            def title_of(self, id):
                return Book.query.get(id).title  # warning unchecked-index
        --- app.py
        from flask import request

        def view(library):
            return library.title_of(request.args["id"])
        """,
    "a function that is passed in is no guess": """
        --- api.js
        export async function getBook() { return await load(); }
        export const actions = (getBook) => async () => (getBook() ? 1 : 2);
        """,
    "namesakes that are all async": """
        --- loans.py
        class Loans:
            async def is_late(self, id): ...
            async def renew_all(self): ...
            async def close_all(self): ...

        class Local:
            def close_all(self): ...
        --- app.py
        async def remind(service, id):
            if service.is_late(id):  # warning missing-await
                service.renew_all()  # warning missing-await
            service.close_all()
            await service.renew_all()
        """,
}


@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
def test_sample(repo, sample):
    rules = ("code-injection", "missing-await", "maybe-null-used", "unchecked-index")
    assert_marked(repo, sample, *rules)
