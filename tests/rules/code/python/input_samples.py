SQL = """
import logging
from django.db.models.expressions import RawSQL
from flask import request
from sqlalchemy import text
from settings import SCHEMA
BY_TITLE = "SELECT * FROM books WHERE title = '%s'"
ORDERS = {"new": "id DESC", "old": "id"}

class Shelf:
    table = "books"

    def find(self, db, isbn):
        db.execute(f"SELECT * FROM {self.table} WHERE isbn = ?", [isbn])

def from_a_constant(db, title):
    db.execute(BY_TITLE % title)  #! sql-built-from-values

def values(db, name, ids, size):
    db.execute("SELECT * FROM books WHERE title LIKE '%" + name + "%'")  #! sql-built-from-values
    db.execute("SELECT * FROM books LIMIT {n}".format(n=size))  #! sql-built-from-values
    db.execute("DELETE FROM books WHERE id = @".replace("@", name))  #! sql-built-from-values
    db.fetch(f"-- all\\n(select * from b where id in ({','.join(ids)}))")  #! sql-built-from-values
    db.execute("INSERT INTO books VALUES (%(n)s, 1)" % {"n": name})  #! sql-built-from-values
    db.filter(text(f"title = '{name}'"))  #! sql-built-from-values
    RawSQL("year > " + size, [])  #! sql-built-from-values

def from_a_list(db, title, year):
    tests = []
    if title:
        tests.append(f"title = '{title}'")  #! sql-built-from-values
    else:
        tests.append("year = %s")
    db.execute("SELECT * FROM books WHERE " + " AND ".join(tests), [year])

def from_parts(db, title):
    parts = ["SELECT * FROM books"]
    parts.append("WHERE title = '" + title + "'")  #! sql-built-from-values
    query = " ".join(parts)
    db.execute(query)

def names(db, column, title):
    db.execute(f"SELECT {column} FROM books")  #! sql-built-from-names
    db.execute("SELECT * FROM books ORDER BY " + request.args["by"])  #! sql-built-from-values
    return f"SELECT * FROM books WHERE title = '{title}'"  #! sql-built-from-names

def held_to_a_list(db):
    order = request.args["by"]
    if order not in ("id", "title"):
        raise ValueError(order)
    db.execute(f"SELECT * FROM books ORDER BY {order}")  #! sql-built-from-names

def safe(db, ids, page, kind, up):
    marks = ",".join(["%s"] * len(ids))
    way = "ASC" if up else "DESC"
    db.execute(f"SELECT * FROM {SCHEMA}.books WHERE id IN ({marks}) ORDER BY id {way}", ids)
    db.execute("SELECT * FROM books WHERE id IN (%s)" % ",".join("?" * len(ids)), ids)
    db.execute("SELECT * FROM books LIMIT %d OFFSET %s" % (page, int(page) * 20))
    db.execute(f"SELECT * FROM books ORDER BY {ORDERS.get(kind, 'id')}")
    db.execute("SELECT * FROM b WHERE id IN (" + ",".join(str(int(n)) for n in ids) + ")")
    db.execute("SELECT * FROM b WHERE id IN (%s)" % ",".join(f"${n + 1}" for n in range(page)))
    db.execute("INSERT INTO b VALUES (" + ", ".join("%(" + n + ")s" for n in ids) + ")", kind)
    db.execute(f"DROP TABLE {quote_name(kind)}")
    for table in ("books", "loans"):
        db.execute(f"DELETE FROM {table}")
    logging.info(f"SELECT * FROM books WHERE id = {page}")
    return f"Select a book from {kind}", f"Update {kind} set to {page} by hand."

def replaced_on_every_path(db, order):
    if order == "new":
        order = "id DESC"
    else:
        order = "id"
    db.execute(f"SELECT * FROM books ORDER BY {order}")
"""

