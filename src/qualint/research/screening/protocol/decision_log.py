"""The decision log, which records approvals. Diverga reads and writes it too."""

import re
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import yaml

from qualint.errors import UnreadableFileError
from qualint.parsing.document import Document, ParseError
from qualint.parsing.yaml import parse_yaml
from qualint.research.screening.hashing import now
from qualint.research.screening.protocol.choices import Choices, load_yaml
from qualint.research.screening.protocol.criteria import Criteria
from qualint.research.screening.protocol.scope import Scope
from qualint.workspace.files import read_file, write_atomically
from qualint.workspace.text import Decoded, decode

SOURCES = "SCH_DATABASE_SELECTION"
CRITERIA = "SCH_SCREENING_CRITERIA"

Entry = dict[str, Any]
_Detail = TypeVar("_Detail", Choices, Scope)


class DecisionLog:
    """Other tools read any entry as a pass, so only approvals are ever written."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._document = load_yaml(path) if path.exists() else parse_yaml("")
        data = {} if self._document.data is None else self._document.data
        if not isinstance(data, dict) or not isinstance(data.get("decisions"), list | None):
            raise UnreadableFileError(str(path), "must be a mapping whose `decisions` is a list")
        self._data: dict[str, Any] = data
        self._entries: list[Any] = data.get("decisions") or []

    def passed(self, checkpoint: str) -> bool:
        return bool(self._latest(checkpoint)) or checkpoint in self._completed()

    def missing(self) -> list[str]:
        """A message for each checkpoint that has not been passed."""
        return [
            f"The {subject} are not approved ({checkpoint})."
            for subject, checkpoint in (("sources", SOURCES), ("criteria", CRITERIA))
            if not self.passed(checkpoint)
        ]

    def approval_problems(self, criteria: Criteria) -> list[str]:
        """Why a run with these criteria may not start."""
        latest = self._latest(CRITERIA)
        if latest.get("criteria_hash") in (None, criteria.fingerprint):
            return self.missing()
        changed = (
            "The question, criteria or thresholds have changed since they were approved "
            f"({CRITERIA})."
        )
        return [*self.missing(), changed, *_differences(latest.get("criteria"), criteria)]

    @property
    def approved_flags(self) -> Choices:
        """The flags of the latest approval, so that a run need not repeat them."""
        return self._detail("options", Choices)

    @property
    def approved_scope(self) -> Scope | None:
        """None if an earlier version wrote the approval. Another tool's has no limits."""
        latest = self._latest(CRITERIA)
        is_older = "criteria_hash" in latest and "scope" not in latest
        return None if is_older else self._detail("scope", Scope)

    def _detail(self, key: str, kind: type[_Detail]) -> _Detail:
        try:
            return msgspec.convert(self._latest(CRITERIA).get(key, {}), kind)
        except msgspec.ValidationError as error:
            cause = f"`{key}` in the latest {CRITERIA} entry is invalid: {error}"
            raise UnreadableFileError(str(self.path), cause) from error

    def approve(
        self, criteria: Criteria, flags: Choices, scope: Scope, sources: str | None, rationale: str
    ) -> None:
        """`sources` names the databases, if they need a new approval too."""
        entries = []
        if sources:
            entries.append(self._entry(1, SOURCES, sources, rationale))
        selected = (
            f"{criteria.project_type}: include at {criteria.auto_include} or more, "
            f"exclude below {criteria.auto_exclude}"
        )
        details = {"criteria_hash": criteria.fingerprint, "criteria": criteria, "options": flags}
        details["scope"] = scope
        entry = self._entry(len(entries) + 1, CRITERIA, selected, rationale)
        self._append([*entries, entry | msgspec.json.decode(msgspec.json.encode(details))])

    def _entry(self, offset: int, checkpoint: str, selected: str, rationale: str) -> Entry:
        return {
            "decision_id": f"DEV_{len(self._entries) + offset:03}",
            "checkpoint_id": checkpoint,
            "timestamp": now(),  # PyYAML quotes it, and Diverga needs it as text
            "selected": selected,
            "rationale": rationale,
            "version": 1,
        }

    def _append(self, entries: list[Entry]) -> None:
        """Add lines, so that comments and layout stay. A log in flow style is rewritten."""
        wanted = self._data | {"decisions": [*self._entries, *entries]}
        text = _with_entries(self._document, entries)
        if not _holds(text, wanted):
            text = _dump(wanted)
        saved = decode(read_file(self.path)) if self.path.exists() else Decoded("", "utf-8")
        text = text.replace("\n", saved.newline)
        write_atomically(self.path, saved.encode(text) if saved.mark else text)

    def _latest(self, checkpoint: str) -> Entry:
        mappings = (entry for entry in reversed(self._entries) if isinstance(entry, dict))
        return next((entry for entry in mappings if _checkpoint_of(entry) == checkpoint), {})

    def _completed(self) -> list[object]:
        path = self.path.with_name("checkpoints.yaml")
        data = load_yaml(path).data if path.exists() else None
        groups = data.get("checkpoints") if isinstance(data, dict) else None
        lists = groups.values() if isinstance(groups, dict) else [groups]
        items = [item for group in lists if isinstance(group, list) for item in group]
        return [_checkpoint_of(item) for item in items if _is_completed(item)]


def _differences(approved: object, criteria: Criteria) -> list[str]:
    before = approved if isinstance(approved, dict) else {}
    return [
        f"  {name} was {before[name]!r}, and is now {value!r}"
        for name, value in msgspec.json.decode(msgspec.json.encode(criteria)).items()
        if before.get(name, value) != value
    ]


def _checkpoint_of(entry: Entry) -> object:
    return entry.get("checkpoint_id", entry.get("id"))


def _is_completed(item: object) -> bool:
    return isinstance(item, dict) and item.get("status") == "completed"


def _with_entries(document: Document, entries: list[Entry]) -> str:
    text = (
        document.text if document.text.endswith("\n") or not document.text else document.text + "\n"
    )
    key, value = document.key_span(["decisions"]), document.value_span(["decisions"])
    if key is None or value is None:
        return text + _dump({"decisions": entries})
    if document.data["decisions"]:
        end, indent = text.index("\n", value.end - 1) + 1, value.column - 1
    else:
        text = f"{text[: key.end]}:{text[value.end :]}"  # drop a `[]` or `null`
        end, indent = text.index("\n", key.end) + 1, key.column - 1
    return text[:end] + re.sub(r"(?m)^(?=.)", " " * indent, _dump(entries)) + text[end:]


class _Dumper(yaml.SafeDumper):
    """Also quotes text that only YAML 1.2 reads as a number, such as the hash `12345e67`."""


_Dumper.add_implicit_resolver(
    "tag:yaml.org,2002:float",
    re.compile(r"[-+]?[\d.]+(?:[eE][-+]?\d+)?$|0o[0-7]+$"),
    list("-+.0123456789"),
)


def _dump(data: object) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1_000_000)


def _holds(text: str, data: object) -> bool:
    try:
        return bool(parse_yaml(text).data == data)
    except ParseError:
        return False
