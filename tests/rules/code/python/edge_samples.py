EMPTY = r"""
import glob, os, re
from contextlib import suppress
from functools import reduce
from glob import glob as matching
WORDS = re.compile(r"\w+")

def unguarded(cur, text, books, db):
    cur.fetchall()[0]  #! first-of-maybe-empty
    sorted(matching("*.log"))[-1]  #! first-of-maybe-empty
    os.listdir(".")[0]  #! first-of-maybe-empty
    WORDS.findall(text)[0]  #! first-of-maybe-empty
    Book.objects.filter(late=True).order_by("id")[0]  #! first-of-maybe-empty
    query = db.query(Book).filter(Book.late)
    query.all()[0]  #! first-of-maybe-empty
    late = [book for book in books if book.late]
    same = late
    print(len(same))
    same[0]  #! first-of-maybe-empty
    same[-1]

async def awaited(cur):
    rows = await cur.fetchall()
    return rows[0]  #! first-of-maybe-empty

def stale_test(cur, rows):
    if rows:
        rows = cur.fetchall()
        return rows[0]  #! first-of-maybe-empty

def wrong_except(cur):
    try:
        return cur.fetchall()[0]  #! first-of-maybe-empty
    except KeyError:
        raise

def guarded(cur, books, shelf):
    first = cur.fetchall()
    count = len(first)
    if count > 0:
        first[0]
    second = cur.fetchall()
    assert second
    second[0]
    third = cur.fetchall()
    third and third[0]
    with suppress(IndexError):
        os.listdir(".")[0]
    found = Book.objects.filter(late=True)
    if found.exists():
        found[0]
    if any(book.late for book in books):
        [book for book in books if book.late][0]
    grown = glob.glob("*")
    grown.append("x")
    grown[0]
    [each for each in shelf][0]
    re.findall(r"\d*", "a")[0]

def by_row_count(cur):
    cur.execute("SELECT id FROM books")
    if cur.rowcount:
        return cur.fetchall()[0]

def rebound(cur, fast):
    rows = cur.fetchall()
    if fast:
        rows = [1]
    else:
        rows = [2]
    return rows[0]

def strings(line, other):
    line.strip()[0]  #! maybe-empty-string
    parts = line.splitlines()
    parts[0]  #! maybe-empty-string
    line.split(",")[0], line.strip()[:1]
    if other.strip():
        other.split()[0]

def parameters(rows, pair: tuple[int, int], point, checked, *rest):
    rows[0]  #! unchecked-index
    pair[0], point[0], point[1], rest[0]
    return checked[0] if checked else None

def arithmetic(prices, sizes, options, session):
    sum(prices) / len(prices)  #! unchecked-index
    reduce(max, prices)  #! unchecked-index
    reduce(max, prices, 0)
    options.get("title").upper()  #! unchecked-index
    options.get("title", "").upper(), session.get("/books").json()
    if "isbn" in options and sizes:
        options.get("isbn").strip(), 1 / len(sizes)
"""

NULL = r"""
import os, re
from os import environ
from re import match as starts
from elsewhere import ISBN
COUNT = "SELECT COUNT(*) FROM books"
BLANK = re.compile(r"\s*")
found = re.search("a", input())
found.group()  #! maybe-null-used

class Reader:
    YEAR = re.compile(r"\d{4}")

    def year(self, text):
        return self.YEAR.search(text)[0]  #! maybe-null-used

def unguarded(text, cur, db):
    starts("a", text).end()  #! maybe-null-used
    ISBN.match(text).group(1)  #! maybe-null-used
    environ.get("HOME").strip()  #! maybe-null-used
    os.getenv("HOME", None).strip()  #! maybe-null-used
    db.query(Book).one_or_none().title  #! maybe-null-used
    db.execute(select(Book).where(Book.late)).scalars().first().title  #! maybe-null-used
    cur.execute("SELECT COUNT(*) FROM books GROUP BY shelf")
    cur.fetchone()[0]  #! maybe-null-used
    book = Book.objects.filter(late=True).first()
    if book.title:  #! maybe-null-used
        return book.isbn

def certain(text, cur, db, index, frame):
    BLANK.match(text).end(), index.search(text).hits
    cur.execute(COUNT)
    cur.fetchone()[0]
    cur.execute("INSERT INTO books (title) VALUES (%s) RETURNING id", [text])
    cur.fetchone()[0]
    db.execute("select max(id) from books").fetchone()[0]
    db.query(func.count(Book.id)).first()[0]
    frame.resample("D").first().plot()
    (os.getenv("HOME") or "").strip()

def out_of_sight(cur, sql):
    cur.execute(sql)
    return cur.fetchone()[0]  #! unchecked-index

def guarded(text, lines):
    if "HOME" in os.environ:
        os.getenv("HOME").strip()
    if re.match("a", text):
        re.match("a", text).group()
    found = None
    while found is None:
        found = re.match("a", input())
    found.group()
    [hit.group() for line in lines if (hit := re.match("a", line))]
    try:
        re.match("b", text).group()
    except AttributeError:
        raise

def other_branch(text, given):
    if given:
        found = re.match("a", text)
        return found
    else:
        found = make()
    return found.group()

def inside_a_group(text):
    if outer := re.match(r"tag (\\w+=\\w+)", text):
        re.match(r"(\\w+)=", outer[1]).group(1)  #! unchecked-index

def shadowed(re):
    return re.match("a").size
"""

