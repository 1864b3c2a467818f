"""The verdicts that a dataset carries on its descriptions.

Each names its text by a digest, so a verdict stops counting as soon as the text changes.
"""

from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from typing import Any, NamedTuple, get_args

from datahub_freshness_action.claims.decide.refuting.names import column_name
from datahub_freshness_action.claims.decide.verdict import Verdict
from datahub_freshness_action.common.urns import is_dbt

Aspects = Mapping[str, Mapping[str, Any]]
_Fields = Sequence[Mapping[str, Any]]
DESCRIPTION_ASPECTS = (
    "datasetProperties",
    "editableDatasetProperties",
    "schemaMetadata",
    "editableSchemaMetadata",
)
_VERDICTS: dict[str, Verdict] = {each: each for each in get_args(Verdict)}


class Attestation(NamedTuple):
    verdict: Verdict
    digest: str
    column: str | None

    def __str__(self) -> str:
        """As it is stored in the catalog."""
        return " ".join(filter(None, self))


def attest(column: str | None, text: str, verdict: Verdict) -> Attestation:
    return Attestation(verdict, digest_of(text), column)


def digest_of(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:12]


def parse_attestations(values: Iterable[object]) -> list[Attestation]:
    """Anyone can edit the property, so a value that makes no sense is left out."""
    parts = ([*str(value).split(" ", 2), "", ""] for value in values)
    return [Attestation(_VERDICTS[v], d, c or None) for v, d, c, *_ in parts if v in _VERDICTS]


def descriptions_in(aspects: Aspects) -> dict[str | None, str]:
    """By column. An edited text hides the ingested one."""
    listed, edited = _fields_in(aspects)
    texts = [
        (None, aspects.get("datasetProperties", {}).get("description")),
        (None, aspects.get("editableDatasetProperties", {}).get("description")),
        *((each["fieldPath"], each.get("description")) for each in (*listed, *edited)),
    ]
    return {column: text for column, text in texts if text and text.strip()}


def ingested_descriptions(aspects: Aspects) -> dict[str | None, str]:
    ingested = {name: aspects.get(name, {}) for name in ("datasetProperties", "schemaMetadata")}
    return descriptions_in(ingested)


def unlisted_columns(aspects: Aspects) -> set[str]:
    """Those that have been edited, and that the dataset's own schema does not list."""
    listed, edited = _fields_in(aspects)
    if not (listed and edited):
        return set()
    names = {column_name(each["fieldPath"]).lower() for each in listed}
    return {e["fieldPath"] for e in edited if column_name(e["fieldPath"]).lower() not in names}


def hidden_columns(urn: str, aspects: Aspects) -> set[str]:
    """DataHub keeps the edited description of a dropped column, and shows it to nobody.

    A dbt node's page also shows the columns that only its table lists.
    """
    return set() if is_dbt(urn) else unlisted_columns(aspects)


def _fields_in(aspects: Aspects) -> tuple[_Fields, _Fields]:
    return (
        aspects.get("schemaMetadata", {}).get("fields", ()),
        aspects.get("editableSchemaMetadata", {}).get("editableSchemaFieldInfo", ()),
    )


def verdicts_on(
    descriptions: Mapping[str | None, str], attestations: Iterable[Attestation]
) -> dict[str | None, Verdict]:
    """By column, for the descriptions that still read as they did at their trial."""
    return {
        each.column: each.verdict
        for each in attestations
        if each.column in descriptions and digest_of(descriptions[each.column]) == each.digest
    }
