"""A document's value is its whole `documentInfo`, since that is what a write replaces."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

Document = Mapping[str, Any]

_NATIVE = {"sourceType": "NATIVE"}
_ASKED_FOR = ("title", "status", "contents", "relatedAssets", "relatedDocuments")
SHARED_FOLDER = "urn:li:document:__system_shared_documents"
"""Upstream makes it at its first save, and changes only the documents that are in it."""
LABEL_ASPECTS = ("globalTags", "subTypes", "documentSettings")
"""The other aspects that `save_document` replaces."""


def saved_document(
    title: str, text: str, assets: Sequence[str] = (), documents: Sequence[str] = ()
) -> Document:
    """What upstream's `save_document` asks for. It always publishes."""
    return {
        "title": title,
        "status": {"state": "PUBLISHED"},
        "contents": {"text": text},
        "relatedAssets": [{"asset": urn} for urn in assets],
        "relatedDocuments": [{"document": urn} for urn in documents],
    }


def stamped(document: Document, actor: str, at: datetime) -> Document:
    stamp = {"time": int(at.timestamp() * 1000), "actor": actor}
    return {"created": stamp, **document, "lastModified": stamp}


def saved_labels(document_type: str, topics: Sequence[str]) -> dict[str, list[str]]:
    """By aspect, what `save_document` leaves there. With no topics it does not touch the tags."""
    tags = {"globalTags": [f"urn:li:tag:{each}" for each in topics]} if topics else {}
    return {"subTypes": [document_type], "documentSettings": [], **tags}


def labels_in(aspects: Mapping[str, Mapping[str, Any]]) -> dict[str, list[str]]:
    """In the shape of `saved_labels`."""
    is_shown = aspects.get("documentSettings", {}).get("showInGlobalContext", True)
    return {
        "globalTags": [each["tag"] for each in aspects.get("globalTags", {}).get("tags", ())],
        "subTypes": list(aspects.get("subTypes", {}).get("typeNames", ())),
        "documentSettings": [] if is_shown else ["hidden"],
    }


def is_saved(asked: Document, stored: Document) -> bool:
    """Upstream chooses the folder and resets the other fields, so those are not compared."""
    one, other = (
        {name: each[name] for name in _ASKED_FOR & each.keys()} for each in (asked, stored)
    )
    return text_in(one) == text_in(other) and beside_text(one) == beside_text(other)


def reset_by_saving(document: Document) -> set[str]:
    """The fields that a save does not ask for, each with its value."""
    fields = beside_text(document).items()
    return {json.dumps(each, sort_keys=True) for each in fields if each[0] not in _ASKED_FOR}


def is_blank(document: Document) -> bool:
    return not (text_in(document) or document.get("title") or assets_of(document))


def blanked(document: Document) -> Document:
    """What is left of a new document after its revert. It stays in its folder."""
    kept = {name: each for name, each in document.items() if name not in _ASKED_FOR}
    return kept | {"status": {"state": "UNPUBLISHED"}, "contents": {"text": ""}}


def text_in(document: Document) -> str:
    return str(document.get("contents", {}).get("text") or "")


def assets_of(document: Document) -> list[str]:
    return sorted({each["asset"] for each in document.get("relatedAssets") or ()})


def beside_text(document: Document) -> dict[str, Any]:
    """All else that it says, without its stamps and the defaults that a writer may leave out."""
    said = {
        **document,
        "relatedAssets": assets_of(document),
        "relatedDocuments": sorted({e["document"] for e in document.get("relatedDocuments") or ()}),
    }
    others = said.keys() - {"contents", "created", "lastModified"}
    return {name: said[name] for name in others if said[name] and said[name] != _NATIVE}
