"""CodeMeta and RO-Crate, which share the schema.org vocabulary. A `@context` is never fetched."""

from collections.abc import Callable

from qualint.research.formats import tree
from qualint.research.formats.draft import Draft, collect
from qualint.research.formats.tree import Part
from qualint.research.identifiers import is_placeholder_doi, is_public_url
from qualint.research.record import Format, Problem, ProblemKind, Reading

_KEYS = {
    "title": ["name", "title"],
    "date": ["datePublished"],
    "type": ["@type", "type"],
    "identifier": ["identifier", "@id", "id", "sameAs"],
    "urls": ["codeRepository", "codeRepository/@id", "url", "url/@id", "downloadUrl"],
    "abstract": ["description"],
    "provenance": ["version", "softwareVersion"],
}
_IDENTIFIER_KEYS = {"identifier": ["value", "@id", "id", "url"]}
_LINKS = ("referencePublication", "citation", "isBasedOn", "isPartOf", "references", "related")
_DESCRIPTORS = ("ro-crate-metadata.json", "ro-crate-metadata.jsonld")


def read_codemeta(path: str, works: list[Part]) -> Reading:
    drafts = (_draft(path, Format.CODEMETA, work, lambda part: part) for work in works)
    return collect(Format.CODEMETA, drafts)


def read_crate(path: str, top: Part) -> Reading:
    nodes = {_id(node): node for node in top.find("@graph") if isinstance(node.data, dict)}
    root = _root(nodes)
    if root is None:
        message = "No node of `@graph` is the one that the crate's `about` names."
        problem = Problem(ProblemKind.MALFORMED_ENTRY, top.child("@graph").line, message)
        return Reading(Format.RO_CRATE, problems=(problem,))

    def resolved(part: Part) -> Part:
        return nodes.get(_id(part), part) if _id(part) and len(part.data) == 1 else part

    return collect(Format.RO_CRATE, [_draft(path, Format.RO_CRATE, root, resolved)])


def _id(node: Part) -> str:
    return node.text("@id", "id")


def _root(nodes: dict[str, Part]) -> Part | None:
    descriptors = [node for name, node in nodes.items() if name.endswith(_DESCRIPTORS)]
    for descriptor in descriptors or nodes.values():
        if (about := descriptor.text("about/@id", "about/id", "about")) and about in nodes:
            return nodes[about]
    # Plain JSON-LD has no descriptor, and lists its subject first.
    return nodes.get("./") or (None if descriptors else next(iter(nodes.values()), None))


def _draft(path: str, origin: Format, work: Part, resolved: Callable[[Part], Part]) -> Draft:
    draft = tree.start_draft(path, origin, work)
    draft.fill(_KEYS, work.values)
    _add_identifiers(draft, work, resolved)
    keywords = work.values("keywords")
    for keyword in keywords:
        draft.add("keywords" if len(keywords) > 1 else "keyword_list", keyword)
    people = map(resolved, work.find("author") or work.find("creator", "agents"))
    tree.add_people(draft, (person for person in people if not _is_role(person)))
    tree.add_licences(draft, map(resolved, work.find("license") or work.find("licenseId")))
    tree.add_links(draft, work, *_LINKS)
    return draft


def _add_identifiers(draft: Draft, work: Part, resolved: Callable[[Part], Part]) -> None:
    for identifier in work.find("identifier"):
        draft.fill(_IDENTIFIER_KEYS, resolved(identifier).values)
    for value in work.values("@id", "id", "identifier"):
        if is_placeholder_doi(value.text):
            draft.add("doi", value)
        elif is_public_url(value.text):
            draft.add("urls", value)


def _is_role(person: Part) -> bool:
    return person.text("@type", "type").endswith("Role")
