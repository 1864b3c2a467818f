"""Turns the arguments of upstream's twelve write tools into requests for the guard.

Each model reads its arguments as `mcp-server-datahub` 0.8.0 does, and refuses any other. It is the
model's reading that is forwarded, so upstream cannot read them another way.
"""

import math
from collections.abc import Iterator, Mapping
from itertools import islice, product
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import from_json

from datahub_freshness_action.catalog.client import Catalog
from datahub_freshness_action.claims.changes.guard import SlotRequest
from datahub_freshness_action.claims.decide.documents import (
    SHARED_FOLDER,
    saved_document,
    saved_labels,
)
from datahub_freshness_action.claims.decide.slots import Kind, Slot, entry_for, ownership_types
from datahub_freshness_action.common.errors import ExplainedError
from datahub_freshness_action.common.text import listed, quoted
from datahub_freshness_action.common.urns import entity_type

MOST_REQUESTS = 500
_DOCUMENT = "urn:li:document:"
_OWNERSHIP_TYPE = "urn:li:ownershipType:"
_BUILT_IN_TYPES = {
    name: f"{_OWNERSHIP_TYPE}__system__{name.lower()}"
    for name in ("TECHNICAL_OWNER", "BUSINESS_OWNER", "DATA_STEWARD")
}
_TYPES_BY_NAME = """query listOwnershipTypes($input: ListOwnershipTypesInput!) {
  listOwnershipTypes(input: $input) { ownershipTypes { urn info { name } } }
}"""


class NotUnderstood(ExplainedError):
    """What the call would change is not certain, so it cannot be tried."""


def _as_list(value: Any) -> Any:
    """Models send a list as JSON text, and a list of one as that one."""
    if not isinstance(value, str):
        return value
    if not (text := value.strip()):
        return None
    try:
        parsed = from_json(text)
    except ValueError:
        return [text]
    return parsed if parsed is None or isinstance(parsed, list) else [text]


_Text = Annotated[str, Field(min_length=1)]
_Urn = Annotated[str, Field(pattern=r"^urn:li:\w+:.*\S$", max_length=2_000)]
_Urns = Annotated[list[_Urn], Field(min_length=1), BeforeValidator(_as_list)]
_Texts = Annotated[list[str] | None, BeforeValidator(_as_list)]
_MOST_RELATED = 100
_Related = Annotated[list[_Urn] | None, Field(max_length=_MOST_RELATED), BeforeValidator(_as_list)]
_Topic = Annotated[str, Field(max_length=200)]
_Topics = Annotated[list[_Topic] | None, Field(max_length=_MOST_RELATED), BeforeValidator(_as_list)]