FLASK = {
    "app/__init__.py": "",
    "app/checks/__init__.py": "from .shapes import *\n",
    "app/checks/shapes.py": """
from flask import request
from pydantic import BaseModel

class Base(BaseModel): ...
class Book(Base): ...

def tidy(data): return _build(fields=data)
def _build(fields): return Book(**fields)
def read_book(): return Book.model_validate(request.get_json())
def validate_by_hand(data):
    if "title" not in data: raise ValueError

def logged_in(view):
    def inner(*args):
        tokens.validate(request.headers["Token"])
        return view(*args)
    return inner
""",
    "app/views.py": """
import json
from flask import Blueprint, request as incoming
from flask.views import MethodView
from app import checks
from app.checks import Book, logged_in, read_book, validate_by_hand
from vendor_kit import check_schema, validate, use_args
bp = Blueprint("books", __name__)

@bp.post("/1")
def two_calls_deep(): return checks.tidy(incoming.json)

@bp.post("/2")
def helper_reads_it(): return read_book(), incoming.json["note"]

@bp.post("/3")
def inherited_model(): return Book(title=incoming.form["title"])

@bp.post("/4")
def unresolved_but_named(): return check_schema(incoming.json)

@bp.post("/5")
@validate()
def decorated(): return incoming.json["title"]

@bp.post("/6")
def wtform():
    if BookForm().validate_on_submit(): return incoming.form["title"]

@bp.post("/6a")
def form_by_any_name():
    tag = SingleTag(incoming.form)
    return tag.validate() and save(tag)

@bp.route("/6b", methods=["GET"])
def blank_form(): return page(BookForm(incoming.form))

@bp.post("/7")
def uploads_and_bytes(): return incoming.files["cover"], len(incoming.data)

@bp.post("/8")
@logged_in
def resolved_by_its_code():
    return validate_by_hand(incoming.json)  #! body-without-schema

@bp.post("/9")
def other_data():
    saved = save(json.loads(incoming.data.decode()))  #! body-without-schema
    return Book.model_validate(saved)

@bp.post("/10")
@use_args({}, location="query")
def only_the_query(args):
    return incoming.values["title"], incoming.args["page"]  #! body-without-schema

def payload(): return incoming.get_json() or {}

@bp.post("/11")
def through_a_reader(): return save(payload())  #! body-without-schema

@bp.post("/12")
def validated_after_a_reader(): return Book(**payload())

class Books(MethodView):
    def put(self): return save(incoming.json)  #! body-without-schema
    def helper(self): return incoming.json["title"]

@bp.get("/13/<int:number>")
def converted(number):
    page = incoming.args.get("page")
    return load(number, int(page), incoming.args.get("all") == "yes")

@bp.get("/15")
def checked_by_a_library():
    return pages.get_page(incoming.args.get("page")), BookFilter(incoming.args)

@bp.get("/16")
def only_set():
    incoming.args = {}

@bp.get("/14/<slug>")
def raw_path(slug): return load(slug)  #! query-without-schema
""",
}

DJANGO = {
    "shop/views.py": """
import json
from django.views.generic import FormView
from rest_framework.viewsets import ModelViewSet

def parse(request): return json.loads(request.body)
def checked(request): return BookSchema().load(parse(request))
def only_tested(request): return "saved" if "_save" in request.POST else ""

def two_branches(request):
    form = BookForm(request.POST) if request.method == "POST" else BookForm()
    return finish(form)

def finish(form): return form.is_valid()

def never_checked(request):
    form = BookForm(request.POST)  #! body-without-schema
    return form.save()

class Contact(FormView):
    def form_valid(self, form): return self.request.POST["note"]

class Books(ModelViewSet):
    def perform_create(self, serializer): serializer.save(note=self.request.data["note"])
    def update(self, request): return save(request.data)  #! body-without-schema
    def post(self, request): return store(request.data["file"])
""",
    "client.py": """
import requests
def sign(request): return len(request.data), request.body
class Api(Base):
    def post(self, request): return request.data["id"]
""",
}

ASYNC = {
    "api.py": """
from typing import Annotated, Any
from fastapi import APIRouter, Body, Depends, Request
router = APIRouter()

@router.post("/1")
def loose(data: Annotated[dict[str, Any], Body()]): return data  #! body-without-schema

@router.post("/2")
def checked_inside(data: dict): return TypeAdapter(Book).validate_python(data)

@router.post("/3")
def typed(request: ChatRequest, counts: dict[str, int], user: Annotated[dict, Depends(who)]):
    return request.data, request.query

@router.post("/4")
async def renamed(incoming: Request): return save(await incoming.form())  #! body-without-schema

@router.get("/5/{number}")
def number(number: int, order: str, db=Depends(connect)):
    db.execute(f"SELECT * FROM books WHERE id = {number}")
    db.execute(f"SELECT * FROM books ORDER BY {order}")  #! sql-built-from-values

async def dependency(request: Request): log(await request.json())
""",
    "site/views.py": """
async def add(request): save(await request.post())  #! body-without-schema
async def wrapped(request): save(await request.json())
async def never_routed(request): save(await request.json())
""",
    "site/routes.py": """
from aiohttp import web
from . import views
ROUTES = [web.post("/add", views.add), web.post("/wrapped", with_schema(views.wrapped))]
""",
}

