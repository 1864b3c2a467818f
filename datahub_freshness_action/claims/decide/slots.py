"""A slot is the smallest thing that one write changes: one description, one tag, one owner.

Many slots share an aspect. These functions read and replace one, and leave the others alone.
"""

import json
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from datahub_freshness_action.claims.decide import documents
from datahub_freshness_action.common.urns import entity_type, parse_field_urn

Kind = Literal["description", "tag", "term", "owner", "domain", "property", "document"]
Aspect = Mapping[str, Any]
Value = Any
"""As the aspect holds it: a text, a whole document, or the slot's entries in a list. None if the
slot is empty."""

COLUMNS = "editableSchemaMetadata"
# By entity type, the aspect and the field that DataHub's web app edits.
_DESCRIPTIONS = {
    "dataset": ("editableDatasetProperties", "description"),
    "container": ("editableContainerProperties", "description"),
    "domain": ("domainProperties", "description"),
    "glossaryTerm": ("glossaryTermInfo", "definition"),
    "glossaryNode": ("glossaryNodeInfo", "definition"),
    "tag": ("tagProperties", "description"),
}
# By kind: the aspect, its array, and the field that names an entry.
_ENTRIES: dict[Kind, tuple[str, str, str]] = {
    "tag": ("globalTags", "tags", "tag"),
    "term": ("glossaryTerms", "terms", "urn"),
    "owner": ("ownership", "owners", "owner"),
    "property": ("structuredProperties", "properties", "propertyUrn"),
}
_ON_COLUMNS: tuple[Kind, ...] = ("tag", "term")
_STAMP = {"time": 0, "actor": "urn:li:corpuser:unknown"}
_BUILT_IN_TYPE = "urn:li:ownershipType:__system__"
SCHEMA = "schemaMetadata"
INGESTED = ("datasetProperties", "containerProperties", SCHEMA)
"""As a description's `item`, these mean the text that connectors write. An agent can, by SDK."""
_FIELDS = {COLUMNS: "editableSchemaFieldInfo", SCHEMA: "fields"}
_LABELS = {"domains", *(aspect for aspect, *_ in _ENTRIES.values())}
_FURTHER = {"dataset": {COLUMNS, SCHEMA, "datasetProperties"}, "container": {"containerProperties"}}
SLOT_ASPECTS = {"document": {"documentInfo"}} | {
    kind: {aspect, *_LABELS, *_FURTHER.get(kind, ())} for kind, (aspect, _) in _DESCRIPTIONS.items()
}
"""By entity type, those in which an agent's write past the proxy is noticed."""


class Slot(NamedTuple):
    urn: str
    kind: Kind
    column: str | None = None
    item: str | None = None
    """The URN of the tag, term, owner or property."""

    @property
    def subject(self) -> tuple[str, str | None]:
        """An entity and a column. A column's own entity exists only once something is put on it."""
        return parse_field_urn(self.urn) or (self.urn, self.column)

    @property
    def aspect(self) -> str | None:
        """None for a description of a type of entity that is not known here."""
        if self.column is not None:
            return SCHEMA if self.item == SCHEMA else COLUMNS
        if self.kind == "description":
            return self.item or _DESCRIPTIONS.get(entity_type(self.urn), (None,))[0]
        if self.kind in _ENTRIES:
            return _ENTRIES[self.kind][0]
        return "domains" if self.kind == "domain" else "documentInfo"


def value_in(aspect: Aspect, slot: Slot) -> Value:
    if slot.column is not None:
        aspect = _field(aspect, slot)
        if slot.kind == "description":
            return aspect.get("description") or None
        aspect = aspect.get(_ENTRIES[slot.kind][0]) or {}
    if slot.kind == "description":
        return aspect.get(_DESCRIPTIONS[entity_type(slot.urn)][1]) or None
    if slot.kind == "document":
        return None if documents.is_blank(aspect) else dict(aspect)
    if slot.kind == "domain":
        return list(aspect.get("domains", ())) or None
    _, array, key = _ENTRIES[slot.kind]
    return [each for each in aspect.get(array, ()) if each.get(key) == slot.item] or None


def with_value(aspect: Aspect, slot: Slot, value: Value) -> dict[str, Any]:
    if slot.column is not None:
        return _with_column_value(aspect, slot, value)
    if slot.kind == "description":
        return {**aspect, _DESCRIPTIONS[entity_type(slot.urn)][1]: value or ""}
    if slot.kind == "document":
        return {"created": _STAMP, "lastModified": _STAMP, **(value or documents.blanked(aspect))}
    if slot.kind == "domain":
        return {"domains": value or []}
    _, array, key = _ENTRIES[slot.kind]
    others = [each for each in aspect.get(array, ()) if each.get(key) != slot.item]
    # DataHub works out `ownerTypes` again.
    kept = {name: each for name, each in aspect.items() if name != "ownerTypes"}
    required = {"auditStamp": _STAMP} if slot.kind == "term" else {}
    return {**required, **kept, array: [*others, *(value or ())]}


def entry_for(slot: Slot, **fields: Any) -> Value:
    """The value of a tag, a term, an owner with its `type`, or a property with its `values`."""
    return [{_ENTRIES[slot.kind][2]: slot.item, **fields}]


def merged(slot: Slot, asked: Value, present: Value) -> Value:
    """The whole value, where a tool asks for only a part of it."""
    if asked and present and slot.kind == "document":
        return {**present, **asked}
    if asked and present and slot.kind == "owner":
        others = [e for e in present if ownership_types([e]) != ownership_types(asked)]
        return [*others, *asked]
    return asked