CALLS = """
import httpx, requests, urllib.request
from pathlib import Path
from requests import post as send
from PIL import Image
SHARED = requests.Session()

class Client:
    def __init__(self):
        self.session = requests.Session()

    def load(self, url):
        return self.session.get(url)  #! maybe-no-timeout

def calls(url, options):
    send(url)  #! no-timeout
    requests.request("GET", url)  #! no-timeout
    urllib.request.urlopen(url)  #! no-timeout
    httpx.get(url, timeout=None)  #! no-timeout
    SHARED.post(url)  #! maybe-no-timeout
    with httpx.Client() as client, requests.Session() as session:
        client.get(url)
        client.get(url, timeout=None)  #! no-timeout
        session.get(url)  #! maybe-no-timeout
        session.get(url, timeout=3)
    requests.get(url, **options), urllib.request.urlopen(url, None, 3), "requests.get(url)"

def local(requests):
    return requests.get("id")

def files(name, mode, text):
    open(name, "w")  #! locale-encoding
    Path(name).open()  #! locale-encoding
    Path(name).write_text(text)  #! locale-encoding
    text.encode("ascii")  #! locale-encoding
    open(name, "rb"), open(name, mode), open(name, encoding="utf-8"), Image.open(name)
    Path(name).read_text("utf-8"), text.encode("ascii", "replace"), "a".encode("ascii")
"""

KNOWN_TO_BE_THERE = """
import json, os, re, sys
from django.db import models

def after_the_first(books):
    lent = [book for book in books if book.lent]
    for book in lent[1:]:
        compare(book, lent[0])

def one_of_several(name):
    try:
        return Tag.objects.get(name=name).id
    except Tag.MultipleObjectsReturned:
        return Tag.objects.filter(name=name).first().id

def counted_another_way(shelf):
    if Book.objects.all().filter(shelf=shelf).filter(lent=False).count():
        Book.objects.filter(lent=False, shelf=shelf).order_by("id")[0]
        Book.objects.filter(lent=True, shelf=shelf)[0]  #! first-of-maybe-empty

def own_table(db):
    db.execute("SELECT sql FROM sqlite_master WHERE name = 'books'")
    return db.fetchone()[0]  #! unchecked-index

def found_before(text):
    if re.search(r"^ISBN [0-9]+", text):
        re.search(r"[0-9]+", text).group()
        re.search(r"[a-z]+", text).group()  #! unchecked-index

def found_in_a_match(text):
    for_sale = re.findall(r"Price [0-9]+", text)
    return for_sale and re.findall(r"[0-9]+", for_sale[0])[0]

def by_a_known_key(books, wanted, title):
    authors = {book.author for book in books}
    for author in authors:
        [book for book in books if book.author == author][0]  #! unchecked-index
    for isbn in wanted:
        [book for book in books if book.isbn == isbn][0]  #! first-of-maybe-empty
    if title in TITLES:
        [book for book in books if book.title == title][0]  #! unchecked-index

def by_a_fixed_word(books):
    [line for line in memory_report() if "Total" in line][0]  #! unchecked-index
    [name for name in os.listdir() if "notes" in name][0]  #! first-of-maybe-empty
    [book for book in books if book.state == "lent"][0]  #! first-of-maybe-empty

def set_before(song):
    os.environ.setdefault("SHELF", "a")
    return os.getenv("SHELF").upper(), "Title" in song and song.tags.get("Title").text

def _private(books):
    return books[0], 1 / len(books)

def typed(node: Element, names: list[str]):
    node[0]
    names[0]  #! unchecked-index

def no_mapping(shelf: Shelf, books: dict, key):
    shelf.get(key).title, Shelf().get(key).title, Book.get(key).title
    return books.get(key).title  #! unchecked-index

async def no_mapping_is_awaited(page, url):
    return (await page.get(url)).body

def plain(book):
    json.dumps(book, ensure_ascii=False).encode("ascii")  #! locale-encoding
    return json.dumps(book).encode("ascii"), sys.version.split()[0]

def related(author, db):
    author.books.first().title  #! maybe-null-used
    db.execute(query_for(author))
    return db.fetchone()["title"]  #! maybe-null-used

mean = sum(pages) / len(pages)
"""