class WriteCall(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    cites: _Texts = Field(default=None, exclude=True)

    def requests(self, catalog: Catalog) -> list[SlotRequest]:
        requests = list(islice(self._requests(catalog), MOST_REQUESTS + 1))
        if len(requests) > MOST_REQUESTS:
            raise NotUnderstood(f"One call may make {MOST_REQUESTS} changes. Split it up.")
        return list({each.slot: each for each in requests}.values())

    def forwarded(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)

    def _requests(self, catalog: Catalog) -> Iterator[SlotRequest]:
        raise NotImplementedError


def _column(urn: str, path: str | None) -> str | None:
    # DataHub would ignore the column, and change the entity itself.
    if path and entity_type(urn) != "dataset":
        raise NotUnderstood(f"Only a dataset has columns. Leave the column out for {quoted(urn)}.")
    return path or None


class _UpdateDescription(WriteCall):
    entity_urn: _Urn
    operation: Literal["replace", "append", "remove"] = "replace"
    description: str | None = None
    column_path: str | None = None

    def _requests(self, catalog: Catalog) -> Iterator[SlotRequest]:
        slot = Slot(self.entity_urn, "description", _column(self.entity_urn, self.column_path))
        if self.operation == "remove":
            yield SlotRequest(slot, "remove")
        elif self.description:
            yield SlotRequest(
                slot, "append" if self.operation == "append" else "set", self.description
            )
        else:
            raise NotUnderstood(f"Give a `description` to {self.operation}.")


class _Labels(WriteCall):
    is_adding: ClassVar[bool] = True
    entity_urns: _Urns
    column_paths: Annotated[list[str | None] | None, BeforeValidator(_as_list)] = None

    def _of(self, kind: Kind, labels: list[str]) -> Iterator[SlotRequest]:
        paths = [None] * len(self.entity_urns) if self.column_paths is None else self.column_paths
        if len(paths) != len(self.entity_urns):
            raise NotUnderstood("Give one of `column_paths` for each of `entity_urns`, or none.")
        for (urn, path), label in product(zip(self.entity_urns, paths, strict=True), labels):
            slot = Slot(urn, kind, _column(urn, path), label)
            yield (
                SlotRequest(slot, "set", entry_for(slot))
                if self.is_adding
                else SlotRequest(slot, "remove")
            )


class _AddTags(_Labels):
    tag_urns: _Urns

    def _requests(self, catalog: Catalog) -> Iterator[SlotRequest]:
        return self._of("tag", self.tag_urns)


class _RemoveTags(_AddTags):
    is_adding = False


class _AddTerms(_Labels):
    term_urns: _Urns

    def _requests(self, catalog: Catalog) -> Iterator[SlotRequest]:
        return self._of("term", self.term_urns)


class _RemoveTerms(_AddTerms):
    is_adding = False


def _ownership_type(catalog: Catalog, given: str) -> str:
    """Its URN, from a URN, a built-in type's symbol or id, or any type's name."""
    given = given.strip()
    if given in _BUILT_IN_TYPES:
        return _BUILT_IN_TYPES[given]
    if _OWNERSHIP_TYPE + given in _BUILT_IN_TYPES.values():
        return _OWNERSHIP_TYPE + given
    if given.startswith(_OWNERSHIP_TYPE):
        return given
    variables = {"input": {"start": 0, "count": 1000, "query": given}}
    answer = catalog.connection.post(
        "/api/graphql", {"query": _TYPES_BY_NAME, "variables": variables}
    )
    found = ((answer.get("data") or {}).get("listOwnershipTypes") or {}).get("ownershipTypes") or ()
    names = {each["urn"]: (each.get("info") or {}).get("name") or "" for each in found}
    urns = [urn for urn, name in names.items() if name.strip().lower() == given.lower()]
    if len(urns) != 1:
        raise NotUnderstood(
            f"{quoted(given)} is not the name of one ownership type. "
            f"Give a type's URN, or one of {', '.join(_BUILT_IN_TYPES)}."
        )
    return str(urns[0])


class _AddOwners(WriteCall):
    owner_urns: _Urns
    entity_urns: _Urns
    ownership_type: _Text

    def _requests(self, catalog: Catalog) -> Iterator[SlotRequest]:
        self.ownership_type = _ownership_type(catalog, self.ownership_type)
        symbols = {urn: symbol for symbol, urn in _BUILT_IN_TYPES.items()}
        symbol = symbols.get(self.ownership_type, "CUSTOM")
        for urn, owner in product(self.entity_urns, self.owner_urns):
            slot = Slot(urn, "owner", None, owner)
            yield SlotRequest(
                slot, "set", entry_for(slot, type=symbol, typeUrn=self.ownership_type)
            )


class _RemoveOwners(WriteCall):
    owner_urns: _Urns
    entity_urns: _Urns
    ownership_type: _Text | None = None

    def _requests(self, catalog: Catalog) -> Iterator[SlotRequest]:
        for urn, owner in product(self.entity_urns, self.owner_urns):
            yield SlotRequest(Slot(urn, "owner", None, owner), "remove")
        if self.ownership_type is not None:
            self.ownership_type = _ownership_type(catalog, self.ownership_type)
            self._require_no_other_type(catalog)

    def _require_no_other_type(self, catalog: Catalog) -> None:
        """A claim is about an owner of any type, so approving this would remove every type."""
        selection = {entity_type(urn): {"ownership": None} for urn in self.entity_urns}
        for entity in catalog.reader.read(self.entity_urns, selection).values():
            for each in entity.aspect("ownership").get("owners", ()):
                is_other = ownership_types([each]) != {self.ownership_type}
                if is_other and each["owner"] in self.owner_urns:
                    raise NotUnderstood(
                        f"{quoted(each['owner'])} is also an owner of another type. Leave out "
                        "`ownership_type` to remove the owner altogether, or ask a person."
                    )


class _SetDomains(WriteCall):
    domain_urn: _Urn
    entity_urns: _Urns

    def _requests(self, catalog: Catalog) -> Iterator[SlotRequest]:
        return (
            SlotRequest(Slot(urn, "domain"), "set", [self.domain_urn]) for urn in self.entity_urns
        )


class _RemoveDomains(WriteCall):
    entity_urns: _Urns

    def _requests(self, catalog: Catalog) -> Iterator[SlotRequest]:
        return (SlotRequest(Slot(urn, "domain"), "remove") for urn in self.entity_urns)


def _number(value: str | float) -> float:
    try:
        number = float(value)
    except (OverflowError, ValueError):
        number = math.nan
    if not math.isfinite(number):
        raise NotUnderstood(f"The property takes numbers, and {quoted(str(value))} is not one.")
    return number


class _AddProperties(WriteCall):
    property_values: dict[_Urn, Annotated[list[str | int | float], Field(min_length=1)]] = Field(
        min_length=1, max_length=MOST_REQUESTS
    )
    entity_urns: _Urns

    def _requests(self, catalog: Catalog) -> Iterator[SlotRequest]:
        selection = {"structuredProperty": {"propertyDefinition": ("valueType",)}}
        defined = catalog.reader.read(self.property_values, selection)
        for urn, (item, given) in product(self.entity_urns, self.property_values.items()):
            value_type = defined[item].aspect("propertyDefinition").get("valueType", "")
            is_numeric = value_type.endswith(".number")
            values = [{"double": _number(v)} if is_numeric else {"string": str(v)} for v in given]
            slot = Slot(urn, "property", None, item)
            yield SlotRequest(slot, "set", entry_for(slot, values=values))


class _RemoveProperties(WriteCall):
    property_urns: _Urns
    entity_urns: _Urns

    def _requests(self, catalog: Catalog) -> Iterator[SlotRequest]:
        for urn, item in product(self.entity_urns, self.property_urns):
            yield SlotRequest(Slot(urn, "property", None, item), "remove")


class _SaveDocument(WriteCall):
    document_type: Literal[
        "Insight", "Decision", "FAQ", "Analysis", "Summary", "Recommendation", "Note", "Context"
    ]
    title: Annotated[str, Field(pattern=r"\S", max_length=1_000)]
    content: Annotated[str, Field(pattern=r"\S")]
    # Upstream would rewrite an id with other characters, and so change another document.
    urn: Annotated[str, Field(pattern=rf"^{_DOCUMENT}[^\s:(),]+$")] | None = None
    topics: _Topics = None
    related_documents: _Related = None
    related_assets: _Related = None

    def _requests(self, catalog: Catalog) -> Iterator[SlotRequest]:
        assets = self.related_assets or []
        value = saved_document(self.title, self.content, assets, self.related_documents or ())
        if not self.urn and catalog.reader.read([SHARED_FOLDER], {})[SHARED_FOLDER].is_live:
            # For a save that is held, and then written by us.
            value = {**value, "parentDocument": {"document": SHARED_FOLDER}}
        labels = saved_labels(self.document_type, self.topics or ())
        yield SlotRequest(Slot(self.urn or _DOCUMENT, "document"), "set", value, {"labels": labels})


WRITE_TOOLS: Mapping[str, type[WriteCall]] = {
    "update_description": _UpdateDescription,
    "add_tags": _AddTags,
    "remove_tags": _RemoveTags,
    "add_terms": _AddTerms,
    "remove_terms": _RemoveTerms,
    "add_owners": _AddOwners,
    "remove_owners": _RemoveOwners,
    "set_domains": _SetDomains,
    "remove_domains": _RemoveDomains,
    "add_structured_properties": _AddProperties,
    "remove_structured_properties": _RemoveProperties,
    "save_document": _SaveDocument,
}


def parse_call(tool: str, arguments: Mapping[str, Any]) -> WriteCall:
    model = WRITE_TOOLS[tool]
    try:
        return model.model_validate(dict(arguments))
    except ValidationError as error:
        faults = {f"{quoted(str(each['loc'][0]))}: {each['msg']}": None for each in error.errors()}
        raise NotUnderstood(
            f"The arguments were not understood. {listed(faults, 3)}. "
            f"Correct them and call again. {tool} takes: {', '.join(model.model_fields)}."
        ) from None
