"""How often `sources verify` rejects a correct reference, and how often it catches a false one.

    python -m benchmarks.verification --duplicates RECORDS.csv.gz GROUPS.csv
    python -m benchmarks.verification --recorded FOLDER

No live service is called: the works are served by the tests' loopback server.

With --duplicates, the first record of each group is what the registry has, and the others, which
other databases wrote, are the references. RECORDS has the columns ID, title, author, year and
journal; each row of GROUPS lists the ids of one work. With --recorded, FOLDER holds replies of
Crossref, DataCite and Semantic Scholar as {"body": ...}, and each work in them is cited as it is.
Either way, every reference is written in four styles, with and without its DOI.
"""

import argparse
import csv
import gzip
import json
import random
import re
import tempfile
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from tests.research.services import running
from tests.support import Repo

ACCENTS = {"\u0300": "`", "\u0301": "'", "\u0302": "^", "\u0303": "~", "\u0308": '"'}


@dataclass(frozen=True)
class Cited:
    title: str
    authors: tuple[tuple[str, str], ...]  # family and given names
    year: int | None
    venue: str
    doi: str | None


Known = dict[str, dict[str, dict]]  # each service's records, by the id that it is asked for


def as_item(work: Cited) -> dict:
    return {
        "DOI": work.doi,
        "type": "journal-article",
        "title": [work.title],
        "author": [{"family": family, "given": given} for family, given in work.authors],
        "container-title": [work.venue],
        "issued": {"date-parts": [[work.year]]},
        "is-referenced-by-count": 1,
    }


def from_row(row: dict, doi: str) -> Cited:
    names = (name.partition(",") for name in row["author"].split(" and ") if name not in ("", "NA"))
    authors = tuple((family.strip(), given.strip()) for family, _, given in names)
    year = int(row["year"]) if row["year"].isdigit() else None
    return Cited(row["title"], authors, year, row["journal"], doi)


def duplicates(records: Path, groups: Path) -> tuple[Known, list[Cited]]:
    with gzip.open(records, "rt", encoding="utf-8", errors="replace") as file:
        rows = {row["ID"]: row for row in csv.DictReader(file)}
    items, cited = [], []
    for number, line in enumerate(groups.read_text(encoding="utf-8").splitlines()[1:]):
        first, *others = (
            from_row(rows[i], f"10.5555/w{number}") for i in line.strip('"').split(";")
        )
        items.append(as_item(first))
        cited += others
    return {"crossref": {item["DOI"]: item for item in items}}, cited


def from_item(item: dict) -> Cited:
    people = item.get("author") or item.get("editor") or ()
    title = ": ".join([item["title"][0], *item.get("subtitle", ())[:1]])
    return Cited(
        " ".join(re.sub(r"</?[\w:]+[^<>]*>", "", title).split()),
        tuple((one.get("family") or one.get("name", ""), one.get("given", "")) for one in people),
        (item.get("published-print") or item["issued"])["date-parts"][0][0],
        next(iter(item.get("short-container-title") or item.get("container-title") or ()), ""),
        item["DOI"],
    )


def from_datacite(record: dict) -> Cited:
    names = (one["name"].partition(", ") for one in record["creators"])
    authors = tuple((family, given) for family, _, given in names)
    title = record["titles"][0]["title"]
    return Cited(title, authors, record["publicationYear"], "", record["doi"])


def from_paper(paper: dict) -> Cited:
    names = (one["name"].rpartition(" ") for one in paper["authors"])
    authors = tuple((family, given) for given, _, family in names)
    return Cited(paper["title"], authors, paper["year"], paper["venue"], None)


def replies(folder: Path, service: str) -> list:
    exchanges = (json.loads(file.read_bytes()) for file in sorted(folder.glob(f"{service}*")))
    return [exchange["body"] for exchange in exchanges if exchange["status"] == 200]


def recorded_items(folder: Path) -> list[dict]:
    messages = [body["message"] for body in replies(folder, "crossref")]
    return [item for message in messages for item in message.get("items", [message])]


def recorded_papers(folder: Path) -> list[dict]:
    batches = (body for body in replies(folder, "semanticscholar") if isinstance(body, list))
    return [paper for batch in batches for paper in batch if paper]


def recorded(folder: Path) -> tuple[Known, list[Cited]]:
    items, papers = recorded_items(folder), recorded_papers(folder)
    records = [body["data"]["attributes"] for body in replies(folder, "datacite")]
    known = {
        "crossref": {item["DOI"].lower(): item for item in items},
        "datacite": {record["doi"]: record for record in records},
        "semantic_scholar": {paper["paperId"]: paper for paper in papers},
    }
    cited = [from_item(item) for item in items if item.get("title") and "issued" in item]
    return known, [*cited, *map(from_datacite, records), *map(from_paper, papers)]


def tex(text: str) -> str:
    plain = unicodedata.normalize("NFD", re.sub(r"[{}\\]", "", text).replace("$", "\\$"))
    escaped = re.sub(
        f"(\\w)([{''.join(ACCENTS)}])", lambda m: f"{{\\{ACCENTS[m[2]]}{m[1]}}}", plain
    )
    return unicodedata.normalize("NFC", escaped)


def initials(given: str, mark: str = "") -> str:
    return "".join(word[0] + mark for word in re.findall(r"\w+", given))


def bibtex(key: str, work: Cited, names: list[str], title: str) -> str:
    fields = {"title": title, "author": " and ".join(names), "journal": work.venue}
    written = {name: tex(value) for name, value in fields.items()}
    written |= {"year": work.year, "doi": work.doi}
    return f"@article{{{key}, {', '.join(f'{k} = {{{v}}}' for k, v in written.items() if v)}}}\n"