WHOSE_TEXT = r"""
import re, sys
import httpx
from urllib.parse import unquote

def given(title, lines, book, path):
    re.search("[0-9]", title.strip().lower()).group()  #! maybe-null-used
    re.search("[0-9]", book.title).group()  #! maybe-null-used
    for line in lines:
        re.findall("[0-9]", line)[0]  #! first-of-maybe-empty
    with open(path, encoding="utf-8") as notes:
        re.search("[0-9]", notes.read()).group()  #! maybe-null-used

def _received(page, browser):
    re.search("[0-9]", httpx.get(page).json()["title"]).group()  #! maybe-null-used
    re.search("[0-9]", browser.get(page).text).group()  #! maybe-null-used
    re.search("[0-9]", unquote(request.GET.get("q"))).group()  #! maybe-null-used
    re.search("[0-9]", sys.argv[1]).group()  #! maybe-null-used

def _own(title, book):
    re.search("[0-9]", title).group()  #! unchecked-index
    re.search("[0-9]", label_of(book)).group()  #! unchecked-index
    re.search("[0-9]", open("VERSION", encoding="utf-8").read()).group()  #! unchecked-index

class Shelf:
    def labels(self, title, node, pairs):
        re.search("[0-9]", title).group()  #! maybe-null-used
        re.search("[0-9]", self.label).group()  #! unchecked-index
        re.search("[0-9]", node.value).group()  #! unchecked-index
        for label, _ in pairs:
            re.search("[0-9]", label).group()  #! unchecked-index

def make_app(app):
    @app.get("/<title>")
    def show(title):
        return re.search("[0-9]", title).group()  #! maybe-null-used

    def helper(title):
        return re.search("[0-9]", title).group()  #! unchecked-index

def made_to_fit(text, shelf):
    re.match(f"{shelf}-(.+)", text).group(1)  #! unchecked-index
    attempt(lambda: re.match("[0-9]", text).group())  #! unchecked-index
    for price in re.findall("EUR [0-9]+", text):
        re.match("EUR (.+)", price).group(1)  #! unchecked-index

def vetted(line, code, title):
    if line.startswith("ISBN"):
        re.match("ISBN(.+)", line).group(1)  #! unchecked-index
    else:
        re.match("[0-9]", line).group()  #! maybe-null-used
    if "-" not in code or not title.strip():
        return None
    re.search("-(.*)", code).group(1)  #! unchecked-index
    re.search("[0-9]", title).group()  #! maybe-null-used

def vetted_by_a_search(text):
    found = re.match("by [A-Z]", text)
    if found is None:
        return None
    return re.match("by (.+)", text).group(1)  #! unchecked-index

def polled(url):
    while True:
        page = httpx.get(url).text
        if "Ready" in page:
            break
    return re.search("Ready: (.+)", page).group(1)  #! unchecked-index

def decided_by_a_class(shelf):
    re.search("[0-9]", shelf.describe()).group()  #! unchecked-index
    re.search("[0-9]", shelf[chosen]).group()  #! unchecked-index
    re.search("[0-9]", shelf.room.name).group()  #! unchecked-index

def announced(reply):
    code = re.search("code=([0-9]+)", reply).group(1)  #! maybe-null-used
    if code == "200":
        re.search("next=(.+)", reply).group(1)  #! unchecked-index

@logs_errors
def wrapped(title):
    return re.search("[0-9]", title).group()  #! unchecked-index

def routed(request):
    return re.match("/books/(.*)", request.path).group(1)  #! unchecked-index

def tests_its_own(answer, hits):
    for hit in hits:
        if "ISBN" not in answer:
            return hit.strip()[0]  #! maybe-empty-string

answer = input()
hits = re.findall("[0-9]", answer)
if verbose:
    hits[0]  #! first-of-maybe-empty

def elements(root):
    return root.findall("book")[0]  #! unchecked-index

def by_state(lines):
    in_index = False
    for line in lines:
        if line.strip():
            re.match("[0-9]", line).group()  #! maybe-null-used
        if in_index:
            re.match("[a-z]", line).group()  #! unchecked-index
        in_index = is_heading(line)
"""

