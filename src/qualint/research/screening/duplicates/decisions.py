"""Merges and splits that people have decided. They are applied on top of the automatic matching."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import structs

from qualint.errors import UnreadableFileError
from qualint.research.screening.csv_files import LogFile, Row
from qualint.research.screening.duplicates.grouping import IdPair, Match, deduplicate
from qualint.research.screening.hashing import now
from qualint.research.screening.intake.collection import Collection
from qualint.research.screening.intake.papers import Paper, merge
from qualint.research.screening.layout import DUPLICATE_DECISIONS, ProjectLayout

_COLUMNS = ("decision", "first_id", "first_title", "second_id", "second_title", "decided_at")
_MERGED = {"merge": True, "split": False}
_MERGED_BY_A_PERSON, _SPLIT_BY_A_PERSON = "merged by a person", "split by a person"


class PairDecision(NamedTuple):
    time: str
    ids: IdPair
    merged: bool


def decision_file(layout: ProjectLayout, reviewer: str | None) -> LogFile:
    return LogFile(layout.folder_of(reviewer) / DUPLICATE_DECISIONS, _COLUMNS)


def decision_row(first: Paper, second: Paper, merged: bool) -> Row:
    cells = ("merge" if merged else "split", first.id, first.title, second.id, second.title, now())
    return dict(zip(_COLUMNS, cells, strict=True))


def read_decisions(layout: ProjectLayout) -> list[PairDecision]:
    """Everyone's latest decision on each pair, oldest first."""
    files = [decision_file(layout, name) for name in (None, *layout.reviewers())]
    found = sorted((each for file in files for each in _read(file)), key=lambda each: each.time)
    latest = {each.ids: each for each in found}
    return [each for each in found if latest[each.ids] is each]


def _read(file: LogFile) -> Iterator[PairDecision]:
    for line, row in file.read():
        word = row.get("decision", "").strip().casefold()
        ids = frozenset(row.get(column, "").strip() for column in ("first_id", "second_id"))
        if word not in _MERGED or len(ids - {""}) != 2:
            cause = f"line {line} needs two different ids and a `decision` of `merge` or `split`"
            raise UnreadableFileError(str(file.path), cause, line)
        yield PairDecision(row.get("decided_at", ""), ids, _MERGED[word])


def apply_decisions(collection: Collection, decisions: Sequence[PairDecision]) -> Collection:
    """A decision about a record that is not in the collection waits until the record returns."""
    if not decisions:
        return collection
    splits = [each.ids for each in decisions if not each.merged]
    collection = _with_merges(_with_splits(collection, splits), decisions)
    owner = {name: paper.id for paper in collection.papers for name in paper.ids}
    return structs.replace(collection, matches=list(_marked(collection.matches, decisions, owner)))


def _marked(
    matches: Sequence[Match], decisions: Sequence[PairDecision], owner: dict[str, str]
) -> Iterator[Match]:
    """Marks what people have decided, and drops near matches that are now one paper."""
    merged = {each.ids for each in decisions if each.merged}
    kept_apart = {frozenset(map(owner.get, each.ids)) for each in decisions if not each.merged}
    for match in matches:
        papers = frozenset(map(owner.get, match.ids))
        is_decided = match.ids in merged if match.merged else papers in kept_apart
        if match.merged or len(papers) > 1:
            yield (
                structs.replace(match, doubtful=False, decided_by="human") if is_decided else match
            )


def _with_splits(collection: Collection, splits: Sequence[IdPair]) -> Collection:
    records = {record.id: record for record in collection.merged_records}
    to_split = frozenset[str]().union(*splits)
    papers, matches, split_off = [], collection.matches, list(collection.split_off)
    for paper in collection.papers:
        pieces = [paper]
        if len(to_split.intersection(paper.ids)) > 1 and paper.id in records:
            pieces, found = deduplicate([records[name] for name in paper.ids], splits)
            matches = _with_new_matches(matches, paper, found, splits)
        papers += pieces
        split_off += [piece.id for piece in pieces[1:]]
    papers = collection.in_input_order(papers)
    return structs.replace(collection, papers=papers, matches=matches, split_off=split_off)


def _with_new_matches(
    matches: Sequence[Match], paper: Paper, found: Sequence[Match], splits: Sequence[IdPair]
) -> list[Match]:
    """Replaces the matches between the paper's own records."""
    others = [match for match in matches if not match.ids.issubset(paper.ids)]
    return others + [
        structs.replace(match, reason=_SPLIT_BY_A_PERSON) if match.ids in splits else match
        for match in found
    ]


def _with_merges(collection: Collection, decisions: Sequence[PairDecision]) -> Collection:
    groups, applied = _merge_groups(collection.papers, decisions)
    records = collection.records_by_id()
    owner = {name: paper for paper in collection.papers for name in paper.ids}
    sides = owner | records  # an older run.json has no separate records
    matches = [
        Match.of(sides[first], sides[second], _MERGED_BY_A_PERSON, merged=True, doubtful=False)
        for first, second in applied
    ]
    return structs.replace(
        collection,
        papers=list(map(merge, groups)),
        matches=collection.matches + matches,
        merged_records=list(records.values()),
        merged_by_people={group[0].id: group for group in groups if group[1:]},
    )


def _merge_groups(
    papers: Sequence[Paper], decisions: Sequence[PairDecision]
) -> tuple[list[list[Paper]], list[tuple[str, ...]]]:
    """The groups of papers, and the pairs that joined them. A newer split overrules a merge."""
    groups = {index: [paper] for index, paper in enumerate(papers)}
    position = {name: index for index, paper in enumerate(papers) for name in paper.ids}
    applied, newer_splits = [], []
    for decision in reversed(decisions):
        if not decision.merged:
            newer_splits.append(decision.ids)
        elif decision.ids <= position.keys():
            pair = tuple(sorted(decision.ids, key=position.__getitem__))
            kept, added = map(position.__getitem__, pair)
            ids = _ids(groups[kept] + groups[added])
            if kept != added and not any(map(ids.issuperset, newer_splits)):
                groups[kept] += groups.pop(added)
                position |= dict.fromkeys(ids, kept)
                applied.append(pair)
    return list(groups.values()), applied


def _ids(papers: Sequence[Paper]) -> set[str]:
    return {name for paper in papers for name in paper.ids}