def full_bibtex(key: str, work: Cited) -> str:
    return bibtex(key, work, [f"{family}, {given}" for family, given in work.authors], work.title)


def short_bibtex(key: str, work: Cited) -> str:
    """Initials first, "and others" after three names, and no subtitle."""
    names = [f"{initials(given, '. ')}{family}" for family, given in work.authors[:3]]
    main_title = work.title.split(": ")[0]
    title = main_title if len(main_title.split()) > 2 else work.title  # not just "Erratum"
    return bibtex(key, work, names + ["others"] * (len(work.authors) > 3), title)


def vancouver_ris(_key: str, work: Cited) -> str:
    tags = [("TY", "JOUR"), ("TI", f"{work.title}."), ("PY", work.year), ("JO", work.venue)]
    tags += [("AU", f"{family} {initials(given)}") for family, given in work.authors[:6]]
    lines = (f"{tag}  - {value}\n" for tag, value in (*tags, ("DO", work.doi)) if value)
    return "".join(lines) + "ER  - \n"


def csl(key: str, work: Cited) -> str:
    item = as_item(replace(work, title=work.title.title())) | {"id": key, "type": "article-journal"}
    return json.dumps(item)


STYLES = {"full.bib": full_bibtex, "short.bib": short_bibtex, "a.ris": vancouver_ris, "a.json": csl}


def altered(work: Cited, other: Cited, chance: random.Random) -> dict[str, Cited]:
    """The ways in which model-written references go wrong. `other` is another work in the field."""
    words, others = work.title.split(), other.title.split()
    long_words = [at for at, word in enumerate(words) if len(word) > 4] or [0]
    swapped = list(words)
    swapped[chance.choice(long_words)] = max(
        others, key=lambda word: (word not in words, len(word))
    )
    invented = " ".join(words[: len(words) // 2] + others[len(others) // 2 :])
    return {
        "another work's DOI": replace(work, doi=other.doi),
        "invented DOI": replace(work, doi=f"{work.doi}.9"),
        "other authors": replace(work, authors=other.authors),
        "other co-authors": replace(work, authors=work.authors[:1] + other.authors[:3]),
        "one title word changed": replace(work, title=" ".join(swapped)),
        "invented title, real DOI": replace(work, title=invented),
        "invented title, no DOI": replace(work, title=invented, doi=None),
        "other authors, no DOI": replace(work, authors=other.authors, doi=None),
        "year off by 3": replace(work, year=(work.year or 2000) + 3),
        "other venue": replace(work, venue=other.venue),
    }


def verify(known: Known, style: str, works: list[Cited]) -> list[dict]:
    """One result for each work, in order."""
    entries = [STYLES[style](f"k{number}", work) for number, work in enumerate(works)]
    text = "[" + ",\n".join(entries) + "]" if style.endswith(".json") else "".join(entries)
    with tempfile.TemporaryDirectory() as folder, running() as services:
        services.known |= known
        repo = Repo(folder).write({style: text})
        results = repo.json("sources", "verify", style, env=services.environment)["references"]
    if len(results) != len(works):
        raise SystemExit(f"{style}: {len(results)} results for {len(works)} references")
    return sorted(results, key=lambda result: result["line"])


def show(label: str, results: list[dict]) -> None:
    counts = Counter(result["severity"] for result in results)
    shares = (
        f"{counts[s]} {s}s ({counts[s] / max(len(results), 1):.1%})" for s in ("error", "warning")
    )
    print(f"{label:<28}{len(results):>6} references, {', '.join(shares)}", flush=True)


def measure_correct(known: Known, cited: list[Cited], verbose: bool) -> None:
    for label, works in (("with", cited), ("without", [replace(c, doi=None) for c in cited])):
        results = [result for style in STYLES for result in verify(known, style, works)]
        show(f"correct, {label} DOI", results)
        for one in results if verbose else ():
            if one["severity"]:
                print("   ", *map(one.get, ("severity", "path", "title", "status", "differences")))


def measure_altered(known: Known, cited: list[Cited]) -> None:
    chance, by_kind = random.Random(1), defaultdict(list)
    with_doi = [work for work in cited if work.doi and work.authors]
    for work in chance.sample(with_doi, min(len(with_doi), 200)):
        unlike = [one for one in with_doi if one.venue not in ("", work.venue)]
        for kind, wrong in altered(work, chance.choice(unlike), chance).items():
            by_kind[kind].append(wrong)
    for kind, works in by_kind.items():
        show(kind, verify(known, "full.bib", works))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    data = parser.add_mutually_exclusive_group(required=True)
    data.add_argument("--duplicates", nargs=2, type=Path, metavar=("RECORDS", "GROUPS"))
    data.add_argument("--recorded", type=Path, metavar="FOLDER")
    parser.add_argument("--verbose", action="store_true", help="list the correct ones it flags")
    parser.add_argument("--sample", type=int, default=500, help="the most references to use")
    arguments = parser.parse_args()
    known, cited = (
        recorded(arguments.recorded) if arguments.recorded else duplicates(*arguments.duplicates)
    )
    cited = random.Random(1).sample(cited, min(len(cited), arguments.sample))
    print(f"{sum(map(len, known.values()))} works, {len(cited)} references")
    measure_correct(known, cited, arguments.verbose)
    measure_altered(known, cited)


if __name__ == "__main__":
    main()