WHOSE_KEY = """
import glob, os

def given(db, isbn, reader):
    Book.query.filter(Book.isbn == isbn).first().title  #! maybe-null-used
    Card.query.filter_by(reader_id=reader.id).first().number  #! maybe-null-used
    db.ask("SELECT value FROM settings WHERE name = ?", [isbn]).fetchone()[0]  #! maybe-null-used
    Book.query.filter_by(state="lent").first().title  #! maybe-null-used

def own(request, loan):
    Book.query.filter_by(id=loan.book_id).first().title  #! unchecked-index
    Card.objects.filter(reader=request.user)[0]  #! unchecked-index
    Loan.objects.filter(reader=request.user).order_by("-day")[0]  #! first-of-maybe-empty
    for row in overdue():
        Book.query.filter_by(isbn=row.isbn).first().title  #! unchecked-index

def beside_its_own(self, isbn):
    Copy.query.filter_by(isbn=isbn, shelf=self.id).first().state  #! unchecked-index
    self.cursor.fetchall()[0]  #! unchecked-index

def view(request, isbn):
    Loan.objects.filter(isbn=isbn, reader=request.user).first().day  #! maybe-null-used

os.listdir("covers")[0]  #! unchecked-index

def installed(cur):
    Library.query.first().name  #! unchecked-index
    Library.query.order_by(Library.id).first().name  #! unchecked-index
    Loan.query.order_by(Loan.day).first().day  #! maybe-null-used
    Loan.objects.order_by("-id").first().day  #! maybe-null-used
    Role.query.filter_by(name="reader").first().id  #! unchecked-index
    Role.query.filter(Role.code == roles.READER).first().id  #! unchecked-index
    LibrarySettings.objects.first().fine  #! unchecked-index
    cur.execute("SELECT days FROM terms WHERE id = 1")
    cur.fetchone()[0]  #! unchecked-index

def just_written(cur, isbn):
    Book.query.filter_by(isbn=isbn).first().title  #! maybe-null-used
    cur.execute("INSERT INTO books (isbn) VALUES (?)", [isbn])
    cur.execute("SELECT id FROM books WHERE isbn = ?", [isbn])
    return cur.fetchone()[0]  #! unchecked-index

def just_saved(form):
    form.save()
    return Book.objects.order_by("-id").first().id  #! unchecked-index

def counted_in_a_loop(cur):
    rows, late = cur.fetchall(), 0
    for row in rows:
        late += row.is_late
    if late:
        return rows[0]  #! unchecked-index

def summed(reader):
    return list(Loan.objects.filter(reader=reader).aggregate(fine=Sum("fine")).values())[0]

def held_by_a_helper(isbn):
    book = Book.query.filter_by(isbn=isbn).first()
    valid_book(book)
    return book.title

def asked_first(isbn):
    if not is_in_stock(isbn):
        raise LookupError(isbn)
    return Book.query.filter_by(isbn=isbn).first().title  #! unchecked-index

def asked_twice(cur, isbn):
    book = Book.query.filter_by(isbn=isbn).first()
    row = cur.fetchone()
    if book and row:
        Book.query.filter_by(isbn=isbn).first().title
        cur.fetchone()[0]  #! maybe-null-used

def joined(report):
    for loan in report["loans"]:
        isbn = loan["isbn"]
        [book for book in report["books"] if book["isbn"] == isbn][0]  #! unchecked-index

def folders(folder, archive):
    glob.glob(os.path.join(folder, "*.epub"))[0]  #! first-of-maybe-empty
    os.listdir(work_folder())[0]  #! unchecked-index
    archive.extractall(folder)
    os.listdir(folder)[0]  #! unchecked-index
    os.getenv("PATH").split(":")  #! unchecked-index

class Shelf:
    def find(self, title):
        [book for book in self.books if book.title == title][0]  #! first-of-maybe-empty
        [book for book in self.books if book.is_index][0]  #! unchecked-index
"""

SAMPLES = {
    "whose-text": {"app.py": WHOSE_TEXT},
    "whose-key": {"app.py": WHOSE_KEY},
    "empty": {"app.py": EMPTY},
    "null": {"app.py": NULL},
    "calls": {"app.py": CALLS},
    "known-to-be-there": {"app.py": KNOWN_TO_BE_THERE},
}
