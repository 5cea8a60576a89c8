"""Duplicates found and false merges on labelled searches, and the time that a large one takes.

    python benchmarks/deduplication.py FOLDER [--errors] [--scale 100000]

For each export NAME.EXT, FOLDER has NAME-groups.csv. Each of its rows lists the ids of one
publication, joined by `;`. The data folder of bib-dedupe has sets in this form. A set whose labels
only mark the records that have a duplicate has NAME-marked.txt instead, with one id on each line.
"""

import argparse
import csv
import random
import resource
import time
from collections import Counter
from pathlib import Path

from msgspec import structs

from qualint.research.screening.duplicates.grouping import Match, deduplicate
from qualint.research.screening.intake.collection import read_export
from qualint.research.screening.intake.papers import Paper, papers_from


def read_records(labels_file: Path) -> list[Paper]:
    path = next(labels_file.parent.glob(labels_file.name.rpartition("-")[0] + ".*"))
    return papers_from(read_export(path, path.name).records)


def read_set(groups_file: Path) -> tuple[list[Paper], dict[str, str]]:
    """The records, and the publication that each belongs to."""
    records = read_records(groups_file)
    with groups_file.open(encoding="utf-8", newline="") as stream:
        rows = [row["merged_ids"] for row in csv.DictReader(stream)]
    labels = {name: row for row in rows for name in row.split(";")}
    return records, {r.id: labels.get(r.record.id or "", r.id) for r in records}


def measure(records: list[Paper], truth: dict[str, str], show_errors: bool) -> Counter[str]:
    """A paper that holds n publications counts as n - 1 false merges."""
    papers, matches = deduplicate(records)
    false = sum(len({truth[name] for name in paper.ids}) - 1 for paper in papers)
    doubtful = [match for match in matches if match.doubtful]
    if show_errors:
        print_errors(records, matches, truth)
    return Counter(
        records=len(records),
        duplicates=len(records) - len(set(truth.values())),
        found=len(records) - len(papers) - false,
        false=false,
        doubtful=len(doubtful),
        doubtful_true=sum(truth[m.kept_id] == truth[m.other_id] for m in doubtful),
    )


def print_errors(records: list[Paper], matches: list[Match], truth: dict[str, str]) -> None:
    by_id = {paper.id: paper.record for paper in records}
    for match in matches:
        if match.merged != (truth[match.kept_id] == truth[match.other_id]):
            print("FALSE MERGE" if match.merged else "MISSED", match.reason)
            for record in (by_id[match.kept_id], by_id[match.other_id]):
                place = (record.year, record.venue, record.volume, record.issue, record.pages)
                print("   ", record.title, record.author_names[:2], *place, sep=" | ")


def show(name: str, counts: Counter[str]) -> None:
    print(
        f"{name}: {counts['records']} records; found {counts['found']} of {counts['duplicates']} "
        f"({counts['found'] / counts['duplicates']:.1%}); {counts['false']} false merges; "
        f"{counts['doubtful']} doubtful pairs, {counts['doubtful_true']} of them duplicates",
        flush=True,
    )


def show_marked(marks_file: Path) -> None:
    """These labels cannot show a false merge of two marked records."""
    records, marked = read_records(marks_file), set(marks_file.read_text("utf-8").split())
    in_merges = {name for paper in deduplicate(records)[0] if paper.ids[1:] for name in paper.ids}
    merged = {paper.record.id for paper in records if paper.id in in_merges}
    print(
        f"{marks_file.name}: {len(records)} records; merged {len(merged & marked)} of "
        f"{len(marked)} marked records, and {len(merged - marked)} unmarked ones"
    )


def time_at_scale(records: list[Paper], size: int) -> None:
    """Copies of the sets, each with its titles' words swapped for others and its years moved."""
    words = sorted({word for record in records for word in record.title.split()})
    copies = []
    for number in range(size // max(len(records), 1) + 1):
        swap = dict(zip(words, random.Random(number).sample(words, len(words)), strict=True))
        for paper in records:
            title = " ".join(swap[word] if len(word) > 6 else word for word in paper.title.split())
            changes = {"year": (paper.record.year or 2000) - 2 * number, "doi": None}
            copies.append(structs.replace(paper.record, title=title, **changes))
    papers = papers_from(copies[:size])
    started = time.process_time()
    deduplicate(papers)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(f"{size} records: {time.process_time() - started:.0f} s of CPU, {megabytes} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--errors", action="store_true", help="print each wrong pair")
    parser.add_argument("--scale", type=int, help="also time this many records")
    given = parser.parse_args()
    total: Counter[str] = Counter()
    everything = []
    for path in sorted(given.folder.glob("*-groups.csv")):
        records, truth = read_set(path)
        counts = measure(records, truth, given.errors)
        show(path.name.removesuffix("-groups.csv"), counts)
        total.update(counts)
        everything += records
    show("total", total)
    for path in sorted(given.folder.glob("*-marked.txt")):
        show_marked(path)
    if given.scale:
        time_at_scale(everything, given.scale)


if __name__ == "__main__":
    main()