def text_of(slot: Slot, value: Value) -> str:
    """What a value says in words. Two values can have one text, so compare with `is_same`."""
    if not value or isinstance(value, str):
        return value or ""
    if slot.kind == "document":
        return documents.text_in(value)
    if slot.kind == "domain":
        return ", ".join(sorted(value))
    if slot.kind == "property":
        members = sorted(members_of(slot, value), key=str)
        return f"{slot.item} = {json.dumps(members, ensure_ascii=False)}"
    return str(slot.item)


def members_of(slot: Slot, value: Value) -> set[str | float]:
    """The types of an owner, or the values of a property."""
    if slot.kind == "owner":
        return {*ownership_types(value)}
    members = (m for entry in value or () for e in entry.get("values", ()) for m in e.values())
    return {each if isinstance(each, str) else float(each) for each in members}


def related_assets(slot: Slot, value: Value) -> list[str]:
    """Only a document has any."""
    return documents.assets_of(value or {}) if slot.kind == "document" else []


def for_review(slot: Slot, value: Value) -> str:
    """Its text, and what else a reviewer would write or undo with it."""
    more = []
    if value and slot.kind == "document":
        fields = sorted(documents.beside_text(value).items())
        more = [f"{name}: {json.dumps(each, ensure_ascii=False)}" for name, each in fields]
    elif slot.kind == "owner":
        more = [each.removeprefix(_BUILT_IN_TYPE) for each in sorted(ownership_types(value))]
    details = "; ".join(more)
    return f"{text_of(slot, value)} ({details})".strip() if details else text_of(slot, value)


def is_same(slot: Slot, one: Value, other: Value) -> bool:
    """But for the stamps that DataHub adds."""
    return text_of(slot, one) == text_of(slot, other) and is_same_beside_text(slot, one, other)


def is_same_beside_text(slot: Slot, one: Value, other: Value) -> bool:
    if slot.kind == "document":
        return documents.beside_text(one or {}) == documents.beside_text(other or {})
    return slot.kind != "owner" or ownership_types(one) == ownership_types(other)


def ownership_types(value: Value) -> set[str]:
    """Their URNs. As in DataHub, the older field `type` counts only where there is no URN."""
    return {e.get("typeUrn") or _BUILT_IN_TYPE + e.get("type", "").lower() for e in value or ()}


def changes_in(
    urn: str, aspect_name: str, before: Aspect, after: Aspect
) -> Iterator[tuple[Slot, Value, Value]]:
    """Each slot that differs, with its old and its new value."""
    for old, new in _parts(aspect_name, before, after):
        slots = dict.fromkeys([*_slots(urn, aspect_name, old), *_slots(urn, aspect_name, new)])
        for slot in slots:
            previous, value = value_in(old, slot), value_in(new, slot)
            if not is_same(slot, previous, value):
                yield slot, previous, value


def _parts(aspect_name: str, before: Aspect, after: Aspect) -> list[tuple[Aspect, Aspect]]:
    """A column at a time, or a wide table would be searched once for each of its columns."""
    if (array := _FIELDS.get(aspect_name)) is None:
        return [(before, after)]
    old, new = ({f["fieldPath"]: [f] for f in each.get(array, ())} for each in (before, after))
    # A column that leaves the schema has no description left to try or to put back.
    columns = new if aspect_name == SCHEMA else old | new
    changed = (each for each in columns if old.get(each) != new.get(each))
    return [({array: old.get(each, [])}, {array: new.get(each, [])}) for each in changed]


def _slots(urn: str, aspect_name: str, aspect: Aspect) -> list[Slot]:
    if aspect_name == COLUMNS:
        return [slot for field in aspect[_FIELDS[COLUMNS]] for slot in _of_column(urn, field)]
    if aspect_name == SCHEMA:
        return [Slot(urn, "description", f["fieldPath"], SCHEMA) for f in aspect[_FIELDS[SCHEMA]]]
    if aspect_name in INGESTED:
        return [Slot(urn, "description", item=aspect_name)]
    for kind, (name, array, key) in _ENTRIES.items():
        if name == aspect_name:
            return [Slot(urn, kind, None, each[key]) for each in aspect.get(array, ())]
    whole: tuple[Kind, ...] = ("description", "domain", "document")
    return [slot for kind in whole if (slot := Slot(urn, kind)).aspect == aspect_name]


def _of_column(urn: str, field: Aspect) -> list[Slot]:
    names = (_ENTRIES[kind][0] for kind in _ON_COLUMNS)
    labels = (slot for name in names for slot in _slots(urn, name, field.get(name) or {}))
    return [
        each._replace(column=field["fieldPath"]) for each in (Slot(urn, "description"), *labels)
    ]


def _field(aspect: Aspect, slot: Slot) -> Aspect:
    fields = aspect.get(_FIELDS[str(slot.aspect)], ())
    return next((each for each in fields if each["fieldPath"] == slot.column), {})


def _with_column_value(aspect: Aspect, slot: Slot, value: Value) -> dict[str, Any]:
    old, array = _field(aspect, slot), _FIELDS[str(slot.aspect)]
    if slot.aspect == SCHEMA and not old:
        return dict(aspect)  # The column has been dropped, and a description must not add it.
    new = {**old, "fieldPath": slot.column}
    if slot.kind != "description":
        name = _ENTRIES[slot.kind][0]
        new[name] = with_value(old.get(name) or {}, slot._replace(column=None), value)
    elif value:
        new["description"] = value
    else:
        new.pop("description", None)
    fields = [new if each is old else each for each in aspect.get(array, ())]
    return {**aspect, array: fields if old else [*fields, new]}