SQL_POSITIONS = """
from flask import request

def held_to_a_list(db):
    order = request.args.get("order", "").lower()
    if order not in ("asc", "desc"):
        order = "asc"
    size = request.args.get("size", 10, type=int)
    db.execute(f"SELECT * FROM books ORDER BY id {order} LIMIT {size}")  #! sql-built-from-names

def put_in_later(db, other):
    column = request.args["by"] if other else "id"
    db.execute(f"SELECT * FROM books ORDER BY {column}")  #! sql-built-from-values

def values_that_sound_like_sql(db, column_id, day, title):
    db.execute(f"SELECT * FROM cards WHERE column_id = {column_id}")  #! sql-built-from-values
    db.execute(f"SELECT * FROM loans WHERE due < '{day.isoformat()}'")  #! sql-built-from-values
    db.execute(f"SELECT * FROM books WHERE title = '{escape(title)}'")  #! sql-built-from-values

def sql_in_place_of_a_value(db, function, casts, names):
    db.execute(f"UPDATE books SET title = {function}(title)")  #! sql-built-from-names
    db.execute(f"UPDATE books SET year = {casts.get('year', '?')}")  #! sql-built-from-names
    db.execute(f"SELECT {', '.join(quote_name(name) for name in names)} FROM books")

def in_a_header(db, title):
    for row in db.execute(  #! sql-built-from-values
        f"SELECT * FROM books WHERE title = '{title}'"
    ):
        print(row)
"""

INDIRECT = {
    "app.py": """
from json import loads as parse
from flask import request
from shop import Loans, loans, read_payload, read_json_book, Book

def filled(model, data):
    return model(**data)

@admin.before_request
def check():
    Book.model_validate(request.json)

@admin.post("/")
def behind_a_hook():
    return save(request.json)

@app.post("/")
def by_a_given_model():
    return filled(Book, request.json)

@app.post("/")
def by_an_imported_instance():
    return loans.begin(request.json)

@app.post("/")
def by_a_new_instance():
    service = Loans()
    return service.begin(request.json)

@app.post("/")
def by_a_method_that_only_stores():
    return loans.end(request.json)  #! body-without-schema

@app.post("/")
def by_a_reader_that_validates():
    return save(read_json_book())

@app.post("/")
def by_a_reader():
    return save(read_payload())  #! body-without-schema

def signed_in(view):
    return lambda: find_user(request) and view()

def find_user(source):
    return find_session(source)

def find_session(source):
    return validate_cookie(source)

def validate_cookie(source):
    return source.cookies

@app.post("/")
@signed_in
def behind_a_name_that_is_too_far():
    return save(request.json)  #! body-without-schema

@app.post("/")
def by_hand():
    return valid_keys.issuperset(parse(request.data))  #! body-without-schema

@app.post("/")
def in_a_closure():
    def work():
        save(request.form)  #! body-without-schema
    return retry(work)
""",
    "shop.py": """
from flask import request
from pydantic import BaseModel

class Book(BaseModel): ...

class Loans:
    def begin(self, data):
        return Book(**data)
    def end(self, data):
        return save(data)

loans = Loans()

def read_payload():
    return request.get_json() or {}

def read_json_book():
    data = request.get_json()
    Book(**data)
    return data
""",
    "api.py": """
from fastapi import Body, Depends
Json = dict[str, Any]
User = Annotated[dict, Depends(current_user)]

@api.post("/")
def aliased(body: Json): ...  #! body-without-schema

@api.post("/")
def bare(body=Body()): ...  #! body-without-schema

@api.post("/")
def injected(user: User): ...
""",
}

SAMPLES = {
    "sql": {"app.py": SQL},
    "flask": FLASK,
    "django": DJANGO,
    "async": ASYNC,
    "sql-positions": {"app.py": SQL_POSITIONS},
    "indirect": INDIRECT,
}
